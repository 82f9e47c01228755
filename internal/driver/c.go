// This file runs, lowers and verifies a kernel that is given as C, or as the IR made from it.

package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/baseline"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// C is a kernel that the front end has compiled.
type C struct {
	Written *frontend.Kernel
	fitted  *frontend.Kernel // for the way in which a run's pointers overlap; nil without a run
	// startsAtLoops says that the kernel has been through the passes before the one that applies pragmas.
	startsAtLoops bool
}

// toCompile returns the kernel that passes start from.
func (k *C) toCompile() *frontend.Kernel { return cmp.Or(k.fitted, k.Written) }

func (k *C) prepare(p *Pipeline) (lowerer, error) {
	start, split := k.toCompile(), p.loopsPass()
	var beforeLoops *frontend.Kernel
	var err error
	if split > 0 && !k.startsAtLoops {
		if start, err = p.transform(start, p.ir[:split]); err != nil {
			return nil, err
		}
		beforeLoops = start
	}
	prepared, err := p.transform(start, p.ir[max(split, 0):])
	if err != nil {
		return nil, err
	}
	return func(p *Pipeline, plan frontend.Plan) (*Lowered, error) {
		split, err := prepared.Lower(plan)
		if err != nil {
			return nil, err
		}
		lowered := &Lowered{Parts: split.Parts, host: split.Host, beforeLoops: beforeLoops}
		if p.FastMath {
			lowered.regrouped = prepared
		}
		for _, r := range lowered.Routines {
			for block, id := range r.Loops {
				r.Blocks[block].Graph.Name = id.String()
			}
		}
		if p.visit != nil {
			if err := p.reach(lowered.stage(Lowering)); err != nil {
				return nil, err
			}
		}
		return lowered, p.rewriteGraphs(lowered)
	}, nil
}

// Run runs the kernel on the CPU.
func (k *C) Run(ctx context.Context, in Inputs) (*Run, error) {
	if in.Trips != 0 {
		return nil, fmt.Errorf("%s applies to graphs; size a C kernel with %s, %s or %s", diag.Trips, diag.Defines, diag.Args, diag.Data)
	}
	given, err := in.read()
	if err != nil {
		return nil, err
	}
	inputs, err := k.Written.Inputs(ctx, in.Seed, given)
	if err != nil {
		return nil, err
	}
	r := &cRun{kernel: k.Written, inputs: inputs, results: inputs.Clone()}
	if r.counts, r.instructions, err = k.Written.Measure(ctx, r.results); err != nil {
		return nil, err
	}
	fitted, unfit := k.Written.For(ctx, inputs)
	return &Run{&C{Written: k.Written, fitted: fitted}, slices.Concat(inputs.Notes, unfit, r.results.Doubts(inputs)), inputs.GeneratedGlobals, r}, nil
}

type cRun struct {
	kernel          *frontend.Kernel
	inputs, results *data.Set
	counts          interp.Counts
	instructions    baseline.Instructions
}

func (r *cRun) Results() Values { return r.results }

// Data returns the inputs of a C kernel's run, or nil for a graph's.
func (r *Run) Data() *data.Set {
	if c, isC := r.reference.(*cRun); isC {
		return c.inputs
	}
	return nil
}

// bounded ends a run that has missed an exit or a branch. Each iteration and each branch on the CPU counts as an operation, so none needs many more.
func (r *cRun) bounded(nameOf func(routine int) string, launch interp.Launcher) interp.Launcher {
	budget := 4*r.counts.Operations + 1<<10
	return func(routine int, l opgraph.Launch) (opgraph.Outcome, error) {
		l.Limit = budget
		outcome, err := launch(routine, l)
		budget -= outcome.Work
		if err == nil && budget <= 0 {
			err = fmt.Errorf("the loop %s goes on long after the CPU run has ended", nameOf(routine))
		}
		return outcome, err
	}
}

// expected returns the results that a program must give, and a warning if they are not those of the kernel as written.
func (r *cRun) expected(ctx context.Context, p *Program) (want *data.Set, warnings []string, err error) {
	if p.Regrouped == nil {
		return r.results, nil, nil
	}
	want = r.inputs.Clone()
	if _, err := p.Regrouped.Run(ctx, want); err != nil {
		return nil, nil, err
	}
	if d := want.Difference(r.results); d != nil {
		warnings = []string{fmt.Sprintf("with %s %s is %s, and as written %s; the array is compared with a CPU run after the IR passes", diag.FastMath, d.Element, d.Got, d.Want)}
	}
	return want, warnings, nil
}

func (r *cRun) compare(ctx context.Context, s *simulation) error {
	p := s.program
	if pointer := r.inputs.Overlap(); pointer != "" && p.IsUnguarded {
		return diag.Errorf(diag.Pos{}, "%s points into other data, and this program was saved by a cgramap that took arrays never to overlap", pointer).
			WithHint("map the kernel again")
	}
	want, warnings, err := r.expected(ctx, p)
	if err != nil {
		return err
	}
	var launchErr error
	var far farWatcher
	got := r.inputs.Clone()
	counts, err := p.Host.RunOn(ctx, got, r.bounded(func(routine int) string { return p.Routines[routine].Name },
		func(routine int, l opgraph.Launch) (outcome opgraph.Outcome, _ error) {
			outcome, launchErr = s.launch(ctx, routine, l, nil)
			return outcome, launchErr
		}), far.watching(s.device.Scratchpad()))
	if warnings = append(warnings, far.warnings(s.device, counts)...); counts.UnmetNeed != "" {
		want, warnings = r.results, []string{"the host ran the whole kernel, since " + counts.UnmetNeed}
	} else if counts.Fallbacks > 0 {
		want, warnings = r.results, []string{"the pointers in this data overlap, or lie otherwise than in the data that was mapped, so the host ran the whole kernel; map with this data to use the array"}
	}
	s.Work.Host, s.CPUCalls, s.Warnings = counts, r.counts.Calls, warnings
	switch {
	case launchErr != nil || err != nil && ctx.Err() != nil || interp.IsStackOverflow(err):
		return err
	case err != nil: // the CPU run had no fault, so a wrong value led here
		s.Mismatch = err.Error()
	default:
		s.Results = got
		if d := got.Difference(want); d != nil {
			s.Mismatch = d.Element + ": " + differs(d.Got, d.Want)
		}
	}
	return nil
}
