// This file improves inputs on which the kernel runs: it spreads those that steer loops, and turns the branches that went one way.

package inputs

import (
	"errors"
	"slices"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

const (
	searchBudget     = 3_000_000 // steps and elements, of all the search's trials together
	leastTrials      = 2         // that the search may make, however long they are
	mostTrials       = 96
	attemptsAtBranch = 12
	repairsInSearch  = 24
)

// isSpreadable reports whether a leaf's recipe leaves the range of its values open.
func (g *generator) isSpreadable(p *plan, i int) bool {
	leaf, r := &g.leaves[i], &p.recipes[i]
	return g.isDrawn(p, i) && leaf.IsNumber() && r.below == 0 && !r.distinct && r.chain == noChain && !g.delimitsRows(leaf)
}

// isDrawn reports whether a leaf's values come from its recipe.
func (g *generator) isDrawn(p *plan, i int) bool {
	_, isSize := p.sizes[g.leaves[i].Name]
	return g.isFree(&g.leaves[i]) && !isSize && !g.isLink(&g.leaves[i])
}

// widened returns p with wide values for the leaves that steer loops, or for those that do not. It returns nil if there are none.
func (g *generator) widened(p *plan, steering bool) *plan {
	next, changed := p.clone(), false
	for i := range g.leaves {
		leaf := &g.leaves[i]
		h := holderOf(leaf)
		switch {
		case !g.isSpreadable(p, i), g.roles.steers[h] != steering:
		case g.isScalar(leaf) && (steering || g.roles.risks[h] || leaf.Scalar.IsFloat()):
		case leaf.Scalar.IsFloat() && len(g.roles.landmarks[h]) == 0 && !g.roles.rounded[h]:
		case leaf.Scalar.IsFloat() && !g.roles.rounded[h] && !slices.ContainsFunc(g.roles.landmarks[h], isLarge):
			next.recipes[i].spread, changed = marked, true
		default:
			next.recipes[i].spread, changed = wide, true
		}
	}
	if !changed {
		return nil
	}
	return next
}

// isLarge reports whether modest floats would all lie on one side of a constant.
func isLarge(c *ir.Const) bool {
	word, ok := asType(opgraph.F64, c)
	return ok && max(opgraph.F64.Float(word), -opgraph.F64.Float(word)) >= 1
}

// mayFaultLater reports whether the start of a run says too little, as values that are not modest can lead to a fault.
func (g *generator) mayFaultLater(p *plan) bool {
	for i := range g.leaves {
		if h := holderOf(&g.leaves[i]); p.recipes[i].spread != modest && (g.roles.risks[h] || g.roles.guards[h]) {
			return true
		}
	}
	return false
}

// improve returns the best trial that it finds from one without a fault.
func (g *generator) improve(best *trial, maxSteps int64) *trial {
	if best.steps > checkingSteps {
		return best
	}
	start := g.spent
	// Data may make a run longer, but not by much, unless it takes the run into a loop that had not run.
	modestGrowth := func() int64 { return min(8*best.steps+2000, 2*best.steps+500_000, maxSteps) }
	if next := g.widened(best.plan, true); next != nil {
		t := g.tryWithin(next, modestGrowth(), repairsInSearch)
		if t.isSoundAs(best) && !best.coverage.exceeds(t.coverage) && (2*t.steps >= best.steps || t.coverage.exceeds(best.coverage)) {
			best = t
		}
	}
	if next := g.lasting(best); next != nil {
		if t := g.tryWithin(next, min(best.steps+searchSteps/16, maxSteps), repairsInSearch); t.isSoundAs(best) && t.coverage.exceeds(best.coverage) {
			best = t
		}
	}
	attempts := make([]int, len(g.tapped.branches))
	for trials := 0; trials < mostTrials && (trials < leastTrials || g.spent-start < searchBudget) && g.ctx.Err() == nil; trials++ {
		open := g.tapped.oneWay(best.courses)
		if len(open) == 0 {
			break
		}
		target := slices.MinFunc(open, func(a, b int) int { return attempts[a] - attempts[b] })
		attempts[target]++
		if attempts[target] > attemptsAtBranch {
			break
		}
		next := g.turned(best, target, attempts[target])
		t := g.tryWithin(next, min(max(modestGrowth(), best.steps+searchSteps), maxSteps), repairsInSearch)
		if t.isSoundAs(best) && t.coverage.exceeds(best.coverage) && (t.steps <= modestGrowth() || t.coverage.loops > best.coverage.loops) {
			best = t
		}
	}
	return best
}

// lasting returns a plan without the zeros and negative values that often end a loop, or nil if no loop was cut short.
func (g *generator) lasting(t *trial) *plan {
	for at, c := range t.courses {
		if g.tapped.branches[at].isLoop && c.isCutShort() {
			next := t.plan.clone()
			for i := range g.leaves {
				next.recipes[i].positive = next.recipes[i].positive || g.roles.steers[holderOf(&g.leaves[i])] && g.isSpreadable(next, i)
			}
			return next
		}
	}
	return nil
}

func (t *trial) isSoundAs(other *trial) bool { return t.err == nil && t.nonFinite <= other.nonFinite }

// turned returns a plan on which a branch may go the other way. The first attempts change one element, and the later ones whole leaves.
func (g *generator) turned(t *trial, target, attempt int) *plan {
	const patchAttempts = 3
	b, next := &g.tapped.branches[target], t.plan.clone()
	if attempt <= patchAttempts && g.patch(next, t, target, [...]int64{0, 1, -1}[attempt-1]) {
		return next
	}
	for at, i := range b.leaves {
		// The last attempts leave out some leaves, as one may have to be large and another small.
		if r := &next.recipes[i]; attempt <= 2*patchAttempts+1 || len(b.leaves) == 1 || (at+attempt)%2 == 0 {
			r.attempt, r.patches = r.attempt+uint64(attempt), nil
			if g.isSpreadable(next, i) {
				r.spread = [...]spread{tiny, wide, modest, near, wide}[attempt%5]
			}
		}
	}
	return next
}

// patch finds an element that a comparison last had as an operand, and sets it to the other operand plus a step.
func (g *generator) patch(p *plan, t *trial, target int, step int64) bool {
	b, operands := &g.tapped.branches[target], t.courses[target].operands
	for _, i := range b.leaves {
		leaf := &t.inputs.Leaves[i]
		if !leaf.IsNumber() || p.recipes[i].chain != noChain || g.delimitsRows(leaf) {
			continue
		}
		for side, operand := range operands {
			old, isOld := asType(leaf.Scalar, &ir.Const{Scalar: b.operands, Word: operand})
			add := opgraph.Add
			if b.operands.IsFloat() {
				add = opgraph.Fadd
			}
			goal := ir.Apply(add, &ir.Const{Scalar: b.operands, Word: operands[1-side]}, ir.Number(b.operands, step))
			word, fits := asType(leaf.Scalar, goal.(*ir.Const))
			elements := t.inputs.Elements(leaf)
			if leaf.InMemory() {
				elements = elements.Slice(0, min(elements.Len(), t.reach[leaf.Name]))
			}
			for at := elements.Len() - 1; at >= 0 && isOld && fits && word != old; at-- {
				if elements.At(at) == old {
					p.recipes[i].patches = append(slices.Clip(p.recipes[i].patches), patch{at, word})
					return true
				}
			}
		}
	}
	return false
}

// leavesOf returns a function that finds the leaves that a plan draws, and that flow into an expression.
func (g *generator) leavesOf(p *plan) func(ir.Expr) []int {
	onwards := &influence{data: map[holder][]holder{}}
	for to, sources := range g.influence.data {
		for _, from := range sources {
			onwards.flow(from, to)
		}
	}
	reaching := map[holder][]int{}
	for i := range g.leaves {
		if g.isDrawn(p, i) {
			for h := range onwards.sources([]holder{holderOf(&g.leaves[i])}, false) {
				reaching[h] = append(reaching[h], i)
			}
		}
	}
	return func(e ir.Expr) (leaves []int) {
		for _, h := range reads(e) {
			leaves = append(leaves, reaching[h]...)
		}
		slices.Sort(leaves)
		return slices.Compact(leaves)
	}
}

func isTooLong(err error) bool {
	fault, ok := errors.AsType[*interp.Fault](err)
	return ok && fault.Kind == interp.TooLong
}
