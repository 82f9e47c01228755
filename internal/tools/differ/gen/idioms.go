// This file is the idioms that a fixed-point machine has operations for, and expressions that just miss being one.

package gen

import (
	"fmt"
	"slices"
)

// namedOnly are the opcodes that no group gives a unit.
var namedOnly = []string{"mulh", "mulhu", "saddsat", "ssubsat", "uaddsat", "usubsat", "ssat", "usat", "rotl", "rotr"}

// someNamedOnly returns none of them for half of the machines.
func someNamedOnly(d dice) []string {
	if d.chance(50) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(namedOnly), func(string) bool { return d.chance(25) })
}

func (g *generator) idiom(depth int) *tree {
	t := pick(g.dice, scalar{name: "int8_t", bits: 8, signed: true}, scalar{name: "unsigned char", bits: 8},
		scalar{name: "short", bits: 16, signed: true}, scalar{name: "unsigned short", bits: 16}, intType, scalar{name: "unsigned", bits: 32})
	x, y := intExpr("(("+t.name+")@)", g.integer(depth-1)), intExpr("(("+t.name+")@)", g.integerLeaf())
	less, wide := pick(g.dice, "<", "<="), g.Wide || g.Pairs
	return g.choose(
		form{when(t != intType, 2), func() *tree { return intExpr("(@ "+less+" 0 ? -@ : @)", x, x, x) }},
		form{when(t != intType, 2), func() *tree { return intExpr("(@ "+less+" @ ? "+pick(g.dice, "0", "1")+" : @ - @)", x, y, x, y) }},
		form{when(t.bits < 32, 1), func() *tree { return intExpr("(@ "+less+" @ ? @ - @ : @ - @)", x, y, y, x, x, y) }},
		form{when(t.bits < 32 || wide, 5), func() *tree {
			high := int64(1)<<(t.bits-when(t.signed, 1)-when(g.chance(25), 4)) - 1 - int64(when(g.chance(10), 1))
			low, sum := -(high+1)*int64(when(t.signed, 1)), intExpr("(("+[]string{"int", "long"}[t.bits/32]+")@ "+pick(g.dice, "+", "-")+" @)", x, y)
			return intExpr(fmt.Sprintf("(@ %s %d ? %[2]d : %d %[1]s @ ? %[3]d : @)", less, low, high), sum, sum, sum)
		}},
		form{when(!t.signed, 3), func() *tree {
			by := g.between(1, t.bits-1)
			return intExpr(fmt.Sprintf("((%s)((@ << %d) %s (@ >> %d)))", t.name, by, pick(g.dice, "|", "^", "+"), t.bits-by), x, x)
		}},
		form{when(!t.signed, 2), func() *tree {
			return intExpr(fmt.Sprintf("((%s)(@ >> (@ & %d) | @ << (-@ & %[2]d)))", t.name, t.bits-1), x, y, x, y)
		}},
		form{when(wide, 2), func() *tree {
			return intExpr(fmt.Sprintf("((int)((long)@ * (int)@ >> %d))", pick(g.dice, 15, 31, 32)), x, g.integerLeaf())
		}},
		form{1, func() *tree { return intExpr("(@ + 0u + @ < @ ? ~0u : @ + 0u + @)", x, y, x, x, y) }},
	)
}
