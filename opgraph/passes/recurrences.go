// Each operation on a cycle adds to the least II, so an accumulator should pass through just one:
//
//	(s + a) + b       becomes  s + (a + b)
//	c ? s + a : s     becomes  s + (c ? a : 0)
//
// where s lies on the cycle and a, b and c do not. Only integers are regrouped, which is exact; guards.go has the rules for floats.

package passes

import "cgramap/opgraph"

type shortener struct {
	*rewriter
	component []int
	uses      []int
}

// update is an operation that combines a value on a cycle with one from outside it.
type update struct {
	op           opgraph.Opcode
	state, input opgraph.Operand
}

func shortenRecurrences(r *rewriter) {
	s := shortener{r, opgraph.StrongComponents(r.users), r.useCounts()}
	for id := range opgraph.NodeID(len(s.uses)) {
		switch n := &r.Nodes[id]; {
		case n.Op != opgraph.Select:
			s.regroup(id)
		case n.Type.IsFloat():
			s.hoistFloatSelect(id)
		default:
			s.hoistSelect(id)
		}
	}
}

func (s *shortener) onCycle(id opgraph.NodeID, arg opgraph.Operand) bool {
	return s.isOriginal(arg.Node) && s.component[arg.Node] == s.component[id]
}

func (s *shortener) asUpdate(id opgraph.NodeID) (update, bool) {
	if op := s.Nodes[id].Op; !op.IsAssociative() && op != opgraph.Sub {
		return update{}, false
	}
	return s.sides(id)
}

// sides tells the state from the input among a node's two operands.
func (s *shortener) sides(id opgraph.NodeID) (update, bool) {
	n := &s.Nodes[id]
	u := update{n.Op, n.Args[0], n.Args[1]}
	if n.Op.IsCommutative() && !s.onCycle(id, u.state) {
		u.state, u.input = u.input, u.state
	}
	return u, s.onCycle(id, u.state) && !s.onCycle(id, u.input)
}

// privateUpdate returns the update that computes an operand of id, if nothing else reads it and it can be done in id's type.
func (s *shortener) privateUpdate(id opgraph.NodeID, arg opgraph.Operand) (update, bool) {
	if arg.Distance > 0 || !s.onCycle(id, arg) || s.uses[arg.Node] != 1 {
		return update{}, false
	}
	u, ok := s.asUpdate(arg.Node)
	return u, ok && canTakeType(&s.Nodes[arg.Node], s.Nodes[id].Type)
}

func (s *shortener) regroup(id opgraph.NodeID) {
	outer, ok := s.asUpdate(id)
	if !ok {
		return
	}
	inner, ok := s.privateUpdate(id, outer.state)
	isSum := func(op opgraph.Opcode) bool { return op == opgraph.Add || op == opgraph.Sub }
	combine := inner.op
	switch {
	case !ok:
		return
	case isSum(inner.op) && inner.op == outer.op:
		combine = opgraph.Add
	case isSum(inner.op) && isSum(outer.op):
		combine = opgraph.Sub
	case inner.op != outer.op:
		return
	}
	t := s.Nodes[id].Type
	s.release(outer.state.Node)
	s.become(id, inner.op, t, inner.state, s.addOperation(id, combine, t, inner.input, outer.input))
}

func (s *shortener) hoistSelect(id opgraph.NodeID) {
	n := s.Nodes[id]
	if s.onCycle(id, n.Args[0]) {
		s.splitConjunction(id)
		return
	}
	then, thenUpdates := s.privateUpdate(id, n.Args[1])
	otherwise, otherwiseUpdates := s.privateUpdate(id, n.Args[2])
	switch {
	case thenUpdates && otherwiseUpdates && then.op == otherwise.op && s.sameOperand(then.state, otherwise.state):
		s.release(n.Args[1].Node)
		s.release(n.Args[2].Node)
	case thenUpdates && s.sameOperand(then.state, n.Args[2]):
		otherwise = s.idleUpdate(id, then)
		s.release(n.Args[1].Node)
	case otherwiseUpdates && s.sameOperand(otherwise.state, n.Args[1]):
		then = s.idleUpdate(id, otherwise)
		s.release(n.Args[2].Node)
	default:
		return
	}
	s.become(id, then.op, n.Type, then.state, s.addOperation(id, opgraph.Select, n.Type, n.Args[0], then.input, otherwise.input))
}

// idleUpdate returns u with an input that leaves the state as it is.
func (s *shortener) idleUpdate(id opgraph.NodeID, u update) update {
	t := s.Nodes[id].Type
	identity, _ := u.op.Identity(t)
	u.input = s.addConstant(id, t, identity)
	return u
}
