package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
)

const twoFunctions = "static int twice(int x) { return 2 * x; }\nint negated(int x) { return -x; }\n"

// opcodesOfLoops returns the operations in the graphs of a kernel.
func opcodesOfLoops(t *testing.T, text string) (opcodes []string) {
	t.Helper()
	_, routines := lowered(t, kerneltest.Compile(t, text))
	for _, r := range routines {
		for _, b := range r.Blocks {
			for _, node := range b.Graph.Nodes {
				opcodes = append(opcodes, node.Op.String())
			}
		}
	}
	return opcodes
}

func TestLoopsWrittenOtherwiseLowerLikeTheirFor(t *testing.T) {
	want := opcodesOfLoops(t, "void kernel(int n, int a[n]) { for (int i = 0; i < n; i++) a[i] = 2 * a[i]; }")
	require.NotEmpty(t, want)
	for _, text := range []string{
		"void kernel(int n, int a[n]) { int i = 0; top: if (i < n) { a[i] = 2 * a[i]; i++; goto top; } }",
		"void kernel(int n, int a[n]) { int i = 0; goto test; body: a[i] = 2 * a[i]; i++; test: if (i < n) goto body; }",
		twoFunctions + `static void apply(int n, int *a, int (*f)(int)) { for (int i = 0; i < n; i++) a[i] = f(a[i]); }
			void kernel(int n, int a[n]) { apply(n, a, 1 ? twice : negated); }`,
		twoFunctions + `static const struct { int (*f)(int); } table[] = {{negated}, {twice}};
			void kernel(int n, int a[n]) { for (int i = 0; i < n; i++) a[i] = table[1].f(a[i]); }`,
		`#include <stdarg.h>
			static int times(int k, ...) { va_list list; va_start(list, k); return k * va_arg(list, int); }
			void kernel(int n, int a[n]) { for (int i = 0; i < n; i++) a[i] = times(2, a[i], 1.5); }`,
	} {
		assert.Equal(t, want, opcodesOfLoops(t, text), text)
	}
}

func TestFunctionsInDataAndInOtherFiles(t *testing.T) {
	outside.Need(t, "gcc")
	k, err := frontend.Compile([]frontend.Source{
		{Name: "k.c", Text: `typedef int (*function)(int);
			static int twice(int x) { return x + x + 1; }
			extern const function table[2];
			function last = twice;
			struct stage { function f; int gain; };
			function kernel(int a[8], function f, struct stage s[8]) {
			  for (int i = 0; i < 8; i++) { a[i] = f(last(s[i].f(a[i]))); last = s[i].f = table[a[i] >> 4 & 1]; }
			  return twice;
			}`},
		{Name: "table.c", Text: twoFunctions + "int (*const table[2])(int) = {twice, negated};"},
	}, frontend.Options{})
	require.NoError(t, err)
	in := kerneltest.Inputs(t, k)
	out := checkLowering(t, k, in)
	verdict, err := native.CompareCompiled(t.Context(), k, in, out, 0)
	require.NoError(t, err)
	assert.Equal(t, native.Verdict{}, verdict)
	assert.Contains(t, string(out.JSON()), `"return": "twice@k.c"`)
	_, err = k.C()
	assert.ErrorContains(t, err, "f points to a function")
}

func TestACallThroughNoFunctionIsAFault(t *testing.T) {
	for _, pointer := range []string{"0", "(int (*)(int))other", "(int (*)(int))12L"} {
		k := kerneltest.Compile(t, twoFunctions+"void other(void) {}\nint kernel(void) { int (*f)(int) = twice; f = "+pointer+";\nreturn f(1); }")
		_, err := k.Run(t.Context(), kerneltest.Inputs(t, k))
		assert.ErrorContains(t, err, "k.c:5:1: this calls through a pointer that is null, or points to no function of its type")
	}
}

func TestAWrongArgumentOrLabelIsAFault(t *testing.T) {
	const first = "#include <stdarg.h>\nint first(int n, ...) { va_list list; va_start(list, n); return va_arg(list, int); }\n"
	for text, message := range map[string]string{
		first + "int kernel(void) { return first(0); }":                         "va_arg reads an argument",
		first + "int kernel(void) { return first(1, 2.0); }":                    "va_arg reads an argument",
		"\nint kernel(void) { void *p = &&end; goto *(p + 1); end: return 0; }": "this jumps to no label",
	} {
		k := kerneltest.Compile(t, text)
		in, err := k.Inputs(t.Context(), 1, frontend.Given{})
		if err == nil {
			_, err = k.Run(t.Context(), in)
		}
		assert.ErrorContains(t, err, "k.c:2:", text)
		assert.ErrorContains(t, err, message, text)
	}
}

func TestConstantTablesOfPointersAreReadInWordsOf32Bits(t *testing.T) {
	for _, text := range []string{
		twoFunctions + "static int (*const table[])(int) = {twice, negated}; void kernel(short a[16]) { for (int i = 0; i < 16; i++) a[i] = table[a[i] & 1](i); }",
		"void kernel(int a[16]) { static void *const to[] = {&&p, &&q}; for (int i = 0; i < 16; i++) { goto *to[a[i] & 1]; p: a[i]++; q:; } }",
		`static const char *const words[3] = {"one", "two"}; void kernel(int a[16]) { for (int i = 0; i < 16; i++) a[i] = words[a[i] & 1][i & 3]; }`,
	} {
		written := kerneltest.Compile(t, text)
		k, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		require.NoError(t, err)
		k.Program().Kernel().Body.Inspect(func(e ir.Expr) {
			if load, ok := e.(*ir.Load); ok {
				assert.LessOrEqual(t, load.Array.Scalar.Bits(), 32, text)
			}
		})
		in := kerneltest.Inputs(t, written)
		want, got := kerneltest.Run(t, written, in), kerneltest.Run(t, k, in)
		assert.Nil(t, got.Difference(want), text)
	}
}
