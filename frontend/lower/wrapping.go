// The solver reads sums as whole numbers, but they are right only modulo 2^32. So each fact and equation comes with a check that
// it holds as it is read. Most checks are decided here. The host makes the others before a launch, if some answer
// has relied on them, and runs the loop itself where one fails.

package lower

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// farApart is more iterations than any pipeline holds at once, so accesses at that distance need no order edge.
const farApart = 1 << 15

func (x *tester) atMost(a, b *value) *value { return x.of(x.ranges.AtMost(a.expr, b.expr)) }

// checkOfStart returns whether the part of a sum that does not vary is within an i32, or nil if that takes more than one comparison.
func (x *tester) checkOfStart(s sum) *value {
	s = s.Without(varies)
	word := func(f factor) *value { return x.convert(f.value, opgraph.I32) }
	switch {
	case s.Range(func(f factor) analysis.Interval { return x.ranges.Of(word(f).expr) }).Fits(opgraph.I32):
		return x.int(1)
	case len(s.Terms) != 1 || s.Terms[0].Coefficient != 1:
		return nil
	case s.Constant > 0:
		return x.atMost(word(s.Terms[0].Atom), x.int(math.MaxInt32-s.Constant))
	}
	return x.atMost(x.int(math.MinInt32-s.Constant), word(s.Terms[0].Atom))
}

