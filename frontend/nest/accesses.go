// This file lists the reads and writes of the model's statements, each with its subscripts and the iterations in which it runs.

package nest

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// access reads or writes an element, or a variable.
type access struct {
	ir.Access         // as written
	variable  *ir.Var // in place of that
	writes    bool
	pos       diag.Pos
	domain    []analysis.Form // with the loops and tests inside its statement
	indices   []subscript
}

type subscript = analysis.Subscript[analysis.Atom]

// collect adds the accesses of b. It follows the integer variables that hold affine values, so that a subscript may be computed in steps.
func (m *model) collect(p *statement, b ir.Block, domain []analysis.Form, values analysis.Bindings) {
	for _, s := range b {
		if c := asCounted(s); c != nil {
			values.Forget(ir.Block{s})
			m.collect(p, ir.Block{c.assign(twin(c.Counter), c.Start), c.assign(twin(c.Counter), c.Limit)}, domain, maps.Clone(values))
			inner := maps.Clone(values)
			m.collect(p, c.Body, slices.Concat(domain, m.enter(c, inner, domain).bounds), inner)
			continue
		}
		if _, isIf := s.(*ir.If); !isIf && ir.Blocks(s) != nil {
			values.Forget(ir.Block{s})
		}
		add := func(a ir.Access, writes bool) {
			if !m.Stores[a.Array] {
				return
			}
			found := access{Access: a, writes: writes, pos: s.Position(), domain: domain}
			for _, e := range a.Index {
				i := m.Subscript(analysis.FormOf(values.In(e), analysis.InBounds), domain)
				found.indices = append(found.indices, i)
				if i.Row != nil && i.Row.IsAffine {
					m.claimRow(i.Row.Form, i.Width, p.dimensions)
				}
			}
			p.accesses = append(p.accesses, found)
		}
		for _, e := range ir.Exprs(s) {
			ir.Inspect(*e, func(e ir.Expr) {
				if load, ok := e.(*ir.Load); ok {
					add(load.Access, false)
				}
			})
		}
		switch s := s.(type) {
		case *ir.Store:
			add(s.Access, true)
		case *ir.Assign:
			value := values.In(s.Value)
			delete(values, s.Var)
			if analysis.IsWide(s.Var.Scalar) && m.Leaves(value) && analysis.Size(value) < analysis.LargestFollowed {
				values[s.Var] = value
			}
		case *ir.If:
			cond := values.In(s.Cond)
			m.collect(p, s.Then, m.assuming(domain, cond), maps.Clone(values))
			m.collect(p, s.Else, m.assuming(domain, ir.Not(cond)), maps.Clone(values))
			values.Forget(ir.Block{s})
		default:
			for _, inner := range ir.Blocks(s) {
				m.collect(p, *inner, domain, maps.Clone(values))
			}
		}
	}
}

// addScalars adds the variables that pass a value from one statement to another, or out of the loops.
// It leaves out what only accumulates, in an order that does not matter.
func (m *model) addScalars(loops ir.Block) {
	shared := maps.Clone(m.needed)
	exposed := make([]map[*ir.Var]bool, len(m.statements))
	for i, p := range m.statements {
		exposed[i], _ = analysis.Inflow(p.body)
		maps.Copy(shared, exposed[i])
	}
	for _, l := range m.dimensions {
		delete(shared, l.Counter)
	}
	reductions := analysis.Reductions(loops, m.options.FastMath)
	for i, p := range m.statements {
		p.accesses = slices.DeleteFunc(p.accesses, func(a access) bool { return reductions.Arrays[a.Array] != 0 })
		seen := map[*ir.Var][2]bool{}
		add := func(v *ir.Var, writes bool, s ir.Stmt) {
			kind, kinds := 0, seen[v]
			if writes {
				kind = 1
			}
			if shared[v] && m.Assigns[v] && reductions.Vars[v] == 0 && !kinds[kind] {
				kinds[kind] = true
				seen[v], p.accesses = kinds, append(p.accesses, access{variable: v, writes: writes, pos: s.Position(), domain: p.domain()})
			}
		}
		for s := range p.body.All() {
			for _, target := range ir.Targets(s) {
				add(*target, true, s)
			}
			for _, e := range ir.Exprs(s) {
				ir.Inspect(*e, func(e ir.Expr) {
					if v, ok := e.(*ir.Var); ok && exposed[i][v] {
						add(v, false, s)
					}
				})
			}
		}
	}
}

// privateTo returns the variables of which each iteration of a loop could have its own.
func privateTo(c *counted, needed map[*ir.Var]bool) []*ir.Var {
	exposed, defined := analysis.Inflow(c.Body)
	return slices.DeleteFunc(c.Body.Assigned(), func(v *ir.Var) bool { return exposed[v] || needed[v] && !defined[v] })
}

func (m *model) ignore(vars []*ir.Var) {
	for _, p := range m.statements {
		p.accesses = slices.DeleteFunc(p.accesses, func(a access) bool { return slices.Contains(vars, a.variable) })
	}
}
