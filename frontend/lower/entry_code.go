// This file evaluates expressions at the kernel's entry, each operation once.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// entryCode is assignments that run before all else, while the parameters still have the caller's values.
type entryCode struct {
	at       ir.At
	block    ir.Block
	assigned []*ir.Var // by the kernel
}

func newEntryCode(kernel *ir.Func) entryCode {
	return entryCode{at: ir.At{Pos: kernel.Pos}, assigned: kernel.Body.Assigned()}
}

// let returns a literal or a variable that has e's value from then on.
func (c *entryCode) let(e ir.Expr) ir.Expr {
	switch source := e.(type) {
	case *ir.Const:
		return e
	case *ir.Var:
		if !slices.Contains(c.assigned, source) {
			return e
		}
	case *ir.Op:
		args := slices.Clone(source.Args)
		for i, arg := range args {
			if source.Code != opgraph.Select || i == 0 || !ir.ReadsMemory(arg) { // a load stays under its condition
				args[i] = c.let(arg)
			}
		}
		op := source.With(args)
		if e = ir.Fold(op); e != ir.Expr(op) {
			return c.let(e)
		}
	}
	for _, s := range c.block {
		if known := s.(*ir.Assign); ir.Equal(known.Value, e) {
			return known.Var
		}
	}
	v := ir.NewVar("bound", e.Type())
	c.block = append(c.block, &ir.Assign{At: c.at, Var: v, Value: e})
	return v
}

// Complete puts the layout at the start of a kernel that has its guard, without what nothing reads.
func (r Residency) Complete(kernel *ir.Func) {
	isRead := map[ir.Expr]bool{}
	note := func(e ir.Expr) { isRead[e] = true }
	kernel.Body.Inspect(note)
	for i, s := range slices.Backward(r.layOut.Body) {
		if assign := s.(*ir.Assign); isRead[assign.Var] {
			ir.Inspect(assign.Value, note)
		} else {
			r.layOut.Body = slices.Delete(r.layOut.Body, i, i+1)
		}
	}
	if len(r.layOut.Body) > 0 {
		kernel.Body = slices.Insert(kernel.Body, 0, ir.Stmt(r.layOut))
	}
}
