// This file says what memory banks do to a mapping: which accesses still conflict, and what a lower II would have cost.

package mapper

import (
	"cmp"
	"slices"

	"cgramap/schedule"
)

// Conflict is two accesses of one context that want the same bank in some iterations.
type Conflict struct {
	Accesses [2]Member `json:"accesses"`
	Share    float64   `json:"share"` // of the iterations, as far as the compiler can tell
	// IsIrregular says that the steps of one of the addresses repeat no pattern, so that no layout or stage keeps them apart.
	IsIrregular bool `json:"irregular,omitempty"`
}

// Stalling is an II that the bounds allow, and that the search has passed over for its stalls.
type Stalling struct {
	II     int     `json:"ii"`
	Stalls float64 `json:"stalls"` // that an iteration would be likely to take
}

// conflicts lists the most frequent first.
func (m *Mapping) conflicts() (found []Conflict) {
	c := m.Problem.Conflicts
	if c == nil {
		return nil
	}
	member := func(op schedule.OpID) Member {
		n := m.Problem.Node(op)
		return Member{Name: n.Name, Opcode: n.Op.String(), Line: n.Line}
	}
	starts, ii := m.starts()
	for i, b := range c.Accesses {
		for _, a := range c.Accesses[:i] {
			if cost := c.Between(a, b, starts[a]-starts[b], ii); cost > 0 && (starts[a]-starts[b])%ii == 0 {
				found = append(found, Conflict{[2]Member{member(a), member(b)}, float64(cost) / float64(schedule.Stall), c.IsIrregular(a) || c.IsIrregular(b)})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Conflict) int { return cmp.Compare(b.Share, a.Share) })
	return found
}

func (m *Mapping) stalling() (passed []Stalling) {
	bound := m.ownBound.II
	if m.Problem.Conflicts == nil || m.IsStraight || m.II == bound {
		return nil
	}
	own := m.outlook()
	for _, o := range outlooks(m.Problem, bound, m.II-1) {
		if o.stalls > own.stalls && !slices.ContainsFunc(m.Tried, func(t Trial) bool { return t.II == o.ii }) {
			passed = append(passed, Stalling{o.ii, o.stalls})
		}
	}
	return passed
}
