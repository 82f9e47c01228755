// This file evaluates expressions while main is followed.

package cfront

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
)

func numberOf(e ir.Expr) datum {
	constant, _ := e.(*ir.Const)
	return datum{number: constant}
}

func (d datum) truth() (isTrue, isKnown bool) {
	if d.number == nil {
		return false, false
	}
	return !ir.IsInt(ir.Truth(promote(d.number)), 0), true
}

func (d datum) asTruth() datum {
	if d.number == nil {
		return datum{}
	}
	return numberOf(ir.Truth(promote(d.number)))
}

func (f *follower) convert(d datum, to cc.Type) datum {
	switch {
	case cc.IsArithmeticType(to):
		f.leak(d) // as an integer, an address is lost from sight
		if s := shapeOf(to, noExtent); d.number != nil && s.Kind == shape.Scalar {
			return numberOf(convert(d.number, s.Elem))
		}
		return datum{}
	case d.number != nil:
		return datum{isTraced: d.number.Word == 0}
	}
	return d
}

func (f *follower) value(n cc.ExpressionNode) datum {
	n = unwrap(n)
	if n == nil || f.state == nil {
		return datum{}
	}
	f.steps++
	if left, operator, right, ok := binaryParts(n); ok {
		return combine(operator.SrcStr(), left, right, f.value(left), f.value(right))
	}
	switch n := n.(type) {
	case *cc.ExpressionList:
		for ; n.ExpressionList != nil; n = n.ExpressionList {
			f.value(n.AssignmentExpression)
		}
		return f.value(n.AssignmentExpression)
	case *cc.AssignmentExpression:
		d, place := f.value(n.AssignmentExpression), f.place(n.UnaryExpression)
		if operator := strings.TrimSuffix(n.Token.SrcStr(), "="); operator != "" {
			d = combine(operator, n.UnaryExpression, n.AssignmentExpression, f.load(place, typeOf(n.UnaryExpression)), d)
		}
		f.store(place, d, typeOf(n.UnaryExpression))
		return f.convert(d, typeOf(n.UnaryExpression))
	case *cc.ConditionalExpression:
		return f.conditional(n)
	case *cc.LogicalAndExpression:
		return f.choose(f.value(n.LogicalAndExpression), func() datum { return f.value(n.InclusiveOrExpression).asTruth() }, func() datum { return numberOf(ir.Int(0)) })
	case *cc.LogicalOrExpression:
		return f.choose(f.value(n.LogicalOrExpression), func() datum { return numberOf(ir.Int(1)) }, func() datum { return f.value(n.LogicalAndExpression).asTruth() })
	case *cc.CastExpression:
		if isOffsetOf(n) {
			return datum{number: f.constant(n)}
		}
		f.skipEffectsInTypes(n.TypeName)
		return f.convert(f.value(n.CastExpression), n.TypeName.Type())
	case *cc.UnaryExpression:
		if n.Case != cc.UnaryExpressionDeref {
			return f.unary(n)
		}
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionCall:
			return f.invoke(n)
		case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
			before, _ := f.increment(n.PostfixExpression, n.Token)
			return before
		}
	case *cc.PrimaryExpression:
		switch {
		case n.Case == cc.PrimaryExpressionStmt:
			return f.lastOf(blockItems(n.CompoundStatement))
		case n.Case == cc.PrimaryExpressionGeneric && n.GenericSelection.Associated() != nil:
			return f.value(n.GenericSelection.Associated().AssignmentExpression)
		case !isString(n) && declaratorOf(n) == nil:
			return datum{number: f.constant(n)}
		}
	}
	if t := typeOf(n); cc.IsScalarType(t) {
		return f.load(f.place(n), t)
	}
	return f.place(n)
}

// typeOf returns the type of an lvalue. That of an array does not decay, unless it is a parameter.
func typeOf(n cc.ExpressionNode) cc.Type {
	if name, ok := unwrap(n).(*cc.PrimaryExpression); ok && declaratorOf(name) != nil {
		if declaratorOf(name).IsParam() {
			return declaratorOf(name).Type().Decay()
		}
		return declaratorOf(name).Type()
	}
	return unwrap(n).Type().Undecay()
}

func (f *follower) lastOf(items []*cc.BlockItem) datum {
	if last := len(items) - 1; last >= 0 && items[last].Statement != nil && items[last].Statement.Case == cc.StatementExpr {
		f.items(items[:last])
		return f.value(items[last].Statement.ExpressionStatement.ExpressionList)
	}
	f.items(items)
	return datum{}
}

