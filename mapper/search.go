// This file is the heuristic search. An attempt places, schedules and routes the loop at one II; plan.go chooses the attempts.

package mapper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/place"
	"cgramap/mapper/internal/route"
	"cgramap/schedule"
)

// Trial says how the search fared at an II where it found nothing.
type Trial struct {
	II        int
	Attempts  int
	Faults    int               // the fewest that an attempt left: slots needed twice, and values that came late
	Congested []arch.ResourceID // what that attempt fought over most
}

type outcome struct {
	mapping *Mapping
	trial   Trial
	work    int64
	noHome  error // why a loop that was routed has no mapping
}

// worker makes attempts on one thread.
type worker struct {
	placer  *place.Placer
	router  *route.Router
	timings map[int]*schedule.Timing
}

func newWorker(j *job.Job) *worker {
	return &worker{place.New(j), route.New(j), map[int]*schedule.Timing{}}
}

func (w *worker) run(ctx context.Context, a attempt, seed uint64, corner int) outcome {
	j, ii := w.placer.Job, int32(a.ii)
	if w.timings[a.ii] == nil {
		w.timings[a.ii] = schedule.NewTiming(j.Problem, ii)
	}
	random := job.NewRandom(seed, uint64(a.number))
	o := outcome{trial: Trial{II: a.ii, Attempts: 1, Faults: len(j.Ops)}}
	fits := w.placer.Spread(ctx, ii, w.timings[a.ii], a.sweeps, a.sketched, random)
	o.work = workPerMove * w.placer.Work
	if !fits || ctx.Err() != nil {
		return o
	}
	// Routing a placement whose estimate overflows by more than a little only wastes time.
	if overflow := w.placer.Overflow(); overflow > 3+len(j.Ops)/128 && a.ii < j.Machine.MaxII() {
		o.trial.Faults = overflow
		for _, n := range w.placer.Overflowing(mostCongested) {
			o.trial.Congested = append(o.trial.Congested, j.Fabric.ResourceOf(n))
		}
		return o
	}
	placement := w.placer.Schedule(ctx, a.sweeps)
	o.trial.Faults = w.router.Run(ctx, placement, ii, a.routing, random)
	o.work = workPerMove*w.placer.Work + w.router.Work
	if o.trial.Faults > 0 {
		o.trial.Congested = congested(w.router)
		return o
	}
	if o.noHome = checkHomes(j, w.router.Solution(), corner); o.noHome != nil {
		o.trial.Faults = w.router.House(ctx, a.routing)
		o.work = workPerMove*w.placer.Work + w.router.Work
		if o.trial.Faults > 0 || checkHomes(j, w.router.Solution(), corner) != nil {
			o.trial.Faults, o.trial.Congested = max(o.trial.Faults, 1), congested(w.router)
			return o
		}
	}
	solution := w.router.Solution()
	if !j.HasPinnedCycles() {
		solution.Shift(-solution.First())
	}
	// A constant may set out too early for the pinned cycles, and long distances may add up to more stages than there are.
	if solution.First() < 0 || slices.Max(solution.Time) >= schedule.Longest(j.Problem, ii) {
		o.trial.Faults = 1
		return o
	}
	o.mapping = newMapping(j, solution)
	return o
}

func congested(r *route.Router) []arch.ResourceID {
	var resources []arch.ResourceID
	for _, n := range r.Congested(mostCongested) {
		resources = append(resources, r.Fabric.ResourceOf(n))
	}
	return resources
}

func resourceNames(m *arch.Machine, ids []arch.ResourceID) []string {
	var names []string
	for _, id := range ids {
		names = append(names, m.Resources[id].Name)
	}
	return names
}

