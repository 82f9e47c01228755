package frontend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
)

// afterPasses runs the passes, and checks after each that the stored IR gives the results of the source.
func afterPasses(t *testing.T, k *frontend.Kernel, list string, in *data.Set) *frontend.Kernel {
	t.Helper()
	want := kerneltest.Run(t, k, in)
	passes := frontend.DefaultPasses()
	if list != "default" {
		passes = frontend.PassesNamed(strings.Split(list, ",")...)
	}
	result, err := k.Transform(passes, frontend.TransformOptions{StackDepth: 256, After: func(pass frontend.Pass, stage *frontend.Kernel) error {
		stored, err := frontend.ParseIR("k.ir", stage.IR())
		require.NoError(t, err, "after %s:\n%s", pass.Name, stage.IR())
		require.Nil(t, kerneltest.Run(t, stored, in).Difference(want), "after %s of %s:\n%s", pass.Name, list, stage.IR())
		return nil
	}})
	require.NoError(t, err)
	return result
}

func callsMade(t *testing.T, k *frontend.Kernel, in *data.Set) int64 {
	t.Helper()
	counts, err := k.Run(t.Context(), in.Clone())
	require.NoError(t, err)
	return counts.Calls
}

func TestRecursionBecomesLoopsThatComputeWhatGCCDoes(t *testing.T) {
	b := newBatch(t)
	eachCase(t, "testdata/recursion.txtar", func(t *testing.T, name, text string) {
		in, out := b.checkAgainstGCC(t, text, 0)
		require.Empty(t, out.Doubts(in))
		k := kerneltest.Compile(t, text)
		require.Greater(t, callsMade(t, k, in), int64(2))
		loops := afterPasses(t, k, "default", in)
		require.Zero(t, callsMade(t, loops, in))
		require.Equal(t, strings.HasPrefix(name, "loop-"), !strings.Contains(loops.IR(), "stack overflow"), loops.IR())
		for _, alone := range []string{"specialize", "tailcall", "stack"} {
			afterPasses(t, k, alone, in)
		}
	})
}

func TestSpecializeDropsConstantParametersAndSharesCopies(t *testing.T) {
	k := kerneltest.Compile(t, `
		static int step(int x, int mode) { return mode ? x * 77 : x + 5; }
		static int down(int n, int by) { return n <= 0 ? n : down(n - by, by) / 2; }
		int kernel(int a) { return step(a, 0) + step(a + 1, 0) + down(40, 3); }`)
	text := afterPasses(t, k, "specialize", kerneltest.Inputs(t, k)).IR()
	require.Contains(t, text, "func step_const(x i32)")
	require.Contains(t, text, "func down_const(n i32)")
	require.Equal(t, 3, strings.Count(text, "func "), text)
	require.NotContains(t, text, "77")
}

func TestRecursiveSumIsTheLoopThatOneWouldWrite(t *testing.T) {
	_, recursive := lowered(t, kerneltest.Compile(t, `
		static int sum(const int *v, int n) { return n == 0 ? 0 : v[n - 1] + sum(v, n - 1); }
		int kernel(int v[9], int n) { return sum(v, n); }`))
	_, written := lowered(t, kerneltest.Compile(t, `int kernel(int v[9], int n) { int s = 0; for (; n != 0; n--) s += v[n - 1]; return s; }`))
	require.Len(t, recursive, 1)
	require.Len(t, recursive[0].Blocks[0].Graph.Nodes, len(written[0].Blocks[0].Graph.Nodes))
}

func TestStackOverflowIsAnErrorAtTheCall(t *testing.T) {
	k := kerneltest.Compile(t, "int kernel(int v[9], int n) {\n  if (n <= 0) return 0;\n  return kernel(v, n - 1) / 2 + v[n];\n}")
	shallow, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{StackDepth: 5})
	require.NoError(t, err)
	checkLowering(t, shallow, kerneltest.Inputs(t, k, "n=5"))

	_, onCPU := shallow.Run(t.Context(), kerneltest.Inputs(t, k, "n=6"))
	host, loops := lowered(t, shallow)
	_, onArray := host.Run(t.Context(), kerneltest.Inputs(t, k, "n=6"), evaluating(loops))
	for _, err := range []error{onCPU, onArray} {
		require.ErrorContains(t, err, "k.c:3:")
		require.ErrorContains(t, err, "more than 5 frames")
		require.ErrorContains(t, err, "return kernel(v, n - 1)")
		require.True(t, interp.IsStackOverflow(err))
	}
	_, err = k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{StackDepth: -1})
	require.ErrorContains(t, err, "stack depth")
}

