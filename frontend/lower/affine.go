// This file writes integer values as linear sums over the iteration's number and the values that it cannot
// take apart. Subscripts are compared in that form, and addresses are built again from it.

package lower

import (
	"cmp"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/opgraph"
)

// factor is an atom of a sum: a value, the iteration's number, or their product.
type factor struct {
	value        *value // nil for 1
	perIteration bool
	// odd is set only in a question, for data times an odd number. Modulo 2^32 that may be anything, so it is an unknown of its own.
	odd int64
}

// iteration counts from 0 in each launch.
var iteration = factor{perIteration: true}

type (
	// sum is an integer value modulo 2^32, which is all that an address needs.
	sum  = analysis.Linear[factor]
	term = analysis.Term[factor]
)

func (f factor) Compare(other factor) int { return cmp.Compare(f.rank(), other.rank()) }

func (f factor) rank() int {
	rank := 1 << 28
	if f.value != nil {
		rank = f.value.id
	}
	if f.perIteration {
		return -rank
	}
	return rank
}

func (f factor) varies() bool { return f.perIteration || f.value != nil && f.value.varies }

func varies(t term) bool { return t.Atom.varies() }

func isPerIteration(t term) bool { return t.Atom.perIteration }

// isData reports whether a term varies in some other way than with the iteration's number.
func isData(t term) bool { return varies(t) && !isPerIteration(t) }

func minus(a, b sum) sum { return a.Minus(b).Wrapped() }

func multiple(f factor, coefficient int64) sum {
	if f == (factor{}) {
		return sum{Constant: coefficient}
	}
	return analysis.Multiple(f, coefficient)
}

// termsOf gives the constant as a last term, so that addresses that differ by one share the rest.
func termsOf(s sum) []term {
	if s.Constant == 0 {
		return s.Terms
	}
	return append(slices.Clip(s.Terms), term{Coefficient: s.Constant})
}

// strideOf returns how much a sum grows in each iteration, data aside.
func strideOf(s sum) (stride sum) {
	for _, t := range s.Only(isPerIteration).Terms {
		stride = stride.Plus(multiple(factor{value: t.Atom.value}, t.Coefficient), 1)
	}
	return stride
}

// linearizer turns values into sums and back.
type linearizer struct {
	*builder
	sums    map[*value]sum
	counted *value // the counter of the trip count, which does not wrap even if it is narrow; or nil
}

func newLinearizer(b *builder, counted *value) *linearizer {
	return &linearizer{b, map[*value]sum{}, counted}
}

func (x *linearizer) sumOf(v *value) sum {
	s, known := x.sums[v]
	if !known {
		s = x.decompose(v).Wrapped()
		x.sums[v] = s
	}
	return s
}

func (x *linearizer) decompose(v *value) sum {
	wide := v.Type().Bits() >= 32
	switch {
	case v.kind == constant:
		return sum{Constant: int64(v.word)}
	case v.kind == induction && (wide || v == x.counted):
		s := x.sumOf(v.args[0])
		for _, t := range termsOf(x.sumOf(x.convert(v.args[1], opgraph.IntType(v.Type().Bits(), true)))) {
			s = s.Plus(multiple(factor{value: t.Atom.value, perIteration: true}, t.Coefficient), 1)
		}
		return s
	case !wide || v.kind != operation:
	case v.is(opgraph.Cast):
		return x.sumOf(v.args[0])
	case analysis.MayBeLinear(v.code):
		a, b := x.sumOf(v.args[0]), x.sumOf(v.args[1])
		s, isLinear := analysis.Combine(v.code, a, b)
		if !isLinear && v.is(opgraph.Mul) {
			s, isLinear = x.product(a, b)
		}
		if isLinear {
			return s
		}
	}
	return multiple(factor{value: v}, 1)
}

// product multiplies out two sums, unless that is not linear in the iteration or would add work on the array.
func (x *linearizer) product(a, b sum) (product sum, ok bool) {
	const mostTerms = 16
	if b.Has(varies) {
		a, b = b, a
	}
	left, right := termsOf(a), termsOf(b)
	if b.Has(varies) || len(left)*len(right) > mostTerms || a.Has(isData) && len(right) > 1 {
		return sum{}, false
	}
	for _, s := range left {
		for _, t := range right {
			both := cmp.Or(s.Atom.value, t.Atom.value)
			if s.Atom.value != nil && t.Atom.value != nil {
				both = x.apply(opgraph.Mul, x.convert(s.Atom.value, opgraph.I32), x.convert(t.Atom.value, opgraph.I32))
			}
			product = product.Plus(multiple(factor{value: both, perIteration: s.Atom.perIteration}, s.Coefficient), t.Coefficient)
		}
	}
	return product, true
}

// valueOf builds a sum as (counter + data) + invariant. Accesses of one stride then share
// a counter, and the last addition is one that a memory operation can do by itself.
func (b *builder) valueOf(s sum) *value {
	counter := b.induction(b.int(0), b.total(b.int(0), strideOf(s)))
	return b.apply(opgraph.Add, b.total(counter, s.Only(isData)), b.total(b.int(0), s.Without(varies)))
}

func (b *builder) total(start *value, s sum) *value {
	for _, t := range termsOf(s) {
		atom := b.int(1)
		if t.Atom.value != nil {
			atom = b.convert(t.Atom.value, opgraph.I32)
		}
		if t.Coefficient == -1 {
			start = b.apply(opgraph.Sub, start, atom)
		} else {
			start = b.apply(opgraph.Add, start, b.apply(opgraph.Mul, atom, b.int(t.Coefficient)))
		}
	}
	return start
}
