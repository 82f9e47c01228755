package fieldpath

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTakesOnlyIdentifiersJoinedByDots(t *testing.T) {
	path, err := Parse("p._pos.x1")
	require.NoError(t, err)
	assert.Equal(t, "p", path.Root())
	assert.Equal(t, "_pos.x1", path.Fields().String())
	for _, text := range []string{"", "p.", ".x", "p..x", "1p", "p.2", "p[0].x", "p->x"} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, "is not a name", text)
	}
}

func TestAPathContainsWholeFields(t *testing.T) {
	for other, want := range map[string]bool{"p.pos": true, "p.pos.x": true, "p": false, "p.position": false, "q.pos": false} {
		assert.Equal(t, want, Of("p.pos").Contains(Of(other)), other)
	}
}

func TestJoinSharesNothing(t *testing.T) {
	whole := Of("p.pos.x")
	assert.Equal(t, Path{"p", "speed"}, whole[:1].Join("speed"))
	assert.Equal(t, "p.pos.x", whole.String())
}
