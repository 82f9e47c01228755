// Demanded bits: which integers could be computed in a narrower type, because nothing reads their high bits.
// It is a backward fixpoint that starts from no bit being read, so that a cycle such as a counter can be narrowed whole.

package analysis

import (
	"math/bits"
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

// demand has, for each node, how many of its low bits are read once all that can be are narrowed to a width.
type demand struct {
	graph *opgraph.Graph
	width int
	used  []int
}

func findDemand(g *opgraph.Graph, width int) demand {
	d := demand{g, width, make([]int, len(g.Nodes))}
	for changed := true; changed; {
		changed = false
		for id, n := range slices.Backward(g.Nodes) {
			for i, arg := range n.Args {
				if read := d.bitsRead(id, i); read > d.used[arg.Node] {
					d.used[arg.Node], changed = read, true
				}
			}
		}
	}
	return d
}

// rightShift returns by how many places a node shifts its first operand right, if that is a constant. To the left, it is negative.
func (d demand) rightShift(n *opgraph.Node) (places int, ok bool) {
	if !n.Op.IsShift() {
		return 0, false
	}
	count, ok := d.graph.Literal(n.Args[1])
	if places = int(n.Type.ShiftCount(count)); n.Op == opgraph.Shl {
		places = -places
	}
	return places, ok
}

func (d demand) narrows(id int) bool {
	n := &d.graph.Nodes[id]
	if !IsWider(n.Type, d.width) || d.used[id] > d.width {
		return false
	}
	places, isKnown := d.rightShift(n)
	return KeepsLowBits(d.graph, n, d.width) || isKnown && places > 0 && d.used[id]+places <= d.width
}

// bitsRead lets a node that is not narrowed keep its whole value.
func (d demand) bitsRead(id, operand int) int {
	const countBits = 6
	n := &d.graph.Nodes[id]
	all, wanted := n.BitsRead(operand), n.Type.Bits()
	if d.narrows(id) {
		wanted = d.used[id]
	}
	switch places, isKnown := d.rightShift(n); {
	case n.Role(operand) == opgraph.RoleAddress && d.graph.HasShortAddresses:
		return opgraph.ShortBits
	case n.Role(operand) == opgraph.RoleCondition:
	case n.Op.IsShift() && operand == 1:
		return countBits
	case isKnown:
		return min(all, wanted+places)
	case n.Op.IsModular() || n.Op == opgraph.Shl:
		if mask, isMask := d.graph.Literal(n.Args[len(n.Args)-1-operand]); isMask && n.Op == opgraph.And {
			wanted = min(wanted, bits.Len64(uint64(mask)))
		}
		return min(all, wanted)
	}
	return all
}

// HighBitsUnread marks the integers wider than width that may all be done in that width, and no other node's value would change.
func HighBitsUnread(g *opgraph.Graph, width int) []bool {
	d, narrow := findDemand(g, width), make([]bool, len(g.Nodes))
	for id := range narrow {
		narrow[id] = d.narrows(id)
	}
	return narrow
}

// WideLiveIns returns the live-ins of which more than width bits are read, even with the integers of [HighBitsUnread] narrowed.
func WideLiveIns(g *opgraph.Graph, width int) map[string]bool {
	d, wide := findDemand(g, width), map[string]bool{}
	note := func(m opgraph.Immediate, read int) {
		if m.LiveIn != "" && read > width {
			wide[m.LiveIn] = true
		}
	}
	for id, n := range g.Nodes {
		note(n.Value, min(d.used[id], n.Type.Bits()))
		if n.Op.Class() == opgraph.ClassMemory {
			note(n.Offset, d.bitsRead(id, 0))
		}
		for i, arg := range n.Args {
			for _, initial := range arg.Init {
				note(initial, d.bitsRead(id, i))
			}
		}
	}
	return wide
}
