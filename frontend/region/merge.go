// This file merges blocks. The array runs a block's operations side by side, and a load or a division cannot fault on it,
// so one wide block is faster than several narrow ones. A block takes in the one that surely follows it, both sides of a small branch,
// and the likely side of any other. The blocks between two runs of a pipelined loop are copied for that, which rotates the loop around it.

package region

import (
	"cmp"
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// The most operations in a side of a branch that becomes selects, in a likely side, and in a block that is copied: on a hot path, and elsewhere.
const mostConverted, mostSpeculated, mostCopied, mostCopiedOutside = 8, 32, 32, 2

func (b *block) edges() []*edge {
	if b.cond == nil {
		return []*edge{&b.next}
	}
	return []*edge{&b.next, &b.taken}
}

func (f *flow) summaryOf(b *block) *summary {
	if b.summary == nil {
		b.summary = f.summarize(b)
	}
	return b.summary
}

func (f *flow) liveAt(b *block) analysis.Vars {
	if b != nil {
		return b.liveIn
	}
	live := analysis.Vars{}
	for _, r := range f.results {
		live[r.output] = true
	}
	return live
}

func (f *flow) liveOut(b *block) analysis.Vars {
	live := analysis.Vars{}
	for _, e := range b.edges() {
		maps.Copy(live, f.liveAt(e.to))
	}
	return live
}

// prune drops the blocks that nothing reaches, and finds the live variables anew.
// Merging keeps the meaning of every block's start, so those stay valid until it is called again.
func (f *flow) prune() {
	for _, b := range f.blocks {
		b.entries, b.liveIn = 0, analysis.Vars{}
	}
	f.link(f.blocks[0])
	f.blocks = slices.DeleteFunc(f.blocks, func(b *block) bool { return b.entries == 0 })
	slices.SortStableFunc(f.blocks, func(a, b *block) int { return a.number - b.number })
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(f.blocks) {
			live := f.liveBefore(b)
			grew, b.liveIn = grew || len(live) > len(b.liveIn), live
		}
	}
}

func (f *flow) liveBefore(b *block) analysis.Vars {
	out := f.liveOut(b)
	live := maps.Clone(out)
	if b.loop != nil {
		for v := range maps.Values(b.loop.writes) {
			delete(live, v)
		}
		for v := range maps.Values(b.loop.reads) {
			live[v] = true
		}
		live[f.trips] = true
		return live
	}
	s := f.summaryOf(b)
	for _, v := range s.assigned {
		delete(live, v)
	}
	f.needed(s, out, func(t *term) {
		if v, isVar := t.expr.(*ir.Var); isVar && f.isOwn[v] {
			live[v] = true
		}
	})
	return live
}

// link and unlink count an edge to b. A block counts for its successors while something leads to it.
func (f *flow) link(b *block) {
	if b == nil {
		return
	}
	b.entries++
	if b.entries == 1 {
		for _, e := range b.edges() {
			f.link(e.to)
		}
	}
}

func (f *flow) unlink(b *block) {
	if b == nil {
		return
	}
	b.entries--
	if b.entries == 0 {
		for _, e := range b.edges() {
			f.unlink(e.to)
		}
	}
}

// endWith changes the way in which a block ends.
func (f *flow) endWith(b *block, cond ir.Expr, taken, next edge) {
	old := *b
	b.cond, b.taken, b.next, b.summary = cond, taken, next, nil
	for _, e := range b.edges() {
		f.link(e.to)
	}
	for _, e := range old.edges() {
		f.unlink(e.to)
	}
}

func (f *flow) merge(allowsCopies bool) {
	f.prune()
	for _, mayCopy := range []bool{false, allowsCopies, false} {
		for changed := true; changed; changed = changed && !mayCopy {
			changed = false
			order := slices.Clone(f.blocks)
			slices.Reverse(order)
			if mayCopy {
				slices.SortStableFunc(order, func(a, b *block) int { return cmp.Compare(b.weight, a.weight) })
			}
			for _, b := range order {
				for b.entries > 0 && (f.skipEmpty(b) || b.loop == nil && (f.decide(b) || f.absorb(b, mayCopy) || f.convert(b) || f.speculate(b, mayCopy))) {
					changed = true
				}
			}
		}
		f.prune()
	}
}

