package driver

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/archs"
	"cgramap/internal/testkit/configtest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
)

func TestRandomGraphsRunAsMapped(t *testing.T) {
	for _, name := range archs.Generic() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target, mapped, refused := targetNamed(t, name), 0, 0
			rapid.Check(t, func(rt *rapid.T) {
				c := graphtest.Cases(configtest.GraphsFor(target.Machine())).Draw(rt, "case")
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
		})
	}
}
