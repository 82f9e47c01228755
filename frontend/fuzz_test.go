package frontend_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

// fuzzSteps keeps a kernel that never ends from taking the fuzzer's time.
const fuzzSteps = 20_000

var seedKernels = []string{
	"#include <math.h>\n#define N 4\n#define SQ(x) ((x) * (x))\nfloat kernel(int n, float a[N][N]) { float s = 0;\n#pragma unroll N\n" +
		"for (int i = 0; i < n; i++) s += sqrtf(SQ(a[i][1])); return s; }",
	"typedef struct { short x, v[2]; } p; static const p t[] = {{1, {2, 3}}, [2].x = 'a'}; enum { A = 1 << 2 }; int g;\n" +
		"void kernel(p *q, char *c) { while (*c && g < A) q[g++] = t[*c++ & 1]; }",
	"#if defined(X) || 1 > 2\nbad\n#else\nstatic int f(int *a, int n) { return n < 1 ? 0 : *a + f(a + 1, n - 1); }\n#endif\n" +
		"int kernel(int a[8], unsigned char k) { switch (k % 3) { case 0: goto end; default: do k /= 2; while (k); } end: return f(a, 8); }\n" +
		"int main() { int a[8]; unknown u; kernel(a, sizeof \"s\"); }",
}

// exercise stores a kernel and runs it. Faults of the run are fine, but a panic or a text that does not parse back is not.
func exercise(t *testing.T, k *frontend.Kernel) {
	t.Helper()
	stored, err := frontend.ParseIR("k.ir", k.IR())
	require.NoError(t, err)
	require.Equal(t, kerneltest.WithoutPositions(k), kerneltest.WithoutPositions(stored))
	_, _ = k.C()
	if in, err := k.Inputs(t.Context(), 1, frontend.Given{MaxSteps: fuzzSteps}); err == nil {
		out := in.Clone()
		if _, err := k.Run(t.Context(), out); err == nil {
			out.Doubts(in)
			out.JSON()
		}
	}
}

func FuzzC(f *testing.F) {
	for _, text := range seedKernels {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "include") != strings.Count(text, "include <math.h>") {
			t.Skip("it could name any file of this machine")
		}
		if k, err := frontend.Compile(kerneltest.Source(text), frontend.Options{}); err == nil {
			exercise(t, k)
		}
	})
}

func FuzzIR(f *testing.F) {
	for _, text := range seedKernels {
		k, err := frontend.Compile(kerneltest.Source(text), frontend.Options{})
		require.NoError(f, err)
		prepared, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		if err != nil {
			return
		}
		split, err := prepared.Lower(frontend.Plan{})
		require.NoError(f, err)
		f.Add(kerneltest.WithoutPositions(k))
		f.Add(split.Host.IR())
	}
	f.Fuzz(func(t *testing.T, text string) {
		k, err := frontend.Compile([]frontend.Source{{Name: "k.ir", Text: text}}, frontend.Options{})
		if err != nil {
			return
		}
		exercise(t, k)
		host, err := frontend.ParseHost("k.ir", k.IR())
		require.NoError(t, err)
		if in, err := k.Inputs(t.Context(), 1, frontend.Given{MaxSteps: fuzzSteps}); err == nil {
			_, _ = host.Run(t.Context(), in, func(int, opgraph.Launch) (opgraph.Outcome, error) { return opgraph.Outcome{}, nil })
		}
	})
}
