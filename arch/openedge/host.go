// This file is the chip as the host sees it: a context memory that it writes, and a block of registers.

package openedge

import "math/bits"

// Where HEEPsilon puts the two ranges of addresses.
const (
	ContextBase  = 0xF0000000
	RegisterBase = 0x20070000
)

// The registers, as offsets in bytes.
const (
	StatusRegister = 0x00 // a bit for each busy column
	IDRegister     = 0x04 // writing an ID launches that kernel; it reads 0 again once the kernel runs
)

// ReadPointerRegister returns the offset of the read pointer of a kernel's k-th column.
func ReadPointerRegister(k int) uint32 { return uint32(0x08 + 2*WordBytes*k) }

// WritePointerRegister returns that of its write pointer.
func WritePointerRegister(k int) uint32 { return ReadPointerRegister(k) + WordBytes }

// ID is the number of a kernel's descriptor. 0 launches nothing.
//
// A column that last ran an ID does not fetch its instructions again, even if the context memory has changed.
// So a host first runs the empty kernel under EmptyID, and then gives each kernel that it loads the [ID.Next].
type ID uint8

// The number of descriptors, and the ID of the empty kernel.
const (
	IDs        = 16
	EmptyID ID = IDs - 1
)

// Next returns the ID for the kernel that replaces this one: 1 and 2 in turn, and 1 after the empty kernel.
func (id ID) Next() ID {
	if id == 1 {
		return 2
	}
	return 1
}

func bitsFor(count int) int { return bits.Len(uint(count - 1)) }

// PCBits returns the width of the program counter.
func (c Chip) PCBits() int { return bitsFor(c.Instructions) }

// Lines returns the words in each row's bank of context memory: HEEPsilon's default, which holds one kernel of the largest size.
func (c Chip) Lines() int { return c.Cols * c.Instructions }

// BankLines returns the words from the start of one bank to that of the next.
func (c Chip) BankLines() int { return 1 << bitsFor(c.Lines()) }

// WordOffset returns that of a line of a row's bank, in bytes from the start of context memory.
func (c Chip) WordOffset(row, line int) uint32 { return uint32(WordBytes * (row*c.BankLines() + line)) }

// DescriptorOffset returns that of a descriptor. They follow the last bank.
func (c Chip) DescriptorOffset(id ID) uint32 { return c.WordOffset(c.Rows, int(id)) }

// Descriptor says where a kernel lies. Instruction p of its k-th column is at line First + k × Instructions + p of each row's bank.
type Descriptor struct {
	Columns             uint32 // a bit for each, from column 0 up
	First, Instructions int
}

// DescriptorBits returns the width of a descriptor.
func (c Chip) DescriptorBits() int { return c.Cols + bitsFor(c.Lines()) + c.PCBits() }

// DescriptorWord returns d's bits.
func (c Chip) DescriptorWord(d Descriptor) uint32 {
	return (d.Columns<<bitsFor(c.Lines())|uint32(d.First))<<c.PCBits() | uint32(d.Instructions-1)
}

// DecodeDescriptor is the inverse of DescriptorWord.
func (c Chip) DecodeDescriptor(word uint32) Descriptor {
	place := word >> c.PCBits()
	return Descriptor{
		Columns: place >> bitsFor(c.Lines()) & c.AllColumns(), First: int(place) & (c.BankLines() - 1), Instructions: int(word)&(1<<c.PCBits()-1) + 1,
	}
}

// AllColumns returns a bit for each column.
func (c Chip) AllColumns() uint32 { return 1<<c.Cols - 1 }

// Write is a word that the host writes to context memory, at an offset in bytes.
type Write struct{ Offset, Word uint32 }

// Load returns the writes that put a kernel's words on all columns from line 0, by rising offset. The last is the descriptor.
// A kernel of fewer than [MinInstructions] is described as that long, and what lies after its words must never run.
func (c Chip) Load(words [][]uint32, id ID) []Write {
	length := max(len(words), MinInstructions)
	writes := make([]Write, 0, len(words)*c.Cells()+1)
	for cell := range Cell(c.Cells()) {
		for pc, instruction := range words {
			writes = append(writes, Write{c.WordOffset(c.Row(cell), c.Col(cell)*length+pc), instruction[cell]})
		}
	}
	return append(writes, Write{c.DescriptorOffset(id), c.DescriptorWord(Descriptor{Columns: c.AllColumns(), Instructions: length})})
}

// EmptyKernel returns the words of a kernel that ends at once.
func (c Chip) EmptyKernel() [][]uint32 {
	instruction := make([]uint32, c.Cells())
	for col := range c.Cols {
		instruction[col] = Operation{Opcode: EXIT}.Word()
	}
	return [][]uint32{instruction}
}
