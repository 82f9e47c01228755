// This file says which elements a host may move that does not know how long its objects are.
//
// An element is known to exist if a declared length promises it, if the function is sure to touch it, or if it lies between
// such an element and the pointer's own place, since C's pointer arithmetic never leaves an object.

package footprint

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// Farthest bounds the subscripts of a [Reach] in both directions.
const Farthest = 1 << 30

// Reach is a footprint that needs no cutting to its object. Its expressions may be evaluated at the entry of any call.
type Reach struct {
	// Holds is true if the ranges hold all that they speak of, and lie within the object. They never stand for the whole of it, nor end before they start.
	Holds ir.Expr
	// IsBounded is true if they hold all that they speak of, though they may leave the object.
	IsBounded        ir.Expr
	Touched, Written ir.Range
	Filled           ir.Expr // as in [Footprint]
	// IsDoubtful says that Holds may be false for ordinary arguments, and not only for those at which a counter wraps.
	IsDoubtful bool
	// Reuse is a guess of how often each element of Touched is accessed.
	Reuse float64
}

// span is a range whose ends mean something only if all of some conditions hold.
type span struct {
	ir.Range
	conditions []ir.Expr
}

// spanOf returns the hull of the marks that count.
func spanOf(marks []mark, provisos []ir.Expr) span {
	s := span{conditions: provisos}
	value := func(f *form) ir.Expr {
		e, needed := f.expr()
		s.conditions = union(s.conditions, needed)
		return e
	}
	counts := make([]ir.Expr, len(marks))
	for i, m := range marks {
		var needed []ir.Expr
		counts[i], needed = m.counts()
		s.conditions = union(s.conditions, needed)
	}
	areAlike := !slices.ContainsFunc(counts, func(e ir.Expr) bool { return !ir.Equal(e, counts[0]) })
	for i, m := range marks {
		end, code, index, idle := &s.First, opgraph.Smin, m.index, wide(Farthest)
		if m.end == upper {
			end, code, index, idle = &s.End, opgraph.Smax, m.index.plus(constant(1)), wide(-Farthest)
		}
		if index == nil {
			return span{ir.Range{First: wide(0), End: wide(0)}, never}
		}
		s.conditions = union(s.conditions, index.times(constant(int64(m.end))).atMost(Farthest, nil))
		e := value(index)
		if !areAlike {
			e = ir.Select(counts[i], e, idle)
		}
		if *end != nil {
			e = ir.Apply(code, *end, e)
		}
		*end = e
	}
	if s.First == nil || s.End == nil {
		s.First, s.End = wide(0), wide(0)
	} else if areAlike {
		s.End = ir.Select(counts[0], s.End, s.First)
	}
	return s
}

// choose is a select that costs nothing if its sides are alike.
func choose(cond, then, otherwise ir.Expr) ir.Expr {
	if ir.Equal(then, otherwise) {
		return then
	}
	return ir.Select(cond, then, otherwise)
}

// within returns the part of a span that lies in a range, or all of the range where the span means nothing.
func (s span) within(r ir.Range) ir.Range {
	isKnown := all(s.conditions)
	return ir.Range{First: choose(isKnown, ir.Apply(opgraph.Smax, s.First, r.First), r.First), End: choose(isKnown, ir.Apply(opgraph.Smin, s.End, r.End), r.End)}
}

// atEntry makes expressions safe to evaluate before the function has followed any pointer.
type atEntry struct {
	kernel *ir.Func
	*walker
	asked []*ir.Array // the pointers whose conditions are being found
}

// mostPointers bounds a chain of pointers of which each is followed only under a condition on the next.
const mostPointers = 3

// flagOf returns whether an array is there, which is in doubt only for a pointer that the function tests for null.
func (x atEntry) flagOf(a *ir.Array) ir.Expr {
	for _, optional := range x.kernel.Pointers.Optional {
		i := slices.IndexFunc(x.kernel.Params, func(p ir.Param) bool { return p.Name() == optional.Flag })
		if i >= 0 && a.Storage == ir.Parameter && optional.Param == fieldpath.Of(a.Name).Root() {
			return ir.Truth(x.kernel.Params[i].Var)
		}
	}
	for _, in := range x.kernel.Pointers.Inputs {
		if in.Pointee != fieldpath.Of(a.Name).Root() || in.Bounds != "" {
			continue
		}
		if i := slices.IndexFunc(x.kernel.Params, func(p ir.Param) bool { return p.Var != nil && p.Name() == in.Leaf }); i >= 0 {
			return ir.Truth(x.kernel.Params[i].Var)
		}
		if i := slices.IndexFunc(x.leaves, func(leaf *ir.Array) bool { return leaf.Name == in.Leaf && x.uses[leaf].Read }); i >= 0 {
			leaf := x.leaves[i]
			pointer := &ir.Load{Access: ir.Access{Array: leaf, Index: slices.Repeat([]ir.Expr{ir.Int(0)}, len(leaf.Dims))}}
			return ir.Select(x.flagOf(leaf), ir.Truth(pointer), ir.Int(0))
		}
	}
	return ir.Int(1)
}

