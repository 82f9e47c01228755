// This file builds the functions of math.h from the opcodes that machines may have.

package cfront

import (
	"strings"

	"cgramap/frontend/internal/ir"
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
	return mathFunction{arity: arity, build: func(args ...ir.Expr) ir.Expr { return ir.Apply(code, args...) }}
}

// extremum builds fmin or fmax, which ignore a NaN.
func extremum(greatest bool) mathFunction {
	return exact(direct(2, func(a, b ir.Expr) ir.Expr {
		better := ir.Apply(opgraph.Flt, b, a)
		if greatest {
			better = ir.Apply(opgraph.Flt, a, b)
		}
		return ir.Select(ir.Apply(opgraph.Or, better, ir.Apply(opgraph.Fne, a, a)), b, a)
	}))
}

// composed is direct in double, so that a float result is rounded once.
func composed(arity int, build func(x, y ir.Expr) ir.Expr) mathFunction {
	return direct(arity, func(x, y ir.Expr) ir.Expr {
		return ir.Convert(build(ir.Convert(x, opgraph.F64), ir.Convert(y, opgraph.F64)), x.Type())
	})
}

func double(x float64) ir.Expr { return &ir.Const{Scalar: opgraph.F64, Word: opgraph.F64.FromFloat(x)} }

func logarithm(base float64) mathFunction {
	return composed(1, func(x, _ ir.Expr) ir.Expr {
		return ir.Apply(opgraph.Fdiv, ir.Apply(opgraph.Log, x), ir.Apply(opgraph.Log, double(base)))
	})
}

// otherLeg returns sqrt(1 - x*x), in the form that stays accurate near 1.
func otherLeg(x ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Sqrt, ir.Apply(opgraph.Fmul, ir.Apply(opgraph.Fsub, double(1), x), ir.Apply(opgraph.Fadd, double(1), x)))
}

func cosh(x, _ ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Fmul, double(0.5), ir.Apply(opgraph.Fadd, ir.Apply(opgraph.Exp, x), ir.Apply(opgraph.Exp, ir.Apply(opgraph.Fneg, x))))
}

// isNegative tells -0 from 0 by their reciprocals.
func isNegative(x ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Flt, ir.Apply(opgraph.Fadd, x, ir.Apply(opgraph.Fdiv, ir.Number(x.Type(), 1), x)), ir.Number(x.Type(), 0))
}

func copysign(x, y ir.Expr) ir.Expr {
	return ir.Select(isNegative(y), ir.Apply(opgraph.Fneg, ir.Apply(opgraph.Fabs, x)), ir.Apply(opgraph.Fabs, x))
}

// rint differs from round in that a tie goes to the even neighbour.
func rint(x, _ ir.Expr) ir.Expr {
	away, half := ir.Apply(opgraph.Round, x), ir.Convert(double(0.5), x.Type())
	isTie := ir.Apply(opgraph.Feq, ir.Apply(opgraph.Fabs, ir.Apply(opgraph.Fsub, away, x)), half)
	return ir.Select(isTie, ir.Apply(opgraph.Fmul, ir.Number(x.Type(), 2), ir.Apply(opgraph.Round, ir.Apply(opgraph.Fmul, x, half))), away)
}

func toLong(f mathFunction) mathFunction {
	return direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Convert(f.build(x), opgraph.I64) })
}

var mathFunctions = map[string]mathFunction{
	"sqrt": operation(opgraph.Sqrt), "fabs": exact(operation(opgraph.Fabs)), "exp": operation(opgraph.Exp), "log": operation(opgraph.Log),
	"pow": operation(opgraph.Pow), "sin": operation(opgraph.Sin), "cos": operation(opgraph.Cos), "tan": operation(opgraph.Tan),
	"tanh": operation(opgraph.Tanh), "atan2": operation(opgraph.Atan2), "floor": exact(operation(opgraph.Floor)), "ceil": exact(operation(opgraph.Ceil)),
	"round": exact(operation(opgraph.Round)), "fmod": exact(operation(opgraph.Fmod)),
	"fmin": extremum(false), "fmax": extremum(true), "log2": logarithm(2), "log10": logarithm(10),
	"cosh": composed(1, cosh), "copysign": exact(direct(2, copysign)),
	"sinh": composed(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Fmul, ir.Apply(opgraph.Tanh, x), cosh(x, x)) }),
	"asin": composed(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Atan2, x, otherLeg(x)) }),
	"acos": composed(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Atan2, otherLeg(x), x) }),
	"cbrt": composed(1, func(x, _ ir.Expr) ir.Expr {
		return copysign(ir.Apply(opgraph.Pow, ir.Apply(opgraph.Fabs, x), double(1.0/3)), x)
	}),
	"hypot": composed(2, func(x, y ir.Expr) ir.Expr {
		return ir.Apply(opgraph.Sqrt, ir.Apply(opgraph.Fadd, ir.Apply(opgraph.Fmul, x, x), ir.Apply(opgraph.Fmul, y, y)))
	}),
	"atan": direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Atan2, x, ir.Number(x.Type(), 1)) }),
	"exp2": direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Pow, ir.Number(x.Type(), 2), x) }),
	"trunc": exact(direct(1, func(x, _ ir.Expr) ir.Expr {
		return ir.Select(ir.Apply(opgraph.Flt, x, ir.Number(x.Type(), 0)), ir.Apply(opgraph.Ceil, x), ir.Apply(opgraph.Floor, x))
	})),
	"rint": exact(direct(1, rint)), "nearbyint": exact(direct(1, rint)), "lrint": toLong(direct(1, rint)), "llrint": toLong(direct(1, rint)),
	"lround": toLong(operation(opgraph.Round)), "llround": toLong(operation(opgraph.Round)),
	"__cgramap_signbit": exact(direct(1, func(x, _ ir.Expr) ir.Expr { return isNegative(x) })),
	"__cgramap_isnan":   exact(direct(1, func(x, _ ir.Expr) ir.Expr { return ir.Apply(opgraph.Fne, x, x) })),
}

// numericFunction looks up a function of math.h or stdlib.h, and the type of its operands.
func numericFunction(name string) (mathFunction, opgraph.Type, bool) {
	switch name {
	case "abs":
		return operation(opgraph.Abs), opgraph.I32, true
	case "labs", "llabs":
		return operation(opgraph.Abs), opgraph.I64, true
	}
	if function, ok := mathFunctions[name]; ok {
		return function, opgraph.F64, true
	}
	function, ok := mathFunctions[strings.TrimSuffix(name, "f")]
	return function, opgraph.F32, ok
}
