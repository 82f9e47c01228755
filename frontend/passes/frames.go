// This file gives each running call of a recursive function its own copy of the local arrays, as C does.
//
// Such an array gets one more dimension, which the depth of the call subscripts. The depth is a hidden argument: the
// caller stores it, and the callee takes it and leaves 0 for callers outside the cycle. So no function's
// signature changes, and nothing is left to do after a call.

package passes

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// A cycle gets as many copies as fit in frameElements, within these bounds.
const (
	frameElements = 1 << 18
	fewestFrames  = 32
	mostFrames    = 4096
)

// SeparateFrames finishes the translation of C, once linking has shown which functions are recursive. Unlike a pass, it changes results.
func SeparateFrames(p *ir.Program) error {
	for _, f := range p.Funcs {
		if slices.ContainsFunc(f.Locals, isPerCall) && ir.IsRecursive(p, f) {
			if err := separateCycle(p, cycleOf(p, f)); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckStoredFrames refuses a recursion that only linking closes, if it goes through a stored function with local arrays.
// Stored IR does not say which of those were static.
func CheckStoredFrames(linked *ir.Program, stored []*ir.Program) error {
	isWritableLocal := func(a *ir.Array) bool { return a.Storage == ir.Local && !a.ReadOnly }
	for _, module := range stored {
		for _, f := range module.Funcs {
			isOutside := func(g *ir.Func) bool { return !slices.Contains(module.Funcs, g) }
			if slices.ContainsFunc(f.Body.Arrays(), isWritableLocal) && slices.ContainsFunc(cycleOf(linked, f), isOutside) {
				return diag.Errorf(f.Pos, "%s has a local array, and is stored apart from a function that it is mutually recursive with", f.Name).
					WithHint("name the C files of both in one command")
			}
		}
	}
	return nil
}

func isPerCall(a *ir.Array) bool { return a.Automatic && a.Init == nil }

func separateCycle(p *ir.Program, cycle []*ir.Func) error {
	var elements int64
	for _, f := range cycle {
		for _, a := range slices.DeleteFunc(slices.Clone(f.Locals), func(a *ir.Array) bool { return !isPerCall(a) }) {
			size, known := ir.IntValue(a.Stride(-1))
			if !known {
				return diag.Errorf(f.Pos, "the length of %s depends on a parameter of the kernel, which other functions call again", a.Name).
					WithHint("call %s from a kernel of its own", f.Name)
			}
			elements += size
		}
	}
	frames := int(min(max(frameElements/max(elements, 1), fewestFrames), mostFrames))
	passed := &ir.Array{Name: ir.ArrayNames(p).Fresh("next_depth"), Elem: ir.Elem{Scalar: opgraph.I32}}
	p.Globals = append(p.Globals, passed)
	for _, f := range cycle {
		at, depth := ir.At{Pos: f.Pos}, ir.NewVar("depth", opgraph.I32)
		subscriptLocals(f, depth, frames)
		body := f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			if call, ok := s.(*ir.Call); ok && slices.Contains(cycle, p.Func(call.Callee)) {
				full := &ir.Trap{At: call.At, Message: fmt.Sprintf("the local arrays of this recursion, with the locals whose address is taken, have room for %d nested calls; make them smaller, or pass them in", frames)}
				return ir.Block{
					&ir.If{At: call.At, Cond: ir.Apply(opgraph.Eq, depth, ir.Int(frames-1)), Then: ir.Block{full}},
					&ir.Store{At: call.At, Access: ir.Access{Array: passed}, Value: ir.Apply(opgraph.Add, depth, ir.Int(1))},
					call,
				}
			}
			return ir.Block{s}
		})
		f.Body = append(ir.Block{
			&ir.Assign{At: at, Var: depth, Value: &ir.Load{Access: ir.Access{Array: passed}}},
			&ir.Store{At: at, Access: ir.Access{Array: passed}, Value: ir.Int(0)},
		}, body...)
	}
	return nil
}

// subscriptLocals replaces each of f's automatic arrays with one row of a larger array.
func subscriptLocals(f *ir.Func, depth *ir.Var, frames int) {
	views := map[*ir.Array]view{}
	for i, a := range f.Locals {
		if isPerCall(a) {
			f.Locals[i] = &ir.Array{Name: a.Name, Elem: a.Elem, Members: a.Members, Dims: append([]ir.Dim{{Len: ir.Int(frames)}}, a.Dims...)}
			views[a] = view{array: f.Locals[i], offset: ir.Apply(opgraph.Mul, depth, a.Stride(-1)), row: depth}
		}
	}
	redirect(f.Body, views)
}
