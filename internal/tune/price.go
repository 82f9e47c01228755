// This file prices a program. It lowers it, and asks the mapper for each block's timing. Then it runs the host's part and the routines'
// branches, and tells the back end of each run of a block. The back end turns that into cycles, as it does for a simulation.

package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

// profile is what a run of a program does.
type profile struct {
	backend.Work
	cycles int64
	effort int64 // an estimate of what it took to make the profile, in microseconds of a typical computer
}

// precision is how a block's timing is found.
type precision uint8

const (
	forecast precision = iota // from bounds, which a mapping is unlikely to beat; several goroutines may ask at once
	mapped
)

// errReplanned says that the plan has changed, so lowering must run again.
var errReplanned = errors.New("the plan has changed")

// mappedCycles may return impossible.
func (t *tuner) mappedCycles(ctx context.Context, p *ir.Program) int64 {
	run, err := t.profile(ctx, p, mapped, !t.isStatic)
	if err != nil {
		return impossible
	}
	return run.cycles
}

// profile runs a program. Unless it evaluates, the loops that have no exit are only counted, and leave memory as it was.
// With an error only the effort is set.
func (t *tuner) profile(ctx context.Context, p *ir.Program, how precision, evaluates bool) (*profile, error) {
	p, run := p.Clone(), &profile{}
	if err := t.runRest(p); err != nil {
		return run, err
	}
	plan := t.Plan
	plan.Refused, plan.Spills, plan.Compact = map[region.ID]string{}, map[region.ID]int{}, map[region.ID]bool{}
	for {
		host := p.Clone()
		parts, err := frontend.Split(host, plan, t.footprints, nil)
		if err != nil {
			return run, err
		}
		sketches, err := t.sketch(parts.Routines, how, plan, run)
		if err == nil {
			err = t.count(ctx, host, sketches, evaluates, run)
		}
		if !errors.Is(err, errReplanned) {
			return run, err
		}
	}
}

// runRest applies p's pragmas, and runs the passes that follow that.
func (t *tuner) runRest(p *ir.Program) error {
	for _, pass := range t.rest {
		if err := pass.Run(p, t.Transform); err != nil {
			return err
		}
	}
	return nil
}

// sketch finds the timing of every block. With errReplanned it has changed the plan.
func (t *tuner) sketch(routines []region.Routine, how precision, plan frontend.Plan, run *profile) (sketches []backend.Sketch, _ error) {
	for _, r := range routines {
		for id := range r.Blocks {
			b := &r.Blocks[id]
			nodes := int64(len(b.Graph.Nodes))
			run.effort += 20*nodes + nodes*nodes/20
			if err := t.clean(b); err != nil {
				return nil, err
			}
		}
		graphpasses.PruneRoutine(r.Routine)
		if plan.HasNarrowUnits {
			graphpasses.NarrowRoutine(r.Routine, r.LiveIns, r.Trips, plan.HasShortWords)
		}
		timings, err := t.timings(r, how, plan)
		if err != nil {
			return nil, err
		}
		sketches = append(sketches, backend.Sketch{Routine: r.Routine, Timings: timings})
	}
	return sketches, nil
}

// timings gives up on a refused routine where following the plan's fallbacks would take long, and seldom pays.
func (t *tuner) timings(r region.Routine, how precision, plan frontend.Plan) ([]mapper.Timing, error) {
	timings, err := t.forecast(&r)
	if err != nil && !errors.Is(err, backend.ErrTooMuchCode) {
		return nil, err
	}
	if slices.ContainsFunc(timings, func(timing mapper.Timing) bool { return timing.LacksHomes }) {
		err = &mapper.Refusal{Reason: errors.New("a loop has too many variables")}
	} else if err == nil && how == mapped {
		timings, err = t.Map(r)
	}
	if err != nil && !r.IsOneLoop() && (errors.Is(err, mapper.ErrCrowded) || !slices.ContainsFunc(r.Blocks, isSlowToRefuse)) {
		err = cmp.Or(t.Replan(plan, r, err), errReplanned)
	}
	return timings, err
}

// isSlowToRefuse reports whether a block is a large loop, which would be mapped anew, for seconds, for each level of its nest that goes to the host.
func isSlowToRefuse(b opgraph.Block) bool {
	const large = 64
	return b.IsLoop && len(b.Graph.Nodes) > large
}

// clean gives a loop the result of the graph passes, which all equal loops share.
func (t *tuner) clean(b *opgraph.Block) error {
	if !b.IsLoop {
		return nil
	}
	key := b.Graph.Key()
	if known, found := t.cleaned.Load(key); found {
		b.Graph = known.(*opgraph.Graph)
		return nil
	}
	err := graphpasses.Run(b.Graph, t.GraphPasses, nil)
	if err == nil {
		t.cleaned.Store(key, b.Graph)
	}
	return err
}

// count runs a host program, and fills in its profile.
func (t *tuner) count(ctx context.Context, host *ir.Program, routines []backend.Sketch, evaluates bool, run *profile) (err error) {
	evaluators := make([][]*opgraph.Evaluator, len(routines)) // nil for a loop that is only counted
	for i, r := range routines {
		evaluators[i] = make([]*opgraph.Evaluator, len(r.Blocks))
		for id, b := range r.Blocks {
			if evaluates || !b.IsLoop || slices.ContainsFunc(b.Graph.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Exit }) {
				if evaluators[i][id], err = opgraph.NewEvaluator(b.Graph); err != nil {
					return err
				}
			}
		}
	}
	ledger, left, operations := t.Target.Foresee(routines), t.mostIterations, int64(0)
	run.Host, err = interp.Run(ctx, host, t.Data.Clone().State, interp.Options{Scratchpad: ledger.Scratchpad(), Launcher: func(i int, l opgraph.Launch) (opgraph.Outcome, error) {
		ledger.Launch(i)
		l.Limit = left
		whole, err := routines[i].Evaluate(l, func(id opgraph.BlockID, l opgraph.Launch) (outcome opgraph.Outcome, err error) {
			const setUp = 4 // iterations that take as long as the start of a run
			outcome.Trips = l.Trips
			if e := evaluators[i][id]; e != nil {
				outcome, err = e.Evaluate(l, nil)
				operations += int64(len(routines[i].Blocks[id].Graph.Nodes)) * int64(outcome.Trips+setUp)
			}
			ledger.Run(id, outcome.Trips)
			return outcome, cmp.Or(err, ctx.Err())
		})
		if left -= whole.Work; left <= 0 {
			return whole, errors.New("the loops go on for too long")
		}
		return whole, err
	}})
	run.Blocks, run.DMA = ledger.Work(), ledger.DMA()
	run.cycles = t.Target.Price(&run.Work).Total
	run.effort += (operations + run.Host.Operations + run.Host.Loads + run.Host.Stores) / 60
	return err
}
