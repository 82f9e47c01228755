// This file searches one nest. It tries a few ways to cut and join its loops. In each, it takes the innermost loops in turn, tries
// each order of the loops around one, and turns a recipe's knobs one at a time. All that goes by bounds; then the best few are mapped.

package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"cgramap/frontend/nest"
	"cgramap/internal/backend"
)

const (
	impossible = math.MaxInt64
	crowded    = 0.75 // of the contexts
	mostMapped = 3    // of the candidates for one innermost loop
)

type candidate struct {
	draft
	profile *profile
	cycles  int64 // by the forecast, with its rent
	mapped  int64 // the cycles by its mappings, or 0 until it has them
}

type search struct {
	*tuner
	allowed, spent int64
	priced         map[string]*candidate // by its pragmas
}

func newSearch(t *tuner, allowed int64) *search {
	return &search{tuner: t, allowed: allowed, priced: map[string]*candidate{}}
}

// byCycles prefers fewer pragmas where cycles are equal.
func byCycles(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.cycles, b.cycles), cmp.Compare(len(a.steps), len(b.steps)))
}

// try prices a draft with each of some additions. Past the limit of work, those that are new count as impossible.
func (s *search) try(ctx context.Context, d draft, limit int64, additions ...steps) []*candidate {
	found, work := make([]*candidate, len(additions)), make([]int64, len(additions))
	running := pool.New().WithMaxGoroutines(max(s.Options.Threads, 1))
	for i, more := range additions {
		key := fmt.Sprint(slices.Concat(d.steps, more))
		if found[i] = s.priced[key]; found[i] != nil {
			continue
		}
		c := &candidate{cycles: impossible}
		if found[i] = c; s.spent >= limit || ctx.Err() != nil {
			continue
		}
		s.priced[key] = c
		running.Go(func() { work[i] = s.price(ctx, c, d, more) })
	}
	running.Wait()
	for _, w := range work {
		s.spent += w
	}
	return found
}

func (s *search) price(ctx context.Context, c *candidate, d draft, more steps) (work int64) {
	const refusalWork = 500
	var err error
	if c.draft, err = d.then(s.options, more); err != nil || len(more) > 0 && slices.ContainsFunc(c.outline(), isTooLarge) {
		return refusalWork
	}
	if c.profile, err = s.profile(ctx, c.program, forecast, !s.isStatic); err == nil && c.profile.Iterations() > 0 {
		c.cycles = c.profile.cycles + s.rent(c.profile)
	}
	return refusalWork + c.profile.effort
}

// rent is a small price on contexts, which keeps one loop from taking for a trifle those that the next will need.
// It grows faster for a long loop, which is slow to map and may fail to.
func (s *search) rent(p *profile) int64 {
	const forAll, forOneLoopOfAll = 0.03, 0.15
	used, longest := s.contextsOf(p)
	return int64(float64(p.cycles) * (float64(forAll*min(used, 1)) + float64(forOneLoopOfAll*longest*longest)))
}

// contextsOf returns the part of the machine's contexts that all blocks take which run, and that the longest takes.
func (s *search) contextsOf(p *profile) (used, longest float64) {
	for _, b := range p.Blocks {
		if part := float64(b.Contexts) / float64(s.Target.Machine().Contexts); b.Runs > 0 {
			used, longest = used+part, max(longest, part)
		}
	}
	return used, longest
}

func isTooLarge(loop nest.Loop) bool { return loop.Children == 0 && size(loop) > mostAccesses }

// mapped returns a candidate's cycles by its mappings. Once ctx has ended, the forecast stands for them.
func (s *search) mapped(ctx context.Context, c *candidate) int64 {
	if c.mapped == 0 {
		c.mapped = s.mappedCycles(ctx, c.program)
		if c.mapped == impossible && ctx.Err() != nil {
			c.mapped = c.profile.cycles
		}
	}
	return c.mapped
}

// specialised returns a draft for the data's sizes or, if there is none, the draft itself.
func (s *search) specialised(d draft) draft {
	if first := s.specialisation(d); first != nil {
		if special, err := d.then(s.options, first); err == nil {
			return withoutFallback(special)
		}
	}
	return d
}

// stages returns the steps that unroll a nest's outer loop, if constants decide its trips, and then tune each copy; or none.
func (s *search) stages(ctx context.Context, d draft) steps {
	if d = s.specialised(d); d.outline()[0].Stages == 0 {
		return nil
	}
	unrolled := s.try(ctx, d, impossible, steps{on(0, nest.Unroll{Factor: nest.AllIterations})})[0]
	if unrolled.cycles == impossible {
		return nil
	}
	return s.leaves(ctx, unrolled, 0, s.allowed, true).steps
}

// nest returns the steps for a nest, or none.
func (s *search) nest(ctx context.Context, d draft) steps {
	plain := s.try(ctx, d, impossible, nil)[0]
	if plain.cycles == impossible {
		return nil
	}
	start := s.try(ctx, s.specialised(d), impossible, nil)[0]
	if start.cycles == impossible {
		start = plain
	}
	structures := s.structures(ctx, start)
	results := make([]*candidate, len(structures))
	for i, structure := range structures {
		results[i] = s.leaves(ctx, structure, 0, s.spent+(s.allowed*3/4-s.spent)/int64(len(structures)-i), false)
	}
	best := plain
	consider := func(c *candidate) {
		if s.mapped(ctx, c) < s.mapped(ctx, best) {
			best = c
		}
	}
	// The mappings of the most promising structure may disappoint, and then the next gets its turn.
	for range min(len(structures), 2) {
		i := slices.Index(results, slices.MinFunc(results, byCycles))
		if results[i].cycles >= s.mapped(ctx, best) {
			break
		}
		consider(s.leaves(ctx, structures[i], 0, s.allowed, true))
		results[i] = &candidate{cycles: impossible}
	}
	// The first loop may have taken contexts that would have served the others better.
	if used, _ := s.contextsOf(best.profile); used > crowded && start.innermost() > 1 {
		consider(s.leaves(ctx, start, 1, s.allowed, true))
	}
	// A second copy of the nest is not worth a trifle.
	if before := s.mapped(ctx, plain); s.mapped(ctx, best) >= before-before/50 {
		return nil
	}
	return best.steps
}

