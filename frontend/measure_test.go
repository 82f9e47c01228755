package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

// No step of the CPU run takes more instructions than a call of a library function does.
func TestEveryConstructHasAnEstimateOfItsInstructions(t *testing.T) {
	eachCase(t, "testdata/constructs/*.txtar", func(t *testing.T, _, text string) {
		written := kerneltest.Compile(t, text)
		in := kerneltest.Inputs(t, written)
		transformed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{StackDepth: 256})
		require.NoError(t, err)
		for _, k := range []*frontend.Kernel{written, transformed} {
			counts, instructions, err := k.Measure(t.Context(), in.Clone())
			require.NoError(t, err)
			require.Greater(t, instructions.Total, instructions.Accesses)
			require.GreaterOrEqual(t, instructions.Accesses, min(counts.Stores, 1))
			require.Less(t, instructions.Total, 60*(counts.Operations+counts.Loads+counts.Stores+1))
		}
	})
}
