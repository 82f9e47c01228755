// This file decides which arrays are streamed. The others are left room to stay in the scratchpad whole.

package tiling

import (
	"cmp"
	"slices"

	"cgramap/frontend/ir"
)

type homes struct {
	*Options
	arrays   []*ir.Array // the smallest first
	bytes    map[*ir.Array]int64
	isFixed  map[*ir.Array]bool // its size does not depend on the data
	streamed map[*ir.Array]bool
	guesses  guesses
	kept     int64
}

func newHomes(kernel *ir.Func, o *Options, g guesses) *homes {
	h := &homes{Options: o, guesses: g, bytes: map[*ir.Array]int64{}, isFixed: map[*ir.Array]bool{}, streamed: map[*ir.Array]bool{}}
	var loops ir.Block
	for _, s := range kernel.Body {
		if ir.Has[*ir.Loop](ir.Block{s}) {
			loops = append(loops, s)
		}
	}
	h.arrays = loops.Arrays()
	for _, a := range h.arrays {
		elements, r := int64(ir.MaxElements), a.Whole()
		if r.First != nil {
			if length, isConstant := ir.IntValue(r.End); isConstant {
				elements, h.isFixed[a] = length, true
			}
		}
		if f, isKnown := o.Footprints[a]; isKnown && !f.Reach.IsDoubtful {
			r = f.Reach.Touched
		}
		if held := g.elements(a).Len(); held > 0 {
			elements = int64(held)
		}
		if r.First != nil {
			length := sub(r.End, r.First)
			_, isConstant := ir.IntValue(length)
			if values, isKnown := g.of(length); isKnown && (isConstant || !h.isFixed[a]) {
				elements, h.isFixed[a] = int64(values.High), isConstant
			}
		}
		h.bytes[a], h.streamed[a] = roundUp(elements*int64(a.Scalar.Size()), 8), true
	}
	slices.SortStableFunc(h.arrays, func(a, b *ir.Array) int { return cmp.Compare(h.bytes[a], h.bytes[b]) })
	return h
}

// fit reports whether all arrays do, whatever the data.
func (h *homes) fit() bool {
	var total int64
	for _, a := range h.arrays {
		if total += h.bytes[a]; !h.isFixed[a] {
			return false
		}
	}
	return total <= int64(h.Scratchpad.Bytes)
}

func (h *homes) keep(a *ir.Array) {
	delete(h.streamed, a)
	h.kept += h.bytes[a] + h.alignment()
}

// keepSmall keeps the arrays that take little room, unless their rows would all start in the same banks.
func (h *homes) keepSmall() {
	const share, latencies = 8, 50
	for _, a := range h.arrays {
		if h.When == Always && h.bytes[a] > int64(latencies*max(h.Scratchpad.Latency, 1)*h.Scratchpad.BytesPerCycle) { // its transfer is worth hiding
			break
		}
		row := int64(1)
		if len(a.Dims) > 1 && !h.Unpadded && h.Scratchpad.Banks > 1 {
			row, _ = ir.IntValue(a.Dims[len(a.Dims)-1].Len)
		}
		if h.isFixed[a] && share*(h.kept+h.bytes[a]) <= int64(h.Scratchpad.Bytes) && (row == 1 || row*int64(a.Scalar.Size())%h.alignment() != 0) {
			h.keep(a)
		}
	}
}

// keepStalling keeps the arrays that fit, of those that loops reach in main memory for more than a trifle. It reports whether there were any.
func (h *homes) keepStalling(o outcome) (isChanged bool) {
	const trifle = 0.02
	for _, a := range h.arrays {
		stalls, isNamed := o.stalls[a]
		cannotBeFar := isNamed && len(a.Layout().Levels) > 1 // the array table has one stride
		reach := h.Footprints[a].Reach
		mustBeFar := reach.IsDoubtful && h.guesses.fails(reach.Holds)
		if h.streamed[a] && (cannotBeFar || !mustBeFar && stalls > trifle*o.cycles && 8*(h.kept+h.bytes[a]) <= 7*int64(h.Scratchpad.Bytes)) {
			h.keep(a)
			isChanged = true
		}
	}
	return isChanged
}

// room returns the bytes for buffers. It leaves a few for the variables that routines spill.
func (h *homes) room() int64 {
	bytes := int64(h.Scratchpad.Bytes)
	return bytes - h.kept - min(bytes/32, 256)
}
