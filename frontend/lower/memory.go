// This file keeps an iteration's accesses few. A load takes its value from an earlier access to its element, two stores to one
// element become one, and an element whose address never changes becomes a variable. Each holds only if no other access may interfere.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// location is an element, by the subscripts that the source gives and by its flat address.
type location struct {
	array      *ir.Array
	subscripts []sum
	address    sum
}

func (l location) same(other location) bool {
	return l.array == other.array && slices.EqualFunc(l.subscripts, other.subscripts, slices.Equal)
}

func (l location) varies() bool { return slices.ContainsFunc(l.subscripts, sum.varies) }

// access is a load or a store on the array. A load has no path: it cannot fault, so it runs in every
// iteration, which keeps its condition off the critical path and lets all branches share it.
type access struct {
	location
	isStore bool
	value   *value // stored or loaded
	path    path
	line    int
}

// cell is an element at an invariant address that nothing else in the loop can touch.
// It is a variable during the loop: the host loads it before and, if it is written, stores it after.
type cell struct {
	location
	variable *ir.Var
}

func (x *execution) locate(a ir.Access, s *state) location {
	l := location{array: a.Array}
	address := x.int(0)
	for dim, index := range a.Index {
		subscript := x.convert(x.eval(index, s), opgraph.I32)
		if dim > 0 {
			address = x.apply(opgraph.Mul, address, x.eval(a.Array.Dims[dim].Len, nil))
		}
		address = x.apply(opgraph.Add, address, subscript)
		l.subscripts = append(l.subscripts, x.sumOf(subscript))
	}
	l.address = x.sumOf(address)
	return l
}

func (x *execution) loadOnHost(l location) *value {
	subscripts := make([]*value, len(l.subscripts))
	for i, subscript := range l.subscripts {
		subscripts[i] = x.valueOf(subscript)
	}
	return x.ofArray(hostLoad, l.array.Scalar, l.array, subscripts...)
}

func (x *execution) cellAt(l location) *cell {
	if i := slices.IndexFunc(x.cells, func(c *cell) bool { return c.same(l) }); i >= 0 {
		return x.cells[i]
	}
	return nil
}

func (x *execution) load(l location, s *state) *value {
	if !l.varies() && !x.stored[l.array] {
		return x.loadOnHost(l)
	}
	if c := x.cellAt(l); c != nil {
		return x.read(c.variable, s)
	}
	x.touched = append(x.touched, &access{location: l})
	return x.contents(l, s.path)
}

// contents returns what an element holds now, on a path. It takes that from the earlier
// loads and stores of this iteration where it can, and otherwise adds a load.
func (x *execution) contents(l location, now path) *value {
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
		x.made++
		older = &value{identity: typed(loaded, l.array.Scalar), id: x.made, varies: true}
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
func (x *execution) store(l location, stored *value, s *state) {
	if c := x.cellAt(l); c != nil {
		s.values[c.variable] = stored
		return
	}
	store := &access{location: l, isStore: true, value: stored, path: s.path, line: x.line}
	x.touched = append(x.touched, store)
	for i, a := range slices.Backward(x.accesses) {
		if a.isStore && a.same(l) {
			_, rest, _ := diverge(store.path, a.path)
			if store.path.excludes(a.path) {
				rest = telling(store.path, a.path)
			}
			store.value, store.path = x.along(rest, store.value, a.value), x.union(a.path, store.path)
			x.accesses = slices.Delete(x.accesses, i, i+1)
		} else if a.array == l.array && x.mayCoincide(a.location, l) {
			break
		}
	}
	x.accesses = append(x.accesses, store)
}

func (x *execution) findCells() (found bool) {
	var distinct []access // isStore if any access to the location is one
	index := map[string]int{}
	for _, a := range x.touched {
		key := string(appendSums([]byte(a.array.Name+" "), a.subscripts...))
		if _, seen := index[key]; !seen {
			index[key], distinct = len(distinct), append(distinct, *a)
		}
		distinct[index[key]].isStore = distinct[index[key]].isStore || a.isStore
	}
	for i, a := range distinct {
		interferes := func(b access) bool {
			return b.array == a.array && (a.isStore || b.isStore) && x.mayCoincide(a.location, b.location)
		}
		if a.varies() || slices.ContainsFunc(distinct[:i], interferes) || slices.ContainsFunc(distinct[i+1:], interferes) {
			continue
		}
		c := &cell{a.location, ir.NewVar(a.array.Name, a.array.Scalar)}
		x.cells, x.initials[c.variable], found = append(x.cells, c), x.loadOnHost(a.location), true
		if a.isStore {
			x.changing = append(x.changing, c.variable)
		}
	}
	return found
}