// search makes attempts until the plan is done or ctx ends, and returns the mapping with the lowest II.
func search(ctx context.Context, j *job.Job, binding schedule.Bound, o Options) (*Mapping, error) {
	if err := checkTables(j.Fabric, j.Fabric.TableBytes()); err != nil {
		return nil, err
	}
	j.Fabric.BuildTables()
	bound := binding.II
	p := newPlan(bound, j.Machine.MaxII(), len(j.Ops), max(1, o.Effort))
	if o.toBeat > 0 {
		p.most = o.toBeat - 1
	}
	if o.II > 0 {
		p = newPlan(o.II, o.II, len(j.Ops), max(1, o.Effort))
	}
	var best *Mapping
	var tried []Trial
	var noHomes []error
	workers := []*worker{newWorker(j)}
	for !p.done && ctx.Err() == nil {
		if o.Progress != nil {
			o.Progress(Progress{II: p.ii, Best: p.best, Bound: bound})
		}
		for _, result := range runAhead(ctx, workers, p, o.Seed, o.Corner) {
			if result.mapping != nil {
				best = result.mapping
				p.succeeded(result.work)
				break
			}
			tried = record(tried, result.trial)
			p.failed(result.work, result.trial.Faults)
			if result.noHome != nil {
				noHomes = append(noHomes, result.noHome)
			}
			p.done = p.done || o.tries > 0 && p.number >= o.tries || best == nil && len(noHomes) >= mostHomeless*max(1, o.Effort)
			if p.done {
				break
			}
		}
		// Most loops map at the first attempt, so only a failure brings in more threads.
		for !p.done && len(workers) < min(o.Threads, mostWorkers(j.Fabric)) {
			workers = append(workers, newWorker(j))
		}
	}
	if best == nil && noHomes != nil && ctx.Err() == nil {
		return nil, noHomes[0]
	} else if best == nil {
		return nil, nothingFound(ctx, j.Problem, binding, tried)
	}
	best.Tried = slices.DeleteFunc(tried, func(t Trial) bool { return t.II >= best.II })
	best.Stopped = ctx.Err() != nil && best.II > p.bound
	return best, nil
}

const (
	mostCongested = 6
	mostHomeless  = 4 // attempts of a climb that leave a variable without a home, which a higher II seldom mends
)

// runAhead gives each worker one attempt. A success cancels those after it.
func runAhead(ctx context.Context, workers []*worker, p plan, seed uint64, corner int) []outcome {
	results := make([]outcome, len(workers))
	var running conc.WaitGroup
	for i, w := range workers {
		if p.done {
			results = results[:i]
			break
		}
		a, own, result := p.attempt(), ctx, &results[i]
		later, cancelLater := context.WithCancel(ctx)
		defer cancelLater()
		running.Go(func() {
			*result = w.run(own, a, seed, corner)
			if result.mapping != nil {
				cancelLater()
			}
		})
		ctx = later
		p.failed(0, 0)
	}
	running.Wait()
	return results
}

func record(tried []Trial, t Trial) []Trial {
	i, found := slices.BinarySearchFunc(tried, t.II, func(t Trial, ii int) int { return t.II - ii })
	if !found {
		return slices.Insert(tried, i, t)
	}
	t.Attempts += tried[i].Attempts
	tried[i].Attempts = t.Attempts
	if t.Faults < tried[i].Faults {
		tried[i] = t
	}
	return tried
}

func nothingFound(ctx context.Context, p *schedule.Problem, bound schedule.Bound, tried []Trial) error {
	m := p.Machine
	if ctx.Err() != nil {
		return refusef("the search was stopped before it found one: %w", context.Cause(ctx))
	}
	closest := slices.MinFunc(tried, func(a, b Trial) int { return a.Faults - b.Faults })
	var iis []string
	attempts := 0
	for _, t := range tried {
		iis, attempts = append(iis, fmt.Sprint(t.II)), attempts+t.Attempts
	}
	cause := "values could not arrive in time"
	if closest.Congested != nil {
		cause = "most congested were " + strings.Join(resourceNames(m, closest.Congested), ", ")
	}
	if p.Expanded != "" {
		cause += "; " + p.Expanded
	}
	return fmt.Errorf("%w: none of %d attempts at II %s succeeded on %s; the closest, at II %d, left %s, and %s\n"+
		"  the bound is %d (%s: %s)\n  hint: raise %s, or give the machine more tiles, registers or links",
		ErrNoMapping, attempts, strings.Join(iis, ", "), m.Name, closest.II, diag.Count(closest.Faults, "conflict"), cause, bound.II, bound.Cause, bound.Detail, diag.Effort)
}
