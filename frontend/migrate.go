// This file brings a host program of version 1 up to date. That had one memory for the host and the device, and only counted its transfers.

package frontend

import (
	"fmt"
	"slices"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/opgraph"
)

// MigrateHost reads the host program of a saved program of version 1, which was made from k and launches the given loops.
// The result has no guard, so it is only right for arrays that are apart.
func (k *Kernel) MigrateHost(name, text string, loops []*opgraph.Graph) (*Host, error) {
	host, err := ParseHost(name, text)
	if err != nil {
		return nil, err
	}
	p := host.program
	for _, f := range p.Funcs {
		f.Body = slices.DeleteFunc(f.Body, func(s ir.Stmt) bool { _, isTransfer := s.(*ir.Transfer); return isTransfer })
	}
	passes.IsolateEntry(p)

	// The two programs were read apart, so only names say which of their arrays and parameters are the same.
	arrays, params := map[string]*ir.Array{}, map[string]*ir.Var{}
	for _, f := range p.Funcs {
		for _, a := range slices.Concat(f.Locals, p.Kernel().Arrays(), p.Globals) {
			arrays[a.Name] = a
		}
	}
	var onDevice []*ir.Array
	for _, g := range loops {
		for _, n := range g.Nodes {
			if a := arrays[n.Array]; a != nil {
				onDevice = append(onDevice, a)
			}
		}
	}
	for _, param := range p.Kernel().Params {
		params[param.Name()] = param.Var
	}
	footprints := footprint.Footprints{}
	for a, touched := range k.Footprints() {
		isKnown := true
		ownTerms := func(e ir.Expr) ir.Expr {
			switch e := e.(type) {
			case *ir.Var:
				if params[e.Name] != nil {
					return params[e.Name]
				}
				isKnown = false
			case *ir.Load:
				if arrays[e.Array.Name] != nil {
					return &ir.Load{Access: ir.Access{Array: arrays[e.Array.Name], Index: e.Index}}
				}
				isKnown = false
			}
			return e
		}
		for _, e := range []*ir.Expr{&touched.Touched.First, &touched.Touched.End, &touched.Written.First, &touched.Written.End, &touched.Filled} {
			if *e != nil {
				*e = ir.Map(*e, ownTerms)
			}
		}
		if !isKnown {
			touched.Touched, touched.Written, touched.Filled = ir.Range{}, ir.Range{}, ir.Int(0)
		}
		footprints[arrays[a.Name]] = touched
	}
	lower.AddTransfers(p, onDevice, footprints)
	lower.HoistRanges(p.Kernel())
	if err := p.Verify(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return host, nil
}
