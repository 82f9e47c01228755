// A running maximum of floats has a comparison and a select on its cycle. Look-ahead gives them two iterations:
//
//	m[i] = max(m[i-1], x[i])  becomes  m[i] = max(m[i-2], max(x[i-1], x[i]))
//
// The inner maximum is on no cycle. Nothing is rounded and the inputs keep their order, so each m[i] has the same bits,
// provided that the inner maximum treats NaNs and equal inputs, such as 0 and -0, as two steps of the loop would.

package passes

import (
	"math"
	"slices"

	"cgramap/opgraph"
)

// pick is a select between the two floats that its condition orders.
type pick struct {
	test        opgraph.Opcode
	thenIsUpper bool
}

// compared returns the operands of the test that picks between two values.
func (p pick) compared(then, otherwise opgraph.Operand) []opgraph.Operand {
	if p.thenIsUpper {
		return []opgraph.Operand{otherwise, then}
	}
	return []opgraph.Operand{then, otherwise}
}

func (r *rewriter) asPick(condition, then, otherwise opgraph.Operand, t opgraph.Type) (pick, bool) {
	test := r.direct(condition)
	if test.Op != opgraph.Flt && test.Op != opgraph.Fle || test.Type != t {
		return pick{}, false
	}
	p := pick{test.Op, r.sameOperand(test.Args[1], then)}
	return p, slices.EqualFunc(test.Args, p.compared(then, otherwise), r.sameOperand)
}

// running is a maximum or minimum of floats that reads its own last value.
type running struct {
	pick         // of fmin and fmax, when they are given no NaN
	state, input opgraph.Operand
	stateIsFirst bool // of the two operands that are chosen from
}

func (r *rewriter) asRunning(id opgraph.NodeID) (u running, ok bool) {
	n := &r.Nodes[id]
	sides := n.Args
	if extremum, is := n.Op.Extremum(); is && n.Type.IsFloat() {
		u.pick, ok = pick{extremum.Less, extremum.Greatest}, true
	} else if n.Op == opgraph.Select && n.Type.IsFloat() {
		sides = n.Args[1:]
		u.pick, ok = r.asPick(n.Args[0], sides[0], sides[1], n.Type)
	}
	if !ok {
		return u, false
	}
	u.state, u.input, u.stateIsFirst = sides[0], sides[1], sides[0].Node == id
	if !u.stateIsFirst {
		u.state, u.input = u.input, u.state
	}
	return u, u.state.Node == id && u.state.Distance == 1 && u.input.Node != id
}

// CanLookAhead reports whether g has a recurrence for [LookAhead].
func CanLookAhead(g *opgraph.Graph) bool {
	r := rewriter{Graph: g}
	for id := range opgraph.NodeID(len(g.Nodes)) {
		if _, ok := r.asRunning(id); ok {
			return true
		}
	}
	return false
}

// LookAhead halves the bound that running maxima and minima of floats put on II, for about four more operations each.
// It keeps the contract of the passes. New nodes get their names from newName.
func LookAhead(g *opgraph.Graph, newName func(stem string) string, has Has) error {
	return rewrite(g, newName, func(r *rewriter) {
		for id := range opgraph.NodeID(len(r.Nodes)) {
			if u, ok := r.asRunning(id); ok {
				r.lookAhead(id, u, has)
			}
		}
	})
}

func (r *rewriter) lookAhead(id opgraph.NodeID, u running, has Has) {
	n := r.Nodes[id]
	t, extremum, weakest := n.Type, opgraph.Fmin, math.Inf(1)
	if u.thenIsUpper {
		extremum, weakest = opgraph.Fmax, math.Inf(-1)
	}
	emit := func(op opgraph.Opcode, args ...opgraph.Operand) opgraph.Operand {
		return r.addOperation(id, op, t, args...)
	}
	delayed := func(arg opgraph.Operand, first opgraph.Immediate) opgraph.Operand {
		return opgraph.Operand{Node: arg.Node, Distance: arg.Distance + 1, Init: append([]opgraph.Immediate{first}, arg.Init...)}
	}
	state, x := delayed(u.state, u.state.Init[0]), u.input
	before := delayed(x, opgraph.Immediate{Word: t.FromFloat(math.NaN())})
	if n.Op == opgraph.Select {
		r.release(n.Args[0].Node)
	}
	switch {
	case n.Op == opgraph.Select && u.stateIsFirst: // a NaN replaces the state, and so does whatever follows one
		before.Init[0].Word = t.FromFloat(weakest)
		pair := emit(opgraph.Select, emit(u.test, u.compared(before, x)...), before, x)
		rival := emit(opgraph.Select, emit(opgraph.Fne, before, before), before, pair)
		r.setOperands(id, emit(u.test, u.compared(state, rival)...), state, pair)
	case n.Op == opgraph.Select: // NaNs are passed over, and of equal inputs the earlier wins if the test is strict
		inputs := []opgraph.Operand{x, before}
		if u.test == opgraph.Fle {
			slices.Reverse(inputs)
		}
		pair := emit(extremum, inputs...)
		r.setOperands(id, emit(u.test, u.compared(pair, state)...), pair, state)
	case has(n.Op, t) && u.stateIsFirst:
		r.setOperands(id, state, emit(extremum, before, x))
	case has(n.Op, t):
		r.setOperands(id, emit(extremum, x, before), state)
	// The usual expansion would put three operations in a row on the cycle. These two have two.
	case u.stateIsFirst:
		pair := emit(extremum, before, x)
		r.become(id, opgraph.Select, t, emit(u.test, u.compared(state, pair)...), state, emit(opgraph.Select, emit(opgraph.Fne, pair, pair), state, pair))
	default:
		pair := emit(extremum, x, before)
		rival := emit(opgraph.Select, emit(opgraph.Fne, pair, pair), r.addConstant(id, t, t.FromFloat(weakest)), pair)
		r.become(id, opgraph.Select, t, emit(opgraph.Fle, u.compared(state, rival)...), state, pair)
	}
}
