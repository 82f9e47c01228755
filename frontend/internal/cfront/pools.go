// This file translates an allocation that may run more than once. Its call has a pool of a fixed size, which it fills from the start.
// Freeing the newest piece gives its room back, so a loop that frees what it allocates can run for any time.

package cfront

import (
	"cmp"
	"fmt"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"

	"modernc.org/cc/v4"
)

// A pool has room for capacity items, or for as many as fit in poolElements, but at least for fewestItems.
const (
	poolElements = 1 << 19
	fewestItems  = 16
)

// settleLasting makes a pool of each allocation that may outlive a call of the kernel, which may be called again.
func (s *storage) settleLasting() {
	if s.activations[0].function.Declarator.Name() == "main" {
		return
	}
	for _, c := range s.ordered {
		d, isNamed := c.at.root.(*cc.Declarator)
		holder, _ := c.at.root.(*instance)
		if lasts := isNamed && d.IsStatic() || s.homes[c.at.root] != nil || holder != nil && holder.lasts; !lasts {
			continue
		}
		for _, g := range c.targets {
			if site, _ := g.root.(*instance); isAllocation(g) && !site.lasts {
				site.lasts, site.isPool, s.grew = true, true, true
			}
		}
	}
}

func (m *memory) newPool(site *instance) *object {
	item := m.storage.itemShape(site, voidShape)
	room := min(max(poolElements/elementsIn(item), fewestItems), capacity)
	o := m.newLocal(site, "heap", shape.ArrayOf(item, ir.Int(room)))
	for _, a := range o.arrays {
		a.Automatic, a.Lasts = !site.lasts, site.lasts
	}
	counter := func(name string, dims ...ir.Dim) *ir.Array {
		a := &ir.Array{Name: m.names.Fresh(name), Elem: ir.Elem{Scalar: opgraph.I32}, Dims: dims, Automatic: !site.lasts, Lasts: site.lasts}
		if m.f.Locals = append(m.f.Locals, a); dims == nil && !site.lasts {
			m.onEntry = append(m.onEntry, &ir.Store{At: ir.At{Pos: m.f.Pos}, Access: ir.Access{Array: a}, Value: ir.Int(0)})
		}
		return a
	}
	o.pool = &pool{bounds: counter("heap_bounds", ir.Dim{Len: ir.Int(2 * room)}), room: room, top: counter("heap_top"), pieces: counter("heap_pieces"), last: counter("heap_last")}
	return o
}

// elementsIn returns how many scalars a type of a constant size has, and at least 1.
func elementsIn(s *shape.Shape) int {
	var elements int64
	for _, leaf := range s.Leaves() {
		count, _ := ir.IntValue(leaf.Count())
		elements += count
	}
	return int(max(elements, 1))
}

func loadOf(a *ir.Array) ir.Expr { return &ir.Load{Access: ir.Access{Array: a}} }

func (m *memory) set(a *ir.Array, e ir.Expr, index ...ir.Expr) {
	m.emit(&ir.Store{At: m.at(), Access: ir.Access{Array: a, Index: index}, Value: e})
}

