package cfront_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func TestCAndItsHeadersMayBeSavedInAnyWay(t *testing.T) {
	const header = "#pragma once\n#define N \\\n\\\n  8\n#define BY(x) \\\n  (x * \\\n 2)\nstruct p { int x; };\n"
	const text = "#include \"a.h\"\n#include \"a.h\"\nvoid kernel(struct p a[N]) {\n#pragma unroll \\\n  BY(2)\n" +
		"  for (int i = 0; i < N; i++) // it's \\\n  continued\n    a[i].x = BY(i);\n}\n"
	clean, err := compileFiles(t, map[string]string{"k.c": text, "a.h": header})
	require.NoError(t, err)
	require.Regexp(t, `a\[8\].x i32(.|\n)*pragma "unroll \(4\)" @4:9\n.*\n? +loop `, clean.IR())
	for way, variant := range kerneltest.Saved(text, "//") {
		k, err := compileFiles(t, map[string]string{"k.c": variant, "a.h": kerneltest.Saved(header, "//")[way]})
		require.NoError(t, err, way)
		require.Equal(t, kerneltest.WithoutPositions(clean), regexp.MustCompile(`line\d+`).ReplaceAllString(kerneltest.WithoutPositions(k), "line6"), way)
	}
}

func TestThePreprocessorReadsAsGCCDoes(t *testing.T) {
	absolute := filepath.Join(t.TempDir(), "far away.h")
	require.NoError(t, os.WriteFile(absolute, []byte("#define R 7"), 0o600))
	for _, text := range []string{
		"#if 0\nit isn't \"code /*\n#nonsense\n#endif\n#define R 7",
		"#warning don't\n#pragma it's fine\n#define R 7 /* it's\n#fine */",
		"#if __STDC__ && __STDC_HOSTED__ && __STDC_VERSION__ >= 199901L\n#define R 7\n#endif",
		"#if __has_include(<mpi.h>) || __has_include(\"no.h\")\n#define R 1\n#elif __has_include(<math.h>) && __has_include(\"a.h\")\n#define R 7\n#endif",
		"#define B\n#ifdef A\n#elifndef B\n#elifdef B\n#define R 7\n#endif",
		"#define S(x) \\\n#x\n#define R (sizeof S(abcdef))",
		"#include \"a.h\"\n#include \"b.h\"\n#include \"./a.h\"\n#pragma other A\n#define R (A + B)",
		"#include \"" + filepath.ToSlash(absolute) + "\"",
		"#define R \\\n\\\n\\\n (__LINE__ + 2)",
	} {
		k, err := compileFiles(t, map[string]string{
			"k.c": text + "\nint kernel(void) { return R; }",
			"a.h": "#pragma once\n#include \"b.h\"\nenum { A = 3 };", "b.h": "#pragma once\n#include \"a.h\"\nenum { B = 4 };",
		})
		require.NoError(t, err, text)
		require.EqualValues(t, 7, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k)), "return").Words[0], text)
	}
}

func TestWhatCCWouldPassOverOrNotPlaceIsAFault(t *testing.T) {
	for text, message := range map[string]string{
		"\n#defne N 3\n" + kerneltest.Around(""): "k.c:2:2: there is no directive named defne",
		kerneltest.Around("x = 'a;"):             "k.c:2:5: ",
		kerneltest.Around("x = 1e999;"):          "k.c:1:19: in what starts here, the number 1e999 is malformed or out of range",
		"\n" + kerneltest.Around("1++;"):         "k.c:2:19: in what starts here, the C parser finds a fault",
		"\nint *":                                "k.c:2: the file ends too early",
		"int kernel(int x) {\nreturn x;":         "k.c:2: the file ends too early",
		"int *\n#include x":                      "k.c:2:2: #include takes",
		"char s[] = \"a\\":                       "k.c:",
		"#include <a\\":                          "k.c:",
	} {
		_, err := frontend.Compile(kerneltest.Source(text), frontend.Options{})
		require.ErrorContains(t, err, message)
	}
}

func TestAFaultWithoutAPlaceIsIgnoredOutsideTheKernel(t *testing.T) {
	require.Equal(t, "kernel", kerneltest.Compile(t, "double f(void) { return 1e999; }\n"+kerneltest.Around("")+"void g(void) { 1++; }").Name())
}

func TestAFileCutAnywhereIsCompiledOrRefused(t *testing.T) {
	const text = "#define F(x) x\nstruct s { int *const p[2]; };\nint kernel(int *restrict a, int b[const 2]) { return F(*(int *)a) + \"s\"[0]; }"
	for length := range len(text) {
		_, err := frontend.Compile(kerneltest.Source(text[:length]), frontend.Options{})
		require.ErrorContains(t, err, "k.c", text[:length])
	}
	kerneltest.Compile(t, text)
}

func TestAPragmaOperatorCountsAnywhere(t *testing.T) {
	k := kerneltest.Compile(t, "#define TWICE _Pragma(\"unroll 2\")\nvoid other(void) {\nTWICE unknown x; }\n"+kerneltest.Around("x++;\nTWICE for (int i = 0; i < 8; i++) x += i;"))
	require.Regexp(t, `pragma "unroll 2" @6:1\n +loop `, k.IR())
	k = kerneltest.Compile(t, "#define EACH(i) _Pragma(\"unroll 2\") for (int i = 0; i < 8; i++)\nint kernel(int x) { while (x < 0) x++; EACH(i) x += i; return x; }")
	require.Regexp(t, `(?s)loop .*pragma "unroll 2" @2:40\n +loop `, k.IR())
}

func TestPragmasKeepTheirPlaceAndTheMacrosOfTheirLine(t *testing.T) {
	k := kerneltest.Compile(t, `#define N 2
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
