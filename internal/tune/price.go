// This file prices a program: it lowers it, runs the host's part to count launches, and asks the mapper for each loop's timing.
// The back end turns those into cycles, as it does for a simulation.

package tune

import (
	"context"
	"errors"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

// profile is what a run of a host program does.
type profile struct {
	backend.Work
	graphs []*opgraph.Graph // of the loops, before the graph passes
}

// profile runs a program. Unless it evaluates, the loops that have no exit are only counted, and leave memory as it was.
func (t *tuner) profile(ctx context.Context, p *ir.Program, evaluates bool) (*profile, error) {
	p = p.Clone()
	for _, pass := range t.rest {
		if err := pass.Run(p, t.Transform); err != nil {
			return nil, err
		}
	}
	parts, err := frontend.Split(p, frontend.Plan{NoGraph: t.OnHost}, t.footprints, nil)
	launched := parts.Routines
	if err != nil {
		return nil, err
	}
	run, exits := &profile{Work: backend.Work{Blocks: make([]backend.BlockWork, len(launched))}}, make([]bool, len(launched))
	for i, loop := range launched {
		run.graphs = append(run.graphs, loop.Blocks[0].Graph)
		exits[i] = slices.ContainsFunc(loop.Blocks[0].Graph.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Exit })
	}
	left := t.mostIterations
	run.Host, err = interp.Run(ctx, p, t.Data.Clone().State, interp.Options{Launcher: func(i int, l opgraph.Launch) (outcome opgraph.Outcome, err error) {
		outcome.Trips = l.Trips
		if evaluates || exits[i] {
			l.Trips = int(min(int64(l.Trips), left))
			outcome, err = run.graphs[i].Evaluate(l, nil)
		}
		left -= int64(outcome.Trips)
		if left <= 0 {
			return outcome, errors.New("the loops go on for too long")
		}
		b := &run.Blocks[i]
		b.IsLoop, b.Runs, b.Iterations = true, b.Runs+1, b.Iterations+int64(outcome.Trips)
		return outcome, err
	}})
	return run, err
}

// effort estimates what it took to make and price a profile, in microseconds of a typical computer.
func (p *profile) effort(evaluated bool) int64 {
	effort := 300 + (p.Host.Operations+p.Host.Loads+p.Host.Stores)/60
	for i, loop := range p.Blocks {
		nodes := int64(len(p.graphs[i].Nodes))
		effort += 20*nodes + nodes*nodes/20 + loop.Runs/2
		if evaluated {
			effort += nodes * loop.Iterations / 60
		}
	}
	return effort
}

// precision is how a loop's timing is found.
type precision uint8

const (
	forecast precision = iota // from the bound on II, which a mapping is unlikely to beat; several goroutines may ask at once
	mapped
)

// cyclesOf returns a run's cycles, or false if the machine cannot make it.
func (t *tuner) cyclesOf(run *profile, how precision) (cycles int64, possible bool) {
	work := backend.Work{Host: run.Host, Blocks: slices.Clone(run.Blocks)}
	for i, g := range run.graphs {
		timing := t.timing(g, how)
		if timing.II == 0 {
			return 0, false
		}
		b := &work.Blocks[i]
		b.Starts, b.LiveWords, b.Cycles = b.Runs, b.Runs*int64(timing.Words), (b.Iterations-b.Runs)*int64(timing.II)+b.Runs*int64(timing.Length)
	}
	return t.Target.Price(&work).Total, true
}

// timing has an II of 0 for a loop that the machine cannot run.
func (t *tuner) timing(plain *opgraph.Graph, how precision) (timing mapper.Timing) {
	key := plain.Key()
	if known, found := t.forecasts.Load(key); found && how == forecast {
		return known.(mapper.Timing)
	}
	g := plain.Clone()
	if graphpasses.Run(g, t.GraphPasses, nil) != nil {
		return timing
	}
	if how == forecast {
		timing, _ = mapper.Forecast(g, t.Target.Machine(), t.Options)
		t.forecasts.Store(key, timing)
	} else if mapping, err := t.Map(g); err == nil {
		timing = mapping.Timing()
	}
	return timing
}
