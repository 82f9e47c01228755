// This file finds one path, by A* from any state of a net's tree to a port in the exact cycle of use.
// States that cannot arrive in time, or that stray far from the target, are never entered.

package route

import (
	"math"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

// visit is what a search knows about a state. It is stale unless its stamp is the search's.
type visit struct {
	stamp uint32
	cost  int32
	from  int32 // the state before; or, below 0, -2 - the hop that the path leaves the tree at
}

type searcher struct {
	visits []visit // by cycle from origin, and Node
	stamp  uint32
	origin int32
	heap   []uint64 // estimate, then state
	// A slot is on the path being extended if its mark is the latest.
	marks []uint32
	mark  uint32
	trace []int32
}

// mostStates bounds a search's memory. An edge that waits for longer stays without a route.
const mostStates = 1 << 22

func (r *Router) begin(origin, cycles int32) {
	if need := int(cycles) * len(r.nodes); need > len(r.visits) {
		r.visits = make([]visit, 2*need)
	}
	if len(r.marks) < len(r.slots) {
		r.marks = make([]uint32, len(r.slots))
	}
	r.stamp++
	r.origin, r.heap = origin, r.heap[:0]
}

func (r *Router) stateAt(index int32) State {
	return State{fabric.Node(index % int32(len(r.nodes))), r.origin + index/int32(len(r.nodes))}
}

// estimate is the heuristic of A*: the lookahead with a weight of 1.5, which makes the search go deep before it goes wide.
func estimate(remaining fabric.Remaining, cycles int32) int32 {
	return (int32(remaining.Cost) + fabric.WaitCost*cycles) * 3 / 2
}

func (r *Router) open(at State, cost, from, remains int32) {
	index := (at.Time-r.origin)*int32(len(r.nodes)) + int32(at.Node)
	if v := &r.visits[index]; v.stamp != r.stamp || cost < v.cost {
		*v = visit{r.stamp, cost, from}
		r.push(uint64(cost+remains)<<32 | uint64(math.MaxInt32-index))
	}
}

// seed opens the states from which a sink's path may start, and returns the least remaining cost among them.
func (r *Router) seed(s *sink, target *fabric.Target, deadline int32) (nearest int32) {
	const constantLead = 2 // a constant may set out this many cycles early
	nearest = fabric.Unreachable
	try := func(at State, cost int32, from hopID) {
		if remaining := target.Lookahead[at.Node]; at.Time >= r.origin && at.Time+int32(remaining.Delay) <= deadline {
			nearest = min(nearest, int32(remaining.Cost))
			r.open(at, cost, -2-int32(from), estimate(remaining, deadline-at.Time))
		}
	}
	hops := r.trees[s.net].hops
	origin := deadline
	if !r.isConstant(s.net) {
		origin = r.hops[hops[0]].Time
	} else if len(target.Constants) > 0 {
		origin -= target.Constants[len(target.Constants)-1].Delay + constantLead
	}
	if origin > deadline || int(deadline-origin)*len(r.nodes) > mostStates {
		return nearest
	}
	r.begin(origin, deadline-origin+1)
	for _, id := range hops {
		if h := &r.hops[id]; !r.nodes[h.Node].OneReader && r.allowsUpTo(s, id) {
			try(h.State, 0, id)
		}
	}
	r.Work += int64(len(hops)) / 4
	if r.isConstant(s.net) {
		for _, source := range target.Constants {
			for time := origin; time <= deadline; time++ {
				try(State{source.Node, time}, r.price(source.Node, r.slotsAt(time)[source.Node]), noHop)
			}
		}
	}
	return nearest
}

// connect routes a sink that has no route. It leaves it so if no path arrives in time.
func (r *Router) connect(id schedule.EdgeID) {
	const detour = 14 // the cost of a few links
	s := &r.sinks[id]
	if s.operand == schedule.Ordering || r.needsNoRoute(s) {
		return
	}
	target, deadline := r.target(s), r.deadline(s)
	nearest := r.seed(s, target, deadline)
	if nearest == fabric.Unreachable {
		return
	}
	farthest := nearest + detour*(1+(deadline-r.origin)/(4*r.ii)) + detour
	if r.Frozen {
		farthest = fabric.Unreachable
	}
	// No unit copies a constant: it would do so only in live iterations.
	restricted := s.guide != nil || r.isConstant(s.net)
	for len(r.heap) > 0 {
		top := r.pop()
		index := math.MaxInt32 - int32(uint32(top))
		at, cost := r.stateAt(index), r.visits[index].cost
		if cost+estimate(target.Lookahead[at.Node], deadline-at.Time) != int32(top>>32) {
			continue
		}
		if at.Time == deadline && target.Lookahead[at.Node].Cost == 0 {
			r.commit(s, index)
			return
		}
		r.markPath(index, at.Time)
		r.Work += int64(len(r.nodes[at.Node].Out))
		var base int
		delay := int32(-1)
		for _, arc := range r.nodes[at.Node].Out {
			next, remaining := State{arc.Node, at.Time + arc.Delay}, target.Lookahead[arc.Node]
			if next.Time+int32(remaining.Delay) > deadline || int32(remaining.Cost) > farthest {
				continue
			}
			if restricted && (!r.allows(s, next) || r.isConstant(s.net) && r.nodes[arc.Node].Site != fabric.Absent) {
				continue
			}
			if arc.Delay != delay {
				delay, base = arc.Delay, int(schedule.Slot(next.Time, r.ii))*len(r.nodes)
			}
			slot := r.slots[base+int(arc.Node)]
			if r.marks[base+int(arc.Node)] == r.mark {
				slot.users += 2
			}
			r.open(next, cost+r.price(arc.Node, slot), index, estimate(remaining, deadline-next.Time))
		}
	}
}

// markPath marks the slots of the path to a state, if it is long enough to meet itself modulo II.
func (r *Router) markPath(index, time int32) {
	r.mark++
	if time+1-r.origin < r.ii {
		return
	}
	round := int32(len(r.slots))
	shift := schedule.Slot(r.origin, r.ii) * int32(len(r.nodes))
	for ; r.visits[index].from >= 0; index = r.visits[index].from {
		r.marks[uint32(index+shift)%uint32(round)] = r.mark
	}
}

func (r *Router) commit(s *sink, index int32) {
	r.trace = r.trace[:0]
	for ; r.visits[index].from >= 0; index = r.visits[index].from {
		r.trace = append(r.trace, index)
	}
	last := hopID(-2 - r.visits[index].from)
	if last == noHop {
		last = r.addHop(s.net, r.stateAt(index), noHop)
	}
	for _, index := range slices.Backward(r.trace) {
		last = r.addHop(s.net, r.stateAt(index), last)
	}
	s.leaf = last
	r.hops[last].uses++
}

// The heap is written out because container/heap would box every entry.

func (r *searcher) push(entry uint64) {
	r.heap = append(r.heap, entry)
	i := len(r.heap) - 1
	for ; i > 0 && r.heap[(i-1)/2] > entry; i = (i - 1) / 2 {
		r.heap[i] = r.heap[(i-1)/2]
	}
	r.heap[i] = entry
}

func (r *searcher) pop() uint64 {
	heap := r.heap
	top, last := heap[0], heap[len(heap)-1]
	i := 0
	for child := 1; child < len(heap)-1; child = 2*i + 1 {
		if heap[child+1] < heap[child] {
			child++
		}
		if heap[child] >= last {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], r.heap = last, heap[:len(heap)-1]
	return top
}
