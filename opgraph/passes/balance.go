// Tree-height reduction on recurrences. A sum whose parts nothing else reads may be grouped in any way, and so may a tree of
// another associative integer operation. It is ready soonest if the two earliest terms are always combined first.
// When a term arrives depends on II, so the pass searches for the least II at which the times settle, with a cycle for each operation.
// A recurrence is regrouped only if that II is below the one that it has.

package passes

import (
	"slices"
	"sort"

	"cgramap/opgraph"
)

// term is an operand of a tree.
type term struct {
	opgraph.Operand
	isNegated bool
	ready     int
}

// recurrence is a strongly connected component.
type recurrence struct {
	*rewriter
	nodes []opgraph.NodeID // in order
	ready map[opgraph.NodeID]int
	// terms has the leaves of each tree by its root, and inner its other nodes.
	terms map[opgraph.NodeID][]term
	inner map[opgraph.NodeID]bool
}

func balanceRecurrences(r *rewriter) {
	component, uses := opgraph.StrongComponents(r.users), r.useCounts()
	members := make([][]opgraph.NodeID, len(component)+1)
	for id, c := range component {
		members[c] = append(members[c], opgraph.NodeID(id))
	}
	for _, nodes := range members {
		if len(nodes) < 3 {
			continue
		}
		c := recurrence{r, nodes, map[opgraph.NodeID]int{}, map[opgraph.NodeID][]term{}, map[opgraph.NodeID]bool{}}
		if c.findTrees(uses); len(c.inner) == 0 {
			continue
		}
		asItIs := recurrence{rewriter: r, nodes: nodes, ready: c.ready}
		if now := asItIs.leastII(len(nodes)); now > 1 && c.settles(now-1) {
			c.settles(c.leastII(now - 1))
			c.rebuild()
		}
	}
}

// family returns the opcode that stands for all that may share a tree with op, or 0.
func family(op opgraph.Opcode) opgraph.Opcode {
	switch {
	case op == opgraph.Sub:
		return opgraph.Add
	case op.IsAssociative() && op.IsCommutative():
		return op
	}
	return 0
}

func (c *recurrence) findTrees(uses []int) {
	for _, id := range c.nodes {
		c.ready[id] = 0
	}
	var gather func(root, id opgraph.NodeID, isNegated bool)
	gather = func(root, id opgraph.NodeID, isNegated bool) {
		for i, arg := range c.Nodes[id].Args {
			part, negates := c.direct(arg), isNegated != (c.Nodes[id].Op == opgraph.Sub && i == 1)
			if _, isOnCycle := c.ready[arg.Node]; isOnCycle && uses[arg.Node] == 1 && family(part.Op) == family(c.Nodes[root].Op) && canTakeType(&part, c.Nodes[root].Type) {
				c.inner[arg.Node] = true
				gather(root, arg.Node, negates)
			} else {
				c.terms[root] = append(c.terms[root], term{Operand: arg, isNegated: negates})
			}
		}
	}
	for _, id := range slices.Backward(c.nodes) {
		if family(c.Nodes[id].Op) != 0 && !c.inner[id] {
			gather(id, id, false)
		}
	}
}

// leastII returns most if the times settle at no lower II.
func (c *recurrence) leastII(most int) int {
	return 1 + sort.Search(most-1, func(below int) bool { return c.settles(below + 1) })
}

// settles finds when each node is ready, by Bellman and Ford's method, and reports whether the times have stopped growing.
func (c *recurrence) settles(ii int) bool {
	const mostRounds = 32 // each follows one more carried edge
	for _, id := range c.nodes {
		c.ready[id] = 0
	}
	for range mostRounds {
		grew := false
		for _, id := range c.nodes {
			if ready := c.time(id, ii); ready > c.ready[id] {
				c.ready[id], grew = ready, true
			}
		}
		if !grew {
			return true
		}
	}
	return false
}

// time returns when a node is ready, given its operands' times. A tree's terms keep theirs.
func (c *recurrence) time(id opgraph.NodeID, ii int) (ready int) {
	arrival := func(arg opgraph.Operand) int {
		if made, isOnCycle := c.ready[arg.Node]; isOnCycle {
			return made - arg.Distance*ii
		}
		return -len(c.Nodes)
	}
	if terms := c.terms[id]; terms != nil {
		for i := range terms {
			terms[i].ready = arrival(terms[i].Operand)
		}
		return earliestFirst(terms, func(a, _ term, _ bool) term { return a }).ready
	}
	for _, arg := range c.Nodes[id].Args {
		if !c.inner[id] {
			ready = max(ready, arrival(arg)+1)
		}
	}
	return ready
}

// earliestFirst reduces terms to one, as Huffman's algorithm does.
func earliestFirst(terms []term, combine func(a, b term, isLast bool) term) term {
	given, made := slices.SortedStableFunc(slices.Values(terms), func(a, b term) int { return a.ready - b.ready }), []term{}
	take := func() (first term) {
		if len(made) == 0 || len(given) > 0 && given[0].ready <= made[0].ready {
			first, given = given[0], given[1:]
		} else {
			first, made = made[0], made[1:]
		}
		return first
	}
	for left := len(terms); left > 1; left-- {
		a, b := take(), take()
		both := combine(a, b, left == 2)
		both.ready = b.ready + 1
		made = append(made, both)
	}
	return take()
}

// rebuild relies on a tree's first term not being negated, so that its whole is not.
func (c *recurrence) rebuild() {
	for _, id := range c.nodes {
		root := c.Nodes[id]
		if c.inner[id] {
			c.release(id)
		} else if len(c.terms[id]) > 2 {
			earliestFirst(c.terms[id], func(a, b term, isLast bool) term {
				op := family(root.Op)
				if a.isNegated != b.isNegated {
					if op = opgraph.Sub; a.isNegated {
						a, b = b, a
					}
				}
				if isLast {
					c.become(id, op, root.Type, a.Operand, b.Operand)
					return term{}
				}
				return term{Operand: c.addOperation(id, op, root.Type, a.Operand, b.Operand), isNegated: a.isNegated}
			})
		}
	}
}
