// This file is the algebra of the analysis: polynomials over symbols, and their bounds.

package footprint

import (
	"cmp"
	"math"
	"slices"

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

	expr        ir.Expr // of an invariant: an i64 over the values at the function's entry
	least, most float64 // of an invariant

	// Any other symbol is at least one of lower, and at most one of upper. An empty list says nothing.
	lower, upper []*form
	isIteration  bool
}

type term struct {
	factors     []*symbol // by id
	coefficient int64
}

// form is a polynomial. It describes a value only if its provisos, which are invariant conditions, hold. A nil form is unknown.
type form struct {
	terms    []term // by their factors
	provisos []ir.Expr
}

func constant(n int64) *form { return normal([]term{{coefficient: n}}, nil) }

func (s *symbol) form() *form { return &form{terms: []term{{[]*symbol{s}, 1}}} }

func byID(a, b *symbol) int { return cmp.Compare(a.id, b.id) }

func normal(terms []term, provisos []ir.Expr) *form {
	slices.SortFunc(terms, func(a, b term) int { return slices.CompareFunc(a.factors, b.factors, byID) })
	f := &form{provisos: provisos}
	for _, t := range terms {
		if last := len(f.terms) - 1; last >= 0 && slices.Equal(f.terms[last].factors, t.factors) {
			f.terms[last].coefficient += t.coefficient
		} else {
			f.terms = append(f.terms, t)
		}
	}
	f.terms = slices.DeleteFunc(f.terms, func(t term) bool { return t.coefficient == 0 })
	isTooLarge := func(t term) bool {
		return len(t.factors) > mostFactors || math.Abs(float64(t.coefficient)) > largestCoefficient
	}
	if len(f.terms) > mostTerms || slices.ContainsFunc(f.terms, isTooLarge) {
		return nil
	}
	return f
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
	return &form{f.terms, union(f.provisos, provisos)}
}

func (f *form) plus(g *form) *form {
	if f == nil || g == nil {
		return nil
	}
	return normal(slices.Concat(f.terms, g.terms), union(f.provisos, g.provisos))
}

func (f *form) minus(g *form) *form { return f.plus(g.times(constant(-1))) }

func (f *form) times(g *form) *form {
	if f == nil || g == nil {
		return nil
	}
	var terms []term
	for _, a := range f.terms {
		for _, b := range g.terms {
			if math.Abs(float64(a.coefficient)*float64(b.coefficient)) > largestCoefficient {
				return nil
			}
			factors := slices.Concat(a.factors, b.factors)
			slices.SortFunc(factors, byID)
			terms = append(terms, term{factors, a.coefficient * b.coefficient})
		}
	}
	return normal(terms, union(f.provisos, g.provisos))
}

func (f *form) constant() (n int64, isConstant bool) {
	switch {
	case f == nil || len(f.terms) > 1:
		return 0, false
	case len(f.terms) == 0:
		return 0, true
	}
	return f.terms[0].coefficient, len(f.terms[0].factors) == 0
}

func (f *form) isZero() bool { return f != nil && len(f.terms) == 0 }

func (f *form) holds(test func(*symbol) bool) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return slices.ContainsFunc(t.factors, test) })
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
	var with, without []term
	for _, t := range f.terms {
		others := slices.DeleteFunc(slices.Clone(t.factors), func(factor *symbol) bool { return factor == s })
		switch len(t.factors) - len(others) {
		case 0:
			without = append(without, t)
		case 1:
			with = append(with, term{others, t.coefficient})
		default:
			return nil, nil
		}
	}
	return normal(with, f.provisos), normal(without, f.provisos)
}

// interval returns numbers between which an invariant form lies.
func (f *form) interval() (least, most float64) {
	for _, t := range f.terms {
		low, high := float64(t.coefficient), float64(t.coefficient)
		for _, s := range t.factors {
			low, high = min(low*s.least, low*s.most, high*s.least, high*s.most), max(low*s.least, low*s.most, high*s.least, high*s.most)
		}
		least, most = least+low, most+high
	}
	return least, most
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
	for _, t := range f.terms {
		for _, s := range t.factors {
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
		if gap := f.minus(floor); gap.isInvariant() {
			if least, _ := gap.interval(); least >= 0 {
				return gap.provisos, true
			}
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
