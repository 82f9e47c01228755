// This file is the algebra of the analysis: polynomials over symbols, as linear forms over their products, and their bounds.

package footprint

import (
	"cmp"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// The limits past which a value counts as unknown.
const (
	mostTerms          = 24
	mostFactors        = 4
	mostCandidates     = 8
	mostSubstitutions  = 100
	largestCoefficient = 1 << 40
)

// symbol is an integer of one of three kinds: an invariant, the number of a loop's iteration, or a value of which only bounds are known.
type symbol struct {
	id int // in the order of making

	expr   ir.Expr           // of an invariant: an i64 over the values at the function's entry
	values analysis.Interval // of an invariant

	// Any other symbol is at least one of lower, and at most one of upper. An empty list says nothing.
	lower, upper []*form
	isIteration  bool
}

// monomial is a product of symbols, which are in the order of their ids.
type monomial []*symbol

func byID(a, b *symbol) int { return cmp.Compare(a.id, b.id) }

func (m monomial) Compare(other monomial) int { return slices.CompareFunc(m, other, byID) }

type (
	polynomial = analysis.Linear[monomial]
	term       = analysis.Term[monomial]
)

// multiple returns coefficient * m, where m may be empty.
func multiple(m monomial, coefficient int64) polynomial {
	if len(m) == 0 {
		return polynomial{Constant: coefficient}
	}
	return analysis.Multiple(m, coefficient)
}

// form is a polynomial that describes a value only if its provisos, which are invariant conditions, hold. A nil form is unknown.
type form struct {
	polynomial
	provisos []ir.Expr
}

// formOf returns nil for a polynomial past the limits.
func formOf(p polynomial, provisos []ir.Expr) *form {
	if len(p.Terms) > mostTerms || !p.IsWithin(largestCoefficient+1) || p.Has(func(t term) bool { return len(t.Atom) > mostFactors }) {
		return nil
	}
	return &form{p, provisos}
}

func constant(n int64) *form { return formOf(polynomial{Constant: n}, nil) }

func (s *symbol) form() *form { return &form{polynomial: multiple(monomial{s}, 1)} }

// allTerms gives the constant as a term too, unless it is 0.
func (f *form) allTerms() []term {
	if f.Constant == 0 {
		return f.Terms
	}
	return append(slices.Clip(f.Terms), term{Coefficient: f.Constant})
}

// union returns the conditions of both lists, each once.
func union(a, b []ir.Expr) []ir.Expr {
	for _, e := range b {
		if !slices.ContainsFunc(a, func(other ir.Expr) bool { return ir.Equal(e, other) }) {
			a = append(slices.Clip(a), e)
		}
	}
	return a
}

func (f *form) provided(provisos ...ir.Expr) *form {
	if f == nil {
		return nil
	}
	return &form{f.polynomial, union(f.provisos, provisos)}
}

func (f *form) plus(g *form) *form {
	if f == nil || g == nil {
		return nil
	}
	return formOf(f.Plus(g.polynomial, 1), union(f.provisos, g.provisos))
}

func (f *form) minus(g *form) *form { return f.plus(g.times(constant(-1))) }

func (f *form) times(g *form) *form {
	if f == nil || g == nil {
		return nil
	}
	var product polynomial
	for _, a := range f.allTerms() {
		for _, b := range g.allTerms() {
			if math.Abs(float64(a.Coefficient)*float64(b.Coefficient)) > largestCoefficient {
				return nil
			}
			factors := slices.Concat(a.Atom, b.Atom)
			slices.SortFunc(factors, byID)
			product = product.Plus(multiple(factors, a.Coefficient), b.Coefficient)
		}
	}
	return formOf(product, union(f.provisos, g.provisos))
}

func (f *form) constant() (n int64, isConstant bool) {
	if f == nil || !f.IsConstant() {
		return 0, false
	}
	return f.Constant, true
}

func (f *form) isZero() bool { return f != nil && f.IsConstant() && f.Constant == 0 }

func (f *form) holds(test func(*symbol) bool) bool {
	return f.Has(func(t term) bool { return slices.ContainsFunc(t.Atom, test) })
}

func (f *form) isInvariant() bool {
	return f != nil && !f.holds(func(s *symbol) bool { return s.expr == nil })
}

// isDetermined reports whether the invariants and the loops' iterations fix f's value.
func (f *form) isDetermined() bool {
	return f != nil && !f.holds(func(s *symbol) bool { return s.expr == nil && !s.isIteration })
}

// split returns slope and rest such that f is slope * s + rest. Both are nil unless f is linear in s.
func (f *form) split(s *symbol) (slope, rest *form) {
	if f == nil {
		return nil, nil
	}
	var with, without polynomial
	for _, t := range f.allTerms() {
		others := slices.DeleteFunc(slices.Clone(t.Atom), func(factor *symbol) bool { return factor == s })
		switch len(t.Atom) - len(others) {
		case 0:
			without = without.Plus(multiple(others, t.Coefficient), 1)
		case 1:
			with = with.Plus(multiple(others, t.Coefficient), 1)
		default:
			return nil, nil
		}
	}
	return formOf(with, f.provisos), formOf(without, f.provisos)
}

// values returns the range of an invariant form.
func (f *form) values() analysis.Interval {
	return f.Range(func(m monomial) analysis.Interval {
		product := analysis.Exactly(1)
		for _, s := range m {
			product = product.Times(s.values)
		}
		return product
	})
}

// side is the end of a range.
type side int64

const (
	lower side = -1
	upper side = 1
)

// extremes returns invariant forms of which f is at most the greatest or, for the lower side, at least the least.
// It returns nil if it finds no bound. The forms in nonNegative are known not to be negative.
func (f *form) extremes(end side, nonNegative []*form) []*form {
	return (&elimination{end, nonNegative, mostSubstitutions}).of(f)
}

// elimination replaces one symbol after another by its bounds, the latest first.
type elimination struct {
	end         side
	nonNegative []*form
	left        int // substitutions, since each may double the work, and a loop's limit may depend on its own iteration
}

func (e *elimination) of(f *form) []*form {
	e.left--
	if f == nil || e.left < 0 {
		return nil
	}
	end, nonNegative := e.end, e.nonNegative
	var latest *symbol
	for _, t := range f.Terms {
		for _, s := range t.Atom {
			if s.expr == nil && (latest == nil || s.id > latest.id) {
				latest = s
			}
		}
	}
	if latest == nil {
		return []*form{f}
	}
	slope, rest := f.split(latest)
	if slope == nil || len(latest.lower) == 0 || len(latest.upper) == 0 {
		return nil
	}
	bounds, outwards := slices.Concat(latest.lower, latest.upper), slope.times(constant(int64(end)))
	if known, rises := outwards.isNonNegative(nonNegative); rises {
		bounds, rest = latest.upper, rest.provided(known...)
	} else if known, falls := outwards.times(constant(-1)).isNonNegative(nonNegative); falls {
		bounds, rest = latest.lower, rest.provided(known...)
	}
	var all []*form
	for _, bound := range bounds {
		all = widen(all, e.of(rest.plus(slope.times(bound))), end)
		if all == nil {
			return nil
		}
	}
	return all
}

// isNonNegative returns the provisos under which f is known not to be negative.
func (f *form) isNonNegative(nonNegative []*form) (provisos []ir.Expr, known bool) {
	for _, floor := range append([]*form{constant(0)}, nonNegative...) {
		if gap := f.minus(floor); gap.isInvariant() && gap.values().Low >= 0 {
			return gap.provisos, true
		}
	}
	return nil, false
}

// widen adds candidates for one end of a range, and drops those that another is known to pass. It returns nil if more is nil, or there are too many.
func widen(candidates, more []*form, end side) []*form {
	if more == nil {
		return nil
	}
	candidates = slices.Clone(candidates)
next:
	for _, f := range more {
		for i, other := range candidates {
			if gap, isConstant := f.minus(other).constant(); isConstant {
				if gap*int64(end) > 0 {
					f, other = other, f
				}
				candidates[i] = other.provided(f.provisos...)
				continue next
			}
		}
		candidates = append(candidates, f)
	}
	if len(candidates) > mostCandidates {
		return nil
	}
	return candidates
}
