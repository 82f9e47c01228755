// This file holds gcc's rules for the values of bit-fields.

package cfront

import (
	"cmp"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// fitted returns what a bit-field holds once an integer is stored in it, in the field's declared type.
func fitted(e ir.Expr, field *shape.Shape) ir.Expr {
	t := field.Elem.Scalar
	work := opgraph.IntType(workType(field.Bits).Bits(), t.IsSigned())
	if e = ir.Convert(e, work); !t.IsSigned() {
		return ir.Convert(ir.Apply(opgraph.And, e, lowBits(work, field.Bits)), t)
	}
	spare := ir.Int(work.Bits() - int(field.Bits))
	return ir.Convert(ir.Apply(opgraph.Ashr, ir.Apply(opgraph.Shl, e, spare), spare), t)
}

// valueIn returns the value that a scalar place gives when it holds e. A bit-field is promoted by its width, whatever its declared type.
// One of 33 to 63 bits is not promoted, so its value keeps the width.
func valueIn(s *shape.Shape, e ir.Expr) value {
	switch {
	case s.Bits == 0 || s.Bits == 64:
		return scalarValue(e)
	case s.Bits < 32:
		return scalarValue(ir.Convert(e, opgraph.I32))
	case s.Bits == 32:
		return scalarValue(ir.Convert(e, opgraph.IntType(32, s.Elem.Scalar.IsSigned())))
	}
	return value{shape: &shape.Shape{Kind: shape.Scalar, Elem: s.Elem, Bytes: s.Bytes, Bits: s.Bits}, expr: e}
}

// oddWidth returns the type that the usual arithmetic conversions give two numbers, if that is a bit-field's of 33 to 63 bits. Else it is nil.
func oddWidth(a, b *shape.Shape) *shape.Shape {
	width := func(s *shape.Shape) int64 { return cmp.Or(s.Bits, int64(s.Elem.Scalar.Bits())) }
	if a.Elem.Scalar.IsFloat() || b.Elem.Scalar.IsFloat() {
		return nil
	}
	if width(b) > width(a) || width(b) == width(a) && a.Elem.Scalar.IsSigned() {
		a = b
	}
	if a.Bits == 0 {
		return nil
	}
	return a
}

// arithmeticValue is arithmetic for values, which wraps at the width of a wide bit-field, as gcc does.
func arithmeticValue(at cc.Node, spelling string, left, right value) value {
	a, b, isShift := asScalar(at, left), asScalar(at, right), spelling == "<<" || spelling == ">>"
	common := oddWidth(left.shape, right.shape)
	if isShift {
		common = oddWidth(left.shape, left.shape)
	}
	if common == nil {
		narrowest := func(v value) ir.Expr { // a 64-bit operand decides the sign, and not the narrower bit-field
			if v.shape.Bits > 0 {
				return ir.Convert(v.expr, opgraph.I64)
			}
			return v.expr
		}
		return scalarValue(arithmetic(at, spelling, narrowest(left), narrowest(right)))
	}
	if a = fitted(a, common); !isShift {
		b = fitted(b, common)
	}
	return wrappedAs(common, arithmetic(at, spelling, a, b))
}

// wrappedAs returns the result of an operation on values of a shape. A comparison's is an int.
func wrappedAs(s *shape.Shape, e ir.Expr) value {
	if s.Bits == 0 || e.Type().Bits() < 64 {
		return scalarValue(e)
	}
	return valueIn(s, fitted(e, s))
}
