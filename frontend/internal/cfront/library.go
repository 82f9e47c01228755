// This file holds the functions of the C library that are not arithmetic.

package cfront

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func (t *translator) libraryCall(n *cc.PostfixExpression, name string) (value, bool) {
	args := arguments(n)
	needs := func(count int) {
		if len(args) != count {
			fail(n, "%s takes %d arguments, not %d", name, count, len(args))
		}
	}
	if result, ok := t.numericCall(name, args, needs); ok {
		return scalarValue(result), true
	}
	switch name {
	case "memcpy", "memmove", "memset":
		needs(3)
		return t.memoryFunction(name, args), true
	case "malloc":
		needs(1)
		return t.allocate(n, name), true
	case "calloc":
		needs(2)
		return t.allocate(n, name), true
	case "free":
		needs(1)
		t.effect(args[0])
	case "__cgramap_assertion_failed":
		t.emit(&ir.Trap{At: t.at(), Message: "the assertion failed"})
	case "abort", "exit":
		t.emit(&ir.Trap{At: t.at(), Message: "the kernel called " + name})
	default:
		return voidValue, false
	}
	return voidValue, true
}

// elements returns the first of the scalars or structs that a pointer argument points to.
func (t *translator) elements(n cc.ExpressionNode) place {
	v := t.value(withoutByteCast(n))
	if v.shape.Kind != shape.Pointer || len(v.place.shape.Leaves()) == 0 {
		fail(n, "a pointer to an object is needed here, not %s", describe(v.shape))
	}
	return t.freezePlace(t.retype(n, v.place, v.place.shape.Innermost()))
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
func (t *translator) memoryFunction(name string, args []cc.ExpressionNode) value {
	to := t.elements(args[0])
	count := t.elementCount(args[2], to.shape.Bytes, name)
	if name != "memset" {
		if from := t.retype(args[1], t.elements(args[1]), to.shape); name == "memmove" {
			t.moveElements(args[0], to, from, count)
		} else {
			t.copyElements(to, from, count)
		}
		return value{shape: shape.PointerTo(voidShape), place: to}
	}
	fill, count := t.freeze(ir.Convert(t.integer(args[1]), opgraph.U8)), t.freeze(count)
	for _, leaf := range to.shape.Leaves() {
		scalar := leaf.Elem.Scalar
		bits := opgraph.IntType(scalar.Bits(), false)
		word := ir.Apply(opgraph.Mul, ir.Convert(fill, bits), ir.Number(bits, 0x0101_0101_0101_0101))
		if pattern, constant := word.(*ir.Const); constant {
			word = &ir.Const{Scalar: scalar, Word: scalar.Wrap(pattern.Word)}
		} else if scalar.IsFloat() {
			refuse(args[1], "memset of floating-point elements with a byte that is not a constant")
		}
		t.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(i ir.Expr) { t.write(to.leaf(leaf, i), ir.Convert(word, scalar)) })
	}
	return value{shape: shape.PointerTo(voidShape), place: to}
}

