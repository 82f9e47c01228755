// This file gives each array of a nest its dimensions: those of its declaration, or those that flat subscripts such as
// a[(y * w + x) * 64 + c] imply. It then gathers the accesses that differ only in their constants.

package tiling

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// array is what a nest does with one array.
type array struct {
	*ir.Array
	accesses   []*access
	isWritten  bool
	isDeclared bool
	strides    []ir.Expr // of its dimensions, of which the last is 1
	// lengths has those of the declaration, if the dimensions are its own. That of an open one is nil.
	lengths  []poly.Affine
	families []*family
	// unreached has the accesses that never run. They need no buffer.
	unreached []*access
}

// family is the accesses at one site whose subscripts are a small constant apart.
type family struct {
	*site
	array    *array
	accesses []*access
	writes   bool
	index    []poly.Affine // the least in each dimension, or nil for any element
	widths   []int64       // how much more the greatest is
	pieces   []poly.Polyhedron
}

// findArrays takes a test of whether an array's first declared length may be relied on.
func (m *model) findArrays(isDeclared func(*ir.Array) bool) {
	for _, a := range m.accesses {
		i := slices.IndexFunc(m.arrays, func(x *array) bool { return x.Array == a.written.Array })
		if i < 0 {
			i, m.arrays = len(m.arrays), append(m.arrays, &array{Array: a.written.Array, isDeclared: isDeclared(a.written.Array)})
		}
		m.arrays[i].accesses, m.arrays[i].isWritten = append(m.arrays[i].accesses, a), m.arrays[i].isWritten || a.writes
	}
	for _, x := range m.arrays {
		if m.takeDeclared(x) {
			m.gather(x)
			continue
		}
		for _, splitsConstants := range []bool{true, false} {
			m.inferShape(x, splitsConstants)
			if m.gather(x); !x.isWritten || m.keepRowsApart(x) {
				break
			}
			for _, a := range x.accesses {
				a.index = nil
			}
			m.gather(x)
		}
	}
}

// takeDeclared reads the subscripts of an array with several dimensions, if each access gives them all.
func (m *model) takeDeclared(x *array) bool {
	if len(x.Dims) < 2 || slices.ContainsFunc(x.accesses, func(a *access) bool { return len(a.written.Index) != len(x.Dims) }) {
		return false
	}
	for d, dim := range x.Dims {
		var length poly.Affine
		if d > 0 || x.isDeclared {
			length, _ = m.exact(dim.Len, poly.Polyhedron{})
		}
		x.strides, x.lengths = append(x.strides, x.Stride(d)), append(x.lengths, length)
	}
	for _, a := range x.accesses {
		known := 0
		for _, subscript := range a.written.Index {
			form, ok := m.subscript(subscript, a.domain)
			if ok && m.varies(form) {
				known++
			} else if !ok {
				form, known = m.opaque(), known-len(x.Dims)
			}
			a.index = append(a.index, form)
		}
		if known < 0 && known%len(x.Dims) == 0 { // nothing ties it to the iterations
			a.index = nil
		}
	}
	return true
}

func (m *model) subscript(e ir.Expr, domain poly.Polyhedron) (poly.Affine, bool) {
	if !m.followsCounters(e) {
		return nil, false
	}
	form, ok := m.read(e, domain)
	if ok {
		m.used = append(m.used, form)
	}
	return form, ok
}

// product is a form times some parameters.
type product struct {
	factors []int
	form    poly.Affine
}

// products reads a flat subscript as a sum of them.
func (m *model) products(e ir.Expr, domain poly.Polyhedron) (sum []product, ok bool) {
	if form, ok := m.subscript(e, domain); ok {
		return []product{{form: form}}, true
	}
	op, isOp := e.(*ir.Op)
	if !isOp || !analysis.IsWide(op.Type()) {
		return nil, false
	}
	scaled := func(operand ir.Expr, by int64, factors ...int) ([]product, bool) {
		terms, ok := m.products(operand, domain)
		for i, t := range terms {
			terms[i] = product{slices.Sorted(slices.Values(slices.Concat(t.factors, factors))), t.form.Times(by)}
		}
		return terms, ok
	}
	switch op.Code {
	case opgraph.Cast:
		if analysis.IsWide(op.From) {
			return scaled(op.Args[0], 1)
		}
	case opgraph.Add, opgraph.Sub:
		first, hasFirst := scaled(op.Args[0], 1)
		second, hasSecond := scaled(op.Args[1], map[opgraph.Opcode]int64{opgraph.Add: 1, opgraph.Sub: -1}[op.Code])
		return append(first, second...), hasFirst && hasSecond
	case opgraph.Mul, opgraph.Shl:
		if operand, factor, ok := asMultiple(op); ok {
			return scaled(operand, factor)
		}
		for side, factor := range op.Args {
			if op.Code == opgraph.Mul && m.changes.Leaves(factor) {
				return scaled(op.Args[1-side], 1, m.parameter(withoutWideCasts(factor)))
			}
		}
	}
	return nil, false
}

