// This file looks for other sizes where a kernel rejects equal ones. The fields of a struct of settings often describe a shape,
// such as a window with its stride and padding, and a library checks that they fit together before it does any work.

package inputs

import (
	"maps"
	"math/rand/v2"
	"slices"

	"cgramap/frontend/data"
)

const shapeTrials = 32

// endsEarly reports whether a trial failed, ran none of the kernel's loops, or left one after a few iterations.
func (g *generator) endsEarly(t *trial) bool {
	if t.err != nil {
		return !isTooLong(t.err)
	}
	hasLoops := false
	for at, b := range g.tapped.branches {
		if hasLoops = hasLoops || b.isLoop; b.isLoop && t.courses[at].isCutShort() {
			return true
		}
	}
	return hasLoops && t.coverage.loops == 0
}

// reshaped returns a trial with small sizes if that gets further than best, and else best.
func (g *generator) reshaped(best *trial, start *plan, sizes []*data.Leaf, maxSteps int64) *trial {
	if !slices.ContainsFunc(sizes, (*data.Leaf).InMemory) {
		return best
	}
	random, spent := rand.New(rand.NewPCG(g.seed, 0)), g.spent
	for attempt := 0; attempt < shapeTrials && g.endsEarly(best) && g.spent-spent < 2*searchBudget && g.ctx.Err() == nil; attempt++ {
		next := start.clone()
		next.sizes = maps.Clone(start.sizes)
		for _, leaf := range sizes {
			if next.sizes[leaf.Name] = 4; attempt > 0 {
				next.sizes[leaf.Name] = [...]int{1, 1, 2, 2, 3, 4, 5, 8}[random.IntN(8)]
			}
		}
		t, _ := g.settle(next, min(searchSteps, maxSteps))
		if t.err == nil && (attempt == 0 || !g.endsEarly(t)) {
			t = g.improve(t, maxSteps)
		}
		if t.err == nil && (best.err != nil || t.coverage.loops > best.coverage.loops || t.coverage.loops == best.coverage.loops && !g.endsEarly(t)) {
			best = t
		}
	}
	return best
}