// safe returns e with a 0 for what lies behind a pointer that the call does not follow, and so cannot depend on. It fails if it cannot tell which those are.
func (x atEntry) safe(e ir.Expr) (_ ir.Expr, ok bool) {
	ok = true
	e = ir.Map(e, func(e ir.Expr) ir.Expr {
		load, isLoad := e.(*ir.Load)
		if !isLoad {
			return e
		}
		isRead := x.flagOf(load.Array)
		if load.Array.IsOpen() {
			isRead = x.whenRead(load.Array)
		}
		if isRead == nil {
			ok = false
			return e
		}
		return ir.Select(isRead, e, ir.Number(e.Type(), 0))
	})
	return e, ok
}

// whenRead returns a safe condition under which a pointer's first element exists, and without which the function does not read it; or nil.
func (x atEntry) whenRead(a *ir.Array) ir.Expr {
	if slices.Contains(x.asked, a) || len(x.asked) >= mostPointers {
		return nil
	}
	x.asked = append(slices.Clip(x.asked), a)
	var usable []mark
	var isRead ir.Expr = ir.Int(0)
	for _, m := range x.witnesses {
		if _, isPast := m.index.isNonNegative(m.floors); m.array != a || m.end != upper || !isPast {
			continue
		}
		counts, provisos := m.counts()
		if condition, isSafe := x.safe(all(append(provisos, counts))); ir.IsInt(condition, 1) {
			return condition
		} else if isSafe {
			usable, isRead = append(usable, m), ir.Apply(opgraph.Or, isRead, condition)
		}
	}
	seen := x.of(a).mayTouch
	if seen.isUnbounded || slices.ContainsFunc(seen.marks, func(b mark) bool {
		return b.end == upper && !slices.ContainsFunc(usable, func(m mark) bool { return m.covers(b) })
	}) {
		return nil
	}
	return isRead
}

// spanOf returns one that means nothing if it cannot be evaluated.
func (x atEntry) spanOf(b bounds) span {
	s := spanOf(b.marks, b.provisos)
	first, isFirstSafe := x.safe(s.First)
	end, isEndSafe := x.safe(s.End)
	isKnown, isTestSafe := x.safe(all(s.conditions))
	if b.isUnbounded || !isFirstSafe || !isEndSafe || !isTestSafe {
		return span{ir.Range{First: wide(0), End: wide(0)}, never}
	}
	return span{ir.Range{First: first, End: end}, []ir.Expr{isKnown}}
}

// promised returns the elements of an array that its declaration promises, with those of the parameters that point into it.
// It fails if one of those has no length.
func (x atEntry) promised(a *ir.Array, aliases []ir.Alias) (r ir.Range, ok bool) {
	r = ir.Range{First: wide(0), End: wide(0)}
	for _, alias := range append([]ir.Alias{{Array: a, Target: a}}, aliases...) {
		switch {
		case alias.Target != a:
		case alias.Array.IsOpen():
			return r, false
		default:
			end := ir.Apply(opgraph.Add, wide(int64(alias.Offset)), ir.Convert(alias.Array.Stride(-1), opgraph.I64))
			r.End = ir.Apply(opgraph.Smax, r.End, end)
		}
	}
	r.End = ir.Select(x.flagOf(a), r.End, wide(0))
	return r, true
}

