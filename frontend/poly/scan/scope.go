package scan

import (
	"reflect"
	"slices"

	"cgramap/frontend/poly"
)

// scope is what holds at a place in the code.
type scope struct {
	prover  *poly.Prover
	known   poly.Polyhedron // a congruence is an equality here, with a variable of its own
	fresh   int             // the next such variable
	aliases []alias
	derived []derived
}

// alias is a variable whose one value is affine. Neither known nor a later value uses it.
type alias struct {
	v     int
	value poly.Affine
}

// derived is a variable whose one value needs a division. It stays in the polyhedra, and only expressions replace it.
type derived struct {
	v     int
	value Expr
}

func (s scope) assume(p poly.Polyhedron, congruences ...congruence) scope {
	s.known = s.known.And(p)
	for _, c := range congruences {
		if c.modulus > 1 {
			s.known.Zero = append(s.known.Zero, c.form.With(s.fresh, c.modulus))
			s.fresh++
		}
	}
	return s
}

// excludes reports whether the parts are shown to share no point here.
func (s scope) excludes(parts ...poly.Polyhedron) bool {
	return s.prover.Disjoint(append(parts, s.known)...)
}

// ensures reports whether a form is shown not to be negative here.
func (s scope) ensures(a poly.Affine) bool { return s.prover.Implies(s.known, a) }

// covers reports whether p is shown to hold all points of q here.
func (s scope) covers(p, q poly.Polyhedron) bool { return s.prover.Covers(p, q, s.known) }

func (s scope) simplify(p poly.Polyhedron) poly.Polyhedron { return s.prover.Simplify(p, s.known) }

func (s scope) minus(p, q poly.Polyhedron) poly.Set { return s.prover.Minus(p, q, s.known) }

// implies reports whether c is shown to hold.
func (s scope) implies(c congruence) bool {
	remainder := c.form.With(s.fresh, c.modulus)
	return c.modulus == 1 ||
		s.excludes(poly.Where(remainder.Minus(poly.Constant(1)), poly.Constant(c.modulus-1).Minus(remainder)))
}

// resolve replaces the aliases in a form.
func (s scope) resolve(a poly.Affine) poly.Affine {
	for _, each := range s.aliases {
		a = a.Substitute(each.v, each.value)
	}
	return a
}

// shadow returns a piece's projection onto the variables up to v.
func (s scope) shadow(p piece, v int) poly.Polyhedron {
	return p.shadows[v].And(p.within).Map(s.resolve).Tidy()
}

// expr returns the expression for a form without aliases.
func (s scope) expr(a poly.Affine) Sum {
	sum := Sum{Affine: a}
	for _, d := range s.derived {
		if n := a.At(d.v); n != 0 {
			sum.Affine = sum.Affine.With(d.v, 0)
			sum = sum.plus(n, d.value)
		}
	}
	return sum
}

// isShort reports whether a value that is made from a form may be substituted. Nested divisions would grow without limit.
func (s scope) isShort(a poly.Affine) bool {
	const mostQuotients = 8
	return quotients(s.expr(a)) < mostQuotients
}

func quotients(e Expr) (n int) {
	switch e := e.(type) {
	case Quotient:
		n = 1 + quotients(e.Dividend)
	case Sum:
		for _, t := range e.Terms {
			n += quotients(t.Value)
		}
	}
	return n
}

// plus returns s + n*e.
func (s Sum) plus(n int64, e Expr) Sum {
	if q, isQuotient := e.(Quotient); isQuotient && q.Rounding == Exact && n%q.Divisor == 0 {
		return s.plus(n/q.Divisor, q.Dividend)
	}
	other, isSum := e.(Sum)
	if !isSum {
		other = Sum{Terms: []Term{{1, e}}}
	}
	sum := Sum{poly.Combine(1, s.Affine, n, other.Affine), slices.Clone(s.Terms)}
	for _, t := range other.Terms {
		if i := slices.IndexFunc(sum.Terms, func(u Term) bool { return reflect.DeepEqual(t.Value, u.Value) }); i >= 0 {
			sum.Terms[i].Factor = poly.Add(sum.Terms[i].Factor, poly.Mul(n, t.Factor))
		} else {
			sum.Terms = append(sum.Terms, Term{poly.Mul(n, t.Factor), t.Value})
		}
	}
	sum.Terms = slices.DeleteFunc(sum.Terms, func(t Term) bool { return t.Factor == 0 })
	return sum
}

