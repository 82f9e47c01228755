// This file says what a nest surely does: whether its stores fill a box, and between which elements it reaches into a pointer's object.
// The latter serves where the kernel's footprints are in doubt, since polyhedra also follow tests of the counters and clamped subscripts.

package tiling

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// reach is the first and last elements that a family touches, by side: the extremes of some values.
type reach [2][]ir.Expr

// reachOf returns false if a family may not run in all of its domain, or no single iteration has all its subscripts at their ends.
func (m *model) reachOf(f *family) (r reach, ok bool) {
	if !f.isSure || f.index == nil {
		return r, false
	}
	for side := range r {
		for _, piece := range f.pieces {
			corner, runs, ok := m.corner(piece, f.index, side)
			if !ok {
				return r, false
			}
			r[side] = append(r[side], f.endsAt(corner, runs, side)...)
		}
		if r[side] == nil {
			r[side] = []ir.Expr{noEnd(side)}
		}
	}
	return r, true
}

// noEnd is the end of an empty reach.
func noEnd(side int) ir.Expr { return number([]int64{math.MaxInt32, -1}[side]) }

// endsAt returns the outermost elements of the iteration in which a family's least subscripts have some values, if that runs.
func (f *family) endsAt(corner []ir.Expr, runs ir.Expr, side int) (ends []ir.Expr) {
	for _, a := range f.outermost(side) {
		flat := number(0)
		for d, stride := range f.array.strides {
			flat = add(flat, mul(analysis.Tidy(add(corner[d], number(a.index[d].At(0)-f.index[d].At(0)))), stride))
		}
		ends = append(ends, ir.Select(runs, analysis.Tidy(flat), noEnd(side)))
	}
	return ends
}

// outermost returns the accesses that no other of the family passes in every dimension.
func (f *family) outermost(side int) (found []*access) {
	passes := func(a, b *access) bool {
		for d := range a.index {
			if (a.index[d].At(0)-b.index[d].At(0))*signOf(side) < 0 {
				return false
			}
		}
		return true
	}
	for _, a := range f.accesses {
		if !slices.ContainsFunc(found, func(b *access) bool { return passes(b, a) }) {
			found = append(slices.DeleteFunc(found, func(b *access) bool { return passes(a, b) }), a)
		}
	}
	return found
}

// corner returns the ends of some subscripts, which one point of a domain has all at once, and whether the domain has a point.
func (m *model) corner(domain poly.Polyhedron, index []poly.Affine, side int) (ends []ir.Expr, exists ir.Expr, ok bool) {
	first, scales, offsets := len(m.variables), make([]int64, len(index)), make([]poly.Affine, len(index))
	for d, form := range index {
		if scales[d] = 1; m.uses(form, derived) && m.varyingPart(form).Content() > 1 { // a multiple of a quotient has no exact shadow
			own := m.varyingPart(form)
			scales[d], offsets[d], form = own.Content(), form.Minus(own), own.Over(own.Content())
		}
		domain = domain.And(poly.Where(form.Times(signOf(side)).Minus(poly.Variable(first + d))))
	}
	shadow, isExact := m.project(domain)
	bounds, tests := make([][]bound, len(index)), []ir.Expr{}
	for _, row := range shadow.Simplify(m.facts).Inequalities() {
		v := row.Last()
		if rest := row.With(v, 0); v < first {
			tests = append(tests, m.holds(row, nil))
		} else if rest.Last() < first {
			bounds[v-first] = append(bounds[v-first], bound{rest, -row[v]})
		} else {
			return nil, nil, false
		}
	}
	exists = allOf(tests...)
	for d, own := range bounds {
		if len(own) == 0 && !ir.IsInt(exists, 0) {
			return nil, nil, false
		} else if len(own) == 0 {
			own = []bound{{nil, 1}}
		}
		ends = append(ends, add(mul(m.end(own, side, nil), number(scales[d])), m.build(offsets[d], nil)))
	}
	return ends, exists, isExact
}

