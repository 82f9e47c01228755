// This file unrolls short loops that are not counted, since they may end early, as a search does.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// mostTrips returns the iterations that constant bounds allow a short loop, or Unknown. Before is the statements that precede it in its block.
func mostTrips(loop *ir.Loop, before ir.Block) int64 {
	const short, farFromWrapping = 32, 1 << 30
	turned := *loop
	if head, leaves := exitOf(loop); leaves != nil {
		turned.Cond, turned.Body = ir.Not(leaves), slices.Concat(head, loop.Body[len(head)+1:])
	}
	body := analysis.Iteration(&turned).Rewrite(func(s ir.Stmt) ir.Block {
		if ir.IsJump(s) {
			return nil
		}
		return ir.Block{s}
	})
	isModest := func(e ir.Expr) bool {
		n, isConstant := ir.IntValue(e)
		return isConstant && n < farFromWrapping && n > -farFromWrapping && (e.Type().IsSigned() || n >= 0)
	}
	for _, test := range analysis.Conjuncts(turned.Cond) {
		f := analysis.AsFor(&ir.Loop{Label: loop.Label, Cond: test, Body: body})
		if f == nil || f.Test != nil || !f.Counter.Scalar.IsSigned() && f.Step < -1 {
			continue
		}
		analysis.TakeStart(f, slices.Clone(before))
		if trips, _ := asCounted(f).constantTrips(); isModest(f.Start) && isModest(f.Limit) && trips > 0 && trips <= short {
			return trips
		}
	}
	return Unknown
}

// straightWithTests returns the iterations of a loop that has at most so many, each behind the loop's test.
func straightWithTests(loop *ir.Loop, trips int64) (ir.Block, error) {
	if err := checkCopies(loop.Body, trips); err != nil {
		return nil, err
	}
	scope := &ir.Scope{At: loop.At, Label: loop.Label}
	for range trips {
		scope.Body = slices.Concat(scope.Body, when(ir.Not(loop.Cond), ir.Block{&ir.Break{At: loop.At, Label: loop.Label}}), analysis.Iteration(loop))
	}
	if head, leaves := exitOf(loop); leaves != nil {
		scope.Body = append(scope.Body, head.Clone()...)
	}
	return ir.Block{scope}, nil
}
