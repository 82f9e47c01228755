package cgramap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
)

func runShortWords(t *testing.T, name string, in Inputs) *Run {
	kernel, err := LoadKernel("testdata/verify/short_words.c", KernelOptions{Func: name})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), in)
	require.NoError(t, err)
	return run
}

func TestPromotedArithmeticCostsNothingOnUnitsOf16Bits(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"add", "edges"} {
		run := runShortWords(t, name, Inputs{Seed: 1})
		_, wide := mustVerify(t, run, mustMachine(t, "4x4"))
		for _, overrides := range [][]string{{"word=16"}, {"word=32", "bits=16"}, {"overrides.small.cols='1..'", "overrides.small.bits=16"}} {
			_, short := mustVerify(t, run, mustMachine(t, "4x4", overrides...))
			assert.Equal(t, wide.Loops[0].II, short.Loops[0].II, "%s with %s", name, overrides)
			assert.Len(t, short.Loops[0].Placement, len(wide.Loops[0].Placement), "%s with %s", name, overrides)
		}
	}
}

func TestMachinesOf16BitsRunWiderIntegers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"rows", "long_sum", "long_array", "long_runs", "last_address"} {
		run := runShortWords(t, name, Inputs{Seed: 1})
		for _, overrides := range [][]string{{"word=16"}, {"bits=16", "control=host", "memory.generator=true"}} {
			_, report := mustVerify(t, run, mustMachine(t, "4x4", overrides...))
			assert.True(t, len(overrides) > 1 || report.Regions[0].Starts == 1, "%s takes several launches", name)
		}
	}
}

func TestAnArrayOf32BitsTakesTwiceTheTransfers(t *testing.T) {
	t.Parallel()
	run := runShortWords(t, "long_sum", Inputs{Seed: 1})
	_, wide := mustVerify(t, run, mustMachine(t, "4x4"))
	_, short := mustVerify(t, run, mustMachine(t, "4x4", "word=16"))
	assert.Equal(t, 2*wide.Cycles.Transfer, short.Cycles.Transfer)
}

func TestAnArrayBeyond16BitAddressesIsRefused(t *testing.T) {
	t.Parallel()
	const reason = "the 16-bit addresses of 4x4 reach 65536"
	m := mustMachine(t, "4x4", "word=16")
	_, err := Map(t.Context(), runShortWords(t, "too_long", Inputs{Seed: 1}), m, Options{})
	require.ErrorIs(t, err, ErrNoMapping)
	require.ErrorContains(t, err, reason)

	program, _ := mustVerify(t, runShortWords(t, "any_length", Inputs{Seed: 1}), m)
	long, err := program.Kernel().Run(t.Context(), Inputs{Args: []string{"n=70000"}})
	require.NoError(t, err)
	_, err = program.Verify(t.Context(), long)
	require.ErrorIs(t, err, ErrNoMapping)
	require.ErrorContains(t, err, reason)
}

func TestRTLOf16Bits(t *testing.T) {
	t.Parallel()
	for name, overrides := range map[string][]string{"rows": {"word=16"}, "long_array": {"word=32", "bits=16", "memory.generator=true"}} {
		m := mustMachine(t, "4x4", append(overrides, "ops=integer,io,-div,-rem", slowHost)...)
		simulated, _ := sameOnRTL(t, newRunner(t, rtl.Icarus), runShortWords(t, name, Inputs{Seed: 1}), m, Options{Seed: 1})
		require.NotNil(t, simulated)
	}
	checkHardware(t, mustRTL(t, smallMachine(t, "cols=1", "word=16", "memory.generator=true")), "lint")
}
