// This file moves one node to its cheapest place, with all others where they are. The price of a place
// is that of the resources and the cycles that it takes, plus the cheapest routes from the producers and to the readers.

package place

import (
	"slices"

	"cgramap/arch/openedge"
)

// move reports false if the node has no place at any price.
func (s *search) move(id nodeID) bool {
	n := &s.nodes[id]
	edges := slices.Concat(n.in, n.out)
	if n.isPlaced {
		for _, e := range edges {
			s.unroute(e)
		}
		s.settle(id, -1)
	}
	if s.isOp(id) && !s.choosePlace(id) || !s.isOp(id) && !s.chooseHome(id) {
		return false
	}
	s.settle(id, 1)
	for i, e := range edges {
		isRepeated := i >= len(n.in) && s.edges[e].to == id
		if !isRepeated && s.nodes[s.edges[e].from].isPlaced && s.nodes[s.edges[e].to].isPlaced {
			s.route(e)
		}
	}
	return true
}

// window returns the times worth trying: those that the node's placed neighbours leave, and a little more.
func (s *search) window(id nodeID) (first, last int) {
	const reach = 4
	n := &s.nodes[id]
	if OpID(id) == s.Branch {
		return n.first, n.last
	}
	first, last = n.first, n.last
	hasReader := false
	for _, e := range n.in {
		if e := &s.edges[e]; e.from != id && s.nodes[e.from].isPlaced {
			first = max(first, s.nodes[e.from].time+1-e.distance*s.slots)
		}
	}
	for _, e := range n.out {
		if e := &s.edges[e]; e.to != id && e.kind != toHome && s.nodes[e.to].isPlaced {
			last, hasReader = min(last, s.nodes[e.to].time+e.distance*s.slots-1), true
		}
	}
	first, last = max(min(first, last)-1, n.first), min(max(first, last)+1, n.last)
	around := min(max(n.time, first), last)
	if !hasReader && n.time == 0 {
		return first, min(last, first+2*reach)
	}
	return max(first, around-reach), min(last, around+reach)
}

func (s *search) choosePlace(id nodeID) bool {
	n, cells := &s.nodes[id], len(s.sources)
	first, last := s.window(id)
	s.offers = s.offers[:0]
	for time := first; time <= last; time++ {
		s.offers = s.appendOwnCosts(s.offers, id, time)
	}
	for cell := range openedge.Cell(cells) {
		fixed := s.chooseRegisters(id, cell)
		for i := int(cell); i < len(s.offers); i += cells {
			s.offers[i] += fixed
		}
	}
	for _, e := range n.in {
		if e := &s.edges[e]; e.from != id && s.nodes[e.from].isPlaced {
			s.addWaysFrom(e, first, last)
		}
	}
	for _, e := range n.out {
		if e := &s.edges[e]; e.to != id && s.nodes[e.to].isPlaced {
			s.addWaysTo(e, first, last)
		}
	}
	best := s.pick(s.offers)
	if best < 0 {
		return false
	}
	n.time, n.cell = first+best/cells, openedge.Cell(best%cells)
	s.chooseRegisters(id, n.cell)
	return true
}

// pick returns the index of the cheapest offer after some noise, or -1.
func (s *search) pick(offers []cost) int {
	const noise = copyCost / 2
	best, least := -1, infinite
	for i, offer := range offers {
		if offer < least {
			if offer += cost(s.random.Int64N(int64(noise))); offer < least {
				best, least = i, offer
			}
		}
	}
	return best
}

// appendOwnCosts appends, for each cell, what an operation costs there at one time without its routes and registers.
func (s *search) appendOwnCosts(offers []cost, id nodeID, time int) []cost {
	op, slot := &s.Ops[id], time%s.slots
	d, prices, common := &s.demands[slot], s.prices(time), cost(0)
	isLast := slot == s.slots-1 && s.Branch != NoOp
	if OpID(id) == s.Branch && !isLast || isLast && s.compares(OpID(id)) {
		common = infinite
	}
	if narrow := s.narrow[slot]; op.IsNarrow {
		narrow[bit(op.Opcode.Stores())]++
		common += cost(bit(races(narrow))) * (4 * lateCost).times(s.pressure)
	}
	stalls := op.Opcode.Multiplies() || op.Opcode.Accesses()
	if stalls { // company is worth something even where it saves no cycle yet
		common += s.tax[slot] + cycleCost/2/cost(1+d.multiplies+d.accesses)
	}
	before := d.Cycles(s.chip)
	for cell := range openedge.Cell(len(s.sources)) {
		offer := common + prices[OutputOf(cell)]
		if stalls {
			d.Add(op.Opcode, cell, 1, s.chip)
			offer += cycleCost * cost(d.Cycles(s.chip)-before)
			if op.Opcode.Accesses() {
				offer += copyCost / 2 * cost(d.byColumn[s.chip.Col(cell)])
			}
			d.Add(op.Opcode, cell, -1, s.chip)
		}
		offers = append(offers, offer)
	}
	return offers
}

// chooseRegisters gives an operation in a cell the homes of its residents and of the variable that it writes.
// It returns their price, with that of its column's pointer.
func (s *search) chooseRegisters(id nodeID, cell openedge.Cell) (total cost) {
	n, op := &s.nodes[id], &s.Ops[id]
	n.residents = [2]Location{nowhere, nowhere}
	for i := range n.residents {
		if op.Args[i].Kind == Resident {
			at, price := s.cheapestHome(op.Args[i].Variable, cell, n.residents)
			n.residents[i], total = at, total+price
		}
	}
	if n.variable != noVariable {
		at, price := s.cheapestHome(n.variable, cell, n.residents)
		n.homes, total = append(n.homes[:0], at), total+price
	}
	if which, movesOne := op.pointer(); movesOne {
		total += s.price[s.pointerResource(s.chip.Col(cell), which)]
	}
	return total
}

