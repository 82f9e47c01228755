package tune_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"cgramap"
	"cgramap/internal/testkit/runtest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const twoNests = `void f(int n, const int a[8][8], const int x[8], int y[8], int z[8][8]) {
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
  }
  for (int i = 1; i < n; i++)
    for (int j = 0; j < 3; j++) z[i][j] = z[i - 1][j] + y[i];
}
`

func runOf(t *testing.T, text string) *cgramap.Run {
	path := filepath.Join(t.TempDir(), "k.c")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return runtest.Run(t, path)
}

func mustTune(t *testing.T, run *cgramap.Run, m *cgramap.Machine, threads int) (*cgramap.Program, *cgramap.Report) {
	return runtest.Verify(t, run, m, cgramap.Options{Auto: true, Threads: threads, Seed: 1})
}

func TestAutoSavesCyclesAndItsPragmasReproduceThem(t *testing.T) {
	t.Parallel()
	m, run := runtest.Machine(t, "4x4"), runOf(t, twoNests)
	_, plain := runtest.Verify(t, run, m, cgramap.Options{Seed: 1})
	program, tuned := mustTune(t, run, m, 1)
	assert.Equal(t, plain.Cycles, tuned.Auto.Before)
	assert.Less(t, tuned.Cycles.Total, plain.Cycles.Total*9/10)
	assert.Empty(t, tuned.Warnings)
	assert.False(t, tuned.Auto.Stopped)

	_, threaded := mustTune(t, run, m, 3)
	assert.Equal(t, tuned.Auto, threaded.Auto)

	lines := strings.Split(twoNests, "\n")
	for _, p := range slices.Backward(tuned.Auto.Pragmas) {
		lines = slices.Insert(lines, p.Line-1, p.Lines...)
	}
	_, reproduced := runtest.Verify(t, runOf(t, strings.Join(lines, "\n")), m, cgramap.Options{Seed: 1})
	assert.Equal(t, tuned.Cycles, reproduced.Cycles)

	smaller, err := program.Kernel().Run(t.Context(), cgramap.Inputs{Args: []string{"n=5"}})
	require.NoError(t, err)
	_, err = program.Verify(t.Context(), smaller)
	assert.NoError(t, err, "the program serves other sizes too")
}

func TestAutoSaysThatItWasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock stands still while the mapper works
		stopped, stop := context.WithCancel(t.Context())
		stop()
		run := runOf(t, twoNests)
		program, err := cgramap.Map(stopped, run, runtest.Machine(t, "4x4"), cgramap.Options{Auto: true})
		require.NoError(t, err)
		report, err := program.Verify(t.Context(), run)
		require.NoError(t, err)
		assert.True(t, report.Auto.Stopped)
	})
}

func TestAutoLeavesTheUsersPragmasAlone(t *testing.T) {
	t.Parallel()
	_, report := mustTune(t, runOf(t, strings.Replace(twoNests, "    for (int j = 0; j < n", "#pragma unroll 2\nfor (int j = 0; j < n", 1)), runtest.Machine(t, "4x4"), 1)
	require.Len(t, report.Auto.Pragmas, 1)
	assert.Equal(t, 7, report.Auto.Pragmas[0].Line)
}

func TestAutoRunsIndependentCallsSideBySide(t *testing.T) {
	t.Parallel()
	_, report := mustTune(t, runOf(t, `
		static unsigned g(unsigned x) { for (int i = 0; i < 99; i++) x = x * x + 1; return x; }
		static unsigned h(unsigned x) { for (int i = 0; i < 99; i++) x = x * 5 ^ 3; return x; }
		unsigned f(unsigned x) { return g(x) - h(x); }`), runtest.Machine(t, "4x4"), 1)
	assert.Len(t, report.Loops, 1)
	assert.Less(t, report.Cycles.Total, report.Auto.Before.Total*2/3)
}

func TestAutoGivesEachStageOfATransformItsOwnOrder(t *testing.T) {
	t.Parallel()
	_, report := mustTune(t, runOf(t, `void f(int x[512]) {
		for (int half = 1; half < 8; half *= 2)
			for (int group = 0; group < 512; group += 2 * half)
				for (int k = 0; k < half; k++) x[group + k] += x[group + k + half];
	}`), runtest.Machine(t, "4x4"), 1)
	require.Len(t, report.Auto.Pragmas, 1)
	assert.Equal(t, "#pragma cgra unroll", report.Auto.Pragmas[0].Lines[0])
	assert.Less(t, report.Cycles.Array, report.Auto.Before.Array/3)
}

func TestAutoSpeedsUpATriangularSolver(t *testing.T) {
	t.Parallel()
	_, report := mustTune(t, runOf(t, strings.ReplaceAll(solver, "24", "60")), runtest.Machine(t, "4x4"), 1)
	assert.Less(t, report.Cycles.Array, report.Auto.Before.Array*2/3)
}
