// This file holds the expressions, and the constructors that fold them.

package ir

import (
	"slices"

	"cgramap/opgraph"
)

// Expr is a *Const, *Var, *Load, *Op or *Origin.
type Expr interface{ Type() opgraph.Type }

// Const is a literal.
type Const struct {
	Scalar opgraph.Type
	Word   opgraph.Word
}

// Access names an element by one integer subscript for each dimension,
// each within its extent, or by one subscript into the flattened array.
type Access struct {
	Array *Array
	Index []Expr
}

// Load reads an array element.
type Load struct {
	Access
	// Packed makes it read, as an i32, the whole packed word that starts at the element. Only a host program has such a load,
	// with one subscript, which is a multiple of the lanes.
	Packed bool
}

// With returns the same kind of load of another element.
func (l *Load) With(array *Array, index []Expr) *Load { return &Load{Access{array, index}, l.Packed} }

// Op is an operation of the opcode table. Operands have its type, except for a shift's count, a
// select's condition and a conversion's operand. A select evaluates only the operand that it picks.
type Op struct {
	Code opgraph.Opcode
	opgraph.Form
	Args []Expr
	// IsClamp marks a minimum or maximum that gives its first operand except at the very end of its type,
	// and only keeps a later sum from wrapping. It changes no value, and is not stored.
	IsClamp bool
}

// With returns the same operation on other operands.
func (o *Op) With(args []Expr) *Op {
	other := *o
	other.Args = args
	return &other
}

// Origin is the address, in elements, at which an array starts. It serves to compare
// pointers that came through different parameters, so only differences mean anything, and the remainder by [OriginAlignment].
type Origin struct{ Array *Array }

// OriginAlignment divides the Origin of each array that a run lays out itself.
const OriginAlignment = 4096

// Type returns the literal's type.
func (c *Const) Type() opgraph.Type { return c.Scalar }

// Type returns the variable's type.
func (v *Var) Type() opgraph.Type { return v.Scalar }

// Type returns the element's type, or that of a packed word.
func (l *Load) Type() opgraph.Type {
	if l.Packed {
		return opgraph.I32
	}
	return l.Array.Scalar
}

// Type returns the type of an address.
func (*Origin) Type() opgraph.Type { return opgraph.I32 }

// Type returns the type of the result.
func (o *Op) Type() opgraph.Type { return o.Code.ResultType(o.Form) }

// Int returns an i32 literal.
func Int(n int) *Const { return Number(opgraph.I32, int64(n)) }

// Number returns n as a literal of type t.
func Number(t opgraph.Type, n int64) *Const {
	if t.IsFloat() {
		return &Const{t, t.FromFloat(float64(n))}
	}
	return &Const{t, t.Wrap(opgraph.Word(n))}
}

// IntValue returns the value of an integer literal.
func IntValue(e Expr) (int64, bool) {
	c, ok := e.(*Const)
	if !ok || c.Scalar.IsFloat() {
		return 0, false
	}
	return int64(c.Word), true
}

// IsInt reports whether e is the integer literal n.
func IsInt(e Expr, n int64) bool {
	value, ok := IntValue(e)
	return ok && value == n
}

// Apply returns an operation in the type of its first operand, folded where that is trivial.
func Apply(code opgraph.Opcode, args ...Expr) Expr {
	return Fold(&Op{Code: code, Form: opgraph.Form{Type: args[0].Type()}, Args: args})
}

// Select returns then if cond is not zero, and else otherwise.
func Select(cond, then, otherwise Expr) Expr {
	return Fold(&Op{Code: opgraph.Select, Form: opgraph.Form{Type: then.Type()}, Args: []Expr{cond, then, otherwise}})
}

// Conversion returns the opcode that converts between two types.
func Conversion(from, to opgraph.Type) opgraph.Opcode {
	switch {
	case from.IsFloat() && to.IsFloat():
		return opgraph.FloatCast
	case from.IsFloat():
		return opgraph.FloatToInt
	case to.IsFloat():
		return opgraph.IntToFloat
	}
	return opgraph.Cast
}

// Convert returns e as a value of type t.
func Convert(e Expr, t opgraph.Type) Expr {
	if e.Type() == t {
		return e
	}
	return Fold(&Op{Code: Conversion(e.Type(), t), Form: opgraph.Form{Type: t, From: e.Type()}, Args: []Expr{e}})
}

// Truth returns 1 if e is not zero, and else 0.
func Truth(e Expr) Expr {
	switch {
	case isTruth(e):
		return e
	case e.Type().IsFloat():
		return Apply(opgraph.Fne, e, Number(e.Type(), 0))
	}
	return Apply(opgraph.Ne, e, Number(e.Type(), 0))
}

