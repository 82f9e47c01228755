package arch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

func TestAScratchpadNeedsOnlyItsSize(t *testing.T) {
	m, err := arch.Parse("m.toml", oneTile+"latency.default = 1", []string{"scratchpad.bytes=1024"})
	require.NoError(t, err)
	assert.Equal(t, &arch.Scratchpad{Bytes: 1024, Banks: 1, WordBytes: 8, Arrays: 32, DMA: arch.DMA{BytesPerCycle: 4, Latency: 20, Queue: 16}}, m.Scratchpad)
	assert.Equal(t, arch.Timing{Delay: 1, Busy: 1}, m.Units[0].Timing(arch.FunctionOf(opgraph.Load)), "a bank answers in the next clock")
	assert.Equal(t, arch.Timing{Busy: 1}, m.Units[0].Timing(arch.FunctionOf(opgraph.Store)))
}

func TestAScratchpadThatCouldNotBeBuiltIsRefusedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"dma.latency = 4":                                     `m.toml:4.*no scratchpad`,
		"scratchpad.banks = 2":                                `m.toml:4.*has no size`,
		"scratchpad.bytes = 256\nbanks = 4":                   `m.toml:5.*unbounded memory`,
		"scratchpad.bytes = 0":                                `m.toml:4.*64`,
		"scratchpad.bytes = 384\nscratchpad.banks = 3":        `m.toml:5.*power of 2`,
		"scratchpad.bytes = 100\nscratchpad.banks = 8":        `m.toml:4.*multiple of 32 bytes`,
		"scratchpad.bytes = 256\ndma.bytes_per_cycle = 8":     `m.toml:5.*at most 4 bytes`,
		"scratchpad.bytes = 256\nlatency.load = 1":            `m.toml:5.*at least 2`,
		"scratchpad.bytes = 256\nscratchpad.kilobytes = 1024": `m.toml:5.*kilobytes`,
	} {
		_, err := arch.Parse("m.toml", oneTile+"word = 32\n"+text, nil)
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}

func TestABeatEndsAtTheNextBoundaryOfEitherAddress(t *testing.T) {
	dma := arch.DMA{BytesPerCycle: 4}
	assert.Equal(t, []int{4, 3, 1, 2}, []int{dma.Beat(8, 4, 9), dma.Beat(9, 4, 9), dma.Beat(9, 7, 9), dma.Beat(8, 4, 2)})
}
