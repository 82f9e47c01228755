// This file gives a watcher the chip's instructions, each with its place in the whole run.

package openedge

import (
	"cgramap/sim"
	simulator "cgramap/sim/openedge"
	"cgramap/sim/trace"
)

// probe returns nil without a watcher.
func (d *device) probe(k *loadedKernel, watch trace.Watcher) simulator.Probe {
	if watch == nil {
		return nil
	}
	cycle := &trace.Cycle{Frame: &sim.Frame{}, Launch: d.launches, Instruction: &trace.Instruction{NameOf: k.nameOf}}
	return func(f *simulator.Frame) error {
		*cycle.Frame = sim.Frame{Cycle: f.Cycle, Stalls: int(f.Cycles) - 1, Context: f.PC}
		cycle.Block, cycle.Time = k.firstBlock+k.blockAt[f.PC], d.cycles+f.Cycle
		cycle.Instruction.Frame, cycle.Instruction.Labels = f, k.Labels[f.PC]
		return watch(cycle)
	}
}