// allocatePiece returns the start of a new piece of a pool. Each takes at least one item, so that no two have one address.
func (m *memory) allocatePiece(site *instance, bytes ir.Expr, isZeroed bool) place {
	o := m.object(site)
	pool, item := o.pool, o.shape.Inner
	wanted := m.freeze(m.itemsIn(site, bytes, ir.Number(opgraph.U64, max(item.Bytes, 1))))
	start, piece := m.freeze(loadOf(pool.top)), m.freeze(loadOf(pool.pieces))
	taken := ir.Apply(opgraph.Umax, wanted, ir.Number(opgraph.U64, 1))
	m.check(ir.Apply(opgraph.Ult, ir.Convert(ir.Apply(opgraph.Sub, ir.Int(pool.room), start), opgraph.U64), taken),
		fmt.Sprintf("the allocations of this call have room for %d elements in all; free the newest before the next, or declare an array", pool.room))
	count, first := ir.Convert(wanted, opgraph.I32), ir.Apply(opgraph.Mul, piece, ir.Int(2))
	m.emit(&ir.Guard{At: m.at(), Body: m.collect(func() {
		m.set(pool.bounds, start, first)
		m.set(pool.bounds, ir.Apply(opgraph.Add, start, count), ir.Apply(opgraph.Add, first, ir.Int(1)))
	})})
	m.set(pool.last, start)
	m.set(pool.top, ir.Apply(opgraph.Add, start, ir.Convert(taken, opgraph.I32)))
	m.set(pool.pieces, ir.Apply(opgraph.Add, piece, ir.Int(1)))
	p := wholeOf(site, item)
	p = m.tagged(p, ir.Apply(opgraph.Or, ir.Apply(opgraph.Shl, piece, ir.Int(ir.TargetBits)), m.tagOf(p.targets[0]))).at(start)
	if isZeroed {
		m.clear(p, count)
	}
	return p
}

// reallocate returns a new piece that starts with what an old allocation holds. If that is the pool's newest piece, it grows in place.
// Only guards know where a piece ends, so the copy may go on into the old pool, and fill what C leaves open.
func (m *memory) reallocate(at cc.Node, site *instance, old place, bytes ir.Expr) place {
	bytes = m.freeze(bytes)
	m.release(old)
	p := m.allocatePiece(site, bytes, false)
	for i, g := range old.targets {
		if !isAllocation(g) || g.fields != "" {
			continue
		}
		o, from := m.object(g.root), old
		from.targets, from.chosen, from.tag = []target{g}, nil, nil
		size := func(items ir.Expr) ir.Expr {
			return ir.Apply(opgraph.Mul, ir.Convert(items, opgraph.U64), o.shape.Inner.Size())
		}
		held := ir.Apply(opgraph.Sub, size(cmp.Or(o.used, o.shape.Len)), ir.Convert(m.offsetIn(at, m.viewOf(from, byteShape), 1), opgraph.U64))
		count := ir.Apply(opgraph.Umin, ir.Apply(opgraph.Div, held, p.shape.Size()), m.itemsIn(site, bytes, p.shape.Size()))
		var isChosen ir.Expr
		if len(old.targets) > 1 {
			isChosen = old.chosen[i]
		}
		m.onlyIf(isChosen, func() { m.copyElements(p, m.retype(at, from, p.shape), ir.Convert(count, opgraph.I32)) })
	}
	return p
}

// release frees what a pointer points to, if that is the newest piece of a pool.
func (m *memory) release(p place) {
	for i, g := range p.targets {
		if !isPool(g) || !isAllocation(g) || g.fields != "" {
			continue
		}
		o := m.object(g.root)
		start := p.innermostOffset()
		if p.view != nil {
			start = ir.Apply(opgraph.Div, p.position().in(1), ir.Int(int(max(o.shape.Inner.Bytes, 1))))
		}
		start = m.freeze(start)
		isNewest := ir.Apply(opgraph.Eq, start, loadOf(o.pool.last))
		if len(p.targets) > 1 {
			isNewest = ir.Apply(opgraph.And, p.chosen[i], isNewest)
		}
		m.emit(&ir.If{At: m.at(), Cond: isNewest, Then: m.collect(func() {
			m.set(o.pool.top, start)
			m.set(o.pool.pieces, ir.Apply(opgraph.Sub, loadOf(o.pool.pieces), ir.Int(1)))
			m.set(o.pool.last, ir.Int(-1))
		})})
	}
}

// clear sets a number of objects to zero.
func (m *memory) clear(p place, count ir.Expr) {
	for _, leaf := range p.shape.Leaves() {
		m.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(i ir.Expr) { m.write(p.leaf(leaf, i), ir.Number(leaf.Elem.Scalar, 0)) })
	}
}
