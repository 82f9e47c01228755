// Where C leaves a result undefined, gcc's folding of constants and its code for x86-64 can differ.
// The opcodes do as the code does. This file does as the folding does, for operands that the source gives as constants.

package cfront

import (
	"math"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// clampedConstant brings a float constant into the range of a type narrower than int. It returns any other e as it is.
func clampedConstant(e ir.Expr, to opgraph.Type) ir.Expr {
	literal, ok := e.(*ir.Const)
	if !ok || !literal.Scalar.IsFloat() || to.Bits() >= 32 {
		return e
	}
	least, count := 0.0, math.Ldexp(1, to.Bits())
	if to.IsSigned() {
		least = -count / 2
	}
	return like(e, max(least, min(literal.Scalar.Float(literal.Word), least+count-1)))
}

// applyOperator is ir.Apply, except that shifting a constant by a constant that is its width or more leaves none of its bits.
func applyOperator(code opgraph.Opcode, a, b ir.Expr) ir.Expr {
	count, known := ir.IntValue(b)
	if bits := a.Type().Bits(); known && isConstant(a) && int(int32(count)) >= bits {
		switch code {
		case opgraph.Shl, opgraph.Lshr:
			return ir.Number(a.Type(), 0)
		case opgraph.Ashr:
			b = ir.Int(bits - 1)
		}
	}
	return ir.Apply(code, a, b)
}

// isUndefinedConstant reports whether e is an operation on constants that was not folded, since it has no value.
func isUndefinedConstant(e ir.Expr) bool {
	op, ok := e.(*ir.Op)
	return ok && !slices.ContainsFunc(op.Args, func(arg ir.Expr) bool { return !isConstant(arg) }) && op.Code != opgraph.Select
}

// scratch returns a translator for expressions outside any function, whose results go nowhere.
func (u *Unit) scratch() *translator {
	m := &module{Unit: u, program: &ir.Program{}, objects: map[string]*object{}, linkage: &linkage{}}
	m.all = []*module{m}
	return m.outsideFunctions()
}

// constant returns the value of an expression that literals decide, and otherwise nil.
func (u *Unit) constant(n cc.ExpressionNode) (constant *ir.Const) {
	_ = u.guard(func() { constant, _ = u.scratch().scalar(n).(*ir.Const) }) // what is refused is not constant
	return constant
}

// initialValue returns a variable's arrays as its initialiser leaves them. If that is not constant it also returns an error.
func (u *Unit) initialValue(declared *cc.InitDeclarator) (o *object, _ error) {
	err := u.guard(func() {
		t, d := u.scratch(), declared.Declarator
		t.storage.inMemory[d] = true
		o = t.newLocal(d, d.Name(), shapeOf(d.Type(), noExtent))
		if declared.Initializer != nil {
			t.initializeStatic(o, leafInitializers(declared.Initializer), false)
		}
	})
	return o, err
}
