// This file turns local arrays whose subscripts are all constant into variables.

package passes

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
)

// scalarize turns the elements of the kernel's local arrays into variables where every subscript is a
// constant. Once calls are inlined, that covers most locals whose address was taken. It also
// replaces a load from a constant table at a constant subscript with the value, and splits the tables of pointers that are left.
func scalarize(p *ir.Program) {
	for _, f := range p.Funcs {
		f.Body.MapExprs(func(e ir.Expr) ir.Expr {
			if load, ok := e.(*ir.Load); ok && load.Array.ReadOnly && load.Array.Init != nil {
				if index, ok := constantIndex(load.Access); ok {
					return initialValue(load.Array, index)
				}
			}
			return e
		})
	}
	kernel := p.Kernel()
	if kernel == nil || ir.IsRecursive(p, kernel) {
		return
	}
	splitPointerTables(p, kernel)
	pinned := pinnedArrays(p)
	isFree := func(a *ir.Array) bool { return a.Storage == ir.Local && !pinned[a] }
	type element struct {
		array *ir.Array
		index int64
	}
	vars := map[element]*ir.Var{}
	var start ir.Block
	variable := func(a ir.Access) *ir.Var {
		index, _ := constantIndex(a)
		key := element{a.Array, index}
		if vars[key] == nil {
			vars[key] = &ir.Var{Name: a.Array.Name, Elem: a.Array.Elem}
			if len(a.Array.Dims) > 0 {
				vars[key].Name = fmt.Sprint(a.Array.Name, "_", index)
			}
			start = append(start, &ir.Assign{At: ir.At{Pos: kernel.Pos}, Var: vars[key], Value: initialValue(a.Array, index)})
		}
		return vars[key]
	}
	kernel.Body.MapExprs(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok && isFree(load.Array) {
			return variable(load.Access)
		}
		return e
	})
	kernel.Body = kernel.Body.Rewrite(func(s ir.Stmt) ir.Block {
		if store, ok := s.(*ir.Store); ok && isFree(store.Array) {
			s = &ir.Assign{At: store.At, Var: variable(store.Access), Value: store.Value}
		}
		return ir.Block{s}
	})
	kernel.Body = append(start, kernel.Body...)
	kernel.Locals, p.Globals = slices.DeleteFunc(kernel.Locals, isFree), slices.DeleteFunc(p.Globals, isFree)
}

func initialValue(a *ir.Array, index int64) ir.Expr {
	if index < int64(len(a.Init)) {
		return &ir.Const{Scalar: a.Scalar, Word: a.Init[index]}
	}
	return ir.Number(a.Scalar, 0)
}

// constantIndex returns the flat index of an access if it is a constant within the array.
func constantIndex(a ir.Access) (int64, bool) {
	index, known := ir.IntValue(a.Flat())
	if !known || a.Array.IsOpen() {
		return 0, false
	}
	size, _ := ir.IntValue(a.Array.Stride(-1))
	return index, index >= 0 && index < size
}

// pinnedArrays returns the arrays that must stay in memory.
func pinnedArrays(p *ir.Program) map[*ir.Array]bool {
	pinned := map[*ir.Array]bool{}
	pinUnlessConstant := func(a ir.Access) {
		_, constant := constantIndex(a)
		pinned[a.Array] = pinned[a.Array] || !constant
	}
	for _, f := range p.Funcs {
		if f.Name != p.Entry {
			for _, a := range f.Body.Arrays() {
				pinned[a] = true
			}
		}
	}
	body := p.Kernel().Body
	body.Inspect(func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Load:
			pinUnlessConstant(e.Access)
		case *ir.Origin:
			pinned[e.Array] = true
		}
	})
	for s := range body.All() {
		if store, ok := s.(*ir.Store); ok {
			pinUnlessConstant(store.Access)
			pinned[store.Array] = pinned[store.Array] || store.Array.Lasts
			continue
		}
		for _, a := range ir.ArrayPlaces(s) {
			pinned[*a] = true
		}
	}
	return pinned
}
