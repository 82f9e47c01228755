// Random graphs seldom hold an idiom or a long recurrence. These tests fill in templates of them at random,
// so that most cases just miss being one, and run them on the values at which they would then go wrong.

package passes_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

var alternatives = regexp.MustCompile(`\{[^{}]*\}`)

// fill picks from each {a|b|c}, mostly the first. T stands for one drawn type, and so does S, but now and then for another.
func fill(random *rand.Rand, template string, types ...string) string {
	for alternatives.MatchString(template) {
		template = alternatives.ReplaceAllStringFunc(template, func(group string) string {
			choices := strings.Split(group[1:len(group)-1], "|")
			return choices[random.IntN(len(choices))*min(random.IntN(3), 1)]
		})
	}
	usual := types[random.IntN(len(types))]
	return regexp.MustCompile(`\.[TS]`).ReplaceAllStringFunc(template, func(place string) string {
		if place == ".S" && random.IntN(4) == 0 {
			return "." + types[random.IntN(len(types))]
		}
		return "." + usual
	})
}

func edgyWord(random *rand.Rand, t opgraph.Type) opgraph.Word {
	if t.IsFloat() {
		infinity, sign := t.FromFloat(math.Inf(1)), opgraph.Word(random.IntN(2))<<(t.Bits()-1)
		return sign | [...]opgraph.Word{0, 0, t.FromFloat(1), t.FromFloat(2.5), infinity, infinity + 5, t.FromFloat(math.NaN())}[random.IntN(7)]
	}
	near := [...]int64{0, 0, 10, 32, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, math.MinInt64, random.Int64()}[random.IntN(12)]
	return t.Wrap(opgraph.Word(near*(1-2*random.Int64N(2)) + random.Int64N(5) - 2))
}

// requireSameOnEdges runs a loop that reads its arrays at the counter i.
func requireSameOnEdges(t *testing.T, random *rand.Rand, before, after *opgraph.Graph, launches, trips int) {
	require.NoError(t, after.Verify())
	for range launches {
		l := opgraph.Launch{Trips: trips, Memory: &opgraph.Memory{}, LiveIns: map[string]opgraph.Word{}}
		for _, n := range before.Nodes {
			if n.Op == opgraph.Load {
				elements := l.Memory.Elements(l.Memory.Add(n.Array, n.Type, trips))
				for i := range trips {
					elements.Set(i, edgyWord(random, n.Type))
				}
			}
			if n.Name == "x" {
				l.LiveIns["first"] = edgyWord(random, n.Type)
			}
		}
		graphtest.RequireSameMeaning(t, before, after, l)
	}
}

// forTemplates gives check some graphs for each template, and names the one that fails.
func forTemplates(t *testing.T, templates, types []string, each int, check func(random *rand.Rand, template string, g *opgraph.Graph)) {
	t.Parallel()
	random, listing := rand.New(rand.NewPCG(1, 2)), ""
	defer func() {
		if t.Failed() {
			t.Log(listing)
		}
	}()
	for _, template := range templates {
		for range each {
			listing = fill(random, "i = add i@1:-1 1;"+template, types...)
			check(random, template, graphtest.Build(t, listing))
		}
	}
}

const (
	twoIntegers = "x = load.{S|i8|u8|i16|u16|i32|u32}[a] i; y = load.{S|i8|u8|i16|u16|i32|u32}[b] i;"
	ordering    = "{slt|sle|ult|ule}"
	result      = "; o = output.{i64|u8|S} r"
)

var integerTypes = []string{"i32", "i32", "i32", "u32", "u32", "i64", "u64", "i16", "u8"}

