// This file gives C's objects their variables and arrays, and turns the use of a place into loads and stores.
// It works on places and shapes, and translates no syntax.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// object is the storage of one C variable or literal: an IR variable or array for each leaf, by its fields.
type object struct {
	shape  *shape.Shape
	vars   map[string]*ir.Var
	arrays map[string]*ir.Array
	used   ir.Expr // if the arrays have a fixed capacity, how much of their first dimension the run has asked for
}

func newObject(s *shape.Shape) *object {
	return &object{shape: s, vars: map[string]*ir.Var{}, arrays: map[string]*ir.Array{}}
}

// pointerVar is a local pointer. It needs no offset if it is a parameter that stays as it is.
type pointerVar struct {
	*pointsTo
	offset, tag *ir.Var
}

// newPointer returns the place of a pointer variable.
func newPointer(plan *pointsTo, name string, pointee *shape.Shape) place {
	return place{shape: shape.PointerTo(pointee), variable: &pointerVar{plan, ir.NewVar(name+"_offset", opgraph.I32), ir.NewVar(name+"_target", opgraph.I32)}}
}

// memory holds the objects of one function.
type memory struct {
	emitter
	f            *ir.Func
	names        ir.Names // of arrays
	needsAddress map[cc.Node]bool
	locals       map[cc.Node]*object
	declare      func(root cc.Node) *object // makes one that is not among locals
	allocations  map[cc.Node]allocation
	tags         []target
	unbound      *diag.Error // the first use of a pointer that never points to an object

	isKernel    bool // this is the kernel's own code, and no callee that is expanded in it
	isExpansion bool
	callsItself bool
}

// object returns the storage of a declarator or a literal, and makes it at the first use.
func (m *memory) object(root cc.Node) *object {
	if m.locals[root] == nil {
		m.locals[root] = m.declare(root)
	}
	return m.locals[root]
}

// anonymous returns the place of an object that has no name.
func (m *memory) anonymous(o *object) place {
	key := &cc.Token{}
	m.locals[key] = o
	return wholeOf(key, o.shape)
}

func (m *memory) newLocal(root cc.Node, name string, s *shape.Shape) *object {
	checkStorable(root, s)
	d, _ := root.(*cc.Declarator)
	isStatic := d != nil && d.IsStatic()
	o, arrayName := newObject(s), m.names.Fresh(name)
	for _, leaf := range s.Leaves() {
		if len(leaf.Dims) == 0 && !isStatic && !m.needsAddress[root] {
			o.vars[leaf.Fields.String()] = &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}
			continue
		}
		for _, dim := range leaf.Dims {
			if dim.Len == nil || !m.isLaidOut(dim.Len) {
				refuseWithHint(root, "a local array of unknown length", "give it a length, or pass it in")
			}
		}
		a := &ir.Array{Name: leafName(arrayName, leaf), Elem: leaf.Elem, Dims: leaf.Dims, Members: leaf.Members, Automatic: !isStatic}
		o.arrays[leaf.Fields.String()], m.f.Locals = a, append(m.f.Locals, a)
	}
	return o
}

// read returns the value of a scalar place.
func (m *memory) read(p place) ir.Expr {
	if p.view != nil {
		return m.readView(p)
	}
	m.checkBounds(p)
	scalar := p.shape.Elem.Scalar
	loaded := p.choose(func(g target) ir.Expr {
		if g.root == nil {
			return nil
		}
		o := m.object(g.root)
		if v := o.vars[g.fields]; v != nil {
			return ir.Convert(v, scalar)
		}
		return ir.Convert(&ir.Load{Access: p.access(o.arrays[g.fields])}, scalar)
	})
	if loaded == nil {
		m.accessNothing(p)
		return ir.NewVar("unbound", scalar)
	}
	return loaded
}

