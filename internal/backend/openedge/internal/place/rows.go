// This file writes a loop out as a prologue, a steady state and epilogues, since the chip predicates nothing.
//
// A row is II instructions, in which each iteration under way runs one stage. The branch ends its row, and decides whether
// the iteration after its own is real. Younger ones may have begun by then, with operations that change nothing that matters.
// Where the trip count is not known, each row of the prologue that has the branch gets an epilogue of its own, which joins the last one.

package place

import (
	"slices"

	"cgramap/arch/openedge"
)

// Row is a sequence of instructions without a branch in the middle. Only the steady state, which has all II, keeps any that is empty.
type Row struct {
	Instructions [][]Item
	// Next and Taken are indices of rows, or Done. They differ only if the row ends with the block's branch.
	Next, Taken int
	Iterates    bool // one iteration becomes certain in it
}

// Done follows a block's last row.
const Done = -1

// stages is the range of stages in which a row has real iterations.
type stages struct{ youngest, oldest int }

// Rows returns a block's code, which starts at the first row. A straight block has one.
func (s *Schedule) Rows() (rows []Row) {
	if !s.IsLoop {
		return []Row{{Instructions: withoutEmpty(s.instructionsOf(stages{}, true)), Next: Done, Taken: Done, Iterates: true}}
	}
	last, deciding := 0, 0
	for _, item := range s.Items {
		if item.Op != nil {
			last = item.Time / s.II
		}
		if item.Op == &s.Ops[s.Branch] {
			deciding = last
		}
	}
	var known []stages
	var rowOf func(at stages) int
	rowOf = func(at stages) int {
		at.oldest = min(at.oldest, last)
		if i := slices.Index(known, at); i >= 0 || at.youngest > last {
			return i
		}
		i, iterates := len(rows), at.youngest == 0 && at.oldest >= deciding
		mayEnd := iterates && (at.oldest == last || at.oldest-deciding+1 >= s.LeastTrips)
		known, rows = append(known, at), append(rows, Row{Instructions: s.instructionsOf(at, mayEnd), Iterates: iterates})
		taken := rowOf(stages{at.youngest + bit(at.youngest > 0), at.oldest + 1})
		next := taken
		if mayEnd {
			next = rowOf(stages{deciding + 1, at.oldest + 1})
		}
		if rows[i].Next, rows[i].Taken = next, taken; taken != i {
			rows[i].Instructions = withoutEmpty(rows[i].Instructions)
		}
		return i
	}
	rowOf(stages{0, -1})
	return rows
}

func (s *Schedule) instructionsOf(at stages, mayEnd bool) [][]Item {
	instructions := make([][]Item, s.II)
	for _, item := range s.Items {
		switch stage := item.Time / s.II; {
		case stage < at.youngest, s.Branch != NoOp && item.Op == &s.Ops[s.Branch] && !mayEnd:
			continue
		case stage <= at.oldest:
		case stage > at.oldest+1 || !item.carries:
			continue
		case item.Op != nil:
			item.Operation = openedge.Operation{Opcode: openedge.SADD, A: openedge.R0 + openedge.Source(item.Register)}
			item.Op, item.Label.Role, item.Label.Array = nil, openedge.Copies, ""
		}
		instructions[item.Time%s.II] = append(instructions[item.Time%s.II], item)
	}
	return instructions
}

func withoutEmpty(instructions [][]Item) [][]Item {
	return slices.DeleteFunc(instructions, func(items []Item) bool { return items == nil })
}

// CyclesOf returns how long some instructions last.
func CyclesOf(instructions [][]Item, chip openedge.Chip) (total int) {
	for _, items := range instructions {
		var d Demand
		for _, item := range items {
			d.Add(item.Opcode, item.Cell, 1, chip)
		}
		total += d.Cycles(chip)
	}
	return total
}

// Measure is the size and the speed of a block's code.
type Measure struct {
	Instructions int
	// A run of so many trips that it reaches the steady state takes Once + trips*Each cycles.
	Once, Each int
}

// Measure returns that of the block alone. Joining it with its neighbours may save a little.
func (s *Schedule) Measure(chip openedge.Chip) (m Measure) {
	rows, early := s.Rows(), 0
	for _, row := range rows {
		m.Instructions += len(row.Instructions)
	}
	for i := 0; i != Done; {
		row := &rows[i]
		if cycles := CyclesOf(row.Instructions, chip); row.Taken == i || !s.IsLoop {
			m.Each, i = cycles, row.Next
		} else {
			m.Once, early, i = m.Once+cycles, early+bit(row.Iterates), row.Taken
		}
	}
	m.Once -= early * m.Each
	return m
}
