// Package tune chooses the pragmas that make a kernel take the fewest cycles. It takes one nest at a time. Budgets count
// work and not time, so the choice is the same on any computer and any number of threads.
//
// This package may change in any release.
package tune

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"cgramap/frontend"
	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/frontend/passes"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/mapper"
	graphpasses "cgramap/opgraph/passes"
)

// Task is what to tune, and for what.
type Task struct {
	Kernel     *frontend.Kernel // before any pass
	Data       *data.Set
	Operations int64         // those of a CPU run on Data, which bound each trial
	Plan       frontend.Plan // by which the kernel is lowered without pragmas; what it refuses is found anew for each trial

	IRPasses    []frontend.Pass
	Transform   frontend.TransformOptions
	GraphPasses []graphpasses.Pass

	Target  backend.Target
	Options mapper.Options // its threads and effort are the search's too
	// Map is the caller's way to map a routine's blocks. It remembers its loops' mappings, so that those of the winner are not made twice.
	Map func(region.Routine) ([]mapper.Timing, error)
	// Replan changes a plan as the caller would after an error of Map, or returns an error if that cannot help.
	Replan func(frontend.Plan, region.Routine, error) error
}

type tuner struct {
	Task
	program        *ir.Program     // before the pass that applies pragmas
	rest           []frontend.Pass // that pass and those after it
	footprints     footprint.Footprints
	options        nest.Options
	mostIterations int64
	isStatic       bool     // a nest's launches depend on no other nest, and on nothing that the array computes
	cleaned        sync.Map // of *opgraph.Graph, by a plain graph's key
	forecast       backend.Forecaster
}

// choice is the steps for the nest at a place.
type choice struct {
	pos diag.Pos
	steps
}

// budget is the work of one kernel's search, at an effort of 1.
const budget = 4_000_000

// Result is what Tune has chosen.
type Result struct {
	Pragmas []frontend.Pragmas
	Kernel  *frontend.Kernel // with those
	// General runs on the task's data the loops that Kernel keeps for other sizes. It is nil if there are none.
	General *frontend.Kernel
}

// Tune finds the pragmas that make a kernel take the fewest cycles on the task's data.
// It leaves alone the nests that have pragmas already. If ctx ends, they are the best so far.
func Tune(ctx context.Context, task Task) (result Result, _ error) {
	t, err := newTuner(task)
	if err != nil {
		return result, err
	}
	choices := t.choose(ctx)
	var missed []choice
	for _, c := range choices {
		pragmas := frontend.Pragmas{File: c.pos.File, Line: c.pos.Line}
		for _, line := range c.pragmas() {
			pragmas.Lines = append(pragmas.Lines, "#pragma "+line)
		}
		result.Pragmas = append(result.Pragmas, pragmas)
		if special, is := c.steps[0].Transformation.(nest.Specialize); is {
			special.Values = slices.Clone(special.Values)
			special.Values[0].Constant++
			missed = append(missed, choice{c.pos, steps{on(0, special)}})
		}
	}
	result.Kernel = task.Kernel.With(apply(task.Kernel.Program(), choices))
	if missed != nil {
		result.General = task.Kernel.With(apply(task.Kernel.Program(), missed))
	}
	return result, nil
}

func newTuner(task Task) (*tuner, error) {
	split := slices.IndexFunc(task.IRPasses, func(p frontend.Pass) bool { return p.Name == passes.Loops })
	if split < 0 {
		return nil, fmt.Errorf("choosing pragmas needs the pass %s among the passes", passes.Loops)
	}
	prepared, err := task.Kernel.Transform(task.IRPasses[:split], task.Transform)
	if err != nil {
		return nil, err
	}
	return &tuner{
		Task: task, forecast: task.Target.Forecaster(task.Options), program: prepared.Program(), rest: task.IRPasses[split:], footprints: task.Kernel.Footprints(),
		options: nest.Options{Limits: task.Transform.Limits, FastMath: task.Transform.FastMath, Unguarded: true}, mostIterations: 4*task.Operations + 1<<10,
	}, nil
}

// choose shares the budget among the nests: half of it equally, and half by their cycles.
func (t *tuner) choose(ctx context.Context) (choices []choice) {
	whole, err := t.profile(ctx, t.program, forecast, true)
	if err != nil {
		return nil
	}
	nests := t.nests()
	shares, total := t.weigh(ctx, nests, whole)
	for i, loop := range nests {
		if loop.Counter == "" || shares[i] == 0 {
			continue
		}
		allowed := int64(float64(budget*max(t.Options.Effort, 1)) * (0.5/float64(len(nests)) + 0.5*float64(shares[i])/float64(total)))
		if found := newSearch(t, allowed).nest(ctx, isolate(t.program, loop.Source.Pos, t.isStatic)); len(found) > 0 {
			choices = append(choices, choice{loop.Source.Pos, found})
		}
	}
	return t.unrollStages(ctx, t.joinNeighbours(ctx, nests, choices))
}

