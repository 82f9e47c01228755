package frontend_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/gcctest"
	"cgramap/opgraph"
)

func leafOf(t *testing.T, d *data.Set, path string) gcctest.Leaf {
	t.Helper()
	i := slices.IndexFunc(gcctest.Leaves(d), func(l gcctest.Leaf) bool { return l.Path == path })
	require.GreaterOrEqual(t, i, 0, path)
	return gcctest.Leaves(d)[i]
}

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
			in := inputs(t, compile(t, c.text), c.args...)
			assert.EqualValues(t, c.n, leafOf(t, in, "n").Words[0])
			assert.Equal(t, []int{c.length}, leafOf(t, in, "a").Extents)
			if c.undecided {
				assert.Equal(t, []string{"nothing decides n, so it is 32; set it with --arg n=VALUE"}, in.Notes)
			} else {
				assert.Empty(t, in.Notes)
			}
		})
	}
}

func TestWhatASortGetsIsNotSorted(t *testing.T) {
	kernels := [][]frontend.Source{
		readSource(t, "../testdata/kernels/insertsort.c"),
		source("void kernel(int a[24]) { for (int i = 1; i < 24; i++) { int j = i, x = a[i], y;" +
			"while (j > 0 && x < (y = a[j - 1])) a[j--] = y; a[j] = x; } }"),
		source("void kernel(int a[24]) { for (int i = 1; i < 24; i++) { int j = i, y = a[i - 1];" +
			"for (int x = a[i]; j > 1 && y > x; y = a[--j - 1], x = a[j]) a[j] = y, a[j - 1] = x; } }"),
		source("void kernel(const int a[24], int rank[24]) { for (int i = 1; i < 24; i++) { int j = i - 1, y = a[j];" +
			"while (j > 0 && y < a[i]) y = a[--j]; rank[i] = j; } }"),
	}
	for i, sources := range kernels {
		k, err := frontend.Compile(sources, frontend.Options{})
		require.NoError(t, err)
		a, descents := leafOf(t, inputs(t, k), "a").Words, 0
		for at := range a[1:] {
			if int64(a[at]) > int64(a[at+1]) {
				descents++
			}
		}
		assert.Greater(t, descents, len(a)/4, "kernel %d", i)
	}
}

func TestRowOffsetsAreSorted(t *testing.T) {
	k := compile(t, "void kernel(const int row[9], const int v[40], int sum[8]) {"+
		"for (int i = 0; i < 8; i++) for (int k = row[i]; k < row[i + 1]; k++) sum[i] += v[k]; }")
	row := leafOf(t, inputs(t, k), "row").Words
	assert.True(t, slices.IsSorted(row), row)
	assert.Less(t, row[0], row[8])
}

func TestAnInputThatCannotVaryIsNamed(t *testing.T) {
	k := compile(t, "void kernel(const unsigned char a[16], const int *middle, int b[16]) {"+
		"for (int i = 1; i < 16; i++) b[i] = middle[a[i] - a[i - 1]]; }")
	notes := inputs(t, k).Notes
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "all of a is one value")
}

func TestResultsThatShowLittleAreDoubted(t *testing.T) {
	for text, doubt := range map[string]string{
		"void kernel(float a[8]) { for (int i = 0; i < 8; i++) a[i] = (a[i] - a[i]) / 0; }": "every value written to a is NaN or infinite",
		"void kernel(int a[8]) { for (int i = 0; i < 8; i++) if (a[i] % 2 > 1) a[i] = 0; }": "left its outputs unchanged (a)",
		"void kernel(int a[8]) { int s = 0; for (int i = 0; i < 8; i++) s += a[i]; }":       "nothing to compare",
	} {
		k := compile(t, text)
		in := inputs(t, k)
		doubts := cpuRun(t, k, in).Doubts(in)
		require.Len(t, doubts, 1, text)
		assert.Contains(t, doubts[0], doubt)
	}
}

