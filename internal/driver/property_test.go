package driver

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/archs"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/configtest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func TestRandomWideGraphsRunOnWords(t *testing.T) {
	t.Parallel()
	family := graphtest.Options{Types: []opgraph.Type{opgraph.I64, opgraph.U64, opgraph.I32, opgraph.U32, opgraph.I8}, MaxOps: 3, MaxDistance: 2}
	for _, op := range opgraph.Opcodes() {
		if class := op.Class(); (class == opgraph.ClassInteger || class == opgraph.ClassIO) && op.Circuit() != opgraph.CircuitDivider { // which takes seconds to map
			family.Opcodes = append(family.Opcodes, op)
		}
	}
	checkRandomGraphs(t, targetNamed(t, "4x4", "word=32"), family)
}

func TestRandomGraphsRunAsMapped(t *testing.T) {
	for _, name := range archs.Generic() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := targetNamed(t, name)
			checkRandomGraphs(t, target, configtest.GraphsFor(target.Machine()))
		})
	}
}

func checkRandomGraphs(t *testing.T, target backend.Target, family graphtest.Options) {
	mapped, refused := 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		c := graphtest.Cases(family).Draw(rt, "case")
		run, err := (&Graph{Graph: c.Graph}).RunLaunch(c.Launch)
		require.NoError(rt, err)
		passes := rapid.SampledFrom([]string{"default", "none"}).Draw(rt, "passes")
		program, err := Map(t.Context(), run, target, Options{Passes: mustParse(rt, passes, PassOptions{}), Search: mapper.Options{Seed: rapid.Uint64Max(9).Draw(rt, "seed"), Threads: 1}})
		if errors.Is(err, mapper.ErrNoMapping) {
			rt.Log(err)
			refused++
			return
		}
		require.NoError(rt, err)
		outcome, err := program.Simulate(t.Context(), run, nil)
		require.NoError(rt, err)
		require.Empty(rt, outcome.Mismatch)
		mapped++
	})
	assert.Greater(t, mapped, 4*refused, "too many graphs were refused")
}