func TestIdiomsKeepMeaning(t *testing.T) {
	templates := []string{
		"n = {sub.S 0 x|mul.S x -1|sub.S 1 x}; c = " + ordering + ".S {x 0|x 1|0 x|-1 x|x -1|x 2}; r = select.S c {n x|x n}",
		"n = sub.S {0|1} x; r = {smax|umax}.S {x n|n x|n y}",
		"s = {ashr|lshr}.S x {31|63|15}; {f = xor.S x s; r = sub.S {f s|s f}|f = add.S s {x|y}; r = xor.S f s}",
		"d = sub.S x y; e = sub.S y x; c = " + ordering + ".S {x y|y x}; r = select.S c {e d|d e|0 d|e 0|d 0}",
		"d = add.S x -10; c = " + ordering + ".S {x 10|10 x|x 11}; r = select.S c {0 d|d 0}",
		"m = {smax|umax|smin}.S x {-128|0|y|200}; c = " + ordering + ".S {127 x|126 x|128 x|125 x|127 m}; r = select.S c {127 m|127 x|m 127}",
		"m = {smin|umin}.S x {255|127|y|-5}; c = " + ordering + ".S {x 0|x 1|x -1|x -128|m 0}; r = select.S c {0 m|-128 m|0 x}",
		"b = " + ordering + ".S x 0; m = select.{u8|i16|S} b 0 x; c = " + ordering + ".S 255 x; r = select.{u8|i16|S} c 255 m",
		"x2 = load.i8[c] i; y2 = load.i8[d] i; s = {add|sub}.S {x2|x} {y2|y}; m = smax.S s {-128|-127|-32768}; r = {smin|umin}.S m {127|128|32767}",
		"x2 = load.u8[c] i; y2 = load.u8[d] i; s = {add|sub}.S {x2|x} {y2|y|-3|3}; r = {smin.S s 255|umin.S s 255|smax.S s 0|umax.S s 0|smin.S s 65535}",
		"s = {add|sub}.i64 x y; m = smin.i64 s {2147483647|4294967295|255}; r = smax.i64 m {-2147483648|0}",
		"s = {add|sub}.S x y; c = {ult|ule|slt}.S {s x|s y|x s}; r = select.S c {-1 s|s -1|255 s}",
		"l = shl.S {x|y} {5|3|32}; h = {lshr|ashr}.S x {27|3|5|11|32|59}; r = {or|xor|add|and}.S {l h|h l}",
		"b = load.u8[c] i; l = shl.S b 3; h = {ashr|lshr}.S b {5|13}; w = or.S l h; r = xor.S w y",
		"p = and.S y {31|7|15|63|-1}; n = sub.S {0|32|8|1} {p|y}; q = and.S n {31|7|15|63|-1}; l = shl.S x {p|q}; h = lshr.S x {q|p}; r = {or|xor}.S l h",
		"p = mul.{i64|u64|i32} x y; r = {ashr|lshr}.{i64|u64|i32} p {32|16|31}",
	}
	for i := range templates {
		templates[i] = twoIntegers + templates[i] + result
	}
	selected := map[opgraph.Opcode]bool{}
	forTemplates(t, templates, integerTypes, 120, func(random *rand.Rand, _ string, g *opgraph.Graph) {
		lacks := [...]opgraph.Opcode{0, opgraph.Rotl, opgraph.SaddSat}[random.IntN(3)]
		after, err := passes.SelectIdioms(g, g.Namer(), func(op opgraph.Opcode, _ opgraph.Type) bool { return op != lacks })
		require.NoError(t, err)
		require.Zero(t, graphtest.Count(after, lacks))
		if after != g {
			requireSameOnEdges(t, random, g, after, 1, 200)
		}
		for _, n := range after.Nodes {
			selected[n.Op] = true
		}
	})
	for _, op := range []opgraph.Opcode{
		opgraph.Abs, opgraph.MulHigh, opgraph.MulHighUnsigned, opgraph.SaddSat, opgraph.SsubSat, opgraph.UaddSat, opgraph.UsubSat,
		opgraph.Ssat, opgraph.Usat, opgraph.Rotl, opgraph.Rotr,
	} {
		assert.True(t, selected[op], "no case for %s", op)
	}
}

func TestRoundedProductsKeepMeaning(t *testing.T) {
	const template = twoIntegers + "p = mul.{i64|u64|i32} x y; s = add.{i64|u64} p {1073741824|16384|2|6|1|2147483646|-2};" +
		"r = {ashr|lshr}.{i64|u64} s {31|15|1|32}; o = output.{i32|u32|i16|i64} r"
	selected := 0
	forTemplates(t, []string{template}, integerTypes, 300, func(random *rand.Rand, _ string, g *opgraph.Graph) {
		after, err := passes.SelectIdioms(g, g.Namer(), func(_ opgraph.Opcode, t opgraph.Type) bool { return t.Bits() <= 32 })
		require.NoError(t, err)
		requireSameOnEdges(t, random, g, after, 1, 200)
		selected += graphtest.Count(after, opgraph.MulHigh)
	})
	assert.Greater(t, selected, 50)
}

func TestTightClampsOfWideSumsKeepMeaning(t *testing.T) {
	const low, high = "{0|-128|-127|5|-32768|-32767|-32769|40000}", "{255|127|32767|32768|65535|65534|-3|70000}"
	var templates []string
	for _, element := range []string{"i16", "u16", "{i16|u16|u8}"} {
		sum := twoIntegers + "p = load." + element + "[c] i; q = load." + element + "[d] i; s = {add|sub}.{i32|i32|u32} p {q|q|q|-300|300}; "
		templates = append(templates,
			sum+"m = {smax|smax|umax}.{i32|u32} s "+low+"; r = {smin|smin|umin}.{i32|u32} m "+high+result,
			sum+"m = {smin|smin|umin}.{i32|u32} s "+high+"; r = {smax|smax|umax}.{i32|u32} m "+low+result)
	}
	tight := 0
	forTemplates(t, templates, integerTypes, 200, func(random *rand.Rand, _ string, g *opgraph.Graph) {
		lacks := [...]opgraph.Opcode{0, opgraph.Usat, opgraph.Ssat}[random.IntN(3)]
		after, err := passes.SelectIdioms(g, g.Namer(), func(op opgraph.Opcode, t opgraph.Type) bool { return op != lacks && t.Bits() <= 16 })
		require.NoError(t, err)
		require.Zero(t, graphtest.Count(after, lacks))
		if after != g {
			requireSameOnEdges(t, random, g, after, 1, 200)
		}
		tight += graphtest.Count(after, opgraph.SaddSat) * graphtest.Count(after, opgraph.Usat)
	})
	assert.Positive(t, tight)
}

