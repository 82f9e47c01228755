// This file works out the qualifiers of types from the syntax, since cc's types lose them, and _Generic and
// __builtin_types_compatible_p depend on them. It follows C's rules for declarators and operators, and leaves the rest of each type to cc.

package cfront

import (
	"cmp"
	"slices"

	"modernc.org/cc/v4"
)

// derivation says how a type is made from another.
type derivation uint8

const (
	notDerived derivation = iota
	pointerToInner
	arrayOfInner
	returnsInner
)

// qualified is a type with nothing but its qualifiers. Those of an array are its elements'.
type qualified struct {
	set uint8 // a bit for each cc.TypeQualifierCase
	derivation
	inner  *qualified
	params []qualified
}

func (q qualified) derive(how derivation) qualified { return qualified{derivation: how, inner: &q} }

func (q qualified) below() qualified { return *cmp.Or(q.inner, &qualified{}) }

func (q qualified) with(set uint8) qualified {
	if q.derivation == arrayOfInner {
		return q.inner.with(set).derive(arrayOfInner)
	}
	q.set |= set
	return q
}

func (q qualified) unqualified() qualified {
	if q.derivation == arrayOfInner {
		return q.inner.unqualified().derive(arrayOfInner)
	}
	q.set = 0
	return q
}

// decayed returns the type of an lvalue's value.
func (q qualified) decayed() qualified {
	switch q.derivation {
	case arrayOfInner:
		return q.inner.derive(pointerToInner)
	case returnsInner:
		return q.derive(pointerToInner)
	}
	return q.unqualified()
}

func (q qualified) equal(other qualified) bool {
	sameParams := q.params == nil || other.params == nil || slices.EqualFunc(q.params, other.params, qualified.equal)
	return q.set == other.set && sameParams && (q.inner == nil && other.inner == nil || q.below().equal(other.below()))
}

func bitOf(n *cc.TypeQualifier) uint8 {
	if n == nil || n.Case > cc.TypeQualifierAtomic {
		return 0
	}
	return 1 << n.Case
}

func bitsOf(list *cc.TypeQualifiers) (set uint8) {
	for ; list != nil; list = list.TypeQualifiers {
		set |= bitOf(list.TypeQualifier)
	}
	return set
}

// isReadOnly reports whether a variable is const itself, whatever it points to.
func (u *Unit) isReadOnly(d *cc.Declarator) bool {
	ct := d.Type()
	for array, ok := ct.(*cc.ArrayType); ok; array, ok = ct.(*cc.ArrayType) {
		ct = array.Elem()
	}
	if ct.Kind() != cc.Ptr {
		return d.IsConst()
	}
	q := u.qualifiersOfName(d)
	for q.derivation == arrayOfInner {
		q = q.below()
	}
	return q.set&(1<<cc.TypeQualifierConst) != 0
}

// specifiersOf returns the list of specifiers that stands before a declarator, or nil.
func (u *Unit) specifiersOf(d *cc.Declarator) cc.Node {
	if u.specifiers == nil {
		u.specifiers = map[*cc.Declarator]cc.Node{}
		walk(u.syntax, func(n cc.Node) {
			switch n := n.(type) {
			case *cc.Declaration:
				for _, declared := range declarators(n) {
					u.specifiers[declared.Declarator] = n.DeclarationSpecifiers
				}
				if n.Case == cc.DeclarationAuto {
					u.specifiers[n.Declarator] = n.Initializer
				}
			case *cc.FunctionDefinition:
				u.specifiers[n.Declarator] = n.DeclarationSpecifiers
			case *cc.ParameterDeclaration:
				u.specifiers[n.Declarator] = n.DeclarationSpecifiers
			case *cc.StructDeclaration:
				for list := n.StructDeclaratorList; list != nil; list = list.StructDeclaratorList {
					u.specifiers[list.StructDeclarator.Declarator] = n.SpecifierQualifierList
				}
			}
		})
		delete(u.specifiers, nil)
	}
	return u.specifiers[d]
}

