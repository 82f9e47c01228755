package archs_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/opgraph"
)

func builtIn(t *testing.T, name string, overrides ...string) *arch.Machine {
	t.Helper()
	text, found := archs.Text(name)
	require.True(t, found, name)
	m, err := arch.Parse(name, text, overrides)
	require.NoError(t, err)
	return m
}

func unitsWith(m *arch.Machine, op opgraph.Opcode) (count int) {
	for i := range m.Units {
		if m.Units[i].Has(arch.FunctionOf(op)) {
			count++
		}
	}
	return count
}

func TestEveryMachineWorksAtEverySize(t *testing.T) {
	for _, name := range archs.Names() {
		for _, size := range [][2]int{{1, 1}, {1, 5}, {3, 1}, {2, 2}, {5, 7}} {
			m := builtIn(t, name, fmt.Sprint("rows=", size[0]), fmt.Sprint("cols=", size[1]))
			assert.Equal(t, size, [2]int{m.Rows, m.Cols})
			assert.NotEmpty(t, m.Description)
			for _, warning := range m.Warnings {
				assert.Regexp(t, "selects no tile|overrides replace it|fused.mac: no unit has", warning)
				assert.Contains(t, size, 1, warning)
			}
			for _, op := range []opgraph.Opcode{opgraph.Mul, opgraph.Load, opgraph.Store, opgraph.Output} {
				if op != opgraph.Mul || m.Scratchpad == nil || m.Cols > 1 { // edge's first column has no multipliers
					assert.Positive(t, unitsWith(m, op), "%s at %v has no %s", name, size, op)
				}
			}
		}
	}
}

func TestNoMachineHasAWarningAsItStands(t *testing.T) {
	for _, name := range archs.Names() {
		assert.Empty(t, builtIn(t, name).Warnings, name)
	}
}

func TestNamesMayHaveAnExtensionAndAnyCase(t *testing.T) {
	plain, _ := archs.Text("torus")
	other, found := archs.Text("Torus.TOML")
	assert.True(t, found)
	assert.Equal(t, plain, other)
	_, found = archs.Text("5x5")
	assert.False(t, found)
}

// Comparisons with other mappers are fair only if these machines have exactly these resources.
func TestResourceCounts(t *testing.T) {
	type counts struct{ bits, multipliers, dividers, memoryPorts, ioPorts, constants, holding, passing int }
	for name, want := range map[string]counts{
		"4x4":       {64, 16, 16, 4, 16, 16, 64, 48},
		"8x8":       {64, 64, 64, 8, 64, 64, 256, 224},
		"16x16":     {64, 256, 256, 16, 256, 256, 1024, 960},
		"torus":     {64, 16, 16, 16, 16, 16, 64, 16},
		"adres":     {32, 16, 0, 4, 4, 16, 8 + 12*2, 0},
		"hycube":    {32, 16, 0, 4, 12, 16, 16 * 7, 0},
		"diagonal":  {64, 16, 16, 4, 16, 16, 64, 48 + 36},
		"twohop":    {64, 64, 64, 8, 64, 64, 256, 224 + 192},
		"edge":      {32, 8, 0, 8, 16, 16, 64, 48},
		"edge_simd": {32, 8, 0, 8, 16, 16, 64, 48},
		"mixed":     {64, 8, 4, 4, 16, 16, 64, 48},
	} {
		m := builtIn(t, name)
		got := counts{
			bits: m.Bits, multipliers: unitsWith(m, opgraph.Mul), dividers: unitsWith(m, opgraph.Div),
			memoryPorts: unitsWith(m, opgraph.Load), ioPorts: unitsWith(m, opgraph.Output),
		}
		for _, r := range m.Resources {
			switch {
			case r.Kind == arch.Constant:
				got.constants++
			case r.Kind == arch.Register && r.Holds:
				got.holding++
			case r.Kind == arch.Register:
				got.passing++
			}
		}
		assert.Equal(t, want, got, name)
		assert.Equal(t, 64, m.Contexts, name)
		prices := arch.Prices{Launch: 4, LiveWord: 1, Config: 1, HostOp: 1, HostMemory: 2, Transfer: 1}
		if m.Scratchpad != nil {
			prices.Launch = 2 // the clocks of its port
		}
		assert.Equal(t, prices, m.Prices, name)
	}
}
