// This file deals with cycles of dependences. At a given II an edge asks for
// start(To) - start(From) >= Latency - Distance*II, so a cycle whose sum is positive has no schedule.

package schedule

import (
	"cmp"
	"fmt"
	"slices"
)

const noEdge EdgeID = -1

// earliest returns the earliest starts, from 0, under the given latencies by EdgeID.
// If there are none, it returns a cycle that is too long, with its edges in order.
func earliest(p *Problem, latency []int32, ii int32) (starts []int32, cycle []EdgeID) {
	starts = make([]int32, len(p.Ops))
	cause := slices.Repeat([]EdgeID{noEdge}, len(p.Ops))
	walk := make([]OpID, len(p.Ops))
	for changed := true; changed && cycle == nil; {
		changed = false
		for to := range p.Ops {
			for _, id := range p.Ops[to].In {
				e := &p.Edges[id]
				if ready := starts[e.From] + latency[id] - e.Distance*ii; ready > starts[to] {
					starts[to], cause[to], changed = ready, id, true
				}
			}
		}
		cycle = cycleOfCauses(p, cause, walk)
	}
	return starts, cycle
}

// cycleOfCauses looks for operations that have each pushed the next one later.
func cycleOfCauses(p *Problem, cause []EdgeID, walk []OpID) []EdgeID {
	clear(walk)
	for origin := range OpID(len(p.Ops)) {
		at := origin
		for ; walk[at] == 0 && cause[at] != noEdge; at = p.Edges[cause[at]].From {
			walk[at] = origin + 1
		}
		if walk[at] != origin+1 {
			continue
		}
		cycle := []EdgeID{cause[at]}
		for op := p.Edges[cause[at]].From; op != at; op = p.Edges[cause[op]].From {
			cycle = append(cycle, cause[op])
		}
		slices.Reverse(cycle)
		return cycle
	}
	return nil
}

func leastLatencies(p *Problem) []int32 {
	latency := make([]int32, len(p.Edges))
	for id, e := range p.Edges {
		latency[id] = e.Latency
	}
	return latency
}

// recurrenceBound raises II to what each cycle that is too long needs, until none is left.
func recurrenceBound(p *Problem) (bound Bound, found bool) {
	latency := leastLatencies(p)
	for {
		_, cycle := earliest(p, latency, int32(bound.II))
		if cycle == nil {
			return bound, found
		}
		bound, found = Bound{Cause: Recurrence}, true
		cycles, distance := 0, 0
		for _, id := range cycle {
			cycles, distance = cycles+int(latency[id]), distance+int(p.Edges[id].Distance)
			bound.Recurrence = append(bound.Recurrence, p.Ops[p.Edges[id].From].Node)
		}
		bound.II = ceilDiv(cycles, distance)
		if bound.II > 1 {
			bound.Remedy, bound.Eased = count(cycles-(bound.II-1)*distance, "cycle| less on this recurrence, and on any as long"), bound.II-1
		}
		bound.Detail = fmt.Sprintf("a cycle of %s takes %s over %s", count(len(cycle), "operation"), count(cycles, "cycle"), count(distance, "iteration"))
	}
}

// Free is the slack of an edge that lies on no cycle, or only on very loose ones.
const Free = 64

// Timing is what the recurrences allow at one II, if every edge takes its least latency.
type Timing struct {
	Starts  []int32  // the earliest, by OpID
	Slacks  []int32  // by EdgeID, the further cycles that the edge alone could take
	Windows []Window // nil, unless cycles are pinned or there is a deadline
}

// NewTiming expects an II that is at least the bounds.
func NewTiming(p *Problem, ii int32) *Timing {
	starts, _ := earliest(p, leastLatencies(p), ii)
	spare := func(e *Edge) int32 { return starts[e.To] - starts[e.From] - e.Latency + e.Distance*ii }
	slacks := slices.Repeat([]int32{Free}, len(p.Edges))
	recurs := mayRecur(p)
	least := slices.Repeat([]int32{Free}, len(p.Ops))
	var queue []OpID
	for origin := range OpID(len(p.Ops)) {
		least[origin], queue = 0, append(queue[:0], origin)
		for head := 0; head < len(queue); head++ {
			for _, id := range p.Ops[queue[head]].Out {
				if e := &p.Edges[id]; recurs[e.From] && recurs[e.To] && least[e.From]+spare(e) < least[e.To] {
					least[e.To], queue = least[e.From]+spare(e), append(queue, e.To)
				}
			}
		}
		for _, id := range p.Ops[origin].In {
			slacks[id] = min(Free, least[p.Edges[id].From]+spare(&p.Edges[id]))
		}
		for _, op := range queue {
			least[op] = Free
		}
	}
	t := &Timing{Starts: starts, Slacks: slacks}
	if p.HasPinnedCycles() || p.Deadline > 0 {
		t.Windows = Windows(p, ii, cmp.Or(p.Deadline, Longest(p, ii)))
		for op, w := range t.Windows {
			starts[op] = w.First
		}
		for id, e := range p.Edges {
			slacks[id] = min(slacks[id], t.Windows[e.To].Last-starts[e.To]+spare(&e))
		}
	}
	return t
}

// mayRecur reports, by OpID, whether an operation lies both after the head and before the tail of carried edges.
// Those on cycles do, loops of one edge aside, and in most graphs few others.
func mayRecur(p *Problem) []bool {
	after, between := make([]bool, len(p.Ops)), make([]bool, len(p.Ops))
	for op := range p.Ops {
		after[op] = slices.ContainsFunc(p.Ops[op].In, func(id EdgeID) bool {
			e := &p.Edges[id]
			return e.From != e.To && (e.Distance > 0 || after[e.From])
		})
	}
	for op := range slices.Backward(p.Ops) {
		between[op] = after[op] && slices.ContainsFunc(p.Ops[op].Out, func(id EdgeID) bool {
			e := &p.Edges[id]
			return e.From != e.To && (e.Distance > 0 || between[e.To])
		})
	}
	return between
}
