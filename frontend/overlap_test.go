package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/testkit/kerneltest"
)

// runLowered runs the stored host program of a kernel, and requires the CPU run's results.
func runLowered(t *testing.T, written, fitted *frontend.Kernel, in *data.Set) interp.Counts {
	t.Helper()
	host, loops := lowered(t, fitted)
	host, err := frontend.ParseHost("host", host.IR())
	require.NoError(t, err)
	got := in.Clone()
	counts, err := host.Run(t.Context(), got, reordering(loops))
	require.NoError(t, err)
	require.Nil(t, got.Difference(kerneltest.Run(t, written, in)), "%s", host.IR())
	return counts
}

const shift = "void kernel(int n, int *dst, int *src) { for (int i = 0; i < n; i++) dst[i] = src[i] + 1; }"

func TestOverlappingPointersGiveGCCsResults(t *testing.T) {
	b := newBatch(t)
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
			k := kerneltest.Compile(t, c.text)
			in, err := kerneltest.FromJSON(t, k, c.data)
			require.NoError(t, err)
			want := kerneltest.Run(t, k, in)
			fitted, warnings := k.For(t.Context(), in)
			assert.Equal(t, name == "interchange", warnings != nil)
			assert.Zero(t, runLowered(t, k, fitted, in).Fallbacks, "the version for this data runs its loops on the array")
			assert.Equal(t, c.isApart, runLowered(t, k, k, in).Fallbacks == 0)

			again, err := kerneltest.FromJSON(t, k, string(in.JSON()))
			require.NoError(t, err)
			assert.Equal(t, string(in.JSON()), string(again.JSON()))

			fast, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			require.NoError(t, err)
			printed, err := fast.C()
			require.NoError(t, err)
			for _, text := range []string{fast.IR(), printed} {
				stored := kerneltest.Compile(t, text)
				in, err := kerneltest.FromJSON(t, stored, c.data)
				require.NoError(t, err)
				assert.Equal(t, string(want.JSON()), string(kerneltest.Run(t, stored, in).JSON()), text)
				runLowered(t, stored, stored, in)
			}
			for _, text := range []string{c.text, printed} {
				b.check(t, text, "kernel", in, want, 0)
			}
		})
	}
}

func TestOnlyPassesThatRelyOnArraysBeingApartAddAGuard(t *testing.T) {
	for text, isGuarded := range map[string]bool{
		shift: false,
		"void kernel(int *a, int *b) {\n#pragma unroll 2\nfor (int i = 0; i < 8; i++) a[i] = b[i]; }":                       false,
		"void kernel(int *a, int *b) {\n#pragma cgra reuse\nfor (int i = 0; i < 8; i++) a[i] = b[i] + b[i + 1]; }":          true,
		"void kernel(int *restrict a, int *b) {\n#pragma cgra reuse\nfor (int i = 0; i < 8; i++) a[i] = b[i] + b[i + 1]; }": false,
	} {
		fast, err := kerneltest.Compile(t, text).Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		require.NoError(t, err)
		if isGuarded {
			assert.Contains(t, fast.IR(), "guard (", text)
		} else {
			assert.NotContains(t, fast.IR(), "guard (", text)
		}
	}
}

func TestAModuleIsRightForItsLaterCallers(t *testing.T) {
	module, err := frontend.Compile(kerneltest.Source("void add(int n, int *dst, int *src) {\n#pragma cgra reuse\nfor (int i = 1; i < n; i++) dst[i] = src[i-1] + src[i]; }"), frontend.Options{Module: true})
	require.NoError(t, err)
	module, err = module.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	k, err := frontend.Compile(append(kerneltest.Source("void add(int, int *, int *); void kernel(int a[4]) { add(4, a, a); }"), frontend.Source{Name: "m.ir", Text: module.IR()}), frontend.Options{})
	require.NoError(t, err)
	in, err := kerneltest.FromJSON(t, k, `{"a": [1, 2, 3, 4]}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"a": [1, 3, 6, 10]}`, string(checkLowering(t, k, in).JSON()))
}
