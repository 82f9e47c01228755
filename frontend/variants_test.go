package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/poly/cloog"
	"cgramap/internal/testkit/kerneltest"
)

func TestIRMayBeSavedInAnyWay(t *testing.T) {
	text := kerneltest.Compile(t, "float kernel(float a[4]) { float s = 0; for (int i = 0; i < 4; i++) s += a[i]; return s; }").IR()
	for way, variant := range kerneltest.Saved(text, "#") {
		k, err := frontend.Compile([]frontend.Source{{Name: "stored", Text: variant}}, frontend.Options{})
		require.NoError(t, err, way)
		require.Equal(t, text, k.IR(), way)
	}
}

func TestCLooGFilesMayBeSavedInAnyWay(t *testing.T) {
	const text = "c\n0 3\n1\nn\n1\n2 4\n1 1 0 0\n1 -1 1 0\n0 0 0\n1\nrow\n0\n"
	clean, err := cloog.Scan("", text, cloog.ScanOptions{})
	require.NoError(t, err)
	require.Contains(t, clean.Text, "row <= n")
	for way, variant := range kerneltest.Saved(text, "#") {
		got, err := cloog.Scan("", variant, cloog.ScanOptions{})
		require.NoError(t, err, way)
		require.Equal(t, clean, got, way)
	}
}

func TestIRWhoseFieldsMakeNoStructIsRefused(t *testing.T) {
	for _, params := range []string{"p[2].x i32, p[3].y i32", "p[2].x i32, p.y i32", "p i32, p.x[2] i32", "p.x[2] i32, p i32", "p i32, p[2] i32", "p.x i32, q i32, p.y i32"} {
		_, err := frontend.ParseIR("k.ir", "cgramap-ir 1\nentry f\nfunc f("+params+") () {}")
		require.ErrorContains(t, err, "make no struct", params)
	}
}
