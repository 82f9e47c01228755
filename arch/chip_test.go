package arch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/openedge"
	"cgramap/archs"
)

func parseOpenEdge(overrides ...string) (*Machine, error) {
	text, _ := archs.Text("openedge")
	return Parse("openedge", text, overrides)
}

func TestTheKeysOfOpenEdge(t *testing.T) {
	m, err := parseOpenEdge("rows=3", "cols=5", "Instructions=64", "bus=Interleaved", "banks=8", "prices.config=2")
	require.NoError(t, err)
	assert.Equal(t, &openedge.Chip{Rows: 3, Cols: 5, Instructions: 64, Bus: openedge.Interleaved, Banks: 8}, m.OpenEdge)
	assert.Equal(t, []int{32, 64, 2, 15}, []int{m.Bits, m.Contexts, m.Prices.Config, len(m.Units)})
	assert.Equal(t, ArrayControl, m.Control)
	assert.Empty(t, m.Warnings)

	m, err = parseOpenEdge("bus=shared", "banks=8")
	require.NoError(t, err)
	assert.Zero(t, m.OpenEdge.Banks)
	require.Len(t, m.Warnings, 1)
	assert.Contains(t, m.Warnings[0], "the shared bus has no banks")
}

func TestWhatOpenEdgeCannotBe(t *testing.T) {
	for want, overrides := range map[string][]string{
		"word: OpenEdgeCGRA's design leaves no choice": {"word=32"},
		"latency: OpenEdgeCGRA's":                      {"Latency.mul=2"},
		"nothing is transferred":                       {"prices.transfer=1"},
		"descriptor has 33 bits":                       {"cols=18"},
		"needs more than 8":                            {"cols=1", "instructions=8"},
		"outside the range 3 to":                       {"instructions=2"},
		"power of 2, not 3":                            {"bus=interleaved", "banks=3"},
		`no such choice as "fast"`:                     {"bus=fast"},
		"instructions: only a machine with chip":       {"chip=generic"},
	} {
		_, err := parseOpenEdge(overrides...)
		assert.ErrorContains(t, err, want)
	}
	_, err := Parse("mine.toml", "chip = 'openedge'\nrows = 2\ncols = 2\n[memory]\ncols = 0", nil)
	assert.ErrorContains(t, err, "mine.toml:4: memory: OpenEdgeCGRA's")
}
