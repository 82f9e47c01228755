package passes_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

// Each archive has the name of the pass that it tests.
func TestFiles(t *testing.T) {
	for _, pass := range append(passes.Table(), passes.Pass{Name: "default"}) {
		filetest.Run(t, "testdata/"+pass.Name+".txtar", func(t *testing.T, name, input string) string {
			before := graphtest.ReadCase(t, name, input)
			g := after(t, before, pass.Name)
			for seed := range uint64(2) {
				graphtest.RequireSameMeaning(t, before, g, before.SeededLaunch(seed, 9))
			}
			lines := graphtest.List(g)
			if pass.Name == "distribute-constants" { // a listing shows only their values
				lines = append(lines, fmt.Sprintf("%d constants", graphtest.Count(g, opgraph.Const)))
			}
			return strings.Join(lines, "\n")
		})
	}
}

func TestOnlyASmallLoopKeepsAFloatSumsFirstValueAside(t *testing.T) {
	for _, c := range []struct {
		first      string
		operations int
		isHoisted  bool
	}{{"$first", 24, true}, {"$first", 25, false}, {"0", 25, true}} {
		listing := fmt.Sprintf("x = input.f32; c5 = input; a = fadd.f32 s@1:%s x; o = output.f32 s;", c.first)
		for i := 5; i < c.operations; i++ {
			listing += fmt.Sprintf("c%d = xor c%d %[2]d;", i+1, i) // the constants do not count
		}
		before := graphtest.Build(t, listing+fmt.Sprintf("s = select.f32 c%d a s@1:%s", c.operations, c.first))
		g := after(t, before, "shorten-recurrences")
		graphtest.RequireSameMeaning(t, before, g, before.SeededLaunch(1, 9))
		sum := slices.IndexFunc(g.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Fadd })
		require.Equal(t, c.isHoisted, g.Nodes[sum].Args[0].Node == opgraph.NodeID(sum), "%+v", c)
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
			values = append(values, name)
			if use != "" {
				listing += fmt.Sprintf(use, name)
			}
		}
		g := graphtest.Build(t, listing)
		launch := g.SeededLaunch(1, 5)
		for _, chosen := range []string{"reduce-strength", "default"} {
			graphtest.RequireSameMeaning(t, g, after(t, g, chosen), launch)
		}
	})
}

// Random graphs seldom pack words either.
func TestForwardingOfRandomLanes(t *testing.T) {
	types := rapid.SampledFrom([]string{"i32", "u32", "i32", "u32", "i64", "u64", "i16", "u16", "i8", "u8"})
	counts, masks := rapid.SampledFrom([]int{3, 8, 16, 16, 24, 32, 48}), rapid.SampledFrom([]int{7, 0xff, 0xff00, 0xffff, -0x10000})
	rapid.Check(t, func(t *rapid.T) {
		listing := fmt.Sprintf("x = input.%s; y = input.%s; low = and.u64 x 65535; high = shl.%s y %d; v0 = or.%[3]s low high;",
			types.Draw(t, "x"), types.Draw(t, "y"), types.Draw(t, "word"), counts.Draw(t, "place"))
		values := []string{"low", "v0"}
		for i := range rapid.IntRange(1, 12).Draw(t, "length") {
			earlier := rapid.SampledFrom(values[max(len(values)-3, 0):])
			op, x, in := rapid.SampledFrom([]string{"shl", "lshr", "ashr", "and", "or", "cast"}).Draw(t, "op"), earlier.Draw(t, "x"), types.Draw(t, "type")
			operands := fmt.Sprint(" ", x, " ", counts.Draw(t, "count"))
			switch op {
			case "and":
				in, operands = "i32", fmt.Sprint(" ", x, " ", masks.Draw(t, "mask"))
			case "or":
				operands = " " + x + " " + earlier.Draw(t, "y")
			case "cast":
				operands = "." + types.Draw(t, "from") + " " + x
			}
			values = append(values, fmt.Sprint("v", i+1))
			listing += fmt.Sprintf("v%d = %s.%s%s; o%[1]d = output.%[5]s v%[1]d;", i+1, op, in, operands, types.Draw(t, "read"))
		}
		g := graphtest.Build(t, listing)
		graphtest.RequireSameMeaning(t, g, after(t, g, "forward-lanes"), g.SeededLaunch(1, 20))
	})
}

func TestRunPassesStopsAtTheHooksError(t *testing.T) {
	chosen := passes.Named("remove-phis", "remove-dead")
	g := graphtest.Build(t, "i = phi 0 i@1; b = br i; o = output i")
	stop := errors.New("stop")
	err := passes.Run(g, chosen, func(passes.Pass, *opgraph.Graph) error { return stop })
	require.ErrorIs(t, err, stop)
	require.ErrorContains(t, err, "remove-phis")
	require.Equal(t, 1, graphtest.Count(g, opgraph.Br))
}
