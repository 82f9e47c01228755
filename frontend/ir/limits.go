package ir

import (
	"bytes"

	"cgramap/opgraph"
)

// Limits are what a kind of chip asks of the passes and of lowering.
type Limits struct {
	// SharesMemory says that the array works on the caller's own objects, over a real bus.
	// So neither it nor the host may touch an element outside an object, or write one that the kernel as written would not.
	SharesMemory bool
	// Exposed holds the arrays of which that is true although the array has a memory of its own.
	Exposed map[*Array]bool
	// DividesInLoops says that the array has no divider, nor room for a division's steps side by side.
	DividesInLoops bool
	// Scratchpad is the array's own memory, which has no bytes where that is unbounded.
	Scratchpad Scratchpad
	// Banks are those of the array's memory, whether that is a scratchpad or not.
	Banks opgraph.Banks
	// Packing lists the array's operations on packed words.
	Packing Packing
	// HasNarrowUnits says that some units are narrower than an int, so it pays to know how small values are. With HasShortWords all are.
	HasNarrowUnits, HasShortWords bool
	// Fused holds the nodes of each of the array's fused operations: inputs, constants and operations, with the result last.
	Fused [][]opgraph.Node
}

// Shares reports whether an access to an array must not stray from what the kernel as written does.
func (l *Limits) Shares(a *Array) bool { return l.SharesMemory || l.Exposed[a] }

// SharesIn reports whether that goes for some load in an expression.
func (l *Limits) SharesIn(e Expr) bool {
	return l.SharesMemory || len(l.Exposed) > 0 && Contains(e, func(e Expr) bool { load, isLoad := e.(*Load); return isLoad && l.Exposed[load.Array] })
}

// Packing says which operations on packed words an array has.
type Packing struct{ Loads, Stores, Dot4, Dot2 bool }

// Scratchpad is the size of that memory, and what its DMA engine takes.
type Scratchpad struct {
	Bytes, Banks, WordBytes int // successive words lie in successive banks
	Arrays                  int // the most that one region can name
	BytesPerCycle, Latency  int
	Units                   int // of the array, which says how fast it may use data up
	// SteersStores says that no port takes a store's predicate, so a store whose condition is false goes to element -1.
	SteersStores bool
}

// Instant returns a scratchpad of this size whose copies take no time, or nil if memory is unbounded.
func (s Scratchpad) Instant() opgraph.Scratchpad {
	if s.Bytes == 0 {
		return nil
	}
	return opgraph.InstantScratchpad(bytes.Repeat([]byte{0xA5}, s.Bytes))
}
