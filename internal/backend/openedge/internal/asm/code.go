// Package asm joins the schedules of a routine's blocks into one kernel.
//
// Their rows become basic blocks, which are merged wherever control cannot part. What no later operation reads is dropped, and the rest moves up
// as far as it can (compact.go), which overlaps a loop's prologue and epilogue with the code around it. The blocks are then laid out
// so that hot edges fall through, with jumps and exits in idle cells (layout.go), and given their bits (kernel.go).
package asm

import (
	"slices"

	"cgramap/arch/openedge"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/opgraph"
)

// item is an operation, with the index of the schedule that it came from.
type item struct {
	place.Item
	block opgraph.BlockID
}

// basic is a basic block.
type basic struct {
	instructions [][]item
	// It goes on at taken if its last instruction has a branch that gives 1. Where they are nil, the kernel ends.
	next, taken        *basic
	weight, takenShare float64
	marks              []mark
	isSteady           bool   // it is a loop's steady state, and keeps its II
	liveIn, liveOut    []bool // by place.Location
	first              int    // its place in the kernel
}

// mark says that each run of a basic block is an iteration or a run of a schedule.
type mark struct {
	block           opgraph.BlockID
	iterates, ended bool
	way             openedge.Way // of the basic block's branch, which the end needs
}

type code struct {
	chip   openedge.Chip
	basics []*basic // the entry first
}

func newCode(schedules []*place.Schedule, chip openedge.Chip) *code {
	c, entries := &code{chip: chip}, map[opgraph.BlockID]*basic{}
	for id := range opgraph.BlockID(len(schedules)) {
		entries[id] = &basic{}
	}
	for id := range opgraph.BlockID(len(schedules)) {
		s := schedules[id]
		rows, of := s.Rows(), map[int]*basic{0: entries[id], place.Done: entries[s.Next]}
		for i := 1; i < len(rows); i++ {
			of[i] = &basic{}
		}
		for i, row := range rows {
			b := of[i]
			b.next, b.taken, b.weight, b.takenShare = of[row.Next], of[row.Taken], s.Weight, 1-1/float64(s.Trips+1)
			if !s.IsLoop {
				b.taken, b.takenShare, b.marks = entries[s.Taken], s.TakenShare, []mark{{block: id, iterates: true, ended: true}}
			} else if row.Iterates {
				b.marks, b.isSteady = []mark{{id, true, row.Next != row.Taken, openedge.NotTaken}}, row.Taken == i
			}
			for _, placed := range row.Instructions {
				var items []item
				for _, p := range placed {
					items = append(items, item{p, id})
				}
				b.instructions = append(b.instructions, items)
			}
			c.basics = append(c.basics, b)
		}
	}
	return c
}

func (it *item) controls() bool { return it.Label.Role == openedge.Controls }

// branch returns the operation that decides where the block goes on, or nil.
func (b *basic) branch() *item {
	if len(b.instructions) > 0 {
		last := b.instructions[len(b.instructions)-1]
		if i := slices.IndexFunc(last, func(it item) bool { return it.controls() }); i >= 0 {
			return &last[i]
		}
	}
	return nil
}

// entries counts the edges that lead to each block. The launch is one.
func (c *code) entries() map[*basic]int {
	entries := map[*basic]int{}
	var visit func(b *basic)
	visit = func(b *basic) {
		if entries[b]++; b != nil && entries[b] == 1 {
			visit(b.next)
			if b.branch() != nil {
				visit(b.taken)
			}
		}
	}
	visit(c.basics[0])
	return entries
}

// merge leads edges past empty blocks, and joins each block to the only one before it if that has no branch.
func (c *code) merge() {
	for _, b := range c.basics {
		for _, edge := range []**basic{&b.next, &b.taken} {
			for i := 0; i < len(c.basics) && *edge != nil && len((*edge).instructions) == 0; i++ {
				*edge = (*edge).next
			}
		}
	}
	entries := c.entries()
	for _, b := range c.basics {
		for s := b.next; entries[b] > 0 && b.branch() == nil && s != nil && s != b && entries[s] == 1; s = b.next {
			b.instructions, b.marks = append(b.instructions, s.instructions...), append(b.marks, s.marks...)
			b.next, b.taken, b.takenShare, entries[s] = s.next, s.taken, s.takenShare, 0
		}
	}
	c.basics = slices.DeleteFunc(c.basics, func(b *basic) bool { return entries[b] == 0 })
}

// reads returns the locations that an operation reads.
func (c *code) reads(it *item) (locations []place.Location) {
	for _, source := range []openedge.Source{it.A, it.B, it.Flags} {
		switch {
		case source >= openedge.Self && source <= openedge.Bottom:
			locations = append(locations, place.OutputOf(c.chip.Neighbour(it.Cell, source)))
		case source >= openedge.R0 && source < openedge.Immediate:
			locations = append(locations, place.RegisterOf(it.Cell, int(source-openedge.R0)))
		}
	}
	return locations
}

func (it *item) writes() []place.Location {
	if it.Writes {
		return []place.Location{place.OutputOf(it.Cell), place.RegisterOf(it.Cell, int(it.Register))}
	}
	return []place.Location{place.OutputOf(it.Cell)}
}

// sweep goes back through a block, and returns what is live before it. If it drops, it removes the operations and register writes that nothing reads.
func (c *code) sweep(b *basic, drops bool) []bool {
	live := slices.Clone(b.liveOut)
	for i, items := range slices.Backward(b.instructions) {
		var kept []item
		for _, it := range items {
			it.Writes = it.Writes && live[place.RegisterOf(it.Cell, int(it.Register))]
			if it.Writes || live[place.OutputOf(it.Cell)] || it.controls() || it.Opcode.Stores() || it.Opcode.Streams() {
				kept = append(kept, it)
			}
		}
		for _, it := range kept {
			for _, at := range it.writes() {
				live[at] = false
			}
		}
		for _, it := range kept {
			for _, at := range c.reads(&it) {
				live[at] = true
			}
		}
		if drops {
			b.instructions[i] = kept
		}
	}
	if drops && !b.isSteady {
		b.instructions = slices.DeleteFunc(b.instructions, func(items []item) bool { return items == nil })
	}
	return live
}

func (c *code) dropDead() {
	for _, b := range c.basics {
		b.liveIn, b.liveOut = make([]bool, place.Locations(c.chip)), make([]bool, place.Locations(c.chip))
	}
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(c.basics) {
			for at := range b.liveOut {
				b.liveOut[at] = b.next != nil && b.next.liveIn[at] || b.taken != nil && b.taken.liveIn[at]
			}
			live := c.sweep(b, false)
			grew, b.liveIn = grew || !slices.Equal(live, b.liveIn), live
		}
	}
	for _, b := range c.basics {
		c.sweep(b, true)
	}
}
