// This file gives C's objects their variables and arrays, and turns the use of a place into loads and stores.
// It works on places and shapes, and translates no syntax.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// object is the storage of one C variable or literal: an IR variable or array for each leaf, by its fields.
type object struct {
	shape    *shape.Shape
	vars     map[string]*ir.Var
	arrays   map[string]*ir.Array
	cells    map[string]*cell // for each leaf that holds pointers; nil if no code uses them
	used     ir.Expr          // if the arrays have a fixed capacity, how much of their first dimension the run has asked for
	pool     *pool
	isFramed bool // it has a row for each depth of a recursion
}

// newObject returns an object with its cells, and the leaves that need storage. Those leave out the pointers that no code uses.
func (s *storage) newObject(root cc.Node, of *shape.Shape) (*object, []shape.Leaf) {
	o := &object{shape: of, vars: map[string]*ir.Var{}, arrays: map[string]*ir.Array{}, cells: map[string]*cell{}}
	return o, slices.DeleteFunc(of.Leaves(), func(leaf shape.Leaf) bool {
		if leaf.Pointer == nil {
			return false
		}
		fields := leaf.Fields.String()
		c := s.cells[target{root, fields}]
		if o.cells[fields] = nil; c != nil {
			o.cells[fields] = &cell{pointsTo: c}
		}
		return c == nil
	})
}

