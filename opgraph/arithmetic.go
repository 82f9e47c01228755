// The cases that C leaves undefined have a fixed result here, because an
// operation under a false condition still runs and must not fault.

package opgraph

import "math"

func truth(b bool) Word {
	if b {
		return 1
	}
	return 0
}

func evalIsSet(_ Form, a, _, _ Word) Word { return truth(a != 0) }

func evalSelect(f Form, condition, then, otherwise Word) Word {
	if condition != 0 {
		return f.Type.Wrap(then)
	}
	return f.Type.Wrap(otherwise)
}

// ShiftCount takes a count modulo 32, or modulo 64 in a 64-bit type.
func (t Type) ShiftCount(count Word) Word {
	return count & Word((t.Bits()-1)|31)
}

// evalDiv rounds towards zero. A division by zero gives 0.
func evalDiv(f Form, a, b, _ Word) Word {
	a, b = f.Type.Wrap(a), f.Type.Wrap(b)
	switch {
	case b == 0:
		return 0
	case f.Type.IsSigned():
		return f.Type.Wrap(Word(int64(a) / int64(b)))
	}
	return a / b
}

// evalIntToFloat rounds once: going through a double would round a 64-bit integer twice.
func evalIntToFloat(f Form, a, _, _ Word) Word {
	a = f.From.Wrap(a)
	switch {
	case f.Type == F32 && f.From.IsSigned():
		return Word(math.Float32bits(float32(int64(a))))
	case f.Type == F32:
		return Word(math.Float32bits(float32(a)))
	case f.From.IsSigned():
		return Word(math.Float64bits(float64(int64(a))))
	}
	return Word(math.Float64bits(float64(a)))
}

// evalFloatToInt rounds towards zero, and NaN gives 0. To 32 or 64 bits it saturates. To fewer it does as
// x86-64 does: it keeps the low bits of an i32, which are 0 if the number is too large even for that.
func evalFloatToInt(f Form, a, _, _ Word) Word {
	x := math.Trunc(f.From.Float(a))
	if f.Type.Bits() < 32 {
		if math.Abs(x) <= math.MaxInt32 {
			return f.Type.Wrap(Word(int64(x)))
		}
		return 0
	}
	magnitudeBits, lowest := f.Type.Bits(), 0.0
	if f.Type.IsSigned() {
		magnitudeBits--
		lowest = -math.Ldexp(1, magnitudeBits)
	}
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.Ldexp(1, magnitudeBits):
		return math.MaxUint64 >> (64 - magnitudeBits)
	case x < 0:
		return Word(int64(max(x, lowest)))
	}
	return Word(x)
}

// negativeNaN is what x86-64 makes of an invalid operation, such as 0/0.
var negativeNaN = math.Copysign(math.NaN(), -1)

// nanOf returns the NaN that x86-64 gives for an operation on x and y, whatever this processor's is: the first that is one.
// A compiler may swap the operands of a commutative operation, so there the sign of two NaNs does not depend on their order.
func nanOf(x, y float64, traits trait) float64 {
	switch {
	case math.IsNaN(x) && (traits&commutative == 0 || !math.IsNaN(y) || math.Signbit(y)):
		return x
	case math.IsNaN(y):
		return y
	}
	return negativeNaN
}

func ofFloat(fn func(x float64) float64) EvalFunc {
	return func(f Form, a, _, _ Word) Word { return f.Type.FromFloat(fn(f.Type.Float(a))) }
}

func ofFloats(fn func(x, y float64) float64) EvalFunc {
	return func(f Form, a, b, _ Word) Word { return f.Type.FromFloat(fn(f.Type.Float(a), f.Type.Float(b))) }
}

// ieeeUnary is ofFloat for a function whose NaNs depend on the processor.
func ieeeUnary(fn func(x float64) float64) EvalFunc {
	return func(f Form, a, _, _ Word) Word {
		x := f.Type.Float(a)
		result := fn(x)
		if math.IsNaN(result) {
			result = nanOf(x, x, 0)
		}
		return f.Type.FromFloat(result)
	}
}

// ieeeBinary is ieeeUnary for two operands.
func ieeeBinary(traits trait, fn func(x, y float64) float64) EvalFunc {
	return func(f Form, a, b, _ Word) Word {
		result := fn(f.Type.Float(a), f.Type.Float(b))
		if math.IsNaN(result) {
			result = nanOf(f.Type.Float(a), f.Type.Float(b), traits)
		}
		return f.Type.FromFloat(result)
	}
}

func floatTest(fn func(x, y float64) bool) EvalFunc {
	return func(f Form, a, b, _ Word) Word { return truth(fn(f.Type.Float(a), f.Type.Float(b))) }
}
