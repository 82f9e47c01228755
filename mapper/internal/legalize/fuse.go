package legalize

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
)

// match is a fused operation's pattern laid over the graph.
type match struct {
	operands [arch.MaxOperands]*opgraph.Operand
	inner    []opgraph.NodeID
}

// fuse returns a fused operation that computes a node, if the nodes inside it have no other use.
func (r *rewriter) fuse(id opgraph.NodeID, uses []int) (draft, bool) {
	for _, fused := range r.machine.Fused {
		for _, m := range r.matches(fused.Pattern, id, r.node(id).Type, uses, match{}) {
			var args []opgraph.Operand
			for _, operand := range m.operands[:fused.Arity] {
				args = append(args, *operand)
			}
			d := r.draftOf(id, fused.Function, args)
			if slices.ContainsFunc(r.fabric.Sites, func(site fabric.Site) bool { return r.canRun(&site, &d.Op) }) {
				for _, inner := range m.inner {
					r.absorbed[inner] = true
				}
				return d, true
			}
		}
	}
	return draft{}, false
}

// matches returns every way to extend m so that pattern computes the node.
func (r *rewriter) matches(pattern arch.Pattern, id opgraph.NodeID, t opgraph.Type, uses []int, m match) []match {
	n := r.node(id)
	if n.Op != pattern.Op || n.Type != t || len(n.Args) != len(pattern.Args) {
		return nil
	}
	orders := [][]int{{0, 1, 2}}
	if n.Op.IsCommutative() {
		orders = append(orders, []int{1, 0})
	}
	var all []match
	for _, order := range orders {
		partial := []match{m}
		for i, sub := range pattern.Args {
			var extended []match
			for _, m := range partial {
				extended = append(extended, r.matchOperand(sub, &n.Args[order[i]], t, uses, m)...)
			}
			partial = extended
		}
		all = append(all, partial...)
	}
	return all
}

func (r *rewriter) matchOperand(pattern arch.Pattern, arg *opgraph.Operand, t opgraph.Type, uses []int, m match) []match {
	if len(pattern.Args) > 0 {
		if arg.Distance > 0 || uses[arg.Node] > 1 {
			return nil
		}
		m.inner = append(slices.Clip(m.inner), arg.Node)
		return r.matches(pattern, arg.Node, t, uses, m)
	}
	if bound := m.operands[pattern.Operand]; bound != nil && (bound.Node != arg.Node || !slices.Equal(bound.Init, arg.Init)) {
		return nil
	}
	m.operands[pattern.Operand] = arg
	return []match{m}
}
