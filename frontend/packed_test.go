package frontend_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/region"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/tools/differ/gen"
	"cgramap/opgraph"
)

var packedKernels = flag.Int("packed-kernels", 60, "how many random kernels to lower with packed words")

func hasPackedAccess(r region.Routine) bool {
	return slices.ContainsFunc(r.Blocks, func(b opgraph.Block) bool {
		return slices.ContainsFunc(b.Graph.Nodes, func(n opgraph.Node) bool { return n.Op.IsPackedAccess() })
	})
}

func TestRandomPackedLoopsKeepTheirResultsInAnyOrder(t *testing.T) {
	packed := 0
	for seed := range uint64(*packedKernels) {
		pair := gen.New(seed * gen.PackedEvery)
		sources := pair.Sources()
		if len(sources) > 1 {
			continue
		}
		written, err := frontend.Compile(kerneltest.Source(sources[0]), frontend.Options{Func: "kernel"})
		require.NoError(t, err, sources[0])
		k, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		if err != nil { // a random pragma may break a dependence
			continue
		}
		plan := frontend.Plan{HasRoutines: seed%2 == 0}
		plan.Packing = ir.Packing{Loads: true, Stores: true, Dot4: true, Dot2: true}
		lowered, err := k.Lower(plan)
		require.NoError(t, err, sources[0])
		if !slices.ContainsFunc(lowered.Routines, hasPackedAccess) {
			continue
		}
		packed++
		for set := range gen.DataSets {
			got, err := kerneltest.FromJSON(t, written, pair.Data(set))
			require.NoError(t, err)
			want := kerneltest.Run(t, written, got)
			_, err = lowered.Host.Run(t.Context(), got, reordering(lowered.Routines))
			require.NoError(t, err, sources[0])
			require.Nil(t, got.Difference(want), "%s\n%s", sources[0], pair.Data(set))
		}
	}
	t.Log(packed, "kernels had packed words")
	assert.Greater(t, packed, *packedKernels/20)
}
