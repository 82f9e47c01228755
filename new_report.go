// This file makes a Report from what the driver found.

package cgramap

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/internal/driver"
)

// newReport returns the report of a simulation, without its seconds.
func (p *Program) newReport(run *Run, o *driver.Outcome) *Report {
	r := &Report{
		Kernel: p.kernel.Name, Arch: p.machine.Name, Verified: o.Mismatch == "", Mismatch: o.Mismatch, final: o.Results,
		Loops: []LoopReport{}, HostLoops: append([]HostLoop{}, p.hostLoops...), Warnings: slices.Concat(run.Warnings, o.Warnings),
		Unrolled: p.unrolled, Tiling: p.tiling, Unpipelined: append([]HostLoop{}, p.unpipelined...), HostCode: append([]HostLoop{}, p.hostCode...), Blocks: []BlockReport{}, Regions: []RegionReport{},
		Calls: Calls{Before: o.CPUCalls, After: o.Work.Host.Calls}, Cycles: Cycles(o.Cycles), Area: EstimateArea(p.machine.Machine),
		Coverage: Coverage{Conditions: len(o.Conditions), Missed: []MissedCondition{}, GeneratedGlobals: append([]string{}, run.GeneratedGlobals...)},
		Activity: activityOf(o, p.machine.Machine), Listing: p.listing, Timing: EstimateTiming(p.machine.Machine),
	}
	r.Energy = r.Activity.weigh(p.machine.Machine)
	if r.CPU = cpuOf(run.onCPU.Instructions(), p.machine.Prices); r.Cycles.Total > 0 {
		r.Speedup = float64(r.CPU.Cycles) / float64(r.Cycles.Total)
	}
	if work := o.Work.DMA; p.machine.Scratchpad != nil {
		r.DMA = &DMA{Blocks: work.Blocks, Bytes: work.Bytes, Busy: work.Busy, Overlapped: work.Overlapped, FarAccesses: work.FarAccesses, FarStalls: work.FarStalls}
	}
	var onArray int64
	for i, work := range o.Work.Blocks {
		r.addBlock(p.blocks[i], work, p.compiled.Target)
		r.Blocks[i].Continues = p.compiled.Blocks[i].Part.First > 0
		onArray += work.Iterations * int64(p.blocks[i].Ops)
	}
	if onArray > 0 {
		r.ArrayShare = float64(onArray) / float64(onArray+r.Activity.HostOperations+r.Activity.HostAccesses)
	}
	for _, c := range o.Conditions {
		if c.WasTrue && c.WasFalse {
			r.Coverage.BothWays++
		} else {
			r.Coverage.Missed = append(r.Coverage.Missed, MissedCondition(c))
		}
	}
	if auto := p.compiled.Auto; auto != nil {
		r.Auto = &Auto{Pragmas: append([]frontend.Pragmas{}, auto.Pragmas...), Before: Cycles(auto.Before), Stopped: auto.Stopped}
	}
	return r
}

func (r *Report) addBlock(mapped Loop, work backend.BlockWork, t backend.Target) {
	price, running := t.Price(&backend.Work{Blocks: []backend.BlockWork{work}}), work.Cycles-work.Stalls
	cost := Cost{Total: price.Total, Steady: min(work.Iterations*int64(work.Contexts), running), Stalls: work.Stalls, Launch: price.Launch, Config: price.Config}
	cost.FillDrain = running - cost.Steady
	block := BlockReport{Name: mapped.Name, IsLoop: work.IsLoop, Region: work.Region, Contexts: work.Contexts, Ops: mapped.Ops, Runs: work.Runs, Cost: cost}
	if work.IsLoop {
		r.Loops = append(r.Loops, LoopReport{Launches: work.Runs, Iterations: work.Iterations, Cycles: work.Cycles, Stalls: work.Stalls, Cost: cost, Block: len(r.Blocks), Loop: mapped})
	} else {
		block.Placement, block.Routes, block.Explanation = mapped.Placement, mapped.Routes, mapped.Explanation
	}
	r.Blocks = append(r.Blocks, block)
	if work.Region == len(r.Regions) {
		r.Regions = append(r.Regions, RegionReport{Loads: work.Loads})
	}
	region := &r.Regions[work.Region]
	region.Contexts += cmp.Or(work.Instructions, work.Contexts)
	region.ConfigWords += work.ConfigWords
	region.Starts += work.Starts
}

func hostCodeOf(left []region.Left) (loops []HostLoop) {
	for _, loop := range left {
		loops = append(loops, HostLoop{Name: fmt.Sprintf("%s:%d", filepath.Base(loop.Pos.File), loop.Pos.Line), Reason: loop.Reason})
	}
	return loops
}

func hostLoopsOf(kept []lower.Loop) (loops []HostLoop) {
	for _, loop := range kept {
		loops = append(loops, HostLoop{Name: loop.ID.String(), Reason: loop.Reason})
	}
	return loops
}

// describe leaves a straight block without a bound.
func describe(b *driver.Block, m *arch.Machine) Loop {
	loop := Loop{Name: b.Name, Ops: len(b.Placement.Ops), II: b.Part.Cycles, Placement: []Placement{}, Routes: []Route{}}
	if bound := b.Placement.Bound; b.IsLoop {
		loop.MII, loop.Bound, loop.BoundDetail, loop.Optimal = bound.II, bound.Cause, bound.Detail, loop.II == bound.II
	}
	if b.Mapping != nil {
		loop.Stopped, loop.Exact = b.Mapping.Stopped, b.Mapping.Proof
	}
	for _, op := range b.Placement.Ops {
		unit := &m.Units[op.Unit]
		loop.Placement = append(loop.Placement, Placement{Name: op.Name, Opcode: op.Opcode, Unit: unit.Name, Row: unit.Row, Col: unit.Col, Cycle: op.Cycle, Line: op.Line})
	}
	for _, r := range b.Placement.Routes {
		route := Route{From: r.From, To: r.To, Operand: r.Operand, Path: []Hop{}}
		for _, step := range r.Path {
			if resource := &m.Resources[step.Resource]; resource.Kind == arch.Register {
				route.Path = append(route.Path, Hop{Resource: resource.Name, Row: resource.Row, Col: resource.Col, Cycle: step.Cycle})
			}
		}
		loop.Routes = append(loop.Routes, route)
	}
	return loop
}
