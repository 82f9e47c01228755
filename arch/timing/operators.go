// This file is the depth of a unit's operator, from those of its opcodes.

package timing

import (
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

// functionDepth returns the gates between a unit's operands and the value of one of its functions.
func (t *tracer) functionDepth(u *arch.Unit, f arch.Function) int {
	fused := t.FusedOf(f)
	if fused == nil {
		return t.model.opcodeDepth(f.Opcode(), u.Bits)
	}
	if u.Bits < fused.LeastBits() {
		return 0
	}
	nodes := fused.Nodes()
	depths := make([]int, len(nodes))
	for id, n := range nodes {
		for _, arg := range n.Args {
			depths[id] = max(depths[id], depths[arg.Node])
		}
		switch {
		case fused.IsWiring(nodes, id):
		case fused.IsTyped && n.Op.Class() == opgraph.ClassInteger: // its type is fixed, so it lacks the gates that wrap a copy
			depths[id] += max(t.model.opcodeDepth(n.Op, n.WidestBits())-t.model.opcodeDepth(opgraph.Mov, n.WidestBits()), 0) + 1
		case fused.IsTyped:
			depths[id] += t.model.opcodeDepth(n.Op, n.WidestBits())
		case n.Op.IsShift() && nodes[n.Args[1].Node].Op == opgraph.Const:
			depths[id] += t.model.opcodeDepth(opgraph.Mov, u.Bits)
		default:
			depths[id] += t.model.opcodeDepth(n.Op, u.Bits)
		}
	}
	return depths[len(nodes)-1]
}

// opcodeDepth is 0 for an opcode that has no hardware at this width, as a simulation model has none.
func (model *Model) opcodeDepth(op opgraph.Opcode, width int) int {
	column, _ := slices.BinarySearch(Widths[:], width)
	return model.Operators[op.String()][column]
}