// structures returns a nest as it is, with its loops distributed from the inside out, with neighbours joined, and dissolved.
func (s *search) structures(ctx context.Context, start *candidate) []*candidate {
	throughout := func(applies func(outline []nest.Loop, i int) bool, ways ...nest.Transformation) *candidate {
		c := start
		for i := len(c.outline()) - 1; i >= 0; i-- {
			for _, way := range ways {
				if !applies(c.outline(), i) {
					break
				}
				if next := s.try(ctx, c.draft, impossible, steps{on(i, way)})[0]; next.cycles != impossible {
					c = next
					break
				}
			}
		}
		return c
	}
	distributed := throughout(func(outline []nest.Loop, i int) bool { return outline[i].Children > 0 && !outline[i+1].Alone }, nest.Distribute{})
	joined := throughout(func(outline []nest.Loop, i int) bool { return outline[i].Followed }, nest.Fuse{}, nest.Fuse{Shift: 1}, nest.Together{})
	structures := []*candidate{start}
	for _, c := range []*candidate{distributed, joined, s.dissolved(ctx, start)} {
		if c != start {
			structures = append(structures, c)
		}
	}
	return structures
}

// dissolved unrolls whole all that lies inside the first loop that has several loops, so that one configuration serves for them all.
func (s *search) dissolved(ctx context.Context, start *candidate) *candidate {
	outline := start.outline()
	parent := slices.IndexFunc(outline, func(l nest.Loop) bool { return l.Children > 1 })
	var all steps
	accesses := int64(0)
	for i := parent + 1; parent >= 0 && i < len(outline) && outline[i].Parent >= parent; i++ {
		copies := size(outline[i])
		for around := i; around != parent && copies <= mostAccesses; around = outline[around].Parent {
			if copies *= outline[around].Trips; !isShort(outline[around]) {
				return start
			}
		}
		if all = slices.Insert(all, 0, on(i, nest.Unroll{Factor: nest.AllIterations})); outline[i].Children == 0 {
			accesses += copies
		}
	}
	if all == nil || accesses > mostAccesses {
		return start
	}
	// So large a loop may have too many variables, unless no loop is left around it.
	for around := parent; around != nest.Unknown; around = outline[around].Parent {
		if around != parent {
			all = append(all, on(around, nest.Flatten{}))
		}
		if c := s.try(ctx, start.draft, impossible, all)[0]; c.cycles != impossible {
			return c
		}
	}
	return start
}

// leaves tunes each innermost loop in turn from one on, the remainders that this makes included. Each gets work by its part of what is still untuned.
func (s *search) leaves(ctx context.Context, c *candidate, first int, limit int64, maps bool) *candidate {
	tune := func(leaf int) (matters bool) {
		share, matters := c.shareOf(leaf)
		if loops, _ := chainOf(c.outline(), leaf); matters && len(loops.loops) > 0 {
			start, ranked := c, s.leaf(ctx, c, leaf, s.spent+int64(share*float64(limit-s.spent)))
			if c = ranked[0]; maps {
				c = s.bestMapped(ctx, ranked, start)
			}
		}
		return matters
	}
	var trifles []int
	for leaf := first; leaf < c.innermost(); leaf++ {
		if !tune(leaf) {
			trifles = append(trifles, leaf)
		}
	}
	for _, leaf := range slices.Backward(trifles) { // they may matter now that the others are faster
		tune(leaf)
	}
	return c
}

func (c *candidate) innermost() int {
	return len(slices.DeleteFunc(c.outline(), func(l nest.Loop) bool { return l.Children > 0 }))
}

// shareOf returns a loop's part of the work of itself and the loops after it, and whether it is more than a trifle of all.
func (c *candidate) shareOf(leaf int) (share float64, matters bool) {
	const aroundLoop, trifle = 10, 0.02
	loops := slices.DeleteFunc(slices.Clone(c.profile.Blocks), func(b backend.BlockWork) bool { return !b.IsLoop })
	weight := func(loops []backend.BlockWork) (sum float64) {
		for _, loop := range loops {
			sum += float64(loop.Cycles + aroundLoop*loop.Runs)
		}
		return sum
	}
	if leaves := c.innermost(); leaves != len(loops) {
		return 1 / float64(leaves-leaf), true
	}
	own := weight(loops[leaf : leaf+1])
	return own / max(weight(loops[leaf:]), 1), own > trifle*float64(c.cycles)
}

// bestMapped maps candidates in the order of their bounds, until none that is left could be better.
func (s *search) bestMapped(ctx context.Context, ranked []*candidate, start *candidate) *candidate {
	best, least := start, s.mapped(ctx, start)
	for i, c := range ranked {
		if c.profile.cycles >= least || i >= mostMapped && best != start || i >= 2*mostMapped {
			break
		}
		// More pragmas that promise no gain can only help a loop that has mapped badly.
		if best != start && least < best.profile.cycles+best.profile.cycles/8 && c.steps.extends(best.steps) {
			continue
		}
		if cycles := s.mapped(ctx, c); cycles < least {
			best, least = c, cycles
		}
	}
	return best
}
