// This file chooses how a kernel is tiled for a scratchpad: package tune names the ways that promise to be faster, and a simulation decides.

package driver

import (
	"slices"

	"cgramap/frontend/tiling"
	"cgramap/internal/tune"
)

// compileTiled is compileUnrolled with the best tiling. A kernel whose tiles have no mapping does without.
func (s *search) compileTiled(run *Run) (*Program, error) {
	if _, isC := run.Kernel.(*C); !isC || s.target.Machine().Scratchpad == nil {
		return s.compileUnrolled(run)
	}
	if s.Search.Exact.Solution != "" { // which is for a model that knows no data
		return s.compileUnrolled(run)
	}
	if s.tiling, s.untiled, s.typical = (tiling.Choice{}), "on this data tiles take longer", &run.reference.(*cRun).inputs.State; s.isSteered() {
		var free *Program
		s.withoutSteering(func() { free, _ = s.compileTiled(run) }) // the steered run reports any fault
		if steered := s.steeredLike(run, free); steered != nil {
			return steered, nil
		}
		return s.compileUnrolled(run)
	}
	p, err := s.compileUnrolled(run)
	if s.ctx.Err() != nil {
		return p, err
	}
	if err == nil {
		return s.orSteady(run, s.orRetiled(run, p)), nil
	}
	s.tiling.When, s.untiled = tiling.Never, "the tiles have no mapping"
	return s.compileUnrolled(run)
}

// otherTilings returns the choices that may suit a program better than its own.
func (s *search) otherTilings(p *Program) (choices []tiling.Choice) {
	when, ranks := tiling.IfNeeded, 1
	if p.Tiling.IsNeedless {
		when = tiling.Always
	}
	if s.Auto || s.steady {
		ranks = 3 + 2*max(s.Search.Effort, 1)
	}
	for rank := range ranks {
		choices = append(choices, tiling.Choice{When: when, Rank: rank}, tiling.Choice{When: when, Rank: rank, Unpadded: true})
	}
	return slices.DeleteFunc(append(choices, tiling.Choice{When: tiling.Never}), func(c tiling.Choice) bool { return c == s.tiling })
}

// orRetiled returns the fastest of a program and its kernel with other tilings. Later plans follow the winner.
func (s *search) orRetiled(run *Run, best *Program) *Program {
	from, isC := best.from.(*C)
	if !isC || s.target.Machine().Scratchpad == nil || s.Passes.loopsPass() < 0 || s.ctx.Err() != nil {
		return best
	}
	before, err := best.simulateAndCache(s.ctx, run)
	if err != nil || before.Mismatch != "" { // the caller's own simulation reports any fault
		return best
	}
	task, chosen := s.tuning(run, best), s.tiling
	if task.Kernel = from.toCompile(); from.startsAtLoops {
		task.IRPasses = s.Passes.ir[s.Passes.loopsPass():]
	}
	choices, tries := tune.Tilings(s.ctx, task, before.Work.Iterations(), s.otherTilings(best)), 1
	if s.Auto {
		tries = 2
	}
	for _, s.tiling = range choices[:min(len(choices), tries)] {
		other, err := s.compile(run.Kernel, from, s.tunesRoutines(best))
		if err != nil || other.withoutPipeline() > best.withoutPipeline() {
			continue
		}
		// A wrong result is a fault in cgramap, and must show.
		if after, err := other.simulateAndCache(s.ctx, run); err == nil && (after.Mismatch != "" || weighed(other, after) < weighed(best, before)) {
			if other.Unrolled, other.rolled = best.Unrolled, best.rolled; !s.tunesRoutines(best) {
				other.Left = best.Left
			}
			if best, before, chosen = other, after, s.tiling; after.Mismatch != "" {
				break
			}
		}
	}
	s.tiling = chosen
	return best
}

// weighed returns a program's cycles, and some more if it would be slow on larger data, or leave that to the host.
func weighed(p *Program, o *Outcome) float64 {
	const forSmallDataOnly, forCaps = 1.25, 1.15
	if !p.Tiling.IsNeedless && len(p.Tiling.Nests) == 0 {
		return forSmallDataOnly * o.steadyCycles()
	}
	if slices.ContainsFunc(p.Tiling.Nests, func(n tiling.Nest) bool { return n.Headroom > 0 }) {
		return forCaps * o.steadyCycles()
	}
	return o.steadyCycles()
}
