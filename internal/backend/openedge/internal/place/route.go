// This file finds cheapest ways through the grid unrolled in time, by dynamic programming. In one instruction a cell can take a value
// into its output register from its own, from a neighbour's or from one of its registers, and also write it to one register.

package place

import (
	"slices"

	"cgramap/arch/openedge"
)

// Step is a location that holds a value at the end of an instruction, on the clock of the iteration that made the value.
type Step struct {
	At   Location
	Time int
}

// table has a cost for each location at each time from first on.
type table struct {
	first, locations int
	costs, unreached []cost     // the second is one row
	parents          []Location // in the same instruction for a register that is written, and else in the one before
	written          []Location // by time and cell: the register that the value's routes write there already
}

func (t *table) reset(first, last int) {
	size := (last - first + 1) * t.locations
	t.first, t.costs, t.parents = first, slices.Grow(t.costs[:0], size)[:size], slices.Grow(t.parents[:0], size)[:size]
	for row := range slices.Chunk(t.costs, t.locations) {
		copy(row, t.unreached)
	}
	t.written = slices.Grow(t.written[:0], size/perCell)[:size/perCell]
	clear(t.written) // location 0 is no register
}

func (t *table) index(s Step) int { return (s.Time-t.first)*t.locations + int(s.At) }

func (t *table) row(time int) []cost { return t.costs[(time-t.first)*t.locations:][:t.locations] }

// holds makes a step free, since the value is there already.
func (t *table) holds(s Step, parent Location) {
	if i := t.index(s); i < len(t.costs) {
		t.costs[i], t.parents[i] = 0, parent
		if parent != nowhere && parent.isOutput() && !s.At.isOutput() {
			t.written[i/perCell] = s.At
		}
	}
}

func (t *table) before(s Step) Step {
	parent := t.parents[t.index(s)]
	if parent != nowhere && parent.isOutput() && !s.At.isOutput() {
		return Step{parent, s.Time}
	}
	return Step{parent, s.Time - 1}
}

// meetsItself reports whether the way to from has used to's location a multiple of ii earlier, which is the same resource.
func (t *table) meetsItself(from, to Step, ii int) bool {
	for s := from; s.At != nowhere; s = t.before(s) {
		if s.At == to.At && (to.Time-s.Time)%ii == 0 {
			return true
		}
	}
	return false
}

// spread fills s.table with the cost of bringing a value to each location, up to a time.
// Only with isExact does it keep a way from meeting itself, which an estimate can ignore.
func (s *search) spread(value nodeID, last int, isExact bool) {
	t, n := &s.table, &s.nodes[value]
	t.reset(n.time, last)
	s.holdings(value, t.holds)
	if s.isOp(value) && s.Ops[value].Opcode.Branches() { // the designers' assembly has no way to say that a branch writes a register
		t.written[n.cell] = nowhere
	}
	for _, e := range n.out {
		for i, step := range s.edges[e].path {
			if i > 0 {
				t.holds(step, s.edges[e].path[i-1].At)
			}
		}
	}
	s.work += last - n.time + 1
	for time := n.time; time <= last; time++ {
		s.advance(time, time > n.time, isExact && s.IsLoop && time-n.time >= s.slots)
	}
}