func TestIntegerRecurrencesKeepMeaning(t *testing.T) {
	const step = "{add|sub|xor|mul|smax|umin|ashr|lshr|shl|div|slt}"
	const narrowing = "{mov.u8 r@1:$first|mov.i8 r@1:-3|cast.S.u16 r@1:300|and.S r@1:$first {255|4095|254}|mov.i16 r@2:1,2}"
	templates := []string{
		"s = " + narrowing + "; p = " + step + ".S s {x|3}; r = " + step + ".S {p y|y p|p s}; o = output.{u8|i8|u16|i32} {r|s|p}",
		"p = " + step + ".S r@1:{0|$first} {x|3}; q = select.S y p r@1:0; r = {mov.u8 q|mov.i16 q|and.S q 63}; o = output.{i32|u8} {r|q}",
		"p = {add|mul|xor}.{u8|i16} r@1:$first x; r = " + step + ".S p y; o = output.{u8|i16|i32} {r|p}",
		"g = {ult.S y 9|and.S y 3}; c = " + ordering + ".S {x r@1:5|r@1:5 x}; b = and {g c|c g}; r = select.S b {x r@1:5|r@1:5 x}" + result,
		"l = mul.S r@1:1 3; m = lshr.S l 1; p = {add|sub|xor}.S {m x|x m}; q = {add|sub|xor}.S {p r@2:5,6|r@1:1 p}; u = {add|sub|xor}.S {q l|y q}; r = {add|sub|xor}.S u {r@1:1|p}" + result,
	}
	for i := range templates {
		templates[i] = twoIntegers + templates[i]
	}
	changed := map[string]bool{}
	forTemplates(t, templates, integerTypes, 100, func(random *rand.Rand, _ string, g *opgraph.Graph) {
		for _, pass := range []string{"unwrap-recurrences", "shorten-recurrences", "balance-recurrences"} {
			if rewritten := after(t, g, pass); !isSame(rewritten, after(t, g, "remove-branches")) {
				changed[pass] = true
				requireSameOnEdges(t, random, g, rewritten, 3, 8)
			}
		}
	})
	assert.Len(t, changed, 3)
}

func TestFloatRecurrencesKeepEveryBit(t *testing.T) {
	const inputs = "x = load.T[a] i; y = load.T[b] i; k = load.u8[c] i; g = and k 1; h = ult k 100;"
	const update, pick = "{fadd|fsub|fmul|fdiv|fmax|fmin}.T {@ x|x @}", "c = {flt|fle}.T {@ x|x @};"
	var templates []string
	for _, body := range []string{
		"r = {fmax|fmin}.T {@ x|x @}",
		pick + "r = select.T c {x @|@ x}",
		pick + "b = and {g c|c h|k c}; r = select.T b {x @|@ x}; p = output b",
		pick + "u = select.T c {x @|@ x}; r = select.T k {u @|@ u}",
		"u = " + update + "; r = select.T k {u @|@ u}",
		"u = " + update + "; v = {fadd|fsub}.T @ y; r = select.T k u v",
		"u = " + update + "; v = select.T {g|k} {u @|@ u}; r = select.T h {v @|@ v}",
		"u = " + update + "; v = select.T g u @; w = fadd.T v y; r = select.T h w v",
	} {
		for _, first := range []string{"$first", "-0"} {
			templates = append(templates, inputs+strings.ReplaceAll(body, "@", "r@1:"+first)+"; o = output.T r")
		}
	}
	forTemplates(t, templates, []string{"f32", "f64"}, 16, func(random *rand.Rand, template string, g *opgraph.Graph) {
		rewritten, hasExtrema := after(t, g, "shorten-recurrences"), random.IntN(3) == 0
		if strings.Count(template, "r = {fmax")+strings.Count(template, "r = select.T c") > 0 {
			require.True(t, passes.CanLookAhead(rewritten))
		}
		require.NoError(t, passes.LookAhead(rewritten, rewritten.Namer(), func(opgraph.Opcode, opgraph.Type) bool { return hasExtrema }))
		requireSameOnEdges(t, random, g, rewritten, 40, 4)
	})
}
