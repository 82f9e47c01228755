// This file translates operators, on numbers and on pointers.

package cfront

import (
	"cmp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func binaryParts(n cc.ExpressionNode) (left cc.ExpressionNode, operator cc.Token, right cc.ExpressionNode, ok bool) {
	switch n := n.(type) {
	case *cc.MultiplicativeExpression:
		return n.MultiplicativeExpression, n.Token, n.CastExpression, true
	case *cc.AdditiveExpression:
		return n.AdditiveExpression, n.Token, n.MultiplicativeExpression, true
	case *cc.ShiftExpression:
		return n.ShiftExpression, n.Token, n.AdditiveExpression, true
	case *cc.RelationalExpression:
		return n.RelationalExpression, n.Token, n.ShiftExpression, true
	case *cc.EqualityExpression:
		return n.EqualityExpression, n.Token, n.RelationalExpression, true
	case *cc.AndExpression:
		return n.AndExpression, n.Token, n.EqualityExpression, true
	case *cc.ExclusiveOrExpression:
		return n.ExclusiveOrExpression, n.Token, n.AndExpression, true
	case *cc.InclusiveOrExpression:
		return n.InclusiveOrExpression, n.Token, n.ExclusiveOrExpression, true
	}
	return nil, cc.Token{}, nil, false
}

func (t *translator) binary(at cc.Node, spelling string, left, right value) value {
	if spelling == "==" || spelling == "!=" {
		left, right = besideFunction(left, right)
	}
	if left.shape.Kind != shape.Pointer && right.shape.Kind != shape.Pointer {
		return arithmeticValue(at, spelling, left, right)
	}
	symbol, left, right := withLessFirst(spelling, left, right)
	code, _ := opgraph.OpcodeOfOperator(symbol, opgraph.I32)
	return t.pointerBinary(at, code, left, right)
}

// withLessFirst makes b < a of a > b, since no opcode tests for greater.
func withLessFirst[T any](symbol string, a, b T) (string, T, T) {
	if symbol == ">" || symbol == ">=" {
		return "<" + symbol[1:], b, a
	}
	return symbol, a, b
}

// unaryArithmetic applies +, -, ~ or ! to a number.
func unaryArithmetic(n *cc.UnaryExpression, operand ir.Expr) ir.Expr {
	switch operand = promote(operand); {
	case n.Case == cc.UnaryExpressionPlus:
		return operand
	case n.Case == cc.UnaryExpressionNot:
		return ir.Not(operand)
	case n.Case == cc.UnaryExpressionCpl:
		return withNumber(opgraph.Xor, asInteger(n.CastExpression, scalarValue(operand)), -1)
	case operand.Type().IsFloat():
		return ir.Apply(opgraph.Fneg, operand)
	}
	return ir.Apply(opgraph.Sub, ir.Number(operand.Type(), 0), operand)
}

// arithmetic applies a binary operator to two numbers.
func arithmetic(at cc.Node, spelling string, a, b ir.Expr) ir.Expr {
	symbol, a, b := withLessFirst(spelling, promote(a), promote(b))
	if spelling != "<<" && spelling != ">>" {
		a, b = balance(a, b)
	}
	code, ok := opgraph.OpcodeOfOperator(symbol, a.Type())
	if !ok || b.Type().IsFloat() && code.IsShift() {
		fail(at, "the operator %s needs integers", spelling)
	}
	if narrow := narrowed(a, b); narrow != nil && code.IsComparison() {
		a, b = narrow[0], narrow[1]
	}
	return applyOperator(code, a, b)
}

