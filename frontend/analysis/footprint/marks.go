// This file follows the ends of accesses together with the conditions under which they run. Each access leaves marks of two kinds:
// bounds, which it cannot pass and which count only if it may run, and witnesses, which are elements that it is sure to touch.

package footprint

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// mostMarks limits the bounds of an array, and its witnesses in one statement.
const mostMarks = 32

// mark is an element that matters to one end of an array's range, if all its conditions hold and none of its floors is negative.
type mark struct {
	array      *ir.Array
	end        side
	index      *form
	conditions []ir.Expr
	floors     []*form
	isLoose    bool // it bounds a subscript that depends on data
}

func (m mark) provided(conditions ...ir.Expr) mark {
	m.conditions = union(m.conditions, conditions)
	return m
}

// above adds a floor, unless those that the mark has imply it.
func (m mark) above(floor *form) mark {
	if provisos, isImplied := floor.isNonNegative(m.floors); isImplied {
		m.index = m.index.provided(provisos...)
	} else {
		m.floors = append(slices.Clip(m.floors), floor)
	}
	return m
}

// covers reports whether m counts whenever other does, and then lies at least as far out.
func (m mark) covers(other mark) bool {
	isImplied := func(f *form) bool { _, is := f.isNonNegative(other.floors); return is }
	return m.array == other.array && m.end == other.end && isImplied(m.index.minus(other.index).times(constant(int64(m.end)))) &&
		len(union(other.conditions, m.conditions)) == len(other.conditions) && !slices.ContainsFunc(m.floors, func(f *form) bool { return !isImplied(f) })
}

// provisos returns those without which the mark means nothing.
func (m mark) provisos() []ir.Expr {
	provisos := m.index.provisos
	for _, f := range m.floors {
		provisos = union(provisos, f.provisos)
	}
	return provisos
}

// counts returns whether a mark without iterations counts, if the provisos hold.
func (m mark) counts() (_ ir.Expr, provisos []ir.Expr) {
	conditions := m.conditions
	for _, f := range m.floors {
		e, needed := f.expr()
		conditions, provisos = union(conditions, []ir.Expr{ir.Apply(opgraph.Sle, wide(0), e)}), union(provisos, needed)
	}
	return all(conditions), slices.Clip(provisos)
}

// withMark adds a mark to a list, and drops any that another covers.
func withMark(marks []mark, m mark) []mark {
	if slices.ContainsFunc(marks, func(other mark) bool { return other.covers(m) }) {
		return marks
	}
	return append(slices.DeleteFunc(marks, m.covers), m)
}

// bounds holds all of some accesses to one array, if the provisos are true.
type bounds struct {
	marks       []mark
	provisos    []ir.Expr
	isUnbounded bool
}

// addBounds notes an access between the least of lowest and the greatest of highest, at this point of the function.
func (w *walker) addBounds(b *bounds, a *ir.Array, isLoose bool, lowest, highest []*form) {
	if b.isUnbounded = b.isUnbounded || lowest == nil || highest == nil || len(b.marks) > mostMarks; b.isUnbounded {
		return
	}
	here := mark{array: a, index: constant(0), conditions: w.needed, isLoose: isLoose}
	for _, last := range w.nonNegative {
		if most := last.extremes(upper, w.nonNegative); len(most) == 1 {
			here = here.above(most[0])
		}
	}
	for i, index := range slices.Concat(lowest, highest) {
		m := here
		if m.end, m.index = upper, index.provided(here.index.provisos...); i < len(lowest) {
			m.end = lower
		}
		b.marks, b.provisos = withMark(b.marks, m), union(b.provisos, m.provisos())
	}
}

// addWitness notes that an element is touched whenever control gets to this point.
func (w *walker) addWitness(a *ir.Array, first, last *form) {
	if first.isDetermined() && last.isDetermined() {
		w.witnesses = append(w.witnesses, mark{array: a, end: lower, index: first}, mark{array: a, end: upper, index: last})
	}
}

