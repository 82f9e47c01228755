package cgramap

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/sim"
)

const everyClass = "testdata/verify/every_class.c"

func TestActivityCountsWhatTheKernelDoes(t *testing.T) {
	for _, name := range []string{"4x4", "fused", "multicycle", "banked"} {
		_, report := mustVerify(t, mustRun(t, everyClass), mustMachine(t, name, "control=host"))
		a := report.Activity
		require.Equal(t,
			map[string]int64{"multiply": 24, "divide": 24, "float": 24, "float_multiply": 24, "float_math": 48, "loads": 72, "stores": 24 + 6, "skipped": 18},
			map[string]int64{
				"multiply": a.Multiply, "divide": a.Divide, "float": a.Float, "float_multiply": a.FloatMultiply, "float_math": a.FloatMath,
				"loads": a.Loads, "stores": a.Stores, "skipped": a.Skipped,
			}, name)
	}
}

func TestEachWeightPricesItsOwnCount(t *testing.T) {
	run := mustRun(t, everyClass)
	_, report := mustVerify(t, run, mustMachine(t, "4x4", "control=host"))
	a := report.Activity
	a.IntegerBits, a.MultiplyBits = 32*a.Integer, 32*32*a.Multiply
	counts := map[string]int64{
		"integer": a.Integer, "multiply": a.Multiply, "divide": a.Divide, "float": a.Float, "float_multiply": a.FloatMultiply, "float_math": a.FloatMath,
		"load": a.Loads, "store": a.Stores, "link": a.LinkWrites, "register": a.RegisterWrites, "context": a.ContextReads, "static": a.TileCycles,
		"config": a.ConfigWords, "live_word": a.LiveWords, "transfer": a.TransferWords, "host_op": a.HostOperations, "host_memory": a.HostAccesses,
	}
	var free []string
	for field := range reflect.TypeFor[arch.EnergyWeights]().Fields() {
		free = append(free, "energy."+field.Tag.Get("toml")+"=0")
	}
	require.Len(t, counts, len(free)-1, "this machine has no main_memory")
	for key, count := range counts {
		require.Positive(t, count, key)
		energy := a.weigh(mustMachine(t, "4x4", append(free, "energy."+key+"=0.5")...).Machine)
		require.Equal(t, float64(count)/2, energy.Total, key)
	}
}

func TestEnergyFollowsTheWidthOfOperands(t *testing.T) {
	for _, name := range []string{"4x4", "edge"} { // on the second the product is part of a fused operation
		for element, bits := range map[string]int64{"signed char": 8, "short": 16, "int": 32} {
			text := fmt.Sprintf("unsigned kernel(%[1]s a[256], %[1]s b[256]) { unsigned s = 0; for (int i = 0; i < 256; i++) s += a[i] * b[i]; return s; }", element)
			kernel, err := ParseKernel("k.c", text, KernelOptions{})
			require.NoError(t, err)
			least := fmt.Sprintf("[%d%s]", -1<<(bits-1), strings.Repeat(", 1", 255))
			run, err := kernel.Run(t.Context(), Inputs{JSON: fmt.Sprintf(`{"a": %s, "b": %[1]s}`, least)})
			require.NoError(t, err)
			_, r := mustVerify(t, run, mustMachine(t, name, "memory.packed=false", "energy.integer=0"))
			require.Equal(t, 256*bits*bits, r.Activity.MultiplyBits, "%s on %s", element, name)
			require.Equal(t, float64(256*31*bits*bits)/1024, r.Energy.Operations)
		}
	}
}

func TestEnergyFollowsTheSizeOfABankAndWhatCrossesTheBus(t *testing.T) {
	weigh := func(a Activity, settings ...string) Energy {
		return a.weigh(mustMachine(t, "edge", settings...).Machine)
	}
	loads := Activity{Activity: sim.Activity{Loads: 10}}
	require.Equal(t, 500.0, weigh(loads, "scratchpad.bytes=65536").Memory, "eight banks of 8 KB")
	require.Equal(t, 1000.0, weigh(loads, "scratchpad.bytes=65536", "scratchpad.banks=2").Memory)
	loads.FarAccesses = 4
	require.Equal(t, 6*50+4*500.0, weigh(loads, "scratchpad.bytes=65536").Memory)
	require.Equal(t, 10*(25+6400.0), weigh(Activity{DMABytes: 40}, "scratchpad.bytes=16384", "energy.main_memory=6400").Transfer)

	_, report := mustVerify(t, mustRun(t, "vecmul"), mustMachine(t, "edge"))
	require.EqualValues(t, 3*64*4, report.Activity.DMABytes)
	require.Zero(t, report.Activity.TransferWords)
}

func TestTheHostAlonePaysTheMachinesPrices(t *testing.T) {
	for _, kernel := range []string{"dot", runningSumGraph} {
		for _, name := range []string{"4x4", "edge", "openedge"} {
			if kernel != "dot" && name == "openedge" {
				continue
			}
			_, r := mustVerify(t, mustRun(t, kernel), mustMachine(t, name, "prices.host_op=3", "prices.host_memory=10"))
			require.Positive(t, r.CPU.Instructions)
			require.Equal(t, 3*r.CPU.Instructions+7*r.CPU.Accesses, r.CPU.Cycles)
			require.Equal(t, float64(r.CPU.Cycles)/float64(r.Cycles.Total), r.Speedup)
		}
	}
}

func TestAConfigurationCostsEnergyOnlyWhenItIsLoaded(t *testing.T) {
	m := mustMachine(t, "4x4", "control=host")
	program, report := mustVerify(t, mustRun(t, everyClass), m)
	require.EqualValues(t, 3, report.Loops[0].Launches)
	region := program.compiled.Routines[0].Regions[0]
	require.GreaterOrEqual(t, report.Activity.ConfigWords, int64(len(region.Bits)))
	require.LessOrEqual(t, report.Activity.ConfigWords, int64(len(region.Bits)+2*len(region.Arrays)), "an access adds a base and a length")
	require.Equal(t, 16*report.Cycles.Total, report.Activity.TileCycles)
}
