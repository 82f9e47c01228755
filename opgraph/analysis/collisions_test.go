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

func TestOrderCollisions(t *testing.T) {
	const counter = "i = add i@1:0 1; j = add i 3;"
	for listing, added := range map[string]string{
		counter + "x = load[a] i; s = store[b] j x":           "",
		counter + "x = load[a] i; s = store[a] i x":           "",
		counter + "x = load[a] i; s = store[a] j x":           "s -> x@3",
		counter + "x = load[a] i; s = store[a] j x; s -> x@2": "",
		counter + "x = load[a] i; s = store[a] j x; s -> x@4": "s -> x@3",
		counter + "x = load[a] j; s = store[a] i 1":           "x -> s@3",
		"s = store[a] 0 1; u = store[a] 0 2":                  "s -> u@0; u -> s@1",
		"s = store[a] 0 1; u = store[a] 0 2 0":                "",
		"x = load[a] 0; y = load[a] 0":                        "",
	} {
		g := graphtest.Build(t, listing)
		launch := g.SeededLaunch(1, 10)
		orders, err := analysis.OrderCollisions(g, launch)
		require.NoError(t, err)
		require.Len(t, orders, len(graphtest.Statements(added)), listing)
		graphtest.RequireListing(t, listing+";"+added, g)
		require.Equal(t, g.SeededLaunch(1, 10), launch, "the launch's memory must not change")
	}
}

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

func TestOrderAccesses(t *testing.T) {
	const counter = "i = add i@1:0 1; j = add i 3; d = add i i; o = add d 1;"
	for listing, added := range map[string]string{
		"x = load[a] i; s = store[b] j x":                             "",
		"x = load[a] i; s = store[a] i x":                             "",
		"x = load[a] d; s = store[a] o x":                             "",
		"x = load[a] 0; s = store[a] j x":                             "",
		"x = load[a] 0; s = store[a] 1 x":                             "",
		"x = load[a] i; s = store[a] j x":                             "s -> x@3",
		"x = load[a] 900; s = store[a] j x":                           "s -> x@1",
		"k = load[b] i; x = load[a] k; s = store[a] k x":              "s -> x@1",
		"k = load[b] i; x = load[a] k; s = store[a] k x; s -> x@2":    "s -> x@1",
		"p = add i $m; q = add i $n; x = load[a] p; s = store[a] q x": "s -> x@1",
		"r = mul $m $n; p = add i r; x = load[a] p; s = store[a] p x": "",
	} {
		g := graphtest.Build(t, counter+listing)
		orders, err := analysis.OrderAccesses(g)
		require.NoError(t, err)
		require.Len(t, orders, len(graphtest.Statements(added)), listing)
		graphtest.RequireListing(t, counter+listing+";"+added, g)
	}
}

// A run is the oracle. Addresses stay inside the array, and some are loaded, narrow or scaled by a live-in.
func TestNoDataFindsWhatOrderAccessesLeft(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	for range 600 {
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
			launch.Memory.Elements(keys)[i] = opgraph.Word(random.IntN(4))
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
	require.Greater(t, found, 300, "too few accesses met")
}

func TestMain(m *testing.M) { graphtest.Main(m) }