func (u *Unit) qualifiersOfSpecifiers(n cc.Node) (q qualified) {
	var set uint8
	add := func(qualifier *cc.TypeQualifier, specifier *cc.TypeSpecifier) {
		set |= bitOf(qualifier)
		switch {
		case specifier == nil:
		case specifier.Case == cc.TypeSpecifierTypeofExpr:
			q = u.qualifiersOf(specifier.ExpressionList)
		case specifier.Case == cc.TypeSpecifierTypeofType:
			q = u.qualifiersOfType(specifier.TypeName)
		case specifier.Case == cc.TypeSpecifierTypeName:
			q = u.qualifiersOfName(u.typedefOf(specifier))
		}
	}
	switch n := n.(type) {
	case *cc.DeclarationSpecifiers:
		for ; n != nil; n = n.DeclarationSpecifiers {
			add(n.TypeQualifier, n.TypeSpecifier)
		}
	case *cc.SpecifierQualifierList:
		for ; n != nil; n = n.SpecifierQualifierList {
			add(n.TypeQualifier, n.TypeSpecifier)
		}
	case *cc.Initializer: // of __auto_type
		return u.qualifiersOf(n.AssignmentExpression).decayed()
	}
	return q.with(set)
}

func (u *Unit) typedefOf(name *cc.TypeSpecifier) *cc.Declarator {
	for scope := name.LexicalScope(); scope != nil; scope = scope.Parent {
		for _, n := range scope.Nodes[name.Token.SrcStr()] {
			if d, ok := n.(*cc.Declarator); ok && d.IsTypename() && u.indexOf(d) < u.indexOf(name) {
				return d
			}
		}
	}
	return nil
}

func (q qualified) behind(stars *cc.Pointer) qualified {
	for ; stars != nil; stars = stars.Pointer {
		q = q.derive(pointerToInner).with(bitsOf(stars.TypeQualifiers))
	}
	return q
}

func (u *Unit) qualifiersOfFunction(result qualified, params *cc.ParameterTypeList) qualified {
	q := result.unqualified().derive(returnsInner)
	for list := cmp.Or(params, &cc.ParameterTypeList{}).ParameterList; list != nil; list = list.ParameterList {
		p := list.ParameterDeclaration
		q.params = append(q.params, u.applyAbstract(u.applyDeclarator(u.qualifiersOfSpecifiers(p.DeclarationSpecifiers), p.Declarator), p.AbstractDeclarator).decayed())
	}
	return q
}

func (u *Unit) applyDeclarator(q qualified, d *cc.Declarator) qualified {
	if d == nil {
		return q
	}
	q = q.behind(d.Pointer)
	for direct := d.DirectDeclarator; direct != nil; direct = direct.DirectDeclarator {
		switch direct.Case {
		case cc.DirectDeclaratorIdent:
		case cc.DirectDeclaratorDecl:
			return u.applyDeclarator(q, direct.Declarator)
		case cc.DirectDeclaratorFuncParam, cc.DirectDeclaratorFuncIdent:
			q = u.qualifiersOfFunction(q, direct.ParameterTypeList)
		default:
			q = q.derive(arrayOfInner)
		}
	}
	return q
}

func (u *Unit) applyAbstract(q qualified, d *cc.AbstractDeclarator) qualified {
	if d == nil {
		return q
	}
	q = q.behind(d.Pointer)
	for direct := d.DirectAbstractDeclarator; direct != nil; direct = direct.DirectAbstractDeclarator {
		switch direct.Case {
		case cc.DirectAbstractDeclaratorDecl:
			return u.applyAbstract(q, direct.AbstractDeclarator)
		case cc.DirectAbstractDeclaratorFunc:
			q = u.qualifiersOfFunction(q, direct.ParameterTypeList)
		default:
			q = q.derive(arrayOfInner)
		}
	}
	return q
}