func isTruth(e Expr) bool {
	if op, ok := e.(*Op); ok {
		return op.Code.IsComparison() || op.Code == opgraph.Select && isTruth(op.Args[1]) && isTruth(op.Args[2])
	}
	return e.Type() == opgraph.I32 && (IsInt(e, 0) || IsInt(e, 1))
}

// Not returns 1 if e is zero, and else 0.
func Not(e Expr) Expr {
	e = Truth(e)
	if op, isOp := e.(*Op); isOp {
		if opposite, swapped, ok := op.Code.Opposite(); ok && swapped {
			return Apply(opposite, op.Args[1], op.Args[0])
		} else if ok {
			return Apply(opposite, op.Args...)
		}
	}
	return Apply(opgraph.Eq, e, Int(0))
}

// Fold returns a simpler expression for op if its operands are literals or one changes nothing.
// It leaves a fault, such as a division by zero, for the run to report.
func Fold(op *Op) Expr {
	if op.Code == opgraph.Select {
		if cond, known := IntValue(op.Args[0]); known && cond != 0 {
			return op.Args[1]
		} else if known {
			return op.Args[2]
		}
		if _, isVar := op.Args[0].(*Var); isVar && Equal(op.Args[1], op.Args[2]) { // as the offset of c ? p : q often is
			return op.Args[1]
		}
		return op
	}
	var words [3]opgraph.Word
	for i, arg := range op.Args {
		literal, ok := arg.(*Const)
		if !ok {
			return dropIdentity(op)
		}
		words[i] = literal.Word
	}
	if op.faultsOn(words[0], words[1]) {
		return op
	}
	return &Const{op.Type(), op.Code.Evaluator()(op.Form, words[0], words[1], words[2])}
}

func dropIdentity(op *Op) Expr {
	identity, ok := op.Code.Identity(op.Form.Type)
	isIdentity := func(e Expr) bool {
		c, isConst := e.(*Const)
		return isConst && c.Word == identity
	}
	switch {
	case ok && isIdentity(op.Args[1]):
		return op.Args[0]
	case ok && op.Code.IsCommutative() && isIdentity(op.Args[0]):
		return op.Args[1]
	}
	return op
}

// Flat returns the i32 index of the element in the flattened array.
func (a Access) Flat() Expr {
	var flat Expr = Int(0)
	for dim, index := range a.Index {
		if dim > 0 {
			flat = Apply(opgraph.Mul, flat, a.Array.Dims[dim].Len)
		}
		flat = Apply(opgraph.Add, flat, Convert(index, opgraph.I32))
	}
	return flat
}

// Operands returns the expressions directly inside e.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Op:
		return e.Args
	case *Load:
		return e.Index
	}
	return nil
}

// Equal reports whether two expressions are written alike.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && *a == *b
	case *Origin:
		b, ok := b.(*Origin)
		return ok && *a == *b
	case *Load:
		b, ok := b.(*Load)
		return ok && a.Array == b.Array && a.Packed == b.Packed && slices.EqualFunc(a.Index, b.Index, Equal)
	case *Op:
		b, ok := b.(*Op)
		return ok && a.Code == b.Code && a.Form == b.Form && a.IsClamp == b.IsClamp && slices.EqualFunc(a.Args, b.Args, Equal)
	}
	return false
}

// Inspect calls visit on e and on everything inside it.
func Inspect(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range Operands(e) {
		Inspect(operand, visit)
	}
}

// Contains reports whether test holds for e or anything inside it.
func Contains(e Expr, test func(Expr) bool) bool {
	return test(e) || slices.ContainsFunc(Operands(e), func(operand Expr) bool { return Contains(operand, test) })
}

// ReadsMemory reports whether e holds a load.
func ReadsMemory(e Expr) bool {
	return Contains(e, func(e Expr) bool { _, isLoad := e.(*Load); return isLoad })
}

// Map rebuilds e from its leaves up, folding each operation and passing each part through replace.
func Map(e Expr, replace func(Expr) Expr) Expr {
	operands := slices.Clone(Operands(e))
	for i := range operands {
		operands[i] = Map(operands[i], replace)
	}
	switch e := e.(type) {
	case *Load:
		return replace(e.With(e.Array, operands))
	case *Op:
		rebuilt := e.With(operands)
		if folded := Fold(rebuilt); folded != Expr(rebuilt) {
			return folded
		}
		return replace(rebuilt)
	}
	return replace(e)
}
