package cgramap

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var errEnough = errors.New("enough")

const squares = `unsigned f(int n, unsigned x) { for (int i = 0; i < n; i++) x = x * x + 1; return x; }`

func mustParse(t *testing.T, name, text string) *Kernel {
	kernel, err := ParseKernel(name, text, KernelOptions{})
	require.NoError(t, err)
	return kernel
}

func TestTextInMemoryServesAsFilesDo(t *testing.T) {
	data := "\uFEFF" + contentsOf(t, storedIR.data)
	machine, err := ParseMachine("mine.toml", "\uFEFFrows = 3\r\ncols = 2\r\n", "rows=2")
	require.NoError(t, err)
	assert.Equal(t, 2, machine.Rows)
	for file, trips := range map[string]int{runningSumC: 0, runningSumGraph: 16, storedIR.kernel: 0} {
		kernel := mustParse(t, file, "\uFEFF"+contentsOf(t, file))
		run, err := kernel.Run(t.Context(), Inputs{JSON: data, Trips: trips})
		require.NoError(t, err)
		program, report := mustVerify(t, run, machine)
		assertRunningSum(t, report)
		loaded, err := ParseProgram("saved", string(encoded(t, program)))
		require.NoError(t, err)
		assert.Equal(t, program.compiled.Routines, loaded.compiled.Routines)
	}
	_, err = ParseKernel("mine.c", "\nvoid f(void) { g = 1; }", KernelOptions{})
	assert.ErrorContains(t, err, "mine.c:2:")
}

func TestAContextEndsACPURun(t *testing.T) {
	endless := mustParse(t, "k.c", `unsigned f(unsigned x) { while (x | 1) x += 2; return x; }`)
	for kernel, in := range map[*Kernel]Inputs{endless: {}, mustParse(t, "k.dot", contentsOf(t, runningSumGraph)): {Trips: 1 << 21}} {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, errEnough)
		_, err := kernel.Run(ctx, in)
		cancel()
		assert.ErrorIs(t, err, errEnough)
	}
}

func TestAContextEndsASimulation(t *testing.T) {
	const trips = 100_000
	run, err := mustParse(t, "k.c", squares).Run(t.Context(), Inputs{JSON: `{"n": 100000}`})
	require.NoError(t, err)
	program, err := Map(t.Context(), run, mustMachine(t, "4x4"), Options{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancelCause(t.Context())
	cycles := 0
	_, err = program.Verify(ctx, run, func(*Cycle) error { cycles++; cancel(errEnough); return nil })
	assert.ErrorIs(t, err, errEnough)
	assert.Less(t, cycles, trips/10)
}

// Its point is to run under the race detector.
func TestGoroutinesShareKernelsMachinesRunsAndPrograms(t *testing.T) {
	machine := mustMachine(t, "4x4")
	for _, file := range []string{runningSumC, runningSumGraph} {
		run := mustRun(t, file)
		shared, want := mustVerify(t, run, mustMachine(t, "4x4"))
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				again, err := run.kernel.Run(t.Context(), Inputs{Seed: 1})
				if err != nil {
					return err
				}
				own, err := Map(t.Context(), run, machine, Options{Seed: 1})
				if err != nil {
					return err
				}
				for _, program := range []*Program{shared, own} {
					report, err := program.Verify(t.Context(), again)
					if err != nil {
						return err
					}
					assert.Equal(t, want.Cycles, report.Cycles)
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
	}
}

func TestVerifyRepeatsAutosSimulationOnlyForWatchers(t *testing.T) {
	run := mustRun(t, runningSumC)
	program, err := Map(t.Context(), run, mustMachine(t, "4x4"), Options{Auto: true})
	require.NoError(t, err)
	remembered, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	again, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	assert.Same(t, again.final, remembered.final)
	var cycles int64
	watched, err := program.Verify(t.Context(), run, func(*Cycle) error { cycles++; return nil })
	require.NoError(t, err)
	assert.Equal(t, remembered.Cycles.Array, cycles)
	watched.Seconds, watched.final = remembered.Seconds, remembered.final
	assert.Equal(t, remembered, watched)
}
