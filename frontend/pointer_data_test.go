package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
)

func TestPointersInDataAreReadAndWritten(t *testing.T) {
	t.Parallel()
	outside.Need(t, "gcc")
	const filter = `struct f { int taps; void *unused; const int *weights; };
int kernel(struct f *f, int *src) { if (!f->weights) return -1; src[0] = 5; return f->weights[f->taps - 1]; }`
	for name, c := range map[string]struct{ text, in, out string }{
		"a list":                {filter, `{"f": {"taps": 2, "weights": [1, 2]}, "src": [0]}`, `{"f": [{"taps": 2, "weights": [1, 2]}], "src": [5], "return": 2}`},
		"null":                  {filter, `{"f": {"taps": 2, "unused": null, "weights": null}, "src": [0]}`, `{"f": [{"taps": 2, "weights": null}], "src": [0], "return": -1}`},
		"an address":            {filter, `{"f": {"taps": 1, "weights": "&src[0]"}, "src": [0]}`, `{"f": [{"taps": 1, "weights": "&src[0]"}], "src": [5], "return": 5}`},
		"an optional parameter": {"int kernel(int *a) { if (a) *a = 1; return !a; }", `{"a": null}`, `{"a": null, "return": 1}`},
		"ragged rows": {
			"void kernel(int **m, int n) { for (int i = 0; i < n; i++) m[i][i] = 9; }",
			`{"m": [[1], [2, 3]], "n": 2}`, `{"m": [[9], [2, 9]]}`,
		},
		"unused rows": {"int kernel(int **m, int n) { return n; }", `{"m": [[1]], "n": 2}`, `{"m": [null], "return": 2}`},
		"a result":    {"int *kernel(int a[3]) { return a + 2; }", `{"a": [1, 2, 3]}`, `{"a": [1, 2, 3], "return": "&a[2]"}`},
		"a struct by value": {
			"struct s { int *unused; int n; int *p; }; int kernel(struct s s) { return s.p[s.n]; }",
			`{"s": {"unused": [7], "n": 1, "p": [3, 4]}}`, `{"s": {"unused": null, "n": 1, "p": [3, 4]}, "return": 4}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := kerneltest.Compile(t, c.text)
			in, err := kerneltest.FromJSON(t, k, c.in)
			require.NoError(t, err)
			out := kerneltest.Run(t, k, in)
			assert.JSONEq(t, c.out, string(out.JSON()))
			verdict, err := native.CompareCompiled(t.Context(), k, in, out, 0)
			require.NoError(t, err)
			assert.Equal(t, native.Verdict{}, verdict)
		})
	}
}

func TestGeneratedPointersSurviveADataFile(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"struct n { int v; struct n *next; }; int kernel(struct n *p) { int s = 0; for (; p; p = p->next) s = 3 * s + p->v; return s; }",
		"struct t { struct t *l, *r; int v; }; int kernel(struct t *p) { return p ? kernel(p->l) - kernel(p->r) + p->v : 0; }",
		"float kernel(float **m, int n) { float s = 0; for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) s += m[i][j]; return s; }",
	} {
		k := kerneltest.Compile(t, text)
		out := kerneltest.Run(t, k, kerneltest.Inputs(t, k))
		assert.NotContains(t, string(out.JSON()), `"return": 0`+"\n", text)
		in, err := kerneltest.FromJSON(t, k, string(out.JSON()))
		require.NoError(t, err, text)
		assert.JSONEq(t, string(out.JSON()), string(kerneltest.Run(t, k, in).JSON()), text)
	}
}

func TestGeneratedSizesPassAKernelsCheckOfItsShape(t *testing.T) {
	t.Parallel()
	k := kerneltest.Compile(t, `struct window { int width, padding, count; const int *in; };
int kernel(const struct window *w, int *out) {
  if (w->padding >= w->width) return -1;
  for (int i = 0; i < w->count; i++)
    for (int j = w->padding; j < w->width; j++) out[i] += w->in[i + j];
  return 1;
}`)
	assert.Contains(t, string(kerneltest.Run(t, k, kerneltest.Inputs(t, k)).JSON()), `"return": 1`)
}

func TestAGlobalsPointersStayWithItsOtherFieldsAcrossFiles(t *testing.T) {
	t.Parallel()
	outside.Need(t, "gcc")
	const declared = "struct s { int n; const int *p; int m; }; extern const struct s g; extern int other;\n"
	k, err := frontend.Compile([]frontend.Source{
		{Name: "a.c", Text: declared + "int at(const struct s *s); int count(void); int kernel(void) { return g.n + other + count() + at(&g); }"},
		{Name: "b.c", Text: declared + "int other = 3; int count(void) { return g.m + other; } int at(const struct s *s) { return s->p[1]; }"},
		{Name: "c.c", Text: declared + "int table[] = {5, 70}; const struct s g = {100, table, 2000};"},
	}, frontend.Options{Func: "kernel"})
	require.NoError(t, err)
	in := kerneltest.Inputs(t, k)
	verdict, err := native.CompareCompiled(t.Context(), k, in, kerneltest.Run(t, k, in), 0)
	require.NoError(t, err)
	assert.Equal(t, native.Verdict{}, verdict)
}
