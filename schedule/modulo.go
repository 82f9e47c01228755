// This file gives times to operations whose units are chosen. It finds the times at which values live
// shortest if slots did not matter, moves each operation to a free slot, and then, with the
// slots fixed, picks the stages at which values live shortest. Accesses keep to times that spare the memory banks.

package schedule

import (
	"cmp"
	"slices"

	"cgramap/arch/fabric"
)

// Modulo sets placement.Time so that no two operations of a site start in the same slot. latency, by EdgeID,
// is what each edge should be given; a recurrence that cannot afford that is left with late edges.
// slacks are those of this II, and no site may have more than ii operations.
func Modulo(p *Problem, f *fabric.Fabric, placement Placement, latency, slacks []int32, ii int32) {
	latency = slices.Clone(latency)
	starts, cycle := earliest(p, latency, ii)
	for ; cycle != nil; starts, cycle = earliest(p, latency, ii) {
		shorten(p, latency, cycle, ii)
	}
	gaps := gapsOf(p, latency, ii)
	ideal := shortestLives(p, starts, gaps, nil, ii, true)
	if p.Conflicts != nil {
		aroundBanks(p, placement, ideal, gaps, slacks, ii)
	}
	slots := takeSlots(p, f, placement, ideal, gaps, slacks, ii)
	stages := make([]int32, len(p.Ops))
	for op, time := range placement.Time {
		stages[op] = (time - slots[op]) / ii
	}
	for id, e := range p.Edges {
		gaps[id] = ceilDiv(gaps[id]+slots[e.From]-slots[e.To], ii)
		if slacks[id] < Free || e.Distance > 0 && placement.Time[e.To]-placement.Time[e.From] < latency[id]-e.Distance*ii {
			gaps[id] = min(gaps[id], stages[e.To]-stages[e.From])
		}
		latency[id] = gaps[id] + e.Distance
	}
	if feasible, cycle := earliest(p, latency, 1); cycle == nil {
		var ties []difference
		if p.Conflicts != nil {
			wanted := stageTies(p, placement.Time, stages, ii)
			if tied := withTies(p, feasible, gaps, wanted); tied != nil {
				feasible, ties = tied, wanted
			}
		}
		for op, stage := range shortestLives(p, feasible, gaps, ties, 1, true) {
			placement.Time[op] = stage*ii + slots[op]
		}
	}
	if placement.Windows != nil {
		keepPins(p, placement)
	}
}

// keepPins shifts the schedule to its first pin or to the middle of its time, and then moves each operation into its window, even if its slot there is taken.
func keepPins(p *Problem, placement Placement) {
	shift := (p.Deadline - 1 - slices.Max(placement.Time) - slices.Min(placement.Time)) / 2
	if first := slices.IndexFunc(p.Ops, func(op Op) bool { return op.Pinned }); first >= 0 {
		shift = p.Ops[first].Cycle - placement.Time[first]
	}
	for op, time := range placement.Time {
		placement.Time[op] = placement.Windows[op].Clamp(time + shift)
	}
}

// shorten takes cycles from the edges of a recurrence, in turn, until it fits.
func shorten(p *Problem, latency []int32, cycle []EdgeID, ii int32) {
	var excess int32
	for _, id := range cycle {
		excess += latency[id] - p.Edges[id].Distance*ii
	}
	for ; excess > 0; excess-- {
		latency[slices.MaxFunc(cycle, func(a, b EdgeID) int {
			return int(latency[a] - p.Edges[a].Latency - latency[b] + p.Edges[b].Latency)
		})]--
	}
}

// gapsOf returns the least start(To) - start(From) of each edge.
func gapsOf(p *Problem, latency []int32, ii int32) []int32 {
	gaps := make([]int32, len(p.Edges))
	for id, e := range p.Edges {
		gaps[id] = latency[id] - e.Distance*ii
	}
	return gaps
}

