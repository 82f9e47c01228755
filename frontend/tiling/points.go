// This file rewrites a nest to run one tile. Its loops count from the tile's edges and its subscripts from the buffers' origins,
// so that little but the sizes of the last tiles changes from one launch to the next.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

type rewriter struct {
	*emitter
	edges    edges
	locals   map[*loop]*ir.Var // the counters of the loops that are cut
	accesses map[*ir.Access]ir.Access
	flags    map[*axis][3]ir.Expr // by timing
}

// points adds the nest. Saved has an array for each of the tiling's saves.
func (e *emitter) points(saved []*ir.Array) {
	r := &rewriter{emitter: e, edges: e.edgesOf(e.now), locals: map[*loop]*ir.Var{}, accesses: map[*ir.Access]ir.Access{}, flags: map[*axis][3]ir.Expr{}}
	for _, a := range e.order {
		r.flags[a] = [3]ir.Expr{
			inFirst: e.let("is_first", ir.Apply(opgraph.Eq, e.now.first[a], e.build(a.base, nil))),
			inLast:  e.let("is_last", atMost(e.ends[a], r.edges[a.last])),
		}
		for _, l := range a.loops {
			r.locals[l] = ir.NewVar(l.Counter.Name, opgraph.I32)
		}
	}
	for i := range e.places {
		r.findSubscripts(&e.places[i])
	}
	nest := ir.Block{e.root.For}
	for s := range nest.All() {
		for _, place := range ir.Exprs(s) {
			*place = r.inBuffers(*place)
		}
		if store, isStore := s.(*ir.Store); isStore {
			if moved, isMoved := r.accesses[&store.Access]; isMoved {
				store.Access = ir.Access{Array: moved.Array, Index: r.allInBuffers(moved.Index)}
			}
		}
	}
	r.keepToTheirTiles(e.root, e.sizes.cut())
	for i, s := range e.saves {
		r.save(s, saved[i])
	}
	r.cutLoops(nest)
	e.add(nest...)
}

func (r *rewriter) findSubscripts(p *placed) {
	for _, f := range p.families {
		for _, a := range f.accesses {
			moved := ir.Access{Array: p.onDevice}
			for d, form := range a.index {
				if p.extents[d] == 1 {
					continue
				}
				value := r.valueAt(form, f.loop)
				if last := form.Last(); last > 0 && r.variables[last].kind == derived && r.variables[last].expr == nil {
					value = ir.Convert(a.written.Index[d], opgraph.I32)
				}
				moved.Index = append(moved.Index, analysis.Tidy(sub(value, r.origin(p, d, r.edges))))
			}
			r.accesses[a.written] = moved
		}
	}
}

// valueAt writes a form in the counters of a loop and those around it. It returns nil for one that is opaque.
func (r *rewriter) valueAt(form poly.Affine, l *loop) ir.Expr {
	if last := form.Last(); last > 0 && r.variables[last].kind == derived && r.variables[last].expr == nil {
		return nil
	}
	value := number(0)
	for ; l != nil; l = l.parent {
		position := mul(ir.Convert(l.Counter, opgraph.I32), number(l.direction()))
		if local := r.locals[l]; local != nil {
			position = add(mul(r.edges[l.axis.first], number(l.weights[0])), local)
		}
		if len(l.digits) == 1 {
			times := form.At(l.digits[0]) / l.Stride()
			form, value = form.Minus(l.position.Times(times)), add(value, mul(position, number(times)))
		}
	}
	return analysis.Tidy(add(value, r.build(form, r.edges)))
}

func (r *rewriter) inBuffers(e ir.Expr) ir.Expr {
	switch e := e.(type) {
	case *ir.Load:
		if moved, isMoved := r.accesses[&e.Access]; isMoved {
			return e.With(moved.Array, r.allInBuffers(moved.Index))
		}
		if r.isUnreached(&e.Access) { // the array would load it in spite of its condition, and from main memory
			return ir.Number(e.Type(), 0)
		}
		return e.With(e.Array, r.allInBuffers(e.Index))
	case *ir.Op:
		return e.With(r.allInBuffers(e.Args))
	}
	return e
}

func (r *rewriter) isUnreached(written *ir.Access) bool {
	return slices.ContainsFunc(r.arrays, func(x *array) bool {
		return slices.ContainsFunc(x.unreached, func(a *access) bool { return a.written == written })
	})
}

