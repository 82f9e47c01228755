// This file weighs II against the stalls of memory banks. Each attempt avoids conflicts as far as its II allows. An arrangement of the
// accesses alone foresees what is left at each II, so the search starts at the most promising one, and then tries those that could beat its result.

package mapper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

// A loop whose regular accesses stall for more than a small part of its cycles counts as slower than it is.
// So II rises for the sake of a steady run where that costs little.
const toleratedStalls, stallingPenalty = 0.04, 1.2

// likelyTrips is rounded to a power of 4, so that the forms of a nest share their loop's mapping.
func (o *Options) likelyTrips() int32 {
	const nested, most = 16, 256
	switch {
	case o.isStraight:
		return 1
	case o.setting != nil && o.setting.Trips > 0:
		trips := int32(4)
		for trips < most && 2*int64(trips) <= o.setting.Trips {
			trips *= 4
		}
		return trips
	case o.isNested:
		return nested
	}
	return most
}

func (o *Options) findConflicts(p *schedule.Problem) {
	if banks := p.Machine.BankLayout(); banks.Count > 0 {
		p.Conflicts = schedule.NewConflicts(p, cmp.Or(o.setting, &opgraph.Setting{Banks: banks}), o.likelyTrips())
	}
}

func (o *Options) banksKey() string {
	if o.setting == nil {
		return ""
	}
	return fmt.Sprint(o.likelyTrips(), analysis.AllClashes(o.block, o.setting).Key())
}

// mostII is the highest that banks may call for. A loop in a nest leaves contexts to the blocks around it.
func (o *Options) mostII(m *arch.Machine) int {
	if o.isNested {
		return min(m.MaxII(), m.Contexts/2)
	}
	return m.MaxII()
}

// outlook is how a loop runs, or is likely to, at one II.
type outlook struct {
	ii     int
	stalls float64 // of an iteration
	price  float64 // the cycles of an iteration, with its part of filling the pipeline and any penalty
}

func byPrice(a, b outlook) int { return cmp.Compare(a.price, b.price) }

func outlookOf(c *schedule.Conflicts, starts []int32, ii, length int) outlook {
	stalls, regular := c.Stalls(starts, int32(ii))
	price := float64(ii) + stalls + float64(max(length-ii, 0))/float64(c.Trips)
	if regular > toleratedStalls*price {
		price *= stallingPenalty
	}
	return outlook{ii, stalls, price}
}

// outlooks goes up from the bound, in larger steps while stalls are many, until no higher II can be cheaper.
func outlooks(p *schedule.Problem, bound, most int) (all []outlook) {
	for ii := bound; ii == bound || ii <= most && !p.HasPinnedCycles(); {
		starts := schedule.Arrange(p, schedule.NewTiming(p, int32(ii)), int32(ii), 1, 0)
		next := outlookOf(p.Conflicts, starts, ii, likelyLength(p, ii))
		all = append(all, next)
		if ii += max(1, int(next.stalls/2)); next.stalls == 0 || float64(ii) >= slices.MinFunc(all, byPrice).price {
			break
		}
	}
	return all
}

// starts returns the cycle of each operation, and the II after which the cycles repeat.
func (m *Mapping) starts() (starts []int32, ii int32) {
	for _, placed := range m.Placement {
		starts = append(starts, int32(placed.Cycle))
	}
	if m.IsStraight {
		return starts, schedule.Once
	}
	return starts, int32(m.II)
}

func (m *Mapping) outlook() outlook {
	starts, _ := m.starts()
	return outlookOf(m.Problem.Conflicts, starts, m.II, m.Timing().Length)
}

// searchAroundBanks is searchWindows from the most promising II. If that finds nothing, any mapping will do.
func searchAroundBanks(ctx context.Context, p *schedule.Problem, whole *fabric.Fabric, bound schedule.Bound, o Options) (*Mapping, error) {
	if p.Conflicts == nil {
		return searchWindows(ctx, p, whole, bound, o)
	}
	if !o.ignoresBanks {
		start := bound
		if o.II == 0 && o.toBeat == 0 {
			start.II = slices.MinFunc(outlooks(p, bound.II, o.mostII(p.Machine)), byPrice).ii
		}
		mapping, err := searchWindows(ctx, p, whole, start, o)
		if !errors.Is(err, ErrNoMapping) || errors.Is(err, errNoHome) && o.spare == 0 || o.tries > 0 || ctx.Err() != nil {
			return mapping, err
		}
	}
	blind := *p
	blind.Conflicts = nil
	mapping, err := searchWindows(ctx, &blind, whole, bound, o)
	if err == nil {
		mapping.Problem = p
	}
	return mapping, err
}

// hasten maps a loop again, with other seeds and at each II that could be faster. The search looks only for the lowest II,
// and its mappings differ in their stalls and in the time that they take to fill.
func hasten(ctx context.Context, g *opgraph.Graph, best *Mapping, o Options) *Mapping {
	const fewestSeeds, mostSeeds, work, triesEach, nearEnough = 2, 12, 400, 4, 1.01
	p, tried := best.Problem, best.Tried
	least, most := best.bounds.Binding().II, max(o.mostII(best.Machine), best.II)
	if o.II > 0 {
		least, most = o.II, o.II
	}
	o.OneCounter, o.Progress, o.tries = best.OneCounter, nil, triesEach
	seeds := max(fewestSeeds, min(mostSeeds, work/len(p.Ops))) * max(o.Effort, 1)
	hopes := outlooks(p, least, most)
	for ii := hopes[len(hopes)-1].ii + 1; ii <= min(best.II+1, most); ii++ {
		hopes = append(hopes, outlook{ii: ii})
	}
	for i, hope := range hopes { // no mapping is likely to be cheaper than one without hops
		shortest := int(schedule.Shortest(p, int32(hope.ii)))
		hopes[i].price = max(float64(hope.ii)+float64(max(shortest-hope.ii, 0))/float64(p.Conflicts.Trips),
			hope.price-stallingPenalty*float64(likelyLength(p, hope.ii)-shortest)/float64(p.Conflicts.Trips))
	}
	slices.SortStableFunc(hopes, byPrice)
	for _, hope := range hopes {
		o.II = hope.ii
		// Where avoiding conflicts has failed, a mapping that has some may still be faster than the next II.
		o.ignoresBanks = slices.ContainsFunc(tried, func(t Trial) bool { return t.II == hope.ii })
		for seed, failures := 0, 0; seed < seeds && failures < fewestSeeds+seed/2 && best.outlook().price > nearEnough*hope.price && ctx.Err() == nil; seed++ {
			o.Seed += nextSeed
			other, err := mapForm(ctx, g, best.Machine, o)
			if err != nil {
				failures++
			} else if other.Problem.Conflicts != nil && other.outlook().price < best.outlook().price {
				best, other.Tried = other, slices.DeleteFunc(slices.Clone(tried), func(t Trial) bool { return t.II >= other.II })
			}
		}
	}
	return best
}
