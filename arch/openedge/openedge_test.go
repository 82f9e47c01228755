package openedge

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWordsAndTheirText(t *testing.T) {
	for word, text := range map[uint32]string{
		0:          "NOP",
		0x00070000: "NOP -> R3",
		0x2a0b1fff: "SADD R1, RCL, -1",
		0x67780000: "BZFA ROUT, R0, R1, SELF",
		0x01718000: "BSFA R0, ZERO, ROUT, RCB",
		0x45900007: "BLT RCT, RCB, 7",
		0x00ad0004: "LWD R2",
		0x90b00000: "SWD R3, 0",
		0x03b80000: "LWI ROUT, RCR",
		0x8ac00010: "SWI R2, 16",
		0x0aa00003: "JUMP ZERO, 3",
		0x00c80000: "EXIT",
	} {
		assert.Equal(t, text, Decode(word).FullText())
		assert.Equal(t, word, Decode(word).Word(), text)
	}
}

func TestTheWritesThatLoadAKernel(t *testing.T) {
	usual := Chip{Rows: 4, Cols: 4, Instructions: 32}
	empty := usual.Load(usual.EmptyKernel(), EmptyID)
	assert.Len(t, empty, 17)
	assert.Equal(t, []Write{{0x24, 0x00c80000}, {0x200, 0}, {0x83c, 0xf002}}, []Write{empty[3], empty[4], empty[16]})

	// Three columns of 20 instructions have banks of 60 words that start 64 apart.
	odd := Chip{Rows: 1, Cols: 3, Instructions: 20}
	writes := odd.Load([][]uint32{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}}, EmptyID.Next().Next())
	assert.Equal(t, []Write{{0, 1}, {4, 4}, {16, 2}, {256 + 8, 7<<11 | 3}}, []Write{writes[0], writes[1], writes[4], writes[12]})
	d := Descriptor{Columns: 5, First: 59, Instructions: 20}
	assert.Equal(t, d, odd.DecodeDescriptor(odd.DescriptorWord(d)))
}
