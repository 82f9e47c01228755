// A result must not depend on when the kernel runs. This file finds all that depends on a timer, by a taint analysis that
// ignores the order of statements and tells no two calls of a function apart, and removes it unless that would change a result.

package passes

import (
	"cmp"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// clockFunction is what the C library's timers call. Nothing defines it.
const clockFunction = "__cgramap_clock"

// timing holds, for each variable and array whose value depends on a timer, the call of one such timer.
type timing struct {
	funcs  map[string]*ir.Func
	vars   map[*ir.Var]*ir.Call
	arrays map[*ir.Array]*ir.Call
	grew   bool
}

// RemoveTimers removes from a linked program the calls of timers, and all that is computed from them. It refuses a timer whose value reaches a result.
func RemoveTimers(p *ir.Program) error {
	if !slices.Contains(ir.Undefined(p), clockFunction) {
		return nil
	}
	t := &timing{funcs: ir.FuncsByName(p), vars: map[*ir.Var]*ir.Call{}, arrays: map[*ir.Array]*ir.Call{}, grew: true}
	for t.grew {
		t.grew = false
		for _, f := range p.Funcs {
			t.spread(f.Body, nil)
		}
	}
	for _, a := range p.Globals { // no caller can read such a stopwatch, so it is no result
		if t.arrays[a] != nil && !p.Module && (a.Storage == ir.Static || p.Entry == "main") {
			a.Storage, a.Lasts = ir.Local, true
		}
	}
	for _, f := range p.Funcs {
		if err := cmp.Or(t.checkResults(p, f), t.checkControl(f.Body, nil)); err != nil {
			return err
		}
	}
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(t.remove)
	}
	return nil
}

// timerIn returns a timer that an expression depends on, or nil.
func (t *timing) timerIn(e ir.Expr) (timer *ir.Call) {
	ir.Inspect(e, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Var:
			timer = cmp.Or(timer, t.vars[e])
		case *ir.Load:
			timer = cmp.Or(timer, t.arrays[e.Array])
		}
	})
	return timer
}

// timerOf returns a timer that decides what a statement other than a call does, or nil.
func (t *timing) timerOf(s ir.Stmt) (timer *ir.Call) {
	if _, isCall := s.(*ir.Call); !isCall {
		for _, e := range ir.Exprs(s) {
			timer = cmp.Or(timer, t.timerIn(*e))
		}
	}
	return timer
}

func taint[K comparable](t *timing, timers map[K]*ir.Call, key K, timer *ir.Call) {
	if timer != nil && timers[key] == nil {
		timers[key], t.grew = timer, true
	}
}

// spread taints what a block assigns. control is a timer that decides whether the block runs, or nil.
func (t *timing) spread(b ir.Block, control *ir.Call) {
	for _, s := range b {
		timer := cmp.Or(control, t.timerOf(s))
		switch s := s.(type) {
		case *ir.Assign:
			taint(t, t.vars, s.Var, timer)
		case *ir.Store:
			taint(t, t.arrays, s.Array, timer)
		case *ir.Call:
			t.spreadThrough(s)
		}
		for _, inner := range ir.Blocks(s) {
			t.spread(*inner, timer)
		}
	}
}

func (t *timing) spreadThrough(call *ir.Call) {
	callee := t.funcs[call.Callee]
	if call.Callee == clockFunction {
		taint(t, t.vars, call.Results[0], call)
	}
	if callee == nil {
		return
	}
	for i, arg := range call.Args {
		if param := callee.Params[i]; arg.Array == nil {
			taint(t, t.vars, param.Var, t.timerIn(arg.Value))
		} else {
			taint(t, t.arrays, param.Array, t.arrays[arg.Array])
			taint(t, t.arrays, arg.Array, t.arrays[param.Array])
		}
	}
	for i, result := range call.Results {
		taint(t, t.vars, result, t.vars[callee.Results[i]])
	}
}

// checkResults refuses a timer that reaches a global or, in a function that is called from outside, what the caller gets.
func (t *timing) checkResults(p *ir.Program, f *ir.Func) error {
	isCalledOutside := f.Name == p.Entry || p.Module && !f.Static
	for _, a := range f.Body.Arrays() {
		if t.arrays[a] != nil && a.Storage != ir.Local && (a.Storage != ir.Parameter || isCalledOutside) {
			return timerError(t.arrays[a], "reaches "+a.Name+", which is a result")
		}
	}
	for _, result := range f.Results {
		if t.vars[result] != nil && isCalledOutside {
			return timerError(t.vars[result], "reaches what "+f.Name+" returns")
		}
	}
	return nil
}

// checkControl refuses a timer that decides a jump, a loop or a call, or is passed where it cannot be followed.
func (t *timing) checkControl(b ir.Block, control *ir.Call) error {
	for _, s := range b {
		timer := cmp.Or(control, t.timerOf(s))
		call, isCall := s.(*ir.Call)
		if isCall && call.Callee != clockFunction {
			for _, arg := range call.Args {
				if t.funcs[call.Callee] == nil {
					timer = cmp.Or(timer, t.timerIn(arg.Value), t.arrays[arg.Array])
				} else if arg.Array != nil {
					timer = cmp.Or(timer, t.timerIn(arg.Value))
				}
			}
		}
		if _, isLoop := s.(*ir.Loop); timer != nil && (isCall || isLoop || ir.IsJump(s)) {
			return timerError(timer, "decides what the kernel does at "+s.Position().String())
		}
		for _, inner := range ir.Blocks(s) {
			if err := t.checkControl(*inner, timer); err != nil {
				return err
			}
		}
	}
	return nil
}

func timerError(timer *ir.Call, problem string) error {
	return diag.Errorf(timer.Pos, "the value of this timer %s", problem).WithHint("results may not depend on the time: only print it, or time the kernel in its caller")
}

func (t *timing) remove(s ir.Stmt) ir.Block {
	call, isCall := s.(*ir.Call)
	switch {
	case t.timerOf(s) != nil || isCall && call.Callee == clockFunction:
		return nil
	case isCall:
		for i, arg := range call.Args {
			if t.timerIn(arg.Value) != nil {
				call.Args[i].Value = ir.Number(arg.Value.Type(), 0)
			}
		}
	}
	return ir.Block{s}
}
