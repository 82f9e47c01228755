// Package solver holds a 0-1 model in one form, writes it as clauses or as linear constraints,
// and runs solvers on it. Every constraint says that at least so many of some literals are true.
//
// This package may change in any release.
package solver

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"iter"
)

// Lit is a variable, numbered from 1, or the negative of one.
type Lit int32

// Model is a set of constraints, and perhaps something to minimise.
type Model struct {
	Vars      int
	Objective []Lit // variables, of which the fewest should be true
	lits      []Lit
	rows      []row
}

type row struct{ end, least int32 }

// Var adds a variable.
func (m *Model) Var() Lit {
	m.Vars++
	return Lit(m.Vars)
}

// Clause requires one of the literals. A constraint may name a variable only once.
func (m *Model) Clause(lits ...Lit) {
	if len(lits) == 0 { // no format has an empty constraint
		contradiction := m.Var()
		m.Clause(-contradiction)
		lits = []Lit{contradiction}
	}
	m.lits = append(m.lits, lits...)
	m.rows = append(m.rows, row{int32(len(m.lits)), 1})
}

// AtMost allows only so many of the literals.
func (m *Model) AtMost(most int, lits []Lit) {
	switch {
	case most < 0:
		m.Clause()
	case most < len(lits):
		for _, lit := range lits {
			m.lits = append(m.lits, -lit)
		}
		m.rows = append(m.rows, row{int32(len(m.lits)), int32(len(lits) - most)})
	}
}

// row returns a constraint's literals, and how many of them must be true.
func (m *Model) row(i int) ([]Lit, int) {
	var start int32
	if i > 0 {
		start = m.rows[i-1].end
	}
	return m.lits[start:m.rows[i].end], int(m.rows[i].least)
}

func (m *Model) each() iter.Seq2[[]Lit, int] {
	return func(yield func([]Lit, int) bool) {
		for i := range m.rows {
			if !yield(m.row(i)) {
				return
			}
		}
	}
}

// fingerprint goes into every written model, and so comes back in its solutions.
func (m *Model) fingerprint() uint32 {
	hash := fnv.New32a()
	var bytes []byte
	for lits, least := range m.each() {
		bytes = binary.LittleEndian.AppendUint32(bytes[:0], uint32(least))
		for _, lit := range lits {
			bytes = binary.LittleEndian.AppendUint32(bytes, uint32(lit))
		}
		_, _ = hash.Write(bytes) // a hash cannot fail
	}
	return hash.Sum32()
}

// Values gives each variable its value. Index 0 is not used.
type Values []bool

// Has reports whether a literal is true. The literal 0 is false.
func (v Values) Has(lit Lit) bool { return lit > 0 && v[lit] || lit < 0 && !v[-lit] }

// Count returns how many of the literals are true.
func (v Values) Count(lits []Lit) int {
	count := 0
	for _, lit := range lits {
		if v.Has(lit) {
			count++
		}
	}
	return count
}

func (m *Model) check(v Values) error {
	number := 0
	for lits, least := range m.each() {
		number++
		if v.Count(lits) < least {
			return fmt.Errorf("it breaks constraint %d of the model", number)
		}
	}
	return nil
}
