// This file writes the DMA blocks that fill and empty a buffer for one tile.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// box is what one move covers, if none of some forms is negative.
type box struct {
	bounds     []interval
	conditions []poly.Affine
	within     reach        // if set, the box is cut to that
	limits     [][2]ir.Expr // if set, a further first and last subscript for each dimension, or nil
}

// level is a dimension of a move.
type level struct {
	count, stride ir.Expr
	pitch         int64 // in the buffer, in elements
}

// boxOf keeps the bounds that matter for a buffer.
func (e *emitter) boxOf(p *placed, all ...[]interval) (b box) {
	for d := range p.box {
		var own interval
		for side := range own {
			for _, bounds := range all {
				own[side] = append(own[side], e.along(bounds[d][side], p.axes)...)
			}
			own[side] = tightest(own[side], e.context)
		}
		b.bounds = append(b.bounds, own)
	}
	return b
}

func (e *emitter) fill(p *placed, t tile, address ir.Expr) {
	if p.needsOld {
		b := e.boxOf(p, p.box)
		if b.within = p.sure; p.core != nil {
			e.fillHalo(p, b, e.edgesOf(t), address)
		} else {
			e.move(p, b, e.edgesOf(t), address, false)
		}
	}
}

// empty writes back a box for each family of stores, unless another's holds it.
func (e *emitter) empty(p *placed, t tile, address ir.Expr) {
	var boxes []box
	for _, f := range p.families {
		if !f.writes {
			continue
		}
		b := e.boxOf(p, e.groupOf(f).box, p.box)
		if e.dense[f] {
			b.conditions = e.conditionsOf(f, p.axes)
		} else if b.within = p.sure; e.extents[p.array.Array].written[below] != nil {
			b.within = e.extents[p.array.Array].written
		}
		if !slices.ContainsFunc(boxes, func(other box) bool { return e.holdsBox(other, b) }) {
			boxes = append(slices.DeleteFunc(boxes, func(other box) bool { return e.holdsBox(b, other) }), b)
		}
	}
	for _, b := range boxes {
		e.move(p, b, e.edgesOf(t), address, true)
	}
}

// conditionsOf returns what it takes for a dense family to run at all, besides that its box is not empty.
func (e *emitter) conditionsOf(f *family, axes axisSet) (conditions []poly.Affine) {
	domain := f.domain.Tidy()
	var own poly.Polyhedron
	for _, row := range domain.Inequalities() {
		if v := e.varyingPart(row).Last(); v == 0 || !slices.ContainsFunc(f.index, func(form poly.Affine) bool { return form.At(v) != 0 }) {
			own.NonNegative = append(own.NonNegative, row)
		}
	}
	shadow, _ := e.project(own)
	return slices.DeleteFunc(shadow.Simplify(e.context).Inequalities(), func(row poly.Affine) bool { return e.axesOf(row)&^axes != 0 })
}

