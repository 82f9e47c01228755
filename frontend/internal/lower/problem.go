// This file states the questions of dependence.go as polyhedra.

package lower

import (
	"encoding/binary"
	"slices"

	"cgramap/frontend/internal/poly"
	"cgramap/opgraph"
)

// The first variables of a problem.
const (
	iteration = iota + 1
	distance
)

type unknown struct {
	atom                *value
	perIteration, later bool
}

// problem is what is known of one iteration k or of two, k and k+d.
type problem struct {
	poly.Polyhedron
	*execution
	unknowns map[unknown]int
}

func (x *execution) newProblem(twoIterations bool) *problem {
	p := &problem{execution: x, unknowns: map[unknown]int{}}
	p.require(poly.Variable(iteration))
	if twoIterations {
		p.require(poly.Variable(distance).Minus(poly.Constant(1)))
	}
	for _, fact := range x.facts {
		if p.require(p.affine(fact, false)); twoIterations && fact.varies() {
			p.require(p.affine(fact, true))
		}
	}
	return p
}

func (p *problem) require(nonNegative poly.Affine) {
	p.NonNegative = append(p.NonNegative, nonNegative)
}

// affine takes a sum in iteration k or, if later, in k+d.
func (p *problem) affine(s sum, later bool) (a poly.Affine) {
	for _, t := range s {
		part := poly.Constant(1)
		switch {
		case t.atom != nil:
			part = p.variable(unknown{t.atom, t.perIteration, later && t.varies()})
		case t.perIteration && later:
			part = poly.Variable(iteration).Plus(poly.Variable(distance))
		case t.perIteration:
			part = poly.Variable(iteration)
		}
		a = poly.Combine(1, a, int64(t.coefficient), part)
	}
	return a
}

// variable ties a quotient, such as the row of a flattened nest, to its dividend.
func (p *problem) variable(u unknown) poly.Affine {
	if p.unknowns[u] > 0 {
		return poly.Variable(p.unknowns[u])
	}
	p.unknowns[u] = distance + 1 + len(p.unknowns)
	v := poly.Variable(p.unknowns[u])
	if !u.perIteration && p.isQuotient(u.atom) {
		if dividend, divisor := p.affine(p.sumOf(u.atom.args[0]), u.later), int64(u.atom.args[1].word); p.Implies(dividend) {
			remainder := dividend.Minus(v.Times(divisor))
			p.require(remainder)
			p.require(poly.Constant(divisor - 1).Minus(remainder))
		}
	}
	return v
}

func (x *execution) isQuotient(v *value) bool {
	return v.is(opgraph.Div) && v.scalar() == opgraph.I32 && !v.isLarge && v.args[1].kind == constant && int64(v.args[1].word) > 0 && x.isCounted(x.sumOf(v.args[0]))
}

// isCounted reports whether a sum moves only with the iteration. One that depends on data may have wrapped.
func (x *execution) isCounted(s sum) bool {
	return !slices.ContainsFunc(s, func(t term) bool { return t.atom != nil && t.atom.varies && !x.isQuotient(t.atom) })
}

// assume adds the tests of counters along a path.
func (p *problem) assume(taken path, later bool) {
	for _, d := range taken {
		test := d.cond
		if test.kind != operation || !test.code.IsComparison() || test.form.Type != opgraph.I32 || test.isLarge {
			continue
		}
		if !d.taken {
			test = p.not(test)
		}
		switch slack := p.slack(test); {
		case !slack.varies() || !p.isCounted(slack):
		case test.is(opgraph.Eq):
			p.Zero = append(p.Zero, p.affine(slack, later))
		case test.is(opgraph.Slt), test.is(opgraph.Sle):
			p.require(p.affine(slack, later))
		}
	}
}

// appendSums and appendTo write the keys of questions.
func appendSums(key []byte, sums ...sum) []byte {
	for _, s := range sums {
		key = binary.AppendVarint(key, int64(len(s)))
		for _, t := range s {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(t.rank())), int64(t.coefficient))
		}
	}
	return key
}

func (p path) appendTo(key []byte) []byte {
	for _, d := range p {
		id := int64(d.cond.id)
		if !d.taken {
			id = -id
		}
		key = binary.AppendVarint(key, id)
	}
	return append(key, 0)
}
