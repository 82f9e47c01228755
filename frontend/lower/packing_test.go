package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
	"cgramap/opgraph"
)

func TestPacking(t *testing.T) {
	filetest.Run(t, "testdata/packed.txtar", func(t *testing.T, _, c string) string {
		p := irtest.Compile(t, c, "simplify")
		launched, _, err := lower.Lower(p, ir.Limits{Packing: ir.Packing{Loads: true, Stores: true, Dot4: true, Dot2: true}}, keepNone)
		require.NoError(t, err)
		passes.Simplify(p)
		require.NoError(t, p.Verify())
		var text strings.Builder
		for _, loop := range launched {
			fmt.Fprintf(&text, "%s:", loop.ID)
			for _, n := range loop.Graph.Nodes {
				if n.Op.Class() == opgraph.ClassMemory || n.Op == opgraph.Dot4 || n.Op == opgraph.Dot2 {
					fmt.Fprint(&text, " ", n.Op)
				}
			}
			fmt.Fprintf(&text, "; %d order edges\n", len(loop.Graph.Orders))
		}
		if strings.Contains(p.String(), "and.i32(") {
			text.WriteString("the host tests alignment\n")
		}
		return text.String()
	})
}
