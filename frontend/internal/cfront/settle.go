// cc works out the constants that types depend on, but with other types than gcc: its enumerators are unsigned where gcc's are int,
// for one. So the translator works each out again, and where the two differ, its value is written into the source for another reading.

package cfront

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

var typeNames = map[opgraph.Type]string{
	opgraph.I8: "signed char", opgraph.U8: "unsigned char", opgraph.I16: "short", opgraph.U16: "unsigned short", opgraph.I32: "int", opgraph.U32: "unsigned",
	opgraph.I64: "long", opgraph.U64: "unsigned long", opgraph.F32: "float", opgraph.F64: "double",
}

// settleConstants gives the enumerators their values and checks the assertions. If it changes the source, it returns a node that made it.
func (u *Unit) settleConstants(ast *cc.AST) (corrected cc.Node) {
	u.enumerators = map[*cc.Enumerator]*ir.Const{}
	for _, n := range u.constantsOf(ast) {
		switch n := n.(type) {
		case *cc.EnumSpecifier:
			if u.settleEnum(n) {
				corrected = n
			}
		case *cc.StaticAssertDeclaration:
			if corrected == nil {
				u.checkAssertion(n)
			}
		case *cc.TypeSpecifier:
			if text := u.correctType(n.ExpressionList); text != "" {
				return cmp.Or(corrected, u.replace(n.ExpressionList, text, corrected == nil))
			}
		case *cc.GenericSelection:
			if text := u.correctType(n.AssignmentExpression); text != "" {
				return cmp.Or(corrected, u.replace(n.AssignmentExpression, text, corrected == nil))
			}
			if u.correctSelection(n, corrected == nil) {
				return cmp.Or[cc.Node](corrected, n)
			}
		case cc.ExpressionNode:
			if text := u.correctValue(n); text != "" {
				return cmp.Or(corrected, u.replace(n, text, corrected == nil))
			}
		}
	}
	return corrected
}

// replace writes a text in place of an expression, if isSure: an earlier change may yet make the text wrong.
func (u *Unit) replace(n cc.ExpressionNode, text string, isSure bool) cc.Node {
	if start := u.indexOf(n); isSure {
		u.blank(start, operandEnd(u.tokens, start, ",", ";", "..."))
		u.tokens[start].Text = text
		delete(u.spellings, start)
	}
	return n
}

// constantsOf returns, in the order of the source, each enum, assertion, typeof and _Generic, and the lengths, widths and designators' indices.
func (u *Unit) constantsOf(ast *cc.AST) []cc.Node {
	var found []cc.Node
	add := func(n cc.ExpressionNode) {
		if literal, ok := unwrap(n).(*cc.PrimaryExpression); n != nil && (!ok || literal.Case != cc.PrimaryExpressionInt) {
			found = append(found, n)
		}
	}
	for list := ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		if u.token(list.ExternalDeclaration).IsStandard() {
			continue
		}
		walk(list.ExternalDeclaration, func(n cc.Node) {
			switch n := n.(type) {
			case *cc.EnumSpecifier:
				if n.Case == cc.EnumSpecifierDef {
					found = append(found, n)
				}
			case *cc.StaticAssertDeclaration, *cc.GenericSelection:
				found = append(found, n)
			case *cc.TypeSpecifier:
				if n.Case == cc.TypeSpecifierTypeofExpr {
					found = append(found, n)
				}
			case *cc.DirectDeclarator:
				add(n.AssignmentExpression)
			case *cc.DirectAbstractDeclarator:
				add(n.AssignmentExpression)
			case *cc.Designator:
				add(n.ConstantExpression)
			case *cc.StructDeclarator:
				add(n.ConstantExpression)
			}
		})
	}
	slices.SortStableFunc(found, func(a, b cc.Node) int { return u.indexOf(a) - u.indexOf(b) })
	return found
}

