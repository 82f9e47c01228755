// This file is the Omega test's search, for a system in which no elimination is exact. It solves the real and the dark shadow.
// If they disagree, a test of emptiness tries each plane that the dark shadow misses, and a minimum is found by bisection.

package poly

import "math"

// branch solves a system in which no variable can be eliminated exactly.
func (s *solver) branch(depth, column int) int64 {
	s.eliminate(s.fork(depth), column, false)
	floor := s.solve(depth + 1)
	if floor == noPoint {
		return noPoint
	}
	s.eliminate(s.fork(depth), column, true)
	best := s.solve(depth + 1)
	if best == floor {
		return best
	}
	if s.at(depth).hasObjective() {
		return s.bisect(depth, floor, best)
	}
	m := s.at(depth)
	for _, slab := range s.slabs(m, column) {
		for offset := int64(0); offset < slab.planes; offset++ {
			next := s.fork(depth)
			next.zero = append(next.zero, m.rows[slab.at:slab.at+m.stride]...)
			next.zero[0] = Add(next.zero[0], -offset)
			if s.solve(depth+1) != noPoint {
				return noLeast
			}
		}
	}
	return noPoint
}

func (m *system) hasObjective() bool {
	for at := objectiveColumn; at < len(m.rows); at += m.stride {
		if m.rows[at] != 0 {
			return true
		}
	}
	return false
}

// bisect finds the least z, which is known to lie from low to high, by tests of emptiness.
func (s *solver) bisect(depth int, low, high int64) int64 {
	reaches := func(z int64) bool {
		m := s.fork(depth)
		for at := 0; at < len(m.rows); at += m.stride {
			if row := m.rows[at:]; z == noPoint && row[objectiveColumn] != 0 {
				clear(row[:m.width])
			} else {
				row[0], row[objectiveColumn] = Add(row[0], Mul(z, row[objectiveColumn])), 0
			}
		}
		return s.solve(depth+1) != noPoint
	}
	if high == noPoint && !reaches(noPoint) {
		return noPoint
	}
	if low == noLeast { // a polyhedron with an integer point has others along each of its rays
		return noLeast
	}
	for step := int64(1); low < high; step = Mul(step, 2) {
		middle := Add(low, step-1)
		if high != noPoint {
			middle = min(middle, low+Add(high, -low)/2)
		}
		if reaches(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// slab is the planes on which the row at an offset has the values 0 to planes-1.
type slab struct {
	at     int
	planes int64
}

// slabs returns few planes that hold all points outside the dark shadow: those next to the column's bounds on one side,
// or all those between two opposite rows.
func (s *solver) slabs(m *system, column int) []slab {
	var best []slab
	least := int64(math.MaxInt64)
	for _, sign := range [...]int64{1, -1} {
		var steepest, total int64
		for at := column; at < len(m.rows); at += m.stride {
			steepest = max(steepest, -sign*m.rows[at])
		}
		var side []slab
		for at := 0; at < len(m.rows); at += m.stride {
			if a := sign * m.rows[at+column]; a > 1 {
				planes := a + FloorDiv(-a, steepest)
				side, total = append(side, slab{at, planes}), Add(total, planes)
			}
		}
		if total < least {
			best, least = side, total
		}
	}
	s.spend(len(m.rows) * len(m.rows) / m.stride / 4)
	for at := 0; at < len(m.rows); at += m.stride {
		for other := 0; other < at; other += m.stride {
			if Affine(m.rows[at:at+m.width]).parallel(-1, m.rows[other:other+m.width]) {
				if gap := Add(m.rows[at], m.rows[other]); gap < least {
					best, least = []slab{{at, gap + 1}}, gap
				}
			}
		}
	}
	return best
}
