package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/area"
	"cgramap/internal/testkit/outside"
)

// This also shows that the machines of the fit tell every term from the others.
func TestFitRecoversKnownWeights(t *testing.T) {
	var known area.Weights
	for term := range known {
		known[term] = float64(1 + term)
	}
	var samples []sample
	for _, r := range fittedMachines() {
		m, err := r.parse()
		require.NoError(t, err, r.text)
		samples = append(samples, sample{r.name, area.Count(m), known.Estimate(area.Count(m))})
	}
	weights, err := fit(samples)
	require.NoError(t, err)
	assert.Equal(t, known, *weights)
}

func TestCheckedMachinesAreNotInTheFit(t *testing.T) {
	integer, float := checkedMachines()
	seen := map[area.Counts]string{}
	for _, r := range append(append(fittedMachines(), integer...), float...) {
		m, err := r.parse()
		require.NoError(t, err, r.text)
		assert.Empty(t, seen[*area.Count(m)], r.name)
		seen[*area.Count(m)] = r.name
	}
}

func TestStoredWeightsStillFitTheVerilog(t *testing.T) {
	outside.Need(t, "yosys")
	r := builtIn("4x4", "rows=1", "cols=2", "word=32", "contexts=2", "ops=add,sub,shl,slt,select,output", "memory.cols=[]")
	samples, err := (&synthesizer{script: quickSynthesis, cache: t.TempDir()}).samples(t.Context(), []recipe{r})
	require.NoError(t, err)
	measured, estimate := samples[0].measured, area.Stored().Estimate(samples[0].counts)
	assert.InEpsilon(t, measured.Total(), estimate.Total(), tolerance, "run make area")
	for component := range area.NumComponents {
		assert.InEpsilon(t, measured[component], estimate[component], 2*tolerance, "%s: run make area", component)
	}
}
