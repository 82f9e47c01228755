// This file lets a caller see every cycle of a simulation. Traces and waveforms are built on it.

package cgramap

import (
	"io"

	"cgramap/arch"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Watcher sees each cycle that the array runs, over all launches and in order. An error from it ends the simulation.
type Watcher func(*Cycle) error

// Cycle is the array in one cycle of a run. It is valid only during the call of the Watcher.
type Cycle struct {
	*sim.Frame
	Loop   int   // an index into Report.Loops, or -1 in the code around the loops
	Block  int   // an index into Report.Blocks
	Launch int64 // the times that the host has started the array before
	// Time is the array's cycles before this one, over all launches and with stalls. What the host does takes none.
	Time int64
	// Instruction is set on OpenEdgeCGRA, and takes the place of Word and Operations. The frame is then a whole instruction:
	// Context is its address, and Stalls its cycles after the first.
	Instruction *trace.Instruction
}

// joined returns one watcher that calls all, or nil if there are none.
func joined(watchers []Watcher) trace.Watcher {
	if len(watchers) == 0 {
		return nil
	}
	return func(c *trace.Cycle) error {
		for _, watch := range watchers {
			if err := watch((*Cycle)(c)); err != nil {
				return err
			}
		}
		return nil
	}
}

func watcherOf(watch trace.Watcher) Watcher {
	return func(c *Cycle) error { return watch((*trace.Cycle)(c)) }
}

// Trace returns a Watcher that writes a line to out for each live operation that starts in a
// cycle and tile that keep accepts. Cycles count as Cycle.Time does. Every write is small, so give out a buffer.
func (p *Program) Trace(out io.Writer, keep func(cycle int64, tile arch.Tile) bool) Watcher {
	if chip := p.machine.OpenEdge; chip != nil {
		return watcherOf(trace.InstructionText(*chip, p.blockNames(), out, keep))
	}
	return watcherOf(trace.Text(p.machine.Machine, p.compiled.Traced(), out, keep))
}

// Waveform writes the header of a VCD file to out, and returns a Watcher that adds the cycles of
// one call of Verify. The file is whole after each of them. Every write is small, so give out a buffer.
func (p *Program) Waveform(out io.Writer) (Watcher, error) {
	watch, err := trace.Waveform(p.machine.Machine, out)
	return watcherOf(watch), err
}

// FormatOperation returns an operation as a trace prints it, such as load.i32(3) = 7 at x[3]. array is the one that it accesses, if any.
func (m *Machine) FormatOperation(op sim.Operation, array string) string {
	return string(trace.AppendOperation(nil, m.Machine, op, array))
}
