// This file finds the ends of what a family touches under tests that repeat with the counters, such as those of a checkerboard.
// An iteration that passes them can move by whole periods towards a corner of the loops, so the ends lie within one period of a corner.

package tiling

import (
	"math/bits"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// longestPeriod bounds the iterations that are tried for one end.
const longestPeriod = 16

// periodicReach returns false unless the loops are rectangular, the subscripts move one way along each, and all tests repeat.
func (m *model) periodicReach(f *family) (r reach, ok bool) {
	if f.path == nil || f.index == nil || slices.ContainsFunc(f.index, func(form poly.Affine) bool { return m.uses(form, derived) }) {
		return r, false
	}
	var loops []*loop
	var box poly.Polyhedron
	for l := f.loop; l != nil; l = l.parent {
		isRectangular := len(l.digits) == 1 && l.Stride() == 1 && len(l.starts)+len(l.ends) == 2 && !m.varies(l.starts[0]) && !m.varies(l.ends[0])
		if !isRectangular || f.moves(l, below) && f.moves(l, above) {
			return r, false
		}
		loops, box = append(loops, l), box.And(poly.Where(l.position.Minus(l.starts[0]), l.position.Minus(l.ends[0]).Complement()))
	}
	periods, count := map[*loop]int64{}, int64(1)
	for _, l := range loops {
		periods[l] = m.periodOf(f.path, l, box)
		if count *= periods[l]; count == 0 || count > longestPeriod {
			return r, false
		}
	}
	for side := range r {
		for try := range count {
			index, counters, tests := slices.Clone(f.index), analysis.Bindings{}, []ir.Expr{}
			for _, l := range loops {
				inward, last := try%periods[l], plus(l.ends[0], -1)
				position := plus(l.starts[0], inward)
				if try /= periods[l]; f.moves(l, side) {
					position = plus(last, -inward)
				}
				tests = append(tests, m.holds(plus(last.Minus(l.starts[0]), -inward), nil))
				counters[l.Counter] = ir.Convert(m.build(position.Times(l.direction()), nil), l.Counter.Scalar)
				for d := range index {
					index[d] = index[d].Substitute(l.digits[0], position)
				}
			}
			corner := make([]ir.Expr, len(index))
			for d, form := range index {
				corner[d] = m.build(form, nil)
			}
			r[side] = append(r[side], f.endsAt(corner, allOf(append(tests, ir.Truth(counters.In(f.path)))...), side)...)
		}
	}
	return r, true
}

// moves reports whether some subscript moves towards a side as a loop goes on.
func (f *family) moves(l *loop, side int) bool {
	return slices.ContainsFunc(f.index, func(form poly.Affine) bool { return form.At(l.digits[0])*signOf(side) > 0 })
}

// periodOf returns after how many iterations of a loop e has the same value again within a domain, or 0.
func (m *model) periodOf(e ir.Expr, l *loop, domain poly.Polyhedron) int64 {
	op, isOp := e.(*ir.Op)
	if !analysis.Mentions(e, l.Counter) {
		return 1
	} else if !isOp {
		return 0
	}
	if n, _ := ir.IntValue(op.Args[len(op.Args)-1]); n > 0 && n <= longestPeriod {
		if op.Code == opgraph.And && keepsLowBits(op.Args[0], l.Counter) {
			return 1 << bits.Len64(uint64(n))
		}
		if op.Code == opgraph.Rem && m.isLinearAndNatural(op.Args[0], domain) {
			return n
		}
	}
	period := int64(1)
	for _, arg := range op.Args {
		own := m.periodOf(arg, l, domain)
		if own == 0 || own > longestPeriod {
			return 0
		}
		period *= own / poly.GCD(period, own)
	}
	return period
}

func (m *model) isLinearAndNatural(e ir.Expr, domain poly.Polyhedron) bool {
	form, ok := m.exact(e, domain)
	return ok && !m.uses(form, derived) && m.implies(domain, form)
}

// keepsLowBits reports whether the low bits of e depend on no higher ones of a counter.
func keepsLowBits(e ir.Expr, counter *ir.Var) bool {
	op, isOp := e.(*ir.Op)
	if !isOp || !analysis.Mentions(e, counter) {
		return true
	}
	switch op.Code {
	case opgraph.Cast, opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.And, opgraph.Or, opgraph.Xor:
		return analysis.IsWide(op.Type()) && !slices.ContainsFunc(op.Args, func(arg ir.Expr) bool { return !keepsLowBits(arg, counter) })
	}
	return false
}
