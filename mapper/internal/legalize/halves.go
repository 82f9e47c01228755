// This file fits arrays of wider integers to a memory of 16-bit words. The host keeps the low halves in one array and
// the high halves in another, so both have the element's own address, and no unit has to double it.

package legalize

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// splitAccesses gives each access of two words one to each half. Its node then joins their values, which the splitter folds away.
func (s *splitter) splitAccesses() {
	halves := map[opgraph.NodeID][]opgraph.NodeID{}
	whole := slices.Clone(s.graph.Nodes)
	for id := range opgraph.NodeID(len(whole)) {
		n := whole[id]
		hasOtherWidth := func(other opgraph.Node) bool { return other.Array == n.Array && other.Type.Bits() != n.Type.Bits() }
		if n.Op != opgraph.Load && n.Op != opgraph.Store || !analysis.IsWider(n.Type, s.wordBits) || slices.ContainsFunc(whole, hasOtherWidth) {
			continue
		}
		s.line = n.Line
		half := func(named func(string, int) string, t opgraph.Type) opgraph.Operand {
			own := n
			own.Name, own.Array, own.Type, own.Args = named(n.Name, s.wordBits), named(n.Array, s.wordBits), t, slices.Clone(n.Args)
			halves[id] = append(halves[id], s.graph.Add(own))
			return opgraph.Operand{Node: opgraph.NodeID(len(s.graph.Nodes) - 1)}
		}
		low, high, places := half(opgraph.LowName, opgraph.IntType(s.wordBits, false)), half(opgraph.HighName, s.word), s.literal(s.word, int64(s.wordBits))
		if n.Op == opgraph.Store {
			upper := s.emit(opgraph.Lshr, n.Type, n.Args[1], places)
			s.node(high.Node).Args[1] = upper
		}
		s.become(id, opgraph.Or, n.Type, s.emit(opgraph.Shl, n.Type, high, places), low)
	}
	var orders []opgraph.Order
	partsOf := func(id opgraph.NodeID) []opgraph.NodeID {
		if halves[id] == nil {
			return []opgraph.NodeID{id}
		}
		return halves[id]
	}
	for _, o := range s.graph.Orders {
		for i, from := range partsOf(o.From) {
			for j, to := range partsOf(o.To) {
				if i == j || whole[o.From].Array != whole[o.To].Array {
					orders = append(orders, opgraph.Order{From: from, To: to, Distance: o.Distance})
				}
			}
		}
	}
	s.graph.Orders = orders
}

// markUnreadHalves adds to the dead nodes the loads of a half that no other node reads.
func (s *splitter) markUnreadHalves(dead []bool) {
	isRead := make([]bool, len(dead))
	for id, n := range s.graph.Nodes {
		for _, arg := range n.Args {
			isRead[arg.Node] = isRead[arg.Node] || !dead[id]
		}
	}
	for id, n := range s.graph.Nodes {
		if _, _, isHalf := opgraph.HalfOfArray(n.Array); isHalf && n.Op == opgraph.Load && !isRead[id] && !s.Wraps {
			dead[id] = true
		}
	}
}

// crossesHalves reports whether an edge only makes a store to one half of an array wait for an access to the other.
// Each half has the orderings of the whole, so none depends on such an edge, unless the store's own value is read.
func (s *splitter) crossesHalves(o opgraph.Order) bool {
	from, fromFirst, _ := opgraph.HalfOfArray(s.node(o.From).Array)
	to, toFirst, _ := opgraph.HalfOfArray(s.node(o.To).Array)
	return from == to && fromFirst != toFirst && s.node(o.To).Op == opgraph.Store && !s.isRead(o.To)
}