// integerValue returns the value of a constant expression, or nil. It is cc's where the expression is beyond the translator.
func (u *Unit) integerValue(n cc.ExpressionNode) (constant *ir.Const) {
	if ours := u.constant(n); ours != nil && !ours.Scalar.IsFloat() {
		return promote(ours).(*ir.Const)
	}
	if s := shapeOf(n.Type(), noExtent); s.Kind == shape.Scalar {
		_ = u.guard(func() { constant, _ = promote(integerConstant(n, s.Elem.Scalar)).(*ir.Const) }) // else it stays nil
	}
	return constant
}

// correctValue returns the value of an expression if cc has given it another, and else "".
func (u *Unit) correctValue(n cc.ExpressionNode) string {
	var theirs *ir.Const
	if u.guard(func() { theirs = integerConstant(n, opgraph.I64) }) != nil && (hasEffect(n) || !slices.ContainsFunc(descendants[*cc.CastExpression](n), isOffsetOf)) {
		return "" // of the constants, cc has no value only for offsetof an element
	}
	if ours := u.integerValue(n); ours != nil && (theirs == nil || ours.Word != theirs.Word) {
		return fmt.Sprint(int64(ours.Word))
	}
	return ""
}

// correctType returns the arithmetic type of an expression if cc has given it another, and else "".
func (u *Unit) correctType(n cc.ExpressionNode) string {
	var ours *shape.Shape
	theirs := shapeOf(n.Type(), noExtent)
	if theirs.Kind != shape.Scalar || u.guard(func() { ours = u.scratch().shapeOfOperand(n) }) != nil {
		return ""
	}
	if ours.Kind != shape.Scalar || ours.Elem.Scalar == theirs.Elem.Scalar {
		return ""
	}
	return "(" + typeNames[ours.Elem.Scalar] + ")0"
}

func isBelowZero(c *ir.Const) bool { return c.Scalar.IsSigned() && int64(c.Word) < 0 }

func fits(c *ir.Const, t opgraph.Type) bool {
	return t.Wrap(c.Word) == c.Word && isBelowZero(c) == isBelowZero(&ir.Const{Scalar: t, Word: c.Word})
}

// settleEnum follows gcc 12: an enumerator is an int if its value is one, and else has the type of its enum, which is unsigned unless a value is negative.
// It reports whether it has written that type into the source.
func (u *Unit) settleEnum(n *cc.EnumSpecifier) bool {
	var values []*ir.Const
	next := ir.Number(opgraph.I32, 0)
	for list := n.EnumeratorList; list != nil; list = list.EnumeratorList {
		if list.Enumerator.Case == cc.EnumeratorExpr {
			next = u.integerValue(list.Enumerator.ConstantExpression)
		}
		if next == nil { // a use of the enumerator is refused
			continue
		}
		value := *next
		if fits(&value, opgraph.I32) {
			value.Scalar = opgraph.I32
		}
		u.enumerators[list.Enumerator], values = &value, append(values, &value)
		next = ir.Number(value.Scalar, int64(value.Word)+1)
		if next.Word == 0 && !isBelowZero(&value) || isBelowZero(next) && !isBelowZero(&value) {
			next = nil // it has overflowed
		}
	}
	brace := u.indexOf(n.Token)
	for !strings.HasSuffix(u.text(brace), "{") {
		brace++
	}
	underlying := shapeOf(n.Type(), noExtent).Elem.Scalar
	scalar := underlying
	if isWritten := u.text(brace) != "{"; isWritten || n.EnumTypeSpecifier == nil {
		scalar = enumType(values, u.packedEnums[brace])
	}
	for _, value := range values {
		if value.Scalar != opgraph.I32 {
			value.Scalar = scalar
		}
	}
	if scalar != underlying {
		u.tokens[brace].Text = ": " + typeNames[scalar] + " {"
	}
	return scalar != underlying
}

func enumType(values []*ir.Const, isPacked bool) opgraph.Type {
	isSigned, bits := slices.ContainsFunc(values, isBelowZero), 32
	if isPacked {
		bits = 8
	}
	for bits < 64 && slices.ContainsFunc(values, func(c *ir.Const) bool { return !fits(c, opgraph.IntType(bits, isSigned)) }) {
		bits *= 2
	}
	return opgraph.IntType(bits, isSigned)
}
