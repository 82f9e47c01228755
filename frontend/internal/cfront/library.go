// This file holds the functions of the C library that are not arithmetic.

package cfront

import (
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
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

func isAllocator(name string) bool { return name == "malloc" || name == "calloc" }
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
		l.effect(args[0])
	case "__cgramap_assertion_failed":
		l.emit(&ir.Trap{At: l.at(), Message: "the assertion failed"})
	case "abort", "exit":
		l.emit(&ir.Trap{At: l.at(), Message: "the kernel called " + name})
	default:
		return voidValue, false
	}
	return voidValue, true
}

// elements returns the first of the scalars or structs that a pointer argument points to.
func (l library) elements(n cc.ExpressionNode) place {
	v := l.value(withoutByteCast(n))
	if v.shape.Kind != shape.Pointer || len(v.place.shape.Leaves()) == 0 {
		fail(n, "a pointer to an object is needed here, not %s", describe(v.shape))
	}
	return l.freezePlace(l.retype(n, v.place, v.place.shape.Innermost()))
}

// withoutByteCast drops a conversion of a pointer to char *, which older code puts on the arguments of memcpy and the like.
func withoutByteCast(n cc.ExpressionNode) cc.ExpressionNode {
	if cast, ok := unwrap(n).(*cc.CastExpression); ok && cc.IsScalarType(cast.CastExpression.Type()) && !cc.IsArithmeticType(cast.CastExpression.Type()) {
		if to, ok := cast.TypeName.Type().(*cc.PointerType); ok && cc.IsIntegerType(to.Elem()) && to.Elem().Size() == 1 {
			return withoutByteCast(cast.CastExpression)
		}
	}
	return n
}

// memoryFunction translates memcpy, memmove or memset to a loop over whole elements.
func (l library) memoryFunction(name string, args []cc.ExpressionNode) value {
	to := l.elements(args[0])
	count := l.elementCount(args[2], to.shape.Bytes, name)
	if name != "memset" {
		if from := l.retype(args[1], l.elements(args[1]), to.shape); name == "memmove" {
			l.moveElements(args[0], to, from, count)
		} else {
			l.copyElements(to, from, count)
		}
		return value{shape: shape.PointerTo(voidShape), place: to}
	}
	fill, count := l.freeze(ir.Convert(l.integer(args[1]), opgraph.U8)), l.freeze(count)
	for _, leaf := range to.shape.Leaves() {
		scalar := leaf.Elem.Scalar
		bits := opgraph.IntType(scalar.Bits(), false)
		word := ir.Apply(opgraph.Mul, ir.Convert(fill, bits), ir.Number(bits, 0x0101_0101_0101_0101))
		if pattern, constant := word.(*ir.Const); constant {
			word = &ir.Const{Scalar: scalar, Word: scalar.Wrap(pattern.Word)}
		} else if scalar.IsFloat() {
			refuse(args[1], "memset of floating-point elements with a byte that is not a constant")
		}
		l.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(i ir.Expr) { l.write(to.leaf(leaf, i), ir.Convert(word, scalar)) })
	}
	return value{shape: shape.PointerTo(voidShape), place: to}
}

// elementCount divides a number of bytes by the size of an element. A remainder is an error, now or in the run.
func (l library) elementCount(n cc.ExpressionNode, size int64, function string) ir.Expr {
	bytes := ir.Convert(l.integer(n), opgraph.U64)
	if product, ok := bytes.(*ir.Op); ok && product.Code == opgraph.Mul {
		for i, factor := range product.Args {
			if multiple, constant := ir.IntValue(factor); constant && multiple%size == 0 {
				return ir.Apply(opgraph.Mul, ir.Convert(product.Args[1-i], opgraph.I32), ir.Int(int(multiple/size)))
			}
		}
	}
	problem := function + " of part of an element"
	bytes = l.freeze(bytes)
	remainder := ir.Apply(opgraph.Rem, bytes, ir.Number(opgraph.U64, size))
	if left, constant := ir.IntValue(remainder); constant && left != 0 {
		refuse(n, problem)
	} else if !constant && size > 1 {
		l.emit(l.trapIf(remainder, problem+" is not supported"))
	}
	return ir.Convert(ir.Apply(opgraph.Div, bytes, ir.Number(opgraph.U64, size)), opgraph.I32)
}

var (
	printing          = []string{"printf", "fprintf", "puts", "fputs", "putchar", "fflush"}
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
			refuse(arg, "the conversion %n")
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