func TestRunningOutOfLocalArraysIsAnErrorAtTheCall(t *testing.T) {
	k := kerneltest.Compile(t, "int kernel(int n) { int a[8192]; a[n] = n;\nreturn n ? kernel(n - 1) + a[n] : 0; }")
	require.EqualValues(t, 31*32/2, kerneltest.Leaf(t, checkLowering(t, k, kerneltest.Inputs(t, k, "n=31")), "return").Words[0])
	_, err := k.Run(t.Context(), kerneltest.Inputs(t, k, "n=32"))
	require.ErrorContains(t, err, "k.c:2:")
	require.ErrorContains(t, err, "room for 32 nested calls")
}

func TestLocalArraysOfARecursionAcrossFiles(t *testing.T) {
	const calls = "int down(int), up(int);\n"
	down := frontend.Source{Name: "down.c", Text: calls + "int down(int n) { int a[2]; a[n & 1] = n; return n ? up(n) + a[n & 1] : 0; }"}
	up := frontend.Source{Name: "up.c", Text: calls + "int up(int n) { return down(n - 1); } int kernel(void) { return down(9); }"}
	k, err := frontend.Compile([]frontend.Source{down, up}, frontend.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 45, kerneltest.Leaf(t, checkLowering(t, k, kerneltest.Inputs(t, k)), "return").Words[0])

	module, err := frontend.Compile([]frontend.Source{down}, frontend.Options{Module: true})
	require.NoError(t, err)
	_, err = frontend.Compile([]frontend.Source{{Name: "down.ir", Text: module.IR()}, up}, frontend.Options{})
	require.ErrorContains(t, err, "down has a local array, and is stored apart")
}

func TestCallsThatWouldGrowWithoutBoundAreRefusedAtTheirLine(t *testing.T) {
	doubling := "static int f0(int x) { return x * x + 1; }"
	for i := range 40 {
		doubling += fmt.Sprintf(" static int f%d(int x) { return f%d(f%[2]d(x)); }", i+1, i)
	}
	for cause, text := range map[string]string{
		"more than 20000 statements": doubling + "\nint kernel(int x) { return f40(x); }",
		"more than 64 combinations": "void kernel(int n, int *a, int *b, int *c, int *d, int *e) { " +
			"if (n > 0) { kernel(n - 1, b, a, c, d, e); kernel(n - 1, b, c, d, e, a); ++*a; } }",
	} {
		_, err := kerneltest.Compile(t, text).Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "k.c:1:")
	}
}

func TestFloatsAreReassociatedOnlyWithFastMath(t *testing.T) {
	for _, combined := range []string{"v[n] + r", "v[n] - r * 0.5", "-r * (1 + v[n])", "r > v[n] ? r : v[n]", "fmax(v[n], r)", "fmin(r, v[n])"} {
		k := kerneltest.Compile(t, "#include <math.h>\ndouble kernel(double v[31], int n) { if (n <= 0) return v[0]; double r = kernel(v, n - 1); return "+combined+"; }")
		in := kerneltest.Inputs(t, k)
		require.Contains(t, afterPasses(t, k, "default", in).IR(), "stack overflow")
		fast, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{FastMath: true})
		require.NoError(t, err)
		require.NotContains(t, fast.IR(), "stack overflow")
		result := func(k *frontend.Kernel) float64 {
			leaves := gcctest.Leaves(kerneltest.Run(t, k, in))
			return math.Float64frombits(uint64(leaves[len(leaves)-1].Words[0]))
		}
		require.InEpsilon(t, result(k), result(fast), 1e-9, combined)
	}
}

func TestFastMathLooksThroughADoubleLiteralInAFloatSum(t *testing.T) {
	k := kerneltest.Compile(t, `static float sum(const float *v, int n) { return n ? 0.5 * n + sum(v, n - 1) : v[0]; }
		float kernel(float v[1]) { v[0] = 3; return sum(v, 100); }`) // every partial sum is exact
	fast, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{FastMath: true, StackDepth: 1})
	require.NoError(t, err)
	in := kerneltest.Inputs(t, k)
	require.Nil(t, kerneltest.Run(t, fast, in).Difference(kerneltest.Run(t, k, in)))
}

// recursionWriter writes random recursive functions. Each call lowers n, so they end and stay within their arrays.
type recursionWriter struct {
	*rand.Rand
	functions int
	pure      bool
}

