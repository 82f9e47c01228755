// This file shows a run from the inside. A Frame reads the simulator's own cells between a cycle's
// operations and its clock edge, so a probe pays only for what it asks, and a run without one for nothing.

package sim

import (
	"iter"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Probe sees each cycle of a launch, in order. An error from it ends the launch, and Run returns that error.
type Probe func(*Frame) error

// Frame is the array in one cycle, just before the clock edge. It is valid only during the call of the Probe.
//
// Stalls have no frames of their own. A cycle whose accesses conflict lasts from clock Cycle to clock
// Cycle+Stalls. Registers and the controller stand still meanwhile, and the frame's words are those of the
// last of these clocks, when every load has its word. The next frame is that of clock Cycle+Stalls+1.
//
// A Frame that no Simulator has made has no operations, and all its words are 0.
type Frame struct {
	Cycle   int64 // the clocks since the host started the array, before this frame, stalls included
	Stalls  int
	IsFar   bool // an access goes to main memory
	Round   int  // 0 in a straight block
	Context int  // from its block's first
	Trips   int  // what the controller counts to in this cycle

	simulator *Simulator
	block     *block
}

// BlockInRegion returns the number of the block that runs, among those of its region.
func (f *Frame) BlockInRegion() int { return f.block.number }

// Watch has probe see the launches that follow. With nil, nothing does.
func (s *Simulator) Watch(probe Probe) {
	s.probe = probe
}

func (s *Simulator) show(b *block, stalls, round, number int) error {
	s.frame = Frame{Cycle: s.steps + s.stalls - int64(stalls), Stalls: stalls, Round: round, Context: number, Trips: s.trips, simulator: s, block: b}
	s.frame.IsFar = s.scratchpad != nil && s.scratchpad.wentFar
	return s.probe(&s.frame)
}

// Word returns what a resource holds in this cycle, as package arch defines it.
// An operand's mux shows its selected input, even while the operation reads an initial word.
func (f *Frame) Word(id arch.ResourceID) opgraph.Word {
	s := f.simulator
	if s == nil {
		return 0
	}
	context := &f.block.contexts[f.Context]
	if context.drivers == nil {
		context.drivers = make([]cell, len(s.machine.Resources))
		for i := range context.drivers {
			context.drivers[i] = s.cellOf(arch.ResourceID(i), context)
		}
	}
	if driver := context.drivers[id]; driver != nil {
		return *driver
	}
	return 0
}

// cellOf returns the cell whose word a resource holds in a context, or nil if that is always 0.
// Load has refused any loop of muxes.
func (s *Simulator) cellOf(id arch.ResourceID, context *wiring) cell {
	switch r := &s.machine.Resources[id]; r.Kind {
	case arch.Mux:
		if choice := context.config.Selects[id]; choice != 0 {
			return s.cellOf(r.Inputs[choice-1], context)
		}
	case arch.Register:
		return &s.registers[id]
	case arch.Constant:
		return &context.config.Constants[id]
	case arch.Result:
		if op := context.finishes[id]; op != nil {
			return op.result
		}
	}
	return nil
}

// Operation is a live operation in the cycle in which it starts.
type Operation struct {
	Unit     arch.UnitID
	Function arch.Function
	opgraph.Form
	Iteration int
	// Operands are the words that it reads, initial words and a generated address among them.
	Operands   [arch.MaxOperands]opgraph.Word
	Offset     opgraph.Word // what an access adds to its address
	Predicated bool         // its last operand is a predicate
	Skipped    bool         // that predicate is false
	Element    int          // the index in its array that an access reaches, or else -1
	Value      opgraph.Word // the unit's result, once its delay is over
}

// Operations yields the live operations that start in this cycle, each after those whose value it reads in it.
func (f *Frame) Operations() iter.Seq[Operation] {
	return func(yield func(Operation) bool) {
		if f.block == nil {
			return
		}
		for _, step := range f.block.contexts[f.Context].steps {
			if iteration := f.Round - step.stage; within(iteration, f.Trips) && !yield(step.describe(iteration, f.simulator.scratchpad)) {
				return
			}
		}
	}
}

func (step *step) describe(iteration int, pad *Scratchpad) Operation {
	config := step.config
	op := Operation{
		Unit: step.at.Unit, Function: config.Function, Form: step.form, Iteration: iteration,
		Predicated: step.predicate != noPredicate, Element: -1, Value: *step.value,
	}
	for i := range step.operands {
		op.Operands[i] = step.operand(i, iteration)
	}
	op.Skipped = op.Predicated && op.Operands[step.predicate] == 0
	if config.Function.Opcode().Class() == opgraph.ClassMemory {
		op.Operands[0], op.Offset = step.address(iteration, op.Operands[0]), *step.offset
		if !op.Skipped && pad != nil {
			entry := &pad.Table[config.Array]
			if index := step.indexIn(entry, op.Operands[0]); index >= 0 {
				op.Element = int(entry.First) + index
			}
		} else if !op.Skipped && config.Len > 0 {
			op.Element = step.element(op.Operands[0])
		}
	}
	return op
}
