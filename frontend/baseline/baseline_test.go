package baseline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/baseline"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/rv32"
	"cgramap/opgraph"
)

// The kernels in testdata/apart had no part in shaping the estimate. One that is used for that moves to testdata/tuned.
func TestTheEstimateIsWithinAQuarterOfWhatGCCsCodeExecutes(t *testing.T) {
	outside.Need(t, rv32.Compiler)
	outside.Need(t, rv32.Emulator)
	for _, folder := range []string{"../../testdata/kernels", "testdata/tuned", "testdata/apart"} {
		paths, _ := filepath.Glob(filepath.Join(folder, "*.c"))
		require.GreaterOrEqual(t, len(paths), 10)
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				c, err := rv32.Compare(t.Context(), path)
				require.NoError(t, err)
				assert.InDelta(t, 0, c.Excess(), 0.25, "%+v", c)
				assert.InEpsilon(t, c.Executed.Accesses, c.Estimated.Accesses, 0.25)
			})
		}
	}
}

func estimate(t *testing.T, text string) baseline.Instructions {
	k := kerneltest.Compile(t, text)
	_, instructions, err := k.Measure(t.Context(), kerneltest.Inputs(t, k))
	require.NoError(t, err)
	return instructions
}

func TestWhatAnIterationTakes(t *testing.T) {
	for _, c := range []struct {
		name, parameters, body string
		total, accesses        int64
	}{
		{"a pointer takes the counter's place", "int a[999]", "s += a[i];", 4, 1},
		{"neighbours share a pointer", "int a[999]", "s += a[i] ^ a[i + 40];", 6, 2},
		{"a load is not repeated", "int a[999]", "s += a[i] * a[i];", 5, 1},
		{"an invariant is hoisted", "int a[999], int k[2]", "s += a[i] ^ k[0] * k[1];", 5, 1},
		{"a store may change what another pointer reaches", "int a[999], int k[2]", "a[i] = k[0];", 4, 2},
		{"but not through restrict", "int *restrict a, int k[2]", "a[i] = k[0];", 3, 1},
		{"nor of another type", "short a[999], int k[2]", "a[i] = k[0];", 3, 1},
		{"an element stays in a register", "short a[999], int k[2]", "k[0] += a[i];", 4, 1},
		{"a stored value is forwarded", "int a[999]", "a[i + 1] += a[i];", 5, 2},
		{"a subscript that is data is scaled", "unsigned char a[999], int b[256]", "s += b[a[i]];", 7, 2},
		{"a comparison is part of its branch", "unsigned char a[999], unsigned short k", "if (a[i] > k + 255) s++;", 4, 1},
		{"unused work is dropped", "int a[999]", "int unused = a[i] / 3; s += a[i];", 4, 1},
		{"a tiny loop is unrolled", "int a[999]", "for (int j = 0; j < 2; j++) s += a[2 * i + j];", 6, 2},
		{"a wide product and sum take pairs", "int a[999]", "wide += (long long)a[i] * a[i];", 9, 1},
		{"a small function is inlined", "int a[999]", "s += square(a[i]);", 5, 1},
	} {
		const text = "static int square(int x) { return x * x; }\n" +
			"long long kernel(%s) { int s = 0; long long wide = 0; for (int i = 0; i < %d; i++) { %s } return wide + s; }"
		short, long := estimate(t, fmt.Sprintf(text, c.parameters, 100, c.body)), estimate(t, fmt.Sprintf(text, c.parameters, 200, c.body))
		assert.Equal(t, [2]int64{100 * c.total, 100 * c.accesses}, [2]int64{long.Total - short.Total, long.Accesses - short.Accesses}, c.name)
	}
}

func TestValuesThatFindNoRegisterAreLoaded(t *testing.T) {
	sum := func(terms int) int64 {
		var b strings.Builder
		for k := range terms {
			fmt.Fprintf(&b, "s = s * a[i] + k[%d];", k)
		}
		return estimate(t, "int kernel(int a[100], int k[40]) { int s = 0; for (int i = 0; i < 100; i++) {"+b.String()+"} return s; }").Accesses
	}
	assert.EqualValues(t, 100+20, sum(20))
	assert.Greater(t, sum(40), int64(100*12))
}

func TestAGraphIsPricedByItsOperations(t *testing.T) {
	g, err := opgraph.ReadDOT("g.dot", `digraph { one [opcode=const, value=1]; i [opcode=add]; x [opcode=load]; y [opcode=mul]; out [opcode=store];
		i -> i [operand=0, distance=1]; one -> i [operand=1]; i -> x; x -> y [operand=0]; x -> y [operand=1]; i -> out [operand=0]; y -> out [operand=1] }`, 1)
	require.NoError(t, err)
	assert.Equal(t, baseline.Instructions{Total: 10 * (4 + 2 + 1), Accesses: 10 * 2}, baseline.OfGraph(g, 10))
}
