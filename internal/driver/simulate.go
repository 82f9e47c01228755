// This file runs a program on a simulated chip, and keeps the account of what the run did.

package driver

import (
	"context"
	"fmt"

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
	device, err := p.Target.Load(p.Configs())
	if err != nil {
		return nil, err
	}
	return p.SimulateOn(ctx, device, run, watch)
}

// SimulateOn is Simulate on a device that has been given [Program.Configs], and has launched nothing yet.
func (p *Program) SimulateOn(ctx context.Context, device backend.Device, run *Run, watch trace.Watcher) (*Outcome, error) {
	s := &simulation{Outcome: &Outcome{}, program: p, device: device, watch: watch}
	for i := range p.Loops {
		s.Work.Loops = append(s.Work.Loops, backend.LoopWork{Size: device.Size(i)})
	}
	if err := run.compare(ctx, s); err != nil {
		return nil, err
	}
	s.Cycles, s.Activity = p.Target.Price(&s.Work), device.Activity()
	for i := range p.Loops {
		s.Conditions = append(s.Conditions, p.conditions(&p.Loops[i], device.Decisions(i))...)
	}
	return s.Outcome, nil
}

// simulation is a run in progress.
type simulation struct {
	*Outcome
	program          *Program
	device           backend.Device
	watch            trace.Watcher
	launches, cycles int64 // of all loops so far
}

func (s *simulation) launch(ctx context.Context, loop int, l opgraph.Launch, observe sim.Observer) (opgraph.Outcome, error) {
	if loop < 0 || loop >= len(s.program.Loops) {
		return opgraph.Outcome{}, fmt.Errorf("the host launches loop number %d, and the program has %d", loop, len(s.program.Loops))
	}
	probes := backend.Probes{Values: observe}
	if s.watch != nil {
		cycle := &trace.Cycle{Loop: loop, Launch: s.launches}
		probes.Frames = func(frame *sim.Frame) error {
			cycle.Frame, cycle.Time = frame, s.cycles+frame.Cycle
			return s.watch(cycle)
		}
	}
	result, err := s.device.Launch(ctx, loop, l, probes)
	if err != nil {
		return opgraph.Outcome{}, fmt.Errorf("loop %s: %w", s.program.Loops[loop].Name, err)
	}
	work := s.Work.AddLaunch(loop, result.Trips)
	work.Cycles += result.Cycles
	work.Stalls += result.Stalls
	s.launches, s.cycles = s.launches+1, s.cycles+result.Cycles
	return result.Outcome, nil
}
