// This file is expressions without side effects.

package gen

import (
	"fmt"
	"slices"
)

// The functions of math.h whose results are exact, and so the same in every library.
var (
	exactUnary  = []string{"sqrt", "fabs", "floor", "ceil", "round", "rint", "nearbyint", "trunc"}
	roundings   = []string{"lround", "llround", "lrint", "llrint"}
	tests       = []string{"isnan", "isinf", "isfinite"}
	otherExact  = []string{"fmod", "fmin", "fmax", "copysign", "signbit"}
	roughUnary  = []string{"exp", "exp2", "log", "sin", "cos", "tan", "atan", "tanh", "log2", "log10", "asin", "acos", "sinh", "cosh", "cbrt"}
	roughBinary = []string{"pow", "atan2", "hypot"}
)

func mathNames() (names []string) {
	for _, name := range slices.Concat(exactUnary, roundings, tests, otherExact, roughUnary, roughBinary) {
		names = append(names, name, name+"f")
	}
	return names
}

// value returns an expression that converts to t without overflow.
func (g *generator) value(t scalar, depth int) *tree {
	if t.floating && g.chance(90) || t.bits == 1 && g.Float && g.chance(20) {
		return g.floating(depth)
	}
	return g.integer(depth)
}

// spend reports whether an expression may have an operator.
func (g *generator) spend(depth int) bool {
	if depth == 0 || g.fuel <= 0 || g.chance(15) {
		return false
	}
	g.fuel--
	return true
}

func (g *generator) read(floating bool) *tree {
	if p, found := g.find(func(p place) bool { return p.floating == floating }); found {
		return g.element(p)
	}
	return nil
}

func (g *generator) integerLeaf() *tree {
	counters := slices.Concat(g.counters, g.counters, g.sizes)
	return intExpr("@", g.choose(
		form{12, func() *tree { return g.read(false) }},
		form{4, func() *tree { return text(g.integerLiteral()) }},
		form{when(len(counters) > 0, 3), func() *tree { return text(pick(g.dice, counters...).text) }},
	))
}

func (g *generator) integer(depth int) *tree {
	if !g.spend(depth) {
		return g.integerLeaf()
	}
	x := func() *tree { return g.integer(depth - 1) }
	return g.choose(
		form{40, func() *tree {
			return intExpr("(@ "+pick(g.dice, "+", "+", "-", "-", "*", "*", "&", "|", "^")+" @)", x(), x())
		}},
		form{6, func() *tree { return intExpr("("+pick(g.dice, "-", "-", "~", "!", "+")+"@)", x()) }},
		form{10, func() *tree { return intExpr("(("+g.orWide(g.integerType()).name+")@)", x()) }},
		form{10, func() *tree { return intExpr("(@ "+pick(g.dice, "<<", ">>", ">>")+" @)", x(), g.shiftCount(32, depth)) }},
		form{when(g.Wide || g.Pairs, 2), func() *tree {
			return intExpr("(("+pick(g.dice, wideTypes...).name+")@ "+pick(g.dice, "<<", ">>")+" @)", x(), g.shiftCount(64, depth))
		}},
		form{8, func() *tree { return intExpr("(@ "+pick(g.dice, "/", "%")+" @)", x(), g.divisor(depth)) }},
		form{when(g.Division, 2), func() *tree {
			y := g.integerLeaf()
			return intExpr("(@ == 0 || @ == -1 ? @ : @ "+pick(g.dice, "/", "%")+" @)", y, y, x(), x(), y)
		}},
		form{8, func() *tree { return g.comparison(depth) }},
		form{6, func() *tree { return intExpr("(@ ? @ : @)", g.condition(depth-1), x(), x()) }},
		form{3, func() *tree {
			a, b := x(), x()
			return intExpr("(@ "+pick(g.dice, "<", ">", "<=")+" @ ? @ : @)", a, b, a, b)
		}},
		form{2, func() *tree { return g.guardedRead(x()) }},
		form{5, func() *tree { return g.idiom(depth) }},
		form{1, func() *tree { return intExpr("(@, @)", x(), x()) }},
		form{1, func() *tree {
			return intExpr(pick(g.dice, "((int)sizeof(@))", `"cgra\0\377\t!"[@ & 7]`), x())
		}},
		form{when(!g.regular, 1), func() *tree { return intExpr("((int[]){3, [2] = -9, 4})[@ & 3]", x()) }},
		form{2, func() *tree { return intExpr(pick(g.dice, "abs((short)@)", "abs((int)@ | 1)"), x()) }},
		form{when(g.Wide, 1), func() *tree { return intExpr(pick(g.dice, "labs", "llabs")+"((long)@ | 1)", x()) }},
		form{when(g.Float, 6), func() *tree { return g.fromFloating(depth) }},
		form{3, func() *tree { return g.pureCall(g.integerType(), depth) }},
		form{when(!g.regular, 4), func() *tree { return g.extension(depth) }},
		form{when(!g.regular, 2), func() *tree { return g.fromBytes(depth) }},
	)
}

func (g *generator) shiftCount(bits, depth int) *tree {
	if g.chance(65) {
		return or("1", fmt.Sprint(pick(g.dice, 1, 2, 7, 8, bits-1, g.IntN(bits))))
	}
	return or("1", fmt.Sprintf("(@ & %d)", bits-1), g.integer(depth-1))
}

