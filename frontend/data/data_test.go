package data_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/data"
	"cgramap/internal/testkit/kerneltest"
)

func TestResultsThatShowLittleAreDoubted(t *testing.T) {
	for text, doubt := range map[string]string{
		"void kernel(float a[8]) { for (int i = 0; i < 8; i++) a[i] = (a[i] - a[i]) / 0; }": "every value written to a is NaN or infinite",
		"void kernel(int a[8]) { for (int i = 0; i < 8; i++) if (a[i] % 2 > 1) a[i] = 0; }": "left its outputs unchanged (a)",
		"void kernel(int a[8]) { int s = 0; for (int i = 0; i < 8; i++) s += a[i]; }":       "nothing to compare",
	} {
		k := kerneltest.Compile(t, text)
		in := kerneltest.Inputs(t, k)
		doubts := kerneltest.Run(t, k, in).Doubts(in)
		require.Len(t, doubts, 1, text)
		assert.Contains(t, doubts[0], doubt)
	}
}

func TestZerosThatComeFromAZeroedGlobalAreDoubted(t *testing.T) {
	k := kerneltest.Compile(t, "int gain; void kernel(int a[8]) { for (int i = 0; i < 8; i++) a[i] *= gain; }")
	zero, three := kerneltest.Inputs(t, k), kerneltest.Inputs(t, k, "gain=3")
	assert.Contains(t, strings.Join(kerneltest.Run(t, k, zero).Doubts(zero), ""), "the global gain is zero")
	assert.Empty(t, kerneltest.Run(t, k, three).Doubts(three))
}

// allocated returns the bytes that step allocates, garbage included.
func allocated(step func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	step()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// The limit on elements fits in 1 GB only while no step makes a copy that it could do without.
func TestLargeDataIsNotCopiedNeedlessly(t *testing.T) {
	const rows, oneCopy = 400_000, 400_000 * 3 * 8
	k := kerneltest.Compile(t, `typedef struct { float x[2]; int n; } item;
		void kernel(item a[400000]) { int t[4] = {0}; a[399999].n = t[a[0].n & 3] + 777; }`)
	var in *data.Set
	require.Less(t, allocated(func() { in = kerneltest.Inputs(t, k) }), oneCopy*5/2, "the inputs, and one trial")
	require.Less(t, allocated(func() {
		_, err := k.Run(t.Context(), in)
		require.NoError(t, err)
	}), oneCopy/2, "a run with a local array")
	var text []byte
	bytes := allocated(func() { text = in.JSON() })
	require.Less(t, bytes, len(text)*5/4, "the results")

	var results struct{ A []struct{ N int } }
	require.NoError(t, json.Unmarshal(text, &results))
	require.Len(t, results.A, rows)
	require.Equal(t, 777, results.A[rows-1].N)
}
