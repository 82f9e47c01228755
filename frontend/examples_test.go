package frontend_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/kerneltest"
)

func TestExamplesComputeWhatGCCDoes(t *testing.T) {
	paths, err := filepath.Glob("../testdata/kernels/*.c")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), 22)
	b := newBatch(t)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			in, out := b.checkAgainstGCC(t, kerneltest.ReadSource(t, path)[0].Text, 0)
			require.Empty(t, in.Notes)
			require.Empty(t, out.Doubts(in))
		})
	}
}

func toleranceOf(name string) float64 {
	if strings.HasPrefix(name, "inexact") {
		return 1e-6
	}
	return 0
}

func TestConstructsComputeWhatGCCDoes(t *testing.T) {
	b := newBatch(t)
	eachCase(t, "testdata/constructs/*.txtar", func(t *testing.T, name, text string) {
		in, out := b.checkAgainstGCC(t, text, toleranceOf(name))
		require.Empty(t, out.Doubts(in))
	})
}
