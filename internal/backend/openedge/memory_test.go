package openedge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	isa "cgramap/arch/openedge"
	"cgramap/opgraph"
)

func spaceOf(t *testing.T, length int, arrays ...isa.Array) (*addressSpace, *opgraph.Memory) {
	memory := &opgraph.Memory{}
	for _, a := range arrays {
		memory.Add(a.Name, a.Type, length)
	}
	s := newAddressSpace(arrays)
	require.NoError(t, s.attach(memory))
	return s, memory
}

func wordAt(t *testing.T, s *addressSpace, address uint32) uint32 {
	word, err := s.Load(address)
	require.NoError(t, err)
	return word
}

func TestNarrowArraysLieBetweenWords(t *testing.T) {
	s, memory := spaceOf(t, 4,
		isa.Array{Name: "b", Type: opgraph.I8, Layout: opgraph.DenseLayout("b", opgraph.I8)}, isa.Array{Name: "h", Type: opgraph.U16, Layout: opgraph.DenseLayout("h", opgraph.U16)})
	bytes, halves := s.addressOf(0), s.addressOf(1)
	require.Equal(t, []uint32{1, 2}, []uint32{bytes % 4, halves % 4})
	assert.Greater(t, bytes, uint32(isa.MaxImmediate))

	junk := wordAt(t, s, bytes-1)
	assert.True(t, junk > 0 && junk < 256)
	require.NoError(t, s.Store(bytes-1, junk|0x03ff0100))
	assert.Equal(t, []opgraph.Word{1, 1<<64 - 1, 3, 0}, memory.Words()[:4])
	assert.ErrorContains(t, s.Store(bytes-1, 0), "it changes byte -1 of b")
	assert.ErrorContains(t, s.Store(bytes+3, 0), "it changes byte 4 of b")
	require.NoError(t, s.Store(halves+2, 0x8000_0007))
	assert.Equal(t, []opgraph.Word{0, 7, 0x8000, 0}, memory.Elements(memory.Arrays[1]).Words())

	for address, want := range map[uint32]string{bytes - 5: "byte -5 of b lies outside its 4 bytes", halves + 10: "byte 10 of h", 0: "no object", 1<<32 - 4: "no object"} {
		_, err := s.Load(address)
		assert.ErrorContains(t, err, want)
	}
}

// The object is an array of struct { short s[2]; int unnamed; long long wide; }.
func TestFieldsInterleave(t *testing.T) {
	s, memory := spaceOf(t, 4,
		isa.Array{Name: "p.s", Type: opgraph.I16, Layout: opgraph.Layout{Object: "p", Levels: []opgraph.Level{{Stride: 16}, {Count: 2, Stride: 2}}}},
		isa.Array{Name: "p.wide", Type: opgraph.I64, Layout: opgraph.Layout{Object: "p", Offset: 8, Levels: []opgraph.Level{{Stride: 16}}}})
	start := s.addressOf(0)
	require.Equal(t, start+8, s.addressOf(1))
	memory.Elements(memory.Arrays[0]).SetWords([]opgraph.Word{1, 2, 3, 4})
	assert.Equal(t, []uint32{0x0002_0001, 0x0004_0003}, []uint32{wordAt(t, s, start), wordAt(t, s, start+16)})
	require.NoError(t, s.Store(start+28, 0x8000_0001))
	require.NoError(t, s.Store(start+24, 5))
	assert.Equal(t, []opgraph.Word{0, 0x8000_0001_0000_0005, 0, 0}, memory.Elements(memory.Arrays[1]).Words())
	assert.NoError(t, s.Store(start+4, wordAt(t, s, start+4)))
	assert.ErrorContains(t, s.Store(start+20, 0), "byte 20 of p, which is in no element")
	assert.Equal(t, []string{"p.s[2]", "p.wide[1]", "padding of p"}, []string{s.nameOf(start + 16), s.nameOf(start + 28), s.nameOf(start + 4)})
}

func TestArraysMustBeThoseOfTheLaunch(t *testing.T) {
	s, memory := spaceOf(t, 5, isa.Array{Name: "a", Type: opgraph.I32, Layout: opgraph.DenseLayout("a", opgraph.I32)})
	assert.ErrorContains(t, s.attach(nil), `no array "a" of type i32`)
	s.leaves[0].Levels[0].Stride, s.isLaid = 1<<30, false
	assert.ErrorContains(t, s.attach(memory), "32-bit addresses")
}
