package ring

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheRegionThatHasBeenIdleLongestMakesRoom(t *testing.T) {
	m := ContextMemory{Contexts: 10}
	for i, c := range []struct {
		region, contexts, base int
		isNew                  bool
	}{
		{0, 4, 0, true},
		{1, 3, 4, true},
		{2, 3, 7, true},
		{0, 4, 0, false},
		{3, 2, 4, true}, // in the place of 1
		{4, 1, 6, true}, // in the rest of that gap
		{2, 3, 7, false},
		{5, 6, 0, true}, // 0 alone leaves too little, so 3 goes too
		{4, 1, 6, false},
		{6, 10, 0, true},
		{2, 3, 0, true},
	} {
		base, isNew := m.Place(c.region, c.contexts)
		assert.Equal(t, c.base, base, "start %d", i)
		assert.Equal(t, c.isNew, isNew, "start %d", i)
	}
}

func TestAResidentRegionHasNotBeenOverwritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := ContextMemory{Contexts: rapid.IntRange(1, 12).Draw(t, "contexts")}
		sizes := rapid.SliceOfN(rapid.IntRange(1, m.Contexts), 1, 6).Draw(t, "sizes")
		holds := make([]int, m.Contexts) // 1 + a region
		for _, region := range rapid.SliceOf(rapid.IntRange(0, len(sizes)-1)).Draw(t, "starts") {
			base, isNew := m.Place(region, sizes[region])
			require.LessOrEqual(t, base+sizes[region], m.Contexts)
			for context := base; context < base+sizes[region]; context++ {
				if isNew {
					holds[context] = 1 + region
				}
				require.Equal(t, 1+region, holds[context])
			}
		}
	})
}
