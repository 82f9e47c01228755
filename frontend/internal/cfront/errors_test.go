package cfront_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/kerneltest"
)

func TestErrors(t *testing.T) {
	filetest.Run(t, "testdata/errors.txtar", func(t *testing.T, _, text string) string {
		_, err := frontend.Compile(kerneltest.Source(text), frontend.Options{})
		require.Error(t, err)
		return err.Error()
	})
}

func TestWhatBearsOnTheWholeFileIsRefusedAnywhere(t *testing.T) {
	for text, message := range map[string]string{
		`_Static_assert(sizeof(long) == 4, "32 bits");`:             `k.c:1:1: the static assertion fails: "32 bits"`,
		"#include <assert.h>\nstatic_assert(sizeof(int) == 2);":     "k.c:2:1: the static assertion fails",
		`struct s { int a; _Static_assert(0, "member"); };`:         "k.c:1:19: the static assertion fails",
		`void unused(void) { _Static_assert(0, "block"); }`:         "k.c:1:21: the static assertion fails",
		`enum { A = 1 }; _Static_assert(A - 2 > 0, "");`:            "the static assertion fails",
		"typedef char check[sizeof(long) == 4 ? 1 : -1];":           "invalid array size",
		"int g; __attribute__((constructor)) void f() { g = 1; }":   "k.c:1:23: the attribute constructor is not supported",
		"int g; [[gnu::constructor]] void f() { g = 1; }":           "the attribute constructor",
		`#pragma GCC optimize("O3,single-precision-constant")`:      "k.c:1:9: optimize with single-precision-constant",
		`int f(void) __attribute__((__optimize__("-ffast-math")));`: "optimize with ffast-math",
		"#define N 1\n#pragma pack(N)":                              "k.c:2:9: #pragma pack(N) is not supported",
		"#pragma scalar_storage_order big-endian":                   "is not supported",
		"#pragma weak f = g":                                        "is not supported",
		"#pragma redefine_extname f g":                              "is not supported",
		`_Pragma("STDC FLOAT_CONST_DECIMAL64 ON")`:                  "is not supported",
	} {
		_, err := frontend.Compile(kerneltest.Source(text+"\n"+kerneltest.Around("")), frontend.Options{Func: "kernel"})
		assert.ErrorContains(t, err, message, text)
	}
}

func TestWhatBearsOnADeclarationIsRefusedWhereTheKernelNeedsIt(t *testing.T) {
	for _, c := range []struct{ declaration, use, message string }{
		{"void g(int *); int f(void) { int y __attribute__((cleanup(g))) = 1; return y; }", "f()", "the attribute cleanup"},
		{`int a; extern int b __attribute__((alias("a")));`, "b", "the attribute alias"},
		{`int g(void) { return 1; } int f(void) __attribute__((weak, alias("g")));`, "f()", "the attribute alias"},
		{`int abs(int) __asm__("other");`, "abs(x)", "an assembler name"},
		{"extern int w __attribute__((weak));", "&w != 0", "a weak declaration"},
		{`typedef struct __attribute__((scalar_storage_order("big-endian"))) { int a; } s;`, "sizeof(s)", "the attribute scalar_storage_order"},
		{"typedef int t; typedef t byte __attribute__((mode(QI)));", "sizeof(byte)", "this use of the attribute mode"},
		{"int a, b __attribute__((mode(QI)));", "b", "this use of the attribute mode"},
		{"typedef int v __attribute__((vector_size(16))); v a;", "a[0]", "a vector type"},
		{"typedef struct { char c; int *__attribute__((aligned(16))) p; } s;", "sizeof(s)", "the attribute aligned in this place"},
		{"struct s { _Alignas(4) _Alignas(2) char c; };", "sizeof(struct s)", "a second _Alignas"},
		{"typedef struct { _Alignas(4) _Alignas(2) char c; } s;", "sizeof(s)", "a second _Alignas"},
		{"int f(int x) { int a[4] = {[0 ... 3] = x++}; return a[1]; }", "f(x)", "a range in a designator that has a side effect"},
		{"char a[1 << 22] = {[0 ... (1 << 22) - 1] = 1};", "a[x]", "fill the array with a loop"},
		{"int g(); int f(void) { return g(1, 2); } int g(int n, ...) { return n; }", "f()", "this call needs a declaration like that at"},
		{"#define F(a, b) a b\nint f(void) { return F(1); }", "f()", "k.c:2:22: the macro F takes 2 arguments, not 1"},
		{"int g; unknown puts(const char *s) { g++; }", `(puts(""), g)`, "k.c:1:"},
		{`int f(void) { int n; printf("100%%n %d%n", 1, &n); return n; }`, "f()", "the conversion %n"},
		{"#ifdef __x86_64__\n#include <immintrin.h>\n#endif\nint f(void) { return _mm_popcnt_u32(_CMP_LT_OS); }", "f()", "a call of _mm_popcnt_u32"},
		{"typedef char huge[200000000];", "sizeof(huge)", "more than the limit"},
	} {
		_, err := frontend.Compile(kerneltest.Source(c.declaration+"\n"+kerneltest.Around("x = "+c.use+";")), frontend.Options{})
		assert.ErrorContains(t, err, c.message, c.declaration)
		_, err = frontend.Compile(kerneltest.Source(c.declaration+"\n"+kerneltest.Around("")), frontend.Options{})
		assert.NoError(t, err, c.declaration)
	}
}

