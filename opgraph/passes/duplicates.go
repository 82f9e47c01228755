// Value numbering. Nodes with the same operation on the same operands form a class,
// and all consumers read the first node of it.

package passes

import (
	"cmp"
	"fmt"

	"cgramap/opgraph"
)

type expression struct {
	op           opgraph.Opcode
	form         opgraph.Form
	operands     [3]operandKey
	value        opgraph.Immediate // of an input, or an access's offset
	array        string
	storesBefore int // to that array, in the iteration
}

type operandKey struct {
	present  bool
	node     opgraph.NodeID    // or one of the two below
	value    opgraph.Immediate // of an immediate, so that equal ones need not be merged
	wrap     opgraph.Type      // of a live-in
	distance int
	initial  string
}

const (
	immediateNode opgraph.NodeID = -1 - iota
	ownNode                      // so that two counters which step alike are found equal
)

type merger struct {
	*rewriter
	leaders      []opgraph.NodeID
	seen         map[expression]opgraph.NodeID
	storesBefore []int
}

func mergeDuplicates(r *rewriter) {
	m := merger{r, make([]opgraph.NodeID, len(r.Nodes)), map[expression]opgraph.NodeID{}, make([]int, len(r.Nodes))}
	stores := map[string]int{}
	for id := range r.Nodes {
		n := &r.Nodes[id]
		m.leaders[id], m.storesBefore[id] = opgraph.NodeID(id), stores[n.Array]
		if n.Op.Stores() {
			stores[n.Array]++
		}
	}
	r.settle(func(id opgraph.NodeID) bool { return m.readLeaders(id) || m.classify(id) })
}

func (m *merger) leader(id opgraph.NodeID) opgraph.NodeID {
	for m.leaders[id] != id {
		id, m.leaders[id] = m.leaders[id], m.leaders[m.leaders[id]]
	}
	return id
}

func (m *merger) readLeaders(id opgraph.NodeID) (changed bool) {
	for i, arg := range m.Nodes[id].Args {
		if leader := m.leader(arg.Node); leader != arg.Node {
			m.release(arg.Node)
			arg.Node = leader
			changed = m.setOperand(id, i, arg)
		}
	}
	return changed
}

func (m *merger) classify(id opgraph.NodeID) (merged bool) {
	if n := &m.Nodes[id]; n.IsImmediate() || n.Op.HasEffect() {
		return false
	}
	for _, self := range [...]opgraph.NodeID{id, ownNode} {
		key := m.expression(id, self)
		other, seen := m.seen[key]
		if !seen {
			m.seen[key] = id
		} else if a, b := m.leader(id), m.leader(other); a != b {
			m.leaders[max(a, b)], merged = min(a, b), true
			for _, user := range m.users[max(a, b)] {
				m.wake(user)
			}
		}
	}
	return merged
}

// expression describes a node, with self for its edges from itself.
func (m *merger) expression(id, self opgraph.NodeID) expression {
	n := &m.Nodes[id]
	e := expression{op: n.Op, form: opgraph.Form{Type: n.Type}, value: n.Value}
	switch {
	case n.Op.IsConversion():
		e.form = n.Form
	case n.Op.Loads():
		e.value, e.array, e.storesBefore = n.Offset, n.Array, m.storesBefore[id]
	}
	for i, arg := range n.Args {
		key := operandKey{present: true, node: arg.Node, distance: arg.Distance}
		if len(arg.Init) > 0 && !n.HasFixedDistance(i) {
			key.initial = fmt.Sprintf("%#v", arg.Init)
		}
		switch producer := &m.Nodes[arg.Node]; {
		case producer.Op == opgraph.Const:
			key.node, key.value = immediateNode, opgraph.Immediate{Word: producer.Type.Wrap(producer.Value.Word)}
		case producer.Op == opgraph.LiveIn:
			key.node, key.value, key.wrap = immediateNode, producer.Value, producer.Type
		case arg.Node == id:
			key.node = self
		}
		e.operands[i] = key
	}
	if a, b := e.operands[0], e.operands[1]; n.Op.IsCommutative() && a.compare(b) > 0 {
		e.operands[0], e.operands[1] = b, a
	}
	return e
}

func (k operandKey) compare(other operandKey) int {
	return cmp.Or(
		cmp.Compare(k.node, other.node), cmp.Compare(k.distance, other.distance), cmp.Compare(k.initial, other.initial),
		cmp.Compare(k.value.LiveIn, other.value.LiveIn), cmp.Compare(k.value.Word, other.value.Word), cmp.Compare(k.wrap, other.wrap))
}
