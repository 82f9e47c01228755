// This file keeps an iteration's accesses few. A load takes its value from an earlier access to its element, and two
// stores to one element become one. Each holds only if no other access may interfere.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
)

// location is an element, by the subscripts that the source gives and by its flat address.
type location struct {
	array      *ir.Array
	subscripts []sum
	address    sum
}

func (l location) same(other location) bool {
	return l.array == other.array && slices.EqualFunc(l.subscripts, other.subscripts, sum.Equal)
}

func (l location) varies() bool {
	return slices.ContainsFunc(l.subscripts, func(s sum) bool { return s.Has(varies) })
}

// access is a load or a store on the array. A load has no path: it cannot fault, so it runs in every
// iteration, which keeps its condition off the critical path and lets all branches share it.
type access struct {
	location
	isStore bool
	value   *value // stored or loaded
	path    path
	line    int
}

// memory is the accesses of one iteration.
type memory struct {
	*tester
	touched  []*access // all that the source has
	accesses []*access // those that remain, in order
}

func (b *builder) loadOnHost(l location) *value {
	subscripts := make([]*value, len(l.subscripts))
	for i, subscript := range l.subscripts {
		subscripts[i] = b.valueOf(subscript)
	}
	return b.ofArray(hostLoad, l.array.Scalar, l.array, subscripts...)
}

// load returns what an element holds now, on a path. It takes that from the earlier
// loads and stores of this iteration where it can, and otherwise adds a load.
func (x *memory) load(l location, now path) *value {
	x.touched = append(x.touched, &access{location: l})
	var older *value
	var maybe []*access // stores to the element that may have run, latest first
	before := len(x.accesses)
search:
	for i, a := range slices.Backward(x.accesses) {
		switch {
		case a.array != l.array || a.path.excludes(now):
		case a.same(l) && now.implies(a.path):
			older = a.value
			break search
		case a.same(l):
			maybe, before = append(maybe, a), i
		case a.isStore && x.mayCoincide(a.location, l):
			break search
		}
	}
	if older == nil {
		older = x.add(&value{identity: typed(loaded, l.array.Scalar), varies: true})
		older.access = &access{location: l, value: older, line: x.line}
		x.accesses = slices.Insert(x.accesses, before, older.access)
	}
	for _, a := range slices.Backward(maybe) {
		_, rest, _ := diverge(a.path, now)
		older = x.along(rest, a.value, older)
	}
	return older
}

// store adds a store, and folds into it the last one to the same element if nothing may look in between.
func (x *memory) store(l location, stored *value, now path) {
	store := &access{location: l, isStore: true, value: stored, path: now, line: x.line}
	x.touched = append(x.touched, store)
	for i, a := range slices.Backward(x.accesses) {
		if a.isStore && a.same(l) {
			_, rest, _ := diverge(store.path, a.path)
			if store.path.excludes(a.path) {
				rest = distinguishing(store.path, a.path)
			}
			store.value, store.path = x.along(rest, store.value, a.value), x.union(a.path, store.path)
			x.accesses = slices.Delete(x.accesses, i, i+1)
		} else if a.array == l.array && x.mayCoincide(a.location, l) {
			break
		}
	}
	x.accesses = append(x.accesses, store)
}
