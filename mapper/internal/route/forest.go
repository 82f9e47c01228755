// This file keeps the routes. A net is an operation's value, or a constant that must travel to an
// operation. Its route is a tree of hops, and a hop lives as long as some sink's path runs through it.

package route

import (
	"cmp"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

// netID is an OpID for that operation's value. Constants' nets follow.
type netID int32

type hopID int32

const noHop hopID = -1

// State is a node in a cycle, on the clock of the value's producer.
type State struct {
	Node fabric.Node
	Time int32
}

type hop struct {
	State
	parent hopID
	uses   int32 // children, sinks that end here, and the operation for its result
	index  int32 // in its tree
}

type tree struct {
	hops  []hopID // for an operation's value, its result comes first
	sinks []schedule.EdgeID
}

// sink is an operand to route to. Sinks are numbered as edges, and those of constants follow.
type sink struct {
	net      netID
	op       schedule.OpID
	operand  int
	distance int32
	leaf     hopID
	guide    []State // if not nil, the only registers that its path may use
}

type forest struct {
	hops      []hop
	free      []hopID
	trees     []tree
	sinks     []sink
	constants [][]netID // by OpID
	troubled  []netID
	suspects  []schedule.EdgeID
	ripped    []schedule.EdgeID
}

func (r *Router) initForest() {
	r.trees, r.constants = make([]tree, len(r.Ops)), make([][]netID, len(r.Ops))
	for op := range r.Ops {
		r.trees[op].sinks = r.Readers[op]
	}
	for _, e := range r.Edges {
		r.sinks = append(r.sinks, sink{net: netID(e.From), op: e.To, operand: e.Operand, distance: e.Distance})
	}
	for op := range schedule.OpID(len(r.Ops)) {
		var values []schedule.Constant
		for i, operand := range r.Ops[op].Operands {
			if operand.Source != schedule.FromConstant || !r.mayTravel(op, i) {
				continue
			}
			if !slices.Contains(values, operand.Constant) {
				values, r.constants[op] = append(values, operand.Constant), append(r.constants[op], netID(len(r.trees)))
				r.trees = append(r.trees, tree{})
			}
			net := r.constants[op][slices.Index(values, operand.Constant)]
			r.trees[net].sinks = append(r.trees[net].sinks, schedule.EdgeID(len(r.sinks)))
			r.sinks = append(r.sinks, sink{net: net, op: op, operand: i})
		}
	}
}

// mayTravel reports whether a constant operand needs a route at any of its operation's sites.
func (r *Router) mayTravel(op schedule.OpID, operand int) bool {
	return slices.ContainsFunc(r.Sites[r.Ops[op].Class], func(site fabric.SiteID) bool {
		return !r.fabric.Sites[site].Ports[operand].OwnConstant
	})
}

func (r *Router) clearForest() {
	r.hops, r.free = r.hops[:0], r.free[:0]
	for net := range r.trees {
		r.trees[net].hops = r.trees[net].hops[:0]
	}
	for id := range r.sinks {
		r.sinks[id].leaf = noHop
	}
}

func (r *Router) isConstant(net netID) bool { return int(net) >= len(r.Ops) }

func (r *Router) target(s *sink) *fabric.Target {
	return r.fabric.Sites[r.Site[s.op]].Ports[schedule.Port(s.operand, r.Swapped[s.op])]
}

func (r *Router) deadline(s *sink) int32 { return r.Time[s.op] + s.distance*r.ii }

func (r *Router) needsNoRoute(s *sink) bool { return r.isConstant(s.net) && r.target(s).OwnConstant }

func (r *Router) addHop(net netID, at State, parent hopID) hopID {
	h := hop{State: at, parent: parent, index: int32(len(r.trees[net].hops))}
	id := hopID(len(r.hops))
	if last := len(r.free) - 1; last >= 0 {
		id, r.free = r.free[last], r.free[:last]
		r.hops[id] = h
	} else {
		r.hops = append(r.hops, h)
	}
	if parent != noHop {
		r.hops[parent].uses++
	}
	r.trees[net].hops = append(r.trees[net].hops, id)
	r.slotsAt(at.Time)[at.Node].users++
	return id
}

// drop ends one use of a hop, and removes the hops that nothing else needs.
func (r *Router) drop(net netID, id hopID) {
	t := &r.trees[net]
	for ; id != noHop; id = r.hops[id].parent {
		h := &r.hops[id]
		h.uses--
		if h.uses > 0 {
			return
		}
		r.slotsAt(h.Time)[h.Node].users--
		last := t.hops[len(t.hops)-1]
		t.hops[h.index], r.hops[last].index = last, h.index
		t.hops, r.free = t.hops[:len(t.hops)-1], append(r.free, id)
	}
}

func (r *Router) rip(id schedule.EdgeID) {
	s := &r.sinks[id]
	r.drop(s.net, s.leaf)
	s.leaf = noHop
}

// result returns the state in which op's value appears if it starts at a site and time.
func (r *Router) result(op schedule.OpID, site fabric.SiteID, time int32) State {
	return State{r.fabric.Sites[site].Result, time + int32(r.TimingAt(r.Ops[op].Class, site).Delay)}
}

// issueCycles returns for how many cycles op takes its site's Issue node, apart from its result.
func (r *Router) issueCycles(op schedule.OpID, site fabric.SiteID) int32 {
	if s := &r.fabric.Sites[site]; s.Issue == s.Result {
		return 0
	}
	return int32(r.TimingAt(r.Ops[op].Class, site).Busy)
}

func (r *Router) claim(op schedule.OpID) {
	root := r.addHop(netID(op), r.result(op, r.Site[op], r.Time[op]), noHop)
	r.hops[root].uses++
	r.takeIssue(op, 1)
	r.moveIn(op)
}

// unclaim expects op's readers to have no routes.
func (r *Router) unclaim(op schedule.OpID) {
	r.drop(netID(op), r.trees[op].hops[0])
	r.takeIssue(op, -1)
	r.moveOut(op)
}

func (r *Router) takeIssue(op schedule.OpID, change int16) {
	for cycle := range r.issueCycles(op, r.Site[op]) {
		r.slotsAt(r.Time[op] + cycle)[r.fabric.Sites[r.Site[op]].Issue].users += change
	}
}

func (r *Router) hopIsShared(id hopID) bool {
	return r.slotsAt(r.hops[id].Time)[r.hops[id].Node].users > 1
}

// isCrowded reports whether op shares its unit, or a home.
func (r *Router) isCrowded(op schedule.OpID) bool {
	for cycle := range r.issueCycles(op, r.Site[op]) {
		if r.slotsAt(r.Time[op] + cycle)[r.fabric.Sites[r.Site[op]].Issue].users > 1 {
			return true
		}
	}
	return r.hopIsShared(r.trees[op].hops[0]) || r.sharesHome(op)
}

// isShared reports whether a sink's path shares a slot, its producer's result aside.
func (r *Router) isShared(id schedule.EdgeID) bool {
	s := &r.sinks[id]
	for h := s.leaf; h != noHop && (r.hops[h].parent != noHop || r.isConstant(s.net)); h = r.hops[h].parent {
		if r.hopIsShared(h) {
			return true
		}
	}
	return false
}

func (r *Router) isTroubled(net netID) bool {
	t := &r.trees[net]
	return slices.ContainsFunc(t.hops, r.hopIsShared) || slices.ContainsFunc(t.sinks, r.isBroken) ||
		!r.isConstant(net) && r.isCrowded(schedule.OpID(net))
}

// reroute rips up together the faulty sinks of a net, since they may share a trunk, and routes them earliest first.
// Where operations cannot move, it sometimes takes the whole tree in a random order, since the first path fixes the trunk.
func (r *Router) reroute(net netID) {
	afresh := r.Frozen && r.random.Below(4) == 0
	r.ripped = r.ripped[:0]
	for _, id := range r.trees[net].sinks {
		if afresh || r.isBroken(id) || r.isShared(id) {
			r.ripped = append(r.ripped, id)
		}
	}
	for _, id := range r.ripped {
		r.rip(id)
	}
	slices.SortFunc(r.ripped, func(a, b schedule.EdgeID) int {
		return cmp.Or(cmp.Compare(r.deadline(&r.sinks[a]), r.deadline(&r.sinks[b])), cmp.Compare(a, b))
	})
	if afresh {
		job.Shuffle(r.random, r.ripped)
	}
	for _, id := range r.ripped {
		r.connect(id)
	}
}

// Guide makes an edge's route use only the given registers, each in its cycle.
func (r *Router) Guide(id schedule.EdgeID, registers []State) { r.sinks[id].guide = registers }

func (r *Router) allows(s *sink, at State) bool {
	return s.guide == nil || !r.nodes[at.Node].IsRegister || slices.Contains(s.guide, at)
}

// allowsUpTo reports whether a sink's path may begin with the path to a hop.
func (r *Router) allowsUpTo(s *sink, id hopID) bool {
	for ; s.guide != nil && id != noHop; id = r.hops[id].parent {
		if !r.allows(s, r.hops[id].State) {
			return false
		}
	}
	return true
}
