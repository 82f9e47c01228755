// A path of edges orders the memory accesses at its ends, whether or not its values matter.
// So where a pass has cut such a path, an order edge takes the place of the missing stretch.

package analysis

import (
	"slices"

	"cgramap/opgraph"
)

// KeepOrderings adds to g the order edges that stand for paths of original, which has the same IDs,
// and removes those at nodes that will not run: the dead ones and immediates.
func KeepOrderings(g *opgraph.Graph, original *opgraph.Graph, dead []bool) {
	runs := func(id opgraph.NodeID) bool { return !dead[id] && !g.Nodes[id].IsImmediate() }
	anchors := slices.DeleteFunc(orderedAccesses(original), func(id opgraph.NodeID) bool { return !runs(id) })
	g.Orders = slices.DeleteFunc(g.Orders, func(o opgraph.Order) bool { return !runs(o.From) || !runs(o.To) })
	if len(anchors) == 0 {
		return
	}
	successors, waitsFor := original.Successors(), g.Predecessors()
	afterAnchor, beforeAnchor := opgraph.Reachable(successors, anchors), opgraph.Reachable(original.Predecessors(), anchors)
	kept := map[opgraph.Order]bool{}
	for _, o := range g.Orders {
		o.IsDoubtful = false
		kept[o] = true
	}
	search := newDistanceSearch(successors)
	for from := range opgraph.NodeID(len(original.Nodes)) {
		if !afterAnchor[from] || !runs(from) {
			continue
		}
		search.reset()
		search.spread(opgraph.Arc{Node: from, Distance: 0}, func(reached opgraph.Arc) bool {
			if reached.Node == from || !beforeAnchor[reached.Node] {
				return reached.Node == from
			}
			if !runs(reached.Node) {
				return true
			}
			if o := (opgraph.Order{From: from, To: reached.Node, Distance: min(reached.Distance, opgraph.MaxOrderDistance)}); !kept[o] && !isImplied(waitsFor, o) {
				g.Orders = append(g.Orders, o)
			}
			return false
		})
	}
}

// orderedAccesses returns the accesses whose order matters: those that
// share an array with a store, and those at the end of an order edge.
func orderedAccesses(g *opgraph.Graph) []opgraph.NodeID {
	accesses, stored := map[string]int{}, map[string]bool{}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		accesses[n.Array]++
		stored[n.Array] = stored[n.Array] || n.Op.Stores()
	}
	hasOrderEdge := make([]bool, len(g.Nodes))
	for _, o := range g.Orders {
		hasOrderEdge[o.From], hasOrderEdge[o.To] = true, true
	}
	var ordered []opgraph.NodeID
	for id := range opgraph.NodeID(len(g.Nodes)) {
		if n := &g.Nodes[id]; n.Op.Class() == opgraph.ClassMemory && (hasOrderEdge[id] || (stored[n.Array] && accesses[n.Array] > 1)) {
			ordered = append(ordered, id)
		}
	}
	return ordered
}

// isImplied looks a short way back from o.To for a path that says as much as o.
// Missing a longer one costs only a redundant edge.
func isImplied(waitsFor [][]opgraph.Arc, o opgraph.Order) bool {
	budget := 256
	for queue := []opgraph.Arc{{Node: o.To}}; len(queue) > 0; queue = queue[1:] {
		for _, a := range waitsFor[queue[0].Node] {
			switch distance := queue[0].Distance + a.Distance; {
			case budget == 0:
				return false
			case distance > o.Distance:
			case a.Node == o.From:
				return true
			default:
				queue = append(queue, opgraph.Arc{Node: a.Node, Distance: distance})
			}
			budget--
		}
	}
	return false
}
