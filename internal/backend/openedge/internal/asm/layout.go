// This file puts the basic blocks in a row, and gives each the jump or exit that its place calls for.
// Only one cell may ask for another instruction at a time, but a taken branch beats an exit beside it.

package asm

import (
	"cmp"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/internal/backend/openedge/internal/place"
)

// arrange chains blocks along their edges, the heaviest first, as Pettis and Hansen do.
// An edge counts only where falling through saves an instruction or at least a cell.
func (c *code) arrange() {
	type edge struct {
		from, to *basic
		weight   float64
	}
	var edges []edge
	for _, b := range c.basics {
		switch {
		case b.branch() == nil && c.idleCell(b) >= 0:
			edges = append(edges, edge{b, b.next, 0})
		case b.branch() == nil:
			edges = append(edges, edge{b, b.next, b.weight})
		case b.next == nil || b.taken == nil:
		case b.taken == b:
			edges = append(edges, edge{b, b.next, b.weight})
		default: // the jump would go on the rarer way
			rarer := b.weight * min(b.takenShare, 1-b.takenShare)
			edges = append(edges, edge{b, b.next, rarer}, edge{b, b.taken, rarer})
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.weight, a.weight) })
	after, before := map[*basic]*basic{}, map[*basic]*basic{}
	for _, e := range edges {
		head := e.from
		for before[head] != nil {
			head = before[head]
		}
		if e.to != nil && e.to != c.basics[0] && e.to != head && after[e.from] == nil && before[e.to] == nil {
			after[e.from], before[e.to] = e.to, e.from
		}
	}
	var order []*basic
	for _, head := range c.basics {
		for b := head; before[head] == nil && b != nil; b = after[b] {
			order = append(order, b)
		}
	}
	c.basics = order
}

// idleCell returns a cell that can jump or exit in a block's last instruction, or -1. Either overwrites the cell's output.
func (c *code) idleCell(b *basic) openedge.Cell {
	if len(b.instructions) == 0 {
		return -1
	}
	last := b.instructions[len(b.instructions)-1]
	for cell := range openedge.Cell(c.chip.Cells()) {
		if !b.liveOut[place.OutputOf(cell)] && !slices.ContainsFunc(last, func(it item) bool { return it.Cell == cell || it.compares() }) {
			return cell
		}
	}
	return -1
}

var opposites = map[openedge.Opcode]openedge.Opcode{openedge.BEQ: openedge.BNE, openedge.BNE: openedge.BEQ, openedge.BLT: openedge.BGE, openedge.BGE: openedge.BLT}

func (b *basic) invert() {
	b.branch().Opcode, b.next, b.taken = opposites[b.branch().Opcode], b.taken, b.next
	for i := range b.marks {
		if m := &b.marks[i]; m.way != openedge.EitherWay {
			m.way = openedge.Taken + openedge.NotTaken - m.way
		}
	}
}

// terminate adds what takes each block to its next. It reports false if every cell's output is needed there.
func (c *code) terminate() bool {
	for i := 0; i < len(c.basics); i++ {
		b, following := c.basics[i], (*basic)(nil)
		if i+1 < len(c.basics) {
			following = c.basics[i+1]
		}
		if b.branch() != nil && b.taken != b.next && (b.taken == nil || b.next != nil && b.next != following && (b.taken == following || b.takenShare < 0.5)) {
			b.invert()
		}
		if b.branch() != nil && b.taken == nil { // both ways end the kernel
			b.taken = &basic{liveOut: b.liveOut}
			b.next, following, c.basics = b.taken, b.taken, slices.Insert(c.basics, i+1, b.taken)
		}
		if b.next != nil && b.next == following {
			continue
		}
		if len(b.instructions) > 0 && (c.idleCell(b) < 0 || b.branch() != nil && b.next != nil) {
			jump := &basic{next: b.next, liveOut: make([]bool, len(b.liveOut))}
			if b.next != nil {
				jump.liveOut = b.next.liveIn
			}
			b.next, c.basics = jump, slices.Insert(c.basics, i+1, jump)
			continue
		}
		if len(b.instructions) == 0 {
			b.instructions = [][]item{nil}
		}
		end := item{block: -1}
		end.Cell, end.Opcode, end.Label.Role = c.idleCell(b), openedge.EXIT, openedge.Controls
		if end.Cell < 0 {
			return false
		} else if b.next != nil {
			end.Opcode, end.A = openedge.JUMP, openedge.Immediate
		}
		last := &b.instructions[len(b.instructions)-1]
		*last = append(*last, end)
	}
	return true
}
