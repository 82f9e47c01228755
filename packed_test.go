package cgramap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
	"cgramap/frontend/native"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/configtest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

var withPackedWords = []string{"ops=integer,io,dot4,dot2", "memory.packed=true"}

func packedRun(t *testing.T, function string) *Run {
	kernel, err := LoadKernel("testdata/verify/packed.c", KernelOptions{Func: function})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

// packedOpcodes lists the operations on packed words in a program.
func packedOpcodes(p *Program) (names []string) {
	for _, b := range p.compiled.Blocks {
		for _, n := range b.Graph.Nodes {
			if n.Op.IsPackedAccess() || n.Op == opgraph.Dot4 || n.Op == opgraph.Dot2 {
				names = append(names, n.Op.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestPackedLoopsComputeWhatGCCDoes(t *testing.T) {
	bytes := []string{"dot4", "pload"}
	for function, want := range map[string][]string{
		"layer": bytes, "hoisted": bytes, "odd_rows": bytes, "offsets": bytes, "constant_weights": bytes,
		"halfwords": {"dot2", "pload"}, "moves": {"pload", "pstore"}, "overlapping": nil,
	} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			run := packedRun(t, function)
			for _, control := range []string{"control=array", "control=host"} {
				plain, _ := mustVerify(t, run, mustMachine(t, "4x4", control))
				assert.Empty(t, packedOpcodes(plain))
				packed, _ := mustVerify(t, run, mustMachine(t, "4x4", append([]string{control, "banks=4"}, withPackedWords...)...))
				assert.Equal(t, want, packedOpcodes(packed), control)
			}
			outside.Need(t, "gcc")
			verdict, err := run.CompareWithGCC(t.Context(), nil)
			require.NoError(t, err)
			assert.Equal(t, native.Equal, verdict.Status)
		})
	}
}

func TestPackedWordsSaveCyclesAndCostNoneWhereUnused(t *testing.T) {
	cycles := func(function string, overrides ...string) int64 {
		_, report := mustVerify(t, packedRun(t, function), mustMachine(t, "banked", append(overrides, "control=host")...))
		return report.Cycles.Array
	}
	assert.Less(t, 2*cycles("layer", withPackedWords...), cycles("layer"))
	assert.Equal(t, cycles("overlapping", "ops=integer,io"), cycles("overlapping", withPackedWords...))
}

func TestASavedProgramKeepsItsPackedWords(t *testing.T) {
	program, before := mustVerify(t, packedRun(t, "hoisted"), mustMachine(t, "banked", append([]string{"control=host"}, withPackedWords...)...))
	after, err := verifySaved(t, written(t, encoded(t, program)), 1)
	require.NoError(t, err)
	assert.True(t, after.Verified)
	assert.Equal(t, before.Cycles, after.Cycles)
}

func TestALoopThatDoesNotFitPackedRunsAsWritten(t *testing.T) {
	m := mustMachine(t, "4x4", append([]string{"control=host", "overrides.dots={rows=0,cols=1,ops=['integer','io','dot4']}", "contexts=2"}, "memory.packed=true")...)
	program, _ := mustVerify(t, packedRun(t, "offsets"), m) // whose three dot products would share one unit
	assert.Empty(t, packedOpcodes(program))
}

func TestPackedWordsOnTheVerilog(t *testing.T) {
	for _, variant := range [][]string{{"banks=2", "latency.load=2"}, {"word=64"}} {
		t.Run(variant[0], func(t *testing.T) {
			t.Parallel()
			runner, m := newRunner(t, rtl.Icarus), smallMachine(t, append(variant, withPackedWords...)...)
			runs := []*Run{packedRun(t, "hoisted"), packedRun(t, "halfwords"), packedRun(t, "moves")}
			o := configtest.GraphsFor(m.Machine)
			o.Packs, o.MinOps, o.Types = true, 6, []opgraph.Type{opgraph.I32, opgraph.I8, opgraph.U16}
			o.Opcodes = []opgraph.Opcode{opgraph.PackedLoad, opgraph.PackedStore, opgraph.Load, opgraph.Store, opgraph.Dot4, opgraph.Dot2, opgraph.Output}
			for seed := range 4 {
				c := graphtest.Cases(o).Filter(func(c graphtest.Case) bool { return c.Launch.Trips > 0 }).Example(seed)
				onCPU, err := (&driver.Graph{Graph: c.Graph}).RunLaunch(c.Launch)
				require.NoError(t, err)
				runs = append(runs, &Run{kernel: &Kernel{Name: c.Graph.Name}, onCPU: onCPU})
			}
			for _, run := range runs {
				simulated, _ := sameOnRTL(t, runner, run, m, Options{Seed: 1})
				require.NotNil(t, simulated)
			}
		})
	}
}