// reachOf is called once the whole function has been run.
func (w *walker) reachOf(a *ir.Array, filled ir.Expr, kernel *ir.Func, aliases []ir.Alias) Reach {
	x, seen := atEntry{kernel: kernel, walker: w}, w.of(a)
	own := bounds{marks: slices.DeleteFunc(slices.Clone(w.witnesses), func(m mark) bool { return m.array != a || !m.index.isInvariant() })}
	isWitnessed, provisos := true, seen.mayTouch.provisos
	for _, b := range seen.mayTouch.marks {
		_, startsAfterPointer := b.index.isNonNegative(b.floors)
		if i := slices.IndexFunc(own.marks, func(m mark) bool { return m.covers(b) }); i >= 0 {
			provisos = union(provisos, own.marks[i].provisos())
		} else if b.end == upper || !startsAfterPointer {
			isWitnessed = false
		}
	}
	touched, written := x.spanOf(bounds{seen.mayTouch.marks, provisos, seen.mayTouch.isUnbounded}), x.spanOf(seen.mayWrite)
	r := Reach{Holds: all(touched.conditions), Touched: touched.Range, Reuse: seen.accesses / max(guessLength(a, seen.mayTouch), 1)}
	isWitnessed = isWitnessed && !ir.IsInt(r.Holds, 0)
	switch promised, isDeclared := x.promised(a, aliases); {
	case isDeclared && isWitnessed:
		r.Touched = ir.Range{First: choose(r.Holds, touched.First, promised.First), End: choose(r.Holds, touched.End, promised.End)}
		r.Holds = ir.Int(1)
	case isDeclared:
		r.Holds, r.Touched = ir.Not(x.saysLonger(a, seen.mayTouch, touched, promised.End)), touched.within(promised)
	case !isWitnessed:
		for _, m := range own.marks {
			own.provisos = union(own.provisos, m.provisos())
		}
		r.Holds, r.IsDoubtful = touched.isAmong(x.spanOf(own)), true
	}
	if r.IsBounded = r.Holds; r.IsDoubtful {
		r.IsBounded = all(touched.conditions)
	}
	r.Written = written.within(r.Touched)
	if ir.Equal(written.First, touched.First) && ir.Equal(written.End, touched.End) && ir.Equal(all(written.conditions), all(touched.conditions)) {
		r.Written = r.Touched
	}
	for _, each := range []*ir.Range{&r.Touched, &r.Written} {
		each.End = ir.Apply(opgraph.Smax, each.End, each.First)
	}
	var isSafe bool
	if r.Filled, isSafe = x.safe(all(append([]ir.Expr{filled}, touched.conditions...))); !isSafe {
		r.Filled = ir.Int(0)
	}
	return r
}

// isAmong returns whether a span is empty, or lies between the ends of a span of witnesses and the pointer.
func (s span) isAmong(sure span) ir.Expr {
	conditions := slices.Concat(sure.conditions, []ir.Expr{
		ir.Apply(opgraph.Slt, sure.First, sure.End),
		ir.Apply(opgraph.Sle, ir.Apply(opgraph.Smin, sure.First, wide(0)), s.First), ir.Apply(opgraph.Sle, s.End, ir.Apply(opgraph.Smax, sure.End, wide(0))),
	})
	return all(append(slices.Clip(s.conditions), ir.Apply(opgraph.Or, ir.Apply(opgraph.Sle, s.End, s.First), all(conditions))))
}

// saysLonger returns whether a call has the one habit that overrules a declared length: to pass a longer array, and to say so in another argument.
// One term of a bound then passes the length by itself, which a halo that conditions cut off does not.
func (x atEntry) saysLonger(a *ir.Array, b bounds, touched span, promisedEnd ir.Expr) ir.Expr {
	if a.Storage != ir.Parameter || len(a.Dims) == 0 || a.Dims[0].Fields > 0 {
		return ir.Int(0)
	}
	if _, isLiteral := a.Dims[0].Len.(*ir.Const); !isLiteral { // the caller has said how long it is
		return ir.Int(0)
	}
	var exceeds ir.Expr = ir.Int(0)
	var seen []ir.Expr
	for _, m := range b.marks {
		for _, t := range m.index.Terms {
			count, _ := x.safe((&form{polynomial: multiple(t.Atom, t.Coefficient)}).wrapping()) // the span means nothing if this fails
			if more := union(seen, []ir.Expr{count}); m.end == upper && !m.isLoose && len(more) > len(seen) {
				seen, exceeds = more, ir.Apply(opgraph.Or, exceeds, ir.Apply(opgraph.Slt, promisedEnd, count))
			}
		}
	}
	return all(append([]ir.Expr{exceeds, ir.Apply(opgraph.Slt, promisedEnd, touched.End)}, touched.conditions...))
}

// guessedSize stands for a count that is not known.
const guessedSize = 32

// guess returns a typical value of a form.
func (f *form) guess() float64 {
	if f == nil {
		return guessedSize
	}
	sum := 0.0
	for _, t := range f.allTerms() {
		sum += float64(t.Coefficient) * math.Pow(guessedSize, float64(len(t.Atom)))
	}
	return sum
}

func guessLength(a *ir.Array, b bounds) float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for _, m := range b.marks {
		least, most = min(least, m.index.guess()), max(most, m.index.guess())
	}
	if !b.isUnbounded {
		return most - least + 1
	}
	if !a.IsOpen() {
		if length, isConstant := ir.IntValue(a.Stride(-1)); isConstant {
			return float64(length)
		}
	}
	return guessedSize * guessedSize
}
