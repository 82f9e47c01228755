// This file makes the host's own accesses safe on a real bus: none leaves its object, and none meets the DMA engine in the scratchpad.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Confine puts each access of a function's unchecked code under a test that it lies in its array's range. It leaves those to an array whose range is the zero one.
func Confine(f *ir.Func, rangeOf func(*ir.Array) ir.Range) {
	isInside := func(a ir.Access, elements int) (flat ir.Access, test ir.Expr) {
		r := rangeOf(a.Array)
		if r.First == nil {
			return a, ir.Int(1)
		}
		index := ir.Convert(a.Flat(), opgraph.I64)
		room := ir.Apply(opgraph.Smax, ir.Apply(opgraph.Sub, ir.Apply(opgraph.Sub, r.End, r.First), long(elements-1)), long(0))
		return ir.Access{Array: a.Array, Index: []ir.Expr{a.Flat()}[:min(len(a.Index), 1)]}, ir.Apply(opgraph.Ult, ir.Apply(opgraph.Sub, index, r.First), room)
	}
	for unchecked := range ir.Find[*ir.Unchecked](f.Body) {
		unchecked.Body.MapExprs(func(e ir.Expr) ir.Expr {
			load, isLoad := e.(*ir.Load)
			if !isLoad {
				return e
			}
			flat, test := isInside(load.Access, load.Type().Bits()/load.Array.Scalar.Bits())
			return ir.Select(test, load.With(flat.Array, flat.Index), ir.Number(load.Type(), 0))
		})
		unchecked.Body = unchecked.Body.Rewrite(func(s ir.Stmt) ir.Block {
			store, isStore := s.(*ir.Store)
			if !isStore {
				return ir.Block{s}
			}
			var test ir.Expr
			if store.Access, test = isInside(store.Access, 1); ir.IsInt(test, 1) {
				return ir.Block{s}
			}
			return ir.Block{&ir.If{At: store.At, Cond: test, Then: ir.Block{s}}}
		})
	}
}

// awaitBeforeAccesses has the host wait for the DMA engine just before it touches a device's copy. That costs nothing if it has waited since the last move.
func awaitBeforeAccesses(p *ir.Program) {
	for _, f := range p.Funcs {
		f.Body = withAwaits(f.Body, false)
	}
}

func withAwaits(b ir.Block, isIdle bool) (awaiting ir.Block) {
	for _, s := range b {
		touches := touchesCopy(s)
		if touches && !isIdle {
			awaiting, isIdle = append(awaiting, &ir.Await{At: ir.At{Pos: s.Position()}}), true
		}
		if await, isAwait := s.(*ir.Await); isAwait && !await.ByArray {
			isIdle = true
		}
		isIdle = isIdle && !ir.Has[*ir.Move](ir.Block{s})
		if loop, isLoop := s.(*ir.Loop); isLoop && touches && !isIdle {
			loop.Next = append(loop.Next, &ir.Await{At: loop.At})
		}
		for _, inner := range ir.Blocks(s) {
			*inner = withAwaits(*inner, isIdle)
		}
		awaiting = append(awaiting, s)
	}
	return awaiting
}

// touchesCopy reports whether a statement itself, and not one inside it, loads from a device's copy or stores to one.
func touchesCopy(s ir.Stmt) bool {
	if store, isStore := s.(*ir.Store); isStore && store.Array.Host != nil {
		return true
	}
	return slices.ContainsFunc(ir.Exprs(s), func(place *ir.Expr) bool {
		return ir.Contains(*place, func(e ir.Expr) bool { load, isLoad := e.(*ir.Load); return isLoad && load.Array.Host != nil })
	})
}
