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

func TestPointersPassBetweenFiles(t *testing.T) {
	outside.Need(t, "gcc")
	const queue = "struct queue { int used; int *items; };\n"
	sources := []frontend.Source{{Name: "a.c", Text: queue + `
		extern struct queue shared;
		int *slot(struct queue *), alternate(const int *, const int *, int);
		int kernel(int a[4]) { *slot(&shared) = a[1]; int second = *slot(&shared); return second + shared.items[0] / 2 + alternate(a, 0, 3); }`,
	}, {Name: "b.c", Text: queue + `
		int store[4] = {1, 2, 3, 4};
		struct queue shared = {0, store};
		static int turn(void) { static int calls; return calls++; }
		int *slot(struct queue *q) { return q->items + q->used++ + turn(); }
		int alternate(const int *a, const int *b, int n) { return n ? (a ? a[n] : 7) + alternate(b, a, n - 1) : 0; }`,
	}}
	k, err := frontend.Compile(sources, frontend.Options{})
	require.NoError(t, err)
	in := kerneltest.Inputs(t, k)
	verdict, err := native.CompareCompiled(t.Context(), k, in, kerneltest.Run(t, k, in), 0)
	require.NoError(t, err)
	assert.Equal(t, native.Equal, verdict.Status, verdict)
}

func TestAKernelSeesThatItsPointersAreNull(t *testing.T) {
	k := kerneltest.Compile(t, `
		struct layer { const int *bias; };
		static int first(const int *a) { return a == 0 ? 1 : *a; }
		int kernel(const int *a, const struct layer *l) { return first(a) + 10 * (l ? first(l->bias) : 2); }`)
	for given, want := range map[string]int{
		`{"a": null, "l": null}`:            21,
		`{"a": [3], "l": [{"bias": null}]}`: 13,
		`{"a": null, "l": [{"bias": [4]}]}`: 41,
	} {
		in, err := kerneltest.FromJSON(t, k, given)
		require.NoError(t, err)
		assert.EqualValues(t, want, kerneltest.Run(t, k, in).Scalars["return"], given)
	}
}

func TestEveryWayToTestForNullSeesIt(t *testing.T) {
	for _, body := range []string{
		"return !truth(p);",
		"int (*f)(_Bool) = truth; return !f(p);",
		"int *none; none = 0; return p == none;",
		"int *none = 0; return !(p != none);",
		"return p == q;",
		"return (char *)p == (char *)q;",
		"return same(p, 0);",
		"return !(p > (int *)0);",
		"long bits; __builtin_memcpy(&bits, &p, sizeof p); return !bits;",
		"union { int *p; long bits; } u = {p}; return !u.bits;",
		"return p == (q ? q + 1 : 0);",
		"struct { _Bool is; } s = {p}; return !s.is;",
	} {
		k := kerneltest.Compile(t, `
			int truth(_Bool x) { return x; }
			int same(int *p, int *q) { return p == q; }
			int test(int *p, int *q) { `+body+` }
			int kernel(int *a, int *b) { return test(a, b); }`)
		for given, want := range map[string]int{`{"a": null, "b": null}`: 1, `{"a": [1], "b": null}`: 0, `{"a": [1], "b": [1, 2]}`: 0} {
			in, err := kerneltest.FromJSON(t, k, given)
			require.NoError(t, err)
			assert.EqualValues(t, want, kerneltest.Run(t, k, in).Scalars["return"], "%s with %s", body, given)
		}
	}
}

func TestAStoredFunctionThatTestsForNullCanBeCalled(t *testing.T) {
	stored := kerneltest.Compile(t, "int first(const int *a) { return a ? *a : -1; }").IR()
	caller := kerneltest.Source("int first(const int *); int kernel(void) { int a[2] = {5, 6}; return first(a + 1); }")
	k, err := frontend.Compile(append(caller, frontend.Source{Name: "first.ir", Text: stored}), frontend.Options{})
	require.NoError(t, err)
	assert.EqualValues(t, 6, kerneltest.Run(t, k, kerneltest.Inputs(t, k)).Scalars["return"])
}

func TestAStaticOfAnExpandedFunctionStartsAsMainLeftIt(t *testing.T) {
	const head = "struct s { int *p; }; int next(struct s *s);\n"
	sources := kerneltest.Source(head + `
		int kernel(struct s *s) { return next(s); }
		int main(void) { int a[1] = {100}; struct s s = {a}; next(&s); next(&s); return kernel(&s); }`)
	other := frontend.Source{Name: "next.c", Text: head + "int next(struct s *s) { static int n; return s->p[0] + n++; }"}
	k, err := frontend.Compile(append(sources, other), frontend.Options{})
	require.NoError(t, err)
	for given, want := range map[string]int{`{"s": [{"p": [100]}]}`: 102, `{"s": [{"p": [100]}], "next_n": 7}`: 107} {
		in, err := kerneltest.FromJSON(t, k, given)
		require.NoError(t, err)
		assert.EqualValues(t, want, kerneltest.Run(t, k, in).Scalars["return"], given)
	}
}

func TestAParameterIsAlignedAsItsDataSays(t *testing.T) {
	k := kerneltest.Compile(t, "int kernel(short *a, short *b) { return a[0] * b[0] * 0 + ((unsigned long)b & 7); }")
	for given, want := range map[string]int{`{"a": [1, 2, 3], "b": [4]}`: 0, `{"a": [1, 2, 3, 4], "b": "&a[3]"}`: 6} {
		in, err := kerneltest.FromJSON(t, k, given)
		require.NoError(t, err)
		assert.EqualValues(t, want, kerneltest.Run(t, k, in).Scalars["return"], given)
	}
}

func TestWhatMemoryCannotHoldIsAFault(t *testing.T) {
	const padded = "struct padded { char tag; int value; } g; char in[8] = {1, 2, 3, 4, 5, 6, 7, 8};\n"
	for body, want := range map[string]string{
		`char *p = "abc"; p[1] = 0; return p[1];`:                                             "this writes to a string literal",
		"int a = 1, r, *p = in[0] > 9 ? &a : 0; __builtin_memcpy(&r, p, 4); return r;":        "this follows a null pointer",
		"__builtin_memcpy(&g, in, 8); return ((char *)&g)[in[1]];":                            "this stores in a struct's padding",
		"__builtin_memset(&g, 255, 8); __builtin_memcpy(in, &g, 8); return in[2];":            "this stores in a struct's padding",
		"for (int i = 0; i < 8; i++) ((char *)&g)[i] = in[i]; return g.tag;":                  "",
		"__builtin_memset(&g, 0, 8); g.value = 1; __builtin_memcpy(in, &g, 8); return in[4];": "",
	} {
		err := kerneltest.Try(t.Context(), kerneltest.Compile(t, padded+"int main(void) { "+body+" }"), frontend.Given{})
		if want == "" {
			assert.NoError(t, err, body)
		} else {
			assert.ErrorContains(t, err, want, body)
		}
	}
}

func TestAMemberThatIsRestrictLeadsToAnArrayThatIs(t *testing.T) {
	k := kerneltest.Compile(t, "struct s { int *restrict to, *from; }; void kernel(struct s *s) { *s->to = *s->from; }")
	isRestrict := map[string]bool{}
	for _, a := range k.Program().Kernel().ParamLeaves() {
		isRestrict[a.Name] = a.Restrict
	}
	assert.Equal(t, map[string]bool{"s.to": false, "s.from": false, "s_to": true, "s_from": false}, isRestrict)
}
