// This file holds what the passes on calls share.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

func selfCalls(f *ir.Func) []*ir.Call {
	return slices.DeleteFunc(slices.Collect(ir.Find[*ir.Call](f.Body)), func(call *ir.Call) bool { return call.Callee != f.Name })
}

// cycleOf returns the functions that f calls and that call f, directly or not.
func cycleOf(p *ir.Program, f *ir.Func) []*ir.Func {
	return slices.DeleteFunc(ir.Callees(p, f), func(g *ir.Func) bool { return !slices.Contains(ir.Callees(p, g), f) })
}

// steadyParams returns the scalar parameters that keep their values through all of f's calls of itself.
func steadyParams(f *ir.Func) analysis.Vars {
	steady, assigned, calls := analysis.Vars{}, f.Body.Assigned(), selfCalls(f)
	for i, param := range f.Params {
		changes := func(call *ir.Call) bool { return call.Args[i].Value != ir.Expr(param.Var) }
		if param.Var != nil && !slices.Contains(assigned, param.Var) && !slices.ContainsFunc(calls, changes) {
			steady[param.Var] = true
		}
	}
	return steady
}

// assignTogether sets each variable to the value that its expression has before any is set.
// A variable that a later expression reads waits in a temporary.
func assignTogether(at ir.At, vars []*ir.Var, values []ir.Expr) ir.Block {
	var now, last ir.Block
	for i, v := range vars {
		if values[i] == ir.Expr(v) {
			continue
		}
		if slices.ContainsFunc(values[i+1:], func(e ir.Expr) bool { return analysis.Mentions(e, v) }) {
			temporary := &ir.Var{Name: "next_" + v.Name, Elem: v.Elem}
			last, v = append(last, &ir.Assign{At: at, Var: v, Value: temporary}), temporary
		}
		now = append(now, &ir.Assign{At: at, Var: v, Value: values[i]})
	}
	return append(now, last...)
}

// enter gives f's variables the values that they have at the start of a call of itself. f must be plain.
func enter(f *ir.Func, call *ir.Call, live *analysis.Liveness) ir.Block {
	arguments := map[*ir.Var]ir.Expr{}
	for i, param := range f.Params {
		arguments[param.Var] = call.Args[i].Value
	}
	vars := slices.DeleteFunc(f.Vars(), func(v *ir.Var) bool { return !live.OnEntry()[v] })
	values := make([]ir.Expr, len(vars))
	for i, v := range vars {
		values[i] = arguments[v]
		if values[i] == nil {
			values[i] = ir.Number(v.Scalar, 0)
		}
	}
	return assignTogether(call.At, vars, values)
}

// shareLocals makes f's local arrays the program's, so that copies of its body can use them.
func shareLocals(p *ir.Program, f *ir.Func) {
	p.Globals, f.Locals = append(p.Globals, f.Locals...), nil
}

func freshFuncName(p *ir.Program, stem string) string {
	names := ir.ArrayNames(p)
	for _, f := range p.Funcs {
		names.Reserve(f.Name)
	}
	for _, name := range ir.Undefined(p) {
		names.Reserve(name)
	}
	return names.Fresh(stem)
}
