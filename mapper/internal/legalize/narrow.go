// This file narrows integers: those whose value ranges are small, such as a size_t that counts from 0 or a sum of bytes,
// and those of which nothing reads the high bits, such as one that only makes addresses or is stored as a short.

package legalize

import (
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// narrow goes down through the widths that the machine's units have. It leaves alone a graph in which every node is a result.
func (r *rewriter) narrow(order []opgraph.NodeID) {
	if r.Wraps || !slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool { return n.Op.HasEffect() }) {
		return
	}
	before := slices.Clone(r.graph.Nodes)
	for _, width := range [...]int{32, 16, 8} {
		hasUnit := slices.ContainsFunc(r.machine.Units, func(u arch.Unit) bool { return u.Bits == width })
		if hasUnit || width == 32 && !r.has(opgraph.Add, opgraph.Form{Type: opgraph.I64}) {
			r.narrowSmallValues(order, width)
			r.dropUnreadBits(width)
		}
	}
	r.removeIdleCasts(before)
}

// removeIdleCasts deletes the casts that narrowing has left with nothing to do.
func (r *rewriter) removeIdleCasts(before []opgraph.Node) {
	dead := make([]bool, len(r.graph.Nodes))
	for id, n := range r.graph.Nodes {
		dead[id] = n.Op == opgraph.Cast && n.Form != before[id].Form && n.Args[0].Distance == 0 &&
			analysis.Fits(r.graph, n.Args[0], n.From) && analysis.Fits(r.graph, n.Args[0], n.Type)
	}
	for _, o := range r.graph.Orders {
		dead[o.From], dead[o.To] = false, false
	}
	for _, n := range r.graph.Nodes {
		if i, ok := n.ConditionOperand(); ok && n.Args[i].Distance > 0 { // its type speaks for the initial values too
			dead[n.Args[i].Node] = false
		}
	}
	for _, n := range r.graph.Nodes {
		for i := range n.Args {
			for dead[n.Args[i].Node] {
				n.Args[i].Node = r.node(n.Args[i].Node).Args[0].Node
			}
		}
	}
	r.graph.Remove(dead)
}

// narrowSmallValues changes no value, so its nodes keep their names.
func (r *rewriter) narrowSmallValues(order []opgraph.NodeID, width int) {
	ranges, staysWide := analysis.FindBounds(r.graph, order, r.Known), map[opgraph.NodeID]bool{}
	// Addresses are narrowed unless a port could make them itself, which it does only in their full width.
	portsAdd := width < r.addressType().Bits() && r.has(opgraph.Add, opgraph.Form{Type: r.addressType()}) &&
		slices.ContainsFunc(r.machine.Units, func(u arch.Unit) bool { return u.Generator || u.Offset != arch.NoResource })
	for _, n := range r.graph.Nodes {
		if i, ok := n.ConditionOperand(); ok { // the type of its node is all that says that an initial value has a high word
			if _, fits := ranges.Of(n.Args[i]).TypeOf(width); !fits {
				staysWide[n.Args[i].Node] = true
			}
		}
		if portsAdd && n.Op.Class() == opgraph.ClassMemory && r.node(n.Args[0].Node).Op == opgraph.Add {
			staysWide[n.Args[0].Node] = true
		}
	}
	types := []opgraph.Type{opgraph.IntType(width, true), opgraph.IntType(width, false)}
	if width == opgraph.I32.Bits() { // what is small in 64 bits is mostly a size
		slices.Reverse(types)
	}
	for _, id := range order {
		for _, t := range types {
			n := r.node(id)
			fit := operandsFit(n, ranges, t)
			if fit && n.Op.IsConversion() && analysis.IsWider(n.From, width) {
				n.From = t
			}
			if op, ok := inNarrowType(r.graph, n, t, fit); ok && analysis.IsWider(n.Type, width) && ranges.Ranges[id].Fits(t) && !staysWide[id] {
				n.Op, n.Type = op, t
			}
		}
	}
}

// operandsFit reports whether t holds the numbers that a node reads, and takes a shift's count as the node does.
func operandsFit(n *opgraph.Node, ranges analysis.Bounds, t opgraph.Type) bool {
	for i, arg := range n.Args {
		read := n.Op.ReadsAs(n.Op.OperandType(n.Form, i, opgraph.U64))
		switch values := ranges.Of(arg).Wrapped(read); {
		case n.Role(i) == opgraph.RoleCondition:
		case n.Op.IsShift() && i == 1:
			if n.Type.Bits() > 32 && !values.FitsUnsigned(5) {
				return false
			}
		case !values.Fits(t) || values.Min < 0 && !read.IsSigned():
			return false
		}
	}
	return true
}

// inNarrowType returns the opcode that gives a node's value in a type that holds it.
func inNarrowType(g *opgraph.Graph, n *opgraph.Node, t opgraph.Type, operandsFit bool) (opgraph.Opcode, bool) {
	unsigned, hasUnsigned := n.Op.Unsigned()
	switch {
	case analysis.KeepsLowBits(g, n, t.Bits()):
		return n.Op, true
	case t.IsSigned():
		return n.Op, operandsFit && (hasUnsigned || n.Op == opgraph.Abs)
	}
	return unsigned, operandsFit && hasUnsigned
}

// dropUnreadBits renames the nodes that it changes, since only their low bits stay the same.
func (r *rewriter) dropUnreadBits(width int) {
	narrow := opgraph.IntType(width, true)
	for id, isUnread := range analysis.HighBitsUnread(r.graph, width) {
		n := &r.graph.Nodes[id]
		if isUnread {
			n.Name, n.Type = r.name(n.Name), narrow
		}
		if n.Op == opgraph.Cast && analysis.IsWider(n.From, width) && !analysis.IsWider(n.Type, width) {
			n.From = narrow
		}
	}
}
