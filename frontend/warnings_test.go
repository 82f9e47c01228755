package frontend_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/testkit/kerneltest"
)

const holedTable = "const int coef[4] = {\n#include \"coef.inc\"\n};\n"

var skipCoef = frontend.Options{SkipHeaders: []string{"coef.inc"}}

func TestASkippedHeaderInWhatTheKernelUsesIsAnError(t *testing.T) {
	const include, cause = "\n#include \"coef.inc\"\n", ": coef.inc was skipped, and it is a part of"
	for name, text := range map[string]string{
		"table":       holedTable + kerneltest.Around("x = coef[x & 3];"),
		"twice":       "int coef[4] = {" + include + include + "};" + kerneltest.Around("x = coef[1];"),
		"declared":    "extern int coef[4]; int coef[4] = {" + include + "};" + kerneltest.Around("x = coef[1];"),
		"brackets":    "int coef[4] = {\n#include <coef.inc>\n};" + kerneltest.Around("x = coef[1];"),
		"scalar":      "const int c = 1" + include + ";" + kerneltest.Around("x = c;"),
		"statements":  "int kernel(int x) { x++;" + include + "return x; }",
		"whole body":  "void kernel(int *a) {" + include + "}",
		"callee":      "int f(int x) {" + include + "return x; }" + kerneltest.Around("x = f(x);"),
		"typedef":     "typedef struct { int a;" + include + "} s;" + kerneltest.Around("s v; x = sizeof v;"),
		"local table": "int kernel(int x) { int t[2] = {" + include + "}; return t[x & 1]; }",
	} {
		_, err := frontend.Compile(kerneltest.Source(text), skipCoef)
		require.ErrorContains(t, err, "k.c:2"+cause, name)
		require.ErrorContains(t, err, string(diag.Includes), name)
	}
	_, err := frontend.Compile(kerneltest.Source("enum { A,"+include+"B };"+kerneltest.Around("x = B;")), skipCoef)
	require.ErrorContains(t, err, "coef.inc was skipped")
	_, err = frontend.Compile(append(kerneltest.Source("extern const int coef[4];"+kerneltest.Around("x = coef[1];")), frontend.Source{Name: "t.c", Text: holedTable}), skipCoef)
	require.ErrorContains(t, err, "t.c:2"+cause)
}

func TestAMissingHeaderIsAnErrorUnlessSkipped(t *testing.T) {
	for _, include := range []string{`"coef.inc"`, "<coef.inc>"} {
		text := kerneltest.Source("#if 0\n#include <other.h>\n#endif\n#include " + include + "\n" + kerneltest.Around(""))
		_, err := frontend.Compile(text, frontend.Options{})
		require.ErrorContains(t, err, "k.c:4")
		require.ErrorContains(t, err, "the header coef.inc was not found")
		require.ErrorContains(t, err, string(diag.Includes))
		require.ErrorContains(t, err, string(diag.SkipHeaders)+" coef.inc")
		k, err := frontend.Compile(text, skipCoef)
		require.NoError(t, err)
		require.Empty(t, k.Warnings())
	}
}

func TestIdleDefines(t *testing.T) {
	unread := []frontend.IdleDefine{{Name: "N", Reason: frontend.MacroUnread}}
	redefined := []frontend.IdleDefine{{Name: "N", Reason: frontend.MacroRedefined, File: "k.c", Line: 2}}
	for text, want := range map[string][]frontend.IdleDefine{
		"int a[2];":                    unread,
		"\n#define N 16\nint a[N];":    redefined,
		"\n#undef N\n#ifdef N\n#endif": redefined,
		"// N\n#if 0\nN\n#endif\n#define F(N) N\n#define UNUSED N\nint a[F(1)];": unread,
		"int a[N];\n#undef N\n#define N 1":                                       nil,
		"#define CAT(a, b) a##b\nint a[CAT(N,)];":                                nil,
		"int a[N];":                       nil,
		"#ifndef N\n#define N 16\n#endif": nil,
		"#if N > 3\n#endif":               nil,
	} {
		k, err := frontend.Compile(kerneltest.Source(text+"\n"+kerneltest.Around("")), frontend.Options{Defines: []string{"N=3", "N=4"}})
		require.NoError(t, err, text)
		require.Equal(t, want, k.IdleDefines(), text)
		require.Len(t, kerneltest.Inputs(t, k).Notes, len(want), text)
	}
	linked := append(kerneltest.Source("#define N 2\n"+kerneltest.Around("")), frontend.Source{Name: "t.c", Text: "int t[N];"})
	k, err := frontend.Compile(linked, frontend.Options{Defines: []string{"N=4"}})
	require.NoError(t, err)
	require.Empty(t, k.IdleDefines())
}

func TestAMissingIncludeFolderIsAWarning(t *testing.T) {
	folder := t.TempDir()
	missing := filepath.Join(folder, "none")
	k, err := frontend.Compile(kerneltest.Source(kerneltest.Around("")), frontend.Options{IncludeDirs: []string{folder, missing}})
	require.NoError(t, err)
	require.Equal(t, []string{string(diag.Includes) + " " + missing + ": there is no such folder"}, kerneltest.Inputs(t, k).Notes)
}

func TestAConstWithoutValuesIsAWarning(t *testing.T) {
	text := "extern const int coef[2]; extern int free_[2];" + kerneltest.Around("x = coef[1] + free_[1];")
	notes := kerneltest.Inputs(t, kerneltest.Compile(t, text)).Notes
	require.Len(t, notes, 1)
	require.Contains(t, notes[0], "coef is const and no file defines its values")

	given, err := kerneltest.Compile(t, text).Inputs(t.Context(), 1, frontend.Given{JSON: kerneltest.Source(`{"coef": [1, 2]}`)})
	require.NoError(t, err)
	require.Empty(t, given.Notes)

	linked, err := frontend.Compile(append(kerneltest.Source(text), frontend.Source{Name: "t.c", Text: "const int coef[2] = {1, 2};"}), frontend.Options{})
	require.NoError(t, err)
	require.Empty(t, kerneltest.Inputs(t, linked).Notes)
}
