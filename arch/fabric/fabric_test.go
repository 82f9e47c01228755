package fabric

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/filetest"
)

func withTables(t *testing.T, text string) *Fabric {
	m, err := arch.Parse("test", text, nil)
	require.NoError(t, err)
	f := New(m, nil)
	f.BuildTables()
	return f
}

func (f *Fabric) name(n Node) string {
	name := f.Machine.Resources[f.ResourceOf(n)].Name
	if f.Nodes[n].Resource == arch.NoResource {
		name += "(issue)"
	}
	return name
}

func TestRoutingGraphs(t *testing.T) {
	filetest.Run(t, "testdata/graphs.txtar", func(t *testing.T, _, text string) string {
		f := withTables(t, text)
		var b strings.Builder
		for n, node := range f.Nodes {
			fmt.Fprintf(&b, "%s costs %d, from", f.name(Node(n)), node.Cost)
			for _, arc := range node.In {
				fmt.Fprintf(&b, " %s+%d", f.name(arc.Node), arc.Delay)
			}
			if len(node.In) == 0 {
				b.WriteString(" nothing")
			}
			b.WriteString("\n")
		}
		for _, site := range f.Sites {
			for _, c := range site.Copies {
				fmt.Fprintf(&b, "%s copies port %d with %s\n", f.name(site.Result), c.Port, f.Machine.FunctionName(c.Function))
			}
		}
		return b.String()
	})
}

// The table is that of the first unit.
func TestTables(t *testing.T) {
	filetest.Run(t, "testdata/tables.txtar", func(t *testing.T, _, text string) string {
		f := withTables(t, text)
		var b strings.Builder
		for to := range SiteID(len(f.Sites)) {
			pair := f.Pair(0, to)
			fmt.Fprintf(&b, "to %s: ", f.name(f.Sites[to].Result))
			if pair.Delay == Unreachable {
				b.WriteString("no path\n")
				continue
			}
			fmt.Fprintf(&b, "hops %d, delay %d, cost %d", f.Hops(f.Sites[0].Tile, f.Sites[to].Tile), pair.Delay, pair.Cost)
			for _, last := range []bool{false, true} {
				var names []string
				for _, n := range f.AppendPath(nil, 0, to, last) {
					names = append(names, f.name(n))
				}
				fmt.Fprintf(&b, " %v", names)
			}
			b.WriteString("\n")
		}
		return b.String()
	})
}

// The search for the lookahead skips registers that are alike, so this holds it against Bellman's equation on every arc.
func TestTheLookaheadIsExactOnEveryBuiltInMachine(t *testing.T) {
	for _, name := range archs.Names() {
		text, _ := archs.Text(name)
		m, err := arch.Parse(name, text, nil)
		require.NoError(t, err)
		f := New(m, nil)
		f.BuildLookahead(0)
		target := f.Sites[0].Ports[0]
		want := make([]Remaining, len(f.Nodes))
		for n, node := range f.Nodes {
			want[n] = Remaining{Unreachable, Unreachable}
			for _, arc := range node.Out {
				next := target.Lookahead[arc.Node]
				if arc.Node != Node(n) {
					want[n] = Remaining{min(want[n].Delay, next.Delay+int16(arc.Delay)), min(want[n].Cost, next.Cost+int16(arcCost(f.Nodes[arc.Node].Cost, arc.Delay)))}
				}
			}
		}
		for _, n := range target.Inputs {
			want[n] = Remaining{}
		}
		assert.Equal(t, want, target.Lookahead, name)
	}
}

func TestAPartKeepsOnlyItsTiles(t *testing.T) {
	m, err := arch.Parse("row", "rows = 1\ncols = 3", nil)
	require.NoError(t, err)
	f := New(m, []bool{true, false, true})
	f.BuildTables()
	assert.Equal(t, []SiteID{0, Absent, 1}, f.SiteOf)
	assert.EqualValues(t, Unreachable, f.Pair(0, 1).Delay)
}

func TestEachTileKeepsOneRegisterHoweverManyAreSpared(t *testing.T) {
	m, err := arch.Parse("pair", "rows = 1\ncols = 2\nregisters = 3", nil)
	require.NoError(t, err)
	for spare, want := range []int{6, 4, 2, 2, 2} {
		assert.Len(t, slices.DeleteFunc(Of(m, Part{Spare: spare}).Nodes, func(n NodeInfo) bool { return !n.Holds }), want)
	}
}

func TestAnOperandsLatchIsNeverSpared(t *testing.T) {
	text, _ := archs.Text("hycube")
	m, err := arch.Parse("hycube", text, nil)
	require.NoError(t, err)
	f := Of(m, Part{Spare: 6})
	for _, mux := range m.Units[0].Operands {
		assert.NotEqualValues(t, Absent, f.NodeOf[m.Resources[mux].Inputs[0]])
	}
}

func TestALinkThatHoldsIsNeverSpared(t *testing.T) {
	m, err := arch.Parse("pair", `
		rows = 1
		cols = 2
		topology = "torus"
		[tiles.pe]
		registers.link = {from = ["alu"], hold = true}
		registers.own = {from = ["alu"], hold = true}
		units.alu = {ops = ["add"], operands = [["own", "east.link"], ["own", "east.link"]]}`, nil)
	require.NoError(t, err)
	f := Of(m, Part{Spare: 1})
	f.BuildTables()
	assert.Less(t, int(f.Pair(0, 1).Delay), Unreachable)
}
