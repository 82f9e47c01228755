// Package inputs makes the inputs that the user does not give, such that the kernel runs on them and does real work.
//
// It finds them by trial. A run that faults names a subscript or a divisor, and the inputs that flow into that
// are drawn again from a narrower range. A pointer's array grows until the run stays inside it, and is then cut
// to what the run touched. A scalar that bounds a loop is the largest for which the run stays inside the
// declared arrays. Values start spread over their type and around the constants that they are compared with, except
// those that steer a loop; a search then looks for data that take more branches. Everything follows from the seed.
//
// This package may change in any release.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

const (
	defaultSize    = 32
	longestOpen    = 1 << 22
	maxRepairs     = 200
	mostLongTrials = 2          // of sizes, since the exact size at which a run gets too long is of no use
	longTrial      = 1_000_000  // operations
	searchSteps    = 5_000_000  // of a trial of sizes
	checkingSteps  = 25_000_000 // of a trial whose only purpose is to find faults
)

type generator struct {
	ctx            context.Context
	program        *ir.Program
	leaves         []data.Leaf
	given          map[string]data.Value
	seed           uint64
	influence      *influence
	roles          *roles
	tapped         *tapped
	spent          int64 // the steps and elements of all trials so far
	limits, starts map[holder]bool
	canGrow        map[string]bool // by variable
	indexed        map[string]bool // likewise: it may be more than one struct
	pointers       ir.Pointers
	pools          map[string]*ir.InputPointer // those that are generated
}

func holderOf(leaf *data.Leaf) holder {
	if leaf.InMemory() {
		return holder{array: leaf.Array}
	}
	return holder{variable: leaf.Var}
}

