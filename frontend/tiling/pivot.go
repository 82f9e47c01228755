// This file cuts a loop around the one iteration that writes what all others read, as the pivot row of Floyd and Warshall's algorithm.
// In each of the three parts the row is either only read or the only one, so it can have a buffer.

package tiling

import (
	"maps"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// findPivot returns the counter of a loop around the nest, if a store meets a fixed row only where the nest's own counter equals that. Else it is nil.
func (t *nestTiler) findPivot() *ir.Var {
	counter := t.root.position
	for _, x := range t.arrays {
		for _, f := range x.families {
			for _, g := range x.families {
				if !t.streamed[x.Array] || !f.writes || g.writes || g.index == nil || t.root.Step != 1 || len(t.root.digits) > 1 {
					continue
				}
				for d, form := range f.index {
					pivot := g.index[d].Minus(form.Minus(counter))
					v, isVar := t.variables[pivot.Last()].source.(*ir.Var)
					if isVar && t.rising[v] && pivot.Equal(poly.Variable(pivot.Last())) && !t.varies(g.index[d]) && t.meetings(f, g) != nil {
						return v
					}
				}
			}
		}
	}
	return nil
}

// aroundPivot returns copies of a loop for its iterations before a pivot, at it and after it. Nothing may need the counter afterwards.
func aroundPivot(f *ir.For, pivot *ir.Var) (parts []*ir.For) {
	edges := []ir.Expr{pivot, add(pivot, ir.Number(pivot.Scalar, 1))}
	for i := range len(edges) + 1 {
		part := ir.Block{f}.Duplicate()[0].(*ir.For)
		if i > 0 {
			part.Start = analysis.Extreme(true, f.Start, edges[i-1])
		}
		if i < len(edges) {
			part.Limit = analysis.Extreme(false, f.Limit, edges[i])
		}
		parts = append(parts, part)
	}
	return parts
}

// tileAround tiles each part of a loop. It returns false if that is not allowed, or some part has no tiles.
func (t *tiler) tileAround(f *ir.For, pivot *ir.Var, g guesses) (code ir.Block, total outcome, ok bool) {
	needed := maps.Clone(t.live.Leaving(f))
	if pivot == nil || pivot.Scalar != f.Counter.Scalar || f.Test != nil || needed[f.Counter] {
		return nil, total, false
	}
	exposed, _ := analysis.Inflow(ir.Block{f})
	maps.Copy(needed, exposed) // by the next part
	for _, part := range aroundPivot(f, pivot) {
		own, result, err := t.tileAt(part, nil, needed, g)
		if err != nil {
			return nil, total, false
		}
		code = append(code, own...)
		total.add(result, 1)
	}
	return code, total, true
}
