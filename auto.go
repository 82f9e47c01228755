// This file is --auto. The front end proposes pragmas, and the machine's prices and the mapper say what each choice costs.

package cgramap

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"cgramap/frontend"
	"cgramap/internal/pricing"
	"cgramap/mapper"
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

// Auto is what Options.Auto has chosen.
type Auto struct {
	Pragmas []frontend.Pragmas `json:"pragmas"`           // none if nothing was better
	Before  Cycles             `json:"before"`            // without them
	Stopped bool               `json:"stopped,omitempty"` // a time limit or an interrupt ended the search
}

func (o *Options) checkAuto(run *Run) error {
	switch _, isC := run.source.(*cSource); {
	case !o.Auto:
	case !isC:
		return errors.New("--auto transforms the loops of a C kernel, and a graph is one loop's body")
	case o.II > 0 || o.Algorithm != nil || o.Solution != "" || len(o.Pins) > 0 || o.Loop != "":
		return errors.New("--auto makes new loops, so it does not go with --ii, --loop, --pin, --mapping or --read-solution\n  hint: write its pragmas into the kernel, and then use those")
	}
	return nil
}

// improve returns the program with the chosen pragmas if simulation shows it to be faster, and else the plain one.
func (s *search) improve(run *Run, plain *Program) (*Program, error) {
	start, mapped := time.Now(), s.elapsed
	plain.auto = &Auto{Pragmas: []frontend.Pragmas{}}
	before, err := plain.rehearse(s.ctx, run)
	if plain.auto.Stopped = s.ctx.Err() != nil; err != nil || !before.Verified {
		return plain, nil // the caller's own check reports any fault
	}
	plain.auto.Before = before.Cycles
	onHost := map[string]string{}
	for _, loop := range plain.hostLoops {
		onHost[loop.Name] = loop.Reason
	}
	pricer := &pricer{search: s, options: s.options.forLoop(s.passes, &lowering{host: plain.host}, false)}
	onCPU := run.reference.(*cRun)
	kernel, pragmas, err := run.source.(*cSource).toCompile().Tune(s.ctx, onCPU.inputs, s.passes.ir, s.passes.forIR(), pricing.Search{
		Operations: onCPU.operations, OnHost: onHost, Threads: pricer.options.Threads, Effort: s.options.Effort, Price: pricer.price,
	})
	if err != nil {
		return nil, err
	}
	best := plain
	if len(pragmas) > 0 {
		if tuned, err := s.compile(run, &cSource{kernel: kernel}); err == nil && len(tuned.hostLoops) <= len(plain.hostLoops) {
			// A wrong result is a fault in cgramap, and must show. Where the simulation was stopped, the prices stand.
			after, err := tuned.rehearse(s.ctx, run)
			if err == nil && (!after.Verified || after.Cycles.Total < before.Cycles.Total) || err != nil && errors.Is(err, context.Cause(s.ctx)) {
				best, tuned.auto = tuned, &Auto{Pragmas: pragmas, Before: before.Cycles}
				tuned.vouchFor(plain, before)
			}
		}
	}
	best.mapTime, best.auto.Stopped = mapped+time.Since(start), s.ctx.Err() != nil
	return best, nil
}

// rehearsal is a simulation that --auto has made, and that Verify need not repeat.
type rehearsal struct {
	run    *Run
	report *Report
}

func (p *Program) rehearse(ctx context.Context, run *Run) (*Report, error) {
	late, release := withGrace(ctx)
	defer release()
	report, err := p.simulate(late, run, nil, nil)
	if err == nil {
		p.rehearsal = rehearsal{run, report}
	}
	return report, err
}

// vouchFor marks the loops whose very configuration another program has run and verified.
func (p *Program) vouchFor(other *Program, verified *Report) {
	for i := range p.loops {
		for k, loop := range other.loops {
			if verified.Loops[k].Iterations > 0 && slices.Equal(loop.Program.Bits, p.loops[i].Program.Bits) {
				p.loops[i].vouched = true
			}
		}
	}
}

type pricer struct {
	*search
	options   mapper.Options
	forecasts sync.Map // of mapper.Timing, by the plain graph's key; its II is 0 if the machine cannot run it
}

func (p *pricer) price(run pricing.Run, precision pricing.Precision) (int64, bool) {
	m := p.machine
	cycles := m.hostCycles(hostWork{operations: run.HostOperations, accesses: run.HostAccesses, wordsCopied: run.WordsCopied})
	total := cycles.Host + cycles.Transfer
	for _, loop := range run.Loops {
		t := p.timing(loop.Graph, precision)
		if t.II == 0 {
			return 0, false
		}
		total += (loop.Iterations-loop.Launches)*int64(t.II) + loop.Launches*(int64(t.Length)+m.launchCycles(t.Words)) + loop.Switches*m.configCycles(t.II)
	}
	return total, true
}

func (p *pricer) timing(plain *opgraph.Graph, precision pricing.Precision) (t mapper.Timing) {
	key := keyOf(plain)
	if known, found := p.forecasts.Load(key); found && precision == pricing.Forecast {
		return known.(mapper.Timing)
	}
	g := plain.Clone()
	if graphpasses.Run(g, p.passes.graph, nil) != nil {
		return t
	}
	if precision == pricing.Forecast {
		t, _ = mapper.Forecast(g, p.machine.Machine, p.options)
		p.forecasts.Store(key, t)
	} else if mapping, err := p.mapGraph(g, p.options); err == nil {
		t = mapping.Timing()
	}
	return t
}
