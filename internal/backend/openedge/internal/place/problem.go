// Package place gives each operation of a routine a cell and an instruction, and each value a way to its readers.
//
// One search serves loops and straight blocks (search.go). Its grid has an output register and four registers for each cell and instruction,
// modulo II in a loop. An operation, a copy and a wait all take the cell's output register, so that is the only unit there is to share.
// The search minimises cycles rather than II, since an instruction lasts as long as its slowest cell, and it must leave room for
// the prologue and epilogue (rows.go). Blocks are taken hottest first, and the colder ones adapt to the variables' homes (routine.go).
package place

import (
	"cgramap/arch/openedge"
	"cgramap/opgraph"
)

// Routine is a control-flow graph of blocks in the chip's operations. Nothing leads to the first block, in which all registers start as 0.
type Routine struct {
	Blocks    []*Block
	Variables []string // their names
}

// Variable is an index into Routine.Variables.
type Variable int32

// OpID is an index into Block.Ops.
type OpID int32

// NoOp stands where there is no operation.
const NoOp OpID = -1

// Block is a straight block, or the body of a loop that runs at least once.
type Block struct {
	IsLoop bool
	Ops    []Op // each after those that it waits for within an iteration
	Orders []Order
	// Writes of a loop have distinct operations that are no branches, each of which keeps its variable in its own cell.
	Writes []Write
	// Branch, unless it is NoOp, leads to Taken if its result is 1. A loop's leads to the next iteration.
	Branch      OpID
	Next, Taken opgraph.BlockID
	TakenShare  float64
	Weight      float64 // a guess at how often the block is entered, for each launch
	// A loop surely runs LeastTrips iterations, and probably about Trips.
	LeastTrips, Trips int
	LiveIn, LiveOut   []bool // by Variable
}

// Order makes To run in a later instruction than From of Distance iterations before.
type Order struct {
	From, To OpID
	Distance int
}

// Write makes a result a variable's value at the end of a block or iteration.
type Write struct {
	Variable Variable
	Op       OpID
	home     int // unless it is 0, the only one of the variable's homes that gets the result, counted from 1
}

// The operands of an Op.
const (
	A = iota
	B
	Flags
)

// Op is an operation that has no place yet.
type Op struct {
	Opcode    openedge.Opcode
	Args      [3]Operand
	Immediate int32
	Label     openedge.Label
	IsNarrow  bool // it accesses a word that holds several elements

	// An LWD or SWD has one of these. A stream has its column's pointer to itself, and the others share the remaining columns'.
	Stream string // the output of the kernel's Setup at which the pointer starts
	Input  string // the output of Setup that it loads
	Result openedge.Result
}

// OperandKind says where an Operand comes from.
type OperandKind uint8

// The kinds.
const (
	FromZero      OperandKind = iota // also for an operand that is not read
	FromImmediate                    // the operation's
	FromOp                           // the result of Op, Distance iterations before
	FromHome                         // Variable, as it is at the start of a straight block
	// Resident is a Variable that the block does not change, and that gets one more home in each cell that reads it.
	Resident
)

// Operand is what an Op reads.
type Operand struct {
	Kind     OperandKind
	Op       OpID
	Distance int // 0, or 1 for an operation that writes a variable
	Variable Variable
}

// pointer returns which of a column's two pointers an LWD or SWD moves.
func (op *Op) pointer() (which int, movesOne bool) {
	if op.Opcode == openedge.SWD {
		return 1, true
	}
	return 0, op.Opcode == openedge.LWD
}

// compares reports whether an operation is a branch to the next instruction, which cannot share one with a real branch.
func (b *Block) compares(id OpID) bool { return b.Ops[id].Opcode.Branches() && id != b.Branch }

// dependences returns all that orders the operations: the Orders, and the operands.
func (b *Block) dependences() []Order {
	all := append([]Order{}, b.Orders...)
	for id := range OpID(len(b.Ops)) {
		for _, arg := range b.Ops[id].Args {
			if arg.Kind == FromOp {
				all = append(all, Order{arg.Op, id, arg.Distance})
			}
		}
	}
	return all
}

// Heat is a guess at how often the block's operations run in a launch.
func (b *Block) Heat() float64 { return b.Weight * float64(b.Trips) }
