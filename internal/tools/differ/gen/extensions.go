// This file is expressions of GNU C, and calls through pointers or with a variable number of arguments.

package gen

import (
	"fmt"
	"strings"
)

func (g *generator) extension(depth int) *tree {
	x := func() *tree { return g.integer(depth - 1) }
	return g.choose(
		form{2, func() *tree { return intExpr("(@ ?: @)", x(), x()) }},
		form{2, func() *tree {
			kept := g.name("x")
			return intExpr("({ __auto_type "+kept+" = +@; if (@) "+kept+" ^= @; "+kept+"; })", x(), g.condition(0), x())
		}},
		form{1, func() *tree { return intExpr("((__typeof__(@))@)", x(), x()) }},
		form{1, func() *tree { return intExpr("_Generic(+@, int: @, unsigned: @, default: 7)", x(), x(), x()) }},
		form{1, func() *tree { return intExpr("((int)__builtin_expect((int)@, 1))", x()) }},
		form{3, func() *tree {
			call := pick(g.dice, "popcount(@)", "parity(@)", "ffs(@)", "clrsb(@)", "clz(@ | 1)", "ctz(@ | 0x80000000u)")
			if g.Wide && g.chance(40) {
				call = strings.Replace(call, "(", "ll(", 1)
			}
			return intExpr("__builtin_"+call, x())
		}},
		form{1, func() *tree {
			return intExpr("__builtin_bswap"+[]string{"16", "32", "64"}[g.IntN(2+when(g.Wide, 1))]+"(@)", x())
		}},
		form{when(g.calls == 0, 4), func() *tree { return g.callThroughPointer(depth) }},
		form{when(g.calls == 0, 3), func() *tree { return g.variadicCall(depth) }},
	)
}

// leafFunction declares a pure function that calls no other. Its header is written in its scope.
func (g *generator) leafFunction(result scalar, header func(name string) string) string {
	f := g.name("f")
	g.declare(g.callee(true, func() *tree {
		g.returns, g.calls = &result, 2
		return text("static "+result.name+" "+header(f)+"@@}\n", g.block(0), g.leave())
	}), f)
	return f
}

func (g *generator) callThroughPointer(depth int) *tree {
	result, t, name := g.integerType(), g.scalarType(), g.name("f")
	candidate := func() string {
		return g.leafFunction(result, func(f string) string { return f + "(" + t.name + " " + g.scalarParameter(t) + ") {\n" })
	}
	a, b, argument := candidate(), candidate(), g.value(t, depth-1)
	switch g.IntN(3) {
	case 0:
		g.declare(text(fmt.Sprintf("static %s (*const %s[])(%s) = {%s, &%s};\n", result.name, name, t.name, a, b)), name)
		return intExpr(name+"[@ & 1](@)", g.integerLeaf(), argument)
	case 1:
		g.declare(text(fmt.Sprintf("static int %s(%s f(%s), %[3]s v) { return f ? (*f)(v) : 5; }\n", name, result.name, t.name)), name)
		return intExpr(name+"(@ ? "+a+" : "+pick(g.dice, a, b, "0")+", @)", g.condition(0), argument)
	}
	return intExpr("(@ ? "+a+" : "+b+")(@)", g.condition(0), argument)
}

// variadicCall passes some integers that the function counts, and then a few of any type.
func (g *generator) variadicCall(depth int) *tree {
	count := g.IntN(3)
	var args []*tree
	for range count {
		args = append(args, text(", (short)@", g.integer(depth-1)))
	}
	types := make([]scalar, g.IntN(3))
	for i := range types {
		types[i] = g.scalarType()
		args = append(args, text(", ("+types[i].name+")@", g.value(types[i], depth-1)))
		if types[i].floating && !g.Wide { // it would be passed as a double
			types[i], args[len(args)-1] = intType, text(", (int)@", g.integerLeaf())
		}
	}
	f := g.leafFunction(intType, func(f string) string {
		sum := g.scalarParameter(intType)
		header := fmt.Sprintf("%s(int %s, int k, ...) {\nva_list list;\nva_start(list, k);\nwhile (k--) %[2]s += va_arg(list, int);\n", f, sum)
		for _, t := range types {
			promoted := t.name
			if t.floating {
				promoted = doubleType.name
			} else if t.bits < intType.bits {
				promoted = intType.name
			}
			header += fmt.Sprintf("%s %s = va_arg(list, %s);\n", t.name, g.scalarParameter(t), promoted)
		}
		return header + "va_end(list);\n"
	})
	return intExpr(fmt.Sprintf("%s(@, %d@)", f, count), g.integerLeaf(), join(args))
}
