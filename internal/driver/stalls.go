// This file unrolls the loops that wait for a scratchpad's banks, or raises their II, if a simulation shows that it pays.

package driver

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/internal/diag"
	"cgramap/internal/tune"
	"cgramap/mapper"
)

// orRelieved returns the fastest of a program and what compile makes of its kernel with the stalling loops unrolled.
func (s *search) orRelieved(run *Run, plain *Program, compile func(Kernel) (*Program, error)) *Program {
	best, stalling := plain, s.stallingLoops(run, plain)
	for _, factor := range []int64{2, 4} {
		unrolled, places := plain.unrolling(stalling, factor)
		if len(places) == 0 {
			break
		}
		other, err := compile(unrolled)
		if err != nil {
			break
		}
		if s.isRelief(run, other, best) {
			best, other.Unrolled, other.rolled = other, slices.Concat(plain.Unrolled, places), plain
		}
		isSlower := best == other && other.cached.outcome.Cycles.Total > plain.cached.outcome.Cycles.Total
		if !isSlower && len(s.stallingLoops(run, other)) == 0 {
			break
		}
	}
	return best
}

// orSteady returns a program that does not stall in place of one that does, if it takes little longer. That is so where DMA sets the pace.
// It raises the II of the loops as they are, and then of the loops unrolled. Later plans follow the winner's tiling.
func (s *search) orSteady(run *Run, plain *Program) *Program {
	const factor, littleLonger = 4, 1.08
	stalling := s.stallingLoops(run, plain)
	if len(stalling) == 0 || !plain.stallsMuch() || len(plain.Tiling.Nests) == 0 {
		return plain
	}
	before, chosen := plain.cached.outcome.Cycles, s.tiling
	if before.Transfer < before.Total/10 {
		return plain
	}
	s.steady = true
	defer func() { s.steady = false }()
	try := func(from Kernel, places []diag.Pos) *Program {
		other, err := s.compile(run.Kernel, from, s.tunesRoutines(plain))
		if err != nil {
			return nil
		}
		other = s.orRetiled(run, other)
		if !s.isRelief(run, other, plain) {
			return nil
		}
		if after := other.cached.outcome; after.Mismatch == "" && (other.stallsMuch() || float64(after.Cycles.Total) > littleLonger*float64(before.Total)) {
			return nil
		}
		if other.Unrolled, other.rolled = slices.Concat(plain.Unrolled, places), cmp.Or(plain.rolled, plain); !s.tunesRoutines(plain) {
			other.Left = plain.Left
		}
		return other
	}
	if other := try(plain.from, nil); other != nil {
		return other
	}
	s.tiling = chosen
	stalling = slices.DeleteFunc(stalling, func(place string) bool {
		return slices.ContainsFunc(plain.Unrolled, func(pos diag.Pos) bool { return placeOf(pos) == place })
	})
	if unrolled, places := plain.unrolling(stalling, factor); len(places) > 0 {
		if other := try(unrolled, places); other != nil {
			return other
		}
	}
	s.tiling = chosen
	return plain
}

// stallsMuch reports whether regular accesses take more than a small part of the array's cycles, in a program that has been simulated.
func (p *Program) stallsMuch() bool {
	outcome, stalls := p.cached.outcome, 0.0
	for i, b := range p.Blocks {
		if work := outcome.Work.Blocks[i]; b.IsLoop && b.Mapping.RegularStalls() > 0 {
			stalls += float64(work.Stalls)
		}
	}
	return mapper.StallingPenalty(stalls-float64(outcome.Work.DMA.FarStalls), float64(outcome.Cycles.Array)) > 1
}

// unrolling returns a program's kernel with the loops at some of stallingLoops' places unrolled, and those that it could unroll.
func (p *Program) unrolling(stalling []string, factor int64) (Kernel, []diag.Pos) {
	kernel := p.beforePragmas()
	if kernel == nil || len(stalling) == 0 {
		return nil, nil
	}
	unrolled, places := tune.UnrollStalling(kernel, func(pos diag.Pos) bool { return slices.Contains(stalling, placeOf(pos)) }, factor)
	return &C{Written: unrolled, startsAtLoops: true}, places
}

func placeOf(pos diag.Pos) string {
	return lower.LoopID{File: filepath.Base(pos.File), Line: pos.Line}.String()
}

// beforePragmas returns what a program was compiled from, as the pass that applies pragmas got it, or nil.
func (p *Program) beforePragmas() *frontend.Kernel {
	if from, isC := p.from.(*C); isC && from.startsAtLoops {
		return from.Written
	}
	return p.beforeLoops
}

// stallingLoops returns the file:line of each small loop to which the banks are likely to add more than a trifle of the array's cycles, on the run's data.
func (s *search) stallingLoops(run *Run, p *Program) (places []string) {
	const trifle, mostOperations = 30, 96
	if p.beforePragmas() == nil || s.target.Machine().Scratchpad == nil {
		return nil
	}
	for i, b := range p.Blocks {
		if !b.IsLoop || len(b.Mapping.Placement) > mostOperations || s.ctx.Err() != nil {
			continue
		}
		cost := b.Mapping.BankCost()
		if cost == 0 {
			continue
		}
		outcome, err := p.simulateAndCache(s.ctx, run)
		if err != nil || outcome.Mismatch != "" { // the caller's own simulation reports any fault
			return nil
		}
		if trifle*cost*float64(outcome.Work.Blocks[i].Iterations) > float64(outcome.Cycles.Array) {
			place, _, _ := strings.Cut(b.Name, "/")
			place, _, _ = strings.Cut(place, "#")
			places = append(places, place)
		}
	}
	return places
}

// isRelief reports whether a program is faster than one that has been simulated. A wrong result is a fault in cgramap, and must show.
func (s *search) isRelief(run *Run, p, than *Program) bool {
	if len(p.Kept) > len(than.Kept) || p.withoutPipeline() > than.withoutPipeline() {
		return false
	}
	after, err := p.simulateAndCache(s.ctx, run)
	return err == nil && (after.Mismatch != "" || weighed(p, after) < weighed(than, than.cached.outcome))
}

// steadyCycles counts many conflicts in the banks against a run beyond their own cycles, as the mapper does.
func (o *Outcome) steadyCycles() float64 {
	conflicts := -o.Work.DMA.FarStalls
	for _, b := range o.Work.Blocks {
		conflicts += b.Stalls
	}
	return float64(o.Cycles.Total) * mapper.StallingPenalty(float64(conflicts), float64(o.Cycles.Array))
}
