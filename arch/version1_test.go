package arch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

// wordsOfVersion1 has a header with II 2 and a length of 3, an idle context, and then one with an addition.
var wordsOfVersion1 = []uint32{
	2 | 3<<11,
	0, 0, 0, 0, 0,
	0xdead_beef, 1 | 2<<1 | 1<<3 | 12<<4 | 1<<11 | 5<<19 | 1<<31, 0, 1, 0,
}

func TestBitsOfVersion1KeepTheirMeaning(t *testing.T) {
	for _, control := range []string{"control=host", "control=array"} {
		m := parse(t, general, "rows=1", "cols=1", "word=32", control)
		want := m.NewConfig(2, 3)
		context := want.Contexts[1]
		context.Constants[0] = 0xdead_beef
		copy(context.Selects, []arch.Select{0, 1, 0, 2, 1}) // k, out, alu, alu.a, alu.b
		context.Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Form: opgraph.Form{Type: opgraph.U32}, Stage: 5}
		context.Operations[0].Init[0] = arch.Initial{Word: 1, Count: 2}
		bits, err := m.MigrateBits(wordsOfVersion1)
		require.NoError(t, err)
		got, err := m.Decode(bits)
		require.NoError(t, err)
		assert.Equal(t, want, got, control)
	}
}

func TestDamagedBitsOfVersion1AreRefused(t *testing.T) {
	m := parse(t, general, "rows=1", "cols=1", "word=32")
	withHeader := func(header uint32) []uint32 { return append([]uint32{header}, wordsOfVersion1[1:]...) }
	for want, words := range map[string][]uint32{
		"has 0 contexts":                 nil,
		"has 65 contexts":                withHeader(65 | 3<<11),
		"has 10 words and a length of 3": wordsOfVersion1[:10],
		"has 11 words and a length of 0": withHeader(2),
		"does not fit its field":         withHeader(2 | 1<<31),
	} {
		_, err := m.MigrateBits(words)
		assert.ErrorContains(t, err, want)
	}
}
