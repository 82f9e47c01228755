// This file builds the operations that a machine lacks from those that it has.

package legalize

import (
	"math/bits"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func (r *rewriter) expand(id opgraph.NodeID) {
	n := r.node(id)
	if (!r.has(n.Op, n.Form) || r.Shifts && powerOfTwo(r.graph, n) != nil) && r.expandOnce(id) {
		r.expand(id)
	}
}

// ScalesByPowerOfTwo reports whether Options.Shifts applies to any of g's nodes.
func ScalesByPowerOfTwo(g *opgraph.Graph) bool {
	return slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return powerOfTwo(g, &n) != nil })
}

// scaling is a multiplication or division of a value by 1 << shift.
type scaling struct {
	value opgraph.Operand
	shift int64
}

func powerOfTwo(g *opgraph.Graph, n *opgraph.Node) *scaling {
	for side, arg := range n.Args {
		if n.Op != opgraph.Mul && (side == 0 || n.Op != opgraph.Div && n.Op != opgraph.Rem) {
			continue
		}
		factor, known := g.Literal(arg)
		if size := int64(n.Type.Wrap(factor)); known && size >= 1 && size&(size-1) == 0 && (size > 1 || n.Op != opgraph.Mul) {
			return &scaling{n.Args[1-side], int64(bits.TrailingZeros64(uint64(size)))}
		}
	}
	return nil
}

// expandOnce reports whether it changed the node. No chain of expansions leads back to its start.
func (r *rewriter) expandOnce(id opgraph.NodeID) bool {
	n := *r.node(id)
	t, args := bitsType(n.Type), n.Args
	has := func(ops ...opgraph.Opcode) bool {
		for _, op := range ops {
			if !r.has(op, opgraph.Form{Type: t}) {
				return false
			}
		}
		return true
	}
	switch op, scaled, formula := n.Op, powerOfTwo(r.graph, &n), n.Op.Expansion(n.Type); {
	case formula != nil && r.canBuild(formula, &n):
		r.become(id, formula.Op, n.Type, r.operandsOf(formula, &n, map[*opgraph.Formula]opgraph.Operand{})...)
	case op == opgraph.Mov && has(opgraph.Or) && r.node(args[0].Node).IsImmediate():
		r.become(id, opgraph.Or, t, args[0], args[0])
	case op == opgraph.Mov && has(opgraph.Add):
		r.become(id, opgraph.Add, t, args[0], r.literal(t, 0))
	case op == opgraph.Br && has(opgraph.Ne):
		r.become(id, opgraph.Ne, r.conditionType(args[0]), args[0], r.literal(t, 0))
	case op == opgraph.Cast && t.Bits() <= r.machine.Bits && n.From.Bits() <= r.machine.Bits:
		value := args[0]
		if t.Bits() > n.From.Bits() && (r.node(value.Node).ResultType() != n.From || value.Distance > 0) {
			value = r.emit(opgraph.Mov, n.From, value)
		}
		r.become(id, opgraph.Mov, t, value)
	case op == opgraph.Select && has(opgraph.Add, opgraph.Sub, opgraph.Ne) && (has(opgraph.Mul) || has(opgraph.And)):
		r.expandSelect(id, t, has(opgraph.Mul))
	case scaled != nil && op == opgraph.Mul && has(opgraph.Shl):
		r.become(id, opgraph.Shl, t, scaled.value, r.literal(t, scaled.shift))
	case scaled != nil && op != opgraph.Mul && has(opgraph.Ashr, opgraph.Lshr, opgraph.Add, opgraph.Sub, opgraph.And):
		r.expandDivision(id, scaled.shift)
	default:
		return false
	}
	return true
}

// canBuild reports whether the machine has the operations of a node's expansion, or can expand a select in turn.
// If no unit has the node's own opcode, units that are too narrow count too, so that the refusal is about width.
func (r *rewriter) canBuild(formula *opgraph.Formula, n *opgraph.Node) bool {
	isListed := func(op opgraph.Opcode) bool { return r.anyUnit(op, func(*arch.Unit) bool { return true }) }
	has := func(op opgraph.Opcode, form opgraph.Form) bool {
		return r.has(op, form) || isListed(op) && !isListed(n.Op)
	}
	seen := map[*opgraph.Formula]bool{}
	for pending := []*opgraph.Formula{formula}; len(pending) > 0; pending = pending[1:] {
		f := pending[0]
		if len(f.Args) == 0 || seen[f] {
			continue
		}
		if form := f.Form(n.Type); !has(f.Op, form) && (f.Op != opgraph.Select || !has(opgraph.Sub, form)) {
			return false
		}
		seen[f], pending = true, append(pending, f.Args...)
	}
	return true
}

