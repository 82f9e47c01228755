package opgraph

// Role says how a node reads one of its operands.
type Role uint8

// The roles.
const (
	RoleValue     Role = iota // as Form.Type
	RoleConverted             // as Form.From
	RoleAddress               // as an i32
	RoleCondition             // true if any bit is set
	RoleIgnored               // a branch's target
)

// Role says how the node reads an operand.
func (n *Node) Role(index int) Role {
	least, _ := n.Op.Arity()
	switch {
	case index == 0 && (n.Op == Select || n.Op == Br || n.Op == Exit):
		return RoleCondition
	case n.Op == Br:
		return RoleIgnored
	case index >= least:
		return RoleCondition
	case index == 0 && n.Op.Class() == ClassMemory:
		return RoleAddress
	case n.Op.IsConversion():
		return RoleConverted
	}
	return RoleValue
}

// operandType returns the type as which the node reads an operand; I32 for a condition.
func (n *Node) operandType(index int) Type {
	switch n.Role(index) {
	case RoleValue:
		return n.Type
	case RoleConverted:
		return n.From
	}
	return I32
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
	case n.Role(index) == RoleCondition:
		return 64
	case n.Role(index) == RoleIgnored:
		return 0
	case n.Op == Cast:
		return min(n.From.Bits(), n.Type.Bits())
	}
	return n.operandType(index).Bits()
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
	_, most := n.Op.Arity()
	return most - 1, (n.Op == Load || n.Op == Store || n.Op == Output) && len(n.Args) == most
}
