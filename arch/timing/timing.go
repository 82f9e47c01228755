// Package timing estimates the gates on the longest path of a machine's Verilog, as Yosys's ltp counts them after generic synthesis.
// It follows the netlist from the context memory's register through muxes, units, memory ports and the controller to the next register.
package timing

import (
	"math"
	"math/bits"

	"cgramap/arch"
)

// Depth returns the gates on m's longest path, or 0 for a chip whose Verilog is not cgramap's.
func Depth(m *arch.Machine) int {
	if m.OpenEdge != nil {
		return 0
	}
	return int(math.Round(stored.Longest(m).Gates))
}

// Term is a kind of step along a path. All steps of one kind take the same number of gates.
type Term uint8

// The terms.
const (
	gate         Term = iota
	muxLevel          // halves the inputs that are left
	carryLevel        // doubles the bits that an adder's carry has crossed
	operatorGate      // one of an operator that is synthesized alone
	NumTerms
)

// Weights has the gates of one step of each term.
type Weights [NumTerms]float64

var stored = Weights{gate: 1, muxLevel: 1, carryLevel: 1.8, operatorGate: 1}

// Path is a way from a register or an input port to a signal.
type Path struct {
	Steps [NumTerms]int
	Gates float64

	weights *Weights
}

func (p Path) then(steps int, t Term) Path {
	p.Steps[t] += steps
	p.Gates += float64(float64(steps) * p.weights[t]) // the conversion keeps every processor's digits the same
	return p
}

func (p Path) gates(n int) Path { return p.then(n, gate) }

// mux passes p through a choice among so many inputs.
func (p Path) mux(inputs int) Path { return p.then(levels(inputs), muxLevel) }

// reduce passes p through a tree that joins so many bits.
func (p Path) reduce(width int) Path { return p.gates(levels(width)) }

// compare takes the carries up an adder's tree.
func (p Path) compare(width int) Path { return p.then(levels(width), carryLevel).gates(1) }

// add takes the carries up the tree and down again.
func (p Path) add(width int) Path { return p.then(2*levels(width)-1, carryLevel).gates(1) }

func levels(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func latest(first Path, others ...Path) Path {
	for _, p := range others {
		if p.Gates > first.Gates {
			first = p
		}
	}
	return first
}
