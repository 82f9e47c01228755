// This file finds least delays and remaining costs to a set of nodes. It runs once for each target, so
// it keeps the arcs in one compact block, and searches only the first of registers that are alike.

package fabric

import "slices"

// measure is what a search minimises.
type measure uint8

const (
	byDelay measure = iota
	byCost
)

type backArc struct {
	from   Node
	length [2]int16 // by measure
}

type spreader struct {
	arcs   []backArc
	starts []int32 // of each node's arcs
	twins  []Node  // registers with the same inputs and readers as the node before them
	queue  []Node
	least  []int16
}

func (f *Fabric) newSpreader() *spreader {
	s := &spreader{starts: make([]int32, 1, len(f.Nodes)+1), least: make([]int16, len(f.Nodes))}
	isTwin := make([]bool, len(f.Nodes))
	for n := 1; n < len(f.Nodes); n++ {
		if f.Nodes[n].Holds && f.Nodes[n-1].Holds {
			a, b := &f.Machine.Resources[f.Nodes[n-1].Resource], &f.Machine.Resources[f.Nodes[n].Resource]
			isTwin[n] = slices.Equal(a.Inputs, b.Inputs) && slices.Equal(a.Readers, b.Readers)
			if isTwin[n] {
				s.twins = append(s.twins, Node(n))
			}
		}
	}
	for n := range Node(len(f.Nodes)) {
		for _, arc := range f.Nodes[n].In {
			if arc.Node != n && !isTwin[n] && !isTwin[arc.Node] {
				s.arcs = append(s.arcs, backArc{arc.Node, [2]int16{int16(arc.Delay), int16(arcCost(f.Nodes[n].Cost, arc.Delay))}})
			}
		}
		s.starts = append(s.starts, int32(len(s.arcs)))
	}
	return s
}

// DelaysTo returns the least delay from each node to any of some ports' inputs.
func (f *Fabric) DelaysTo(inputs []Node) []int16 {
	return slices.Clone(f.spreader.spread(inputs, byDelay))
}

// spread relaxes arcs first in, first out, which is near linear because the lengths are few and small.
// The next call overwrites what it returns.
func (s *spreader) spread(ends []Node, by measure) []int16 {
	least := s.least
	for n := range least {
		least[n] = Unreachable
	}
	for _, n := range ends {
		least[n] = 0
	}
	queue := append(s.queue[:0], ends...)
	for i := 0; i < len(queue); i++ {
		here := least[queue[i]]
		for _, arc := range s.arcs[s.starts[queue[i]]:s.starts[queue[i]+1]] {
			if through := here + arc.length[by&1]; through < least[arc.from] {
				least[arc.from], queue = through, append(queue, arc.from)
			}
		}
	}
	for _, n := range s.twins {
		least[n] = least[n-1]
	}
	s.queue = queue
	return least
}

// arcCost is what an arc adds to the remaining cost. It is positive, so that this falls along a cheapest path.
func arcCost(cost, delay int32) int32 { return max(1, cost-WaitCost*delay) }
