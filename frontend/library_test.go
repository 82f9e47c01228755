package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

func TestTheLibraryAgreesWithGlibc(t *testing.T) {
	b := newBatch(t)
	eachCase(t, "testdata/library.txtar", func(t *testing.T, name, text string) { b.checkAgainstGCC(t, text, toleranceOf(name)) })
}

func TestAFaultInTheLibraryNamesTheCall(t *testing.T) {
	for _, call := range []string{"strlen(s)", "strcpy(s, \"longer\") == s", "strspn(s, s)", "div(1, s[0] - 'a').rem"} {
		k := kerneltest.Compile(t, "#include <stdlib.h>\n#include <string.h>\nint kernel(void) {\n  char s[3] = \"abc\";\n  return "+call+";\n}")
		in, err := k.Inputs(t.Context(), 1, frontend.Given{})
		if err == nil {
			_, err = k.Run(t.Context(), in)
		}
		require.ErrorContains(t, err, "k.c:5:", call)
	}
}

func TestAUsersDefinitionWinsOverTheLibrarys(t *testing.T) {
	const caller = "#include <string.h>\nint kernel(void) { char s[] = \"abc\"; return strlen(s) + 100 * strspn(s, \"ab\"); }\n"
	own := frontend.Source{Name: "own.c", Text: "unsigned long strlen(const char *s) { return s[0] - 90; }"}
	module, err := frontend.Compile([]frontend.Source{own}, frontend.Options{Module: true})
	require.NoError(t, err)
	for _, sources := range [][]frontend.Source{
		{{Name: "k.c", Text: caller + own.Text}}, {{Name: "k.c", Text: caller}, own}, {{Name: "k.c", Text: caller}, {Name: "own.ir", Text: module.IR()}},
	} {
		k, err := frontend.Compile(sources, frontend.Options{})
		require.NoError(t, err)
		require.Equal(t, []opgraph.Word{207}, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k)), "return").Words)
	}
}

func TestAllFilesShareOneSequenceOfRand(t *testing.T) {
	other := frontend.Source{Name: "other.c", Text: "int rand(void);\nint skip(void) { return rand(); }"}
	k, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: "int rand(void), skip(void);\nint kernel(void) { skip(); return rand(); }"}, other}, frontend.Options{})
	require.NoError(t, err)
	require.Equal(t, []opgraph.Word{846930886}, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k)), "return").Words)
	_, err = frontend.Compile([]frontend.Source{other}, frontend.Options{Module: true})
	require.ErrorContains(t, err, "other.c:2:")
}

func TestATimerThatReachesAResultIsRefused(t *testing.T) {
	for use, message := range map[string]string{
		"return t;":                    "reaches what kernel returns",
		"g = t > 0;":                   "reaches g, which is a result",
		"a[t & 1] = 1;":                "reaches a,",
		"if (t & 1) a[0] = 1;":         "reaches a,",
		"put(a, t);":                   "reaches a,",
		"srand(t); a[0] = rand();":     "reaches a,",
		"int b[1]; put(b, t); g = *b;": "reaches g,",
		"while (t--) {}":               "decides what the kernel does at k.c:7",
		"if (t) put(a, 1);":            "decides what",
		"put(a + (t & 1), 1);":         "decides what",
		"if (t) return 0; g = 1;":      "reaches what kernel returns",
	} {
		_, err := frontend.Compile(kerneltest.Source("#include <stdlib.h>\n#include <time.h>\nint g;\nstatic void put(int *p, int x) { *p = x; }\n"+
			"int kernel(int a[2]) {\n  int t = clock();\n  "+use+"\n  return 0;\n}"), frontend.Options{Func: "kernel"})
		require.ErrorContains(t, err, "k.c:6:", use)
		require.ErrorContains(t, err, "the value of this timer "+message, use)
	}
}

func TestWhatTheLibraryLacksIsRefusedWithItsReason(t *testing.T) {
	for use, reason := range map[string]string{
		"fesetround(FE_UPWARD);":           "always rounds to the nearest",
		"x = cabs(x);":                     "no complex type",
		"x = I * I;":                       "_Complex",
		"x = sqrtl(x);":                    "no long double",
		"jmp_buf to; x = setjmp(to);":      "no stack to unwind",
		"x = getchar();":                   "no files",
		"x = puts(\"\");":                  "has no result",
		"x = sqrt(x); if (errno) x = 100;": "reads errno, which sqrt does not set",
	} {
		headers := "#include <complex.h>\n#include <errno.h>\n#include <fenv.h>\n#include <math.h>\n#include <setjmp.h>\n"
		_, err := frontend.Compile(kerneltest.Source(headers+kerneltest.Around(use)), frontend.Options{})
		require.ErrorContains(t, err, reason, use)
	}
}
