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
// In shared memory it can fault, so there it may have a guard.
type access struct {
	location
	arms    []arm // the stores that a store stands for, if at most one of them runs
	isStore bool
	value   *value // stored or loaded
	path    path
	guard   path
	lanes   []*access // those that it stands for, if it is packed
	uses    []path    // on which the source reads a load's value
	sites   []ir.Site // of the accesses in the source that it stands for
	// isDisturbed says that an earlier store of the iteration may have reached a load's element.
	isDisturbed bool
	line        int
}

// memory is the accesses of one iteration.
type memory struct {
	*tester
	frame    *frame
	site     ir.Site   // of the statement that is running
	touched  []*access // all that the source has, each with the path to it
	accesses []*access // those that remain, in order
}

// loadOnHost returns an element's value before the loop. With a guard that is false, it is 0 and nothing is loaded.
func (b *builder) loadOnHost(l location, guard *value) *value {
	subscripts := make([]*value, len(l.subscripts))
	for i, subscript := range l.subscripts {
		subscripts[i] = b.valueOf(subscript)
	}
	key := typed(hostLoad, l.array.Scalar)
	key.array, key.guard = l.array, guard
	return b.intern(key, subscripts...)
}

// load returns what an element holds now, on a path. It takes that from the earlier
// loads and stores of this iteration, or from a chain (forward.go), where it can, and otherwise adds a load.
func (x *memory) load(l location, now path) *value {
	x.touched = append(x.touched, &access{location: l, path: now})
	guard := x.guardOf(l, now)
	var older *value
	var maybe []*access // stores to the element that may have run, latest first
	before, isDisturbed := len(x.accesses), false
search:
	for i, a := range slices.Backward(x.accesses) {
		if len(a.guard) > 0 && a.same(l) {
			a.guard = x.guardOf(l, a.guard)
		}
		switch {
		case a.array != l.array || a.path.excludes(now), len(a.guard) > 0 && !x.entails(now, a.guard):
		case a.same(l) && now.implies(a.path):
			if older = a.value; !a.isStore {
				a.uses, a.sites = append(a.uses, now), append(a.sites, x.site)
			}
			break search
		case a.same(l) && len(guard) == 0: // a guard may depend on what follows the store
			maybe, before = append(maybe, a), i
		case a.isStore && x.mayCoincide(a.location, l):
			isDisturbed = true
			break search
		}
	}
	if v := x.frame.forwardedAt(l, now); v != nil && older == nil && !isDisturbed {
		older = x.frame.read(v, &state{})
	}
	if older == nil {
		older = x.add(&value{identity: typed(loaded, l.array.Scalar), varies: true})
		older.access = &access{location: l, value: older, guard: guard, uses: []path{now}, sites: []ir.Site{x.site}, isDisturbed: isDisturbed, line: x.line}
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
	store := &access{location: l, isStore: true, value: stored, path: now, sites: []ir.Site{x.site}, line: x.line}
	store.sites[0].IsStore = true
	x.touched, store.arms = append(x.touched, store), []arm{{now, stored}}
	for i, a := range slices.Backward(x.accesses) {
		if a.isStore && a.same(l) {
			x.fold(a, store)
			store.sites = append(store.sites, a.sites...)
			x.accesses = slices.Delete(x.accesses, i, i+1)
		} else if a.array == l.array && x.mayCoincide(a.location, l) {
			break
		}
	}
	x.accesses = append(x.accesses, store)
}

// arm is a value that is stored on a path.
type arm struct {
	path  path
	value *value
}

// fold makes a store do an earlier one's work too. The arms of a chain of ifs are joined from the back, so that their paths cancel.
func (x *memory) fold(earlier, store *access) {
	arms := slices.Concat(earlier.arms, store.arms)
	if len(store.arms) != 1 || earlier.arms == nil || slices.ContainsFunc(earlier.arms, func(a arm) bool { return !a.path.excludes(store.path) }) {
		arms = nil
	}
	if store.arms = arms; len(arms) > 2 {
		for _, a := range slices.Backward(earlier.arms) {
			store.value, store.path = x.along(distinguishing(a.path, store.path), a.value, store.value), x.union(a.path, store.path)
		}
		return
	}
	_, rest, _ := diverge(store.path, earlier.path)
	if store.path.excludes(earlier.path) {
		rest = distinguishing(store.path, earlier.path)
	}
	store.value, store.path = x.along(rest, store.value, earlier.value), x.union(earlier.path, store.path)
}
