// This file propagates constants and copies, and removes dead code and needless jumps, until no statement goes.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// Simplify propagates constants and copies, and removes the code that this leaves without effect.
func Simplify(p *ir.Program) {
	for _, f := range p.Funcs {
		simplifyFunc(f)
	}
}

func simplifyFunc(f *ir.Func) {
	for before := -1; before != f.Body.Count(); {
		before = f.Body.Count()
		f.Body = tidy(analysis.Walk(f.Body, propagate))
		live := analysis.Analyze(f)
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			if assign, ok := s.(*ir.Assign); ok && (!live.Needs(assign) || assign.Value == ir.Expr(assign.Var)) {
				return nil
			}
			return ir.Block{s}
		})
		f.Body = withoutFinalJump(f.Body, func(s ir.Stmt) bool { _, isReturn := s.(*ir.Return); return isReturn })
	}
}

func propagate(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
	if loop, ok := s.(*ir.Loop); ok {
		known = known.Inside(loop)
	}
	for _, place := range ir.Exprs(s) {
		*place = ir.Map(*place, func(e ir.Expr) ir.Expr {
			if v, ok := e.(*ir.Var); ok && analysis.IsLeaf(known.Values[v]) {
				return known.Values[v]
			}
			return e
		})
	}
	return nil, true
}

// tidy removes unreachable statements, decided branches, empty statements, and jumps to where control goes anyway.
func tidy(b ir.Block) ir.Block {
	var result ir.Block
	for _, s := range b {
		for _, inner := range ir.Blocks(s) {
			*inner = tidy(*inner)
		}
		result = append(result, tidyStatement(s)...)
		if alwaysJumps(result) {
			break
		}
	}
	return result
}

func tidyStatement(s ir.Stmt) ir.Block {
	switch s := s.(type) {
	case *ir.If:
		switch cond, decided := ir.IntValue(s.Cond); {
		case decided && cond != 0:
			return s.Then
		case decided || len(s.Then)+len(s.Else) == 0:
			return s.Else
		case len(s.Then) == 0:
			s.Cond, s.Then, s.Else = ir.Not(s.Cond), s.Else, nil
		}
	case *ir.Unchecked:
		if len(s.Body) == 0 {
			return nil
		}
	case *ir.Scope:
		s.Body = withoutFinalJump(s.Body, func(s2 ir.Stmt) bool { jump, ok := s2.(*ir.Break); return ok && jump.Label == s.Label })
		if !ir.JumpsTo(s.Body, s.Label) {
			return s.Body
		}
	case *ir.Loop:
		if ir.IsInt(s.Cond, 0) {
			return nil
		}
		s.Body = withoutFinalJump(s.Body, func(s2 ir.Stmt) bool { jump, ok := s2.(*ir.Continue); return ok && jump.Label == s.Label })
		liftTest(s)
	}
	return ir.Block{s}
}

// liftTest makes "if (c) break" at the top of an endless loop its test, where a trip count can be found.
func liftTest(loop *ir.Loop) {
	if !ir.IsInt(loop.Cond, 1) || len(loop.Body) == 0 {
		return
	}
	if first, ok := loop.Body[0].(*ir.If); ok && len(first.Then) == 1 {
		if jump, ok := first.Then[0].(*ir.Break); ok && jump.Label == loop.Label {
			loop.Cond, loop.Body = ir.Not(first.Cond), slices.Concat(first.Else, loop.Body[1:])
		}
	}
}

// alwaysJumps reports whether control never reaches the end of b.
func alwaysJumps(b ir.Block) bool {
	if len(b) == 0 {
		return false
	}
	if last, ok := b[len(b)-1].(*ir.If); ok {
		return alwaysJumps(last.Then) && alwaysJumps(last.Else)
	}
	return ir.IsJump(b[len(b)-1])
}

// withoutFinalJump removes the jumps that lead to the end of b from a place where nothing else is left to run.
func withoutFinalJump(b ir.Block, leadsToEnd func(ir.Stmt) bool) ir.Block {
	if len(b) == 0 {
		return b
	}
	switch last := b[len(b)-1].(type) {
	case *ir.If:
		last.Then, last.Else = withoutFinalJump(last.Then, leadsToEnd), withoutFinalJump(last.Else, leadsToEnd)
	case *ir.Scope:
		last.Body = withoutFinalJump(last.Body, leadsToEnd)
	default:
		if leadsToEnd(last) {
			return b[:len(b)-1]
		}
	}
	return b
}