// combine applies a binary operator to the values of two operands. Without a second operand, b is a number.
func combine(operator string, left, right cc.ExpressionNode, a, b datum) datum {
	if a.number != nil && b.number != nil {
		return numberOf(arithmetic(left, operator, a.number, b.number))
	}
	if right != nil && operator == "+" && cc.IsArithmeticType(left.Type()) {
		left, right, a, b = right, left, b, a
	}
	pointer, isPointer := left.Type().Decay().(*cc.PointerType)
	if !isPointer || operator != "+" && operator != "-" || right != nil && !cc.IsArithmeticType(right.Type()) {
		return datum{}
	}
	if b.number == nil || pointer.Elem().Size() <= 0 && b.number.Word != 0 {
		return a.moved(0, inArray)
	}
	bytes := int64(b.number.Word) * pointer.Elem().Size()
	if operator == "-" {
		bytes = -bytes
	}
	return a.moved(bytes, exactly)
}

func (f *follower) increment(operand cc.ExpressionNode, operator cc.Token) (before, after datum) {
	place, t := f.place(operand), typeOf(operand)
	before = f.load(place, t)
	after = f.convert(combine(operator.SrcStr()[:1], operand, nil, before, numberOf(ir.Int(1))), t)
	f.store(place, after, t)
	return before, after
}

func (f *follower) unary(n *cc.UnaryExpression) datum {
	switch n.Case {
	case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
		_, after := f.increment(n.UnaryExpression, n.Token)
		return after
	case cc.UnaryExpressionSizeofType:
		f.skipEffectsInTypes(n.TypeName)
	case cc.UnaryExpressionSizeofExpr:
		if f.evaluatesOperand(n) {
			f.place(n.UnaryExpression)
		}
	case cc.UnaryExpressionAddrof:
		return f.place(n.CastExpression)
	case cc.UnaryExpressionPlus, cc.UnaryExpressionMinus, cc.UnaryExpressionCpl, cc.UnaryExpressionNot:
		if operand := f.value(n.CastExpression); operand.number != nil {
			return numberOf(unaryArithmetic(n, operand.number))
		}
		return datum{}
	}
	return datum{number: f.constant(n)}
}

// choose returns the value of one of two operands.
func (f *follower) choose(condition datum, then, otherwise func() datum) datum {
	var results []datum
	keep := func(arm func() datum) func() {
		return func() {
			if d := arm(); f.state != nil {
				results = append(results, d)
			}
		}
	}
	f.either(condition, keep(then), keep(otherwise))
	if len(results) == 0 {
		return datum{}
	}
	return results[0].join(results[len(results)-1])
}

func (f *follower) conditional(n *cc.ConditionalExpression) datum {
	condition := f.value(n.LogicalOrExpression)
	arm := func(operand cc.ExpressionNode) func() datum {
		return func() datum {
			d := condition
			if operand != nil {
				d = f.value(operand)
			}
			if d.number != nil && isBelowZero(d.number) && !cc.IsSignedInteger(n.Type()) { // cc may take an enumerator for unsigned
				return datum{}
			}
			return f.convert(d, n.Type())
		}
	}
	return f.choose(condition, arm(n.ExpressionList), arm(n.ConditionalExpression))
}

// place returns the address of an lvalue, or of a struct that is none.
func (f *follower) place(n cc.ExpressionNode) datum {
	switch n := unwrap(n).(type) {
	case *cc.PrimaryExpression:
		switch d := declaratorOf(n); {
		case isString(n):
			return addressOf(f.unnamedAt(n, "a string"))
		case d != nil:
			r := f.regionOf(f.symbolOf(d))
			r.isFunction = r.isFunction || f.isFunction(n)
			if r.isHidden && !r.isFunction {
				f.skip(f.effectsOfCalling(r.symbol))
			}
			return addressOf(r)
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref {
			return f.value(n.CastExpression)
		}
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionIndex:
			return combine("+", n.PostfixExpression, n.ExpressionList, f.value(n.PostfixExpression), f.value(n.ExpressionList))
		case cc.PostfixExpressionSelect, cc.PostfixExpressionPSelect:
			return f.member(n)
		case cc.PostfixExpressionComplit:
			f.skipEffectsInTypes(n.TypeName)
			r, c := f.unnamedAt(n, "a literal"), &contents{cells: map[int64]datum{}}
			f.initialize(c, listInitializers(n.InitializerList))
			f.state.set(r, c)
			return addressOf(r)
		}
	}
	f.skip(f.effectsIn(n))
	return datum{}
}

func (f *follower) member(n *cc.PostfixExpression) datum {
	whole, field := f.value(n.PostfixExpression), n.Field()
	if field == nil || field.IsBitfield() {
		return whole.moved(0, inArray)
	}
	for _, a := range whole.targets {
		if a.declared == nil && a.element == nil && a.bytes == 0 {
			a.element = n.PostfixExpression.Type()
			if pointer, ok := a.element.Decay().(*cc.PointerType); ok {
				a.element = pointer.Elem()
			}
		}
	}
	return whole.moved(field.Offset(), exactly)
}

