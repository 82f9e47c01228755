package data_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

const takesData = "struct s { short x; float v[2]; }; void kernel(int n, _Bool b, struct s *p, long m[2][2]) { p->x += n; }"

func withJSON(t *testing.T, text string) (*data.Set, error) {
	t.Helper()
	return kerneltest.Compile(t, takesData).Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}})
}

func TestJSONMayBeSavedAndSpelledInAnyWay(t *testing.T) {
	const text = "{\"n\": 30, \"b\": 1,\n\"p\": [{\"x\": -1, \"v\": [0.5, \"inf\"]}],\n\"m\": [[1, 2], [3, 9223372036854775807]]}\n"
	clean, err := withJSON(t, text)
	require.NoError(t, err)
	require.Equal(t, []opgraph.Word{1, 2, 3, 1<<63 - 1}, kerneltest.Leaf(t, clean, "m").Words)
	variants := kerneltest.Saved(text, "")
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

func TestBadAddressesAreRefusedWithTheirCause(t *testing.T) {
	k := kerneltest.Compile(t, "void kernel(int n, int *a, int *b, float *f, int m[2][2]) { *a = *b + *f + m[1][1] + n; }")
	for data, cause := range map[string]string{
		`{"a": "&c[0]"}`:                "no parameter, global or leaf field named c",
		`{"a": "&b[-1]"}`:               "not an address",
		`{"a": "&f[0]"}`:                "f holds f32 and a holds i32",
		`{"a": "&n"}`:                   "passed by value",
		`{"n": "&a[0]"}`:                "only a pointer",
		`{"a": "&b[0][0]"}`:             "too many subscripts",
		`{"a": "&m[0][3]"}`:             "that dimension has 2 elements",
		`{"a": "&b[0]", "b": "&a[0]"}`:  "in a circle",
		`{"a": "&b[3]", "b": [1]}`:      "element 3 of b, which has 1 element",
		`{"a": "&b[0]", "a": "&b[1]"}`:  "given twice",
		`{"a": "&b[99999999]", "n": 1}`: "limit",
	} {
		_, err := kerneltest.FromJSON(t, k, data)
		assert.ErrorContains(t, err, cause, data)
	}
}

func TestAnIntegerArgumentIsReadExactly(t *testing.T) {
	k := kerneltest.Compile(t, "long kernel(long n) { return n; }")
	require.Equal(t, []opgraph.Word{1e18}, kerneltest.Leaf(t, kerneltest.Inputs(t, k, "n=1e18"), "n").Words)
	_, err := k.Inputs(t.Context(), 1, frontend.Given{Values: []string{"n=4503599627370497.5"}})
	require.ErrorContains(t, err, "not a value of type i64")
}

func TestAFieldBehindAPointerCanBeSetAlone(t *testing.T) {
	k := kerneltest.Compile(t, "struct c { int n, by; }; void kernel(const struct c *c, int *a) { for (int i = 0; i < c->n; i++) a[i] += c->by; }")
	assert.Equal(t, []int{5}, kerneltest.Leaf(t, kerneltest.Inputs(t, k, "c.n=5"), "a").Extents)
}

func TestDataPastALimitIsRefused(t *testing.T) {
	k := kerneltest.Compile(t, "void kernel(long *a) {}")
	for message, text := range map[string]string{
		"d:2: this is nested deeper than the limit of 10000": "{\"a\":\n" + kerneltest.Nested(20000, "[", "", "]") + "}",
		"d: the data takes more than the limit of 80 MB":     `{"a": [` + strings.Repeat("0,", 10_000_000) + "0]}",
	} {
		require.ErrorContains(t, kerneltest.Try(t.Context(), k, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}}), message)
	}
}
