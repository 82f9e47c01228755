// This file is the lengths of arrays. Memory is laid out before the run, so a local array whose length only the run knows gets a fixed capacity,
// and each access to it a test against that length.

package cfront

import (
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// capacity is the number of elements behind an allocation or a local array of a computed length.
const capacity = 1 << 16

// declareComputed makes the object of a variable-length array, if a length is not known before the run.
func (t *translator) declareComputed(d *cc.Declarator) {
	if _, isArray := d.Type().Undecay().(*cc.ArrayType); !isArray || d.IsTypename() {
		return
	}
	computed, isCut := false, ir.Expr(ir.Int(0))
	refusal := t.guard(func() {
		shapeOf(d.Type(), func(n cc.ExpressionNode) ir.Expr {
			length := t.extent(localExtent)(n)
			computed = computed || !t.isLaidOut(length)
			if length.Type().Bits() > 32 { // the layout takes its low half
				isCut = ir.Apply(opgraph.Or, isCut, ir.Apply(opgraph.Ult, ir.Number(opgraph.U64, ir.MaxElements), ir.Convert(length, opgraph.U64)))
			}
			return length
		})
	})
	defer func(pos diag.Pos) { t.pos = pos }(t.pos)
	t.pos = t.position(d)
	if refusal == nil && !computed {
		t.check(isCut, fmt.Sprintf("the length of %s is negative, or passes %s", d.Name(), ir.SizeLimit))
		return
	}
	s := shapeOf(d.Type(), func(n cc.ExpressionNode) ir.Expr {
		if !slices.Contains(descendants[cc.ExpressionNode](d), n) { // a typedef's, which has fixed it
			return t.extent(localExtent)(n)
		}
		length := t.integer(n)
		if length.Type().Bits() > 32 { // its low half alone could pass the test below
			length = ir.Apply(opgraph.Umin, ir.Convert(length, opgraph.U64), ir.Number(opgraph.U64, capacity+1))
		}
		return t.freeze(ir.Convert(length, opgraph.I32))
	})
	tooLarge := fmt.Sprintf("the length of %s is negative, or more than the %d elements of an array of a computed length; write it with constants and the kernel's parameters", d.Name(), capacity)
	var count, used ir.Expr = ir.Number(opgraph.U64, 1), ir.Int(1)
	for array := s; array.Kind == shape.Array && array.Len != nil; array = array.Inner {
		count, used = ir.Apply(opgraph.Mul, count, ir.Convert(array.Len, opgraph.U64)), ir.Apply(opgraph.Mul, used, array.Len)
		t.emit(t.trapIf(ir.Apply(opgraph.Ult, ir.Number(opgraph.U64, capacity), count), tooLarge))
	}
	if t.plan.recursion != nil {
		refuseWithHint(d, "an array of a computed length in a recursion that keeps or returns pointers", "give it a constant length, or use malloc")
	}
	root := t.plan.rootOf(d)
	t.locals[root] = t.newLocal(root, d.Name(), shape.ArrayOf(s.Innermost(), ir.Int(capacity)))
	t.locals[root].shape, t.locals[root].used = s, used
}

// fixLengths evaluates the lengths that are written in a typedef, a pointer's declarator or a type's name, unless they are made of constants and parameters.
// The type keeps them, whatever becomes of their variables.
func (t *translator) fixLengths(written cc.Node, ct cc.Type) {
	if t.extentOf != noExtentKind {
		return
	}
	for inner, hasElements := ct.Undecay().(interface{ Elem() cc.Type }); hasElements; inner, hasElements = inner.Elem().(interface{ Elem() cc.Type }) {
		array, isArray := inner.(*cc.ArrayType)
		if !isArray || !array.IsVLA() || !slices.Contains(descendants[cc.ExpressionNode](written), array.SizeExpression()) {
			continue
		}
		n := array.SizeExpression()
		delete(t.lengths, n)
		if t.guard(func() { t.extent(localExtent)(n) }) != nil {
			length := t.freeze(t.integer(n))
			isTooLong := ir.Apply(opgraph.Ult, ir.Number(length.Type(), ir.MaxElements), length)
			t.check(isTooLong, fmt.Sprintf("the length of an array is negative, or more than the limit of %d elements", ir.MaxElements))
			t.lengths[n] = length
		}
	}
}

// typeNamed returns the shape of a type's name in a cast or in sizeof.
func (t *translator) typeNamed(n *cc.TypeName) *shape.Shape {
	t.refuseEffectsInTypes(n)
	t.fixLengths(n, n.Type())
	return shapeOf(n.Type(), t.extent(localExtent))
}

// extent returns a function that translates the length of a variable-length array.
func (t *translator) extent(kind extentKind) func(cc.ExpressionNode) ir.Expr {
	return func(n cc.ExpressionNode) ir.Expr {
		if length, isFixed := t.lengths[n]; isFixed {
			return length
		}
		defer func(outer extentKind) { t.extentOf = outer }(t.extentOf)
		t.extentOf = kind
		var length ir.Expr
		if effects := t.collect(func() { length = t.integer(n) }); len(effects) > 0 || ir.ReadsMemory(length) {
			refuseWithHint(n, "an array length with a side effect or a load, in a parameter or in typeof,", "a parameter is laid out before the call; give the length a parameter of its own")
		}
		return length
	}
}

// extentVariable returns v, which a name or a field of d in an array's length means, if it is a parameter that keeps its value.
func (t *translator) extentVariable(at cc.Node, d *cc.Declarator, v *ir.Var) ir.Expr {
	changes := t.plan.assigned[d] || t.plan.inMemory[d]
	isParameter := v != nil && (v == t.arguments[d] || slices.ContainsFunc(t.f.Params, func(p ir.Param) bool { return p.Var == v }))
	if !isParameter || changes && t.extentOf == localExtent {
		refuseWithHint(at, "an array length that depends on "+d.Name(), "write it with constants and with parameters that the function does not assign")
	}
	return v
}

// allocation is a call of malloc or calloc. One that runs at most once becomes a local array.
type allocation struct {
	bytes    ir.Expr
	zeroed   bool
	computed bool // only the run knows bytes
}

func (t *translator) allocate(n *cc.PostfixExpression, name string) value {
	if count := map[string]int{"malloc": 1, "calloc": 2, "realloc": 2}[name]; len(arguments(n)) != count {
		fail(n, "%s takes %d arguments, not %d", name, count, len(arguments(n)))
	}
	product := func(factor func(cc.ExpressionNode) ir.Expr) ir.Expr {
		bytes := factor(arguments(n)[0])
		for _, arg := range arguments(n)[1:] {
			bytes = ir.Apply(opgraph.Mul, bytes, factor(arg))
		}
		return bytes
	}
	inRun := func(arg cc.ExpressionNode) ir.Expr { return ir.Convert(t.integer(arg), opgraph.U64) }
	made, site := allocation{zeroed: name == "calloc"}, t.plan.allocation(n)
	if name == "realloc" {
		old := t.freezePlace(t.cast(n, t.value(arguments(n)[0]), shape.PointerTo(voidShape)).place)
		return value{shape: shape.PointerTo(voidShape), place: t.reallocate(n, site, old, inRun(arguments(n)[1]))}
	} else if site.isPool {
		return value{shape: shape.PointerTo(voidShape), place: t.allocatePiece(site, product(inRun), made.zeroed)}
	}
	refusal := t.guard(func() {
		made.bytes = product(func(arg cc.ExpressionNode) ir.Expr { return ir.Convert(t.extent(localExtent)(arg), opgraph.I32) })
	})
	if refusal == nil {
		made.bytes = t.withConstantArguments(made.bytes)
	}
	if refusal != nil || !t.isLaidOut(made.bytes) {
		made.bytes, made.computed = t.freeze(product(inRun)), true
	}
	t.allocations[site] = made
	p := wholeOf(site, voidShape).flattened()
	if !site.hasRows { // or else the conversion gives their lengths
		p = t.typeAllocation(p, t.storage.itemShape(site, voidShape))
	}
	return value{shape: shape.PointerTo(voidShape), place: p}
}

// isLaidOut reports whether a length is known before the run.
func (m *memory) isLaidOut(length ir.Expr) bool {
	_, constant := length.(*ir.Const)
	return constant || m.isKernel && !m.callsItself && !ir.Contains(length, func(e ir.Expr) bool {
		v, isVariable := e.(*ir.Var)
		return isVariable && !slices.ContainsFunc(m.f.Params, func(p ir.Param) bool { return p.Var == v })
	})
}

// isAllocatedLater reports whether a target is an allocation further on. Nothing points there yet, since it is in no loop.
func (m *memory) isAllocatedLater(g target) bool {
	return isAllocation(g) && !isPool(g) && m.locals[g.root] == nil
}

// typeAllocation gives its type to what p points to, if that is a new allocation.
func (m *memory) typeAllocation(p place, to *shape.Shape) place {
	if p.shape.Kind != shape.Void || len(p.targets) != 1 {
		return p
	}
	root := p.targets[0].root
	made, isNew := m.allocations[root]
	if !isNew || to.Size() == nil {
		return p
	}
	count := m.itemsIn(root, made.bytes, to.Size())
	length := count
	if made.computed {
		tooLarge := fmt.Sprintf("an allocation of a computed size holds at most %d elements; write the size with constants and the kernel's parameters", capacity)
		m.emit(m.trapIf(arithmetic(root, ">", count, ir.Int(capacity)), tooLarge))
		count, length = ir.Convert(count, opgraph.I32), ir.Int(capacity)
	}
	m.locals[root] = m.newLocal(root, "heap", shape.ArrayOf(to, length))
	p.shape = to
	if made.zeroed {
		m.clear(p, count)
	}
	if made.computed {
		m.locals[root].used = m.freeze(count)
	}
	return p
}

// checkBounds tests an access to a pool or an array of a computed length, whose capacity may be more.
func (m *memory) checkBounds(p place) {
	m.checkNull(p)
	for i, g := range p.targets {
		if isPool(g) {
			m.checkPiece(p, i)
		}
		if g.root == nil || m.object(g.root).used == nil || m.object(g.root).arrays[g.fields] == nil {
			continue
		}
		o := m.object(g.root)
		a := o.arrays[g.fields]
		isOutside := ir.Apply(opgraph.Ule, ir.Convert(ir.Apply(opgraph.Mul, o.used, a.Stride(0)), opgraph.U32), ir.Convert(p.access(a).Flat(), opgraph.U32))
		if len(p.targets) > 1 {
			isOutside = ir.Apply(opgraph.And, p.chosen[i], isOutside)
		}
		m.check(isOutside, "out of bounds: this lies outside the computed length of "+a.Name)
	}
}

// itemsIn returns how many items an allocation has. The bytes of a last, partial one count if a view can reach them.
func (m *memory) itemsIn(site cc.Node, bytes, size ir.Expr) ir.Expr {
	size = ir.Convert(size, bytes.Type())
	if m.storage.loosened[target{root: site}] {
		bytes = ir.Apply(opgraph.Add, bytes, ir.Apply(opgraph.Sub, size, ir.Number(size.Type(), 1)))
	}
	return ir.Apply(opgraph.Div, bytes, size)
}
