// New loops compute their bounds further out than the old ones did, and in a signed type. This file keeps that safe.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly/scan"
	"cgramap/opgraph"
)

// valueOf returns how the new loops compute a parameter. Those before it have their values already.
func (g *generator) valueOf(parameter int) ir.Expr {
	p := g.Parameters[parameter]
	if !analysis.MayFault(p) {
		return p
	}
	var reached ir.Expr
	for _, user := range g.statements {
		depth := slices.IndexFunc(user.dimensions, func(l *dimension) bool {
			return slices.ContainsFunc(l.bounds, func(bound analysis.Form) bool { return bound.CoefficientOf(analysis.Atom{Expr: p}) != 0 })
		})
		if depth < 0 {
			continue
		}
		runs := g.runs(user.dimensions[:depth], parameter)
		if runs == nil {
			g.claimed.reached = append(g.claimed.reached, reach{p, nil})
			return p
		}
		if !ir.Equal(reached, runs) {
			reached = either(reached, runs)
		}
	}
	value := onlyIf(reached, p)
	g.claimed.reached = slices.Insert(g.claimed.reached, 0, reach{value, nil}, reach{p, reached})
	return value
}

// runs returns a test of the first so many parameters that holds if some loops have an iteration, or nil for none.
func (g *generator) runs(dimensions []*dimension, parameters int) (test ir.Expr) {
	pairs := g.numbering(g.Parameters[:parameters])
	pairs.Require(analysis.First, (&statement{dimensions: dimensions}).domain()...)
	domain := pairs.Polyhedron
	for v := pairs.Variables; v > parameters; v-- {
		domain, _ = domain.Eliminate(v)
	}
	for _, bound := range domain.Inequalities() {
		test = both(test, g.condition(scan.Condition{Value: scan.Sum{Affine: bound}, Test: scan.NonNegative}))
	}
	return test
}

// needsLong reports whether bounds that are made of a form need 64 bits.
func needsLong(form analysis.Form) bool {
	const roomy = 1 << 30
	return !form.IsWithin(roomy) || form.Has(func(t analysis.Term[analysis.Atom]) bool {
		value, _ := ir.IntValue(t.Atom.Expr)
		return value >= roomy || value <= -roomy || t.Atom.Expr.Type() != opgraph.I32 && t.Atom.Expr.Type().Bits() >= 32
	})
}