// unrollStages tries each outermost loop that is not counted with its iterations as nests of their own, in place of what was chosen inside it.
func (t *tuner) unrollStages(ctx context.Context, choices []choice) []choice {
	open := t.openLoops()
	outer := slices.DeleteFunc(nest.Outline(t.program.Kernel().Body), func(l nest.Loop) bool {
		return l.Parent != nest.Unknown || l.Counter != "" || l.Children == 0
	})
	for _, loop := range outer {
		if !open[loop.Source.Pos] {
			continue
		}
		open[loop.Source.Pos] = false
		found := newSearch(t, int64(budget*max(t.Options.Effort, 1)/len(outer))).stages(ctx, isolate(t.program, loop.Source.Pos, t.isStatic))
		if found == nil {
			continue
		}
		others := slices.Clone(choices)
		for inner := range ir.Find[*ir.Loop](loop.Source.Body) {
			others = slices.DeleteFunc(others, func(c choice) bool { return c.pos == inner.Pos })
		}
		others = append(others, choice{loop.Source.Pos, found})
		if t.mappedCycles(ctx, apply(t.program, others)) < t.mappedCycles(ctx, apply(t.program, choices)) {
			choices = others
		}
	}
	return choices
}

// openLoops returns the places of the loops above which the search may write pragmas.
func (t *tuner) openLoops() map[diag.Pos]bool {
	open := map[diag.Pos]bool{}
	for _, f := range t.Kernel.Program().Funcs {
		for loop := range ir.Find[*ir.Loop](f.Body) {
			open[loop.Pos] = true
		}
	}
	closeUsers(t.program.Kernel().Body, open)
	return open
}

// nests returns the outermost loops that pragmas can change, each place once. A loop that is not a counted one gives way to those inside it.
func (t *tuner) nests() (nests []nest.Loop) {
	open, outline := t.openLoops(), nest.Outline(t.program.Kernel().Body)
	covered := make([]bool, len(outline))
	for i, loop := range outline {
		if covered[i] = loop.Parent != nest.Unknown && (covered[loop.Parent] || outline[loop.Parent].Counter != ""); covered[i] {
			open[loop.Source.Pos] = false // a function's loop may be outermost in one call and not in another
		}
	}
	for _, loop := range outline {
		if open[loop.Source.Pos] && (loop.Counter != "" || loop.Children == 0) {
			nests, open[loop.Source.Pos] = append(nests, loop), false
		}
	}
	return nests
}

// closeUsers leaves to the user each nest that has a pragma above or in it, and the loop after it, which that pragma may join.
func closeUsers(b ir.Block, open map[diag.Pos]bool) {
	closing := 0
	for _, s := range b {
		_, isLoop := s.(*ir.Loop)
		if pragma, isPragma := s.(*ir.Pragma); isPragma && nest.HasPragmas(ir.Block{s}) {
			closing = max(closing, 1) + nest.Joins(pragma)
		}
		if isLoop && (closing > 0 || nest.HasPragmas(ir.Block{s})) {
			for loop := range ir.Find[*ir.Loop](ir.Block{s}) {
				open[loop.Pos] = false
			}
			closing = max(closing-1, 0)
		}
		for _, inner := range ir.Blocks(s) {
			closeUsers(*inner, open)
		}
	}
}

// weigh returns each nest's cycles, and finds out whether nests can be priced alone.
func (t *tuner) weigh(ctx context.Context, nests []nest.Loop, whole *profile) (shares []int64, total int64) {
	var iterations int64
	for _, loop := range nests {
		var cycles int64
		if alone, err := t.profile(ctx, isolate(t.program, loop.Source.Pos, true).program, forecast, false); err == nil && alone.Iterations() > 0 {
			cycles = alone.cycles
			iterations += alone.Iterations()
		}
		shares, total = append(shares, cycles), total+cycles
	}
	if t.isStatic = iterations == whole.Iterations(); !t.isStatic {
		return slices.Repeat([]int64{1}, len(nests)), int64(len(nests))
	}
	return shares, total
}

// joinNeighbours tries each two innermost loops that follow each other side by side, in place of what was chosen for each.
func (t *tuner) joinNeighbours(ctx context.Context, nests []nest.Loop, choices []choice) []choice {
	price := func(choices []choice) int64 { return t.mappedCycles(ctx, apply(t.program, choices)) }
	for i := 0; i+1 < len(nests); i++ {
		first, second := nests[i], nests[i+1]
		if !first.Followed || first.Children+second.Children > 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return c.pos == first.Source.Pos || c.pos == second.Source.Pos })
		joined := append(others, choice{first.Source.Pos, steps{on(0, nest.Together{})}})
		if after := price(joined); after != impossible && after < price(choices) {
			choices, i = joined, i+1
		}
	}
	return choices
}

// specialisation fixes the parameters that bound the loops of a nest, so that its trips are known.
func (t *tuner) specialisation(d draft) steps {
	assigned := d.program.Kernel().Body.Assigned()
	var settings []nest.Value
	note := func(e ir.Expr) {
		v, ok := e.(*ir.Var)
		if !ok || v.Scalar.IsFloat() || slices.Contains(assigned, v) || !slices.ContainsFunc(d.program.Kernel().Params, func(p ir.Param) bool { return p.Var == v }) {
			return
		}
		if setting := (nest.Value{Variable: v.Name, Constant: int64(t.Data.Scalars[v.Name])}); !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	for i, loop := range d.outline() {
		if i == 0 && loop.Counter == "" {
			ir.Inspect(loop.Source.Cond, note)
		}
		for _, bound := range loop.Bounds {
			ir.Inspect(bound, note)
		}
	}
	if settings == nil {
		return nil
	}
	return steps{on(0, nest.Specialize{Values: settings})}
}

// withoutFallback drops the loops that specialize keeps for other sizes, which this data never runs.
func withoutFallback(d draft) draft {
	for _, scope := range d.copies() {
		last := len(scope.Body) - 1
		scope.Body = append(scope.Body[:last], scope.Body[last].(*ir.If).Then...)
	}
	return d
}