func (t *translator) pointerBinary(at cc.Node, code opgraph.Opcode, left, right value) value {
	if left.shape.Kind != shape.Pointer && code.IsCommutative() || isNull(left) && code.IsCommutative() {
		left, right = right, left
	}
	switch {
	case code == opgraph.Ne && isNull(right) && left.shape.Kind == shape.Pointer:
		return scalarValue(t.truth(left.place))
	case code == opgraph.Eq && isNull(right) && left.shape.Kind == shape.Pointer:
		return scalarValue(ir.Not(t.truth(left.place)))
	case code.IsComparison() && left.shape.Kind == right.shape.Kind && (isOnlyNull(left.place) || isOnlyNull(right.place)):
		return scalarValue(ir.Apply(code, t.truth(left.place), t.truth(right.place)))
	case (code == opgraph.Add || code == opgraph.Sub) && right.shape.Kind == shape.Scalar:
		if left.shape.Inner.Kind == shape.Void { // GNU C moves it by bytes
			moved := t.retype(at, left.place, byteShape).flattened().advanced(code, asInteger(at, right))
			return value{shape: left.shape, place: moved}
		}
		return pointerTo(dereference(at, left).flattened().advanced(code, asInteger(at, right)))
	case left.shape.Kind != right.shape.Kind || code != opgraph.Sub && !code.IsComparison():
		refuse(at, "this operation on a pointer")
	}
	if code == opgraph.Sub && left.shape.Inner.Kind == shape.Void {
		left.place, right.place = t.retype(at, left.place, byteShape), t.retype(at, right.place, byteShape)
	}
	x, y, unit := t.positions(at, left.place, right.place, !code.IsCommutative())
	if code == opgraph.Sub {
		return scalarValue(ir.Convert(ir.Apply(opgraph.Div, ir.Apply(code, x, y), unit), opgraph.I64))
	}
	if all := union(left.place.targets, right.place.targets); code.IsCommutative() && len(all) > 1 && slices.ContainsFunc(all, t.storage.mayBeAbsent) {
		first, second := t.truth(left.place), t.truth(right.place) // two null pointers are equal, whichever parameters they came from
		return scalarValue(ir.Select(ir.Apply(opgraph.And, first, second), ir.Apply(code, x, y), ir.Apply(code, first, second)))
	}
	return scalarValue(ir.Apply(code, x, y))
}

func isOnlyNull(p place) bool { return slices.Equal(p.targets, []target{{}}) }

func isNull(v value) bool {
	if v.shape.Kind == shape.Pointer {
		return v.shape.Inner.Kind == shape.Void && isOnlyNull(v.place)
	}
	return ir.IsInt(v.expr, 0)
}

func (t *translator) assignment(n *cc.AssignmentExpression, used bool) value {
	v := t.value(n.AssignmentExpression)
	target := t.place(n.UnaryExpression)
	if operator := strings.TrimSuffix(n.Token.SrcStr(), "="); operator != "" {
		v = t.binary(n.Token, operator, t.load(n, target), v)
	}
	return t.update(n.Token, target, v, used)
}

func (t *translator) increment(operand cc.ExpressionNode, operator cc.Token, used bool) value {
	target := t.place(operand)
	return t.update(operator, target, t.binary(operator, operator.SrcStr()[:1], t.load(operand, target), scalarValue(ir.Int(1))), used)
}

// update stores a value and, if that is used, returns it in a form that the store does not disturb.
func (t *translator) update(at cc.Node, target place, v value, used bool) value {
	if used {
		v = t.freezeValue(t.cast(at, v, target.shape))
	}
	t.store(at, target, v)
	return v
}

func (t *translator) conditional(n *cc.ConditionalExpression) value {
	if n.ExpressionList == nil { // a ?: b
		first := t.freezeValue(t.value(n.LogicalOrExpression))
		return t.choice(n, t.isTrue(n, first), func() value { return first }, func() value { return t.value(n.ConditionalExpression) })
	}
	return t.choice(n, t.condition(n.LogicalOrExpression),
		func() value { return t.value(n.ExpressionList) }, func() value { return t.value(n.ConditionalExpression) })
}

