// This file reads integer expressions as affine forms. A quotient or a choice between two forms is a variable of its own, with a
// definition. Forms equal their expressions only while nothing wraps, so the nest's guard keeps the parameters small.

package tiling

import (
	"math"
	"math/bits"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// largest bounds every form under the guard. It leaves room for the sums that projection makes of them.
const largest = 1 << 28

type variableKind uint8

const (
	parameter variableKind = iota // the nest leaves it unchanged
	iteration
	derived  // from iterations, by its cases
	tileEdge // the first or last position of a tile
)

type variable struct {
	kind    variableKind
	source  ir.Expr           // as the kernel has it
	parts   []poly.Affine     // of the source
	expr    ir.Expr           // an i32
	cases   []poly.Polyhedron // one of them holds
	within  []poly.Affine     // over earlier variables; its values lie among theirs, divided by the divisor
	divisor int64
	guess   analysis.Interval // of a parameter
	isKnown bool              // the guess comes from the data
	mean    float64
}

// space is the variables of one nest.
type space struct {
	variables []variable // from 1 on
	changes   analysis.Effects
	counters  map[*ir.Var]poly.Affine
	guesses   guesses
	setUp     code            // evaluates the parameters
	facts     poly.Polyhedron // about the parameters, under the guard
	provisos  []ir.Expr       // what the guard tests, besides their size
	used      []poly.Affine   // the forms that must not wrap
}

func (s *space) newVariable(v variable) int {
	v.divisor = max(v.divisor, 1)
	s.variables = append(s.variables, v)
	return len(s.variables) - 1
}

// find returns the variable for an expression whose parts have been read as some forms, or -1.
func (s *space) find(source ir.Expr, parts ...poly.Affine) int {
	return slices.IndexFunc(s.variables, func(v variable) bool {
		return v.source != nil && ir.Equal(v.source, source) && slices.EqualFunc(v.parts, parts, poly.Affine.Equal)
	})
}

func (s *space) parameter(e ir.Expr) int {
	if v := s.find(e); v >= 0 {
		return v
	}
	p := variable{kind: parameter, source: e, expr: s.setUp.let("size", e), mean: s.guesses.typical(e)}
	if p.guess, p.isKnown = s.guesses.of(e); !p.isKnown {
		p.guess = analysis.Exactly(usualSize)
	}
	if holder, isVar := p.expr.(*ir.Var); isVar && p.isKnown {
		s.guesses.values[holder] = p.guess
	}
	p.expr = ir.Convert(p.expr, opgraph.I32)
	v, values := s.newVariable(p), analysis.NewRanges(nil).Of(e)
	if math.Abs(values.Low) < largest {
		s.facts.NonNegative = append(s.facts.NonNegative, plus(poly.Variable(v), -int64(values.Low)))
	}
	if math.Abs(values.High) < largest/16 {
		s.facts.NonNegative = append(s.facts.NonNegative, plus(poly.Variable(v).Times(-1), int64(values.High)))
	}
	return v
}

func plus(a poly.Affine, n int64) poly.Affine { return a.Plus(poly.Constant(n)) }

func linearPart(a poly.Affine) poly.Affine { return a.With(0, 0) }

// uses reports whether a form has a variable of one of the kinds.
func (s *space) uses(a poly.Affine, kinds ...variableKind) bool {
	for v := a.Last(); v > 0; v-- {
		if a[v] != 0 && slices.Contains(kinds, s.variables[v].kind) {
			return true
		}
	}
	return false
}

func (s *space) varies(a poly.Affine) bool { return s.uses(a, iteration, derived) }

// read returns a form that equals e modulo 2^32 within a domain.
func (s *space) read(e ir.Expr, domain poly.Polyhedron) (form poly.Affine, ok bool) {
	switch e := e.(type) {
	case *ir.Const:
		n, isInteger := analysis.SignedValue(e)
		if !analysis.IsWide(e.Scalar) {
			n, isInteger = ir.IntValue(e)
		}
		return poly.Constant(n), isInteger && -largest < n && n < largest
	case *ir.Var:
		if form, ok = s.counters[e]; ok {
			return form, true
		}
	case *ir.Op:
		if form, ok = s.readLinear(e, domain); ok {
			return form, true
		}
		if analysis.IsWide(e.Type()) && !s.changes.Leaves(e) {
			return s.readDerived(e, domain)
		}
	}
	if e.Type().IsFloat() || !s.changes.Leaves(e) {
		return nil, false
	}
	return poly.Variable(s.parameter(e)), true
}

func (s *space) readLinear(op *ir.Op, domain poly.Polyhedron) (poly.Affine, bool) {
	switch {
	case !analysis.IsWide(op.Type()):
		return nil, false
	case op.IsClamp, op.Code == opgraph.Cast && analysis.IsWide(op.From) && op.Type().Bits() <= op.From.Bits():
		return s.read(op.Args[0], domain)
	case op.Code == opgraph.Cast && analysis.IsWide(op.From):
		return s.exact(op.Args[0], domain)
	case !analysis.MayBeLinear(op.Code):
		return nil, false
	case op.Code == opgraph.Mul || op.Code == opgraph.Shl:
		operand, factor, ok := asMultiple(op)
		if !ok {
			return nil, false
		}
		form, ok := s.read(operand, domain)
		return form.Times(factor), ok
	}
	x, hasX := s.read(op.Args[0], domain)
	y, hasY := s.read(op.Args[1], domain)
	if op.Code == opgraph.Sub {
		y = y.Times(-1)
	}
	return x.Plus(y), hasX && hasY
}

// asMultiple matches a product or a shift with a small literal.
func asMultiple(op *ir.Op) (operand ir.Expr, factor int64, ok bool) {
	n, isLiteral := analysis.SignedValue(op.Args[1])
	if op.Code == opgraph.Shl {
		return op.Args[0], 1 << (n & 31), isLiteral && n >= 0 && n < 28
	}
	if operand = op.Args[0]; !isLiteral {
		operand = op.Args[1]
		n, isLiteral = analysis.SignedValue(op.Args[0])
	}
	return operand, n, isLiteral && -largest < n && n < largest
}

// exact returns a form that equals e as a whole number.
func (s *space) exact(e ir.Expr, domain poly.Polyhedron) (poly.Affine, bool) {
	form, ok := s.read(e, domain)
	if !ok {
		return nil, false
	}
	s.used = append(s.used, form)
	return form, e.Type().IsSigned() || s.isNatural(form, domain)
}

// isNatural reports whether a form is never negative. It may have the guard see to that.
func (s *space) isNatural(form poly.Affine, domain poly.Polyhedron) bool {
	if s.implies(domain, form) {
		return true
	}
	if s.varies(form) || s.valuesOf(form, guessed).Low < 0 {
		return false
	}
	s.require(form)
	return true
}

// require has the guard test that a form over the parameters is not negative.
func (s *space) require(form poly.Affine) {
	if !s.facts.Implies(form) {
		s.provisos, s.facts = append(s.provisos, s.holds(form, nil)), s.facts.And(poly.Where(form))
	}
}

func (s *space) implies(domain poly.Polyhedron, form poly.Affine) bool {
	pieces, ok := s.pieces(domain, form)
	return ok && !slices.ContainsFunc(pieces, func(p poly.Polyhedron) bool { return !p.And(s.facts).Implies(form) })
}

func (s *space) readDerived(op *ir.Op, domain poly.Polyhedron) (poly.Affine, bool) {
	t := op.Type()
	if operands, greater := analysis.AsExtreme(op); operands != nil && op.Code != opgraph.Select {
		if greater {
			return s.choice(op, atMost(operands[0], operands[1]), operands[1], operands[0], domain)
		}
		return s.choice(op, atMost(operands[0], operands[1]), operands[0], operands[1], domain)
	}
	switch op.Code {
	case opgraph.Select:
		return s.choice(op, op.Args[0], op.Args[1], op.Args[2], domain)
	case opgraph.Abs:
		return s.choice(op, atMost(ir.Number(t, 0), op.Args[0]), op.Args[0], sub(ir.Number(t, 0), op.Args[0]), domain)
	}
	dividend, divisor, roundsDown := asDivision(op)
	unit := unitOf(op)
	if unit > 0 {
		dividend, divisor, roundsDown = op.Args[0], unit, true
	} else if divisor == 0 {
		return nil, false
	}
	form, ok := s.exact(dividend, domain)
	if !ok || !roundsDown && !s.implies(domain, form) {
		return nil, false
	}
	quotient := s.quotient(form, divisor, analysis.Floor(ir.Convert(dividend, opgraph.I32), divisor), domain)
	if unit > 0 {
		return quotient.Times(unit), true
	}
	if op.Code == opgraph.Rem || op.Code == opgraph.And {
		return form.Minus(quotient.Times(divisor)), true
	}
	return quotient, true
}

// unitOf matches a mask that rounds down to a multiple of a power of two, as in x & ~1. It returns that power, or 0.
func unitOf(op *ir.Op) int64 {
	if op.Code != opgraph.And {
		return 0
	}
	if n, _ := analysis.SignedValue(op.Args[1]); n < 0 && -n < largest && bits.OnesCount64(uint64(-n)) == 1 {
		return -n
	}
	return 0
}

// asDivision matches a quotient or a remainder by a literal. The divisor is 0 for anything else.
func asDivision(op *ir.Op) (dividend ir.Expr, divisor int64, roundsDown bool) {
	if !op.Type().IsSigned() && op.Code == opgraph.Ashr || len(op.Args) != 2 {
		return nil, 0, false
	}
	if dividend, divisor = analysis.AsFloor(op); divisor > 0 {
		return dividend, divisor, true
	}
	switch n, _ := ir.IntValue(op.Args[1]); {
	case n <= 0 || n >= largest:
	case op.Code == opgraph.Div || op.Code == opgraph.Rem:
		return op.Args[0], n, false
	case op.Code == opgraph.Lshr && n < 28:
		return op.Args[0], 1 << n, false
	case op.Code == opgraph.And && bits.OnesCount64(uint64(n+1)) == 1:
		return op.Args[0], n + 1, true
	}
	return nil, 0, false
}

// quotient needs no new variable where the rest of a form is less than the divisor, as in a flattened loop.
func (s *space) quotient(form poly.Affine, divisor int64, e ir.Expr, domain poly.Polyhedron) poly.Affine {
	whole := slices.Clone(form)
	for v := 1; v < len(whole); v++ {
		if whole[v]%divisor != 0 {
			whole[v] = 0
		}
	}
	whole = whole.Over(divisor)
	if rest := form.Minus(whole.Times(divisor)); s.implies(domain, rest) && s.implies(domain, poly.Constant(divisor-1).Minus(rest)) {
		return whole
	}
	v := s.find(e, form)
	if v < 0 {
		v = s.newVariable(variable{kind: derived, source: e, parts: []poly.Affine{form}, expr: e, within: []poly.Affine{form}, divisor: divisor, mean: s.meanOf(form) / float64(divisor)})
		s.variables[v].cases = []poly.Polyhedron{analysis.Quotient(poly.Variable(v), form, divisor)}
	}
	return poly.Variable(v)
}

// choice reads e, which is one value where a test holds and another elsewhere. Its cases are right in any domain.
func (s *space) choice(e, test, then, otherwise ir.Expr, domain poly.Polyhedron) (poly.Affine, bool) {
	first, hasFirst := s.exact(then, domain)
	second, hasSecond := s.exact(otherwise, domain)
	op, isOp := test.(*ir.Op)
	if !hasFirst || !hasSecond || !isOp || !analysis.IsOrdering(op) && op.Code != opgraph.Eq && op.Code != opgraph.Ne {
		return nil, false
	}
	left, hasLeft := s.exact(op.Args[0], domain)
	right, hasRight := s.exact(op.Args[1], domain)
	if !hasLeft || !hasRight {
		return nil, false
	}
	parts := []poly.Affine{first, second, left, right}
	if v := s.find(e, parts...); v >= 0 {
		return poly.Variable(v), true
	}
	v := s.newVariable(variable{kind: derived, source: e, parts: parts, expr: ir.Convert(e, opgraph.I32), within: parts[:2], mean: max(s.meanOf(first), s.meanOf(second))})
	is := func(value poly.Affine, where ...poly.Affine) poly.Polyhedron {
		return poly.Where(where...).And(poly.WhereZero(poly.Variable(v).Minus(value)))
	}
	gap := right.Minus(left)
	if analysis.IsStrict(op.Code) {
		gap = plus(gap, -1)
	} else if op.Code == opgraph.Ne {
		first, second = second, first
	}
	if s.variables[v].cases = []poly.Polyhedron{is(first, gap), is(second, gap.Complement())}; !analysis.IsOrdering(op) {
		s.variables[v].cases = []poly.Polyhedron{is(first, gap, gap.Times(-1)), is(second, gap.Complement()), is(second, plus(gap, -1))}
	}
	return poly.Variable(v), true
}

// opaque returns a variable for a subscript of which nothing is known.
func (s *space) opaque() poly.Affine {
	return poly.Variable(s.newVariable(variable{kind: derived, cases: []poly.Polyhedron{{}}}))
}

// pieces returns the parts of a domain in each of which the derived variables of it and of some forms have one definition.
func (s *space) pieces(domain poly.Polyhedron, forms ...poly.Affine) (pieces []poly.Polyhedron, ok bool) {
	const most = 32
	pieces, forms = []poly.Polyhedron{domain}, slices.Concat(forms, domain.Zero, domain.NonNegative)
	for v := len(s.variables) - 1; v > 0; v-- {
		if s.variables[v].kind != derived || !slices.ContainsFunc(forms, func(a poly.Affine) bool { return a.At(v) != 0 }) {
			continue
		}
		var finer []poly.Polyhedron
		for _, c := range s.variables[v].cases {
			forms = slices.Concat(forms, c.Zero, c.NonNegative)
			for _, p := range pieces {
				if len(s.variables[v].cases) == 1 || p.Meets(c) {
					finer = append(finer, p.And(c))
				}
			}
		}
		if pieces = finer; len(pieces) > most {
			return nil, false
		}
	}
	return pieces, true
}

// assuming adds to a domain what it can of a test's outcome, and reports whether that is all.
func (s *space) assuming(domain poly.Polyhedron, test ir.Expr, holds bool) (_ poly.Polyhedron, isAll bool) {
	if first, second := partsOf(test, holds); first != nil {
		domain, hasFirst := s.assuming(domain, first, holds)
		domain, hasSecond := s.assuming(domain, second, holds)
		return domain, hasFirst && hasSecond
	}
	if op, isOp := test.(*ir.Op); isOp && op.Code == opgraph.Eq && ir.IsInt(op.Args[1], 0) && isTruth(op.Args[0]) {
		return s.assuming(domain, op.Args[0], !holds)
	}
	if test = ir.Truth(test); !holds {
		test = ir.Not(test)
	}
	if op, isOp := test.(*ir.Op); isOp && op.Code.IsComparison() && analysis.IsWide(op.Form.Type) && (!s.changes.Leaves(op) || s.comparesSizes(op)) {
		return s.comparing(domain, op)
	}
	if !s.changes.Leaves(test) {
		return domain, false
	}
	if value, isKnown := ir.IntValue(test); isKnown {
		return domain.And(poly.Where(poly.Constant(value - 1))), true
	}
	return domain.And(poly.Where(plus(poly.Variable(s.parameter(test)), -1))), true
}

func isTruth(e ir.Expr) bool { return ir.Truth(e) == e }

// partsOf returns two tests that must both have an outcome for a test to have it, or nil.
func partsOf(test ir.Expr, holds bool) (first, second ir.Expr) {
	switch op, isOp := test.(*ir.Op); {
	case !isOp:
	case op.Code == opgraph.Select && holds && ir.IsInt(op.Args[2], 0):
		return op.Args[0], op.Args[1]
	case op.Code == opgraph.Select && !holds && ir.IsInt(op.Args[1], 1):
		return op.Args[0], op.Args[2]
	case op.Code == opgraph.Or && !holds, op.Code == opgraph.And && holds && isTruth(op.Args[0]) && isTruth(op.Args[1]):
		return op.Args[0], op.Args[1]
	}
	return nil, nil
}

// comparesSizes tells a test of parameters from one of other invariants, which the guard must not keep small.
func (s *space) comparesSizes(op *ir.Op) bool {
	return !ir.Contains(op, func(e ir.Expr) bool {
		_, isVar := e.(*ir.Var)
		_, isLoad := e.(*ir.Load)
		return isLoad || isVar && s.find(e) < 0
	})
}

func (s *space) comparing(domain poly.Polyhedron, op *ir.Op) (_ poly.Polyhedron, isAll bool) {
	if !s.followsCounters(op) {
		return domain, false
	}
	right, hasRight := s.exact(op.Args[1], domain)
	left, hasLeft := s.read(op.Args[0], domain)
	if !hasLeft || !hasRight {
		return domain, false
	}
	s.used = append(s.used, left)
	switch gap := right.Minus(left); {
	case analysis.IsOrdering(op):
		if analysis.IsStrict(op.Code) {
			gap = plus(gap, -1)
		}
		if !op.Form.Type.IsSigned() { // a negative form stands for a large number
			domain = domain.And(poly.Where(left))
		}
		return domain.And(poly.Where(gap)), true
	case op.Code == opgraph.Eq:
		return domain.And(poly.Where(gap, gap.Times(-1))), true
	case op.Code == opgraph.Ne && s.implies(domain, gap):
		return domain.And(poly.Where(plus(gap, -1))), true
	case op.Code == opgraph.Ne && s.implies(domain, gap.Times(-1)):
		return domain.And(poly.Where(gap.Complement())), true
	}
	return domain, false
}

// followsCounters reports whether nothing but counters changes the value of e.
func (s *space) followsCounters(e ir.Expr) bool {
	return !ir.Contains(e, func(e ir.Expr) bool {
		v, isVar := e.(*ir.Var)
		_, isLoad := e.(*ir.Load)
		return isLoad && !s.changes.Leaves(e) || isVar && s.changes.Assigns[v] && s.counters[v] == nil
	})
}

func (s *space) meanOf(a poly.Affine) float64 {
	mean := float64(a.At(0))
	for v := a.Last(); v > 0; v-- {
		mean += float64(a[v]) * s.variables[v].mean
	}
	return mean
}

func guessed(p *variable) analysis.Interval { return p.guess }

// valuesOf bounds a form by intervals, given those of the parameters.
func (s *space) valuesOf(a poly.Affine, ofParameter func(*variable) analysis.Interval) analysis.Interval {
	total := analysis.Exactly(a.At(0))
	for v := a.Last(); v > 0; v-- {
		x := &s.variables[v]
		if a[v] == 0 {
			continue
		}
		var values analysis.Interval
		if x.kind == parameter {
			values = ofParameter(x)
		}
		for i, form := range x.within {
			if own := s.valuesOf(form, ofParameter).Over(x.divisor); i == 0 {
				values = own
			} else {
				values = values.Hull(own)
			}
		}
		total = total.Plus(values.Times(analysis.Exactly(a[v])))
	}
	return total
}

// isUsed reports whether any form that matters has a variable.
func (s *space) isUsed(v int) bool {
	return slices.ContainsFunc(s.used, func(a poly.Affine) bool { return a.At(v) != 0 })
}

// guard returns the tests under which no form wraps and the provisos hold, or false if the forms are too large for any parameters.
func (s *space) guard() (tests []ir.Expr, ok bool) {
	for limit := int64(largest); limit >= 1<<8; limit /= 2 {
		allowed := analysis.Between(-float64(limit), float64(limit))
		if slices.ContainsFunc(s.used, func(a poly.Affine) bool {
			return !s.valuesOf(a, func(*variable) analysis.Interval { return allowed }).Within(analysis.Between(-largest, largest))
		}) {
			continue
		}
		for v, p := range s.variables {
			if v == 0 || p.kind != parameter || !s.isUsed(v) || analysis.NewRanges(nil).Of(p.source).Within(allowed) {
				continue
			}
			value := p.expr
			if p.source.Type() != opgraph.I32 {
				value = p.expr.(*ir.Op).Args[0]
			}
			t := value.Type()
			if t.Bits() < 32 {
				value, t = p.expr, opgraph.I32
			}
			if t.IsSigned() {
				tests = append(tests, ir.Apply(opgraph.Ule, add(value, ir.Number(t, limit)), ir.Number(t, 2*limit)))
			} else {
				tests = append(tests, atMost(value, ir.Number(t, limit)))
			}
		}
		return append(tests, s.provisos...), true
	}
	return nil, false
}

// edges gives the variables of a tile's edges their values.
type edges map[int]ir.Expr

// build writes a form as an i32.
func (s *space) build(a poly.Affine, at edges) ir.Expr {
	sum := analysis.Form{Constant: a.At(0)}
	for v := 1; v <= a.Last(); v++ {
		if e := s.variables[v].expr; a[v] != 0 && e != nil {
			sum = sum.Plus(analysis.FormOf(e, analysis.Modular), a[v])
		} else if a[v] != 0 {
			sum = sum.Plus(analysis.FormOf(at[v], analysis.Modular), a[v])
		}
	}
	return analysis.Build(sum, opgraph.I32)
}

// holds returns whether a form is not negative.
func (s *space) holds(a poly.Affine, at edges) ir.Expr {
	return atMost(number(-a.At(0)), s.build(linearPart(a), at))
}