func (r *rewriter) allInBuffers(exprs []ir.Expr) []ir.Expr {
	exprs = slices.Clone(exprs)
	for i, e := range exprs {
		exprs[i] = r.inBuffers(e)
	}
	return exprs
}

// keepToTheirTiles puts what stands beside the loops of some axes under a test for the first or the last tile.
func (r *rewriter) keepToTheirTiles(l *loop, axes axisSet) {
	var body ir.Block
	var open *ir.If
	for _, s := range l.Body {
		i := slices.IndexFunc(r.loops, func(inner *loop) bool { return inner.isPlain && ir.Stmt(inner.For) == s })
		inside, test := axes, number(1)
		for _, a := range r.order {
			if !axes.has(a) || a.loopAround(l) != nil || i >= 0 && (r.loops[i].axis == a || a.liesIn(r.loops[i])) {
				continue
			}
			if inside &^= a.set(); !r.repeated[s] {
				test = allOf(test, r.flags[a][a.timingOf(l, r.model.places[s])])
			}
		}
		if i >= 0 {
			r.keepToTheirTiles(r.loops[i], inside)
		}
		switch {
		case ir.IsInt(test, 1):
			body, open = append(body, s), nil
		case open != nil && ir.Equal(open.Cond, test):
			open.Then = append(open.Then, s)
		default:
			open = &ir.If{At: ir.At{Pos: s.Position()}, Cond: test, Then: ir.Block{s}}
			body = append(body, open)
		}
	}
	l.Body = body
}

// save has each iteration of a loop take some variables from where the last tile left them. The first tile assigns them before it reads them.
func (r *rewriter) save(s save, saved *ir.Array) {
	slot := r.variable("slot", number(0))
	var before, after ir.Block
	for i, v := range s.vars {
		element := ir.Access{Array: saved, Index: []ir.Expr{add(slot, number(int64(i)))}}
		before = append(before, &ir.Assign{At: s.scope.At, Var: v, Value: &ir.Load{Access: element}})
		after = append(after, &ir.Store{At: s.scope.At, Access: ir.Access{Array: saved, Index: slices.Clone(element.Index)}, Value: v})
	}
	s.scope.Body = slices.Concat(before, s.scope.Body, after, ir.Block{&ir.Assign{At: s.scope.At, Var: slot, Value: add(slot, number(int64(len(s.vars))))}})
}

func (r *rewriter) cutLoops(nest ir.Block) {
	counters := analysis.Bindings{}
	for _, l := range r.loops {
		local := r.locals[l]
		if local == nil {
			continue
		}
		a, weight := l.axis, l.weights[0]
		first, end := poly.Variable(a.first).Times(weight), plus(poly.Variable(a.last), 1).Times(weight)
		context := r.context
		if l.parent != nil {
			context = context.And(l.parent.domain).And(inTile(l.parent, r.sizes.cut()))
		}
		var limits [2][]ir.Expr
		for side, forms := range [][]poly.Affine{append([]poly.Affine{first}, l.starts...), append([]poly.Affine{end}, l.ends...)} {
			var bounds []bound
			for _, form := range forms {
				bounds = append(bounds, bound{form.Minus(first).Times(signOf(side)), 1})
			}
			for _, b := range tightest(bounds, context) {
				limits[side] = append(limits[side], r.valueAt(b.form.Times(signOf(side)), l.parent))
			}
		}
		counter, edge := l.Counter, r.edges[a.first]
		counters[counter] = ir.Convert(analysis.Tidy(mul(add(mul(edge, number(weight)), local), number(l.direction()))), counter.Scalar)
		l.Body.MapExprs(func(e ir.Expr) ir.Expr { // a flattened loop keeps to one division for each digit
			if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Div && op.Args[0] == ir.Expr(counter) && weight > 1 {
				if by, _ := ir.IntValue(op.Args[1]); by > 0 && weight%by == 0 {
					return add(mul(edge, number(weight/by)), ir.Apply(opgraph.Div, local, op.Args[1]))
				}
			}
			return e
		})
		l.Counter, l.Start, l.Limit, l.Test = local, extreme(true, limits[below]...), extreme(false, limits[above]...), nil
		defer func() { l.Step = l.Stride() }() // inner loops still need its direction
	}
	counters.Apply(nest)
}
