// Constant folding and algebraic identities. Floating-point operations are only folded:
// even x*1 is not x, when x is a NaN with a payload.

package passes

import (
	"math/bits"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func propagateConstants(r *rewriter) {
	r.settle(func(id opgraph.NodeID) bool {
		return r.foldCopy(id, anyNode) || r.bypassCopies(id, anyNode) || r.undelayImmediates(id) ||
			r.fold(id) || r.simplifyCondition(id) || r.simplifyOperation(id)
	})
}

// undelayImmediates drops the distance of an immediate operand whose initial values are that immediate.
func (r *rewriter) undelayImmediates(id opgraph.NodeID) (changed bool) {
	n := &r.Nodes[id]
	for i, arg := range n.Args {
		if producer := &r.Nodes[arg.Node]; arg.Distance > 0 && producer.IsImmediate() && !n.HasFixedDistance(i) {
			if value, ok := immediateValue(producer, n.BitsRead(i)); ok && allAgree(arg.Init, value, n.BitsRead(i)) {
				changed = r.setOperand(id, i, opgraph.Operand{Node: arg.Node})
			}
		}
	}
	return changed
}

// fold evaluates an operation on literals, and settles a literal predicate.
func (r *rewriter) fold(id opgraph.NodeID) bool {
	n := &r.Nodes[id]
	if index, predicated := n.Predicate(); predicated {
		switch predicate, known := r.Literal(n.Args[index]); {
		case !known:
			return false
		case predicate == 0:
			return r.becomeConstant(id, 0)
		}
		return r.setOperands(id, n.Args[:index]...)
	}
	evaluate := n.Op.Evaluator()
	if evaluate == nil {
		return false
	}
	var operands [3]opgraph.Word
	for i, arg := range n.Args {
		var known bool
		operands[i], known = r.Literal(arg)
		if !known && n.Role(i) != opgraph.RoleIgnored {
			return false
		}
	}
	result := evaluate(n.Form, operands[0], operands[1], operands[2])
	return (n.Op != opgraph.Exit || result == 0) && r.becomeConstant(id, result)
}

func (r *rewriter) simplifyOperation(id opgraph.NodeID) bool {
	n := r.Nodes[id]
	switch {
	case n.Op == opgraph.Phi:
		return r.simplifyPhi(id)
	case n.Op == opgraph.Select:
		return r.simplifySelect(id)
	case n.Op.Class() != opgraph.ClassInteger || len(n.Args) != 2 || n.Op == opgraph.Br:
		return false
	case n.Op.IsCommutative() && r.operandRank(n.Args[0]) > r.operandRank(n.Args[1]):
		return r.setOperands(id, n.Args[1], n.Args[0])
	case r.sameOperand(n.Args[0], n.Args[1]):
		return r.simplifyEqualOperands(id)
	}
	if c, known := r.Literal(n.Args[1]); known {
		return r.applyIdentity(id, n.Type.Unsigned(c)) || r.invertComparison(id) || r.combineConstants(id, c)
	}
	isZero := r.isConstant(n.Args[0], 0, n.Type.Bits())
	return isZero && n.Op.KeepsZero() && r.becomeConstant(id, 0)
}

// operandRank orders a commutative operation's operands, so that a literal comes last.
func (r *rewriter) operandRank(arg opgraph.Operand) int {
	switch r.direct(arg).Op {
	case opgraph.Const:
		return 2
	case opgraph.LiveIn:
		return 1
	}
	return 0
}

func (r *rewriter) simplifyPhi(id opgraph.NodeID) bool {
	first, later := r.Nodes[id].Args[opgraph.PhiFirst], r.Nodes[id].Args[opgraph.PhiLater]
	if later.Distance == 0 {
		return r.becomeCopy(id, later)
	}
	neverChanges := later.Node == id || r.sameOperand(first, opgraph.Operand{Node: later.Node})
	return neverChanges && r.IsImmediate(first) && r.becomeCopy(id, first)
}

func (r *rewriter) simplifyEqualOperands(id opgraph.NodeID) bool {
	n := &r.Nodes[id]
	if n.Op.Cancels() {
		return r.becomeConstant(id, n.Op.Evaluator()(n.Form, 0, 0, 0))
	}
	return n.Op.IsIdempotent() && r.becomeCopy(id, n.Args[0])
}

// applyIdentity simplifies an integer operation whose second operand has the bits c.
func (r *rewriter) applyIdentity(id opgraph.NodeID, c opgraph.Word) bool {
	n := r.Nodes[id]
	x, t := n.Args[0], n.Type
	identity, hasIdentity := n.Op.Identity(t)
	absorbing, hasAbsorbing := n.Op.Absorbing(t)
	isUnsignedPowerOfTwo := !t.IsSigned() && bits.OnesCount64(uint64(c)) == 1
	switch {
	case hasIdentity && c == t.Unsigned(identity), n.Op.IsShift() && t.ShiftCount(c) == 0:
		return r.becomeCopy(id, x)
	case hasAbsorbing && c == t.Unsigned(absorbing):
		return r.becomeConstant(id, c)
	case n.Op == opgraph.Rem && c == 1:
		return r.becomeConstant(id, 0)
	case n.Op == opgraph.And && analysis.RangeOf(r.Graph, x).FitsUnsigned(bits.TrailingZeros64(uint64(^c))):
		return r.becomeCopy(id, x)
	case (n.Op == opgraph.Ne && c == 0 || n.Op == opgraph.Eq && c == 1) && analysis.IsBoolean(r.Graph, x):
		return r.becomeCopy(id, x)
	case n.Op == opgraph.Sub:
		return r.become(id, opgraph.Add, t, x, r.addConstant(id, t, -c))
	case n.Op == opgraph.Div && isUnsignedPowerOfTwo:
		return r.become(id, opgraph.Lshr, t, x, r.addConstant(id, t, opgraph.Word(bits.TrailingZeros64(uint64(c)))))
	case n.Op == opgraph.Rem && isUnsignedPowerOfTwo:
		return r.become(id, opgraph.And, t, x, r.addConstant(id, t, c-1))
	}
	return false
}

// combineConstants turns (x op k) op c into x op (k op c).
func (r *rewriter) combineConstants(id opgraph.NodeID, c opgraph.Word) bool {
	n := r.Nodes[id]
	inner := r.direct(n.Args[0])
	if inner.Op != n.Op || !n.Op.IsAssociative() || !canTakeType(&inner, n.Type) {
		return false
	}
	k, known := r.Literal(inner.Args[1])
	if !known {
		return false
	}
	r.release(n.Args[0].Node)
	return r.setOperands(id, inner.Args[0], r.addConstant(id, n.Type, n.Op.Evaluator()(n.Form, k, c, 0)))
}
