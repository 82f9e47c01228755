// This file gives the operations that C leaves undefined for some operands the meaning that the IR has for them.

package cprint

import (
	"fmt"
	"math"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mayOverflow reports whether C would do an operation in a signed type, as it does all narrow ones, and the result may not fit that.
func mayOverflow(op *ir.Op) bool {
	t := op.Form.Type
	return (op.Code == opgraph.Add || op.Code == opgraph.Sub || op.Code == opgraph.Mul || op.Code == opgraph.Shl) && t != opgraph.U32 && t != opgraph.U64
}

func mayDivideBadly(op *ir.Op) bool {
	if !ir.IsDivision(op.Code) {
		return false
	}
	divisor, _ := ir.IntValue(op.Args[1])
	return divisor == 0 || divisor == -1
}

// mayBeUndefined reports whether C's own form of an operation will not do for firmware.
func (w *printer) mayBeUndefined(op *ir.Op) bool {
	return w.firmware != nil && (mayOverflow(op) || mayDivideBadly(op) || op.Code == opgraph.Abs || op.Code == opgraph.FloatToInt)
}

// inUnsigned returns e's value in an unsigned type that is at least as wide, with no cast between the steps of a formula.
func inUnsigned(e ir.Expr, t opgraph.Type) ir.Expr {
	op, ok := e.(*ir.Op)
	if !ok || !mayOverflow(op) || op.Type().Bits() != t.Bits() {
		return ir.Convert(e, t)
	}
	return unsignedForm(op, t)
}

func unsignedForm(op *ir.Op, t opgraph.Type) *ir.Op {
	right := op.Args[1]
	if !op.Code.IsShift() {
		right = inUnsigned(right, t)
	}
	return &ir.Op{Code: op.Code, Form: opgraph.Form{Type: t}, Args: []ir.Expr{inUnsigned(op.Args[0], t), right}}
}

func (f *function) defined(op *ir.Op) code {
	t := op.Form.Type
	wide := opgraph.IntType(max(t.Bits(), 32), false)
	name, negated := op.Code.String()+"_"+t.String(), fmt.Sprintf("(%s)-(%s)a", typeNames[t], typeNames[wide])
	switch {
	case mayOverflow(op):
		return cast(f.operation(unsignedForm(op, wide)), t)
	case op.Code == opgraph.Abs:
		return cast(f.helperCall(name, op.Code.ReadsAs(t), "a < 0 ? "+negated+" : a", ir.Convert(op.Args[0], op.Code.ReadsAs(t))), t)
	case op.Code == opgraph.FloatToInt:
		return cast(f.saturated(op.Args[0], opgraph.IntType(wide.Bits(), t.IsSigned() || t.Bits() < 32)), t)
	}
	byZero, byMinusOne, body := "0", negated, "a / b"
	if op.Code == opgraph.Rem {
		byZero, byMinusOne, body = "a", "0", "a % b"
	}
	if t.IsSigned() {
		body = "b == -1 ? " + byMinusOne + " : " + body
	}
	return f.helperCall(name, t, "b == 0 ? "+byZero+" : "+body, op.Args...)
}

// saturated converts a float to the nearest value of an integer type, and a NaN to 0.
func (f *function) saturated(e ir.Expr, t opgraph.Type) code {
	least, most, beyond := &ir.Const{Scalar: t}, ir.Number(t, -1), math.Ldexp(1, t.Bits())
	if t.IsSigned() {
		least.Word = t.Wrap(1 << (t.Bits() - 1))
		most.Word, beyond = t.Wrap(least.Word-1), beyond/2
	}
	body := fmt.Sprintf("a >= %x ? %s : a > %s ? (%s)a : a < 0 ? %[3]s : 0", beyond, literal(most).text, literal(least).text, typeNames[t])
	return f.helperCall(e.Type().String()+"_to_"+t.String(), t, body, e)
}

// helperCall calls a function of the operands a and b, and defines it.
func (f *function) helperCall(name string, result opgraph.Type, body string, operands ...ir.Expr) code {
	name = f.firmware.Prefix + name
	params, args := f.operands(operands)
	f.helpers[name] = fmt.Sprintf("static inline %s %s(%s) { return %s; }", typeNames[result], name, params, body)
	return code{name + "(" + args + ")", primary}
}
