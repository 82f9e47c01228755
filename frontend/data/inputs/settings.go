// This file finds the fields of a struct of settings, such as S->numTaps, which are generated as if they were scalar parameters.

package inputs

import (
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
)

// findIndexed returns the arrays of which some element other than the first may be used.
func findIndexed(p *ir.Program) map[holder]bool {
	var indexed []holder
	passed, funcs := &influence{data: map[holder][]holder{}}, ir.FuncsByName(p)
	note := func(a *ir.Array, subscripts ...ir.Expr) {
		for _, subscript := range subscripts {
			if !ir.IsInt(subscript, 0) {
				indexed = append(indexed, holder{array: a})
			}
		}
	}
	for _, f := range p.Funcs {
		f.Body.Inspect(func(e ir.Expr) {
			if load, ok := e.(*ir.Load); ok {
				note(load.Array, load.Index...)
			}
		})
		for store := range ir.Find[*ir.Store](f.Body) {
			note(store.Array, store.Index...)
		}
		for call := range ir.Find[*ir.Call](f.Body) {
			for i, arg := range call.Args {
				if arg.Array != nil {
					note(arg.Array, arg.Value)
					passed.flow(holder{array: funcs[call.Callee].Params[i].Array}, holder{array: arg.Array})
				}
			}
		}
	}
	return passed.sources(indexed, false)
}

// isScalar reports whether a leaf is one value: it has no dimension, or is a field of the one struct behind a pointer.
func (g *generator) isScalar(leaf *data.Leaf) bool {
	return len(leaf.Dims) == 0 || len(leaf.Dims) == 1 && leaf.IsPointer() && leaf.Root() != leaf.Name && !g.indexed[leaf.Root()]
}

// indexedRoots returns the variables that may be arrays of structs.
func indexedRoots(p *ir.Program, leaves []data.Leaf, pointers ir.Pointers) map[string]bool {
	roots, indexed := map[string]bool{}, findIndexed(p)
	for i := range leaves {
		if leaf := &leaves[i]; len(leaf.Dims) == 1 && leaf.IsPointer() && (indexed[holderOf(leaf)] || !leaf.IsOpen() && !ir.IsInt(leaf.Dims[0].Len, 1)) {
			roots[leaf.Root()] = true
		}
	}
	for _, in := range pointers.Inputs {
		roots[in.Pointee] = roots[in.Pointee] || in.Bounds != ""
	}
	return roots
}
