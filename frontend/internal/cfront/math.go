// This file builds the functions of math.h from the opcodes that machines may have.

package cfront

import (
	"math"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mathFunction builds a function of math.h from operands that have its type.
type mathFunction struct {
	arity int
	build func(args ...ir.Expr) ir.Expr
	exact bool // it never rounds
}

func exact(f mathFunction) mathFunction {
	f.exact = true
	return f
}

// direct builds a function of several operations in its operands' type.
func direct(arity int, build func(x, y ir.Expr) ir.Expr) mathFunction {
	return mathFunction{arity: arity, build: func(args ...ir.Expr) ir.Expr { return build(args[0], args[arity-1]) }}
}

func operation(code opgraph.Opcode) mathFunction {
	arity, _ := code.Arity()
	return mathFunction{arity: arity, exact: code.Rounding() == opgraph.NeverRounds, build: func(args ...ir.Expr) ir.Expr {
		// C leaves open which of 0 and -0 a minimum or maximum gives. glibc gives the second operand,
		// gcc makes a constant the second, and of two constants it takes -0 for the lesser.
		picks, isExtremum := code.Extremum()
		if first, ok := args[0].(*ir.Const); ok && isExtremum && (!isConstant(args[1]) || math.Signbit(first.Scalar.Float(first.Word)) != picks.Greatest) {
			return ir.Apply(code, args[1], args[0])
		}
		return ir.Apply(code, args...)
	}}
}

func isConstant(e ir.Expr) bool {
	_, ok := e.(*ir.Const)
	return ok
}

// like returns a number in the type of x.
func like(x ir.Expr, number float64) ir.Expr {
	return &ir.Const{Scalar: x.Type(), Word: x.Type().FromFloat(number)}
}

func isNaN(x ir.Expr) ir.Expr { return ir.Apply(opgraph.Fne, x, x) }

// isNegative also tells the sign of a zero and of a NaN.
func isNegative(x ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Flt, ir.Apply(opgraph.Copysign, like(x, 1), x), like(x, 0))
}

// signbit is true with the value that gcc's code gives, which for a float is the bit in its place.
func signbit(x, _ ir.Expr) ir.Expr {
	if x.Type() == opgraph.F32 && !isConstant(x) {
		return ir.Select(isNegative(x), ir.Int(math.MinInt32), ir.Int(0))
	}
	if narrow := narrowed(x); narrow != nil {
		x = narrow[0]
	}
	return isNegative(x)
}

// isinf gives -1 for the negative infinity, as glibc does.
func isinf(x, _ ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Sub, ir.Apply(opgraph.Feq, x, like(x, math.Inf(1))), ir.Apply(opgraph.Feq, x, like(x, math.Inf(-1))))
}

// The values of FP_NAN and the rest in math.h.
const (
	classNaN = iota
	classInfinite
	classZero
	classSubnormal
	classNormal
)

func fpclassify(x, _ ir.Expr) ir.Expr {
	size, leastNormal := ir.Apply(opgraph.Fabs, x), 0x1p-1022
	if x.Type() == opgraph.F32 {
		leastNormal = 0x1p-126
	}
	class := ir.Select(isNaN(x), ir.Int(classNaN), ir.Int(classInfinite))
	class = ir.Select(ir.Apply(opgraph.Flt, size, like(x, math.Inf(1))), ir.Int(classNormal), class)
	class = ir.Select(ir.Apply(opgraph.Flt, size, like(x, leastNormal)), ir.Int(classSubnormal), class)
	return ir.Select(ir.Apply(opgraph.Feq, x, like(x, 0)), ir.Int(classZero), class)
}

// rint differs from round in that a tie goes to the even neighbour.
func rint(x, _ ir.Expr) ir.Expr {
	away, half := ir.Apply(opgraph.Round, x), like(x, 0.5)
	isTie := ir.Apply(opgraph.Feq, ir.Apply(opgraph.Fabs, ir.Apply(opgraph.Fsub, away, x)), half)
	return ir.Select(isTie, ir.Apply(opgraph.Fmul, ir.Number(x.Type(), 2), ir.Apply(opgraph.Round, ir.Apply(opgraph.Fmul, x, half))), away)
}

