// The solver reads sums as whole numbers, but they are right only modulo 2^32. So each fact and equation comes with a check that
// it holds as it is read. Most checks are decided here. The host makes the others before a launch, if some answer
// has relied on them, and runs the loop itself where one fails.

package lower

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// farApart is more iterations than any pipeline holds at once, so accesses at that distance need no order edge.
const farApart = 1 << 15

// prologue computes, once at the start of a function, the checks that depend only on variables which it never assigns.
type prologue struct {
	hostCode
	assigned []*ir.Var
}

func (p *prologue) canCompute(v *value) bool {
	return (v.kind == constant || v.kind == operation || v.kind == entry && !slices.Contains(p.assigned, v.variable)) &&
		!slices.ContainsFunc(v.args, func(arg *value) bool { return !p.canCompute(arg) })
}

// safety returns whether the launch may run.
func (x *execution) safety(atLaunch *hostCode, once *prologue) ir.Expr {
	checks, fixed, rest := x.relied, x.int(1), x.int(1)
	if c := x.count; c != nil && (!c.wrapsForever || len(x.exits) > 0) {
		checks = append([]*value{c.safe}, checks...)
	}
	for _, check := range checks {
		if once.canCompute(check) {
			fixed = x.apply(opgraph.And, fixed, check)
		} else {
			rest = x.apply(opgraph.And, rest, check)
		}
	}
	atLaunch.computed[fixed] = once.expr(fixed)
	return atLaunch.expr(x.apply(opgraph.And, fixed, rest))
}

// bounds returns the least and the greatest that an integer value can be, read as signed if it has 32 bits or more.
func (x *execution) bounds(v *value) (low, high int64) { return x.boundsBy(v, 2) }

// boundsBy follows chains of so many orderings.
func (x *execution) boundsBy(v *value, orderings int) (low, high int64) {
	t := v.scalar()
	if t.Bits() < 32 && !t.IsSigned() {
		return 0, 1<<t.Bits() - 1
	}
	least, most := int64(-1)<<(t.Bits()-1), int64(math.MaxInt64)>>(64-t.Bits())
	low, high = least, most
	switch {
	case !t.IsSigned():
		return low, high
	case v.kind == constant:
		return int64(v.word), int64(v.word)
	case v.is(opgraph.Cast) && v.form.From.Bits() < t.Bits() && (v.form.From.IsSigned() || v.form.From.Bits() < 32):
		low, high = x.boundsBy(v.args[0], orderings)
	case v.is(opgraph.Smin) || v.is(opgraph.Smax):
		a, b := x.boundsBy(v.args[0], orderings)
		c, d := x.boundsBy(v.args[1], orderings)
		low, high = min(a, c), min(b, d)
		if v.is(opgraph.Smax) {
			low, high = max(a, c), max(b, d)
		}
	case (v.is(opgraph.Add) || v.is(opgraph.Sub)) && v.args[1].kind == constant && !v.args[1].isLarge:
		step := int64(v.args[1].word)
		if v.is(opgraph.Sub) {
			step = -step
		}
		if a, b := x.boundsBy(v.args[0], orderings); a >= least-min(step, 0) && b <= most-max(step, 0) {
			low, high = a+step, b+step
		}
	}
	for _, test := range x.orderings {
		side := slices.Index(test.args, v)
		if side < 0 || orderings == 0 {
			continue
		}
		below, above := x.boundsBy(test.args[1-side], orderings-1)
		if test.is(opgraph.Slt) {
			below, above = min(below, most-1)+1, max(above, least+1)-1
		}
		if side == 0 {
			high = min(high, above)
		} else {
			low = max(low, below)
		}
	}
	return low, high
}

// checkOfStart returns whether the part of a sum that does not vary is within an i32, or nil if that takes more than one comparison.
func (x *execution) checkOfStart(s sum) *value {
	var low, high float64
	s = s.only(func(t term) bool { return !t.varies() })
	for _, t := range s {
		a, b := int64(1), int64(1)
		if t.atom != nil {
			a, b = x.bounds(x.convert(t.atom, opgraph.I32))
		}
		first, second := float64(t.coefficient)*float64(a), float64(t.coefficient)*float64(b)
		low, high = low+min(first, second), high+max(first, second)
	}
	switch {
	case low >= math.MinInt32 && high <= math.MaxInt32:
		return x.int(1)
	case len(s) != 2 || s[0].coefficient != 1 || s[1].atom != nil:
		return nil
	case s[1].coefficient > 0:
		return x.atMost(x.convert(s[0].atom, opgraph.I32), x.int(math.MaxInt32-int64(s[1].coefficient)))
	}
	return x.atMost(x.int(math.MinInt32-int64(s[1].coefficient)), x.convert(s[0].atom, opgraph.I32))
}

