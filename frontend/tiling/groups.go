// This file joins an array's families into groups, each of which gets one buffer: a box whose extents follow from the tile's sizes.

package tiling

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

type group struct {
	array      *array
	families   []*family
	parts      [][]part   // by dimension, like the next two
	box        []interval // with the declared lengths
	candidates [][]span
	sure       reach // if set, all that DMA may touch
	isForced   bool  // only dependences keep its families together
}

// span bounds the extent of a box in one dimension, by one of its bounds below and one above.
type span struct {
	low       bound
	axes      axisSet
	perSize   [mostAxes]int64 // what each position of a tile adds
	rest      poly.Affine     // over the parameters
	divisor   int64
	mean, top float64 // guesses of rest; the latter is infinite if the data does not tell
}

// extent takes the value of the span's rest.
func (s *span) extent(sizes *sizes, rest float64) float64 {
	for i, size := range sizes {
		rest += float64(s.perSize[i] * (size - 1))
	}
	return max(math.Floor(rest/float64(s.divisor))+1, 1)
}

// sizes has a tile's size along each axis, or 0 where the nest is not cut.
type sizes [mostAxes]int64

func (s *sizes) cut() (set axisSet) {
	for i, size := range s {
		if size > 0 {
			set |= 1 << i
		}
	}
	return set
}

func (g *group) writes() bool {
	return slices.ContainsFunc(g.families, func(f *family) bool { return f.writes })
}

func (m *model) groupOf(f *family) *group {
	g := &group{array: f.array, families: []*family{f}}
	for d := range f.index {
		g.parts = append(g.parts, m.partsOf(f, d))
	}
	return m.bounded(g)
}

func (m *model) joined(a, b *group) *group {
	g := &group{array: a.array, families: slices.Concat(a.families, b.families)}
	for d := range a.parts {
		g.parts = append(g.parts, slices.Concat(a.parts[d], b.parts[d]))
	}
	return m.bounded(g)
}

// bounded fills in a group's box and spans.
func (m *model) bounded(g *group) *group {
	for d, parts := range g.parts {
		bounds := m.hull(parts)
		if lengths := g.array.lengths; lengths != nil && lengths[d] != nil {
			bounds[below], bounds[above] = append(bounds[below], bound{poly.Constant(0), 1}), append(bounds[above], bound{plus(lengths[d], -1), 1})
		}
		var spans []span
		for _, low := range bounds[below] {
			for _, high := range bounds[above] {
				if s, isSteady := m.spanOf(low, high); isSteady {
					spans = append(spans, s)
				}
			}
		}
		g.box, g.candidates = append(g.box, bounds), append(g.candidates, spans)
	}
	return g
}

// spanOf returns false if the distance between two bounds depends on where the tile lies.
func (m *model) spanOf(low, high bound) (s span, isSteady bool) {
	shared := poly.GCD(low.divisor, high.divisor)
	s = span{low: low, axes: m.axesOf(low.form) | m.axesOf(high.form), divisor: low.divisor / shared * high.divisor}
	s.rest = poly.Combine(high.divisor/shared, low.form, low.divisor/shared, high.form)
	for _, a := range m.axes {
		if s.perSize[a.number] = s.rest.At(a.last); s.rest.At(a.last) < 0 || s.rest.At(a.first) != -s.rest.At(a.last) {
			return s, false
		}
		s.rest = s.rest.With(a.first, 0).With(a.last, 0)
	}
	s.mean, s.top = m.meanOf(s.rest), m.valuesOf(s.rest, guessed).High
	for v := s.rest.Last(); v > 0; v-- {
		if s.rest[v] != 0 && !m.variables[v].isKnown {
			s.top = math.Inf(1)
		}
	}
	return s, true
}

// elements guesses how many a group's box holds.
func (g *group) elements(sizes *sizes) float64 {
	count, cut := 1.0, sizes.cut()
	for _, spans := range g.candidates {
		least := math.Inf(1)
		for i := range spans {
			if s := &spans[i]; s.axes&^cut == 0 {
				least = min(least, s.extent(sizes, s.mean))
			}
		}
		count *= least
	}
	return count
}

// groupsOf returns those of an array, and the families that can have no buffer, with the reason.
func (m *model) groupsOf(x *array, known extent) (groups []*group, left []*family, reason string) {
	var probe sizes
	for _, a := range m.axes {
		const usualSteps = 8
		probe[a.number] = usualSteps * a.unit
	}
	for _, f := range x.families {
		if f.index == nil {
			left, reason = append(left, f), m.whyNotAffine(f, known)
			continue
		}
		g := m.groupOf(f)
		if slices.ContainsFunc(g.parts, func(parts []part) bool { return parts == nil }) {
			x.unreached = append(x.unreached, f.accesses...)
			continue
		}
		for i := 0; i < len(groups); i++ {
			if both := m.together(groups[i], g, &probe, float64(known.room)); both != nil {
				g, groups, i = both, slices.Delete(groups, i, i+1), -1
			}
		}
		groups = append(groups, g)
	}
	groups = slices.DeleteFunc(groups, func(g *group) bool {
		isSafe := true
		if g.sure = known.touched; known.isDoubtful {
			g.sure, isSafe = m.sureRange(g.families)
		} else if x.lengths != nil && known.isDeclared {
			g.sure = reach{}
		}
		if isSafe && known.mayInterleave && m.hasGaps(g) {
			left, reason = append(left, g.families...), hasOwnGaps
			return true
		}
		if !isSafe {
			left, reason = append(left, g.families...), inDoubt
		}
		return !isSafe
	})
	if left != nil && x.isWritten {
		return nil, x.families, reason
	}
	return groups, left, reason
}

// hasGaps reports whether emptying a group's buffer may write elements that the nest leaves alone.
func (m *model) hasGaps(g *group) bool {
	return slices.ContainsFunc(g.families, func(f *family) bool { return f.writes && !m.isDense(f) })
}

// extent is what the kernel as a whole knows of an array's object.
type extent struct {
	touched, written reach // the kernel stays within these, which exist
	isDeclared       bool  // all that its declaration says exists, and the kernel touches nothing else
	mayInterleave    bool  // another pointer may own the elements between those that the kernel writes, and no guard can tell
	isDoubtful       bool  // none of that is known
	room             int64 // how many of its elements the buffers' part of the scratchpad would hold
}

func reachFrom(first, last ir.Expr) reach { return reach{{first}, {last}} }
