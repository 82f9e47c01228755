// This file is the long checks of the Verilog, which `make rtl` runs. Without -rtl.all, only a few random pairs run.

package cgramap

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch/rtl"
	"cgramap/archs"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/configtest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

var (
	allOfRTL = flag.Bool("rtl.all", false, "run the long checks of the Verilog")
	rtlTool  = flag.String("rtl.tool", "icarus", "the Verilog simulator of those checks")
	rtlPairs = flag.Int("rtl.pairs", 200, "the random pairs of graph and machine in those checks")
)

func skipUnlessAll(t *testing.T) {
	if !*allOfRTL {
		t.Skip("this is slow; -rtl.all runs it")
	}
}

// eachMachine runs a long check on the built-in machines of at most so many tiles.
func eachMachine(t *testing.T, tiles int, check func(*testing.T, *Machine)) {
	skipUnlessAll(t)
	for _, name := range archs.Generic() {
		if m := mustMachine(t, name); m.Rows*m.Cols <= tiles {
			t.Run(name, func(t *testing.T) { check(t, m) })
		}
	}
}

func chosenRunner(t *testing.T) *rtl.Runner {
	if !*allOfRTL {
		return newRunner(t, rtl.Icarus)
	}
	tool, err := rtl.FindTool(*rtlTool)
	require.NoError(t, err)
	return newRunner(t, tool)
}

func TestRTLTargetExamples(t *testing.T) {
	eachMachine(t, 8*8, func(t *testing.T, m *Machine) {
		runner := chosenRunner(t)
		var same int
		var total RTLReport
		var refused []string
		for _, name := range Examples() {
			t.Run(name, func(t *testing.T) {
				if _, r := sameOnRTL(t, runner, mustRun(t, name), m, Options{Seed: 1, Threads: 1}); r != nil {
					same, total.Launches, total.Cycles, total.Inexact = same+1, total.Launches+r.Launches, total.Cycles+r.Cycles, total.Inexact+r.Inexact
				} else {
					refused = append(refused, name)
				}
			})
		}
		t.Logf("%d examples are the same in %d launches (%d inexact) and %d cycles; no mapping for %v", same, total.Launches, total.Inexact, total.Cycles, refused)
	})
}

func TestRTLTargetVerilator(t *testing.T) {
	skipUnlessAll(t)
	simulated, _ := sameOnRTL(t, newRunner(t, rtl.Verilator), mustRun(t, "testdata/verify/long_recurrence.c"), smallMachine(t, "contexts=12"), Options{Seed: 1})
	require.NotNil(t, simulated)
}

func TestRTLTargetRoutines(t *testing.T) {
	eachMachine(t, 4*4, func(t *testing.T, m *Machine) {
		runner := chosenRunner(t)
		for _, contexts := range []string{"contexts=64", "contexts=12"} {
			m := mustMachine(t, m.Name, "control=array", contexts, slowHost)
			for _, kernel := range []string{"control_flow.c", "long_recurrence.c", "many_launches.c", "two_loops.c"} {
				t.Run(kernel+" with "+contexts, func(t *testing.T) { sameOnRTL(t, runner, mustRun(t, "testdata/verify/"+kernel), m, Options{Seed: 1}) })
			}
		}
	})
}

func TestRTLTargetLint(t *testing.T) {
	eachMachine(t, 64*64, func(t *testing.T, m *Machine) { checkHardware(t, mustRTL(t, m), "lint") })
}

func TestRTLTargetSynthesis(t *testing.T) {
	done := map[string]bool{}
	eachMachine(t, 4*4, func(t *testing.T, m *Machine) {
		files := mustRTL(t, m)
		files.Files[0].Data = []byte(withoutRepeats(string(files.Files[0].Data), done))
		checkHardware(t, files, "synth")
	})
}

var (
	moduleSyntax   = regexp.MustCompile(`(?ms)^module (cgra\w*)(.*?)^endmodule`)
	instanceSyntax = regexp.MustCompile(`(?m)^ +(cgra_\w+) `)
)

