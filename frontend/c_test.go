package frontend_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
)

// checkPrintedC compares the CPU run with gcc's build of the C that is printed before and after the default passes.
func checkPrintedC(t *testing.T, sources []frontend.Source, isInexact bool) {
	t.Helper()
	written, err := frontend.Compile(sources, frontend.Options{})
	require.NoError(t, err)
	transformed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{StackDepth: 256})
	require.NoError(t, err)
	tolerance := 0.0
	if isInexact {
		tolerance = 1e-6
	}
	in := inputs(t, written)
	out := cpuRun(t, written, in)
	for _, k := range []*frontend.Kernel{written, transformed} {
		text, err := k.C()
		require.NoError(t, err)
		t.Log(text)
		gcctest.Check(t, native.Kernel{Sources: source(text), Options: frontend.Options{Func: k.Name()}}, in, out, tolerance)
	}
}

func TestPrintedCOfTheExamplesComputesTheSame(t *testing.T) {
	paths, err := filepath.Glob("../testdata/kernels/*.c")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			checkPrintedC(t, readSource(t, path), false)
		})
	}
}

func TestPrintedCOfEachConstructComputesTheSame(t *testing.T) {
	for _, pattern := range []string{"testdata/constructs/*.txtar", "testdata/printing.txtar", "testdata/recursion.txtar"} {
		eachCase(t, pattern, func(t *testing.T, name, text string) {
			checkPrintedC(t, []frontend.Source{{Name: name, Text: text}}, strings.HasPrefix(name, "inexact"))
		})
	}
}

func TestPrintedCIsReadable(t *testing.T) {
	text, err := compile(t, `
#define T 4
struct point { float x, y; };
int kernel(int n, struct point p[n], int a[n][8]) {
  int sum = 0;
  #pragma cgra tile(T, 2 * T)
  for (int i = 0; i < n; i++)
    for (int j = 7; j > 0 && a[i][j] != 3; j -= 2)
      sum += a[i][j];
  for (int i = 0; i < n; i++) {
    if (p[i].x < p[i].y) break;
    p[i].x = -(p[i].y + 1) * 0.5f;
  }
  return sum;
}`).C()
	require.NoError(t, err)
	_, text, _ = strings.Cut(text, "\n")
	assert.Equal(t, `
struct p_type {
  float x;
  float y;
};

int kernel(int n, struct p_type p[n], int a[n][8]) {
  int sum = 0;
  #pragma cgra tile(4, 8)
  for (int i = 0; i < n; i++) {
    for (int j = 7; j > 0 && a[i][j] != 3; j -= 2) {
      sum += a[i][j];
    }
  }
  for (int i = 0; i < n; i++) {
    if (p[i].x < p[i].y) {
      break;
    }
    p[i].x = -(p[i].y + 1.0f) * 0.5f;
  }
  return sum;
}
`, text)
}

func TestPragmasKeepTheirPlaceAndTheMacrosOfTheirLine(t *testing.T) {
	k := compile(t, `#define N 2
#define TWICE(x) (2 * x)
void kernel(int a[4]) {
#pragma first N TWICE(N)
  int k = a[0];
#undef N
#define N 3
#pragma second(N, \
  k)
  for (int i = 0; i < 4; i++) {
    a[i] += k;
#pragma last "N" TWICE(
  }
  a[0] = 1;
}`)
	stored, err := frontend.ParseIR("k.ir", k.IR())
	require.NoError(t, err)
	assert.Regexp(t, `pragma "first 2 \(2 \* 2\)" @4:9\n +k = `, stored.IR())
	assert.Regexp(t, `pragma "second\(3, k\)" @8:9\n +loop `, stored.IR())
	assert.Regexp(t, `pragma "last \\"N\\" TWICE\(" @12:9\n +} next`, stored.IR())
}