// checkOfFact returns whether the slack of a test is not negative in any iteration, in the cheapest way that applies.
func (x *tester) checkOfFact(test *value, isTrue bool) *value {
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
func (x *tester) checkOfSides(test *value) *value {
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
func (x *tester) checkOfSpan(test *value) *value {
	span := minus(x.sumOf(test.args[1]), x.sumOf(test.args[0])).Without(varies)
	check := x.checkOfStart(span)
	if check == nil || test.form.Type.Bits() > 32 {
		return nil
	}
	return x.apply(opgraph.And, check, x.atMost(x.int(0), x.valueOf(span)))
}

// checkOfSlack computes a slack in 64 bits for the last iteration, where it is at its least.
func (x *tester) checkOfSlack(slack sum) *value {
	total := x.literal(opgraph.I64, 0)
	for _, t := range termsOf(slack) {
		part := x.literal(opgraph.I64, 1)
		switch {
		case t.Coefficient > 1<<24 || t.Coefficient < -1<<24, isData(t) || isPerIteration(t) && (t.Atom.value != nil || t.Coefficient > 0):
			return x.int(0)
		case t.Atom.perIteration:
			part = x.apply(opgraph.Sub, x.convert(x.launchedTrips(), opgraph.I64), part)
		case t.Atom.value != nil:
			part = x.convert(x.convert(t.Atom.value, opgraph.I32), opgraph.I64)
		}
		total = x.apply(opgraph.Add, total, x.apply(opgraph.Mul, part, x.literal(opgraph.I64, opgraph.Word(t.Coefficient))))
	}
	return x.apply(opgraph.Sle, x.literal(opgraph.I64, 0), total)
}

// launchedTrips is the trip count in 32 bits, which is more than any launch makes.
func (x *tester) launchedTrips() *value {
	if trips := x.count.trips; trips.Type().Bits() > 32 {
		return x.apply(opgraph.Umin, trips, x.literal(trips.Type(), math.MaxUint32))
	}
	return x.count.trips
}

// magnitude returns a u64 that is at least as far from 0 as a sum is in so many iterations, or else is at least 2^31.
// Parts are cut off there before they could overflow.
func (x *tester) magnitude(s sum, iterations *value) *value {
	const largeCoefficient = 1 << 20
	wide := func(n int64) *value { return x.literal(opgraph.U64, opgraph.Word(n)) }
	cut := func(v *value) *value { return x.apply(opgraph.Umin, v, wide(1<<31)) }
	total := wide(0)
	for _, t := range termsOf(s) {
		part, coefficient := wide(1), max(t.Coefficient, -t.Coefficient)
		switch {
		case t.Atom.value == nil:
		case modulusOf(t.Atom.value) > 0: // two of them may lie on either side of 0
			part = wide(2 * modulusOf(t.Atom.value))
		case !t.Atom.value.varies:
			part = x.convert(x.convert(x.apply(opgraph.Abs, x.convert(t.Atom.value, opgraph.I32)), opgraph.U32), opgraph.U64)
		case x.isQuotient(t.Atom.value):
			dividend := x.magnitude(x.sumOf(t.Atom.value.args[0]), iterations)
			part = x.apply(opgraph.Div, dividend, wide(x.divisorOf(t.Atom.value)))
			if t.Atom.value.is(opgraph.Ashr) { // which rounds a negative number away from 0
				part = x.apply(opgraph.Add, part, wide(1))
			}
			part = x.apply(opgraph.Or, cut(part), x.apply(opgraph.Mul, x.convert(x.apply(opgraph.Ule, wide(1<<31), dividend), opgraph.U64), wide(1<<31)))
		default:
			part = wide(1 << min(t.Atom.value.Type().Bits(), 31))
		}
		if t.Atom.perIteration {
			part = x.apply(opgraph.Mul, part, x.convert(iterations, opgraph.U64))
		}
		if t.Atom.perIteration && t.Atom.value != nil {
			part = cut(part)
		}
		if part = x.apply(opgraph.Mul, part, wide(min(coefficient, 1<<31))); coefficient > largeCoefficient {
			part = cut(part)
		}
		total = x.apply(opgraph.Add, total, part)
	}
	return total
}

// isBelowWrap takes a number of iterations that has at most 32 bits.
func (x *tester) isBelowWrap(s sum, iterations *value) *value {
	return x.apply(opgraph.Ult, x.magnitude(s, iterations), x.literal(opgraph.U64, 1<<31))
}

// checkOfSum returns whether a sum is within an i32 in every iteration.
func (x *tester) checkOfSum(s sum) *value {
	switch isCounter := x.count != nil && x.count.counter.Type() == opgraph.I32 && s.Equal(x.sumOf(x.count.counter)); {
	case (isCounter || !s.Has(varies)) && x.checkOfStart(s) != nil:
		return x.checkOfStart(s)
	case s.Equal(multiple(iteration, 1)):
		return x.int(1)
	case !s.Has(x.moves):
		return x.isBelowWrap(s, nil)
	case x.count == nil:
		return x.int(0)
	}
	return x.isBelowWrap(s, x.launchedTrips())
}

// isPlain reports whether a subscript cannot get round to its array again: it is one atom, the iteration and a small constant at most.
func isPlain(s sum) bool {
	atoms := s.Without(func(t term) bool { return t.Atom == iteration })
	return s.IsWithin(farApart+1) && s.Offset(-s.Constant).IsWithin(2) && len(atoms.Terms) <= 1 && !atoms.Has(isPerIteration)
}

// checkOfEquation returns whether two subscripts that are within bounds are equal in one iteration only if their gap is 0.
func (x *tester) checkOfEquation(left, right sum) *value {
	gap := minus(right, left)
	switch {
	case isPlain(left) && isPlain(right), gap.Has(x.isFreeWord):
		return x.int(1)
	case !x.hasBranches: // to wrap on the way, a subscript would have to leave its array
		gap = gap.Without(isPerIteration)
	}
	return x.checkOfSum(gap)
}

// checkOfStride returns whether a subscript takes farApart iterations to wrap round to an element that it has named.
func (x *tester) checkOfStride(s sum) *value {
	if !x.hasBranches {
		return x.int(1)
	}
	iterations := x.literal(opgraph.U32, farApart)
	moving := s.Only(func(t term) bool { return x.moves(t) || isData(t) && isRemainder(t) })
	if check := x.isBelowWrap(moving, iterations); check.equals(1) || x.count == nil {
		return check
	}
	return x.isBelowWrap(moving, x.launchedTrips())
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
