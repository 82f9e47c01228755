// This file states questions about dependences as polyhedra. An instance of an access is one execution of it. Two
// instances depend on each other if they touch one element and at least one writes it. The pairs of instances
// that may do so are the integer points of a polyhedron, whose variables are the atoms of their subscripts and bounds.
//
// C keeps every subscript within its dimension, so each dimension is an equation of its own. Whatever
// is not linear is left out, which only adds pairs. The caller must show that its forms do not wrap.

package analysis

import (
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// Instance is one of the two in a pair.
type Instance uint8

// The instances.
const (
	First Instance = iota
	Second
)

// Unknown is the atoms of a question. Those that are equal must be identical.
type Unknown[A any] interface {
	comparable
	Ordered[A]
}

// Pairs is a set of pairs of instances. Its methods, like those of its polyhedron, must run within [poly.Try].
type Pairs[A Unknown[A]] struct {
	poly.Polyhedron
	varies    func(A) bool
	numbers   map[variable[A]]int
	Variables int // how many have been numbered
}

type variable[A Unknown[A]] struct {
	atom A
	in   Instance
}

// NewPairs returns the set of all pairs. An atom that varies is a variable for each instance; they share the others.
func NewPairs[A Unknown[A]](varies func(A) bool) *Pairs[A] {
	return &Pairs[A]{varies: varies, numbers: map[variable[A]]int{}}
}

// Number returns the number of an atom's variable, and whether that is new. Variables are numbered in the order in which they are met.
func (p *Pairs[A]) Number(atom A, in Instance) (number int, isNew bool) {
	if in == Second && !p.varies(atom) {
		in = First
	}
	number = p.numbers[variable[A]{atom, in}]
	if number > 0 {
		return number, false
	}
	p.Variables++
	p.numbers[variable[A]{atom, in}] = p.Variables
	return p.Variables, true
}

// Affine returns a form's value in one instance.
func (p *Pairs[A]) Affine(l Linear[A], in Instance) poly.Affine {
	a := make(poly.Affine, 1+p.Variables+len(l.Terms))
	a[0] = l.Constant
	for _, t := range l.Terms {
		number, _ := p.Number(t.Atom, in)
		a[number] += t.Coefficient
	}
	return a[:1+p.Variables]
}

// Require keeps the pairs in which no form is negative in one instance.
func (p *Pairs[A]) Require(in Instance, forms ...Linear[A]) {
	for _, form := range forms {
		p.NonNegative = append(p.NonNegative, p.Affine(form, in))
	}
}

// RequireZero keeps the pairs in which a form is 0 in one instance.
func (p *Pairs[A]) RequireZero(in Instance, form Linear[A]) {
	p.Zero = append(p.Zero, p.Affine(form, in))
}

// Lead returns a form's value in the second instance less another's in the first.
func (p *Pairs[A]) Lead(first, second Linear[A]) poly.Affine {
	subtracted := p.Affine(first, First)
	return p.Affine(second, Second).Minus(subtracted)
}

// Subscript is the index of an access in one dimension. One such as i*n + j, where j is from 0 to n-1, is split into rows of width n.
type Subscript[A Ordered[A]] struct {
	Form     Linear[A]
	IsAffine bool
	Width    ir.Expr // if set, Form is the place in a row
	Row      *Subscript[A]
}

// Equate keeps the pairs in which the first instance's subscript may equal the second's.
func (p *Pairs[A]) Equate(first, second Subscript[A]) {
	for a, b := &first, &second; a != nil && a.IsAffine && b.IsAffine && ir.Equal(a.Width, b.Width); a, b = a.Row, b.Row {
		p.Zero = append(p.Zero, p.Lead(a.Form, b.Form))
	}
}

// Quotient returns the points at which quotient is dividend / divisor, rounded down.
// That ties a tile to its iterations, and the row of a flattened nest to its counter.
func Quotient(quotient, dividend poly.Affine, divisor int64) poly.Polyhedron {
	remainder := dividend.Minus(quotient.Times(divisor))
	return poly.Where(remainder, poly.Constant(divisor-1).Minus(remainder))
}

// Time is one dimension of a schedule: a form or, with a tile size, that form divided and rounded down.
type Time[A Ordered[A]] struct {
	Form Linear[A]
	Tile int64
}

// time returns a time's value, and adds to within what defines it.
func (p *Pairs[A]) time(within *poly.Polyhedron, t Time[A], in Instance) poly.Affine {
	form := p.Affine(t.Form, in)
	if t.Tile == 0 {
		return form
	}
	p.Variables++
	tile := poly.Variable(p.Variables)
	*within = within.And(Quotient(tile, form, t.Tile))
	return tile
}

// Precedes calls found with each part of some pairs in which one instance is the earlier, until that returns true.
// The instances' times are compared dimension by dimension.
func (p *Pairs[A]) Precedes(within poly.Polyhedron, earlier Instance, first, second []Time[A], found func(poly.Polyhedron) bool) bool {
	for i := range min(len(first), len(second)) {
		lead := p.time(&within, second[i], Second).Minus(p.time(&within, first[i], First))
		if earlier == Second {
			lead = lead.Times(-1)
		}
		if lead.IsConstant() {
			if lead.At(0) != 0 {
				return lead.At(0) > 0 && !within.IsEmpty() && found(within)
			}
			continue
		}
		if part := within.And(poly.Where(lead.Plus(poly.Constant(-1)))); !part.IsEmpty() && found(part) {
			return true
		}
		within = within.And(poly.WhereZero(lead))
	}
	return false
}

// Distance returns the least lead among some pairs that is not negative or, if all are, the one nearest to 0. There must be a pair.
func Distance(within poly.Polyhedron, lead poly.Affine) int64 {
	side, sign := within.And(poly.Where(lead)), int64(1)
	if side.IsEmpty() {
		side, sign = within, -1
	}
	least, _ := side.Least(lead.Times(sign))
	return sign * least
}

// Implies reports whether a form is not negative wherever none of a domain's is.
func Implies(domain []Form, nonNegative Form) bool {
	p := NewPairs[Atom](nil)
	p.Require(First, domain...)
	return p.Implies(p.Affine(nonNegative, First))
}

// Offsets returns a's subscripts less b's in one iteration, if each of those is a constant.
func Offsets(a, b ir.Access) ([]int64, bool) {
	if a.Array != b.Array || len(a.Index) != len(b.Index) {
		return nil, false
	}
	gaps := make([]int64, len(a.Index))
	for i := range gaps {
		gap, isConstant := FormOf(a.Index[i], InBounds).Gap(FormOf(b.Index[i], InBounds))
		if !isConstant {
			return nil, false
		}
		gaps[i] = gap
	}
	return gaps, true
}
