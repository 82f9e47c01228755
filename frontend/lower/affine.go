// This file writes integer values as linear sums over the iteration's number and atoms, which are the values that it cannot
// take apart. Subscripts are compared in that form, and addresses are built again from it.

package lower

import (
	"cmp"
	"slices"

	"cgramap/opgraph"
)

// term is coefficient * atom, times the iteration's number if perIteration. A nil atom is 1.
type term struct {
	atom         *value
	perIteration bool
	coefficient  int32
}

// sum is an integer value modulo 2^32, which is all that an address needs. Its terms are
// sorted and distinct, so equal sums are equal slices.
type sum []term

func (t term) varies() bool { return t.perIteration || t.atom != nil && t.atom.varies }

// rank puts the constant last, so that addresses that differ by one share the rest.
func (t term) rank() int {
	rank := 1 << 28
	if t.atom != nil {
		rank = t.atom.id
	}
	if t.perIteration {
		return -rank
	}
	return rank
}

func (s sum) plus(other sum, factor int32) sum {
	result := slices.Clone(s)
	for _, t := range other {
		t.coefficient *= factor
		i, found := slices.BinarySearchFunc(result, t, func(a, b term) int { return cmp.Compare(a.rank(), b.rank()) })
		if found {
			result[i].coefficient += t.coefficient
		} else {
			result = slices.Insert(result, i, t)
		}
	}
	return slices.DeleteFunc(result, func(t term) bool { return t.coefficient == 0 })
}

func (s sum) only(keep func(term) bool) sum {
	return slices.DeleteFunc(slices.Clone(s), func(t term) bool { return !keep(t) })
}

// constantGap returns s - other, if the two differ only in their constants.
func (s sum) constantGap(other sum) (gap int32, constant bool) {
	split := func(s sum) (sum, int32) {
		if last := len(s) - 1; last >= 0 && s[last].atom == nil && !s[last].perIteration {
			return s[:last], s[last].coefficient
		}
		return s, 0
	}
	a, first := split(s)
	b, second := split(other)
	return first - second, slices.Equal(a, b)
}

func (s sum) varies() bool { return slices.ContainsFunc(s, term.varies) }

func (s sum) dependsOnData() bool {
	return slices.ContainsFunc(s, func(t term) bool { return t.atom != nil && t.atom.varies })
}

// stride returns how much the sum grows in each iteration, data aside.
func (s sum) stride() sum {
	var stride sum
	for _, t := range s {
		if t.perIteration {
			stride = stride.plus(sum{{t.atom, false, t.coefficient}}, 1)
		}
	}
	return stride
}

func (x *execution) sumOf(v *value) sum {
	s, known := x.sums[v]
	if !known {
		s = x.decompose(v)
		x.sums[v] = s
	}
	return s
}

func (x *execution) decompose(v *value) sum {
	wide := v.scalar().Bits() >= 32
	switch {
	case v.kind == constant:
		return sum{}.plus(sum{{coefficient: int32(v.word)}}, 1)
	case v.kind == induction && (wide || x.count != nil && x.count.counter == v):
		s := x.sumOf(v.args[0])
		for _, t := range x.sumOf(x.convert(v.args[1], opgraph.IntType(v.scalar().Bits(), true))) {
			s = s.plus(sum{{t.atom, true, t.coefficient}}, 1)
		}
		return s
	case !wide:
	case v.is(opgraph.Cast):
		return x.sumOf(v.args[0])
	case v.is(opgraph.Add):
		return x.sumOf(v.args[0]).plus(x.sumOf(v.args[1]), 1)
	case v.is(opgraph.Sub):
		return x.sumOf(v.args[0]).plus(x.sumOf(v.args[1]), -1)
	case v.is(opgraph.Shl) && v.args[1].kind == constant && v.args[1].word < 31:
		return sum{}.plus(x.sumOf(v.args[0]), 1<<v.args[1].word)
	case v.is(opgraph.Mul):
		if product, ok := x.product(x.sumOf(v.args[0]), x.sumOf(v.args[1])); ok {
			return product
		}
	}
	return sum{{atom: v, coefficient: 1}}
}

// product multiplies out two sums, unless that is not linear in the iteration or would add work on the array.
func (x *execution) product(a, b sum) (sum, bool) {
	const mostTerms = 16
	if b.varies() || len(a) == 1 && a[0].atom == nil && !a.varies() {
		a, b = b, a
	}
	if b.varies() || len(a)*len(b) > mostTerms || a.dependsOnData() && len(b) > 1 {
		return nil, false
	}
	var product sum
	for _, s := range a {
		for _, t := range b {
			atom := cmp.Or(s.atom, t.atom)
			if s.atom != nil && t.atom != nil {
				atom = x.apply(opgraph.Mul, x.convert(s.atom, opgraph.I32), x.convert(t.atom, opgraph.I32))
			}
			product = product.plus(sum{{atom, s.perIteration, s.coefficient}}, t.coefficient)
		}
	}
	return product, true
}

// valueOf builds a sum as (counter + data) + invariant. Accesses of one stride then share
// a counter, and the last addition is one that a memory operation can do by itself.
func (x *execution) valueOf(s sum) *value {
	counter := x.induction(x.int(0), x.total(x.int(0), s.stride()))
	varying := x.total(counter, s.only(func(t term) bool { return t.varies() && !t.perIteration }))
	return x.apply(opgraph.Add, varying, x.total(x.int(0), s.only(func(t term) bool { return !t.varies() })))
}

func (x *execution) total(start *value, terms sum) *value {
	for _, t := range terms {
		atom := x.int(1)
		if t.atom != nil {
			atom = x.convert(t.atom, opgraph.I32)
		}
		if t.coefficient == -1 {
			start = x.apply(opgraph.Sub, start, atom)
		} else {
			start = x.apply(opgraph.Add, start, x.apply(opgraph.Mul, atom, x.int(int64(t.coefficient))))
		}
	}
	return start
}
