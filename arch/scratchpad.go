// This file describes the memory of a machine that could be built: banks of SRAM, the table through which accesses find their arrays,
// and the DMA engine that fills and empties the banks.

package arch

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"cgramap/internal/files/tomlfile"
	"cgramap/opgraph"
)

// The limits of a scratchpad.
const (
	leastScratchpadBytes = 64
	maxScratchpadBytes   = 1 << 24
	maxScratchpadBanks   = 64
	maxTableEntries      = 256
	maxDMALatency        = 1 << 12
	maxDMAQueue          = 256
)

// MaxBeatBytes is the most that a DMA engine moves in a clock.
const MaxBeatBytes = 64

// engineClocks are those of a block's latency that the engine itself takes: to fetch the block, and to fill its pipeline.
const engineClocks = 3

// Scratchpad is the array's own memory. Its words go round its banks, and each bank is a synchronous SRAM with one port.
// In a clock a bank serves one store, or all loads of one word, and the whole array waits for the busiest bank.
type Scratchpad struct {
	Bytes, Banks int // Banks is a power of 2
	WordBytes    int // 4, or 8 on a machine of 64 bits
	Arrays       int // the entries of the array table
	DMA          DMA
}

// DMA is the engine that copies blocks between main memory and the scratchpad, in the order of its queue. A block takes Latency
// clocks, but at least 3, and then one for each beat in which the array leaves the beat's banks alone.
type DMA struct {
	BytesPerCycle int // a power of 2
	Latency       int
	Queue         int // the blocks that may be pending
}

// Bank returns the bank that holds a byte.
func (s *Scratchpad) Bank(address int) int { return address / s.WordBytes & (s.Banks - 1) }

// Beat returns how many of a row's remaining bytes one clock moves: up to the next multiple of BytesPerCycle in either address.
func (d DMA) Beat(main, near uint32, remaining int) int {
	mask := uint32(d.BytesPerCycle - 1)
	return min(d.BytesPerCycle-int(max(main&mask, near&mask)), remaining)
}

// BusWait returns the clocks for which main memory lets a block's first request wait.
func (d DMA) BusWait() int { return max(d.Latency-engineClocks, 0) }

// DMABlock is rows of bytes, each a stride after the one before.
type DMABlock struct {
	Main, Near             uint32 // the first row's address in main memory, and in the scratchpad
	Bytes, Rows            int    // both are positive
	MainStride, NearStride uint32
	Out                    bool // it goes to main memory
}

// EntryID is an index into the array table.
type EntryID uint8

// Entry tells the accesses that name it where their array lies. An access to an element outside it does nothing, and loads 0.
type Entry struct {
	Address uint32 // of the element First, in bytes
	First   int32
	Length  uint32
	Pitch   uint32 // the bytes from one element to the next; in the scratchpad 1, 2, 4 or 8
	Type    opgraph.Type
	IsFar   bool // the address is one of main memory
	Wraps   bool // an index outside the array wraps around it, as those of a graph do
}

type scratchpadSpec struct {
	Bytes  *int `toml:"bytes"`
	Banks  *int `toml:"banks"`
	Arrays *int `toml:"arrays"`
}

type dmaSpec struct {
	BytesPerCycle *int `toml:"bytes_per_cycle"`
	Latency       *int `toml:"latency"`
	Queue         *int `toml:"queue"`
}

// parseScratchpad returns nil for a machine whose memory is unbounded.
func (s *source) parseScratchpad(spec *machineFile) (*Scratchpad, error) {
	switch {
	case spec.Scratchpad == nil && spec.DMA == nil:
		return nil, nil
	case spec.Scratchpad == nil:
		return nil, s.hinted(key{"dma"}, "give scratchpad.bytes too, or remove it", "the machine has no scratchpad for a DMA engine to fill")
	case spec.Scratchpad.Bytes == nil:
		return nil, s.hinted(key{"scratchpad"}, "give scratchpad.bytes, such as 32768", "the scratchpad has no size")
	case spec.Banks > 0:
		return nil, s.hinted(key{"banks"}, "give scratchpad.banks instead, and make this 0 or remove it", "this key is for unbounded memory, and the machine has a scratchpad")
	}
	or := func(given *int, otherwise int) int { return *cmp.Or(given, &otherwise) }
	dma := cmp.Or(spec.DMA, &dmaSpec{})
	p := &Scratchpad{
		Bytes: *spec.Scratchpad.Bytes, Banks: or(spec.Scratchpad.Banks, 1), WordBytes: max(spec.Word, wordBits) / 8, Arrays: or(spec.Scratchpad.Arrays, 32),
		DMA: DMA{BytesPerCycle: or(dma.BytesPerCycle, 4), Latency: or(dma.Latency, 20), Queue: or(dma.Queue, 16)},
	}
	for _, limit := range []struct {
		key                string
		value, least, most int
		isPowerOf2         bool
	}{
		{"scratchpad.bytes", p.Bytes, leastScratchpadBytes, maxScratchpadBytes, false}, {"scratchpad.banks", p.Banks, 1, maxScratchpadBanks, true},
		{"scratchpad.arrays", p.Arrays, 1, maxTableEntries, false}, {"dma.bytes_per_cycle", p.DMA.BytesPerCycle, 1, MaxBeatBytes, true},
		{"dma.latency", p.DMA.Latency, 0, maxDMALatency, false}, {"dma.queue", p.DMA.Queue, 1, maxDMAQueue, false},
	} {
		k := tomlfile.SplitKey(limit.key)
		if err := s.checkRange(k, limit.value, limit.least, limit.most); err != nil {
			return nil, err
		}
		if limit.isPowerOf2 && bits.OnesCount(uint(limit.value)) != 1 {
			return nil, s.errorf(k, "an address's low bits decide this, so it is a power of 2, not %d", limit.value)
		}
	}
	switch span := p.Banks * p.WordBytes; {
	case p.Bytes%span != 0:
		return nil, s.errorf(key{"scratchpad", "bytes"}, "%d banks of %d-byte words hold a multiple of %d bytes, not %d", p.Banks, p.WordBytes, span, p.Bytes)
	case p.DMA.BytesPerCycle > span:
		return nil, s.hinted(key{"dma", "bytes_per_cycle"}, "lower it, or add banks", "the scratchpad takes at most %d bytes in a cycle, a word in each bank", span)
	}
	return p, nil
}

// delayLoads gives loads the clock that a synchronous bank takes to answer, unless the file asks for less by name.
func (e *expander) delayLoads(k key, cycles map[string]int, base int, timings *[NumFunctions]Timing) error {
	if e.machine.Scratchpad == nil {
		return nil
	}
	for _, op := range []opgraph.Opcode{opgraph.Load, opgraph.PackedLoad} {
		words := sortedKeys(cycles)
		if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, op.String()) }); i >= 0 && cycles[words[i]] == base {
			return e.errorf(k.With(words[i]), "a scratchpad's bank answers in the next clock, so this is at least %d", base+1)
		}
		timings[FunctionOf(op)].Delay = max(timings[FunctionOf(op)].Delay, 1)
	}
	return nil
}
