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
		d.Timing.Depth = 100 // which a new fit would change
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