// operandsOf adds the nodes that compute the operands of f, which is a part of n's expansion.
func (r *rewriter) operandsOf(f *opgraph.Formula, n *opgraph.Node, built map[*opgraph.Formula]opgraph.Operand) (args []opgraph.Operand) {
	for _, part := range f.Args {
		switch _, isBuilt := built[part]; {
		case isBuilt:
		case part.Op == opgraph.Const:
			built[part] = r.literal(n.Type, part.Literal)
		case len(part.Args) == 0:
			built[part] = n.Args[part.Operand]
		default:
			built[part] = r.emitFolded(part.Op, part.Form(n.Type), r.operandsOf(part, n, built))
		}
		args = append(args, built[part])
	}
	return args
}

// emitFolded adds no operation if all the operands are literals, or if the last is the opcode's identity and the first needs no wrapping.
func (r *rewriter) emitFolded(op opgraph.Opcode, form opgraph.Form, args []opgraph.Operand) opgraph.Operand {
	var words [arch.MaxOperands]opgraph.Word
	allKnown, lastKnown := true, false
	for i, arg := range args {
		words[i], lastKnown = r.graph.Literal(arg)
		allKnown = allKnown && lastKnown
	}
	switch identity, hasIdentity := op.Identity(form.Type); {
	case allKnown:
		return r.literal(op.ResultType(form), int64(op.Evaluator()(form, words[0], words[1], words[2])))
	case lastKnown && hasIdentity && words[1] == identity && analysis.Fits(r.graph, args[0], form.Type):
		return args[0]
	}
	return r.emit(op, form.Type, args...)
}

// bitsType returns an integer type whose values are the same words as t's.
func bitsType(t opgraph.Type) opgraph.Type {
	if t.IsFloat() {
		return opgraph.IntType(t.Bits(), false)
	}
	return t
}

// conditionType returns a type that sees every bit that a condition may have.
func (r *rewriter) conditionType(condition opgraph.Operand) opgraph.Type {
	if condition.Distance > 0 {
		return r.machine.WordType()
	}
	return bitsType(r.node(condition.Node).ResultType())
}

// zeroOrOne returns a condition as 0 or 1.
func (r *rewriter) zeroOrOne(condition opgraph.Operand) opgraph.Operand {
	if analysis.IsBoolean(r.graph, condition) {
		return condition
	}
	t := r.conditionType(condition)
	return r.emit(opgraph.Ne, t, condition, r.literal(t, 0))
}

// expandSelect computes else + (then - else) * condition, with a mask where there is no multiplier.
func (r *rewriter) expandSelect(id opgraph.NodeID, t opgraph.Type, multiplies bool) {
	args := r.node(id).Args
	gate, condition := opgraph.Mul, r.zeroOrOne(args[0])
	if !multiplies {
		gate, condition = opgraph.And, r.emit(opgraph.Sub, t, r.literal(t, 0), condition)
	}
	then, thenKnown := r.graph.Literal(args[1])
	otherwise, otherwiseKnown := r.graph.Literal(args[2])
	var difference opgraph.Operand
	switch {
	case otherwiseKnown && otherwise == 0:
		r.become(id, gate, t, args[1], condition)
		return
	case thenKnown && otherwiseKnown:
		difference = r.literal(t, int64(then-otherwise))
	default:
		difference = r.emit(opgraph.Sub, t, args[1], args[2])
	}
	r.become(id, opgraph.Add, t, args[2], r.emit(gate, t, difference, condition))
}

// expandDivision handles a divisor that is a power of two. A negative dividend is biased, to round towards zero.
func (r *rewriter) expandDivision(id opgraph.NodeID, shift int64) {
	n := *r.node(id)
	t, dividend, size := n.Type, n.Args[0], int64(1)<<shift
	switch {
	case !t.IsSigned() && n.Op == opgraph.Div:
		r.become(id, opgraph.Lshr, t, dividend, r.literal(t, shift))
		return
	case !t.IsSigned():
		r.become(id, opgraph.And, t, dividend, r.literal(t, size-1))
		return
	}
	sign := r.emit(opgraph.Ashr, t, dividend, r.literal(t, int64(t.Bits()-1)))
	biased := r.emit(opgraph.Add, t, dividend, r.emit(opgraph.And, t, sign, r.literal(t, size-1)))
	if n.Op == opgraph.Div {
		r.become(id, opgraph.Ashr, t, biased, r.literal(t, shift))
	} else {
		r.become(id, opgraph.Sub, t, dividend, r.emit(opgraph.And, t, biased, r.literal(t, -size)))
	}
}
