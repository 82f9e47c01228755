package scan

import (
	"reflect"
	"slices"

	"cgramap/frontend/poly"
)

// scan returns the code for pieces from variable v inwards. The pieces are in the order of their statements.
func (g *generator) scan(pieces []piece, v int, s scope) []Node {
	if len(pieces) == 0 {
		return nil
	}
	var code []Node
	if v > g.Parameters+g.Levels {
		if pieces[0].statement != pieces[len(pieces)-1].statement {
			for len(pieces) > 0 {
				end := 1
				for end < len(pieces) && pieces[end].statement == pieces[0].statement {
					end++
				}
				code, pieces = then(code, g.scan(pieces[:end], v, s)), pieces[end:]
			}
			return code
		}
		if v > pieces[0].last {
			for _, p := range pieces {
				code = then(code, g.call(p, s))
			}
			return code
		}
	}
	for _, group := range g.groups(pieces, v, s) {
		code = then(code, g.scanGroup(group, v, s))
	}
	return code
}

// call returns the instance of a piece at which all variables have their values.
func (g *generator) call(p piece, s scope) []Node {
	missing := s.simplify(s.shadow(p, p.last))
	if missing.Rows() > 0 && s.excludes(missing) {
		return nil
	}
	conditions, _ := s.require(missing, nil)
	g.calls--
	call := &Call{Statement: p.statement}
	for v := g.Parameters + g.Levels + 1; v <= p.last; v++ {
		call.Iterators = append(call.Iterators, s.expr(s.resolve(poly.Variable(v))).plain())
	}
	return guarded(conditions, []Node{call})
}

// scanRegion returns a loop over v, or the code for v's one value, around the code for a region's pieces.
func (g *generator) scanRegion(r region, v int, s scope) []Node {
	outer, stride := s.shared(r, v)
	if value, isAlias := aliasIn(r.space, v); isAlias {
		return g.scanAlias(r, v, s, value, append(outer, stride))
	}
	onLattice := s.assume(poly.Polyhedron{}, append(outer, stride)...)
	r.space = onLattice.simplify(r.space)
	bounds, rest := r.space.Split(v)
	lower, upper := sides(bounds, v)
	inside := onLattice.assume(r.space)
	// An affine value is better than a rounded one, and an exact quotient is next.
	tight := slices.DeleteFunc(slices.Concat(lower, upper), func(a poly.Affine) bool { return !inside.ensures(a.Times(-1)) })
	if value, isAlias := aliasIn(poly.WhereZero(tight...), v); isAlias {
		return g.scanAlias(r, v, s, value, append(outer, stride))
	}
	if len(tight) > 0 && s.isShort(tight[0]) {
		a := tight[0].Times(tight[0][v] / max(tight[0][v], -tight[0][v]))
		conditions, s := s.require(poly.Polyhedron{}, append(outer, congruence{a, a[v]}))
		value := s.quotient(a.With(v, 0).Times(-1), a[v], Exact)
		return guarded(conditions, g.scanDerived(r, v, s.assume(poly.WhereZero(a)), value, stride))
	}
	conditions, s := s.require(rest, outer)
	step := stride.step(v)
	for _, a := range lower {
		if window := poly.Constant(poly.Mul(a[v], step) - 1).Minus(a); s.isShort(a) && s.isShort(stride.form) && inside.ensures(window) {
			value := s.first(a, v, stride)
			return guarded(conditions, g.scanDerived(r, v, s.assume(poly.Where(a, window), stride), value, stride))
		}
	}
	for _, a := range upper {
		if window := poly.Constant(-a[v] - 1).Minus(a); s.isShort(a) && inside.ensures(window) {
			return guarded(conditions, g.scanDerived(r, v, s.assume(poly.Where(a, window)), s.bound(a, v), stride))
		}
	}
	loop := &Loop{Var: v, Step: step}
	loop.Lower, loop.Upper = s.limits(r, v, stride)
	if loop.Lower == nil || loop.Upper == nil { // every piece has both bounds, so only an empty region loses one
		return nil
	}
	if loop.Body = g.scan(r.pieces, v+1, s.assume(bounds, stride)); len(loop.Body) == 0 {
		return nil
	}
	if g.separates(v) && Measure(loop.Body).Loops == 0 {
		if open := slices.DeleteFunc(invariants(loop.Body, v), s.ensures); len(open) > 0 && len(open) <= mostInvariants {
			return guarded(conditions, g.unswitch(r, v, s, open[0]))
		}
	}
	return guarded(conditions, []Node{loop})
}

// mostInvariants limits the tests for which an innermost loop is copied. Each doubles the copies.
const mostInvariants = 4