// divisor is never 0 or -1.
func (g *generator) divisor(depth int) *tree {
	switch {
	case !g.Division:
		return text(pick(g.dice, "2", "4", "8", "16u", "256", "1"))
	case g.chance(60):
		return or("2", pick(g.dice, "2", "3", "4", "7", "8", "10", "16u", "5u", "(-2)", "(-4)", "(-3)", "1", "INT_MIN", "0x80000000"))
	}
	return or("2", pick(g.dice, "((@ & 15) + 1)", "(-2 - (@ & 7))", "((@ | 2) & ~1)"), g.integer(depth-1))
}

// guardedRead has a subscript that is far out of bounds whenever it is not evaluated.
func (g *generator) guardedRead(i *tree) *tree {
	row, _ := g.vector(func(p place) bool { return !p.floating })
	if row == nil {
		return nil
	}
	return intExpr(fmt.Sprintf("(@ >= 0 && @ < %d ? @[@] : @)", extent), i, i, row, i, g.integerLeaf())
}

func (g *generator) comparison(depth int) *tree {
	operand := g.integer
	if g.Float && g.chance(20) {
		operand = g.floating
	}
	return intExpr("(@ "+pick(g.dice, "<", "<=", ">", ">=", "==", "!=")+" @)", operand(max(depth-1, 0)), operand(0))
}

func (g *generator) condition(depth int) *tree {
	return g.choose(
		form{10, func() *tree { return g.comparison(depth) }},
		form{3, func() *tree { return intExpr("(@ & 1)", g.integer(depth)) }},
		form{1, func() *tree { return intExpr("(!@)", g.value(g.scalarType(), depth)) }},
		form{1, func() *tree { return g.integer(depth) }},
		form{when(depth > 0, 3), func() *tree {
			return intExpr("(@ "+pick(g.dice, "&&", "||")+" @)", g.condition(depth-1), g.condition(depth-1))
		}},
		form{when(len(g.counters) > 0, 3), func() *tree {
			return intExpr("(" + pick(g.dice, g.counters...).text + pick(g.dice, " < ", " > ", " == ", " != ") + g.size().text + ")")
		}},
	)
}

func (g *generator) fromFloating(depth int) *tree {
	x, t := g.floating(depth-1), g.integerType()
	switch {
	case g.chance(15):
		return intExpr("(!!"+pick(g.dice, tests...)+"(@))", x)
	case g.chance(10): // a NaN's sign is not specified
		return intExpr("(!isnan(@) && signbit(@))", x, x)
	case g.Wide && g.chance(20):
		return intExpr("(fabs(@) < 1e15 ? "+pick(g.dice, roundings...)+g.floatType().suffix()+"(@) : 0)", x, x)
	}
	return intExpr(fmt.Sprintf("(@ > %d && @ < %#x.0p0f ? (%s)@ : 0)", -1-when(t.signed, 99), uint64(1)<<(t.bits-when(t.signed || t.bits == 64, 1)), t.name), x, x, x)
}

func (g *generator) floating(depth int) *tree {
	if !g.spend(depth) {
		return floatExpr("@", g.choose(
			form{3, func() *tree { return g.read(true) }},
			form{1, func() *tree { return text(g.floatLiteral()) }},
		))
	}
	x, t := func() *tree { return g.floating(depth - 1) }, g.floatType()
	arithmetic := func() string { return "(@ " + pick(g.dice, "+", "+", "-", "*", "*", "/") + " @)" }
	return g.choose(
		form{20, func() *tree { return floatExpr(arithmetic(), x(), x()) }},
		form{4, func() *tree { return floatExpr(arithmetic(), x(), g.integer(depth-1)) }},
		form{4, func() *tree { return floatExpr("(("+t.name+")@)", g.value(g.scalarType(), depth-1)) }},
		form{2, func() *tree { return floatExpr("(-@)", x()) }},
		form{3, func() *tree { return floatExpr("(@ ? @ : @)", g.condition(depth-1), x(), g.value(t, depth-1)) }},
		form{4, func() *tree { return floatExpr(pick(g.dice, exactUnary...)+t.suffix()+"(@)", x()) }},
		// These are in double as written, and need not be.
		form{2, func() *tree { return floatExpr("((float)"+pick(g.dice, exactUnary...)+"(@))", x()) }},
		form{2, func() *tree {
			return floatExpr("((float)"+arithmetic()+")", x(), text(pick(g.dice, "0.5", "3.0", "1e10")))
		}},
		// Which zero fmin and fmax give is not specified, and adding one hides it.
		form{2, func() *tree { return floatExpr("("+pick(g.dice, "fmin", "fmax")+t.suffix()+"(@, @) + 0.0f)", x(), x()) }},
		form{1, func() *tree { return floatExpr("fmod"+t.suffix()+"(@, @)", x(), x()) }},
		form{1, func() *tree {
			sign := g.floating(0)
			return floatExpr("copysign"+t.suffix()+"(@, isnan(@) ? 1 : @)", x(), sign, sign)
		}},
		form{1, func() *tree { return g.pureCall(t, depth) }},
	)
}
