package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/area"
	"cgramap/arch/timing"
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
	seen := map[area.Counts]string{}
	for _, r := range append(fittedMachines(), checkedMachines()...) {
		m, err := r.parse()
		require.NoError(t, err, r.text)
		assert.Empty(t, seen[*area.Count(m)], r.name)
		seen[*area.Count(m)] = r.name
	}
}

func TestStoredWeightsStillFitTheVerilog(t *testing.T) {
	t.Parallel()
	outside.Need(t, "yosys")
	r := builtIn("4x4", "rows=1", "cols=2", "word=32", "contexts=2", "ops=add,sub,shl,slt,select,output", "memory.cols=[]")
	samples, err := (&synthesizer{cache: t.TempDir()}).samples(t.Context(), []recipe{r})
	require.NoError(t, err)
	measured, estimate := samples[0].measured, area.Stored().Estimate(samples[0].counts)
	assert.InEpsilon(t, measured.Total(), estimate.Total(), areaTolerance, "run make area")
	for component := range area.Scratchpad {
		assert.InEpsilon(t, measured[component], estimate[component], 2*areaTolerance, "%s: run make area", component)
	}
}

func TestTheTimingFitRecoversKnownWeights(t *testing.T) {
	known := &timing.Model{Operators: timing.Stored().Operators}
	for term, weight := range timing.Nominal() {
		known.Weights[term] = weight * 1.25
	}
	samples, err := measureAll(timedMachines(), func(name string, m *arch.Machine) (timed, error) {
		return timed{name, m, int(known.Longest(m).Gates)}, nil
	})
	require.NoError(t, err)
	model, err := fitTiming(known.Operators, samples)
	require.NoError(t, err)
	for _, s := range samples {
		assert.InEpsilon(t, s.depth, model.Longest(s.machine).Gates, 0.05, s.name)
	}
}

func TestTheDepthIsNearThatOfMakeTiming(t *testing.T) {
	t.Parallel()
	outside.Need(t, "yosys")
	outside.Need(t, "make")
	r := short("cols=1 word=16 ops=sub,ult,output control=array")
	require.NotContains(t, timedMachines(), r)
	samples, err := (&synthesizer{cache: t.TempDir()}).timings(t.Context(), []recipe{r})
	require.NoError(t, err)
	assert.InEpsilon(t, samples[0].depth, timing.Depth(samples[0].machine), timingTolerance, "run make area")
}
