// This file reads the subscripts and bounds of a loop nest as affine forms: linear in the nest's iterations, and in
// its parameters, which are any expressions that it leaves unchanged.

package analysis

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Space holds the atoms of a nest's affine forms.
type Space struct {
	Effects
	Iterations Vars             // with their aliases; no statement assigns them
	Positions  map[ir.Expr]Form // the value of each alias, over iterations and parameters
	Parameters []ir.Expr        // those met so far
}

// NewSpace returns the space of some loops, still without iterations.
func NewSpace(loops ir.Block) *Space {
	return &Space{Effects: EffectsOf(loops), Iterations: Vars{}, Positions: map[ir.Expr]Form{}}
}

// Pairs returns all pairs of the nest's instances.
func (s *Space) Pairs() *Pairs[Atom] {
	return NewPairs(func(a Atom) bool { return s.isIteration(a.Expr) })
}

func (s *Space) isIteration(e ir.Expr) bool {
	v, ok := e.(*ir.Var)
	return ok && s.Iterations[v]
}

// IsParameter reports whether e is the same throughout the nest.
func (s *Space) IsParameter(e ir.Expr) bool { return s.Leaves(e) && !ir.Contains(e, s.isIteration) }

// IsAtom reports whether e is an iteration or a parameter.
func (s *Space) IsAtom(e ir.Expr) bool { return s.isIteration(e) || s.IsParameter(e) }

// Affine returns l with positions for its aliases, and with one object for parameters that are written alike.
// It returns false if l has any other atom.
func (s *Space) Affine(l Form) (Form, bool) {
	if l.Has(func(t Term[Atom]) bool { return !s.IsAtom(t.Atom.Expr) }) {
		return Form{}, false
	}
	for _, t := range l.Terms {
		if position, isAlias := s.Positions[t.Atom.Expr]; isAlias {
			l = l.Minus(Multiple(t.Atom, t.Coefficient)).Plus(position, t.Coefficient)
		}
	}
	l.Terms = slices.Clone(l.Terms)
	for i, t := range l.Terms {
		if s.isIteration(t.Atom.Expr) {
			continue
		}
		if known := slices.IndexFunc(s.Parameters, func(p ir.Expr) bool { return ir.Equal(p, t.Atom.Expr) }); known >= 0 {
			l.Terms[i].Atom.Expr = s.Parameters[known]
		} else {
			s.Parameters = append(s.Parameters, t.Atom.Expr)
		}
	}
	return l, true
}

// Constraints returns affine forms that are not negative where l is not, and whether they say all that l says.
// read gives the form of an operand of a minimum, a maximum or a quotient.
func (s *Space) Constraints(l Form, read func(ir.Expr) Form) (forms []Form, all bool) {
	if form, ok := s.Affine(l); ok {
		return []Form{form}, true
	}
	t := l.Terms[slices.IndexFunc(l.Terms, func(t Term[Atom]) bool { return !s.IsAtom(t.Atom.Expr) })]
	rest := l.Minus(Multiple(t.Atom, t.Coefficient))
	if operands, greater := AsExtreme(t.Atom.Expr); operands != nil && greater == (t.Coefficient < 0) {
		first, allFirst := s.Constraints(rest.Plus(read(operands[0]), t.Coefficient), read)
		second, allSecond := s.Constraints(rest.Plus(read(operands[1]), t.Coefficient), read)
		return append(first, second...), allFirst && allSecond
	}
	switch dividend, divisor := AsFloor(t.Atom.Expr); {
	case divisor == 0 || !rest.IsSmall():
	case t.Coefficient == 1:
		return s.Constraints(rest.Times(divisor).Plus(read(dividend), 1), read)
	case t.Coefficient == -1:
		return s.Constraints(rest.Times(divisor).Offset(divisor-1).Minus(read(dividend)), read)
	}
	return nil, false
}

// Subscript reads an index where none of a domain's forms is negative. One that multiplies by a parameter
// is split into rows of that width, if the domain shows that the rest of it stays within a row.
func (s *Space) Subscript(l Form, domain []Form) Subscript[Atom] {
	if form, ok := s.Affine(l); ok {
		return Subscript[Atom]{Form: form, IsAffine: true}
	}
	var width ir.Expr
	row, rest := Form{}, l
	for _, t := range l.Terms {
		product, ok := t.Atom.Expr.(*ir.Op)
		for side := 0; ok && product.Code == opgraph.Mul && !s.IsAtom(product) && side < 2; side++ {
			if factor := product.Args[side]; s.IsParameter(factor) && (width == nil || ir.Equal(width, factor)) {
				width, row, rest = factor, row.Plus(FormOf(product.Args[1-side], InBounds), t.Coefficient), rest.Minus(Multiple(t.Atom, t.Coefficient))
			}
		}
	}
	if width == nil {
		return Subscript[Atom]{}
	}
	places, _ := s.Affine(FormOf(width, InBounds))
	for _, shift := range [...]int64{0, 1, -1} { // i*n + n + j is in the next row
		place, ok := s.Affine(rest.Plus(places, -shift))
		if ok && Implies(domain, place) && Implies(domain, Slack(opgraph.Slt, place, places)) {
			return Subscript[Atom]{Form: place, IsAffine: true, Width: width, Row: new(s.Subscript(row.Offset(shift), domain))}
		}
	}
	return Subscript[Atom]{}
}