// size returns the operations that a block takes. One that may be slow counts as many, since not every path should wait for it.
func (f *flow) size(b *block, slow int) (operations int) {
	s := f.summaryOf(b)
	f.needed(s, f.liveOut(b), func(t *term) {
		op, isOp := t.expr.(*ir.Op)
		switch {
		case t.isInvariant:
		case isOp && (op.Code.Circuit() == opgraph.CircuitDivider || op.Code.Circuit() == opgraph.CircuitModel):
			operations += slow
		case isOp || t.load != nil:
			operations++
		}
	})
	return operations + stores(s)
}

func stores(s *summary) int {
	return len(slices.DeleteFunc(slices.Clone(s.accesses), func(a *access) bool { return !a.isStore }))
}

func (f *flow) isEmpty(b *block) bool {
	if b == nil || b.loop != nil || b.cond != nil || b.next.to == b {
		return false
	}
	s, live := f.summaryOf(b), f.liveOut(b)
	return stores(s) == 0 && !slices.ContainsFunc(s.assigned, func(v *ir.Var) bool { return live[v] && s.values[v].expr != ir.Expr(v) })
}

// skipEmpty leads edges past the blocks that do nothing.
func (f *flow) skipEmpty(b *block) bool {
	for _, e := range b.edges() {
		if empty := e.to; f.isEmpty(empty) && b.copies(empty) {
			e.to = empty.next.to
			f.link(e.to)
			f.unlink(empty)
			return true
		}
	}
	return false
}

// copies notes that b takes in another block, and reports false if it has before. That bounds the merging around a cycle.
func (b *block) copies(other *block) bool {
	if b.copied[other] && other.entries > 1 || other == b {
		return false
	}
	if b.copied == nil {
		b.copied = map[*block]bool{}
	}
	b.copied[other] = true
	return true
}

// decide removes a branch whose outcome is known, or makes no difference.
func (f *flow) decide(b *block) bool {
	if b.cond == nil {
		return false
	}
	n, isKnown := ir.IntValue(f.summaryOf(b).cond.expr)
	if !isKnown && b.taken.to != b.next.to {
		return false
	}
	to := b.next.to
	if n != 0 {
		to = b.taken.to
	}
	f.endWith(b, nil, edge{}, edge{to: to, share: 1})
	return true
}

// mayTake reports whether b may run the steps of the block that an edge leads to.
func (f *flow) mayTake(b *block, e edge, mayCopy bool) bool {
	s := e.to
	switch {
	case s == nil || s == b || s.loop != nil:
		return false
	case s.entries == 1:
		return true
	case !mayCopy || s.isFinal || b.weight*e.share < s.weight/3:
		return false
	case b.isHot && s.isHot:
		return f.size(s, 1) <= mostCopied
	}
	return f.size(s, 1) <= mostCopiedOutside
}

// took moves the part of a successor's runs that b now does itself.
func took(b *block, e edge) {
	const leastLeft = 0.1
	e.to.weight = max(e.to.weight-b.weight*e.share, e.to.weight*leastLeft)
}

func (f *flow) absorb(b *block, mayCopy bool) bool {
	s := b.next.to
	if b.cond != nil || !f.mayTake(b, b.next, mayCopy) || !b.copies(s) {
		return false
	}
	took(b, b.next)
	b.steps, b.isFinal = slices.Concat(b.steps, s.steps), s.isFinal
	if s.cond != nil {
		b.pos = s.pos
	}
	f.endWith(b, s.cond, s.taken, s.next)
	return true
}

// test has b compute into a variable whether it takes an edge.
func (f *flow) test(b *block, isTaken bool) *ir.Var {
	v, value := f.newVariable("test", opgraph.I32), ir.Truth(b.cond)
	if !isTaken {
		value = ir.Not(b.cond)
	}
	v.Bool = true
	b.steps = append(slices.Clip(b.steps), step{variable: v, value: value, line: b.pos.Line})
	return v
}

