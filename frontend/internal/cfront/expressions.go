// This file translates expressions, to values and to places.

package cfront

import (
	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// value is the result of an expression: a scalar's expr, the place that a pointer points to, or where a struct lies.
type value struct {
	shape *shape.Shape
	expr  ir.Expr
	place place
}

var voidValue = value{shape: voidShape}

func scalarValue(e ir.Expr) value { return value{shape: shape.Of(e.Type()), expr: e} }

func pointerTo(p place) value { return value{shape: shape.PointerTo(p.shape), place: p} }

// unwrap removes parentheses and the nodes that only pass an operand on.
func unwrap(n cc.ExpressionNode) cc.ExpressionNode {
	switch x := n.(type) {
	case *cc.PrimaryExpression:
		if x.Case == cc.PrimaryExpressionExpr {
			return unwrap(x.ExpressionList)
		}
	case *cc.ConstantExpression:
		return unwrap(x.ConditionalExpression)
	case *cc.ExpressionList:
		if x.ExpressionList == nil {
			return unwrap(x.AssignmentExpression)
		}
	}
	return n
}

func (t *translator) scalar(n cc.ExpressionNode) ir.Expr { return asScalar(n, t.value(n)) }

func asScalar(at cc.Node, v value) ir.Expr {
	if v.shape.Kind != shape.Scalar {
		refuse(at, "using "+describe(v.shape)+" as a number")
	}
	return v.expr
}

func (t *translator) integer(n cc.ExpressionNode) ir.Expr { return asInteger(n, t.value(n)) }

func asInteger(at cc.Node, v value) ir.Expr {
	if asScalar(at, v).Type().IsFloat() {
		fail(at, "an integer is needed here, not %s", describe(v.shape))
	}
	return promote(v.expr)
}

// condition returns 1 if an expression is true, and else 0.
func (t *translator) condition(n cc.ExpressionNode) ir.Expr {
	if call, ok := unwrap(n).(*cc.PostfixExpression); ok && calleeName(call) == "__builtin_expect" && len(arguments(call)) == 2 && !hasEffect(arguments(call)[1]) {
		if tested := arguments(call)[0]; cc.IsIntegerType(tested.Type()) { // it needs no conversion to long, which a machine may lack
			n = tested
		}
	}
	return t.isTrue(n, t.value(n))
}

func (t *translator) isTrue(n cc.Node, v value) ir.Expr {
	if v.shape.Kind == shape.Pointer {
		return t.truth(v.place)
	}
	return ir.Truth(promote(asScalar(n, v)))
}

// effect translates an expression whose value is not used.
func (t *translator) effect(n cc.ExpressionNode) {
	switch x := unwrap(n).(type) {
	case nil:
	case *cc.ExpressionList:
		for ; x != nil; x = x.ExpressionList {
			t.effect(x.AssignmentExpression)
		}
	case *cc.AssignmentExpression:
		t.assignment(x, false)
	case *cc.PostfixExpression:
		if x.Case == cc.PostfixExpressionInc || x.Case == cc.PostfixExpressionDec {
			t.increment(x.PostfixExpression, x.Token, false)
		} else if !t.print(x) {
			t.value(x)
		}
	case *cc.UnaryExpression:
		if x.Case == cc.UnaryExpressionInc || x.Case == cc.UnaryExpressionDec {
			t.increment(x.UnaryExpression, x.Token, false)
		} else {
			t.value(x)
		}
	default:
		t.value(x)
	}
}

func (t *translator) value(n cc.ExpressionNode) value {
	n = unwrap(n)
	if v, isKnown := t.evaluated[n]; isKnown {
		return v
	} else if v, isFunction := t.functionValue(n); isFunction {
		return v
	}
	if left, operator, right, ok := binaryParts(n); ok {
		return t.binary(operator, operator.SrcStr(), t.value(left), t.value(right))
	}
	switch n := n.(type) {
	case *cc.ExpressionList:
		for ; n.ExpressionList != nil; n = n.ExpressionList {
			t.effect(n.AssignmentExpression)
		}
		return t.value(n.AssignmentExpression)
	case *cc.AssignmentExpression:
		return t.assignment(n, true)
	case *cc.ConditionalExpression:
		return t.conditional(n)
	case *cc.LogicalAndExpression:
		return t.choice(n, t.condition(n.LogicalAndExpression), t.truthOf(n.InclusiveOrExpression), constant(0))
	case *cc.LogicalOrExpression:
		return t.choice(n, t.condition(n.LogicalOrExpression), constant(1), t.truthOf(n.LogicalAndExpression))
	case *cc.CastExpression:
		if isOffsetOf(n) {
			return scalarValue(t.library().offsetOf(n))
		}
		to := t.typeNamed(n.TypeName)
		if t.plan.function != nil && isPointerToInteger(n) {
			return t.cast(n, t.asNumber(n), to)
		} else if t.plan.function != nil && isIntegerToPointer(n) {
			return t.cast(n, t.asPointer(n), to)
		} else if union, isUnion := n.TypeName.Type().(*cc.UnionType); isUnion && cc.IsArithmeticType(n.CastExpression.Type()) {
			return t.unionOf(n, union, to)
		}
		return t.cast(n, t.value(n.CastExpression), to)
	case *cc.UnaryExpression:
		return t.unary(n)
	case *cc.PostfixExpression:
		return t.postfix(n)
	case *cc.PrimaryExpression:
		return t.primary(n)
	}
	refuse(n, "this kind of expression")
	return voidValue
}

func constant(n int) func() value { return func() value { return scalarValue(ir.Int(n)) } }

func (t *translator) truthOf(n cc.ExpressionNode) func() value {
	return func() value { return scalarValue(t.condition(n)) }
}

// load returns the value in a place. That of an array is a pointer to its first element.
func (t *translator) load(at cc.Node, p place) value {
	switch p.shape.Kind {
	case shape.Scalar:
		for _, g := range p.targets {
			if d, isNamed := g.root.(*cc.Declarator); isNamed && t.extentOf != noExtentKind && t.object(d).vars[g.fields] != nil {
				t.extentVariable(d, d, t.object(d).vars[g.fields])
			}
		}
		return valueIn(p.shape, t.read(p))
	case shape.Array:
		return pointerTo(p.element(ir.Int(0)))
	case shape.Pointer:
		return value{shape: p.shape, place: t.pointee(at, p)}
	case shape.Struct:
		return value{shape: p.shape, place: p}
	}
	refuseShape(at, p.shape)
	return voidValue
}

func (t *translator) store(at cc.Node, p place, v value) {
	declared := *p.shape
	declared.Bits = 0 // the store itself drops the bits that do not fit
	switch v = t.cast(at, v, &declared); p.shape.Kind {
	case shape.Scalar:
		t.write(p, v.expr)
	case shape.Pointer:
		t.setPointer(at, p, v.place)
	case shape.Struct:
		t.copyObject(p, v.place)
	}
}

func (t *translator) cast(at cc.Node, v value, to *shape.Shape) value {
	switch from := v.shape.Kind; {
	case to.Kind == shape.Void:
		return voidValue
	case to.Bits > 0 && from == shape.Scalar:
		return valueIn(to, fitted(convert(v.expr, to.Elem), to))
	case to.Kind == shape.Scalar && from == shape.Scalar:
		return scalarValue(convert(v.expr, to.Elem))
	case to.Kind == shape.Scalar && to.Elem.Bool && from == shape.Pointer:
		return scalarValue(convert(t.truth(v.place), to.Elem))
	case to.Elem.Function.Signature != "" && from == shape.Pointer && isNull(v):
		return scalarValue(ir.Number(opgraph.U64, 0))
	case to.Kind == shape.Pointer && from == shape.Scalar && ir.IsInt(v.expr, 0):
		return pointerTo(wholeOf(nil, to.Inner).flattened())
	case to.Kind == shape.Pointer && from == shape.Pointer:
		return value{shape: to, place: t.retype(at, v.place, to.Inner)}
	case to.Kind == shape.Struct && v.shape.Alike(to):
		return v
	case to.Kind == shape.Unsupported:
		refuseShape(at, to)
	case to.Kind == shape.Pointer && from == shape.Scalar, to.Kind == shape.Scalar && from == shape.Pointer:
		refuseWithHint(at, "converting "+describe(v.shape)+" to "+describe(to), "C needs a cast between a pointer and an integer")
	}
	refuse(at, "converting "+describe(v.shape)+" to "+describe(to))
	return voidValue
}

// place translates an expression that names an object.
func (t *translator) place(n cc.ExpressionNode) place {
	if p, ok := t.tryPlace(n); ok {
		return p
	}
	v := t.value(n)
	if v.shape.Kind != shape.Struct {
		fail(n, "this is not a variable, an element or a field")
	}
	return v.place
}

func (t *translator) tryPlace(n cc.ExpressionNode) (place, bool) {
	switch n := unwrap(n).(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(n); d != nil {
			return t.variable(n, t.plan.canonical(d)), true
		}
		if isString(n) {
			return wholeOf(n, t.object(n).shape), true
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref {
			return dereference(n, t.value(n.CastExpression)), true
		}
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionIndex:
			pointer, index := t.value(n.PostfixExpression), t.value(n.ExpressionList)
			if index.shape.Kind == shape.Pointer {
				pointer, index = index, pointer
			}
			return dereference(n, pointer).advanced(opgraph.Add, asInteger(n.ExpressionList, index)), true
		case cc.PostfixExpressionSelect:
			return member(n.Token2, t.place(n.PostfixExpression)), true
		case cc.PostfixExpressionPSelect:
			return member(n.Token2, dereference(n, t.value(n.PostfixExpression))), true
		case cc.PostfixExpressionComplit:
			t.refuseEffectsInTypes(n.TypeName)
			literal := t.whole(t.plan.rootOf(n))
			if t.storage.homes[n] == nil {
				t.initializeParts(literal, listInitializers(n.InitializerList))
			}
			return literal, true
		}
	}
	return place{}, false
}

func declaratorOf(n *cc.PrimaryExpression) *cc.Declarator {
	switch resolved := n.ResolvedTo().(type) {
	case *cc.Declarator:
		return resolved
	case *cc.Parameter:
		return resolved.Declarator
	}
	return nil
}

func dereference(at cc.Node, pointer value) place {
	if pointer.shape.Kind != shape.Pointer || pointer.shape.Inner.Kind == shape.Void {
		fail(at, "%s cannot be subscripted, dereferenced or moved", describe(pointer.shape))
	}
	return pointer.place
}

func member(name cc.Token, p place) place {
	m, ok := p.shape.Member(name.SrcStr())
	switch {
	case p.shape.Kind == shape.Unsupported:
		refuseShape(name, p.shape)
	case !ok:
		fail(name, "%s has no member %s", describe(p.shape), name.SrcStr())
	case m.Shape.Innermost().Kind == shape.Unsupported:
		refuseShape(name, m.Shape.Innermost())
	case m.IsFlexible() && p.view == nil:
		refuseWithHint(name, "a flexible array member of a declared object or of the kernel's data", "give the array a length")
	}
	return p.overlay(m)
}

func (t *translator) primary(n *cc.PrimaryExpression) value {
	switch n.Case {
	case cc.PrimaryExpressionFloat:
		return scalarValue(floatLiteral(n))
	case cc.PrimaryExpressionInt:
		return scalarValue(integerLiteral(n))
	case cc.PrimaryExpressionStmt:
		return t.statementExpression(n.CompoundStatement)
	case cc.PrimaryExpressionGeneric:
		return t.value(n.GenericSelection.Associated().AssignmentExpression)
	}
	if enumerator, ok := n.ResolvedTo().(*cc.Enumerator); ok {
		if t.enumerators[enumerator] == nil {
			fail(n, "the value of %s is not an integer constant", n.Token.SrcStr())
		}
		return scalarValue(new(*t.enumerators[enumerator]))
	}
	if d := declaratorOf(n); d != nil {
		if steady := t.steadyValue(t.plan.canonical(d)); steady != nil {
			return scalarValue(steady)
		}
		if t.extentOf != noExtentKind {
			return scalarValue(t.extentVariable(n, t.plan.canonical(d), t.arguments[t.plan.canonical(d)]))
		}
	}
	p, ok := t.tryPlace(n)
	if !ok {
		fail(n, "%s is not declared", n.Token.SrcStr())
	}
	return t.load(n, p)
}

// steadyValue returns the constant that a variable always holds, or nil.
func (t *translator) steadyValue(d *cc.Declarator) *ir.Const {
	init := t.steady[d]
	if global := t.globals[d.Name()]; init == nil && global != nil && global.Declarator == d && d.IsConst() {
		init = global.Initializer
	}
	if t.keepsVariables || init == nil || init.Case != cc.InitializerExpr || !cc.IsArithmeticType(d.Type()) {
		return nil
	}
	if constant, known := t.steadyValues[d]; known {
		return constant
	}
	t.steadyValues[d] = nil // for an initialiser that reads its own variable
	s := shapeOf(d.Type(), noExtent)
	var constant *ir.Const
	effects := t.collect(func() { constant, _ = t.cast(init, t.value(init.AssignmentExpression), s).expr.(*ir.Const) })
	if len(effects) > 0 {
		return nil
	}
	t.steadyValues[d] = constant
	return constant
}

func (t *translator) postfix(n *cc.PostfixExpression) value {
	switch n.Case {
	case cc.PostfixExpressionCall:
		if t.isIndirect(n) {
			return t.callThrough(n)
		}
		return t.call(n)
	case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
		target := t.place(n.PostfixExpression)
		before := t.freezeValue(t.load(n, target))
		t.store(n, target, t.binary(n, n.Token.SrcStr()[:1], before, scalarValue(ir.Int(1))))
		return before
	}
	return t.load(n, t.place(n))
}

func (t *translator) unary(n *cc.UnaryExpression) value {
	switch n.Case {
	case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
		return t.increment(n.UnaryExpression, n.Token, true)
	case cc.UnaryExpressionDeref:
		return t.load(n, t.place(n))
	case cc.UnaryExpressionAddrof:
		return t.addressOf(n)
	case cc.UnaryExpressionPlus, cc.UnaryExpressionMinus, cc.UnaryExpressionCpl:
		operand := t.value(n.CastExpression)
		return wrappedAs(operand.shape, unaryArithmetic(n, asScalar(n.CastExpression, operand)))
	case cc.UnaryExpressionNot:
		return scalarValue(ir.Not(t.condition(n.CastExpression)))
	case cc.UnaryExpressionSizeofType:
		return sizeOf(n, t.typeNamed(n.TypeName))
	case cc.UnaryExpressionSizeofExpr:
		if t.evaluatesOperand(n) {
			return sizeOf(n, t.place(n.UnaryExpression).shape)
		}
		return sizeOf(n, t.shapeOfOperand(n.UnaryExpression))
	case cc.UnaryExpressionAlignofExpr:
		return alignmentOf(unwrap(n.UnaryExpression))
	case cc.UnaryExpressionAlignofType:
		return scalarValue(integerConstant(n, opgraph.U64))
	}
	refuse(n, "the operator "+n.Token.SrcStr())
	return voidValue
}

// evaluatesOperand reports whether sizeof runs its operand, for its side effects or for a length that it fixes.
func (u *Unit) evaluatesOperand(sizeof *cc.UnaryExpression) bool {
	namesLength := len(descendants[*cc.DirectAbstractDeclarator](sizeof))+len(descendants[*cc.DirectDeclarator](sizeof)) > 0
	return (hasEffect(sizeof.UnaryExpression) || namesLength) && u.isVariableLength(u.exactTypeOf(sizeof.UnaryExpression))
}

// shapeOfOperand returns an expression's type without running it.
func (t *translator) shapeOfOperand(n cc.ExpressionNode) (s *shape.Shape) {
	unbound, extentOf := t.unbound, t.extentOf
	t.extentOf = noExtentKind
	t.collect(func() {
		if p, ok := t.tryPlace(n); ok {
			s = p.shape
		} else {
			s = t.value(n).shape
		}
	})
	t.unbound, t.extentOf = unbound, extentOf
	return s
}

func sizeOf(at cc.Node, s *shape.Shape) value {
	size := s.Size()
	if size == nil {
		fail(at, "the size of this array is not known")
	}
	for ; s.Kind == shape.Array; s = s.Inner {
		if ir.IsInt(s.Len, ir.MaxElements+1) { // shapeOf keeps no greater length
			fail(at, "this array takes more than %s", ir.SizeLimit)
		}
	}
	if s.Bytes < 0 {
		fail(at, "the size of this type is not known")
	}
	return scalarValue(size)
}

func (t *translator) addressOf(n *cc.UnaryExpression) value {
	p := t.place(n.CastExpression)
	if p.shape.Bits > 0 {
		fail(n, "a bit-field has no address")
	}
	for _, g := range p.targets {
		if g.root == nil || p.view != nil || len(p.subscripts) > 0 || len(t.object(g.root).vars) == 0 {
			continue
		}
		fail(n, "this value has no address")
	}
	if t.storage.mayStray(p) {
		return pointerTo(t.viewOf(p, p.shape))
	}
	return pointerTo(p.flattened())
}
