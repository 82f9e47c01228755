// This file is the exact mappers' search for II. The annealer gives its upper end, and a solver works downwards from
// there until it reaches the bound or cannot decide. With no mapping to start from, the solver climbs from the bound.

package mapper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cgramap/internal/diag"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/mapper/internal/solver"
	"cgramap/schedule"
)

const (
	patience = time.Minute // for one model, where the context has no deadline
	// Models that are shorter or longer than the slack asks for are side questions, which get less time.
	sidePatience     = 5 * time.Second
	losslessLiterals = 1_000_000
	mostClimbed      = 8 // IIs
)

// firstSlacks are the slacks that are tried first. Most mappings fit a short schedule, whose model solves many times faster.
var firstSlacks = [...]int32{0, 2}

var errDoubted = errors.New("the solver found no mapping, but it also denied one that is known")

type prover struct {
	Options
	job     *job.Job
	solver  solver.Solver
	bound   int
	proof   *Proof
	best    *route.Solution
	stopped bool // the context ended while a question was open
	doubted bool // the solver has denied a mapping that exists, so its refutations count for nothing
}

func prove(ctx context.Context, j *job.Job, bound schedule.Bound, o Options) (*Mapping, error) {
	p := &prover{Options: o, job: j, solver: o.Exact.solver(), bound: bound.II, proof: &Proof{Method: o.Exact.method(), Solver: o.Exact.Solver.String()}}
	if bound.II > 1 {
		p.proof.record(Verdict{II: bound.II - 1, Status: BelowBound, Detail: fmt.Sprintf("impossible, like any lower, by the %s bound", bound.Cause)})
	}
	least := max(o.II, bound.II)
	if err := checkSize(j, int32(least), p.length(least)); err != nil {
		return nil, err
	}
	var tried []Trial
	if o.Exact.anneals() {
		if annealed, err := search(ctx, j, bound, o); err == nil {
			p.best, tried, p.stopped = annealed.solution, annealed.Tried, annealed.Stopped
		} else if o.needsStart {
			return nil, err
		}
	}
	switch {
	case o.Exact.Solution != "":
		if err := p.read(); err != nil {
			return nil, err
		}
	case p.best == nil:
		p.climb(ctx, least)
	default:
		p.confirm(ctx)
		p.descend(ctx, least)
	}
	if p.best == nil {
		return nil, p.nothingFound(ctx)
	}
	stopped := p.stopped && int(p.best.II) > least // what cuts minimising short costs no II
	if o.Exact.Minimise != NoGoal && o.Exact.Solution == "" {
		p.minimise(ctx)
	}
	mapping := newMapping(j, p.best)
	mapping.Proof, mapping.Stopped = p.proof, stopped
	mapping.Tried = slices.DeleteFunc(tried, func(t Trial) bool { return t.II >= mapping.II || p.proof.refutes(t.II) })
	return mapping, nil
}

func (p *prover) length(ii int) int32 { return modelLength(p.job, int32(ii), p.Exact) }

// solve builds a model and solves it. Any error but solver.ErrInfeasible leaves the question open.
func (p *prover) solve(ctx context.Context, ii int32, limit time.Duration, start solver.Values, build func() *exact.Model) (*exact.Model, solver.Answer, error) {
	if p.Progress != nil {
		progress := Progress{II: int(ii), Bound: p.bound}
		if p.best != nil {
			progress.Best = int(p.best.II)
		}
		p.Progress(progress)
	}
	limited := ctx
	if _, hasDeadline := ctx.Deadline(); !hasDeadline || limit < patience {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s; %s allows more", limit, diag.TimeLimit))
		defer cancel()
	}
	model, err := solver.Abandon(limited, build)
	var answer solver.Answer
	if err == nil {
		answer, err = p.solver.Solve(limited, &model.Model, start)
	}
	p.stopped = p.stopped || err != nil && ctx.Err() != nil
	if p.doubted && errors.Is(err, solver.ErrInfeasible) {
		err = errDoubted
	}
	return model, answer, err
}

// confirm asks the solver whether the annealer's mapping satisfies the model.
func (p *prover) confirm(ctx context.Context) {
	verdict := Verdict{II: int(p.best.II), Status: Mapped, Detail: "mapped by the annealer, and confirmed by the solver"}
	best := p.best
	model, answer, err := p.solve(ctx, best.II, patience, nil, func() *exact.Model { return exact.Around(p.job, best) })
	if err == nil {
		p.best, p.proof.Origin = model.Read(answer.Values), Confirmed
	} else {
		p.doubted = errors.Is(err, solver.ErrInfeasible)
		if p.doubted {
			err = errors.New("the solver denies it, which is a fault in the solver or in cgramap")
		}
		verdict.Detail = fmt.Sprintf("mapped by the annealer, but not confirmed: %v", err)
	}
	p.proof.record(verdict)
}

func (p *prover) descend(ctx context.Context, least int) {
	for ii := int(p.best.II) - 1; ii >= least; ii-- {
		if p.ask(ctx, ii) == Unknown {
			return
		}
	}
}

func (p *prover) climb(ctx context.Context, least int) {
	most := min(least+mostClimbed-1, p.job.Machine.MaxII())
	if p.II > 0 {
		most = least
	}
	if p.toBeat > 0 {
		most = min(most, p.toBeat-1)
	}
	for ii := least; ii <= most && p.best == nil; ii++ {
		if p.ask(ctx, ii) == Unknown && ctx.Err() != nil {
			return
		}
	}
}

