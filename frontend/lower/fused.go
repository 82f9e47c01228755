// This file keeps in a loop the invariant parts of what looks like one of the array's fused operations, such as the -limit of a clamp.
// The host would otherwise compute them, and leave the mapper nothing whole to match. Only shapes are compared, since a wrong guess
// costs a few operations and changes no value.

package lower

import (
	"slices"

	"cgramap/opgraph"
)

// likeness compares values with the nodes of one body.
type likeness struct {
	nodes []opgraph.Node
	parts map[part][]part // those below a part that is alike, or nil for one that is not
}

type part struct {
	node  opgraph.NodeID
	value *value
}

// keepFusedParts notes the invariant operations below v, if v looks like the result of a fused operation that would save any.
func (e *emitter) keepFusedParts(v *value) {
	for _, nodes := range e.Fused {
		l, root := likeness{nodes, map[part][]part{}}, part{opgraph.NodeID(len(nodes) - 1), v}
		if !l.isAlike(root) {
			continue
		}
		var invariant []*value
		varying, seen := map[*value]bool{}, map[part]bool{}
		for pending := []part{root}; len(pending) > 0; pending = pending[1:] {
			p := pending[0]
			if seen[p] || len(l.parts[p]) == 0 {
				continue
			}
			seen[p], pending = true, append(pending, l.parts[p]...)
			if l.parts[p][0].value == p.value { // only the body has a cast here
				continue
			} else if !p.value.varies {
				invariant = append(invariant, p.value)
			} else if p.value.code == nodes[p.node].Op {
				varying[p.value] = true
			}
		}
		for _, v := range invariant {
			e.kept[v] = e.kept[v] || len(varying) > 1
		}
	}
}

func (l likeness) isAlike(p part) bool {
	if _, isKnown := l.parts[p]; !isKnown {
		l.parts[p] = l.below(p)
	}
	return l.parts[p] != nil
}

// below allows for what the graph passes have done to the body: they drop casts and tests against zero, add negated constants, and swap operands.
func (l likeness) below(p part) []part {
	n, v := &l.nodes[p.node], p.value
	var choices [][]part
	switch {
	case n.Op == opgraph.Input && v.is(opgraph.Cast) && v.form.From.Bits() < v.Type().Bits(): // so that a live-in's type shows how small it is
		choices = append(choices, []part{{p.node, v.args[0]}})
	case n.Op == opgraph.Input, n.Op == opgraph.Const && v.kind == constant && min(uint32(v.word-n.Value.Word), uint32(v.word+n.Value.Word)) == 0:
		return []part{}
	case n.Op == opgraph.Cast || n.Op == opgraph.Mov:
		choices = append(choices, []part{{n.Args[0].Node, v}})
	case v.is(n.Op), n.Op == opgraph.Add && v.is(opgraph.Sub):
		var straight []part
		for i, arg := range n.Args {
			straight = append(straight, part{arg.Node, v.args[i]})
		}
		choices = append(choices, straight)
		if n.Op.IsCommutative() {
			choices = append(choices, []part{{n.Args[0].Node, v.args[1]}, {n.Args[1].Node, v.args[0]}})
		}
	}
	if v.is(opgraph.Cast) || asCondition(v) != v {
		choices = append(choices, []part{{p.node, v.args[0]}})
	}
	for _, parts := range choices {
		if !slices.ContainsFunc(parts, func(p part) bool { return !l.isAlike(p) }) {
			return parts
		}
	}
	return nil
}
