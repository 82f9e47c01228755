package passes_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

func TestMain(m *testing.M) { graphtest.Main(m) }

// after returns a copy of g on which the passes have run.
func after(t require.TestingT, g *opgraph.Graph, list string) *opgraph.Graph {
	chosen := passes.Default()
	if list != "default" {
		chosen = passes.Named(strings.Split(list, ",")...)
	}
	g = g.Clone()
	require.NoError(t, passes.Run(g, chosen, nil))
	return g
}

func isSame(a, b *opgraph.Graph) bool {
	return reflect.DeepEqual(a.Nodes, b.Nodes) && slices.Equal(a.Orders, b.Orders)
}

func TestPassesKeepMeaningInAnyOrder(t *testing.T) {
	defaults := passes.Default()
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		for _, chosen := range [][]passes.Pass{defaults, rapid.Permutation(passes.Table()).Draw(t, "passes")} {
			last := c.Graph
			require.NoError(t, passes.Run(c.Graph.Clone(), chosen, func(p passes.Pass, g *opgraph.Graph) error {
				if !isSame(g, last) { // most passes find nothing to do in a small graph
					t.Log("after", p)
					graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
					last = g.Clone()
				}
				return nil
			}))
		}
	})
}

func TestSecondRunChangesNothing(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		for _, pass := range []string{"propagate-constants", "remove-branches", "remove-phis", "merge-duplicates", "remove-dead", "distribute-constants"} {
			once := after(t, c.Graph, pass)
			if twice := after(t, once, pass); !isSame(once, twice) {
				require.Equal(t, once.DOT(), twice.DOT(), pass)
			}
		}
	})
}

func TestDefaultPassesLeaveNoBranchPhiOrSharedImmediate(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		g := after(t, c.Graph, "default")
		require.Zero(t, graphtest.Count(g, opgraph.Br)+graphtest.Count(g, opgraph.Phi))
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
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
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
