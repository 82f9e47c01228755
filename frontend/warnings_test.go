package frontend_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
)

const holedTable = "const int coef[4] = {\n#include \"coef.inc\"\n};\n"

func TestAMissingHeaderInWhatTheKernelUsesIsAnError(t *testing.T) {
	const include, cause = "\n#include \"coef.inc\"\n", ": coef.inc was not found, and it is a part of"
	for name, text := range map[string]string{
		"table":       holedTable + inKernel("x = coef[x & 3];"),
		"twice":       "int coef[4] = {" + include + include + "};" + inKernel("x = coef[1];"),
		"declared":    "extern int coef[4]; int coef[4] = {" + include + "};" + inKernel("x = coef[1];"),
		"brackets":    "int coef[4] = {\n#include <coef.inc>\n};" + inKernel("x = coef[1];"),
		"scalar":      "const int c = 1" + include + ";" + inKernel("x = c;"),
		"statements":  "int kernel(int x) { x++;" + include + "return x; }",
		"whole body":  "void kernel(int *a) {" + include + "}",
		"callee":      "int f(int x) {" + include + "return x; }" + inKernel("x = f(x);"),
		"typedef":     "typedef struct { int a;" + include + "} s;" + inKernel("s v; x = sizeof v;"),
		"local table": "int kernel(int x) { int t[2] = {" + include + "}; return t[x & 1]; }",
	} {
		_, err := frontend.Compile(source(text), frontend.Options{})
		require.ErrorContains(t, err, "k.c:2"+cause, name)
		require.ErrorContains(t, err, "-I", name)
	}
	_, err := frontend.Compile(source("enum { A,"+include+"B };"+inKernel("x = B;")), frontend.Options{})
	require.ErrorContains(t, err, "coef.inc was not found")
	_, err = compileFiles(t, map[string]string{"k.c": "int kernel(int x) {\n#include \"a.h\"\nreturn x; }", "a.h": "x++;" + include})
	require.ErrorContains(t, err, "a.h:2"+cause)
	_, err = frontend.Compile(append(source("extern const int coef[4];"+inKernel("x = coef[1];")), frontend.Source{Name: "t.c", Text: holedTable}), frontend.Options{})
	require.ErrorContains(t, err, "t.c:2"+cause)
}

func TestAMissingHeaderElsewhereIsAWarning(t *testing.T) {
	const include = "\n#include \"coef.inc\"\n"
	for place, text := range map[string]string{
		"k.c:2":     "#include <sys/none.h>" + include + include + "#if 0\n#include \"other.h\"\n#endif\n" + inKernel(""),
		"k.c:3":     "\n" + holedTable + inKernel(""),
		"k.c:5":     inKernel("") + "int main(void) { int x = 3;" + include + "return kernel(x); }",
		"k.c:50003": strings.Repeat("\n", 50_000) + "int y;\nint z;" + include + inKernel(""),
	} {
		want := place + ": coef.inc was not found and is taken as empty; if the kernel needs it, give its folder with -I"
		require.Equal(t, []string{want}, inputs(t, compile(t, text)).Notes)
	}
}

func TestAMissingIncludeFolderIsAWarning(t *testing.T) {
	folder := t.TempDir()
	missing := filepath.Join(folder, "none")
	k, err := frontend.Compile(source(inKernel("")), frontend.Options{IncludeDirs: []string{folder, missing}})
	require.NoError(t, err)
	require.Equal(t, []string{"-I " + missing + ": there is no such folder"}, inputs(t, k).Notes)
}

func TestAConstWithoutValuesIsAWarning(t *testing.T) {
	text := "extern const int coef[2]; extern int free_[2];" + inKernel("x = coef[1] + free_[1];")
	notes := inputs(t, compile(t, text)).Notes
	require.Len(t, notes, 1)
	require.Contains(t, notes[0], "coef is const and no file defines its values")

	given, err := compile(t, text).Inputs(t.Context(), 1, frontend.Given{JSON: source(`{"coef": [1, 2]}`)})
	require.NoError(t, err)
	require.Empty(t, given.Notes)

	linked, err := frontend.Compile(append(source(text), frontend.Source{Name: "t.c", Text: "const int coef[2] = {1, 2};"}), frontend.Options{})
	require.NoError(t, err)
	require.Empty(t, inputs(t, linked).Notes)
}