// choice evaluates one of two operands. It is a select if neither has side effects.
func (t *translator) choice(at cc.Node, cond ir.Expr, then, otherwise func() value) value {
	var arms [2]value
	blocks := [2]ir.Block{t.collect(func() { arms[0] = then() }), t.collect(func() { arms[1] = otherwise() })}
	arms[0], arms[1] = besideFunction(arms[0], arms[1])
	var result value
	var keep func(arm value)
	switch a, b := arms[0].shape, arms[1].shape; {
	case a.Kind == shape.Void || b.Kind == shape.Void:
		result, keep = voidValue, func(value) {}
	case a.Kind == shape.Scalar && b.Kind == shape.Scalar:
		x, y := balance(arms[0].expr, arms[1].expr)
		first, isPure := checksIn(blocks[0])
		if second, isAlsoPure := checksIn(blocks[1]); isPure && isAlsoPure {
			if len(first)+len(second) > 0 {
				t.emit(&ir.Guard{At: t.at(), Body: ir.Block{&ir.If{At: t.at(), Cond: cond, Then: first, Else: second}}})
			}
			return wrappedAs(cmp.Or(oddWidth(a, b), voidShape), ir.Select(cond, x, y))
		}
		chosen := ir.NewVar("t", x.Type())
		result, keep = scalarValue(chosen), func(arm value) { t.assign(chosen, ir.Convert(arm.expr, x.Type())) }
	default:
		// Either arm's place can be read after the if, once the condition is kept.
		cond = t.freeze(cond)
		result, keep = t.eitherPlace(at, cond, arms), func(value) {}
	}
	for i := range blocks {
		blocks[i] = append(blocks[i], t.collect(func() { keep(arms[i]) })...)
	}
	if len(blocks[0])+len(blocks[1]) > 0 {
		t.emit(&ir.If{At: t.at(), Cond: cond, Then: blocks[0], Else: blocks[1]})
	}
	return result
}

// eitherPlace returns the pointer or struct that is arms[0] if cond is 1, and else arms[1].
func (t *translator) eitherPlace(at cc.Node, cond ir.Expr, arms [2]value) value {
	common := arms[0].shape
	if isNull(arms[0]) && arms[1].shape.Kind != shape.Scalar {
		common = arms[1].shape
	}
	a, b := t.cast(at, arms[0], common).place, t.cast(at, arms[1], common).place
	unit := int64(0)
	if a.view != nil || b.view != nil {
		unit = shape.GCD(t.viewOf(a, a.shape).unit(), t.viewOf(b, b.shape).unit())
	}
	either := place{shape: a.shape, targets: slices.Clone(a.targets)}.atUnits(ir.Select(cond, t.offsetIn(at, a, unit), t.offsetIn(at, b, unit)), unit)
	for _, g := range b.targets {
		if !slices.Contains(either.targets, g) {
			either.targets = append(either.targets, g)
		}
	}
	if needsTag(either.targets) && len(a.targets) > 0 && len(b.targets) > 0 {
		either = t.tagged(either, ir.Select(cond, t.tagIn(a), t.tagIn(b)))
	} else {
		either.chosen, either.tag = slices.Concat(a.chosen, b.chosen), cmp.Or(a.tag, b.tag)
	}
	return value{shape: common, place: either}
}

// positions is addresses for a comparison that the source makes. It refuses one that only makes sense if two of the kernel's parameters overlap.
func (t *translator) positions(at cc.Node, a, b place, ordered bool) (x, y, unit ir.Expr) {
	related := len(a.targets) == 0 || len(b.targets) == 0 || slices.ContainsFunc(a.targets, func(g target) bool {
		return slices.ContainsFunc(b.targets, func(h target) bool { return g == h || g.root == h.root && (a.view != nil || b.view != nil) })
	})
	const hint = "pass a length in place of the second pointer"
	if ordered && !related && t.isKernel {
		refuseWithHint(at, "ordering or subtracting pointers into different arrays", hint)
	}
	if !related && t.isKernel && t.inLoop && len(a.targets)+len(b.targets) == 2 && !ir.Equal(a.offset(), b.offset()) {
		refuseWithHint(at, "walking a pointer until it meets one into a different array", hint)
	}
	return t.addresses(at, a, b)
}
