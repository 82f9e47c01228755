// This file holds the tables that the Omega test changes in place. They are flat and reused, so that a query seldom allocates.

package poly

import (
	"math"
	"slices"
	"sync"
)

// The columns of a row: the constant, z, then the variables that remain.
const (
	objectiveColumn = 1
	firstColumn     = 2
)

// system is a polyhedron as two flat tables. Of each row's stride cells, the first width are in use.
type system struct {
	zero, rows    []int64
	stride, width int
}

// solver holds the scratch memory of one query.
type solver struct {
	systems []*system // one for each depth of the search
	spare   []int64
	hashes  []uint64
	columns []int
	work    int
}

// solvers only saves allocations: nothing of one query reaches the next.
var solvers = sync.Pool{New: func() any { return new(solver) }}

func (s *solver) spend(work int) {
	if s.work -= work; s.work < 0 {
		panic(failure{ErrTooHard})
	}
}

func (s *solver) at(depth int) *system {
	if depth == len(s.systems) {
		s.systems = append(s.systems, new(system))
	}
	return s.systems[depth]
}

// load fills the first system, with a column for each variable that is in use.
func (s *solver) load(objective Affine, parts []Polyhedron) *system {
	m := s.at(0)
	m.zero, m.rows, m.width = m.zero[:0], m.rows[:0], firstColumn
	s.columns = append(s.columns[:0], 0)
	s.addColumns(m, objective)
	for _, p := range parts {
		s.addColumns(m, p.Zero...)
		s.addColumns(m, p.NonNegative...)
	}
	m.stride = m.width
	for _, p := range parts {
		m.zero = s.addRows(m.zero, m.stride, p.Zero...)
		m.rows = s.addRows(m.rows, m.stride, p.NonNegative...)
	}
	if objective != nil {
		m.rows = s.addRows(m.rows, m.stride, objective)
		row := m.rows[len(m.rows)-m.stride:]
		combine(row, -1, row, 0, row)
		row[objectiveColumn] = 1
	}
	return m
}

func (s *solver) addColumns(m *system, forms ...Affine) {
	for _, a := range forms {
		for len(s.columns) < len(a) {
			s.columns = append(s.columns, 0)
		}
		for v := 1; v < len(a); v++ {
			if a[v] != 0 && s.columns[v] == 0 {
				s.columns[v] = m.width
				m.width++
			}
		}
	}
}

func (s *solver) addRows(table []int64, stride int, forms ...Affine) []int64 {
	at := len(table)
	table = grow(table, len(forms)*stride)
	clear(table[at:])
	for _, a := range forms {
		for v, n := range a {
			if n == math.MinInt64 {
				panic(failure{ErrOverflow})
			}
			if n != 0 {
				table[at+s.columns[v]] = n
			}
		}
		at += stride
	}
	return table
}

// grow lengthens a table by n cells of any content.
func grow(table []int64, n int) []int64 { return slices.Grow(table, n)[:len(table)+n] }

// fork copies the system at a depth to the next.
func (s *solver) fork(depth int) *system {
	m, next := s.at(depth), s.at(depth+1)
	s.spend(len(m.rows))
	*next = system{next.zero[:0], append(next.rows[:0], m.rows...), m.stride, m.width}
	return next
}

// subtract takes from each row the form times the sign times the row's coefficient in a column.
func (m *system) subtract(column int, sign int64, form []int64) {
	for _, table := range [...][]int64{m.zero, m.rows} {
		for at := 0; at < len(table); at += m.stride {
			if row := table[at : at+m.width]; row[column] != 0 {
				combine(row, 1, row, -sign*row[column], form)
			}
		}
	}
}

// dropColumn moves the last column into the place of one that is no longer needed.
func (m *system) dropColumn(column int) {
	m.width--
	for _, table := range [...][]int64{m.zero, m.rows} {
		for at := 0; at < len(table); at += m.stride {
			table[at+column] = table[at+m.width]
		}
	}
}

// dropRows removes the inequalities that use a column.
func (m *system) dropRows(column int) {
	for at := len(m.rows) - m.stride; at >= 0; at -= m.stride {
		if m.rows[at+column] != 0 {
			last := len(m.rows) - m.stride
			copy(m.rows[at:], m.rows[last:])
			m.rows = m.rows[:last]
		}
	}
}
