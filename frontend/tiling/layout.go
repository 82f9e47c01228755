// This file lays out a group's buffer for a tiling, and decides how it is filled and emptied.

package tiling

import (
	"math"
	"math/bits"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// layout is the shape of a buffer.
type layout struct {
	spans    []*span // whose bound below is the origin
	extents  []int64 // with the padding
	shift    int64   // the elements before the origin of the last dimension, which keep words whole
	bytes    int64   // of one half
	axes     axisSet // along which the box moves
	isCapped bool    // an extent holds only for sizes like those of the run's data
}

// layOut returns false if the box has no constant extent. Headroom multiplies those that the run's data suggests.
func (t *nestTiler) layOut(g *group, sizes *sizes, headroom float64) (l layout, ok bool) {
	cut, elements := sizes.cut(), 1.0
	for _, spans := range g.candidates {
		var best *span
		least := math.Inf(1)
		for i := range spans {
			s := &spans[i]
			isFixed := s.rest.IsConstant()
			if s.axes&^cut != 0 {
				continue
			}
			extent := s.extent(sizes, s.top)
			if !isFixed {
				extent *= headroom
			}
			// A declared length that holds for any size is worth some room.
			const worth = 4
			rank := extent
			if !isFixed {
				rank *= worth
			}
			if rank < least || rank == least && best != nil && bits.OnesCount32(uint32(s.axes)) < bits.OnesCount32(uint32(best.axes)) {
				best, least = s, rank
			}
		}
		if best == nil {
			return l, false
		}
		extent := best.extent(sizes, best.top)
		if !best.rest.IsConstant() {
			extent, l.isCapped = math.Ceil(extent*headroom), true
		}
		if elements *= extent; elements > float64(t.Scratchpad.Bytes) {
			return l, false
		}
		l.spans, l.extents, l.axes = append(l.spans, best), append(l.extents, int64(extent)), l.axes|best.axes
	}
	last := len(l.extents) - 1
	if l.extents[last] > 1 {
		l.shift = t.shiftOf(l.spans[last].low, sizes, g.array.Scalar)
		l.extents[last] += l.shift
	}
	t.pad(g, &l)
	l.bytes = roundUp(l.strideOf(-1)*int64(g.array.Scalar.Size()), t.alignment())
	return l, true
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func (l *layout) strideOf(d int) int64 {
	stride := int64(1)
	for _, extent := range l.extents[d+1:] {
		stride *= extent
	}
	return stride
}

// alignment makes both halves of a buffer start in one bank, and holds any element.
func (o *Options) alignment() int64 { return int64(max(o.Scratchpad.Banks*o.Scratchpad.WordBytes, 8)) }

// shiftOf returns how far a row's origin lies past the start of a word of the host's array, if that is always the same.
// With it a beat of DMA moves a whole word, and what was aligned for packed accesses still is.
func (t *nestTiler) shiftOf(low bound, sizes *sizes, element opgraph.Type) int64 {
	lanes, origin := int64(max(t.Scratchpad.WordBytes/element.Size(), 1)), low.form.Times(-1)
	for _, a := range t.axes {
		if step := origin.At(a.first) + origin.At(a.last); step*sizes[a.number]%lanes != 0 {
			return 0
		}
		origin = origin.Substitute(a.last, plus(a.base, sizes[a.number]-1)).Substitute(a.first, a.base)
	}
	if low.divisor != 1 || origin.Content()%lanes != 0 {
		return 0
	}
	return origin.At(0) & (lanes - 1)
}

// pad lengthens a buffer's rows to whole words and, where an iteration touches several of them, so that those lie in different banks.
func (t *nestTiler) pad(g *group, l *layout) {
	size, word := int64(g.array.Scalar.Size()), int64(t.Scratchpad.WordBytes)
	round := word * int64(t.Scratchpad.Banks)
	d := len(l.extents) - 1
	for d > 0 && l.strideOf(d-1)*size < min(round, 4*word) {
		d--
	}
	if !slices.ContainsFunc(l.extents[:d], func(extent int64) bool { return extent > 1 }) {
		return
	}
	unit, wanted := word, int64(0)
	if pitch := t.pitches[g][d]; pitch > 0 && size <= word {
		unit, wanted = round, pitch
	} else if stride, isConstant := ir.IntValue(g.array.strides[d-1]); isConstant && stride == l.strideOf(d-1) {
		return // one block then moves all rows
	}
	step := l.strideOf(d) * size
	for more := int64(0); more*step < unit; more++ {
		if (l.extents[d]+more)*step%unit == wanted {
			l.extents[d] += more
			return
		}
	}
}

// findPitches notes the bytes, modulo one round of the banks, that the rows of each group should lie apart if they start at a dimension.
// Rows of one iteration go far apart. A walk down a column gets the same step as one along a row, so that the two stay apart.
// Groups whose rows move with those of a padded one get its pitch, so that they keep their distance too.
func (t *nestTiler) findPitches(groups []*group) {
	banks, word := int64(t.Scratchpad.Banks), int64(t.Scratchpad.WordBytes)
	t.pitches = map[*group][]int64{}
	for _, g := range groups {
		t.pitches[g] = make([]int64, len(g.box))
		for d := 1; d < len(g.box) && banks > 1 && !t.Unpadded; d++ {
			if isWalked, areSeveral := t.rowsOf(g, d); isWalked && int64(g.array.Scalar.Size()) == word {
				t.pitches[g][d] = word
			} else if isWalked || areSeveral {
				t.pitches[g][d] = (3*banks/8 | 1) * word
			}
		}
	}
	for _, g := range groups {
		for _, other := range groups {
			for d := 1; d < len(g.box) && len(other.box) == len(g.box); d++ {
				inStep := t.varyingPart(g.families[0].index[d-1]).Equal(t.varyingPart(other.families[0].index[d-1]))
				if t.pitches[g][d] == 0 && inStep && g.array.Scalar.Size() == other.array.Scalar.Size() {
					t.pitches[g][d] = t.pitches[other][d]
				}
			}
		}
	}
}

// rowsOf reports whether an innermost loop steps through a group's dimensions before d, and whether an iteration has several places in them.
func (m *model) rowsOf(g *group, d int) (isWalked, areSeveral bool) {
	for _, f := range g.families {
		if slices.ContainsFunc(m.loops, func(l *loop) bool { return l.parent == f.loop }) {
			continue
		}
		for outer, form := range f.index[:d] {
			isWalked = isWalked || form.At(f.loop.digits[len(f.loop.digits)-1]) != 0
			areSeveral = areSeveral || f.widths[outer] > 0 || slices.ContainsFunc(g.families, func(other *family) bool {
				return other.loop == f.loop && !other.index[outer].Equal(form)
			})
		}
	}
	return isWalked, areSeveral
}

// needsOld reports whether a buffer must be filled: for its loads, or because it is emptied where the tile may not have stored.
// Order has the axes that are cut, the outermost first.
func (t *nestTiler) needsOld(g *group, l *layout, order []*axis) bool {
	return slices.ContainsFunc(g.families, func(f *family) bool {
		if !f.writes || !t.dense[f] {
			return true
		}
		for i, a := range order {
			if own := a.loopAround(f.loop); own != nil {
				if !l.axes.has(a) || !slices.ContainsFunc(f.index, func(form poly.Affine) bool { return form.At(own.digits[0]) != 0 }) {
					return true
				}
			} else if slices.ContainsFunc(order[i:], l.axes.has) { // the buffer would be emptied in a tile that does not store
				return true
			}
		}
		return false
	})
}

// areApart reports whether no two different boxes of a buffer share an element. Then one may be fetched before the last is written back.
func (l *layout) areApart(axes []*axis) bool {
	return !slices.ContainsFunc(axes, func(a *axis) bool {
		return l.axes.has(a) && !slices.ContainsFunc(l.spans, func(s *span) bool {
			step := s.low.form.At(a.first) + s.low.form.At(a.last)
			step = max(step, -step)
			return s.axes == a.set() && s.divisor == 1 && s.rest.IsConstant() && s.perSize[a.number] == step && s.rest.At(0) < step
		})
	})
}
