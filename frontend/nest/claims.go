// This file states what transformations rely on when they take a loop for a counted one.

package nest

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// inCount is the range of a counter of int that counts iterations.
var inCount = interval{0, math.MaxInt32}

// counts claims that a loop, which is entered if a test holds, makes as many iterations as trips gives. The test may be nil.
func (p *premise) counts(c *counted, entered ir.Expr) {
	_, cancels := difference(c.limit, c.start)
	for _, bound := range []ir.Expr{c.start, c.limit} {
		p.reached = append(p.reached, reach{bound, entered})
		for _, t := range linearOf(bound, exact).terms {
			if c.test == nil {
				p.atoms = append(p.atoms, t.atom)
			}
		}
	}
	p.add(func(p *prover) { p.loop(c, cancels, false) })
}

// loop binds a counter, and requires that it runs from the start to the limit. With isExact, neither of those may wrap.
// With isOrdered, the start is known not to lie past the limit.
func (p *prover) loop(c *counted, isExact, isOrdered bool) {
	rangeOf := p.rangeOf
	if isExact || c.test != nil {
		rangeOf = p.exact
	}
	start, limit, own := rangeOf(c.start), rangeOf(c.limit), c.counter.Scalar
	inside := between(start.low, max(start.low, limit.high-1))
	if c.step < 0 {
		inside = between(min(start.high, limit.low+1), start.high)
	}
	stepped := inside.plus(exactly(c.step))
	switch last := limit.plus(exactly(c.step - c.direction())); {
	case c.stride() == 1 || last.fits(own):
	case c.step < 0 && !own.IsSigned() && p.atGuard(c.stopsInTime()) != nil:
		p.test(c.stopsInTime(), exactly(1))
	default:
		p.require(false)
	}
	if c.test != nil {
		p.values[c.counter] = start.hull(stepped)
		p.loopTest(c, c.test.(*ir.Op), isOrdered)
	}
	p.values[c.counter] = inside
}

// stopsInTime tells whether a falling unsigned counter stops before it passes 0, which depends on where it starts.
func (c *counted) stopsInTime() ir.Expr {
	rest := ir.Apply(opgraph.Rem, c.start, c.number(c.stride())) // its last value above 0
	return either(ir.Apply(opgraph.Ule, c.start, c.limit), ir.Apply(opgraph.Ule, rest, c.limit))
}

// loopTest requires that a test as written says the same as the counter's comparison with its limit.
func (p *prover) loopTest(c *counted, test *ir.Op, isOrdered bool) {
	if test.Code == opgraph.Select {
		p.loopTest(c, test.Args[0].(*ir.Op), isOrdered)
		p.loopTest(c, test.Args[1].(*ir.Op), isOrdered)
		return
	}
	for _, side := range test.Args {
		if side != ir.Expr(c.counter) && (side.Type() != c.counter.Scalar || test.Code != opgraph.Ne) {
			p.require(p.exact(side).fits(c.counter.Scalar))
		}
	}
	if test.Code == opgraph.Ne && !isOrdered {
		gap := c.span()
		p.exact(gap)
		p.test(gap, interval{0, math.Inf(1)})
	}
}

// surroundings returns claims that require nothing, but give the values of variables throughout some loops in b.
func surroundings(b, loops ir.Block) (claims []claim, found bool) {
	forget := func(b ir.Block) claim {
		assigned := b.Assigned()
		return func(p *prover) {
			for _, v := range assigned {
				delete(p.values, v)
			}
		}
	}
	for _, s := range b {
		if s == loops[0] {
			return append(claims, forget(loops)), true
		}
		if assign, ok := s.(*ir.Assign); ok && isWide(assign.Var.Scalar) {
			claims = append(claims, func(p *prover) { p.values[assign.Var] = p.rangeOf(assign.Value) })
			continue
		}
		claims = append(claims, forget(ir.Block{s}))
		blocks := ir.Blocks(s)
		c := asCounted(s)
		if c != nil {
			blocks = []*ir.Block{&c.body}
		}
		for _, inner := range blocks {
			if inside, found := surroundings(*inner, loops); found && c != nil {
				return slices.Concat(claims, []claim{func(p *prover) { p.around(c) }}, inside), true
			} else if found {
				return append(claims, inside...), true
			}
		}
	}
	return nil, false
}

