// This file says which arrays may share memory. A program's own calls make a parameter a view of what they pass for it.
// Callers outside the program may do more, as [ir.MayAlias] says. That is taken not to happen, and a guard tests it.

package analysis

import (
	"slices"

	"cgramap/frontend/ir"
)

// Aliases says which arrays in memory each array parameter may be a view of.
type Aliases struct {
	program *ir.Program
	passed  map[*ir.Array][]*ir.Array
}

// FindAliases follows the calls of p.
func FindAliases(p *ir.Program) Aliases {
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
	return Aliases{p, passed}
}

// behind returns a and every array that is passed for it, directly or not.
func (al Aliases) behind(a *ir.Array) []*ir.Array {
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

// overlap reports whether a and b may share memory. If only a caller outside the program could make them, it notes that the program assumes otherwise.
func (al Aliases) overlap(a, b *ir.Array) bool {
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
func (al Aliases) arePassedOne(a, b *ir.Array) bool {
	others := al.behind(b)
	return slices.ContainsFunc(al.behind(a), func(actual *ir.Array) bool { return slices.Contains(others, actual) })
}

// SharedIn returns a parameter of f that the program's own calls may make overlap with another of its arrays, or nil.
func (al Aliases) SharedIn(f *ir.Func) *ir.Array {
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

// Reads reports whether e may load an element of a.
func (al Aliases) Reads(e ir.Expr, a *ir.Array) bool {
	return ir.Contains(e, func(e ir.Expr) bool { load, ok := e.(*ir.Load); return ok && al.overlap(load.Array, a) })
}

// MayChange reports whether a call of f may store to an element that e loads.
func (al Aliases) MayChange(f *ir.Func, e ir.Expr) bool {
	for _, g := range append(ir.Callees(al.program, f), f) {
		for s := range g.Body.All() {
			switch s := s.(type) {
			case *ir.Store:
				if al.Reads(e, s.Array) {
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
