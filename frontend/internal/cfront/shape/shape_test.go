package shape

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// particles is struct { id; int *next; struct { float x, y; } path[3]; } [5].
func particles(id opgraph.Type) *Shape {
	point := &Shape{Kind: Struct, Bytes: 8, Fields: []Field{{"x", 0, Of(opgraph.F32)}, {"y", 4, Of(opgraph.F32)}}}
	fields := []Field{{"id", 0, Of(id)}, {"next", 8, PointerTo(Of(opgraph.I32))}, {"path", 16, ArrayOf(point, ir.Int(3))}}
	return ArrayOf(&Shape{Kind: Struct, Bytes: 40, Fields: fields}, ir.Int(5))
}

func TestLeavesHaveTheDimensionsOfAllTheirArrays(t *testing.T) {
	var leaves []string
	for _, leaf := range particles(opgraph.I32).Leaves() {
		a := &ir.Array{Name: fieldpath.Path{"p"}.Join(leaf.Fields...).String(), Dims: leaf.Dims}
		leaves = append(leaves, ir.Subscripted(a, func(dim int) string { return ir.Describe(a.Dims[dim].Len) })+" "+ir.Describe(leaf.Count()))
	}
	assert.Equal(t, []string{"p[5].id 5", "p[5].next 5", "p[5].path[3].x 15", "p[5].path[3].y 15"}, leaves)
}

func TestSizesAndOffsets(t *testing.T) {
	s := particles(opgraph.I32)
	assert.Equal(t, "[5]struct{id i32 @0; next *i32 @8; path [3]struct{x f32 @0; y f32 @4} @16}", s.String())
	assert.True(t, ir.IsInt(s.Size(), 200))
	assert.EqualValues(t, 20, s.OffsetOf(fieldpath.Of("path.y")))
	assert.Nil(t, ArrayOf(s, nil).Size())
}

func TestShapesAreAlikeDespiteSignsAndExtents(t *testing.T) {
	s := particles(opgraph.I32)
	assert.True(t, s.Alike(ArrayOf(particles(opgraph.U32).Inner, nil)))
	for _, other := range []*Shape{particles(opgraph.F32), particles(opgraph.I64), s.Inner} {
		assert.False(t, s.Alike(other), other)
	}
}
