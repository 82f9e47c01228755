// This file is the inverses of sin, cos and tan.

package libm

import (
	"math"
	"sync"
)

// The arctangent is known at the multiples of 1 / slopeSteps up to 1.
const slopeSteps = 64

var arctangents = sync.OnceValue(func() (table *[slopeSteps + 1]pair) {
	table = new([slopeSteps + 1]pair)
	for i := range table {
		// Euler's series, which unlike Taylor's is quick at 1.
		x := fraction(float64(i), slopeSteps)
		first := x.div(one.add(x.mul(x)))
		factor := first.mul(x)
		table[i] = series(first, func(n float64) pair { return factor.mul(fraction(n+n, n+n+1)) })
	}
	return table
})

// arctangent needs a slope from 0 to 1.
func arctangent(slope pair) pair {
	step := nearest(times(slope.hi, slopeSteps))
	known := pair{hi: times(step, 1.0/slopeSteps)}
	rest := slope.sub(known).div(one.add(slope.mul(known)))
	square := times(rest.hi, rest.hi)
	return arctangents()[int(step)].add(rest.nudge(times(times(rest.hi, square), cubic(square, -1.0/3, 1.0/5, -1.0/7, 1.0/9))))
}

// angle returns the direction, from 0 to π, of the point (x, y), or if isLeft of (-x, y). Neither is negative, and the greater is far from overflow and underflow.
func angle(y, x pair, isLeft bool) float64 {
	var a pair
	if y.hi > x.hi {
		a = halfPi.sub(arctangent(x.div(y)))
	} else {
		a = arctangent(y.div(x))
	}
	if isLeft {
		return halfPi.scaled(2).sub(a).hi
	}
	return a.hi
}

// Atan2 returns the direction of the point (x, y), from -π to π.
func Atan2(y, x float64) float64 {
	rise, run := math.Abs(y), math.Abs(x)
	switch {
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	case y == 0:
		rise, run = 0, 1
	case math.IsInf(x, 0) && math.IsInf(y, 0):
		rise, run = 1, 1
	case math.IsInf(y, 0):
		rise, run = 1, 0
	case x > 0 && rise/run < 0x1p-60: // scaling might drop digits of the rise
		return y / x
	case math.IsInf(x, 0):
		rise, run = 0, 1
	case max(rise, run) > 0x1p500:
		rise, run = times(rise, 0x1p-600), times(run, 0x1p-600)
	case max(rise, run) < 0x1p-500:
		rise, run = times(rise, 0x1p600), times(run, 0x1p600)
	}
	return math.Copysign(angle(pair{hi: rise}, pair{hi: run}, math.Signbit(x)), y)
}

// otherLeg returns the root of 1 - x².
func otherLeg(x float64) pair { return sum(1, -x).mul(sum(1, x)).sqrt() }

// Asin returns the arcsine. As in glibc, outside -1 to 1 it is a NaN without a sign.
func Asin(x float64) float64 {
	switch {
	case math.IsNaN(x) || math.Abs(x) < tiny:
		return x
	case math.Abs(x) > 1:
		return math.NaN()
	}
	return math.Copysign(angle(pair{hi: math.Abs(x)}, otherLeg(x), false), x)
}

// Acos returns the arccosine. As in glibc, outside -1 to 1 it is a NaN without a sign.
func Acos(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case math.Abs(x) > 1:
		return math.NaN()
	}
	return angle(otherLeg(x), pair{hi: math.Abs(x)}, x < 0)
}