func (w recursionWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w recursionWriter) value() string {
	return w.pick("x", "y", "n", "3", "a[n]", "b[x & 3]", "a[0]", "x + y", "k", "g[n]")
}

func (w recursionWriter) call() string {
	return fmt.Sprintf("f%d(%s, n - %s, %s, %s, %s)", w.IntN(w.functions), w.pick("a, b", "a, b", "a, b", "b, a", "a + 1, b", "a, a", "g, b + 1"),
		w.pick("1", "1", "2"), w.value(), w.value(), w.pick("k", "k", "k", "y"))
}

func (w recursionWriter) ending() string {
	v := "(" + w.value() + ")"
	return "r = " + w.call() + "; " + w.pick(
		"return r;", "return r + "+v+";", "return "+v+" - r;", "return r * "+v+" + x;", "return r ^ "+v+";", "return "+v+" | r;", "return r & "+v+";",
		"return r < "+v+" ? r : "+v+";", "if (r < "+v+") return "+v+"; return r;", "return r != 0;", "return r / 2;", "return r * r;", "return x & 1 ? r + r : y;",
		"b[0] = r; return r;", "b[n] = r; return r;", "return a[n] = r;", "b[k & 3] = r + k; return r;", "b[1] = x; return r;", "return (unsigned char)r + 1;",
		"return r > (unsigned char)"+v+" ? r : (unsigned char)"+v+";", "return r < (short)"+v+" ? r : (short)"+v+";", "return "+v+" && !!r;", "return (unsigned char)r || "+v+";")
}

func (w recursionWriter) statement(depth int) string {
	switch kind := w.IntN(8); {
	case kind == 0 && !w.pure:
		return w.pick("a[n]", "b[1]", "g[y & 3]") + " += " + w.value() + ";"
	case kind == 1 && !w.pure:
		return w.pick("x", "y", "r") + " = " + w.call() + ";"
	case kind == 2:
		return "if ((" + w.value() + ") & 2) { " + w.ending() + " }"
	case kind == 3 && depth > 0:
		return "if ((" + w.value() + ") & 1) { " + w.statement(depth-1) + " } else { " + w.statement(depth-1) + " }"
	case kind == 4 && depth > 0:
		return "for (int i = 0; i < 2; i++) { " + w.statement(depth-1) + " if (x & 4) " + w.pick("break;", "continue;") + w.statement(depth-1) + " }"
	}
	return w.pick("x", "y") + w.pick(" += ", " ^= ", " = r + ") + w.value() + ";"
}

func (w recursionWriter) program() string {
	var declarations, definitions string
	for i := range w.functions {
		head := fmt.Sprintf("static %s f%d(unsigned *a, unsigned *b, int n, unsigned x, unsigned y, unsigned k)",
			w.pick("unsigned", "unsigned", "int", "unsigned char", "short", "unsigned long"), i)
		declarations += head + ";\n"
		definitions += fmt.Sprintf("%s {\n  %s r = 1;\n  if (n <= 0) return %s;\n  %s\n  %s\n  %s\n}\n",
			head, strings.TrimPrefix(head[:strings.Index(head, " f")], "static "), w.pick("x", "y + a[0]", "7"), w.statement(2), w.statement(1), w.ending())
	}
	return "unsigned g[16];\n" + declarations + definitions + "unsigned long kernel(unsigned a[16], unsigned b[16], unsigned x) { g[0]++; return f0(" +
		w.pick("a, b", "a, b", "a, a") + ", 4, x, 5, " + w.pick("x", "2") + "); }\n"
}

func TestPassesKeepTheResultsOfRandomRecursions(t *testing.T) {
	b := newBatch(t)
	for seed := range uint64(36) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := recursionWriter{rand.New(rand.NewPCG(seed, 0)), 1 + int(seed%4/3), seed%3 == 0}.program()
			t.Log(text)
			k := kerneltest.Compile(t, text)
			in := kerneltest.Inputs(t, k)
			require.Zero(t, callsMade(t, afterPasses(t, k, "default", in), in))
			afterPasses(t, k, []string{"stack", "tailcall,tailcall", "specialize,stack,inline"}[seed/4%3], in)
			want, got := kerneltest.Run(t, k, in), in.Clone()
			host, loops := lowered(t, k)
			_, err := host.Run(t.Context(), got, evaluating(loops))
			require.NoError(t, err)
			require.Nil(t, got.Difference(want))
			b.check(t, text, "kernel", in, want, 0)
		})
	}
}
