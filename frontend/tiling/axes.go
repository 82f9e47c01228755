// This file finds the axes along which a nest may be tiled. A tile runs the nest as it is written, with each loop of an axis cut to
// the tile's range. What stands before such a loop runs in the first tile along that axis, and what stands after it in the last.
// That is right for any sizes and any order of the axes if no dependence runs backwards along one.

package tiling

import (
	"cmp"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// mostAxes bounds the search for sizes.
const mostAxes = 4

// axis is the loops that count the same thing, of which none lies in another.
type axis struct {
	number      int
	loops       []*loop
	first, last int         // the variables of a tile's edges
	base        poly.Affine // where the first tile starts
	ends        []bound     // on the last position
	unit        int64       // a tile's size is a multiple of it
	length      float64     // a guess
	isBounded   bool        // its length is a constant
}

type axisSet uint32

const allAxes = ^axisSet(0)

func (a *axis) set() axisSet { return 1 << a.number }

func (s axisSet) has(a *axis) bool { return s&a.set() != 0 }

func (m *model) axesOf(form poly.Affine) (set axisSet) {
	for _, a := range m.axes {
		if form.At(a.first) != 0 || form.At(a.last) != 0 {
			set |= a.set()
		}
	}
	return set
}

// timing says in which tiles along an axis something runs.
type timing uint8

const (
	inFirst timing = iota
	inEach
	inLast
)

// loopAround returns the loop of an axis that is l or lies around it, or nil.
func (a *axis) loopAround(l *loop) *loop {
	for l != nil && l.axis != a {
		l = l.parent
	}
	return l
}

func (a *axis) liesIn(l *loop) bool {
	return slices.ContainsFunc(a.loops, func(own *loop) bool { return own != l && own.isWithin(l) })
}

// timingOf takes a place in a plain loop.
func (a *axis) timingOf(l *loop, place int) timing {
	if a.loopAround(l) != nil {
		return inEach
	}
	for !a.liesIn(l) {
		l = l.parent
	}
	if slices.ContainsFunc(a.loops, func(own *loop) bool { return own.isWithin(l) && own.place < place }) {
		return inLast
	}
	return inFirst
}

// findAxes takes the loops whose counters have one name for one axis, since copies of a loop keep its name.
func (m *model) findAxes(live *analysis.Liveness) {
	var all []*axis
	for _, l := range m.loops {
		if !l.isPlain {
			continue
		}
		i := slices.IndexFunc(all, func(a *axis) bool {
			other := a.loops[0]
			return other.Counter.Name == l.Counter.Name && other.direction() == l.direction() && a.loopAround(l) == nil && len(other.digits)+len(l.digits) == 2
		})
		if i < 0 {
			i, all = len(all), append(all, &axis{})
		}
		l.axis, all[i].loops = all[i], append(all[i].loops, l)
	}
	m.relateRemainders(all)
	m.findWebs(live)
	uses := m.dependents()
	const shortest = 8 // a constant loop below it is not worth cutting
	kept := slices.DeleteFunc(slices.Clone(all), func(a *axis) bool {
		return !m.measure(a) || a != m.root.axis && (a.isBounded && a.length <= shortest || m.runsBackwards(a, uses))
	})
	worth := func(a *axis) float64 {
		if !a.isBounded {
			return a.length + largest
		}
		return a.length
	}
	for len(kept) > mostAxes {
		least := slices.MinFunc(kept[1:], func(a, b *axis) int { return cmp.Compare(worth(a), worth(b)) })
		kept = slices.DeleteFunc(kept, func(a *axis) bool { return a == least })
	}
	for _, l := range m.loops {
		if !slices.Contains(kept, l.axis) {
			l.axis = nil
		}
	}
	for i, a := range kept {
		a.number, a.first, a.last = i, m.newVariable(variable{kind: tileEdge}), m.newVariable(variable{kind: tileEdge})
	}
	m.axes = kept
	for _, a := range kept {
		a.ends = m.along(m.rangeOf(a, true)[above], ^a.set())
	}
}

// rangeOf bounds the positions of an axis, with or without the help of tiles' edges.
func (m *model) rangeOf(a *axis, inTiles bool) interval {
	var parts []part
	for _, l := range a.loops {
		form, length := l.coordinate()
		pieces, _ := m.pieces(l.domain, form)
		if pieces == nil {
			pieces = []poly.Polyhedron{l.domain}
		}
		around := l.parent
		if !inTiles {
			around = nil
		}
		for _, piece := range pieces {
			if p, isThere := m.newPart(piece, around, form, length-1); isThere {
				parts = append(parts, p)
			}
		}
	}
	return m.hull(parts)
}

// measure finds where an axis starts and how long it is. It returns false if tiles could not start at an iteration of each loop.
func (m *model) measure(a *axis) bool {
	own := m.rangeOf(a, false)
	lows := slices.DeleteFunc(tightest(own[below], m.facts), func(b bound) bool { return b.divisor != 1 })
	if len(lows) == 0 || len(own[above]) == 0 {
		return false
	}
	latest := slices.MinFunc(lows, func(a, b bound) int { return cmp.Compare(m.meanOf(a.form), m.meanOf(b.form)) })
	a.base, a.unit, a.length = latest.form.Times(-1), 1, math.Inf(1)
	for _, end := range own[above] {
		a.length = min(a.length, m.meanOf(end.form)/float64(end.divisor)-m.meanOf(a.base)+1)
		a.isBounded = a.isBounded || end.divisor == 1 && end.form.Minus(a.base).IsConstant()
	}
	a.length = math.Ceil(max(a.length, 1))
	for _, l := range a.loops {
		_, length := l.coordinate()
		if gap := l.starts[0].Minus(a.base); length > 1 && poly.GCD(gap.Content(), gap.At(0))%length != 0 {
			return false
		}
		a.unit *= length / poly.GCD(a.unit, length)
	}
	return true
}

// web is the uses of a variable within the innermost loop that gives each iteration its own value.
type web struct {
	*ir.Var
	scope       *loop // nil if the whole nest shares it
	uses        []*family
	assignments []ir.Stmt
}

// isCutBy reports whether a value may have to last from one tile along an axis to the next.
func (w *web) isCutBy(a *axis) bool {
	first := a.timingOf(w.uses[0].plain, w.uses[0].place)
	return w.scope != nil && a.liesIn(w.scope) &&
		slices.ContainsFunc(w.uses, func(u *family) bool { t := a.timingOf(u.plain, u.place); return t == inEach || t != first })
}

// findWebs keeps those that pass values around inner loops, and that no tile could simply compute again.
func (m *model) findWebs(live *analysis.Liveness) {
	exposed := map[*loop]analysis.Vars{}
	var webs []*web
	webOf := func(v *ir.Var, l *loop) *web {
		for ; l != nil; l = l.parent {
			if exposed[l] == nil {
				exposed[l], _ = analysis.Inflow(l.Body)
			}
			if !exposed[l][v] && !live.Leaving(l.For)[v] {
				break
			}
		}
		i := slices.IndexFunc(webs, func(w *web) bool { return w.Var == v && w.scope == l })
		if i < 0 {
			i, webs = len(webs), append(webs, &web{Var: v, scope: l})
		}
		return webs[i]
	}
	type candidate struct {
		*ir.Assign
		own   *web
		reads []*web
	}
	var candidates []candidate
	for _, l := range m.loops {
		for _, s := range l.Body {
			if !l.isPlain || slices.ContainsFunc(m.loops, func(inner *loop) bool { return inner.isPlain && ir.Stmt(inner.For) == s }) {
				continue
			}
			use := func(v *ir.Var, writes bool) *web {
				w := webOf(v, l)
				if !slices.ContainsFunc(w.uses, func(u *family) bool { return u.place == m.places[s] && u.writes == writes }) {
					at := &site{loop: l, plain: l, place: m.places[s], domain: l.domain}
					w.uses = append(w.uses, &family{site: at, writes: writes, pieces: []poly.Polyhedron{l.domain}})
				}
				return w
			}
			var reads []*web
			ir.Block{s}.Inspect(func(e ir.Expr) {
				if v, isVar := e.(*ir.Var); isVar && m.changes.Assigns[v] && m.counters[v] == nil {
					reads = append(reads, use(v, false))
				}
			})
			for _, v := range (ir.Block{s}).Assigned() {
				w := use(v, true)
				w.assignments = append(w.assignments, s)
				if assign, isAssign := s.(*ir.Assign); isAssign && w.scope == l && !m.readsChanged(assign.Value) {
					candidates = append(candidates, candidate{assign, w, reads})
				}
			}
		}
	}
	m.repeated = map[ir.Stmt]bool{}
	isRepeated := func(w *web) bool { return len(w.assignments) == 1 && m.repeated[w.assignments[0]] }
	for _, c := range candidates {
		isReadInside := slices.ContainsFunc(c.own.uses, func(u *family) bool { return u.place != m.places[c.Assign] })
		m.repeated[c.Assign] = len(c.own.assignments) == 1 && isReadInside && !slices.ContainsFunc(c.reads, func(w *web) bool { return !isRepeated(w) })
	}
	m.carried = slices.DeleteFunc(webs, func(w *web) bool {
		return isRepeated(w) || w.scope != nil && !slices.ContainsFunc(m.loops, func(l *loop) bool { return l.parent == w.scope && l.isPlain })
	})
}

func (m *model) readsChanged(e ir.Expr) bool {
	return ir.Contains(e, func(e ir.Expr) bool { load, isLoad := e.(*ir.Load); return isLoad && m.changes.Stores[load.Array] })
}

// dependents returns the uses of each array and variable that may depend on each other. It leaves out integer reductions, whose order is free.
func (m *model) dependents() (all [][]*family) {
	reductions := analysis.Reductions(ir.Block{m.root.For}, false)
	for _, x := range m.arrays {
		if x.isWritten && reductions.Arrays[x.Array] == 0 {
			all = append(all, x.families)
		}
	}
	for _, w := range m.carried {
		if w.scope == nil && reductions.Vars[w.Var] != 0 {
			continue
		}
		index := []poly.Affine{}
		for l := w.scope; l != nil; l = l.parent {
			index = append(index, l.position)
		}
		for _, u := range w.uses {
			u.index, u.widths = index, make([]int64, len(index))
		}
		all = append(all, w.uses)
	}
	return all
}

// second moves a form to the variables of a second instance.
func (m *model) second(a poly.Affine) poly.Affine {
	moved := make(poly.Affine, 2*len(m.variables))
	for v, c := range a {
		if c != 0 && v > 0 && m.variables[v].kind != parameter {
			moved[v+len(m.variables)] = c
		} else if c != 0 {
			moved[v] = c
		}
	}
	return moved
}

// meetings returns the pairs of instances in which two families may touch one element, and one of them writes it.
func (m *model) meetings(f, g *family) (all []poly.Polyhedron) {
	if !f.writes && !g.writes {
		return nil
	}
	same := m.facts
	for d := 0; d < len(f.index) && g.index != nil; d++ {
		gap := m.second(g.index[d]).Minus(f.index[d])
		same = same.And(poly.Where(plus(gap, g.widths[d]), plus(gap.Times(-1), f.widths[d])))
	}
	for _, p := range f.pieces {
		for _, q := range g.pieces {
			if pairs := same.And(p).And(q.Map(m.second)).Tidy(); !pairs.IsEmpty() {
				all = append(all, pairs)
			}
		}
	}
	return all
}

func (m *model) runsBackwards(a *axis, uses [][]*family) bool {
	for _, families := range uses {
		for _, f := range families {
			if slices.ContainsFunc(families, func(g *family) bool { return m.leadsBack(a, f, g) }) {
				return true
			}
		}
	}
	return false
}

// leadsBack reports whether an instance of g may depend on an earlier one of f that lies in a later tile along an axis.
func (m *model) leadsBack(a *axis, f, g *family) bool {
	var behind poly.Polyhedron
	switch from, to := a.timingOf(f.plain, f.place), a.timingOf(g.plain, g.place); {
	case from == inEach && to == inEach:
		own, _ := a.loopAround(f.plain).coordinate()
		other, _ := a.loopAround(g.plain).coordinate()
		behind = poly.Where(m.second(other).Minus(own).Complement())
	case from <= to:
		return false
	}
	return m.comesFirst(f, g, behind, f.place < g.place)
}

// comesFirst reports whether, among some pairs of instances that meet, that of f may be the earlier one.
// InOneIteration says whether it may be so where the loops around both are in the same iteration.
func (m *model) comesFirst(f, g *family, among poly.Polyhedron, inOneIteration bool) bool {
	var shared []*loop
	for l := f.plain; l != nil; l = l.parent {
		if g.plain.isWithin(l) {
			shared = slices.Insert(shared, 0, l)
		}
	}
	return slices.ContainsFunc(m.meetings(f, g), func(pairs poly.Polyhedron) bool {
		pairs = pairs.And(among)
		for _, l := range shared {
			lead := m.second(l.position).Minus(l.position)
			if pairs.Meets(poly.Where(plus(lead, -1))) {
				return true
			}
			pairs = pairs.And(poly.WhereZero(lead))
		}
		return inOneIteration && !pairs.IsEmpty()
	})
}