func withoutWideCasts(e ir.Expr) ir.Expr {
	if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Cast && analysis.IsWide(op.From) && analysis.IsWide(op.Type()) {
		return withoutWideCasts(op.Args[0])
	}
	return e
}

// step is the stride of an inferred dimension.
type step struct {
	factors  []int
	multiple int64
	guess    float64
}

// inferShape makes a dimension for each product of parameters and, with splitsConstants, for each large constant.
func (m *model) inferShape(x *array, splitsConstants bool) {
	classes, forms := [][]int{nil}, map[*access][]poly.Affine{}
	for _, a := range x.accesses {
		sum, ok := m.products(a.written.Flat(), a.domain)
		for i := 0; ok && i < len(sum); i++ {
			class := slices.IndexFunc(classes, func(factors []int) bool { return slices.Equal(factors, sum[i].factors) })
			if class < 0 {
				class, classes = len(classes), append(classes, sum[i].factors)
			}
			forms[a] = append(forms[a], make([]poly.Affine, max(class+1-len(forms[a]), 0))...)
			forms[a][class] = forms[a][class].Plus(sum[i].form)
		}
	}
	var steps []step
	for class, factors := range classes {
		var own []poly.Affine
		for a := range forms {
			forms[a] = append(forms[a], make([]poly.Affine, len(classes)-len(forms[a]))...)
			own = append(own, forms[a][class])
		}
		for _, multiple := range m.multiples(own, class > 0, splitsConstants) {
			s := step{factors, multiple, float64(multiple)}
			for _, v := range factors {
				s.guess *= max(m.variables[v].mean, 1.5)
			}
			steps = append(steps, s)
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(b.guess, a.guess) })
	x.strides, x.lengths = nil, nil
	for _, s := range steps {
		stride := number(s.multiple)
		for _, v := range s.factors {
			stride, m.used = mul(m.variables[v].expr, stride), append(m.used, poly.Variable(v))
			m.require(poly.Variable(v))
		}
		x.strides = append(x.strides, stride)
	}
	if len(steps) == 1 && x.isDeclared {
		if length, ok := m.exact(x.Stride(-1), poly.Polyhedron{}); ok {
			x.lengths = []poly.Affine{length}
		}
	}
	for _, a := range x.accesses {
		if a.index = nil; forms[a] != nil {
			a.index = m.spread(forms[a], classes, steps)
			m.used = append(m.used, a.index...)
		}
	}
}

// multiples returns the constants at which some forms split into dimensions. The last divides them all, and without a factor it is 1.
func (m *model) multiples(forms []poly.Affine, hasFactor, splits bool) (chosen []int64) {
	const leastRow = 16
	least, coefficients := int64(0), map[int64]bool{}
	for _, form := range forms {
		least = poly.GCD(poly.GCD(least, form.Content()), form.At(0))
		for _, l := range m.loops {
			for _, v := range l.digits {
				if c := form.At(v); splits && c != 0 && c%l.Stride() == 0 {
					coefficients[max(c, -c)/l.Stride()] = true
				}
			}
		}
		for v := form.Last(); splits && v > 0; v-- {
			if m.variables[v].kind == derived {
				coefficients[max(form[v], -form[v])] = true
			}
		}
	}
	if !hasFactor || least == 0 {
		least = 1
	}
	below := least
	for _, row := range slices.Sorted(maps.Keys(coefficients)) {
		if row >= leastRow*least && row > below && row%below == 0 && m.staysInRows(forms, row) {
			chosen, below = append(chosen, row), row
		}
	}
	slices.Reverse(chosen)
	return append(chosen, least)
}

// staysInRows guesses whether the terms that are no multiples of a row's length stay within about one row.
func (m *model) staysInRows(forms []poly.Affine, row int64) bool {
	return !slices.ContainsFunc(forms, func(form poly.Affine) bool {
		_, rest := m.divide(form, row)
		values := m.valuesOf(m.varyingPart(rest), guessed)
		return values.High-values.Low > 1.5*float64(row)
	})
}

func (m *model) varyingPart(a poly.Affine) poly.Affine {
	a = linearPart(a)
	for v := a.Last(); v > 0; v-- {
		if m.variables[v].kind == parameter {
			a[v] = 0
		}
	}
	return a
}

