// This file evaluates expressions to forms. A form equals its expression only modulo the size of the expression's type,
// which is enough for sums and products. Wherever the true value matters, exact says when the two are the same.

package footprint

import (
	"math/bits"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// largestInvariant bounds the nodes of an invariant's expression, which substitution could make exponential.
const largestInvariant = 48

// value is what is known of an integer. The zero value is unknown.
type value struct {
	form  *form
	expr  ir.Expr // if it is invariant, and safe to evaluate at the function's entry
	nodes int     // of expr
}

// limits returns the values of an integer type. For 64 bits it keeps to those that leave room for adding a step.
func limits(t opgraph.Type) analysis.Interval {
	return analysis.ValuesOf(t).Meet(analysis.Between(-1<<51, 1<<51-1))
}

func (w *walker) newSymbol(s symbol) *symbol {
	w.symbols++
	s.id = w.symbols
	return &s
}

// invariant returns the symbol for an i64 that has some values.
func (w *walker) invariant(e ir.Expr, values analysis.Interval) *form {
	if n, isConstant := ir.IntValue(e); isConstant {
		return constant(n)
	}
	key := ir.Describe(e)
	if w.invariants[key] == nil {
		w.invariants[key] = w.newSymbol(symbol{expr: e, values: values})
	}
	return w.invariants[key].form()
}

// atom returns the true value of an invariant expression. One of 64 bits must fit in 32, so that products of two cannot overflow.
func (w *walker) atom(e ir.Expr) *form {
	t, widened := e.Type(), ir.Convert(e, opgraph.I64)
	if t.Bits() < 64 {
		return w.invariant(widened, limits(t))
	}
	values := limits(t).Meet(limits(opgraph.I32))
	return w.invariant(widened, values).provided(within(widened, int64(values.Low), int64(values.High)))
}

// bounded returns a new symbol that is at least one of lower and at most one of upper.
func (w *walker) bounded(lower, upper []*form) value {
	if slices.Contains(lower, nil) || slices.Contains(upper, nil) {
		return value{}
	}
	return value{form: w.newSymbol(symbol{lower: lower, upper: upper}).form()}
}

// anyOf returns a value of which only the type is known.
func (w *walker) anyOf(t opgraph.Type) value {
	if t.IsFloat() || t.Bits() >= 32 {
		return value{}
	}
	return w.anyIn(limits(t))
}

func (w *walker) anyIn(values analysis.Interval) value {
	return w.bounded([]*form{constant(int64(values.Low))}, []*form{constant(int64(values.High))})
}

// either returns a value that is one of two.
func (w *walker) either(a, b value, t opgraph.Type) value {
	if a == b || a.form == nil || b.form == nil {
		return value{form: a.form.plus(b.form.times(constant(0)))}
	}
	both := []*form{w.exact(a, t), w.exact(b, t)}
	return w.bounded(both, both)
}

// exact returns the true value that v has as a t.
func (w *walker) exact(v value, t opgraph.Type) *form {
	if v.form.isInvariant() {
		if v.form.values().Within(limits(t)) {
			return v.form
		}
		return w.atom(ir.Convert(v.form.wrapping(), t)).provided(v.form.provisos...)
	}
	conditions := v.form.between(limits(t), w.nonNegative)
	if isCertain := len(conditions) == 0; !isCertain && (t.Bits() < 32 || ir.IsInt(all(conditions), 0)) {
		return w.anyOf(t).form
	}
	return v.form.provided(conditions...)
}

// eval returns e's value, and notes the elements that it loads.
func (w *walker) eval(e ir.Expr) value {
	switch e := e.(type) {
	case *ir.Const:
		if n, ok := analysis.SignedValue(e); ok {
			return value{constant(n), e, 1}
		}
	case *ir.Var:
		return w.values[e]
	case *ir.Load:
		return w.load(e)
	case *ir.Op:
		return w.operation(e)
	}
	return value{}
}

func (w *walker) load(e *ir.Load) value {
	a := e.Array
	element, isFixed := w.touch(e.Access, false).constant()
	// A scalar global, or a field of the one struct behind a pointer, is there to be read whatever the path.
	isSetting := len(a.Dims) == 0 && a.Storage != ir.Local || len(a.Dims) == 1 && a.Storage == ir.Parameter && isField(a)
	if !isSetting || !isFixed || element != 0 || a.Scalar.IsFloat() || w.uses[a].Changes() && (!a.Pointer || w.of(a).mayHaveChanged) {
		return w.anyOf(a.Scalar)
	}
	first := &ir.Load{Access: ir.Access{Array: a, Index: slices.Repeat([]ir.Expr{ir.Int(0)}, len(a.Dims))}}
	if a.Pointer { // only its halves are numbers
		return value{expr: first, nodes: 2}
	}
	return value{w.atom(first), first, 2}
}

func (w *walker) operation(op *ir.Op) value {
	args, exprs, nodes := make([]value, len(op.Args)), make([]ir.Expr, len(op.Args)), 1
	if op.Code == opgraph.Select {
		args[0] = w.eval(op.Args[0])
		w.eitherWay(args[0].expr, func() { args[1] = w.eval(op.Args[1]) }, func() { args[2] = w.eval(op.Args[2]) })
	}
	for i, arg := range op.Args {
		if op.Code != opgraph.Select {
			args[i] = w.eval(arg)
		}
		exprs[i], nodes = args[i].expr, nodes+args[i].nodes
	}
	if op.Form.Type.IsFloat() {
		return value{}
	}
	var v value
	if divisor, _ := ir.IntValue(exprs[len(exprs)-1]); !slices.Contains(exprs, nil) && nodes <= largestInvariant && (divisor > 0 || !ir.IsDivision(op.Code)) {
		v.expr, v.nodes = ir.Fold(op.With(exprs)), nodes
	}
	if literal, isConstant := v.expr.(*ir.Const); isConstant {
		return w.eval(literal)
	}
	v.form = w.keptPolynomial(op, args)
	switch {
	case v.form != nil:
	case v.expr != nil:
		v.form = w.atom(v.expr)
	default:
		v.form = w.rangeOf(op, args).form
	}
	return v
}

// keptPolynomial returns the form of an operation that keeps polynomials, or nil.
func (w *walker) keptPolynomial(op *ir.Op, args []value) *form {
	a, b := args[0].form, args[len(args)-1].form
	switch {
	case op.Code == opgraph.Cast && op.From.Bits() < op.Form.Type.Bits():
		return w.exact(args[0], op.From)
	case op.Code == opgraph.Cast:
		return a
	case op.Code == opgraph.Mul:
		return a.times(b)
	case a == nil || b == nil || op.Code == opgraph.Shl && !a.IsWithin(1<<32):
	default:
		if sum, isLinear := analysis.Combine(op.Code, a.polynomial, b.polynomial); isLinear {
			return formOf(sum, union(a.provisos, b.provisos))
		}
	}
	return nil
}

// rangeOf bounds the result of an operation that is no polynomial.
func (w *walker) rangeOf(op *ir.Op, args []value) value {
	t, zero := op.Type(), constant(0)
	number, isConstant := args[len(args)-1].form.constant()
	switch {
	case op.Code.IsComparison():
		return w.anyIn(analysis.Between(0, 1))
	case op.Code == opgraph.Select:
		return w.either(args[1], args[2], t)
	case isConstant && op.Code == opgraph.And && t.IsSigned() && number < 0 && bits.OnesCount64(uint64(-number)) == 1: // it rounds down
		if quotient := w.quotient(opgraph.Ashr, w.exact(args[0], t), int64(bits.TrailingZeros64(uint64(number)))); quotient != nil {
			return value{form: quotient.times(constant(-number))}
		}
	case isConstant && (op.Code == opgraph.And || op.Code == opgraph.Rem):
		literal := op.With([]ir.Expr{op.Args[0], ir.Number(t, number)})
		if values, known := analysis.Unwrapped(literal, analysis.NewRanges(nil).Of); known {
			return w.anyIn(values)
		}
	case op.Code == opgraph.Div && isConstant && number > 0, op.Code == opgraph.Ashr && t.IsSigned(), op.Code == opgraph.Lshr && !t.IsSigned():
		dividend := w.exact(args[0], t)
		if isConstant && (op.Code == opgraph.Div || number >= 0 && number < int64(t.Bits())) {
			if quotient := w.quotient(op.Code, dividend, number); quotient != nil {
				return value{form: quotient}
			}
		}
		both := []*form{zero, dividend} // the result lies between 0 and the first operand
		return w.bounded(both, both)
	}
	return w.anyOf(t)
}

// quotient bounds a division or a right shift by a constant, which keeps the order of its dividends. It returns nil if those have no bounds.
func (w *walker) quotient(code opgraph.Opcode, dividend *form, by int64) *form {
	if code != opgraph.Div {
		code = opgraph.Ashr
	}
	boundsAt := func(end side) (bounds []*form) {
		for _, extreme := range dividend.extremes(end, w.nonNegative) {
			e, provisos := extreme.expr()
			bounds = append(bounds, w.invariant(ir.Apply(code, e, wide(by)), extreme.values().Hull(analysis.Exactly(0))).provided(provisos...))
		}
		return bounds
	}
	if low, high := boundsAt(lower), boundsAt(upper); low != nil && high != nil {
		return w.bounded(low, high).form
	}
	return nil
}
