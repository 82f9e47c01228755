// This file gives the code its bits, and notes what the host must do for it and where each instruction came from.

package asm

import (
	"cmp"
	"errors"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/opgraph"
)

// ErrNoIdleCell is the error of a routine that has a value in every cell's output where it must jump.
var ErrNoIdleCell = errors.New("no cell is free for a jump")

// Assemble returns a kernel without its Setup, Arrays and scratch buffer, which has a Block for each schedule. It may be too long for the chip.
func Assemble(schedules []*place.Schedule, chip openedge.Chip) (*openedge.Kernel, error) {
	c := newCode(schedules, chip)
	for range 2 { // dropping may empty a block
		c.merge()
		c.dropDead()
	}
	for _, b := range c.basics {
		if !b.isSteady {
			c.compact(b)
		}
	}
	c.arrange()
	if !c.terminate() {
		return nil, ErrNoIdleCell
	}
	length := 0
	for _, b := range c.basics {
		b.first, length = length, length+len(b.instructions)
	}
	k := &openedge.Kernel{Columns: make([]openedge.Column, chip.Cols), Blocks: make([]openedge.Block, len(schedules))}
	owner := opgraph.BlockID(0)
	for _, b := range c.basics {
		for _, items := range b.instructions {
			if b.isSteady {
				owner = b.marks[0].block
			}
			owner = ownerOf(items, schedules, owner)
			k.Blocks[owner].Instructions = append(k.Blocks[owner].Instructions, len(k.Words))
			c.encode(k, b, items)
		}
		b.count(k.Blocks)
	}
	for len(k.Words) < openedge.MinInstructions { // which never run
		k.Blocks[owner].Instructions = append(k.Blocks[owner].Instructions, len(k.Words))
		c.encode(k, nil, nil)
	}
	for id, s := range schedules {
		k.Blocks[id].IsLoop, k.Blocks[id].II = s.IsLoop, s.II
		if !s.IsLoop {
			k.Blocks[id].II = len(k.Blocks[id].Instructions)
		}
	}
	return k, nil
}

// ownerOf returns the block to which an instruction's cycles fall: a loop if it has a part in it. One that only jumps goes with the one before.
func ownerOf(items []item, schedules []*place.Schedule, before opgraph.BlockID) opgraph.BlockID {
	owner := opgraph.Leave
	for _, it := range items {
		if owner == opgraph.Leave || it.block != opgraph.Leave && schedules[it.block].IsLoop {
			owner = it.block
		}
	}
	if owner == opgraph.Leave {
		return before
	}
	return owner
}

func (c *code) encode(k *openedge.Kernel, b *basic, items []item) {
	words, labels := make([]uint32, c.chip.Cells()), make([]openedge.Label, c.chip.Cells())
	// A column serves its accesses from the top, which orders its buffers.
	for _, it := range slices.SortedFunc(slices.Values(items), func(a, b item) int { return cmp.Compare(a.Cell, b.Cell) }) {
		switch column := &k.Columns[c.chip.Col(it.Cell)]; {
		case it.compares():
			it.Immediate = int32(len(k.Words) + 1)
		case it.Opcode.Branches():
			it.Immediate = int32(b.taken.first)
		case it.Opcode == openedge.JUMP:
			it.Immediate = int32(b.next.first)
		case it.Opcode == openedge.LWD && it.Op.Stream == "":
			column.Inputs = append(column.Inputs, it.Op.Input)
		case it.Opcode == openedge.LWD:
			column.ReadAt = it.Op.Stream
		case it.Opcode == openedge.SWD && it.Op.Stream == "":
			column.Results = append(column.Results, it.Op.Result)
		case it.Opcode == openedge.SWD:
			column.WriteAt = it.Op.Stream
		}
		if !it.Writes {
			it.Register = 0
		}
		words[it.Cell], labels[it.Cell] = it.Word(), it.Label
	}
	k.Words, k.Labels = append(k.Words, words), append(k.Labels, labels)
}

// count notes the events that stand for the runs and iterations that a basic block makes.
func (b *basic) count(blocks []openedge.Block) {
	last := b.first + max(len(b.instructions)-1, 0)
	for _, m := range b.marks {
		if m.iterates {
			blocks[m.block].Iterations = append(blocks[m.block].Iterations, openedge.Event{Instruction: last})
		}
		if m.ended {
			blocks[m.block].Runs = append(blocks[m.block].Runs, openedge.Event{Instruction: last, Way: m.way})
		}
	}
}
