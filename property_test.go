package cgramap

import (
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// TestMain makes the property tests repeatable. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// graphsFor keeps to the opcodes and types that m has.
func graphsFor(m *Machine) graphtest.Options {
	if m.Bits == 64 {
		return graphtest.Options{}
	}
	o := graphtest.Options{Opcodes: []opgraph.Opcode{opgraph.Select, opgraph.Phi, opgraph.Cast}}
	for _, op := range opgraph.Opcodes() {
		for i := range m.Units {
			if m.Units[i].Has(arch.FunctionOf(op)) {
				o.Opcodes = append(o.Opcodes, op)
				break
			}
		}
	}
	for _, t := range opgraph.Types() {
		if t.Bits() <= m.Bits && !t.IsFloat() {
			o.Types = append(o.Types, t)
		}
	}
	return o
}

func TestRandomGraphsRunAsMapped(t *testing.T) {
	for _, name := range archs.Names() {
		t.Run(name, func(t *testing.T) {
			m, mapped, refused := mustMachine(t, name), 0, 0
			rapid.Check(t, func(rt *rapid.T) {
				c := graphtest.Cases(graphsFor(m)).Draw(rt, "case")
				run, err := (&graphSource{graph: c.Graph}).runLaunch(c.Launch)
				require.NoError(rt, err)
				run.kernel = &Kernel{Name: c.Graph.Name}
				passes := rapid.SampledFrom([]string{"default", "none"}).Draw(rt, "passes")
				program, err := Map(t.Context(), run, m, Options{Passes: passes, Seed: rapid.Uint64Max(9).Draw(rt, "seed"), Threads: 1})
				if errors.Is(err, ErrNoMapping) {
					rt.Log(err)
					refused++
					return
				}
				require.NoError(rt, err)
				_, err = program.Verify(t.Context(), run)
				require.NoError(rt, err)
				mapped++
			})
			assert.Greater(t, mapped, 4*refused, "too many graphs were refused")
		})
	}
}
