package tune_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/tiling"
	"cgramap/internal/backend/ring"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/runtest"
	"cgramap/internal/tune"
	"cgramap/opgraph/passes"
)

func TestFourIsAFactorWhereItLeavesLittleOver(t *testing.T) {
	assert.Subset(t, tune.Factors(125), []int64{4, 5})
	assert.NotContains(t, tune.Factors(15), int64(4))
}

func TestACandidateThatItsTilesDoNotSuitIsPricedWithoutThem(t *testing.T) {
	t.Parallel()
	k := kerneltest.Compile(t, `void f(const signed char in[25][5][64], const signed char w[3][3][64], signed char out[25][5][64]) {
	  #pragma cgra unroll on(5)
	  #pragma cgra unroll on(4)
	  #pragma cgra unroll_and_jam(2) on(2)
	  for (int y = 0; y < 25; y++)
	    for (int x = 0; x < 5; x++)
	      for (int c = 0; c < 64; c++) {
	        int sum = 0;
	        for (int v = -1; v < 2; v++)
	          for (int u = -1; u < 2; u++)
	            if (y + v >= 0 && y + v < 25 && x + u >= 0 && x + u < 5) sum += in[y + v][x + u][c] * w[v + 1][u + 1][c];
	        out[y][x][c] = sum;
	      }
	}`)
	target := ring.New(runtest.Machine(t, "edge").Machine)
	task := tune.Task{
		Kernel: k, Data: kerneltest.Inputs(t, k), Operations: 1 << 20, IRPasses: frontend.DefaultPasses(), GraphPasses: passes.Default(), Target: target,
		Plan: frontend.Plan{Limits: target.Limits(), HasRoutines: true, Tiling: tiling.Choice{When: tiling.Always}},
	}
	tiled, err := tune.Cycles(t.Context(), task)
	require.NoError(t, err)
	best, err := tune.BestTiledCycles(t.Context(), task)
	require.NoError(t, err)
	t.Log(tiled, best)
	assert.Less(t, best, tiled*3/4)
}