// unnamedAt returns the region that a node makes in this chain of calls. A loop gets the same each time, so that its state settles.
func (f *follower) unnamedAt(n cc.Node, name string) *region {
	if f.unnamed == nil {
		f.unnamed = map[cc.Node]*region{}
	}
	if f.unnamed[n] == nil {
		f.unnamed[n] = &region{symbol: symbol{name: name}, initial: &contents{}}
	}
	return f.unnamed[n]
}

func (f *follower) allocate(n *cc.PostfixExpression) datum {
	r := f.unnamedAt(n, "an allocation")
	f.state.set(r, r.initial)
	return addressOf(r)
}

// invoke follows a call. What returns void * and gets no pointer, or is named as allocators are, gives a new object unless its body shows otherwise.
func (f *follower) invoke(n *cc.PostfixExpression) (result datum) {
	if calleeName(n) == "__builtin_choose_expr" {
		return f.value(f.chosen(n))
	}
	callee, isExact := f.value(n.PostfixExpression).only()
	var args []datum
	for _, arg := range arguments(n) {
		args = append(args, f.value(arg))
	}
	switch {
	case f.state == nil:
		return datum{}
	case !isExact:
		for _, r := range f.taken {
			if r.isFunction {
				f.skip(f.effectsOfCalling(r.symbol))
			}
		}
		f.callsUnknown = true
		f.pass(n, args)
		return datum{}
	case callee.symbol == f.kernel:
		f.arrive()
		f.found.calls = append(f.found.calls, kernelCall{f.position(n), args, maps.Clone(f.leave())})
		return datum{}
	case callee.isHidden || f.isDefinedFunction(callee.symbol):
		result = f.defined(n, callee.region, args)
	default:
		result = f.external(n, callee.name, args)
	}
	returned, isPointer := n.Type().(*cc.PointerType)
	getsPointer := slices.ContainsFunc(arguments(n), func(arg cc.ExpressionNode) bool { return !cc.IsArithmeticType(arg.Type()) && arg.Value() == cc.Unknown })
	if isVoid := isPointer && returned.Elem().Kind() == cc.Void; !result.isTraced && result.number == nil && (isVoid && !getsPointer || strings.Contains(callee.name, "alloc")) && !isRecord(n.Type()) {
		return f.allocate(n)
	}
	return result
}

// defined follows a call of a function that the units define, unless that did not parse or is running already.
func (f *follower) defined(n *cc.PostfixExpression, callee *region, args []datum) datum {
	for _, u := range f.unitsWith(callee.symbol) {
		function := u.definition(callee.name)
		for c := f.call; c != nil; c = c.caller {
			if c.function == function {
				function = nil
			}
		}
		if function != nil && u.skipped[callee.name] == nil && f.steps <= mostFollowed {
			return f.enter(n, u, function, args)
		}
	}
	for _, arg := range args {
		f.leak(arg)
	}
	f.skip(f.effectsOfCalling(callee.symbol))
	return datum{}
}

// external follows a call of a function that is in no unit.
func (f *follower) external(n *cc.PostfixExpression, name string, args []datum) datum {
	switch name = strings.TrimPrefix(name, "__builtin_"); {
	case len(args) > 0 && name == "assume_aligned":
		return args[0]
	case len(args) > 0 && name == "posix_memalign":
		f.store(args[0], f.allocate(n), arguments(n)[0].Type().Decay())
		return datum{}
	case slices.Contains(printing, name) && !slices.ContainsFunc(arguments(n), storesCount):
		return datum{}
	}
	f.callsUnknown = f.callsUnknown || !isInLibrary(calleeName(n))
	f.pass(n, args)
	if len(args) > 0 && isMemoryFunction(name) {
		return args[0]
	}
	if isInLibrary(calleeName(n)) && cc.IsArithmeticType(n.Type()) {
		return datum{number: f.constant(n)}
	}
	return datum{}
}

// pass gives arguments to code that is not followed, which may write through all but those that point to constant numbers.
func (f *follower) pass(n *cc.PostfixExpression, args []datum) {
	for i, arg := range arguments(n) {
		pointer, isPointer := arg.Type().Decay().(*cc.PointerType)
		leadsOn := !isPointer || !cc.IsArithmeticType(pointer.Elem())
		if cc.IsArithmeticType(arg.Type()) || takesConst(n, i) && !leadsOn {
			continue
		}
		f.leak(args[i])
		if !args[i].isTraced || leadsOn { // perhaps to pointers that have been forgotten
			f.forgetTaken(everyNumber)
		}
	}
}