// plain unwraps a sum of just one expression.
func (s Sum) plain() Expr {
	if len(s.Terms) == 1 && s.Terms[0].Factor == 1 && s.Affine.Equal(nil) {
		return s.Terms[0].Value
	}
	return s
}

// quotient returns a/n, rounded.
func (s scope) quotient(a poly.Affine, n int64, rounding Rounding) Expr {
	g := poly.GCD(a.Content(), n)
	if rounding == Ceiling {
		a = a.Plus(poly.Constant(g - 1))
	}
	if a, n = a.Over(g), n/g; n == 1 {
		return s.expr(a).plain()
	}
	dividend := s.expr(a)
	if len(dividend.Terms) == 0 && dividend.Affine.Content()%n == 0 { // as when exact quotients cancel
		if rounding == Ceiling {
			dividend.Affine = dividend.Affine.Plus(poly.Constant(n - 1))
		}
		return Sum{Affine: dividend.Affine.Over(n)}
	}
	if rounding != Exact && s.implies(congruence{a, n}) {
		rounding = Exact
	}
	return Quotient{dividend.plain(), n, rounding, rounding != Exact && s.ensures(a)}
}

// bound returns the limit that a constraint puts on v.
func (s scope) bound(a poly.Affine, v int) Expr {
	if a[v] > 0 {
		return s.quotient(a.With(v, 0).Times(-1), a[v], Ceiling)
	}
	return s.quotient(a.With(v, 0), -a[v], Floor)
}

// first returns the least value of v that satisfies a lower bound and a stride.
func (s scope) first(lower poly.Affine, v int, stride congruence) Expr {
	step := stride.step(v)
	if step == 1 {
		return s.bound(lower, v)
	}
	// With g*v + e = modulus*t, the bound is one on t.
	g, e := stride.form[v], stride.form.With(v, 0)
	onT := poly.Combine(lower[v], e, -g, lower.With(v, 0))
	divisor := poly.Mul(lower[v], stride.modulus)
	if lower[v] == 1 && s.implies(congruence{onT, divisor}) {
		return s.bound(lower, v)
	}
	return Sum{}.plus(-1, s.quotient(e, g, Exact)).plus(step, s.quotient(onT, divisor, Ceiling)).plain()
}

// require returns the conditions that make p and the congruences hold, and the scope behind them.
func (s scope) require(p poly.Polyhedron, congruences []congruence) ([]Condition, scope) {
	var conditions []Condition
	for _, a := range p.Zero {
		conditions = append(conditions, Condition{Test: Zero, Value: s.expr(a).plain()})
	}
	for _, a := range p.NonNegative {
		conditions = append(conditions, Condition{Test: NonNegative, Value: s.expr(a).plain()})
	}
	s = s.assume(p)
	for _, c := range congruences {
		if c = c.reduced(); !s.implies(c) {
			conditions = append(conditions, Condition{Divisible, s.expr(c.form).plain(), c.modulus})
			s = s.assume(poly.Polyhedron{}, c)
		}
	}
	return conditions, s
}

// guarded returns a body behind conditions.
func guarded(conditions []Condition, body []Node) []Node {
	if len(conditions) == 0 || len(body) == 0 {
		return body
	}
	if inner, isGuard := body[0].(*Guard); isGuard && len(body) == 1 {
		conditions, body = slices.Concat(conditions, inner.Conditions), inner.Body
	}
	return []Node{&Guard{conditions, body}}
}

// then appends code to code, and joins neighbouring guards that test the same.
func then(code, more []Node) []Node {
	for _, node := range more {
		if next, isGuard := node.(*Guard); isGuard && len(code) > 0 {
			if last, isGuard := code[len(code)-1].(*Guard); isGuard && reflect.DeepEqual(last.Conditions, next.Conditions) {
				code[len(code)-1] = &Guard{last.Conditions, then(slices.Clone(last.Body), next.Body)}
				continue
			}
		}
		code = append(code, node)
	}
	return code
}
