package passes_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

// loopControl is what a counted loop brings along.
const loopControl = "i = phi 0 next@1; next = add i 1; more = slt next $n; branch = br more;"

var passExamples = []struct{ name, passes, before, after string }{
	{"product of two arrays", "default",
		loopControl + `wide = cast.i64.i32 i; scaled = mul.i64 wide 1; at = add.i64 scaled 0
		x = load[a] at; y = load[b] i; p = mul x y; s = store[c] i p`,
		"next = add next@1:0 1; x = load[a] next@1:0; y = load[b] next@1:0; p = mul x y; s = store[c] next@1:0 p"},
	{"branch and its counter", "remove-branches",
		loopControl + "x = input; o = output x",
		"x = input; o = output x"},
	{"branch whose value is read", "remove-branches",
		"x = input; b = br x; o = output b",
		"x = input; b = ne x 0; o = output b"},
	{"branch in a graph without results", "remove-branches",
		loopControl + "x = load[a] 3; c = slt x 0; b = br c",
		"x = load[a] 3; c = slt x 0"},
	{"dead code", "remove-dead",
		"x = input; unused = mul x x; cycle = add cycle@1:0 x; e = exit x; o = output x",
		"x = input; e = exit x; o = output x"},
	{"nothing is dead without results", "default",
		"x = load[a] 3; y = mul x x; sum = add sum@1:0 x; z = sub y y",
		"x = load[a] 3; y = mul x x; sum = add sum@1:0 x"},
	{"other passes leave dead code", "remove-casts",
		"x = input; unused = mul x x; o = output x",
		"x = input; unused = mul x x; o = output x"},

	{"widening cast", "remove-casts",
		"x = load.u8[a] 0; c = cast.i32.u8 x; o = output c",
		"x = load.u8[a] 0; o = output x"},
	{"cast that a store's type absorbs", "remove-casts",
		"x = input; y = div x 3; c = cast.i8.i32 y; s = store.i8[a] 0 c",
		"x = input; y = div x 3; s = store.i8[a] 0 y"},
	{"cast that its producer's type absorbs", "remove-casts",
		"x = input; y = add x 3; c = cast.i8.i32 y; w = cast.i32.i8 c; o = output w",
		"x = input; w = add.i8 x 3; o = output w"},
	{"cast that changes the value", "remove-casts",
		"x = load.i8[a] 0; c = cast.u8.i8 x; o = output c",
		"x = load.i8[a] 0; c = cast.u8.i8 x; o = output c"},

	{"phis that feed phis", "remove-phis",
		"x = input; p = phi 7 x@1; q = phi 7 p@2; o = output q",
		"x = input; o = output x@3:7,7,7"},
	{"phis with different first values", "remove-phis",
		"a = phi 0 b@1; b = phi 1 sum@1; sum = add a b; o = output sum",
		"b = mov sum@1:1; sum = add b@1:0 sum@1:1; o = output sum"},
	{"phis that swap", "remove-phis",
		"a = phi $x b@1; b = phi $y a@1; o = output a",
		"a = mov b@1:$x; b = mov a@1:$y; o = output b@1:$x"},
	{"phi with a computed first value", "remove-phis",
		"x = load[a] 0; p = phi x n@1; n = add p 1; o = output n",
		"x = load[a] 0; p = select 0@1:1 x n@1:0; n = add p 1; o = output n"},

	{"constants through phis", "propagate-constants",
		"q = phi 6 m@1; p = phi 2 p@1; m = mul p 3; o = output q",
		"o = output 6"},
	{"phi that reaches back no iteration", "propagate-constants",
		"x = input; p = phi 1 x; o = output p",
		"x = input; o = output x"},
	{"identities", "propagate-constants",
		"x = input; a = mul 1 x; b = sub a 4; c = add b 4; d = shl c 32; e = and d -1; f = xor x e; g = or f x; o = output g",
		"x = input; o = output x"},
	{"unsigned division", "propagate-constants",
		"x = input; q = div.u32 x 8; r = rem.u32 q 4; s = div r 2; o = output s",
		"x = input; q = lshr.u32 x 3; r = and.u32 q 3; s = div r 2; o = output s"},
	{"floats keep their identities", "propagate-constants",
		"x = input.f32; a = fadd x 0; b = fmul 1.5 2; c = fmul a b; o = output c",
		"x = input.f32; a = fadd.f32 x 0; c = fmul.f32 a 3; o = output.f32 c"},
	{"literal predicates", "propagate-constants",
		"x = load[a] 0 1; y = load[a] 1 0; never = store[b] 0 x 0; z = add x y; o = output z; e = exit y",
		"x = load[a] 0; o = output x"},
	{"negated comparison", "propagate-constants",
		"x = input; c = slt x 5; n = eq c 0; b = ne n 0; s = store[a] 0 x b",
		"x = input; n = sle 5 x; s = store[a] 0 x n"},
	{"maximum", "default",
		"x = input; m = phi $m next@1; c = slt m x; next = select c x m; o = output next",
		"x = input; next = smax next@1:$m x; o = output next"},

	{"commuted duplicates", "merge-duplicates",
		"x = input; a = add x 1; b = add 1 x; c = sub a b; d = sub b a; e = mul c d; o = output e",
		"x = input; a = add x 1; c = sub a a; e = mul c c; o = output e"},
	{"twin counters", "merge-duplicates",
		"i = add i@1:0 1; j = add j@1:0 1; k = add k@1:5 1; s = store[a] i j k",
		"i = add i@1:0 1; k = add k@1:5 1; s = store[a] i i k"},
	{"loads on either side of a store", "merge-duplicates",
		"x = load[a] 0; y = load[a] 0; s = store[a] $p 1; z = load[a] 0; r = select x y z; o = output r",
		"x = load[a] 0; s = store[a] $p 1; z = load[a] 0; r = select x x z; o = output r"},

	{"strided addresses share a counter", "default",
		loopControl + "m = mul i 8; p = add m $row; q = add m 3; x = load[a] p; s = store[b] q x",
		"counter_1 = add counter_1@1:0 8; add_1 = add counter_1@1:0 $row; add_2 = add counter_1@1:0 3; x = load[a] add_1; s = store[b] add_2 x"},
	{"stride and base from the host", "default",
		loopControl + "m = mul i $stride; p = add m $base; x = load[a] p; o = output x",
		"counter_1 = add counter_1@1:0 $stride; add_1 = add counter_1@1:0 $base; x = load[a] add_1; o = output x"},
	{"neighbours in a row", "default",
		loopControl + "p = add i $row; l = sub p 1; r = add p 2; x = load[a] l; y = load[a] r; s = store[b] x y",
		"counter_1 = add counter_1@1:$row 1; add_1 = add counter_1@1:$row -1; add_2 = add counter_1@1:$row 2; x = load[a] add_1; y = load[a] add_2; s = store[b] x y"},
	{"the name of a removed node is not used again", "default",
		loopControl + "counter_1 = mov 5; m = mul i 2; s = store[a] m counter_1",
		"counter_2 = add counter_2@1:0 2; s = store[a] counter_2@1:0 5"},
	{"two live-ins stay an operation", "default",
		"p = mul $x $y; o = output p",
		"p = mul $x $y; o = output p"},

	{"sum of several terms", "shorten-recurrences",
		"x = input; y = input; a = add b@1:0 x; b = sub a y; o = output b",
		"x = input; y = input; sub_1 = sub x y; b = add b@1:0 sub_1; o = output b"},
	{"conditional count", "default",
		"x = input; c = slt x 5; n = phi 0 s@1; more = add n 1; s = select c more n; o = output s",
		"x = input; c = slt x 5; s = add s@1:0 c; o = output s"},
	{"update on both sides", "shorten-recurrences",
		"x = input; a = xor s@1:0 3; b = xor s@1:0 x; s = select x a b; o = output s",
		"x = input; select_1 = select x 3 x; s = xor s@1:0 select_1; o = output s"},
	{"conditional minimum", "shorten-recurrences",
		"x = input; a = smin s@1:0 x; s = select x s@1:0 a; o = output s",
		"x = input; select_1 = select x 2147483647 x; s = smin s@1:0 select_1; o = output s"},
	{"conditional maximum", "shorten-recurrences",
		"x = input; a = smax s@1:0 x; s = select x a s@1:0; o = output s",
		"x = input; select_1 = select x x -2147483648; s = smax s@1:0 select_1; o = output s"},
	{"floats are not regrouped", "shorten-recurrences",
		"x = input.f32; a = fadd b@1:0 x; b = fadd a x; o = output b",
		"x = input.f32; a = fadd.f32 b@1:0 x; b = fadd.f32 a x; o = output.f32 b"},

	{"ordering through a dead load", "remove-dead",
		"s = store[a] $p 1; x = load[a] $q; u = store[a] $r 2; s -> x@1; x -> u@2",
		"s = store[a] $p 1; u = store[a] $r 2; s -> u@3"},
	{"ordering through a folded product", "default",
		"x = load[a] $p; z = mul x 0; s = store[a] $q z; o = output x",
		"x = load[a] $p; s = store[a] $q 0; o = output x; x -> s@0"},
}

