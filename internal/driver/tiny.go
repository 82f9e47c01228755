// This file unrolls the tiny loops that package tune proposes, if the kernel then maps and a simulation shows that it saves cycles.

package driver

import (
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/passes"
	"cgramap/internal/tune"
	"cgramap/mapper"
)

// compileUnrolled is compileBest with tiny loops unrolled where that pays. Options that steer the mapper are for the loops
// that a run without them shows, and else for the loops as written.
func (s *search) compileUnrolled(run *Run) (*Program, error) {
	compile := func(from Kernel) (*Program, error) { return s.compileBest(run, from) }
	if !s.isSteered() && s.Loop == "" {
		plain, err := compile(run.Kernel)
		if err != nil {
			return nil, err
		}
		return s.orUnrolled(run, plain, compile), nil
	}
	if steered := s.steeredLike(run, s.unrolledWithoutSteering(run, compile)); steered != nil {
		return steered, nil
	}
	return compile(run.Kernel)
}

// steeredLike maps with the user's options the unrolled loops of a program that was made without them. It returns nil if it has none, or that fails.
func (s *search) steeredLike(run *Run, free *Program) *Program {
	if free == nil || len(free.Unrolled) == 0 {
		return nil
	}
	steered, err := s.compileBest(run, free.from)
	if err != nil {
		s.forgetSteering()
		return nil
	}
	steered.Unrolled = free.Unrolled
	return steered
}

// unrolledWithoutSteering returns nil if no loop would be unrolled. A solver's solution is for a model of the loops as written.
func (s *search) unrolledWithoutSteering(run *Run, compile func(Kernel) (*Program, error)) (unrolled *Program) {
	lowerWith, err := s.prepare(run.Kernel)
	if err != nil || s.Search.Exact.Solution != "" {
		return nil
	}
	if lowered, err := lowerWith(s.Passes, s.newPlan(false)); err != nil || lowered.beforeLoops == nil ||
		!tune.HasTinyLoops(lowered.beforeLoops) && s.target.Machine().Scratchpad == nil {
		return nil
	}
	s.withoutSteering(func() {
		if plain, err := compile(run.Kernel); err == nil {
			if best := s.orUnrolled(run, plain, compile); best != plain {
				unrolled = best
			}
		}
	})
	return unrolled
}

func (s *search) withoutSteering(work func()) {
	defer func(given Options, separates bool) { s.Options, s.separates = given, separates }(s.Options, s.separates)
	s.Search, s.Loop = mapper.Options{Seed: s.Search.Seed, Threads: s.Search.Threads, Effort: s.Search.Effort}, ""
	work()
}

// orUnrolled returns the fastest of a program and what compile makes of its kernel with tiny or stalling loops unrolled.
func (s *search) orUnrolled(run *Run, plain *Program, compile func(Kernel) (*Program, error)) *Program {
	return s.orRelieved(run, s.orTinyUnrolled(run, plain, compile), compile)
}

func (s *search) orTinyUnrolled(run *Run, plain *Program, compile func(Kernel) (*Program, error)) *Program {
	if plain.beforeLoops == nil || s.ctx.Err() != nil || !tune.HasTinyLoops(plain.beforeLoops) {
		return plain
	}
	before, err := plain.simulateAndCache(s.ctx, run)
	if err != nil || before.Mismatch != "" { // the caller's own simulation reports any fault
		return plain
	}
	task := s.tuning(run, plain)
	task.Kernel, task.IRPasses = plain.beforeLoops, s.Passes.ir[s.Passes.loopsPass():]
	kernel, places := tune.UnrollTiny(s.ctx, task, before.Work.Iterations())
	if len(places) == 0 {
		return plain
	}
	separates := s.separates
	unrolled, err := compile(&C{Written: kernel, startsAtLoops: true})
	if err == nil && len(unrolled.Kept) <= len(plain.Kept) && unrolled.withoutPipeline() <= plain.withoutPipeline() {
		// A wrong result is a fault in cgramap, and must show.
		if after, err := unrolled.simulateAndCache(s.ctx, run); err == nil && (after.Mismatch != "" || after.Cycles.Total < before.Cycles.Total) {
			unrolled.Unrolled, unrolled.rolled = places, plain
			return unrolled
		}
	}
	s.separates = separates
	return plain
}

// loopsPass returns the index of the first IR pass that applies pragmas, or -1.
func (p *Pipeline) loopsPass() int {
	return slices.IndexFunc(p.ir, func(pass frontend.Pass) bool { return pass.Name == passes.Loops })
}
