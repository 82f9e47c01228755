package cfront_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/files/textfile"
	"cgramap/internal/testkit/kerneltest"
)

// numbered joins n copies of a format, which gets the copy's number and the next.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

// compileFiles writes files to a folder with a space in its name, and compiles k.c among them.
func compileFiles(t *testing.T, files map[string]string) (*frontend.Kernel, error) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "my kernels")
	require.NoError(t, os.Mkdir(folder, 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return frontend.Compile(kerneltest.ReadSource(t, filepath.Join(folder, "k.c")), frontend.Options{})
}

func TestSourcePastALimitIsRefusedWithItsPlace(t *testing.T) {
	const brackets, long = "k.c:2: brackets are nested deeper than the limit of 256", "k.c:2: this statement is longer than the limit of 20000 tokens"
	const squares = ": the statements up to here are too long"
	const macros = ": expanding the macros up to here takes more than the limit"
	for name, c := range map[string]struct{ text, message string }{
		"parentheses":  {kerneltest.Around("x = " + kerneltest.Nested(300, "(", "x", ")") + ";"), brackets},
		"blocks":       {kerneltest.Around(kerneltest.Nested(300, "{", "", "}")), brackets},
		"initialisers": {kerneltest.Around("int a[1] = " + kerneltest.Nested(300, "{", "1", "}") + ";"), brackets},
		"from macros":  {"#define P(x) ((((((((x))))))))\n" + "int y = " + kerneltest.Nested(40, "P(", "1", ")") + ";", brackets},
		"unary":        {kerneltest.Around("x = " + strings.Repeat("!", 21000) + "x;"), long},
		"sum":          {kerneltest.Around("x = " + strings.Repeat("x + ", 11000) + "x;"), long},
		"else if":      {kerneltest.Around(strings.Repeat("if (x) { x--, x--; } else ", 3000) + ";"), long},
		"long ones":    {kerneltest.Around(strings.Repeat("x = "+strings.Repeat("-~", 4000)+"x;", 10)), "k.c:2" + squares},
		"in parts":     {kerneltest.Around(strings.Repeat("x = "+strings.Repeat("(x) + (int){1} + ", 1500)+"x;", 10)), "k.c:2" + squares},
		"pointers":     {kerneltest.Around("int " + strings.Repeat("*", 21000) + "p;"), long},
		"#if":          {kerneltest.Nested(300, "#if 1\n", "", "#endif\n"), "k.c:257: #if is nested deeper than the limit of 256"},
		"directive":    {"\n#if " + kerneltest.Nested(11000, "(", "1", ")") + "\n#endif", "k.c:2: this directive is longer than the limit"},
		"macros":       {"#define M0 x++;\n" + numbered(40, "#define M%[2]d M%[1]d M%[1]d\n") + kerneltest.Around("M40"), "k.c:43: here the source passes the limit"},
		"empty macros": {"#define M0\n" + numbered(40, "#define M%[2]d M%[1]d M%[1]d\n") + kerneltest.Around("M40"), "k.c:43" + macros},
		"tokens":       {kerneltest.Around(strings.Repeat(";", 2_100_000)), "k.c:2: here the source passes the limit of 1000000 tokens"},
		"bytes":        {strings.Repeat(" ", 17<<20), "k.c: the source is larger than the limit of 16 MB"},
		"typedefs":     {"typedef int t0;\n" + numbered(300, "typedef t%d t%d[1];\n"), "k.c:258:14: this type is nested deeper than the limit of 256"},
		"structs":      {"typedef int s0;\n" + numbered(40, "typedef struct { s%d a, b; } s%d;\n"), "k.c:14:30: this type has more than the limit of 4096 leaf fields"},
		"faults":       {numbered(5000, "int f%d(void) { unknown y = %d; }\n") + kerneltest.Around(""), "faults before this one were passed over, which is the limit"},
		"IR":           {"cgramap-ir 1\nfunc kernel(x i32) () {\nx = " + kerneltest.Nested(60000, "cast.i32(", "x", ")") + "}", "this is nested deeper than the limit of 50000"},
		"IR's bytes":   {"cgramap-ir 1" + strings.Repeat(" ", 64<<20), "k.c: the IR is larger than the limit of 64 MB"},
		"IR's tokens":  {"cgramap-ir 1\n\n" + strings.Repeat(",", 8_100_000), "k.c:3: here the IR passes the limit of 8000000 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := frontend.Compile(kerneltest.Source(c.text), frontend.Options{})
			require.ErrorContains(t, err, c.message)
		})
	}
}

func TestLongSourceThatIsNotDeepIsAcceptedAndStored(t *testing.T) {
	for _, text := range []string{
		"const int t[][2] = {" + strings.Repeat("{1, -2},\n", 8000) + "};" + kerneltest.Around("x = t[x][1];"),
		kerneltest.Around(strings.Repeat("if (x) { x--; } ", 4000)),
		kerneltest.Around(strings.Repeat(strings.Repeat("if (x == 1) x = 2; else ", 1000)+";", 6)),
	} {
		_, err := frontend.ParseIR("k.ir", kerneltest.Compile(t, text).IR())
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
	_, err := frontend.Compile(kerneltest.Source("#include <a.h>\n"+kerneltest.Around("")), frontend.Options{IncludeDirs: []string{filepath.Dir(header)}})
	require.ErrorContains(t, err, "a.h: the file is larger than the limit")
}
