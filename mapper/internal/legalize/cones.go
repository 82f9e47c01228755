// This file enumerates cuts, as technology mapping does: for each node, the ways to compute it from only a few other values.

package legalize

import (
	"slices"

	"cgramap/opgraph"
)

// mostCones bounds those that a node keeps. The deepest come first.
const mostCones = 96

// cone computes one node from its leaves and from literals, within an iteration.
type cone struct {
	inner  []opgraph.NodeID  // in topological order, so the root is last
	leaves []opgraph.Operand // in order of first use
}

func (c cone) root() opgraph.NodeID { return c.inner[len(c.inner)-1] }

// cones returns those of each node that have at most so many leaves and inner nodes.
func (f *fuser) cones(mostLeaves, mostInner int) [][]cone {
	isOrdered := make([]bool, len(f.graph.Nodes)) // hiding such a node would lose the ordering
	for _, o := range f.graph.Orders {
		isOrdered[o.From], isOrdered[o.To] = true, true
	}
	all := make([][]cone, len(f.graph.Nodes))
	for _, id := range f.order {
		n := f.node(id)
		if n.Op.Evaluator() == nil || n.Op.HasEffect() || n.Op == opgraph.Br {
			continue
		}
		partial := []cone{{inner: []opgraph.NodeID{id}}}
		for _, arg := range n.Args {
			if _, isLiteral := f.graph.Literal(arg); isLiteral {
				continue
			}
			var choices, joined []cone
			if arg.Distance == 0 && !isOrdered[arg.Node] {
				choices = slices.Clip(all[arg.Node])
			}
			choices = append(choices, cone{leaves: []opgraph.Operand{arg}})
			for _, first := range partial {
				for _, second := range choices {
					if c, ok := f.join(first, second, mostLeaves); ok && len(c.inner) <= mostInner {
						joined = append(joined, c)
					}
				}
			}
			slices.SortStableFunc(joined, func(a, b cone) int { return len(b.inner) - len(a.inner) })
			partial = joined[:min(len(joined), mostCones)]
		}
		all[id] = partial
	}
	return all
}

// join fails if there would be too many leaves, or one that is also an inner node.
func (f *fuser) join(a, b cone, mostLeaves int) (cone, bool) {
	leaves := slices.Clip(a.leaves)
	for _, leaf := range b.leaves {
		if f.indexOfLeaf(leaves, leaf) >= 0 {
			continue
		} else if len(leaves) == mostLeaves {
			return cone{}, false
		}
		leaves = append(leaves, leaf)
	}
	if slices.ContainsFunc(leaves, func(leaf opgraph.Operand) bool {
		return leaf.Distance == 0 && (slices.Contains(a.inner, leaf.Node) || slices.Contains(b.inner, leaf.Node))
	}) {
		return cone{}, false
	}
	inner := slices.Concat(a.inner, b.inner)
	slices.SortFunc(inner, func(a, b opgraph.NodeID) int { return f.rank[a] - f.rank[b] })
	return cone{slices.Compact(inner), leaves}, true
}

func (f *fuser) indexOfLeaf(leaves []opgraph.Operand, arg opgraph.Operand) int {
	return slices.IndexFunc(leaves, func(leaf opgraph.Operand) bool {
		x, y := f.node(leaf.Node), f.node(arg.Node)
		isSame := x == y || x.IsImmediate() && y.IsImmediate() && x.Type == y.Type && x.Value == y.Value
		return isSame && leaf.Distance == arg.Distance && slices.Equal(leaf.Init, arg.Init)
	})
}

// freed returns the root, and the inner nodes that only serve it.
func (f *fuser) freed(c cone) (nodes []opgraph.NodeID) {
	reads := make([]int, len(c.inner))
	for i, id := range slices.Backward(c.inner) {
		if id != c.root() && reads[i] < f.uses[id] {
			continue
		}
		nodes = append(nodes, id)
		for _, arg := range f.node(id).Args {
			if at := slices.Index(c.inner, arg.Node); at >= 0 && arg.Distance == 0 {
				reads[at]++
			}
		}
	}
	return nodes
}

// evaluate returns the value of a cone's root from those of its leaves. A value is a word, or a circuit for one.
func evaluate[V any](f *fuser, c cone, leaves []V, literal func(opgraph.Word) V, apply func(n *opgraph.Node, args []V) V) V {
	values, args := make([]V, len(c.inner)), make([]V, 3)
	for at, id := range c.inner {
		for i, arg := range f.node(id).Args {
			if word, isLiteral := f.graph.Literal(arg); isLiteral {
				args[i] = literal(word)
			} else if inner := slices.Index(c.inner, arg.Node); inner >= 0 && arg.Distance == 0 {
				args[i] = values[inner]
			} else {
				args[i] = leaves[f.indexOfLeaf(c.leaves, arg)]
			}
		}
		values[at] = apply(f.node(id), args)
	}
	return values[len(values)-1]
}
