// This file takes a routine's blocks in turn, and so allocates registers. Loops come first. The first block to touch a variable
// chooses its home, among the registers that no block has used while the variable is live.

package place

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/opgraph"
)

// Options steer the search.
type Options struct {
	Seed   uint64
	Effort int // at least 1
	// By block: the most instructions that a loop may take, and the only II that it may have, or 0.
	Room, II []int
	// Kept has, by block, what an earlier run found. Its hottest blocks stay as they are, up to the first that is nil or too large for its room.
	Kept []*Schedule
}

// The errors of a block for which the search found nothing.
var (
	ErrNoPlace = errors.New("the search found no placement")
	ErrNoRoom  = errors.New("the blocks before it have left too few instructions")
)

// homes is what the blocks that have their places leave to the others.
type homes struct {
	chip      openedge.Chip
	distances [][]uint8
	names     []string
	blocks    []*Block
	of        [][]Location // by Variable
	written   [][]bool     // by block and Location; nil while the block has no place
	streams   [][2]bool    // by column: whether a stream has its read pointer, and its write pointer
	open      [][]bool     // by Variable and Location, as far as it has been asked since the last block
}

func (h *homes) isOpen(v Variable, at Location) bool {
	if h.open[v] == nil {
		h.open[v] = h.findOpen(v)
	}
	return h.open[v][at]
}

func (h *homes) findOpen(v Variable) []bool {
	open := slices.Repeat([]bool{true}, Locations(h.chip))
	for id, b := range h.blocks {
		for at, isWritten := range h.written[id] {
			if isWritten && (b.LiveIn[v] || b.LiveOut[v]) {
				open[at] = false
			}
		}
		for other, homes := range h.of {
			if b.LiveIn[v] && b.LiveIn[other] || b.LiveOut[v] && b.LiveOut[other] {
				for _, at := range homes {
					open[at] = false
				}
			}
		}
	}
	return open
}

func (h *homes) add(id opgraph.BlockID, s *Schedule) {
	clear(h.open)
	for _, found := range s.homes {
		if !slices.Contains(h.of[found.variable], found.at) {
			h.of[found.variable] = append(h.of[found.variable], found.at)
		}
	}
	h.written[id] = make([]bool, Locations(h.chip))
	for _, item := range s.Items {
		if item.Writes {
			h.written[id][RegisterOf(item.Cell, int(item.Register))] = true
		}
		if item.Op != nil && item.Op.Stream != "" {
			which, _ := item.Op.pointer()
			h.streams[h.chip.Col(item.Cell)][which] = true
		}
	}
}

// Run places all blocks. With an error, failed is the block at fault, and all has those that came before it.
func Run(ctx context.Context, r *Routine, chip openedge.Chip, o Options) (all []*Schedule, failed opgraph.BlockID, _ error) {
	h := &homes{
		chip: chip, distances: distancesOf(chip), names: r.Variables, blocks: r.Blocks, of: make([][]Location, len(r.Variables)), open: make([][]bool, len(r.Variables)),
		written: make([][]bool, len(r.Blocks)), streams: make([][2]bool, chip.Cols),
	}
	left, cycles := chip.Instructions+Overlap(len(r.Blocks))+1, 0.0
	for _, b := range r.Blocks {
		left, cycles = left-LeastLength(b, chip), cycles+b.Heat()*float64(BoundOf(b, chip).II)
	}
	all = make([]*Schedule, len(r.Blocks))
	for _, id := range r.hottestFirst() {
		b := r.Blocks[id]
		p := planner{ctx: ctx, Block: b, homes: h, Options: o, random: rand.New(rand.NewPCG(o.Seed, uint64(id))), share: b.Heat() * float64(BoundOf(b, chip).II) / cycles}
		left += LeastLength(b, chip)
		if o.Kept != nil && (o.Kept[id] == nil || !b.IsLoop || o.Kept[id].Measure(chip).Instructions > o.Room[id]) {
			o.Kept = nil
		}
		switch {
		case o.Kept != nil:
			all[id] = o.Kept[id]
		case b.IsLoop:
			all[id] = p.loop(min(o.Room[id], left), o.II[id])
		default:
			p.Block = h.withOpsAtHomes(b)
			all[id] = p.straight(left)
		}
		switch {
		case all[id] == nil && p.metRoom && ctx.Err() == nil:
			return all, id, ErrNoRoom
		case all[id] == nil:
			return all, id, cmp.Or(context.Cause(ctx), ErrNoPlace)
		}
		h.add(id, all[id])
		left -= all[id].Measure(chip).Instructions
	}
	return all, opgraph.Leave, nil
}

// Overlap returns the instructions that so many blocks may save by sharing them with their neighbours.
func Overlap(blocks int) int { return (blocks - 1) / 2 }

// hottestFirst puts the loops first, and the entry last, as it sets the residents of all others.
func (r *Routine) hottestFirst() (order []opgraph.BlockID) {
	for id := range opgraph.BlockID(len(r.Blocks)) {
		order = append(order, id)
	}
	slices.SortStableFunc(order, func(x, y opgraph.BlockID) int {
		a, b := r.Blocks[x], r.Blocks[y]
		return cmp.Or(bit(x == 0)-bit(y == 0), bit(b.IsLoop)-bit(a.IsLoop), cmp.Compare(b.Heat(), a.Heat()))
	})
	return order
}

// withOpsAtHomes returns a block in which a constant or an input goes to each home of its variable by an operation of its own, which needs no route.
func (h *homes) withOpsAtHomes(original *Block) *Block {
	b := new(*original)
	b.Ops, b.Writes = slices.Clone(b.Ops), nil
	for _, w := range original.Writes {
		op := original.Ops[w.Op]
		if len(h.of[w.Variable]) < 2 || slices.ContainsFunc(op.Args[:], func(arg Operand) bool { return arg.Kind > FromImmediate }) {
			b.Writes = append(b.Writes, w)
			continue
		}
		for i := range h.of[w.Variable] {
			if i > 0 {
				w.Op, b.Ops = OpID(len(b.Ops)), append(b.Ops, op)
			}
			w.home = i + 1
			b.Writes = append(b.Writes, w)
		}
	}
	return b
}
