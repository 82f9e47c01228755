package driver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/frontend"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
)

const (
	runningSumC     = "verify/running_sum.c"
	runningSumGraph = "verify/running_sum.dot"
)

func TestMain(m *testing.M) { graphtest.Main(m) }

func targetNamed(t *testing.T, name string, overrides ...string) backend.Target {
	t.Helper()
	text, _ := archs.Text(name)
	m, err := arch.Parse(name, text, overrides)
	require.NoError(t, err)
	return TargetOf(m)
}

func runText(t *testing.T, name, text string) *Run {
	t.Helper()
	var kernel Kernel
	if filepath.Ext(name) == ".dot" {
		g, err := opgraph.ReadDOT(name, text, 1)
		require.NoError(t, err)
		kernel = &Graph{name, g}
	} else {
		compiled, err := frontend.Compile([]frontend.Source{{Name: name, Text: text}}, frontend.Options{})
		require.NoError(t, err)
		kernel = &C{Written: compiled}
	}
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

// runFile runs a file of the module's testdata.
func runFile(t *testing.T, name string) *Run {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../testdata", name))
	require.NoError(t, err)
	return runText(t, name, string(text))
}

func mustParse(t require.TestingT, list string, o PassOptions) *Pipeline {
	p, err := Parse(list, o)
	require.NoError(t, err)
	return p
}

func mustMap(t *testing.T, run *Run) *Program {
	t.Helper()
	program, err := Map(t.Context(), run, targetNamed(t, "4x4"), Options{Passes: mustParse(t, "", PassOptions{}), Search: mapper.Options{Seed: 1}})
	require.NoError(t, err)
	require.Empty(t, mustSimulate(t, program, run).Mismatch)
	return program
}

func mustSimulate(t *testing.T, p *Program, run *Run) *Outcome {
	t.Helper()
	outcome, err := p.Simulate(t.Context(), run, nil)
	require.NoError(t, err)
	return outcome
}
