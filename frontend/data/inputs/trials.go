// This file runs the kernel on the inputs of a plan, and changes the plan after each fault.

package inputs

import (
	"errors"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/opgraph"
)

// trial is a run on the inputs that a plan makes.
type trial struct {
	plan      *plan
	inputs    *data.Set
	nonFinite int   // results that are NaN or infinite
	ahead     int64 // if the run was long before its fault: how many times as long it may get
	reach     map[string]int
	steps     int64
	courses   []course
	coverage  coverage
	err       error
}

func countNonFinite(s *data.Set) (count int) {
	for i := range s.Leaves {
		for _, word := range s.Elements(&s.Leaves[i]).All() {
			if !data.IsFinite(s.Leaves[i].Scalar, word) {
				count++
			}
		}
	}
	return count
}

// try runs the kernel, and repairs a copy of the plan after each fault for as long as it can.
func (g *generator) try(start *plan, steps int64) *trial {
	return g.tryWithin(start, steps, maxRepairs)
}

func (g *generator) tryWithin(start *plan, steps int64, repairs int) *trial {
	t := &trial{plan: start.clone()}
	for range repairs {
		t.inputs = nil // so that the next may take its memory
		t.inputs, t.err = g.build(t.plan)
		if t.err != nil {
			break
		}
		outputs := t.inputs.Clone()
		t.reach = map[string]int{}
		clear(g.tapped.courses)
		counts, err := interp.Run(g.ctx, g.tapped.program, outputs.State, interp.Options{StepLimit: steps, Reach: t.reach, Taps: g.tapped.taps, ChecksPromises: true})
		t.steps = 2 * (counts.Operations + counts.Loads + counts.Stores) // statements are about as many steps again
		g.spent += t.steps + int64(outputs.Memory.Len()+len(g.tapped.taps))
		t.err, t.ahead = err, 0
		if err == nil {
			t.nonFinite, t.courses, t.coverage = countNonFinite(outputs), slices.Clone(g.tapped.courses), g.tapped.rate(g.tapped.courses)
		} else if counts.Operations > longTrial {
			t.ahead = min(steps/counts.Operations, longestOpen)
		}
		if fault, isFault := errors.AsType[*interp.Fault](t.err); !isFault || !g.repair(t, fault) {
			break
		}
	}
	return t
}

// suspects returns the recipes of the generated leaves that flow into the culprits of a fault.
func (g *generator) suspects(p *plan, fault *interp.Fault, throughControl bool) []*recipe {
	var culprits []holder
	if fault.Kind == interp.Trapped {
		culprits = slices.Clone(g.roles.traps[fault.Diagnostic.Pos])
	}
	for _, e := range fault.Culprits {
		culprits = append(culprits, reads(e)...)
	}
	sources := g.influence.sources(culprits, throughControl)
	var recipes []*recipe
	for i := range g.leaves {
		if g.isDrawn(p, i) && sources[holderOf(&g.leaves[i])] {
			recipes = append(recipes, &p.recipes[i])
		}
	}
	return recipes
}

// repair takes the mildest step that may avoid a fault. It needs no more of a kind of fault than its culprits.
func (g *generator) repair(t *trial, fault *interp.Fault) (changed bool) {
	suspects := g.suspects(t.plan, fault, fault.Kind == interp.TooLong)
	each := func(step func(r *recipe) bool) (changed bool) {
		for _, r := range suspects {
			changed = step(r) || changed
		}
		return changed
	}
	switch {
	case fault.Kind == interp.TooLong && g.nextChains(t.plan):
		return true
	case fault.Kind == interp.Trapped && g.growPieces(t, fault):
		return true
	case fault.Kind == interp.BrokenPromise:
		return each((*recipe).beDistinct) || each((*recipe).bePositive)
	case fault.Kind == interp.DivisionByZero && each((*recipe).avoidZero), each((*recipe).beModest):
		return true
	case fault.Kind == interp.OutOfBounds:
		return g.repairAccess(t, fault)
	case each((*recipe).bePositive):
		return true
	case fault.Kind == interp.TooLong:
		return false
	case fault.Kind == interp.DivisionByZero:
		return each((*recipe).redraw)
	}
	// Some value is still too large, such as a float for its integer type.
	shrunk := each((*recipe).shrink)
	return narrow(slices.DeleteFunc(suspects, func(r *recipe) bool { return r.isFloat }), widestCount) || shrunk
}

