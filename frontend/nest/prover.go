// Transformations reason about whole numbers, but the program's arithmetic wraps. So each leaves claims: that a bound does
// not overflow, that a counter stops before it wraps. This file proves claims by interval arithmetic, for given ranges of the parameters.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// claim tells a prover what a transformation relies on. Claims about a loop come before those that use its counter.
type claim func(*prover)

// premise is all that one transformation relies on.
type premise struct {
	claims  []claim
	atoms   []ir.Expr // what it takes as it comes, so that it may have wrapped
	natural []ir.Expr // the unsigned differences that it has shown not to be negative
	reached []reach
}

// reach says that the loops as written evaluate an expression if a test holds, which may be nil. A guard may then do so too.
type reach struct{ expr, test ir.Expr }

func (p *premise) add(c claim) { p.claims = append(p.claims, c) }

func (p *premise) join(other premise) {
	p.claims, p.atoms = append(p.claims, other.claims...), append(p.atoms, other.atoms...)
	p.natural, p.reached = append(p.natural, other.natural...), append(p.reached, other.reached...)
}

// limited is a value that a guard tests, with the range that it must be in.
type limited struct {
	value ir.Expr
	analysis.Interval
}

type prover struct {
	*premise
	changes analysis.Effects  // of the code from the guard to the end of the transformed loops
	isFirst bool              // nothing stands between the guard and those loops
	usual   analysis.Interval // the range of a parameter that is met for the first time

	parameters []limited
	tests      []limited // what no range of the parameters alone would show
	values     map[*ir.Var]analysis.Interval
	holds      bool
}

func (p *prover) run(claims []claim) bool {
	p.tests, p.values, p.holds = nil, map[*ir.Var]analysis.Interval{}, true
	for i := 0; i < len(claims) && p.holds; i++ {
		claims[i](p)
	}
	return p.holds
}

func (p *prover) require(condition bool) { p.holds = p.holds && condition }

// atGuard returns how the guard computes e without a fault, or nil if it cannot.
func (p *prover) atGuard(e ir.Expr) ir.Expr {
	if !p.changes.Leaves(e) || ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && p.isBound(v) }) {
		return nil
	}
	if !analysis.MayFault(e) {
		return e
	}
	for _, r := range p.reached {
		switch {
		case !p.isFirst || !evaluates(r.expr, e):
		case r.test == nil:
			return e
		case p.changes.Leaves(r.test):
			return onlyIf(r.test, e)
		}
	}
	return nil
}

// isBound tells the model's own variables, which no statement assigns.
func (p *prover) isBound(v *ir.Var) bool {
	_, bound := p.values[v]
	return bound
}

// evaluates reports whether computing whole computes all that may fault in part.
func evaluates(whole, part ir.Expr) bool {
	var computes func(e ir.Expr) bool
	computes = func(e ir.Expr) bool {
		operands := ir.Operands(e)
		if op, ok := e.(*ir.Op); ok && op.Code == opgraph.Select {
			operands = operands[:1]
		}
		return ir.Equal(e, part) || slices.ContainsFunc(operands, computes)
	}
	if !analysis.MayFault(part) || computes(whole) {
		return true
	}
	op, ok := part.(*ir.Op)
	return ok && !ir.MayFault(op) && !slices.ContainsFunc(op.Args, func(arg ir.Expr) bool { return !evaluates(whole, arg) })
}

// parameter returns the range of a value of which nothing is known but what a guard may test.
func (p *prover) parameter(e ir.Expr) analysis.Interval {
	value := p.atGuard(e)
	if value == nil {
		return analysis.ValuesOf(e.Type())
	}
	i := slices.IndexFunc(p.parameters, func(l limited) bool { return ir.Equal(l.value, value) })
	if i < 0 {
		i, p.parameters = len(p.parameters), append(p.parameters, limited{value, analysis.ValuesOf(e.Type()).Meet(p.usual)})
	}
	return p.parameters[i].Interval
}

// rangeOf returns the values of an integer expression, which may wrap.
func (p *prover) rangeOf(e ir.Expr) analysis.Interval {
	if v, ok := e.(*ir.Var); ok && p.isBound(v) {
		return p.values[v]
	}
	if value, ok := analysis.RangeOfLiteral(e); ok {
		return value
	}
	op, ok := e.(*ir.Op)
	if !ok {
		return p.parameter(e)
	}
	result, known := analysis.Unwrapped(op, p.rangeOf)
	if known && result.Fits(e.Type()) {
		return result
	}
	return p.parameter(e)
}

// exact is rangeOf for an expression that is read as arithmetic on whole numbers. It requires that this does not wrap.
func (p *prover) exact(e ir.Expr) analysis.Interval {
	op, ok := e.(*ir.Op)
	if !ok || !analysis.IsWide(op.Type()) || slices.ContainsFunc(p.atoms, func(atom ir.Expr) bool { return ir.Equal(atom, e) }) {
		return p.rangeOf(e)
	}
	if dividend, divisor := analysis.AsFloor(op); divisor > 0 {
		result := p.exact(dividend)
		p.require(op.Code == opgraph.Ashr || result.Minus(analysis.Exactly(divisor)).Fits(e.Type()))
		return result.Over(divisor)
	}
	isNatural := slices.Contains(p.natural, e)
	if op.Code == opgraph.Sub && !op.Type().IsSigned() && !isNatural || op.Code == opgraph.Cast && !analysis.KeepsValue(op) {
		return p.rangeOf(e)
	}
	result, known := analysis.Unwrapped(op, p.exact)
	switch operands, _ := analysis.AsExtreme(op); {
	case !known:
		return p.rangeOf(e)
	case op.IsClamp:
		p.require(result == p.exact(op.Args[0]))
	case isNatural:
		result = result.Meet(analysis.ValuesOf(e.Type()))
	case operands == nil && op.Code != opgraph.Cast && op.Code != opgraph.Div:
		p.require(result.Fits(e.Type()))
	}
	return result
}

// sum returns the values of a form, and requires that they fit within a range, in whatever order its terms are added.
func (p *prover) sum(l analysis.Form, room analysis.Interval) analysis.Interval {
	zero := analysis.Exactly(0)
	total, partial := analysis.Exactly(l.Constant), analysis.Exactly(l.Constant).Hull(zero)
	for _, t := range l.Terms {
		part := p.rangeOf(t.Atom.Expr).Times(analysis.Exactly(t.Coefficient))
		total, partial = total.Plus(part), partial.Plus(part.Hull(zero))
	}
	p.require(partial.Within(room))
	return total
}

// test requires that a value, which may have wrapped, is within a range. Where it can, the guard tests that very value.
func (p *prover) test(e ir.Expr, allowed analysis.Interval) {
	switch value := p.atGuard(e); {
	case value == nil:
		p.require(p.rangeOf(e).Within(allowed))
	case p.apriori(e).Within(allowed):
	default:
		_, constant := ir.IntValue(e)
		p.require(!constant)
		p.tests = append(p.tests, limited{value, analysis.ValuesOf(e.Type()).Meet(allowed)})
	}
}

// apriori returns the values of an expression for any parameters.
func (p *prover) apriori(e ir.Expr) analysis.Interval {
	return (&prover{premise: p.premise, changes: p.changes, usual: analysis.Everything}).rangeOf(e)
}
