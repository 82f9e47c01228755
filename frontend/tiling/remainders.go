// This file shows that the remainder of an unrolled loop starts where the whole strips end, so that tiles may cut the two alike.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// relateRemainders adds facts about the parameters in the bounds of the axes that have several loops.
func (m *model) relateRemainders(axes []*axis) {
	seen := map[int]bool{}
	var relate func(form poly.Affine)
	relate = func(form poly.Affine) {
		for v := form.Last(); v > 0; v-- {
			if form[v] != 0 && m.variables[v].kind == parameter && !seen[v] {
				seen[v] = true
				relate(m.define(v))
			}
		}
	}
	for _, a := range axes {
		for i := 0; len(a.loops) > 1 && i < len(a.loops); i++ {
			for _, form := range slices.Concat(a.loops[i].starts, a.loops[i].ends) {
				relate(form)
			}
		}
	}
}

// define adds what holds of a parameter that is the greater of a value and a literal, or a quotient by a literal. It returns that value, or nil.
func (m *model) define(v int) poly.Affine {
	op, isOp := m.variables[v].source.(*ir.Op)
	if !isOp || op.Type() != opgraph.I32 || op.Code != opgraph.Smax && op.Code != opgraph.Div {
		return nil
	}
	operand := op.Args[0]
	literal, isLiteral := analysis.SignedValue(op.Args[1])
	if !isLiteral && op.Code == opgraph.Smax {
		operand = op.Args[1]
		literal, isLiteral = analysis.SignedValue(op.Args[0])
	}
	if !isLiteral || m.mayBeHuge(operand) || op.Code == opgraph.Div && (literal <= 0 || literal >= largest || analysis.NewRanges(nil).Of(operand).Low < 0) {
		return nil
	}
	form, ok := m.exact(operand, poly.Polyhedron{})
	switch own := poly.Variable(v); {
	case !ok:
		return nil
	case op.Code == opgraph.Div:
		m.facts = m.facts.And(analysis.Quotient(own, form, literal))
	case literal < -largest: // the guard keeps the value above that
		m.facts = m.facts.And(poly.Where(own.Minus(form), form.Minus(own)))
	default:
		m.facts = m.facts.And(poly.Where(own.Minus(form)))
	}
	return form
}
