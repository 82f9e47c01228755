package frontend_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/kerneltest"
)

func TestPrintedCComputesTheSame(t *testing.T) {
	b := newBatch(t)
	eachCase(t, "testdata/printing.txtar", func(t *testing.T, name, text string) {
		k := kerneltest.Compile(t, text)
		in := kerneltest.Inputs(t, k)
		b.checkPrinted(t, k, in, kerneltest.Run(t, k, in), toleranceOf(name))
	})
}

func TestPrintedCIsReadable(t *testing.T) {
	text, err := kerneltest.Compile(t, `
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
