package opgraph_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// TestMain fixes the seed of the property tests. The command line's -rapid flags still override these.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// families are narrow enough that each pass's patterns turn up often.
var families = map[string]graphtest.Options{
	"everything": {MaxOps: 20},
	"counters":   {Opcodes: opcodes("add add add sub mul shl phi cast load store"), Types: types("i32 u8 i64"), MaxDistance: 1},
	"copies":     {Opcodes: opcodes("phi phi mov cast cast fpcast fneg add and lshr shl select input output")},
	"conditions": {Opcodes: opcodes("select select eq ne slt ule xor and or br exit output"), Types: types("i32 u8 i8 u64"), MaxOps: 8},
	"cycles":     {Opcodes: opcodes("add sub xor smin smax umax select select phi input"), Types: types("i32 u16"), MaxOps: 6, MaxDistance: 1},
	"memory":     {Opcodes: opcodes("load load store mul and sub select mov phi"), Types: types("i32")},
}

func opcodes(names string) []opgraph.Opcode { return parseAll(names, opgraph.ParseOpcode) }
func types(names string) []opgraph.Type     { return parseAll(names, opgraph.ParseType) }

func parseAll[T any](names string, parse func(string) (T, bool)) (all []T) {
	for name := range strings.FieldsSeq(names) {
		item, known := parse(name)
		if !known {
			panic("unknown name " + name)
		}
		all = append(all, item)
	}
	return all
}

func forRandomGraphs(t *testing.T, property func(*rapid.T, graphtest.Case)) {
	for _, name := range slices.Sorted(maps.Keys(families)) {
		cases := graphtest.Cases(families[name])
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { property(t, cases.Draw(t, "case")) }))
	}
}

// after returns a copy of g on which the passes have run.
func after(t require.TestingT, g *opgraph.Graph, list string) *opgraph.Graph {
	passes, err := opgraph.ParsePasses(list)
	require.NoError(t, err)
	g = g.Clone()
	require.NoError(t, opgraph.RunPasses(g, passes, nil))
	return g
}

func count(g *opgraph.Graph, op opgraph.Opcode) (n int) {
	for _, node := range g.Nodes {
		if node.Op == op {
			n++
		}
	}
	return n
}

func TestPassesKeepMeaningInAnyOrder(t *testing.T) {
	defaults, err := opgraph.ParsePasses("default")
	require.NoError(t, err)
	forRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		for _, passes := range [][]opgraph.Pass{defaults, rapid.Permutation(opgraph.Passes()).Draw(t, "passes")} {
			require.NoError(t, opgraph.RunPasses(c.Graph.Clone(), passes, func(p opgraph.Pass, g *opgraph.Graph) error {
				t.Log("after", p)
				graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
				return nil
			}))
		}
	})
}

func TestSecondRunChangesNothing(t *testing.T) {
	forRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		for _, pass := range []string{"propagate-constants", "remove-branches", "remove-phis", "merge-duplicates", "remove-dead", "distribute-constants"} {
			once := after(t, c.Graph, pass)
			require.Equal(t, once.DOT(), after(t, once, pass).DOT(), pass)
		}
	})
}

func TestDefaultPassesLeaveNoBranchPhiOrSharedImmediate(t *testing.T) {
	forRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		g := after(t, c.Graph, "default")
		require.Zero(t, count(g, opgraph.Br)+count(g, opgraph.Phi))
		read := map[opgraph.NodeID]bool{}
		for _, n := range g.Nodes {
			for _, arg := range n.Args {
				require.False(t, read[arg.Node] && g.Nodes[arg.Node].IsImmediate(), "%s is shared", g.Nodes[arg.Node].Name)
				read[arg.Node] = true
			}
		}
	})
}

// leastDistances gives the least total distance of a path between each two operations, by Floyd and Warshall's method.
func leastDistances(g *opgraph.Graph) map[[2]string]int {
	least := map[[2]string]int{}
	offer := func(from, to string, distance int) {
		if old, known := least[[2]string{from, to}]; !known || distance < old {
			least[[2]string{from, to}] = distance
		}
	}
	var operations []string
	for _, n := range g.Nodes {
		if !n.IsImmediate() {
			operations = append(operations, n.Name)
		}
		for _, arg := range n.Args {
			offer(g.Nodes[arg.Node].Name, n.Name, arg.Distance)
		}
	}
	for _, o := range g.Orders {
		offer(g.Nodes[o.From].Name, g.Nodes[o.To].Name, o.Distance)
	}
	for _, via := range operations {
		for _, from := range operations {
			first, reaches := least[[2]string{from, via}]
			for _, to := range operations {
				if second, goesOn := least[[2]string{via, to}]; reaches && goesOn {
					offer(from, to, first+second)
				}
			}
		}
	}
	return least
}

func TestPassesKeepAccessesOrdered(t *testing.T) {
	forRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		// With few order edges, data paths are what orders the accesses.
		c.Graph.Orders = slices.DeleteFunc(c.Graph.Orders, func(opgraph.Order) bool { return rapid.Bool().Draw(t, "drop") })
		g := after(t, c.Graph, "default")
		graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
		was, is := leastDistances(c.Graph), leastDistances(g)
		for _, a := range g.Nodes {
			for _, b := range g.Nodes {
				pair := [2]string{a.Name, b.Name}
				if distance, ordered := was[pair]; ordered && a.Name != b.Name && a.Array == b.Array && (a.Op == opgraph.Store || b.Op == opgraph.Store) {
					require.Contains(t, is, pair)
					require.LessOrEqual(t, is[pair], distance, pair)
				}
			}
		}
	})
}
