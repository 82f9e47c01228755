// This file turns the cells' words into lists of operations whose operands are places in one slice, so that a run costs only what is in use.

package openedge

import isa "cgramap/arch/openedge"

// place is an index into Simulator.values, which holds a zero, each cell's output, each cell's registers, and then each word's immediate.
type place int32

const zeroPlace place = 0

func outputPlace(cell isa.Cell) place { return 1 + place(cell) }

func (s *Simulator) registerPlace(cell isa.Cell, register int) place {
	return place(1 + s.chip.Cells() + int(cell)*isa.Registers + register)
}

func (s *Simulator) immediatePlace(pc int, cell isa.Cell) place {
	return s.registerPlace(isa.Cell(s.chip.Cells()), 0) + place(pc*s.chip.Cells()+int(cell))
}

type operation struct {
	isa.Operation
	cell     isa.Cell
	col      int
	a, b     place
	register place // that it writes, or zeroPlace
	flagsOf  int   // an index into Simulator.flags
	target   int   // of a branch

	// Of its latest execution.
	result  value
	address uint32
	isTrue  bool  // see Ways
	grant   int64 // the cycle of an access, from 1
}

type instruction struct {
	operations []operation  // column by column, each from row 0 down; a NOP only if it clears a register
	accesses   []*operation // in the same order
	cycles     int64        // without the accesses
	exits      bool
	mayRace    bool // it has a store, and accesses in several columns
	// hasClash marks a branch to the next instruction that may cancel another branch, or be one of several that hold off an exit.
	hasClash bool
}

func (s *Simulator) decode(columns uint32) {
	for pc := range s.program {
		in := &s.program[pc]
		*in = instruction{operations: in.operations[:0], accesses: in.accesses[:0], cycles: 1}
		for col := range s.chip.Cols {
			for row := 0; row < s.chip.Rows && columns>>col&1 == 1; row++ {
				cell := isa.Cell(row*s.chip.Cols + col)
				if o := isa.Decode(s.words[pc][cell]); o.Opcode != isa.NOP || o.Writes {
					in.operations = append(in.operations, s.decodeOperation(pc, cell, o))
				}
			}
		}
		in.summarise(s.after(pc))
	}
	s.decodedFor = columns
}

// after returns the instruction that follows pc. The counter wraps around.
func (s *Simulator) after(pc int) int { return (pc + 1) & (len(s.program) - 1) }

func (s *Simulator) decodeOperation(pc int, cell isa.Cell, o isa.Operation) operation {
	placeOf := func(source isa.Source) place {
		switch {
		case source == isa.Zero:
			return zeroPlace
		case source == isa.Immediate:
			return s.immediatePlace(pc, cell)
		case source >= isa.R0:
			return s.registerPlace(cell, int(source-isa.R0))
		}
		return outputPlace(s.chip.Neighbour(cell, source))
	}
	s.values[s.immediatePlace(pc, cell)] = value{word: uint32(o.Immediate)}
	op := operation{
		Operation: o, cell: cell, col: s.chip.Col(cell), a: placeOf(o.A), b: placeOf(o.B), flagsOf: s.chip.Cells(), target: int(o.Immediate) & (len(s.program) - 1),
	}
	if o.Writes && !o.Opcode.Stores() {
		op.register = s.registerPlace(cell, int(o.Register))
	}
	if o.Flags != isa.Zero {
		op.flagsOf = int(s.chip.Neighbour(cell, o.Flags))
	}
	return op
}

func (in *instruction) summarise(next int) {
	var comparisons, branches int
	var stores bool
	for i := range in.operations {
		switch op := &in.operations[i]; {
		case op.Opcode.Multiplies():
			in.cycles = isa.MultiplyCycles
		case op.Opcode.Accesses():
			in.accesses, stores = append(in.accesses, op), stores || op.Opcode.Stores()
		case op.Opcode == isa.EXIT:
			in.exits = true
		case op.Opcode.Branches() && op.target == next:
			comparisons++
		case op.Opcode.Branches() || op.Opcode == isa.JUMP:
			branches++
		}
	}
	in.mayRace = stores && in.accesses[0].col != in.accesses[len(in.accesses)-1].col
	in.hasClash = comparisons > 0 && branches > 0 || comparisons > 1 && in.exits
}