func (u *Unit) qualifiersOfType(n *cc.TypeName) qualified {
	return u.applyAbstract(u.qualifiersOfSpecifiers(n.SpecifierQualifierList), n.AbstractDeclarator)
}

func (u *Unit) qualifiersOfName(d *cc.Declarator) qualified {
	q := u.applyDeclarator(u.qualifiersOfSpecifiers(u.specifiersOf(d)), d)
	if d != nil && d.IsParam() && q.derivation > pointerToInner {
		return q.decayed()
	}
	return q
}

// qualifiersOf returns those of an expression's type, which does not decay.
func (u *Unit) qualifiersOf(n cc.ExpressionNode) qualified {
	valueOf := func(n cc.ExpressionNode) qualified { return u.qualifiersOf(n).decayed() }
	pointerAmong := func(a, b cc.ExpressionNode) qualified {
		if cc.IsArithmeticType(a.Type()) {
			return valueOf(b)
		}
		return valueOf(a)
	}
	switch n := unwrap(n).(type) {
	case *cc.ExpressionList:
		for n.ExpressionList != nil {
			n = n.ExpressionList
		}
		return valueOf(n.AssignmentExpression)
	case *cc.AssignmentExpression:
		return valueOf(n.UnaryExpression)
	case *cc.ConditionalExpression:
		a, b := valueOf(cmp.Or(n.ExpressionList, n.LogicalOrExpression)), valueOf(n.ConditionalExpression)
		if a.inner == nil || b.inner != nil && b.inner.inner != nil { // a may be a null pointer
			a, b = b, a
		}
		if a.inner != nil {
			return a.inner.with(b.below().set).derive(pointerToInner)
		}
	case *cc.AdditiveExpression:
		if !cc.IsArithmeticType(n.Type()) {
			return pointerAmong(n.AdditiveExpression, n.MultiplicativeExpression)
		}
	case *cc.CastExpression:
		return u.qualifiersOfType(n.TypeName).unqualified()
	case *cc.UnaryExpression:
		switch n.Case {
		case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
			return valueOf(n.UnaryExpression)
		case cc.UnaryExpressionAddrof:
			return u.qualifiersOf(n.CastExpression).derive(pointerToInner)
		case cc.UnaryExpressionDeref:
			return valueOf(n.CastExpression).below()
		}
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionIndex {
			return pointerAmong(n.PostfixExpression, n.ExpressionList).below()
		}
		return u.qualifiersOfPostfix(n)
	case *cc.PrimaryExpression:
		return u.qualifiersOfPrimary(n)
	}
	return qualified{}
}

func (u *Unit) qualifiersOfPostfix(n *cc.PostfixExpression) qualified {
	switch {
	case n.Case == cc.PostfixExpressionComplit:
		return u.qualifiersOfType(n.TypeName)
	case calleeName(n) == "__builtin_choose_expr":
		return u.qualifiersOf(u.chosen(n))
	}
	switch operand := u.qualifiersOf(n.PostfixExpression); {
	case n.Case == cc.PostfixExpressionCall:
		return operand.decayed().below().below()
	case n.Field() == nil:
		return operand.decayed()
	case n.Case == cc.PostfixExpressionPSelect:
		return u.qualifiersOfName(n.Field().Declarator()).with(operand.below().set)
	default:
		return u.qualifiersOfName(n.Field().Declarator()).with(operand.set)
	}
}

func (u *Unit) qualifiersOfPrimary(n *cc.PrimaryExpression) qualified {
	switch {
	case isString(n):
		return qualified{}.derive(arrayOfInner)
	case n.Case == cc.PrimaryExpressionGeneric && n.GenericSelection.Associated() != nil:
		return u.qualifiersOf(n.GenericSelection.Associated().AssignmentExpression)
	case n.Case == cc.PrimaryExpressionStmt:
		if last := lastExpression(n.CompoundStatement); last != nil {
			return u.qualifiersOf(last).decayed()
		}
	}
	return u.qualifiersOfName(declaratorOf(n))
}