// addStructWitness notes that a struct exists as a whole if one of its fields is touched.
func (w *walker) addStructWitness(access ir.Access) {
	a := access.Array
	if !a.IsOpen() || !isField(a) || len(access.Index) != len(a.Dims) || !hasOneOuterDim(a) || ir.ReadsMemory(access.Index[0]) {
		return
	}
	item := w.eval(access.Index[0]).form
	for _, leaf := range w.leaves {
		if size, isConstant := ir.IntValue(leaf.Stride(min(0, len(leaf.Dims)-1))); isConstant && fieldpath.Of(leaf.Name).Root() == fieldpath.Of(a.Name).Root() {
			first := item.times(constant(size))
			w.addWitness(leaf, first, first.plus(constant(size-1)))
		}
	}
}

func hasOneOuterDim(a *ir.Array) bool {
	return a.Dims[0].Fields == 0 && (len(a.Dims) == 1 || a.Dims[1].Fields > 0)
}

// witnessed runs a part of the function, and takes the witnesses that it leaves.
func (w *walker) witnessed(run func()) []mark {
	outer := w.witnesses
	w.witnesses = nil
	run()
	found := w.witnesses
	w.witnesses = outer
	return found
}

// keep adds witnesses that hold if some conditions do.
func (w *walker) keep(witnesses []mark, conditions ...ir.Expr) {
	if ir.IsInt(all(conditions), 0) {
		return
	}
	for _, m := range witnesses {
		others := 0
		for _, other := range w.witnesses {
			if other.array == m.array {
				others++
			}
		}
		if others < mostMarks {
			w.witnesses = withMark(w.witnesses, m.provided(conditions...))
		}
	}
}

// eitherWay runs the two sides of a choice. cond is nil unless it is invariant.
func (w *walker) eitherWay(cond ir.Expr, then, otherwise func()) {
	outer, conditions := w.needed, [2][]ir.Expr{never, never}
	var found [2][]mark
	for i, run := range [2]func(){then, otherwise} {
		if cond != nil {
			conditions[i] = []ir.Expr{[2]ir.Expr{ir.Truth(cond), ir.Not(cond)}[i]}
			w.needed = union(outer, conditions[i])
		}
		found[i] = w.witnessed(run)
	}
	w.needed = outer
	for i, witnesses := range found {
		for _, m := range witnesses {
			if slices.ContainsFunc(found[1-i], func(other mark) bool { return other.covers(m) }) {
				w.keep([]mark{m})
			} else {
				w.keep([]mark{m}, conditions[i]...)
			}
		}
	}
}

// keepFromLoop adds the witnesses of a loop's body for its first iteration and, if it runs to its end, for its last.
func (w *walker) keepFromLoop(witnesses []mark, iteration *symbol, trips *form, finishes bool) {
	last := trips.minus(constant(1))
	if !last.isDetermined() {
		return
	}
	for _, m := range witnesses {
		iterations := []*form{constant(0)}
		if finishes {
			iterations = append(iterations, last)
		}
		for _, at := range iterations {
			if fixed, ok := m.at(iteration, at); ok {
				w.keep([]mark{fixed.above(last)})
			}
		}
	}
}

// at returns a mark for one iteration of a loop.
func (m mark) at(iteration *symbol, number *form) (fixed mark, ok bool) {
	substituted := func(f *form) *form {
		slope, rest := f.split(iteration)
		return rest.plus(slope.times(number))
	}
	fixed = m
	if fixed.index, fixed.floors = substituted(m.index), nil; fixed.index == nil {
		return m, false
	}
	for _, f := range m.floors {
		floor := substituted(f)
		if floor == nil || floor.isInvariant() && floor.values().High < 0 {
			return m, false
		}
		fixed = fixed.above(floor)
	}
	return fixed, true
}
