package frontend_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func TestArraysPastTheLimitAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		"void kernel(int a[100000][100000]) {}":                         "k.c:1:6: a takes more than the limit of 80 MB",
		"void kernel(int a[11000000], int b[11000000]) {}":              "k.c:1:6: with b, the arrays take more than the limit of 80 MB",
		kerneltest.Around("int a[11000000], b[11000000]; a[x] = b[x];"): "the arrays take more than the limit of 80 MB",
	} {
		require.ErrorContains(t, kerneltest.Try(t.Context(), kerneltest.Compile(t, text), frontend.Given{}), message)
	}
}

func TestArraysAtTheLimitRun(t *testing.T) {
	require.NoError(t, kerneltest.Try(t.Context(), kerneltest.Compile(t, "int kernel(long a[10000000], int x) { return a[9999999] + x; }"), frontend.Given{}))
}

func TestMemoryTakesAnElementsOwnSize(t *testing.T) {
	in := kerneltest.Inputs(t, kerneltest.Compile(t, "void kernel(char a[100], short b[10], double c[1]) { a[0] = b[0] + c[0]; }"))
	require.Equal(t, 128, in.Memory.Size())
}

func TestAKernelThatNeverEndsIsStoppedAtItsLine(t *testing.T) {
	for _, text := range []string{
		kerneltest.Around("for (;;) x++;"),
		"int kernel(int *a) { int i = 0;\nwhile (1) a[i++ & 7]++; }",
		"int kernel(int x) { if (x < -90) return 1;\nreturn kernel(x - 1) + kernel(x - 2); }",
	} {
		err := kerneltest.Try(t.Context(), kerneltest.Compile(t, text), frontend.Given{MaxSteps: 100_000})
		require.Regexp(t, `(?s)^k.c:2:\d+: the run is still here after the limit of 100000 steps.*MaxSteps`, err)
	}
}

func TestMaxStepsRaisesTheLimit(t *testing.T) {
	k := kerneltest.Compile(t, kerneltest.Around("for (int i = 0; i < 10000; i++) x += i;"))
	require.ErrorContains(t, kerneltest.Try(t.Context(), k, frontend.Given{MaxSteps: 10_000}), "still here")
	require.NoError(t, kerneltest.Try(t.Context(), k, frontend.Given{MaxSteps: 100_000}))
	require.ErrorContains(t, kerneltest.Try(t.Context(), k, frontend.Given{MaxSteps: -1}), "must be positive")
}

func TestARecursionWithoutEndIsStoppedBeforeItFillsMemory(t *testing.T) {
	err := kerneltest.Try(t.Context(), kerneltest.Compile(t, kerneltest.Around("x += kernel(x);")), frontend.Given{})
	require.ErrorContains(t, err, "k.c:2:1: calls are nested more than 100000 deep")
	err = kerneltest.Try(t.Context(), kerneltest.Compile(t, kerneltest.Around(kerneltest.Nested(200, "if (x) { x |= 1;", "x += kernel(x);", "}"))), frontend.Given{})
	require.Regexp(t, `k.c:2:\d+: calls are nested more than \d{4} deep`, err)
}

func TestACancelledRunStopsWithTheCause(t *testing.T) {
	k, cause := kerneltest.Compile(t, kerneltest.Around("while (x != 1) x |= 2;")), errors.New("enough")
	in := kerneltest.Inputs(t, k, "x=1")
	ctx, cancel := context.WithCancelCause(t.Context())
	go cancel(cause)
	require.ErrorIs(t, kerneltest.Try(ctx, k, frontend.Given{Values: []string{"x=0"}, MaxSteps: 1 << 62}), cause)
	_, err := k.Run(ctx, in)
	require.ErrorIs(t, err, cause)
}
