package arch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

const oneTile = "rows = 1\ncols = 1\n"

func TestAPackedAccessTakesAsLongAsAPlainOneUnlessNamed(t *testing.T) {
	m, err := arch.Parse("m.toml", oneTile+"memory.packed = true\nunpipelined = [\"load\"]\nlatency = {load = 3, store = 2, pstore = 4}", nil)
	require.NoError(t, err)
	assert.Equal(t, arch.Timing{Delay: 2, Busy: 3}, m.Units[0].Timing(arch.FunctionOf(opgraph.PackedLoad)))
	assert.Equal(t, arch.Timing{Delay: 3, Busy: 1}, m.Units[0].Timing(arch.FunctionOf(opgraph.PackedStore)))
}

func TestOnlyAnArrayWithAPackedAccessSharesWords(t *testing.T) {
	m, err := arch.Parse("m.toml", oneTile+"memory.packed = true", nil)
	require.NoError(t, err)
	regions := []arch.Program{{Arrays: []arch.ArrayPatch{{Name: "packed"}, {Name: "plain"}}}, {Arrays: []arch.ArrayPatch{{Name: "packed", Packed: true}}}}
	arch.ShareWords(regions)
	var memory opgraph.Memory
	for i, want := range [][]opgraph.Word{{0xff030201, 0x0605}, {1, 2, 3, 0xff, 5, 6, 0}} {
		patch := regions[0].Arrays[i]
		bytes := memory.Add(patch.Name, opgraph.U8, 6)
		memory.Elements(bytes).SetWords([]opgraph.Word{1, 2, 3, 0xff, 5, 6})
		base, _ := patch.Place(bytes)
		assert.Equal(t, want, arch.Words(&memory, bytes, patch.SharesWords).Words())
		assert.Equal(t, bytes.Base+len(want)-1, m.WordOf(uint32(base), 6))
	}
}

func TestPackedWordsThatNothingCouldUse(t *testing.T) {
	m, err := arch.Parse("m.toml", oneTile+`ops = ["all", "dot4"]`, nil)
	require.NoError(t, err)
	require.Len(t, m.Warnings, 1)
	assert.Contains(t, m.Warnings[0], "no port loads packed words")

	_, err = arch.Parse("m.toml", oneTile+`ops = ["all", "pload"]`, nil)
	require.ErrorContains(t, err, "memory.packed = true")
	_, err = arch.Parse("m.toml", oneTile+"[tiles.pe]\nconstants = [\"k\"]\nunits.u = {bits = 16, ops = [\"output\", \"pload\"], operands = [[\"k\"]]}", nil)
	require.ErrorContains(t, err, "a packed word has 32 bits")
	_, err = arch.Parse("m.toml", "rows = 2\ncols = 2\nword = 16\nmemory.packed = true", nil)
	require.ErrorContains(t, err, "m.toml:4: memory.packed: a packed word has 32 bits")
	require.ErrorContains(t, err, "set word = 32, or remove this key")
}
