// This file bounds a block's instructions and cycles from below.

package place

import (
	"slices"

	"cgramap/arch/openedge"
)

// Bound is the least II of a loop or length of a straight block, in instructions.
type Bound struct {
	II           int
	IsRecurrence bool // dependences set it, and not the number of cells
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// BoundOf leaves out the copies that routes may need.
func BoundOf(b *Block, chip openedge.Chip) Bound {
	bound := Bound{II: divideUp(len(b.Ops), chip.Cells())}
	if !b.IsLoop {
		span := Span(b, 1)
		return Bound{max(bound.II, span), span > bound.II}
	}
	for id := range OpID(len(b.Ops)) {
		if b.compares(id) {
			bound.II = max(bound.II, 2)
		}
	}
	for earliest(b, bound.II) == nil {
		bound = Bound{bound.II + 1, true}
	}
	return bound
}

// earliest returns each operation's first possible instruction, counted from 0, or nil if some recurrence is longer than ii allows.
// A loop's branch ends a stage. A straight block's branch may share its instruction with any operation but a comparison.
func earliest(b *Block, ii int) []int {
	times, orders := make([]int, len(b.Ops)), b.dependences()
	for range len(b.Ops) + 2 {
		before := slices.Clone(times)
		for _, o := range orders {
			times[o.To] = max(times[o.To], times[o.From]+1-o.Distance*ii)
		}
		for id := OpID(0); b.Branch != NoOp && int(id) < len(times); id++ {
			switch {
			case !b.IsLoop:
				times[b.Branch] = max(times[b.Branch], times[id]+bit(b.compares(id)))
			case id == b.Branch:
				times[id] += ii - 1 - times[id]%ii
			case b.compares(id):
				times[id] += bit(times[id]%ii == ii-1)
			}
		}
		if slices.Equal(times, before) {
			return times
		}
	}
	return nil
}

func bit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

// tails returns, for each operation, the instructions that must follow its own.
func tails(b *Block, ii int) []int {
	after, orders := make([]int, len(b.Ops)), b.dependences()
	for changed := true; changed; {
		changed = false
		for _, o := range slices.Backward(orders) {
			if tail := after[o.To] + 1 - o.Distance*ii; tail > after[o.From] {
				after[o.From], changed = tail, true
			}
		}
	}
	return after
}

// Span returns the least number of instructions from the start of an iteration to its end. ii must be at least a loop's bound.
func Span(b *Block, ii int) int {
	if len(b.Ops) == 0 {
		return 0
	}
	if b.IsLoop {
		return 1 + slices.Max(tails(b, ii))
	}
	return 1 + slices.Max(earliest(b, ii))
}

// LeastCycles returns those of so many instructions that hold all of a block's operations, with the slow ones gathered as well as can be.
func LeastCycles(b *Block, instructions int, chip openedge.Chip) int {
	accesses, forMultiplies := 0, 0
	for i := range b.Ops {
		accesses += bit(b.Ops[i].Opcode.Accesses())
		forMultiplies += bit(b.Ops[i].Opcode.Multiplies())
	}
	if chip.Bus != openedge.Shared {
		accesses = divideUp(accesses, chip.Cols)
	}
	return instructions + max(accesses, divideUp(forMultiplies, chip.Cells())*(openedge.MultiplyCycles-1))
}

// Demand counts the operations of one instruction that take more than a cycle.
type Demand struct {
	multiplies, accesses int
	byColumn             []int // accesses
}

// Add counts an operation, or with -1 takes it away.
func (d *Demand) Add(op openedge.Opcode, cell openedge.Cell, times int, chip openedge.Chip) {
	d.multiplies += times * bit(op.Multiplies())
	if op.Accesses() {
		if d.byColumn == nil {
			d.byColumn = make([]int, chip.Cols)
		}
		d.accesses += times
		d.byColumn[chip.Col(cell)] += times
	}
}

// Cycles returns how long the instruction lasts. Banks are taken never to conflict, since that depends on the addresses.
func (d *Demand) Cycles(chip openedge.Chip) int {
	grants := d.accesses
	if grants > 0 && chip.Bus != openedge.Shared {
		grants = slices.Max(d.byColumn)
	}
	return max(grants+1, bit(d.multiplies > 0)*openedge.MultiplyCycles)
}

// LeastLength returns the fewest instructions that a block's code can have.
func LeastLength(b *Block, chip openedge.Chip) int {
	ii := BoundOf(b, chip).II
	return max(ii, Span(b, max(ii, chip.Instructions)))
}
