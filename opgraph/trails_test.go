package opgraph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

func TestPrintedTrails(t *testing.T) {
	for listing, want := range map[string]string{
		"a = input; b = add a 1; c = output b":               "",
		"a = add a@2:0 1":                                    "cycle: a -0-> a = 2*II",
		"a = mov c@1:0; b = mov a; c = add 1 b":              "cycle: a -0-> b -1-> c -0-> a = 1*II",
		"a = input; b = mul a a":                             "pair: a -1-> b = a -0-> b",
		"a = input; b = mov a; c = add b a@2:0":              "pair: a -1-> c = a -0-> b -0-> c + 2*II",
		"a = input; b = input; c = add a b; d = sub a b@1:0": "pair: b -1-> d = b -1-> c <-0- a -0-> d + 1*II",
	} {
		g := graphtest.Build(t, listing)
		var printed []string
		for _, c := range g.Trails() {
			printed = append(printed, c.Format(g))
		}
		require.Equal(t, graphtest.Statements(want), printed, listing)
	}
}

func TestTrailsHoldForEverySchedule(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		g, ii := c.Graph, rapid.IntRange(1, 9).Draw(t, "II")
		start := rapid.SliceOfN(rapid.IntRange(0, 1000), len(g.Nodes), len(g.Nodes)).Draw(t, "starts")
		for _, constraint := range g.Trails() {
			total := 0
			for _, e := range constraint.Edges {
				arg := g.Nodes[e.Consumer].Args[e.Operand]
				total += e.Sign * (start[e.Consumer] + arg.Distance*ii - start[arg.Node])
			}
			require.Equal(t, constraint.Distance*ii, total)
			require.GreaterOrEqual(t, constraint.Distance, 0)
		}
	})
}

func TestTrailsAreABasis(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		g := c.Graph
		column := map[[2]int]int{}
		component := map[opgraph.NodeID]opgraph.NodeID{}
		for id := range opgraph.NodeID(len(g.Nodes)) {
			if !g.Nodes[id].IsImmediate() {
				component[id] = id
			}
		}
		components := len(component)
		for id, n := range g.Nodes {
			for i, arg := range n.Args {
				if g.Nodes[arg.Node].IsImmediate() {
					continue
				}
				column[[2]int{id, i}] = len(column)
				if a, b := component[opgraph.NodeID(id)], component[arg.Node]; a != b {
					relabel(component, a, b)
					components--
				}
			}
		}
		trails := g.Trails()
		require.Len(t, trails, len(column)-len(component)+components)
		if len(trails) == 0 {
			return
		}
		signs := mat.NewDense(len(trails), len(column), nil)
		for row, constraint := range trails {
			for _, e := range constraint.Edges {
				signs.Set(row, column[[2]int{int(e.Consumer), e.Operand}], float64(e.Sign))
			}
		}
		var svd mat.SVD
		require.True(t, svd.Factorize(signs, mat.SVDNone))
		require.Equal(t, len(trails), svd.Rank(1e-9), "independent constraints")
	})
}

func relabel(component map[opgraph.NodeID]opgraph.NodeID, from, to opgraph.NodeID) {
	for id, label := range component {
		if label == from {
			component[id] = to
		}
	}
}
