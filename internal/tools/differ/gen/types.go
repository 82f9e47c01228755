// This file is the scalar types, and their values in source and in data.

package gen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type scalar struct {
	name             string
	bits             int
	signed, floating bool
}

var (
	intType     = scalar{name: "int", bits: 32, signed: true}
	narrowTypes = []scalar{
		intType, intType, intType, intType, {name: "unsigned", bits: 32}, {name: "uint32_t", bits: 32},
		{name: "char", bits: 8, signed: true}, {name: "int8_t", bits: 8, signed: true}, {name: "unsigned char", bits: 8}, {name: "byte", bits: 8},
		{name: "short", bits: 16, signed: true}, {name: "unsigned short", bits: 16}, {name: "bool", bits: 1},
		{name: "enum sign", bits: 32, signed: true}, {name: "enum mode", bits: 32},
	}
	wideTypes  = []scalar{{name: "long", bits: 64, signed: true}, {name: "long long", bits: 64, signed: true}, {name: "size_t", bits: 64}, {name: "uint64_t", bits: 64}}
	floatType  = scalar{name: "float", bits: 32, floating: true}
	doubleType = scalar{name: "double", bits: 64, floating: true}
)

func (g *generator) integerType() scalar {
	if g.Wide && g.chance(25) {
		return pick(g.dice, wideTypes...)
	}
	return pick(g.dice, narrowTypes...)
}

// orWide may take a wide type for a value that need not lie in memory.
func (g *generator) orWide(t scalar) scalar {
	if g.Pairs && g.chance(30) {
		return pick(g.dice, wideTypes...)
	}
	return t
}

func (g *generator) floatType() scalar {
	if g.Wide && g.chance(50) {
		return doubleType
	}
	return floatType
}

func (g *generator) scalarType() scalar {
	if g.Float && g.chance(25) {
		return g.floatType()
	}
	return g.integerType()
}

// pattern returns 64 bits: a small number, one near a power of two, or any.
func (d dice) pattern(bits int) uint64 {
	switch d.IntN(5) {
	case 0:
		return uint64(1)<<pick(d, 7, 8, 15, 16, 31, bits-1, bits-1, d.IntN(bits)) + uint64(d.between(-1, 1))
	case 1:
		return d.Uint64()
	default:
		return uint64(d.between(-4, 9))
	}
}

func (d dice) float() float64 {
	switch d.IntN(12) {
	case 0:
		return pick(d, 0, math.Copysign(0, -1), 1e-40, 3e38, 16777217, -2147483648, 0.49999997)
	case 1, 2, 3:
		return float64(d.between(-12, 12)) / 2
	default:
		return (d.Float64() - 0.5) * pick(d, 2.0, 20, 600)
	}
}

func (g *generator) integerLiteral() string {
	switch g.IntN(16) {
	case 0:
		return fmt.Sprintf("%#x", uint32(g.pattern(32)))
	case 1:
		return fmt.Sprintf("%du", uint32(g.pattern(32)))
	case 2:
		return fmt.Sprintf("(%d)", max(int32(g.pattern(32)), -math.MaxInt32))
	case 3:
		return pick(g.dice, "'a'", `'\n'`, `'\377'`, "017", "true", "INT_MIN", "INT_MAX", "UINT_MAX", "BELOW", "FAST", "(-1)")
	case 4:
		if g.Wide || g.Pairs {
			return fmt.Sprintf("%#x%s", g.pattern(64), pick(g.dice, "", "L", "ull"))
		}
	}
	return strconv.Itoa(pick(g.dice, 0, 1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 100, 255))
}

func (g *generator) floatLiteral() string {
	return fmt.Sprintf("(%s%s)", strconv.FormatFloat(g.float(), pick[byte](g.dice, 'e', 'e', 'x'), -1, 32), g.floatType().suffix())
}

// suffix ends the type's literals, and the names of its functions in math.h.
func (t scalar) suffix() string {
	if t == floatType {
		return "f"
	}
	return ""
}

func (g *generator) literal(t scalar) string {
	if t.floating {
		return g.floatLiteral()
	}
	return g.integerLiteral()
}

// datum returns a value as JSON.
func (d dice) datum(t scalar, extents ...int) string {
	switch unused := 64 - t.bits; {
	case len(extents) > 0:
		return d.list(extents[0], func() string { return d.datum(t, extents[1:]...) })
	case t.floating && d.chance(1):
		return pick(d, `"nan"`, `"inf"`, `"-inf"`)
	case t.floating:
		return strconv.FormatFloat(d.float(), 'e', -1, t.bits)
	case t.signed:
		return strconv.FormatInt(int64(d.pattern(t.bits))<<unused>>unused, 10)
	default:
		return strconv.FormatUint(d.pattern(t.bits)<<unused>>unused, 10)
	}
}

func (d dice) list(length int, element func() string) string {
	return "[" + repeat(length, element) + "]"
}

func repeat(count int, element func() string) string {
	elements := make([]string, count)
	for i := range elements {
		elements[i] = element()
	}
	return strings.Join(elements, ", ")
}
