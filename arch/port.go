// This file is the host's register map, which the Verilog, its testbench, the simulator and the drivers share.
// Every register has 32 bits. The map has a few fixed registers and then windows, each aligned to its own size.

package arch

import "math/bits"

// Offset is a register's place, in bytes from the device's base address.
type Offset uint32

// RegisterBytes is the distance between two registers.
const RegisterBytes = wordBits / 8

// The fixed registers. Those from InterruptEnable on exist only with a scratchpad.
const (
	StatusRegister Offset = RegisterBytes * iota // see Status
	CountRegister                                // the trip count, which an exit lowers
	CyclesRegister                               // of the last start, stalls included; the high word follows
	_
	StallsRegister // likewise
	_
	InterruptEnable  // a set of Events
	InterruptPending // the Events that have happened; writing a 1 clears one

	// These five describe the next DMA block. DMARows is 1 after a reset and after each block, and the others keep their words.
	DMAMain
	DMALocal
	DMARows
	DMAMainStride
	DMALocalStride
	// Writing the bytes of a row to one of these queues the block. While the queue is full, the write waits for its grant.
	DMAIn
	DMAOut

	fixedRegisters = iota + 1
)

// Status is the word of StatusRegister.
type Status uint32

// The parts of a Status. The flag and the context, which counts from the region's base, are those of the last halt under ArrayControl.
const (
	StatusBusy Status = 1 << iota
	StatusFlag

	StatusContextAt   = 4
	StatusContextBits = 12
	StatusPendingAt   = StatusContextAt + StatusContextBits // the DMA blocks that are queued or under way fill the bits from here up
)

// Status returns the status of an array that has halted here, without its pending blocks.
func (s Stop) Status() Status {
	status := Status(s.Context) << StatusContextAt
	if s.Flag {
		status |= StatusFlag
	}
	return status
}

// Events are the causes of an interrupt.
type Events uint32

// The events.
const (
	EventHalt     Events = 1 << iota // the array has halted
	EventDrained                     // the last pending DMA block is done
	EventBusError                    // main memory has answered with an error
)

// The words of a context in Port.Starts. A write starts the region whose base is that context.
const (
	LaunchWord = iota // the trip count; clears the registers and the flag
	ResumeWord        // under ArrayControl: the entry, counted from the base; keeps them
	startWords
)

// The words of a unit in Port.Results.
const (
	ResultLow       = iota // of the last output that it delivered in the context
	ResultHigh             // on a machine of 64 bits
	ResultDelivered        // 1 if it has delivered any since the last start
	_
	ResultWords
)

// The words of an entry in Port.Table.
const (
	EntryAddress = iota
	EntryFirst
	EntryLength
	EntryMode
	EntryWords
)

// The parts of an entry's mode. Its two lowest bits are the binary logarithm of an element's bytes.
const (
	ModeSigned  = 1 << 2
	ModeFar     = 1 << 3
	ModeWraps   = 1 << 4
	ModePitchAt = 8 // the pitch in bytes fills the bits from here up
	MaxPitch    = 1<<(wordBits-ModePitchAt) - 1
)

// Words returns what the host writes for an entry.
func (e Entry) Words() [EntryWords]uint32 {
	mode := e.Pitch<<ModePitchAt | uint32(bitsFor(e.Type.Size()))
	if e.Type.IsSigned() {
		mode |= ModeSigned
	}
	if e.IsFar {
		mode |= ModeFar
	}
	if e.Wraps {
		mode |= ModeWraps
	}
	return [...]uint32{EntryAddress: e.Address, EntryFirst: uint32(e.First), EntryLength: e.Length, EntryMode: mode}
}

// Window is a part of the map that has Rows rows, each of 1<<WordBits words. A machine that lacks the part has no rows.
type Window struct {
	First    Offset
	Rows     int
	WordBits int
}

// At returns the offset of a word in a row.
func (w Window) At(row, word int) Offset {
	return w.First + Offset(row)*w.Stride() + Offset(word)*RegisterBytes
}

// Stride returns the distance between two rows.
func (w Window) Stride() Offset { return RegisterBytes << w.WordBits }

// Bits returns how many low bits of an offset lie within the window.
func (w Window) Bits() int { return bitsFor(w.Rows) + w.WordBits + bitsFor(RegisterBytes) }

func bitsFor(things int) int { return bits.Len(uint(max(things, 1) - 1)) }

// Port is a machine's map.
type Port struct {
	Table      Window // a row for each entry of the array table; it cannot be read
	Starts     Window // a row for each context; it cannot be read
	Results    Window // a row for each context, with ResultWords for each unit
	Contexts   Window // a row for each context; it cannot be read
	Scratchpad Window // a row for each 32 bits, of which a write may change single bytes
	// Bits is the width of an offset. The device ignores the bits above, so its base is a multiple of 1<<Bits.
	// A map of more than 32 bits has no hardware, and its offsets mean nothing.
	Bits int
}

// Port returns the machine's map.
func (m *Machine) Port() (p Port) {
	end := uint64(fixedRegisters * RegisterBytes)
	next := func(rows, words int) Window {
		w := Window{Rows: rows, WordBits: bitsFor(words)}
		if rows > 0 {
			size := uint64(1) << w.Bits()
			end += -end & (size - 1)
			w.First, end = Offset(end), end+size
		}
		return w
	}
	entries, words := 0, 0
	if s := m.Scratchpad; s != nil {
		entries, words = s.Arrays, s.Bytes/RegisterBytes
	}
	p.Table = next(entries, EntryWords)
	p.Starts = next(m.Contexts, startWords)
	p.Results = next(m.Contexts, len(m.Units)*ResultWords)
	p.Contexts = next(m.Contexts, m.ContextWords())
	p.Scratchpad = next(words, 1)
	p.Bits = bits.Len64(end - 1)
	return p
}

// Word returns where a word of a region goes whose first context is base.
func (p *Port) Word(base int, w Write) Offset { return p.Contexts.At(base+w.Context, w.Index) }

// Result returns where one of the ResultWords of an output lies, in a region whose first context is base.
func (p *Port) Result(base int, at Slot, word int) Offset {
	return p.Results.At(base+at.Context, int(at.Unit)*ResultWords+word)
}
