package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func TestGeneratedGraphsHaveNoUnorderedCollisions(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		added, err := analysis.OrderCollisions(c.Graph, c.Launch)
		require.NoError(t, err)
		require.Empty(t, added)
	})
}

// Once collisions are ordered, the order in which the nodes are listed can no longer matter.
func TestOrderedCollisionsFixTheResult(t *testing.T) {
	cases := graphtest.Cases(graphtest.Families["memory"])
	rapid.Check(t, func(t *rapid.T) {
		c := cases.Draw(t, "case")
		c.Graph.Orders = nil
		g := c.Graph.Clone()
		_, err := analysis.OrderCollisions(g, c.Launch)
		require.NoError(t, err)
		order, err := g.TopologicalOrder()
		require.NoError(t, err)
		graphtest.RequireSameMeaning(t, c.Graph, renumbered(g, rapid.Permutation(order).Draw(t, "new IDs")), c.Launch)
		again, err := analysis.OrderCollisions(g, c.Launch)
		require.NoError(t, err)
		require.Empty(t, again)
	})
}

func renumbered(g *opgraph.Graph, newID []opgraph.NodeID) *opgraph.Graph {
	moved := g.Clone()
	for id, n := range g.Clone().Nodes {
		for i := range n.Args {
			n.Args[i].Node = newID[n.Args[i].Node]
		}
		moved.Nodes[newID[id]] = n
	}
	for i, o := range g.Orders {
		moved.Orders[i] = opgraph.Order{From: newID[o.From], To: newID[o.To], Distance: o.Distance}
	}
	return moved
}

// A run is the oracle. Addresses stay inside the array, and some are loaded, narrow or scaled by a live-in.
func TestNoDataFindsWhatOrderAccessesLeft(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		listing := "i = add i@1:-1 1; c = add c@1:0 $step; k = load[keys] i; narrow = add.u8 narrow@1:250 64;"
		for n := range 2 + random.IntN(4) {
			listing += fmt.Sprintf("m%d = mul i %d;", n, random.IntN(5)-2)
			own := fmt.Sprint("m", n)
			from := []string{own, own, own, own, "c", "k", "narrow"}[random.IntN(7)]
			listing += fmt.Sprintf("p%d = add %s %d;", n, from, 100+random.IntN(4))
			listing += fmt.Sprintf([]string{"x%[1]d = load[a] p%[1]d;", "x%[1]d = store[a] p%[1]d 1;"}[random.IntN(2)], n)
		}
		g := graphtest.Build(t, listing)
		launch := g.SeededLaunch(1, 12)
		launch.LiveIns["step"] = opgraph.Word(random.IntN(3))
		keys, _ := launch.Memory.Find("keys")
		for i := range launch.Trips {
			launch.Memory.Elements(keys).Set(i, opgraph.Word(random.IntN(4)))
		}
		seen, err := analysis.OrderCollisions(g.Clone(), launch)
		require.NoError(t, err)
		found += len(seen)
		_, err = analysis.OrderAccesses(g)
		require.NoError(t, err)
		left, err := analysis.OrderCollisions(g, launch)
		require.NoError(t, err)
		require.Empty(t, left, listing)
	}
	require.Greater(t, found, 100, "too few accesses met")
}

func TestMain(m *testing.M) { graphtest.Main(m) }
