// Package arch turns a machine's TOML file into a netlist of resources, and defines the
// configuration that drives that netlist. The mapper and the simulator know a machine only
// through this package; neither knows a topology by name.
//
// Every resource holds one word in each cycle, and a configuration's context says where it comes from:
//
//   - A constant holds the context's word.
//   - A mux holds what its selected input holds in the same cycle, or 0 if it selects none.
//   - A register holds what its selected input held in the cycle before. If it selected none, it keeps
//     its word if it Holds, and is 0 otherwise. Under [ArrayControl], one that Holds also keeps its word
//     if it selected a unit's result, and that was not the value of a live operation.
//   - A unit's result holds the value of the operation that started Timing.Delay cycles before,
//     or 0 if there was none. An operation reads the unit's operand muxes in the cycle it starts.
package arch

import (
	"cgramap/arch/openedge"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// ResourceID is an index into Machine.Resources.
type ResourceID int32

// UnitID is an index into Machine.Units.
type UnitID int32

// NoResource stands where there is no resource.
const NoResource ResourceID = -1

// MaxOperands is the most operands that a unit can have.
const MaxOperands = 3

// Kind says how a resource gets its word.
type Kind uint8

// The kinds.
const (
	Mux Kind = iota
	Register
	Constant
	Result
)

// Tile is a place in the grid.
type Tile struct{ Row, Col int }

// Resource is anything that carries one word in a cycle.
type Resource struct {
	Name string // unique in the machine, such as r1c2.in_w
	Kind Kind
	Tile
	Inputs  []ResourceID // of a mux or register
	Readers []ResourceID // the resources that have this one among their inputs
	Holds   bool         // a register that keeps its word while it selects nothing
	// OneReader marks a register file's write port: in a cycle, at most one register selects it.
	OneReader bool
}

// Unit runs one operation at a time. Memory ports and I/O ports are units too.
type Unit struct {
	Name string
	Tile
	Operands []ResourceID // muxes
	Offset   ResourceID   // a mux whose word is added to an address, or NoResource
	Result   ResourceID
	Bits     int // the widest type that it works in
	// Generator is true if an access can take its address from the iteration's number, in place of an operand.
	Generator bool
	timings   [NumFunctions]Timing
}

// Timing says how a unit runs a function.
type Timing struct {
	Delay uint8 // cycles from the start to the result; 0 is combinational
	Busy  uint8 // cycles in which the unit starts nothing else, its own included; 0 if the unit lacks the function
}

// Timing returns how u runs f.
func (u *Unit) Timing(f Function) Timing { return u.timings[f] }

// Has reports whether u runs f.
func (u *Unit) Has(f Function) bool { return u.timings[f].Busy > 0 }

// Fits reports whether op's types are narrow enough for u.
func (u *Unit) Fits(op opgraph.Opcode, form opgraph.Form) bool {
	return form.Type.Bits() <= u.Bits && (!op.IsConversion() || form.From.Bits() <= u.Bits)
}

// AccessesMemory reports whether u loads or stores.
func (u *Unit) AccessesMemory() bool {
	return u.Has(FunctionOf(opgraph.Load)) || u.Has(FunctionOf(opgraph.Store)) || u.Has(FunctionOf(opgraph.PackedLoad)) || u.Has(FunctionOf(opgraph.PackedStore))
}

// Control says who runs what lies outside the innermost loops.
type Control uint8

// The kinds of control.
const (
	HostControl  Control = iota // the host launches one loop at a time
	ArrayControl                // the array has a program counter, and branches from block to block
)

var controlNames = diag.Names[Control]{"host", "array"}

func (c Control) String() string { return controlNames.Of(c) }

// Prices are the cycles that work outside the array takes.
type Prices struct {
	Launch     int `toml:"launch" json:"launch"`           // starting the array
	LiveWord   int `toml:"live_word" json:"live_word"`     // each live-in or live-out word of a launch
	Config     int `toml:"config" json:"config"`           // each word that the host writes to load a configuration
	HostOp     int `toml:"host_op" json:"host_op"`         // an operation on the host
	HostMemory int `toml:"host_memory" json:"host_memory"` // a load or store on the host
	Transfer   int `toml:"transfer" json:"transfer"`       // a word copied in or out
}

// Machine is an expanded machine. Nothing changes it after Parse, so threads may share it.
type Machine struct {
	Name, Description string
	Rows, Cols        int
	Bits              int // of a word
	Contexts          int // see MaxII
	Control           Control
	// OpenEdge is set for that kind of chip, whose cells run instructions. The netlist then only serves figures and waveforms.
	OpenEdge *openedge.Chip
	// Banks is the number of memory banks, or 0 if accesses never conflict. A word's bank is its index in
	// memory modulo Banks. A bank serves one access a cycle, and the whole array waits for the others.
	Banks int
	// Scratchpad is nil where memory is unbounded. With one, Banks is 0.
	Scratchpad *Scratchpad
	Prices     Prices
	Energy     EnergyWeights
	Resources  []Resource
	Units      []Unit
	Fused      []Fused
	// Warnings name what is cut off or has no effect, each with its place in the file and a way forward.
	Warnings []string

	layout        func() *layout
	packsMemory   bool
	hasShortWords bool
	isCompact     bool
	stageBits     int
}

// MaxII returns the largest II: Contexts, or less where a configuration of so many would not fit in memory.
func (m *Machine) MaxII() int { return min(m.Contexts, maxSlots/len(m.Resources)) }

// WordType returns the type that has all of a word's bits.
func (m *Machine) WordType() opgraph.Type { return opgraph.IntType(m.Bits, false) }
