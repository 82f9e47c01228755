// This file joins graphs into a routine: all that the array does in one launch.

package opgraph

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Routine is a control-flow graph of blocks, which starts at the first. A routine of one loop takes its trip count from the launch.
type Routine struct {
	Variables []Variable
	Blocks    []Block
}

// Variable is a value that outlives a block. On the array it has its home in a register.
type Variable struct {
	Name string
	Type Type
}

// VariableID is an index into Routine.Variables, or one of the controller's registers, which blocks can only write.
type VariableID int32

// The controller's registers.
const (
	Condition VariableID = -1 - iota // decides the branch at the end of the block that writes it
	TripCount                        // of the loop that runs next; it is read as 32 bits without a sign
	// HighTripCount is the upper half of TripCount, once a block has been legalised for a machine of 16 bits.
	HighTripCount
)

// BlockID is an index into Routine.Blocks, or Leave.
type BlockID int32

// Leave ends a routine.
const Leave BlockID = -1

func (id BlockID) String() string {
	if id == Leave {
		return "the host"
	}
	return fmt.Sprint(int32(id))
}

// Block is a pipelined loop, or a straight block, whose graph runs once and has no edge with a distance.
type Block struct {
	Graph  *Graph
	IsLoop bool
	Bindings
	// Next follows the block, unless that writes a Condition which is not 0: then Taken does.
	Next, Taken BlockID
	Weight      float64  // a guess at how often it is entered, for each launch
	TakenShare  float64  // and at the part of those times in which the branch is taken
	IsCold      bool     // ordinary data never reaches it
	Setting     *Setting // nil, unless memory has banks
}

// Bindings say which of a graph's live-ins and outputs are variables. The host gives and takes the others.
// All reads see the values from before the block. A loop's output writes its last value.
// A loop chooses its registers alone, so a variable that it reads or writes must not be live across any loop, nor belong to another.
type Bindings struct {
	Reads  map[string]VariableID // by a live-in's name
	Writes map[string]VariableID // by an output's name
	Known  Known
}

// Known is what the rest of the kernel shows about every run of a block. The zero value says nothing.
type Known struct {
	LiveIns       map[string]Interval // by name, variables included
	MostTrips     int64
	HasShortTrips bool // no block of the routine writes a TripCount of more than 16 bits
}

// Interval bounds a word, read as an int64.
type Interval struct{ Min, Max int64 }

// OneLoop returns the routine that runs only g.
func OneLoop(g *Graph) *Routine {
	return &Routine{Blocks: []Block{{Graph: g, IsLoop: true, Next: Leave, Taken: Leave, Weight: 1}}}
}

// Clone returns a copy whose graphs may be changed.
func (r *Routine) Clone() *Routine {
	c := &Routine{Variables: r.Variables}
	for _, b := range r.Blocks {
		b.Graph = b.Graph.Clone()
		c.Blocks = append(c.Blocks, b)
	}
	return c
}

// Successors returns the blocks that may follow b. Leave is not among them.
func (b *Block) Successors() (ids []BlockID) {
	if b.Next != Leave {
		ids = append(ids, b.Next)
	}
	if b.Taken != Leave && b.Taken != b.Next {
		ids = append(ids, b.Taken)
	}
	return ids
}

// String gives a line for each block: its graph's name, the variables that it reads and writes, and where it goes on.
func (r *Routine) String() string {
	var text strings.Builder
	variables := func(verb string, bound map[string]VariableID) {
		var names []string
		for _, v := range slices.Compact(slices.Sorted(maps.Values(bound))) {
			if v >= 0 {
				names = append(names, r.Variables[v].Name)
			} else if v == TripCount {
				names = append(names, "(trips)")
			}
		}
		if names != nil {
			fmt.Fprintf(&text, " %s %s;", verb, strings.Join(names, " "))
		}
	}
	for id, b := range r.Blocks {
		kind := "block"
		if b.IsLoop {
			kind = "loop"
		}
		if b.IsCold {
			kind = "cold " + kind
		}
		fmt.Fprintf(&text, "%d: %s %s;", id, kind, b.Graph.Name)
		variables("reads", b.Reads)
		variables("writes", b.Writes)
		if b.Taken != b.Next {
			fmt.Fprintf(&text, " to %s, or else", b.Taken)
		}
		fmt.Fprintf(&text, " to %s\n", b.Next)
	}
	return text.String()
}

// BlockRunner runs one block of a routine. A straight block gets one trip.
type BlockRunner func(BlockID, Launch) (Outcome, error)

// Evaluate is the meaning of a routine. run may be nil, which stands for [Graph.Evaluate].
func (r *Routine) Evaluate(l Launch, run BlockRunner) (Outcome, error) {
	if run == nil {
		run = func(id BlockID, l Launch) (Outcome, error) { return r.Blocks[id].Graph.Evaluate(l, nil) }
	}
	whole, values := Outcome{Outputs: map[string]Word{}}, make([]Word, len(r.Variables))
	liveIns, trips, limit := maps.Clone(l.LiveIns), int64(l.Trips), l.Limit
	if liveIns == nil {
		liveIns = map[string]Word{}
	}
	if limit == 0 {
		limit = math.MaxInt64
	}
	for id := BlockID(0); id != Leave && whole.Work < limit; {
		b, own := &r.Blocks[id], Launch{Memory: l.Memory, LiveIns: liveIns, Trips: 1}
		for name, v := range b.Reads {
			liveIns[name] = values[v]
		}
		if b.IsLoop {
			own.Trips = int(min(trips, limit-whole.Work))
		}
		outcome, err := run(id, own)
		if err != nil {
			return whole, fmt.Errorf("%s: %w", b.Graph.Name, err)
		}
		whole.Work += int64(outcome.Trips)
		if b.IsLoop {
			whole.Trips = max(whole.Trips, outcome.Trips)
		}
		id = b.Next
		for name, word := range outcome.Outputs {
			switch v, isVariable := b.Writes[name]; {
			case !isVariable:
				whole.Outputs[name] = word
			case v == TripCount:
				trips = int64(uint32(word))
			case v != Condition:
				values[v] = word
			case word != 0:
				id = b.Taken
			}
		}
	}
	return whole, nil
}
