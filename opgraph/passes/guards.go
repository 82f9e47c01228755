// Floats cannot be regrouped, but a guard can still leave their recurrence, by choosing an input that changes nothing:
//
//	c ? s + a : s          becomes  s + (c ? a : -0)
//	c && a > m ? a : m     becomes  b > m ? b : m, where b is c ? a : NaN

package passes

import (
	"math"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// idleInputs has the x for which s op x is s, bit for bit, but for the payload of a NaN.
var idleInputs = map[opgraph.Opcode]float64{
	opgraph.Fadd: math.Copysign(0, -1), opgraph.Fsub: 0, opgraph.Fmul: 1, opgraph.Fdiv: 1, opgraph.Fmin: math.NaN(), opgraph.Fmax: math.NaN(),
}

// guard is a condition, and the value that it has when an update is made.
type guard struct {
	opgraph.Operand
	updatesIf bool
}

func (s *shortener) choose(id opgraph.NodeID, g guard, t opgraph.Type, updating, idle opgraph.Operand) opgraph.Operand {
	if !g.updatesIf {
		updating, idle = idle, updating
	}
	return s.addOperation(id, opgraph.Select, t, g.Operand, updating, idle)
}

// gate returns an input that has the given value unless the guard holds.
func (s *shortener) gate(id opgraph.NodeID, g guard, input opgraph.Operand, idle float64) opgraph.Operand {
	t := s.Nodes[id].Type
	return s.choose(id, g, t, input, s.addConstant(id, t, t.FromFloat(idle)))
}

func (s *shortener) hoistFloatSelect(id opgraph.NodeID) {
	n := s.Nodes[id]
	if s.onCycle(id, n.Args[0]) {
		s.splitConjunction(id)
		return
	}
	then, thenUpdates := s.floatUpdate(id, n.Args[1])
	otherwise, otherwiseUpdates := s.floatUpdate(id, n.Args[2])
	if thenUpdates && otherwiseUpdates && then.op == otherwise.op && s.sameOperand(then.state, otherwise.state) {
		s.release(n.Args[1].Node)
		s.release(n.Args[2].Node)
		s.become(id, then.op, n.Type, then.state, s.addOperation(id, opgraph.Select, n.Type, n.Args[0], then.input, otherwise.input))
	} else if !s.hoistGuard(id, guard{n.Args[0], true}, n.Args[1], n.Args[2]) {
		s.hoistGuard(id, guard{n.Args[0], false}, n.Args[2], n.Args[1])
	}
}

// isPrivate reports whether only id reads an operand's node, which lies on its cycle and has its type.
func (s *shortener) isPrivate(id opgraph.NodeID, arg opgraph.Operand) bool {
	return arg.Distance == 0 && s.onCycle(id, arg) && s.uses[arg.Node] == 1 && s.Nodes[arg.Node].Type == s.Nodes[id].Type
}

func (s *shortener) floatUpdate(id opgraph.NodeID, arg opgraph.Operand) (update, bool) {
	if _, hasIdle := idleInputs[s.Nodes[arg.Node].Op]; !hasIdle || !s.isPrivate(id, arg) {
		return update{}, false
	}
	return s.sides(arg.Node)
}

// hoistGuard rewrites a select that gives updated if its guard holds, and else state.
func (s *shortener) hoistGuard(id opgraph.NodeID, g guard, updated, state opgraph.Operand) bool {
	t, inner := s.Nodes[id].Type, s.Nodes[updated.Node]
	if u, ok := s.floatUpdate(id, updated); ok && s.sameOperand(u.state, state) {
		return s.gateUpdate(id, g, u, updated.Node)
	}
	if !s.isPrivate(id, updated) || inner.Op != opgraph.Select {
		return false
	}
	if p, ok := s.asPick(inner.Args[0], inner.Args[1], inner.Args[2], t); ok && s.sameOperand(inner.Args[2], state) && !s.onCycle(id, inner.Args[1]) {
		s.release(updated.Node)
		s.release(inner.Args[0].Node)
		input := s.gate(id, g, inner.Args[1], math.NaN())
		return s.become(id, opgraph.Select, t, s.addOperation(id, p.test, t, p.compared(input, state)...), input, state)
	}
	// Of two nested guards, the outer one can make the inner one fail.
	within, next, fails := guard{inner.Args[0], true}, inner.Args[1], opgraph.Word(0)
	if !s.sameOperand(inner.Args[2], state) {
		within.updatesIf, next, fails = false, inner.Args[2], 1
	}
	if !within.updatesIf && !s.sameOperand(inner.Args[1], state) || s.onCycle(id, within.Operand) || !analysis.IsBoolean(s.Graph, within.Operand) {
		return false
	}
	within.Operand = s.choose(id, g, opgraph.I32, within.Operand, s.addConstant(id, opgraph.I32, fails))
	if !s.hoistGuard(id, within, next, state) {
		return false
	}
	s.release(updated.Node)
	return true
}

// gateUpdate makes id an update whose input is idle unless the guard holds. Arithmetic drops a NaN's payload,
// so a first value that may have one is kept aside, and is the result until the guard has held once.
func (s *shortener) gateUpdate(id opgraph.NodeID, g guard, u update, replaced opgraph.NodeID) bool {
	t := s.Nodes[id].Type
	isExact := u.op.IsExtremum() || s.hasNoPayload(u.state, t, map[opgraph.NodeID]bool{})
	if !isExact && (u.state.Node != id || u.state.Distance != 1 || !s.isSmall()) {
		return false
	}
	s.release(replaced)
	input := s.gate(id, g, u.input, idleInputs[u.op])
	if isExact {
		return s.become(id, u.op, t, u.state, input)
	}
	first, zero := s.addImmediate(id, t, u.state.Init[0]), s.addConstant(id, opgraph.I32, 0)
	before := opgraph.Operand{Node: opgraph.NodeID(len(s.Nodes)), Distance: 1, Init: []opgraph.Immediate{{Word: 1}}}
	untouched := s.choose(id, g, opgraph.I32, zero, before)
	before = opgraph.Operand{Node: opgraph.NodeID(len(s.Nodes)), Distance: 1, Init: u.state.Init}
	return s.become(id, opgraph.Select, t, untouched, first, s.addOperation(id, u.op, t, before, input))
}

// isSmall reports whether the loop has so few operations that a recurrence of two is likely to set II. In a larger one, more operations would.
func (s *shortener) isSmall() bool {
	const mostOperations = 24
	operations := 0
	for _, n := range s.original.Nodes {
		if !n.IsImmediate() {
			operations++
		}
	}
	return operations <= mostOperations
}

// hasNoPayload reports whether every NaN that an operand may carry is one that arithmetic gives back unchanged.
func (s *shortener) hasNoPayload(arg opgraph.Operand, t opgraph.Type, seen map[opgraph.NodeID]bool) bool {
	mayHaveOne := func(m opgraph.Immediate) bool {
		return m.LiveIn != "" || t.FromFloat(t.Float(m.Word)) != t.Wrap(m.Word)
	}
	n := &s.Nodes[arg.Node]
	switch {
	case slices.ContainsFunc(arg.Init, mayHaveOne) || n.ResultType() != t:
		return false
	case seen[arg.Node]:
		return true
	case n.Op == opgraph.Const:
		return !mayHaveOne(n.Value)
	case n.Op == opgraph.Select:
		seen[arg.Node] = true
		return s.hasNoPayload(n.Args[1], t, seen) && s.hasNoPayload(n.Args[2], t, seen)
	}
	return n.Op.Rounding() == opgraph.RoundsCorrectly
}

// splitConjunction takes the other half of a maximum's or minimum's condition off the cycle.
func (s *shortener) splitConjunction(id opgraph.NodeID) {
	n := s.Nodes[id]
	both := s.direct(n.Args[0])
	if both.Op != opgraph.And || s.onCycle(id, n.Args[1]) {
		return
	}
	input, state := n.Args[1], n.Args[2]
	for side, test := range both.Args {
		g := guard{both.Args[1-side], true}
		if s.onCycle(id, g.Operand) || !analysis.IsBoolean(s.Graph, g.Operand) {
			continue
		}
		if p, ok := s.asPick(test, input, state, n.Type); ok {
			input = s.gate(id, g, input, math.NaN())
			s.release(test.Node)
			s.become(n.Args[0].Node, p.test, n.Type, p.compared(input, state)...)
			s.setOperand(id, 1, input)
			return
		}
		if op, ok := s.asExtremum(test, input, state, n.Type); ok {
			s.release(n.Args[0].Node)
			s.become(id, op, n.Type, state, s.choose(id, g, n.Type, input, s.idleUpdate(id, update{op: op}).input))
			return
		}
	}
}

// asExtremum returns the opcode of a select between the two integers that its condition orders.
func (s *shortener) asExtremum(condition, then, otherwise opgraph.Operand, t opgraph.Type) (opgraph.Opcode, bool) {
	test := s.direct(condition)
	least, greatest, isOrdering := test.Op.Extrema()
	switch {
	case !isOrdering || t.IsFloat() || test.Type.Bits() != t.Bits():
		return 0, false
	case slices.EqualFunc(test.Args, []opgraph.Operand{then, otherwise}, s.sameOperand):
		return least, true
	}
	return greatest, slices.EqualFunc(test.Args, []opgraph.Operand{otherwise, then}, s.sameOperand)
}
