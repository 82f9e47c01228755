package analysis

import (
	"math/bits"

	"cgramap/opgraph"
)

// width bounds a word: it is an integer of this many bits, extended by its sign or by zeros.
type width struct {
	bits   int
	signed bool
}

var (
	booleanWidth = width{1, false}
	fullWidth    = width{64, true}
)

// widthLookBack is how many operations deep a bound looks, which keeps its cost constant.
const widthLookBack = 3

func typeWidth(t opgraph.Type) width { return width{t.Bits(), t.IsSigned()} }

func immediateWidth(m opgraph.Immediate) width {
	switch {
	case m.LiveIn != "":
		return fullWidth
	case int64(m.Word) < 0:
		return width{bits.Len64(uint64(^m.Word)) + 1, true}
	}
	return width{bits.Len64(uint64(m.Word)), false}
}

func (w width) signedBits() int {
	if w.signed {
		return w.bits
	}
	return w.bits + 1
}

func (w width) union(other width) width {
	if !w.signed && !other.signed {
		return width{max(w.bits, other.bits), false}
	}
	return width{min(64, max(w.signedBits(), other.signedBits())), true}
}

// within reports whether every word of width w also has the other.
func (w width) within(other width) bool {
	if other.signed {
		return other.bits == 64 || w.signedBits() <= other.bits
	}
	return other.bits == 64 || (!w.signed && w.bits <= other.bits)
}

// Fits reports whether wrapping an operand to t never changes it.
func Fits(g *opgraph.Graph, arg opgraph.Operand, t opgraph.Type) bool {
	return operandWidth(g, arg, widthLookBack).within(typeWidth(t))
}

// IsBoolean reports whether an operand is always 0 or 1.
func IsBoolean(g *opgraph.Graph, arg opgraph.Operand) bool {
	return operandWidth(g, arg, widthLookBack).within(booleanWidth)
}

func operandWidth(g *opgraph.Graph, arg opgraph.Operand, depth int) width {
	w := resultWidth(g, &g.Nodes[arg.Node], depth)
	for _, initial := range arg.Init {
		w = w.union(immediateWidth(initial))
	}
	return w
}

func resultWidth(g *opgraph.Graph, n *opgraph.Node, depth int) width {
	switch {
	case n.Op.IsComparison() || n.Op == opgraph.Br || n.Op == opgraph.Exit:
		return booleanWidth
	case n.Op == opgraph.Const:
		return immediateWidth(opgraph.Immediate{Word: n.Type.Wrap(n.Value.Word)})
	case depth > 0:
		if w := unwrappedWidth(g, n, depth-1); w.within(typeWidth(n.Type)) && w.bits < n.Type.Bits() {
			return w
		}
	}
	return typeWidth(n.Type)
}

// unwrappedWidth bounds a result before it is wrapped to the node's type.
func unwrappedWidth(g *opgraph.Graph, n *opgraph.Node, depth int) width {
	operand := func(index int) width { return operandWidth(g, n.Args[index], depth) }
	switch n.Op {
	case opgraph.Mov:
		return operand(0)
	case opgraph.Cast:
		if w := operand(0); w.within(typeWidth(n.From)) {
			return w
		}
		return typeWidth(n.From)
	case opgraph.Select:
		return operand(1).union(operand(2))
	case opgraph.Or, opgraph.Xor, opgraph.Phi:
		return operand(0).union(operand(1))
	case opgraph.And:
		a, b := operand(0), operand(1)
		switch {
		case a.signed && b.signed:
			return a.union(b)
		case a.signed || (!b.signed && b.bits < a.bits):
			return b
		}
		return a
	case opgraph.Lshr:
		if count, ok := g.Literal(n.Args[1]); ok {
			return width{max(0, n.Type.Bits()-int(n.Type.ShiftCount(count))), false}
		}
	}
	return fullWidth
}

// FitsUnsigned reports whether an operand is always below 1 << bits, and never negative.
func FitsUnsigned(g *opgraph.Graph, arg opgraph.Operand, bits int) bool {
	return operandWidth(g, arg, widthLookBack).within(width{bits, false})
}
