package cgramap

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustMapWith(t *testing.T, run *Run, m *Machine, o Options) *Report {
	t.Helper()
	program, err := Map(t.Context(), run, m, o)
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	require.True(t, report.Verified)
	return report
}

func TestAffineAccessesStallLittleWithAnySeed(t *testing.T) {
	for _, c := range [][2]string{
		{"edge", "fir_q15"}, {"edge", "pointwise"}, {"edge", "conv2d"}, {"edge", "stencil3"}, {"edge_simd", "pointwise"}, {"banked", "vecmul"}, {"banked", "dot"},
	} {
		t.Run(c[0]+"/"+c[1], func(t *testing.T) {
			t.Parallel()
			run, m := mustRun(t, c[1]), mustMachine(t, c[0])
			var totals []int64
			for seed := range uint64(3) {
				report := mustMapWith(t, run, m, Options{Seed: seed, Threads: 1})
				var stalls int64
				for _, b := range report.Blocks {
					stalls += b.Cost.Stalls
				}
				assert.LessOrEqual(t, 100*stalls, 5*report.Cycles.Array, "seed %d", seed)
				totals = append(totals, report.Cycles.Total)
			}
			assert.LessOrEqual(t, 100*slices.Max(totals), 103*slices.Min(totals), totals)
		})
	}
}

func TestAnIIThatBanksHaveRaisedIsExplainedAndNotOptimal(t *testing.T) {
	run, m := mustRun(t, "vecmul"), mustMachine(t, "4x4", "banks=1")
	raised := mustMapWith(t, run, m, Options{Explain: true}).Loops[0]
	assert.Equal(t, [2]int{1, 3}, [2]int{raised.MII, raised.II})
	assert.Zero(t, raised.Stalls)
	assert.False(t, raised.Optimal)
	assert.Empty(t, raised.Explanation.Conflicts)
	require.NotEmpty(t, raised.Explanation.Stalling)
	assert.Equal(t, 1, raised.Explanation.Stalling[0].II)
	assert.InDelta(t, 2, raised.Explanation.Stalling[0].Stalls, 0.01)

	forced := mustMapWith(t, run, m, Options{II: 1, Explain: true}).Loops[0]
	assert.InEpsilon(t, 2*forced.Iterations, forced.Stalls, 0.1)
	assert.Len(t, forced.Explanation.Conflicts, 3)
	assert.InDelta(t, 1, forced.Explanation.Conflicts[0].Share, 0.01)
}

func TestALoopWithTwoStridesIsUnrolledOnAScratchpad(t *testing.T) {
	run := mustRun(t, "fir_q15")
	report := mustMapWith(t, run, mustMachine(t, "edge"), Options{})
	assert.Len(t, report.Unrolled, 1)
	assert.Zero(t, report.Loops[0].Stalls)
}

func TestStreamsOfDifferentStridesStallLittleAndTakeLittleLonger(t *testing.T) {
	for name, text := range map[string]string{
		"DMA sets the pace": `void kernel(short in[18002], short l[9001], short r[9001]) {
  %s for (int i = 0; i < 9001; i++) { l[i] = in[2 * i]; r[i] = in[2 * i + 1]; }
}`,
		"a quotient": `void kernel(short in[9000], short out[18000]) {
  %s for (int i = 0; i < 18000; i++) out[i] = in[i >> 1];
}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := mustMachine(t, "edge")
			rolled := mustMapWith(t, runOf(t, fmt.Sprintf(text, keep)), m, Options{II: 1, Threads: 1})
			assert.Greater(t, 100*rolled.Loops[0].Stalls, 5*rolled.Cycles.Array)
			free := mustMapWith(t, runOf(t, fmt.Sprintf(text, "")), m, Options{Threads: 1})
			assert.LessOrEqual(t, 100*free.Loops[0].Stalls, 5*free.Cycles.Array)
			assert.LessOrEqual(t, 100*free.Cycles.Total, 108*rolled.Cycles.Total)
		})
	}
}

func TestTuningForAScratchpadDependsLittleOnTheSeed(t *testing.T) {
	t.Parallel()
	run, m := mustRun(t, "dot"), mustMachine(t, "edge")
	first := mustMapWith(t, run, m, Options{Auto: true, Seed: 1, Threads: 1})
	second := mustMapWith(t, run, m, Options{Auto: true, Seed: 2, Threads: 1})
	assert.InEpsilon(t, first.Cycles.Total, second.Cycles.Total, 0.03)
}

func TestASavedProgramKeepsItsArraysBanks(t *testing.T) {
	program, before := mustVerify(t, mustRun(t, "vecmul"), mustMachine(t, "banked"))
	after, err := verifySaved(t, written(t, encoded(t, program)), 1)
	require.NoError(t, err)
	assert.Equal(t, before.Cycles, after.Cycles)
}