// canGuard reports whether a block's steps can run where they used not to, with what is live there kept by selects.
func (f *flow) canGuard(s *block, live analysis.Vars, most int) bool {
	const mostStores = 2
	return !s.isFinal && !f.prefersBranch(s) && f.size(s, most) <= most && stores(f.summaryOf(s)) <= mostStores &&
		!slices.ContainsFunc(s.steps, func(step step) bool { return f.isPort[step.variable] && live[step.variable] })
}

// guard appends steps to b that have an effect only if test is true. Variables that are not live otherwise are assigned anyway.
func guard(b *block, steps []step, test *ir.Var, live analysis.Vars) {
	for _, s := range steps {
		s.tests = append([]*ir.Var{test}, s.tests...)
		if live[s.variable] {
			s.value = ir.Select(test, s.value, s.variable)
		}
		b.steps = append(b.steps, s)
	}
}

// convert turns a branch with two small sides that join again into selects.
func (f *flow) convert(b *block) bool {
	then, otherwise := b.taken.to, b.next.to
	isSide := func(e edge) bool { return !e.isCold && f.mayTake(b, e, false) && e.to.cond == nil }
	if b.cond == nil || !isSide(b.taken) || !isSide(b.next) || then.next.to != otherwise.next.to {
		return false
	}
	join := then.next
	if !f.canGuard(then, otherwise.liveIn, mostConverted) || !f.canGuard(otherwise, f.liveAt(join.to), mostConverted) {
		return false
	}
	isTaken, isNot := f.test(b, true), f.test(b, false)
	guard(b, then.steps, isTaken, otherwise.liveIn)
	guard(b, otherwise.steps, isNot, f.liveAt(join.to))
	f.endWith(b, nil, edge{}, join)
	return true
}

// speculate runs one side of a branch before it: a small one that joins the other, or else the likely one.
func (f *flow) speculate(b *block, mayCopy bool) bool {
	const likely = 0.6
	if b.cond == nil {
		return false
	}
	for _, isTaken := range []bool{true, false} {
		side, other := b.taken, b.next
		if !isTaken {
			side, other = other, side
		}
		if side.isCold || !f.mayTake(b, side, mayCopy) || side.to.isRetest {
			continue
		}
		s, most := side.to, mostSpeculated
		if side.share < likely {
			if s.cond != nil || s.next.to != other.to {
				continue
			}
			most = mostConverted
		}
		if f.canGuard(s, f.liveAt(other.to), most) && b.copies(s) {
			took(b, side)
			test := f.test(b, isTaken)
			guard(b, s.steps, test, f.liveAt(other.to))
			f.branchPast(b, test, side, other)
			return true
		}
	}
	return false
}

// branchPast ends a block that has taken in a side of its branch. If that side branches too, the block goes straight to the
// likelier of its successors, and leaves it to another block to tell the two remaining cases apart.
func (f *flow) branchPast(b *block, test *ir.Var, side, other edge) {
	s := side.to
	if s.cond == nil {
		f.endWith(b, test, edge{s.next.to, side.share, false}, other)
		return
	}
	first, second, cond := s.taken, s.next, ir.Truth(s.cond)
	if second.to != other.to && (first.to == other.to || second.share > first.share) {
		first, second, cond = second, first, ir.Not(s.cond)
	}
	first.share *= side.share
	second.share *= side.share
	rest := edge{other.to, second.share + other.share, second.isCold && other.isCold}
	if second.to != other.to {
		second.share, other.share = second.share/rest.share, other.share/rest.share
		rest.to = &block{pos: b.pos, cond: test, taken: second, next: other, number: b.number, weight: b.weight * rest.share, isHot: b.isHot, isRetest: true}
		rest.to.liveIn, f.blocks = f.liveBefore(rest.to), append(f.blocks, rest.to)
	}
	b.pos = s.pos
	both := ir.Apply(opgraph.And, test, cond)
	if !f.SharesMemory && f.SharesIn(cond) { // such a load must not run where the side does not
		both = ir.Select(test, cond, ir.Int(0))
	}
	f.endWith(b, both, first, rest)
}
