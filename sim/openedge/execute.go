// This file runs instructions. All operations read their operands, then the accesses happen, and only then does any cell change.

package openedge

import (
	"context"
	"fmt"

	isa "cgramap/arch/openedge"
)

// value is a word, and whether a program may rely on it.
type value struct {
	word uint32
	// stale, unless it is 0, is the immediate's place of the store whose leavings the word was computed from.
	stale place
}

type flags struct{ sign, zero bool }

func flagsOf(word uint32) flags { return flags{int32(word) < 0, word == 0} }

// latch is a cell's hidden copy of a word that arrived before the last cycle of its instruction. A store moves it to the output.
type latch struct {
	word uint32
	flags
}

// Profile counts what the instructions of one kernel have done, by their addresses.
type Profile []Tally

// Tally is the executions of one instruction.
type Tally struct {
	Runs, Taken, Cycles int64  // Taken counts those in which a branch or jump was obeyed
	Ways                []Ways // by cell
}

// Ways says whether an operation has ever been true, and false. A select is true if the value behind its flags is negative for BSFA,
// or not zero for BZFA. Any other operation is true if its result is not 0.
type Ways struct{ WasTrue, WasFalse bool }

// NewProfile returns one in which nothing has run.
func NewProfile(chip isa.Chip) Profile {
	p := make(Profile, 1<<chip.PCBits())
	for pc := range p {
		p[pc].Ways = make([]Ways, chip.Cells())
	}
	return p
}

// Run lets time pass until the kernel that the host has launched ends, or until it has run limit further instructions.
// The status register tells which, and another call goes on from there. profile and probe may be nil.
// After an error the chip needs a Reset.
func (s *Simulator) Run(ctx context.Context, limit int64, profile Profile, probe Probe) error {
	const cancelEvery = 1 << 12
	if id := isa.ID(s.request % isa.IDs); id != 0 {
		if err := s.configure(id); err != nil {
			return err
		}
	}
	for done := int64(0); s.busy != 0 && done < limit; done++ {
		if done%cancelEvery == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := s.step(profile, probe); err != nil {
			return err
		}
	}
	return nil
}

func (s *Simulator) step(profile Profile, probe Probe) error {
	in := &s.program[s.pc]
	asks, asker := 0, (*operation)(nil)
	for i := range in.operations {
		if op := &in.operations[i]; s.evaluate(op) {
			asks++
			if asker == nil || op.target != s.after(s.pc) {
				asker = op
			}
		}
	}
	next, ends := s.after(s.pc), in.exits && asks != 1
	if asks == 1 {
		next = asker.target
	}
	if s.Strict {
		if err := s.checkControl(in, asks, asker, next, ends); err != nil {
			return err
		}
	}
	lastGrant, err := s.access(in)
	if err != nil {
		return err
	}
	cycles := max(in.cycles, lastGrant+1)
	if profile != nil {
		profile[s.pc].add(in, cycles, asks == 1)
	}
	if probe != nil {
		s.frame = Frame{PC: s.pc, Cycle: s.timing.Execution, Cycles: cycles, IsTaken: asks == 1, simulator: s}
		if err := probe(&s.frame); err != nil {
			return err
		}
	}
	s.commit(in, cycles)
	s.pc, s.timing.Execution = next, s.timing.Execution+cycles
	if ends {
		s.busy = 0
	}
	return nil
}

func bit(isSet bool) uint32 {
	if isSet {
		return 1
	}
	return 0
}

// evaluate works out an operation's result, but for that of an access, and reports whether it asks for its target.
func (s *Simulator) evaluate(op *operation) (asks bool) {
	const fractionBits, shiftMask = 15, isa.WordBits - 1
	first, second := s.values[op.a], s.values[op.b]
	a, b := first.word, second.word
	var word uint32
	switch op.Opcode {
	case isa.SADD:
		word = a + b
	case isa.SSUB:
		word = a - b
	case isa.SMUL:
		word = a * b
	case isa.FXPMUL:
		word = uint32(int64(int32(a)) * int64(int32(b)) >> fractionBits)
	case isa.SLT:
		word = a << (b & shiftMask)
	case isa.SRT:
		word = a >> (b & shiftMask)
	case isa.SRA:
		word = uint32(int32(a) >> (b & shiftMask))
	case isa.LAND:
		word = a & b
	case isa.LOR:
		word = a | b
	case isa.LXOR:
		word = a ^ b
	case isa.LNAND:
		word = ^(a & b)
	case isa.LNOR:
		word = ^(a | b)
	case isa.LXNOR:
		word = ^(a ^ b)
	case isa.BSFA, isa.BZFA:
		s.choose(op, first, second)
		return false
	case isa.BEQ:
		word = bit(a == b)
	case isa.BNE:
		word = bit(a != b)
	case isa.BLT:
		word = bit(int32(a) < int32(b))
	case isa.BGE:
		word = bit(int32(a) >= int32(b))
	case isa.JUMP:
		word, op.target = a+b, int(a+b)&(len(s.program)-1)
	default:
		op.result = value{}
		return false
	}
	op.result, op.isTrue = value{word, max(first.stale, second.stale)}, word != 0
	return op.Opcode == isa.JUMP || op.isTrue && op.Opcode.Branches()
}

func (s *Simulator) choose(op *operation, first, second value) {
	f := s.flags[op.flagsOf]
	isSet := f.sign
	if op.isTrue = f.sign; op.Opcode == isa.BZFA {
		isSet, op.isTrue = f.zero, !f.zero
	}
	if op.result = second; isSet {
		op.result = first
	}
	if op.Flags != isa.Zero {
		op.result.stale = max(op.result.stale, s.values[outputPlace(isa.Cell(op.flagsOf))].stale)
	}
}

func (s *Simulator) commit(in *instruction, cycles int64) {
	for i := range in.operations {
		op := &in.operations[i]
		if op.register != zeroPlace {
			s.values[op.register] = op.result
		}
		switch hidden := &s.hidden[op.cell]; {
		case op.Opcode == isa.NOP:
		case op.Opcode.Stores():
			s.values[outputPlace(op.cell)], s.flags[op.cell] = value{hidden.word, s.immediatePlace(s.pc, op.cell)}, hidden.flags
		default:
			s.values[outputPlace(op.cell)], s.flags[op.cell] = op.result, flagsOf(op.result.word)
			if op.Opcode.Loads() && op.grant+1 < cycles {
				*hidden = latch{op.result.word, s.flags[op.cell]}
			}
		}
	}
}

func (t *Tally) add(in *instruction, cycles int64, isTaken bool) {
	t.Runs, t.Cycles, t.Taken = t.Runs+1, t.Cycles+cycles, t.Taken+int64(bit(isTaken))
	for i := range in.operations {
		if op := &in.operations[i]; op.isTrue {
			t.Ways[op.cell].WasTrue = true
		} else {
			t.Ways[op.cell].WasFalse = true
		}
	}
}

// Fault is an operation that ended a run: with a [Hazard], or with an error of the memory.
type Fault struct {
	Instruction int
	Cell        isa.Cell
	Operation   isa.Operation
	Err         error

	cellName string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("instruction %d, cell %s (%s): %v", f.Instruction, f.cellName, f.Operation.FullText(), f.Err)
}

func (f *Fault) Unwrap() error { return f.Err }

func (s *Simulator) fault(cell isa.Cell, err error) error {
	return &Fault{Instruction: s.pc, Cell: cell, Operation: isa.Decode(s.words[s.pc][cell]), Err: err, cellName: s.chip.CellName(cell)}
}