// withoutRepeats makes a black box of each module that an earlier machine had, with all below it the same.
// Yosys synthesizes each module by itself, so it would only do that work again. Modules with parameters always stay.
func withoutRepeats(verilog string, done map[string]bool) string {
	bodies := map[string]string{}
	for _, match := range moduleSyntax.FindAllStringSubmatch(verilog, -1) {
		bodies[match[1]] = match[2]
	}
	var digest func(name string) string
	digest = func(name string) string {
		whole := instanceSyntax.ReplaceAllStringFunc(bodies[name], func(instance string) string { return digest(instanceSyntax.FindStringSubmatch(instance)[1]) })
		return fmt.Sprintf("%x", sha256.Sum256([]byte(whole)))
	}
	return moduleSyntax.ReplaceAllStringFunc(verilog, func(module string) string {
		name := moduleSyntax.FindStringSubmatch(module)[1]
		key := digest(name)
		if done[key] && name != "cgra" && bodies[name][:2] == " (" {
			return "(* blackbox *) " + module
		}
		done[key] = true
		return module
	})
}

// machineVariants draws a machine's file, and overrides of its size and other keys.
var machineVariants = rapid.Custom(func(t *rapid.T) []string {
	name := rapid.SampledFrom(append(archs.Generic(), oddMachine)).Draw(t, "machine")
	variant := []string{name}
	set := func(key string, values ...string) {
		variant = append(variant, key+"="+rapid.SampledFrom(values).Draw(t, key))
	}
	set("rows", "3", "2", "4")
	set("cols", "3", "2", "4")
	set("banks", "2", "0", "1", "3", "4")
	set("contexts", "64", "23", "16")
	set("control", "array", "host")
	if slices.Contains([]string{"adres", "hycube", oddMachine}, name) {
		return variant
	}
	set("word", "64", "32")
	set("topology", "mesh", "torus")
	set("registers", "4", "2", "7")
	set("latency.add", "1", "2", "3")
	set("latency.store", "1", "2")
	set("memory.cols", "0", "all", "0,last")
	set("memory.generator", "true", "false")
	return variant
})

// The pairs leave out the functions whose last bits differ between libraries, so that every word must be equal.
func TestRTLTargetRandomPairs(t *testing.T) {
	t.Parallel()
	inexact := []opgraph.Opcode{
		opgraph.Exp, opgraph.Log, opgraph.Log2, opgraph.Log10, opgraph.Pow, opgraph.Cbrt, opgraph.Hypot, opgraph.Sin, opgraph.Cos, opgraph.Tan,
		opgraph.Asin, opgraph.Acos, opgraph.Atan2, opgraph.Sinh, opgraph.Cosh, opgraph.Tanh,
	}
	runner, pairs := chosenRunner(t), 6
	if *allOfRTL {
		pairs = *rtlPairs
	}
	var same, seed int
	var cycles, stalls int64
	for ; same < pairs; seed++ {
		require.Less(t, seed, 3*pairs, "too many graphs were refused")
		variant := machineVariants.Example(seed)
		m := mustMachine(t, variant[0], variant[1:]...)
		o := configtest.GraphsFor(m.Machine)
		if o.Opcodes == nil {
			o.Opcodes = opgraph.Opcodes()
		}
		o.MinOps, o.MaxOps, o.MaxTrips = 4, 16, 24
		o.Opcodes = slices.DeleteFunc(o.Opcodes, func(op opgraph.Opcode) bool { return slices.Contains(inexact, op) })
		// Few of the opcodes reach memory, so give these more weight.
		o.Opcodes = append(o.Opcodes, slices.Repeat([]opgraph.Opcode{opgraph.Load, opgraph.Store}, 4)...)
		c := graphtest.Cases(o).Filter(func(c graphtest.Case) bool { return c.Launch.Trips > 0 }).Example(seed)
		onCPU, err := (&driver.Graph{Graph: c.Graph}).RunLaunch(c.Launch)
		require.NoError(t, err)
		run := &Run{kernel: &Kernel{Name: c.Graph.Name}, onCPU: onCPU}
		passed := t.Run(fmt.Sprint(seed, variant), func(t *testing.T) {
			options := Options{Passes: []string{"none", "default"}[seed%2], Seed: uint64(seed), Threads: 1}
			if simulated, hardware := sameOnRTL(t, runner, run, m, options); simulated != nil {
				same, cycles, stalls = same+1, cycles+hardware.Cycles, stalls+simulated.Loops[0].Stalls
			}
		})
		require.True(t, passed, "%#v", c)
	}
	t.Logf("%d pairs are the same in %d cycles, %d of them stalls; %d more had no mapping", same, cycles, stalls, seed-same)
}

func BenchmarkRTLOf16x16(b *testing.B) {
	for b.Loop() {
		mustRTL(b, mustMachine(b, "16x16"))
	}
}
