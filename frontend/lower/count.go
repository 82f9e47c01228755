// This file finds a loop's trip count, in a test that compares a counter of constant step with an invariant limit.
// Where the counter might wrap around first, the host checks that before the launch, and runs the loop itself if it would.

package lower

import (
	"math"

	"cgramap/opgraph"
)

// count is the part of a loop's test that the controller's trip count replaces. Its values are invariant.
type count struct {
	test    *value
	counter *value // the side of the test that moves, in its own type
	entered *value // the test holds the first time
	safe    *value // the counter does not wrap around before the test fails
	trips   *value // if entered and safe

	low, high    *value // the sides of the test, the first time
	wrapsForever bool   // where it is not safe, the test never fails
}

// takeCount looks for a countable test among those that cond joins by "and". It returns the others.
func (x *execution) takeCount(cond *value) *value {
	if cond.is(opgraph.And) && cond.isTruth {
		return x.apply(opgraph.And, x.takeCount(cond.args[0]), x.takeCount(cond.args[1]))
	}
	if x.count == nil {
		if x.count = x.countOf(cond); x.count != nil {
			return x.int(1)
		}
	}
	return cond
}

// progression returns the first value of v and its constant step, which is 0 if it has none.
func (x *execution) progression(v *value) (start *value, step int64) {
	switch {
	case v.kind == induction && v.args[1].kind == constant:
		return v.args[0], int64(opgraph.IntType(v.scalar().Bits(), true).Wrap(v.args[1].word))
	case v.is(opgraph.Cast) && v.form.From.Bits() == v.scalar().Bits():
		if start, step := x.progression(v.args[0]); step != 0 {
			return x.convert(start, v.scalar()), step
		}
	case (v.is(opgraph.Add) || v.is(opgraph.Sub)) && !v.args[1].varies:
		if start, step := x.progression(v.args[0]); step != 0 {
			return x.apply(v.code, start, v.args[1]), step
		}
	case (v.is(opgraph.Add) || v.is(opgraph.Sub)) && !v.args[0].varies:
		if start, step := x.progression(v.args[1]); step != 0 && v.is(opgraph.Sub) {
			return x.apply(v.code, v.args[0], start), -step
		} else if step != 0 {
			return x.apply(v.code, v.args[0], start), step
		}
	}
	return nil, 0
}

func (x *execution) countOf(test *value) *count {
	_, _, isOrdering := test.code.Extrema()
	if !isOrdering && !test.is(opgraph.Ne) || test.args[0].varies == test.args[1].varies {
		return nil
	}
	side := 0
	if test.args[1].varies {
		side = 1
	}
	counter, limit, compared := test.args[side], test.args[1-side], test.form.Type
	for counter.is(opgraph.Cast) && counter.form.From.Bits() < counter.scalar().Bits() && (counter == test.args[side] || counter.scalar().IsSigned()) {
		counter = counter.args[0]
	}
	first, step := x.progression(counter)
	rising, stride := step > 0, max(step, -step)
	if step == 0 || stride > math.MaxInt32 || stride < 0 || isOrdering && rising != (side == 0) || !isOrdering && (stride != 1 || counter.scalar() != compared) {
		return nil
	}
	low, high := x.convert(first, compared), limit
	if !rising {
		low, high = high, low
	}
	unsigned := opgraph.IntType(compared.Bits(), false)
	one, span := x.literal(unsigned, 1), x.convert(x.apply(opgraph.Sub, high, low), unsigned)
	c := &count{test: test, counter: counter, entered: x.apply(test.code, low, high), safe: x.int(1), trips: span, low: low, high: high}
	inclusive := test.is(opgraph.Sle) || test.is(opgraph.Ule)
	if inclusive || stride > 1 {
		if !inclusive {
			span = x.apply(opgraph.Sub, span, one)
		}
		c.trips = x.apply(opgraph.Add, x.apply(opgraph.Div, span, x.literal(unsigned, opgraph.Word(stride))), one)
	}
	if overshoot := stride - 1; isOrdering {
		if inclusive {
			overshoot++
		}
		c.safe = x.staysInRange(counter.scalar(), low, high, rising, overshoot)
		c.wrapsForever = stride == 1 && counter.scalar().IsSigned() && counter.scalar().Bits() >= 32 && compared.IsSigned()
	}
	return c
}

// staysInRange returns whether a counter of type own can pass from low to high, or back, and overshoot, without wrapping.
func (x *execution) staysInRange(own opgraph.Type, low, high *value, rising bool, overshoot int64) *value {
	compared := low.scalar()
	if own == compared && overshoot == 0 {
		return x.int(1)
	}
	most, least := opgraph.Word(math.MaxUint64)>>(64-own.Bits()), opgraph.Word(0)
	if own.IsSigned() {
		most >>= 1
	}
	if own.IsSigned() && compared.IsSigned() {
		least = ^most
	}
	if rising {
		return x.atMost(high, x.literal(compared, most-opgraph.Word(overshoot)))
	}
	return x.apply(opgraph.And, x.atMost(x.literal(compared, least+opgraph.Word(overshoot)), low), x.atMost(high, x.literal(compared, most)))
}

// atMost returns whether a <= b, as a constant where their bounds decide it.
func (x *execution) atMost(a, b *value) *value {
	if !a.scalar().IsSigned() {
		return x.apply(opgraph.Ule, a, b)
	}
	_, high := x.bounds(a)
	if low, _ := x.bounds(b); high <= low {
		return x.int(1)
	}
	return x.apply(opgraph.Sle, a, b)
}
