// This file fits a copy of a function's body to its new place, with other variables, labels and arrays.

package passes

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func substitute(e ir.Expr, values map[*ir.Var]ir.Expr) ir.Expr {
	return ir.Map(e, func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && values[v] != nil {
			return values[v]
		}
		return e
	})
}

// sameRows reports whether a parameter's subscripts mean the same in the array that is passed for it.
func sameRows(param, actual *ir.Array, arguments map[*ir.Var]ir.Expr) bool {
	return len(param.Dims) == len(actual.Dims) && slices.EqualFunc(param.Dims[1:], actual.Dims[1:], func(p, a ir.Dim) bool {
		return ir.Equal(substitute(p.Len, arguments), a.Len)
	})
}

// view is an array from some element on.
type view struct {
	array           *ir.Array
	offset          ir.Expr
	keepsSubscripts bool
	row             ir.Expr // if set, the view is this whole row of the array
}

func (v view) access(a ir.Access) ir.Access {
	if v.keepsSubscripts {
		return ir.Access{Array: v.array, Index: a.Index}
	}
	if v.row != nil && len(a.Index) == len(a.Array.Dims) {
		return ir.Access{Array: v.array, Index: append([]ir.Expr{v.row}, a.Index...)}
	}
	return ir.Access{Array: v.array, Index: []ir.Expr{ir.Apply(opgraph.Add, v.offset, a.Flat())}}
}

// redirect makes b use views in place of some arrays.
func redirect(b ir.Block, views map[*ir.Array]view) {
	ir.RedirectPromises(b, func(a *ir.Array) *ir.Array { return views[a].array })
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok && views[load.Array].array != nil {
			return &ir.Load{Access: views[load.Array].access(load.Access)}
		}
		if origin, ok := e.(*ir.Origin); ok && views[origin.Array].array != nil {
			return ir.Apply(opgraph.Add, &ir.Origin{Array: views[origin.Array].array}, views[origin.Array].offset)
		}
		return e
	})
	for store := range ir.Find[*ir.Store](b) {
		if v, ok := views[store.Array]; ok {
			store.Access = v.access(store.Access)
		}
	}
	for call := range ir.Find[*ir.Call](b) {
		for i, arg := range call.Args {
			if v, ok := views[arg.Array]; ok {
				call.Args[i] = ir.Arg{Array: v.array, Value: ir.Apply(opgraph.Add, v.offset, arg.Value)}
			}
		}
	}
}

func renameVars(b ir.Block, renamed map[*ir.Var]*ir.Var) {
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && renamed[v] != nil {
			return renamed[v]
		}
		return e
	})
	for s := range b.All() {
		for _, target := range ir.Targets(s) {
			if renamed[*target] != nil {
				*target = renamed[*target]
			}
		}
	}
}
