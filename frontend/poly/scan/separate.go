package scan

import (
	"cmp"
	"reflect"
	"slices"

	"cgramap/frontend/poly"
)

// region is the values of one loop, with the pieces that run in it.
type region struct {
	space  poly.Polyhedron
	pieces []piece
	parts  []poly.Polyhedron // if space is a hull: of what
	isCut  bool              // the pieces have points outside space, which must not run here
}

// mostRegions limits the regions into which one group is separated.
const mostRegions = 48

// scanGroup returns the code for regions that are not cut and may overlap.
func (g *generator) scanGroup(group []region, v int, s scope) []Node {
	if len(group) == 1 {
		return g.scanRegion(group[0], v, s)
	}
	// Where all have one value there is nothing to separate yet.
	if offsets := byOffset(group, v); len(offsets) == 1 {
		value, _ := aliasIn(group[0].space, v)
		return g.scanAlias(region{pieces: piecesOf(group)}, v, s, value, nil)
	}
	if !g.separates(v) {
		return g.scanRegion(s.hull(group, v), v, s)
	}
	// Where one region holds the others, and the inner loops' bounds tell them apart, separation would only repeat code.
	if host := s.host(group); host >= 0 {
		whole := region{space: group[host].space, pieces: piecesOf(group)}
		if code := g.scanRegion(whole, v, s); !hasInnerGuard(code) {
			return code
		}
	}
	regions := g.separate(group, s)
	if regions == nil {
		return g.scanRegion(s.hull(group, v), v, s)
	}
	var runs []run
	for _, cycle := range g.order(regions, v, s) {
		r := cycle[0]
		if len(cycle) > 1 {
			r = s.hull(cycle, v)
		}
		runs = append(runs, run{r, g.scanRegion(r, v, s)})
	}
	var code []Node
	for _, r := range g.mergePoints(runs, v, s) {
		code = then(code, r.code)
	}
	return code
}

// hasInnerGuard reports whether code has a guard other than one around all of it.
func hasInnerGuard(code []Node) bool {
	if len(code) == 1 {
		if guard, isGuard := code[0].(*Guard); isGuard {
			code = guard.Body
		}
	}
	return Measure(code).Guards > 0
}

// piecesOf returns the pieces of regions, in the order of their statements.
func piecesOf(regions []region) []piece {
	var pieces []piece
	for _, r := range regions {
		pieces = append(pieces, r.pieces...)
	}
	slices.SortStableFunc(pieces, func(p, q piece) int { return cmp.Compare(p.statement, q.statement) })
	return pieces
}

// host returns the index of a region that covers all the others, or -1.
func (s scope) host(group []region) int {
	host := 0
	covers := func(i int) bool { return i == host || s.covers(group[host].space, group[i].space) }
	for i := range group {
		if !covers(i) {
			host = i
		}
	}
	for i := range host {
		if !covers(i) {
			return -1
		}
	}
	return host
}

// separate cuts overlapping regions into disjoint ones, or returns nil if that is too much work.
func (g *generator) separate(group []region, s scope) []region {
	var regions []region
	for i, next := range group {
		var cut []region
		add := func(parts poly.Set, pieces []piece) {
			for _, p := range parts {
				cut = append(cut, region{space: s.simplify(p), pieces: pieces, isCut: true})
			}
		}
		rest := poly.Set{next.space}
		for _, r := range regions {
			if s.excludes(r.space, next.space) {
				cut = append(cut, r)
				continue
			}
			add(poly.Set{r.space.And(next.space)}, piecesOf([]region{r, next}))
			add(s.minus(r.space, next.space), r.pieces)
		}
		for _, earlier := range group[:i] {
			var smaller poly.Set
			for _, p := range rest {
				smaller = append(smaller, s.minus(p, earlier.space)...)
			}
			if rest = smaller; len(rest) > mostRegions {
				return nil
			}
		}
		add(rest, next.pieces)
		if regions = cut; len(regions) > mostRegions || g.isSpent() {
			return nil
		}
	}
	live := []region{}
	for _, r := range regions {
		r.pieces = slices.DeleteFunc(slices.Clone(r.pieces), func(p piece) bool {
			return s.excludes(r.space, s.shadow(p, p.last))
		})
		if len(r.pieces) > 0 {
			live = append(live, r)
		}
	}
	return live
}

// hull returns one region for a loop that several share. Its constraints are those of theirs that hold for all, loosened where needed.
func (s scope) hull(regions []region, v int) region {
	var whole region
	var candidates []poly.Affine
	regions = slices.Clone(regions)
	for i, r := range regions {
		whole.parts = append(whole.parts, r.space)
		candidates = append(candidates, r.space.Inequalities()...)
		if r.isCut {
			regions[i].pieces = nil
			for _, p := range r.pieces {
				regions[i].pieces = append(regions[i].pieces, piece{p.shape, p.within.And(r.space)})
			}
		}
	}
	whole.pieces = piecesOf(regions)
	var tried []poly.Affine
	for _, a := range candidates {
		direction := a.With(0, 0)
		if len(tried) == mostDirections || slices.ContainsFunc(tried, direction.Equal) {
			continue
		}
		tried = append(tried, direction)
		if least, bounded := s.least(whole.parts, direction); bounded && (a.At(v) != 0 || -least == a[0]) {
			whole.space.NonNegative = append(whole.space.NonNegative, a.With(0, -least))
		}
	}
	whole.space = whole.space.Tidy()
	return whole
}

// mostDirections limits the constraints that a hull tries.
const mostDirections = 32

// least returns the least value of a form in any of the parts, if a short search finds one.
func (s scope) least(parts []poly.Polyhedron, a poly.Affine) (least int64, bounded bool) {
	for i, p := range parts {
		value, bounded := s.prover.Least(s.known.And(p), a)
		if !bounded {
			return 0, false
		}
		if i == 0 || value < least {
			least = value
		}
	}
	return least, true
}

// run is a region with its code.
type run struct {
	region
	code []Node
}

// mergePoints undoes separation where it has peeled a single value off a loop whose body would do the same for that value.
func (g *generator) mergePoints(runs []run, v int, s scope) []run {
	for i := 0; i+1 < len(runs) && !g.isSpent(); i++ {
		host, point := runs[i], runs[i+1]
		if !hasLoop(host.code, v) {
			host, point = point, host
		}
		if !hasLoop(host.code, v) || hasLoop(point.code, v) || !host.isCut || !point.isCut ||
			slices.ContainsFunc(point.pieces, func(p piece) bool { return !slices.ContainsFunc(host.pieces, p.is) }) {
			continue
		}
		both := region{space: s.hull([]region{host.region, point.region}, v).space, pieces: host.pieces, isCut: true}
		outside := func(p poly.Polyhedron) bool { return !s.covers(point.space, p) }
		if slices.ContainsFunc(s.minus(both.space, host.space), outside) {
			continue
		}
		code := g.scanRegion(both, v, s)
		if now, before := Measure(code), Measure(host.code); now.Guards <= before.Guards && now.Calls <= before.Calls {
			runs = slices.Replace(runs, i, i+2, run{both, code})
			i = max(i-2, -1)
		}
	}
	return runs
}

func (p piece) is(q piece) bool { return reflect.DeepEqual(p.within, q.within) && p.shape == q.shape }

// hasLoop reports whether a region's code is a loop over v.
func hasLoop(code []Node, v int) bool {
	if len(code) != 1 {
		return false
	}
	if guard, isGuard := code[0].(*Guard); isGuard {
		return hasLoop(guard.Body, v)
	}
	loop, isLoop := code[0].(*Loop)
	return isLoop && loop.Var == v
}
