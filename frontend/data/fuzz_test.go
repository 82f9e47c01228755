package data_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/testkit/kerneltest"
)

// fuzzData checks that data is refused with a diagnostic, or else that what a run writes is read back.
func fuzzData(f *testing.F, given func(contents []byte) frontend.Given) {
	k, err := frontend.Compile(kerneltest.Source("struct s { short x; float v[2]; };\n"+
		"void kernel(int n, _Bool b, struct s *p, short m[n][3], short *a) { p[1].x += a[0]; }"), frontend.Options{})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, contents []byte) {
		in, err := k.Inputs(t.Context(), 1, given(contents))
		if err != nil {
			require.ErrorAs(t, err, new(*diag.Error))
			return
		}
		again, err := k.Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: string(in.JSON())}}})
		require.NoError(t, err)
		require.Equal(t, string(in.JSON()), string(again.JSON()))
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"n": 1, "b": true, "p": [{"x": -1, "v": [0.5, "nan"]}, {"v": [1e3, -0.0], "x": 2}], "m": [[1, 2, 3]], "a": 4}`))
	f.Add([]byte(`{"return": {"\u0061": [null]}, "p": [], "m": [], "a": ["7"]}`))
	fuzzData(f, func(contents []byte) frontend.Given {
		return frontend.Given{JSON: []frontend.Source{{Name: "d", Text: string(contents)}}}
	})
}

func FuzzNumPy(f *testing.F) {
	f.Add(numPyFile(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }\n", "aabbccddeeff"))
	f.Add(numPyFile(3, "{'descr': '>i2', 'fortran_order': True, 'shape': (1, 3), }\n", "aabbcc"))
	fuzzData(f, func(contents []byte) frontend.Given {
		return frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "d", Contents: contents}, {Path: "m", File: "d", Contents: contents}}}
	})
}
