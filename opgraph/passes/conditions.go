// The identities of conditions and selects, which propagate-constants applies.

package passes

import (
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// simplifyCondition makes a condition read x in place of x != 0. A select also reads past a negation, by swapping its sides.
func (r *rewriter) simplifyCondition(id opgraph.NodeID) bool {
	n := r.Nodes[id]
	for i, arg := range n.Args {
		if n.Role(i) != opgraph.RoleCondition {
			continue
		}
		test := r.direct(arg)
		switch {
		case test.Op == opgraph.Ne && r.testsWholeWord(&test):
			r.release(arg.Node)
			return r.setOperand(id, i, test.Args[0])
		case n.Op == opgraph.Select && r.isNegation(&test):
			r.release(arg.Node)
			return r.setOperands(id, test.Args[0], n.Args[2], n.Args[1])
		}
	}
	return false
}

// testsWholeWord reports whether a comparison is with zero and sees every bit that can be set in its first operand.
func (r *rewriter) testsWholeWord(test *opgraph.Node) bool {
	bits := test.Type.Bits()
	return r.isConstant(test.Args[1], 0, bits) && (analysis.Fits(r.Graph, test.Args[0], opgraph.IntType(bits, true)) || analysis.Fits(r.Graph, test.Args[0], opgraph.IntType(bits, false)))
}

// isNegation reports whether n is 1 when its first operand is 0, and else 0.
func (r *rewriter) isNegation(n *opgraph.Node) bool {
	return (n.Op == opgraph.Eq && r.testsWholeWord(n)) || (n.Op == opgraph.Xor && r.isConstant(n.Args[1], 1, n.Type.Bits()) && analysis.IsBoolean(r.Graph, n.Args[0]))
}

func (r *rewriter) invertComparison(id opgraph.NodeID) bool {
	n := r.Nodes[id]
	test := r.direct(n.Args[0])
	opposite, _, ok := test.Op.Opposite() // one that needs no swap is commutative
	if !ok || !r.isNegation(&n) {
		return false
	}
	r.release(n.Args[0].Node)
	return r.become(id, opposite, test.Type, test.Args[1], test.Args[0])
}

func (r *rewriter) simplifySelect(id opgraph.NodeID) bool {
	n := r.Nodes[id]
	condition, then, otherwise := n.Args[0], n.Args[1], n.Args[2]
	bits := n.Type.Bits()
	switch value, known := r.Literal(condition); {
	case known && value == 0:
		return r.becomeCopy(id, otherwise)
	case known || r.sameOperand(then, otherwise):
		return r.becomeCopy(id, then)
	case r.isConstant(then, 1, bits) && r.isConstant(otherwise, 0, bits) && analysis.IsBoolean(r.Graph, condition):
		return r.becomeCopy(id, condition)
	}
	test := r.direct(condition)
	op, greatest, isOrdering := test.Op.Extrema()
	if !isOrdering || n.Type.IsFloat() {
		return false
	}
	if !r.sameOperand(test.Args[0], then) {
		op, then, otherwise = greatest, otherwise, then
	}
	if !r.sameOperand(test.Args[0], then) || !r.sameOperand(test.Args[1], otherwise) {
		return false
	}
	t := n.Type
	if test.Type.Bits() != bits {
		// Neither type may change the operands, so the result is the same in the comparison's.
		t = test.Type
		if !analysis.Fits(r.Graph, then, t) || !analysis.Fits(r.Graph, otherwise, t) || !analysis.Fits(r.Graph, then, n.Type) || !analysis.Fits(r.Graph, otherwise, n.Type) {
			return false
		}
	}
	r.release(condition.Node)
	return r.become(id, op, t, then, otherwise)
}
