package opgraph

import (
	"fmt"
	"math"
)

// MaxDistance is the most iterations that a data edge may reach back.
const MaxDistance = 1024

// MaxOrderDistance is the most that an order edge may reach back. It is larger, because an order edge holds no values.
const MaxOrderDistance = math.MaxInt32

// nodeError is a fault that belongs to one node, so that a reader can add its line.
type nodeError struct {
	node    NodeID
	message string
}

func (e *nodeError) Error() string { return e.message }

// cycleError is the fault of a node that waits for itself within one iteration.
type cycleError struct{ error }

func (e cycleError) Unwrap() error { return e.error }

func (g *Graph) errorAt(id NodeID, format string, args ...any) error {
	return &nodeError{id, fmt.Sprintf("node %q: ", g.Nodes[id].Name) + fmt.Sprintf(format, args...)}
}

// Verify returns the first way in which g is malformed, or nil. The other methods
// of Graph expect a graph that it accepts.
func (g *Graph) Verify() error {
	named := make(map[string]bool, len(g.Nodes))
	for i := range g.Nodes {
		id, name := NodeID(i), g.Nodes[i].Name
		if name == "" {
			return fmt.Errorf("node number %d has no name", id)
		}
		if named[name] {
			return g.errorAt(id, "another node has this name")
		}
		named[name] = true
		if err := g.verifyOperation(id); err != nil {
			return err
		}
		if err := g.verifyOperands(id); err != nil {
			return err
		}
	}
	for _, o := range g.Orders {
		if !g.has(o.From) || !g.has(o.To) {
			return fmt.Errorf("an order edge joins node numbers %d and %d, but there are %d nodes", o.From, o.To, len(g.Nodes))
		}
		if o.Distance < 0 || o.Distance > MaxOrderDistance {
			return g.errorAt(o.To, "the order edge from %q has distance %d, outside 0 to %d", g.Nodes[o.From].Name, o.Distance, MaxOrderDistance)
		}
	}
	_, err := g.TopologicalOrder()
	return err
}

func (g *Graph) has(id NodeID) bool { return id >= 0 && int(id) < len(g.Nodes) }

func (g *Graph) verifyOperation(id NodeID) error {
	n := &g.Nodes[id]
	accessesMemory := n.Op.Class() == ClassMemory
	switch {
	case !n.Op.Valid():
		return g.errorAt(id, "there is no opcode number %d", uint8(n.Op))
	case !n.Type.Valid() || !n.From.Valid():
		return g.errorAt(id, "there is no type number %d", uint8(max(n.Type, n.From)))
	case !n.Op.Accepts(n.Form) && n.Op.IsConversion():
		return g.errorAt(id, "%s cannot convert %s to %s", n.Op, n.From, n.Type)
	case !n.Op.Accepts(n.Form):
		return g.errorAt(id, "%s does not work in type %s", n.Op, n.Type)
	case n.Op == Const && n.Value.LiveIn != "":
		return g.errorAt(id, "a const cannot hold the live-in %q", n.Value.LiveIn)
	case n.Op == LiveIn && n.Value.LiveIn == "":
		return g.errorAt(id, "a livein needs the name of its value")
	case accessesMemory && n.Array == "":
		return g.errorAt(id, "a %s needs an array", n.Op)
	case !accessesMemory && (n.Array != "" || n.Offset != Immediate{}):
		return g.errorAt(id, "only a load or a store has an array or an offset")
	}
	return nil
}

func (g *Graph) verifyOperands(id NodeID) error {
	n := &g.Nodes[id]
	if least, most := n.Op.Arity(); len(n.Args) < least || len(n.Args) > most {
		return g.errorAt(id, "%s takes %s, not %d", n.Op, n.Op.arityText(), len(n.Args))
	}
	for i, arg := range n.Args {
		initOptional := n.Op == Phi && i == PhiLater
		switch {
		case !g.has(arg.Node):
			return g.errorAt(id, "operand %d is node number %d, but there are %d nodes", i, arg.Node, len(g.Nodes))
		case arg.Distance < 0 || arg.Distance > MaxDistance:
			return g.errorAt(id, "operand %d has distance %d, outside 0 to %d", i, arg.Distance, MaxDistance)
		case len(arg.Init) != arg.Distance && (!initOptional || len(arg.Init) > 0):
			return g.errorAt(id, "operand %d has distance %d but %d initial values", i, arg.Distance, len(arg.Init))
		}
	}
	return nil
}

func (op Opcode) arityText() string {
	least, most := op.Arity()
	switch {
	case least != most:
		return fmt.Sprintf("%d to %d operands", least, most)
	case most == 1:
		return "1 operand"
	}
	return fmt.Sprintf("%d operands", most)
}
