package signals

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
)

// machineWith has two tiles with the same resources, in opposite orders. The first name is also a unit's.
func machineWith(locals []string) *arch.Machine {
	m, east := &arch.Machine{}, arch.Tile{Col: 1}
	for _, local := range locals {
		m.Resources = append(m.Resources, arch.Resource{Name: "r0c0." + local})
	}
	for i := range locals {
		m.Resources = append(m.Resources, arch.Resource{Name: "r0c1." + locals[len(locals)-1-i], Tile: east})
	}
	m.Units = []arch.Unit{{Name: "r0c0." + locals[0]}, {Name: "r0c1." + locals[0], Tile: east}}
	return m
}

func TestNamesFollowTheFile(t *testing.T) {
	names := Of(machineWith([]string{"alu", "alu.a", "alu_a", "alu.b", "alu_unit", "const", "const_", "clk", "cg_run", "a__b", "r0c0"}))
	require.Equal(t, []string{"alu", "alu_a_2", "alu_a", "alu_b", "alu_unit", "const_2", "const_", "clk_", "n_cg_run", "a_b", "r0c0_"}, names.Resources[:11])
	require.Equal(t, []string{"alu_unit_2", "alu_unit_2"}, names.Units)
}

func TestAnyTextGivesSafeNamesThatAreEqualInAllTiles(t *testing.T) {
	pieces := rapid.OneOf(rapid.SampledFrom([]string{"a", "_", ".", "2", "cg", "unit", "reg", "n"}), rapid.SampledFrom(reserved), rapid.String())
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		locals := rapid.SliceOfNDistinct(text, 1, 30, rapid.ID).Draw(t, "names")
		names, seen := Of(machineWith(locals)), map[string]bool{}
		for i := range locals {
			require.Equal(t, names.Resources[i], names.Resources[2*len(locals)-1-i])
		}
		for _, name := range append(names.Resources[len(locals):], names.Units[1]) {
			require.Regexp(t, `^[a-z][a-z0-9_]*$`, name)
			require.NotContains(t, reserved, name)
			require.NotContains(t, name, OwnMark)
			require.False(t, strings.HasPrefix(name, OwnPrefix) || seen[name], name)
			seen[name] = true
		}
	})
}
