// This file keeps loads within their objects, where the memory is the caller's own. A load's guard is the part of its path that it
// cannot do without. It needs none if the extents of its array hold it, or if the iteration touches its element whichever way it goes.

package lower

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// guardOf returns the shortest start of a path on which an element is sure to exist, as far as the accesses so far show.
func (x *memory) guardOf(l location, p path) path {
	if !x.frame.Shares(l.array) || len(p) == 0 {
		return nil
	}
	paths := x.pathsTo(l, false)
	for n := range len(p) + 1 {
		if x.covers(paths, p[:n]) {
			p = p[:n]
			break
		}
	}
	if p = x.conjuncts(p); len(p) == 0 || x.isWithinExtents(l) {
		return nil
	}
	return p
}

// guardOnHost returns the condition under which the host may load an invariant element, or nil if it always may.
// It fails if that condition varies.
func (x *memory) guardOnHost(l location, s *state) (guard *value, isKnown bool) {
	if !x.frame.Shares(l.array) {
		return nil, true
	}
	p := x.conjuncts(s.path)
	switch {
	case len(p) == 0:
		x.touched = append(x.touched, &access{location: l})
	case x.isWithinExtents(l):
	case slices.ContainsFunc(p, func(d decision) bool { return d.cond.varies }):
		return nil, false
	default:
		guard = x.predicate(p)
	}
	return guard, true
}

// mayPromote reports whether the host may load an element before the loop and, if that changes it, store it afterwards.
// It notes whether the store needs no test. A comparison of floats would not show every change.
func (x *memory) mayPromote(e *promotedElement, isWritten bool) bool {
	e.isCertain = e.array.Storage == ir.Local || x.covers(x.pathsTo(e.location, true), nil)
	return (x.covers(x.pathsTo(e.location, false), nil) || x.isWithinExtents(e.location)) && (!isWritten || e.isCertain || !e.array.Scalar.IsFloat())
}

func (x *memory) pathsTo(l location, onlyStores bool) (paths []path) {
	for _, a := range x.touched {
		if (a.isStore || !onlyStores) && a.same(l) {
			paths = append(paths, a.path)
		}
	}
	return paths
}

// covers reports whether each iteration that follows start also follows one of the paths.
func (x *memory) covers(paths []path, start path) bool {
	if slices.ContainsFunc(paths, func(p path) bool { return x.entails(start, p) }) {
		return true
	}
	for _, p := range paths {
		if _, left, further := diverge(start, p); len(left) == 0 {
			return x.covers(paths, start.then(further[0].cond, true)) && x.covers(paths, start.then(further[0].cond, false))
		}
	}
	return false
}

// entails is implies, with the knowledge of conjuncts.
func (x *memory) entails(p, other path) bool { return x.conjuncts(p).implies(x.conjuncts(other)) }

// conjuncts returns a path with the operands of && and || apart, and without the counted test, which holds in every iteration.
func (x *tester) conjuncts(p path) (all path) {
	var add func(d decision)
	add = func(d decision) {
		switch {
		case d.cond.isTruth && (d.taken && d.cond.is(opgraph.And) || !d.taken && d.cond.is(opgraph.Or)):
			add(decision{d.cond.args[0], d.taken})
			add(decision{d.cond.args[1], d.taken})
		case d.taken && x.count != nil && d.cond == x.of(x.count.test), d.cond.kind == constant && d.taken == (d.cond.word != 0):
		case !slices.Contains(all, d):
			all = append(all, d)
		}
	}
	for _, d := range p {
		add(d)
	}
	return all
}

// isWithinExtents reports whether a location lies within its array's declared extents in every iteration, on any path.
func (x *memory) isWithinExtents(l location) bool {
	if l.array.IsOpen() {
		return false
	}
	for dim, subscript := range l.subscripts {
		extent := l.array.Stride(-1)
		if len(l.subscripts) == len(l.array.Dims) {
			extent = l.array.Dims[dim].Len
		}
		last := x.sumOf(x.frame.before(extent)).Offset(-1)
		if !x.isNeverNegative(subscript) || !x.isNeverNegative(last.Minus(subscript)) {
			return false
		}
	}
	return true
}

// isNeverNegative uses the ranges of a sum's values, and the facts that need no check by the host.
// For an invariant sum it does not presume that the loop has an iteration.
func (x *tester) isNeverNegative(s sum) (holds bool) {
	q := &question{Pairs: analysis.NewPairs(factor.varies), tester: x}
	tooHard := poly.Try(func() {
		q.Require(analysis.First, multiple(iteration, 1))
		for _, f := range x.facts {
			if f.check.equals(1) && (s.Has(varies) || !f.Has(varies)) {
				q.Require(analysis.First, f.sum)
			}
		}
		for _, t := range s.Without(isPerIteration).Terms {
			values := x.ranges.Of(x.convert(t.Atom.value, opgraph.I32).expr)
			q.Require(analysis.First, multiple(t.Atom, 1).Offset(-int64(values.Low)), multiple(t.Atom, -1).Offset(int64(values.High)))
		}
		holds = q.Implies(q.Affine(s, analysis.First))
	})
	return holds && tooHard == nil
}
