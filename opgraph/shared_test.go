package opgraph_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/files/textfile"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// benchmarkGraphs lies beside the repository, since it holds other projects' files.
const benchmarkGraphs = "../../shared/graphs"

func forEachBenchmark(t *testing.T, pattern string, check func(t *testing.T, g *opgraph.Graph)) {
	t.Helper()
	if _, err := os.Stat(benchmarkGraphs); err != nil {
		t.Skipf("the benchmark graphs are not at %s", benchmarkGraphs)
	}
	paths, err := filepath.Glob(filepath.Join(benchmarkGraphs, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			text, err := textfile.Read(path)
			require.NoError(t, err)
			g, err := opgraph.ReadDOT(path, text, 1)
			require.NoError(t, err)
			check(t, g)
		})
	}
}

func TestBenchmarksRunAndRoundTrip(t *testing.T) {
	for _, pattern := range []string{"*/*.dot", "dialects/*/*.dot"} {
		forEachBenchmark(t, pattern, func(t *testing.T, g *opgraph.Graph) {
			outcome, err := g.Evaluate(g.SeededLaunch(1, 8), nil)
			require.NoError(t, err)
			require.Equal(t, 8, outcome.Trips)
			again, err := opgraph.ReadDOT("again.dot", g.DOT(), 2)
			require.NoError(t, err)
			require.Equal(t, g.DOT(), again.DOT())
		})
	}
}

func TestDefaultPassesKeepTheBenchmarksMeaning(t *testing.T) {
	for _, pattern := range []string{"*/*.dot", "dialects/*/*.dot"} {
		forEachBenchmark(t, pattern, func(t *testing.T, g *opgraph.Graph) {
			cleaned := after(t, g, "default")
			graphtest.RequireSameMeaning(t, g, cleaned, g.SeededLaunch(1, 8))
			require.Equal(t, count(g, opgraph.Store), count(cleaned, opgraph.Store))
			require.LessOrEqual(t, len(list(cleaned))-len(cleaned.Orders), len(list(g))-len(g.Orders), "operations")
		})
	}
}

func TestBenchmarksNeedNoMoreOrderEdges(t *testing.T) {
	forEachBenchmark(t, "*/*.dot", func(t *testing.T, g *opgraph.Graph) {
		added, err := g.OrderAccesses()
		require.NoError(t, err)
		require.Empty(t, added)
		added, err = g.OrderCollisions(g.SeededLaunch(1, 64))
		require.NoError(t, err)
		require.Empty(t, added)
	})
}

func TestTwoOperandOutputsAreStores(t *testing.T) {
	forEachBenchmark(t, "dialects/tokyo/fft_pro.dot", func(t *testing.T, g *opgraph.Graph) {
		require.Equal(t, 4, count(g, opgraph.Store))
		require.Zero(t, count(g, opgraph.Output))
	})
}

func TestGenMapGraphComputesItsKernel(t *testing.T) {
	forEachBenchmark(t, "dialects/genmap/dct4.dot", func(t *testing.T, g *opgraph.Graph) {
		launch := g.SeededLaunch(1, 1)
		launch.LiveIns = map[string]opgraph.Word{"INPUT_%3": 100, "INPUT_%5": 100, "INPUT_%7": 100, "INPUT_%9": 100}
		onlyTheMean := map[string]opgraph.Word{"OUTPUT_0": 200, "OUTPUT_1": 0, "OUTPUT_2": 0, "OUTPUT_3": 0}
		require.Equal(t, onlyTheMean, graphtest.Run(t, g, launch).Outputs)
	})
}
