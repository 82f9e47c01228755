package cgramap

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const blur = `void kernel(int h, int w, const short *in, short *out) {
  for (int y = 1; y < h - 1; y++)
    for (int x = 0; x < w; x++) out[y * w + x] = (in[(y - 1) * w + x] * 3 + in[y * w + x] * 10 + in[(y + 1) * w + x] * 3) >> 4;
}`

func TestASavedProgramRunsItsTilesOnDataOfAnotherSize(t *testing.T) {
	kernel := runOf(t, blur).kernel
	p, r := mustVerify(t, sizedRun(t, kernel, "h=40", "w=60"), mustMachine(t, "edge", "scratchpad.bytes=2048"))
	require.NotNil(t, r.Tiling)
	assert.Zero(t, r.DMA.FarAccesses)

	path := filepath.Join(t.TempDir(), "blur.cgra")
	text, err := p.Encode()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o666))
	saved, err := LoadProgram(path)
	require.NoError(t, err)
	kernel = saved.Kernel()
	for _, values := range [][]string{{"h=3", "w=1"}, {"h=7", "w=501"}, {"h=300", "w=9"}} {
		other, err := saved.Verify(t.Context(), sizedRun(t, kernel, values...))
		require.NoError(t, err)
		assert.Equal(t, r.Tiling, other.Tiling)
		assert.Zero(t, other.DMA.FarAccesses)
		assert.Positive(t, other.Cycles.Array)
	}
}

func TestTheReportSaysThatTinyDataGetsNoTiles(t *testing.T) {
	run, err := runOf(t, blur).kernel.Run(t.Context(), Inputs{Seed: 1, Args: []string{"h=4", "w=4"}})
	require.NoError(t, err)
	_, r := mustVerify(t, run, mustMachine(t, "edge"))
	assert.Equal(t, &Tiling{Untiled: "on this data tiles take longer"}, r.Tiling)
}

func TestAProductFarLargerThanTheScratchpadKeepsItsRate(t *testing.T) {
	run := runOf(t, `void kernel(const int a[40][40], const int b[40][40], int c[40][40]) {
  for (int i = 0; i < 40; i++)
    for (int k = 0; k < 40; k++)
      for (int j = 0; j < 40; j++) c[i][j] += a[i][k] * b[k][j];
}`)
	_, roomy := mustVerify(t, run, mustMachine(t, "edge"))
	_, tight := mustVerify(t, run, mustMachine(t, "edge", "scratchpad.bytes=4096"))
	assert.Less(t, float64(tight.Cycles.Total), 1.1*float64(roomy.Cycles.Total))
	assert.Greater(t, 10*tight.DMA.Overlapped, 8*tight.DMA.Busy)
}

func TestTilesOverlapTheTransfersOfDataThatFits(t *testing.T) {
	run := runOf(t, "void kernel(const int a[3000], int b[3000]) { for (int i = 0, s = 0; i < 3000; i++) b[i] = s = (s * 3 ^ a[i]) * 5; }")
	_, r := mustVerify(t, run, mustMachine(t, "edge"))
	assert.Less(t, r.Cycles.Transfer, int64(1500), "6,000 words take as many cycles unless they overlap")
}

func sizedRun(t *testing.T, kernel *Kernel, values ...string) *Run {
	t.Helper()
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1, Args: values})
	require.NoError(t, err)
	return run
}

func TestAProductOnOneLineHasFewLoopsAndRunsAnySize(t *testing.T) {
	kernel := runOf(t, "void kernel(int m, int n, int p, const int *a, const int *b, int *c) { for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) "+
		"{ int s = 0; for (int k = 0; k < p; k++) s += a[i * p + k] * b[k * n + j]; c[i * n + j] = s; } }").kernel
	p, r := mustVerify(t, sizedRun(t, kernel, "m=19", "n=23", "p=41"), mustMachine(t, "edge", "scratchpad.bytes=4096"))
	assert.LessOrEqual(t, len(r.Loops), 2)
	for _, values := range [][]string{{"m=20", "n=24", "p=42"}, {"m=3", "n=4", "p=2001"}} {
		other, err := p.Verify(t.Context(), sizedRun(t, kernel, values...))
		require.NoError(t, err)
		assert.Greater(t, 2*other.Cycles.Array, other.Cycles.Total, values)
	}
}

func TestRowsRunOnTheArrayUpToTheirHeadroomAndThenWarn(t *testing.T) {
	kernel := runOf(t, `void kernel(int h, int w, short *a) {
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w - 1; x++) a[y * w + x] += a[y * w + x - 1] + a[(y - 1) * w + x + 1];
}`).kernel
	p, r := mustVerify(t, sizedRun(t, kernel, "h=400", "w=50"), mustMachine(t, "edge"))
	headroom := r.Tiling.Nests[0].Headroom
	require.GreaterOrEqual(t, headroom, int64(4))
	for width, isOnHost := range map[int64]bool{51: false, 48 * headroom: false, 60 * headroom: true} {
		other, err := p.Verify(t.Context(), sizedRun(t, kernel, "h=4", fmt.Sprint("w=", width)))
		require.NoError(t, err)
		assert.Equal(t, isOnHost, strings.Contains(fmt.Sprint(other.Warnings), "the host ran the nest at"), width)
		assert.Equal(t, !isOnHost, other.Cycles.Array > 0, width)
	}
}

func TestAnArrayThatNoAccessReachesInMainMemoryGetsNoWarning(t *testing.T) {
	kernel := runOf(t, "void kernel(short *x, int n) { for (int i = n - 1; i > 0; i--) x[i] -= x[i - 1] * 31 >> 5; }").kernel
	_, r := mustVerify(t, sizedRun(t, kernel, "n=5001"), mustMachine(t, "4x4", "scratchpad.bytes=4096"))
	assert.Zero(t, r.DMA.FarAccesses)
	assert.NotContains(t, fmt.Sprint(r.Warnings), "main memory")
}

func TestAStrideMayBeZero(t *testing.T) {
	kernel := runOf(t, "void kernel(int n, int step, const short *restrict b, short *restrict o) { for (int i = 0; i < n; i++) o[i] += b[i * step]; }").kernel
	p, _ := mustVerify(t, sizedRun(t, kernel, "n=3000", "step=3"), mustMachine(t, "edge", "scratchpad.bytes=2048"))
	r, err := p.Verify(t.Context(), sizedRun(t, kernel, "n=3000", "step=0"))
	require.NoError(t, err)
	assert.Greater(t, r.DMA.Bytes, int64(3*2*3000-1))
}
