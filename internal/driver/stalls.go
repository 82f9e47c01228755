// This file unrolls the loops that wait for a scratchpad's banks, if a simulation shows that it saves cycles.

package driver

import (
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
	kernel, best := plain.beforePragmas(), plain
	if kernel == nil || s.target.Machine().Scratchpad == nil {
		return plain
	}
	stalling := s.stallingLoops(run, plain)
	if len(stalling) == 0 {
		return plain
	}
	stalls := func(pos diag.Pos) bool {
		return slices.Contains(stalling, lower.LoopID{File: filepath.Base(pos.File), Line: pos.Line}.String())
	}
	for _, factor := range []int64{2, 4} {
		unrolled, places := tune.UnrollStalling(kernel, stalls, factor)
		if len(places) == 0 {
			break
		}
		other, err := compile(&C{Written: unrolled, startsAtLoops: true})
		if err != nil {
			break
		}
		if s.isRelief(run, other, best) {
			best, other.Unrolled, other.rolled = other, slices.Concat(plain.Unrolled, places), plain
		}
		if len(s.stallingLoops(run, other)) == 0 {
			break
		}
	}
	return best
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
