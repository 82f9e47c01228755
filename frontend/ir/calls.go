// This file answers questions about which function calls which.

package ir

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"cgramap/frontend/ir/fieldpath"
)

// FuncsByName returns what Func would for each name, for callers that look up many.
func FuncsByName(p *Program) map[string]*Func {
	funcs := make(map[string]*Func, len(p.Funcs))
	for _, f := range slices.Backward(p.Funcs) {
		funcs[f.Name] = f
	}
	return funcs
}

// Undefined returns the names of the functions that p calls but does not define.
func Undefined(p *Program) []string {
	var names distinct[string]
	funcs := FuncsByName(p)
	for _, f := range p.Funcs {
		for call := range Find[*Call](f.Body) {
			if funcs[call.Callee] == nil {
				names.add(call.Callee)
			}
		}
	}
	return names.list
}

// Callees returns the functions that f calls, directly or not. It holds f if f is recursive.
func Callees(p *Program, f *Func) []*Func {
	var reached distinct[*Func]
	funcs := sync.OnceValue(func() map[string]*Func { return FuncsByName(p) })
	visit := func(caller *Func) {
		for call := range Find[*Call](caller.Body) {
			if callee := funcs()[call.Callee]; callee != nil {
				reached.add(callee)
			}
		}
	}
	visit(f)
	for i := 0; i < len(reached.list); i++ {
		visit(reached.list[i])
	}
	return reached.list
}

// IsRecursive reports whether f calls itself, directly or not.
func IsRecursive(p *Program, f *Func) bool { return slices.Contains(Callees(p, f), f) }

// Recursive returns all the functions for which IsRecursive holds, in about the time that it takes for one.
func Recursive(p *Program) map[*Func]bool {
	calls, nodes, recursive := simple.NewDirectedGraph(), map[string]simple.Node{}, map[*Func]bool{}
	for i, f := range p.Funcs {
		nodes[f.Name] = simple.Node(i)
	}
	for _, f := range p.Funcs {
		for call := range Find[*Call](f.Body) {
			if callee, isDefined := nodes[call.Callee]; call.Callee == f.Name {
				recursive[f] = true
			} else if isDefined {
				calls.SetEdge(simple.Edge{F: nodes[f.Name], T: callee})
			}
		}
	}
	for _, cycle := range topo.TarjanSCC(calls) {
		for _, node := range cycle {
			if len(cycle) > 1 {
				recursive[p.Funcs[node.ID()]] = true
			}
		}
	}
	return recursive
}

// Prune drops the functions that the kernel does not reach, and the globals that only they use.
// A struct keeps all its fields or none. In a module, or without a kernel, all that is not static stays.
func Prune(p *Program) {
	reached, isOpen := map[*Func]bool{}, p.Module || p.Entry == ""
	for _, f := range p.Funcs {
		if f.Name == p.Entry || isOpen && !f.Static {
			for _, callee := range append(Callees(p, f), f) {
				reached[callee] = true
			}
		}
	}
	p.Funcs = slices.DeleteFunc(p.Funcs, func(f *Func) bool { return !reached[f] })
	used := map[string]bool{}
	for _, f := range p.Funcs {
		for _, root := range f.Pointers.roots() {
			used[root] = true
		}
		for _, a := range f.Body.Arrays() {
			if a.Storage != Parameter {
				used[fieldpath.Of(a.Name).Root()] = true
			}
		}
	}
	p.Globals = slices.DeleteFunc(p.Globals, func(a *Array) bool {
		return !used[fieldpath.Of(a.Name).Root()] && (!isOpen || a.Storage != Global)
	})
}
