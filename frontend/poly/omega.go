// This file is Pugh's Omega test, extended to minimise. An objective is a further variable z with the row z >= objective.
// It is never eliminated, so the rows that remain at the end give its least value. A test of emptiness has no such row.
//
// Equalities go first, by unimodular changes of variables and substitution. Then each variable goes by Fourier-Motzkin elimination,
// which is exact if all its lower or all its upper bounds have a unit coefficient. Otherwise the answer lies between those of the
// real and the dark shadow, and where they differ, the planes that the dark shadow misses are searched one by one (omega_search.go).

package poly

import "math"

// The results of a search that are not numbers.
const (
	noPoint = math.MaxInt64
	noLeast = math.MinInt64
)

// fullWork limits an exact query, in about the coefficients that it visits.
const fullWork = 50_000_000

// minimise returns the least value of objective in the intersection of the parts, noPoint or noLeast.
// With a nil objective it returns one of the last two.
func minimise(objective Affine, parts ...Polyhedron) int64 {
	s := solvers.Get().(*solver)
	defer solvers.Put(s)
	s.work = fullWork
	s.load(objective, parts)
	return s.solve(0)
}

// asObjective keeps the form 0 from being nil, which minimise takes for no objective.
func asObjective(a Affine) Affine {
	if len(a) == 0 {
		return Constant(0)
	}
	return a
}

// solve minimises z in the system at a depth, which it uses up.
func (s *solver) solve(depth int) int64 {
	m := s.at(depth)
	for {
		if !s.removeEqualities(m) || !s.tidy(m) {
			return noPoint
		}
		if len(m.zero) > 0 {
			continue
		}
		column, exact := m.choose()
		switch {
		case column == 0 && len(m.rows) == 0:
			return noLeast
		case column == 0: // tidy has left one row, z + constant >= 0
			if m.rows[0] == -noPoint {
				panic(failure{ErrOverflow})
			}
			return -m.rows[0]
		case !exact:
			return s.branch(depth, column)
		}
		s.eliminate(m, column, false)
	}
}

// removeEqualities solves each equality for a variable. It returns false if one has no integer solution.
func (s *solver) removeEqualities(m *system) bool {
	for len(m.zero) > 0 {
		last := len(m.zero) - m.stride
		row := m.zero[last : last+m.width]
		s.spend(len(m.zero) + len(m.rows))
		g := content(row[firstColumn:])
		if g == 0 && row[0] != 0 || g > 1 && row[0]%g != 0 {
			return false
		}
		if g == 0 {
			m.zero = m.zero[:last]
			continue
		}
		if g > 1 {
			divide(row, g)
		}
		pivot := 0
		for c := firstColumn; c < m.width; c++ {
			if row[c] != 0 && (pivot == 0 || abs(row[c]) < abs(row[pivot])) {
				pivot = c
			}
		}
		if abs(row[pivot]) == 1 {
			m.zero = m.zero[:last]
			m.subtract(pivot, row[pivot], row)
			m.dropColumn(pivot)
			continue
		}
		// A step of Euclid's algorithm on the columns leaves the other coefficients at most half the pivot.
		s.spare = append(s.spare[:0], row...)
		size := abs(row[pivot])
		for c, n := range s.spare {
			s.spare[c] = FloorDiv(Add(n, size/2), size)
		}
		s.spare[pivot] = 0
		m.subtract(pivot, row[pivot]/size, s.spare)
	}
	return true
}

// tidy tightens the inequalities, keeps the strongest of parallel ones, and finds equalities among opposite ones.
// It returns false on a contradiction.
func (s *solver) tidy(m *system) bool {
	s.hashes = s.hashes[:0]
	kept := 0
rows:
	for at := 0; at < len(m.rows); at += m.stride {
		row := m.rows[at : at+m.width]
		switch g := content(row[1:]); {
		case g == 0 && row[0] < 0:
			return false
		case g == 0:
			continue
		case g > 1:
			divide(row, g)
		}
		s.spend(m.width + len(s.hashes)/2)
		var hash uint64 // linear, so that opposite rows have opposite hashes
		for _, n := range row[1:] {
			hash = (hash + uint64(n)) * 0x9e3779b97f4a7c15
		}
		var twin []int64
		for i, h := range s.hashes {
			if h != hash && h != -hash {
				continue
			}
			other := m.rows[i*m.stride:][:m.width]
			if Affine(row).parallel(1, other) {
				if other[0] <= row[0] {
					continue rows
				}
				twin = other
			} else if Affine(row).parallel(-1, other) {
				if row[0] < -other[0] {
					return false
				}
				if row[0] == -other[0] {
					m.zero = append(m.zero, m.rows[at:at+m.stride]...)
				}
			}
		}
		if twin != nil {
			twin[0] = row[0]
			continue
		}
		copy(m.rows[kept:], row)
		kept += m.stride
		s.hashes = append(s.hashes, hash)
	}
	m.rows = m.rows[:kept]
	return true
}

// choose returns the column to eliminate next, or 0 if none is left. It prefers an exact elimination, then one that adds few rows.
// On the way it drops the variables that are bounded on one side only, with their rows.
func (m *system) choose() (best int, exact bool) {
	least := 0
	for c := firstColumn; c < m.width; c++ {
		var lower, upper int
		var highest, lowest int64
		for at := c; at < len(m.rows); at += m.stride {
			if n := m.rows[at]; n > 0 {
				lower, highest = lower+1, max(highest, n)
			} else if n < 0 {
				upper, lowest = upper+1, min(lowest, n)
			}
		}
		if lower == 0 || upper == 0 {
			m.dropRows(c)
			m.dropColumn(c)
			if c--; lower+upper > 0 { // the counts so far are out of date
				c, best, exact = firstColumn-1, 0, false
			}
			continue
		}
		growth, isExact := lower*upper-lower-upper, highest == 1 || lowest == -1
		if best == 0 || isExact && !exact || isExact == exact && growth < least {
			best, exact, least = c, isExact, growth
		}
	}
	return best, exact
}

// eliminate replaces a system by its real shadow along a column, or by its dark shadow: the part above which an integer must lie.
func (s *solver) eliminate(m *system, column int, dark bool) {
	end := len(m.rows)
	for low := 0; low < end; low += m.stride {
		a := m.rows[low+column]
		for high := 0; a > 0 && high < end; high += m.stride {
			b := -m.rows[high+column]
			if b <= 0 {
				continue
			}
			s.spend(4 * m.stride)
			m.rows = grow(m.rows, m.stride)
			row := m.rows[len(m.rows)-m.stride:][:m.width]
			combine(row, b, m.rows[low:], a, m.rows[high:])
			if dark {
				row[0] = Add(row[0], -Mul(a-1, b-1))
			}
		}
	}
	m.dropRows(column)
	m.dropColumn(column)
}
