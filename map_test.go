package cgramap

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/gcctest"
)

const twoLoops = "testdata/verify/two_loops.c"

func TestTheSimulatedExamplesComputeWhatGCCDoes(t *testing.T) {
	require.GreaterOrEqual(t, len(Examples()), 20)
	for _, name := range Examples() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := mustRun(t, name)
			_, report := mustVerify(t, run, mustMachine(t, "4x4"))
			assert.NotEmpty(t, report.Loops)
			assert.Equal(t, string(run.Data()), string(report.Data()))

			file, text, err := findKernel(name)
			require.NoError(t, err)
			written := run.kernel.source.(*driver.C).Written
			inputs, err := written.Inputs(t.Context(), 1, frontend.Given{})
			require.NoError(t, err)
			kernel := native.Kernel{Sources: []frontend.Source{{Name: file, Text: text}}, Options: frontend.Options{Func: written.Name()}}
			gcctest.Check(t, kernel, inputs, report.final.(*data.Set), 0)
		})
	}
}

func TestTheExamplesRunOnEveryMachine(t *testing.T) {
	for _, machine := range archs.Generic() {
		t.Run(machine, func(t *testing.T) {
			t.Parallel()
			m, verified := mustMachine(t, machine), 0
			for _, name := range Examples() {
				if name == "depthwise" && m.Scratchpad == nil { // it takes as long as many others
					continue
				}
				run := mustRun(t, name)
				program, err := Map(t.Context(), run, m, Options{Threads: 1})
				if m.Bits == 32 && errors.Is(err, ErrNoMapping) { // these machines have no floating point
					assert.ErrorContains(t, err, "cannot run")
					continue
				}
				require.NoError(t, err, name)
				_, err = program.Verify(t.Context(), run)
				require.NoError(t, err, name)
				verified++
			}
			assert.Greater(t, verified, len(Examples())/2)
		})
	}
}

func TestOneTileRunsALoopWhoseCountersWouldNotFit(t *testing.T) {
	m, err := LoadMachine("4x4", "rows=1", "cols=1")
	require.NoError(t, err)
	for _, name := range []string{"fir", "matmul"} {
		mustVerify(t, mustRun(t, name), m)
	}
}

func TestProductsRunAtOneIterationACycle(t *testing.T) {
	for _, name := range []string{"vecmul", "dot"} {
		_, report := mustVerify(t, mustRun(t, name), mustMachine(t, "4x4"))
		assert.Equal(t, 1, report.Loops[0].II, name)
		assert.True(t, report.Loops[0].Optimal, name)
	}
}

func TestCyclesFollowTheMachinesPrices(t *testing.T) {
	run := mustRun(t, twoLoops)
	cycles := func(price string) (Cycles, *Report) {
		free := []string{"prices.launch=0", "prices.live_word=0", "prices.config=0", "prices.transfer=0", "prices.host_op=0", "prices.host_memory=0"}
		_, report := mustVerify(t, run, mustMachine(t, "4x4", append(free, "control=host", "prices."+price+"=1000")...))
		c := report.Cycles
		assert.Equal(t, c.Total, c.Array+c.Launch+c.Config+c.Transfer+c.Host)
		assert.Equal(t, c.Array, report.Loops[0].Cycles+report.Loops[1].Cycles)
		c.Total, c.Array = 0, 0
		return c, report
	}
	launch, report := cycles("launch")
	assert.Equal(t, Cycles{Launch: 6000}, launch)
	assert.EqualValues(t, 3, report.Loops[0].Launches)
	assert.EqualValues(t, 24, report.Loops[0].Iterations)
	assert.Greater(t, report.ArrayShare, 0.9)
	assert.Less(t, report.ArrayShare, 1.0)

	liveWords, _ := cycles("live_word")
	assert.Equal(t, Cycles{Launch: 3000}, liveWords, "only the first loop has a live-in")
	config, _ := cycles("config")
	assert.Equal(t, Cycles{Config: 1000 * report.Activity.ConfigWords}, config)
	transfer, _ := cycles("transfer")
	assert.GreaterOrEqual(t, transfer.Transfer, int64(1000*24), "b goes in, and both come out")
	host, _ := cycles("host_op")
	assert.Positive(t, host.Host)
}

func TestConfigurationsAreLoadedAgainOnlyIfTheyDoNotFitTogether(t *testing.T) {
	run := mustRun(t, twoLoops)
	_, roomy := mustVerify(t, run, mustMachine(t, "4x4", "control=host", "contexts=2"))
	_, tight := mustVerify(t, run, mustMachine(t, "4x4", "control=host", "contexts=1"))
	for i := range 2 {
		require.EqualValues(t, 3, roomy.Regions[i].Starts)
		assert.EqualValues(t, 1, roomy.Regions[i].Loads)
		assert.EqualValues(t, 3, tight.Regions[i].Loads)
	}
	assert.Greater(t, tight.Cycles.Config, 2*roomy.Cycles.Config)
}

