package frontend_test

import (
	"encoding/json"
	"runtime"
	"testing"

	"cgramap/frontend/data"

	"github.com/stretchr/testify/require"
)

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
	k := compile(t, `typedef struct { float x[2]; int n; } item;
		void kernel(item a[400000]) { int t[4] = {0}; a[399999].n = t[a[0].n & 3] + 777; }`)
	var in *data.Set
	require.Less(t, allocated(func() { in = inputs(t, k) }), oneCopy*5/2, "the inputs, and one trial")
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
