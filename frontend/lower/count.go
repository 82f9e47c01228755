// This file finds a loop's trip count, in a test that compares a counter of constant step with an invariant limit.
// Where the counter might wrap around first, the host checks that before the launch, and runs the loop itself if it would.

package lower

import (
	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// count is the part of a loop's test that the controller's trip count replaces. See [analysis.Count] for its invariant values.
type count struct {
	test    *ir.Op // over values
	counter *value // the side of the test that moves, in its own type

	entered, safe, trips, low, high *value
	wrapsForever                    bool
}

// takeCount looks for a countable test among those that cond joins by "and". It returns the others.
func (f *frame) takeCount(cond *value) (c *count, rest *value) {
	if !cond.is(opgraph.And) || !cond.isTruth {
		c = f.countOf(cond)
		if c != nil {
			return c, f.int(1)
		}
		return nil, cond
	}
	c, first := f.takeCount(cond.args[0])
	second := cond.args[1]
	if c == nil {
		c, second = f.takeCount(second)
	}
	return c, f.apply(opgraph.And, first, second)
}

func (f *frame) countOf(test *value) *count {
	var first *value
	limit, ok := analysis.LimitOf(test.expr, func(counter ir.Expr) (step int64) {
		first, step = f.progression(f.of(counter))
		return step
	})
	if !ok || f.of(limit.End).varies {
		return nil
	}
	c, ok := limit.Count(first.expr, f.ranges)
	if !ok {
		return nil
	}
	return &count{
		test: limit.Test, counter: f.of(limit.Counter), wrapsForever: c.WrapsForever,
		low: f.of(c.Low), high: f.of(c.High), entered: f.of(c.Entered), trips: f.of(c.Trips), safe: f.of(c.Safe),
	}
}

// progression returns the first value of v and its constant step, which is 0 if it has none.
func (b *builder) progression(v *value) (start *value, step int64) {
	switch {
	case v.kind == induction && v.args[1].kind == constant:
		step, _ = analysis.SignedValue(v.args[1].expr)
		return v.args[0], step
	case v.is(opgraph.Cast) && v.form.From.Bits() == v.Type().Bits():
		if start, step := b.progression(v.args[0]); step != 0 {
			return b.convert(start, v.Type()), step
		}
	case (v.is(opgraph.Add) || v.is(opgraph.Sub)) && !v.args[1].varies:
		if start, step := b.progression(v.args[0]); step != 0 {
			return b.apply(v.code, start, v.args[1]), step
		}
	case (v.is(opgraph.Add) || v.is(opgraph.Sub)) && !v.args[0].varies:
		if start, step := b.progression(v.args[1]); step != 0 && v.is(opgraph.Sub) {
			return b.apply(v.code, v.args[0], start), -step
		} else if step != 0 {
			return b.apply(v.code, v.args[0], start), step
		}
	}
	return nil, 0
}
