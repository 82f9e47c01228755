package frontend_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
)

func given(t *testing.T, k *frontend.Kernel, text string) (*data.Set, error) {
	t.Helper()
	return k.Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d.json", Text: text}}})
}

// runLowered runs the stored host program of a kernel, and requires the CPU run's results.
func runLowered(t *testing.T, written, fitted *frontend.Kernel, in *data.Set) interp.Counts {
	t.Helper()
	host, loops := lowered(t, fitted)
	host, err := frontend.ParseHost("host", host.IR())
	require.NoError(t, err)
	got := in.Clone()
	counts, err := host.Run(t.Context(), got, reordering(loops))
	require.NoError(t, err)
	require.Nil(t, got.Difference(cpuRun(t, written, in)), "%s", host.IR())
	return counts
}

const shift = "void kernel(int n, int *dst, int *src) { for (int i = 0; i < n; i++) dst[i] = src[i] + 1; }"

func TestOverlappingPointersGiveGCCsResults(t *testing.T) {
	for name, c := range map[string]struct {
		text, data string
		isApart    bool
	}{
		"one ahead":    {text: shift, data: `{"n": 4, "src": [0, 0, 0, 0, 0], "dst": "&src[1]"}`},
		"one behind":   {text: shift, data: `{"n": 4, "src": " & dst [ 1 ]", "dst": [1, 2, 3, 4, 5]}`},
		"side by side": {text: shift, data: `{"n": 2, "src": [1, 2, 3, 4], "dst": "&src[2]"}`, isApart: true},
		"reuse": {
			text: "void kernel(int n, int *dst, int *src) {\n#pragma cgra reuse\nfor (int i = 1; i < n; i++) dst[i] = src[i-1] + src[i]; }",
			data: `{"n": 4, "src": [1, 2, 3, 4], "dst": "&src"}`,
		},
		"interchange": {
			text: "void kernel(int a[3][3], int b[3][3]) {\n#pragma cgra interchange\nfor (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) a[i][j] += b[j][i]; }",
			data: `{"b": "&a[0][2]"}`,
		},
		"unrolled to a limit in memory": {
			text: "int kernel(int *len, int *out) { int t = 0;\n#pragma unroll 2\nfor (int i = 0; i < *len; i++) { out[i] = 0; t++; } return t; }",
			data: `{"out": [4, 4, 4, 4], "len": "&out[0]"}`,
		},
		"a sum in a register": {
			text: "void kernel(int *sum, int a[4]) { for (int i = 0; i < 4; i++) *sum += a[i]; }",
			data: `{"a": [1, 2, 3, 4], "sum": "&a[2]"}`,
		},
		"a global bound": {
			text: "int n = 3; void kernel(int *p) { for (int i = 0; i < n; i++) *p -= 1; }",
			data: `{"p": "&n"}`,
		},
		"structs": {
			text: "struct v { int x, y; }; void kernel(struct v *p, struct v *q) { for (int i = 0; i < 3; i++) { q[i].x = p[i].y; q[i].y = p[i].x + 1; } }",
			data: `{"q": "&p[1]"}`,
		},
		"a field": {
			text: "struct s { int n, buffer[6]; }; void kernel(struct s *state, int *out) { for (int i = 0; i < 4; i++) out[i] = state->buffer[i] * 2; }",
			data: `{"out": "&state.buffer[1]"}`,
		},
		"memmove": {
			text: "#include <string.h>\nvoid kernel(int n, int *dst, int *src) { memmove(dst, src, n * sizeof *dst); }",
			data: `{"n": 3, "src": [1, 2, 3, 4], "dst": "&src[1]"}`,
		},
		"before the pointer": {
			text: "int kernel(int *all, int *mid) { int s = 0; for (int i = -2; i < 2; i++) s = 10 * s + mid[i]; return s; }",
			data: `{"all": [1, 2, 3, 4], "mid": "&all[2]"}`,
		},
		"recursion": {
			text: "int kernel(int n, int *a, int *b) { if (n == 0) return 0; a[n]++; return kernel(n - 1, a, b) + b[n]; }",
			data: `{"n": 3, "a": [1, 2, 3, 4, 5], "b": "&a[0]"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := compile(t, c.text)
			in, err := given(t, k, c.data)
			require.NoError(t, err)
			want := cpuRun(t, k, in)
			fitted, warnings := k.For(t.Context(), in)
			assert.Equal(t, name == "interchange", warnings != nil)
			assert.Zero(t, runLowered(t, k, fitted, in).Fallbacks, "the version for this data runs its loops on the array")
			assert.Equal(t, c.isApart, runLowered(t, k, k, in).Fallbacks == 0)

			again, err := given(t, k, string(in.JSON()))
			require.NoError(t, err)
			assert.Equal(t, string(in.JSON()), string(again.JSON()))

			fast, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			require.NoError(t, err)
			printed, err := fast.C()
			require.NoError(t, err)
			for _, text := range []string{fast.IR(), printed} {
				stored := compile(t, text)
				in, err := given(t, stored, c.data)
				require.NoError(t, err)
				assert.Equal(t, string(want.JSON()), string(cpuRun(t, stored, in).JSON()), text)
				runLowered(t, stored, stored, in)
			}
			for _, text := range []string{c.text, printed} {
				gcctest.Check(t, native.Kernel{Sources: source(text), Options: frontend.Options{Func: "kernel"}}, in, want, 0)
			}
		})
	}
}

func TestInputsOverlapAsMainsArgumentsDo(t *testing.T) {
	for main, want := range map[string]string{
		"int a[5]; int main(void) { kernel(4, a + 1, a); }":                                      `{"dst": "&src[1]", "src": [0, 1, 2, 3, 4]}`,
		"int main(void) { int a[4] = {7, 0, 0, 9}, *p = &a[1]; kernel(2, p + 1, p); }":           `{"dst": "&src[1]", "src": [0, 1, 2]}`,
		"struct { int m[2][2]; } s = {{{5}}}; int main(void) { kernel(3, &s.m[0][1], s.m[0]); }": `{"dst": "&src[1]", "src": [5, 6, 7, 8]}`,
	} {
		k, err := frontend.ParseIR("k.ir", compile(t, shift+main).IR())
		require.NoError(t, err)
		assert.JSONEq(t, want, string(cpuRun(t, k, inputs(t, k)).JSON()), main)
	}
	for main, pointer := range map[string]string{
		"int main(void) { int *p = malloc(20); kernel(4, p, p + 1); }": "src",
		"int a[4], b[4]; int main(void) { kernel(4, a, b); }":          "",
	} {
		assert.Equal(t, pointer, inputs(t, compile(t, "#include <stdlib.h>\n"+shift+main)).Overlap(), main)
	}
	var results struct{ G []int }
	k := compile(t, "int g[4] = {1}; void kernel(int *p) { for (int i = 0; i < 3; i++) p[i] = 2 * g[i]; } int main(void) { kernel(g + 1); }")
	require.NoError(t, json.Unmarshal(cpuRun(t, k, inputs(t, k)).JSON(), &results))
	assert.Equal(t, []int{1, 2, 4, 8}, results.G)
}

func TestBadAddressesAreRefusedWithTheirCause(t *testing.T) {
	k := compile(t, "void kernel(int n, int *a, int *b, float *f, int m[2][2]) { *a = *b + *f + m[1][1] + n; }")
	for data, cause := range map[string]string{
		`{"a": "&c[0]"}`:                "no parameter, global or leaf field named c",
		`{"a": null}`:                   "a null pointer",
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
		_, err := given(t, k, data)
		assert.ErrorContains(t, err, cause, data)
	}
}

func TestOnlyPassesThatRelyOnArraysBeingApartAddAGuard(t *testing.T) {
	for text, isGuarded := range map[string]bool{
		shift: false,
		"void kernel(int *a, int *b) {\n#pragma unroll 2\nfor (int i = 0; i < 8; i++) a[i] = b[i]; }":                       false,
		"void kernel(int *a, int *b) {\n#pragma cgra reuse\nfor (int i = 0; i < 8; i++) a[i] = b[i] + b[i + 1]; }":          true,
		"void kernel(int *restrict a, int *b) {\n#pragma cgra reuse\nfor (int i = 0; i < 8; i++) a[i] = b[i] + b[i + 1]; }": false,
	} {
		fast, err := compile(t, text).Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		require.NoError(t, err)
		if isGuarded {
			assert.Contains(t, fast.IR(), "guard (", text)
		} else {
			assert.NotContains(t, fast.IR(), "guard (", text)
		}
	}
}

func TestAModuleIsRightForItsLaterCallers(t *testing.T) {
	module, err := frontend.Compile(source("void add(int n, int *dst, int *src) {\n#pragma cgra reuse\nfor (int i = 1; i < n; i++) dst[i] = src[i-1] + src[i]; }"), frontend.Options{Module: true})
	require.NoError(t, err)
	module, err = module.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	k, err := frontend.Compile(append(source("void add(int, int *, int *); void kernel(int a[4]) { add(4, a, a); }"), frontend.Source{Name: "m.ir", Text: module.IR()}), frontend.Options{})
	require.NoError(t, err)
	in, err := given(t, k, `{"a": [1, 2, 3, 4]}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"a": [1, 3, 6, 10]}`, string(checkLowering(t, k, in).JSON()))
}
