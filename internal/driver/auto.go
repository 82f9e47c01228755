// This file takes the pragmas that package tune chooses only if a simulation shows that they save cycles.

package driver

import (
	"context"
	"errors"
	"maps"

	"cgramap/frontend"
	"cgramap/frontend/region"
	"cgramap/frontend/tiling"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/internal/tune"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// Auto is what tuning has chosen.
type Auto struct {
	Pragmas []frontend.Pragmas
	Before  backend.Cycles // without them
	Stopped bool
}

func (o *Options) checkAuto(run *Run) error {
	switch _, isC := run.Kernel.(*C); {
	case !o.Auto:
	case !isC:
		return diag.Errorf(diag.Pos{}, "%s transforms the loops of a C kernel, and a graph is one loop's body", diag.Auto)
	case o.Search.II > 0 || o.Search.Algorithm != nil || o.Search.Exact.Solution != "" || len(o.Search.Pins) > 0 || o.Loop != "":
		return diag.Errorf(diag.Pos{}, "%s makes new loops, so it does not go with %s, %s, %s, %s or %s", diag.Auto, diag.II, diag.Loop, diag.Pins, diag.Mapping, diag.Solution).
			WithHint("write its pragmas into the kernel, and then use those")
	}
	return nil
}

// improve returns the program with the chosen pragmas if that is faster, and else the plain one.
func (s *search) improve(run *Run, plain *Program) (*Program, error) {
	before, err := plain.simulateAndCache(s.ctx, run)
	plain.Auto = &Auto{}
	if err != nil || before.Mismatch != "" {
		return plain, nil // the caller's own simulation reports any fault
	}
	plain.Auto.Before = before.Cycles
	// Which sizes and padding suit the plain program may hang on its mappings' luck, and says little about other loops.
	s.tiling = tiling.Choice{When: s.tiling.When}
	chosen, err := tune.Tune(s.ctx, s.tuning(run, plain))
	if err != nil || len(chosen.Pragmas) == 0 {
		return plain, err
	}
	tuned, after, err := s.tryOut(run, plain, chosen.Kernel)
	if err == nil {
		tuned = s.orPolished(run, s.orRetiled(run, tuned), s.tunesRoutines(plain))
		after = tuned.cached.outcome
	}
	// A wrong result is a fault in cgramap, and must show. Where the simulation was stopped, the prices stand.
	isBetter := err == nil && (after.Mismatch != "" || after.Cycles.Total < before.Cycles.Total) || err != nil && errors.Is(err, context.Cause(s.ctx))
	if tuned == nil || len(tuned.Kept) > len(plain.Kept) || !isBetter {
		return plain, nil
	}
	tuned.Auto = &Auto{Pragmas: chosen.Pragmas, Before: before.Cycles}
	if tuned.markVerified(plain, before); chosen.General != nil && s.tunesRoutines(plain) { // in whose routines a loop has other variables
		if general, outcome, err := s.tryOut(run, plain, chosen.General); err == nil && outcome.Mismatch == "" {
			tuned.markVerified(general, outcome)
		}
	}
	return tuned, nil
}

// orPolished maps a program that has been simulated again with more effort, and returns the faster. Large loops and blocks
// would otherwise leave its cycles to the seed. Only the loops that are above their bounds and take much of the time are searched anew.
func (s *search) orPolished(run *Run, p *Program, withRoutines bool) *Program {
	const effort, much = 3, 10
	before := p.cached.outcome
	if s.target.Machine().Scratchpad == nil || s.Search.Effort >= effort || before.Mismatch != "" || s.ctx.Err() != nil {
		return p
	}
	isWorthIt := false
	for i, b := range p.Blocks {
		if much*before.Work.Blocks[i].Cycles < before.Cycles.Total || b.IsLoop && b.Part.Cycles <= b.Placement.Bound.II {
			continue
		}
		if isWorthIt = true; b.IsLoop {
			graph := b.plain.Key()
			maps.DeleteFunc(s.done, func(key searched, _ mapped) bool { return key.graph == graph })
		}
	}
	if !isWorthIt {
		return p
	}
	defer func(given int) { s.Search.Effort = given }(s.Search.Effort)
	s.Search.Effort = effort
	other, err := s.compile(run.Kernel, p.from, withRoutines)
	if err != nil || !s.isRelief(run, other, p) {
		return p
	}
	if other.Unrolled, other.rolled = p.Unrolled, p.rolled; !withRoutines {
		other.Left = p.Left
	}
	return other
}

// tryOut maps and simulates a variant of the run's kernel. If only the simulation fails, it returns the program too.
func (s *search) tryOut(run *Run, plain *Program, variant *frontend.Kernel) (*Program, *Outcome, error) {
	compile := func(from Kernel) (*Program, error) { return s.compile(run.Kernel, from, s.tunesRoutines(plain)) }
	p, err := compile(&C{Written: variant})
	if err != nil {
		return nil, nil, err
	}
	if p = s.orUnrolled(run, p, compile); !s.tunesRoutines(plain) {
		p.Left = plain.Left
	}
	outcome, err := p.simulateAndCache(s.ctx, run)
	return p, outcome, err
}

// tunesRoutines is false where the array has a program counter, too, if all nests went to the host even without pragmas.
func (s *search) tunesRoutines(plain *Program) bool {
	return hasRoutines(s.target) && (len(plain.routines) > 0 || len(plain.Left) == 0)
}

func (s *search) tuning(run *Run, plain *Program) tune.Task {
	onCPU, lowered := run.reference.(*cRun), &Lowered{host: plain.Host}
	plan := s.newPlan(s.tunesRoutines(plain))
	for _, loop := range plain.Kept {
		plan.NoGraph[loop.ID] = loop.Reason
	}
	for _, loop := range plain.Unpipelined {
		plan.NoGraph[loop.ID], plan.Unpipelined[loop.ID] = loop.Reason, true
	}
	options := s.forLoop(lowered, s.target, false)
	options.Corner = s.corner
	return tune.Task{
		Kernel: run.Kernel.(*C).toCompile(), Data: onCPU.inputs, Operations: onCPU.counts.Operations, Plan: plan,
		IRPasses: s.Passes.ir, GraphPasses: s.Passes.graph, Transform: s.Passes.TransformOptions, Target: s.target, Options: options,
		Map: func(r region.Routine) ([]mapper.Timing, error) {
			placed, _, err := s.mapRoutine(lowered, r)
			if err != nil {
				return nil, err
			}
			return placed.Timings(), nil
		},
		Replan: func(plan frontend.Plan, r region.Routine, err error) error {
			return s.replan(plan, r, opgraph.Leave, err)
		},
	}
}

func (p *Program) simulateAndCache(ctx context.Context, run *Run) (*Outcome, error) {
	late, release := withGrace(ctx)
	defer release()
	outcome, err := p.Simulate(late, run, nil)
	if err == nil {
		p.cached = cachedSimulation{run, outcome}
	}
	return outcome, err
}

// markVerified marks the loops whose very mapping ran in another program's simulation, which had the right result.
func (p *Program) markVerified(other *Program, verified *Outcome) {
	for i := range p.Blocks {
		for k, b := range other.Blocks {
			if verified.Work.Blocks[k].Iterations > 0 && b.Mapping != nil && b.Mapping == p.Blocks[i].Mapping {
				p.Blocks[i].IsVerified = true
			}
		}
	}
}
