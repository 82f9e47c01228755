package data_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
)

const takesOverlays = `
struct flags { unsigned low : 3; int delta : 7; _Bool on : 1; };
union value { float f; int i; unsigned char b[4]; };
struct item { char tag; union value v; union { struct flags flags; short s[2][3]; }; };
struct flags mode = {5, -2, 1};
union value kernel(struct item *p, struct flags by) {
  p[0].v.b[0]++, p[1].flags.delta--, mode.low += by.low;
  return p[1].v;
}`

func withOverlays(t *testing.T, k *frontend.Kernel, text string, args ...string) (*data.Set, error) {
	t.Helper()
	return k.Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}, Values: args})
}

func TestUnionsAndBitFieldsGoByTheirNames(t *testing.T) {
	compiled := kerneltest.Compile(t, takesOverlays)
	stored, err := frontend.Compile([]frontend.Source{{Name: "k.ir", Text: compiled.IR()}}, frontend.Options{})
	require.NoError(t, err)
	for _, k := range []*frontend.Kernel{compiled, stored} {
		in, err := withOverlays(t, k, `{"p": [{"tag": 0, "v": {"i": -2}, "s": [[1], [2, 3]]}, {"tag": 1, "v": {"f": 1}, "flags": {"delta": -63, "low": 7}}]}`,
			"by.low=1", "by.on=true", "mode.delta=9")
		require.NoError(t, err)
		out := kerneltest.Run(t, k, in)
		assert.JSONEq(t, `{
			"p": [{"tag": 0, "v": {"f": "nan", "i": -1, "b": [255, 255, 255, 255]}, "flags": {"low": 1, "delta": 0, "on": 0}, "s": [[1, 0, 0], [2, 3, 0]]},
			      {"tag": 1, "v": {"f": 1, "i": 1065353216, "b": [0, 0, 128, 63]}, "flags": {"low": 7, "delta": -64, "on": 0}, "s": [[519, 0, 0], [0, 0, 0]]}],
			"mode": {"low": 6, "delta": 9, "on": 1},
			"return": {"f": 1, "i": 1065353216, "b": [0, 0, 128, 63]}}`, string(out.JSON()))
		again, err := withOverlays(t, k, string(out.JSON()), "by.low=1", "by.on=1")
		require.NoError(t, err)
		assert.Equal(t, gcctest.Leaves(out)[:3], gcctest.Leaves(again)[:3])
	}
}

func TestFaultsInOverlaysNameTheMember(t *testing.T) {
	k := kerneltest.Compile(t, takesOverlays)
	for text, message := range map[string]string{
		`{"by": {"low": 8}}`:                   `by.low: "8" does not fit a bit-field of type u32 with 3 bits`,
		`{"by": {"delta": 64}}`:                "does not fit a bit-field",
		`{"by": {"low": 1, "low": 1}}`:         "by.low is given twice",
		`{"by": {"lo": 1}}`:                    `did you mean "by.low"?`,
		`{"by": {"low": [1]}}`:                 "by.low should be a number",
		`{"p": {"v": {"i": 1, "b": [2]}}}`:     "p[0].v.b[0] differs from another member of its union",
		`{"p": {"v": {"b": [1, 2, 3, 4, 5]}}}`: "p[0].v.b has more than 4 elements",
		`{"p": {"v": {"b": 1}}}`:               "p[0].v.b should be a list",
		`{"p": {"flags": 1}}`:                  "p[0].flags should be an object",
		`{"p": {"flags": {"of": 1}}}`:          `did you mean "p.flags.on"?`,
	} {
		_, err := withOverlays(t, k, text)
		assert.ErrorContains(t, err, message)
	}
}
