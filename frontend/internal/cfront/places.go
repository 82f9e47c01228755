// A place is a part of an object: the fields chosen so far and the subscripts applied so far.
// The fields pick the leaf's array and the subscripts its element, so a pointer is just a place with
// one flattened subscript. A pointer that may point into several objects also has a tag that says which.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// target is an object and a path of fields in it. The zero target is what a null pointer points to.
type target struct {
	root   cc.Node
	fields string
}

func (g target) with(fields ...string) target {
	if g.root == nil {
		return g
	}
	return target{g.root, strings.Trim(fieldpath.Path{g.fields}.Join(fields...).String(), ".")}
}

type place struct {
	shape      *shape.Shape
	targets    []target
	chosen     []ir.Expr // where there are several targets, a condition for each
	subscripts []ir.Expr
	extents    []ir.Expr   // one for each subscript
	variable   *pointerVar // set instead of all the above but shape, if the place is a pointer variable
}

// pointerVar is a local pointer. It needs no offset if it is a parameter that stays as it is.
type pointerVar struct {
	key         cc.Node // in findings
	offset, tag *ir.Var
}

func wholeOf(root cc.Node, s *shape.Shape) place {
	return place{shape: s, targets: []target{{root: root}}}
}

func (p place) member(field shape.Field) place {
	p.shape, p.targets = field.Shape, slices.Clone(p.targets)
	for i := range p.targets {
		p.targets[i] = p.targets[i].with(field.Name)
	}
	return p
}

// element subscripts a place that is an array.
func (p place) element(index ir.Expr) place {
	p.subscripts, p.extents = append(slices.Clip(p.subscripts), index), append(slices.Clip(p.extents), p.shape.Len)
	p.shape = p.shape.Inner
	return p
}

// advanced moves a place along its last dimension.
func (p place) advanced(code opgraph.Opcode, distance ir.Expr) place {
	last := len(p.subscripts) - 1
	p.subscripts = slices.Clone(p.subscripts)
	if code == opgraph.Add && ir.IsInt(p.subscripts[last], 0) {
		p.subscripts[last] = distance
	} else {
		p.subscripts[last] = ir.Apply(code, ir.Convert(p.subscripts[last], opgraph.I32), ir.Convert(distance, opgraph.I32))
	}
	return p
}

// offset returns how many objects of the place's type precede it in its arrays.
func (p place) offset() ir.Expr {
	var offset ir.Expr = ir.Int(0)
	for i, subscript := range p.subscripts {
		if !ir.IsInt(offset, 0) {
			offset = ir.Apply(opgraph.Mul, offset, p.extents[i])
		}
		offset = ir.Apply(opgraph.Add, offset, ir.Convert(subscript, opgraph.I32))
	}
	return offset
}

func (p place) at(offset ir.Expr) place {
	p.subscripts, p.extents = []ir.Expr{offset}, []ir.Expr{nil}
	return p
}

func (p place) flattened() place { return p.at(p.offset()) }

// leaf returns the index-th scalar of one of the place's leaves, counting on into the objects that follow it.
func (p place) leaf(leaf shape.Leaf, index ir.Expr) place {
	for _, name := range leaf.Fields {
		p = p.member(shape.Field{Name: name})
	}
	p.shape = &shape.Shape{Kind: shape.Scalar, Elem: leaf.Elem}
	if len(leaf.Dims) == 0 && ir.IsInt(index, 0) {
		return p
	}
	if offset := p.offset(); !ir.IsInt(offset, 0) {
		index = ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, offset, leaf.Count()), index)
	}
	return p.at(index)
}

// access keeps the subscripts apart if they are those of the array's declaration.
func (p place) access(a *ir.Array) ir.Access {
	asDeclared := len(p.subscripts) == len(a.Dims)
	for i := 1; asDeclared && i < len(a.Dims); i++ {
		asDeclared = ir.Equal(p.extents[i], a.Dims[i].Len)
	}
	switch offset := p.offset(); {
	case asDeclared:
		return ir.Access{Array: a, Index: slices.Clone(p.subscripts)}
	case len(a.Dims) == 0 && ir.IsInt(offset, 0):
		return ir.Access{Array: a}
	default:
		return ir.Access{Array: a, Index: []ir.Expr{offset}}
	}
}

