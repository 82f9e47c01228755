package dotfile

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/filetest"
)

// A case gives the flat graph and the lines of its nodes and edges, or the refusal.
func TestFiles(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, name, input string) string {
		g, fault := Parse(name, input)
		if fault != nil {
			fault.Hint = ""
			return fault.Error()
		}
		text := g.String()
		again, fault := Parse(name, text)
		require.Nil(t, fault)
		require.Equal(t, text, again.String())
		var nodes, edges []int
		for _, node := range g.Nodes {
			nodes = append(nodes, node.Line)
		}
		for _, edge := range g.Edges {
			edges = append(edges, edge.Line)
		}
		return fmt.Sprintf("%snodes on lines %v, edges on %v", text, nodes, edges)
	})
}
