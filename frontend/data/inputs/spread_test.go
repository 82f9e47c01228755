package inputs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

// onSeeds runs a kernel on the inputs of several seeds, none of which may lead to a fault.
func onSeeds(t *testing.T, text string, check func(in, out *data.Set, work interp.Counts)) {
	t.Helper()
	k := kerneltest.Compile(t, "#include <assert.h>\n#include <math.h>\n"+text)
	for seed := range uint64(8) {
		in, err := k.Inputs(t.Context(), seed, frontend.Given{})
		require.NoError(t, err, text)
		out := in.Clone()
		work, err := k.Run(t.Context(), out)
		require.NoError(t, err, "%s with seed %d", text, seed)
		check(in, out, work)
	}
}

func eachOf64(params, statement string) string {
	return "void kernel(" + params + ") { for (int i = 0; i < 64; i++) { " + statement + " } }"
}

func TestGeneratedValuesLieOnAndBesideWhatTheyAreComparedWith(t *testing.T) {
	for text, want := range map[string][]opgraph.Word{
		eachOf64("int a[64]", "a[i] = a[i] > 255;"):                                                                        {254, 255, 256},
		eachOf64("short a[64]", "int x = a[i] >> 4; a[i] = x - 3 == 97;"):                                                  {1599, 1600},
		"static int over(long x, long most) { return x > most; }" + eachOf64("long a[64]", "a[i] = over(a[i], 1L << 40);"): {1 << 40, 1<<40 + 1},
	} {
		onSeeds(t, text, func(in, _ *data.Set, _ interp.Counts) {
			assert.Subset(t, kerneltest.Leaf(t, in, "a").Words, want, text)
		})
	}
}

func TestGeneratedCountsOfShiftsAreDefined(t *testing.T) {
	onSeeds(t, eachOf64("int a[64], char by[64]", "a[i] >>= by[i];"), func(in, _ *data.Set, _ interp.Counts) {
		assert.Less(t, slices.Max(kerneltest.Leaf(t, in, "by").Words), opgraph.Word(32))
	})
}

func TestGeneratedValuesGiveVariedResults(t *testing.T) {
	for _, text := range []string{
		eachOf64("short a[64], short b[64], short c[64]", "c[i] = (a[i] * b[i] + 16384) >> 15;"),
		eachOf64("long a[64], int c[64]", "c[i] = a[i] >> 40;"),
		eachOf64("float a[64], int c[64]", "c[i] = a[i];"),
		eachOf64("float a[64], int c[64]", "c[i] = a[i] * 1e12f;"),
		eachOf64("float a[64], unsigned c[64]", "c[i] = a[i] * 100;"),
		eachOf64("int a[64], int c[64]", "c[i] = sqrt(a[i]) * a[i] * 3e6;"),
		eachOf64("int a[64], int b[64], int c[64]", "c[i] = a[i] / b[i] + a[i] % b[i];"),
		eachOf64("int a[64], int t[99], int c[64]", "c[i] = t[a[i]];"),
		eachOf64("int a[64], int c[64]", "assert(a[i] >= 0 && a[i] < 500); c[i] = a[i];"),
	} {
		onSeeds(t, text, func(_, out *data.Set, _ interp.Counts) {
			assert.Greater(t, len(slices.Compact(slices.Sorted(slices.Values(kerneltest.Leaf(t, out, "c").Words)))), 16, text)
		})
	}
}

func TestGeneratedValuesReachLoopsAndKeepThemShort(t *testing.T) {
	const sum = " for (int i = 0; i < 64; i++) s += a[i]; return s; }"
	for text, loads := range map[string][2]int64{
		"int kernel(int a[64]) { int s = 0; if (a[0] > 1000)" + sum:                               {64, 65},
		"int kernel(int a[64]) { int s = 0; if (a[0] == 77 && a[1] == 123456 && a[2] < -9)" + sum: {64, 67},
		"int kernel(int a[64], int mode) { int s = 0; if (mode == 4321)" + sum:                    {64, 64},
		"int kernel(int a[64]) { int i = 0; for (; i < 64; i++) if (a[i] < 0) break; return i; }": {16, 64},
		eachOf64("int a[64], int b[1]", "for (int x = a[i]; x < 100; x++) b[0]++;"):               {64, 20_000},
		eachOf64("unsigned a[64], int b[1]", "for (unsigned x = a[i]; x; x >>= 1) b[0]++;"):       {64 * 10, math.MaxInt},
		eachOf64("int a[64], int b[4]", "static int k; if (a[i] > 100000) b[k++] = i;"):           {64, math.MaxInt},
	} {
		onSeeds(t, text, func(_, _ *data.Set, work interp.Counts) {
			assert.GreaterOrEqual(t, work.Loads, loads[0], text)
			assert.LessOrEqual(t, work.Loads, loads[1], text)
		})
	}
}
