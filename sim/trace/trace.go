// Package trace shows a simulated run cycle by cycle: as text for people, and as a waveform.
//
// This package may change in any release.
package trace

import (
	"cgramap/arch"
	"cgramap/sim"
)

// Watcher sees each cycle that the array runs, over all launches and in order. An error from it ends the simulation.
type Watcher func(*Cycle) error

// Cycle is a frame with its place in the whole run. It is valid only during the call of the Watcher.
type Cycle struct {
	*sim.Frame
	Loop   int // -1 in a straight block
	Block  int
	Launch int64 // the times that the host has started the array before
	Time   int64 // the array's cycles before this one, over all launches and with stalls
	// Instruction is set on OpenEdgeCGRA. There the frame is a whole instruction: Context is its address, and Stalls its cycles after the first.
	Instruction *Instruction
}

// Block is what the bits of a loop or a straight block do not say.
type Block struct {
	Name  string
	Nodes []Node
}

// Node is the operation of a graph that runs in a slot.
type Node struct {
	Slot  arch.Slot
	Name  string
	Line  int    // in the source, or 0
	Array string // that it accesses, if any
}
