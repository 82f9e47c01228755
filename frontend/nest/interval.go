package nest

import (
	"math"

	"cgramap/opgraph"
)

// interval holds the whole numbers from low to high. Its ends are floats, which cannot overflow, and are rounded outwards.
type interval struct{ low, high float64 }

func between(low, high float64) interval {
	const exactBelow = 1 << 53
	if math.Abs(low) >= exactBelow {
		low = math.Nextafter(low, math.Inf(-1))
	}
	if math.Abs(high) >= exactBelow {
		high = math.Nextafter(high, math.Inf(1))
	}
	return interval{low, high}
}

func exactly(n int64) interval { return between(float64(n), float64(n)) }

// valuesOf returns an integer type's range.
func valuesOf(t opgraph.Type) interval {
	count := math.Ldexp(1, t.Bits())
	if t.IsSigned() {
		return interval{-count / 2, count/2 - 1}
	}
	return interval{0, count - 1}
}

// fits reports whether a type holds all of i. The greatest value of a 64-bit type is rounded up, so that end does not count.
func (i interval) fits(t opgraph.Type) bool {
	all := valuesOf(t)
	return i.within(all) && (t.Bits() < 64 || i.high < all.high)
}

func (i interval) within(other interval) bool { return other.low <= i.low && i.high <= other.high }

func (i interval) plus(other interval) interval { return between(i.low+other.low, i.high+other.high) }

func (i interval) minus(other interval) interval { return between(i.low-other.high, i.high-other.low) }

func (i interval) times(other interval) interval {
	a, b, c, d := i.low*other.low, i.low*other.high, i.high*other.low, i.high*other.high
	return between(min(a, b, c, d), max(a, b, c, d))
}

// over holds the quotients by a positive number, whichever way they are rounded.
func (i interval) over(divisor int64) interval {
	return between(math.Floor(i.low/float64(divisor)), math.Ceil(i.high/float64(divisor)))
}

func (i interval) hull(other interval) interval {
	return interval{min(i.low, other.low), max(i.high, other.high)}
}

// meet returns the numbers in both or, if there are none, the end of i that is nearest to other.
func (i interval) meet(other interval) interval {
	return interval{min(max(i.low, other.low), i.high), max(min(i.high, other.high), i.low)}
}

func (i interval) extreme(greater bool, other interval) interval {
	if greater {
		return interval{max(i.low, other.low), max(i.high, other.high)}
	}
	return interval{min(i.low, other.low), min(i.high, other.high)}
}
