// This file finds the buffers of which a tile stores a box before it loads any of that, as a recurrence does. Only the rest, the halo, is filled.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// findCore returns, as a group of its own, the busiest dense family of stores to elements that no load of the group reads earlier, or nil.
func (t *nestTiler) findCore(g *group) *group {
	var best *family
	for _, stores := range g.families {
		if t.dense[stores] && (best == nil || stores.runs > best.runs) &&
			!slices.ContainsFunc(g.families, func(f *family) bool { return !f.writes && t.mayPrecede(f, stores) }) {
			best = stores
		}
	}
	if best == nil {
		return nil
	}
	return t.groupOf(best)
}

// mayPrecede reports whether an instance of f may come before one of g that touches the same element.
func (m *model) mayPrecede(f, g *family) bool {
	return m.comesFirst(f, g, poly.Polyhedron{}, f.place <= g.place)
}

// coreOf returns the core of a buffer that must be filled, if each tile has a box of its own and stores its part of the core.
func (t *nestTiler) coreOf(b *buffer, order []*axis) *group {
	core := t.cores[b.group]
	if core == nil || !b.needsOld || t.needsOld(core, &b.layout, order) ||
		slices.ContainsFunc(order, func(a *axis) bool { return a.loopAround(core.families[0].loop) == nil }) {
		return nil
	}
	return core
}

// fillHalo moves the slabs of a box that lie past each side of the buffer's core. Where the core is empty, they cover the box.
func (e *emitter) fillHalo(p *placed, whole box, at edges, address ir.Expr) {
	core, runs := e.boxOf(p, p.core.box, p.box), number(1)
	for _, c := range e.conditionsOf(p.core.families[0], p.axes) {
		runs = allOf(runs, e.holds(c, at))
	}
	if !ir.IsInt(runs, 1) {
		e.when(ir.Not(runs), func() { e.move(p, whole, at, address, false) })
	}
	e.when(runs, func() {
		for d := range core.bounds {
			for side, bounds := range core.bounds[d] {
				if e.staysWithin(whole.bounds[d][side], bounds) {
					continue
				}
				slab := whole
				slab.limits = make([][2]ir.Expr, len(core.bounds))
				slab.limits[d][1-side] = analysis.Tidy(add(e.end(bounds, side, at), number(signOf(side))))
				e.move(p, slab, at, address, false)
			}
		}
	})
}
