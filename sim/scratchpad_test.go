package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/sim"
)

// flatMemory holds at each address its own low byte, until it is written.
type flatMemory [256]byte

func (m *flatMemory) Read(address uint32, to []byte) error {
	copy(to, m[address:])
	return nil
}

func (m *flatMemory) Write(address uint32, from []byte) error {
	copy(m[address:], from)
	return nil
}

// withScratchpad returns a column of tiles whose loop has one context, with four banks and a latency of 10.
func withScratchpad(t *testing.T, overrides ...string) (*testbench, *sim.Array, *sim.Scratchpad, *flatMemory) {
	b := newTestbench(t, "4x4", 1, 2, append([]string{"cols=1", "word=32", "ops=integer,io", "scratchpad.bytes=128", "scratchpad.banks=4", "dma.latency=10"}, overrides...)...)
	array, main := sim.NewArray(b.machine), &flatMemory{}
	for i := range main {
		main[i] = byte(i)
	}
	return b, array, array.Attach(main), main
}

// reach has the tile of a row access one element of an entry's array in every iteration.
func (b *testbench) reach(row int, op opgraph.Opcode, entry arch.EntryID, element int64) {
	tile := fmt.Sprintf("r%dc0", row)
	b.constant(0, tile, element)
	b.place(0, tile+".alu", op, tile+".const").Array = entry
}

func (b *testbench) runOn(array *sim.Array, trips int) (_ sim.Result, values []opgraph.Word) {
	var err error
	b.program.Bits, err = b.machine.Encode(b.config)
	require.NoError(b.t, err)
	s, err := array.Load(&b.program)
	require.NoError(b.t, err)
	result, err := s.Run(b.t.Context(), opgraph.Launch{Trips: trips}, func(_ arch.Slot, _ int, value opgraph.Word) { values = append(values, value) })
	require.NoError(b.t, err)
	return result, values
}

func drain(pad *sim.Scratchpad) (clocks int) {
	for ; pad.Pending() > 0; clocks++ {
		pad.Idle(1)
	}
	return clocks
}

func TestABlockTakesItsLatencyAndAClockForEachBeat(t *testing.T) {
	for _, c := range []struct {
		key    string
		block  arch.DMABlock
		clocks int
	}{
		{"dma.bytes_per_cycle=4", arch.DMABlock{Main: 8, Near: 4, Bytes: 40, Rows: 1}, 10 + 10},
		{"dma.bytes_per_cycle=4", arch.DMABlock{Main: 9, Near: 5, Bytes: 40, Rows: 1}, 10 + 11},
		{"dma.bytes_per_cycle=4", arch.DMABlock{Main: 9, Near: 4, Bytes: 40, Rows: 1}, 10 + 20},
		{"dma.bytes_per_cycle=16", arch.DMABlock{Main: 32, Bytes: 20, Rows: 3, MainStride: 48, NearStride: 32}, 10 + 6},
		{"dma.latency=0", arch.DMABlock{Main: 1, Bytes: 1, Rows: 1}, 3 + 1},
	} {
		for _, c.block.Out = range []bool{false, true} {
			_, _, pad, main := withScratchpad(t, c.key)
			pad.Queue(c.block)
			assert.Equal(t, c.clocks, drain(pad), "%+v", c)
			for row := range uint32(c.block.Rows) {
				assert.Equal(t, main[c.block.Main+row*c.block.MainStride:][:c.block.Bytes], pad.Memory[c.block.Near+row*c.block.NearStride:][:c.block.Bytes])
			}
		}
	}
}

func TestABankServesOneStoreOrAllLoadsOfOneWord(t *testing.T) {
	const load, store = opgraph.Load, opgraph.Store
	for _, c := range []struct {
		second opgraph.Opcode
		byte   int64 // the first access loads byte 1
		stalls int64
	}{{load, 3, 0}, {load, 4, 0}, {load, 17, 1}, {store, 3, 1}, {store, 4, 0}, {load, 129, 0}} {
		b, array, pad, _ := withScratchpad(t)
		pad.Table[0] = arch.Entry{Length: 128, Pitch: 1, Type: opgraph.U8}
		b.reach(0, load, 0, 1)
		b.reach(1, c.second, 0, c.byte)
		result, _ := b.runOn(array, 1)
		assert.Equal(t, c.stalls, result.Stalls, "%+v", c)
	}
}

func TestTheEngineWaitsForTheArraysBanks(t *testing.T) {
	for near, left := range map[uint32]int{0: 0, 4: 1} { // the array keeps bank 1
		b, array, pad, _ := withScratchpad(t)
		pad.Table[0] = arch.Entry{Length: 32, Pitch: 4, Type: opgraph.I32}
		b.reach(0, opgraph.Load, 0, 9)
		pad.Queue(arch.DMABlock{Near: near, Bytes: 4, Rows: 1})
		pad.Queue(arch.DMABlock{Near: 8, Bytes: 4, Rows: 1})
		result, _ := b.runOn(array, 30)
		assert.Zero(t, result.Stalls)
		assert.Equal(t, left*(10+1), drain(pad))
	}
}

func TestAFarAccessWaitsForTheQueueAndThenTakesABlocksTime(t *testing.T) {
	b, array, pad, _ := withScratchpad(t)
	pad.Table[1] = arch.Entry{Address: 100, First: -2, Length: 8, Pitch: 6, Type: opgraph.I16, IsFar: true}
	b.reach(0, opgraph.Load, 1, 0)
	b.reach(1, opgraph.Load, 1, 1)
	copy(pad.Memory, []byte{0xfe, 0xff})
	pad.Queue(arch.DMABlock{Main: 112, Bytes: 2, Rows: 1, Out: true})
	result, values := b.runOn(array, 1)
	assert.Equal(t, []opgraph.Word{0xfffffffe, 119<<8 | 118}, values)
	assert.EqualValues(t, 3*(10+1)-1, result.Stalls, "the queue's block shares a clock with the cycle itself")
}
