package opgraph

import "slices"

// Role says how the node reads an operand.
func (n *Node) Role(index int) Role { return n.Op.Role(index) }

// ConditionOperand returns the index of the operand that decides the node, if it has one:
// the condition of a select, branch or exit, or a predicate.
func (n *Node) ConditionOperand() (index int, ok bool) {
	index = slices.Index(opcodeTable[n.Op].operands, RoleCondition)
	return index, index >= 0 && index < len(n.Args)
}

// IsInvariant reports whether the node's value is its Value.
func (n *Node) IsInvariant() bool { return n.IsImmediate() || n.Op == Input }

// Opcode returns the opcode of a node that holds m and takes no unit.
func (m Immediate) Opcode() Opcode {
	if m.LiveIn != "" {
		return LiveIn
	}
	return Const
}

// BitsRead returns how many of an operand's low bits can affect the node.
func (n *Node) BitsRead(index int) int {
	switch {
	case n.Role(index) == RoleIgnored:
		return 0
	case n.Op == Cast:
		return min(n.From.Bits(), n.Type.Bits())
	}
	return n.Op.OperandType(n.Form, index, U64).Bits()
}

// WidestBits returns the width of the node's type, or of the wider of a conversion's two.
func (n *Node) WidestBits() int {
	if n.Op.IsConversion() {
		return max(n.Type.Bits(), n.From.Bits())
	}
	return n.Type.Bits()
}

// HasFixedDistance reports whether an operand's distance means more than a delay, as that of a phi's later one does.
func (n *Node) HasFixedDistance(index int) bool { return n.Op == Phi && index == PhiLater }

// LowBits returns w with all but its lowest bits cleared.
func LowBits(w Word, bits int) Word { return w & (1<<bits - 1) }

// Literal returns the word that an operand carries, if it is a literal.
func (g *Graph) Literal(arg Operand) (Word, bool) {
	n := &g.Nodes[arg.Node]
	return n.Type.Wrap(n.Value.Word), n.Op == Const && arg.Distance == 0
}

// IsImmediate reports whether an operand is a const or livein in every iteration.
func (g *Graph) IsImmediate(arg Operand) bool {
	return arg.Distance == 0 && g.Nodes[arg.Node].IsImmediate()
}

// Predicate returns the index of a load's, store's or output's predicate, if it has one.
func (n *Node) Predicate() (index int, ok bool) {
	least, most := n.Op.Arity()
	return most - 1, least < most && len(n.Args) == most && n.Role(most-1) == RoleCondition
}