func TestAWeakDefinitionGivesWay(t *testing.T) {
	weak := kerneltest.Source("__attribute__((weak)) int f(void) { return 1; }\n#pragma weak g\nint g = 10;\nint kernel(void) { return f() + g; }")
	strong := frontend.Source{Name: "strong.c", Text: "int f(void) { return 2; } int g = 20;"}
	for want, sources := range map[int][]frontend.Source{11: weak, 22: append(weak, strong)} {
		k, err := frontend.Compile(sources, frontend.Options{})
		require.NoError(t, err)
		assert.EqualValues(t, want, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k)), "return").Words[0])
	}
}

func TestAStaticInitialiserThatDoesNotFitIsRefused(t *testing.T) {
	_, err := frontend.Compile(kerneltest.Source("int kernel(int i) {\n  static const int a[] = {1, 1e10};\n  return a[i & 1];\n}"), frontend.Options{})
	require.ErrorContains(t, err, "k.c:2:30: this initialiser divides by zero, or converts a float that does not fit")
}

func TestFollowingANullArgumentIsAnError(t *testing.T) {
	k := kerneltest.Compile(t, "static int first(int *p) {\nreturn *p; }\nint kernel(void) { return first(0); }")
	_, err := k.Run(t.Context(), kerneltest.Inputs(t, k))
	require.ErrorContains(t, err, "k.c:2:1: this follows a null pointer")
}

func TestAPointerThatLeavesItsFieldIsOutOfBounds(t *testing.T) {
	k := kerneltest.Compile(t, "struct key { int p[4], s[4]; };\nint kernel(struct key *k) {\nint *p = k->p;\nreturn p[5]; }")
	_, err := k.Run(t.Context(), kerneltest.Inputs(t, k))
	require.ErrorContains(t, err, "k.c:4:1: out of bounds: k.p[5]")
}

func TestAComputedLengthPastItsLimitIsAnError(t *testing.T) {
	k := kerneltest.Compile(t, "int kernel(int n) { int m = n / 2;\nint a[2][m]; return a[1][m - 1] = 1; }")
	kerneltest.Run(t, k, kerneltest.Inputs(t, k, "n=65536"))
	for _, n := range []string{"n=65538", "n=-2"} {
		_, err := k.Run(t.Context(), kerneltest.Inputs(t, k, n))
		require.ErrorContains(t, err, "k.c:2:5: the length of a is negative, or more than the 65536 elements")
	}
}

func TestUnusedParametersMayHaveAnyType(t *testing.T) {
	k := kerneltest.Compile(t, "int main(int argc, char **argv) { return argc + 1; }")
	assert.EqualValues(t, 4, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k, "argc=3")), "return").Words[0])
}
