// Package openedge simulates EPFL's OpenEdgeCGRA cycle by cycle. It sees what the chip sees: the host's writes and reads, and a memory of words.
// It runs one kernel at a time, on a memory that answers in the cycle after a grant. Its tests hold results that the designers' RTL gave.
//
// This package may change in any release.
package openedge

import (
	"errors"
	"fmt"
	"math/bits"

	isa "cgramap/arch/openedge"
)

// Memory is what the columns' ports reach. Addresses are in bytes, and multiples of 4. An error ends the run as a [Fault].
type Memory interface {
	Load(address uint32) (uint32, error)
	Store(address, word uint32) error
}

// Simulator is one chip. Time passes only in [Simulator.Run].
type Simulator struct {
	// Strict makes a [Hazard] end the run. Otherwise the simulator does what the RTL does.
	Strict bool
	// IsScratch, unless nil, reports the words that mean nothing, so that columns may race for them.
	IsScratch func(address uint32) bool

	chip   isa.Chip
	memory Memory

	// What the host writes.
	contexts    []uint32 // the banks, and then the descriptors
	request     uint32
	hostPointer []uint32 // in the order of their registers

	columns []column
	words   [][]uint32    // that the cells hold, by instruction and cell
	program []instruction // those of the columns in decodedFor
	// decodedFor is 0 while program is out of date.
	decodedFor uint32

	// The running kernel.
	busy       uint32 // a bit for each of its columns
	length, pc int
	timing     Timing
	values     []value // see place
	flags      []flags // by cell, and then a pair that stays false
	hidden     []latch // by cell
	lastGrant  []int   // by bank: the column
	winner     []int   // by bank: see arbitrate
	frame      Frame
}

type column struct {
	id                isa.ID // that it ran last
	readAt, writeAt   uint32
	waiting, lastTurn int // the range of the instruction's accesses that it has still to make
}

// Timing is the cycles of a launch, from the one after the host wrote the ID to that of the interrupt.
type Timing struct{ Configuration, Execution int64 }

// The cycles of a launch in which no instruction runs, besides its configuration.
const (
	FetchCycles     = 1 // before the first instruction, and part of the execution
	InterruptCycles = 1 // after the last, and no part of its Timing
)

// New returns a chip after a reset, whose memories hold zeros.
func New(chip isa.Chip, memory Memory) *Simulator {
	s := &Simulator{
		chip: chip, memory: memory, contexts: make([]uint32, chip.DescriptorOffset(isa.IDs)/isa.WordBytes), hostPointer: make([]uint32, 2*chip.Cols),
		columns: make([]column, chip.Cols), words: make([][]uint32, 1<<chip.PCBits()), program: make([]instruction, 1<<chip.PCBits()),
		flags: make([]flags, chip.Cells()+1), hidden: make([]latch, chip.Cells()), lastGrant: make([]int, max(chip.Banks, 1)), winner: make([]int, max(chip.Banks, 1)),
	}
	s.values = make([]value, s.immediatePlace(len(s.words), 0))
	for pc := range s.words {
		s.words[pc] = make([]uint32, chip.Cells())
	}
	return s
}

// Reset is that of the chip's logic: it ends a running kernel, and the columns forget their IDs. The memories keep their words.
func (s *Simulator) Reset() {
	s.request, s.busy = 0, 0
	clear(s.columns)
	clear(s.hostPointer)
}

// WriteContext writes a word of context memory or a descriptor, at an offset in bytes.
func (s *Simulator) WriteContext(offset, word uint32) error {
	index := int(offset / isa.WordBytes)
	isBetweenBanks := offset < s.chip.DescriptorOffset(0) && index%s.chip.BankLines() >= s.chip.Lines()
	if offset%isa.WordBytes != 0 || index >= len(s.contexts) || isBetweenBanks {
		return fmt.Errorf("the context memory has no word at offset %#x", offset)
	}
	s.contexts[index] = word
	return nil
}

// WriteRegister writes a pointer or the ID. The performance counters are not simulated.
func (s *Simulator) WriteRegister(offset, word uint32) error {
	if offset == isa.IDRegister && (s.busy != 0 || s.request != 0) {
		return errors.New("the host launches a kernel before the last has ended")
	}
	register, err := s.register(offset)
	if err == nil && offset != isa.StatusRegister {
		*register = word
	}
	return err
}

// ReadRegister reads a pointer as the host wrote it, the ID or the status.
func (s *Simulator) ReadRegister(offset uint32) (uint32, error) {
	register, err := s.register(offset)
	if err != nil {
		return 0, err
	}
	return *register, nil
}

func (s *Simulator) register(offset uint32) (*uint32, error) {
	switch {
	case offset == isa.StatusRegister:
		return &s.busy, nil
	case offset == isa.IDRegister:
		return &s.request, nil
	case offset%isa.WordBytes == 0 && offset < isa.ReadPointerRegister(s.chip.Cols):
		return &s.hostPointer[(offset-isa.ReadPointerRegister(0))/isa.WordBytes], nil
	}
	return nil, fmt.Errorf("no register is simulated at offset %#x", offset)
}

// Timing returns that of the latest launch, so far.
func (s *Simulator) Timing() Timing { return s.timing }

// configure starts the kernel that the host has asked for.
func (s *Simulator) configure(id isa.ID) error {
	const handshake, keptColumn = 5, 2
	d := s.chip.DecodeDescriptor(s.contexts[s.chip.DescriptorOffset(id)/isa.WordBytes])
	if d.Columns == 0 {
		return fmt.Errorf("the host launches kernel %d, whose descriptor names no column", id)
	}
	s.request, s.busy, s.length, s.pc, s.timing = 0, d.Columns, d.Instructions, 0, Timing{Configuration: handshake, Execution: FetchCycles}
	line := d.First
	for k, rest := 0, d.Columns; rest != 0; k, rest = k+1, rest&(rest-1) {
		col := bits.TrailingZeros32(rest)
		if s.columns[col].id == id {
			s.timing.Configuration += keptColumn
		} else {
			line += s.copyColumn(col, line, d.Instructions)
		}
		s.columns[col] = column{id: id, readAt: s.hostPointer[2*k], writeAt: s.hostPointer[2*k+1]}
	}
	if s.decodedFor != d.Columns {
		s.decode(d.Columns)
	}
	clear(s.values[:s.immediatePlace(0, 0)])
	clear(s.flags)
	clear(s.hidden)
	return nil
}

// copyColumn gives a column's cells their instructions, and returns the lines by which the copy's address moves on.
func (s *Simulator) copyColumn(col, first, length int) (lines int) {
	const overhead = 3
	copied, cycles := length, length+overhead
	if length < isa.MinInstructions { // the controller stops asking for words too early
		copied = length - 1
	}
	if length == 1 {
		cycles = overhead
	}
	bank := s.chip.BankLines()
	for pc := range copied {
		for row := range s.chip.Rows {
			s.words[pc][row*s.chip.Cols+col] = s.contexts[row*bank+(first+pc)%bank]
		}
	}
	s.timing.Configuration, s.decodedFor = s.timing.Configuration+int64(cycles), 0
	return max(copied, 1)
}