func (s *search) advance(time int, hasPast, mayMeet bool) {
	t := &s.table
	offset := (time - t.first) * t.locations
	now, past, prices, parents := t.row(time), t.unreached, s.prices(time), t.parents[offset:]
	if hasPast {
		past = t.row(time - 1)
	}
	for cell := range openedge.Cell(len(s.sources)) {
		output, least, from := OutputOf(cell), infinite, nowhere
		for _, at := range s.sources[cell] {
			if past[at] < least && (!mayMeet || !t.meetsItself(Step{at, time - 1}, Step{output, time}, s.slots)) {
				least, from = past[at], at
			}
		}
		if least == infinite && now[output] == infinite && !mayMeet { // nothing has reached the cell
			continue
		}
		if total := least + prices[output]; total < now[output] {
			now[output], parents[output] = total, from
		}
		written := t.written[offset/perCell+int(cell)]
		for at := output + 1; at < output+perCell; at++ {
			least, from := past[at], at
			if mayMeet && least < infinite && t.meetsItself(Step{at, time - 1}, Step{at, time}, s.slots) {
				least = infinite
			}
			if now[output] < least && (written == 0 || written == at) && (!mayMeet || !t.meetsItself(Step{output, time}, Step{at, time}, s.slots)) {
				least, from = now[output], output
			}
			if total := least + prices[at]; total < now[at] {
				now[at], parents[at] = total, from
			}
		}
	}
}

// readable returns the locations that an edge's reader can take it from, if it stands in a cell.
func (s *search) readable(e *edge, cell openedge.Cell) []Location {
	if e.operand == Flags {
		return s.sources[cell][openedge.Registers:]
	}
	return s.sources[cell]
}

// goal returns when and where an edge's value must be, given its reader's place.
func (s *search) goal(e *edge) (time int, among []Location) {
	to := &s.nodes[e.to]
	if e.kind == toHome {
		return s.slots - 1, to.homes[e.operand : e.operand+1]
	}
	return to.time + e.distance*s.slots - 1, s.readable(e, to.cell)
}

func cheapest(costs []cost, among []Location) (least cost, where Location) {
	least, where = infinite, nowhere
	for _, at := range among {
		if costs[at] < least {
			least, where = costs[at], at
		}
	}
	return least, where
}

// gather fills s.table with the cost of going on from each location to an edge's reader, back to a time. It reports false if the reader comes before that.
func (s *search) gather(e *edge, first int) bool {
	t := &s.table
	last, among := s.goal(e)
	if last < first {
		return false
	}
	t.reset(first, last)
	for _, at := range among {
		t.row(last)[at] = 0
	}
	s.work += last - first + 1
	for time := last; time >= first; time-- {
		now, prices := t.row(time), s.prices(time)
		if time < last {
			next, nextPrices := t.row(time+1), s.prices(time+1)
			for cell := range openedge.Cell(len(s.sources)) {
				output := OutputOf(cell)
				for at := output + 1; at < output+perCell; at++ {
					now[at] = next[at] + nextPrices[at]
				}
				if onward := next[output] + nextPrices[output]; onward < infinite {
					for _, at := range s.sources[cell] {
						now[at] = min(now[at], onward)
					}
				}
			}
		}
		for output := 0; output < len(now); output += perCell {
			for at := output + 1; at < output+perCell; at++ {
				now[output] = min(now[output], now[at]+prices[at])
			}
		}
	}
	return true
}

// route gives an edge between two placed nodes its path, or marks it late.
func (s *search) route(id edgeID) {
	e := &s.edges[id]
	from := &s.nodes[e.from]
	if e.kind == order {
		s.setLate(e, s.nodes[e.to].time+e.distance*s.slots <= from.time)
		return
	}
	time, among := s.goal(e)
	end := nowhere
	if time >= from.time {
		s.spread(e.from, time, true)
		_, end = cheapest(s.table.row(time), among)
	}
	s.setLate(e, end == nowhere)
	for step := (Step{end, time}); step.At != nowhere; step = s.table.before(step) {
		e.path = append(e.path, step)
		s.occupy(s.resource(step.At, step.Time), userOf(e.from, step.Time), 1)
	}
	slices.Reverse(e.path)
}

func (s *search) unroute(id edgeID) {
	e := &s.edges[id]
	for _, step := range e.path {
		s.occupy(s.resource(step.At, step.Time), userOf(e.from, step.Time), -1)
	}
	e.path = e.path[:0]
	s.setLate(e, false)
}

func (s *search) setLate(e *edge, isLate bool) {
	s.late += bit(isLate) - bit(e.isLate)
	e.isLate = isLate
}
