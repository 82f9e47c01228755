package nest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func TestJammedSolversAreRefusedOrKeepTheirResults(t *testing.T) {
	const solvers = 120
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range solvers {
		text := fmt.Sprintf(`void f(int n, unsigned x[64], unsigned y[64]) {
			#pragma cgra unroll_and_jam(%s)
			for (%s) { unsigned w = %s; for (%s) { w = w * 3 + x[30 + j%s]; %s } x[30 + i] = w; %s } }`,
			one("2", "3"), one("int i = 0; i < n; i++", "int i = -1; i < n; i += 2", "int i = n; i > 0; i--"),
			one("x[30 + i]", "x[30 + i]", "y[i + 9]", "x[29 + i]"),
			one("int j = 0; j < i; j++", "int j = 2; j < i; j++", "int j = 0; j <= i; j++", "int j = n; j > i; j--", "int j = 0; j < 2 * i; j++"),
			one("", "", "", " + 1", " - 1"), one("", "", "y[9 + j] += w;", "if (w & 1) y[0] = w;"),
			one("", "", "y[9 + i] ^= w;", "for (int k = 0; k < i; k++) y[40 + k] = y[40 + k] * 5 + w;"))
		k := kerneltest.Compile(t, text)
		jammed, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		if err != nil {
			require.ErrorContains(t, err, "it would break a dependence", text)
			continue
		}
		accepted++
		in := kerneltest.Inputs(t, k, fmt.Sprint("n=", 6+random.IntN(3)))
		require.Nil(t, kerneltest.Run(t, jammed, in).Difference(kerneltest.Run(t, k, in)), text)
	}
	assert.InDelta(t, solvers/2, accepted, solvers/3)
}
