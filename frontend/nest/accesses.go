package nest

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// access reads or writes an element, or a variable.
type access struct {
	ir.Access         // as written
	variable  *ir.Var // in place of that
	writes    bool
	pos       diag.Pos
	domain    []linear // with the loops and tests inside its piece
	indices   []index
}

// index is a subscript. One such as i*n + j, where j is from 0 to n-1, is split into rows of width n.
type index struct {
	form     linear
	isAffine bool
	width    ir.Expr // if set, form is the place in a row
	row      *index
}

// collect follows the integer variables that hold affine values, so that a subscript may be computed in steps.
func (m *model) collect(p *piece, b ir.Block, domain []linear, values bindings) {
	for _, s := range b {
		add := func(a ir.Access, writes bool) {
			if !m.stores[a.Array] {
				return
			}
			found := access{Access: a, writes: writes, pos: s.Position(), domain: domain}
			for _, e := range a.Index {
				i := m.indexOf(linearOf(values.in(e), subscript), domain)
				found.indices = append(found.indices, i)
				if i.row != nil && i.row.isAffine {
					m.claimRow(i.row.form, i.width, p.levels)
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
			value := values.in(s.Value)
			if delete(values, s.Var); isWide(s.Var.Scalar) && m.leaves(value) && size(value) < largestFollowed {
				values[s.Var] = value
			}
		case *ir.If:
			cond := values.in(s.Cond)
			m.collect(p, s.Then, m.assuming(domain, cond), maps.Clone(values))
			m.collect(p, s.Else, m.assuming(domain, ir.Not(cond)), maps.Clone(values))
			m.forget(values, ir.Block{s})
		default:
			m.collectInside(p, s, domain, values)
		}
	}
}

const largestFollowed = 64

func size(e ir.Expr) (parts int) {
	ir.Inspect(e, func(ir.Expr) { parts++ })
	return parts
}

func (m *model) collectInside(p *piece, s ir.Stmt, domain []linear, values bindings) {
	m.forget(values, ir.Block{s})
	if c := asCounted(s); c != nil {
		m.collect(p, ir.Block{c.assign(twin(c.counter), c.start), c.assign(twin(c.counter), c.limit)}, domain, maps.Clone(values))
		inner := maps.Clone(values)
		m.collect(p, c.body, slices.Concat(domain, m.enter(c, inner, domain).bounds), inner)
		return
	}
	for _, inner := range ir.Blocks(s) {
		m.collect(p, *inner, domain, maps.Clone(values))
	}
}

func (m *model) indexOf(l linear, domain []linear) index {
	if form, ok := m.known(l); ok {
		return index{form: form, isAffine: true}
	}
	var width ir.Expr
	row, rest := linear{}, l
	for _, t := range l.terms {
		product, ok := t.atom.(*ir.Op)
		for side := 0; ok && product.Code == opgraph.Mul && !m.isKnown(t.atom) && side < 2; side++ {
			if factor := product.Args[side]; m.isParameter(factor) && (width == nil || ir.Equal(width, factor)) {
				width, row, rest = factor, row.plus(linearOf(product.Args[1-side], subscript), t.coefficient), rest.plus(atom(t.atom), -t.coefficient)
			}
		}
	}
	if width == nil {
		return index{}
	}
	places, _ := m.affine(width, subscript)
	for _, shift := range [...]int64{0, 1, -1} { // i*n + n + j is in the next row
		place, ok := m.known(rest.plus(places, -shift))
		if ok && implies(domain, place) && implies(domain, places.plus(place, -1).plus(number(1), -1)) {
			return index{form: place, isAffine: true, width: width, row: new(m.indexOf(row.plus(number(shift), 1), domain))}
		}
	}
	return index{}
}

// addScalars adds the variables that pass a value from one piece to another, or out of the loops.
// It leaves out what only accumulates, in an order that does not matter.
func (m *model) addScalars(loops ir.Block) {
	shared := maps.Clone(m.needed)
	exposed := make([]map[*ir.Var]bool, len(m.pieces))
	for i, p := range m.pieces {
		exposed[i], _ = inflow(p.body)
		maps.Copy(shared, exposed[i])
	}
	for _, l := range m.levels {
		delete(shared, l.counter)
	}
	reductions := analysis.Reductions(loops, m.options.FastMath)
	for i, p := range m.pieces {
		p.accesses = slices.DeleteFunc(p.accesses, func(a access) bool { return reductions.Arrays[a.Array] != 0 })
		seen := map[*ir.Var][2]bool{}
		add := func(v *ir.Var, writes bool, s ir.Stmt) {
			kind, kinds := 0, seen[v]
			if writes {
				kind = 1
			}
			if shared[v] && m.assigns[v] && reductions.Vars[v] == 0 && !kinds[kind] {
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
	exposed, defined := inflow(c.body)
	return slices.DeleteFunc(c.body.Assigned(), func(v *ir.Var) bool { return exposed[v] || needed[v] && !defined[v] })
}

func (m *model) ignore(vars []*ir.Var) {
	for _, p := range m.pieces {
		p.accesses = slices.DeleteFunc(p.accesses, func(a access) bool { return slices.Contains(vars, a.variable) })
	}
}