func TestStallsCountAsArrayCycles(t *testing.T) {
	report := mustMapWith(t, mustRun(t, "vecmul"), mustMachine(t, "4x4", "banks=1"), Options{II: 1})
	assert.Positive(t, report.Loops[0].Stalls)
	assert.GreaterOrEqual(t, report.Cycles.Array, 3*report.Loops[0].Iterations, "one bank serves three accesses an iteration")
}

func TestRoutesHoldTheirValueInEveryCycle(t *testing.T) {
	_, report := mustVerify(t, mustRun(t, "iir"), mustMachine(t, "4x4"))
	loop, placed := report.Loops[0], map[string]Placement{}
	for _, p := range loop.Placement {
		placed[p.Name] = p
	}
	require.NotEmpty(t, loop.Routes)
	for _, route := range loop.Routes {
		from, to := placed[route.From], placed[route.To]
		require.NotEmpty(t, route.Path)
		for i, hop := range route.Path {
			assert.Equal(t, from.Cycle+1+i, hop.Cycle)
		}
		last := route.Path[len(route.Path)-1]
		assert.Equal(t, [3]int{to.Row, to.Col, to.Cycle % loop.II}, [3]int{last.Row, last.Col, last.Cycle % loop.II})
	}
}

func TestTheReportKeepsItsKeys(t *testing.T) {
	_, report := mustVerify(t, mustRun(t, "fir"), mustMachine(t, "4x4"))
	loop := report.Loops[0]
	for _, c := range []struct {
		value any
		keys  []string
	}{
		{report, []string{"verified", "loops", "host_loops", "array_share", "cycles", "seconds"}},
		{loop, []string{"name", "ops", "mii", "bound", "ii", "optimal", "launches", "placement", "routes"}},
		{loop.Placement[0], []string{"name", "opcode", "row", "col", "cycle"}},
		{loop.Routes[0], []string{"from", "to", "operand", "path"}},
		{loop.Routes[0].Path[0], []string{"resource", "row", "col", "cycle"}},
		{report.Cycles, []string{"total", "array", "launch", "config", "transfer", "host"}},
		{report.Seconds, []string{"total", "map"}},
	} {
		text, err := json.Marshal(c.value)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "null")
		var object map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(text, &object))
		assert.Subset(t, slices.Collect(maps.Keys(object)), c.keys)
	}
}

func TestThreadsDoNotChangeTheProgram(t *testing.T) {
	run, m := mustRun(t, "sobel"), mustMachine(t, "4x4")
	var files []string
	for _, threads := range []int{1, 3} {
		program, err := Map(t.Context(), run, m, Options{Seed: 5, Threads: threads})
		require.NoError(t, err)
		file, err := program.Encode()
		require.NoError(t, err)
		files = append(files, string(file))
	}
	assert.Equal(t, files[0], files[1])
}

func TestLoopsThatAStoppedSearchHasNotReachedAreStillMapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock stands still while the mapper works
		stopped, stop := context.WithCancel(t.Context())
		stop()
		run := mustRun(t, twoLoops)
		program, err := Map(stopped, run, mustMachine(t, "4x4"), Options{})
		require.NoError(t, err)
		_, err = program.Verify(stopped, run)
		assert.ErrorIs(t, err, context.Canceled)
		report, err := program.Verify(t.Context(), run)
		require.NoError(t, err)
		assert.Len(t, report.Loops, 2)
	})
}

func TestAMissingRunOrMachineIsAnError(t *testing.T) {
	ctx, run, machine := t.Context(), mustRun(t, "fir"), mustMachine(t, "4x4")
	program, _ := mustVerify(t, run, machine)
	for _, missing := range []*Machine{nil, {}, {Machine: &arch.Machine{}}} {
		for _, err := range []error{
			errorOf(Map(ctx, run, missing, Options{})), errorOf(WriteModel(io.Discard, "m.cnf", run, missing, Options{II: 1})), errorOf(missing.RTL()),
		} {
			assert.ErrorContains(t, err, "the Machine is nil or empty")
		}
	}
	for _, missing := range []*Run{nil, {}} {
		for _, err := range []error{
			errorOf(Map(ctx, missing, machine, Options{})), errorOf(WriteModel(io.Discard, "m.cnf", missing, machine, Options{II: 1})),
			errorOf(program.Verify(ctx, missing)), errorOf(program.RTL(ctx, missing)), errorOf(missing.CheckPasses(ctx, "default", PassOptions{})),
		} {
			assert.ErrorContains(t, err, "the Run is nil or empty")
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestVerifyRefusesAnotherKernelsRun(t *testing.T) {
	program, _ := mustVerify(t, mustRun(t, runningSumGraph), mustMachine(t, "4x4"))
	for _, other := range []string{"testdata/verify/no_results.dot", runningSumC} {
		_, err := program.Verify(t.Context(), mustRun(t, other))
		assert.ErrorContains(t, err, "the run is one of")
	}
}