// sureRange returns the range of an open array that some families surely touch the ends of. It returns false if one of them may touch more.
func (m *model) sureRange(families []*family) (r reach, ok bool) {
	var sure, others []*family
	for _, f := range slices.Concat(families, m.inBothArms(families)) {
		own, isSure := m.reachOf(f)
		if !isSure {
			own, isSure = m.periodicReach(f)
		}
		if isSure {
			r[below], r[above], sure = append(r[below], own[below]...), append(r[above], own[above]...), append(sure, f)
		} else {
			others = append(others, f)
		}
	}
	for _, f := range others {
		for _, a := range f.accesses {
			if !slices.ContainsFunc(sure, func(g *family) bool { return g.covers(f) && slices.ContainsFunc(g.accesses, a.isLike) }) {
				return r, false
			}
		}
	}
	return r, true
}

// inBothArms returns a family before each branch whose arms both touch an element, whatever they do with it.
func (m *model) inBothArms(families []*family) (found []*family) {
	var all []*access
	for _, f := range families {
		all = append(all, f.distinct()...)
	}
	for i := 0; i < len(all); i++ {
		a := all[i]
		isAt := func(s *site) bool {
			return slices.ContainsFunc(all, func(b *access) bool { return b.site == s && a.isLike(b) })
		}
		if a.otherArm == nil || !isAt(a.otherArm) || isAt(a.outer) {
			continue
		}
		both := &access{site: a.outer, index: a.index}
		all = append(all, both)
		if pieces, ok := m.pieces(both.domain, both.index...); ok {
			found = append(found, &family{site: both.site, array: families[0].array, accesses: []*access{both}, index: both.index, pieces: pieces})
		}
	}
	return found
}

// covers reports whether a sure family runs in every iteration in which another may.
func (f *family) covers(other *family) bool {
	return other.isWithin(f.site) || f.isSure && other.loop.isWithin(f.loop) && f.domain.Rows() == f.loop.domain.Rows()
}

// isDense reports whether a family's stores leave out no element of their box, in any tile.
func (m *model) isDense(f *family) bool {
	if !f.isSure || f.index == nil || slices.ContainsFunc(f.index, func(form poly.Affine) bool { return m.uses(form, derived) }) || len(f.pieces) != 1 {
		return false
	}
	for _, row := range f.pieces[0].Tidy().Inequalities() {
		if own := m.varyingPart(row); m.uses(row, derived) || own.Content() > 1 || !own.With(own.Last(), 0).IsConstant() {
			return false
		}
	}
	points, seen := int64(1), map[int]bool{}
	for d, form := range f.index {
		points *= f.widths[d] + 1
		if !m.leavesNoGap(f, m.varyingPart(form), f.widths[d]+1, seen) {
			return false
		}
	}
	return points == int64(len(f.distinct()))
}

// leavesNoGap reports whether runs of some length, which start at the values of a form, join up. No variable of it may have been seen before.
func (m *model) leavesNoGap(f *family, form poly.Affine, run int64, seen map[int]bool) bool {
	for !form.IsConstant() {
		v := slices.IndexFunc(form, func(c int64) bool { return c != 0 && max(c, -c) <= run })
		if v < 0 || seen[v] {
			return false
		}
		step := max(form[v], -form[v])
		if form, seen[v] = form.With(v, 0), true; form.IsConstant() {
			break
		}
		// An inner counter must always take the same values, so no tile may cut it.
		low, hasLow := f.domain.Least(poly.Variable(v))
		high, hasHigh := f.domain.Least(poly.Variable(v).Times(-1))
		with, _ := f.domain.Split(v)
		if !hasLow || !hasHigh || slices.ContainsFunc(with.NonNegative, func(row poly.Affine) bool { return m.uses(row, parameter) }) ||
			slices.ContainsFunc(m.loops, func(l *loop) bool { return l.digits[0] == v && l.axis != nil }) {
			return false
		}
		run += step * (-high - low)
	}
	return true
}
