// This file counts a fused operation, each of whose opcodes has hardware of its own, less what its constants and fixed types save.

package area

import (
	"math/bits"

	"cgramap/arch"
	"cgramap/opgraph"
)

// addFused counts hardware as wide as the unit, or in a function as its types.
func (c *Counts) addFused(fused *arch.Fused, width int) {
	nodes := fused.Nodes()
	for id, n := range nodes {
		switch {
		case fused.IsWiring(nodes, id) || width < fused.LeastBits():
		case fused.IsTyped && n.Op == opgraph.Mul:
			c.addProduct(n.WidestBits(), possibleOnes(nodes, n.Args[0].Node), possibleOnes(nodes, n.Args[1].Node))
		case fused.IsTyped:
			wraps := c[integerBit] // which a fixed type makes wiring
			c.addOperator(n.WidestBits(), n.Op)
			c[integerBit] = wraps
		case n.Op.IsShift() && nodes[n.Args[1].Node].Op == opgraph.Const: // which needs no shifter
			c.addOperator(width, opgraph.Mov)
		default:
			c.addOperator(width, n.Op)
		}
	}
}

// addProduct counts the pairs of bits that can both be 1 and that reach the product. A whole multiplier has half its square of them.
func (c *Counts) addProduct(width int, a, b opgraph.Word) {
	for i := range width {
		if a>>i&1 != 0 {
			c.add(multiplyCell, 2*bits.OnesCount64(uint64(opgraph.LowBits(b, width-i))))
		}
	}
}

// possibleOnes returns the bits that may be 1 in a node of a function, as far as constants and unsigned types show them.
func possibleOnes(nodes []opgraph.Node, id opgraph.NodeID) opgraph.Word {
	n, ones := &nodes[id], ^opgraph.Word(0)
	switch n.Op {
	case opgraph.Const:
		return n.Value.Word
	case opgraph.Cast, opgraph.Mov:
		ones = possibleOnes(nodes, n.Args[0].Node)
	case opgraph.And:
		if mask := &nodes[n.Args[1].Node]; mask.Op == opgraph.Const {
			ones = mask.Value.Word
		}
	case opgraph.Sub: // nothing borrows from a constant that has all of the other's ones
		if from := &nodes[n.Args[0].Node]; from.Op == opgraph.Const && possibleOnes(nodes, n.Args[1].Node)&^from.Value.Word == 0 {
			ones = from.Value.Word
		}
	}
	return n.ResultType().Wrap(ones)
}
