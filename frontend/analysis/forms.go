// This file reads IR expressions as linear forms and writes forms as expressions. It also reads and writes the
// other operations of which loop bounds are made: minima, maxima and quotients that round down.

package analysis

import (
	"math/bits"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Atom is an expression that is not read as a sum.
type Atom struct{ Expr ir.Expr }

// Compare keeps atoms in the order in which they appear.
func (a Atom) Compare(other Atom) int {
	if ir.Equal(a.Expr, other.Expr) {
		return 0
	}
	return -1
}

// Form is a linear form over IR expressions.
type Form = Linear[Atom]

// Whole returns the form whose only atom is e.
func Whole(e ir.Expr) Form { return Multiple(Atom{e}, 1) }

// Reading says which operations are taken for those of whole numbers.
type Reading uint8

// The readings.
const (
	// Modular takes those of one type, so the form equals the expression modulo the size of that type.
	Modular Reading = iota
	// InBounds also looks through casts, since a subscript that is within its array has not wrapped.
	InBounds
	// Exact takes those that seldom wrap. Whoever relies on it must show that they do not, and that no clamp acts.
	Exact
)

// IsWide reports whether t is an integer type that C does not promote.
func IsWide(t opgraph.Type) bool { return !t.IsFloat() && t.Bits() >= 32 }

// BySign returns the opcode that suits an integer type.
func BySign(t opgraph.Type, signed, unsigned opgraph.Opcode) opgraph.Opcode {
	if t.IsSigned() {
		return signed
	}
	return unsigned
}

// SignedValue returns an integer literal's bits as a signed number.
func SignedValue(e ir.Expr) (int64, bool) {
	value, ok := ir.IntValue(e)
	if !ok {
		return 0, false
	}
	return int64(opgraph.IntType(e.Type().Bits(), true).Wrap(opgraph.Word(value))), true
}

// FormOf returns e as a small form. A part whose numbers would be larger stays an atom.
func FormOf(e ir.Expr, r Reading) Form {
	if l, ok := expand(e, r); ok && l.IsSmall() {
		return l
	}
	return Whole(e)
}

func expand(e ir.Expr, r Reading) (Form, bool) {
	if value, ok := SignedValue(e); ok {
		return Form{Constant: value}, r != Exact || value >= 0 || e.Type().IsSigned()
	}
	switch op, ok := e.(*ir.Op); {
	case !ok || !IsWide(op.Type()), op.Code == opgraph.Sub && r == Exact && !op.Type().IsSigned():
	case op.Code == opgraph.Cast && (r == InBounds && IsWide(op.From) || r != Modular && KeepsValue(op)), op.IsClamp && r != Modular:
		return FormOf(op.Args[0], r), true
	case op.Code == opgraph.Shl && len(ir.Operands(op.Args[1])) > 0: // a count that is computed may wrap
	case MayBeLinear(op.Code):
		return Combine(op.Code, FormOf(op.Args[0], r), FormOf(op.Args[1], r))
	}
	return Form{}, false
}

// Build writes a form as a person would: what is added, then what is subtracted.
func Build(l Form, t opgraph.Type) ir.Expr {
	constant := []Term[Atom]{{Atom{ir.Number(t, 1)}, l.Constant}}
	added := l.Only(func(t Term[Atom]) bool { return t.Coefficient > 0 }).Terms
	subtracted := l.Only(func(t Term[Atom]) bool { return t.Coefficient < 0 }).Terms
	terms := slices.Concat(added, subtracted, constant)
	if len(added) == 0 {
		terms = slices.Concat(constant, subtracted)
	}
	sum := ir.Expr(ir.Number(t, 0))
	for _, term := range terms {
		code := opgraph.Add
		if term.Coefficient < 0 {
			code, term.Coefficient = opgraph.Sub, -term.Coefficient
		}
		sum = ir.Apply(code, sum, ir.Apply(opgraph.Mul, ir.Number(t, term.Coefficient), ir.Convert(term.Atom.Expr, t)))
	}
	return sum
}

// Tidy gathers the like terms of an integer expression.
func Tidy(e ir.Expr) ir.Expr {
	if !IsWide(e.Type()) {
		return e
	}
	return Build(FormOf(e, Modular), e.Type())
}

// Difference returns a - b, if that is a constant in the [Exact] reading.
func Difference(a, b ir.Expr) (int64, bool) { return FormOf(a, Exact).Gap(FormOf(b, Exact)) }

// Extreme returns the greater or the lesser of two integers.
func Extreme(greater bool, a, b ir.Expr) ir.Expr {
	switch d, known := Difference(a, b); {
	case known && d > 0 == greater:
		return a
	case known:
		return b
	}
	return ir.Apply(extremeCode(greater, a.Type()), a, b)
}

func extremeCode(greater bool, t opgraph.Type) opgraph.Opcode {
	if greater {
		return BySign(t, opgraph.Smax, opgraph.Umax)
	}
	return BySign(t, opgraph.Smin, opgraph.Umin)
}

// AsExtreme returns the operands of an integer minimum or maximum, which may be written with a select. They are nil for anything else.
func AsExtreme(e ir.Expr) (operands []ir.Expr, greater bool) {
	op, ok := e.(*ir.Op)
	if !ok || op.Type().IsFloat() {
		return nil, false
	}
	if greater := op.Code == extremeCode(true, op.Type()); greater || op.Code == extremeCode(false, op.Type()) {
		return op.Args, greater
	}
	if test, ok := op.Args[0].(*ir.Op); ok && op.Code == opgraph.Select && IsOrdering(test) {
		for side := range 2 {
			if ir.Equal(test.Args[side], op.Args[1]) && ir.Equal(test.Args[1-side], op.Args[2]) {
				return test.Args, side == 1
			}
		}
	}
	return nil, false
}

// IsOrdering reports whether a test is < or <= between integers, with the sign of their type.
func IsOrdering(test *ir.Op) bool {
	t := test.Form.Type
	return test.Code == BySign(t, opgraph.Slt, opgraph.Ult) || test.Code == BySign(t, opgraph.Sle, opgraph.Ule)
}

// IsStrict reports whether an opcode is < between integers.
func IsStrict(code opgraph.Opcode) bool { return code == opgraph.Slt || code == opgraph.Ult }

// Slack returns a form that is not negative where an ordering of two forms holds, and 0 where an equality does.
func Slack[A Ordered[A]](code opgraph.Opcode, left, right Linear[A]) Linear[A] {
	if IsStrict(code) {
		right = right.Offset(-1)
	}
	return right.Minus(left)
}

// Floor divides a signed integer by a positive number, and rounds down where C would round towards zero.
// For an unsigned one that is known not to wrap, it gives an atom for models, which is not to be run.
func Floor(e ir.Expr, divisor int64) ir.Expr {
	t := e.Type()
	if bits.OnesCount64(uint64(divisor)) == 1 {
		return ir.Apply(opgraph.Ashr, e, ir.Int(bits.TrailingZeros64(uint64(divisor))))
	}
	lowered := Tidy(ir.Apply(opgraph.Sub, e, ir.Number(t, divisor-1)))
	return ir.Apply(opgraph.Div, ir.Select(ir.Apply(opgraph.Slt, e, ir.Number(t, 0)), lowered, e), ir.Number(t, divisor))
}

// AsFloor is the inverse of [Floor]. The divisor is 0 if e is something else.
func AsFloor(e ir.Expr) (dividend ir.Expr, divisor int64) {
	op, ok := e.(*ir.Op)
	if !ok || len(op.Args) != 2 {
		return nil, 0
	}
	by, _ := ir.IntValue(op.Args[1])
	if op.Code == opgraph.Ashr && by > 0 && by < 31 {
		return op.Args[0], 1 << by
	}
	choice, ok := op.Args[0].(*ir.Op)
	if ok && op.Code == opgraph.Div && choice.Code == opgraph.Select && by > 1 && by < 1<<31 && Size(choice) < 4*LargestFollowed && ir.Equal(e, Floor(choice.Args[2], by)) {
		return choice.Args[2], by
	}
	return nil, 0
}

// LargestFollowed bounds the size of an expression that is put in the place of a variable, since doing so repeatedly may double it each time.
const LargestFollowed = 64

// Size counts the parts of e. It stops counting at a thousand, so it is quick on any expression.
func Size(e ir.Expr) (parts int) {
	ir.Contains(e, func(ir.Expr) bool { parts++; return parts == 1000 })
	return parts
}

// Bindings gives variables their values.
type Bindings map[*ir.Var]ir.Expr

// In returns e with the values in the place of the variables. It tidies the sums that this changes.
func (values Bindings) In(e ir.Expr) ir.Expr {
	if !ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && values[v] != nil }) {
		return e
	}
	switch e := e.(type) {
	case *ir.Var:
		return values[e]
	case *ir.Load:
		return e.With(e.Array, values.InAll(e.Index))
	}
	op := e.(*ir.Op)
	rebuilt := ir.Fold(op.With(values.InAll(op.Args)))
	if ir.ReadsMemory(rebuilt) {
		return rebuilt
	}
	return Tidy(rebuilt)
}

// InAll applies In to each expression.
func (values Bindings) InAll(exprs []ir.Expr) []ir.Expr {
	exprs = slices.Clone(exprs)
	for i := range exprs {
		exprs[i] = values.In(exprs[i])
	}
	return exprs
}

// Apply changes b to read the values, and returns it. Where a value is a variable, b assigns that one too.
func (values Bindings) Apply(b ir.Block) ir.Block {
	for s := range b.All() {
		for _, e := range ir.Exprs(s) {
			*e = values.In(*e)
		}
		for _, target := range ir.Targets(s) {
			if v, ok := values[*target].(*ir.Var); ok {
				*target = v
			}
		}
	}
	return b
}

// Forget unbinds the variables that b assigns.
func (values Bindings) Forget(b ir.Block) {
	for _, v := range b.Assigned() {
		delete(values, v)
	}
}
