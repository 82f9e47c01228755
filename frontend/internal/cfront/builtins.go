// This file holds the parts of GNU C and C11 that portable code turns to once it sees __GNUC__ or __STDC_VERSION__.

package cfront

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

var builtinPattern = regexp.MustCompile(`^__builtin_(?:(ctz|ffs|popcount|parity)(l{0,2})|(bswap)(16|32|64)|` +
	`(expect|expect_with_probability|assume_aligned|prefetch|constant_p|choose_expr|trap|unreachable))$`)

// hasBuiltin answers __has_builtin.
func hasBuiltin(name string) bool {
	return isPlainBuiltin(name) || overflowPattern.MatchString(name) || name == "__builtin_types_compatible_p" || name == "__builtin_offsetof"
}

func isPlainBuiltin(name string) bool {
	return builtinPattern.MatchString(name) || isOpcodeBuiltin(name)
}

func isOpcodeBuiltin(name string) bool {
	_, _, ok := opgraph.OpcodeOfFunction(name)
	return ok && strings.HasPrefix(name, "__builtin_")
}

// operandTypes gives the type that a function on bits takes, by the end of its name.
var operandTypes = map[string]opgraph.Type{"": opgraph.U32, "l": opgraph.U64, "ll": opgraph.U64, "16": opgraph.U16, "32": opgraph.U32, "64": opgraph.U64}

func (t *translator) builtin(n *cc.PostfixExpression, name string) value {
	if isOpcodeBuiltin(name) {
		result, _ := t.libraryCall(n, name)
		return result
	}
	parts, args := builtinPattern.FindStringSubmatch(name), arguments(n)
	function := parts[1] + parts[3] + parts[5]
	switch {
	case function == "trap" || function == "unreachable":
		t.emit(&ir.Trap{At: t.at(), Message: "the kernel reached " + name})
		return voidValue
	case len(args) == 0:
		fail(n, "%s takes an argument", name)
	case function == "choose_expr":
		return t.value(t.chosen(n))
	case function == "constant_p":
		isConstant := false
		_ = t.guard(func() { t.collect(func() { _, isConstant = t.value(args[0]).expr.(*ir.Const) }) }) // what is refused is not constant
		if isConstant && !hasEffect(args[0]) {
			return scalarValue(ir.Int(1))
		}
		return scalarValue(ir.Int(0))
	}
	for _, hint := range args[1:] {
		t.effect(hint)
	}
	switch {
	case function == "prefetch":
		if hasEffect(args[0]) {
			t.effect(args[0])
		}
		return voidValue
	case function == "assume_aligned":
		return t.value(args[0])
	case strings.HasPrefix(function, "expect"):
		return scalarValue(ir.Convert(t.scalar(args[0]), opgraph.I64))
	}
	x := t.freeze(ir.Convert(t.scalar(args[0]), operandTypes[parts[2]+parts[4]]))
	if function == "bswap" {
		return scalarValue(swappedBytes(x))
	}
	return scalarValue(t.countBits(function, x))
}

// withNumber applies an operation to x and a constant of its type.
func withNumber(code opgraph.Opcode, x ir.Expr, n int64) ir.Expr {
	return ir.Apply(code, x, ir.Number(x.Type(), n))
}

func swappedBytes(x ir.Expr) ir.Expr {
	wide, bits := ir.Convert(x, opgraph.IntType(max(x.Type().Bits(), 32), false)), int64(x.Type().Bits())
	var swapped ir.Expr = ir.Number(wide.Type(), 0)
	for low := int64(0); low < bits; low += 8 {
		part := withNumber(opgraph.And, withNumber(opgraph.Lshr, wide, low), 0xff)
		swapped = ir.Apply(opgraph.Or, swapped, withNumber(opgraph.Shl, part, bits-8-low))
	}
	return ir.Convert(swapped, x.Type())
}

