// This file finds the loads that need not be repeated. Like a C compiler, and unlike the rest of the front end,
// it must take two pointers to overlap unless their types or restrict rule that out.

package baseline

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// mostRemembered bounds the accesses whose values are at hand.
const mostRemembered = 48

// access is a load or a store.
type access struct {
	array   *ir.Array
	address form // in bytes
	at      place
	value   *value
	// isEarly marks a load that no store of its loop's iteration may have preceded.
	isEarly bool
}

// view is an array as an inlined function sees it: the caller's, from some element on.
type view struct {
	array *ir.Array
	start form
}

func (w *walker) viewOf(a *ir.Array) view {
	if v, isPassed := w.views[a]; isPassed {
		return v
	}
	return view{array: a}
}

// object returns the address of the C object that holds an array.
func (w *walker) object(a *ir.Array) *value {
	key := objectKey{fieldpath.Of(a.Name).Root(), a.Storage}
	if w.objects[key] == nil {
		w.objects[key] = w.newValue(given, opgraph.I32, w.entry)
	}
	return w.objects[key]
}

type objectKey struct {
	name    string
	storage ir.Storage
}

func (w *walker) locate(a ir.Access) *access {
	v, layout := w.viewOf(a.Array), a.Array.Layout()
	address := analysis.Multiple(w.object(v.array), 1).Offset(int64(v.array.Layout().Offset))
	address = address.Plus(v.start, int64(v.array.Layout().Levels[0].Stride))
	// A subscript's step is that of the level which its least digit falls in.
	level, digits, flat := len(layout.Levels)-1, int64(1), w.number(0)
	if len(a.Index) != len(a.Array.Dims) {
		level = 0
	}
	for dim, index := range a.Index {
		if dim > 0 {
			flat = w.apply(w.at, opgraph.Mul, flat, w.expr(a.Array.Dims[dim].Len))
		}
		flat = w.apply(w.at, opgraph.Add, flat, w.expr(index))
	}
	if level == 0 {
		return &access{array: v.array, address: address.Plus(flat.sum, int64(layout.Levels[0].Stride)), at: w.at}
	}
	for dim, index := range slices.Backward(a.Index) {
		if level > 0 && digits >= int64(layout.Levels[level].Count) {
			level, digits = level-1, 1
		}
		address = address.Plus(w.expr(index).sum, digits*int64(layout.Levels[level].Stride))
		if length, isConstant := ir.IntValue(a.Array.Dims[dim].Len); isConstant {
			digits *= length
		}
	}
	return &access{array: v.array, address: address, at: w.at}
}

// mayOverlap reports whether a compiler must allow for a store to one array changing the other.
func mayOverlap(stored, read *ir.Array) bool {
	isOpaque := func(a *ir.Array) bool { return a.Storage == ir.Parameter }
	isPrivate := func(a *ir.Array) bool { return a.Restrict || a.Storage == ir.Local || a.ReadOnly && !isOpaque(a) }
	isByte := func(a *ir.Array) bool { return a.Scalar.Size() == 1 }
	switch {
	case stored == read:
		return true
	case isPrivate(stored), isPrivate(read), !isOpaque(stored) && !isOpaque(read):
		return false
	case len(stored.Members) > 0 && len(read.Members) > 0:
		return slices.Equal(fieldpath.Of(stored.Name).Fields(), fieldpath.Of(read.Name).Fields())
	}
	return isByte(stored) || isByte(read) || stored.Scalar.Size() == read.Scalar.Size() && stored.Scalar.IsFloat() == read.Scalar.IsFloat()
}

// mayChange reports whether a store may change what another access has moved.
func (a *access) mayChange(other *access) bool {
	if gap, isConstant := a.address.Gap(other.address); isConstant {
		return gap == 0
	}
	return mayOverlap(a.array, other.array)
}

func mayChangeAny(stored []*ir.Array, read *ir.Array) bool {
	return slices.ContainsFunc(stored, func(a *ir.Array) bool { return mayOverlap(a, read) })
}

// recall returns the access among some that has the value at an address, or nil.
func recall(known []*access, array *ir.Array, address form) *access {
	for _, a := range slices.Backward(known) {
		if a.array == array && a.address.Equal(address) {
			return a
		}
	}
	return nil
}

func (w *walker) remember(a *access) {
	w.known = append(slices.Clone(w.known[max(len(w.known)-mostRemembered, 0):]), a)
}

// forget drops what stores to some arrays may change.
func (w *walker) forget(stored []*ir.Array) {
	w.known = slices.DeleteFunc(slices.Clone(w.known), func(a *access) bool { return mayChangeAny(stored, a.array) })
}

func (w *walker) load(e *ir.Load) *value {
	a := w.locate(e.Access)
	if earlier := recall(w.known, a.array, a.address); earlier != nil {
		return earlier.value
	}
	if gap, isConstant := a.address.Gap(analysis.Multiple(w.object(a.array), 1)); isConstant && a.array.ReadOnly && a.array.Storage != ir.Parameter && len(a.array.Members) == 0 {
		if i := gap / int64(a.array.Scalar.Size()); i >= 0 && i < int64(len(a.array.Init)) {
			return w.constant(a.array.Scalar, a.array.Init[i])
		}
	}
	// A load through a pointer could fault, so it leaves only a loop in whose every iteration it runs.
	from := w.at.scope
	a.at = w.at.hoisted(func(l *loop) bool {
		isSure := from == l.body || a.array.Storage != ir.Parameter
		from = l.before.scope
		return isSure && !l.changesAny(a.address) && !mayChangeAny(l.stored, a.array)
	})
	a.value = w.newValue(loaded, e.Type(), a.at)
	a.value.access = a
	if l := a.at.loop; l != nil {
		a.isEarly = a.at.scope == l.body && !slices.ContainsFunc(w.stores[max(l.firstStore, len(w.stores)-mostRemembered):], func(s *access) bool { return s.mayChange(a) })
		l.accesses = append(l.accesses, a)
	}
	w.remember(a)
	return a.value
}

func (w *walker) store(s *ir.Store) {
	a := w.locate(s.Access)
	a.value = w.expr(s.Value)
	w.known = slices.DeleteFunc(slices.Clone(w.known), a.mayChange)
	w.remember(a)
	w.stores = append(w.stores, a)
	if l := a.at.loop; l != nil {
		l.accesses = append(l.accesses, a)
	}
}

// isPromoted reports whether an access is to an element that its loop keeps in a register, since nothing else there may touch it.
func (a *access) isPromoted() bool {
	l := a.at.loop
	if l == nil || !l.isInnermost || l.hasCalls || len(l.accesses) > mostRemembered || l.changesAny(a.address) || !slices.Contains(l.stored, a.array) {
		return false
	}
	return !slices.ContainsFunc(l.accesses, func(other *access) bool { return !other.address.Equal(a.address) && a.mayChange(other) })
}

// source returns the access of the iteration before that leaves a load's value in a register, or nil.
func (a *access) source() *access {
	l := a.at.loop
	if !a.isEarly {
		return nil
	}
	step, isConstant := l.constantStep(a.address)
	if !isConstant {
		return nil
	}
	return recall(l.knownAtEnd, a.array, a.address.Offset(step))
}
