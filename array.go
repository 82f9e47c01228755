package cgramap

import (
	"context"
	"fmt"

	"cgramap/opgraph"
	"cgramap/sim"
)

// array is the simulated machine for one run of a kernel. It launches loops, and counts what they cost.
type array struct {
	program    *Program
	simulators []*sim.Simulator // by loop
	loaded     *sim.Simulator
	report     *Report
	watchers   []Watcher
	recorder   *recorder // nil unless a testbench will replay the run
}

func newArray(p *Program) (*array, error) {
	a := &array{program: p, report: &Report{
		Kernel: p.kernel.Name, Arch: p.machine.Name, Loops: []LoopReport{}, HostLoops: append([]HostLoop{}, p.hostLoops...),
	}}
	for _, loop := range p.loops {
		s, err := sim.Load(p.machine.Machine, &loop.Program)
		if err != nil {
			return nil, fmt.Errorf("loop %s: %w", loop.Name, err)
		}
		a.simulators, a.report.Loops = append(a.simulators, s), append(a.report.Loops, LoopReport{Loop: loop.Loop})
	}
	return a, nil
}

func (a *array) launch(ctx context.Context, loop int, l opgraph.Launch, observe sim.Observer) (opgraph.Outcome, error) {
	if loop < 0 || loop >= len(a.simulators) {
		return opgraph.Outcome{}, fmt.Errorf("the host launches loop number %d, and the program has %d", loop, len(a.simulators))
	}
	s, report := a.simulators[loop], &a.report.Loops[loop]
	s.Watch(a.probe(loop))
	result, err := a.recorder.run(ctx, s, loop, l, observe)
	if err != nil {
		return opgraph.Outcome{}, fmt.Errorf("loop %s: %w", report.Name, err)
	}
	report.Launches++
	report.Iterations += int64(result.Trips)
	report.Cycles += result.Cycles
	report.Stalls += result.Stalls

	m, patches, cycles := a.program.machine, &a.program.loops[loop].Program, &a.report.Cycles
	cycles.Array += result.Cycles
	cycles.Launch += m.launchCycles(len(patches.LiveIns) + len(patches.Outputs))
	if a.loaded != s {
		a.loaded = s
		cycles.Config += m.configCycles(s.II())
		a.report.Activity.ConfigWords += int64(len(patches.Bits))
	}
	return result.Outcome, nil
}

// hostWork is what a run does outside the array.
type hostWork struct{ operations, accesses, wordsCopied int64 }

func (m *Machine) launchCycles(words int) int64 {
	return int64(m.Prices.Launch) + int64(m.Prices.LiveWord)*int64(words)
}

func (m *Machine) configCycles(ii int) int64 { return int64(m.Prices.Config) * int64(m.Rows*m.Cols*ii) }

func (m *Machine) hostCycles(host hostWork) Cycles {
	return Cycles{
		Transfer: host.wordsCopied * int64(m.Prices.Transfer),
		Host:     host.operations*int64(m.Prices.HostOp) + host.accesses*int64(m.Prices.HostMemory),
	}
}

// finish adds the host's work to the report, and returns it.
func (a *array) finish(host hostWork) *Report {
	r, outside := a.report, a.program.machine.hostCycles(host)
	r.Cycles.Transfer, r.Cycles.Host = outside.Transfer, outside.Host
	r.Cycles.Total = r.Cycles.Array + r.Cycles.Launch + r.Cycles.Config + r.Cycles.Transfer + r.Cycles.Host
	a.addEnergy(host)
	a.addCoverage()
	r.Area = EstimateArea(a.program.machine.Machine)
	var onArray int64
	for _, loop := range r.Loops {
		onArray += loop.Iterations * int64(loop.Ops)
	}
	if onArray > 0 {
		r.ArrayShare = float64(onArray) / float64(onArray+host.operations+host.accesses)
	}
	return r
}