// Generate completes the given values. Its notes name the sizes that nothing decided, and the arrays that could not vary.
// If it finds no inputs on which the kernel runs, it returns some on which the run reports the fault.
func Generate(ctx context.Context, p *ir.Program, given *data.Given, seed uint64, maxSteps int64) (set *data.Set, notes []string, err error) {
	g := &generator{ctx: ctx, program: p, leaves: given.Leaves, given: maps.Clone(given.Values), pointers: given.Pointers, seed: seed, influence: trace(p)}
	for i := range g.leaves {
		if j := slices.IndexFunc(g.leaves, func(l data.Leaf) bool { return g.leaves[i].Pointer != nil && l.Name == g.leaves[i].Pointer.Target }); j >= 0 {
			g.influence.flow(holderOf(&g.leaves[i]), holderOf(&g.leaves[j]))
			g.influence.flow(holderOf(&g.leaves[j]), holderOf(&g.leaves[i]))
		}
	}
	g.limits, g.starts = g.influence.sources(g.influence.limits, false), g.influence.sources(g.influence.starts, false)
	g.tapped = &tapped{program: p}
	g.canGrow, g.indexed = g.findGrowing(), indexedRoots(p, g.leaves, g.pointers)
	g.findPools()
	start := &plan{recipes: make([]recipe, len(g.leaves)), sizes: map[string]int{}, open: map[string]int{}}
	for i := range g.leaves {
		start.recipes[i].isFloat = g.leaves[i].Scalar.IsFloat()
	}
	g.takeExtents(start)
	if !slices.ContainsFunc(g.leaves, func(l data.Leaf) bool { return g.isFree(&l) }) { // there is nothing to try
		set, err := g.build(start)
		return set, nil, err
	}
	g.roles = findRoles(p, g.influence)
	for i := range g.leaves {
		if g.isFree(&g.leaves[i]) && g.roles.counts[g.leaves[i].Array] { // C leaves a larger one undefined
			start.recipes[i].below = widestCount
		}
	}
	var sizes []*data.Leaf
	for i := range g.leaves {
		if leaf := &g.leaves[i]; g.isDrawn(start, i) && g.isScalar(leaf) && !leaf.Scalar.IsFloat() && leaf.IsNumber() && g.limits[holderOf(leaf)] {
			sizes = append(sizes, leaf)
		}
	}
	undecided := g.chooseSizes(start, sizes)
	g.tapped = tap(p, g.leavesOf(start))
	best, steps := g.settle(start, maxSteps)
	if best.err == nil {
		best = g.improve(best, maxSteps)
	}
	best = g.tightened(g.reshaped(best, start, sizes, maxSteps), steps)
	for _, name := range undecided {
		notes = append(notes, fmt.Sprintf("nothing decides %s, so it is %d; set it with %s %[1]s=VALUE", given.Shown(name), best.plan.sizes[name], diag.Args))
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if best.inputs == nil {
		return nil, nil, best.err
	}
	if err := g.pastLimits(best, steps == maxSteps); err != nil {
		return nil, nil, err
	}
	return g.trimmed(best), append(notes, g.flattened(best)...), nil
}

// settle returns a trial of wide values or, where those lead to a fault, NaN or infinity, of modest ones. It also returns the steps that this had.
func (g *generator) settle(start *plan, maxSteps int64) (best *trial, steps int64) {
	// A short run first, which gives up early on inputs that never end. Pointers' lengths need a whole run.
	steps = min(checkingSteps, maxSteps)
	grows := slices.ContainsFunc(g.leaves, func(l data.Leaf) bool { return g.canGrow[l.Root()] })
	try := func(p *plan) *trial {
		t := g.try(p, steps)
		if isTooLong(t.err) && steps < maxSteps && (grows || g.mayFaultLater(t.plan)) {
			steps = maxSteps
			return g.try(t.plan, steps)
		}
		return t
	}
	widened := g.widened(start, false)
	best = try(cmp.Or(widened, start))
	if widened != nil && (best.err != nil && !isTooLong(best.err) || best.nonFinite > 0) {
		if t := try(start); best.err != nil || t.err == nil && t.nonFinite < best.nonFinite {
			best = t
		}
	}
	if best.err == nil && best.nonFinite > 0 {
		tame := best.plan.clone()
		tame.tame = true
		if t := g.try(tame, steps); t.err == nil && t.nonFinite < best.nonFinite {
			best = t
		}
	}
	return best, steps
}

// pastLimits returns the fault of a trial that no run should repeat: it took all the steps that one may, or outgrew a pointer's array.
func (g *generator) pastLimits(t *trial, hadAllSteps bool) error {
	fault, ok := errors.AsType[*interp.Fault](t.err)
	switch {
	case !ok:
	case fault.Kind == interp.TooLong && hadAllSteps:
		return fault
	case fault.Kind == interp.OutOfBounds && fault.Index >= longestOpen && g.canGrow[fieldpath.Of(fault.Array).Root()]:
		return diag.Errorf(fault.Diagnostic.Pos, "the run reaches element %d of %s, but the array generated for a pointer has at most %d", fault.Index, fault.Array, longestOpen).
			WithHint("choose smaller sizes with %s or %s, or give the array with %s", diag.Defines, diag.Args, diag.Data)
	}
	return nil
}

// flattened names the arrays whose range had to be narrowed to a single value.
func (g *generator) flattened(t *trial) (notes []string) {
	for i, leaf := range g.leaves {
		if t.err == nil && t.plan.recipes[i].below == 1 && !g.isScalar(&leaf) && !leaf.Scalar.IsFloat() {
			notes = append(notes, fmt.Sprintf("all of %s is one value, since others led out of bounds, so an equal result shows little; give it with %s", leaf.Name, diag.Data))
		}
	}
	return notes
}

func (g *generator) isFree(leaf *data.Leaf) bool {
	_, given := g.given[leaf.Name]
	return !given && IsOpenToChoice(g.program, leaf)
}

// IsOpenToChoice reports whether the source leaves a leaf's values open, so that they are generated unless they are given.
// Nothing runs before main, so its globals are as C starts them.
func IsOpenToChoice(p *ir.Program, leaf *data.Leaf) bool {
	isSet := leaf.Default != nil || leaf.Init != nil && !leaf.Overwritten || leaf.Contents != nil || leaf.Pointer != nil || leaf.IsNull
	return !isSet && leaf.Role != data.Result && (p.Entry != "main" || leaf.Role != data.Global || leaf.IsOpen())
}

// findGrowing returns, for each variable, whether it is a pointer of which no field is given.
func (g *generator) findGrowing() map[string]bool {
	growing := map[string]bool{}
	for i := range g.leaves {
		leaf := &g.leaves[i]
		others, hasOthers := growing[leaf.Root()]
		growing[leaf.Root()] = (others || !hasOthers) && leaf.IsOpen() && g.isFree(leaf)
	}
	return growing
}

// takeExtents starts the plan with what the shapes of the given arrays decide.
func (g *generator) takeExtents(p *plan) {
	for _, leaf := range g.leaves {
		if g.canGrow[leaf.Root()] {
			p.open[leaf.Root()] = 2 * defaultSize
			if g.pools[leaf.Root()] != nil || g.leadsToPool(leaf.Root()) || leaf.Root() != leaf.Name && !g.indexed[leaf.Root()] && len(leaf.Dims) == 1 {
				p.open[leaf.Root()] = 1
			}
		}
		value := g.given[leaf.Name]
		for dim, extent := range value.Extents[:min(len(value.Extents), len(leaf.Dims))] {
			length := leaf.Dims[dim].Len
			if cast, ok := length.(*ir.Op); ok && cast.Code.IsConversion() {
				length = cast.Args[0]
			}
			if v, ok := length.(*ir.Var); ok && g.given[v.Name].Len() == 0 {
				g.given[v.Name] = data.Value{From: value.From, Elements: opgraph.ElementsOf(v.Scalar, ir.Number(v.Scalar, int64(extent)).Word)}
			} else if length == nil {
				p.open[leaf.Root()] = extent
			}
		}
	}
}

// chooseSizes raises all the sizes together as far as the run allows, and then each alone.
// It returns the names of those that no array's extent limits.
func (g *generator) chooseSizes(p *plan, sizes []*data.Leaf) (undecided []string) {
	if len(sizes) == 0 {
		return nil
	}
	ceiling := defaultSize
	for _, leaf := range g.leaves {
		if value, given := g.given[leaf.Name]; given {
			ceiling = max(ceiling, value.Len())
		} else if !leaf.IsOpen() {
			elements, _ := ir.IntValue(leaf.Stride(-1))
			ceiling = max(ceiling, int(min(elements, ir.MaxElements)))
		}
	}
	// raise returns false if it was not a fault that stopped it.
	raise := func(least int, group ...*data.Leaf) (limited bool) {
		set := func(size int) {
			for _, leaf := range group {
				p.sizes[leaf.Name] = min(size, 1<<min(leaf.Scalar.Bits()-1, 30)-1)
			}
		}
		for most, tooLong := 2*ceiling+1, 0; least < most && (tooLong < mostLongTrials || least == 1); {
			middle := min((least+most+1)/2, max(2*least, defaultSize))
			set(middle)
			if err := g.try(p, searchSteps).err; err == nil {
				least = middle
			} else {
				fault, isFault := errors.AsType[*interp.Fault](err)
				most, limited = middle-1, !isFault || fault.Kind != interp.TooLong
				if !limited {
					tooLong++
				}
			}
		}
		if !limited {
			least = min(least, defaultSize)
		}
		set(least)
		return limited
	}
	together := raise(1, sizes...)
	for _, leaf := range sizes {
		if !together || len(sizes) > 1 && !raise(p.sizes[leaf.Name], leaf) {
			undecided = append(undecided, leaf.Name)
		}
	}
	return undecided
}
