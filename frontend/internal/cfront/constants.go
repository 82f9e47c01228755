// Where C leaves a result undefined, gcc's folding of constants and its code for x86-64 can differ.
// The opcodes do as the code does. This file does as the folding does, for operands that the source gives as constants.

package cfront

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// clampedConstant brings a float constant into the range of a type narrower than int. It returns any other e as it is.
func clampedConstant(e ir.Expr, to opgraph.Type) ir.Expr {
	literal, ok := e.(*ir.Const)
	if !ok || !literal.Scalar.IsFloat() || to.Bits() >= 32 {
		return e
	}
	least, count := 0.0, math.Ldexp(1, to.Bits())
	if to.IsSigned() {
		least = -count / 2
	}
	return like(e, max(least, min(literal.Scalar.Float(literal.Word), least+count-1)))
}

// applyOperator is ir.Apply, except that shifting a constant by a constant that is its width or more leaves none of its bits.
func applyOperator(code opgraph.Opcode, a, b ir.Expr) ir.Expr {
	count, known := ir.IntValue(b)
	if bits := a.Type().Bits(); known && isConstant(a) && int(int32(count)) >= bits {
		switch code {
		case opgraph.Shl, opgraph.Lshr:
			return ir.Number(a.Type(), 0)
		case opgraph.Ashr:
			b = ir.Int(bits - 1)
		}
	}
	return ir.Apply(code, a, b)
}

// isUndefinedConstant reports whether e is an operation on constants that was not folded, since it has no value.
func isUndefinedConstant(e ir.Expr) bool {
	op, ok := e.(*ir.Op)
	return ok && !slices.ContainsFunc(op.Args, func(arg ir.Expr) bool { return !isConstant(arg) }) && op.Code != opgraph.Select
}
