// This file is a path, and the circuits through which it can pass.

package timing

import "math/bits"

// Path is a way from a register or an input port to a signal.
type Path struct {
	Steps [NumTerms]int
	Gates float64 // the steps at their weights

	weights *Weights
}

func (p Path) then(steps int, t Term) Path {
	p.Steps[t] += steps
	p.Gates += float64(float64(steps) * p.weights[t]) // the conversion keeps Go from fusing the product, so every processor agrees
	return p
}

func (p Path) gates(n int) Path { return p.then(n, gate) }

// reduce passes p through a tree of gates that joins so many bits.
func (p Path) reduce(width int) Path { return p.gates(levels(width)) }

func (p Path) mux(inputs int) Path { return p.then(levels(inputs), muxLevel) }

func (p Path) compare(width int) Path { return p.then(levels(width), compareLevel) }

func (p Path) add(width int) Path { return p.then(levels(width), adderLevel) }

// addAgain passes a sum through another adder.
func (p Path) addAgain(width int) Path { return p.then(levels(width), chainedLevel) }

// levels returns the height of a binary tree with n leaves.
func levels(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func latest(first Path, others ...Path) Path {
	for _, p := range others {
		if p.Gates > first.Gates {
			first = p
		}
	}
	return first
}
