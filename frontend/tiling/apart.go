// This file decides whether two groups of an array that is updated in place can keep a buffer each.
//
// They can if no element that one writes is touched by the other. A group that only reads may also touch what is written later:
// no dependence runs backwards along an axis, and a tile's buffers are filled before those of that tile or a later one are emptied.

package tiling

import (
	"cmp"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// hazards returns the pairs of instances that forbid two groups a buffer each.
func (m *model) hazards(a, b *group) (all []poly.Polyhedron) {
	if !a.writes() {
		a, b = b, a
	}
	if b.writes() && (m.hasGaps(a) || m.hasGaps(b)) { // one may write back what the other has changed
		return []poly.Polyhedron{{}}
	}
	// Tiles do not keep the order of a reduction.
	isOrdered := a.writes() && !b.writes() && analysis.Reductions(ir.Block{m.root.For}, false).Arrays[a.array.Array] == 0
	for _, f := range a.families {
		for _, g := range b.families {
			for _, pairs := range m.meetings(f, g) {
				if isOrdered {
					all = append(all, m.inOrder(pairs, f, g)...)
				} else {
					all = append(all, pairs)
				}
			}
		}
	}
	return all
}

// inOrder returns those of some pairs in which the instance of f may run before that of g.
func (m *model) inOrder(pairs poly.Polyhedron, f, g *family) (all []poly.Polyhedron) {
	if f.repeats || g.repeats {
		return []poly.Polyhedron{pairs}
	}
	var shared []*loop
	for l := f.loop; l != nil; l = l.parent {
		if g.loop.isWithin(l) {
			shared = slices.Insert(shared, 0, l)
		}
	}
	for _, l := range shared {
		lead := m.second(l.position).Minus(l.position)
		all, pairs = append(all, pairs.And(poly.Where(plus(lead, -1)))), pairs.And(poly.WhereZero(lead))
	}
	if slices.Index(m.accesses, f.accesses[0]) < slices.Index(m.accesses, g.accesses[len(g.accesses)-1]) {
		all = append(all, pairs)
	}
	return slices.DeleteFunc(all, poly.Polyhedron.IsEmpty)
}

// ruleOut has the guard test that some pairs of instances do not exist. It does nothing and returns false unless the run's data would pass.
func (m *model) ruleOut(hazards []poly.Polyhedron) bool {
	var tests []poly.Affine
	for _, pairs := range hazards {
		for v := 2*len(m.variables) - 1; v > 0; v-- {
			if with, _ := pairs.Split(v); with.Rows() > 0 && (v >= len(m.variables) || m.variables[v].kind != parameter) {
				pairs, _ = pairs.Eliminate(v)
			}
		}
		unmet := slices.DeleteFunc(pairs.Tidy().Inequalities(), func(row poly.Affine) bool { return m.valuesOf(row, guessed).High >= 0 })
		if len(unmet) == 0 {
			return false
		}
		// The shortest is the likeliest to be a sign, which other data shares.
		tests = append(tests, slices.MinFunc(unmet, func(a, b poly.Affine) int { return cmp.Compare(terms(a), terms(b)) }).Complement())
	}
	for _, test := range tests {
		m.requireSmall(test)
	}
	return true
}

func terms(a poly.Affine) int {
	return len(slices.DeleteFunc(linearPart(a), func(c int64) bool { return c == 0 }))
}

// requireSmall is require for a form that is not yet known to stay small.
func (m *model) requireSmall(form poly.Affine) {
	m.used = append(m.used, form)
	m.require(form)
}

// fixOrder has the guard test which of two groups lies ahead, where parameters alone decide that. One box can then hold both.
func (m *model) fixOrder(a, b *group) {
	for d, form := range a.families[0].index {
		gap := linearPart(form.Minus(b.families[0].index[d]))
		if gap.IsConstant() || m.varies(gap) {
			continue
		}
		if values := m.valuesOf(gap, guessed); values.Low >= 0 {
			m.requireSmall(gap)
		} else if values.High <= 0 {
			m.requireSmall(gap.Times(-1))
		}
	}
}

// together returns one group for two, or nil if they are better apart and may be. Probe is a usual tile, and room the elements that fit.
func (m *model) together(a, b *group, probe *sizes, room float64) *group {
	both := m.joined(a, b)
	size := both.elements(probe)
	if size < math.Inf(1) && size <= a.elements(probe)+b.elements(probe) {
		both.isForced = a.isForced || b.isForced
		return both
	}
	hazards := m.hazards(a, b)
	followsParameter := func(spans []span) bool {
		return !slices.ContainsFunc(spans, func(s span) bool { return s.rest.IsConstant() })
	}
	if len(hazards) == 0 || (size > room/4 || slices.ContainsFunc(both.candidates, followsParameter)) && m.ruleOut(hazards) {
		return nil
	}
	if math.IsInf(size, 1) {
		m.fixOrder(a, b)
		both = m.joined(a, b)
	}
	both.isForced = true
	return both
}
