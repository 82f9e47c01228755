// This file writes the host's loop over the tiles. It is one loop for all axes, which knows the tile before and the tile after:
// while the array works on one half of a buffer, DMA empties the other half and fills it again.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// emitter writes one nest.
type emitter struct {
	*nestTiler
	*tiling
	code
	context poly.Polyhedron // what holds for every tile
	places  []placed        // by buffer
	now     tile
	ends    map[*axis]ir.Expr // the last position along each axis, in the current tile's row
}

// placed is a buffer in the scratchpad.
type placed struct {
	*buffer
	onDevice *ir.Array
	address  int64
	half     ir.Expr // the address of the one that the current tile uses
}

// tile has the variables of one tile's edges. Where all tiles are alike, the last follows from the first.
type tile struct{ first, last map[*axis]*ir.Var }

func (e *emitter) newTile(suffix string) tile {
	t := tile{map[*axis]*ir.Var{}, map[*axis]*ir.Var{}}
	for _, a := range e.order {
		name := a.loops[0].Counter.Name
		if t.first[a] = ir.NewVar(name+suffix, opgraph.I32); e.first > 0 {
			t.last[a] = ir.NewVar(name+suffix+"_last", opgraph.I32)
		}
	}
	return t
}

func (e *emitter) edgesOf(t tile) edges {
	at := edges{}
	for _, a := range e.order {
		if at[a.first], at[a.last] = t.first[a], add(t.first[a], number(e.sizes[a.number]-1)); e.first > 0 {
			at[a.last] = t.last[a]
		}
	}
	return at
}

func (e *emitter) copyTile(to, from tile) {
	for _, a := range e.order {
		if e.assign(to.first[a], from.first[a]); e.first > 0 {
			e.assign(to.last[a], from.last[a])
		}
	}
}

// findContext has the guard see to it that no axis is empty, and that the capped extents hold.
func (e *emitter) findContext() {
	for _, a := range e.order {
		first, size := poly.Variable(a.first), e.sizes[a.number]
		length := plus(poly.Variable(a.last).Minus(first), 1)
		if e.context = e.context.And(poly.Where(first.Minus(a.base), plus(length, -1), poly.Constant(size).Minus(length))); e.first == 0 {
			e.context = e.context.And(poly.Where(plus(length, -size)))
		}
		for _, end := range e.along(a.ends, 0) {
			room := end.form.Minus(a.base.Times(end.divisor))
			if e.require(room); room.IsConstant() && e.first == 0 {
				end = bound{plus(a.base, room.At(0)/end.divisor/size*size), 1}
			}
			e.context = e.context.And(poly.Where(end.form.Minus(first.Times(end.divisor))))
		}
	}
	for _, b := range e.buffers {
		for d, s := range b.spans {
			if room := b.extents[d]; !s.rest.IsConstant() {
				if d == len(b.spans)-1 {
					room -= b.shift
				}
				most := room*s.divisor - 1
				for i, size := range e.sizes {
					most -= s.perSize[i] * (size - 1)
				}
				e.require(poly.Constant(most).Minus(s.rest))
			}
		}
	}
	e.context = e.context.And(e.facts)
}

// allocate starts the buffers at different banks, as far as their rounding leaves room.
func (e *emitter) allocate() (free int64) {
	round := e.alignment()
	spare := e.room - e.bytes
	for i := range e.buffers {
		b := &e.buffers[i]
		gap := (int64(i*e.Scratchpad.Banks/len(e.buffers)*e.Scratchpad.WordBytes)&^7 - free) & (round - 1)
		if gap <= spare {
			free, spare = free+gap, spare-gap
		}
		var dims []int64
		for _, extent := range b.extents {
			if extent > 1 {
				dims = append(dims, extent)
			}
		}
		e.places = append(e.places, placed{buffer: b, onDevice: e.newArray(b.array.Name, b.array.Elem, dims), address: free, half: number(free)})
		if free += b.bytes; b.isDouble {
			free += b.bytes
		}
	}
	return free
}

func (e *emitter) place(a *ir.Array, address ir.Expr) {
	e.add(&ir.Place{At: e.at, Array: a, Range: a.Whole(), Address: wide(address)})
}

// other returns the address of the half that the current tile does not use.
func (p *placed) other() ir.Expr { return sub(number(2*p.address+p.bytes), p.half) }