func toLong(f mathFunction) mathFunction {
	return direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Convert(f.build(x), opgraph.I64) })
}

// mathFunctions holds those for which the table of opcodes has no single operation.
var mathFunctions = map[string]mathFunction{
	"atan": direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Atan2, x, ir.Number(x.Type(), 1)) }),
	"exp2": direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Pow, ir.Number(x.Type(), 2), x) }),
	"trunc": exact(direct(1, func(x, _ ir.Expr) ir.Expr {
		return ir.Select(ir.Apply(opgraph.Flt, x, ir.Number(x.Type(), 0)), ir.Apply(opgraph.Ceil, x), ir.Apply(opgraph.Floor, x))
	})),
	"rint": exact(direct(1, rint)), "nearbyint": exact(direct(1, rint)), "lrint": toLong(direct(1, rint)), "llrint": toLong(direct(1, rint)),
	"lround": toLong(operation(opgraph.Round)), "llround": toLong(operation(opgraph.Round)),

	// math.h has these as macros.
	"signbit": direct(1, signbit), "fpclassify": direct(1, fpclassify), "isinf": exact(direct(1, isinf)),
	"isnan":       exact(direct(1, func(x, _ ir.Expr) ir.Expr { return isNaN(x) })),
	"isunordered": exact(direct(2, func(x, y ir.Expr) ir.Expr { return ir.Apply(opgraph.Or, isNaN(x), isNaN(y)) })),
	"islessgreater": exact(direct(2, func(x, y ir.Expr) ir.Expr {
		return ir.Apply(opgraph.Or, ir.Apply(opgraph.Flt, x, y), ir.Apply(opgraph.Flt, y, x))
	})),
}

// genericPrefix makes a function's name that of its type-generic form, which the macros of tgmath.h and math.h call.
const genericPrefix = "__cgramap_generic_"

// numericCall translates a call if name is a function of numbers. needs refuses any other count of arguments.
func (l library) numericCall(name string, args []cc.ExpressionNode, needs func(count int)) (ir.Expr, bool) {
	if scalar, isNaN := map[string]opgraph.Type{"nan": opgraph.F64, "nanf": opgraph.F32}[name]; isNaN {
		needs(1)
		l.effect(args[0]) // which gives the payload, and ours have none
		return &ir.Const{Scalar: scalar, Word: scalar.FromFloat(math.NaN())}, true
	}
	name, isGeneric := strings.CutPrefix(name, genericPrefix)
	function, scalar, ok := numericFunction(name)
	if !ok {
		return nil, false
	}
	needs(function.arity)
	operands, allFloat := make([]ir.Expr, len(args)), true
	for i, arg := range args {
		operand := l.scalar(arg)
		operands[i], allFloat = l.freezeUnderCast(convert(operand, ir.Elem{Scalar: scalar})), allFloat && operand.Type() == opgraph.F32
	}
	if isGeneric && allFloat {
		operands = narrowed(operands...)
	}
	return function.call(operands), true
}

// numericFunction looks up a function of math.h or stdlib.h, or a builtin that is one operation, and the type of its operands.
func numericFunction(name string) (mathFunction, opgraph.Type, bool) {
	if code, inC, ok := opgraph.OpcodeOfFunction(name); ok {
		function := operation(code)
		if build := function.build; inC.Result != inC.Operand {
			function.build = func(args ...ir.Expr) ir.Expr { return ir.Convert(build(args...), inC.Result) }
		}
		return function, inC.Operand, true
	}
	if function, ok := mathFunctions[name]; ok {
		return function, opgraph.F64, true
	}
	function, ok := mathFunctions[strings.TrimSuffix(name, "f")]
	return function, opgraph.F32, ok
}