// memory holds the objects of one function.
type memory struct {
	emitter
	f           *ir.Func
	names       ir.Names // of arrays
	storage     *storage
	locals      map[cc.Node]*object
	declare     func(root cc.Node) *object // makes one that is not among locals
	allocations map[cc.Node]allocation
	tags        []target
	packed      map[ir.Expr]halves  // the words that have been made of a tag and an offset
	flags       map[cc.Node]*ir.Var // that say whether a pointer parameter of the kernel is given, and so not null
	padding     map[cc.Node]*lostPadding
	frames      map[*recursion]int // how deep each can go
	onEntry     ir.Block
	unbound     *diag.Error // the first use of a pointer that never points to an object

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
	isStatic := d != nil && d.IsStatic() || m.storage.homes[root] != nil
	o, leaves := m.storage.newObject(root, s)
	arrayName := name
	leaves = slices.DeleteFunc(leaves, func(leaf shape.Leaf) bool {
		fields := leaf.Fields.String()
		if c := o.cells[fields]; c != nil && m.storage.isInVariables(c.pointsTo) {
			c.split(leafName(name, leaf))
		} else if len(leaf.Dims) == 0 && !isStatic && !m.storage.inMemory[syntaxOf(root)] {
			o.vars[fields] = &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}
		} else {
			return false
		}
		return true
	})
	if len(leaves) > 0 || s.Kind != shape.Pointer {
		arrayName = m.names.Fresh(name)
	}
	var frames []ir.Dim
	if len(leaves) > 0 {
		frames = m.addFrames(root, o)
	}
	for _, leaf := range leaves {
		for _, dim := range leaf.Dims {
			if dim.Len == nil || !m.isLaidOut(dim.Len) {
				refuseWithHint(root, "a local array of unknown length", "give it a length, or pass it in")
			}
		}
		a := &ir.Array{Name: leafName(arrayName, leaf), Elem: leaf.Elem, Dims: slices.Concat(frames, leaf.Dims), Members: leaf.Members, Automatic: !isStatic}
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
		if c, isPointer := o.cells[g.fields]; isPointer && c.isKnown() {
			return m.wordIn(c)
		} else if v := o.vars[g.fields]; v != nil {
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
	if !hasObject(p.targets) {
		m.accessNothing(p)
	}
	var stores ir.Block
	isLast := true
	for i, g := range slices.Backward(p.targets) {
		if g.root == nil {
			continue
		}
		own := m.collect(func() { m.writeTarget(p, g, e) })
		if !isLast {
			own = ir.Block{&ir.If{At: m.at(), Cond: p.chosen[i], Then: own, Else: stores}}
		}
		stores, isLast = own, false
	}
	m.block = append(m.block, stores...)
}

func (m *memory) writeTarget(p place, g target, e ir.Expr) {
	o := m.object(g.root)
	c, isPointer := o.cells[g.fields]
	switch {
	case isPointer && c == nil:
		return
	case isPointer && c.isSplit:
		m.writeSplit(c, e)
		return
	case isPointer:
		e = m.forCaller(c, e)
	}
	if v := o.vars[g.fields]; v != nil {
		m.assign(v, e)
		return
	}
	a := o.arrays[g.fields]
	if a.ReadOnly && a.Init != nil && !a.Pointer {
		m.emit(&ir.Trap{At: m.at(), Message: "this writes to a string literal or a constant"})
		return
	}
	m.emit(&ir.Store{At: m.at(), Access: p.access(a), Value: ir.Convert(e, a.Scalar)})
}

// accessNothing handles an access through a pointer that is never valid. A callee may rightly have one, behind a test for null.
func (m *memory) accessNothing(p place) {
	if len(p.targets) > 0 && m.isExpansion || m.storage.usesMemory {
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

// addresses returns two numbers that compare as two pointers do, and how far apart neighbouring objects are in them.
func (m *memory) addresses(at cc.Node, a, b place) (x, y, unit ir.Expr) {
	if len(a.targets) > 0 && len(b.targets) > 0 && (a.view != nil || b.view != nil || !a.shape.Alike(b.shape) && !slices.Equal(a.targets, b.targets) || m.spanMembers(union(a.targets, b.targets))) {
		return m.viewAddresses(a, b)
	}
	if len(a.targets) == 0 || len(b.targets) == 0 || len(a.targets) == 1 && slices.Equal(a.targets, b.targets) {
		return a.offset(), b.offset(), ir.Int(1)
	}
	leaves := a.shape.Leaves()
	if len(leaves) == 0 {
		refuse(at, "comparing pointers to "+describe(a.shape))
	}
	leaf := leaves[max(slices.IndexFunc(leaves, func(l shape.Leaf) bool { return l.Pointer == nil }), 0)]
	all := union(a.targets, b.targets)
	hasNull := slices.Contains(all, target{})
	address := func(p place) ir.Expr {
		origin := p.choose(func(g target) ir.Expr {
			_, isInput := g.root.(*input)
			switch null := ir.Int(-1); {
			case g.root == nil:
				return null
			case hasNull && len(all) == 2 && m.storage.usesMemory: // the one object needs no address
				return ir.Select(m.isPresent(g), ir.Int(0), null)
			case hasNull || isInput:
				return ir.Select(m.isPresent(g), m.origin(g, leaf), null)
			}
			return m.origin(g, leaf)
		})
		return ir.Apply(opgraph.Add, origin, ir.Apply(opgraph.Mul, p.offset(), leaf.Count()))
	}
	return address(a), address(b), leaf.Count()
}

// spanMembers reports whether the distance between pointers into some targets may take in other members, which their offsets do not count.
// The array members of an array of structs are left out, since the end of one has the offset of the next one's start.
func (m *memory) spanMembers(targets []target) bool {
	spans := false
	for i, g := range targets {
		if g.root == nil || g.fields == "" {
			continue
		}
		isLone := m.spanOf(g).fields != g.fields
		if !isLone && (m.object(g.root).shape.Kind == shape.Array || len(fieldpath.Of(g.fields)) > 1) {
			return false
		}
		spans = spans || isLone || slices.ContainsFunc(targets[:i], func(other target) bool { return other.root == g.root })
	}
	return spans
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
		const problem = "converting a pointer into the middle of a row to a pointer to rows"
		offset = m.freeze(ir.Apply(opgraph.Mul, offset, have))
		rest := ir.Apply(opgraph.Rem, offset, want)
		if isConstant(rest) && !ir.IsInt(rest, 0) {
			refuseWithHint(at, problem, "compute the subscript")
		}
		if !isConstant(rest) {
			m.emit(m.trapIf(rest, problem+" is not supported; compute the subscript"))
		}
		offset = ir.Apply(opgraph.Div, offset, want)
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

// variablesFor returns a place made of variables, through which a call passes an argument or a result. Its cells are those of root.
func (m *memory) variablesFor(at, root cc.Node, name string, s *shape.Shape) (place, []*ir.Var) {
	if s.Kind == shape.Unsupported {
		refuseShape(at, s)
	}
	o, leaves := m.storage.newObject(root, s)
	var vars []*ir.Var
	for _, leaf := range leaves {
		if len(leaf.Dims) > 0 {
			refuseWithHint(at, "returning a struct that holds an array from the kernel, a recursion or a stored module", "only numbers pass there; pass a pointer to the result")
		}
		if c := o.cells[leaf.Fields.String()]; c != nil && !m.storage.isVisible(root) {
			vars = append(vars, c.split(leafName(name, leaf))...)
			continue
		}
		v := &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem, Overlays: leaf.Overlays()}
		o.vars[leaf.Fields.String()], vars = v, append(vars, v)
	}
	return m.anonymous(o), vars
}