func (t *translator) freezePlace(p place) place {
	p.subscripts, p.chosen = slices.Clone(p.subscripts), slices.Clone(p.chosen)
	for _, exprs := range [][]ir.Expr{p.subscripts, p.chosen} {
		for i := range exprs {
			exprs[i] = t.freeze(exprs[i])
		}
	}
	return p
}

// choose returns the value that pick gives for the target that p has at run time. It skips those for which that is nil.
func (p place) choose(pick func(target) ir.Expr) ir.Expr {
	var result ir.Expr
	for i, g := range slices.Backward(p.targets) {
		switch picked := pick(g); {
		case picked == nil:
		case result == nil:
			result = picked
		default:
			result = ir.Select(p.chosen[i], picked, result)
		}
	}
	return result
}

// read returns the value of a scalar place.
func (t *translator) read(p place) ir.Expr {
	scalar := p.shape.Elem.Scalar
	loaded := p.choose(func(g target) ir.Expr {
		if g.root == nil {
			return nil
		}
		o := t.object(g.root)
		if v := o.vars[g.fields]; v != nil {
			if d, named := g.root.(*cc.Declarator); named && t.extentOf != noExtentKind {
				return ir.Convert(t.extentVariable(d, d, v), scalar)
			}
			return ir.Convert(v, scalar)
		}
		return ir.Convert(&ir.Load{Access: p.access(o.arrays[g.fields])}, scalar)
	})
	if loaded == nil {
		t.accessNothing(p)
		return ir.NewVar("unbound", scalar)
	}
	return loaded
}

// write stores in a scalar place a value of its type.
func (t *translator) write(p place, e ir.Expr) {
	var stores ir.Block
	for i, g := range slices.Backward(p.targets) {
		if g.root == nil {
			continue
		}
		var store ir.Stmt
		if o := t.object(g.root); o.vars[g.fields] != nil {
			store = &ir.Assign{At: t.at(), Var: o.vars[g.fields], Value: e}
		} else {
			a := o.arrays[g.fields]
			store = &ir.Store{At: t.at(), Access: p.access(a), Value: ir.Convert(e, a.Scalar)}
		}
		if stores != nil {
			store = &ir.If{At: t.at(), Cond: p.chosen[i], Then: ir.Block{store}, Else: stores}
		}
		stores = ir.Block{store}
	}
	if stores == nil {
		t.accessNothing(p)
	}
	t.block = append(t.block, stores...)
}

// accessNothing handles an access through a pointer that is never valid. A callee may rightly have one, behind a test for null.
func (t *translator) accessNothing(p place) {
	if len(p.targets) > 0 && t.returnTo != nil {
		t.emit(&ir.Trap{At: t.at(), Message: "this follows a null pointer"})
	} else {
		t.noteUnbound()
	}
}

func (t *translator) noteUnbound() {
	if t.unbound == nil {
		t.unbound = diag.Errorf(t.pos, "this uses a pointer that never points to an object").WithHint("assign it the address of an array or a variable first")
	}
}

// variable returns the place that a name means.
func (t *translator) variable(at cc.Node, d *cc.Declarator) place {
	if d.Type().Kind() == cc.Function {
		refuse(at, "a function pointer")
	}
	if t.pointers[d] == nil && d.Type().Kind() == cc.Ptr && !isGlobal(d) {
		pointee := shapeOf(d.Type(), t.extent(localExtent)).Inner
		checkStorable(d, pointee)
		t.locals[pointeeKey{d}] = newObject(pointee)
		t.pointers[d] = t.newPointer(d, d.Name())
	}
	if pointer := t.pointers[d]; pointer != nil {
		return place{shape: shape.PointerTo(t.locals[pointeeKey{d}].shape), variable: pointer}
	}
	return wholeOf(d, t.object(d).shape)
}

// pointeeKey stands for the type that a pointer variable points to.
type pointeeKey struct{ *cc.Declarator }

// pointerParameter declares a pointer that starts at the first element of the incoming arrays.
func (t *translator) pointerParameter(d *cc.Declarator, s *shape.Shape, incoming *object) {
	t.locals[d], t.locals[pointeeKey{d}] = incoming, newObject(s.Inner)
	t.pointers[d] = &pointerVar{key: d}
	if t.targets[d] == nil {
		t.targets[d] = []target{{root: d}}
	}
	if t.moved[d] {
		t.pointers[d] = t.newPointer(d, d.Name())
		t.setPointer(t.pointers[d], wholeOf(d, s.Inner).flattened())
	}
}