func (s *search) cheapestHome(v Variable, cell openedge.Cell, taken [2]Location) (best Location, least cost) {
	best, least = nowhere, infinite
	for _, at := range s.sources[cell][:openedge.Registers] {
		if slices.Contains(s.of[v], at) {
			return at, 0
		}
		if !s.isOpen(v, at) {
			continue
		}
		price := copyCost/2 + s.throughout(at) // a block before must set it
		if uses := s.uses[at]; len(uses) > 0 && slices.ContainsFunc(uses, func(u use) bool { return u.user == residentUser(v) }) {
			price = s.contention(at)
		}
		if price < least && at != taken[0] && at != taken[1] {
			best, least = at, price
		}
	}
	return best, least
}

// contention returns the price of a register in the slots in which it has several users.
func (s *search) contention(at Location) (total cost) {
	for slot := range s.slots {
		if r := s.resource(at, slot); s.isOverused(r) {
			total += s.price[r]
		}
	}
	return total
}

// lateness prices an edge without a route, whose reader stands so many instructions and hops after its producer.
func (s *search) lateness(e *edge, instructions, hops int) cost {
	return e.penalty.times(max(s.pressure/2, 100)) * cost(1+max(hops-instructions, 1)) / 2
}

func (h *homes) hops(from, to openedge.Cell) int { return int(h.distances[from][to]) }

// distancesOf returns the links between any two cells.
func distancesOf(chip openedge.Chip) (distances [][]uint8) {
	around := func(a, b, size int) int { return min((a-b+size)%size, (b-a+size)%size) }
	for from := range openedge.Cell(chip.Cells()) {
		distances = append(distances, make([]uint8, chip.Cells()))
		for to := range openedge.Cell(chip.Cells()) {
			distances[from][to] = uint8(around(chip.Row(from), chip.Row(to), chip.Rows) + around(chip.Col(from), chip.Col(to), chip.Cols))
		}
	}
	return distances
}

// hopsFrom returns the instructions that a node's value takes to be read in a cell. A register needs a copy before a neighbour can see it.
func (s *search) hopsFrom(id nodeID, to openedge.Cell) int {
	n := &s.nodes[id]
	if s.isOp(id) {
		return max(s.hops(n.cell, to), 1)
	}
	return 1 + s.hops(n.homes[0].Cell(), to)
}

// addWaysFrom adds to the offers what it costs to have an edge's value, or to wait for it.
func (s *search) addWaysFrom(e *edge, first, last int) {
	from, shift, cells := &s.nodes[e.from], e.distance*s.slots, len(s.sources)
	if e.kind != order && last+shift > from.time {
		s.spread(e.from, last+shift-1, false)
	}
	for time := first; time <= last; time++ {
		gap, offers := time+shift-from.time, s.offers[(time-first)*cells:]
		for cell := range openedge.Cell(cells) {
			way, hops := infinite, 1
			if gap > 0 && e.kind == order {
				break
			} else if gap > 0 {
				way, _ = cheapest(s.table.row(time+shift-1), s.readable(e, cell))
			}
			if way >= infinite {
				if e.kind != order {
					hops = s.hopsFrom(e.from, cell)
				}
				way = s.lateness(e, gap, hops)
			}
			offers[cell] += way
		}
	}
}

// addWaysTo adds to the offers what it costs to bring the node's value to an edge's reader, or to be done before it.
func (s *search) addWaysTo(e *edge, first, last int) {
	to, cells := &s.nodes[e.to], len(s.sources)
	due, _ := s.goal(e)
	if e.kind != order {
		s.gather(e, first)
	}
	for time := first; time <= last; time++ {
		gap, offers := due+1-time, s.offers[(time-first)*cells:]
		for cell := range openedge.Cell(cells) {
			way, hops := infinite, 1
			if gap > 0 && e.kind == order {
				break
			} else if gap > 0 {
				way = s.table.row(time)[OutputOf(cell)]
			}
			if way >= infinite {
				switch e.kind {
				case toHome:
					hops = 1 + s.hops(cell, to.homes[e.operand].Cell())
				case toOperand:
					hops = max(s.hops(cell, to.cell), 1)
				}
				way = s.lateness(e, gap, hops)
			}
			offers[cell] += way
		}
	}
}

// chooseHome finds a register for a variable that has none yet.
func (s *search) chooseHome(id nodeID) bool {
	n, end := &s.nodes[id], s.slots-1
	s.offers = s.offers[:0]
	for at := range Location(s.locations) {
		offer := infinite
		if !at.isOutput() && s.isOpen(n.variable, at) {
			offer = s.prices(0)[at] * cost(bit(s.LiveIn[n.variable]))
			if s.keeps(n.variable) {
				offer = s.throughout(at)
			}
		}
		s.offers = append(s.offers, offer)
	}
	add := func(e *edge, ways []cost, other *node, gap int) {
		for at, way := range ways {
			if way >= infinite {
				way = s.lateness(e, gap, 1+s.hops(Location(at).Cell(), other.cell))
			}
			s.offers[at] += way
		}
	}
	for _, e := range n.out {
		if e := &s.edges[e]; s.nodes[e.to].isPlaced && s.gather(e, 0) {
			add(e, s.table.row(0), &s.nodes[e.to], s.nodes[e.to].time)
		}
	}
	for _, e := range n.in {
		if e := &s.edges[e]; s.nodes[e.from].isPlaced {
			s.spread(e.from, end, false)
			add(e, s.table.row(end), &s.nodes[e.from], end+1-s.nodes[e.from].time)
		}
	}
	best := s.pick(s.offers)
	n.homes = append(n.homes[:0], Location(best))
	return best >= 0
}