// nextChains tries the next way to end the linked lists, since random links have cycles.
func (g *generator) nextChains(p *plan) (changed bool) {
	for i := range g.leaves {
		if leaf, r := &g.leaves[i], &p.recipes[i]; g.isDrawn(p, i) && !leaf.Scalar.IsFloat() && r.chain < chainToZero && g.influence.isLinked(holderOf(leaf)) {
			r.chain, changed = r.chain+1, true
		}
	}
	return changed
}

func (g *generator) repairAccess(t *trial, fault *interp.Fault) bool {
	extent, direct := max(fault.Extent, 1), g.suspects(t.plan, fault, false)
	if slices.ContainsFunc(direct, func(r *recipe) bool { return r.chain == chainToMinusOne }) && int32(fault.Index) == -1 {
		return g.nextChains(t.plan)
	}
	if i := slices.IndexFunc(g.leaves, func(l data.Leaf) bool { return l.Name == fault.Array }); i >= 0 && g.canGrow[g.leaves[i].Root()] {
		extent = defaultSize
		isTamed := !slices.ContainsFunc(direct, func(r *recipe) bool { return r.below == 0 })
		if isTamed && fault.Index >= 0 && fault.Index < longestOpen {
			t.plan.open[g.leaves[i].Root()] = int(max(2*fault.Extent, fault.Index+1, min(t.ahead*fault.Extent, t.spareRows())))
			return true
		}
	}
	return narrow(direct, extent) || narrow(g.suspects(t.plan, fault, true), extent)
}

// spareRows returns an extent that all pointers could have at once. A slow run gets that many, since each doubling repeats it.
func (t *trial) spareRows() int64 {
	row := 1
	for _, leaf := range t.inputs.Leaves {
		if leaf.IsOpen() {
			row += interp.Product(leaf.Extents[1:])
		}
	}
	return longestOpen / int64(row)
}

// narrow brings the ranges down to an extent or, if they are all there already, by a quarter.
func narrow(recipes []*recipe, extent int64) (changed bool) {
	for _, r := range recipes {
		if r.below == 0 || r.below > extent {
			r.below, changed = extent, true
		}
	}
	if changed {
		return true
	}
	for _, r := range recipes {
		if r.below > 1 {
			r.below, changed = r.below*3/4, true
		}
	}
	return changed
}

// trimmed cuts each pointer's array to the elements that the run touched.
func (g *generator) trimmed(t *trial) *data.Set {
	if t.err != nil {
		return t.inputs
	}
	needed := map[string]int{}
	for _, leaf := range t.inputs.Leaves {
		if root := leaf.Root(); g.canGrow[root] && g.pools[root] == nil && !g.leadsToPool(root) && (leaf.HoldsAddresses() || !g.isLink(&leaf)) {
			row := max(interp.Product(leaf.Extents[1:]), 1)
			needed[leaf.Root()] = max(needed[leaf.Root()], (t.reach[leaf.Name]+row-1)/row, 1)
		}
	}
	if len(needed) == 0 {
		return t.inputs
	}
	leaves := slices.Clone(t.inputs.Leaves)
	for i, leaf := range leaves {
		if extent, cut := needed[leaf.Root()]; cut {
			leaves[i].Extents = append([]int{extent}, leaf.Extents[1:]...)
		}
	}
	if data.Place(leaves, g.given) != nil { // it has placed longer arrays
		return t.inputs
	}
	return data.NewSet(leaves, g.pointers, func(i int, elements opgraph.Elements) { elements.Copy(t.inputs.Elements(&leaves[i])) })
}
