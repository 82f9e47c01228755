package mapper

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/graphtest"
)

func TestALoopsMappingServesWhereVariablesHaveOtherNumbers(t *testing.T) {
	for _, word := range []string{"word=64", "word=16"} {
		m := machine(t, "4x4", "control=array", word)
		first := graphtest.BuildRoutine(t, diamond)
		second := graphtest.BuildRoutine(t, "var unused i64\nvar sum i32"+strings.Replace(diamond, "var sum i32\n", "", 1))
		from, to := Options{}.ForBlock(first, innerBlock), Options{}.ForBlock(second, innerBlock)
		require.NotEqual(t, from.Bindings(), to.Bindings())
		require.Equal(t, from.Unnumbered(), to.Unnumbered())

		known, err := Map(t.Context(), first.Blocks[innerBlock].Graph, m, from)
		require.NoError(t, err)
		fresh, err := Map(t.Context(), second.Blocks[innerBlock].Graph, m, to)
		require.NoError(t, err)
		known.rivals = []*Mapping{known.clone()}
		rebound := known.Rebound(from, to)
		assert.Equal(t, fresh.Reads, rebound.rivals[0].Reads)
		assert.Equal(t, fresh.Reads, rebound.Reads)
		assert.Equal(t, fresh.Writes, rebound.Writes)
		assert.Equal(t, fresh.Problem.Reads, rebound.Problem.Reads)
		assert.NoError(t, rebound.check())
		assert.NotEqual(t, fresh.Reads, known.Reads, "the first routine keeps its own")
	}
}
