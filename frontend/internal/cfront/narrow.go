// C widens floats to double at a constant such as 0.5 or a call such as fabs, and gives a difference of pointers 64 bits.
// This file undoes that wherever no result changes, so that such code also runs on a machine of 32 bits.

package cfront

import (
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

var halfType = map[opgraph.Type]opgraph.Type{opgraph.F64: opgraph.F32, opgraph.I64: opgraph.I32}

// narrowed returns operands as 32-bit values, or nil unless each is known to be one.
func narrowed(operands ...ir.Expr) (narrow []ir.Expr) {
	for _, e := range operands {
		half, isWide := halfType[e.Type()]
		if op, ok := e.(*ir.Op); ok && isWide && op.Code.IsConversion() && op.From == half {
			narrow = append(narrow, op.Args[0])
		} else if _, constant := e.(*ir.Const); constant && isWide && ir.Equal(ir.Convert(ir.Convert(e, half), e.Type()), e) {
			narrow = append(narrow, ir.Convert(e, half))
		} else {
			return nil
		}
	}
	return narrow
}

// toFloat converts e to float.
func toFloat(e ir.Expr) ir.Expr {
	if narrow := narrowed(e); narrow != nil && e.Type().IsFloat() {
		return narrow[0]
	}
	if op, ok := e.(*ir.Op); ok && (op.Code.Rounding() == opgraph.RoundsCorrectly || op.Code.Rounding() == opgraph.NeverRounds) {
		if narrow := narrowed(op.Args...); narrow != nil {
			return ir.Apply(op.Code, narrow...)
		}
	}
	return ir.Convert(e, opgraph.F32)
}

// call works in float if the operands are floats and the function never rounds.
func (f mathFunction) call(operands []ir.Expr) ir.Expr {
	narrow := narrowed(operands...)
	if narrow == nil || !f.exact {
		return f.build(operands...)
	}
	result := f.build(narrow...)
	if result.Type().IsFloat() {
		return ir.Convert(result, opgraph.F64)
	}
	return result
}
