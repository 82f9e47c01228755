// A DOT file often lacks the order edges of its memory dependences, and overlapping its iterations would then change
// the result. This file adds edges for pairs of accesses, and finds by a run the pairs that meet on given data.

package analysis

import (
	"cmp"
	"slices"

	"cgramap/opgraph"
)

// OrderCollisions runs g on a copy of l's memory. Wherever two nodes touch the same element, one of them
// storing, and no path of edges orders them, it adds an order edge to g. It returns those edges.
// They keep g's meaning, and make it independent of the schedule for this launch's data.
// After [OrderAccesses], it adds any only where an address wraps around its array.
func OrderCollisions(g *opgraph.Graph, l opgraph.Launch) ([]opgraph.Order, error) {
	if l.Memory != nil {
		l.Memory = l.Memory.Clone()
	}
	order, err := g.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	distances, err := findCollisions(g, l)
	if err != nil {
		return nil, err
	}
	return orderPairs(g, distances, order), nil
}

// orderPairs adds and returns the edges with which the second access of each pair waits for the first, within their distance.
// It reverses order, which is topological.
func orderPairs(g *opgraph.Graph, distances map[[2]opgraph.NodeID]int, order []opgraph.NodeID) []opgraph.Order {
	// Every collision involves a store, so searching from the stores alone is enough: forwards
	// for the accesses that follow one, and backwards for the loads that precede one.
	followers, readers := make([][]opgraph.Arc, len(g.Nodes)), make([][]opgraph.Arc, len(g.Nodes))
	for pair, distance := range distances {
		if from, to := pair[0], pair[1]; g.Nodes[from].Op.Stores() {
			followers[from] = append(followers[from], opgraph.Arc{Node: to, Distance: distance})
		} else {
			readers[to] = append(readers[to], opgraph.Arc{Node: from, Distance: distance})
		}
	}
	known := len(g.Orders)
	g.Orders = append(g.Orders, missingPaths(g, g.Successors(), followers, order)...)
	slices.Reverse(order)
	for _, o := range missingPaths(g, g.Predecessors(), readers, order) {
		g.Orders = append(g.Orders, opgraph.Order{From: o.To, To: o.From, Distance: o.Distance})
	}
	return slices.Clone(g.Orders[known:])
}

// missingPaths returns edges with which arcs lead from each node to those that it needs to reach, within their
// distances. The arcs of distance 0 follow the given order. Short edges are tried first, as they make longer ones needless.
func missingPaths(g *opgraph.Graph, arcs, needed [][]opgraph.Arc, order []opgraph.NodeID) (missing []opgraph.Order) {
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
		slices.SortFunc(targets, func(a, b opgraph.Arc) int {
			return cmp.Or(a.Distance-b.Distance, position[a.Node]-position[b.Node])
		})
		last := targets[len(targets)-1]
		passesOn := func(a opgraph.Arc) bool {
			mayLeadToTarget := a.Distance < last.Distance || (a.Distance == last.Distance && position[a.Node] < position[last.Node])
			return mayLeadToTarget && !g.Nodes[a.Node].IsImmediate()
		}
		search.reset()
		search.spread(opgraph.Arc{Node: from, Distance: 0}, passesOn)
		for _, target := range targets {
			if !search.isWithin(target) {
				missing, arcs[from] = append(missing, opgraph.Order{From: from, To: target.Node, Distance: target.Distance}), append(arcs[from], target)
				search.spread(target, passesOn)
			}
		}
	}
	return missing
}

// findCollisions runs the launch. It returns the least distance for each access and another that must wait for it.
func findCollisions(g *opgraph.Graph, l opgraph.Launch) (map[[2]opgraph.NodeID]int, error) {
	type element struct {
		store      opgraph.NodeID
		storedIn   int                    // the iteration, or -1
		loadsSince map[opgraph.NodeID]int // the latest iteration of each
	}
	elements := map[int]*element{}
	least := map[[2]opgraph.NodeID]int{}
	follow := func(earlier, later opgraph.NodeID, iterations int) {
		pair, distance := [2]opgraph.NodeID{earlier, later}, min(iterations, opgraph.MaxOrderDistance)
		if old, seen := least[pair]; earlier != later && (!seen || distance < old) {
			least[pair] = distance
		}
	}
	mayCollide := make([]bool, len(g.Nodes))
	for _, id := range orderedAccesses(g) {
		mayCollide[id] = true
	}
	err := g.TraceAccesses(l, func(now int, id opgraph.NodeID, word int) {
		if !mayCollide[id] {
			return
		}
		history := elements[word]
		if history == nil {
			history = &element{storedIn: -1, loadsSince: map[opgraph.NodeID]int{}}
			elements[word] = history
		}
		if history.storedIn >= 0 {
			follow(history.store, id, now-history.storedIn)
		}
		if g.Nodes[id].Op.Loads() {
			history.loadsSince[id] = now
			return
		}
		for load, iteration := range history.loadsSince {
			follow(load, id, now-iteration)
		}
		*history = element{id, now, map[opgraph.NodeID]int{}}
	})
	return least, err
}
