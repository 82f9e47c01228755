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

// unknowns returns a sum over the question's unknowns, and ties each new one to its operands (residues.go).
func (q *question) unknowns(s sum, in analysis.Instance) sum {
	s.Terms = slices.Clone(s.Terms)
	for i, t := range s.Terms {
		if q.isFreeWord(t) {
			power := t.Coefficient & -t.Coefficient
			s.Terms[i].Atom.odd, s.Terms[i].Coefficient = t.Coefficient/power, power
		}
		if number, isNew := q.Number(s.Terms[i].Atom, in); isNew && !isPerIteration(t) && !q.isFreeWord(t) {
			q.tie(t.Atom.value, poly.Variable(number), in)
		}
	}
	return s
}

// isCounted reports whether a sum moves only with the iteration, or by remainders. One that depends on other data may have wrapped.
func (x *tester) isCounted(s sum) bool {
	return !s.Has(func(t term) bool { return isData(t) && !isRemainder(t) && !x.isQuotient(t.Atom.value) })
}

// moves reports whether a term is a function of the iteration's number that has no bound of its own.
func (x *tester) moves(t term) bool {
	return isPerIteration(t) || isData(t) && x.isQuotient(t.Atom.value)
}

// isFreeWord reports whether a question lets a term have any 32 bits, as it does one of data or of a stride that is not constant.
func (x *tester) isFreeWord(t term) bool {
	v := t.Atom.value
	return v != nil && v.Type().Bits() >= 32 && (isPerIteration(t) || v.varies && !isRemainder(t) && !x.isQuotient(v))
}

// counterTests returns the comparisons of counters that are true along a path.
func (x *tester) counterTests(taken path) (tests []*value) {
	for _, d := range x.conjuncts(taken) {
		test := d.cond
		if test.kind != operation || !test.code.IsComparison() || test.form.Type.IsFloat() || test.isLarge || !test.varies {
			continue
		}
		if !d.taken {
			test = x.not(test)
		}
		isWord := func(side int) bool { return x.ranges.Of(test.args[side].expr).Fits(opgraph.I32) }
		if test.form.Type.Bits() >= 32 && isWord(0) && isWord(1) && x.isCounted(x.slack(test)) {
			tests = append(tests, test)
		}
	}
	return tests
}

// assume adds tests that counterTests gave.
func (q *question) assume(tests []*value, in analysis.Instance) {
	for _, test := range tests {
		switch slack := q.slack(test); {
		case !q.trusts(q.checkOfSum(q.sumOf(test.args[0]))) || !q.trusts(q.checkOfSum(q.sumOf(test.args[1]))):
		case test.is(opgraph.Eq):
			q.RequireZero(in, q.unknowns(slack, in))
		case test.is(opgraph.Ne):
			q.requireNonzero(q.Affine(q.unknowns(minus(q.sumOf(test.args[0]), q.sumOf(test.args[1])), in), in))
		case test.ordering() != nil:
			q.require(slack, in)
		}
	}
}

// appendSums, appendCheck and appendTests write the keys of questions.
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

func appendTests(key []byte, tests []*value) []byte {
	for _, test := range tests {
		key = appendCheck(key, test)
	}
	return append(key, 0)
}
