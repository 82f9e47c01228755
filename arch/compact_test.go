package arch_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/opgraph"
)

const compactTile = "rows = 1\ncols = 1\nword = 32\nencoding = \"compact\"\nops = [\"add\", \"cast\", \"io\"]\nmemory = { offset = true, generator = true }"

// The bits follow from the tables in docs/guide/hardware.md.
func TestACompactContextIsAsDocumented(t *testing.T) {
	m := parse(t, compactTile, "registers=0", "memory.offset=false")
	c, unit := m.NewConfig(1, 1), &m.Units[0]
	context := c.Contexts[0]
	context.Constants[m.ConstantOf(unit)], context.Selects[unit.Operands[0]], context.Selects[unit.Operands[1]] = 0xffff_fffe, 1, 1
	context.Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Form: opgraph.Form{Type: opgraph.U32}, Stage: 5, Sharing: arch.Halves}
	context.Operations[0].Init[1] = arch.Initial{Word: 0x1234, Count: 1, IsOwn: true}
	bits, err := m.Encode(c)
	require.NoError(t, err)
	const controller, operation, selects, origins = 1 | 1<<1, 6 | 1<<3 | 5<<6 | 1<<11, 1 | 1<<1, 2 << 2
	assert.Equal(t, arch.Bitstream{{Word: controller | operation<<8 | selects<<22 | origins<<25}, {Index: 1, Word: 0x1234_fffe}}, bits)

	context.Operations[0].Init[1].Word = 0x8000
	_, err = m.Encode(c)
	assert.ErrorContains(t, err, "the settings of r0c0.alu do not fit the compact encoding")
}

func TestWhatDecodesFromCompactBitsEncodesToTheSameSettings(t *testing.T) {
	m, decoded := parse(t, compactTile, "control=array"), 0
	idle, err := m.Encode(m.NewConfig(1, 1))
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		words := make([]uint32, m.ContextWords())
		words[0] = idle[0].Word
		for _, p := range slices.DeleteFunc(slices.Clone(m.Layout()), func(p arch.Place) bool { return p.Owner == arch.NoResource }) {
			for i, value := 0, rapid.Uint32Max(1<<p.Width-1).Draw(t, p.Role.String()); i < p.Width; i++ {
				words[(p.First+i)/32] |= value >> i & 1 << ((p.First + i) % 32)
			}
		}
		var bits arch.Bitstream
		for i, word := range words {
			bits = append(bits, arch.Write{Index: i, Word: word})
		}
		config, err := m.Decode(bits)
		if err != nil {
			return
		}
		decoded++
		bits, err = m.Encode(config)
		require.NoError(t, err)
		again, err := m.Decode(bits)
		require.NoError(t, err)
		require.Equal(t, config, again)
	})
	assert.Positive(t, decoded)
}
