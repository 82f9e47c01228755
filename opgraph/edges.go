package opgraph

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// Arc is a data or order edge, seen from one of its ends.
type Arc struct {
	Node     NodeID // the other end
	Distance int
}

// Predecessors lists, for each node, the data edges and then the order edges that enter it.
func (g *Graph) Predecessors() [][]Arc {
	total := 0
	for id := range g.Nodes {
		total += len(g.Nodes[id].Args)
	}
	pool := make([]Arc, 0, total)
	before := make([][]Arc, len(g.Nodes))
	for id := range g.Nodes {
		start := len(pool)
		for _, arg := range g.Nodes[id].Args {
			pool = append(pool, Arc{arg.Node, arg.Distance})
		}
		before[id] = slices.Clip(pool[start:])
	}
	for _, o := range g.Orders {
		before[o.To] = append(before[o.To], Arc{o.From, o.Distance})
	}
	return before
}

// Successors lists, for each node, the data and order edges that leave it.
func (g *Graph) Successors() [][]Arc {
	after := make([][]Arc, len(g.Nodes))
	for to, arcs := range g.Predecessors() {
		for _, a := range arcs {
			after[a.Node] = append(after[a.Node], Arc{NodeID(to), a.Distance})
		}
	}
	return after
}

// TopologicalOrder returns the order in which an iteration runs its nodes: that of g.Nodes,
// except that whatever a node waits for, over data and order edges of distance 0, is moved
// ahead of it. A cycle of such edges is an error.
func (g *Graph) TopologicalOrder() ([]NodeID, error) {
	const unseen, open, done = 0, 1, 2
	waitsFor := g.Predecessors()
	state := make([]uint8, len(g.Nodes))
	order := make([]NodeID, 0, len(g.Nodes))
	var path []NodeID
	for root := range NodeID(len(g.Nodes)) {
		if state[root] == unseen {
			path = append(path, root)
		}
		for len(path) > 0 {
			id := path[len(path)-1]
			state[id] = open
			if len(waitsFor[id]) == 0 {
				state[id] = done
				order = append(order, id)
				path = path[:len(path)-1]
				continue
			}
			next := waitsFor[id][0]
			waitsFor[id] = waitsFor[id][1:]
			switch {
			case next.Distance > 0:
			case state[next.Node] == open:
				return nil, g.errorOfCycle(path[slices.Index(path, next.Node):])
			case state[next.Node] == unseen:
				path = append(path, next.Node)
			}
		}
	}
	return order, nil
}

// errorOfCycle describes a cycle in which each node waits for the next.
func (g *Graph) errorOfCycle(cycle []NodeID) error {
	const mostShown = 8
	names := []string{g.Nodes[cycle[0]].Name}
	for _, id := range slices.Backward(cycle) {
		if len(names) > mostShown {
			names = append(names, fmt.Sprintf("... (%d nodes)", len(cycle)))
			break
		}
		names = append(names, g.Nodes[id].Name)
	}
	return cycleError{g.errorAt(cycle[0], "it lies on a cycle of distance 0: %s", strings.Join(names, " -> "))}
}

// SortTopologically renumbers the nodes in the order in which an iteration runs them.
func (g *Graph) SortTopologically() error {
	order, err := g.TopologicalOrder()
	if err != nil {
		return err
	}
	sorted, newID := make([]Node, len(order)), make([]NodeID, len(order))
	for position, id := range order {
		sorted[position], newID[id] = g.Nodes[id], NodeID(position)
	}
	g.Nodes = sorted
	g.renumber(newID)
	return nil
}

// Reachable marks the roots and the nodes to which arcs lead from them.
func Reachable(arcs [][]Arc, roots []NodeID) []bool {
	reached := make([]bool, len(arcs))
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if id := pending[0]; !reached[id] {
			reached[id] = true
			for _, a := range arcs[id] {
				pending = append(pending, a.Node)
			}
		}
	}
	return reached
}

// StrongComponents labels each node with the least index in its strongly connected component.
func StrongComponents(successors [][]NodeID) []int {
	component := make([]int, len(successors))
	directed := simple.NewDirectedGraph()
	for from, targets := range successors {
		component[from] = from
		for _, to := range targets {
			if int(to) != from {
				directed.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
			}
		}
	}
	for _, members := range topo.TarjanSCC(directed) {
		least := members[0].ID()
		for _, member := range members {
			least = min(least, member.ID())
		}
		for _, member := range members {
			component[member.ID()] = int(least)
		}
	}
	return component
}
