// This file runs and verifies a kernel that is given as C, or as the IR made from it.

package cgramap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/lower"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

type cSource struct {
	kernel *frontend.Kernel // as written
	fitted *frontend.Kernel // for the way in which a run's pointers overlap; nil without a run
}

// toCompile returns the kernel that passes start from.
func (s *cSource) toCompile() *frontend.Kernel { return cmp.Or(s.fitted, s.kernel) }

func readC(sources []frontend.Source, o KernelOptions) (*cSource, error) {
	kernel, err := frontend.Compile(sources, frontend.Options{Func: o.Func, Defines: o.Defines, IncludeDirs: o.Includes, SkipHeaders: o.SkipHeaders, Module: o.Module})
	return &cSource{kernel: kernel}, err
}

func (s *cSource) saved() savedKernel { return savedKernel{IR: s.kernel.IR()} }

func (s *cSource) lower(p *pipeline, refused map[string]string) (*lowering, error) {
	prepared, err := p.runIRPasses(s.toCompile())
	if err != nil {
		return nil, err
	}
	split, err := prepared.Lower(nil)
	if err == nil && len(refused) > 0 {
		onHost := map[lower.LoopID]string{}
		for _, loop := range split.Launched {
			onHost[loop.ID] = refused[loop.ID.String()]
		}
		split, err = prepared.Lower(onHost)
	}
	if err != nil {
		return nil, err
	}
	host, loops := split.Host, split.Launched
	lowered := &lowering{host: host}
	if p.FastMath {
		lowered.regrouped = prepared
	}
	plain := Stage{Pass: Lowering, Host: host}
	for _, loop := range loops {
		loop.Graph.Name = loop.ID.String()
		plain.Graphs, lowered.loops = append(plain.Graphs, loop.Graph), append(lowered.loops, loop.Graph.Clone())
	}
	for _, loop := range split.Kept {
		lowered.hostLoops = append(lowered.hostLoops, HostLoop{Name: loop.ID.String(), Reason: loop.Reason})
	}
	if err := p.reach(plain); err != nil {
		return nil, err
	}
	return lowered, p.runGraphPasses(lowered)
}

func (s *cSource) run(ctx context.Context, in Inputs) (*Run, error) {
	if in.Trips != 0 {
		return nil, errors.New("--trips applies to graphs; size a C kernel with -D, --arg or --data")
	}
	given, err := in.given()
	if err != nil {
		return nil, err
	}
	inputs, err := s.kernel.Inputs(ctx, in.Seed, given)
	if err != nil {
		return nil, err
	}
	results := inputs.Clone()
	counts, err := s.kernel.Run(ctx, results)
	if err != nil {
		return nil, err
	}
	fitted, unfit := s.kernel.For(ctx, inputs)
	return &Run{
		Warnings: slices.Concat(inputs.Notes, unfit, results.Doubts(inputs)), source: &cSource{s.kernel, fitted},
		GeneratedGlobals: inputs.GeneratedGlobals,
		reference:        &cRun{Data: results, kernel: s.kernel, inputs: inputs, operations: counts.Operations, calls: counts.Calls},
	}, nil
}

type cRun struct {
	Data       *data.Set // the results
	kernel     *frontend.Kernel
	inputs     *data.Set
	operations int64
	calls      int64
}

// bounded ends a run whose loops have missed an exit. Each iteration on the CPU counts as an operation, so none needs many more.
func (r *cRun) bounded(nameOf func(loop int) string, launch interp.Launcher) interp.Launcher {
	budget := 2*r.operations + 1<<10
	return func(loop int, l opgraph.Launch) (opgraph.Outcome, error) {
		l.Trips = int(min(int64(l.Trips), budget))
		outcome, err := launch(loop, l)
		if budget -= int64(outcome.Trips); err == nil && budget == 0 {
			err = fmt.Errorf("the loop %s goes on long after the CPU run has ended", nameOf(loop))
		}
		return outcome, err
	}
}

// expected returns the results that a program must give, and a warning if they are not those of the kernel as written.
func (r *cRun) expected(ctx context.Context, p *Program) (want *data.Set, warnings []string, err error) {
	if p.regrouped == nil {
		return r.Data, nil, nil
	}
	want = r.inputs.Clone()
	if _, err := p.regrouped.Run(ctx, want); err != nil {
		return nil, nil, err
	}
	if d := want.Difference(r.Data); d != nil {
		warnings = []string{fmt.Sprintf("with --fast-math %s is %s, and as written %s; the array is compared with a CPU run after the IR passes", d.Element, d.Got, d.Want)}
	}
	return want, warnings, nil
}

func hostWorkOf(c interp.Counts) hostWork {
	return hostWork{operations: c.Operations, accesses: c.Loads + c.Stores, wordsCopied: c.WordsIn + c.WordsOut}
}

func (r *cRun) verify(ctx context.Context, a *array) (verdict, error) {
	if pointer := r.inputs.Overlap(); pointer != "" && a.program.isUnguarded {
		return verdict{}, diag.Errorf(diag.Pos{}, "%s points into other data, and this program was saved by a cgramap that took arrays never to overlap", pointer).
			WithHint("map the kernel again")
	}
	want, warnings, err := r.expected(ctx, a.program)
	if err != nil {
		return verdict{}, err
	}
	var launchErr error
	got := r.inputs.Clone()
	counts, err := a.program.host.Run(ctx, got, r.bounded(func(loop int) string { return a.program.loops[loop].Name },
		func(loop int, l opgraph.Launch) (outcome opgraph.Outcome, _ error) {
			outcome, launchErr = a.launch(ctx, loop, l, nil)
			return outcome, launchErr
		}))
	if counts.Fallbacks > 0 {
		want, warnings = r.Data, []string{"the pointers in this data overlap, or lie otherwise than in the data that was mapped, so the host ran the whole kernel; map with this data to use the array"}
	}
	v := verdict{host: hostWorkOf(counts)}
	v.calls, v.warnings = Calls{Before: r.calls, After: counts.Calls}, warnings
	switch {
	case launchErr != nil || err != nil && ctx.Err() != nil || interp.IsStackOverflow(err):
		return verdict{}, err
	case err != nil: // the CPU run had no fault, so a wrong value led here
		v.mismatch = err.Error()
	default:
		v.final = got
		if d := got.Difference(want); d != nil {
			v.mismatch = d.Element + ": " + differs(d.Got, d.Want)
		}
	}
	return v, nil
}

func (r *cRun) JSON() []byte { return r.Data.JSON() }
