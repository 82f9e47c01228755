package analysis

import (
	"container/heap"

	"cgramap/opgraph"
)

// distanceSearch finds least total distances by Dijkstra's method, at a cost in proportion to what it visits.
type distanceSearch struct {
	arcs  [][]opgraph.Arc
	least map[opgraph.NodeID]int
}

func newDistanceSearch(arcs [][]opgraph.Arc) *distanceSearch { return &distanceSearch{arcs: arcs} }

func (s *distanceSearch) reset() { s.least = map[opgraph.NodeID]int{} }

// spread visits, nearest first, the nodes that start brings nearer than they have been since the last reset.
// It goes on beyond those for which visit returns true.
func (s *distanceSearch) spread(start opgraph.Arc, visit func(opgraph.Arc) bool) {
	for frontier := (&arcHeap{start}); frontier.Len() > 0; {
		nearest := heap.Pop(frontier).(opgraph.Arc)
		if s.isWithin(nearest) {
			continue
		}
		s.least[nearest.Node] = nearest.Distance
		if visit(nearest) {
			for _, a := range s.arcs[nearest.Node] {
				heap.Push(frontier, opgraph.Arc{Node: a.Node, Distance: nearest.Distance + a.Distance})
			}
		}
	}
}

// isWithin reports whether a's node has been reached at a's distance or less.
func (s *distanceSearch) isWithin(a opgraph.Arc) bool {
	least, reached := s.least[a.Node]
	return reached && least <= a.Distance
}

type arcHeap []opgraph.Arc

func (h *arcHeap) Len() int           { return len(*h) }
func (h *arcHeap) Less(i, j int) bool { return (*h)[i].Distance < (*h)[j].Distance }
func (h *arcHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *arcHeap) Push(a any)         { *h = append(*h, a.(opgraph.Arc)) }

func (h *arcHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
