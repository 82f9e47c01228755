// Package openedge defines EPFL's OpenEdgeCGRA as a compiler and a simulator need it: a cell's operations and their bits,
// and a kernel as the host holds it. An instruction is the operations of all cells at one program counter.
//
// This package may change in any release.
package openedge

// Opcode is what a cell does. The numbers and names are the chip's.
type Opcode uint8

// The opcodes. All but NOP write the cell's output register and flags; a store leaves them undefined.
const (
	NOP Opcode = iota
	SADD
	SSUB
	SMUL
	FXPMUL // bits 46 to 15 of the signed product
	SLT    // shifts left
	SRT    // shifts right, logically
	SRA
	LAND
	LOR
	LXOR
	LNAND
	LNOR
	LXNOR
	BSFA // A if the chosen sign flag is set, else B
	BZFA // A if the chosen zero flag is set, else B
	BEQ  // the four branches give 0 or 1, and with 1 ask for the instruction that the immediate names
	BNE
	BLT
	BGE
	JUMP // to A + B
	LWD  // loads at the column's read pointer, which then grows by the immediate
	SWD  // stores A at the column's write pointer, likewise
	LWI  // loads at the byte address B
	SWI  // stores A at the byte address B
	EXIT
)

// Multiplies reports whether op makes its instruction last at least [MultiplyCycles].
func (op Opcode) Multiplies() bool { return op == SMUL || op == FXPMUL }

// Selects reports whether op reads flags.
func (op Opcode) Selects() bool { return op == BSFA || op == BZFA }

// Branches reports whether op is a conditional branch.
func (op Opcode) Branches() bool { return op >= BEQ && op <= BGE }

// Loads reports whether op reads memory.
func (op Opcode) Loads() bool { return op == LWD || op == LWI }

// Stores reports whether op writes memory.
func (op Opcode) Stores() bool { return op == SWD || op == SWI }

// Streams reports whether op takes its address from one of its column's pointers.
func (op Opcode) Streams() bool { return op == LWD || op == SWD }

// Accesses reports whether op takes a turn on its column's port.
func (op Opcode) Accesses() bool { return op.Loads() || op.Stores() }

// Source is where an operand comes from.
type Source uint8

// The sources. Self and the four neighbours are output registers. Register k is R0 + k.
const (
	Zero Source = iota
	Self
	Left
	Right
	Top
	Bottom
	R0
	Immediate Source = R0 + Registers
)

// What every cell has.
const (
	Registers      = 4
	MultiplyCycles = 3
	MinImmediate   = -1 << 12
	MaxImmediate   = 1<<12 - 1
	WordBytes      = 4
	WordBits       = 32
	// MinInstructions is the shortest kernel that the chip copies whole.
	MinInstructions = 3
)

// Operation is one cell's word. The zero value does nothing.
type Operation struct {
	Opcode    Opcode
	A, B      Source
	Writes    bool // the result also goes to Register
	Register  uint8
	Flags     Source // of a select: Self or a neighbour
	Immediate int32
}

// Word returns the operation's bits.
func (o Operation) Word() uint32 {
	word := uint32(o.A)<<28 | uint32(o.B)<<24 | uint32(o.Opcode)<<19 | uint32(o.Register)<<17 | uint32(o.Immediate)&(1<<13-1)
	if o.Writes {
		word |= 1 << 16
	}
	if o.Opcode.Selects() {
		word |= uint32(o.Flags-Self) << 13
	}
	return word
}

// Decode returns what a word does. Sources that the chip reads as 0, and flags that it reads as false, become Zero.
// An opcode after EXIT stays as it is; the chip gives 0 for it.
func Decode(word uint32) Operation {
	within := func(s, last Source) Source {
		if s > last {
			return Zero
		}
		return s
	}
	o := Operation{
		A: within(Source(word>>28), Immediate), B: within(Source(word>>24&15), Immediate), Opcode: Opcode(word >> 19 & 31),
		Register: uint8(word >> 17 & 3), Writes: word>>16&1 == 1, Immediate: int32(word) << 19 >> 19,
	}
	if o.Opcode.Selects() {
		o.Flags = within(Self+Source(word>>13&7), Bottom)
	}
	return o
}
