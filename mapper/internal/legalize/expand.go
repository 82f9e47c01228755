// This file builds the operations that a machine lacks from those that it has. The rules for arithmetic are in package expand.

package legalize

import (
	"fmt"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

// expandAll takes the divisions first. They gain the most from exact ranges, and a quotient and a remainder share most of their steps.
func (r *rewriter) expandAll(order []opgraph.NodeID) {
	var ranges analysis.Bounds
	shared := r.newTerms()
	for _, op := range [...]opgraph.Opcode{opgraph.Div, opgraph.Rem} {
		for _, id := range order {
			if n := r.node(id); n.Op == op && !r.has(op, n.Form) {
				if ranges.Ranges == nil {
					ranges = analysis.FindBounds(r.graph, order, r.Known)
				}
				shared.byRule(id, ranges.Of)
			}
		}
	}
	r.eachNode(r.expand)
}

func (r *rewriter) expand(id opgraph.NodeID) {
	n := r.node(id)
	if (!r.has(n.Op, n.Form) || r.Shifts && powerOfTwo(r.graph, n)) && r.expandOnce(id) {
		r.expand(id)
	}
}

// ScalesByPowerOfTwo reports whether Options.Shifts applies to any of g's nodes.
func ScalesByPowerOfTwo(g *opgraph.Graph) bool {
	return slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return powerOfTwo(g, &n) })
}

// powerOfTwo reports whether a node multiplies or divides by one.
func powerOfTwo(g *opgraph.Graph, n *opgraph.Node) bool {
	for side, arg := range n.Args {
		if n.Op != opgraph.Mul && (side == 0 || n.Op != opgraph.Div && n.Op != opgraph.Rem) {
			continue
		}
		factor, known := g.Literal(arg)
		if size := int64(n.Type.Wrap(factor)); known && size >= 1 && size&(size-1) == 0 && (size > 1 || n.Op != opgraph.Mul) {
			return true
		}
	}
	return false
}

// expandOnce reports whether it changed the node. No chain of expansions leads back to its start.
func (r *rewriter) expandOnce(id opgraph.NodeID) bool {
	n := *r.node(id)
	t, args := bitsType(n.Type), n.Args
	has := func(op opgraph.Opcode) bool { return r.has(op, opgraph.Form{Type: t}) }
	switch op := n.Op; {
	case op == opgraph.Mov && has(opgraph.Or) && r.node(args[0].Node).IsImmediate():
		r.become(id, opgraph.Or, t, args[0], args[0])
	case op == opgraph.Mov && has(opgraph.Add):
		r.become(id, opgraph.Add, t, args[0], r.literal(t, 0))
	case op == opgraph.Br && has(opgraph.Ne):
		r.become(id, opgraph.Ne, r.conditionType(args[0]), args[0], r.literal(t, 0))
	case op == opgraph.Cast && t.Bits() <= r.bits && n.From.Bits() <= r.bits:
		value := args[0]
		if t.Bits() > n.From.Bits() && (r.resultType(r.node(value.Node)) != n.From || value.Distance > 0) {
			value = r.emit(opgraph.Mov, n.From, value)
		}
		r.become(id, opgraph.Mov, t, value)
	default:
		return r.newTerms().byRule(id, func(arg opgraph.Operand) analysis.Range { return analysis.RangeOf(r.graph, arg) })
	}
	return true
}

// byRule reports whether one of the rules of package expand has replaced a node.
func (b *terms) byRule(id opgraph.NodeID, rangeOf func(opgraph.Operand) analysis.Range) bool {
	n := *b.node(id)
	b.begin(id)
	var args []*term
	for i, arg := range n.Args {
		v := b.given(arg, rangeOf(arg))
		if n.Role(i) == opgraph.RoleCondition && !v.bounds.FitsUnsigned(1) {
			t := b.conditionType(arg)
			v = b.Apply(opgraph.Ne, t, v, b.Literal(t, 0))
		}
		args = append(args, v)
	}
	result, ok := expand.Operation(b, n.Op, n.Type, args...)
	if !ok {
		return false
	}
	b.replace(id, result)
	for i, arg := range n.Args { // a path of edges orders the accesses at its ends, even where a rule has no use for the value
		if !b.node(arg.Node).IsImmediate() && !result.needs(args[i], map[*term]bool{}) {
			b.graph.Orders = append(b.graph.Orders, opgraph.Order{From: arg.Node, To: id, Distance: arg.Distance})
		}
	}
	return true
}

// longestExpansion tells a user which operation has made the graph much larger, if one has.
func (r *rewriter) longestExpansion() (text string) {
	longest := 8 // fewer are no news
	for _, e := range r.expansions {
		if e.size > longest {
			longest, text = e.size, fmt.Sprintf("%s takes %d operations, as no unit has it", e.of, e.size)
		}
	}
	return text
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
		return r.machine.CopyType()
	}
	return bitsType(r.resultType(r.node(condition.Node)))
}

// zeroOrOne returns a condition as 0 or 1.
func (r *rewriter) zeroOrOne(condition opgraph.Operand) opgraph.Operand {
	if analysis.IsBoolean(r.graph, condition) {
		return condition
	}
	t := r.conditionType(condition)
	return r.emit(opgraph.Ne, t, condition, r.literal(t, 0))
}
