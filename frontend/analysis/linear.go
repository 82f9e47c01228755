// This file is the algebra of linear forms. What counts as an atom is up to the user: an IR expression in
// forms.go, a product of symbols in package footprint, a value of a loop's body in package lower.

package analysis

import (
	"slices"

	"cgramap/opgraph"
)

// Ordered is the atoms of a linear form. Compare returns 0 for equal atoms, and else says which term stands first.
type Ordered[A any] interface{ Compare(A) int }

// Linear is a constant plus multiples of distinct atoms. No coefficient is zero, and no method changes a form in place.
type Linear[A Ordered[A]] struct {
	Constant int64
	Terms    []Term[A]
}

// Term is a multiple of an atom.
type Term[A Ordered[A]] struct {
	Atom        A
	Coefficient int64
}

// Multiple returns the form coefficient * atom.
func Multiple[A Ordered[A]](atom A, coefficient int64) Linear[A] {
	if coefficient == 0 {
		return Linear[A]{}
	}
	return Linear[A]{Terms: []Term[A]{{atom, coefficient}}}
}

// Plus returns l + factor * other.
func (l Linear[A]) Plus(other Linear[A], factor int64) Linear[A] {
	terms := append(make([]Term[A], 0, len(l.Terms)+len(other.Terms)), l.Terms...)
	for _, t := range other.Terms {
		t.Coefficient *= factor
		i, order := 0, -1
		for ; i < len(terms); i++ {
			order = terms[i].Atom.Compare(t.Atom)
			if order >= 0 {
				break
			}
		}
		if order == 0 {
			terms[i].Coefficient += t.Coefficient
		} else {
			terms = slices.Insert(terms, i, t)
		}
	}
	return Linear[A]{l.Constant + factor*other.Constant, withoutZeros(terms)}
}

func withoutZeros[A Ordered[A]](terms []Term[A]) []Term[A] {
	return slices.DeleteFunc(terms, func(t Term[A]) bool { return t.Coefficient == 0 })
}

// Minus returns l - other.
func (l Linear[A]) Minus(other Linear[A]) Linear[A] { return l.Plus(other, -1) }

// Times returns factor * l.
func (l Linear[A]) Times(factor int64) Linear[A] { return Linear[A]{}.Plus(l, factor) }

// Offset returns l + n.
func (l Linear[A]) Offset(n int64) Linear[A] { return Linear[A]{l.Constant + n, l.Terms} }

// Wrapped returns l modulo 2^32, with each number read as signed.
func (l Linear[A]) Wrapped() Linear[A] {
	terms := slices.Clone(l.Terms)
	for i := range terms {
		terms[i].Coefficient = int64(int32(terms[i].Coefficient))
	}
	return Linear[A]{int64(int32(l.Constant)), withoutZeros(terms)}
}

// Without returns l less the terms that pass a test.
func (l Linear[A]) Without(test func(Term[A]) bool) Linear[A] {
	return Linear[A]{l.Constant, slices.DeleteFunc(slices.Clone(l.Terms), test)}
}

// Only returns the terms that pass a test, and no constant.
func (l Linear[A]) Only(test func(Term[A]) bool) Linear[A] {
	return l.Without(func(t Term[A]) bool { return !test(t) }).Offset(-l.Constant)
}

// Has reports whether any term passes a test.
func (l Linear[A]) Has(test func(Term[A]) bool) bool { return slices.ContainsFunc(l.Terms, test) }

// IsConstant reports whether l has no atom.
func (l Linear[A]) IsConstant() bool { return len(l.Terms) == 0 }

// IsWithin reports whether each of l's numbers is nearer to 0 than limit.
func (l Linear[A]) IsWithin(limit int64) bool {
	isLarge := func(n int64) bool { return n >= limit || n <= -limit }
	return !isLarge(l.Constant) && !l.Has(func(t Term[A]) bool { return isLarge(t.Coefficient) })
}

// IsSmall reports whether the product of any two of l's numbers fits 64 bits.
func (l Linear[A]) IsSmall() bool { return l.IsWithin(1 << 31) }

// CoefficientOf returns the coefficient of an atom, or 0.
func (l Linear[A]) CoefficientOf(atom A) int64 {
	for _, t := range l.Terms {
		if t.Atom.Compare(atom) == 0 {
			return t.Coefficient
		}
	}
	return 0
}

// Gap returns l - other, if the two differ only in their constants.
func (l Linear[A]) Gap(other Linear[A]) (gap int64, isConstant bool) {
	differs := func(t Term[A]) bool { return other.CoefficientOf(t.Atom) != t.Coefficient }
	return l.Constant - other.Constant, len(l.Terms) == len(other.Terms) && !l.Has(differs)
}

// Equal reports whether two forms are the same function of their atoms.
func (l Linear[A]) Equal(other Linear[A]) bool {
	gap, isConstant := l.Gap(other)
	return isConstant && gap == 0
}

// Range returns the values of l as a whole number, given those of its atoms.
func (l Linear[A]) Range(rangeOf func(A) Interval) Interval {
	total := Exactly(l.Constant)
	for _, t := range l.Terms {
		total = total.Plus(rangeOf(t.Atom).Times(Exactly(t.Coefficient)))
	}
	return total
}

// MayBeLinear reports whether [Combine] knows an opcode.
func MayBeLinear(code opgraph.Opcode) bool {
	return code == opgraph.Add || code == opgraph.Sub || code == opgraph.Mul || code == opgraph.Shl
}

// Combine returns the form of an integer operation from those of its operands, or false if it is not linear in their atoms.
func Combine[A Ordered[A]](code opgraph.Opcode, x, y Linear[A]) (Linear[A], bool) {
	switch {
	case code == opgraph.Add:
		return x.Plus(y, 1), true
	case code == opgraph.Sub:
		return x.Minus(y), true
	case code == opgraph.Shl && y.IsConstant() && y.Constant >= 0 && y.Constant < 31:
		return x.Times(1 << y.Constant), true
	case code == opgraph.Mul && y.IsConstant():
		return x.Times(y.Constant), true
	case code == opgraph.Mul && x.IsConstant():
		return y.Times(x.Constant), true
	}
	return Linear[A]{}, false
}
