package inputs_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/testkit/kerneltest"
)

func TestSizesNeedNoAnnotation(t *testing.T) {
	const walk = "void kernel(int n, int *a) { for (int i = 0; i < n; i++) a[2 * i + 1]++; }\n"
	for name, c := range map[string]struct {
		text      string
		args      []string
		n, length int
		undecided bool
	}{
		"declaration":          {text: "void kernel(int n, int a[50]) { for (int i = 0; i < n; i++) a[i + 3]++; }", n: 47, length: 50},
		"flag":                 {text: walk, args: []string{"n=5"}, n: 5, length: 10},
		"nothing":              {text: walk, n: 32, length: 64, undecided: true},
		"literal in main":      {text: walk + "int A[24]; int main() { kernel(sizeof A / sizeof *A / 2, A); }", n: 12, length: 24},
		"flag over main":       {text: walk + "int main() { kernel(12, 0); }", args: []string{"n=3"}, n: 3, length: 6},
		"variable in main":     {text: walk + "int main() { int n = 7; kernel(n + 1, 0); }", n: 8, length: 16},
		"assignment in main":   {text: walk + "int main() { int n; n = 9; kernel(n, 0); }", n: 9, length: 18},
		"reassigned in main":   {text: walk + "int main(int c) { int n = 7; if (c) n = 9; kernel(n, 0); }", n: 32, length: 64, undecided: true},
		"main that uses POSIX": {text: "#include <pthread.h>\n" + walk + "int main() { int n = 6;\npthread_t t;\nif (t) { n; }\nkernel(n, 0); }", n: 6, length: 12},
	} {
		t.Run(name, func(t *testing.T) {
			in := kerneltest.Inputs(t, kerneltest.Compile(t, c.text), c.args...)
			assert.EqualValues(t, c.n, kerneltest.Leaf(t, in, "n").Words[0])
			assert.Equal(t, []int{c.length}, kerneltest.Leaf(t, in, "a").Extents)
			if c.undecided {
				assert.Equal(t, []string{"nothing decides n, so it is 32; set it with " + string(diag.Args) + " n=VALUE"}, in.Notes)
			} else {
				assert.Empty(t, in.Notes)
			}
		})
	}
}

func TestWhatASortGetsIsNotSorted(t *testing.T) {
	kernels := [][]frontend.Source{
		kerneltest.ReadSource(t, "../../../testdata/kernels/insertsort.c"),
		kerneltest.Source("void kernel(int a[24]) { for (int i = 1; i < 24; i++) { int j = i, x = a[i], y;" +
			"while (j > 0 && x < (y = a[j - 1])) a[j--] = y; a[j] = x; } }"),
		kerneltest.Source("void kernel(int a[24]) { for (int i = 1; i < 24; i++) { int j = i, y = a[i - 1];" +
			"for (int x = a[i]; j > 1 && y > x; y = a[--j - 1], x = a[j]) a[j] = y, a[j - 1] = x; } }"),
		kerneltest.Source("void kernel(const int a[24], int rank[24]) { for (int i = 1; i < 24; i++) { int j = i - 1, y = a[j];" +
			"while (j > 0 && y < a[i]) y = a[--j]; rank[i] = j; } }"),
	}
	for i, sources := range kernels {
		k, err := frontend.Compile(sources, frontend.Options{})
		require.NoError(t, err)
		a, descents := kerneltest.Leaf(t, kerneltest.Inputs(t, k), "a").Words, 0
		for at := range a[1:] {
			if int64(a[at]) > int64(a[at+1]) {
				descents++
			}
		}
		assert.Greater(t, descents, len(a)/4, "kernel %d", i)
	}
}

func TestRowOffsetsAreSorted(t *testing.T) {
	k := kerneltest.Compile(t, "void kernel(const int row[9], const int v[40], int sum[8]) {"+
		"for (int i = 0; i < 8; i++) for (int k = row[i]; k < row[i + 1]; k++) sum[i] += v[k]; }")
	row := kerneltest.Leaf(t, kerneltest.Inputs(t, k), "row").Words
	assert.True(t, slices.IsSorted(row), row)
	assert.Less(t, row[0], row[8])
}

func TestAnInputThatCannotVaryIsNamed(t *testing.T) {
	k := kerneltest.Compile(t, "void kernel(const unsigned char a[16], const int *middle, int b[16]) {"+
		"for (int i = 1; i < 16; i++) b[i] = middle[a[i] - a[i - 1]]; }")
	notes := kerneltest.Inputs(t, k).Notes
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "all of a is one value")
}

func TestAPointerThatOutgrowsItsArraySaysWhatToDo(t *testing.T) {
	_, err := kerneltest.Compile(t, "void kernel(int *a) { a[5000000] = 1; }").Inputs(t.Context(), 1, frontend.Given{})
	require.ErrorContains(t, err, "the run reaches element 5000000 of a, but the array generated for a pointer has at most 4194304")
}