func TestPassExamples(t *testing.T) {
	for _, example := range passExamples {
		t.Run(example.name, func(t *testing.T) {
			before := graphtest.Build(t, example.before)
			g := after(t, before, example.passes)
			graphtest.RequireListing(t, example.after, g)
			for seed := range uint64(4) {
				graphtest.RequireSameMeaning(t, before, g, before.SeededLaunch(seed, 9))
			}
		})
	}
}

func TestEveryOpcodeWithAnEvaluatorFolds(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		if op.Evaluator() == nil || op.HasEffect() {
			continue
		}
		_, most := op.Arity()
		before := graphtest.Build(t, fmt.Sprintf("n = %s%s; o = output n", op, strings.Repeat(" 3", most)))
		g := after(t, before, "propagate-constants")
		require.Equal(t, opgraph.Const, graphtest.NodeNamed(t, g, "n").Op, op)
		graphtest.RequireSameMeaning(t, before, g, before.SeededLaunch(1, 2))
	}
}

// Random graphs seldom hold counters, so this test builds its own expressions of one.
func TestStrengthReductionOfRandomAddresses(t *testing.T) {
	immediates := rapid.SampledFrom([]string{"0", "1", "1", "2", "-1", "7", "$p", "$q", "$r"})
	types := rapid.SampledFrom([]string{"i32", "i32", "i32", "u32", "i64", "u8"})
	rapid.Check(t, func(t *rapid.T) {
		listing := fmt.Sprintf("v0 = phi.%s %s v1@1; v1 = add.%s v0 %s;",
			types.Draw(t, "type"), immediates.Draw(t, "start"), types.Draw(t, "type"), immediates.Draw(t, "step"))
		values := []string{"v0", "v1"}
		for range rapid.IntRange(1, 10).Draw(t, "length") {
			name, earlier := fmt.Sprintf("v%d", len(values)), rapid.SampledFrom(values)
			op := rapid.SampledFrom([]string{"add", "add", "mul", "sub", "shl"}).Draw(t, "op")
			listing += fmt.Sprintf("%s = %s.%s %s %s;", name, op, types.Draw(t, "type"), earlier.Draw(t, "x"), rapid.OneOf(immediates, immediates, earlier).Draw(t, "y"))
			use := rapid.SampledFrom([]string{"", "s%[1]s = store[%[1]s] %[1]s 1;", "s%[1]s = store[%[1]s] %[1]s 1;", "o%[1]s = output %[1]s;", "o%[1]s = output.i64 %[1]s;"}).Draw(t, "use")
			if values = append(values, name); use != "" {
				listing += fmt.Sprintf(use, name)
			}
		}
		g := graphtest.Build(t, listing)
		for _, chosen := range []string{"reduce-strength", "default"} {
			graphtest.RequireSameMeaning(t, g, after(t, g, chosen), g.SeededLaunch(1, 5))
		}
	})
}

func TestRunPassesStopsAtTheHooksError(t *testing.T) {
	chosen := passes.Named("remove-phis", "remove-dead")
	g := graphtest.Build(t, loopControl+"x = input; o = output x")
	stop := errors.New("stop")
	err := passes.Run(g, chosen, func(passes.Pass, *opgraph.Graph) error { return stop })
	require.ErrorIs(t, err, stop)
	require.ErrorContains(t, err, "remove-phis")
	require.Equal(t, 1, graphtest.Count(g, opgraph.Br))
}