// divide returns the whole rows in a form, and its place in a row.
func (m *model) divide(form poly.Affine, row int64) (rows, rest poly.Affine) {
	rows = linearPart(form)
	for v, c := range rows {
		if rows[v] = c / row; c%row != 0 {
			rows[v] = 0
		}
	}
	rest = form.Minus(rows.Times(row))
	whole := int64(math.Floor((m.meanOf(m.varyingPart(rest)) + float64(rest.At(0))) / float64(row)))
	return plus(rows, whole), plus(rest, -whole*row)
}

// spread returns an access's subscript in each dimension.
func (m *model) spread(forms []poly.Affine, classes [][]int, steps []step) []poly.Affine {
	index := make([]poly.Affine, len(steps))
	for d, s := range steps {
		class := slices.IndexFunc(classes, func(factors []int) bool { return slices.Equal(factors, s.factors) })
		if slices.ContainsFunc(steps[d+1:], func(later step) bool { return slices.Equal(later.factors, s.factors) }) {
			index[d], forms[class] = m.divide(forms[class], s.multiple)
			continue
		}
		if index[d] = forms[class].Over(s.multiple); len(s.factors) != 1 {
			continue
		}
		// In row[x - w], the width is one step of this dimension.
		if width, ok := m.read(m.variables[s.factors[0]].source, poly.Polyhedron{}); ok && !width.IsConstant() && forms[0].At(width.Last()) != 0 {
			width = width.Times(s.multiple)
			rows := forms[0].At(width.Last()) / width[width.Last()]
			if rest := forms[0].Minus(width.Times(rows)); m.meanOf(rest) >= 0 {
				index[d], forms[0] = plus(index[d], rows), rest
			}
		}
	}
	return index
}

// gather makes the families of an array.
func (m *model) gather(x *array) {
	x.families = nil
	for _, a := range x.accesses {
		i := slices.IndexFunc(x.families, func(f *family) bool { return f.takes(a) })
		if i < 0 {
			f := &family{site: a.site, array: x, writes: a.writes, index: slices.Clone(a.index), widths: make([]int64, len(a.index))}
			var ok bool
			if f.pieces, ok = m.pieces(a.domain, a.index...); !ok {
				a.index, f.index, f.pieces = nil, nil, []poly.Polyhedron{a.domain}
			}
			i, x.families = len(x.families), append(x.families, f)
		}
		f := x.families[i]
		f.accesses = append(f.accesses, a)
		for d := range f.index {
			gap := a.index[d].At(0) - f.index[d].At(0)
			f.index[d], f.widths[d] = plus(f.index[d], min(gap, 0)), max(f.widths[d], gap)-min(gap, 0)
		}
	}
}

// distinct returns one of the accesses to each element of an iteration.
func (f *family) distinct() (found []*access) {
	for _, a := range f.accesses {
		if a.index == nil || !slices.ContainsFunc(found, a.isLike) {
			found = append(found, a)
		}
	}
	return found
}

func (a *access) isLike(b *access) bool { return slices.EqualFunc(a.index, b.index, poly.Affine.Equal) }

func (f *family) takes(a *access) bool {
	const nearRows, nearElements = 8, 64
	if f.site != a.site || f.writes != a.writes || len(f.index) != len(a.index) {
		return false
	}
	for d := range f.index {
		near, gap := int64(nearRows), a.index[d].Minus(f.index[d])
		if d == len(f.index)-1 {
			near = nearElements
		}
		if !gap.IsConstant() || gap.At(0) < -near || gap.At(0) > f.widths[d]+near {
			return false
		}
	}
	return true
}

// keepRowsApart has the guard test that different subscripts of an inferred shape are different elements.
// It returns false if that cannot be tested, or is not so on the run's data.
func (m *model) keepRowsApart(x *array) bool {
	var tests []ir.Expr
	for d := 1; d < len(x.strides); d++ {
		var ends [2][]ir.Expr
		for _, f := range x.families {
			if f.index == nil {
				return false
			}
			own := m.hull(m.partsOf(f, d))
			for side := range own {
				if len(own[side]) == 0 {
					return false
				}
				ends[side] = append(ends[side], m.least(own[side], nil))
			}
		}
		width := analysis.Tidy(add(add(extreme(true, ends[below]...), extreme(true, ends[above]...)), number(1)))
		if d == len(x.strides)-1 {
			tests = append(tests, atMost(width, x.strides[d-1]))
		} else {
			tests = append(tests, atMost(mul(wide(width), wide(x.strides[d])), wide(x.strides[d-1])))
		}
	}
	if slices.ContainsFunc(tests, m.guesses.fails) {
		return false
	}
	m.provisos = append(m.provisos, tests...)
	return true
}
