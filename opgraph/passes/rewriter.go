// What all passes share. While a pass runs, nodes are only changed or appended, so IDs hold, and
// the old ones are numbered in the order in which an iteration runs them. A pass may make a node read,
// at distance 0, only new nodes and those before it. Afterwards the nodes that nothing needs any more are
// removed and lost orderings are restored, so no pass has to think about either.

package passes

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

type rewriter struct {
	*opgraph.Graph
	newName  func(stem string) string
	original *opgraph.Graph
	pinned   []bool             // of the original nodes, those that stay though no effect needs them
	wasRead  []bool             // of the original nodes, those that had a consumer
	users    [][]opgraph.NodeID // every consumer, and perhaps some former ones
	queued   []bool
	queue    []opgraph.NodeID
}

func rewrite(g *opgraph.Graph, newName func(stem string) string, pass func(*rewriter)) error {
	if err := g.SortTopologically(); err != nil {
		return err
	}
	r := newRewriter(g, newName)
	pass(r)
	dead := r.live()
	for id := range dead {
		dead[id] = !dead[id]
	}
	analysis.KeepOrderings(g, r.original, dead)
	g.Remove(dead)
	return g.SortTopologically()
}

func newRewriter(g *opgraph.Graph, newName func(stem string) string) *rewriter {
	count := len(g.Nodes)
	r := &rewriter{
		Graph: g, newName: newName, original: g.Clone(),
		pinned: make([]bool, count), wasRead: make([]bool, count), users: make([][]opgraph.NodeID, count), queued: make([]bool, count),
	}
	for id := range opgraph.NodeID(count) {
		for _, arg := range g.Nodes[id].Args {
			r.users[arg.Node], r.wasRead[arg.Node] = append(r.users[arg.Node], id), true
		}
	}
	// What is dead already is for remove-dead to take; other passes remove only what they make dead.
	hasResults := r.hasResults()
	for id, needed := range r.live() {
		r.pinned[id] = !needed || !hasResults
	}
	return r
}

func (r *rewriter) hasResults() bool {
	return slices.ContainsFunc(r.Nodes, func(n opgraph.Node) bool { return n.Op.Stores() || n.Op == opgraph.Output })
}

// live marks the effects, the pinned nodes, and all that they read.
func (r *rewriter) live() []bool {
	var roots []opgraph.NodeID
	for id := range opgraph.NodeID(len(r.Nodes)) {
		n := &r.Nodes[id]
		if n.Op.HasEffect() || (r.isOriginal(id) && r.pinned[id] && (!n.IsImmediate() || !r.wasRead[id])) {
			roots = append(roots, id)
		}
	}
	return r.feeders(roots)
}

// feeders marks the roots and the nodes from which data edges lead to them.
func (r *rewriter) feeders(roots []opgraph.NodeID) []bool {
	marked := make([]bool, len(r.Nodes))
	for pending := slices.Clone(roots); len(pending) > 0; {
		id := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !marked[id] {
			marked[id] = true
			for _, arg := range r.Nodes[id].Args {
				pending = append(pending, arg.Node)
			}
		}
	}
	return marked
}

func (r *rewriter) isOriginal(id opgraph.NodeID) bool { return int(id) < len(r.original.Nodes) }

// release lets a node go once nothing reads it, because its consumers get the same another way.
func (r *rewriter) release(id opgraph.NodeID) {
	if r.isOriginal(id) {
		r.pinned[id] = false
	}
}

// settle applies a rule until it changes no node. The rule reports whether it changed the one it was given.
func (r *rewriter) settle(rule func(opgraph.NodeID) bool) {
	// A change wakes only direct consumers, but a rule may look further, so a quiet round must confirm the fixpoint.
	for changed := true; changed; {
		changed = false
		for id := range opgraph.NodeID(len(r.Nodes)) {
			r.wake(id)
		}
		for ; len(r.queue) > 0; r.queue = r.queue[1:] {
			id := r.queue[0]
			r.queued[id] = false
			if !rule(id) {
				continue
			}
			// Finishing a node before its consumers see it lets one round do a whole chain.
			for changed = true; rule(id); {
				continue
			}
			for _, user := range r.users[id] {
				r.wake(user)
			}
		}
	}
}

func (r *rewriter) wake(id opgraph.NodeID) {
	if !r.queued[id] {
		r.queued[id], r.queue = true, append(r.queue, id)
	}
}

// add appends a node that takes the source line of origin, and its name from stem.
func (r *rewriter) add(origin opgraph.NodeID, stem string, n opgraph.Node) opgraph.Operand {
	n.Name, n.Line = r.newName(stem), r.Nodes[origin].Line
	id := r.Add(n)
	r.users, r.queued = append(r.users, nil), append(r.queued, false)
	r.setOperands(id, n.Args...)
	return opgraph.Operand{Node: id}
}

func (r *rewriter) addOperation(origin opgraph.NodeID, op opgraph.Opcode, t opgraph.Type, args ...opgraph.Operand) opgraph.Operand {
	return r.add(origin, op.String(), opgraph.Node{Op: op, Form: opgraph.Form{Type: t}, Args: args})
}

func (r *rewriter) addImmediate(origin opgraph.NodeID, t opgraph.Type, m opgraph.Immediate) opgraph.Operand {
	op := m.Opcode()
	return r.add(origin, op.String(), opgraph.Node{Op: op, Form: opgraph.Form{Type: t}, Value: opgraph.Immediate{LiveIn: m.LiveIn, Word: t.Wrap(m.Word)}})
}

func (r *rewriter) addConstant(origin opgraph.NodeID, t opgraph.Type, w opgraph.Word) opgraph.Operand {
	return r.addImmediate(origin, t, opgraph.Immediate{Word: w})
}

// The methods that change a node return true, so that a rule can end with one.

func (r *rewriter) setOperand(id opgraph.NodeID, index int, arg opgraph.Operand) bool {
	arg.Init = slices.Clone(arg.Init)
	r.Nodes[id].Args[index] = arg
	r.users[arg.Node] = append(r.users[arg.Node], id)
	return true
}

func (r *rewriter) setOperands(id opgraph.NodeID, args ...opgraph.Operand) bool {
	r.Nodes[id].Args = slices.Clone(args)
	for i, arg := range args {
		r.setOperand(id, i, arg)
	}
	return true
}

// become makes a node another operation, which must have the same value.
func (r *rewriter) become(id opgraph.NodeID, op opgraph.Opcode, t opgraph.Type, args ...opgraph.Operand) bool {
	n := &r.Nodes[id]
	*n = opgraph.Node{Name: n.Name, Line: n.Line, Op: op, Form: opgraph.Form{Type: t}}
	return r.setOperands(id, args...)
}

func (r *rewriter) becomeCopy(id opgraph.NodeID, arg opgraph.Operand) bool {
	return r.become(id, opgraph.Mov, r.Nodes[id].ResultType(), arg)
}

func (r *rewriter) becomeImmediate(id opgraph.NodeID, t opgraph.Type, m opgraph.Immediate) bool {
	r.become(id, m.Opcode(), t)
	r.Nodes[id].Value = opgraph.Immediate{LiveIn: m.LiveIn, Word: t.Wrap(m.Word)}
	return true
}

func (r *rewriter) becomeConstant(id opgraph.NodeID, w opgraph.Word) bool {
	return r.becomeImmediate(id, r.Nodes[id].ResultType(), opgraph.Immediate{Word: w})
}
