// Questions about operands that several passes ask.

package passes

import (
	"slices"

	"cgramap/opgraph"
)

// immediateValue returns the Immediate that has the same low bits as a const, livein or input.
func immediateValue(n *opgraph.Node, bits int) (opgraph.Immediate, bool) {
	if n.Value.LiveIn == "" {
		return opgraph.Immediate{Word: n.Type.Wrap(n.Value.Word)}, n.IsInvariant()
	}
	return opgraph.Immediate{LiveIn: n.Value.LiveIn}, n.IsInvariant() && bits <= n.Type.Bits()
}

// agrees reports whether two immediates have the same low bits in every launch.
func agrees(m opgraph.Immediate, other opgraph.Immediate, bits int) bool {
	return m.LiveIn == other.LiveIn && (m.LiveIn != "" || opgraph.LowBits(m.Word^other.Word, bits) == 0)
}

func allAgree(values []opgraph.Immediate, with opgraph.Immediate, bits int) bool {
	return !slices.ContainsFunc(values, func(m opgraph.Immediate) bool { return !agrees(m, with, bits) })
}

// isConstant reports whether an operand is a literal with the low bits of w.
func (r *rewriter) isConstant(arg opgraph.Operand, w opgraph.Word, bits int) bool {
	value, ok := r.Literal(arg)
	return ok && opgraph.LowBits(value^w, bits) == 0
}

// sameOperand reports whether two operands visibly carry the same word in every iteration.
func (r *rewriter) sameOperand(a, b opgraph.Operand) bool {
	x, y := &r.Nodes[a.Node], &r.Nodes[b.Node]
	sameSource := a.Node == b.Node || (x.IsImmediate() && y.IsImmediate() && x.Type == y.Type && x.Value == y.Value)
	return sameSource && a.Distance == b.Distance && slices.Equal(a.Init, b.Init)
}

// direct returns the node that computes an operand in the same iteration.
// For a carried operand it returns a node without an opcode, which matches no pattern.
func (r *rewriter) direct(arg opgraph.Operand) opgraph.Node {
	if arg.Distance > 0 {
		return opgraph.Node{}
	}
	return r.Nodes[arg.Node]
}

// useCounts returns the number of data edges that leave each node.
func (r *rewriter) useCounts() []int {
	uses := make([]int, len(r.Nodes))
	for id := range r.Nodes {
		for _, arg := range r.Nodes[id].Args {
			uses[arg.Node]++
		}
	}
	return uses
}

// canTakeType reports whether an integer operation, done in type t, gives all the bits of its result that t has.
func canTakeType(n *opgraph.Node, t opgraph.Type) bool {
	return n.Type.Bits() == t.Bits() || n.Type.Bits() > t.Bits() && n.Op.IsModular()
}