// around binds the counter of a loop that stays as it is, to any value if it might wrap.
func (p *prover) around(c *counted) {
	tests := p.tests
	p.loop(c, false, false)
	if !p.holds || len(p.tests) > len(tests) {
		p.values[c.counter] = valuesOf(c.counter.Scalar)
	}
	p.holds, p.tests = true, tests
}

// claimSubscripts claims that two subscripts of an array are equal only if they are as whole numbers, and not just in their low 32 bits.
func (m *model) claimSubscripts() {
	type dimension struct {
		array      *ir.Array
		dim, depth int
	}
	var order []dimension
	forms := map[dimension][]linear{}
	for _, p := range m.pieces {
		for _, a := range p.accesses {
			for dim := 0; dim < len(a.indices) && a.Array != nil; dim++ {
				for i, d := &a.indices[dim], (dimension{a.Array, dim, 0}); i != nil && i.isAffine; i, d.depth = i.row, d.depth+1 {
					if forms[d] == nil {
						order = append(order, d)
					}
					forms[d] = append(forms[d], i.form)
				}
			}
		}
	}
	for _, d := range order {
		shared := forms[d][0].only(func(t term) bool { return m.isParameter(t.atom) })
		for i, form := range forms[d] { // a parameter that nothing bounds already makes any two equal
			forms[d][i] = form.plus(shared, -1).only(func(t term) bool { return t.coefficient*t.coefficient != 1 || m.isBounded(t.atom) })
		}
		m.add(func(p *prover) {
			all := p.sum(forms[d][0], everything)
			for _, form := range forms[d][1:] {
				all = all.hull(p.sum(form, everything))
			}
			p.require(all.high-all.low < 1<<32)
		})
	}
}

func (l linear) only(keep func(term) bool) linear {
	return linear{l.constant, slices.DeleteFunc(slices.Clone(l.terms), func(t term) bool { return !keep(t) })}
}

// isBounded reports whether the domain of some access says anything of an atom.
func (m *model) isBounded(e ir.Expr) bool {
	return slices.ContainsFunc(m.pieces, func(p *piece) bool {
		return slices.ContainsFunc(p.accesses, func(a access) bool {
			return slices.ContainsFunc(a.domain, func(bound linear) bool { return bound.coefficientOf(e) != 0 })
		})
	})
}

// claimRow claims that row * width does not wrap, in a subscript that was split into rows.
func (m *model) claimRow(row linear, width ir.Expr, levels []*level) {
	for _, sign := range []int64{1, -1} {
		farthest := m.greatest(row.times(sign), levels)
		m.add(func(p *prover) {
			rows := farthest.expr(opgraph.I64)
			if p.atGuard(rows) == nil {
				p.require(p.sum(row, everything).times(p.rangeOf(width)).fits(opgraph.I32))
				return
			}
			if p.apriori(rows).high > 0 {
				p.require(p.sum(farthest, everything).times(p.rangeOf(width)).fits(opgraph.I64))
				p.test(ir.Apply(opgraph.Mul, rows, ir.Convert(width, opgraph.I64)), interval{math.Inf(-1), math.MaxInt32})
			}
		})
	}
}

// greatest puts for each iteration in a form the bound at which the form is greatest, where that takes no division.
func (m *model) greatest(form linear, levels []*level) linear {
	for _, l := range slices.Backward(levels) {
		factor := form.coefficientOf(l.iteration)
		for _, bound := range l.bounds {
			if own := bound.coefficientOf(l.iteration); own*factor < 0 && factor%own == 0 && form.isSmall() {
				form = form.plus(bound, -factor/own)
				break
			}
		}
	}
	return form
}
