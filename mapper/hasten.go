// This file makes a routine's cycles depend little on the seed, on a machine with banks. The search looks only for the lowest II, and its
// mappings differ in their stalls, in the time that they take to fill, and in the homes that they leave to the straight blocks. So it takes the best of several.

package mapper

import (
	"context"
	"slices"

	"cgramap/opgraph"
	"cgramap/schedule"
)

// nearEnough is the ratio within which two prices count as equal.
const nearEnough = 1.01

// hasten maps a loop again with other seeds, at each II that could be faster, until that has long been in vain.
// Where a cycle of filling counts, every other seed must meet a deadline that is a little shorter than the best so far.
func hasten(ctx context.Context, first *Mapping, o Options) (*Mapping, error) {
	const leastPatience, mostPatience, work, triesEach, hopeless, farOff = 3, 24, 600, 4, 4, 1.1
	found, best := []*Mapping{first}, first
	hopes, trips := hopesOf(first, o), float64(first.Problem.Conflicts.Trips)
	patience := max(leastPatience, min(mostPatience, work/len(first.Placement))) * max(o.Effort, 1)
	if o.Progress != nil { // a caller in a hurry may stop here
		o.Progress(Progress{II: first.II, Best: first.II, Bound: first.ownBound.II})
	}
	whole := o.fabricOf(first.Machine)
	o.Progress, o.tries = nil, triesEach
	for _, hope := range hopes {
		// Where avoiding conflicts has failed, a mapping that has some may still be faster than the next II.
		o.II, o.ignoresBanks = hope.ii, slices.ContainsFunc(first.Tried, func(t Trial) bool { return t.II == hope.ii })
		var own *Mapping // the best at this II
		if first.II == hope.ii {
			own = first
		}
		for inVain := 0; inVain < patience && best.outlook().price > nearEnough*hope.price && ctx.Err() == nil; inVain++ {
			if inVain >= min(hopeless, patience-1) && (own == nil || own.outlook().price > farOff*best.outlook().price) {
				break
			}
			if o.Seed, o.deadline = o.Seed+nextSeed, 0; own != nil && inVain%2 == 0 {
				starts, _ := own.starts()
				o.deadline = max(1, slices.Max(starts)+1-max(1, int32((nearEnough-1)*own.outlook().price*trips)))
			}
			other, err := searchAroundBanks(ctx, first.Problem, whole, first.ownBound, o)
			if err != nil || other.bindVariables(o.Corner) != nil {
				continue
			}
			other.bounds, other.ownBound, other.OneCounter, other.Stopped = first.bounds, first.ownBound, first.OneCounter, first.Stopped
			if err := other.check(); err != nil {
				return nil, illegal(err)
			}
			other.Tried = slices.DeleteFunc(slices.Clone(first.Tried), func(t Trial) bool { return t.II >= other.II })
			if own != nil && nearEnough*other.outlook().price < own.outlook().price {
				inVain = -1
			}
			found, own, best = append(found, other), cheaper(own, other), cheaper(best, other)
		}
	}
	slices.SortStableFunc(found, func(a, b *Mapping) int { return byPrice(a.outlook(), b.outlook()) })
	best.rivals = slices.DeleteFunc(found, func(m *Mapping) bool { return m == best || m.outlook().price > best.outlook().price+1/trips })
	return best, nil
}

// cheaper prefers the first, unless that is nil.
func cheaper(first, second *Mapping) *Mapping {
	if first == nil || second.outlook().price < first.outlook().price {
		return second
	}
	return first
}

// hopesOf returns the IIs that are worth a try, cheapest first, each with its price if no value had to wait or travel.
func hopesOf(m *Mapping, o Options) []outlook {
	p, least, most := m.Problem, m.ownBound.II, max(o.mostII(m.Machine), m.II)
	if o.II > 0 {
		least, most = o.II, o.II
	}
	hopes, trips := outlooks(p, least, most), float64(p.Conflicts.Trips)
	for ii := hopes[len(hopes)-1].ii + 1; ii <= min(m.II+1, most); ii++ {
		hopes = append(hopes, outlook{ii: ii})
	}
	for i, hope := range hopes {
		shortest := int(schedule.Shortest(p, int32(hope.ii)))
		hopes[i].price = max(float64(hope.ii)+float64(max(shortest-hope.ii, 0))/trips, hope.price-stallingPenalty*float64(likelyLength(p, hope.ii)-shortest)/trips)
	}
	slices.SortStableFunc(hopes, byPrice)
	return hopes
}

// reconnect maps the straight blocks again around the rivals of the loops, where a cycle of one of them makes a difference.
// It leaves the fastest whole in best.
func reconnect(ctx context.Context, r *opgraph.Routine, loops, best []*Mapping, o Options) {
	const mostRounds, work = 8, 600
	var heaviest float64
	operations := 1
	for id, b := range r.Blocks {
		if !b.IsLoop && !b.IsCold {
			heaviest, operations = max(heaviest, b.Weight), operations+len(best[id].Placement)
		}
	}
	least := likelyCycles(r, best, o)
	for round := 0; round < min(mostRounds, work/operations)*max(o.Effort, 1) && heaviest > (nearEnough-1)*least/2 && ctx.Err() == nil; round++ {
		blocks := slices.Clone(loops)
		for id, loop := range loops {
			if loop != nil && round%(len(loop.rivals)+1) < len(loop.rivals) {
				blocks[id] = loop.rivals[round%(len(loop.rivals)+1)]
			}
		}
		o.Seed += nextSeed
		if connect(ctx, r, blocks, best, best[0].Machine, o) == nil && likelyCycles(r, blocks, o) < least {
			least = likelyCycles(r, blocks, o)
			copy(best, blocks)
		}
	}
}

func likelyCycles(r *opgraph.Routine, blocks []*Mapping, o Options) (cycles float64) {
	for id, b := range r.Blocks {
		if t, own := blocks[id].Timing(), o.ForBlock(r, opgraph.BlockID(id)); !b.IsCold {
			cycles += float64(b.Weight * (float64(float64(own.likelyTrips())*(float64(t.II)+t.Stalls)) + float64(max(t.Length-t.II, 0))))
		}
	}
	return cycles
}
