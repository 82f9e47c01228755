// This file translates __builtin_add_overflow and its kin, which work on whole numbers of any size and say whether the result fits its type.
// They need no type wider than their operands, so that they run on a machine of 32 bits.

package cfront

import (
	"regexp"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

var (
	overflowPattern = regexp.MustCompile(`^__builtin_([su]?)(add|sub|mul)l{0,2}_overflow$`)
	overflowCodes   = map[string]opgraph.Opcode{"add": opgraph.Add, "sub": opgraph.Sub, "mul": opgraph.Mul}
)

// checkedArithmetic stores the wrapped result, and returns whether it overflowed. If isTyped, the operands are first converted to the result's type.
func (l library) checkedArithmetic(n *cc.PostfixExpression, operation string, isTyped bool) value {
	args := arguments(n)
	if len(args) != 3 {
		fail(n, "%s takes 3 arguments, not %d", calleeName(n), len(args))
	}
	a, b := l.freeze(l.integer(args[0])), l.freeze(l.integer(args[1]))
	result := dereference(args[2], l.value(args[2]))
	to, code := result.shape.Elem.Scalar, overflowCodes[operation]
	if result.shape.Kind != shape.Scalar || to.IsFloat() || result.shape.Elem.Bool {
		fail(args[2], "a pointer to an integer is needed here, not one to %s", describe(result.shape))
	}
	if isTyped {
		a, b = ir.Convert(a, to), ir.Convert(b, to)
	}
	word := opgraph.IntType(max(a.Type().Bits(), b.Type().Bits(), to.Bits()), false)
	wrapped := l.freeze(ir.Convert(ir.Apply(code, ir.Convert(a, word), ir.Convert(b, word)), to))
	var overflows ir.Expr
	switch isAlike := a.Type() == to && b.Type() == to && to.IsSigned(); {
	case isAlike && code == opgraph.Add:
		overflows = withNumber(opgraph.Slt, ir.Apply(opgraph.And, ir.Apply(opgraph.Xor, a, wrapped), ir.Apply(opgraph.Xor, b, wrapped)), 0)
	case isAlike && code == opgraph.Sub:
		overflows = withNumber(opgraph.Slt, ir.Apply(opgraph.And, ir.Apply(opgraph.Xor, a, wrapped), ir.Apply(opgraph.Xor, a, b)), 0)
	default:
		overflows = exceeds(code, signedMagnitude(a, word), signedMagnitude(b, word), to)
	}
	overflows = l.freeze(ir.Convert(overflows, opgraph.U8))
	l.write(result, wrapped)
	return scalarValue(overflows)
}

// magnitude is a whole number as its sign and its absolute value.
type magnitude struct{ isNegative, size ir.Expr }

func signedMagnitude(x ir.Expr, word opgraph.Type) magnitude {
	wide := ir.Convert(x, word)
	if !x.Type().IsSigned() {
		return magnitude{ir.Int(0), wide}
	}
	isNegative := withNumber(opgraph.Slt, x, 0)
	return magnitude{isNegative, ir.Select(isNegative, ir.Apply(opgraph.Sub, ir.Number(word, 0), wide), wide)}
}

// exceeds returns 1 if the sum, difference or product of a and b is no value of a type, and else 0.
func exceeds(code opgraph.Opcode, a, b magnitude, to opgraph.Type) ir.Expr {
	word := a.size.Type()
	var result magnitude
	var carries ir.Expr
	if code == opgraph.Mul {
		result = magnitude{ir.Apply(opgraph.Xor, a.isNegative, b.isNegative), ir.Apply(opgraph.Mul, a.size, b.size)}
		carries = ir.Apply(opgraph.Ult, ir.Apply(opgraph.Div, ir.Number(word, -1), withNumber(opgraph.Umax, a.size, 1)), b.size)
	} else {
		if code == opgraph.Sub {
			b.isNegative = ir.Not(b.isNegative)
		}
		differ, isLess, sum := ir.Apply(opgraph.Xor, a.isNegative, b.isNegative), ir.Apply(opgraph.Ult, a.size, b.size), ir.Apply(opgraph.Add, a.size, b.size)
		distance := ir.Select(isLess, ir.Apply(opgraph.Sub, b.size, a.size), ir.Apply(opgraph.Sub, a.size, b.size))
		result = magnitude{ir.Select(isLess, b.isNegative, a.isNegative), ir.Select(differ, distance, sum)}
		carries = ir.Select(differ, ir.Int(0), ir.Apply(opgraph.Ult, sum, a.size))
	}
	most, least := int64(^uint64(0)>>(64-to.Bits())), int64(0) // the magnitudes
	if to.IsSigned() {
		least = 1 << (to.Bits() - 1)
		most = least - 1
	}
	return ir.Apply(opgraph.Or, carries, ir.Apply(opgraph.Ult, ir.Select(result.isNegative, ir.Number(word, least), ir.Number(word, most)), result.size))
}
