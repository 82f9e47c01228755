package frontend_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/files/textfile"
)

// numbered joins n copies of a format, which gets the copy's number and the next.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

func nested(n int, opening, inside, closing string) string {
	return strings.Repeat(opening, n) + inside + strings.Repeat(closing, n)
}

// inKernel puts statements on line 2 of a kernel.
func inKernel(statements string) string {
	return "int kernel(int x) {\n" + statements + "\nreturn x; }\n"
}

// compileFiles writes files to a folder with a space in its name, and compiles k.c among them.
func compileFiles(t *testing.T, files map[string]string) (*frontend.Kernel, error) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "my kernels")
	require.NoError(t, os.Mkdir(folder, 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return frontend.Compile(readSource(t, filepath.Join(folder, "k.c")), frontend.Options{})
}

func TestSourcePastALimitIsRefusedWithItsPlace(t *testing.T) {
	const brackets, long = "k.c:2: brackets are nested deeper than the limit of 256", "k.c:2: this statement is longer than the limit of 20000 tokens"
	const squares = ": the statements up to here are too long"
	const macros = ": expanding the macros up to here takes more than the limit"
	for name, c := range map[string]struct{ text, message string }{
		"parentheses":  {inKernel("x = " + nested(300, "(", "x", ")") + ";"), brackets},
		"blocks":       {inKernel(nested(300, "{", "", "}")), brackets},
		"initialisers": {inKernel("int a[1] = " + nested(300, "{", "1", "}") + ";"), brackets},
		"from macros":  {"#define P(x) ((((((((x))))))))\n" + "int y = " + nested(40, "P(", "1", ")") + ";", brackets},
		"unary":        {inKernel("x = " + strings.Repeat("!", 21000) + "x;"), long},
		"sum":          {inKernel("x = " + strings.Repeat("x + ", 11000) + "x;"), long},
		"else if":      {inKernel(strings.Repeat("if (x) { x--, x--; } else ", 3000) + ";"), long},
		"long ones":    {inKernel(strings.Repeat("x = "+strings.Repeat("-~", 4000)+"x;", 10)), "k.c:2" + squares},
		"in parts":     {inKernel(strings.Repeat("x = "+strings.Repeat("(x) + (int){1} + ", 1500)+"x;", 10)), "k.c:2" + squares},
		"pointers":     {inKernel("int " + strings.Repeat("*", 21000) + "p;"), long},
		"#if":          {nested(300, "#if 1\n", "", "#endif\n"), "k.c:257: #if is nested deeper than the limit of 256"},
		"directive":    {"\n#if " + nested(11000, "(", "1", ")") + "\n#endif", "k.c:2: this directive is longer than the limit"},
		"macros":       {"#define M0 x++;\n" + numbered(40, "#define M%[2]d M%[1]d M%[1]d\n") + inKernel("M40"), "k.c:43: here the source passes the limit"},
		"empty macros": {"#define M0\n" + numbered(40, "#define M%[2]d M%[1]d M%[1]d\n") + inKernel("M40"), "k.c:43" + macros},
		"tokens":       {inKernel(strings.Repeat(";", 2_100_000)), "k.c:2: here the source passes the limit of 1000000 tokens"},
		"bytes":        {strings.Repeat(" ", 17<<20), "k.c: the source is larger than the limit of 16 MB"},
		"typedefs":     {"typedef int t0;\n" + numbered(300, "typedef t%d t%d[1];\n"), "k.c:258:14: this type is nested deeper than the limit of 256"},
		"structs":      {"typedef int s0;\n" + numbered(40, "typedef struct { s%d a, b; } s%d;\n"), "k.c:14:30: this type has more than the limit of 4096 leaf fields"},
		"faults":       {numbered(5000, "int f%d(void) { unknown y = %d; }\n") + inKernel(""), "faults before this one were passed over, which is the limit"},
		"IR":           {"cgramap-ir 1\nfunc kernel(x i32) () {\nx = " + nested(60000, "cast.i32(", "x", ")") + "}", "this is nested deeper than the limit of 50000"},
		"IR's bytes":   {"cgramap-ir 1" + strings.Repeat(" ", 64<<20), "k.c: the IR is larger than the limit of 64 MB"},
		"IR's tokens":  {"cgramap-ir 1\n\n" + strings.Repeat(",", 8_100_000), "k.c:3: here the IR passes the limit of 8000000 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := frontend.Compile(source(c.text), frontend.Options{})
			require.ErrorContains(t, err, c.message)
		})
	}
}

func TestLongSourceThatIsNotDeepIsAcceptedAndStored(t *testing.T) {
	for _, text := range []string{
		"const int t[][2] = {" + strings.Repeat("{1, -2},\n", 8000) + "};" + inKernel("x = t[x][1];"),
		inKernel(strings.Repeat("if (x) { x--; } ", 4000)),
		inKernel(strings.Repeat(strings.Repeat("if (x == 1) x = 2; else ", 1000)+";", 6)),
	} {
		_, err := frontend.ParseIR("k.ir", compile(t, text).IR())
		require.NoError(t, err)
	}
}