// ask tries to settle one II, and records the verdict.
func (p *prover) ask(ctx context.Context, ii int) Status {
	length := p.length(ii)
	for _, slack := range firstSlacks {
		if short := schedule.Shortest(p.job.Problem, int32(ii)) + slack; short < length {
			if verdict := p.try(ctx, int32(ii), short, sidePatience); verdict.Status == Mapped {
				p.proof.record(verdict)
				return Mapped
			}
		}
	}
	verdict := p.try(ctx, int32(ii), length, patience)
	if lossless := exact.LosslessLength(p.job, int32(ii)); verdict.Status == NoneWithinLength && p.Exact.Slack == nil &&
		lossless > 0 && exact.Size(p.job, int32(ii), lossless) <= losslessLiterals {
		if further := p.try(ctx, int32(ii), lossless, sidePatience); further.Status != Unknown {
			verdict = further
		}
	}
	p.proof.record(verdict)
	return verdict.Status
}

func (p *prover) try(ctx context.Context, ii, length int32, limit time.Duration) Verdict {
	verdict := Verdict{II: int(ii), Length: int(length)}
	if size := exact.Size(p.job, ii, length); size > mostLiterals {
		verdict.Detail = fmt.Sprintf("unknown: the model would have about %s", millions(size))
		return verdict
	}
	model, answer, err := p.solve(ctx, ii, limit, nil, func() *exact.Model { return exact.Build(p.job, ii, length, exact.AllAids) })
	switch lossless := exact.LosslessLength(p.job, ii); {
	case err == nil:
		p.best, p.proof.Origin = model.Read(answer.Values), Solved
		verdict.Status, verdict.Detail = Mapped, "mapped by the solver"
	case !errors.Is(err, solver.ErrInfeasible):
		verdict.Detail = fmt.Sprintf("unknown: %v", err)
	case lossless > 0 && length >= lossless:
		verdict.Status, verdict.Detail = Refuted, fmt.Sprintf("impossible: refuted within %s, and no schedule can be longer", diag.Count(int(length), "cycle"))
	default:
		verdict.Status = NoneWithinLength
		verdict.Detail = fmt.Sprintf("no mapping within %s, a slack of %d; a longer one may exist", diag.Count(int(length), "cycle"), length-schedule.Shortest(p.job.Problem, ii))
		if exact.RoutesConstants(p.job) {
			verdict.Detail += ", or one whose constants set out early or pass through units"
		}
	}
	return verdict
}

func (p *prover) read() error {
	model := modelOf(p.job, int32(p.II), p.Exact)
	values, err := model.ReadSolution(p.Exact.Solution)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSolution, err)
	}
	p.best, p.proof.Origin, p.proof.Solver = model.Read(values), Solved, "file"
	if p.Exact.Method == Anneal && solver.IsSATOutput(p.Exact.Solution) {
		p.proof.Method = SAT
	}
	p.proof.record(Verdict{II: p.II, Status: Mapped, Length: int(model.Length), Detail: "mapped by the given solution"})
	return nil
}

// stoppedError is an error that is also the cause with which the search's context ended.
type stoppedError struct {
	error
	cause error
}

func (e stoppedError) Unwrap() []error { return []error{e.error, e.cause} }

func (p *prover) nothingFound(ctx context.Context) error {
	var lines []string
	for _, v := range p.proof.Verdicts {
		if v.Status != BelowBound {
			lines = append(lines, "\n  "+v.String())
		}
	}
	err := refusef("the %s mapper found none on %s%s", p.proof.Method, p.job.Machine.Name, strings.Join(lines, ""))
	if p.stopped {
		return stoppedError{err, context.Cause(ctx)}
	}
	return err
}

// minimise improves the best mapping at its II. A solver that only decides is asked again and again for less.
func (p *prover) minimise(ctx context.Context) {
	ii, goal := p.best.II, p.Exact.Minimise.objective()
	length := max(p.length(int(ii)), slices.Max(p.best.Time)+1)
	cost := goal.Cost(p.job, p.best)
	minimum := &Minimum{Goal: p.Exact.Minimise, Before: cost, Value: cost, Length: int(length)}
	p.proof.Minimum = minimum
	if exact.Size(p.job, ii, length) > mostLiterals {
		return
	}
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	// The model's least is the machine's only if the model has every route.
	defer func() { minimum.Proven = minimum.Proven && !exact.RoutesConstants(p.job) }()
	for !minimum.Proven {
		start, best, less := solver.Values(nil), p.best, minimum.Value-1
		build := func(aids exact.Aids) *exact.Model {
			model := exact.Build(p.job, ii, length, aids)
			model.Minimise(goal)
			return model
		}
		ask := func() *exact.Model {
			model := build(exact.AllAids)
			model.AtMost(less, model.Objective)
			return model
		}
		if p.solver.Minimises() { // from the best mapping, which need not be the one of its kind that symmetry breaking keeps
			ask = func() *exact.Model { return build(exact.AllAids &^ exact.Symmetry) }
			_, warm, _ := p.solve(ctx, ii, patience, nil, func() *exact.Model { return ask().Require(best) })
			start = warm.Values
		}
		model, answer, err := p.solve(ctx, ii, patience, start, ask)
		if err != nil { // a solver that minimises was set no limit, so it has a mapping to find
			minimum.Proven = errors.Is(err, solver.ErrInfeasible) && !p.solver.Minimises()
			return
		}
		found := model.Read(answer.Values)
		cost := goal.Cost(p.job, found)
		minimum.Proven = answer.Optimal && cost <= minimum.Value && !p.doubted
		if cost < minimum.Value {
			p.best, p.proof.Origin, minimum.Value = found, Solved, cost
		}
		if p.solver.Minimises() {
			return
		}
	}
}

func (g Goal) objective() exact.Objective {
	return map[Goal]exact.Objective{Routing: exact.Routing, Latency: exact.Latency}[g]
}
