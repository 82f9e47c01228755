// Transformations reason about whole numbers, but the program's arithmetic wraps. So each leaves claims: that a bound does
// not overflow, that a counter stops before it wraps. This file proves claims by interval arithmetic, for given ranges of the parameters.

package nest

import (
	"math"
	"slices"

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
	interval
}

type prover struct {
	*premise
	changes effects  // of the code from the guard to the end of the transformed loops
	isFirst bool     // nothing stands between the guard and those loops
	usual   interval // the range of a parameter that is met for the first time

	parameters []limited
	tests      []limited // what no range of the parameters alone would show
	values     map[*ir.Var]interval
	holds      bool
}

func (p *prover) run(claims []claim) bool {
	p.tests, p.values, p.holds = nil, map[*ir.Var]interval{}, true
	for i := 0; i < len(claims) && p.holds; i++ {
		claims[i](p)
	}
	return p.holds
}

func (p *prover) require(condition bool) { p.holds = p.holds && condition }

// atGuard returns how the guard computes e without a fault, or nil if it cannot.
func (p *prover) atGuard(e ir.Expr) ir.Expr {
	if !p.changes.leaves(e) || ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && p.isBound(v) }) {
		return nil
	}
	if !mayFault(e) {
		return e
	}
	for _, r := range p.reached {
		switch {
		case !p.isFirst || !evaluates(r.expr, e):
		case r.test == nil:
			return e
		case p.changes.leaves(r.test):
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
	if !mayFault(part) || computes(whole) {
		return true
	}
	op, ok := part.(*ir.Op)
	return ok && !ir.MayFault(op) && !slices.ContainsFunc(op.Args, func(arg ir.Expr) bool { return !evaluates(whole, arg) })
}

// parameter returns the range of a value of which nothing is known but what a guard may test.
func (p *prover) parameter(e ir.Expr) interval {
	value := p.atGuard(e)
	if value == nil {
		return valuesOf(e.Type())
	}
	i := slices.IndexFunc(p.parameters, func(l limited) bool { return ir.Equal(l.value, value) })
	if i < 0 {
		i, p.parameters = len(p.parameters), append(p.parameters, limited{value, valuesOf(e.Type()).meet(p.usual)})
	}
	return p.parameters[i].interval
}

// rangeOf returns the values of an integer expression, which may wrap.
func (p *prover) rangeOf(e ir.Expr) interval {
	if v, ok := e.(*ir.Var); ok && p.isBound(v) {
		return p.values[v]
	}
	if n, constant := ir.IntValue(e); constant && n < 0 && !e.Type().IsSigned() {
		return between(float64(uint64(n)), float64(uint64(n)))
	} else if constant {
		return exactly(n)
	}
	op, ok := e.(*ir.Op)
	if !ok {
		return p.parameter(e)
	}
	result, known := unwrapped(op, p.rangeOf)
	if known && result.fits(e.Type()) {
		return result
	}
	return p.parameter(e)
}

// exact is rangeOf for an expression that is read as arithmetic on whole numbers. It requires that this does not wrap.
func (p *prover) exact(e ir.Expr) interval {
	op, ok := e.(*ir.Op)
	if !ok || !isWide(op.Type()) || slices.ContainsFunc(p.atoms, func(atom ir.Expr) bool { return ir.Equal(atom, e) }) {
		return p.rangeOf(e)
	}
	if dividend, divisor := asFloor(op); divisor > 0 {
		result := p.exact(dividend)
		p.require(op.Code == opgraph.Ashr || result.minus(exactly(divisor)).fits(e.Type()))
		return result.over(divisor)
	}
	isNatural := slices.Contains(p.natural, e)
	if op.Code == opgraph.Sub && !op.Type().IsSigned() && !isNatural || op.Code == opgraph.Cast && !keepsValue(op) {
		return p.rangeOf(e)
	}
	result, known := unwrapped(op, p.exact)
	switch operands, _ := asExtreme(op); {
	case !known:
		return p.rangeOf(e)
	case isRoom(op):
		p.require(result == p.exact(op.Args[0]))
	case isNatural:
		result = result.meet(valuesOf(e.Type()))
	case operands == nil && op.Code != opgraph.Cast && op.Code != opgraph.Div:
		p.require(result.fits(e.Type()))
	}
	return result
}

// unwrapped returns the results of an operation on whole numbers, if it is one that bounds are made of.
func unwrapped(op *ir.Op, rangeOf func(ir.Expr) interval) (result interval, known bool) {
	first, last := op.Args[0], op.Args[len(op.Args)-1]
	if operands, greater := asExtreme(op); operands != nil && !first.Type().IsFloat() && !last.Type().IsFloat() {
		return rangeOf(operands[0]).extreme(greater, rangeOf(operands[1])), true
	}
	if dividend, divisor := asFloor(op); divisor > 0 && op.Code != opgraph.Ashr {
		values := rangeOf(dividend)
		return values.over(divisor), values.minus(exactly(divisor)).fits(op.Type())
	}
	n, constant := ir.IntValue(last)
	switch isCount := constant && n >= 0 && n < 31; {
	case op.Code == opgraph.Cast:
		return rangeOf(first), true
	case op.Code == opgraph.Add:
		return rangeOf(first).plus(rangeOf(last)), true
	case op.Code == opgraph.Sub:
		return rangeOf(first).minus(rangeOf(last)), true
	case op.Code == opgraph.Mul:
		return rangeOf(first).times(rangeOf(last)), true
	case op.Code == opgraph.Shl && isCount:
		return rangeOf(first).times(exactly(1 << n)), true
	case op.Code == bySign(op.Type(), opgraph.Ashr, opgraph.Lshr) && isCount:
		return rangeOf(first).over(1 << n), true
	case op.Code == opgraph.Div && n > 0:
		return rangeOf(first).over(n), true
	case op.Code == opgraph.Rem && n > 0:
		return exactly(n - 1).hull(exactly(1 - n)).meet(valuesOf(op.Type())), true
	case op.Code == opgraph.And && n > 0:
		return exactly(0).hull(exactly(n)), true
	}
	return interval{}, false
}

// sum returns the values of a form, and requires that they fit within a range, in whatever order its terms are added.
func (p *prover) sum(l linear, room interval) interval {
	zero := exactly(0)
	total, partial := exactly(l.constant), exactly(l.constant).hull(zero)
	for _, t := range l.terms {
		part := p.rangeOf(t.atom).times(exactly(t.coefficient))
		total, partial = total.plus(part), partial.plus(part.hull(zero))
	}
	p.require(partial.within(room))
	return total
}

// test requires that a value, which may have wrapped, is within a range. Where it can, the guard tests that very value.
func (p *prover) test(e ir.Expr, allowed interval) {
	switch value := p.atGuard(e); {
	case value == nil:
		p.require(p.rangeOf(e).within(allowed))
	case p.apriori(e).within(allowed):
	default:
		_, constant := ir.IntValue(e)
		p.require(!constant)
		p.tests = append(p.tests, limited{value, valuesOf(e.Type()).meet(allowed)})
	}
}

// apriori returns the values of an expression for any parameters.
func (p *prover) apriori(e ir.Expr) interval {
	return (&prover{premise: p.premise, changes: p.changes, usual: everything}).rangeOf(e)
}

var everything = interval{math.Inf(-1), math.Inf(1)}
