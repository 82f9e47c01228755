// This file answers C's questions about types: offsetof, __alignof__, _Generic and __builtin_types_compatible_p.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// compatibleFunction is what __builtin_types_compatible_p expands to a call of, with an lvalue of each type.
const compatibleFunction = "__ccgo__types_compatible_p"

func areCompatible(n *cc.PostfixExpression) ir.Expr {
	if args := arguments(n); isCompatible(typeOf(args[0]), typeOf(args[1])) && slices.Equal(qualifiersBelow(args[0]), qualifiersBelow(args[1])) {
		return ir.Int(1)
	}
	return ir.Int(0)
}

type qualifiers struct{ isConst, isVolatile bool }

// qualifiersBelow returns those of each type that an lvalue's pointers lead to. cc loses the last where the type is spelled out.
func qualifiersBelow(n cc.ExpressionNode) (all []qualifiers) {
	for pointer, ok := typeOf(n).(*cc.PointerType); ok; pointer, ok = pointer.Elem().(*cc.PointerType) {
		all = append(all, qualifiers{pointer.Elem().Attributes().IsConst(), pointer.Elem().Attributes().IsVolatile()})
	}
	if names := descendants[*cc.TypeName](n); len(all) > 0 && len(names) > 1 && names[1].AbstractDeclarator != nil {
		for list := names[1].SpecifierQualifierList; list != nil; list = list.SpecifierQualifierList {
			if last, q := &all[len(all)-1], list.TypeQualifier; q != nil {
				*last = qualifiers{last.isConst || q.Case == cc.TypeQualifierConst, last.isVolatile || q.Case == cc.TypeQualifierVolatile}
			}
		}
	}
	return all
}

// isCompatible leaves qualifiers aside. It is stricter than cc's test, which takes a union for each of its members.
func isCompatible(a, b cc.Type) bool {
	if enum, ok := a.(*cc.EnumType); ok && b.Kind() != cc.Enum {
		a = enum.UnderlyingType()
	} else if enum, ok := b.(*cc.EnumType); ok && a.Kind() != cc.Enum {
		b = enum.UnderlyingType()
	}
	if a.Kind() != b.Kind() {
		return false
	}
	switch a := a.(type) {
	case *cc.PointerType:
		return isCompatible(a.Elem(), b.(*cc.PointerType).Elem())
	case *cc.ArrayType:
		other := b.(*cc.ArrayType)
		return isCompatible(a.Elem(), other.Elem()) && (a.Len() < 0 || other.Len() < 0 || a.Len() == other.Len())
	case *cc.StructType:
		other := b.(*cc.StructType)
		if a.NumFields() > 0 && other.NumFields() > 0 { // two definitions make two types, however alike
			return a.FieldByIndex(0).Declarator() == other.FieldByIndex(0).Declarator()
		}
	}
	return a.IsCompatible(b)
}

// offsetParts returns the subscripts and members that a cast applies to a null pointer, innermost first, if it is what offsetof expands to.
func offsetParts(n *cc.CastExpression) (parts []*cc.PostfixExpression) {
	address, ok := unwrap(n.CastExpression).(*cc.UnaryExpression)
	if !ok || address.Case != cc.UnaryExpressionAddrof || !cc.IsIntegerType(n.Type()) {
		return nil
	}
	for part, ok := unwrap(address.CastExpression).(*cc.PostfixExpression); ok; part, ok = unwrap(part.PostfixExpression).(*cc.PostfixExpression) {
		if part.Case != cc.PostfixExpressionIndex && part.Field() == nil || len(parts) > 0 && typeOf(part).Kind() == cc.Ptr {
			return nil
		}
		parts = append(parts, part)
		if null, ok := unwrap(part.PostfixExpression).(*cc.CastExpression); ok {
			if zero, ok := unwrap(null.CastExpression).(*cc.PrimaryExpression); ok && zero.Token.SrcStr() == "0" {
				return parts
			}
		}
	}
	return nil
}

func isOffsetOf(n *cc.CastExpression) bool { return offsetParts(n) != nil }

func (l library) offsetOf(n *cc.CastExpression) ir.Expr {
	var bytes ir.Expr = ir.Number(opgraph.U64, 0)
	for _, part := range offsetParts(n) {
		if part.Case == cc.PostfixExpressionIndex {
			bytes = ir.Apply(opgraph.Add, bytes, withNumber(opgraph.Mul, ir.Convert(l.integer(part.ExpressionList), opgraph.U64), typeOf(part).Size()))
		} else {
			bytes = withNumber(opgraph.Add, bytes, part.Field().Offset())
		}
	}
	return convert(bytes, shapeOf(n.Type(), noExtent).Elem)
}

// alignmentOf translates __alignof__ of an expression.
func alignmentOf(n cc.ExpressionNode) value {
	alignment := n.Type().Undecay().Align()
	switch n := n.(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(n); d != nil && !d.IsParam() {
			alignment = max(d.Type().Undecay().Align(), d.Alignas())
		} else if d != nil {
			alignment = n.Type().Decay().Align()
		}
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionSelect || n.Case == cc.PostfixExpressionPSelect {
			refuseWithHint(n, "__alignof__ of a member", "name its type")
		}
	}
	return scalarValue(ir.Number(opgraph.U64, int64(alignment)))
}

// selected returns the expression that _Generic chooses.
func selected(n *cc.GenericSelection) cc.ExpressionNode {
	hasEnum := n.AssignmentExpression.Type().Kind() == cc.Enum
	for list := n.GenericAssociationList; list != nil; list = list.GenericAssociationList {
		if name := list.GenericAssociation.TypeName; name != nil && name.Type().Kind() == cc.Enum {
			hasEnum = true
		}
	}
	if hasEnum && n.Associated().Case == cc.GenericAssociationDefault { // cc does not match an enum with its integer type
		refuseWithHint(n, "_Generic that may match an enum with an integer type", "convert the operand")
	}
	return n.Associated().AssignmentExpression
}