func TestAComputedAllocationPastItsLimitIsAnError(t *testing.T) {
	k := compile(t, "#include <stdlib.h>\nint kernel(int n) { int m = n + 1;\nint *p = malloc(m * sizeof *p); return p[n] = 1; }")
	cpuRun(t, k, inputs(t, k, "n=65535"))
	_, err := k.Run(t.Context(), inputs(t, k, "n=65536"))
	require.ErrorContains(t, err, "k.c:3:5: an allocation of a computed size holds at most 65536 elements")
}

func TestFollowingANullArgumentIsAnError(t *testing.T) {
	k := compile(t, "static int first(int *p) {\nreturn *p; }\nint kernel(void) { return first(0); }")
	_, err := k.Run(t.Context(), inputs(t, k))
	require.ErrorContains(t, err, "k.c:2:1: this follows a null pointer")
}

func TestAPointerThatLeavesItsFieldIsOutOfBounds(t *testing.T) {
	k := compile(t, "struct key { int p[4], s[4]; };\nint kernel(struct key *k) {\nint *p = k->p;\nreturn p[5]; }")
	_, err := k.Run(t.Context(), inputs(t, k))
	require.ErrorContains(t, err, "k.c:4:1: out of bounds: k.p[5]")
}

func TestAFieldBehindAPointerCanBeSetAlone(t *testing.T) {
	k := compile(t, "struct c { int n, by; }; void kernel(const struct c *c, int *a) { for (int i = 0; i < c->n; i++) a[i] += c->by; }")
	assert.Equal(t, []int{5}, leafOf(t, inputs(t, k, "c.n=5"), "a").Extents)
}

func TestANumPyMatrixFillsABarePointerButNoOtherRank(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n"
	file := append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header+"\x01\x04\x02\x05\x03\x06"...)
	given := func(parameter string, contents []byte) (*data.Set, error) {
		k := compile(t, "int kernel(unsigned char "+parameter+") { return 1; }")
		return k.Inputs(t.Context(), 1, frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "a.npy", Contents: contents}}})
	}
	in, err := given("*a", file)
	require.NoError(t, err)
	assert.Equal(t, []opgraph.Word{1, 2, 3, 4, 5, 6}, leafOf(t, in, "a").Words)
	_, err = given("a[1][2][3]", file)
	require.ErrorContains(t, err, "a has the shape [2 3], but the kernel's a[1][2][3] has 3 dimensions")
	_, err = given("*a", file[:len(file)-1])
	require.ErrorContains(t, err, "the file ends before the data of its shape [2 3]")
}

func TestAPointerThatOutgrowsItsArraySaysWhatToDo(t *testing.T) {
	_, err := compile(t, "void kernel(int *a) { a[5000000] = 1; }").Inputs(t.Context(), 1, frontend.Given{})
	require.ErrorContains(t, err, "the run reaches element 5000000 of a, but the array generated for a pointer has at most 4194304")
}

func TestAComputedLengthPastItsLimitIsAnError(t *testing.T) {
	k := compile(t, "int kernel(int n) { int m = n / 2;\nint a[2][m]; return a[1][m - 1] = 1; }")
	cpuRun(t, k, inputs(t, k, "n=65536"))
	for _, n := range []string{"n=65538", "n=-2"} {
		_, err := k.Run(t.Context(), inputs(t, k, n))
		require.ErrorContains(t, err, "k.c:2:5: the length of a is negative, or more than the 65536 elements")
	}
}

func TestUnusedParametersMayHaveAnyType(t *testing.T) {
	k := compile(t, "int main(int argc, char **argv) { return argc + 1; }")
	assert.EqualValues(t, 4, leafOf(t, cpuRun(t, k, inputs(t, k, "argc=3")), "return").Words[0])
}

func TestZerosThatComeFromAZeroedGlobalAreDoubted(t *testing.T) {
	k := compile(t, "int gain; void kernel(int a[8]) { for (int i = 0; i < 8; i++) a[i] *= gain; }")
	zero, three := inputs(t, k), inputs(t, k, "gain=3")
	assert.Contains(t, strings.Join(cpuRun(t, k, zero).Doubts(zero), ""), "the global gain is zero")
	assert.Empty(t, cpuRun(t, k, three).Doubts(three))
}
