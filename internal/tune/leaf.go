// This file searches the choices for one innermost loop.

package tune

import (
	"cmp"
	"context"
	"slices"

	"cgramap/frontend/nest"
)

// descent is the turning of knobs for one order of a chain.
type descent struct {
	base   *candidate
	chain  chain
	recipe recipe
	best   *candidate
}

// leaf returns the candidates for one innermost loop, best first.
func (s *search) leaf(ctx context.Context, start *candidate, leaf int, limit int64) []*candidate {
	const finalists, mostRounds = 2, 3
	var descents []*descent
	all := []*candidate{start}
	add := func(c *candidate) {
		for c.cycles != impossible {
			loops, exists := chainOf(c.outline(), leaf)
			if !exists || len(loops.loops) == 0 {
				return
			}
			if descents, all = append(descents, &descent{base: c, chain: loops, best: c}), append(all, c); !loops.dissolves() {
				return
			}
			c = s.try(ctx, c.draft, limit, steps{on(loops.loops[0], nest.Unroll{Factor: nest.AllIterations})})[0]
		}
	}
	add(start)
	own := descents[0].chain
	for _, c := range s.try(ctx, start.draft, limit, own.orders()...) {
		add(c)
	}
	if len(own.loops) > 1 && s.try(ctx, start.draft, limit, own.steps(recipe{jamParent: 2}))[0].cycles == impossible {
		add(s.try(ctx, start.draft, limit, steps{on(own.loops[1], nest.Skew{Factor: 1})})[0])
	}
	// One knob at a time seldom leads from a long, thin body to a square one, so that is a start of its own.
	for _, d := range descents {
		if r := d.chain.square(); r != (recipe{}) && d.chain.isSensible(r) {
			if c := s.try(ctx, d.base.draft, limit, d.chain.steps(r))[0]; byCycles(c, d.base) < 0 {
				descents, all = append(descents, &descent{d.base, d.chain, r, c}), append(all, c)
			}
		}
	}
	for round := range mostRounds {
		for _, d := range descents {
			all = append(all, s.turnKnobs(ctx, d, limit)...)
		}
		slices.SortStableFunc(descents, func(a, b *descent) int { return byCycles(a.best, b.best) })
		descents = descents[:min(len(descents), max(finalists-round, 1))]
	}
	slices.SortStableFunc(all, byCycles)
	return slices.CompactFunc(slices.DeleteFunc(all, func(c *candidate) bool { return c.cycles == impossible }), func(a, b *candidate) bool { return a.cycles == b.cycles })
}

// turnKnobs tries the settings of each knob in pairs, from the smallest up, and goes on only while that still helps.
func (s *search) turnKnobs(ctx context.Context, d *descent, limit int64) (tried []*candidate) {
	for k := range numKnobs {
		var recipes []recipe
		for _, setting := range d.chain.settings(k) {
			r := d.recipe
			if r[k] = setting; k == splits && setting > 0 {
				r[unrolled] = cmp.Or(r[unrolled], d.chain.modest(unrolled))
			}
			if r != d.recipe && d.chain.isSensible(r) {
				recipes = append(recipes, r)
			}
		}
		current := d.recipe[k]
		for pair := range slices.Chunk(recipes, 2) {
			var additions []steps
			for _, r := range pair {
				additions = append(additions, d.chain.steps(r))
			}
			found := s.try(ctx, d.base.draft, limit, additions...)
			least := slices.MinFunc(found, byCycles)
			if tried = append(tried, found...); byCycles(least, d.best) < 0 {
				d.best, d.recipe = least, pair[slices.Index(found, least)]
			} else if pair[0][k] > current && least.cycles-d.best.cycles > d.best.cycles/8 {
				break
			}
		}
	}
	return tried
}
