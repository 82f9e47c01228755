// This file projects accesses onto their subscripts. That bounds what a tile touches, by forms over the tile's edges and the parameters.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// The sides of a range. A bound below limits the negative of a value, so that both sides work alike.
const (
	below = iota
	above
)

func signOf(side int) int64 { return int64(2*side - 1) }

// bound says that a value is at most a form, divided and rounded down.
type bound struct {
	form    poly.Affine
	divisor int64
}

func (b bound) isParallel(other bound) bool {
	return b.divisor == other.divisor && linearPart(b.form).Equal(linearPart(other.form))
}

// interval has the bounds of one subscript, by side.
type interval [2][]bound

// part is the values of a form, and so many above each, within a polyhedron.
type part struct {
	poly.Polyhedron
	loop  *loop
	form  poly.Affine
	width int64
	own   interval
}

func (m *model) partsOf(f *family, d int) (parts []part) {
	for _, piece := range f.pieces {
		if p, isThere := m.newPart(piece, f.loop, f.index[d], f.widths[d]); isThere {
			parts = append(parts, p)
		}
	}
	return parts
}

// inTile returns the constraints that keep a loop and those around it within a tile, along some axes.
func inTile(l *loop, axes axisSet) (p poly.Polyhedron) {
	for ; l != nil; l = l.parent {
		if l.axis != nil && axes.has(l.axis) {
			form, length := l.coordinate()
			p = p.And(poly.Where(form.Minus(poly.Variable(l.axis.first)), plus(poly.Variable(l.axis.last).Minus(form), 1-length)))
		}
	}
	return p
}

// newPart returns false if the polyhedron is plainly empty.
func (m *model) newPart(domain poly.Polyhedron, l *loop, form poly.Affine, width int64) (p part, isThere bool) {
	p, value := part{Polyhedron: domain, loop: l, form: form, width: width}, len(m.variables)
	shadow, _ := m.project(domain.And(inTile(l, allAxes)).And(poly.WhereZero(poly.Variable(value).Minus(form))))
	for _, row := range shadow.Inequalities() {
		if c := row.At(value); c > 0 {
			p.own[below] = append(p.own[below], bound{row.With(value, 0), c})
		} else if c < 0 {
			p.own[above] = append(p.own[above], bound{plus(row.With(value, 0), -c*width), -c})
		} else if row.IsConstant() && row.At(0) < 0 {
			return p, false
		}
	}
	return p, true
}

// project eliminates all that varies within a tile, and reports whether that adds no point.
func (m *model) project(p poly.Polyhedron) (_ poly.Polyhedron, isExact bool) {
	var left []int
	for v, x := range slices.Backward(m.variables) {
		if with, _ := p.Split(v); v > 0 && (x.kind == iteration || x.kind == derived) && with.Rows() > 0 {
			left = append(left, v)
		}
	}
	for isExact = true; len(left) > 0; {
		chosen := 0
		shadow, exact := p.Eliminate(left[0])
		for i := 1; !exact && i < len(left); i++ {
			if other, isBetter := p.Eliminate(left[i]); isBetter {
				shadow, exact, chosen = other, true, i
			}
		}
		p, isExact, left = shadow, isExact && exact, slices.Delete(left, chosen, chosen+1)
	}
	return p, isExact
}

// hull returns the bounds of some parts that hold for them all, once their constants are widened.
func (m *model) hull(parts []part) (all interval) {
	for side := range all {
		var tried []bound
		for _, p := range parts {
			for _, b := range p.own[side] {
				if slices.ContainsFunc(tried, b.isParallel) {
					continue
				}
				tried = append(tried, b)
				if widened, holds := m.widen(b, side, parts); holds {
					all[side] = append(all[side], widened)
				}
			}
		}
	}
	return all
}

func (m *model) widen(b bound, side int, parts []part) (_ bound, holds bool) {
	for _, p := range parts {
		if i := slices.IndexFunc(p.own[side], b.isParallel); i >= 0 {
			b.form = b.form.With(0, max(b.form.At(0), p.own[side][i].form.At(0)))
			continue
		}
		within := p.And(m.facts).And(inTile(p.loop, m.axesOf(b.form)))
		slack, isBounded := within.Least(b.form.Minus(plus(p.form, int64(side)*p.width).Times(signOf(side) * b.divisor)))
		if !isBounded && !within.IsEmpty() {
			return b, false
		}
		b.form = plus(b.form, max(-slack, 0))
	}
	return b, true
}

// along returns the bounds that depend on no other axes than some.
func (m *model) along(bounds []bound, axes axisSet) []bound {
	return slices.DeleteFunc(slices.Clone(bounds), func(b bound) bool { return m.axesOf(b.form)&^axes != 0 })
}

// isAtMost reports whether one bound is never above another within a context.
func isAtMost(a, b bound, context poly.Polyhedron) bool {
	return context.Implies(poly.Combine(a.divisor, b.form, -b.divisor, a.form))
}

// tightest leaves out the bounds that others make needless within a context.
func tightest(bounds []bound, context poly.Polyhedron) []bound {
	bounds = slices.Clone(bounds)
	for i := len(bounds) - 1; i >= 0; i-- {
		b, others := bounds[i], slices.Delete(slices.Clone(bounds), i, i+1)
		if slices.ContainsFunc(others, func(other bound) bool { return isAtMost(other, b, context) }) {
			bounds = others
		}
	}
	return bounds
}

// least returns the value of the tightest bound.
func (m *model) least(bounds []bound, at edges) ir.Expr {
	values := make([]ir.Expr, len(bounds))
	for i, b := range bounds {
		values[i] = m.valueOf(b, at)
	}
	return extreme(false, values...)
}

func (m *model) valueOf(b bound, at edges) ir.Expr {
	if b.divisor == 1 {
		return m.build(b.form, at)
	}
	return analysis.Floor(m.build(b.form, at), b.divisor)
}

// end returns the first or last value that some bounds allow.
func (m *model) end(bounds []bound, side int, at edges) ir.Expr {
	values := make([]ir.Expr, len(bounds))
	for i, b := range bounds {
		values[i] = analysis.Tidy(ir.Apply(opgraph.Mul, m.valueOf(b, at), number(signOf(side))))
	}
	return extreme(side == below, values...)
}