// checkOfFact returns whether the slack of a test is not negative in any iteration, in the cheapest way that applies.
func (x *execution) checkOfFact(test *value, isTrue bool) *value {
	if !isTrue {
		return x.checkOfSlack(x.slack(test))
	}
	bySides, bySpan := x.checkOfSides(test), x.checkOfSpan(test)
	switch {
	case bySpan != nil && (bySides == nil || bySpan.equals(1)):
		return bySpan
	case bySides != nil:
		return bySides
	}
	return x.checkOfSlack(x.slack(test))
}

// checkOfSides returns whether both sides of a true test are what their sums say, or nil.
func (x *execution) checkOfSides(test *value) *value {
	left, right := x.checkOfStart(x.sumOf(test.args[0])), x.checkOfStart(x.sumOf(test.args[1]))
	if left == nil || right == nil {
		return nil
	}
	check, low, high, t := x.apply(opgraph.And, left, right), test.args[0], test.args[1], test.form.Type
	if test.varies {
		low, high = x.count.low, x.count.high
	}
	if t.IsSigned() && t.Bits() > 32 {
		check = x.apply(opgraph.And, check, x.atMost(x.literal(t, ^opgraph.Word(math.MaxInt32)), low))
	}
	if t.Bits() >= 32 {
		check = x.apply(opgraph.And, check, x.atMost(high, x.literal(t, math.MaxInt32)))
	}
	return check
}

// checkOfSpan returns whether the first distance between the sides of a true test is what its sum says, or nil.
// In 32 bits it is from 0 to 2^32-1, so a sum that is not negative is that very distance.
func (x *execution) checkOfSpan(test *value) *value {
	span := x.sumOf(test.args[1]).plus(x.sumOf(test.args[0]), -1).only(func(t term) bool { return !t.varies() })
	check := x.checkOfStart(span)
	if check == nil || test.form.Type.Bits() > 32 {
		return nil
	}
	return x.apply(opgraph.And, check, x.atMost(x.int(0), x.valueOf(span)))
}

// checkOfSlack computes a slack in 64 bits for the last iteration, where it is at its least.
func (x *execution) checkOfSlack(slack sum) *value {
	total := x.literal(opgraph.I64, 0)
	for _, t := range slack {
		part := x.literal(opgraph.I64, 1)
		switch {
		case t.coefficient > 1<<24 || t.coefficient < -1<<24, t.varies() && (t.atom != nil || t.coefficient > 0):
			return x.int(0)
		case t.perIteration:
			part = x.apply(opgraph.Sub, x.convert(x.launchedTrips(), opgraph.I64), part)
		case t.atom != nil:
			part = x.convert(x.convert(t.atom, opgraph.I32), opgraph.I64)
		}
		total = x.apply(opgraph.Add, total, x.apply(opgraph.Mul, part, x.literal(opgraph.I64, opgraph.Word(t.coefficient))))
	}
	return x.apply(opgraph.Sle, x.literal(opgraph.I64, 0), total)
}

// launchedTrips is the trip count in 32 bits, which is more than any launch makes.
func (x *execution) launchedTrips() *value {
	if trips := x.count.trips; trips.scalar().Bits() > 32 {
		return x.apply(opgraph.Umin, trips, x.literal(trips.scalar(), math.MaxUint32))
	}
	return x.count.trips
}

// isFree reports whether the solver lets a term have any value, as one of data or of a stride that is not constant.
func (x *execution) isFree(t term) bool {
	return t.atom != nil && (t.perIteration || t.atom.varies && !x.isQuotient(t.atom))
}

