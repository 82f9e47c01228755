// Package route connects placed operations by negotiated congestion, as PathFinder does, and moves operations where that is not enough.
//
// A state is a node of the fabric in a cycle; states II cycles apart compete for the same slot. Routes may
// share slots at first. Every round makes a shared slot dearer, now and for the future, and reroutes whatever
// uses it. An operation beside a conflict that stays is put wherever its routes are cheapest. It may
// make an edge late to get there, and a late edge gains weight until its other end moves too.
//
// This package may change in any release.
package route

import (
	"context"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

// The terms of the negotiation, in the fabric's costs, where a link is 8.
const (
	pressureStep, mostPressure = 13, 32  // the price of sharing a slot, which rises with the rounds
	historyStep                = 6       // what a slot costs more for each round in which it was shared
	lateWeight, lateStep       = 208, 20 // a cycle of lateness, and its rise with each round that it lasts
	stallWeight                = 2048    // a stall in every iteration
	fadeEvery                  = 100     // rounds, after which old conflicts count for less

	firstRepair   = 2  // the round from which operations move for a conflict on their routes
	repairPercent = 33 // the chance that one does
)

// Router routes one job, again and again. It keeps its scratch state, so it serves one thread.
type Router struct {
	*job.Job
	fabric *fabric.Fabric
	nodes  []fabric.NodeInfo
	schedule.Placement
	ii     int32
	random *job.Random

	slots    []slot // by slot and Node
	pressure int32  // the price of sharing a slot, in this round
	forest
	weights []int32 // by EdgeID: the price of a cycle of lateness
	searcher
	repairer
	housing
	Frozen bool  // operations stay where they are, though their operands may swap
	Work   int64 // states visited in the last run
}

type slot struct {
	users   int16
	history int16
}

// New returns a router for j.
func New(j *job.Job) *Router {
	r := &Router{Job: j, fabric: j.Fabric, nodes: j.Fabric.Nodes, weights: make([]int32, len(j.Edges))}
	r.initForest()
	return r
}

func (r *Router) slotsAt(time int32) []slot {
	return r.slots[int(schedule.Slot(time, r.ii))*len(r.nodes):][:len(r.nodes)]
}

// price is what one more user pays for a node in a slot.
func (r *Router) price(n fabric.Node, s slot) int32 {
	return r.nodes[n].Cost + int32(s.history) + int32(s.users)*r.sharing(s)
}

func (r *Router) sharing(s slot) int32 { return r.pressure + r.pressure*int32(s.history)>>4 }

// Run routes a placement, which it may change, with about budget work. It returns the fewest faults that
// any round left: shared slots, and edges without a route. 0 is success.
func (r *Router) Run(ctx context.Context, placement schedule.Placement, ii int32, budget int64, random *job.Random) int {
	r.Placement, r.ii, r.random, r.pressure, r.Work = placement, ii, random, pressureStep, 0
	r.slots = slices.Grow(r.slots[:0], int(ii)*len(r.nodes))[:int(ii)*len(r.nodes)]
	clear(r.slots)
	r.clearForest()
	for op := range schedule.OpID(len(r.Ops)) {
		r.claim(op)
	}
	for id := range r.weights {
		r.weights[id] = lateWeight
	}
	for net := range r.trees {
		r.reroute(netID(net))
	}
	return r.negotiate(ctx, budget)
}

// negotiate runs rounds until no fault is left, or progress is too slow.
func (r *Router) negotiate(ctx context.Context, budget int64) int {
	fewest, improved := -1, r.Work
	for round := 0; ; round++ {
		faults := r.recordFaults(round)
		if fewest < 0 || faults < fewest {
			fewest, improved = faults, r.Work
		}
		// The nearer the end, the longer it is worth waiting for progress.
		if faults == 0 || r.Work > 3*budget || (r.Work-improved)*int64(min(fewest, 8)) > budget || ctx.Err() != nil {
			return fewest
		}
		r.pressure = min(r.pressure+pressureStep, mostPressure)
		job.Shuffle(r.random, r.troubled)
		for _, net := range r.troubled {
			r.reroute(net)
		}
		if r.Frozen { // a net with no conflict of its own may still be in the way
			r.reroute(netID(r.random.Below(int32(len(r.trees)))))
		}
		r.repairAround(round)
	}
}

// recordFaults charges history to shared slots and weight to late edges, and lists the nets that have either.
func (r *Router) recordFaults(round int) (faults int) {
	const mostHistory, heaviest = 1 << 10, 1 << 14
	fades := round%fadeEvery == fadeEvery-1
	for i := range r.slots {
		s := &r.slots[i]
		if s.users > 1 {
			faults += int(s.users) - 1
			s.history = min(s.history+historyStep, mostHistory)
		} else if fades {
			s.history -= (s.history + 3) / 4
		}
	}
	r.Work += int64(len(r.slots)/32 + len(r.hops)/4)
	r.troubled = r.troubled[:0]
	for net := range netID(len(r.trees)) {
		if r.isTroubled(net) {
			r.troubled = append(r.troubled, net)
		}
	}
	for id := range r.weights {
		if r.isBroken(schedule.EdgeID(id)) {
			faults++
			r.weights[id] = min(r.weights[id]+lateStep, heaviest)
		} else if fades {
			r.weights[id] -= (r.weights[id] - lateWeight) / 8
		}
	}
	for id := len(r.Edges); id < len(r.sinks); id++ {
		if r.isBroken(schedule.EdgeID(id)) {
			faults++
		}
	}
	return faults
}

// isBroken reports whether a sink has no route, or an order edge is late.
func (r *Router) isBroken(id schedule.EdgeID) bool {
	if s := &r.sinks[id]; s.operand != schedule.Ordering {
		return s.leaf == noHop && !r.needsNoRoute(s)
	}
	e := &r.Edges[id]
	return r.Time[e.To]+e.Distance*r.ii-r.Time[e.From] < schedule.OrderLatency
}

// repairAround moves some of the operations at the ends of what is still faulty.
func (r *Router) repairAround(round int) {
	r.suspects = r.suspects[:0]
	for id := range schedule.EdgeID(len(r.Edges)) {
		if r.isBroken(id) {
			r.suspects = append(r.suspects, id)
		}
	}
	for _, net := range r.troubled {
		if int(net) < len(r.Ops) && r.isCrowded(schedule.OpID(net)) && r.random.Below(100) < repairPercent {
			r.repair(schedule.OpID(net))
		}
		for _, id := range r.trees[net].sinks {
			if round >= firstRepair && r.isShared(id) && r.random.Below(100) < repairPercent {
				r.suspects = append(r.suspects, id)
			}
		}
	}
	job.Shuffle(r.random, r.suspects)
	for _, id := range r.suspects {
		if !r.isBroken(id) && !r.isShared(id) {
			continue
		}
		op := r.sinks[id].op
		if int(id) < len(r.Edges) && r.random.Below(int32(len(r.Ops[op].Out)+len(r.Ops[r.Edges[id].From].Out)+2)) <= int32(len(r.Ops[op].Out)) {
			op = r.Edges[id].From
		}
		r.repair(op)
	}
}

// Congested returns the nodes that the last run fought over most, worst first.
func (r *Router) Congested(most int) []fabric.Node {
	heat := make([]int, len(r.nodes))
	var hot []fabric.Node
	for i, s := range r.slots {
		heat[i%len(r.nodes)] += int(s.history)
	}
	for n, h := range heat {
		if h > 0 {
			hot = append(hot, fabric.Node(n))
		}
	}
	slices.SortStableFunc(hot, func(a, b fabric.Node) int { return heat[b] - heat[a] })
	return hot[:min(most, len(hot))]
}
