// This file gives one operation its site, its cycle and the routes of its operands.

package straight

import (
	"cmp"
	"maps"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/route"
	"cgramap/opgraph"
	"cgramap/schedule"
)

const (
	// lookBack is how many cycles before an operation's earliest start its operands may set out.
	lookBack = 10
	// patience is how many cycles past all that is scheduled an operation may wait for its operands.
	patience = 40
)

type candidate struct {
	site    fabric.SiteID
	time    int32
	swapped bool
	score   int32
}

// place tries the best candidates. Each operand can reach them alone; where all cannot at once, it looks at later cycles.
func (s *scheduler) place(op schedule.OpID) bool {
	const mostTried, mostDelays = 8, 6
	for earliest, delays := s.earliest(op), 0; delays <= mostDelays; delays++ {
		candidates := s.candidates(op, earliest)
		if len(candidates) == 0 {
			return false
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
		for _, c := range candidates[:min(len(candidates), mostTried)] {
			cycles, settled, cost := s.cycles(), maps.Clone(s.Settled), s.cost
			s.undo = s.undo[:0]
			if s.commit(op, c) {
				s.finish(op, c)
				return true
			}
			s.rollBack(cycles)
			s.Settled, s.cost = settled, cost
		}
		earliest = candidates[0].time + 1
	}
	return false
}

func (s *scheduler) earliest(op schedule.OpID) (time int32) {
	if s.depthFirst {
		time = max(0, s.frontier-s.window)
	}
	for _, id := range s.Ops[op].In {
		e := &s.Edges[id]
		latency := int32(schedule.OrderLatency)
		if e.Carries() {
			latency = int32(s.TimingAt(s.Ops[e.From].Class, s.Site[e.From]).Delay)
		}
		time = max(time, s.Time[e.From]+latency)
	}
	return time
}

// beginOperand starts the search for an operand that is needed no earlier than a cycle. It reports false if the operand needs no route.
func (s *scheduler) beginOperand(search *search, operand *schedule.Operand, earliest int32) bool {
	switch first := max(0, earliest-lookBack); operand.Source {
	case schedule.FromOp:
		s.beginResult(search, s.Edges[operand.Edge].From, first)
	case schedule.FromVariable:
		v, _ := s.VariableOf(operand.Constant.Immediate)
		s.beginVariable(search, v, first)
	default:
		return false
	}
	return true
}

func (s *scheduler) beginResult(search *search, op schedule.OpID, first int32) {
	v := s.resultValue(op)
	if !slices.ContainsFunc(s.future, func(held state) bool { return held.value == v }) { // it found no register to wait in
		first = 0
	}
	search.begin(v, max(first, s.Time[op]), nil)
}

func (s *scheduler) beginVariable(search *search, v opgraph.VariableID, first int32) {
	var open []bool
	if s.homesOf(v) == nil {
		open = s.Open[v]
	}
	search.begin(s.oldValue(v), first, open)
}

func (s *scheduler) candidates(id schedule.OpID, earliest int32) (found []candidate) {
	const lengthCost, stallCost, delayCost, memoryCost = 1000, 1250, 6, 6
	op := &s.Ops[id]
	var isRouted [fabric.NumPorts]bool
	for i := range op.Operands {
		isRouted[i] = s.beginOperand(&s.searches[i], &op.Operands[i], earliest)
	}
	soonest, last := int32(far), max(earliest, s.frontier)+patience
	for time := earliest; time <= last && time+s.urgency[id] <= soonest; time++ {
		stalls := s.stallsAt(id, time)
		for _, site := range s.Sites[op.Class] {
			end := time + s.tails[id][site]
			if end > soonest || !s.isIdle(id, site, time) {
				continue
			}
			for _, swapped := range []bool{false, true} {
				score := lengthCost*max(end, s.goal) + delayCost*end + stallCost*stalls/schedule.Stall + s.random.Below(s.noise+1)
				if s.Machine.Units[s.Fabric.Sites[site].Unit].AccessesMemory() && s.Node(id).Op.Class() != opgraph.ClassMemory {
					score += memoryCost
				}
				isPossible := !swapped || op.Commutes
				for i := 0; i < len(op.Operands) && isPossible; i++ {
					port := s.Fabric.Sites[site].Ports[schedule.Port(i, swapped)]
					if isRouted[i] {
						_, cost := s.searches[i].cheapest(&s.grid, port.Inputs, time)
						score, isPossible = score+cost, cost < far
					} else if op.Operands[i].Source == schedule.FromConstant {
						isPossible = slices.ContainsFunc(port.Inputs, s.Fabric.IsConstant)
					}
				}
				if isPossible {
					found, soonest = append(found, candidate{site, time, swapped, score}), min(soonest, max(end+min(stalls, 1), s.goal))
				}
			}
		}
	}
	return found
}

// stallsAt returns what an operation would cost in the banks, beside the accesses that are placed.
func (s *scheduler) stallsAt(op schedule.OpID, time int32) int32 {
	if !s.Conflicts.Has(op) {
		return 0
	}
	return min(s.Conflicts.Among(s.accesses, op, time, s.Time, schedule.Once), schedule.Stall)
}

// slots returns the states that an operation takes, with its result last.
func (s *scheduler) slots(op schedule.OpID, site fabric.SiteID, time int32, taken []route.State) []route.State {
	at, timing := &s.Fabric.Sites[site], s.TimingAt(s.Ops[op].Class, site)
	for later := int32(0); at.Issue != at.Result && later < int32(timing.Busy); later++ {
		taken = append(taken, route.State{Node: at.Issue, Time: time + later})
	}
	return append(taken, route.State{Node: at.Result, Time: time + int32(timing.Delay)})
}

func (s *scheduler) isIdle(op schedule.OpID, site fabric.SiteID, time int32) bool {
	var buffer [4]route.State
	return !slices.ContainsFunc(s.slots(op, site, time, buffer[:0]), func(at route.State) bool { return s.at(at).value != free })
}

func (s *scheduler) commit(id schedule.OpID, c candidate) bool {
	slots := s.slots(id, c.site, c.time, nil)
	for _, at := range slots {
		s.set(at, state{blocked, source, true})
	}
	s.set(slots[len(slots)-1], state{s.resultValue(id), source, true})
	s.Paths[id] = [fabric.NumPorts][]route.State{}
	for i := range s.Ops[id].Operands {
		operand, port := &s.Ops[id].Operands[i], s.Fabric.Sites[c.site].Ports[schedule.Port(i, c.swapped)]
		switch operand.Source {
		case schedule.Unused:
			continue
		case schedule.FromConstant:
			s.Paths[id][i] = s.takeConstant(id, operand.Constant, port, c.time)
		default:
			s.Paths[id][i] = s.takeRoute(&s.searches[i], operand, port, c.time)
			if again := &s.searches[fabric.NumPorts]; s.Paths[id][i] == nil { // another operand has taken a part of its way
				s.beginOperand(again, operand, c.time)
				s.Paths[id][i] = s.takeRoute(again, operand, port, c.time)
			}
		}
		if s.Paths[id][i] == nil {
			return false
		}
	}
	return true
}

func (s *scheduler) takeConstant(op schedule.OpID, c schedule.Constant, port *fabric.Target, time int32) []route.State {
	first := slices.IndexFunc(s.Ops[op].Operands[:], func(other schedule.Operand) bool { return other.Source == schedule.FromConstant && other.Constant == c })
	v := blocked - 1 - value(int(op)*fabric.NumPorts+first)
	for _, n := range port.Inputs {
		if at := (route.State{Node: n, Time: time}); s.Fabric.IsConstant(n) && (s.at(at).value == free || s.at(at).value == v) {
			s.set(at, state{v, source, true})
			return []route.State{at}
		}
	}
	return nil
}

func (s *scheduler) takeRoute(search *search, operand *schedule.Operand, port *fabric.Target, time int32) []route.State {
	v, _ := s.VariableOf(operand.Constant.Immediate)
	end, cost := search.cheapest(&s.grid, port.Inputs, time)
	if cost == far || !s.takeFrom(search, v, route.State{Node: end, Time: time}) {
		return nil
	}
	s.cost += cost
	return s.use(route.State{Node: end, Time: time})
}

// takeFrom takes a way that a search has found. If that is for the variable v and it has no home, the way's start becomes one.
func (s *scheduler) takeFrom(search *search, v opgraph.VariableID, end route.State) bool {
	if search.open != nil && s.homesOf(v) != nil {
		return false
	}
	start, ok := search.take(&s.grid, end)
	if ok && search.open != nil {
		s.settle(v, start.Node)
	}
	return ok
}

// finish records a committed operation, lets its result wait, and frees the operands that nothing else needs.
func (s *scheduler) finish(id schedule.OpID, c candidate) {
	timing := s.TimingAt(s.Ops[id].Class, c.site)
	s.Site[id], s.Time[id], s.Swapped[id] = c.site, c.time, c.swapped
	if s.Conflicts.Has(id) {
		s.stalls, s.accesses = s.stalls+s.stallsAt(id, c.time), append(s.accesses, id)
	}
	s.goal, s.frontier = max(s.goal, c.time+s.tails[id][c.site]), max(s.frontier, c.time)
	s.II = max(s.II, c.time+int32(max(timing.Delay+1, timing.Busy)))
	for _, e := range s.Ops[id].In {
		if s.Edges[e].Carries() {
			s.served(s.Edges[e].From)
		}
	}
	if s.readers[id] > 0 {
		s.park(id, c.time+int32(timing.Delay))
	}
}

func (s *scheduler) served(op schedule.OpID) {
	s.readers[op]--
	if s.readers[op] == 0 {
		s.release(s.resultValue(op), s.Time[op])
	}
}

// park has a result wait in the nearest free register, if there is one near.
func (s *scheduler) park(op schedule.OpID, ready int32) {
	const farthest = 4
	search := &s.searches[0]
	search.begin(s.resultValue(op), ready, nil)
	for time := ready + 1; time <= ready+farthest; time++ {
		for n, w := range search.reach(&s.grid, time) {
			if at := (route.State{Node: fabric.Node(n), Time: time}); w.cost < far && s.nodes[n].Holds && s.staysSo(at, isFree) {
				search.take(&s.grid, at)
				s.keep(at, search.value, false)
				return
			}
		}
	}
}
