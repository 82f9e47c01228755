// New loops compute their bounds further out than the old ones did, and in a signed type. This file keeps that safe.

package nest

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/opgraph"
)

// mayFault reports whether e might divide by zero, convert a float that does not fit, or load from outside an array.
func mayFault(e ir.Expr) bool {
	return ir.Contains(e, func(e ir.Expr) bool {
		switch e := e.(type) {
		case *ir.Op:
			return ir.MayFault(e)
		case *ir.Load:
			for dim, index := range e.Index {
				at, constant := ir.IntValue(index)
				length, _ := ir.IntValue(e.Array.Dims[dim].Len)
				if e.Array.Dims[dim].Len == nil { // a bare pointer points to something
					length = 1
				}
				if !constant || at < 0 || at >= length {
					return true
				}
			}
		}
		return false
	})
}

// onlyIf returns e where cond holds, and else 0.
func onlyIf(cond, e ir.Expr) ir.Expr { return ir.Select(cond, e, ir.Number(e.Type(), 0)) }

// either joins two tests, of which the first may be nil.
func either(a, b ir.Expr) ir.Expr {
	if a == nil {
		return b
	}
	return ir.Select(a, ir.Int(1), b)
}

func (l linear) coefficientOf(e ir.Expr) int64 {
	if i := slices.IndexFunc(l.terms, func(t term) bool { return t.atom == e }); i >= 0 {
		return l.terms[i].coefficient
	}
	return 0
}

// valueOf returns how the new loops compute a parameter. Those before it have their values already.
func (g *generator) valueOf(parameter int) ir.Expr {
	p := g.parameters[parameter]
	if !mayFault(p) {
		return p
	}
	var reached ir.Expr
	for _, user := range g.pieces {
		depth := slices.IndexFunc(user.levels, func(l *level) bool {
			return slices.ContainsFunc(l.bounds, func(bound linear) bool { return bound.coefficientOf(p) != 0 })
		})
		if depth < 0 {
			continue
		}
		runs := g.runs(user.levels[:depth], parameter)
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
func (g *generator) runs(levels []*level, parameters int) (test ir.Expr) {
	s := &system{numbers: map[unknown]int{}, count: parameters}
	for k, parameter := range g.parameters[:parameters] {
		s.numbers[unknown{atom: parameter}] = k + 1
	}
	domain := poly.Where(s.all((&piece{levels: levels}).domain(), false)...)
	for v := s.count; v > parameters; v-- {
		domain, _ = domain.Eliminate(v)
	}
	for _, bound := range domain.Inequalities() {
		test = both(test, g.condition(scan.Condition{Value: scan.Sum{Affine: bound}, Test: scan.NonNegative}))
	}
	return test
}

// needsLong reports whether bounds that are made of a form need 64 bits.
func needsLong(form linear) bool {
	const roomy = 1 << 30
	large := func(n int64) bool { return n >= roomy || n <= -roomy }
	return large(form.constant) || slices.ContainsFunc(form.terms, func(t term) bool {
		value, _ := ir.IntValue(t.atom)
		return large(value) || t.atom.Type() != opgraph.I32 && t.atom.Type().Bits() >= 32
	})
}
