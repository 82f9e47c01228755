// This file is the lengths of arrays. Memory is laid out before the run, so a local array whose length only the run knows gets a fixed capacity.

package cfront

import (
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// capacity is the number of elements behind an allocation or a local array of a computed length.
const capacity = 1 << 16

// isLaidOut reports whether a length that is made of the function's parameters is known before the run.
func (t *translator) isLaidOut(length ir.Expr) bool {
	_, constant := length.(*ir.Const)
	return constant || t.isKernel && !t.callsItself
}

// declareComputed makes the object of a variable-length array, if a length is not known before the run.
func (t *translator) declareComputed(d *cc.Declarator) {
	if _, isArray := d.Type().Undecay().(*cc.ArrayType); !isArray || d.IsTypename() {
		return
	}
	computed := false
	refusal := t.guard(func() {
		shapeOf(d.Type(), func(n cc.ExpressionNode) ir.Expr {
			length := t.extent(localExtent)(n)
			computed = computed || !t.isLaidOut(length)
			return length
		})
	})
	if refusal == nil && !computed {
		return
	}
	t.pos = t.position(d)
	s := shapeOf(d.Type(), func(n cc.ExpressionNode) ir.Expr {
		if !slices.Contains(descendants[cc.ExpressionNode](d), n) { // a typedef's, whose variables may have changed since
			return t.extent(localExtent)(n)
		}
		length := t.integer(n)
		if length.Type().Bits() > 32 { // its low half alone could pass the test below
			length = ir.Apply(opgraph.Umin, ir.Convert(length, opgraph.U64), ir.Number(opgraph.U64, capacity+1))
		}
		return t.freeze(ir.Convert(length, opgraph.I32))
	})
	tooLarge := fmt.Sprintf("the length of %s is negative, or more than the %d elements of an array of a computed length; write it with constants and the kernel's parameters", d.Name(), capacity)
	var count ir.Expr = ir.Number(opgraph.U64, 1)
	for array := s; array.Kind == shape.Array && array.Len != nil; array = array.Inner {
		count = ir.Apply(opgraph.Mul, count, ir.Convert(array.Len, opgraph.U64))
		t.emit(&ir.If{At: t.at(), Cond: ir.Apply(opgraph.Ult, ir.Number(opgraph.U64, capacity), count), Then: ir.Block{&ir.Trap{At: t.at(), Message: tooLarge}}})
	}
	t.locals[d] = t.newLocal(d, d.Name(), shape.ArrayOf(s.Innermost(), ir.Int(capacity)))
	t.locals[d].shape = s
}

// extent returns a function that translates the length of a variable-length array.
func (t *translator) extent(kind extentKind) func(cc.ExpressionNode) ir.Expr {
	return func(n cc.ExpressionNode) ir.Expr {
		defer func(outer extentKind) { t.extentOf = outer }(t.extentOf)
		t.extentOf = kind
		var length ir.Expr
		if effects := t.collect(func() { length = ir.Convert(t.integer(n), opgraph.I32) }); len(effects) > 0 || ir.ReadsMemory(length) {
			refuse(n, "an array length with a side effect or a load")
		}
		return length
	}
}

// extentVariable returns v, which a name or a field of d in an array's length means, if it is a parameter that keeps its value.
func (t *translator) extentVariable(at cc.Node, d *cc.Declarator, v *ir.Var) ir.Expr {
	changes := t.copied[d] || t.inMemory[d]
	isParameter := v != nil && (v == t.arguments[d] || slices.ContainsFunc(t.f.Params, func(p ir.Param) bool { return p.Var == v }))
	if !isParameter || changes && t.extentOf == localExtent {
		refuseWithHint(at, "an array length that depends on "+d.Name(), "write it with constants and with parameters that the function does not assign")
	}
	t.inExtents[v] = d
	return v
}
