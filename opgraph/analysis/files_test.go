package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func onGraphs(t *testing.T, archive string, describe func(t *testing.T, g *opgraph.Graph) []string) {
	filetest.Run(t, "testdata/"+archive+".txtar", func(t *testing.T, name, input string) string {
		g := graphtest.ReadCase(t, name, input)
		require.NoError(t, g.SortTopologically())
		return strings.Join(describe(t, g), "\n")
	})
}

func eachOperation(g *opgraph.Graph, describe func(id opgraph.NodeID) string) (lines []string) {
	for id := range opgraph.NodeID(len(g.Nodes)) {
		if !g.Nodes[id].IsImmediate() {
			lines = append(lines, g.Nodes[id].Name+": "+describe(id))
		}
	}
	return lines
}

func listOrders(g *opgraph.Graph, added []opgraph.Order) []string {
	if len(added) == 0 {
		return []string{"none"}
	}
	lines := graphtest.List(g)
	return lines[len(lines)-len(added):]
}

func TestOrderCollisions(t *testing.T) {
	onGraphs(t, "collisions", func(t *testing.T, g *opgraph.Graph) []string {
		launch := g.SeededLaunch(1, 10)
		before := launch.Memory.Clone()
		added, err := analysis.OrderCollisions(g, launch)
		require.NoError(t, err)
		require.Equal(t, before, launch.Memory, "the launch's memory must not change")
		return listOrders(g, added)
	})
}

func TestOrderAccesses(t *testing.T) {
	onGraphs(t, "dependences", func(t *testing.T, g *opgraph.Graph) []string {
		added, err := analysis.OrderAccesses(g)
		require.NoError(t, err)
		return listOrders(g, added)
	})
}

func formatSum(s analysis.Sum) (text string) {
	for _, name := range s.LiveIns {
		if name != "" {
			text += "$" + name + " + "
		}
	}
	return strings.TrimSuffix(fmt.Sprint(text, int64(s.Constant)), " + 0")
}

func TestLinearForms(t *testing.T) {
	onGraphs(t, "linear", func(_ *testing.T, g *opgraph.Graph) []string {
		forms := analysis.FindLinearForms(g)
		return eachOperation(g, func(id opgraph.NodeID) string {
			form := forms[id]
			if form.Bits == 0 {
				return "not linear"
			}
			text := fmt.Sprintf("%s + k*%s in %d bits", formatSum(form.Base), formatSum(form.Step), form.Bits)
			if counter, ok := analysis.CounterOf(g, id); ok {
				text += ", a counter from " + formatSum(analysis.SumOf(counter.Start))
			}
			return text
		})
	})
}

func findRanges(t require.TestingT, g *opgraph.Graph) analysis.Ranges {
	order, err := g.TopologicalOrder()
	require.NoError(t, err)
	return analysis.FindRanges(g, order)
}

func formatRange(r analysis.Range) string {
	if !r.Fits(opgraph.I32) && !r.Fits(opgraph.U32) && r.Min == ^r.Max {
		return "any"
	}
	return fmt.Sprintf("%d..%d", r.Min, r.Max)
}

func TestRanges(t *testing.T) {
	onGraphs(t, "ranges", func(t *testing.T, g *opgraph.Graph) []string {
		ranges := findRanges(t, g)
		return eachOperation(g, func(id opgraph.NodeID) string {
			if local := analysis.RangeOf(g, opgraph.Operand{Node: id}); local != ranges[id] {
				return formatRange(ranges[id]) + ", or " + formatRange(local)
			}
			return formatRange(ranges[id])
		})
	})
}

func TestEveryValueOfARunIsInItsRanges(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) {
		ranges, values := findRanges(t, c.Graph), graphtest.Run(t, c.Graph, c.Launch).Values
		for id, n := range c.Graph.Nodes {
			for _, r := range []analysis.Range{ranges[id], analysis.RangeOf(c.Graph, opgraph.Operand{Node: opgraph.NodeID(id)})} {
				for _, value := range values[n.Name] {
					if int64(value) < r.Min || int64(value) > r.Max {
						t.Fatalf("%s is %d, outside %v", n.Name, int64(value), r)
					}
				}
			}
		}
	})
}

func TestHighBitsUnread(t *testing.T) {
	onGraphs(t, "bits", func(_ *testing.T, g *opgraph.Graph) (lines []string) {
		for _, width := range []int{32, 16} {
			line := fmt.Sprint(width, ":")
			for id, isUnread := range analysis.HighBitsUnread(g, width) {
				if isUnread {
					line += " " + g.Nodes[id].Name
				}
			}
			lines = append(lines, line)
		}
		return lines
	})
}
