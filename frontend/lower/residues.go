// This file ties quotients and remainders by constants to their dividends. The dependence test can then tell the
// rows of a flattened nest apart, or the colours of a checkerboard, or the planes u[t % 2] and u[(t + 1) % 2].

package lower

import (
	"math/bits"

	"cgramap/frontend/analysis"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// A remainder's multiples are small within these limits, so they cannot make a subscript wrap.
const (
	largestModulus    = 1 << 12
	largestMultiplier = 1 << 12
)

// literalOperand returns the second operand of an integer operation of 32 bits or more, if that is a positive constant, and else 0.
func literalOperand(v *value) int64 {
	if v == nil || v.kind != operation || len(v.args) != 2 || v.args[1].kind != constant || v.Type().IsFloat() || v.Type().Bits() < 32 {
		return 0
	}
	return max(int64(v.args[1].word), 0)
}

// divisorOf returns the constant by which v divides a counted sum, or 0.
func (x *tester) divisorOf(v *value) int64 {
	n := literalOperand(v)
	switch {
	case n == 0 || v.Type().Bits() != 32 || v.isLarge:
		return 0
	case v.is(analysis.BySign(v.Type(), opgraph.Ashr, opgraph.Lshr)) && n < 31:
		n = 1 << n
	case !v.is(opgraph.Div):
		return 0
	}
	divisor, isKnown := x.divisors[v]
	if !isKnown {
		// A sum is read as signed, so the quotient of an unsigned one that looks negative is far larger than it seems.
		if dividend := x.sumOf(v.args[0]); x.isCounted(dividend) && (v.Type().IsSigned() || x.isNeverNegative(dividend)) {
			divisor = n
		}
		x.divisors[v] = divisor
	}
	return divisor
}

func (x *tester) isQuotient(v *value) bool { return x.divisorOf(v) > 0 }

// modulusOf returns m if v is a remainder by a small m, written with % or as a mask of low bits, and else 0.
func modulusOf(v *value) int64 {
	switch n := literalOperand(v); {
	case n == 0 || n > largestModulus:
	case v.is(opgraph.Rem):
		return n
	case v.is(opgraph.And) && isPowerOfTwo(n+1):
		return n + 1
	}
	return 0
}

func isPowerOfTwo(n int64) bool { return n&(n-1) == 0 }

// isRemainder reports whether a term is a small multiple of a remainder.
func isRemainder(t term) bool {
	return !isPerIteration(t) && modulusOf(t.Atom.value) > 0 && max(t.Coefficient, -t.Coefficient) <= largestMultiplier
}

// tie adds what is known of a value, which is the question's variable own.
func (q *question) tie(v *value, own poly.Affine, in analysis.Instance) {
	switch n := literalOperand(v); {
	case q.isQuotient(v):
		if dividend, isExact := q.exactly(v.args[0], in); isExact && (v.is(opgraph.Ashr) || q.Implies(dividend)) {
			q.Polyhedron = q.And(analysis.Quotient(own, dividend, q.divisorOf(v)))
		}
	case modulusOf(v) > 0:
		q.tieRemainder(v, own, in)
	case n > 0 && n < largestModulus && v.is(opgraph.Xor) && !v.varies: // it flips the lowest bit of n, as adding n does
		q.tieLowBits(own.Minus(poly.Constant(n)), v.args[0], 2<<bits.TrailingZeros64(uint64(n)), in)
	}
}

func (q *question) tieRemainder(v *value, own poly.Affine, in analysis.Instance) {
	modulus, isSigned := modulusOf(v), v.is(opgraph.Rem) && v.Type().IsSigned()
	var dividend poly.Affine
	isExact := false
	if v.is(opgraph.Rem) && v.Type().Bits() == 32 && q.isCounted(q.sumOf(v.args[0])) {
		dividend, isExact = q.exactly(v.args[0], in)
	}
	isNatural, least := isExact && q.Implies(dividend), int64(0)
	if isSigned && !isNatural {
		least = 1 - modulus
	}
	q.NonNegative = append(q.NonNegative, own.Minus(poly.Constant(least)), poly.Constant(modulus-1).Minus(own))
	if isPowerOfTwo(modulus) {
		q.tieLowBits(own, v.args[0], modulus, in)
	} else if isNatural || isExact && isSigned {
		q.requireMultiple(dividend.Minus(own), modulus)
	}
}

// exactly returns a value as a whole number, if the question may trust that its sum does not wrap.
func (q *question) exactly(v *value, in analysis.Instance) (whole poly.Affine, ok bool) {
	if !q.trusts(q.checkOfSum(q.sumOf(v))) {
		return nil, false
	}
	return q.Affine(q.unknowns(q.sumOf(v), in), in), true
}

// tieLowBits makes own congruent to v modulo a power of two. That holds even where v's sum wraps, so it needs no check.
func (q *question) tieLowBits(own poly.Affine, v *value, modulus int64, in analysis.Instance) {
	var low sum
	for _, t := range termsOf(q.lowBits(v, modulus)) {
		low = low.Plus(multiple(t.Atom, t.Coefficient%modulus), 1)
	}
	if !low.Has(q.isFreeWord) {
		q.requireMultiple(q.Affine(q.unknowns(low, in), in).Minus(own), modulus)
	}
}

// lowBits returns a sum that is congruent to v. Modulo 2, an exclusive or of two variables is their sum.
func (x *tester) lowBits(v *value, modulus int64) sum {
	if modulus == 2 && v.is(opgraph.Xor) {
		return x.sumOf(v.args[0]).Plus(x.sumOf(v.args[1]), 1)
	}
	return x.sumOf(v)
}

func (q *question) requireMultiple(a poly.Affine, of int64) {
	q.Variables++
	q.Zero = append(q.Zero, a.Minus(poly.Variable(q.Variables).Times(of)))
}

// requireNonzero adds as much of a != 0 as a polyhedron can hold.
func (q *question) requireNonzero(a poly.Affine) {
	one, negated := poly.Constant(1), a.Times(-1)
	switch {
	case q.Implies(a):
		q.NonNegative = append(q.NonNegative, a.Minus(one))
	case q.Implies(negated):
		q.NonNegative = append(q.NonNegative, negated.Minus(one))
	case q.Implies(a.Plus(one)) && q.Implies(negated.Plus(one)):
		q.requireMultiple(a.Plus(one), 2)
	}
}

// isNegation reports whether one subscript is !s of another, s, so that they are never equal.
func (x *tester) isNegation(negated, s sum) bool {
	if len(negated.Terms) != 1 || negated.Constant != 0 || negated.Terms[0].Coefficient != 1 || negated.Has(isPerIteration) {
		return false
	}
	v := negated.Terms[0].Atom.value
	return v.is(opgraph.Eq) && v.args[1].equals(0) && v.form.Type.Bits() <= 32 && x.sumOf(v.args[0]).Equal(s)
}
