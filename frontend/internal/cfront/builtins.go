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

var builtinPattern = regexp.MustCompile(`^__builtin_(?:(ctz|clrsb|ffs|popcount|parity)(l{0,2})|(bswap)(16|32|64)|` +
	`(expect|expect_with_probability|assume_aligned|prefetch|constant_p|choose_expr|trap|unreachable))$`)

// hasBuiltin answers __has_builtin.
func hasBuiltin(name string) bool {
	return builtinPattern.MatchString(name) || isOpcodeBuiltin(name) || overflowPattern.MatchString(name) || name == "__builtin_types_compatible_p" || name == "__builtin_offsetof"
}

func isOpcodeBuiltin(name string) bool {
	_, _, ok := opgraph.OpcodeOfFunction(name)
	return ok && strings.HasPrefix(name, "__builtin_")
}

// operandTypes gives the type that a function on bits takes, by the end of its name.
var operandTypes = map[string]opgraph.Type{"": opgraph.U32, "l": opgraph.U64, "ll": opgraph.U64, "16": opgraph.U16, "32": opgraph.U32, "64": opgraph.U64}

func (l library) builtin(n *cc.PostfixExpression, name string) value {
	parts, args := builtinPattern.FindStringSubmatch(name), arguments(n)
	function := parts[1] + parts[3] + parts[5]
	switch {
	case function == "trap" || function == "unreachable":
		l.emit(&ir.Trap{At: l.at(), Message: "the kernel reached " + name})
		return voidValue
	case len(args) == 0:
		fail(n, "%s takes an argument", name)
	case function == "choose_expr":
		return l.value(l.chosen(n))
	case function == "constant_p":
		if l.isFolded(args[0]) {
			return scalarValue(ir.Int(1))
		}
		return scalarValue(ir.Int(0))
	}
	for _, hint := range args[1:] {
		l.effect(hint)
	}
	switch {
	case function == "prefetch":
		if hasEffect(args[0]) {
			l.effect(args[0])
		}
		return voidValue
	case function == "assume_aligned":
		return l.value(args[0])
	case strings.HasPrefix(function, "expect"):
		return scalarValue(ir.Convert(l.scalar(args[0]), opgraph.I64))
	}
	x := l.freeze(ir.Convert(l.scalar(args[0]), operandTypes[parts[2]+parts[4]]))
	if function == "bswap" {
		return scalarValue(swappedBytes(x))
	}
	return scalarValue(l.countBits(function, x))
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

func (e *emitter) countBits(function string, x ir.Expr) ir.Expr {
	switch function {
	case "ctz":
		e.check(withNumber(opgraph.Eq, x, 0), "__builtin_ctz is undefined for 0; test for it first")
		return e.ones(ir.Apply(opgraph.And, withNumber(opgraph.Xor, x, -1), withNumber(opgraph.Sub, x, 1)))
	case "clrsb": // the highest bit that differs from the one below it, spread to the right
		x = withNumber(opgraph.Or, ir.Apply(opgraph.Xor, x, withNumber(opgraph.Shl, x, 1)), 1)
		for by := int64(1); by < int64(x.Type().Bits()); by *= 2 {
			x = e.freeze(x)
			x = ir.Apply(opgraph.Or, x, withNumber(opgraph.Lshr, x, by))
		}
		return e.ones(withNumber(opgraph.Xor, x, -1))
	case "ffs":
		return ir.Select(ir.Truth(x), e.ones(ir.Apply(opgraph.Xor, x, withNumber(opgraph.Sub, x, 1))), ir.Int(0))
	case "parity":
		return withNumber(opgraph.And, e.ones(x), 1)
	}
	return e.ones(x)
}

// ones counts the bits that are set, by adding neighbouring fields of twice the width each time.
func (e *emitter) ones(x ir.Expr) ir.Expr {
	for i, mask := range []int64{0x5555_5555_5555_5555, 0x3333_3333_3333_3333, 0x0f0f_0f0f_0f0f_0f0f} {
		x = e.freeze(x)
		x = ir.Apply(opgraph.Add, withNumber(opgraph.And, x, mask), withNumber(opgraph.And, withNumber(opgraph.Lshr, x, 1<<i), mask))
	}
	for by := int64(8); by < int64(x.Type().Bits()); by *= 2 {
		x = e.freeze(x)
		x = ir.Apply(opgraph.Add, x, withNumber(opgraph.Lshr, x, by))
	}
	return ir.Convert(withNumber(opgraph.And, x, 0x7f), opgraph.I32)
}

// statementExpression translates ({ ... }), whose value is that of its last statement.
func (t *translator) statementExpression(n *cc.CompoundStatement) value {
	defer func(outer *cc.Scope) { t.scope = outer }(t.scope)
	t.scope = n.LexicalScope()
	t.refuseJumpsInto(n)
	items, last, result := blockItems(n), lastExpression(n), voidValue
	t.resolving(func() {
		if last == nil {
			t.items(items)
			return
		}
		t.items(items[:len(items)-1])
		t.markLabels(items[len(items)-1].Statement)
		defer t.noteRepeats(t.isSpanned(t.plan.function, last))()
		result = t.freezeValue(t.value(last))
	})
	return result
}

// lastExpression returns what gives a statement expression its value, or nil.
func lastExpression(n *cc.CompoundStatement) cc.ExpressionNode {
	if items := blockItems(n); len(items) > 0 {
		if _, last := labelsOf(items[len(items)-1].Statement); last != nil && last.Case == cc.StatementExpr {
			return last.ExpressionStatement.ExpressionList
		}
	}
	return nil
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
