// This file is exp and log, and the functions that are made of them.

package libm

import (
	"math"
	"sync"
)

// Each is a double, and what Go's constant, which has 63 digits, leaves over.
var (
	ln2    = pair{0x1.62e42fefa39efp-1, math.Ln2 - 0x1.62e42fefa39efp-1}
	log2E  = pair{0x1.71547652b82fep0, math.Log2E - 0x1.71547652b82fep0}
	log10E = pair{0x1.bcb7b1526e50ep-2, math.Log10E - 0x1.bcb7b1526e50ep-2}
)

const (
	octaveBits  = 6
	octaveSteps = 1 << octaveBits
	// Past this, in either direction, an exponential is infinite or 0.
	farthestPower = 760
)

// octave holds 2 to the power of i / octaveSteps.
var octave = sync.OnceValue(func() (table *[octaveSteps]pair) {
	table = new([octaveSteps]pair)
	for i := range table {
		x := ln2.mul(fraction(float64(i), octaveSteps))
		table[i] = series(one, func(n float64) pair { return x.div(pair{hi: n}) })
	}
	return table
})

// exponential returns e to the power of x as m × 2ⁿ, with m from about 1 to 2.
func exponential(x pair) (m pair, n int) {
	steps := nearest(times(x.hi, octaveSteps/math.Ln2))
	whole := product(steps, ln2.hi/octaveSteps)
	r := sum(x.hi-whole.hi, math.FMA(-steps, ln2.lo/octaveSteps, x.lo-whole.lo))
	// Taylor's series from its square on is below 2⁻¹⁶, so a double is enough for it.
	tail := times(times(r.hi, r.hi), math.FMA(r.hi, cubic(r.hi, 1.0/6, 1.0/24, 1.0/120, math.FMA(r.hi, 1.0/5040, 1.0/720)), 0.5))
	near := orderedSum(1, r.hi).nudge(math.FMA(r.hi, r.lo, r.lo) + tail)
	return octave()[int(steps)&(octaveSteps-1)].mul(near), int(steps) >> octaveBits
}

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	m, n := exponential(pair{hi: max(-farthestPower, min(x, farthestPower))})
	return m.round(n)
}

// hyperbolic returns the mean of eˣ and sign × e⁻ˣ, for an x that is not negative.
func hyperbolic(x, sign float64) float64 {
	m, n := exponential(pair{hi: min(x, farthestPower)})
	if n > 60 {
		return m.round(n - 1)
	}
	return times(m.add(pair{hi: times(sign, twoTo(-n-n))}.div(m)).hi, twoTo(n-1))
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.IsNaN(x) || math.Abs(x) < tiny {
		return x
	}
	return math.Copysign(hyperbolic(math.Abs(x), -1), x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return hyperbolic(math.Abs(x), 1)
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	const roundsToOne = 20
	if math.IsNaN(x) || math.Abs(x) < tiny {
		return x
	}
	m, n := exponential(pair{hi: min(math.Abs(x+x), roundsToOne+roundsToOne)})
	m = m.scaled(twoTo(n))
	return math.Copysign(m.sub(one).div(m.add(one)).hi, x)
}

// The logarithms are known at the multiples of 1 / logSteps from 3/4 to 3/2.
const logSteps, firstLogStep, lastLogStep = 128, 96, 192

var logarithms = sync.OnceValue(func() (table *[lastLogStep - firstLogStep + 1]pair) {
	table = new([lastLogStep - firstLogStep + 1]pair)
	for i := range table {
		s := fraction(float64(firstLogStep+i-logSteps), float64(firstLogStep+i+logSteps))
		table[i] = series(s.scaled(2), func(n float64) pair { return s.mul(s).mul(fraction(n+n-1, n+n+1)) })
	}
	return table
})

// logarithm needs a finite x above 0. It is good to 70 bits, of which Pow can lose ten.
func logarithm(x float64) pair {
	m, n := math.Frexp(x)
	if m < float64(firstLogStep)/logSteps {
		m, n = m+m, n-1
	}
	step := nearest(times(m, logSteps))
	known := times(step, 1.0/logSteps)
	// log(m / known) = 2 (s + s³/3 + s⁵/5 + ...)
	s := pair{hi: m - known}.div(sum(m, known))
	square := times(s.hi, s.hi)
	rest := s.nudge(times(square, math.FMA(s.hi, cubic(square, 1.0/3, 1.0/5, 1.0/7, 1.0/9), s.lo))).scaled(2)
	return ln2.mul(pair{hi: float64(n)}).add(logarithms()[int(step)-firstLogStep]).add(rest)
}

// scaledLog returns the natural logarithm times a factor, and ofNegative for a negative x.
func scaledLog(x float64, factor pair, ofNegative float64) float64 {
	switch {
	case x < 0:
		return ofNegative
	case x == 0:
		return math.Inf(-1)
	case x <= math.MaxFloat64:
		return logarithm(x).mul(factor).hi
	}
	return x
}

// Log returns the natural logarithm.
func Log(x float64) float64 { return scaledLog(x, one, invalid) }

// Log2 returns the logarithm to base 2.
func Log2(x float64) float64 { return scaledLog(x, log2E, invalid) }

// Log10 returns the logarithm to base 10. As in glibc, that of a negative number is a NaN without a sign.
func Log10(x float64) float64 { return scaledLog(x, log10E, math.NaN()) }

// Cbrt returns the cube root.
func Cbrt(x float64) float64 {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	m, n := exponential(logarithm(math.Abs(x)).div(pair{hi: 3}))
	return math.Copysign(m.round(n), x)
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	isWhole := y == math.Trunc(y)
	switch {
	case y == 2: // common, and the product settles a tie
		return times(x, x)
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(y) && !math.IsNaN(x):
		return y
	case math.Signbit(x) && isWhole && math.Abs(y) < 0x1p53 && int64(y)&1 == 1:
		if math.IsNaN(x) {
			return math.NaN() // glibc negates it like any other result
		}
		return -positivePow(-x, y)
	case math.IsNaN(x):
		return x
	case x < 0 && !isWhole && !math.IsInf(x, 0):
		return invalid
	}
	return positivePow(math.Abs(x), y)
}

func positivePow(x, y float64) float64 {
	if x == 1 {
		return 1
	}
	if x != 0 && x <= math.MaxFloat64 {
		if log := logarithm(x); math.Abs(times(log.hi, y)) < farthestPower {
			m, n := exponential(log.mul(pair{hi: y}))
			return m.round(n)
		}
	}
	if (x > 1) == (y > 0) {
		return math.Inf(1)
	}
	return 0
}

// Hypot returns the root of x² + y², which overflows only if the result does.
func Hypot(x, y float64) float64 {
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	case x == 0 || y == 0:
		return math.Abs(x + y)
	}
	long, n := math.Frexp(max(math.Abs(x), math.Abs(y)))
	short := math.Ldexp(min(math.Abs(x), math.Abs(y)), -n)
	return product(long, long).add(product(short, short)).sqrt().round(n)
}
