package cgramap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

const compact = "encoding=compact"

func TestATileOfEdgeTakes96BitsInAContext(t *testing.T) {
	for _, name := range []string{"edge", "edge_simd"} {
		m := mustMachine(t, name)
		assert.LessOrEqual(t, m.ContextWords()*32, 96*m.Rows*m.Cols, name)
	}
}

// Random graphs are rich in long immediates and initial values, of which a compact context holds few.
func TestCompactContextsRunRandomGraphs(t *testing.T) {
	integers := []opgraph.Type{opgraph.I32, opgraph.U32, opgraph.I16, opgraph.U8}
	for _, c := range []struct {
		machine string
		types   []opgraph.Type
	}{
		{"generators word=32 ops=integer,io memory.offset=true", integers},
		{"fused control=host routing=units registers=2 ops=integer,io,mac,-mov,int2fp,fp2int", append(integers, opgraph.I64, opgraph.F64)},
		{"generators word=16 ops=integer,io", []opgraph.Type{opgraph.I16, opgraph.U16, opgraph.I8}},
	} {
		t.Run(c.machine, func(t *testing.T) {
			t.Parallel()
			words := append(strings.Fields(c.machine), compact, "rows=3", "cols=3")
			m, runner := mustMachine(t, words[0], words[1:]...), newRunner(t, rtl.Icarus)
			cases := graphtest.Cases(graphtest.Options{MaxOps: 8, Masks: true, Types: c.types, Opcodes: []opgraph.Opcode{
				opgraph.Add, opgraph.Mul, opgraph.Select, opgraph.Phi, opgraph.Cast, opgraph.Input, opgraph.Output, opgraph.Load, opgraph.Store, opgraph.IntToFloat,
			}}).Filter(func(c graphtest.Case) bool { return c.Launch.Trips > 1 })
			for seed := range 40 {
				c := cases.Example(seed)
				onCPU, err := (&driver.Graph{Graph: c.Graph}).RunLaunch(c.Launch)
				require.NoError(t, err)
				run := &Run{kernel: &Kernel{Name: c.Graph.Name}, onCPU: onCPU}
				if seed%20 == 0 {
					report, _ := sameOnRTL(t, runner, run, m, Options{})
					require.NotNil(t, report, "%#v", c)
				} else {
					t.Run(fmt.Sprint(seed), func(t *testing.T) { mustVerify(t, run, m) })
				}
			}
		})
	}
}

func TestCompactHardwareRunsRoutinesAndPassesLint(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"stencil3", "testdata/verify/many_launches.c"} {
		m := mustMachine(t, "generators", compact, "rows=2", "cols=3", "word=32", "ops=integer,io", "memory.offset=true", slowHost)
		report, _ := sameOnRTL(t, newRunner(t, rtl.Icarus), mustRun(t, kernel), m, Options{Seed: 1})
		require.NotNil(t, report)
	}
	for _, variant := range [][]string{{"word=16"}, {"word=64", "control=host", "registers=0"}} {
		checkHardware(t, mustRTL(t, mustMachine(t, "generators", append(variant, compact, "rows=1", "cols=2", "ops=add,cast,io")...)), "lint")
	}
}
