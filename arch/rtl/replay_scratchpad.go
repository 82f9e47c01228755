// This file keeps the testbench's two memories in step with the simulator's. The host program changes both unseen, so the replay holds
// a copy of each. It learns of main memory from what crosses the bus, and compares the scratchpad whenever array and engine rest.

package rtl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"cgramap/arch"
)

const (
	cellBytes    = arch.RegisterBytes // of a line in an image
	maxMainBytes = 1 << 26
)

// Scratchpad is the simulator's.
type Scratchpad interface {
	Bytes() []byte
	Pending() int
}

// copies is what the testbench's memories hold.
type copies struct {
	pad             Scratchpad
	firstPad, near  []byte
	isStale         bool // the device may have changed the scratchpad since near was brought up to date
	firstMain, main []byte
	isSeen          []bool  // by byte of main memory: it has crossed the bus
	written         []uint8 // by cell of main memory: the bytes that no command has checked since the device wrote them
	unchecked       []int   // those cells
	isTooLarge      bool
}

// Attach starts the record of a machine with a scratchpad.
func (r *Replay) Attach(pad Scratchpad) {
	r.copies = &copies{pad: pad, firstPad: slices.Clone(pad.Bytes()), near: slices.Clone(pad.Bytes())}
}

// Cross records bytes that the device has read from main memory or, if out, written there.
func (r *Replay) Cross(address uint32, crossing []byte, out bool) {
	c := r.copies
	end := int(address) + len(crossing)
	if c.isTooLarge = c.isTooLarge || end > maxMainBytes; c.isTooLarge {
		return
	}
	if more := end + -end&(cellBytes-1) - len(c.main); more > 0 {
		c.firstMain, c.main = append(c.firstMain, make([]byte, more)...), append(c.main, make([]byte, more)...)
		c.isSeen, c.written = append(c.isSeen, make([]bool, more)...), append(c.written, make([]uint8, more/cellBytes)...)
	}
	for i, b := range crossing {
		at := int(address) + i
		cell, strobe := at/cellBytes, uint8(1)<<(at%cellBytes)
		switch {
		case out:
			if c.written[cell] == 0 {
				c.unchecked = append(c.unchecked, cell)
			}
			c.written[cell] |= strobe
		case !c.isSeen[at]:
			c.firstMain[at] = b
		case c.main[at] != b:
			r.command('W', uint64(cell), uint64(b)<<(at%cellBytes*byteWidth), uint64(strobe), "a byte that the host has changed")
		}
		c.main[at], c.isSeen[at] = b, true
	}
}

func cellOf(memory []byte, cell int) uint64 {
	return uint64(binary.LittleEndian.Uint32(memory[cell*cellBytes:]))
}

// isAtRest reports whether the testbench may take clocks that the host does not, since nothing would happen in them.
func (r *Replay) isAtRest() bool { return r.copies == nil || r.copies.pad.Pending() == 0 }

// wake precedes whatever sets the array or the engine to work. It gives the scratchpad what the host has stored there.
func (r *Replay) wake() {
	if c := r.copies; c != nil && !c.isStale {
		r.compareScratchpad('H')
		c.isStale = true
	}
}

// rest follows each access of the host while the array is idle. Once the engine is idle too, it checks what both have written.
func (r *Replay) rest() {
	c := r.copies
	if c == nil || !c.isStale || !r.isAtRest() {
		return
	}
	r.compareScratchpad('Q')
	for _, cell := range c.unchecked {
		r.command('M', uint64(cell), cellOf(c.main, cell), uint64(c.written[cell]), fmt.Sprintf("main memory at %#x", cell*cellBytes))
		c.written[cell] = 0
	}
	c.isStale, c.unchecked = false, c.unchecked[:0]
}

// compareScratchpad gives each word that has changed a command.
func (r *Replay) compareScratchpad(letter byte) {
	const chunk = 1 << 9
	old, now := r.copies.near, r.copies.pad.Bytes()
	for first := 0; first < len(now); first += chunk {
		end := min(first+chunk, len(now))
		if bytes.Equal(old[first:end], now[first:end]) {
			continue
		}
		for cell := first / cellBytes; cell < end/cellBytes; cell++ {
			if word := cellOf(now, cell); word != cellOf(old, cell) {
				r.command(letter, uint64(r.registers.Scratchpad.At(cell, 0)), word, 0, fmt.Sprintf("the scratchpad at %#x", cell*cellBytes))
			}
		}
		copy(old[first:end], now[first:end])
	}
}

func cellImage(memory []byte) (text []byte) {
	for cell := range len(memory) / cellBytes {
		text = fmt.Appendf(text, "%08x\n", cellOf(memory, cell))
	}
	return text
}
