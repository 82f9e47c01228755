package frontend_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/poly/cloog"
	"cgramap/internal/testkit/gcctest"
	"cgramap/opgraph"
)

// saved returns a text as editors save it. Comment is how one starts, where the format has any.
func saved(text, comment string) map[string]string {
	utf16 := "\xff\xfe"
	for _, c := range []byte(text) {
		utf16 += string([]byte{c, 0})
	}
	ways := map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"byte-order mark": "\ufeff" + text, "UTF-16": utf16, "no final newline": strings.TrimRight(text, "\n"),
		"tabs": strings.ReplaceAll(text, " ", "\t"), "trailing spaces": strings.ReplaceAll(text, "\n", " \t\n"), "blank lines": "\n\n" + text + "\n\n",
	}
	if comment != "" {
		ways["Latin-1"] = comment + " caf\xe9 isn't \xff\n" + text + comment + " \xe9"
	}
	return ways
}

var positions = regexp.MustCompile(` @("[^"]*")?\d+:\d+`)

func withoutPositions(k *frontend.Kernel) string { return positions.ReplaceAllString(k.IR(), "") }

func TestCAndItsHeadersMayBeSavedInAnyWay(t *testing.T) {
	const header = "#pragma once\n#define N \\\n\\\n  8\n#define BY(x) \\\n  (x * \\\n 2)\nstruct p { int x; };\n"
	const text = "#include \"a.h\"\n#include \"a.h\"\nvoid kernel(struct p a[N]) {\n#pragma unroll \\\n  BY(2)\n" +
		"  for (int i = 0; i < N; i++) // it's \\\n  continued\n    a[i].x = BY(i);\n}\n"
	clean, err := compileFiles(t, map[string]string{"k.c": text, "a.h": header})
	require.NoError(t, err)
	require.Regexp(t, `a\[8\].x i32(.|\n)*pragma "unroll \(4\)" @4:9\n.*\n? +loop `, clean.IR())
	for way, variant := range saved(text, "//") {
		k, err := compileFiles(t, map[string]string{"k.c": variant, "a.h": saved(header, "//")[way]})
		require.NoError(t, err, way)
		require.Equal(t, withoutPositions(clean), regexp.MustCompile(`line\d+`).ReplaceAllString(withoutPositions(k), "line6"), way)
	}
}

