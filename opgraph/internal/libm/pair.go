// Package libm computes the functions of math.h that round, with the same bits on every system.
//
// Go's math package cannot serve: it has assembly for some processors only, its results change where the compiler
// fuses a product with a sum, and some are wrong (Log10(1000), Exp(709.5) on amd64). modernc.org/libc calls it outside Linux.
//
// Each function works in pairs of doubles to about 61 bits or more, and rounds once. So its error is under 0.51 units in the
// last place, and a result that a double can hold is exact. Special values are those of Annex F of C99.
//
// Only operations that IEEE 754 defines to the bit are used. Every product goes through math.FMA or times, as a bare one may be fused.
//
// This package may change in any release.
package libm

import "math"

// times returns the rounded product. The conversion forbids fusing it with a sum.
func times(x, y float64) float64 { return float64(x * y) }

// pair is the number hi + lo, where hi is that sum rounded to a double.
type pair struct{ hi, lo float64 }

var one = pair{hi: 1}

// sum is exact.
func sum(x, y float64) pair {
	s := x + y
	fromY := s - x
	return pair{s, (x - (s - fromY)) + (y - fromY)}
}

// orderedSum is exact if large is 0, or no smaller in exponent than small.
func orderedSum(large, small float64) pair {
	s := large + small
	return pair{s, small - (s - large)}
}

// product is exact, unless it underflows.
func product(x, y float64) pair {
	p := times(x, y)
	return pair{p, math.FMA(x, y, -p)}
}

func (p pair) neg() pair { return pair{-p.hi, -p.lo} }

func (p pair) add(q pair) pair {
	s := sum(p.hi, q.hi)
	return orderedSum(s.hi, s.lo+(p.lo+q.lo))
}

func (p pair) sub(q pair) pair { return p.add(q.neg()) }

// nudge adds a number that is much smaller than p.
func (p pair) nudge(x float64) pair { return orderedSum(p.hi, p.lo+x) }

func (p pair) mul(q pair) pair {
	r := product(p.hi, q.hi)
	return orderedSum(r.hi, math.FMA(p.hi, q.lo, math.FMA(p.lo, q.hi, r.lo)))
}

func (p pair) div(q pair) pair {
	first := p.hi / q.hi
	rest := math.FMA(-first, q.lo, math.FMA(-first, q.hi, p.hi)+p.lo)
	return orderedSum(first, rest/q.hi)
}

func (p pair) sqrt() pair {
	if p.hi == 0 {
		return p
	}
	root := math.Sqrt(p.hi)
	return orderedSum(root, (math.FMA(-root, root, p.hi)+p.lo)/(root+root))
}

const leastExponent, greatestExponent = -1022, 1023 // of a normal double

// twoTo needs the exponent of a normal double.
func twoTo(n int) float64 { return math.Float64frombits(uint64(n+greatestExponent) << 52) }

// scaled multiplies by a power of two.
func (p pair) scaled(power float64) pair { return pair{times(p.hi, power), times(p.lo, power)} }

// round returns the double nearest to p × 2ⁿ, for a p from 1/4 to 4.
func (p pair) round(n int) float64 {
	if n > leastExponent+2 && n <= greatestExponent {
		return times(p.hi, twoTo(n))
	}
	if x := math.Ldexp(p.hi, n); x > twoTo(leastExponent) || n < leastExponent-60 {
		return x
	}
	// Scaling hi would round a second time. Between 1 and 2, doubles lie as the subnormal numbers do.
	shifted := one.add(p.scaled(twoTo(n - leastExponent)))
	return times(shifted.hi-1, twoTo(leastExponent))
}

// series returns first + first×ratio(1) + first×ratio(1)×ratio(2) + ..., to the precision of a pair. It is slow, and makes the tables.
func series(first pair, ratio func(n float64) pair) pair {
	total := first
	for n, term := 1.0, first; math.Abs(term.hi) > 0x1p-112; n++ {
		term = term.mul(ratio(n))
		total = total.add(term)
	}
	return total
}

func fraction(numerator, denominator float64) pair {
	return pair{hi: numerator}.div(pair{hi: denominator})
}

// cubic returns a + bx + cx² + dx³.
func cubic(x, a, b, c, d float64) float64 { return math.FMA(math.FMA(math.FMA(d, x, c), x, b), x, a) }

// nearest rounds a number below 2⁵¹ in size to a whole one.
func nearest(x float64) float64 { return x + 0x1.8p52 - 0x1.8p52 }

// Below tiny, x² vanishes beside 1, so sin, tan and the like round to x.
const tiny = 0x1p-28

// invalid is the NaN that an x86 processor makes of an operand outside a function's domain.
var invalid = math.Copysign(math.NaN(), -1)
