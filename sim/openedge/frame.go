// This file shows a run from the inside. A Frame reads the simulator's own state, so a probe pays only for what it asks.

package openedge

import (
	"iter"

	isa "cgramap/arch/openedge"
)

// Probe sees each instruction that runs, in order. An error from it ends the run.
type Probe func(*Frame) error

// Frame is the array in the last cycle of an instruction: its results are known, and no cell has changed yet.
// It is valid only during the call of the Probe.
type Frame struct {
	PC      int
	Cycle   int64 // those of the launch's execution before this instruction
	Cycles  int64
	IsTaken bool // a branch or jump is obeyed

	simulator *Simulator
}

// Output returns a cell's output register.
func (f *Frame) Output(cell isa.Cell) uint32 { return f.simulator.values[outputPlace(cell)].word }

// Flags returns those of a cell's output.
func (f *Frame) Flags(cell isa.Cell) (sign, zero bool) {
	return f.simulator.flags[cell].sign, f.simulator.flags[cell].zero
}

// Register returns one of a cell's registers.
func (f *Frame) Register(cell isa.Cell, register int) uint32 {
	return f.simulator.values[f.simulator.registerPlace(cell, register)].word
}

// Operation is what a cell does in a frame.
type Operation struct {
	Cell isa.Cell
	isa.Operation
	Operands [2]uint32
	Result   uint32 // of a store, the word that it stores
	Address  uint32 // of an access
}

// Operations yields all but the NOPs that do nothing, column by column.
func (f *Frame) Operations() iter.Seq[Operation] {
	return func(yield func(Operation) bool) {
		s := f.simulator
		for i := range s.program[f.PC].operations {
			op := &s.program[f.PC].operations[i]
			if !yield(Operation{op.cell, op.Operation, [2]uint32{s.values[op.a].word, s.values[op.b].word}, op.result.word, op.address}) {
				return
			}
		}
	}
}
