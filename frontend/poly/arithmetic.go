package poly

import (
	"errors"
	"math"
	"math/bits"
)

// The errors that Try returns.
var (
	ErrOverflow = errors.New("a coefficient grows past 64 bits")
	ErrTooHard  = errors.New("the constraints are too hard to solve within the work limit")
)

// failure is what this package panics with.
type failure struct{ err error }

// Try runs work, and returns ErrOverflow or ErrTooHard if an operation of this package gave up in it.
// Outside Try, such an operation panics.
func Try(work func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

// Add returns a+b. As everywhere here, math.MinInt64 counts as overflow, so that every result can be negated.
func Add(a, b int64) int64 {
	sum := a + b
	if (sum > a) != (b > 0) || sum == math.MinInt64 {
		panic(failure{ErrOverflow})
	}
	return sum
}

// Mul returns a*b.
func Mul(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b))); high != 0 || low > math.MaxInt64 {
		panic(failure{ErrOverflow})
	}
	return a * b
}

// combine sets each of out to a*x + b*y. It may be x or y.
func combine(out []int64, a int64, x []int64, b int64, y []int64) {
	const half = 1 << 30 // products of numbers below this need no check
	factors := uint64(a+half) | uint64(b+half)
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		if factors|uint64(x[i]+half)|uint64(y[i]+half) < 2*half {
			out[i] = a*x[i] + b*y[i]
		} else {
			out[i] = Add(Mul(a, x[i]), Mul(b, y[i]))
		}
	}
}

func abs(a int64) int64 { return max(a, -a) }

// GCD returns the greatest common divisor, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return Mul(abs(a), 1) // which fails for math.MinInt64
}

// FloorDiv returns a/b rounded down, for a positive b.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// content returns the greatest common divisor of the numbers: 0 if all are zero.
func content(numbers []int64) int64 {
	var g int64
	for _, n := range numbers {
		if n == 1 || n == -1 {
			return 1
		}
		if n != 0 {
			g = GCD(g, n)
		}
	}
	return g
}

// divide divides a row by a divisor of its coefficients, and rounds its constant down.
func divide(row []int64, g int64) {
	for i := range row {
		row[i] = FloorDiv(row[i], g)
	}
}
