package opgraph_test

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

func TestAPortWrapsAsAGraphDoesNearAnArray(t *testing.T) {
	for length := 1; length <= 33; length++ {
		power := 1 << bits.Len(uint(length-1))
		for address := -300; address < 300; address++ {
			got := opgraph.PortIndex(opgraph.Word(address), length)
			require.True(t, got >= 0 && got < length, "%d in %d", address, length)
			if power == length || address >= -power && address < power {
				require.Equal(t, opgraph.ElementIndex(opgraph.Word(address), length), got, "%d in %d", address, length)
			}
		}
	}
}

func TestRemaindersKeepAGraphsMeaningAndLeaveNoStray(t *testing.T) {
	family, found := graphtest.Families["memory"], 0
	family.Packs = true
	rapid.Check(t, func(t *rapid.T) {
		c := graphtest.Cases(family).Draw(t, "case")
		strays, err := c.Graph.Strays(c.Launch)
		require.NoError(t, err)
		wrapped := c.Graph.Clone()
		wrapped.WrapByRemainder(strays)
		require.NoError(t, wrapped.Verify())
		launch := wrapped.WithLengths(c.Launch)
		graphtest.RequireSameMeaning(t, c.Graph, wrapped, launch)
		left, err := wrapped.Strays(launch)
		require.NoError(t, err)
		require.Empty(t, left)
		found += len(strays)
	})
	assert.Positive(t, found)
}
