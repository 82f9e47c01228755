// This file prices the conflicts of a schedule in the memory banks, and finds times for the accesses that avoid them.
// Two accesses meet if they start in the same slot, and their stages then say how many iterations lie between them.

package schedule

import (
	"math"
	"math/rand/v2"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Stall is the cost of one stall in every iteration.
const Stall = analysis.Always

// Once stands for the II of a block that runs once.
const Once = math.MaxInt32

// Conflicts knows how often each two accesses of a problem want the same bank.
type Conflicts struct {
	Accesses []OpID
	Trips    int32 // of a likely run
	Steady   bool  // stalls are to be few, even at a much higher II
	clashes  *analysis.Clashes
	index    []int // by OpID, its place in Accesses, or -1
	hasDMA   bool
	follows  []bool // by OpID: it is a store, or waits for an access of its own iteration
}

// NewConflicts returns nil if p's accesses cannot conflict.
func NewConflicts(p *Problem, setting *opgraph.Setting, trips int32) *Conflicts {
	c := &Conflicts{Trips: trips, hasDMA: setting.HasDMA, index: slices.Repeat([]int{-1}, len(p.Ops)), follows: make([]bool, len(p.Ops))}
	var nodes []opgraph.NodeID
	for op := range OpID(len(p.Ops)) {
		c.follows[op] = p.Node(op).Op.Stores() || slices.ContainsFunc(p.Ops[op].In, func(id EdgeID) bool {
			e := &p.Edges[id]
			return e.Distance == 0 && (c.follows[e.From] || c.Has(e.From))
		})
		if p.Node(op).Op.Class() == opgraph.ClassMemory {
			c.index[op], c.Accesses, nodes = len(nodes), append(c.Accesses, op), append(nodes, p.Ops[op].Node)
		}
	}
	if c.clashes = analysis.FindClashes(p.Graph, nodes, setting); c.clashes == nil {
		return nil
	}
	return c
}

// Has reports whether an operation is one of the accesses. c may be nil.
func (c *Conflicts) Has(op OpID) bool { return c != nil && c.index[op] >= 0 }

// IsIrregular reports whether an access's steps repeat no pattern.
func (c *Conflicts) IsIrregular(op OpID) bool { return c.clashes.Addresses[c.index[op]].IsIrregular }

// Between returns the cost of two accesses, where a starts so many cycles after b. They also cost a little if they could hinder DMA.
func (c *Conflicts) Between(a, b OpID, cycles, ii int32) int32 {
	switch {
	case a == b:
	case cycles%ii == 0:
		return c.clashes.Between(c.index[a], c.index[b], cycles/ii)
	case c.mayHinderDMA(ii) && c.lingerTogether(a, b, cycles, ii):
		return Stall / 12
	}
	return 0
}

// At returns the cost of an access at a time, among all the others at theirs.
func (c *Conflicts) At(op OpID, time int32, times []int32, ii int32) int32 {
	return c.Among(c.Accesses, op, time, times, ii)
}

// Total returns the cost of all accesses. c may be nil.
func (c *Conflicts) Total(times []int32, ii int32) (cost int32) {
	for i := 0; c != nil && i < len(c.Accesses); i++ {
		cost += c.Among(c.Accesses[:i], c.Accesses[i], times[c.Accesses[i]], times, ii)
	}
	return cost
}

// Among is At for only some of the others.
func (c *Conflicts) Among(others []OpID, op OpID, time int32, times []int32, ii int32) (cost int32) {
	for _, other := range others {
		cost += c.Between(op, other, time-times[other], ii)
	}
	return cost
}

// Stalls returns those that an iteration is likely to take, and those that it would take without the irregular accesses. c may be nil.
func (c *Conflicts) Stalls(times []int32, ii int32) (all, regular float64) {
	if c == nil {
		return 0, 0
	}
	return c.stallsOf(c.Accesses, times, ii), c.stallsOf(slices.DeleteFunc(slices.Clone(c.Accesses), c.IsIrregular), times, ii)
}

// stallsOf lets a slot wait for the longest queue that some access can expect, or else once if any two conflict.
func (c *Conflicts) stallsOf(accesses []OpID, times []int32, ii int32) (stalls float64) {
	isDone := make([]bool, len(accesses))
	for first, op := range accesses {
		var served []OpID
		queue, isSpared := 0.0, 1.0
		for i := first; i < len(accesses) && (i > first || !isDone[i]); i++ {
			next := accesses[i]
			if (times[next]-times[op])%ii != 0 {
				continue
			}
			isDone[i] = true
			if slices.ContainsFunc(served, func(other OpID) bool {
				return c.clashes.ShareWord(c.index[next], c.index[other], (times[next]-times[other])/ii)
			}) {
				continue
			}
			ahead := 0.0
			for _, other := range served {
				share := float64(c.Between(next, other, times[next]-times[other], ii)) / float64(Stall)
				ahead, isSpared = ahead+share, float64(isSpared*(1-share))
			}
			queue, served = max(queue, ahead), append(served, next)
		}
		stalls += max(queue, 1-isSpared)
	}
	return stalls
}

// shiftCost prices the cycles by which an access leaves its ideal time: a value waits in registers, and the pipeline may get longer.
func (c *Conflicts) shiftCost(cycles, ii int32) int32 {
	const perStage = Stall / 64
	return cycles*(1+Stall/4/c.Trips) + cycles*perStage/ii
}

// reach returns how many cycles an access may leave its ideal time. It shares the slack of a recurrence with the access at the other end.
func reach(p *Problem, op OpID, slacks []int32, ii int32) (cycles int32, recurs bool) {
	const mostStages = 6
	slack := int32(Free)
	for _, edges := range [...][]EdgeID{p.Ops[op].In, p.Ops[op].Out} {
		for _, id := range edges {
			slack = min(slack, slacks[id])
		}
	}
	if slack < Free {
		return min(slack/2, mostStages*ii), true
	}
	return mostStages * ii, false
}

// arranger moves loads earlier, and stores and what follows a load later, so that it makes no edge late that leads forwards.
// Under pins or a deadline it keeps to their windows instead.
type arranger struct {
	*Problem
	ii      int32
	ideal   []int32
	windows []Window        // by OpID
	sites   []fabric.SiteID // nil, unless they are chosen
	times   []int32
	bySlot  [][]OpID
	random  *rand.Rand
}

// Arrange returns times at which the accesses conflict little, near those at which they would run if nothing were in the way.
// It takes more care for a higher effort. Only the accesses' times mean anything.
func Arrange(p *Problem, t *Timing, ii int32, effort int, seed uint64) []int32 {
	ideal := slices.Clone(t.Starts)
	for _, op := range p.Conflicts.Accesses {
		if _, recurs := reach(p, op, t.Slacks, ii); !recurs && t.Windows == nil && !p.Conflicts.follows[op] && len(p.Ops[op].Out) > 0 {
			ideal[op] = math.MaxInt32
			for _, id := range p.Ops[op].Out {
				e := &p.Edges[id]
				ideal[op] = min(ideal[op], t.Starts[e.To]-e.Latency+min(e.Distance, 1)*ii)
			}
		}
	}
	return arrange(p, Placement{Windows: t.Windows}, ideal, t.Slacks, ii, effort, seed)
}

// arrange starts several times from a greedy choice, and moves the accesses that conflict, with some noise.
// If there are sites, every other start keeps together the accesses that the placement has in one slot.
func arrange(p *Problem, placement Placement, ideal, slacks []int32, ii int32, effort int, seed uint64) (best []int32) {
	const mostStarts, work, sweeps, noise, anySlot = 6, 64, 5, Stall / 16, -1
	c := p.Conflicts
	a := &arranger{
		Problem: p, ii: ii, ideal: ideal, windows: make([]Window, len(ideal)), sites: placement.Site, times: slices.Clone(ideal),
		bySlot: make([][]OpID, ii), random: rand.New(rand.NewPCG(seed, 0)),
	}
	for _, op := range c.Accesses {
		switch most, _ := reach(p, op, slacks, ii); {
		case placement.Windows != nil:
			a.windows[op] = placement.Windows[op]
		case c.follows[op]:
			a.windows[op] = Window{ideal[op], ideal[op] + most}
		default:
			a.windows[op] = Window{ideal[op] - most, ideal[op]}
		}
	}
	order, least := slices.Clone(c.Accesses), int32(math.MaxInt32)
	for start := 0; start < effort*max(1, min(mostStarts, work/len(order))) && least > 0; start++ {
		clear(a.bySlot)
		for _, op := range order {
			slot := int32(anySlot)
			if a.sites != nil && start%2 == 1 {
				slot = Slot(placement.Time[op]+int32(start/2), ii)
			}
			a.seat(op, slot, 0)
		}
		for sweep, isClear := 0, false; sweep < sweeps && !isClear; sweep++ {
			for _, op := range order {
				if isLast := sweep == sweeps-1; isLast || a.crowding(op, a.times[op]) > 0 {
					a.unseat(op)
					a.seat(op, anySlot, int32(sweeps-1-sweep)*noise/2)
				}
			}
			var crowding, shifts int32
			for _, op := range order {
				crowding, shifts = crowding+a.crowding(op, a.times[op]), shifts+c.shiftCost(max(a.times[op]-ideal[op], ideal[op]-a.times[op]), ii)
			}
			if isClear = crowding == 0; crowding/2+shifts < least {
				best, least = slices.Clone(a.times), crowding/2+shifts
			}
		}
		a.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	return best
}

// crowding returns the cost of an access among those that are seated, and of a port that it would have to share.
func (a *arranger) crowding(op OpID, time int32) (cost int32) {
	const sharedPort = 4 * Stall
	ports := len(a.Classes[a.Ops[op].Class].Units)
	for _, other := range a.bySlot[Slot(time, a.ii)] {
		if other == op {
			continue
		}
		cost += a.Conflicts.Between(op, other, time-a.times[other], a.ii)
		if ports--; ports <= 0 || a.sites != nil && a.sites[op] == a.sites[other] {
			cost += sharedPort
		}
	}
	for later := int32(1); a.Conflicts.mayHinderDMA(a.ii) && later < a.ii; later++ {
		cost += a.Conflicts.Among(a.bySlot[Slot(time+later, a.ii)], op, time, a.times, a.ii)
	}
	return cost
}

func (a *arranger) unseat(op OpID) {
	slot := &a.bySlot[Slot(a.times[op], a.ii)]
	*slot = slices.DeleteFunc(*slot, func(other OpID) bool { return other == op })
}

// seat gives an access its cheapest time: in one slot if that is not negative, and within its window.
func (a *arranger) seat(op OpID, slot, noise int32) {
	best, least := a.ideal[op], int32(math.MaxInt32)
	w := a.windows[op]
	for shift := int32(0); shift <= w.Last-w.First && a.Conflicts.shiftCost(shift, a.ii) < least; shift++ {
		for _, time := range slices.Compact([]int32{a.ideal[op] - shift, a.ideal[op] + shift}) {
			if w.Clamp(time) != time || slot >= 0 && Slot(time, a.ii) != slot {
				continue
			}
			if cost := a.Conflicts.shiftCost(shift, a.ii) + a.crowding(op, time) + a.random.Int32N(noise+1); cost < least {
				best, least = time, cost
			}
		}
	}
	a.times[op], a.bySlot[Slot(best, a.ii)] = best, append(a.bySlot[Slot(best, a.ii)], op)
}

// aroundBanks changes the ideal times of the accesses to ones that avoid conflicts. What computes an address moves along.
func aroundBanks(p *Problem, placement Placement, ideal, gaps, slacks []int32, ii int32) {
	const effort = 4
	var seed uint64
	for _, site := range placement.Site {
		seed = 31*seed + uint64(site)
	}
	if placement.Windows != nil {
		keepPins(p, Placement{Time: ideal, Windows: placement.Windows})
	}
	times := arrange(p, placement, ideal, slacks, ii, effort, seed)
	for _, op := range p.Conflicts.Accesses {
		ideal[op], placement.Time[op] = times[op], times[op]
	}
	for op := range slices.Backward(p.Ops) {
		for _, id := range p.Ops[op].In {
			if from := p.Edges[id].From; !p.Conflicts.Has(from) && !p.Conflicts.follows[from] {
				ideal[from] = min(ideal[from], ideal[op]-gaps[id])
			}
		}
	}
}

// quietestTime returns the cheapest time for an access at which its site, whose slots are row, is free.
// A load that depends only on counters need not wait for them, since they can move to an earlier stage.
func quietestTime(p *Problem, op OpID, times []int32, row []uint8, ideal, ready int32, slacks []int32) int32 {
	c, ii := p.Conflicts, int32(len(row))
	most, recurs := reach(p, op, slacks, ii)
	if !recurs && !c.follows[op] {
		ready = ideal
	}
	best, least := ready, int32(math.MaxInt32)
	for shift := int32(0); shift <= most && c.shiftCost(shift, ii) < least; shift++ {
		if cost := c.shiftCost(shift, ii) + c.At(op, ready+shift, times, ii); cost < least && row[Slot(ready+shift, ii)] == 0 {
			best, least = ready+shift, cost
		}
	}
	return best
}

// stageTies returns constraints that keep the stages between two accesses of a slot, where they would conflict more at another distance.
func stageTies(p *Problem, times, stages []int32, ii int32) (ties []difference) {
	const nearby = 8
	c := p.Conflicts
	for i, a := range c.Accesses {
		for _, b := range c.Accesses[:i] {
			cycles := times[a] - times[b]
			for shift := int32(-nearby); shift <= nearby && cycles%ii == 0; shift++ {
				if c.Between(a, b, cycles+shift*ii, ii) > c.Between(a, b, cycles, ii) {
					gap := stages[a] - stages[b]
					ties = append(ties, difference{from: int32(b), to: int32(a), gap: gap}, difference{from: int32(a), to: int32(b), gap: -gap})
					break
				}
			}
		}
	}
	return ties
}

// withTies returns the earliest stages that keep both the edges' gaps and the ties, or nil if there are none.
func withTies(p *Problem, stages, gaps []int32, ties []difference) []int32 {
	stages, ties = slices.Clone(stages), slices.Clip(ties)
	for id, e := range p.Edges {
		ties = append(ties, difference{from: int32(e.From), to: int32(e.To), gap: gaps[id]})
	}
	for range len(stages) + 1 {
		isKept := true
		for _, tie := range ties {
			if least := stages[tie.from] + tie.gap; stages[tie.to] < least {
				stages[tie.to], isKept = least, false
			}
		}
		if isKept {
			return stages
		}
	}
	return nil
}
