// This file moves one operation. It rips up the operation's routes, floods forward from each producer and
// backward from each reader at today's prices, and takes the site and time where the sum is least.
// Floods stay in a box of tiles and cycles around the operation, and the old routes lead into that box,
// so a repair costs the same on any array.

package route

import (
	"math"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

const (
	boxRadius = 2 // tiles around an operation
	boxSpan   = 2 // cycles before and after it
	unreached = math.MaxInt32 / 4
)

// candidate is a place for the operation, and the part of its cost that has been added up.
type candidate struct {
	site    fabric.SiteID
	time    int32
	swapped bool
	cost    int32
}

// box is the part of the fabric around a tile.
type box struct {
	nodes []fabric.Node
	index []int16 // by Node, or Absent
	// The arcs within the box, by direction and index. Their Node is an index too.
	arcs  [2][][]fabric.Arc
	sites []fabric.SiteID
}

type direction uint8

const (
	forward direction = iota
	backward
)

type repairer struct {
	boxes      map[int32]*box // by Tile
	box        *box
	candidates []candidate
	sources    []State
	starts     []int // where each edge's sources begin
	edges      []schedule.EdgeID
	first      int32   // the flood's first cycle
	costs      []int32 // by cycle and index: the least cost of a path, the state's own price included
	prices     []int32
	pending    []int16
}

func (r *Router) boxAround(tile int32) *box {
	if b := r.boxes[tile]; b != nil {
		return b
	}
	b := &box{index: slices.Repeat([]int16{fabric.Absent}, len(r.nodes))}
	for n := range fabric.Node(len(r.nodes)) {
		if r.fabric.Hops(tile, r.nodes[n].Tile) <= boxRadius && !r.fabric.IsConstant(n) && len(b.nodes) < math.MaxInt16 {
			b.index[n], b.nodes = int16(len(b.nodes)), append(b.nodes, n)
		}
	}
	for _, n := range b.nodes {
		for way, arcs := range [...][]fabric.Arc{forward: r.nodes[n].Out, backward: r.nodes[n].In} {
			inside := make([]fabric.Arc, 0, len(arcs))
			for _, arc := range arcs {
				if b.index[arc.Node] != fabric.Absent {
					inside = append(inside, fabric.Arc{Node: fabric.Node(b.index[arc.Node]), Delay: arc.Delay})
				}
			}
			b.arcs[way] = append(b.arcs[way], inside)
		}
	}
	for id, site := range r.fabric.Sites {
		if b.index[site.Result] != fabric.Absent {
			b.sites = append(b.sites, fabric.SiteID(id))
		}
	}
	if r.boxes == nil {
		r.boxes = map[int32]*box{}
	}
	r.boxes[tile] = b
	return b
}

func (r *Router) repair(op schedule.OpID) {
	const mostFloods = 8
	r.box = r.boxAround(r.fabric.Sites[r.Site[op]].Tile)
	r.uproot(op)
	r.listCandidates(op)
	for i, id := range r.edges {
		e, sources := &r.Edges[id], r.sources[r.starts[i]:r.starts[i+1]]
		flooded := e.Carries() && e.From != e.To && i < mostFloods
		if flooded {
			r.floodFor(op, e, sources)
		}
		for c := range r.candidates {
			r.candidates[c].cost += r.edgeCost(op, id, &r.candidates[c], flooded)
		}
		r.Work += int64(2 * len(r.candidates))
	}
	best := slices.MinFunc(r.candidates, func(a, b candidate) int { return int(a.cost) - int(b.cost) })
	r.Site[op], r.Time[op], r.Swapped[op] = best.site, best.time, best.swapped
	r.claim(op)
	for _, id := range r.Ops[op].In {
		r.connect(id)
	}
	for _, net := range r.constants[op] {
		r.reroute(net)
	}
	r.reroute(netID(op))
}

// uproot frees all that op takes, and notes for each of its edges the states from which a flood starts.
func (r *Router) uproot(op schedule.OpID) {
	r.edges, r.sources, r.starts = r.edges[:0], r.sources[:0], append(r.starts[:0], 0)
	r.edges = append(r.edges, r.Ops[op].In...)
	for _, id := range r.Ops[op].Out {
		if r.Edges[id].To != op {
			r.edges = append(r.edges, id)
		}
	}
	for _, id := range r.edges {
		for h := r.sinks[id].leaf; h != noHop && r.hops[h].parent != noHop; h = r.hops[h].parent {
			if r.Edges[id].To == op && r.hops[h].uses > 1 {
				break
			}
			r.sources = append(r.sources, r.hops[h].State)
		}
		r.starts = append(r.starts, len(r.sources))
		r.rip(id)
	}
	for _, net := range r.constants[op] {
		for _, id := range r.trees[net].sinks {
			r.rip(id)
		}
	}
	r.unclaim(op)
}

func (r *Router) listCandidates(op schedule.OpID) {
	r.candidates = r.candidates[:0]
	noise := int32(3) // enough to break ties
	if r.Frozen {     // floods do not see guides, so they may be wrong about a swap again and again
		noise = 4 * r.pressure
	}
	for _, site := range r.box.sites {
		if r.TimingAt(r.Ops[op].Class, site).Busy == 0 {
			continue
		}
		ports, issue, homes := &r.fabric.Sites[site].Ports, r.fabric.Sites[site].Issue, r.homesPrice(op, site)
		for time := r.Time[op] - boxSpan; time <= r.Time[op]+boxSpan; time++ {
			if r.Frozen && (site != r.Site[op] || time != r.Time[op]) || !r.Allows(op, time) {
				continue
			}
			result := r.result(op, site, time)
			c := candidate{site: site, time: time, cost: homes + r.price(result.Node, r.slotsAt(result.Time)[result.Node]) + r.random.Below(noise)}
			for cycle := range r.issueCycles(op, site) {
				c.cost += r.price(issue, r.slotsAt(time + cycle)[issue]) - r.nodes[issue].Cost
			}
			if r.Conflicts.Has(op) {
				c.cost += stallWeight / schedule.Stall * r.Conflicts.At(op, time, r.Time, r.ii)
			}
			r.candidates = append(r.candidates, c)
			c.swapped = r.Ops[op].Commutes && ports[0] != ports[1] && portsAreAlike(ports)
			if c.swapped {
				c.cost += r.random.Below(noise) - noise/2
				r.candidates = append(r.candidates, c)
			}
		}
	}
}

// portsAreAlike reports whether the first two ports can take the same kinds of operand.
func portsAreAlike(ports *[fabric.NumPorts]*fabric.Target) bool {
	a, b := ports[0], ports[1]
	return a.TakesValues && b.TakesValues && a.OwnConstant == b.OwnConstant && (len(a.Constants) > 0) == (len(b.Constants) > 0) &&
		(!a.OwnConstant || a.Constants[0] == b.Constants[0])
}

// floodFor fills costs for one of op's edges. old is the part of its route that was ripped, from the sink back.
func (r *Router) floodFor(op schedule.OpID, e *schedule.Edge, old []State) {
	const lead = 2 // cycles in which a route can leave its old course
	width, cycles := len(r.box.nodes), 2*boxSpan+1+lead
	r.costs = slices.Grow(r.costs[:0], width*cycles)[:width*cycles]
	for i := range r.costs {
		r.costs[i] = unreached
	}
	enter := func(at State, cost int32) {
		if cycle, index := int(at.Time-r.first), r.box.index[at.Node]; cycle >= 0 && cycle < cycles && index != fabric.Absent {
			r.costs[cycle*width+int(index)] = min(r.costs[cycle*width+int(index)], cost)
		}
	}
	var cost int32
	if e.To == op {
		r.first = r.Time[op] + e.Distance*r.ii - boxSpan - lead
		for _, id := range r.trees[e.From].hops {
			if h := &r.hops[id]; !r.nodes[h.Node].OneReader {
				enter(h.State, 0)
			}
		}
		for _, s := range slices.Backward(old) {
			cost += r.price(s.Node, r.slotsAt(s.Time)[s.Node])
			enter(s, cost)
		}
		r.flood(forward, cycles)
		return
	}
	r.first = r.result(op, r.Site[op], r.Time[op]).Time - boxSpan
	reader := sink{op: e.To, operand: e.Operand, distance: e.Distance}
	deadline := r.deadline(&reader)
	for _, n := range r.target(&reader).Inputs {
		enter(State{n, deadline}, r.price(n, r.slotsAt(deadline)[n]))
	}
	for _, s := range old {
		cost += r.price(s.Node, r.slotsAt(s.Time)[s.Node])
		enter(s, cost)
	}
	r.flood(backward, cycles)
}

// flood relaxes arcs cycle by cycle. A state that improves within its cycle is looked at again.
func (r *Router) flood(way direction, cycles int) {
	width, arcs := len(r.box.nodes), r.box.arcs[way]
	r.prices = slices.Grow(r.prices[:0], width*cycles)[:width*cycles]
	for cycle := range cycles {
		slots := r.slotsAt(r.first + int32(cycle))
		for i, n := range r.box.nodes {
			r.prices[cycle*width+i] = r.price(n, slots[n])
		}
	}
	stride := width
	if way == backward {
		stride = -width
	}
	costs, prices := r.costs, r.prices
	for step := range cycles {
		base := step * width
		if way == backward {
			base = (cycles - 1 - step) * width
		}
		pending := r.pending[:0]
		for i, cost := range costs[base : base+width] {
			if cost < unreached {
				pending = append(pending, int16(i))
			}
		}
		for head := 0; head < len(pending); head++ {
			cost := costs[base+int(pending[head])]
			for _, arc := range arcs[pending[head]] {
				next := base + int(arc.Delay)*stride + int(arc.Node)
				if uint(next) < uint(len(costs)) && cost+prices[next] < costs[next] {
					costs[next] = cost + prices[next]
					if arc.Delay == 0 {
						pending = append(pending, int16(arc.Node))
					}
				}
			}
		}
		r.pending, r.Work = pending, r.Work+int64(width/4+2*len(pending))
	}
}

func (r *Router) flooded(at State) int32 {
	index := int(at.Time-r.first)*len(r.box.nodes) + int(r.box.index[at.Node])
	if r.box.index[at.Node] == fabric.Absent || index < 0 || index >= len(r.costs) {
		return unreached
	}
	return r.costs[index]
}

// edgeCost returns what an edge of op costs if op goes to c: by the flood where it got there, else by the tables.
func (r *Router) edgeCost(op schedule.OpID, id schedule.EdgeID, c *candidate, flooded bool) int32 {
	const mostLate = 64
	e := &r.Edges[id]
	from := candidate{site: r.Site[e.From], time: r.Time[e.From]}
	to := candidate{site: r.Site[e.To], time: r.Time[e.To], swapped: r.Swapped[e.To]}
	if e.From == op {
		from = *c
	}
	if e.To == op {
		to = *c
	}
	deadline := to.time + e.Distance*r.ii
	if !e.Carries() {
		return r.weights[id] * min(max(0, from.time+schedule.OrderLatency-deadline), mostLate)
	}
	result, target := r.result(e.From, from.site, from.time), r.fabric.Sites[to.site].Ports[schedule.Port(e.Operand, to.swapped)]
	remaining := target.Lookahead[result.Node]
	if late := result.Time + int32(remaining.Delay) - deadline; late > 0 {
		return int32(remaining.Cost) + fabric.WaitCost*int32(remaining.Delay) + r.weights[id]*min(late, mostLate)
	}
	guess := int32(remaining.Cost) + fabric.WaitCost*(deadline-result.Time)
	if !flooded {
		return guess
	}
	cost := int32(unreached)
	if e.To == op {
		for _, n := range target.Inputs {
			cost = min(cost, r.flooded(State{n, deadline}))
		}
	} else if through := r.flooded(result); through < unreached {
		cost = through - r.price(result.Node, r.slotsAt(result.Time)[result.Node])
	}
	if cost == unreached {
		return 2*guess + r.weights[id]/2 + r.pressure
	}
	return cost
}
