package report

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/internal/testkit/filetest"
	"cgramap/sweep"
)

func decoded[T any](t *testing.T, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestMachinesAsText(t *testing.T) {
	filetest.Run(t, "testdata/machines.txtar", func(t *testing.T, _, text string) string {
		m, err := cgramap.ParseMachine("test.toml", text)
		require.NoError(t, err)
		d := DescribeMachine(m.Machine)
		require.Positive(t, d.Timing.Depth)
		require.Positive(t, d.Area.Total)
		// A new fit would change these.
		d.Timing.Depth = 100
		d.Area = cgramap.Area{Estimate: true, Units: 4e5, Muxes: 1e5, Registers: 5e4, ContextMemory: 4e5, Control: 5e4, Scratchpad: min(d.Area.Scratchpad, 1) * 1e6}
		d.Area.Total = 1e6 + d.Area.Scratchpad
		return d.String()
	})
}

func TestSweepsAsText(t *testing.T) {
	filetest.Run(t, "testdata/sweeps.txtar", func(t *testing.T, _, text string) string { return SweepText(decoded[*sweep.Table](t, text), 1) })
}

func TestSuitesAsText(t *testing.T) {
	filetest.Run(t, "testdata/suites.txtar", func(t *testing.T, _, text string) string { return SuiteText(decoded[[]sweep.Outcome](t, text), nil) })
}

func TestReportsAsText(t *testing.T) {
	filetest.Run(t, "testdata/reports.txtar", func(t *testing.T, _, text string) string {
		m, err := cgramap.LoadMachine("4x4", "rows=1", "cols=1")
		require.NoError(t, err)
		return Text(decoded[*cgramap.Report](t, text), m)
	})
}
