// This file searches one nest. It tries a few ways to cut and join its loops. In each, it takes the innermost loops in turn, tries
// each order of the loops around one, and turns a recipe's knobs one at a time. All that goes by bounds; then the best few are mapped.

package tune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"cgramap/frontend/nest"
	"cgramap/internal/backend"
)

const (
	impossible = math.MaxInt64
	mostMapped = 3 // of the candidates for one innermost loop
)

type candidate struct {
	draft
	profile *profile
	cycles  int64
}

type search struct {
	*tuner
	allowed, spent int64
	priced         map[string]*candidate // by its lines
}

func newSearch(t *tuner, allowed int64) *search {
	return &search{tuner: t, allowed: allowed, priced: map[string]*candidate{}}
}

// byCycles prefers fewer pragmas where cycles are equal.
func byCycles(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.cycles, b.cycles), cmp.Compare(len(a.lines), len(b.lines)))
}

// try prices a draft with each of some additions. Past the limit of work, those that are new count as impossible.
func (s *search) try(ctx context.Context, d draft, limit int64, additions ...[]string) []*candidate {
	found, work := make([]*candidate, len(additions)), make([]int64, len(additions))
	running := pool.New().WithMaxGoroutines(max(s.Options.Threads, 1))
	for i, lines := range additions {
		key := strings.Join(slices.Concat(d.lines, lines), "\n")
		if found[i] = s.priced[key]; found[i] != nil {
			continue
		}
		c := &candidate{cycles: impossible}
		if found[i] = c; s.spent >= limit || ctx.Err() != nil {
			continue
		}
		s.priced[key] = c
		running.Go(func() { work[i] = s.price(ctx, c, d, lines) })
	}
	running.Wait()
	for _, w := range work {
		s.spent += w
	}
	return found
}

func (s *search) price(ctx context.Context, c *candidate, d draft, lines []string) (work int64) {
	const refusalWork = 500
	var err error
	if c.draft, err = d.then(s.options, lines...); err != nil || len(lines) > 0 && slices.ContainsFunc(c.outline(), isTooLarge) {
		return refusalWork
	}
	if c.profile, err = s.profile(ctx, c.program, !s.isStatic); err != nil || c.profile.Iterations() == 0 {
		return refusalWork
	}
	if cycles, possible := s.cyclesOf(c.profile, forecast); possible {
		c.cycles = cycles
	}
	return c.profile.effort(!s.isStatic)
}

func isTooLarge(loop nest.Loop) bool { return loop.Children == 0 && size(loop) > mostAccesses }

func (s *search) mapped(c *candidate) *candidate {
	result := *c
	if cycles, possible := s.cyclesOf(c.profile, mapped); possible {
		result.cycles = cycles
	} else {
		result.cycles = impossible
	}
	return &result
}

// nest returns the pragmas for a nest, or none.
func (s *search) nest(ctx context.Context, d draft) []string {
	plain := s.try(ctx, d, impossible, nil)[0]
	if plain.cycles == impossible {
		return nil
	}
	start := plain
	if lines := s.specialisation(d); lines != nil {
		if special, err := d.then(s.options, lines...); err == nil {
			start = s.try(ctx, withoutFallback(special), impossible, nil)[0]
		}
	}
	if start.cycles == impossible {
		start = plain
	}
	structures := s.structures(ctx, start)
	results := make([]*candidate, len(structures))
	for i, structure := range structures {
		results[i] = s.leaves(ctx, structure, s.spent+(s.allowed*3/4-s.spent)/int64(len(structures)-i), false)
	}
	best := s.leaves(ctx, structures[slices.Index(results, slices.MinFunc(results, byCycles))], s.allowed, true)
	// A second copy of the nest is not worth a trifle.
	if before := s.mapped(plain).cycles; best.cycles >= before-before/50 {
		return nil
	}
	return best.lines
}

// structures returns a nest as it is, with its loops distributed from the inside out, with neighbours joined, and dissolved.
func (s *search) structures(ctx context.Context, start *candidate) []*candidate {
	throughout := func(applies func(outline []nest.Loop, i int) bool, pragmas ...string) *candidate {
		c := start
		for i := len(c.outline()) - 1; i >= 0; i-- {
			for _, pragma := range pragmas {
				if !applies(c.outline(), i) {
					break
				}
				if next := s.try(ctx, c.draft, impossible, []string{line(i, "%s", pragma)})[0]; next.cycles != impossible {
					c = next
					break
				}
			}
		}
		return c
	}
	distributed := throughout(func(outline []nest.Loop, i int) bool { return outline[i].Children > 0 && !outline[i+1].Alone }, "distribute")
	joined := throughout(func(outline []nest.Loop, i int) bool { return outline[i].Followed }, "fuse", "fuse(1)", "together")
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
	var lines []string
	accesses := int64(0)
	for i := parent + 1; parent >= 0 && i < len(outline) && outline[i].Parent >= parent; i++ {
		copies := size(outline[i])
		for around := i; around != parent && copies <= mostAccesses; around = outline[around].Parent {
			if copies *= outline[around].Trips; !isShort(outline[around]) {
				return start
			}
		}
		if lines = slices.Insert(lines, 0, line(i, "unroll")); outline[i].Children == 0 {
			accesses += copies
		}
	}
	if lines == nil || accesses > mostAccesses {
		return start
	}
	if c := s.try(ctx, start.draft, impossible, lines)[0]; c.cycles != impossible {
		return c
	}
	return start
}

// leaves tunes each innermost loop in turn, the remainders that this makes included. Each gets work by its part of what is still untuned.
func (s *search) leaves(ctx context.Context, c *candidate, limit int64, maps bool) *candidate {
	tune := func(leaf int) (matters bool) {
		share, matters := c.shareOf(leaf)
		if loops, _ := chainOf(c.outline(), leaf); matters && len(loops.loops) > 0 {
			ranked := s.leaf(ctx, c, leaf, s.spent+int64(share*float64(limit-s.spent)))
			if c = ranked[0]; maps {
				c = s.bestMapped(ranked)
			}
		}
		return matters
	}
	var trifles []int
	for leaf := 0; leaf < c.innermost(); leaf++ {
		if !tune(leaf) {
			trifles = append(trifles, leaf)
		}
	}
	for _, leaf := range slices.Backward(trifles) { // they may matter now that the others are faster
		tune(leaf)
	}
	if maps {
		return s.mapped(c)
	}
	return c
}

func (c *candidate) innermost() int {
	return len(slices.DeleteFunc(c.outline(), func(l nest.Loop) bool { return l.Children > 0 }))
}

// shareOf returns a loop's part of the work of itself and the loops after it, and whether it is more than a trifle of all.
func (c *candidate) shareOf(leaf int) (share float64, matters bool) {
	const launchCycles, trifle = 40, 0.02
	loops := c.profile.Blocks
	weight := func(loops []backend.BlockWork) (sum float64) {
		for _, loop := range loops {
			sum += float64(loop.Iterations + launchCycles*loop.Runs)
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
func (s *search) bestMapped(ranked []*candidate) *candidate {
	best, least := ranked[0], int64(impossible)
	for i, c := range ranked {
		if c.cycles >= least || i >= mostMapped && least != impossible || i >= 2*mostMapped {
			break
		}
		if cycles := s.mapped(c).cycles; cycles < least {
			best, least = c, cycles
		}
	}
	return best
}
