// This file holds what the launches of all chips share.

package hostc

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// wordBuffers are the static arrays through which launches pass words.
type wordBuffers struct{ words []*ir.Array }

// buffer returns the one of a name, with room for so many words. Each name has a space, which none of the kernel's can.
func (c *wordBuffers) buffer(name string, words int) *ir.Array {
	i := slices.IndexFunc(c.words, func(a *ir.Array) bool { return a.Name == name })
	if i < 0 {
		i, c.words = len(c.words), append(c.words, &ir.Array{Name: name, Elem: ir.Elem{Scalar: opgraph.U32}, Dims: []ir.Dim{{Len: ir.Int(0)}}})
	}
	c.words[i].Dims[0].Len = ir.Apply(opgraph.Smax, c.words[i].Dims[0].Len, ir.Int(words))
	return c.words[i]
}

func wordOf(buffer *ir.Array, index int) ir.Access {
	return ir.Access{Array: buffer, Index: []ir.Expr{ir.Int(index)}}
}

// tripsOf returns a launch's count as a u32.
func tripsOf(s *ir.Launch) ir.Expr {
	bits := s.Trips.Type().Bits()
	trips := ir.Convert(ir.Convert(s.Trips, opgraph.IntType(bits, false)), opgraph.IntType(max(bits, 32), false))
	return ir.Convert(ir.Apply(opgraph.Umin, trips, ir.Number(trips.Type(), math.MaxInt32)), opgraph.U32)
}

// hexadecimal returns the lines of an initialiser.
func hexadecimal(words []uint32) string {
	var b strings.Builder
	for line := range slices.Chunk(words, 8) {
		b.WriteString(" ")
		for _, word := range line {
			fmt.Fprintf(&b, " 0x%08x,", word)
		}
		b.WriteString("\n")
	}
	return b.String()
}