// invariants returns the distinct affine constraints in a loop's guards that do not use its variable v.
func invariants(body []Node, v int) (forms []poly.Affine) {
	for _, node := range body {
		if guard, isGuard := node.(*Guard); isGuard {
			for _, c := range guard.Conditions {
				if sum, isSum := c.Value.(Sum); isSum && c.Test != Divisible && len(sum.Terms) == 0 && sum.Affine.At(v) == 0 {
					if forms = append(forms, sum.Affine); c.Test == Zero {
						forms = append(forms, sum.Affine.Times(-1))
					}
				}
			}
			forms = append(forms, invariants(guard.Body, v)...)
		}
	}
	slices.SortFunc(forms, slices.Compare)
	return slices.CompactFunc(forms, poly.Affine.Equal)
}

// unswitch returns a region's loop twice: for where a form of the outer variables is negative, and for where it is not.
func (g *generator) unswitch(r region, v int, s scope, a poly.Affine) (code []Node) {
	for _, side := range []poly.Polyhedron{poly.Where(a), poly.Where(a.Complement())} {
		if !s.excludes(side, r.space) {
			conditions, s := s.require(side, nil)
			code = then(code, guarded(conditions, g.scanRegion(r, v, s)))
		}
	}
	return code
}

// aliasIn returns the affine value that one of p's equalities gives v.
func aliasIn(p poly.Polyhedron, v int) (poly.Affine, bool) {
	for _, a := range p.Zero {
		if n := a.At(v); n == 1 || n == -1 {
			return a.With(v, 0).Times(-n), true
		}
	}
	return nil, false
}

// scanAlias returns the code for a region in which v has an affine value.
func (g *generator) scanAlias(r region, v int, s scope, value poly.Affine, congruences []congruence) []Node {
	s.aliases = append(slices.Clip(s.aliases), alias{v, value})
	for i, c := range congruences {
		congruences[i].form = c.form.Substitute(v, value)
	}
	needs := r.space.Map(s.resolve)
	if !r.isCut {
		// The inner levels find these constraints again, and need no guard for those under which a loop runs no times.
		needs = poly.Polyhedron{}
	}
	return g.scanBehind(r, v, s, needs, congruences...)
}

// scanDerived returns the code for a region in which v has a value that the scope's constraints already fix.
func (g *generator) scanDerived(r region, v int, s scope, value Expr, stride congruence) []Node {
	s.derived = append(slices.Clip(s.derived), derived{v, value})
	return g.scanBehind(r, v, s, r.space, stride)
}

// scanBehind returns the code inside v, behind a guard for what the region needs.
func (g *generator) scanBehind(r region, v int, s scope, needs poly.Polyhedron, congruences ...congruence) []Node {
	conditions, s := s.require(s.assume(poly.Polyhedron{}, congruences...).simplify(needs), congruences)
	if len(conditions) > 0 && s.excludes() {
		return nil
	}
	return guarded(conditions, g.scan(r.pieces, v+1, s))
}

// limits returns the bounds of a loop over a region, or nil for a side on which it has none.
func (s scope) limits(r region, v int, stride congruence) (first, last Expr) {
	of := func(p poly.Polyhedron) (first, last []Expr) {
		lower, upper := sides(p, v)
		for _, a := range lower {
			first = append(first, s.first(a, v, stride))
		}
		for _, a := range upper {
			last = append(last, s.bound(a, v))
		}
		return first, last
	}
	lower, upper := of(r.space)
	if len(lower) > 0 && len(upper) > 0 {
		return extreme[Max](lower), extreme[Min](upper)
	}
	// No one bound holds for all the parts of a shared loop, as with i <= m and i <= n.
	var firsts, lasts []Expr
	for _, part := range r.parts {
		if first, last := of(part); len(first) > 0 && len(last) > 0 {
			firsts, lasts = append(firsts, extreme[Max](first)), append(lasts, extreme[Min](last))
		}
	}
	if len(lower) > 0 {
		firsts = []Expr{extreme[Max](lower)}
	}
	if len(upper) > 0 {
		lasts = []Expr{extreme[Min](upper)}
	}
	return extreme[Min](firsts), extreme[Max](lasts)
}

// extreme returns the least or greatest of the values, or nil if there are none.
func extreme[E interface {
	Min | Max
	Expr
}](values []Expr) Expr {
	var distinct []Expr
	for _, value := range values {
		if !slices.ContainsFunc(distinct, func(e Expr) bool { return reflect.DeepEqual(e, value) }) {
			distinct = append(distinct, value)
		}
	}
	switch len(distinct) {
	case 0:
		return nil
	case 1:
		return distinct[0]
	}
	return E(distinct)
}
