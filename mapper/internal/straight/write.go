// This file keeps variables in their homes, and takes new values there. Writes are routed last, when every read of
// an old value has its route. They may still set out in any cycle, so two variables can change places.

package straight

import (
	"cmp"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/route"
	"cgramap/opgraph"
	"cgramap/schedule"
)

func (s *scheduler) isWritten(v opgraph.VariableID) bool {
	return slices.ContainsFunc(s.Writes, func(w schedule.Write) bool { return w.Variable == v })
}

// reserveHomes keeps other values out of the homes of all live variables.
func (s *scheduler) reserveHomes() {
	for _, v := range s.variables {
		for _, home := range s.Homes[v] {
			if s.LiveIn[v] {
				s.fillHome(v, home)
			} else if s.future[home].value == free {
				s.keep(route.State{Node: home}, blocked, false)
			}
		}
	}
}

// fillHome puts a variable's old value into a register. Unless it must outlive the block, a write may end its stay.
func (s *scheduler) fillHome(v opgraph.VariableID, home fabric.Node) {
	s.set(route.State{Node: home}, state{s.oldValue(v), source, true})
	s.keep(route.State{Node: home, Time: 1}, s.oldValue(v), s.LiveOut[v] && !s.isWritten(v))
}

func (s *scheduler) settle(v opgraph.VariableID, home fabric.Node) {
	s.Settled[v] = home
	s.fillHome(v, home)
}

func (s *scheduler) writeVariables() bool {
	// A copy of a variable without a home goes first, so that the variable has one before it is written itself.
	// Writes to given homes follow, since they have no choice.
	rank := func(i int) int {
		switch w := s.Writes[i]; {
		case w.Op == schedule.NoOp && s.homesOf(w.From) == nil:
			return 0
		case s.homesOf(w.Variable) != nil:
			return 1
		}
		return 2
	}
	order := make([]int, len(s.Writes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	for _, i := range order {
		if w := s.Writes[i]; w.Variable >= 0 && !s.write(i, w) {
			return false
		}
	}
	for _, paths := range s.Deliveries {
		for i, path := range paths {
			for end := path[len(path)-1]; end.Time < s.II; {
				end.Time++
				paths[i] = append(paths[i], end)
			}
		}
	}
	return true
}

func (s *scheduler) write(i int, w schedule.Write) bool {
	if s.homesOf(w.Variable) == nil && s.LiveIn[w.Variable] && !s.settleAnywhere(w.Variable) {
		return false
	}
	// Two variables without homes could end up in one register, although both are live elsewhere.
	if w.Op == schedule.NoOp && s.homesOf(w.Variable) == nil && s.homesOf(w.From) == nil && !s.settleAnywhere(w.From) {
		return false
	}
	choices := [][]fabric.Node{s.openHomes(w.Variable)}
	if homes := s.homesOf(w.Variable); homes != nil {
		choices = slices.Collect(slices.Chunk(homes, 1))
	}
	for _, homes := range choices {
		path := s.deliver(w, homes)
		if path == nil {
			return false
		}
		if s.homesOf(w.Variable) == nil {
			s.Settled[w.Variable] = path[len(path)-1].Node
		}
		s.Deliveries[i], s.II = append(s.Deliveries[i], path), max(s.II, path[len(path)-1].Time)
	}
	if w.Op != schedule.NoOp {
		s.served(w.Op)
	}
	return true
}

// openHomes returns the registers that a variable without a home may take.
func (s *scheduler) openHomes(v opgraph.VariableID) (homes []fabric.Node) {
	isTaken := make([]bool, len(s.nodes))
	for _, home := range s.Settled {
		isTaken[home] = true
	}
	for n, isOpen := range s.Open[v] {
		if isOpen && !isTaken[n] {
			homes = append(homes, fabric.Node(n))
		}
	}
	return homes
}

func (s *scheduler) settleAnywhere(v opgraph.VariableID) bool {
	for _, home := range s.openHomes(v) {
		if s.staysSo(route.State{Node: home}, isFree) {
			s.settle(v, home)
			return true
		}
	}
	return false
}

// deliver routes a write to one of some registers: the cheapest in the time that the block takes anyway, or else the soonest.
func (s *scheduler) deliver(w schedule.Write, homes []fabric.Node) []route.State {
	search := &s.searches[0]
	if w.Op == schedule.NoOp {
		s.beginVariable(search, w.From, 0)
	} else {
		s.beginResult(search, w.Op, 0)
	}
	// What only waits may be overwritten, unless it is a result that other writes still need.
	mayGo := func(old state) bool {
		return old.value == free || !old.isUsed && (old.value == search.value || old.value == blocked || int(old.value) > len(s.Ops))
	}
	var best route.State
	entry := way{cost: far}
	for time, last := max(search.first+1, s.firstWrite), max(s.II, search.first)+patience; time <= last && (entry.cost == far || time <= s.II); time++ {
		ways := search.reach(&s.grid, time-1)
		for _, home := range homes {
			at := route.State{Node: home, Time: time}
			for _, arc := range s.nodes[home].In {
				cost := ways[arc.Node].cost
				if arc.Node != home {
					cost += fabric.WaitCost
				}
				if cost < entry.cost && s.staysSo(at, func(old state) bool {
					return mayGo(old) || arc.Node == home && old.value == search.value && old.from == arc
				}) {
					best, entry = at, way{cost, arc}
				}
			}
		}
	}
	if entry.cost >= far || !s.takeFrom(search, w.From, route.State{Node: entry.from.Node, Time: best.Time - 1}) {
		return nil
	}
	s.cost += entry.cost
	s.set(best, state{search.value, entry.from, true})
	for at := (route.State{Node: best.Node, Time: best.Time + 1}); at.Time < s.cycles(); at.Time++ {
		s.set(at, state{})
	}
	s.keep(best, search.value, true)
	return s.use(best)
}
