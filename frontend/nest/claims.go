// This file states what transformations rely on when they take a loop for a counted one.

package nest

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// inCount is the range of a counter of int that counts iterations.
var inCount = analysis.Interval{Low: 0, High: math.MaxInt32}

// counts claims that a loop, which is entered if a test holds, makes as many iterations as trips gives. The test may be nil.
func (p *premise) counts(c *counted, entered ir.Expr) {
	_, cancels := analysis.Difference(c.Limit, c.Start)
	for _, bound := range []ir.Expr{c.Start, c.Limit} {
		p.reached = append(p.reached, reach{bound, entered})
		for _, t := range analysis.FormOf(bound, analysis.Exact).Terms {
			if c.Test == nil {
				p.atoms = append(p.atoms, t.Atom.Expr)
			}
		}
	}
	p.add(func(p *prover) { p.loop(c, cancels, false) })
}

// loop binds a counter, and requires that it runs from the start to the limit. With isExact, neither of those may wrap.
// With isOrdered, the start is known not to lie past the limit.
func (p *prover) loop(c *counted, isExact, isOrdered bool) {
	rangeOf := p.rangeOf
	if isExact || c.Test != nil {
		rangeOf = p.exact
	}
	start, limit, own := rangeOf(c.Start), rangeOf(c.Limit), c.Counter.Scalar
	inside := analysis.Between(start.Low, max(start.Low, limit.High-1))
	if c.Step < 0 {
		inside = analysis.Between(min(start.High, limit.Low+1), start.High)
	}
	stepped := inside.Plus(analysis.Exactly(c.Step))
	switch last := limit.Plus(analysis.Exactly(c.Step - c.direction())); {
	case c.Stride() == 1 || last.Fits(own):
	case c.Step < 0 && !own.IsSigned() && p.atGuard(c.stopsInTime()) != nil:
		p.test(c.stopsInTime(), analysis.Exactly(1))
	default:
		p.require(false)
	}
	if c.Test != nil {
		p.values[c.Counter] = start.Hull(stepped)
		p.loopTest(c, c.Test.(*ir.Op), isOrdered)
	}
	p.values[c.Counter] = inside
}

// stopsInTime tells whether a falling unsigned counter stops before it passes 0, which depends on where it starts.
func (c *counted) stopsInTime() ir.Expr {
	rest := ir.Apply(opgraph.Rem, c.Start, c.number(c.Stride())) // its last value above 0
	return either(ir.Apply(opgraph.Ule, c.Start, c.Limit), ir.Apply(opgraph.Ule, rest, c.Limit))
}

// loopTest requires that a test as written says the same as the counter's comparison with its limit.
func (p *prover) loopTest(c *counted, test *ir.Op, isOrdered bool) {
	if test.Code == opgraph.Select {
		p.loopTest(c, test.Args[0].(*ir.Op), isOrdered)
		p.loopTest(c, test.Args[1].(*ir.Op), isOrdered)
		return
	}
	for _, side := range test.Args {
		if side != ir.Expr(c.Counter) && (side.Type() != c.Counter.Scalar || test.Code != opgraph.Ne) {
			p.require(p.exact(side).Fits(c.Counter.Scalar))
		}
	}
	if test.Code == opgraph.Ne && !isOrdered {
		gap := c.span()
		p.exact(gap)
		p.test(gap, analysis.Interval{Low: 0, High: math.Inf(1)})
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
		if assign, ok := s.(*ir.Assign); ok && analysis.IsWide(assign.Var.Scalar) {
			claims = append(claims, func(p *prover) { p.values[assign.Var] = p.rangeOf(assign.Value) })
			continue
		}
		claims = append(claims, forget(ir.Block{s}))
		c := asCounted(s)
		for _, inner := range ir.Blocks(s) {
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
		p.values[c.Counter] = analysis.ValuesOf(c.Counter.Scalar)
	}
	p.holds, p.tests = true, tests
}

// claimSubscripts claims that two subscripts of an array are equal only if they are as whole numbers, and not just in their low 32 bits.
func (m *model) claimSubscripts() {
	type position struct {
		array      *ir.Array
		dim, depth int
	}
	var order []position
	forms := map[position][]analysis.Form{}
	for _, p := range m.statements {
		for _, a := range p.accesses {
			for dim := 0; dim < len(a.indices) && a.Array != nil; dim++ {
				for i, d := &a.indices[dim], (position{a.Array, dim, 0}); i != nil && i.IsAffine; i, d.depth = i.Row, d.depth+1 {
					if forms[d] == nil {
						order = append(order, d)
					}
					forms[d] = append(forms[d], i.Form)
				}
			}
		}
	}
	for _, d := range order {
		shared := forms[d][0].Without(func(t analysis.Term[analysis.Atom]) bool { return !m.IsParameter(t.Atom.Expr) })
		for i, form := range forms[d] { // a parameter that nothing bounds already makes any two equal
			forms[d][i] = form.Minus(shared).Without(func(t analysis.Term[analysis.Atom]) bool {
				return t.Coefficient*t.Coefficient == 1 && !m.isBounded(t.Atom.Expr)
			})
		}
		m.add(func(p *prover) {
			all := p.sum(forms[d][0], analysis.Everything)
			for _, form := range forms[d][1:] {
				all = all.Hull(p.sum(form, analysis.Everything))
			}
			p.require(all.High-all.Low < 1<<32)
		})
	}
}

// isBounded reports whether the domain of some access says anything of an atom.
func (m *model) isBounded(e ir.Expr) bool {
	return slices.ContainsFunc(m.statements, func(p *statement) bool {
		return slices.ContainsFunc(p.accesses, func(a access) bool {
			return slices.ContainsFunc(a.domain, func(bound analysis.Form) bool { return bound.CoefficientOf(analysis.Atom{Expr: e}) != 0 })
		})
	})
}

// claimRow claims that row * width does not wrap, in a subscript that was split into rows.
func (m *model) claimRow(row analysis.Form, width ir.Expr, dimensions []*dimension) {
	for _, sign := range []int64{1, -1} {
		farthest := m.greatest(row.Times(sign), dimensions)
		m.add(func(p *prover) {
			rows := analysis.Build(farthest, opgraph.I64)
			if p.atGuard(rows) == nil {
				p.require(p.sum(row, analysis.Everything).Times(p.rangeOf(width)).Fits(opgraph.I32))
				return
			}
			if p.apriori(rows).High > 0 {
				p.require(p.sum(farthest, analysis.Everything).Times(p.rangeOf(width)).Fits(opgraph.I64))
				p.test(ir.Apply(opgraph.Mul, rows, ir.Convert(width, opgraph.I64)), analysis.Interval{Low: math.Inf(-1), High: math.MaxInt32})
			}
		})
	}
}

// greatest puts for each iteration in a form the bound at which the form is greatest, where that takes no division.
func (m *model) greatest(form analysis.Form, dimensions []*dimension) analysis.Form {
	for _, l := range slices.Backward(dimensions) {
		factor := form.CoefficientOf(analysis.Atom{Expr: l.iteration})
		for _, bound := range l.bounds {
			if own := bound.CoefficientOf(analysis.Atom{Expr: l.iteration}); own*factor < 0 && factor%own == 0 && form.IsSmall() {
				form = form.Plus(bound, -factor/own)
				break
			}
		}
	}
	return form
}
