// This file is the depth of a unit's operator.

package timing

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

// operatorDepth returns the gates between a unit's operands and the value of one of its functions.
func operatorDepth(m *arch.Machine, u *arch.Unit, f arch.Function) int {
	fused := m.FusedOf(f)
	if fused == nil {
		return opcodeDepth(f.Opcode(), u.Bits)
	}
	nodes := fused.Nodes()
	depths := make([]int, len(nodes))
	for id, n := range nodes {
		for _, arg := range n.Args {
			depths[id] = max(depths[id], depths[arg.Node])
		}
		if !fused.IsWiring(nodes, id) {
			depths[id] += opcodeDepth(n.Op, u.Bits)
		}
	}
	return depths[len(nodes)-1]
}

func opcodeDepth(op opgraph.Opcode, width int) int {
	const wrap = 4
	adder := 4*levels(width) - 2
	switch op.Circuit() {
	case 0, opgraph.CircuitModel:
		return 0
	case opgraph.CircuitLogic:
		return wrap + 1
	case opgraph.CircuitMultiplier, opgraph.CircuitByteProducts, opgraph.CircuitHalfwordProducts:
		return wrap + 2*adder
	case opgraph.CircuitFullMultiplier:
		return wrap + 3*adder
	case opgraph.CircuitDivider:
		return wrap + width*adder
	case opgraph.CircuitFloatAdder, opgraph.CircuitFloatMultiplier, opgraph.CircuitIntToFloat, opgraph.CircuitRounder:
		return 8 * adder
	}
	return wrap + adder
}
