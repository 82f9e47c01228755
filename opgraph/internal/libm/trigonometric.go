// This file is sin, cos and tan.

package libm

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

var halfPi = pair{0x1.921fb54442d18p0, math.Pi/2 - 0x1.921fb54442d18p0}

// twoOverPi holds that number's whole part, which is 0, and then as many bits as the largest double needs.
var twoOverPi = sync.OnceValue(func() []uint64 {
	const words, fractionBits, spare = 21, 20 << 6, 64
	// π/2 = 1 + 1/3 + (1·2)/(3·5) + ..., in fixed point.
	quarterTurn, term := new(big.Int), new(big.Int).Lsh(big.NewInt(1), fractionBits+spare)
	for n := int64(1); term.Sign() > 0; n++ {
		quarterTurn.Add(quarterTurn, term)
		term.Quo(term.Mul(term, big.NewInt(n)), big.NewInt(n+n+1))
	}
	unit := new(big.Int).Lsh(big.NewInt(1), fractionBits+fractionBits+spare)
	digits, table := unit.Quo(unit, quarterTurn).FillBytes(make([]byte, words<<3)), make([]uint64, words)
	for i := range table {
		table[i] = binary.BigEndian.Uint64(digits[i<<3:])
	}
	return table
})

// reduce returns r, from -π/4 to π/4, such that x is r plus a number of quarter turns, modulo 4. x is finite and not negative.
// It is Payne and Hanek's method: of 2/π, the bits before a window of 192 make whole turns, and those after it are too small to matter.
func reduce(x float64) (r pair, quarters uint64) {
	if x <= math.Pi/4 {
		return pair{hi: x}, 0
	}
	raw := math.Float64bits(x)
	significand, exponent := raw&(1<<52-1)|1<<52, int(raw>>52)-greatestExponent-52
	start := uint(exponent + 62) // the bit whose product with x counts half turns
	table, shift := twoOverPi()[start>>6:], start&63
	window := func(i int) uint64 { return table[i]<<shift | table[i+1]>>(64-shift) }
	intoMiddle, low := bits.Mul64(significand, window(2))
	intoHigh, middle := bits.Mul64(significand, window(1))
	_, high := bits.Mul64(significand, window(0))
	middle, carry := bits.Add64(middle, intoMiddle, 0)
	high += intoHigh + carry
	// The top two bits count quarter turns. The rest, read as a signed fraction, goes into doubles in three exact parts.
	first, second, third := int64(high<<2)>>16, int64((high<<50|middle>>14)>>16), int64((middle<<34|low>>30)>>16)
	part := sum(times(float64(first), 0x1p-48), times(float64(second), 0x1p-96)).add(pair{hi: times(float64(third), 0x1p-144)})
	return part.mul(halfPi), (high + 1<<61) >> 62
}

// The sine and cosine are known at the multiples of 1 / circleSteps up to π/4.
const circleSteps, lastCircleStep = 64, 51

type point struct{ sin, cos pair }

var circle = sync.OnceValue(func() (table *[lastCircleStep + 1]point) {
	table = new([lastCircleStep + 1]point)
	for i := range table {
		x := fraction(float64(i), circleSteps)
		factor := x.mul(x).neg()
		table[i].sin = series(x, func(n float64) pair { return factor.div(product(n+n, n+n+1)) })
		table[i].cos = series(one, func(n float64) pair { return factor.div(product(n+n, n+n-1)) })
	}
	return table
})

// sine returns the sine of r plus a number of quarter turns.
func sine(r pair, quarters uint64) pair {
	step := nearest(times(r.hi, circleSteps))
	known := circle()[int(math.Abs(step))]
	value, slope := known.sin, known.cos
	if step < 0 {
		value = value.neg()
	}
	if quarters&1 != 0 {
		value, slope = slope, value.neg()
	}
	// sin(a + d) = sin a + d cos a + (cos d - 1) sin a + (sin d - d) cos a, whose last two terms are small.
	d := sum(r.hi-times(step, 1.0/circleSteps), r.lo)
	square := times(d.hi, d.hi)
	cosRest, sinRest := cubic(square, -1.0/2, 1.0/24, -1.0/720, 1.0/40320), times(d.hi, cubic(square, -1.0/6, 1.0/120, -1.0/5040, 1.0/362880))
	result := value.add(slope.mul(d)).nudge(times(square, math.FMA(value.hi, cosRest, times(slope.hi, sinRest))))
	if quarters&2 != 0 {
		return result.neg()
	}
	return result
}

// ofNonFinite returns what sin, cos and tan give for infinity or NaN.
func ofNonFinite(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return invalid
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Sin returns the sine.
func Sin(x float64) float64 {
	switch {
	case !isFinite(x):
		return ofNonFinite(x)
	case math.Abs(x) < tiny:
		return x
	}
	return times(math.Copysign(1, x), sine(reduce(math.Abs(x))).hi)
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	if !isFinite(x) {
		return ofNonFinite(x)
	}
	r, quarters := reduce(math.Abs(x))
	return sine(r, quarters+1).hi
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	switch {
	case !isFinite(x):
		return ofNonFinite(x)
	case math.Abs(x) < tiny:
		return x
	}
	r, quarters := reduce(math.Abs(x))
	return times(math.Copysign(1, x), sine(r, quarters).div(sine(r, quarters+1)).hi)
}
