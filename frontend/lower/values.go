// This file numbers values: it gives one object to all expressions that are built alike, and simplifies them on the way.

package lower

import (
	"encoding/binary"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

type valueKind uint8

const (
	constant  valueKind = iota
	entry               // a variable's value before the loop
	origin              // an array's address
	hostLoad            // an element that the loop does not change; args are its subscripts
	operation           // invariant if all its args are
	carried             // a variable's value at the start of an iteration
	induction           // args[0] + iteration * args[1], both invariant
	loaded              // the result of a load on the array
)

// value is what an expression gives in each iteration. Values that are built alike are the same object.
type value struct {
	identity
	id      int
	line    int // where it first arose
	args    []*value
	expr    ir.Expr // for package analysis: a literal, an operation on those of args, or else the value itself
	varies  bool
	isTruth bool    // it is 0 or 1
	isLarge bool    // it holds a literal so large that reasoning about it as an i32 may be wrong
	access  *access // of a loaded value
}

type identity struct {
	kind     valueKind
	code     opgraph.Opcode
	form     opgraph.Form
	word     opgraph.Word
	variable *ir.Var
	array    *ir.Array
	guard    *value // of a hostLoad, or nil
	argIDs   string
}

// Type makes a value a leaf of an IR expression.
func (v *value) Type() opgraph.Type {
	if v.kind == operation && v.code.IsComparison() {
		return opgraph.I32
	}
	return v.form.Type
}

func (v *value) is(code opgraph.Opcode) bool { return v.kind == operation && v.code == code }

// ordering returns v's expression if that is < or <= between integers, and else nil.
func (v *value) ordering() *ir.Op {
	if test, ok := v.expr.(*ir.Op); ok && analysis.IsOrdering(test) {
		return test
	}
	return nil
}

func (v *value) equals(n int64) bool {
	return v.kind == constant && !v.Type().IsFloat() && int64(v.word) == n
}

// builder makes values, and simplifies them as far as the analysis of addresses and conditions needs.
type builder struct {
	values map[identity]*value
	byExpr map[ir.Expr]*value
	made   int
	line   int // of the statement that is running
}

func newBuilder() *builder {
	return &builder{values: map[identity]*value{}, byExpr: map[ir.Expr]*value{}}
}

// eval returns an expression's value. leaf gives those of its variables and loads.
func (b *builder) eval(e ir.Expr, leaf func(ir.Expr) *value) *value {
	if v := b.byExpr[e]; v != nil {
		return v
	}
	switch e := e.(type) {
	case *ir.Const:
		return b.literal(e.Scalar, e.Word)
	case *ir.Origin:
		key := typed(origin, opgraph.I32)
		key.array = e.Array
		return b.intern(key)
	case *ir.Op:
		args := make([]*value, len(e.Args))
		for i, arg := range e.Args {
			args[i] = b.eval(arg, leaf)
		}
		return b.operation(e.Code, e.Form, args...)
	}
	return leaf(e)
}

// of returns the value of an expression that was built from those of values.
func (b *builder) of(e ir.Expr) *value { return b.eval(e, nil) }

func (b *builder) intern(key identity, args ...*value) *value {
	var ids []byte
	for _, arg := range args {
		ids = binary.AppendUvarint(ids, uint64(arg.id))
	}
	key.argIDs = string(ids)
	if v := b.values[key]; v != nil {
		return v
	}
	v := &value{identity: key, line: b.line, args: args, varies: key.kind >= carried}
	for _, arg := range args {
		v.varies, v.isLarge = v.varies || arg.varies, v.isLarge || arg.isLarge
	}
	switch {
	case key.kind == constant:
		const large = 1 << 28
		v.isTruth, v.isLarge = key.form.Type == opgraph.I32 && key.word <= 1, key.word+large > 2*large
	case v.is(opgraph.And), v.is(opgraph.Or), v.is(opgraph.Xor), v.is(opgraph.Select):
		v.isTruth = args[len(args)-1].isTruth && args[len(args)-2].isTruth
	default:
		v.isTruth = key.kind == operation && key.code.IsComparison()
	}
	b.values[key] = v
	return b.add(v)
}

// add gives a new value its number and its expression.
func (b *builder) add(v *value) *value {
	b.made++
	v.id, v.expr = b.made, v.asExpr()
	b.byExpr[v.expr] = v
	return v
}

func (v *value) asExpr() ir.Expr {
	switch v.kind {
	case constant:
		return &ir.Const{Scalar: v.Type(), Word: v.word}
	case operation:
		op := &ir.Op{Code: v.code, Form: v.form}
		for _, arg := range v.args {
			op.Args = append(op.Args, arg.expr)
		}
		return op
	}
	return v
}

func typed(kind valueKind, t opgraph.Type) identity {
	return identity{kind: kind, form: opgraph.Form{Type: t}}
}

func (b *builder) literal(t opgraph.Type, word opgraph.Word) *value {
	key := typed(constant, t)
	key.word = t.Wrap(word)
	return b.intern(key)
}

func (b *builder) int(n int64) *value { return b.literal(opgraph.I32, opgraph.Word(n)) }

func (b *builder) ofVariable(kind valueKind, v *ir.Var) *value {
	key := typed(kind, v.Scalar)
	key.variable = v
	return b.intern(key)
}

func (b *builder) induction(start, step *value) *value {
	if step.equals(0) {
		return start
	}
	return b.intern(typed(induction, start.Type()), start, step)
}

func (b *builder) convert(v *value, t opgraph.Type) *value {
	if v.Type() == t {
		return v
	}
	return b.operation(ir.Conversion(v.Type(), t), opgraph.Form{Type: t, From: v.Type()}, v)
}

// apply returns an operation in the type of its first operand.
func (b *builder) apply(code opgraph.Opcode, args ...*value) *value {
	return b.operation(code, opgraph.Form{Type: args[0].Type()}, args...)
}

func (b *builder) operation(code opgraph.Opcode, form opgraph.Form, args ...*value) *value {
	if code == opgraph.Select {
		return b.choose(args[0], args[1], args[2])
	}
	var words [3]opgraph.Word
	allConstant := true
	for i, arg := range args {
		words[i], allConstant = arg.word, allConstant && arg.kind == constant
	}
	if allConstant {
		return b.literal(code.ResultType(form), code.Evaluator()(form, words[0], words[1], 0))
	}
	if code.IsCommutative() && (args[0].kind == constant || args[1].kind != constant && args[0].id > args[1].id) {
		args = []*value{args[1], args[0]}
	}
	if simpler := b.simplify(code, form, args); simpler != nil {
		return simpler
	}
	return b.intern(identity{kind: operation, code: code, form: form}, args...)
}

func (b *builder) simplify(code opgraph.Opcode, form opgraph.Form, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	identity, hasIdentity := code.Identity(form.Type)
	absorbing, hasAbsorbing := code.Absorbing(form.Type)
	switch {
	case hasIdentity && y.kind == constant && y.word == identity, code.IsIdempotent() && x == y, code == opgraph.And && x.isTruth && y.equals(1), code == opgraph.Ne && x.isTruth && y.equals(0):
		return x
	case hasAbsorbing && y.kind == constant && y.word == absorbing:
		return b.literal(code.ResultType(form), absorbing)
	case code == opgraph.Or && x.isTruth && y.equals(1):
		return y
	case code == opgraph.Eq && x.isTruth && y.equals(0):
		return b.not(x)
	case code.Cancels() && x == y:
		return b.literal(code.ResultType(form), code.Evaluator()(form, 0, 0, 0))
	case code == opgraph.Cast && x.is(opgraph.Cast) && x.Type().Bits() >= form.Type.Bits():
		return b.convert(x.args[0], form.Type)
	}
	return nil
}

func (b *builder) truth(v *value) *value { return b.apply(opgraph.Ne, v, b.literal(v.Type(), 0)) }

// not negates a value that is 0 or 1.
func (b *builder) not(v *value) *value {
	if opposite, swapped, ok := v.code.Opposite(); v.kind == operation && ok {
		if swapped {
			return b.apply(opposite, v.args[1], v.args[0])
		}
		return b.apply(opposite, v.args...)
	}
	if v.is(opgraph.Xor) && v.args[1].equals(1) {
		return v.args[0]
	}
	return b.apply(opgraph.Xor, v, b.int(1))
}

func (b *builder) choose(cond, then, otherwise *value) *value {
	least, greatest, isOrdering := cond.code.Extrema()
	switch {
	case then == otherwise, cond.kind == constant && cond.word != 0:
		return then
	case cond.kind == constant:
		return otherwise
	case cond.isTruth && then.isTruth && otherwise.equals(0):
		return b.apply(opgraph.And, cond, then)
	case cond.isTruth && otherwise.isTruth && then.equals(1):
		return b.apply(opgraph.Or, cond, otherwise)
	case isOrdering && cond.args[0] == then && cond.args[1] == otherwise:
		return b.apply(least, then, otherwise)
	case isOrdering && cond.args[1] == then && cond.args[0] == otherwise:
		return b.apply(greatest, then, otherwise)
	case cond.is(opgraph.Ne) && cond.args[1].equals(0):
		return b.choose(cond.args[0], then, otherwise)
	case cond.is(opgraph.Eq) && cond.args[1].equals(0), cond.is(opgraph.Xor) && cond.isTruth && cond.args[1].equals(1):
		return b.choose(cond.args[0], otherwise, then)
	}
	return b.intern(identity{kind: operation, code: opgraph.Select, form: opgraph.Form{Type: then.Type()}}, cond, then, otherwise)
}