func TestIncludesPastALimitAreRefusedWithTheirPlace(t *testing.T) {
	bomb := map[string]string{"k.c": `#include "0.h"`, "40.h": ""}
	for i := range 40 {
		bomb[fmt.Sprint(i, ".h")] = strings.Repeat(fmt.Sprintf("#include \"%d.h\"\n", i+1), 2)
	}
	for message, files := range map[string]map[string]string{
		"a.h:2: #include is nested deeper than the limit of 200":        {"k.c": `#include "a.h"`, "a.h": "\n#include \"a.h\"\n#include \"a.h\""},
		"k.c:16: the source is larger than the limit of 16 MB":          {"k.c": strings.Repeat("#include \"a.h\"\n", 99), "a.h": strings.Repeat(" ", 1<<20)},
		"headers are included more often than the limit of 10000 times": bomb,
	} {
		_, err := compileFiles(t, files)
		require.ErrorContains(t, err, message)
	}
}

func TestAHeaderThatIsTooLargeIsNotTakenAsMissing(t *testing.T) {
	header := filepath.Join(t.TempDir(), "a.h")
	require.NoError(t, os.WriteFile(header, nil, 0o600))
	require.NoError(t, os.Truncate(header, textfile.MaxBytes+1))
	_, err := frontend.Compile(source("#include <a.h>\n"+inKernel("")), frontend.Options{IncludeDirs: []string{filepath.Dir(header)}})
	require.ErrorContains(t, err, "a.h: the file is larger than the limit")
}

func run(ctx context.Context, k *frontend.Kernel, given frontend.Given) error {
	in, err := k.Inputs(ctx, 1, given)
	if err == nil {
		_, err = k.Run(ctx, in)
	}
	return err
}

func TestArraysPastTheLimitAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		"void kernel(int a[100000][100000]) {}":              "k.c:1:6: a has more than the limit of 10000000 elements",
		"void kernel(int a[9000000], int b[9000000]) {}":     "k.c:1:6: with b, the arrays hold more than the limit of 10000000 elements",
		inKernel("int a[9000000], b[9000000]; a[x] = b[x];"): "the arrays hold more than the limit of 10000000 elements",
	} {
		require.ErrorContains(t, run(t.Context(), compile(t, text), frontend.Given{}), message)
	}
}

func TestArraysAtTheLimitRun(t *testing.T) {
	require.NoError(t, run(t.Context(), compile(t, "int kernel(char a[10000000], int x) { return a[9999999] + x; }"), frontend.Given{}))
}

func TestDataPastALimitIsRefused(t *testing.T) {
	k := compile(t, "void kernel(int *a) {}")
	for message, text := range map[string]string{
		"d:2: this is nested deeper than the limit of 10000":       "{\"a\":\n" + nested(20000, "[", "", "]") + "}",
		"d: the data has more than the limit of 10000000 elements": `{"a": [` + strings.Repeat("0,", 10_000_000) + "0]}",
	} {
		require.ErrorContains(t, run(t.Context(), k, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}}), message)
	}
}

func TestAKernelThatNeverEndsIsStoppedAtItsLine(t *testing.T) {
	for _, text := range []string{
		inKernel("for (;;) x++;"),
		"int kernel(int *a) { int i = 0;\nwhile (1) a[i++ & 7]++; }",
		"int kernel(int x) { if (x < -90) return 1;\nreturn kernel(x - 1) + kernel(x - 2); }",
	} {
		err := run(t.Context(), compile(t, text), frontend.Given{MaxSteps: 100_000})
		require.Regexp(t, `(?s)^k.c:2:\d+: the run is still here after the limit of 100000 steps.*MaxSteps`, err)
	}
}

func TestMaxStepsRaisesTheLimit(t *testing.T) {
	k := compile(t, inKernel("for (int i = 0; i < 10000; i++) x += i;"))
	require.ErrorContains(t, run(t.Context(), k, frontend.Given{MaxSteps: 10_000}), "still here")
	require.NoError(t, run(t.Context(), k, frontend.Given{MaxSteps: 100_000}))
	require.ErrorContains(t, run(t.Context(), k, frontend.Given{MaxSteps: -1}), "must be positive")
}

func TestARecursionWithoutEndIsStoppedBeforeItFillsMemory(t *testing.T) {
	err := run(t.Context(), compile(t, inKernel("x += kernel(x);")), frontend.Given{})
	require.ErrorContains(t, err, "k.c:2:1: calls are nested more than 100000 deep")
	err = run(t.Context(), compile(t, inKernel(nested(200, "if (x) { x |= 1;", "x += kernel(x);", "}"))), frontend.Given{})
	require.Regexp(t, `k.c:2:\d+: calls are nested more than \d{4} deep`, err)
}

func TestACancelledRunStopsWithTheCause(t *testing.T) {
	k, cause := compile(t, inKernel("while (x != 1) x |= 2;")), errors.New("enough")
	in := inputs(t, k, "x=1")
	ctx, cancel := context.WithCancelCause(t.Context())
	go cancel(cause)
	require.ErrorIs(t, run(ctx, k, frontend.Given{Values: []string{"x=0"}, MaxSteps: 1 << 62}), cause)
	_, err := k.Run(ctx, in)
	require.ErrorIs(t, err, cause)
}