func TestIRMayBeSavedInAnyWay(t *testing.T) {
	text := compile(t, "float kernel(float a[4]) { float s = 0; for (int i = 0; i < 4; i++) s += a[i]; return s; }").IR()
	for way, variant := range saved(text, "#") {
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
	for way, variant := range saved(text, "#") {
		got, err := cloog.Scan("", variant, cloog.ScanOptions{})
		require.NoError(t, err, way)
		require.Equal(t, clean, got, way)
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
		require.EqualValues(t, 7, leafOf(t, cpuRun(t, k, inputs(t, k)), "return").Words[0], text)
	}
}

func TestWhatCCWouldPassOverOrNotPlaceIsAFault(t *testing.T) {
	for text, message := range map[string]string{
		"\n#defne N 3\n" + inKernel(""):  "k.c:2:2: there is no directive named defne",
		inKernel("x = 'a;"):              "k.c:2:5: ",
		inKernel("x = 1e999;"):           "k.c:1:19: in what starts here, the number 1e999 is malformed or out of range",
		"\n" + inKernel("1++;"):          "k.c:2:19: in what starts here, the C parser finds a fault",
		"\nint *":                        "k.c:2: the file ends too early",
		"int kernel(int x) {\nreturn x;": "k.c:2: the file ends too early",
		"int *\n#include x":              "k.c:2:2: #include takes",
		"char s[] = \"a\\":               "k.c:",
		"#include <a\\":                  "k.c:",
	} {
		_, err := frontend.Compile(source(text), frontend.Options{})
		require.ErrorContains(t, err, message)
	}
}

func TestAFaultWithoutAPlaceIsIgnoredOutsideTheKernel(t *testing.T) {
	require.Equal(t, "kernel", compile(t, "double f(void) { return 1e999; }\n"+inKernel("")+"void g(void) { 1++; }").Name())
}

func TestAFileCutAnywhereIsCompiledOrRefused(t *testing.T) {
	const text = "#define F(x) x\nstruct s { int *const p[2]; };\nint kernel(int *restrict a, int b[const 2]) { return F(*(int *)a) + \"s\"[0]; }"
	for length := range len(text) {
		_, err := frontend.Compile(source(text[:length]), frontend.Options{})
		require.ErrorContains(t, err, "k.c", text[:length])
	}
	compile(t, text)
}

func TestIRWhoseFieldsMakeNoStructIsRefused(t *testing.T) {
	for _, params := range []string{"p[2].x i32, p[3].y i32", "p[2].x i32, p.y i32", "p i32, p.x[2] i32", "p.x[2] i32, p i32", "p i32, p[2] i32", "p.x i32, q i32, p.y i32"} {
		_, err := frontend.ParseIR("k.ir", "cgramap-ir 1\nentry f\nfunc f("+params+") () {}")
		require.ErrorContains(t, err, "make no struct", params)
	}
}

func TestAPragmaOperatorCountsAnywhere(t *testing.T) {
	k := compile(t, "#define TWICE _Pragma(\"unroll 2\")\nvoid other(void) {\nTWICE unknown x; }\n"+inKernel("x++;\nTWICE for (int i = 0; i < 8; i++) x += i;"))
	require.Regexp(t, `pragma "unroll 2" @6:1\n +loop `, k.IR())
	k = compile(t, "#define EACH(i) _Pragma(\"unroll 2\") for (int i = 0; i < 8; i++)\nint kernel(int x) { while (x < 0) x++; EACH(i) x += i; return x; }")
	require.Regexp(t, `(?s)loop .*pragma "unroll 2" @2:40\n +loop `, k.IR())
}

const takesData = "struct s { short x; float v[2]; }; void kernel(int n, _Bool b, struct s *p, long m[2][2]) { p->x += n; }"

func withJSON(t *testing.T, text string) (*data.Set, error) {
	t.Helper()
	return compile(t, takesData).Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}})
}

func TestJSONMayBeSavedAndSpelledInAnyWay(t *testing.T) {
	const text = "{\"n\": 30, \"b\": 1,\n\"p\": [{\"x\": -1, \"v\": [0.5, \"inf\"]}],\n\"m\": [[1, 2], [3, 9223372036854775807]]}\n"
	clean, err := withJSON(t, text)
	require.NoError(t, err)
	require.Equal(t, []opgraph.Word{1, 2, 3, 1<<63 - 1}, leafOf(t, clean, "m").Words)
	variants := saved(text, "")
	for _, change := range [][2]string{
		{"30", `"30"`}, {"30", "3e1"}, {"30", "30.0"}, {`"b": 1`, `"b": true`}, {`"b": 1`, `"b": "TRUE"`}, {`"inf"`, `"Infinity"`}, {`"n"`, `"\u006e"`},
		{`[{"x": -1, "v": [0.5, "inf"]}]`, `{"v":[5E-1,"inf"],"x":-1}`}, {`"b"`, `"return": {"]": ["\"}"]}, "cgramap_version": 1, "b"`},
	} {
		variants[change[1]] = strings.Replace(text, change[0], change[1], 1)
	}
	for way, variant := range variants {
		got, err := withJSON(t, variant)
		require.NoError(t, err, way)
		require.Equal(t, gcctest.Leaves(clean), gcctest.Leaves(got), way)
	}
}

