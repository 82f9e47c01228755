package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/internal/testkit/irtest"
	"cgramap/opgraph"
)

func keepNone(lower.LoopID) string { return "" }

func limitsOf(name string) ir.Limits {
	return ir.Limits{SharesMemory: strings.HasPrefix(name, "shared")}
}

func TestSteps(t *testing.T) {
	filetest.Run(t, "testdata/steps.txtar", func(t *testing.T, name, c string) string {
		var text strings.Builder
		_, _, err := lower.Trace(irtest.Compile(t, c, "simplify", passes.Loops, "simplify"), limitsOf(name), keepNone, func(id lower.LoopID, step lower.Step, body fmt.Stringer) {
			if step == lower.Ordering || strings.HasPrefix(name, "all") {
				fmt.Fprintf(&text, "== %s after %s\n%s", id, step, body)
			}
		})
		require.NoError(t, err)
		return text.String()
	})
}

func TestHostProgramsAndGraphs(t *testing.T) {
	filetest.Run(t, "testdata/programs.txtar", func(t *testing.T, name, c string) string {
		p := irtest.Compile(t, c, "simplify")
		footprints := footprint.Of(p)
		launched, kept, err := lower.Lower(p, limitsOf(name), keepNone)
		require.NoError(t, err)
		passes.Simplify(p)
		var arrays []*ir.Array
		for _, loop := range launched {
			arrays = append(arrays, loop.Arrays...)
		}
		lower.AddTransfers(p, arrays, footprints)
		lower.HoistRanges(p.Kernel())
		require.NoError(t, p.Verify())
		lines := []string{irtest.Brief(p.String())}
		for _, loop := range launched {
			lines = append(append(lines, "graph "+loop.ID.String()), graphLines(loop.Graph)...)
		}
		for _, loop := range kept {
			lines = append(lines, fmt.Sprintf("%s stays on the host: %s", loop.ID, loop.Reason))
		}
		return strings.Join(lines, "\n")
	})
}

// graphLines writes constants in their users, and marks an operand from the iteration before with '.
func graphLines(g *opgraph.Graph) (lines []string) {
	for _, n := range g.Nodes {
		line := fmt.Sprintf("  %s = %s", n.Name, n.Op)
		for _, arg := range n.Args {
			if from := g.Nodes[arg.Node]; from.Op == opgraph.Const {
				line += " " + from.Type.Format(from.Value.Word)
			} else {
				line += " " + from.Name + strings.Repeat("'", arg.Distance)
			}
		}
		if n.Op != opgraph.Const {
			lines = append(lines, line)
		}
	}
	for _, o := range g.Orders {
		lines = append(lines, fmt.Sprintf("  %s before %s at distance %d", g.Nodes[o.From].Name, g.Nodes[o.To].Name, o.Distance))
	}
	return lines
}

func TestALoopWithTooManyStoresToForwardForwardsNone(t *testing.T) {
	for _, c := range []struct{ reloaded, others, loads int }{{20, 0, 0}, {21, 0, 21}, {20, 5, 0}} {
		var parameters []string
		var body strings.Builder
		for k := range c.reloaded + c.others {
			parameters = append(parameters, fmt.Sprintf("int a%d[16]", k))
			if k < c.reloaded {
				fmt.Fprintf(&body, "a%d[i] = a%[1]d[i - 1] * 3;", k)
			} else {
				fmt.Fprintf(&body, "a%d[i] = i;", k)
			}
		}
		text := fmt.Sprintf("void f(%s) { for (int i = 1; i < 16; i++) { %s } }", strings.Join(parameters, ", "), &body)
		launched, _, err := lower.Lower(irtest.Compile(t, text, "simplify"), ir.Limits{}, keepNone)
		require.NoError(t, err)
		require.Len(t, launched, 1)
		assert.Equal(t, c.loads, graphtest.Count(launched[0].Graph, opgraph.Load), "%+v", c)
	}
}
