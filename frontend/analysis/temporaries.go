// This file looks through a temporary that holds the old value of a reduction.

package analysis

import (
	"slices"

	"cgramap/frontend/ir"
)

// withLoadsInPlace returns a copy of f's body in which old = x; x = old + e; has become x = x + e, if nothing else reads old.
func withLoadsInPlace(f *ir.Func) ir.Block {
	body := f.Body.Clone()
	reads := countReads(body)
	for _, result := range f.Results {
		reads[result]++
	}
	var rewrite func(ir.Block) ir.Block
	rewrite = func(b ir.Block) (result ir.Block) {
		for _, s := range b {
			for _, inner := range ir.Blocks(s) {
				*inner = rewrite(*inner)
			}
			if store, ok := s.(*ir.Store); ok {
				result = moveLoadsInto(store, result, reads)
			}
			result = append(result, s)
		}
		return result
	}
	return rewrite(body)
}

func countReads(b ir.Block) map[*ir.Var]int {
	reads := map[*ir.Var]int{}
	b.Inspect(func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			reads[v]++
		}
	})
	return reads
}

// moveLoadsInto takes from the assignments that end a block those which load the store's element for it alone.
func moveLoadsInto(store *ir.Store, before ir.Block, reads map[*ir.Var]int) ir.Block {
	old, own := &ir.Load{Access: store.Access}, countReads(ir.Block{store})
	assigned := map[ir.Expr]bool{}
	for i := len(before) - 1; i >= 0; i-- {
		assign, ok := before[i].(*ir.Assign)
		if !ok || ir.Contains(old, func(e ir.Expr) bool { return e == ir.Expr(assign.Var) }) {
			break
		}
		if !assigned[assign.Var] && own[assign.Var] > 0 && own[assign.Var] == reads[assign.Var] && ir.Equal(withoutCasts(assign.Value), old) {
			store.Value = ir.Map(store.Value, func(e ir.Expr) ir.Expr {
				if e == ir.Expr(assign.Var) {
					return assign.Value
				}
				return e
			})
			before = slices.Delete(before, i, i+1)
		}
		assigned[assign.Var] = true
	}
	return before
}
