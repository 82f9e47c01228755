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
		if !ok || !ir.IsInt(loop.Cond, 1) {
			return ir.Block{s}
		}
		head, leaves := exitOf(loop)
		if leaves == nil {
			return ir.Block{s}
		}
		turned := *loop
		turned.Cond, turned.Body = ir.Not(leaves), slices.Concat(head, loop.Body[len(head)+1:])
		if recognise(&turned) == nil {
			return ir.Block{s}
		}
		if needed := liveness.Leaving(loop); slices.ContainsFunc(head.Assigned(), func(v *ir.Var) bool { return needed[v] }) {
			return append(ir.Block{&turned}, head.Clone()...)
		}
		return ir.Block{&turned}
	})
}

// exitOf matches a body that starts with assignments and a test that leaves. It states that test in the values before them.
func exitOf(loop *ir.Loop) (head ir.Block, leaves ir.Expr) {
	values := bindings{}
	for _, s := range loop.Body {
		if assign, ok := s.(*ir.Assign); ok && size(values.in(assign.Value)) < largestFollowed {
			value := values.in(assign.Value)
			if values[assign.Var] = value; effectsOf(head).leaves(value) { // so that the step of t = i - 1; i = t shows
				s = &ir.Assign{At: assign.At, Var: assign.Var, Value: value}
			}
			head = append(head, s)
			continue
		}
		if test, ok := s.(*ir.If); ok && len(test.Then) == 1 && len(test.Else) == 0 {
			if jump, ok := test.Then[0].(*ir.Break); ok && jump.Label == loop.Label {
				return head, values.in(test.Cond)
			}
		}
		break
	}
	return nil, nil
}

// sinkTemporaries puts its value in the place of each variable that only names something for inner loops, such as
// a row's offset. It works on the loops that have another within depth, so that these can change places.
func sinkTemporaries(s ir.Stmt, depth int, liveness *analysis.Liveness) {
	loop, _ := loopIn(s)
	if depth < 2 || asCounted(s) == nil || !slices.ContainsFunc(loop.Body, isLoop) {
		return
	}
	exposed, _ := inflow(loop.Body)
	needed := liveness.Leaving(loop)
	for i := 0; i < len(loop.Body); i++ {
		assign, ok := loop.Body[i].(*ir.Assign)
		if !ok || exposed[assign.Var] || needed[assign.Var] || size(assign.Value) >= largestFollowed {
			continue
		}
		rest := loop.Body[i+1:]
		if later := effectsOf(rest); later.assigns[assign.Var] || !later.leaves(assign.Value) {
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
