// This file is a SAT solver by conflict-driven clause learning, with two watched literals and a move-to-front queue of
// decisions. The solvers of package solver stop only by the clock; this one counts its work, so a mapping does not depend on the computer.

package prove

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
)

// mostWork bounds the clauses that one proof visits. It takes about a tenth of a second.
const mostWork = 4 << 20

type clause []bit

// variable is the search's state for a gate.
type variable struct {
	level        int
	reason       clause
	phase        bit // its last value, as the bit that was true
	isSeen       bool
	older, newer int // its neighbours in the queue, or 0
	stamp        int // grows along the queue; 0 for a gate that is no part of the question
}

type search struct {
	gates     []gate
	variables []variable
	isTrue    []bool     // by bit
	watches   [][]clause // by bit: the clauses that have it in one of their first two places
	trail     []bit
	levels    []int // where each decision stands in the trail
	done      int   // how much of the trail has been propagated
	newest    int   // the front of the queue
	next      int   // every newer variable has a value
	work      int
}

// Equal reports whether it has proved that two words always agree in their lowest so many bits.
func (c *Circuit) Equal(x, y Word, width int) bool {
	differences := bitwise(c.xor, x, y)
	if slices.Max(differences[:width]) == low {
		return true
	}
	key := c.keyOf(differences[:width])
	verdict, isKnown := verdicts.Load(key)
	if !isKnown {
		verdict, _ = verdicts.LoadOrStore(key, c.refutesAll(differences[:width]))
	}
	return verdict.(bool)
}

// verdicts has the outcome of each search so far, by its question. The copies of a loop's body ask the same again and again.
var verdicts sync.Map

// keyOf digests all that a search depends on.
func (c *Circuit) keyOf(differences []bit) [sha256.Size]byte {
	var text []byte
	add := func(bits ...bit) {
		for _, b := range bits {
			text = binary.LittleEndian.AppendUint32(text, uint32(b))
		}
	}
	add(bit(len(differences)), bit(len(c.assumed)))
	add(slices.Concat(differences, c.assumed)...)
	for _, g := range c.gates {
		add(g[:]...)
	}
	return sha256.Sum256(text)
}

// refutesAll reports whether it has proved that none of some bits can be true.
func (c *Circuit) refutesAll(differences []bit) bool {
	count := len(c.gates)
	s := &search{gates: c.gates, variables: make([]variable, count), isTrue: make([]bool, 2*count), watches: make([][]clause, 2*count)}
	s.isTrue[high] = true
	for _, b := range slices.Concat(c.assumed, differences) {
		s.encode(b.gate())
	}
	for _, b := range c.assumed {
		if !s.isTrue[b] {
			s.assign(b, nil)
		}
	}
	// From the lowest bit up, what is learnt about one bit serves the next.
	return !slices.ContainsFunc(differences, func(b bit) bool { return !s.refutes(b) })
}

// encode adds the clauses of a gate and of those that it reads.
func (s *search) encode(id int) {
	if id == 0 || s.variables[id].stamp > 0 {
		return
	}
	out := bit(2 * id)
	if g := s.gates[id]; g != (gate{}) {
		s.encode(g[0].gate())
		s.encode(g[1].gate())
		s.watch(clause{out.not(), g[0]})
		s.watch(clause{out.not(), g[1]})
		s.watch(clause{out, g[0].not(), g[1].not()})
	}
	s.variables[id].phase = out.not()
	s.moveToFront(id)
	s.next = id
}

func (s *search) watch(c clause) {
	s.watches[c[0]], s.watches[c[1]] = append(s.watches[c[0]], c), append(s.watches[c[1]], c)
}

func (s *search) moveToFront(id int) {
	if id == s.newest {
		return
	}
	v := &s.variables[id]
	s.variables[v.older].newer, s.variables[v.newer].older = v.newer, v.older
	v.older, v.newer, v.stamp = s.newest, 0, s.variables[s.newest].stamp+1
	s.variables[s.newest].newer, s.newest = id, id
}

func (s *search) assign(b bit, reason clause) {
	v := &s.variables[b.gate()]
	v.level, v.reason, v.phase = len(s.levels), reason, b
	s.isTrue[b], s.trail = true, append(s.trail, b)
}

func (s *search) decide(b bit) {
	s.levels = append(s.levels, len(s.trail))
	s.assign(b, nil)
}

// refutes reports whether goal is never true. It gives up when the work is spent.
func (s *search) refutes(goal bit) bool {
	for s.work < mostWork {
		conflict := s.propagate()
		switch {
		case conflict != nil && len(s.levels) == 0: // the assumptions hold for no operands
			return false
		case conflict != nil:
			s.learn(conflict)
		case len(s.levels) == 0 && (s.isTrue[goal] || s.isTrue[goal.not()]):
			return s.isTrue[goal.not()]
		case len(s.levels) == 0:
			s.decide(goal)
		default:
			for s.next != 0 && (s.isTrue[2*s.next] || s.isTrue[2*s.next+1]) {
				s.next = s.variables[s.next].older
			}
			if s.next == 0 {
				return false
			}
			s.decide(s.variables[s.next].phase)
		}
	}
	return false
}

// propagate assigns what the clauses force, and returns one that has become false, if any.
func (s *search) propagate() (conflict clause) {
	for ; s.done < len(s.trail) && conflict == nil; s.done++ {
		lost := s.trail[s.done].not()
		s.work += len(s.watches[lost])
		s.watches[lost] = slices.DeleteFunc(s.watches[lost], func(c clause) (hasMoved bool) {
			if c[0] == lost {
				c[0], c[1] = c[1], c[0]
			}
			if conflict != nil || s.isTrue[c[0]] {
				return false
			}
			for i := 2; i < len(c); i++ {
				if !s.isTrue[c[i].not()] {
					c[1], c[i] = c[i], c[1]
					s.watches[c[1]] = append(s.watches[c[1]], c)
					return true
				}
			}
			if s.isTrue[c[0].not()] {
				conflict = c
			} else {
				s.assign(c[0], c)
			}
			return false
		})
	}
	return conflict
}

// learn resolves a conflict back to its first unique implication point, and jumps to where the new clause forces a value.
func (s *search) learn(conflict clause) {
	learnt, open, at := clause{low}, 0, len(s.trail)
	var seen []int
	for reason := conflict; ; reason = s.variables[s.trail[at].gate()].reason {
		for _, b := range reason {
			if v := &s.variables[b.gate()]; !v.isSeen && v.level > 0 {
				if v.isSeen, seen = true, append(seen, b.gate()); v.level == len(s.levels) {
					open++
				} else {
					learnt = append(learnt, b)
				}
			}
		}
		for at--; !s.variables[s.trail[at].gate()].isSeen; {
			at--
		}
		if open--; open == 0 {
			break
		}
	}
	learnt[0] = s.trail[at].not()
	slices.SortFunc(seen, func(a, b int) int { return s.variables[a].stamp - s.variables[b].stamp })
	for _, id := range seen {
		s.variables[id].isSeen = false
		s.moveToFront(id)
	}
	level := 0
	if len(learnt) > 1 {
		slices.SortStableFunc(learnt[1:], func(a, b bit) int { return s.variables[b.gate()].level - s.variables[a.gate()].level })
		level = s.variables[learnt[1].gate()].level
		s.watch(learnt)
	}
	s.done = s.levels[level]
	for _, b := range s.trail[s.done:] {
		s.isTrue[b] = false
	}
	s.trail, s.levels, s.next = s.trail[:s.done], s.levels[:level], s.newest
	s.assign(learnt[0], learnt)
}