// shortestLives minimises the sum of the values' lifetimes, and with it the schedule's length
// if that counts. starts keeps the edges' gaps and the ties already.
func shortestLives(p *Problem, starts, gaps []int32, ties []difference, ii int32, lengthCounts bool) []int32 {
	const lifeWeight, lengthWeight = 2, 1
	d := &differences{times: slices.Clone(starts), weights: make([]int32, len(starts)), constraints: slices.Clone(ties)}
	first, last := d.variable(slices.Min(starts)), d.variable(slices.Max(starts))
	if lengthCounts {
		d.shorten(first, last, lengthWeight)
	}
	for id, e := range p.Edges {
		d.require(int32(e.From), int32(e.To), gaps[id])
	}
	isForward := func(id EdgeID) bool { return p.Edges[id].Distance == 0 && gaps[id] >= 0 }
	var readers []*Edge
	for op := range int32(len(p.Ops)) {
		if !slices.ContainsFunc(p.Ops[op].In, isForward) {
			d.require(first, op, 0)
		}
		if !slices.ContainsFunc(p.Ops[op].Out, isForward) {
			d.require(op, last, 0)
		}
		readers = readers[:0]
		for _, id := range p.Ops[op].Out {
			if p.Edges[id].Carries() {
				readers = append(readers, &p.Edges[id])
			}
		}
		switch len(readers) {
		case 0:
		case 1:
			d.shorten(op, int32(readers[0].To), lifeWeight)
		default:
			death := d.variable(starts[op])
			d.shorten(op, death, lifeWeight)
			for _, e := range readers {
				d.require(int32(e.To), death, e.Distance*ii)
				d.times[death] = max(d.times[death], starts[e.To]+e.Distance*ii)
			}
		}
	}
	d.minimise()
	times := d.times[:len(starts)]
	for op := range times {
		times[op] -= d.times[first]
	}
	return times
}

// What a slot of a site holds.
const blocked, started = 1, 2

// takeSlots puts each operation in the first free slot from its ideal time, tight recurrences first.
// An access that has time to spare keeps its slot from the start, and waits longer if that spares the banks.
func takeSlots(p *Problem, f *fabric.Fabric, placement Placement, ideal, gaps, slacks []int32, ii int32) []int32 {
	const loose = 3
	urgency := slices.Repeat([]int32{loose}, len(p.Ops))
	for id, e := range p.Edges {
		if e.From != e.To {
			urgency[e.To] = min(urgency[e.To], slacks[id])
		}
	}
	order := make([]OpID, len(p.Ops))
	for op := range order {
		order[op] = OpID(op)
	}
	slices.SortFunc(order, func(a, b OpID) int {
		return cmp.Or(cmp.Compare(urgency[a], urgency[b]), cmp.Compare(ideal[a], ideal[b]), cmp.Compare(a, b))
	})
	table := make([]uint8, len(f.Sites)*int(ii))
	slots := slices.Repeat([]int32{-1}, len(p.Ops))
	reserved := make([]bool, len(p.Ops))
	for _, op := range order {
		if slot := &table[int32(placement.Site[op])*ii+Slot(ideal[op], ii)]; p.Conflicts.Has(op) && urgency[op] == loose && *slot != started {
			*slot, reserved[op] = started, true
		}
	}
	for _, op := range order {
		ready := ideal[op]
		for _, id := range p.Ops[op].In {
			if from := p.Edges[id].From; slots[from] >= 0 {
				ready = max(ready, placement.Time[from]+gaps[id])
			}
		}
		row := table[int32(placement.Site[op])*ii:][:ii]
		busy := int32(p.Timing(op, f.Sites[placement.Site[op]].Unit).Busy)
		if reserved[op] {
			row[Slot(ideal[op], ii)] = 0
		}
		if p.Conflicts.Has(op) && urgency[op] == loose {
			ready = quietestTime(p, op, placement.Time, row, ideal[op], ready, slacks)
		}
		best, fewest := ready, ii+1
		for time := ready; time < ready+ii && fewest > 0; time++ {
			var clashes int32
			for cycle := range busy {
				clashes += int32(min(row[Slot(time+cycle, ii)], blocked))
			}
			if row[Slot(time, ii)] != started && clashes < fewest {
				best, fewest = time, clashes
			}
		}
		for cycle := range busy {
			row[Slot(best+cycle, ii)] = max(row[Slot(best+cycle, ii)], blocked)
		}
		placement.Time[op], slots[op] = best, Slot(best, ii)
		row[slots[op]] = started
	}
	return slots
}
