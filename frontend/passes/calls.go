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
		if values[i] = arguments[v]; values[i] == nil {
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

// aliases says which arrays in memory each array parameter may be a view of.
type aliases struct {
	program *ir.Program
	passed  map[*ir.Array][]*ir.Array
}

func findAliases(p *ir.Program) aliases {
	passed := map[*ir.Array][]*ir.Array{}
	for _, f := range p.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			callee := p.Func(call.Callee)
			for i, arg := range call.Args {
				if callee != nil && arg.Array != nil {
					passed[callee.Params[i].Array] = append(passed[callee.Params[i].Array], arg.Array)
				}
			}
		}
	}
	return aliases{p, passed}
}

// behind returns a and every array that is passed for it, directly or not.
func (al aliases) behind(a *ir.Array) []*ir.Array {
	found := []*ir.Array{a}
	for i := 0; i < len(found); i++ {
		for _, actual := range al.passed[found[i]] {
			if !slices.Contains(found, actual) {
				found = append(found, actual)
			}
		}
	}
	return found
}

func (al aliases) overlap(a, b *ir.Array) bool {
	if al.program.Entry == "" && (a.Storage == ir.Parameter || b.Storage == ir.Parameter) {
		return a.Scalar == b.Scalar // the callers are in other modules
	}
	if al.arePassedOne(a, b) {
		return true
	}
	if slices.ContainsFunc(al.behind(a), func(x *ir.Array) bool { return ir.MayAlias(x, b) }) {
		al.program.AssumesApart = true
	}
	return false
}

// arePassedOne reports whether the program's own calls may make a and b views of one array.
func (al aliases) arePassedOne(a, b *ir.Array) bool {
	others := al.behind(b)
	return slices.ContainsFunc(al.behind(a), func(actual *ir.Array) bool { return slices.Contains(others, actual) })
}

// sharedIn returns a parameter of f that the program's own calls may make overlap with another of its arrays, or nil.
func (al aliases) sharedIn(f *ir.Func) *ir.Array {
	arrays := f.Body.Arrays()
	for _, callee := range ir.Callees(al.program, f) {
		arrays = append(arrays, slices.DeleteFunc(callee.Body.Arrays(), func(a *ir.Array) bool { return a.Storage == ir.Parameter })...)
	}
	for _, param := range f.Params {
		a := param.Array
		if a != nil && !a.Restrict && len(al.passed[a]) > 0 && slices.ContainsFunc(arrays, func(b *ir.Array) bool { return a != b && al.arePassedOne(a, b) }) {
			return a
		}
	}
	return nil
}

// reads reports whether e may load an element of a.
func (al aliases) reads(e ir.Expr, a *ir.Array) bool {
	return ir.Contains(e, func(e ir.Expr) bool { load, ok := e.(*ir.Load); return ok && al.overlap(load.Array, a) })
}

// mayChange reports whether a call of f may store to an element that e loads.
func (al aliases) mayChange(f *ir.Func, e ir.Expr) bool {
	for _, g := range append(ir.Callees(al.program, f), f) {
		for s := range g.Body.All() {
			switch s := s.(type) {
			case *ir.Store:
				if al.reads(e, s.Array) {
					return true
				}
			case *ir.Call:
				if al.program.Func(s.Callee) == nil && ir.ReadsMemory(e) {
					return true
				}
			}
		}
	}
	return false
}