// tagOf numbers the targets of a function. The null target is 0.
func (t *translator) tagOf(g target) ir.Expr {
	if g.root != nil && !slices.Contains(t.tags, g) {
		t.tags = append(t.tags, g)
	}
	return ir.Int(slices.Index(t.tags, g) + 1)
}

// pointee returns the place that a pointer variable points to now.
func (t *translator) pointee(p place) place {
	pointer := p.variable
	result := place{shape: p.shape.Inner, targets: t.targets[pointer.key]}.at(ir.Int(0))
	if pointer.offset == nil {
		return result
	}
	if result.targets = slices.DeleteFunc(slices.Clone(result.targets), t.isAllocatedLater); len(result.targets) == 0 {
		t.noteUnbound()
	}
	if len(result.targets) > 1 {
		for _, g := range result.targets {
			result.chosen = append(result.chosen, ir.Apply(opgraph.Eq, pointer.tag, t.tagOf(g)))
		}
	}
	return result.at(pointer.offset)
}

func (t *translator) setPointer(pointer *pointerVar, to place) {
	d := pointer.key
	if pointer.offset == nil {
		t.mark(&t.moved, d)
		return
	}
	for _, g := range to.targets {
		if !slices.Contains(t.targets[d], g) {
			t.targets[d], t.grew = append(t.targets[d], g), true
		}
	}
	if len(t.targets[d]) <= 1 || len(to.targets) == 0 {
		t.assign(pointer.offset, to.offset())
		return
	}
	tag := t.freeze(to.choose(t.tagOf))
	t.assign(pointer.offset, to.offset())
	t.assign(pointer.tag, tag)
}

// isNotNull returns the truth of a pointer.
func (t *translator) isNotNull(p place) ir.Expr {
	switch null := slices.Index(p.targets, target{}); {
	case null < 0:
		return ir.Int(1)
	case len(p.targets) == 1:
		return ir.Int(0)
	default:
		return ir.Not(p.chosen[null])
	}
}

// positions is addresses for a comparison that the source makes. It refuses one that only makes sense if two of the kernel's parameters overlap.
func (t *translator) positions(at cc.Node, a, b place, ordered bool) (x, y, unit ir.Expr) {
	related := len(a.targets) == 0 || len(b.targets) == 0 || slices.ContainsFunc(a.targets, func(g target) bool { return slices.Contains(b.targets, g) })
	const hint = "pass a length in place of the second pointer"
	if ordered && !related && t.isKernel {
		refuseWithHint(at, "ordering or subtracting pointers into different arrays", hint)
	}
	if !related && t.isKernel && t.continueTo != nil && len(a.targets)+len(b.targets) == 2 && !ir.Equal(a.offset(), b.offset()) {
		refuseWithHint(at, "walking a pointer until it meets one into a different array", hint)
	}
	return t.addresses(at, a, b)
}

// addresses returns two numbers that compare as two pointers do, and how far apart neighbouring objects are in them.
func (t *translator) addresses(at cc.Node, a, b place) (x, y, unit ir.Expr) {
	if len(a.targets) == 0 || len(b.targets) == 0 || len(a.targets) == 1 && slices.Equal(a.targets, b.targets) {
		return a.offset(), b.offset(), ir.Int(1)
	}
	leaves := a.shape.Leaves()
	if len(leaves) == 0 || !a.shape.Alike(b.shape) {
		refuse(at, "comparing pointers to different types")
	}
	address := func(p place) ir.Expr {
		origin := p.choose(func(g target) ir.Expr {
			if g.root == nil {
				return ir.Int(-1)
			}
			return &ir.Origin{Array: t.object(g.root).arrays[g.with(leaves[0].Fields...).fields]}
		})
		return ir.Apply(opgraph.Add, origin, ir.Apply(opgraph.Mul, p.offset(), leaves[0].Count()))
	}
	return address(a), address(b), leaves[0].Count()
}

// retype returns the place that a pointer points to after a conversion.
func (t *translator) retype(at cc.Node, p place, to *shape.Shape) place {
	if to.Kind == shape.Void {
		return p
	}
	p = t.typeAllocation(p, to)
	if isNull := !slices.ContainsFunc(p.targets, func(g target) bool { return g.root != nil }); isNull {
		p.shape = to
		return p
	}
	if !p.shape.Innermost().Alike(to.Innermost()) {
		refuseWithHint(at, "reading "+describe(p.shape)+" through a pointer to "+describe(to), "memory is typed: convert the values, or use shifts and masks")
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
