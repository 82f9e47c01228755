// This file finds what the RTL does in some way, but no program may rely on.

package openedge

import (
	"fmt"

	isa "cgramap/arch/openedge"
	"cgramap/internal/diag"
)

// Hazard is behaviour that depends on the bus or on earlier kernels, or that no program can have meant.
type Hazard uint8

// The hazards.
const (
	// StaleOutput is a value that stems from the output or flags that a store left, where it is stored, addresses memory or decides a branch.
	StaleOutput Hazard = iota
	Race               // two columns access one word in one instruction, and one of them stores
	BranchClash        // several cells may ask for an instruction, so that none is obeyed
	Unaligned
	PastTheEnd
)

func (h Hazard) Error() string {
	return diag.Names[Hazard]{"a stale output", "a race", "a clash of branches", "an unaligned address", "a run past the kernel's end"}.Of(h)
}

func (s *Simulator) hazard(cell isa.Cell, h Hazard, format string, args ...any) error {
	return s.fault(cell, fmt.Errorf("%w: %s", h, fmt.Sprintf(format, args...)))
}

func (s *Simulator) staleUse(op *operation, v value, use string) error {
	word := int(v.stale - s.immediatePlace(0, 0))
	return s.hazard(op.cell, StaleOutput, "its %s depends on what the store of instruction %d left in cell %s",
		use, word/s.chip.Cells(), s.chip.CellName(isa.Cell(word%s.chip.Cells())))
}

// checkControl is given the number of cells that ask for an instruction, and one of them, if possible one that does not ask for the next.
func (s *Simulator) checkControl(in *instruction, asks int, asker *operation, next int, ends bool) error {
	var last isa.Cell
	for i := range in.operations {
		op := &in.operations[i]
		if last = op.cell; op.Opcode != isa.JUMP && !op.Opcode.Branches() {
			continue
		}
		onlyCompares := op.Opcode != isa.JUMP && op.target == s.after(s.pc)
		if onlyCompares && in.hasClash {
			return s.hazard(op.cell, BranchClash, "it only compares, but shares its instruction with a branch or an exit")
		}
		if op.result.stale != 0 && (!onlyCompares || in.exits) {
			return s.staleUse(op, op.result, "way")
		}
	}
	switch {
	case asks > 1 && (asker.target != next || ends):
		return s.hazard(asker.cell, BranchClash, "%d cells ask for an instruction, so none is obeyed", asks)
	case asks == 1 && next >= s.length:
		return s.hazard(asker.cell, PastTheEnd, "it leads to instruction %d, and the kernel has %d", next, s.length)
	case asks != 1 && !ends && s.pc+1 >= s.length:
		return s.hazard(last, PastTheEnd, "the last instruction neither branches nor exits")
	}
	return nil
}

func (s *Simulator) checkAccesses(in *instruction) error {
	for i, op := range in.accesses {
		switch {
		case !op.Opcode.Streams() && s.values[op.b].stale != 0:
			return s.staleUse(op, s.values[op.b], "address")
		case op.Opcode.Stores() && s.values[op.a].stale != 0 && !s.isScratch(op.address):
			return s.staleUse(op, s.values[op.a], "word")
		case op.address%isa.WordBytes != 0:
			return s.hazard(op.cell, Unaligned, "%#x is no multiple of %d", op.address, isa.WordBytes)
		case !in.mayRace:
			continue
		}
		for _, other := range in.accesses[:i] {
			if other.address == op.address && other.col != op.col && (op.Opcode.Stores() || other.Opcode.Stores()) && !s.isScratch(op.address) {
				return s.hazard(op.cell, Race, "cell %s accesses the word at %#x too, and the bus decides which is first", s.chip.CellName(other.cell), op.address)
			}
		}
	}
	return nil
}

func (s *Simulator) isScratch(address uint32) bool { return s.IsScratch != nil && s.IsScratch(address) }
