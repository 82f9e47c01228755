package legalize

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/archs"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

func TestMain(m *testing.M) { graphtest.Main(m) }

// setUp reads the name of a machine, followed by its overrides and by options.
func setUp(t *testing.T, words ...string) (*fabric.Fabric, Options) {
	has := func(word string) bool { return slices.Contains(words, word) }
	text, isBuiltIn := archs.Text(words[0])
	if !isBuiltIn {
		file, err := os.ReadFile("testdata/" + words[0])
		require.NoError(t, err)
		text = string(file)
	}
	m, err := arch.Parse(words[0], text, slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(word, "=") }))
	require.NoError(t, err)
	return fabric.New(m, nil), Options{AsIs: has("as-is"), Wraps: has("wraps"), Shifts: has("shifts"), LookAhead: has("look-ahead"), OneCounter: has("one-counter")}
}

// readCase reads a graph, or a routine of one block, below a line for setUp.
func readCase(t *testing.T, name, input string) (*opgraph.Graph, *fabric.Fabric, Options) {
	header, text, _ := strings.Cut(strings.TrimPrefix(input, "#"), "\n")
	f, o := setUp(t, strings.Fields(header)...)
	if !strings.HasPrefix(text, "var ") {
		return graphtest.ReadCase(t, name, text), f, o
	}
	r := graphtest.BuildRoutine(t, text)
	o.Bindings, o.Variables, o.IsStraight = r.Blocks[0].Bindings, r.Variables, !r.Blocks[0].IsLoop
	return r.Blocks[0].Graph, f, o
}

// Each archive has the name of the pass that it tests, which runs alone.
func TestEachPass(t *testing.T) {
	for _, pass := range passes {
		filetest.Run(t, "testdata/"+pass.Name+".txtar", func(t *testing.T, name, input string) string {
			before, f, o := readCase(t, name, input)
			for _, other := range passes {
				if other.ID != pass.ID {
					o.Skip = append(o.Skip, other.ID)
				}
			}
			var after *opgraph.Graph
			o.After = func(_ PassID, g *opgraph.Graph) error { after = g; return nil }
			_, _ = Problem(before, f, o) // without the other passes, the machine may refuse the result
			require.NoError(t, after.Verify())
			graphtest.RequireSameMeaning(t, before, after, before.SeededLaunch(1, 9))
			return strings.Join(graphtest.List(after), "\n")
		})
	}
}

func TestProblem(t *testing.T) {
	filetest.Run(t, "testdata/problem.txtar", func(t *testing.T, name, input string) string {
		p, err := Problem(readCase(t, name, input))
		if err != nil {
			return err.Error()
		}
		var text strings.Builder
		for _, op := range p.Ops {
			fmt.Fprintf(&text, "%s: %s", p.Graph.Nodes[op.Node].Name, p.Machine.FunctionName(op.Function))
			if op.Generator != nil {
				fmt.Fprintf(&text, " from %d by %d", op.Generator.Start.Word, op.Generator.Stride.Word)
			}
			text.WriteString("\n")
		}
		return text.String()
	})
}

func TestEveryPassKeepsMeaning(t *testing.T) {
	f, o := setUp(t, "adres", "shifts", "one-counter")
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		o.After = func(_ PassID, g *opgraph.Graph) error {
			require.NoError(t, g.Verify())
			graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
			return nil
		}
		o.Skip = []PassID{SplitInitialValues, Expand, CopyConstants} // these may cut to a word what the machine then refuses
		_, _ = Problem(c.Graph, f, o)
	})
}

func TestWideIntegersKeepTheirValuesAsPairs(t *testing.T) {
	f, o := setUp(t, "adres", "wraps")
	family := graphtest.Options{Types: []opgraph.Type{opgraph.I64, opgraph.U64, opgraph.I64, opgraph.I32, opgraph.U32, opgraph.I8, opgraph.U16}, MaxOps: 8}
	for _, op := range opgraph.Opcodes() {
		if op.Class() == opgraph.ClassInteger || op.Class() == opgraph.ClassIO {
			family.Opcodes = append(family.Opcodes, op)
		}
	}
	o.Skip = []PassID{SplitInitialValues, Expand, CopyConstants}
	cases := graphtest.Cases(family)
	rapid.Check(t, func(t *rapid.T) {
		c := cases.Draw(t, "case")
		var after *opgraph.Graph
		o.After = func(_ PassID, g *opgraph.Graph) error { after = g; return nil }
		_, _ = Problem(c.Graph, f, o)
		require.NoError(t, after.Verify())
		graphtest.RequireSameMeaning(t, c.Graph, after, c.Launch)
		want, got := graphtest.Run(t, c.Graph, c.Launch), graphtest.Run(t, after, c.Launch)
		for _, n := range c.Graph.Nodes {
			for i, low := range got.Values[opgraph.LowName(n.Name, 32)] {
				require.Equal(t, uint32(want.Values[n.Name][i]), uint32(low), n.Name)
			}
			for i, high := range got.Values[opgraph.HighName(n.Name, 32)] {
				require.Equal(t, uint32(want.Values[n.Name][i]>>32), uint32(high), n.Name)
			}
		}
		require.False(t, slices.ContainsFunc(after.Nodes, func(n opgraph.Node) bool { return !n.IsImmediate() && isWide(&n, 32) }))
	})
}

func TestIntegersKeepTheirValuesInShortWords(t *testing.T) {
	f, o := setUp(t, "4x4", "word=16")
	family := graphtest.Options{Types: []opgraph.Type{opgraph.I32, opgraph.U32, opgraph.I32, opgraph.I16, opgraph.U16, opgraph.I8, opgraph.U8, opgraph.I64}, MaxOps: 8}
	for _, op := range opgraph.Opcodes() {
		if (op.Class() == opgraph.ClassInteger || op.Class() == opgraph.ClassIO) && op.Circuit() != opgraph.CircuitDivider {
			family.Opcodes = append(family.Opcodes, op)
		}
	}
	o.Skip = []PassID{SplitInitialValues, Expand, CopyConstants}
	cases := graphtest.Cases(family)
	rapid.Check(t, func(t *rapid.T) {
		c := cases.Draw(t, "case")
		var after *opgraph.Graph
		o.Wraps, o.Known.MostTrips = rapid.Bool().Draw(t, "wraps"), int64(c.Launch.Trips)
		o.After = func(_ PassID, g *opgraph.Graph) error {
			require.NoError(t, g.Verify())
			graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
			after = g
			return nil
		}
		_, _ = Problem(c.Graph, f, o)
		require.False(t, slices.ContainsFunc(after.Nodes, func(n opgraph.Node) bool { return !n.IsImmediate() && isWide(&n, opgraph.ShortBits) }))
	})
}
