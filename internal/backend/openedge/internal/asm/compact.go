// This file moves each operation of a basic block up as far as its cell's and its neighbours' other operations let it.
// Slow operations that share an instruction stay together, so no instruction is added and no cycle lost.

package asm

import (
	"slices"

	"cgramap/internal/backend/openedge/internal/place"
)

func (c *code) compact(b *basic) {
	type placed struct {
		item
		was, time int
	}
	type constraint struct{ from, to, gap int }
	var all []placed
	for i, items := range b.instructions {
		for _, it := range items {
			all = append(all, placed{item: it, was: i})
		}
	}
	var constraints []constraint
	for i := range all {
		for j := range all {
			if gap, binds := c.gap(&all[i].item, &all[j].item, all[i].was < all[j].was); binds && i != j && all[i].was <= all[j].was {
				constraints = append(constraints, constraint{i, j, gap})
			}
		}
	}
	length := 0
	for changed := true; changed; {
		changed = false
		for _, k := range constraints {
			if time := all[k.from].time + k.gap; time > all[k.to].time {
				all[k.to].time, length, changed = time, max(length, time), true
			}
		}
	}
	b.instructions = make([][]item, min(length+1, len(all)))
	for _, p := range all {
		b.instructions[p.time] = append(b.instructions[p.time], p.item)
	}
}

func (it *item) stalls() bool { return it.Opcode.Multiplies() || it.Opcode.Accesses() }

func (it *item) compares() bool { return it.Opcode.Branches() && !it.controls() }

// gap returns the least number of instructions by which b must follow a, which stands before it or, without isEarlier, beside it.
func (c *code) gap(a, b *item, isEarlier bool) (instructions int, binds bool) {
	overlap := func(x, y []place.Location) bool {
		return slices.ContainsFunc(x, func(at place.Location) bool { return slices.Contains(y, at) })
	}
	switch {
	case isEarlier && (a.Cell == b.Cell || overlap(a.writes(), c.reads(b)) || a.compares() && b.controls() || mayMeet(a, b)):
		return 1, true
	case !isEarlier && a.stalls() && b.stalls():
		return 0, true
	}
	return 0, b.controls() || overlap(c.reads(a), b.writes())
}

// mayMeet reports whether the order of two operations may matter to memory. Each stream has one cell, which keeps its own order.
// Inputs and results get their places in their buffers only afterwards.
func mayMeet(a, b *item) bool {
	switch {
	case !a.Opcode.Accesses() || !b.Opcode.Accesses() || a.Label.Array == "" || b.Label.Array == "":
		return false
	case a.Opcode.Stores() || b.Opcode.Stores():
		return a.Label.Array == b.Label.Array || a.Op.IsNarrow && b.Op.IsNarrow
	}
	return false
}