// write stores in a scalar place a value of its type.
func (m *memory) write(p place, e ir.Expr) {
	if p.view != nil {
		m.writeView(p, e)
		return
	}
	m.checkBounds(p)
	var stores ir.Block
	for i, g := range slices.Backward(p.targets) {
		if g.root == nil {
			continue
		}
		var store ir.Stmt
		if o := m.object(g.root); o.vars[g.fields] != nil {
			store = &ir.Assign{At: m.at(), Var: o.vars[g.fields], Value: e}
		} else {
			a := o.arrays[g.fields]
			store = &ir.Store{At: m.at(), Access: p.access(a), Value: ir.Convert(e, a.Scalar)}
		}
		if stores != nil {
			store = &ir.If{At: m.at(), Cond: p.chosen[i], Then: ir.Block{store}, Else: stores}
		}
		stores = ir.Block{store}
	}
	if stores == nil {
		m.accessNothing(p)
	}
	m.block = append(m.block, stores...)
}

// accessNothing handles an access through a pointer that is never valid. A callee may rightly have one, behind a test for null.
func (m *memory) accessNothing(p place) {
	if len(p.targets) > 0 && m.isExpansion {
		m.emit(&ir.Trap{At: m.at(), Message: "this follows a null pointer"})
	} else {
		m.noteUnbound()
	}
}

func (m *memory) noteUnbound() {
	if m.unbound == nil {
		m.unbound = diag.Errorf(m.pos, "this uses a pointer that never points to an object").WithHint("assign it the address of an array or a variable first")
	}
}

// tagOf numbers the targets of a function. The null target is 0.
func (m *memory) tagOf(g target) ir.Expr {
	if g.root != nil && !slices.Contains(m.tags, g) {
		m.tags = append(m.tags, g)
	}
	return ir.Int(slices.Index(m.tags, g) + 1)
}

// pointee returns the place that a pointer variable points to now.
func (m *memory) pointee(p place) place {
	pointer := p.variable
	result := place{shape: p.shape.Inner, targets: pointer.targets}.at(ir.Int(0))
	if pointer.offset == nil {
		return result
	}
	result.targets = slices.DeleteFunc(slices.Clone(result.targets), m.isAllocatedLater)
	if len(result.targets) == 0 {
		m.noteUnbound()
	}
	if len(result.targets) > 1 {
		for _, g := range result.targets {
			result.chosen = append(result.chosen, ir.Apply(opgraph.Eq, pointer.tag, m.tagOf(g)))
		}
	}
	return result.atUnits(pointer.offset, pointer.unit)
}

func (m *memory) setPointer(at cc.Node, pointer *pointerVar, to place) {
	if pointer.offset == nil || len(union(pointer.targets, to.targets)) > len(pointer.targets) {
		refuseWithHint(at, "a pointer that is made in this way", "give it one type throughout, or use an index")
	}
	if len(pointer.targets) <= 1 || len(to.targets) == 0 {
		m.assign(pointer.offset, m.offsetIn(at, to, pointer.unit))
		return
	}
	tag := m.freeze(to.choose(m.tagOf))
	m.assign(pointer.offset, m.offsetIn(at, to, pointer.unit))
	m.assign(pointer.tag, tag)
}

// addresses returns two numbers that compare as two pointers do, and how far apart neighbouring objects are in them.
func (m *memory) addresses(at cc.Node, a, b place) (x, y, unit ir.Expr) {
	if len(a.targets) > 0 && len(b.targets) > 0 && (a.view != nil || b.view != nil || !a.shape.Alike(b.shape) && !slices.Equal(a.targets, b.targets)) {
		return m.viewAddresses(a, b)
	}
	if len(a.targets) == 0 || len(b.targets) == 0 || len(a.targets) == 1 && slices.Equal(a.targets, b.targets) {
		return a.offset(), b.offset(), ir.Int(1)
	}
	leaves := a.shape.Leaves()
	if len(leaves) == 0 {
		refuse(at, "comparing pointers to "+describe(a.shape))
	}
	address := func(p place) ir.Expr {
		origin := p.choose(func(g target) ir.Expr {
			if g.root == nil {
				return ir.Int(-1)
			}
			return &ir.Origin{Array: m.object(g.root).arrays[g.with(leaves[0].Fields...).fields]}
		})
		return ir.Apply(opgraph.Add, origin, ir.Apply(opgraph.Mul, p.offset(), leaves[0].Count()))
	}
	return address(a), address(b), leaves[0].Count()
}

