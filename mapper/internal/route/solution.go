// This file is the result of routing, which the exact model reads and writes too.

package route

import (
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

// Solution is a placement with its routes.
type Solution struct {
	schedule.Placement
	II int32
	// Paths has, by OpID and operand, the route from its source on. A unit's own constant has none.
	Paths [][fabric.NumPorts][]State
}

// Solution returns what the last run left, which later runs do not change.
func (r *Router) Solution() *Solution {
	s := &Solution{Placement: r.Placement, II: r.ii, Paths: make([][fabric.NumPorts][]State, len(r.Ops))}
	s.Time = slices.Clone(s.Time)
	for _, sink := range r.sinks {
		var path []State
		for h := sink.leaf; h != noHop; h = r.hops[h].parent {
			path = append(path, r.hops[h].State)
		}
		slices.Reverse(path)
		if path != nil {
			s.Paths[sink.op][sink.operand] = path
		}
	}
	return s
}

// First returns the first cycle in which an operation starts or a constant sets out.
func (s *Solution) First() int32 {
	first := slices.Min(s.Time)
	for _, paths := range s.Paths {
		for _, path := range paths {
			if path != nil {
				first = min(first, path[0].Time)
			}
		}
	}
	return first
}

// Shift makes everything happen so many cycles later.
func (s *Solution) Shift(cycles int32) {
	for op := range s.Time {
		s.Time[op] += cycles
		for _, path := range s.Paths[op] {
			for i := range path {
				path[i].Time += cycles
			}
		}
	}
}
