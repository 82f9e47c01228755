// This file reduces the strength of what a loop's counters determine: it becomes a register that each iteration bumps.

package baseline

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostFactors bounds the depth of the products in which a counter is looked for.
const mostFactors = 3

type loop struct {
	before place
	body   *scope
	test   *value
	// How often it tests its condition, enters its body, and reaches the body's end.
	tests, trips, repeats float64
	isInnermost, hasCalls bool

	carried    []*value
	stored     []*ir.Array
	firstStore int       // of the function's
	accesses   []*access // without those of the loops inside it
	knownAtEnd []*access

	streams map[string]bool // the linear forms that it bumps
	held    map[*value]bool // the values that take a register throughout
}

func (l *loop) changes(v *value) bool {
	inner := v.at.loop
	for inner != nil && inner != l {
		inner = inner.before.loop
	}
	return inner == l
}

func (l *loop) changesAny(f form) bool { return f.Has(func(t term) bool { return l.changes(t.Atom) }) }

// stepOf returns what each iteration adds to a counter.
func (l *loop) stepOf(v *value) (step form, isCounter bool) {
	if v.kind != carried || v.at.loop != l || v.Type.IsFloat() {
		return step, false
	}
	next := v.args[1]
	if next.is(opgraph.Cast) { // a narrow counter is taken not to wrap
		next = next.args[0]
	}
	step = next.sum.Minus(v.sum)
	return step, !l.changesAny(step)
}

// isAffine reports whether an atom is a counter, or the product of something affine and something that the loop leaves alone.
func (l *loop) isAffine(v *value, depth int) bool {
	if _, isCounter := l.stepOf(v); isCounter {
		return true
	}
	if !v.is(opgraph.Mul) || depth == mostFactors || l.changes(v.args[0]) == l.changes(v.args[1]) {
		return false
	}
	return !v.args[0].sum.Plus(v.args[1].sum, 1).Has(func(t term) bool { return l.changes(t.Atom) && !l.isAffine(t.Atom, depth+1) })
}

func (l *loop) isIrregular(t term) bool { return l.changes(t.Atom) && !l.isAffine(t.Atom, 0) }

// isStream reports whether each iteration adds the same to a form.
func (l *loop) isStream(f form) bool { return l != nil && l.changesAny(f) && !f.Has(l.isIrregular) }

// constantStep returns what each iteration adds to a form, if that is a constant.
func (l *loop) constantStep(f form) (total int64, isConstant bool) {
	for _, t := range f.Terms {
		if step, isCounter := l.stepOf(t.Atom); isCounter && step.IsConstant() {
			total += step.Constant * t.Coefficient
		} else if l.changes(t.Atom) {
			return 0, false
		}
	}
	return total, true
}

// stream charges for a register that follows a form through a loop.
func (c *code) stream(l *loop, f form) {
	var key strings.Builder
	fmt.Fprint(&key, f.Constant)
	for _, t := range f.Terms {
		fmt.Fprint(&key, " ", t.Coefficient, "*", t.Atom.id)
	}
	if l.streams[key.String()] {
		return
	}
	l.streams[key.String()] = true
	c.operations += l.repeats + l.before.frequency
	if first := c.atStart(l, f); !first.IsConstant() {
		c.compute(first.Offset(-first.Constant), l.before)
	}
	for _, t := range f.Terms {
		if step, isCounter := l.stepOf(t.Atom); isCounter && !step.IsConstant() {
			c.compute(step.Times(t.Coefficient), place{l.body, l, l.repeats})
		}
	}
}

// atStart returns a stream's value in its loop's first iteration.
func (c *code) atStart(l *loop, f form) form {
	first := f.Without(func(t term) bool { return l.changes(t.Atom) })
	for _, t := range f.Terms {
		switch v := t.Atom; {
		case !l.changes(v):
		case v.kind == carried:
			first = first.Plus(v.args[0].sum, t.Coefficient)
		default:
			a, b := c.valueOf(c.atStart(l, v.args[0].sum), l.before), c.valueOf(c.atStart(l, v.args[1].sum), l.before)
			first = first.Plus(c.apply(l.before, opgraph.Mul, a, b).sum, t.Coefficient)
		}
	}
	return first
}

// valueOf returns a form as operations. It adds first the terms that change least often, so that their sum leaves the loops.
func (c *code) valueOf(f form, at place) *value {
	depth := func(t term) (n int) {
		for l := at.loop; l != nil; l = l.before.loop {
			if l.isIrregular(t) {
				n += 2
			} else if l.changes(t.Atom) {
				n++
			}
		}
		return n
	}
	sum := c.number(f.Constant)
	for _, t := range slices.SortedStableFunc(slices.Values(f.Terms), func(a, b term) int { return depth(a) - depth(b) }) {
		if t.Coefficient < 0 {
			sum = c.apply(at, opgraph.Sub, sum, c.apply(at, opgraph.Mul, t.Atom, c.number(-t.Coefficient)))
		} else {
			sum = c.apply(at, opgraph.Add, sum, c.apply(at, opgraph.Mul, t.Atom, c.number(t.Coefficient)))
		}
	}
	return sum
}

// compute charges for having a form in a register.
func (c *code) compute(f form, at place) { c.need(c.valueOf(f, at), low, at) }

// address charges for an access's base register. The instruction itself adds a small constant.
func (c *code) address(a *access) {
	const reach = 1 << 12
	f := a.address
	f.Constant = (f.Constant + reach/2) &^ (reach - 1)
	c.compute(f, a.at)
}

// chargeTest charges for a loop's test. If it has a stream, then that takes the counter's place, against a limit of its own.
func (c *code) chargeTest(l *loop) {
	at, test := place{l.body, l, l.tests}, l.test
	if test.kind != operation || !test.code.IsComparison() || test.Type.IsFloat() || len(l.streams) == 0 {
		c.decide(test, at)
		return
	}
	gap := test.args[0].sum.Minus(test.args[1].sum)
	if _, isConstant := l.constantStep(gap); !isConstant || !l.changesAny(gap) {
		c.decide(test, at)
		return
	}
	c.operations += l.tests
	l.held[test] = true
	if limit := c.atStart(l, gap); !limit.IsConstant() {
		c.compute(limit, l.before)
		c.operations += l.before.frequency
	} else if l.before.loop == nil {
		c.operations += l.before.frequency
	} else { // the limit is bumped by the loop around, or is the same each time
		c.operations += l.before.frequency / 2
	}
}

// chargeSpills charges a load in each iteration for each value that finds no register.
func (c *code) chargeSpills(l *loop) {
	free := registers - temporaries
	if l.hasCalls {
		free = savedRegisters
	}
	c.accesses += times(l.trips, float64(max(len(l.held)+len(l.streams)-free, 0)))
}