// emit returns the statements that run the tiles, and the bytes that they take.
func (e *emitter) emit() (_ ir.Block, bytes int64) {
	e.findContext()
	bytes = e.allocate()
	e.now = e.newTile("_tile")
	for _, a := range e.order {
		if e.assign(e.now.first[a], e.build(a.base, nil)); e.first > 0 {
			e.assign(e.now.last[a], e.build(plus(a.base, e.first-1), nil))
		}
	}
	for i := range e.places {
		p := &e.places[i]
		if p.sure[below] != nil {
			p.sure = reachFrom(e.let("least", extreme(false, p.sure[below]...)), e.let("most", extreme(true, p.sure[above]...)))
		}
		if e.fill(p, e.now, p.half); p.isDouble {
			p.half = e.variable("half", p.half)
		} else {
			e.place(p.onDevice, p.half)
		}
	}
	saved := make([]*ir.Array, len(e.saves))
	for i, s := range e.saves {
		saved[i] = e.newArray(s.vars[0].Name, ir.Elem{Scalar: s.scalar}, []int64{s.iterations * int64(len(s.vars))})
		e.place(saved[i], number(bytes))
		bytes += s.bytes()
	}
	if len(e.order) == 0 {
		e.add(&ir.Await{At: e.at, ByArray: true})
		e.points(saved)
		for i := range e.places {
			e.empty(&e.places[i], e.now, e.places[i].half)
		}
	} else {
		e.loopOverTiles(saved)
	}
	e.add(&ir.Await{At: e.at})
	return e.block, bytes
}

func (e *emitter) loopOverTiles(saved []*ir.Array) {
	last, next := e.newTile("_last"), e.newTile("_next")
	more, isFull := e.variable("more", number(1)), map[axisSet]*ir.Var{}
	e.each(true, func(p *placed) {
		if p.writes() && isFull[p.axes] == nil {
			isFull[p.axes] = e.variable("full", number(0))
		}
	})
	body := e.inner(func() {
		e.step(next, more)
		moves := map[axisSet]ir.Expr{} // whether the next tile has another box, if there is one
		for _, p := range e.places {
			if moves[p.axes] == nil {
				moves[p.axes] = e.let("moves", e.differs(next, p.axes))
			}
		}
		e.each(true, func(p *placed) { e.place(p.onDevice, p.half) })
		e.add(&ir.Await{At: e.at, ByArray: true})
		e.each(true, func(p *placed) {
			if p.writes() {
				e.when(isFull[p.axes], func() { e.empty(p, last, p.other()) })
			}
		})
		e.when(more, func() {
			e.each(true, func(p *placed) { e.when(moves[p.axes], func() { e.fill(p, next, p.other()) }) })
		})
		e.points(saved)
		e.when(more, func() {
			e.each(false, func(p *placed) { e.when(moves[p.axes], func() { e.empty(p, e.now, p.half) }) })
			e.each(false, func(p *placed) { e.when(moves[p.axes], func() { e.fill(p, next, p.half) }) })
			e.each(true, func(p *placed) {
				if e.when(moves[p.axes], func() { e.assign(p.half.(*ir.Var), p.other()) }); p.writes() {
					e.assign(isFull[p.axes], moves[p.axes])
				}
			})
			e.copyTile(last, e.now)
			e.copyTile(e.now, next)
		})
	})
	e.add(&ir.Loop{At: e.at, Label: &ir.Label{Name: "tiles"}, Cond: more, Body: body, RunsTiles: true})
	for i := range e.places {
		e.empty(&e.places[i], e.now, e.places[i].half)
	}
}

// each visits the buffers that are double, or those that are not.
func (e *emitter) each(isDouble bool, visit func(*placed)) {
	for i := range e.places {
		if e.places[i].isDouble == isDouble {
			visit(&e.places[i])
		}
	}
}

// step finds the tile after the current one, as an odometer does, and whether there is one.
func (e *emitter) step(next tile, more *ir.Var) {
	at, outer := e.edgesOf(e.now), axisSet(0)
	e.ends = map[*axis]ir.Expr{}
	for _, a := range e.order {
		e.ends[a] = e.let("end", e.least(tightest(e.along(a.ends, outer), e.context), at))
		outer |= a.set()
	}
	var advance func(i int)
	advance = func(i int) {
		a := e.order[i]
		if e.assign(next.first[a], analysis.Tidy(add(at[a.last], number(1)))); e.first > 0 {
			size := extreme(false, mul(sub(next.first[a], at[a.first]), number(2)), number(e.sizes[a.number]))
			e.assign(next.last[a], add(at[a.last], size))
		}
		if i == 0 {
			e.assign(more, atMost(next.first[a], e.ends[a]))
			return
		}
		e.when(ir.Not(atMost(next.first[a], e.ends[a])), func() {
			e.assign(next.first[a], e.build(a.base, nil))
			advance(i - 1)
		})
	}
	for _, a := range e.order[:len(e.order)-1] {
		e.assign(next.first[a], e.now.first[a])
	}
	advance(len(e.order) - 1)
}

// differs returns whether the next tile, which must exist, lies elsewhere along one of some axes.
func (e *emitter) differs(next tile, axes axisSet) ir.Expr {
	if !slices.ContainsFunc(e.order, func(a *axis) bool { return !axes.has(a) }) {
		return number(1)
	}
	result := number(0)
	for _, a := range e.order {
		if axes.has(a) {
			result = ir.Apply(opgraph.Or, result, ir.Apply(opgraph.Ne, next.first[a], e.now.first[a]))
		}
	}
	return result
}
