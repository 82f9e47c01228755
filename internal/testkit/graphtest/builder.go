package graphtest

import (
	"fmt"
	"math/bits"
	"slices"

	"pgregory.net/rapid"

	"cgramap/opgraph"
)

// builder draws the operations first and their operands afterwards, so that a carried edge can come from any of them.
// Operations have the lowest IDs, and immediates follow.
type builder struct {
	Case
	t          *rapid.T
	options    Options
	types      []opgraph.Type // a few of the allowed ones, so that neighbours often agree
	operations int
}

func (b *builder) between(least, most int, label string) int {
	return rapid.IntRange(least, most).Draw(b.t, label)
}

// oneIn shrinks to false. It evens out rapid's liking for small numbers.
func (b *builder) oneIn(n int, label string) bool { return b.below(n, label) == n-1 }

func (b *builder) below(n int, label string) int {
	const scatter = 0x9e37_79b9_7f4a_7c15
	return int(rapid.Uint64().Draw(b.t, label) * scatter >> 33 % uint64(n))
}

func pick[T any](b *builder, choices []T, label string) T {
	return choices[b.below(len(choices), label)]
}

func (b *builder) build() {
	for range b.between(1, 3, "types") {
		b.types = append(b.types, pick(b, b.options.Types, "type"))
	}
	b.operations = b.options.MinOps + b.below(b.options.MaxOps-b.options.MinOps+1, "operations")
	for range b.operations {
		b.addOperation()
	}
	for id := range opgraph.NodeID(b.operations) {
		b.connect(id)
	}
	b.orderAccesses()
	if !b.oneIn(16, "no trips") {
		b.Launch.Trips = 1 + b.below(b.options.MaxTrips, "trips")
	}
}

func (b *builder) add(n opgraph.Node) opgraph.NodeID {
	n.Name = fmt.Sprintf("%s%d", n.Op, len(b.Graph.Nodes))
	return b.Graph.Add(n)
}

func (b *builder) addOperation() {
	n := opgraph.Node{Op: pick(b, b.options.Opcodes, "opcode")}
	choices := forms(n.Op, b.types)
	if len(choices) == 0 {
		choices = forms(n.Op, b.options.Types)
	}
	n.Form = pick(b, choices, "form")
	switch n.Op {
	case opgraph.Input:
		n.Value = b.liveIn(n.Type)
	case opgraph.Load, opgraph.Store, opgraph.PackedLoad, opgraph.PackedStore:
		element := n.Type
		if n.Op.IsPackedAccess() {
			element = pick(b, []opgraph.Type{opgraph.I8, opgraph.U16, opgraph.I32}, "element type")
		}
		n.Array = b.array(element)
		if b.oneIn(6, "offset") {
			n.Offset = b.immediate(opgraph.I32)
		}
	}
	b.add(n)
}

// array returns one of two arrays of a type. They are short, so that accesses collide.
func (b *builder) array(t opgraph.Type) string {
	name, memory := fmt.Sprintf("array%d_%s", b.below(2, "array"), t), b.Launch.Memory
	if _, exists := memory.Find(name); !exists {
		length := 1 + b.below(9, "length")
		if b.options.Masks {
			length = 1 << (bits.Len(uint(length)) - 1)
		}
		elements := memory.Elements(memory.Add(name, t, length))
		for i := range elements.Len() {
			elements.Set(i, Words(t).Draw(b.t, "element"))
		}
	}
	return name
}

func (b *builder) liveIn(t opgraph.Type) opgraph.Immediate {
	name := fmt.Sprintf("in%d_%s", b.below(2, "live-in"), t)
	if _, exists := b.Launch.LiveIns[name]; !exists {
		b.Launch.LiveIns[name] = Words(t).Draw(b.t, name)
	}
	return opgraph.Immediate{LiveIn: name}
}

func (b *builder) immediate(t opgraph.Type) opgraph.Immediate {
	if b.oneIn(4, "is live-in") {
		return b.liveIn(t)
	}
	return opgraph.Immediate{Word: Words(t).Draw(b.t, "literal")}
}

func (b *builder) connect(id opgraph.NodeID) {
	n := b.Graph.Nodes[id]
	least, most := n.Op.Arity()
	for i := range least + b.below(most-least+1, "arity") {
		isLater := n.Op == opgraph.Phi && i == 1
		arg := b.operand(id, b.operandType(&n, i), b.options.MaxDistance > 0 && (isLater || b.oneIn(5, "carried")))
		if isLater {
			arg.Init = nil
		}
		n.Args = append(n.Args, arg)
	}
	b.Graph.Nodes[id].Args = n.Args
}

// operandType returns a type that suits an operand. An address or condition gets an integer, if one is allowed.
func (b *builder) operandType(n *opgraph.Node, index int) opgraph.Type {
	switch n.Role(index) {
	case opgraph.RoleConverted:
		return n.From
	case opgraph.RoleAddress, opgraph.RoleCondition:
		for _, t := range slices.Concat(b.types, b.options.Types) {
			if !t.IsFloat() {
				return t
			}
		}
	}
	return n.Type
}

// operand prefers a producer of the wanted kind, integer or floating-point, but any word may go anywhere.
func (b *builder) operand(consumer opgraph.NodeID, t opgraph.Type, carried bool) (arg opgraph.Operand) {
	available := consumer
	if carried {
		available = opgraph.NodeID(b.operations)
	}
	anyKind := b.oneIn(12, "any kind")
	var producers []opgraph.NodeID
	for id := range available {
		if n := &b.Graph.Nodes[id]; anyKind || (n.ResultType().IsFloat() == t.IsFloat() && !n.Op.HasEffect()) {
			producers = append(producers, id)
		}
	}
	switch {
	case carried && b.oneIn(4, "from itself"):
		arg.Node = consumer
	case len(producers) > 0 && !b.oneIn(4, "is immediate"):
		arg.Node = pick(b, producers, "producer")
	default:
		n := opgraph.Node{Op: opgraph.Const, Form: opgraph.Form{Type: t}, Value: b.immediate(t)}
		if n.Value.LiveIn != "" {
			n.Op = opgraph.LiveIn
		}
		arg.Node = b.add(n)
	}
	if carried {
		arg.Init = b.initialValues(b.Graph.Nodes[arg.Node].ResultType())
		arg.Distance = len(arg.Init)
	}
	return arg
}

func (b *builder) initialValues(t opgraph.Type) []opgraph.Immediate {
	distance := 1
	if b.oneIn(3, "far") {
		distance += b.below(b.options.MaxDistance, "distance")
	}
	values := slices.Repeat([]opgraph.Immediate{b.immediate(t)}, distance)
	for i := 1; i < distance; i++ {
		if b.oneIn(3, "differs") {
			values[i] = b.immediate(t)
		}
	}
	return values
}

// orderAccesses keeps each store in its place among the other accesses to its array, within and across iterations.
func (b *builder) orderAccesses() {
	g := b.Graph
	for later := range opgraph.NodeID(b.operations) {
		for earlier := range later {
			x, y := &g.Nodes[earlier], &g.Nodes[later]
			if x.Array == y.Array && (x.Op.Stores() || y.Op.Stores()) {
				g.Orders = append(g.Orders, opgraph.Order{From: earlier, To: later}, opgraph.Order{From: later, To: earlier, Distance: 1})
			}
		}
	}
}
