// This file gives the device its own copies of the arrays that the loops touch, and the transfers that fill and empty them.

package lower

import (
	"slices"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
)

// AddTransfers moves the arrays that the graphs touch to the device, for the host's own accesses too. At the kernel's entry it copies
// in what may be read, and what may be copied out without having been written. At its end it copies out what may have been written.
// The kernel must not call itself. An array without a footprint is one that a pass made, and writes before it reads.
func AddTransfers(p *ir.Program, arrays []*ir.Array, footprints footprint.Footprints) {
	onDevice := map[*ir.Array]bool{}
	for _, a := range arrays {
		onDevice[a] = true
	}
	kernel, copies := p.Kernel(), map[*ir.Array]*ir.Array{}
	at := ir.At{Pos: kernel.Pos}
	var in, out ir.Block
	for _, f := range p.Funcs {
		declared := f.Locals
		if f == kernel {
			declared = slices.Concat(f.Arrays(), p.Globals)
		}
		for _, a := range declared {
			if !onDevice[a] {
				continue
			}
			copies[a] = ir.DeviceCopy(a)
			kernel.Device = append(kernel.Device, copies[a])
			use, isKnown := footprints[a]
			isResult := use.Changes() && outlivesCall(a)
			if (use.NeedsOld() || isResult) && !ir.IsInt(use.Filled, 1) || !isKnown && a.Init != nil {
				needed := use.Touched
				if needed.First != nil {
					needed.End = ir.Select(use.Filled, needed.First, needed.End)
				}
				in = append(in, &ir.Transfer{At: at, Array: copies[a], Range: needed})
			}
			if isResult {
				out = append(out, &ir.Transfer{At: at, Array: copies[a], Range: use.Written, Out: true})
			}
		}
	}
	moveToDevice(p, copies)
	if len(out) > 0 {
		kernel.Body = withEpilogue(kernel.Body, out)
	}
	kernel.Body = slices.Concat(in, kernel.Body)
}

// outlivesCall reports whether the caller, or the kernel's next call, sees what the kernel leaves in an array.
func outlivesCall(a *ir.Array) bool { return a.Storage != ir.Local || a.Lasts }

func moveToDevice(p *ir.Program, copies map[*ir.Array]*ir.Array) {
	for _, f := range p.Funcs {
		visible := copies
		if f.Name != p.Entry {
			// Its parameters are views of what the caller passes. The kernel transfers its local arrays, and so must see them.
			visible = map[*ir.Array]*ir.Array{}
			for a, c := range copies {
				if a.Storage != ir.Parameter {
					visible[a] = c
				}
			}
			p.Globals, f.Locals = append(p.Globals, f.Locals...), nil
		}
		ir.ReplaceArrays(f.Body, visible)
	}
}

// withEpilogue returns a body that runs last whichever way it returns.
func withEpilogue(body, last ir.Block) ir.Block {
	end := &ir.Label{Name: "kernel"}
	body = ir.ReturningTo(body, end)
	if ir.JumpsTo(body, end) {
		body = ir.Block{&ir.Scope{At: ir.At{Pos: last[0].Position()}, Label: end, Body: body}}
	}
	return slices.Concat(body, last)
}

// HoistRanges evaluates the ranges of the kernel's guard and transfers at its entry, where their variables still have the values
// that they speak of. What several of them share is evaluated once.
func HoistRanges(kernel *ir.Func) {
	var places []*ir.Expr
	for _, s := range kernel.Body {
		switch s.(type) {
		case *ir.Guard, *ir.Transfer:
			places = append(places, ir.Exprs(s)...)
		}
	}
	uses := map[string]int{}
	var count func(e ir.Expr)
	count = func(e ir.Expr) {
		key := ir.Describe(e)
		uses[key]++
		if op, isOp := e.(*ir.Op); isOp && uses[key] == 1 {
			for _, arg := range op.Args {
				count(arg)
			}
		}
	}
	for _, place := range places {
		count(*place)
	}
	h := &hoister{at: ir.At{Pos: kernel.Pos}, uses: uses, values: map[string]*ir.Var{}}
	for _, place := range places {
		*place = h.hoist(*place, true)
	}
	if len(h.block) > 0 {
		kernel.Body = slices.Insert(kernel.Body, 0, ir.Stmt(&ir.Unchecked{At: h.at, Body: h.block}))
	}
}

type hoister struct {
	at     ir.At
	uses   map[string]int // by an expression's text
	values map[string]*ir.Var
	block  ir.Block
}

// hoist returns e with variables for its shared parts, and with isEnd for the whole of it.
func (h *hoister) hoist(e ir.Expr, isEnd bool) ir.Expr {
	key := ir.Describe(e)
	if known := h.values[key]; known != nil {
		return known
	}
	switch source := e.(type) {
	case *ir.Const:
		return e
	case *ir.Var:
		if !isEnd {
			return e
		}
	case *ir.Op:
		args := make([]ir.Expr, len(source.Args))
		for i, arg := range source.Args {
			args[i] = h.hoist(arg, false)
		}
		e = &ir.Op{Code: source.Code, Form: source.Form, Args: args}
	}
	if !isEnd && h.uses[key] == 1 {
		return e
	}
	h.values[key] = ir.NewVar("bound", e.Type())
	h.block = append(h.block, &ir.Assign{At: h.at, Var: h.values[key], Value: e})
	return h.values[key]
}
