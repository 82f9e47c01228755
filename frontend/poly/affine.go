// Package poly computes with the integer points of polyhedra, and with unions of them.
//
// Variables are numbered from 1, and a parameter is a variable like any other. No value is changed in place, so values may be
// shared, also between goroutines. Arithmetic is checked and every query has a limit on its work: see [Try].
package poly

// Affine is a constant, then the coefficients of variables 1, 2 and so on. Missing ones are zero.
type Affine []int64

// Constant returns the form n.
func Constant(n int64) Affine { return Affine{n} }

// Variable returns the form that is variable v.
func Variable(v int) Affine {
	a := make(Affine, v+1)
	a[v] = 1
	return a
}

// At returns the coefficient of variable v, or the constant for 0.
func (a Affine) At(v int) int64 {
	if v < len(a) {
		return a[v]
	}
	return 0
}

// With returns a with n as the coefficient of variable v, or as the constant for 0.
func (a Affine) With(v int, n int64) Affine {
	b := make(Affine, max(len(a), v+1))
	copy(b, a)
	b[v] = n
	return b
}

// Combine returns m*a + n*b.
func Combine(m int64, a Affine, n int64, b Affine) Affine {
	if len(a) < len(b) {
		m, a, n, b = n, b, m, a
	}
	sum := make(Affine, len(a))
	combine(sum[:len(b)], m, a, n, b)
	combine(sum[len(b):], m, a[len(b):], 0, a[len(b):])
	return sum[:min(len(sum), sum.Last()+1)]
}

// Plus returns a+b.
func (a Affine) Plus(b Affine) Affine { return Combine(1, a, 1, b) }

// Minus returns a-b.
func (a Affine) Minus(b Affine) Affine { return Combine(1, a, -1, b) }

// Times returns n*a.
func (a Affine) Times(n int64) Affine { return Combine(n, a, 0, nil) }

// Complement returns -a-1, which is not negative exactly where a is negative.
func (a Affine) Complement() Affine { return Combine(-1, a, -1, Affine{1}) }

// Substitute returns a with value in the place of variable v.
func (a Affine) Substitute(v int, value Affine) Affine {
	if a.At(v) == 0 {
		return a
	}
	return Combine(1, a.With(v, 0), a[v], value)
}

// Last returns the highest variable that a uses, or 0.
func (a Affine) Last() int {
	for v := len(a) - 1; v > 0; v-- {
		if a[v] != 0 {
			return v
		}
	}
	return 0
}

// IsConstant reports whether a uses no variable.
func (a Affine) IsConstant() bool { return a.Last() == 0 }

// Equal reports whether a and b are the same function.
func (a Affine) Equal(b Affine) bool { return a.At(0) == b.At(0) && a.parallel(1, b) }

// parallel reports whether a's coefficients are sign times b's.
func (a Affine) parallel(sign int64, b Affine) bool {
	for v := max(len(a), len(b)) - 1; v > 0; v-- {
		if a.At(v) != sign*b.At(v) {
			return false
		}
	}
	return true
}

// Content returns the greatest common divisor of the coefficients: 0 for a constant.
func (a Affine) Content() int64 { return content(a[min(1, len(a)):]) }

// Over returns a/n with each number rounded down, for a positive n.
func (a Affine) Over(n int64) Affine {
	if n == 1 {
		return a
	}
	b := append(Affine(nil), a...)
	divide(b, n)
	return b
}

// Value returns a's value where variable v is point[v]. It does not read point[0].
func (a Affine) Value(point []int64) int64 {
	sum := a.At(0)
	for v := a.Last(); v > 0; v-- {
		sum = Add(sum, Mul(a[v], point[v]))
	}
	return sum
}