func (e *emitter) holdsBox(outer, inner box) bool {
	for d := range outer.bounds {
		for side, bounds := range outer.bounds[d] {
			if !e.staysWithin(inner.bounds[d][side], bounds) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(outer.conditions, func(c poly.Affine) bool { return !e.context.And(poly.Where(inner.conditions...)).Implies(c) })
}

// staysWithin reports whether some bounds on one side imply others.
func (e *emitter) staysWithin(inner, outer []bound) bool {
	return !slices.ContainsFunc(outer, func(b bound) bool {
		return !slices.ContainsFunc(inner, func(own bound) bool { return isAtMost(own, b, e.context) })
	})
}

// origin returns the subscript that a buffer's first element has in a dimension.
func (e *emitter) origin(p *placed, d int, at edges) ir.Expr {
	origin := e.end([]bound{p.spans[d].low}, below, at)
	if d == len(p.spans)-1 {
		origin = analysis.Tidy(sub(origin, number(p.shift)))
	}
	return origin
}

func (e *emitter) move(p *placed, b box, at edges, address ir.Expr, out bool) {
	var tests []ir.Expr
	for _, c := range b.conditions {
		tests = append(tests, e.holds(c, at))
	}
	first, offset := number(0), number(0)
	var levels []level
	for d, bounds := range slices.Backward(b.bounds) {
		var ends [2]ir.Expr
		for side := range ends {
			if ends[side] = e.end(bounds[side], side, at); b.limits != nil && b.limits[d][side] != nil {
				ends[side] = e.let("edge", extreme(side == below, ends[side], b.limits[d][side]))
			} else if len(bounds[side]) > 1 || bounds[side][0].divisor > 1 {
				ends[side] = e.let("edge", ends[side])
			}
		}
		l := level{analysis.Tidy(add(sub(ends[above], ends[below]), number(1))), p.array.strides[d], p.strideOf(d)}
		first, offset = add(first, mul(ends[below], l.stride)), add(offset, mul(sub(ends[below], e.origin(p, d, at)), number(l.pitch)))
		if levels == nil {
			levels = []level{l}
			continue
		}
		inner := &levels[len(levels)-1]
		count, _ := ir.IntValue(inner.count)
		switch {
		case p.extents[d] == 1:
			tests = append(tests, atMost(number(1), l.count))
		case count > 0 && count*inner.pitch == l.pitch && ir.Equal(mul(inner.stride, inner.count), l.stride):
			inner.count = analysis.Tidy(mul(l.count, inner.count))
		default:
			levels = append(levels, l)
		}
	}
	levels = append(levels, level{number(1), number(0), 0})[:max(len(levels), 2)]
	size := int64(p.array.Scalar.Size())
	var nest func(levels []level, first, address ir.Expr)
	nest = func(levels []level, first, address ir.Expr) {
		outer := levels[len(levels)-1]
		if len(levels) == 2 {
			e.rows(p.array.Array, levels[0].count, outer, analysis.Tidy(first), analysis.Tidy(address), b.within, out)
			return
		}
		e.repeat(outer.count, func(i ir.Expr) {
			nest(levels[:len(levels)-1], add(first, mul(i, outer.stride)), add(address, mul(i, number(outer.pitch*size))))
		})
	}
	e.when(allOf(tests...), func() { nest(levels, first, add(address, mul(offset, number(size)))) })
}

// rows writes one block. The rows that pass an end of a range go alone, cut to it.
func (e *emitter) rows(a *ir.Array, length ir.Expr, rows level, first, address ir.Expr, within reach, out bool) {
	size := int64(a.Scalar.Size())
	block := func(first, length, address ir.Expr, rows level) {
		e.add(&ir.Move{
			At: e.at, Array: a, First: wide(first), Length: wide(length), Rows: wide(rows.count), Stride: wide(rows.stride),
			Address: wide(address), Pitch: ir.Number(opgraph.I64, rows.pitch*size), Out: out,
		})
	}
	if within[below] == nil {
		block(first, length, address, rows)
		return
	}
	// A box that the nest does not touch may lie anywhere, so what decides the cut must not wrap.
	least, most := within[below][0], within[above][0]
	cut := func(first, address ir.Expr) {
		first = e.let("first", first)
		from := e.let("from", extreme(true, first, least))
		end := extreme(false, add(first, length), add(most, number(1)))
		block(from, sub(wide(end), wide(from)), analysis.Tidy(add(address, mul(sub(from, first), number(size)))), level{number(1), number(0), 0})
	}
	if ir.IsInt(rows.count, 1) {
		cut(first, address)
		return
	}
	from, count, at := e.variable("first", first), e.variable("rows", rows.count), e.variable("address", address)
	length, pitch := e.let("length", length), number(rows.pitch*size)
	whileAny := func(test ir.Expr, write func()) {
		body := e.inner(func() {
			e.assign(count, sub(count, number(1)))
			write()
		})
		e.add(&ir.Loop{At: e.at, Label: &ir.Label{Name: "rows"}, Cond: ir.Select(test, atMost(number(1), count), number(0)), Body: body, Fallback: true})
	}
	whileAny(ir.Not(atMost(least, from)), func() {
		cut(from, at)
		e.assign(from, add(from, rows.stride))
		e.assign(at, add(at, pitch))
	})
	lastRow := add(wide(from), mul(wide(sub(count, number(1))), wide(rows.stride)))
	whileAny(atMost(wide(add(most, number(2))), add(lastRow, wide(length))), func() {
		cut(add(from, mul(count, rows.stride)), add(at, mul(count, pitch)))
	})
	block(from, length, at, level{count, rows.stride, rows.pitch})
}
