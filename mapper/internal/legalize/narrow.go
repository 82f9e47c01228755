// This file gives 32 bits to the 64-bit integers of which nothing reads more, such as a size_t counter that only makes addresses.

package legalize

import (
	"slices"

	"cgramap/opgraph"
)

const narrowType = opgraph.I32

func isWideInteger(t opgraph.Type) bool { return !t.IsFloat() && t.Bits() > narrowType.Bits() }

// narrow leaves alone a graph without effects, in which every node is a result.
func (r *rewriter) narrow(order []opgraph.NodeID) {
	if slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool { return n.Op.HasEffect() }) {
		r.narrowSmallValues(order)
		r.dropUnreadHalves()
	}
}

// dropUnreadHalves renames the nodes that it changes, since only their low bits stay the same.
func (r *rewriter) dropUnreadHalves() {
	nodes := r.graph.Nodes
	low := make([]bool, len(nodes)) // only its low bits are read, and those need only its operands' low bits
	for id := range nodes {
		low[id] = r.keepsLowBitsApart(&nodes[id])
	}
	for changed := true; changed; {
		changed = false
		for id, n := range slices.Backward(nodes) {
			for i, arg := range n.Args {
				if low[arg.Node] && !readsLowBits(&n, i, low[id]) {
					low[arg.Node], changed = false, true
				}
			}
		}
	}
	for id := range nodes {
		n := &nodes[id]
		if low[id] {
			n.Name, n.Type = r.name(n.Name), narrowType
		}
		if n.Op == opgraph.Cast && isWideInteger(n.From) && !isWideInteger(n.Type) {
			n.From = narrowType
		}
	}
}

func (r *rewriter) keepsLowBitsApart(n *opgraph.Node) bool {
	if !isWideInteger(n.Type) {
		return false
	}
	switch n.Op {
	case opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.And, opgraph.Or, opgraph.Xor, opgraph.Mov, opgraph.Phi, opgraph.Select, opgraph.Cast:
		return true
	case opgraph.Shl:
		count, known := r.literalOf(n.Args[1])
		return known && count < opgraph.Word(narrowType.Bits())
	}
	return false
}

// readsLowBits reports whether a node, which may be about to become narrow, ignores an operand's high bits.
func readsLowBits(n *opgraph.Node, operand int, narrow bool) bool {
	switch {
	case isCondition(n, operand):
		return false
	case narrow || operand == 0 && n.Op.Class() == opgraph.ClassMemory:
		return true
	case n.Op.IsConversion() && n.From.Bits() <= narrowType.Bits():
		return true
	}
	return n.Type.Bits() <= narrowType.Bits() && (n.Op == opgraph.Cast || !n.Op.IsConversion())
}

// isCondition reports whether an operand counts as true if any of its bits is set.
func isCondition(n *opgraph.Node, operand int) bool {
	least, _ := n.Op.Arity()
	return operand >= least || operand == 0 && (n.Op == opgraph.Select || n.Op == opgraph.Exit || n.Op == opgraph.Br)
}
