// This file translates C's types to shapes, and holds its rules for converting numbers.

package cfront

import (
	"fmt"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

var scalarTypes = map[cc.Kind]opgraph.Type{
	cc.Char: opgraph.I8, cc.SChar: opgraph.I8, cc.UChar: opgraph.U8, cc.Short: opgraph.I16, cc.UShort: opgraph.U16,
	cc.Int: opgraph.I32, cc.UInt: opgraph.U32, cc.Long: opgraph.I64, cc.ULong: opgraph.U64,
	cc.LongLong: opgraph.I64, cc.ULongLong: opgraph.U64, cc.Float: opgraph.F32, cc.Double: opgraph.F64,
}

var voidShape = &shape.Shape{Kind: shape.Void, Bytes: 1}

func unsupportedShape(ct cc.Type, construct string) *shape.Shape {
	isExtension := ct.VectorSize() > 0 || ct.Kind() == cc.Int128 || ct.Kind() == cc.UInt128
	return &shape.Shape{Kind: shape.Unsupported, Problem: construct, IsExtension: isExtension, Bytes: ct.Size()}
}

// shapeOf translates a type. variableExtent gives the length of a variable-length array.
func shapeOf(ct cc.Type, variableExtent func(cc.ExpressionNode) ir.Expr) *shape.Shape {
	if ct.VectorSize() > 0 {
		return unsupportedShape(ct, "a vector type")
	}
	if function := functionTypeOf(ct); function != nil {
		return functionPointerShape(function)
	}
	switch ct := ct.(type) {
	case *cc.EnumType:
		return shapeOf(ct.UnderlyingType(), variableExtent)
	case *cc.PointerType:
		return shape.PointerTo(pointeeShape(ct, variableExtent))
	case *cc.ArrayType:
		array := shape.ArrayOf(shapeOf(ct.Elem(), variableExtent), nil)
		if ct.IsVLA() && ct.SizeExpression() != nil {
			if length := variableExtent(ct.SizeExpression()); length != nil {
				array.Len, array.Written = ir.Convert(length, opgraph.I32), length
			}
		} else if ct.Len() >= 0 {
			array.Len = ir.Int(int(min(ct.Len(), ir.MaxElements+1)))
		}
		return array
	case *cc.StructType:
		return structShape(ct)
	case *cc.UnionType:
		if ct.IsIncomplete() {
			return unsupportedShape(ct, "a union without a definition")
		}
		return shape.UnionOf(ct.Size(), int64(ct.Align()), membersOf(ct))
	}
	scalar, ok := scalarTypes[ct.Kind()]
	switch {
	case ok:
		return shape.Of(scalar)
	case ct.Kind() == cc.Bool:
		return &shape.Shape{Kind: shape.Scalar, Elem: ir.Elem{Scalar: opgraph.U8, Bool: true}, Bytes: 1}
	case ct.Kind() == cc.Void:
		return voidShape
	}
	return unsupportedShape(ct, "the type "+ct.String())
}

func noExtent(cc.ExpressionNode) ir.Expr { return nil }

func structShape(ct *cc.StructType) *shape.Shape {
	if ct.IsIncomplete() && !ct.HasFlexibleArrayMember() {
		return unsupportedShape(ct, "a struct without a definition")
	}
	s, tag := shape.StructOf(ct.Size(), int64(ct.Align()), membersOf(ct)), ct.Tag()
	s.Tag = tag.SrcStr()
	return s
}

func membersOf(ct record) (members []shape.Field) {
	for i := range ct.NumFields() {
		if field := ct.FieldByIndex(i); field != nil && (!field.IsBitfield() || field.ValueBits() > 0) {
			members = append(members, shape.Field{Name: field.Name(), Offset: field.Offset() + int64(field.OffsetBits()/8), Shape: fieldShape(field)})
		}
	}
	return members
}

func fieldShape(field *cc.Field) *shape.Shape {
	innermost := field.Type()
	for array, ok := innermost.(*cc.ArrayType); ok; array, ok = innermost.(*cc.ArrayType) {
		innermost = array.Elem()
		if array.IsVLA() {
			return unsupportedShape(innermost, "a member of variable length")
		}
	}
	s := *memberShape(field.Type())
	if d := field.Declarator(); d != nil && s.Kind == shape.Pointer && len(descendants[*cc.Pointer](d)) == 1 {
		s.IsRestrict = isRestrict(d)
	}
	if field.IsBitfield() {
		s.Bits, s.Shift = field.ValueBits(), int64(field.OffsetBits()%8)
	} else if s.Kind == shape.Array && ir.IsInt(s.Len, 0) { // GNU C's older way to write a flexible array
		s.Len = nil
	}
	return &s
}

// memberShape leaves what a pointer points to for later, since that may be the struct that holds it.
func memberShape(ct cc.Type) *shape.Shape {
	if !holdsPointers(ct) {
		return shapeOf(ct, noExtent)
	}
	switch ct := ct.(type) {
	case *cc.ArrayType:
		array := shape.ArrayOf(memberShape(ct.Elem()), nil)
		if ct.Len() >= 0 {
			array.Len = ir.Int(int(min(ct.Len(), ir.MaxElements+1)))
		}
		return array
	case *cc.PointerType:
		return shape.LaterPointer(func() *shape.Shape { return pointeeShape(ct, noExtent) })
	}
	return shapeOf(ct, noExtent)
}

// pointeeShape takes a struct or union that the unit does not define for void, since only another unit can follow a pointer to it.
func pointeeShape(ct *cc.PointerType, variableExtent func(cc.ExpressionNode) ir.Expr) *shape.Shape {
	if opaque, ok := ct.Elem().(record); ok && opaque.IsIncomplete() && opaque.NumFields() <= 0 {
		return voidShape
	}
	return shapeOf(ct.Elem(), variableExtent)
}

// variableShape returns the type of a variable, which for a parameter is never an array.
func variableShape(d *cc.Declarator, variableExtent func(cc.ExpressionNode) ir.Expr) *shape.Shape {
	s := shapeOf(d.Type(), variableExtent)
	if d.IsParam() && s.Kind == shape.Array {
		return shape.PointerTo(s.Inner)
	}
	return s
}

// parameterShape gives a parameter's type, and for a pointer the declared number of elements, if any.
func parameterShape(p *cc.Parameter, variableExtent func(cc.ExpressionNode) ir.Expr) (*shape.Shape, ir.Expr) {
	s := shapeOf(p.Type().Undecay(), variableExtent)
	if s.Kind == shape.Array {
		return shape.PointerTo(s.Inner), s.Len
	}
	return s, nil
}

func signatureOf(function *cc.FunctionDefinition) *cc.FunctionType {
	signature, ok := function.Declarator.Type().(*cc.FunctionType)
	if !ok {
		refuse(function.Declarator, "a body for what is no function")
	}
	return signature
}

func parameters(ct *cc.FunctionType) []*cc.Parameter {
	if params := ct.Parameters(); len(params) != 1 || params[0].Type().Kind() != cc.Void {
		return params
	}
	return nil
}

func describe(s *shape.Shape) string {
	switch s.Kind {
	case shape.Void:
		return "void"
	case shape.Scalar:
		return s.Elem.String()
	case shape.Pointer:
		return "a pointer to " + describe(s.Inner)
	case shape.Array:
		return "an array of " + describe(s.Inner)
	case shape.Struct:
		return fmt.Sprintf("a struct of %d bytes", s.Bytes)
	}
	return s.Problem
}

// promote applies C's integer promotions.
func promote(e ir.Expr) ir.Expr {
	if e.Type().Bits() < 32 {
		return ir.Convert(e, opgraph.I32)
	}
	return e
}

// balance applies C's usual arithmetic conversions.
func balance(a, b ir.Expr) (ir.Expr, ir.Expr) {
	a, b = promote(a), promote(b)
	x, y := a.Type(), b.Type()
	common := y
	switch {
	case x.IsFloat() != y.IsFloat():
		if x.IsFloat() {
			common = x
		}
	case x.Bits() > y.Bits(), x.Bits() == y.Bits() && !x.IsSigned():
		common = x
	}
	return ir.Convert(a, common), ir.Convert(b, common)
}

// convert converts as an assignment does.
func convert(e ir.Expr, to ir.Elem) ir.Expr {
	if to.Bool {
		e = ir.Truth(e)
	}
	if to.Scalar == opgraph.F32 {
		return toFloat(e)
	}
	return ir.Convert(clampedConstant(e, to.Scalar), to.Scalar)
}
