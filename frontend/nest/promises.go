// This file keeps a loop's promises only as far as they stay true of what a transformation makes of it.

package nest

import (
	"slices"

	"cgramap/frontend/ir"
)

func promisesOf(s ir.Stmt) *[]*ir.Promise {
	switch s := s.(type) {
	case *ir.For:
		return &s.Promises
	case *ir.Loop:
		return &s.Promises
	}
	return nil
}

// revisePromises prepares the loops that a transformation is about to change. Unrolling sees to its own.
func revisePromises(d Directive, target site) {
	changed := ir.Block{target.stmt()}
	switch d.Transformation.(type) {
	case Unroll, Split, Specialize:
		return
	case Fuse, Together:
		following := (*target.block)[target.index+1:]
		changed = append(changed, following[:slices.IndexFunc(following, isLoop)+1]...)
	}
	for s := range changed.All() {
		if promises := promisesOf(s); promises != nil {
			*promises = nil
		}
	}
}

// unrolledPromises returns what is left of a loop's promises once an iteration is several copies of its statements.
func unrolledPromises(promises []*ir.Promise, iteration ir.Block) (left []*ir.Promise) {
	if len(promises) == 0 || hasLoop(iteration) || ir.Has[*ir.Call](iteration) {
		return nil
	}
	stored, loadedLater := map[*ir.Array]bool{}, map[*ir.Array]bool{}
	for _, u := range usesIn(iteration) {
		loadedLater[u.Array] = loadedLater[u.Array] || !u.writes && stored[u.Array]
		stored[u.Array] = stored[u.Array] || u.writes
	}
	for _, p := range promises {
		if p.Within > 0 || !slices.Contains(p.Kinds, ir.ReadAfterWrite) {
			continue
		}
		arrays := slices.DeleteFunc(iteration.Arrays(), func(a *ir.Array) bool { return !p.Covers(a) || loadedLater[a] && !p.IsUnrolled })
		left = append(left, &ir.Promise{At: p.At, Arrays: arrays, Kinds: []ir.DependenceKind{ir.ReadAfterWrite}, IsUnrolled: true})
	}
	return left
}
