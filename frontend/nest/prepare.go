// This file takes out of the way what only hides a loop's form.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// testFirst makes counted loops of those that assign before they test, as one does with i-- > 0 or an inlined call in its test.
func testFirst(f *ir.Func) {
	liveness := analysis.Analyze(f)
	f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
		loop, ok := s.(*ir.Loop)
		if !ok {
			return ir.Block{s}
		}
		head, leaves := exitOf(loop)
		if leaves == nil {
			return ir.Block{s}
		}
		turned := *loop
		turned.Cond, turned.Body = ir.Not(leaves), slices.Concat(head, loop.Body[len(head)+1:])
		if analysis.AsFor(&turned) == nil {
			return ir.Block{s}
		}
		if needed := liveness.Leaving(loop); slices.ContainsFunc(head.Assigned(), func(v *ir.Var) bool { return needed[v] }) {
			return append(ir.Block{&turned}, head.Clone()...)
		}
		return ir.Block{&turned}
	})
}

// exitOf returns the assignments that lead a loop, and the condition that then leaves it, stated in the values before them.
func exitOf(loop *ir.Loop) (head ir.Block, leaves ir.Expr) {
	written, cond := analysis.LeadingExit(loop)
	values := analysis.Bindings{}
	for _, s := range written {
		assign := s.(*ir.Assign)
		value := values.In(assign.Value)
		if analysis.Size(value) >= analysis.LargestFollowed {
			return nil, nil
		}
		values[assign.Var] = value
		if analysis.EffectsOf(head).Leaves(value) { // so that the step of t = i - 1; i = t shows
			s = &ir.Assign{At: assign.At, Var: assign.Var, Value: value}
		}
		head = append(head, s)
	}
	return head, values.In(cond)
}

// sinkTemporaries puts its value in the place of each variable that only names something for inner loops, such as
// a row's offset. It works on the loops that have another within depth, so that these can change places.
func sinkTemporaries(s ir.Stmt, depth int, liveness *analysis.Liveness) {
	loop, isCounted := s.(*ir.For)
	if depth < 2 || !isCounted || !slices.ContainsFunc(loop.Body, isLoop) {
		return
	}
	exposed, _ := analysis.Inflow(loop.Body)
	needed := liveness.Leaving(loop)
	for i := 0; i < len(loop.Body); i++ {
		assign, ok := loop.Body[i].(*ir.Assign)
		if !ok || exposed[assign.Var] || needed[assign.Var] || analysis.Size(assign.Value) >= analysis.LargestFollowed {
			continue
		}
		rest := loop.Body[i+1:]
		if later := analysis.EffectsOf(rest); later.Assigns[assign.Var] || !later.Leaves(assign.Value) {
			continue
		}
		substitute(rest, assign.Var, assign.Value)
		loop.Body = slices.Concat(loop.Body[:i], rest)
		i--
	}
	for _, inner := range loop.Body {
		sinkTemporaries(inner, depth-1, liveness)
	}
}

// doubtPointers has [analysis.MayFault] doubt even a pointer's first element, until restore is called.
func doubtPointers(f *ir.Func) (restore func()) {
	doubted, original := map[*ir.Array]*ir.Array{}, map[*ir.Array]*ir.Array{}
	for _, a := range f.Body.Arrays() {
		if a.IsOpen() {
			other := new(*a)
			other.MayBeEmpty, doubted[a], original[other] = true, other, a
		}
	}
	ir.ReplaceArrays(f.Body, doubted)
	return func() { ir.ReplaceArrays(f.Body, original) }
}
