// This file charges for the values that a function needs.

package baseline

import (
	"slices"

	"cgramap/opgraph"
)

// width is how much of a value is read. Where only the low word of 64 bits is, the high one is not computed.
type width uint8

const (
	unread width = iota
	low
	whole
)

func (c *code) charge() {
	for _, a := range c.stores {
		stored := a.value
		if stored.is(opgraph.Cast) && !isPair(stored.Type) { // the store cuts it
			c.need(stored.args[0], low, a.at)
		} else {
			c.need(stored, whole, a.at)
		}
		c.chargeAccess(a, isPair(a.array.Scalar) && !a.array.Pointer)
	}
	for _, b := range c.branches {
		c.decide(b.value, b.by)
	}
	for _, r := range c.results {
		c.need(r.value, whole, r.by)
	}
	for _, l := range c.loops {
		c.chargeTest(l)
	}
	for _, l := range c.loops {
		c.chargeSpills(l)
	}
}

func (c *code) chargeAccess(a *access, isPair bool) {
	moved := *a
	if a.isPromoted() {
		moved.at = a.at.loop.before
	}
	c.address(&moved)
	if c.accesses += moved.at.frequency; isPair {
		c.accesses += moved.at.frequency
	}
}

// decide charges for a branch on a condition. A comparison is part of the branch, and && and || are several branches.
func (c *code) decide(cond *value, at place) {
	switch {
	case cond.kind == constant:
	case cond.is(opgraph.Select) && !cond.isDecided:
		cond.isDecided = true
		c.decide(cond.args[0], at)
		if !isRangeTest(cond) {
			c.decide(cond.args[1], at.under(cond.chance))
		}
		c.decide(cond.args[2], at.under(1-cond.chance))
	case cond.kind == operation && cond.code.IsComparison() && !cond.Type.IsFloat():
		w := widthOfComparison(cond)
		if c.operations += at.frequency; w == whole {
			c.operations += at.frequency
		}
		for _, arg := range cond.args {
			c.need(arg, w, at)
		}
	default:
		c.operations += at.frequency
		c.need(cond, low, at)
	}
}

// isRangeTest reports whether a select joins two comparisons of one value with constants, for which one without sign will do.
func isRangeTest(v *value) bool {
	subject := func(test *value) *value {
		if test.kind != operation || !test.code.IsComparison() || test.code.IsCommutative() {
			return nil
		}
		if i := slices.IndexFunc(test.args, func(arg *value) bool { return arg.kind == constant }); i >= 0 {
			return test.args[1-i]
		}
		return nil
	}
	first := v.args[0]
	if first.is(opgraph.Select) {
		first = first.args[1]
	}
	return v.args[2].kind == constant && subject(first) != nil && subject(first) == subject(v.args[1])
}

// widthOfComparison takes a 64-bit counter for a size_t or a long, which have one word on the processor.
func widthOfComparison(v *value) width {
	isCounted := func(arg *value) bool { return v.at.loop.isStream(arg.sum) }
	if !isPair(v.Type) || slices.ContainsFunc(v.args, isCounted) || isExtended(v.args[0]) && isExtended(v.args[1]) {
		return low
	}
	return whole
}

// need charges for having a value in registers at a place, unless that has been done.
func (c *code) need(v *value, w width, by place) {
	if !isPair(v.resultType()) {
		w = low
	}
	if by.loop != nil && !by.loop.changes(v) && (v.kind != constant || v.word != 0) {
		by.loop.held[v] = true
	}
	had := v.needed
	if had >= w {
		return
	}
	v.needed = w
	if l := v.at.loop; l.isStream(v.sum) && (v.kind == carried || w == low && !isNearCounter(v)) {
		c.stream(l, v.sum)
		return
	}
	switch v.kind {
	case constant:
		if v.word != 0 {
			c.operations += times(v.at.frequency, literalCost(v.word))
		}
	case loaded:
		c.needLoad(v, w == whole && had == unread && !v.access.array.Pointer)
	case merged:
		c.operations += v.copies
		if v.Type.Bits() < wordBits && v.Type.IsSigned() { // gcc extends it again
			c.operations += times(v.at.frequency, 2)
		}
		for _, arg := range v.args {
			if arg.kind != constant {
				c.need(arg, w, v.at)
			}
		}
	case carried:
		c.needCarried(v, w)
	case operation:
		c.needOperation(v, w, had)
	}
}

// isNearCounter reports whether one addition gives a stream from a counter that the loop keeps anyway, so that it takes no register of its own.
func isNearCounter(v *value) bool {
	return (v.is(opgraph.Add) || v.is(opgraph.Sub) || v.is(opgraph.Cast)) && slices.ContainsFunc(v.args, func(arg *value) bool { return arg.kind == carried && arg.needed != unread })
}

func (c *code) needLoad(v *value, isPair bool) {
	a := v.access
	source := a.source()
	if source == nil || a.isPromoted() {
		c.chargeAccess(a, isPair)
		return
	}
	l := a.at.loop
	c.accesses += l.before.frequency
	if l.held[v] = true; source.value.kind == loaded && source != a {
		c.operations += l.repeats
	}
	c.need(source.value, v.needed, a.at)
}

func (c *code) needCarried(v *value, w width) {
	l, first, next := v.at.loop, v.args[0], v.args[1]
	l.held[v] = true
	if first.kind != carried { // which would be in the same register
		c.operations += l.before.frequency
	}
	if first.kind != constant {
		c.need(first, w, l.before)
	}
	// The next value is moved if it has a register of its own, or if another variable still needs the old one.
	isHandedOn := slices.ContainsFunc(l.carried, func(other *value) bool { return other != v && other.args[1] == v && other.needed != unread })
	if next != v && (next.kind == carried && next.at.loop == l || !l.changes(next) || isHandedOn) {
		c.operations += l.repeats
	}
	c.need(next, w, v.at)
}

func (c *code) needOperation(v *value, w, had width) {
	if v.code == opgraph.Select {
		if had == unread {
			c.operations += v.copies
			c.decide(v.args[0], v.at)
		}
		for _, arm := range v.args[1:] {
			if arm.kind != constant {
				c.need(arm, w, v.at)
			}
		}
		return
	}
	cost, reads := costOf(v, w)
	if had != unread {
		paid, _ := costOf(v, had)
		cost -= paid
	}
	c.operations += times(v.at.frequency, cost)
	canFuse := v.code == opgraph.Fadd || v.code == opgraph.Fsub
	for i, arg := range v.args {
		switch {
		case canFuse && arg.is(opgraph.Fmul) && arg.needed == unread && arg.at.loop == v.at.loop:
			canFuse = false
			c.need(arg.args[0], low, v.at)
			c.need(arg.args[1], low, v.at)
		case !isImmediate(v, i):
			c.need(arg, reads, v.at)
		}
	}
}
