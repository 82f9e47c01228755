// This file states the questions of dependence.go as polyhedra.

package lower

import (
	"encoding/binary"
	"slices"

	"cgramap/frontend/poly"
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
	factor              int32 // odd; modulo 2^32, such a multiple of data may be any number, so it is an unknown of its own
}

// problem is what is known of one iteration k or of two, k and k+d.
type problem struct {
	poly.Polyhedron
	*execution
	unknowns map[unknown]int
	doubted  []*value // checks that it must do without
	trusted  []*value // those that it has used, and that the host does not make yet
}

func (p *problem) start(twoIterations bool) {
	p.require(poly.Variable(iteration))
	if twoIterations {
		p.require(poly.Variable(distance).Minus(poly.Constant(1)))
	}
	for _, f := range p.facts {
		if !p.trusts(f.check) {
			continue
		}
		p.require(p.affine(f.sum, false))
		if twoIterations && f.varies() {
			p.require(p.affine(f.sum, true))
		}
	}
}

// trusts reports whether the problem may use what holds only if a check does.
func (p *problem) trusts(check *value) bool {
	if check.equals(0) || slices.Contains(p.doubted, check) {
		return false
	}
	if !check.equals(1) && !slices.Contains(p.relied, check) && !slices.Contains(p.trusted, check) {
		p.trusted = append(p.trusted, check)
	}
	return true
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
			u := unknown{t.atom, t.perIteration, later && t.varies(), 1}
			if p.isFree(t) && t.atom.scalar().Bits() >= 32 {
				power := t.coefficient & -t.coefficient
				u.factor, t.coefficient = t.coefficient/power, power
			}
			part = p.variable(u)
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
	if !u.perIteration && p.isQuotient(u.atom) && p.trusts(p.checkOfSum(p.sumOf(u.atom.args[0]))) {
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
		case !p.trusts(p.checkOfSum(p.sumOf(test.args[0]))) || !p.trusts(p.checkOfSum(p.sumOf(test.args[1]))):
		case test.is(opgraph.Eq):
			p.Zero = append(p.Zero, p.affine(slack, later))
		case test.is(opgraph.Slt), test.is(opgraph.Sle):
			p.require(p.affine(slack, later))
		}
	}
}

// appendSums, appendCheck and appendTo write the keys of questions.
func appendSums(key []byte, sums ...sum) []byte {
	for _, s := range sums {
		key = binary.AppendVarint(key, int64(len(s)))
		for _, t := range s {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(t.rank())), int64(t.coefficient))
		}
	}
	return key
}

func appendCheck(key []byte, check *value) []byte { return binary.AppendVarint(key, int64(check.id)) }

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
