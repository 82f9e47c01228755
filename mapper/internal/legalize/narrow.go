// This file narrows wide integers: those whose value ranges are small, such as a size_t that counts from 0,
// and those of which nothing reads the high bits, such as one that only makes addresses.

package legalize

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// narrow gives width bits to the integers that need no more. It leaves alone a graph without effects, in which every node is a result.
func (r *rewriter) narrow(order []opgraph.NodeID, width int) {
	if slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool { return n.Op.HasEffect() }) {
		r.narrowSmallValues(order, width)
		r.dropUnreadBits(width)
	}
}

// narrowSmallValues changes no value, so its nodes keep their names.
func (r *rewriter) narrowSmallValues(order []opgraph.NodeID, width int) {
	ranges, narrow := analysis.FindRanges(r.graph, order), opgraph.IntType(width, false)
	staysWide := map[opgraph.NodeID]bool{} // its type is all that says that a condition's initial value has a high word
	for _, n := range r.graph.Nodes {
		if i, ok := n.ConditionOperand(); ok && !ranges.Of(n.Args[i]).Fits(narrow) {
			staysWide[n.Args[i].Node] = true
		}
	}
	for _, id := range order {
		n := r.node(id)
		operandsFit := true
		for i, arg := range n.Args {
			operandsFit = operandsFit && (n.Role(i) == opgraph.RoleCondition || ranges.Of(arg).Fits(narrow))
		}
		if operandsFit && n.Op.IsConversion() && analysis.IsWider(n.From, width) {
			n.From = narrow
		}
		unsigned, ok := n.Op.Unsigned()
		if !ok || !analysis.IsWider(n.Type, width) || !ranges[id].Fits(narrow) || staysWide[id] {
			continue
		}
		if n.Op.IsModular() || operandsFit && (!n.Op.IsShift() || ranges.Of(n.Args[1]).Max < 32) {
			n.Op, n.Type = unsigned, narrow
		}
	}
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
