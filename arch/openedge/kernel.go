// This file is a kernel as the host holds it. Programs store it, so its keys are a format.

package openedge

import (
	"iter"
	"slices"

	"cgramap/opgraph"
)

// Kernel is what one launch runs, on all columns.
//
// The host cannot reach a cell, so values travel through memory. Before a launch it evaluates Setup, and points each column's read pointer
// at an array or at a buffer of inputs. Afterwards it finds the results in the buffers at which it has pointed the write pointers.
type Kernel struct {
	Words [][]uint32 `json:"words"` // by instruction, and then by Cell
	// Setup is a graph of one trip without accesses, whose outputs are 32 bits wide. Its live-ins are those of the launch,
	// [Trips], [Scratch], and the [AddressOf] each of Arrays.
	Setup   opgraph.Stored `json:"setup"`
	Columns []Column       `json:"columns"`
	Arrays  []Array        `json:"arrays"`
	// ScratchWords is the size of a buffer that means nothing. Accesses whose condition is false go there.
	ScratchWords int `json:"scratch_words"`
	// Blocks and Labels say where the words came from. They do not affect a run.
	Blocks []Block   `json:"blocks"`
	Labels [][]Label `json:"labels"` // as Words
}

// The live-ins of a Kernel's Setup that no launch names. Both are u32.
const (
	Trips   = "@trips"   // the launch's trip count
	Scratch = "@scratch" // the bus address of the scratch buffer
)

// AddressOf names the u32 live-in that is the bus address of an array's first element.
func AddressOf(array string) string { return "@at." + array }

// HostComputes reports whether a node of a Kernel's Setup is work for the host, and does not just name a word or pass it on.
func HostComputes(n *opgraph.Node) bool {
	return len(n.Args) > 0 && n.Op != opgraph.Output && (n.Op != opgraph.Cast || n.Type.Bits() != WordBits)
}

// Column is what the host does with a column's two pointers. Each has an address or a buffer, or neither if it is not used.
type Column struct {
	ReadAt  string   `json:"read_at,omitempty"`  // an output of Setup
	Inputs  []string `json:"inputs,omitempty"`   // outputs of Setup, one for each word of the buffer
	WriteAt string   `json:"write_at,omitempty"` // an output of Setup
	Results []Result `json:"results,omitempty"`  // one for each word of the buffer
}

// Result is a word of one of the launch's outputs. An output of 64 bits has two, perhaps in different columns.
// The output is their union, wrapped to Type. Every launch delivers all results.
type Result struct {
	Name   string `json:"name"`
	IsHigh bool   `json:"high,omitempty"`
	// Type is that of the whole output.
	Type opgraph.Type `json:"type"`
}

// Array is one that the kernel accesses, in the host's own memory.
type Array struct {
	Name string       `json:"name"`
	Type opgraph.Type `json:"type"`
	opgraph.Layout
}

// Block is a loop or a straight block. Its instructions need not be neighbours.
type Block struct {
	IsLoop       bool  `json:"is_loop,omitempty"`
	II           int   `json:"ii"`           // the instructions of a loop's steady state, or all of a straight block's
	Instructions []int `json:"instructions"` // those whose cycles fall to it, prologues and epilogues too; each instruction is in one block
	// The block has run, or iterated, as often as all of these have happened. For a straight block the two are the same.
	Runs       []Event `json:"runs"`
	Iterations []Event `json:"iterations"`
}

// Event is the execution of an instruction, perhaps only where its branch goes one way.
type Event struct {
	Instruction int `json:"instruction"`
	Way         Way `json:"way,omitempty"`
}

// Way is an outcome of the conditional branch that an instruction ends with.
type Way uint8

// The ways. Programs store these numbers.
const (
	EitherWay Way = iota
	Taken
	NotTaken
)

// Label is the place of an operation in the source. That of a NOP is empty.
type Label struct {
	Name string `json:"name,omitempty"` // of a node in its block's graph, or of the value that it copies
	Line int    `json:"line,omitempty"`
	Role Role   `json:"role,omitempty"`
	// Array is the one that it accesses, if any.
	Array string `json:"array,omitempty"`
}

// Role is why an operation is there.
type Role uint8

// The roles. Programs store these numbers.
const (
	Computes Role = iota // it does the kernel's work; if it is a branch, it only compares, and leads to the next instruction
	Copies               // it passes a value on
	Controls             // it is the branch, jump or exit that ends its instruction
	Decides              // it computes, and is a select or a comparison that stands for one of the source's conditions
)

// BlockOf returns the index of the block that an instruction is in, or -1.
func (k *Kernel) BlockOf(instruction int) int {
	return slices.IndexFunc(k.Blocks, func(b Block) bool { return slices.Contains(b.Instructions, instruction) })
}

// Operations yields those of an instruction, row by row, without the NOPs that do nothing.
func (k *Kernel) Operations(instruction int) iter.Seq2[Cell, Operation] {
	return func(yield func(Cell, Operation) bool) {
		for cell, word := range k.Words[instruction] {
			if o := Decode(word); (o.Opcode != NOP || o.Writes) && !yield(Cell(cell), o) {
				return
			}
		}
	}
}

// SteadyState returns the instructions that a block repeats, without a prologue or an epilogue. If no branch closes a loop in it, those are all.
func (k *Kernel) SteadyState(block int) []int {
	b := &k.Blocks[block]
	for _, pc := range b.Instructions {
		for _, o := range k.Operations(pc) {
			if first := int(o.Immediate); b.IsLoop && (o.Opcode.Branches() || o.Opcode == JUMP) && first == pc+1-b.II {
				return slices.DeleteFunc(slices.Clone(b.Instructions), func(other int) bool { return other < first || other > pc })
			}
		}
	}
	return b.Instructions
}