// magnitude returns a float that is at least as far from 0 as a sum is in so many iterations.
func (x *execution) magnitude(s sum, iterations *value) *value {
	total := x.float(0)
	for _, t := range s {
		part := x.float(1)
		switch {
		case t.atom == nil:
		case !t.atom.varies:
			part = x.apply(opgraph.Fabs, x.convert(x.convert(t.atom, opgraph.I32), opgraph.F64))
		case x.isQuotient(t.atom):
			part = x.apply(opgraph.Fdiv, x.magnitude(x.sumOf(t.atom.args[0]), iterations), x.convert(t.atom.args[1], opgraph.F64))
		default:
			part = x.float(math.Ldexp(1, t.atom.scalar().Bits()))
		}
		if t.perIteration {
			part = x.scaled(part, x.convert(iterations, opgraph.F64))
		}
		part = x.scaled(part, x.float(math.Abs(float64(t.coefficient))))
		if total != x.float(0) {
			part = x.apply(opgraph.Fadd, total, part)
		}
		total = part
	}
	return total
}

func (x *execution) float(f float64) *value { return x.literal(opgraph.F64, opgraph.F64.FromFloat(f)) }

func (x *execution) scaled(a, b *value) *value {
	switch x.float(1) {
	case a:
		return b
	case b:
		return a
	}
	return x.apply(opgraph.Fmul, a, b)
}

func (x *execution) isBelowWrap(s sum, iterations *value) *value {
	return x.apply(opgraph.Flt, x.magnitude(s, iterations), x.float(1<<31))
}

// checkOfSum returns whether a sum is within an i32 in every iteration.
func (x *execution) checkOfSum(s sum) *value {
	moves := slices.ContainsFunc(s, func(t term) bool { return t.perIteration || t.varies() && x.isQuotient(t.atom) })
	switch isCounter := x.count != nil && x.count.counter.scalar() == opgraph.I32 && slices.Equal(s, x.sumOf(x.count.counter)); {
	case (isCounter || !s.varies()) && x.checkOfStart(s) != nil:
		return x.checkOfStart(s)
	case slices.Equal(s, sum{{perIteration: true, coefficient: 1}}):
		return x.int(1)
	case !moves:
		return x.isBelowWrap(s, nil)
	case x.count == nil:
		return x.int(0)
	}
	return x.isBelowWrap(s, x.count.trips)
}

// isPlain reports whether a subscript cannot get round to its array again: it is one atom, the iteration and a small constant at most.
func (s sum) isPlain() bool {
	atoms := 0
	for _, t := range s {
		limit := int32(1)
		if t.atom != nil {
			atoms++
		} else if !t.perIteration {
			limit = farApart
		}
		if t.coefficient > limit || t.coefficient < -limit || t.atom != nil && t.perIteration {
			return false
		}
	}
	return atoms <= 1
}

// checkOfEquation returns whether two subscripts that are within bounds are equal in one iteration only if their gap is 0.
func (x *execution) checkOfEquation(left, right sum) *value {
	gap := right.plus(left, -1)
	switch {
	case left.isPlain() && right.isPlain(), slices.ContainsFunc(gap, func(t term) bool { return x.isFree(t) && t.atom.scalar().Bits() >= 32 }):
		return x.int(1)
	case !x.hasBranches: // to wrap on the way, a subscript would have to leave its array
		gap = gap.only(func(t term) bool { return !t.varies() || t.atom != nil && !t.perIteration })
	}
	return x.checkOfSum(gap)
}

// checkOfStride returns whether a subscript takes farApart iterations to wrap round to an element that it has named.
func (x *execution) checkOfStride(s sum) *value {
	if !x.hasBranches {
		return x.int(1)
	}
	iterations := x.literal(opgraph.U32, farApart)
	moving := s.only(func(t term) bool { return t.perIteration || t.varies() && x.isQuotient(t.atom) })
	if check := x.isBelowWrap(moving, iterations); check.equals(1) || x.count == nil {
		return check
	}
	return x.isBelowWrap(moving, x.count.trips)
}

// hasBranches reports whether some iteration of a loop, other than its last, might skip an access.
func hasBranches(loop *ir.Loop) (found bool) {
	body := ir.Block{loop}
	body.Inspect(func(e ir.Expr) {
		op, ok := e.(*ir.Op)
		found = found || ok && op.Code == opgraph.Select && slices.ContainsFunc(op.Args[1:], ir.ReadsMemory)
	})
	for branch := range ir.Find[*ir.If](body) {
		if len(branch.Else) > 0 || len(branch.Then) != 1 {
			return true
		}
		if leave, ok := branch.Then[0].(*ir.Break); !ok || leave.Label != loop.Label {
			return true
		}
	}
	return found
}
