// A DOT file often lacks the order edges of its memory dependences, and overlapping its iterations would then change
// the result. This file adds edges for pairs of accesses, and finds by a run the pairs that meet on given data.

package opgraph

import (
	"cmp"
	"slices"
)

// OrderCollisions runs g on a copy of l's memory. Wherever two nodes touch the same element, one of them
// storing, and no path of edges orders them, it adds an order edge to g. It returns those edges.
// They keep g's meaning, and make it independent of the schedule for this launch's data.
// After [Graph.OrderAccesses], it adds any only where an address wraps around its array.
func (g *Graph) OrderCollisions(l Launch) ([]Order, error) {
	if l.Memory != nil {
		l.Memory = l.Memory.Clone()
	}
	e, err := newEvaluator(g, l)
	if err != nil {
		return nil, err
	}
	return g.orderPairs(e.findCollisions(), e.order), nil
}

// orderPairs adds and returns the edges with which the second access of each pair waits for the first, within their distance.
// It reverses order, which is topological.
func (g *Graph) orderPairs(distances map[[2]NodeID]int, order []NodeID) []Order {
	// Every collision involves a store, so searching from the stores alone is enough: forwards
	// for the accesses that follow one, and backwards for the loads that precede one.
	followers, readers := make([][]arc, len(g.Nodes)), make([][]arc, len(g.Nodes))
	for pair, distance := range distances {
		if from, to := pair[0], pair[1]; g.Nodes[from].Op == Store {
			followers[from] = append(followers[from], arc{to, distance})
		} else {
			readers[to] = append(readers[to], arc{from, distance})
		}
	}
	known := len(g.Orders)
	g.Orders = append(g.Orders, g.missingPaths(g.successors(), followers, order)...)
	slices.Reverse(order)
	for _, o := range g.missingPaths(g.predecessors(), readers, order) {
		g.Orders = append(g.Orders, Order{o.To, o.From, o.Distance})
	}
	return slices.Clone(g.Orders[known:])
}

// missingPaths returns edges with which arcs lead from each node to those that it needs to reach, within their
// distances. The arcs of distance 0 follow the given order. Short edges are tried first, as they make longer ones needless.
func (g *Graph) missingPaths(arcs, needed [][]arc, order []NodeID) (missing []Order) {
	position := make([]int, len(order))
	for i, id := range order {
		position[id] = i
	}
	search := newDistanceSearch(arcs)
	for _, from := range slices.Backward(order) {
		targets := needed[from]
		if len(targets) == 0 {
			continue
		}
		slices.SortFunc(targets, func(a, b arc) int {
			return cmp.Or(a.distance-b.distance, position[a.node]-position[b.node])
		})
		last := targets[len(targets)-1]
		passesOn := func(a arc) bool {
			mayLeadToTarget := a.distance < last.distance || (a.distance == last.distance && position[a.node] < position[last.node])
			return mayLeadToTarget && !g.Nodes[a.node].IsImmediate()
		}
		search.reset()
		search.spread(arc{from, 0}, passesOn)
		for _, target := range targets {
			if !search.isWithin(target) {
				missing, arcs[from] = append(missing, Order{from, target.node, target.distance}), append(arcs[from], target)
				search.spread(target, passesOn)
			}
		}
	}
	return missing
}

// findCollisions runs the launch. It returns the least distance for each access and another that must wait for it.
func (e *evaluator) findCollisions() map[[2]NodeID]int {
	type element struct {
		store      NodeID
		storedIn   int            // the iteration, or -1
		loadsSince map[NodeID]int // the latest iteration of each
	}
	elements := map[int]*element{}
	least := map[[2]NodeID]int{}
	follow := func(earlier NodeID, iteration int, later NodeID) {
		pair, distance := [2]NodeID{earlier, later}, min(e.iteration-iteration, maxOrderDistance)
		if old, seen := least[pair]; earlier != later && (!seen || distance < old) {
			least[pair] = distance
		}
	}
	mayCollide := make([]bool, len(e.graph.Nodes))
	for _, id := range e.graph.orderedAccesses() {
		mayCollide[id] = true
	}
	e.onAccess = func(id NodeID, word int) {
		if !mayCollide[id] {
			return
		}
		history := elements[word]
		if history == nil {
			history = &element{storedIn: -1, loadsSince: map[NodeID]int{}}
			elements[word] = history
		}
		if history.storedIn >= 0 {
			follow(history.store, history.storedIn, id)
		}
		if e.graph.Nodes[id].Op == Load {
			history.loadsSince[id] = e.iteration
			return
		}
		for load, iteration := range history.loadsSince {
			follow(load, iteration, id)
		}
		*history = element{id, e.iteration, map[NodeID]int{}}
	}
	for e.running() {
		e.runIteration()
	}
	return least
}