// elementCount divides a number of bytes by the size of an element. A remainder is an error, now or in the run.
func (t *translator) elementCount(n cc.ExpressionNode, size int64, function string) ir.Expr {
	bytes := ir.Convert(t.integer(n), opgraph.U64)
	if product, ok := bytes.(*ir.Op); ok && product.Code == opgraph.Mul {
		for i, factor := range product.Args {
			if multiple, constant := ir.IntValue(factor); constant && multiple%size == 0 {
				return ir.Apply(opgraph.Mul, ir.Convert(product.Args[1-i], opgraph.I32), ir.Int(int(multiple/size)))
			}
		}
	}
	problem := function + " of part of an element"
	bytes = t.freeze(bytes)
	remainder := ir.Apply(opgraph.Rem, bytes, ir.Number(opgraph.U64, size))
	if left, constant := ir.IntValue(remainder); constant && left != 0 {
		refuse(n, problem)
	} else if !constant && size > 1 {
		t.emit(&ir.If{At: t.at(), Cond: remainder, Then: ir.Block{&ir.Trap{At: t.at(), Message: problem + " is not supported"}}})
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

// allocation is a call of malloc or calloc. It becomes a local array once a conversion gives it a type.
type allocation struct {
	bytes    ir.Expr
	zeroed   bool
	computed bool // only the run knows bytes
}

func (t *translator) allocate(n *cc.PostfixExpression, name string) value {
	if t.continueTo != nil {
		refuseWithHint(n, name+" in a loop", "allocate once, before the loop")
	}
	if t.returnTo != nil {
		refuseWithHint(n, name+" in a function that may hand the pointer back", "allocate in the caller")
	}
	product := func(factor func(cc.ExpressionNode) ir.Expr) ir.Expr {
		bytes := factor(arguments(n)[0])
		for _, arg := range arguments(n)[1:] {
			bytes = ir.Apply(opgraph.Mul, bytes, factor(arg))
		}
		return bytes
	}
	made := allocation{zeroed: name == "calloc"}
	refusal := t.guard(func() { made.bytes = product(t.extent(localExtent)) })
	if refusal != nil || !t.isLaidOut(made.bytes) {
		made.bytes, made.computed = t.freeze(product(func(arg cc.ExpressionNode) ir.Expr { return ir.Convert(t.integer(arg), opgraph.U64) })), true
	}
	t.allocations[n] = made
	return pointerTo(wholeOf(n, voidShape).flattened())
}

// isAllocatedLater reports whether a target is an allocation further on. Nothing points there yet, since none is in a loop.
func (t *translator) isAllocatedLater(g target) bool {
	call, ok := g.root.(*cc.PostfixExpression)
	return ok && call.Case == cc.PostfixExpressionCall && t.locals[call] == nil
}

// typeAllocation gives its type to what p points to, if that is a new allocation.
func (t *translator) typeAllocation(p place, to *shape.Shape) place {
	if p.shape.Kind != shape.Void || len(p.targets) != 1 {
		return p
	}
	root := p.targets[0].root
	made, isNew := t.allocations[root]
	if !isNew || to.Size() == nil {
		return p
	}
	count := ir.Apply(opgraph.Div, made.bytes, ir.Convert(to.Size(), made.bytes.Type()))
	length := count
	if made.computed {
		tooLarge := &ir.Trap{At: t.at(), Message: fmt.Sprintf("an allocation of a computed size holds at most %d elements; write the size with constants and the kernel's parameters", capacity)}
		t.emit(&ir.If{At: t.at(), Cond: t.binary(root, ">", scalarValue(count), scalarValue(ir.Int(capacity))).expr, Then: ir.Block{tooLarge}})
		count, length = ir.Convert(count, opgraph.I32), ir.Int(capacity)
	}
	t.locals[root] = t.newLocal(root, "heap", shape.ArrayOf(to, length))
	p.shape = to
	if made.zeroed {
		for _, leaf := range to.Leaves() {
			t.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(i ir.Expr) { t.write(p.leaf(leaf, i), ir.Number(leaf.Elem.Scalar, 0)) })
		}
	}
	return p
}

// moveElements copies count objects to a place that may overlap them: backwards if it lies after them.
func (t *translator) moveElements(at cc.Node, to, from place, count ir.Expr) {
	to, from, count = t.freezePlace(to), t.freezePlace(from), t.freeze(count)
	source, destination, _ := t.addresses(at, from, to)
	move := &ir.If{At: t.at(), Cond: ir.Apply(opgraph.Slt, source, destination)}
	move.Then = t.collect(func() {
		sources := from.shape.Leaves()
		for i, leaf := range to.shape.Leaves() {
			elements := ir.Apply(opgraph.Mul, count, leaf.Count())
			t.repeat(elements, func(done ir.Expr) {
				index := ir.Apply(opgraph.Sub, ir.Apply(opgraph.Sub, elements, ir.Int(1)), done)
				t.write(to.leaf(leaf, index), ir.Convert(t.read(from.leaf(sources[i], index)), leaf.Elem.Scalar))
			})
		}
	})
	forwards := t.collect(func() { t.copyElements(to, from, count) })
	if !t.isKernel || slices.ContainsFunc(to.targets, func(g target) bool { return slices.Contains(from.targets, g) }) {
		move.Else = forwards
		t.emit(move)
		return
	}
	// Only the kernel's caller can make these overlap, so its fast version needs no loop that runs backwards.
	done := &ir.Label{Name: "moved"}
	move.Then = append(move.Then, &ir.Break{At: t.at(), Label: done})
	t.emit(&ir.Scope{At: t.at(), Label: done, Body: append(ir.Block{&ir.Guard{At: t.at(), Body: ir.Block{move}}}, forwards...)})
}