func TestFaultsInJSONNameTheirLineAndCause(t *testing.T) {
	for members, message := range map[string]string{
		`"n": 1, "n": 2`:                   "d:2: n is given twice",
		`"n": 1,`:                          "no comma after the last item",
		`// caf` + "\xe9":                  "JSON has no comments",
		`"n": NaN`:                         `write "nan"`,
		`"n": 1.5`:                         `d:2: n: "1.5" is not a value of type i32`,
		`"n": null`:                        "d:2: n should be a number",
		`"n": {}`:                          "d:2: n should be a number",
		`"b": 2`:                           "not a value of type bool",
		`"N": 1`:                           `did you mean "n"?`,
		`"p.x": 1`:                         `d:2: the key "p.x" is a path`,
		`"p": [1]`:                         "d:2: p holds structs",
		`"p": [{"x": 1}, {}]`:              "d:2: p[1] should be an object with the field x",
		`"p": [{}, {"x": 1}]`:              "d:2: p[1].x is given, but the objects before it lack the field x",
		`"p": [{"v": [1, 2]}, {"v": [1]}]`: "d:2: p[1].v has 1 elements, but the lists before it have 2",
		`"m": [1, 2, 3, 4]`:                "d:2: m[0] should be a list",
		`"m": [[1, 2], [3, 4], [5, 6]]`:    "m has the shape [3 2]",
	} {
		_, err := withJSON(t, "{\n"+members+"}")
		require.ErrorContains(t, err, message)
	}
	for _, text := range []string{"", "null", "[]"} {
		_, err := withJSON(t, text)
		require.ErrorContains(t, err, "the data is one JSON object")
	}
}

func numPyFile(version byte, header, elements string) []byte {
	file := binary.LittleEndian.AppendUint16([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, uint16(len(header)))
	if version > 1 {
		file = append(file, 0, 0)
	}
	return append(file, header+elements...)
}

func TestNumPyFilesOfEveryWriterGiveOneArray(t *testing.T) {
	const header, elements = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }   \n", "\x01\x00\x02\x00\x03\x00\r\n\x05\x00\xfe\xff"
	k := compile(t, "void kernel(short *a) {}")
	read := func(contents []byte) (*data.Set, error) {
		return k.Inputs(t.Context(), 1, frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "a.npy", Contents: contents}}})
	}
	changed := func(old, with string) string { return strings.Replace(header, old, with, 1) }
	for name, file := range map[string][]byte{
		"version 1": numPyFile(1, header, elements), "version 2": numPyFile(2, header, elements), "version 3": numPyFile(3, header, elements),
		"big-endian":    numPyFile(1, changed("<", ">"), "\x00\x01\x00\x02\x00\x03\n\r\x00\x05\xff\xfe"),
		"Fortran":       numPyFile(1, changed("False", "True"), "\x01\x00\r\n\x02\x00\x05\x00\x03\x00\xfe\xff"),
		"no last comma": numPyFile(1, changed(", }", "}"), elements),
		"Python 2":      numPyFile(1, changed("2, 3", "2L, 3L"), elements),
		"reordered":     numPyFile(1, `{"shape":(2,3),"fortran_order":False,"descr":"<i2"}`, elements),
	} {
		in, err := read(file)
		require.NoError(t, err, name)
		require.Equal(t, []opgraph.Word{1, 2, 3, 0x0a0d, 5, 1<<64 - 2}, leafOf(t, in, "a").Words, name)
	}
	for message, file := range map[string][]byte{
		"as numpy.savez writes":             []byte("PK\x03\x04"),
		"its header is too long":            []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		"version 4":                         numPyFile(4, header, elements),
		"lacks a simple type":               numPyFile(1, changed("'<i2'", "[('x', '<i2')]"), elements),
		`.astype("int16")`:                  numPyFile(1, changed("i2", "i8"), elements),
		"more than the limit of 10000000 e": numPyFile(1, changed("2, 3", "4294967296, 4294967296"), elements),
	} {
		_, err := read(file)
		require.ErrorContains(t, err, message)
	}
}
