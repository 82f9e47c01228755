// This file answers C's questions about types: offsetof, __alignof__, _Generic, __builtin_types_compatible_p, and which lengths are constant.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// compatibleFunction is what __builtin_types_compatible_p expands to a call of, with an lvalue of each type.
const compatibleFunction = "__ccgo__types_compatible_p"

func (u *Unit) areCompatible(n *cc.PostfixExpression) ir.Expr {
	a, b := arguments(n)[0], arguments(n)[1]
	if isCompatible(u.exactTypeOf(a), u.exactTypeOf(b)) && u.qualifiersOf(a).unqualified().equal(u.qualifiersOf(b).unqualified()) {
		return ir.Int(1)
	}
	return ir.Int(0)
}

// exactTypeOf is typeOf for any expression. cc would take a sum such as array + 1 back to the array.
func (u *Unit) exactTypeOf(n cc.ExpressionNode) cc.Type {
	if u.qualifiersOf(n).derivation == pointerToInner {
		return typeOf(n).Decay()
	}
	return typeOf(n)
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

// correctSelection takes out of the source an association that cc has chosen wrongly, or else all but one that it has wrongly passed over.
// cc gives no types to those after its choice, so the next reading decides among them. It reports whether the choice was wrong, and changes the source only if isSure.
func (u *Unit) correctSelection(n *cc.GenericSelection, isSure bool) bool {
	if n.Associated() == nil { // it lies in an association that is not chosen
		return false
	}
	controlling, qualifiers := n.AssignmentExpression.Type().Decay(), u.qualifiersOf(n.AssignmentExpression).decayed()
	for list := n.GenericAssociationList; list != nil; list = list.GenericAssociationList {
		a := list.GenericAssociation
		if a.Case == cc.GenericAssociationDefault {
			continue
		}
		matches := isCompatible(controlling, a.TypeName.Type()) && qualifiers.equal(u.qualifiersOfType(a.TypeName))
		switch isChosen := a == n.Associated(); {
		case matches && isChosen:
			return false
		case !matches && !isChosen:
			continue
		case !isSure:
		case isChosen:
			u.blank(u.commaBefore(a), operandEnd(u.tokens, u.indexOf(a), ","))
		default:
			start, first := u.indexOf(a), u.commaBefore(n.GenericAssociationList.GenericAssociation)
			u.blank(operandEnd(u.tokens, start, ","), operandEnd(u.tokens, start))
			u.blank(first, operandEnd(u.tokens, start, ":"))
			u.tokens[first].Text, u.tokens[start].Text = ",", "default"
		}
		return true
	}
	return false
}

func (s *source) commaBefore(n cc.Node) int {
	at := s.indexOf(n)
	for at > 0 && s.text(at) != "," {
		at--
	}
	return at
}

// isVariableLength reports whether only a run gives a type its size. For cc, a const variable is a constant.
func (u *Unit) isVariableLength(t cc.Type) bool {
	for array, ok := t.(*cc.ArrayType); ok; array, ok = array.Elem().(*cc.ArrayType) {
		if length := array.SizeExpression(); length != nil && !u.scratch().isFolded(length) {
			return true
		}
	}
	return false
}

// effectsInTypes returns the expressions with side effects that C evaluates for the types in some code: lengths of arrays, and operands of typeof.
func (u *Unit) effectsInTypes(code cc.Node) (found []cc.ExpressionNode) {
	walk(code, func(n cc.Node) {
		var operand cc.ExpressionNode
		switch n := n.(type) {
		case *cc.DirectDeclarator:
			operand = n.AssignmentExpression
		case *cc.DirectAbstractDeclarator:
			operand = n.AssignmentExpression
		case *cc.TypeSpecifier:
			if n.Case != cc.TypeSpecifierTypeofExpr {
				return
			}
			t := u.exactTypeOf(n.ExpressionList)
			for pointer, ok := t.(*cc.PointerType); ok; pointer, ok = t.(*cc.PointerType) {
				t = pointer.Elem()
			}
			if u.isVariableLength(t) {
				operand = n.ExpressionList
			}
		}
		if operand != nil && hasEffect(operand) && u.constant(operand) == nil {
			found = append(found, operand)
		}
	})
	return found
}

// refuseEffectsInTypes is for types whose lengths are translated where they are needed, which may be never or often.
func (u *Unit) refuseEffectsInTypes(code cc.Node) {
	if found := u.effectsInTypes(code); len(found) > 0 {
		refuseWithHint(found[0], "a side effect in a type", "make it a statement of its own")
	}
}

// isFolded reports whether an expression is a constant to gcc without optimisation, which knows no variable's value.
func (t *translator) isFolded(n cc.ExpressionNode) (isFolded bool) {
	defer func(outer bool) { t.keepsVariables = outer }(t.keepsVariables)
	t.keepsVariables = true
	_ = t.guard(func() { // what is refused is not constant
		var v value
		effects := t.collect(func() { v = t.value(n) })
		if v.shape.Kind != shape.Pointer {
			isFolded = v.expr != nil && isConstant(v.expr) && len(effects) == 0
			return
		}
		isNamed := slices.ContainsFunc(descendants[*cc.PrimaryExpression](n), func(name *cc.PrimaryExpression) bool { return declaratorOf(name) != nil })
		isFolded = !isNamed && !hasEffect(n) && len(descendants[*cc.InitializerList](n)) == 0 && ir.IsInt(v.place.offset(), 0) // a string, or null
	})
	return isFolded
}
