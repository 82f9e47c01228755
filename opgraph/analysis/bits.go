// Demanded bits: which integers could be computed in a narrower type, because nothing reads their high bits.
// It is a backward fixpoint that starts from all candidates, so that a cycle such as a counter can be narrowed whole.

package analysis

import (
	"slices"

	"cgramap/opgraph"
)

// IsWider reports whether t is an integer type of more than so many bits.
func IsWider(t opgraph.Type, width int) bool { return !t.IsFloat() && t.Bits() > width }

// KeepsLowBits reports whether an operation, done in a type of a smaller width, gives the low bits of its result.
func KeepsLowBits(g *opgraph.Graph, n *opgraph.Node, width int) bool {
	if n.Op != opgraph.Shl {
		return n.Op.IsModular()
	}
	// Types of up to 32 bits take a count modulo 32.
	const countBits = 5
	return (n.Type.Bits() > 32) == (width > 32) || RangeOf(g, n.Args[1]).FitsUnsigned(countBits)
}

// HighBitsUnread marks the integers wider than width that may all be done in that width, and no other node's value would change.
func HighBitsUnread(g *opgraph.Graph, width int) []bool {
	narrow := make([]bool, len(g.Nodes))
	for id := range g.Nodes {
		narrow[id] = IsWider(g.Nodes[id].Type, width) && KeepsLowBits(g, &g.Nodes[id], width)
	}
	for changed := true; changed; {
		changed = false
		for id, n := range slices.Backward(g.Nodes) {
			for i, arg := range n.Args {
				readsHigh := n.BitsRead(i) > width && (!narrow[id] || n.Role(i) == opgraph.RoleCondition)
				if narrow[arg.Node] && readsHigh {
					narrow[arg.Node], changed = false, true
				}
			}
		}
	}
	return narrow
}