// retype returns the place that a pointer points to after a conversion.
func (m *memory) retype(at cc.Node, p place, to *shape.Shape) place {
	if to.Kind == shape.Void {
		return p
	}
	p = m.typeAllocation(p, to)
	if !hasObject(p.targets) {
		p.shape = to
		return p
	}
	if p.view != nil || !p.shape.Innermost().Alike(to.Innermost()) {
		return m.viewOf(p, to)
	}
	count := func(s *shape.Shape) ir.Expr {
		var n ir.Expr = ir.Int(1)
		for ; s.Kind == shape.Array && s.Len != nil; s = s.Inner {
			n = ir.Apply(opgraph.Mul, n, s.Len)
		}
		return n
	}
	have, want, offset := count(p.shape), count(to), p.offset()
	switch {
	case ir.Equal(have, want) || ir.IsInt(offset, 0):
	case to.Kind != shape.Array:
		offset = ir.Apply(opgraph.Mul, offset, have)
	default:
		refuse(at, "converting a pointer into the middle of an array to a pointer to rows of another length")
	}
	p.shape = to
	return p.at(offset)
}

// copyObject assigns one struct to another, leaf by leaf.
func (m *memory) copyObject(to, from place) { m.copyElements(to, from, ir.Int(1)) }

// copyElements copies count objects that lie one after another.
func (m *memory) copyElements(to, from place, count ir.Expr) {
	to, from, count = m.freezePlace(to), m.freezePlace(from), m.freeze(count)
	sources := from.shape.Leaves()
	for i, leaf := range to.shape.Leaves() {
		m.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(index ir.Expr) {
			m.write(to.leaf(leaf, index), ir.Convert(m.read(from.leaf(sources[i], index)), leaf.Elem.Scalar))
		})
	}
}

// moveElements copies count objects to a place that may overlap them: backwards if it lies after them.
func (m *memory) moveElements(at cc.Node, to, from place, count ir.Expr) {
	to, from, count = m.freezePlace(to), m.freezePlace(from), m.freeze(count)
	if ir.IsInt(count, 1) && to.shape.Kind == shape.Scalar && (to.view != nil || from.view != nil) { // it is read before any of it is written
		m.copyElements(to, from, count)
		return
	}
	source, destination, _ := m.addresses(at, from, to)
	move := &ir.If{At: m.at(), Cond: ir.Apply(opgraph.Slt, source, destination)}
	move.Then = m.collect(func() {
		sources := from.shape.Leaves()
		for i, leaf := range to.shape.Leaves() {
			elements := ir.Apply(opgraph.Mul, count, leaf.Count())
			m.repeat(elements, func(done ir.Expr) {
				index := ir.Apply(opgraph.Sub, ir.Apply(opgraph.Sub, elements, ir.Int(1)), done)
				m.write(to.leaf(leaf, index), ir.Convert(m.read(from.leaf(sources[i], index)), leaf.Elem.Scalar))
			})
		}
	})
	forwards := m.collect(func() { m.copyElements(to, from, count) })
	if !m.isKernel || slices.ContainsFunc(to.targets, func(g target) bool { return slices.Contains(from.targets, g) }) {
		move.Else = forwards
		m.emit(move)
		return
	}
	// Only the kernel's caller can make these overlap, so its fast version needs no loop that runs backwards.
	done := &ir.Label{Name: "moved"}
	move.Then = append(move.Then, &ir.Break{At: m.at(), Label: done})
	m.emit(&ir.Scope{At: m.at(), Label: done, Body: append(ir.Block{&ir.Guard{At: m.at(), Body: ir.Block{move}}}, forwards...)})
}

// resultPlace returns variables that hold a function's result.
func (m *memory) resultPlace(at cc.Node, name string, s *shape.Shape) (place, []*ir.Var) {
	switch s.Kind {
	case shape.Pointer:
		refuseWithHint(at, "a kernel that returns a pointer", "return an index")
	case shape.Unsupported:
		refuseShape(at, s)
	}
	o := newObject(s)
	var vars []*ir.Var
	for _, leaf := range s.Leaves() {
		if len(leaf.Dims) > 0 {
			refuseWithHint(at, "returning a struct that holds an array", "pass a pointer to the result")
		}
		v := &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}
		o.vars[leaf.Fields.String()], vars = v, append(vars, v)
	}
	return m.anonymous(o), vars
}
