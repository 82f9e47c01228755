// This file writes models. In the linear formats variable n is xn, and one more variable, which
// comes last and must be 1, has the fingerprint in its name. A solution that lacks it is another's, or cut short.

package solver

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
)

// Format is a kind of model file.
type Format uint8

// The formats.
const (
	CNF Format = iota // DIMACS
	LP                // CPLEX's
	MPS               // free MPS
)

const sealPrefix = "seal"

func (m *Model) seal() string { return fmt.Sprintf("%s%08x", sealPrefix, m.fingerprint()) }

// Write writes m, and returns its size in that format. CNF has no place for the objective.
func (m *Model) Write(w io.Writer, format Format) (variables, constraints int, err error) {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	switch format {
	case CNF:
		m = m.clauses()
		m.writeDIMACS(out)
	case LP:
		m.writeLP(out)
	case MPS:
		m.writeMPS(out)
	}
	return m.Vars, len(m.rows), out.Flush()
}

func (m *Model) text(format Format) []byte {
	var text bytes.Buffer
	_, _, _ = m.Write(&text, format) // a buffer takes all
	return text.Bytes()
}

func (m *Model) writeDIMACS(out *bufio.Writer) {
	fmt.Fprintf(out, "p cnf %d %d\n", m.Vars, len(m.rows))
	var line []byte
	for lits := range m.each() {
		line = line[:0]
		for _, lit := range lits {
			line = append(strconv.AppendInt(line, int64(lit), 10), ' ')
		}
		_, _ = out.Write(append(line, '0', '\n'))
	}
}

// bound returns a constraint's right-hand side once each negative literal is written as 1 - x.
func bound(lits []Lit, least int) int {
	for _, lit := range lits {
		if lit < 0 {
			least--
		}
	}
	return least
}

// writeTerms breaks lines, since readers of the LP format limit their length.
func writeTerms(out *bufio.Writer, lits []Lit) {
	const termsInALine = 16
	for i, lit := range lits {
		if i > 0 && i%termsInALine == 0 {
			fmt.Fprint(out, "\n ")
		}
		if lit > 0 {
			fmt.Fprintf(out, " + x%d", lit)
		} else {
			fmt.Fprintf(out, " - x%d", -lit)
		}
	}
}

func (m *Model) writeLP(out *bufio.Writer) {
	fmt.Fprint(out, "Minimize\n cost:")
	writeTerms(out, m.Objective)
	if len(m.Objective) == 0 {
		fmt.Fprint(out, " 0 x1")
	}
	fmt.Fprint(out, "\nSubject To\n")
	number := 0
	for lits, least := range m.each() {
		number++
		fmt.Fprintf(out, " c%d:", number)
		writeTerms(out, lits)
		fmt.Fprintf(out, " >= %d\n", bound(lits, least))
	}
	seal := m.seal()
	fmt.Fprintf(out, " last: + %s >= 1\nBinary\n", seal)
	for v, entries := range m.columns() {
		if len(entries) > 0 {
			fmt.Fprintf(out, " x%d\n", v)
		}
	}
	fmt.Fprintf(out, " %s\nEnd\n", seal)
}

// columns lists, for each variable, the constraints that it is in, negated where it is.
// The objective has the number after the last constraint.
func (m *Model) columns() [][]int32 {
	columns := make([][]int32, m.Vars+1)
	var number int32
	add := func(lits []Lit) {
		number++
		for _, lit := range lits {
			if lit > 0 {
				columns[lit] = append(columns[lit], number)
			} else {
				columns[-lit] = append(columns[-lit], -number)
			}
		}
	}
	for lits := range m.each() {
		add(lits)
	}
	add(m.Objective)
	return columns
}

func (m *Model) writeMPS(out *bufio.Writer) {
	objective, seal, columns := len(m.rows)+1, m.seal(), m.columns()
	fmt.Fprintf(out, "NAME mapping FREE\nROWS\n N c%d\n", objective)
	for number := range len(m.rows) {
		fmt.Fprintf(out, " G c%d\n", number+1)
	}
	fmt.Fprint(out, " G last\nCOLUMNS\n first 'MARKER' 'INTORG'\n")
	for v, entries := range columns {
		for _, number := range entries {
			fmt.Fprintf(out, " x%d c%d %d\n", v, max(number, -number), number/max(number, -number))
		}
	}
	fmt.Fprintf(out, " %s last 1\n final 'MARKER' 'INTEND'\nRHS\n", seal)
	number := 0
	for lits, least := range m.each() {
		number++
		if bound(lits, least) != 0 {
			fmt.Fprintf(out, " rhs c%d %d\n", number, bound(lits, least))
		}
	}
	fmt.Fprint(out, " rhs last 1\nBOUNDS\n")
	for v, entries := range columns {
		if len(entries) > 0 {
			fmt.Fprintf(out, " UP bound x%d 1\n", v)
		}
	}
	fmt.Fprintf(out, " UP bound %s 1\nENDATA\n", seal)
}
