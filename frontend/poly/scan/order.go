package scan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"cgramap/frontend/poly"
)

// groups projects pieces onto the variables up to v. Pieces with equal projections share a region, and regions that may interleave
// share a group. The groups are in the order in which they run.
func (g *generator) groups(pieces []piece, v int, s scope) [][]region {
	var regions []region
	for _, p := range pieces {
		space := s.shadow(p, v)
		if i := slices.IndexFunc(regions, func(r region) bool { return sameRows(r.space, space) }); i >= 0 {
			regions[i].pieces = append(regions[i].pieces, p)
		} else {
			regions = append(regions, region{space: space, pieces: []piece{p}})
		}
	}
	if groups := byOffset(regions, v); groups != nil {
		return groups
	}
	var groups [][]region
	for _, near := range byRange(regions, v) {
		groups = append(groups, g.order(near, v, s)...)
	}
	return groups
}

// byRange splits regions at the gaps between the constant bounds that they put on v.
func byRange(regions []region, v int) [][]region {
	type span struct {
		index     int
		low, high int64
	}
	spans := make([]span, len(regions))
	for i, r := range regions {
		spans[i] = span{i, math.MinInt64, math.MaxInt64}
		for _, a := range r.space.Inequalities() {
			if a.At(v) == 1 && a[:v].IsConstant() {
				spans[i].low = max(spans[i].low, -a[0])
			} else if a.At(v) == -1 && a[:v].IsConstant() {
				spans[i].high = min(spans[i].high, a[0])
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	groupOf, count, reach := make([]int, len(regions)), 0, int64(math.MinInt64)
	for i, each := range spans {
		if i == 0 || each.low > reach {
			count++
		}
		groupOf[each.index], reach = count-1, max(reach, each.high)
	}
	groups := make([][]region, count)
	for i, r := range regions {
		groups[groupOf[i]] = append(groups[groupOf[i]], r)
	}
	return groups
}

func sameRows(p, q poly.Polyhedron) bool {
	same := func(a, b []poly.Affine) bool {
		return len(a) == len(b) && !slices.ContainsFunc(a, func(row poly.Affine) bool { return !slices.ContainsFunc(b, row.Equal) })
	}
	return same(p.Zero, q.Zero) && same(p.NonNegative, q.NonNegative)
}

// byOffset groups and sorts regions in which v has values that differ by constants, as between the loops of a program.
// For other regions it returns nil.
func byOffset(regions []region, v int) [][]region {
	first, _ := aliasIn(regions[0].space, v)
	at := map[int64][]region{}
	for _, r := range regions {
		value, isAlias := aliasIn(r.space, v)
		if !isAlias || !value.Minus(first).IsConstant() {
			return nil
		}
		at[value.At(0)] = append(at[value.At(0)], r)
	}
	var groups [][]region
	for _, offset := range slices.Sorted(maps.Keys(at)) {
		groups = append(groups, at[offset])
	}
	return groups
}

// mostOrdered limits the regions that order compares in pairs.
const mostOrdered = 256

// order sorts regions so that for the same outer variables, v is less in each group than in all later ones.
// The groups are the cycles of the relation "may come no later than".
func (g *generator) order(regions []region, v int, s scope) [][]region {
	n := len(regions)
	if n == 0 {
		return nil
	}
	if n == 1 || n > mostOrdered || g.prover.Work > 2*g.budget {
		return [][]region{regions}
	}
	other := poly.Variable(s.fresh)
	noLater := poly.Where(other.Minus(poly.Variable(v)))
	before := make([][]int, n)
	for j, r := range regions {
		moved := r.space.Map(func(a poly.Affine) poly.Affine { return a.Substitute(v, other) })
		for i, q := range regions {
			if i != j && !s.excludes(q.space, moved, noLater) {
				before[j] = append(before[j], i)
			}
		}
	}
	// A region has fewer ancestors than any that must follow it, and the same ones as the others on its cycle.
	ancestors := make([][]int, n)
	for j := range regions {
		seen := make([]bool, n)
		seen[j], ancestors[j] = true, []int{j}
		for at := 0; at < len(ancestors[j]); at++ {
			for _, i := range before[ancestors[j][at]] {
				if !seen[i] {
					seen[i], ancestors[j] = true, append(ancestors[j], i)
				}
			}
		}
		slices.Sort(ancestors[j])
	}
	var groups [][]region
	placed := make([]bool, n)
	var place func(j int)
	place = func(j int) {
		if placed[j] {
			return
		}
		var cycle []region
		for _, i := range ancestors[j] {
			if len(ancestors[i]) == len(ancestors[j]) {
				placed[i], cycle = true, append(cycle, regions[i])
			}
		}
		for _, i := range ancestors[j] {
			place(i)
		}
		groups = append(groups, cycle)
	}
	for j := range regions {
		place(j)
	}
	return groups
}