// countBits gives ctz of 0, which gcc leaves undefined, the number of bits.
func (t *translator) countBits(function string, x ir.Expr) ir.Expr {
	switch function {
	case "ctz":
		return t.ones(ir.Apply(opgraph.And, withNumber(opgraph.Xor, x, -1), withNumber(opgraph.Sub, x, 1)))
	case "ffs":
		return ir.Select(ir.Truth(x), t.ones(ir.Apply(opgraph.Xor, x, withNumber(opgraph.Sub, x, 1))), ir.Int(0))
	case "parity":
		return withNumber(opgraph.And, t.ones(x), 1)
	}
	return t.ones(x)
}

// ones counts the bits that are set, by adding neighbouring fields of twice the width each time.
func (t *translator) ones(x ir.Expr) ir.Expr {
	for i, mask := range []int64{0x5555_5555_5555_5555, 0x3333_3333_3333_3333, 0x0f0f_0f0f_0f0f_0f0f} {
		x = t.freeze(x)
		x = ir.Apply(opgraph.Add, withNumber(opgraph.And, x, mask), withNumber(opgraph.And, withNumber(opgraph.Lshr, x, 1<<i), mask))
	}
	for by := int64(8); by < int64(x.Type().Bits()); by *= 2 {
		x = t.freeze(x)
		x = ir.Apply(opgraph.Add, x, withNumber(opgraph.Lshr, x, by))
	}
	return ir.Convert(withNumber(opgraph.And, x, 0x7f), opgraph.I32)
}

// statementExpression translates ({ ... }), whose value is that of its last statement.
func (t *translator) statementExpression(n *cc.CompoundStatement) value {
	inner := map[*cc.JumpStatement]bool{}
	for _, loop := range descendants[*cc.IterationStatement](n) {
		for _, jump := range descendants[*cc.JumpStatement](loop.Statement) {
			inner[jump] = jump.Case == cc.JumpStatementBreak || jump.Case == cc.JumpStatementContinue
		}
	}
	for _, jump := range descendants[*cc.JumpStatement](n) {
		if !inner[jump] {
			refuseWithHint(jump, "in a statement expression, a jump other than those of its own loops", "write a function")
		}
	}
	defer func(outer *cc.Scope) { t.scope = outer }(t.scope)
	t.scope = n.LexicalScope()
	items := blockItems(n)
	if len(items) == 0 {
		return voidValue
	}
	labels, last := labelsOf(items[len(items)-1].Statement)
	if last == nil || last.Case != cc.StatementExpr || last.ExpressionStatement.ExpressionList == nil {
		t.items(items, nil)
		return voidValue
	}
	if len(labels) > 0 {
		refuse(labels[0], "a label on the value of a statement expression")
	}
	t.items(items[:len(items)-1], nil)
	return t.freezeValue(t.value(last.ExpressionStatement.ExpressionList))
}

// chosen returns the operand that __builtin_choose_expr stands for. cc has checked that there are three, and that the first is constant.
func (u *Unit) chosen(n *cc.PostfixExpression) cc.ExpressionNode {
	if args := arguments(n); ir.IsInt(cmp.Or(u.constant(args[0]), integerConstant(args[0], opgraph.I64)), 0) {
		return args[2]
	}
	return arguments(n)[1]
}

// isEmptyAsm reports whether assembly is only a barrier to the compiler's optimiser, which changes no value.
func isEmptyAsm(n *cc.Asm) bool {
	for _, operand := range descendants[*cc.AsmExpressionList](n) {
		if constrained, ok := operand.AssignmentExpression.(*cc.PostfixExpression); ok { // cc reads "=r"(x) as a call
			if constraint, _ := constrained.PostfixExpression.Value().(cc.StringValue); strings.Contains(string(constraint), "=") || slices.ContainsFunc(arguments(constrained), hasEffect) {
				return false
			}
		}
	}
	return strings.Trim(n.Token3.SrcStr(), `" `) == ""
}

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

func (t *translator) offsetOf(n *cc.CastExpression) ir.Expr {
	var bytes ir.Expr = ir.Number(opgraph.U64, 0)
	for _, part := range offsetParts(n) {
		if part.Case == cc.PostfixExpressionIndex {
			bytes = ir.Apply(opgraph.Add, bytes, withNumber(opgraph.Mul, ir.Convert(t.integer(part.ExpressionList), opgraph.U64), typeOf(part).Size()))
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
