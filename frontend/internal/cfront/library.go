// This file holds the functions of the C library that are not arithmetic.

package cfront

import (
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
)

// library translates the calls of functions that the C implementation defines.
type library struct {
	*Unit
	*memory
	operands
}

// operands translates a call's arguments.
type operands interface {
	value(cc.ExpressionNode) value
	scalar(cc.ExpressionNode) ir.Expr
	integer(cc.ExpressionNode) ir.Expr
	effect(cc.ExpressionNode)
	isFolded(cc.ExpressionNode) bool
}

func (t *translator) library() library { return library{t.Unit, t.memory, t} }

func isAllocator(name string) bool { return name == "malloc" || name == "calloc" || name == "realloc" }
func isMemoryFunction(name string) bool {
	return name == "memcpy" || name == "memmove" || name == "memset"
}

// call translates a call, and reports whether the function is the library's.
func (l library) call(n *cc.PostfixExpression) (value, bool) {
	name := calleeName(n)
	if parts := overflowPattern.FindStringSubmatch(name); parts != nil {
		return l.checkedArithmetic(n, parts[2], parts[1] != ""), true
	}
	switch {
	case isOpcodeBuiltin(name):
		return l.standard(n, name)
	case builtinPattern.MatchString(name):
		return l.builtin(n, name), true
	}
	return l.standard(n, strings.TrimPrefix(name, "__builtin_"))
}

func (l library) standard(n *cc.PostfixExpression, name string) (value, bool) {
	args := arguments(n)
	needs := func(count int) {
		if len(args) != count {
			fail(n, "%s takes %d arguments, not %d", name, count, len(args))
		}
	}
	if result, ok := l.numericCall(name, args, needs); ok {
		return scalarValue(result), true
	}
	if isMemoryFunction(name) {
		needs(3)
		return l.memoryFunction(name, args), true
	}
	switch name {
	case "free":
		needs(1)
		l.release(l.value(args[0]).place)
	case "__cgramap_assertion_failed":
		l.emit(&ir.Trap{At: l.at(), Message: "the assertion failed"})
	case "__cgramap_check":
		needs(2)
		message, _ := args[1].Value().(cc.StringValue)
		l.check(l.integer(args[0]), strings.TrimRight(string(message), "\x00"))
	case "ffs", "ffsl", "ffsll":
		return l.builtin(n, "__builtin_"+name), true
	case "abort", "exit", "_Exit", "_exit":
		l.emit(&ir.Trap{At: l.at(), Message: "the kernel called " + name})
	default:
		return voidValue, false
	}
	return voidValue, true
}

var (
	printing          = []string{"printf", "fprintf", "vprintf", "vfprintf", "puts", "fputs", "putchar", "putc", "fputc", "perror", "fflush"}
	storingConversion = regexp.MustCompile(`%[\d$hljzt]*n`)
)

// print translates a call whose value is not used, if all that it does is print. Only its arguments' side effects are left.
func (t *translator) print(n *cc.PostfixExpression) bool {
	if !slices.Contains(printing, calleeName(n)) {
		return false
	}
	if _, defined := t.resolve(calleeName(n)); defined || t.faultOfAny(calleeName(n)) != nil {
		return false
	}
	for _, arg := range arguments(n) {
		if strings.HasSuffix(calleeName(n), "printf") && storesCount(arg) {
			refuseWithHint(arg, "the conversion %n", "a kernel prints nothing, so there is no count to store")
		}
		if hasEffect(arg) {
			t.effect(arg)
		}
	}
	return true
}

// storesCount reports whether an argument is a format with %n.
func storesCount(arg cc.ExpressionNode) bool {
	format, ok := arg.Value().(cc.StringValue)
	return ok && storingConversion.MatchString(strings.ReplaceAll(string(format), "%%", ""))
}

func hasEffect(n cc.ExpressionNode) bool {
	return slices.ContainsFunc(descendants[cc.ExpressionNode](n), func(e cc.ExpressionNode) bool {
		switch e := e.(type) {
		case *cc.AssignmentExpression:
			return true
		case *cc.PostfixExpression:
			return e.Case == cc.PostfixExpressionCall || e.Case == cc.PostfixExpressionInc || e.Case == cc.PostfixExpressionDec
		case *cc.UnaryExpression:
			return e.Case == cc.UnaryExpressionInc || e.Case == cc.UnaryExpressionDec
		}
		return false
	})
}
