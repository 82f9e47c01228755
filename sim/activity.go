// This file counts what the array does. A cycle only bumps a counter in its context and in each live
// step; what those stand for is worked out once, when someone asks.

package sim

import (
	"math/bits"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Activity counts the events that take energy. Only live operations count, and
// a fused one counts as each opcode of its pattern.
type Activity struct {
	Integer       int64 `json:"integer"` // all that no other field counts, inputs, outputs and exits too
	Multiply      int64 `json:"multiply"`
	Divide        int64 `json:"divide"` // and remainders
	Float         int64 `json:"float"`  // additions, comparisons and conversions
	FloatMultiply int64 `json:"float_multiply"`
	FloatMath     int64 `json:"float_math"` // floating-point division, and functions such as sqrt

	// An operand's width is that of the widest value which it had, with its sign, and at least 8.
	IntegerBits  int64 `json:"integer_bits"`  // the sum, over Integer, of the wider operand's width
	MultiplyBits int64 `json:"multiply_bits"` // the sum, over Multiply, of the product of the widths

	Loads   int64 `json:"loads"` // whose predicate was true, or that have none
	Stores  int64 `json:"stores"`
	Skipped int64 `json:"skipped"` // loads, stores and outputs whose predicate was false

	// These follow the contexts alone, since wires do not know whether a word is live.
	LinkWrites     int64 `json:"link_writes"`     // words that a mux or register selects from another tile
	RegisterWrites int64 `json:"register_writes"` // words that a register selects, from any tile
	ContextReads   int64 `json:"context_reads"`   // tiles times cycles, without stalls
}

// AddActivity adds to total what the array has done in all launches since Load.
func (s *Simulator) AddActivity(total *Activity) {
	m := s.machine
	for number, b := range s.blockAt {
		context := &b.contexts[number-b.First]
		for _, step := range context.steps {
			total.Skipped += step.skipped
			if fused := m.FusedOf(step.config.Function); fused != nil {
				total.addFused(fused, step)
			} else {
				total.add(step.config.Function.Opcode(), step.live-step.skipped, [2]int{step.width(0, step.form), step.width(1, step.form)})
			}
		}
		for id, choice := range s.config.Contexts[number].Selects {
			r := &m.Resources[id]
			if choice != 0 && r.Kind == arch.Register {
				total.RegisterWrites += context.cycles
			}
			if choice != 0 && m.Resources[r.Inputs[choice-1]].Tile != r.Tile {
				total.LinkWrites += context.cycles
			}
		}
		total.ContextReads += context.cycles * int64(m.Rows*m.Cols)
	}
}

// width returns the bits that an operand of a step has needed.
func (step *step) width(operand int, f opgraph.Form) int {
	const least = 8
	return max(bits.Len64(uint64(f.Type.Unsigned(step.edges[operand]))), least)
}

// addFused takes a value inside the operation, and its third operand, to fill their type.
func (a *Activity) addFused(fused *arch.Fused, step *step) {
	nodes := fused.Body(step.form.Type).Nodes
	for id, n := range nodes {
		if fused.IsWiring(nodes, id) {
			continue
		}
		var widths [2]int
		for i, arg := range n.Args[:min(len(n.Args), len(widths))] {
			from := arg.Node
			for fused.IsWiring(nodes, int(from)) && nodes[from].Op == opgraph.Cast {
				from = nodes[from].Args[0].Node
			}
			if widths[i] = n.Type.Bits(); nodes[from].Op == opgraph.Input && int(from) < len(step.edges) {
				widths[i] = step.width(int(from), nodes[from].Form)
			}
		}
		a.add(n.Op, step.live, widths)
	}
}

func (a *Activity) add(op opgraph.Opcode, times int64, widths [2]int) {
	counter := a.counter(op)
	switch *counter += times; {
	case op == opgraph.Dot4:
		a.MultiplyBits += times * 4 * 8 * 8
	case op == opgraph.Dot2:
		a.MultiplyBits += times * 2 * 16 * 16
	case counter == &a.Multiply:
		a.MultiplyBits += times * int64(widths[0]*widths[1])
	case counter == &a.Integer:
		a.IntegerBits += times * int64(max(widths[0], widths[1]))
	}
}

func (a *Activity) counter(op opgraph.Opcode) *int64 {
	switch {
	case op.Loads():
		return &a.Loads
	case op.Stores():
		return &a.Stores
	case op.Circuit() == opgraph.CircuitMultiplier, op.Circuit() == opgraph.CircuitFullMultiplier, op == opgraph.Dot4, op == opgraph.Dot2:
		return &a.Multiply
	case op.Circuit() == opgraph.CircuitDivider:
		return &a.Divide
	case op.Circuit() == opgraph.CircuitFloatMultiplier:
		return &a.FloatMultiply
	case op.Circuit() == opgraph.CircuitModel:
		return &a.FloatMath
	case op.Class() == opgraph.ClassFloat:
		return &a.Float
	}
	return &a.Integer
}
