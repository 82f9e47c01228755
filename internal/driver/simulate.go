// This file runs a program on a simulated chip, and keeps the account of what the run did.

package driver

import (
	"context"
	"fmt"
	"slices"

	"cgramap/internal/backend"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Outcome is what a simulation found. Nothing changes it.
type Outcome struct {
	Mismatch string // the first value that differs from the CPU run, if any
	Results  Values // nil if the run did not reach the kernel's end
	Warnings []string

	Work       backend.Work
	Cycles     backend.Cycles
	Activity   sim.Activity
	Conditions []Condition
	CPUCalls   int64 // those of the kernel as it is written
}

// cachedSimulation is one that tuning has made, and that need not be repeated.
type cachedSimulation struct {
	run     *Run
	outcome *Outcome
}

// Simulate runs the program on a run's inputs, and compares the results with the run's. A difference is no error.
// watch may be nil.
func (p *Program) Simulate(ctx context.Context, run *Run, watch trace.Watcher) (*Outcome, error) {
	if p.cached.run == run && watch == nil {
		return p.cached.outcome, nil
	}
	device, err := p.Target.Load(p.Routines)
	if err != nil {
		return nil, err
	}
	return p.SimulateOn(ctx, device, run, watch)
}

// SimulateOn is Simulate on a device that has been given p.Routines, and has launched nothing yet.
func (p *Program) SimulateOn(ctx context.Context, device backend.Device, run *Run, watch trace.Watcher) (*Outcome, error) {
	s := &simulation{Outcome: &Outcome{}, program: p, device: device, watch: p.withLoops(watch)}
	if err := run.compare(ctx, s); err != nil {
		return nil, err
	}
	s.Work.Blocks = device.Work()
	if pad := device.Scratchpad(); pad != nil {
		s.Work.DMA = pad.Work()
	}
	s.Cycles, s.Activity = p.Target.Price(&s.Work), device.Activity()
	s.Conditions = p.conditions(device)
	return s.Outcome, nil
}

// withLoops returns a watcher that gives each cycle the number of its block among the loops.
func (p *Program) withLoops(watch trace.Watcher) trace.Watcher {
	if watch == nil {
		return nil
	}
	loopOf, loops := slices.Repeat([]int{-1}, len(p.Blocks)), 0
	for i, b := range p.Blocks {
		if b.IsLoop {
			loopOf[i], loops = loops, loops+1
		}
	}
	return func(c *trace.Cycle) error {
		c.Loop = loopOf[c.Block]
		return watch(c)
	}
}

// simulation is a run in progress.
type simulation struct {
	*Outcome
	program *Program
	device  backend.Device
	watch   trace.Watcher
}

func (s *simulation) launch(ctx context.Context, routine int, l opgraph.Launch, observe sim.Observer) (opgraph.Outcome, error) {
	if routine < 0 || routine >= len(s.program.Routines) {
		return opgraph.Outcome{}, fmt.Errorf("the host launches routine number %d, and the program has %d", routine, len(s.program.Routines))
	}
	return s.device.Launch(ctx, routine, l, backend.Probes{Values: observe, Cycles: s.watch})
}
