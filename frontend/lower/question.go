// This file gives a question about dependences what is known of the loop, as far as the checks of wrapping.go let it be trusted.

package lower

import (
	"encoding/binary"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// question is about one iteration, or about one and a later one.
type question struct {
	*analysis.Pairs[factor]
	*tester
	doubted []*value // checks that it must do without
	trusted []*value // those that it has used, and that the host does not make yet
}

func (q *question) start(twoIterations bool) {
	q.require(multiple(iteration, 1), analysis.First)
	if twoIterations {
		q.NonNegative = append(q.NonNegative, q.distance().Minus(poly.Constant(1)))
	}
	for _, f := range q.facts {
		if !q.trusts(f.check) {
			continue
		}
		q.require(f.sum, analysis.First)
		if twoIterations && f.Has(varies) {
			q.require(f.sum, analysis.Second)
		}
	}
}

func (q *question) distance() poly.Affine {
	return q.Lead(multiple(iteration, 1), multiple(iteration, 1))
}

// trusts reports whether the question may use what holds only if a check does.
func (q *question) trusts(check *value) bool {
	if check.equals(0) || slices.Contains(q.doubted, check) {
		return false
	}
	if !check.equals(1) && !slices.Contains(q.relied, check) && !slices.Contains(q.trusted, check) {
		q.trusted = append(q.trusted, check)
	}
	return true
}

func (q *question) require(nonNegative sum, in analysis.Instance) {
	q.Require(in, q.unknowns(nonNegative, in))
}

func (q *question) subscript(s sum, in analysis.Instance) analysis.Subscript[factor] {
	return analysis.Subscript[factor]{Form: q.unknowns(s, in), IsAffine: true}
}

// unknowns returns a sum over the question's unknowns. It ties each new quotient, such as the row of a flattened nest, to its dividend.
func (q *question) unknowns(s sum, in analysis.Instance) sum {
	s.Terms = slices.Clone(s.Terms)
	for i, t := range s.Terms {
		if q.isFreeWord(t) {
			power := t.Coefficient & -t.Coefficient
			s.Terms[i].Atom.odd, s.Terms[i].Coefficient = t.Coefficient/power, power
		}
		number, isNew := q.Number(s.Terms[i].Atom, in)
		if v := t.Atom.value; isNew && !isPerIteration(t) && q.isQuotient(v) && q.trusts(q.checkOfSum(q.sumOf(v.args[0]))) {
			if dividend := q.Affine(q.unknowns(q.sumOf(v.args[0]), in), in); q.Implies(dividend) {
				q.Polyhedron = q.And(analysis.Quotient(poly.Variable(number), dividend, int64(v.args[1].word)))
			}
		}
	}
	return s
}

func (x *tester) isQuotient(v *value) bool {
	return v.is(opgraph.Div) && v.Type() == opgraph.I32 && !v.isLarge && v.args[1].kind == constant && int64(v.args[1].word) > 0 && x.isCounted(x.sumOf(v.args[0]))
}

// isCounted reports whether a sum moves only with the iteration. One that depends on data may have wrapped.
func (x *tester) isCounted(s sum) bool {
	return !s.Has(func(t term) bool { return isData(t) && !x.isQuotient(t.Atom.value) })
}

// moves reports whether a term is a function of the iteration's number.
func (x *tester) moves(t term) bool {
	return isPerIteration(t) || isData(t) && x.isQuotient(t.Atom.value)
}

// isFreeWord reports whether a question lets a term have any 32 bits, as it does one of data or of a stride that is not constant.
func (x *tester) isFreeWord(t term) bool {
	v := t.Atom.value
	return v != nil && v.Type().Bits() >= 32 && (isPerIteration(t) || v.varies && !x.isQuotient(v))
}

// assume adds the tests of counters along a path.
func (q *question) assume(taken path, in analysis.Instance) {
	for _, d := range taken {
		test := d.cond
		if test.kind != operation || !test.code.IsComparison() || test.form.Type != opgraph.I32 || test.isLarge {
			continue
		}
		if !d.taken {
			test = q.not(test)
		}
		switch slack := q.slack(test); {
		case !slack.Has(varies) || !q.isCounted(slack):
		case !q.trusts(q.checkOfSum(q.sumOf(test.args[0]))) || !q.trusts(q.checkOfSum(q.sumOf(test.args[1]))):
		case test.is(opgraph.Eq):
			q.RequireZero(in, q.unknowns(slack, in))
		case test.ordering() != nil:
			q.require(slack, in)
		}
	}
}

// appendSums, appendCheck and appendTo write the keys of questions.
func appendSums(key []byte, sums ...sum) []byte {
	for _, s := range sums {
		key = binary.AppendVarint(binary.AppendVarint(key, s.Constant), int64(len(s.Terms)))
		for _, t := range s.Terms {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(t.Atom.rank())), t.Coefficient)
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
