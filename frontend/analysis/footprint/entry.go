// This file serves a host that evaluates the ranges on a real bus, where it must not follow a pointer that the kernel leaves alone.

package footprint

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// SafeAtEntry returns the footprints without the bounds that lie behind a pointer which the kernel may never follow.
func (all Footprints) SafeAtEntry(kernel *ir.Func) Footprints {
	followed := map[string]bool{}
	noteFollowed(kernel.Body, followed)
	mayStray := func(e ir.Expr) bool {
		return e != nil && ir.Contains(e, func(e ir.Expr) bool {
			load, isLoad := e.(*ir.Load)
			return isLoad && load.Array.IsOpen() && !followed[fieldpath.Of(load.Array.Name).Root()]
		})
	}
	safe := Footprints{}
	for a, f := range all {
		if slices.ContainsFunc([]ir.Expr{f.Touched.First, f.Touched.End, f.Written.First, f.Written.End, f.Filled}, mayStray) {
			f.Touched, f.Written, f.Filled = ir.Range{}, ir.Range{}, ir.Int(0)
		}
		safe[a] = f
	}
	return safe
}

// noteFollowed adds the pointers whose first element every run of b touches.
func noteFollowed(b ir.Block, followed map[string]bool) {
	note := func(a ir.Access) {
		if ir.IsInt(a.Flat(), 0) {
			followed[fieldpath.Of(a.Array.Name).Root()] = true
		}
	}
	var visit func(e ir.Expr)
	visit = func(e ir.Expr) {
		operands := ir.Operands(e)
		if load, isLoad := e.(*ir.Load); isLoad {
			note(load.Access)
		} else if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Select {
			operands = operands[:1]
		}
		for _, operand := range operands {
			visit(operand)
		}
	}
	constants := analysis.Bindings{}
	for _, s := range b {
		for _, e := range ir.Exprs(s) {
			visit(*e)
		}
		switch s := s.(type) {
		case *ir.Store:
			note(s.Access)
		case *ir.Scope:
			noteFollowed(s.Body, followed)
		case *ir.Loop:
			if ir.IsInt(ir.Truth(constants.In(s.Cond)), 1) {
				noteFollowed(s.Body, followed)
			}
		}
		if analysis.Escape(ir.Block{s}) != nil || ir.Has[*ir.Trap](ir.Block{s}) {
			return
		}
		for _, v := range (ir.Block{s}).Assigned() {
			delete(constants, v)
		}
		if assign, isAssign := s.(*ir.Assign); isAssign {
			if literal, isLiteral := assign.Value.(*ir.Const); isLiteral {
				constants[assign.Var] = literal
			}
		}
	}
}

// MayInterleave reports whether the elements between those that the kernel writes through a pointer may be another's, unknown to the guard.
// That may be so even for restrict pointers, and the guard cannot test it if the other one has no bounds.
func (all Footprints) MayInterleave(own *ir.Array) bool {
	for other, f := range all {
		isOther := fieldpath.Of(other.Name).Root() != fieldpath.Of(own.Name).Root()
		if own.IsOpen() && isOther && f.Changes() && ir.IsInt(f.Reach.IsBounded, 0) && other.Storage == ir.Parameter && !ir.MayAlias(own, other) {
			return true
		}
	}
	return false
}
