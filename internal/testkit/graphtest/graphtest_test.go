package graphtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
)

func TestCasesRunAndUseEveryOpcodeAndType(t *testing.T) {
	opcodes, types := map[opgraph.Opcode]bool{}, map[opgraph.Type]bool{}
	cases := Cases(Options{Packs: true})
	for seed := range 1000 {
		c := cases.Example(seed)
		require.NoError(t, c.Graph.Verify())
		_, err := c.Graph.Evaluate(c.Fresh(), nil)
		require.NoError(t, err)
		for _, n := range c.Graph.Nodes {
			opcodes[n.Op], types[n.Type] = true, true
		}
	}
	require.Len(t, opcodes, len(opgraph.Opcodes()))
	require.Len(t, types, len(opgraph.Types()))
}

func TestOptionsRestrictCases(t *testing.T) {
	cases := Cases(Options{
		MinOps: 4, MaxOps: 6, MaxDistance: -1, MaxTrips: 2,
		Opcodes: []opgraph.Opcode{opgraph.Sub, opgraph.Fadd}, Types: []opgraph.Type{opgraph.U16},
	})
	for seed := range 100 {
		c, operations := cases.Example(seed), 0
		for _, n := range c.Graph.Nodes {
			require.Equal(t, opgraph.U16, n.Type)
			if !n.IsImmediate() {
				operations++
				require.Equal(t, opgraph.Sub, n.Op)
				require.Zero(t, n.Args[0].Distance+n.Args[1].Distance)
			}
		}
		require.InDelta(t, 5, operations, 1)
		require.LessOrEqual(t, c.Launch.Trips, 2)
	}
}
