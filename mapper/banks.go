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

const toleratedStalls, stallingPenalty, steadyPenalty, hindrancePenalty = 0.04, 1.2, 2, 1.08

// StallingPenalty returns the factor by which a run counts as slower than it is, if more than a small part of its cycles are stalls.
// So a run whose time does not hang on its addresses wins where it costs little more.
func StallingPenalty(stalls, cycles float64) float64 {
	if stalls > toleratedStalls*cycles {
		return stallingPenalty
	}
	return 1
}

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
	if p.Conflicts != nil {
		p.Conflicts.Steady = o.Steady
	}
}

func (o *Options) banksKey() string {
	if o.setting == nil {
		return ""
	}
	return fmt.Sprint(o.likelyTrips(), o.setting.HasDMA, o.Steady, analysis.AllClashes(o.block, o.setting).Key())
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
	ii              int
	stalls, regular float64 // of an iteration, and those without its irregular accesses
	price           float64 // the cycles of an iteration, with its part of filling the pipeline and any penalty
}

func byPrice(a, b outlook) int { return cmp.Compare(a.price, b.price) }

func outlookOf(c *schedule.Conflicts, starts []int32, ii, length int) outlook {
	stalls, regular := c.Stalls(starts, int32(ii))
	price := float64(ii) + stalls + float64(max(length-ii, 0))/float64(c.Trips)
	if c.HindersDMA(starts, int32(ii)) {
		price *= hindrancePenalty
	}
	penalty := StallingPenalty(regular, price)
	if c.Steady && penalty > 1 {
		penalty = steadyPenalty
	}
	return outlook{ii, stalls, regular, price * penalty}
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

// BankCost returns the cycles that regular accesses are likely to add to an iteration of a loop, by stalls or by a higher II.
// It follows from the graph, and not from the seed.
func (m *Mapping) BankCost() float64 {
	if m.Problem.Conflicts == nil {
		return 0
	}
	bound := m.ownBound.II
	best := slices.MinFunc(outlooks(m.Problem, bound, m.Machine.MaxII()), byPrice)
	return float64(best.ii-bound) + best.regular
}

// RegularStalls returns those that an iteration of this very mapping is likely to take, without its irregular accesses.
func (m *Mapping) RegularStalls() float64 {
	_, regular := m.Problem.Conflicts.Stalls(m.starts())
	return regular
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
	own, start := *p, bound
	if o.deadline > 0 && !p.HasPinnedCycles() {
		own.Deadline = max(o.deadline, schedule.Shortest(p, int32(o.II)))
	}
	if o.ignoresBanks {
		own.Conflicts = nil
	} else if o.II == 0 && o.toBeat == 0 {
		start.II = slices.MinFunc(outlooks(p, bound.II, o.mostII(p.Machine)), byPrice).ii
	}
	mapping, err := searchWindows(ctx, &own, whole, start, o)
	switch {
	case err == nil:
		mapping.Problem = p
	case errors.Is(err, errNoHome) && o.spare == 0:
	case errors.Is(err, ErrNoMapping) && o.tries == 0 && !o.ignoresBanks && ctx.Err() == nil:
		o.ignoresBanks = true
		return searchAroundBanks(ctx, p, whole, bound, o)
	}
	return mapping, err
}
