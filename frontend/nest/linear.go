package nest

import (
	"math"
	"math/bits"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// linear is a constant plus multiples of atoms: the expressions that are not sums themselves.
type linear struct {
	constant int64
	terms    []term
}

type term struct {
	atom        ir.Expr
	coefficient int64
}

// reading says which operations count as those of whole numbers.
type reading uint8

const (
	wrapping  reading = iota // all of one type, so that the sum can be built again
	subscript                // also casts, since a subscript that is within bounds has not wrapped
	exact                    // those that seldom wrap; whoever relies on that must claim it
)

const largestCoefficient = 1 << 31

func isWide(t opgraph.Type) bool { return !t.IsFloat() && t.Bits() >= 32 }

func number(n int64) linear { return linear{constant: n} }

func atom(e ir.Expr) linear { return linear{terms: []term{{e, 1}}} }

func (l linear) plus(other linear, factor int64) linear {
	sum := linear{l.constant + factor*other.constant, slices.Clone(l.terms)}
	for _, t := range other.terms {
		if i := slices.IndexFunc(sum.terms, func(own term) bool { return ir.Equal(own.atom, t.atom) }); i >= 0 {
			sum.terms[i].coefficient += factor * t.coefficient
		} else {
			sum.terms = append(sum.terms, term{t.atom, factor * t.coefficient})
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t term) bool { return t.coefficient == 0 })
	return sum
}

func (l linear) times(factor int64) linear { return linear{}.plus(l, factor) }

func (l linear) isSmall() bool {
	large := func(n int64) bool { return n >= largestCoefficient || n <= -largestCoefficient }
	return !large(l.constant) && !slices.ContainsFunc(l.terms, func(t term) bool { return large(t.coefficient) })
}

// linearOf keeps its numbers small, so that a product of two fits 64 bits. What would be larger stays an atom.
func linearOf(e ir.Expr, r reading) linear {
	if l, ok := expand(e, r); ok && l.isSmall() {
		return l
	}
	return atom(e)
}

func expand(e ir.Expr, r reading) (linear, bool) {
	if value, ok := ir.IntValue(e); ok {
		signed := int64(opgraph.IntType(e.Type().Bits(), true).Wrap(opgraph.Word(value)))
		return number(signed), r != exact || signed >= 0 || e.Type().IsSigned()
	}
	op, ok := e.(*ir.Op)
	if !ok || !isWide(op.Type()) {
		return linear{}, false
	}
	a, last := op.Args[0], op.Args[len(op.Args)-1]
	switch op.Code {
	case opgraph.Cast:
		return linearOf(a, r), r == subscript && isWide(a.Type()) || r != wrapping && keepsValue(op)
	case opgraph.Smax, opgraph.Smin, opgraph.Umin:
		return linearOf(a, r), r != wrapping && isRoom(op)
	case opgraph.Add:
		return linearOf(a, r).plus(linearOf(last, r), 1), true
	case opgraph.Sub:
		return linearOf(a, r).plus(linearOf(last, r), -1), r != exact || op.Type().IsSigned()
	case opgraph.Shl:
		count, known := ir.IntValue(last)
		return linearOf(a, r).times(1 << uint(count&31)), known && count >= 0 && count < 31
	case opgraph.Mul:
		x, y := linearOf(a, r), linearOf(last, r)
		if len(x.terms) == 0 {
			x, y = y, x
		}
		return x.times(y.constant), len(y.terms) == 0
	}
	return linear{}, false
}

func keepsValue(cast *ir.Op) bool {
	return cast.Type().Bits() > cast.From.Bits() && (cast.Type().IsSigned() || !cast.From.IsSigned())
}

// isRoom matches what withRoom builds. The model claims that every bound is far from the ends of its type, where that changes nothing.
func isRoom(op *ir.Op) bool {
	const near = 1 << 24
	clamp, constant := op.Args[len(op.Args)-1].(*ir.Const)
	if !constant {
		return false
	}
	word, ones := uint64(clamp.Word), uint64(math.MaxUint64)>>(64-op.Type().Bits())
	switch op.Code {
	case opgraph.Smax:
		return (word-ones>>1-1)&ones < near
	case opgraph.Smin:
		return (ones>>1-word)&ones < near
	}
	return op.Code == opgraph.Umin && (ones-word)&ones < near
}

// expr builds the sum as a person would write it: what is added, then what is subtracted.
func (l linear) expr(t opgraph.Type) ir.Expr {
	var sum ir.Expr
	add := func(e ir.Expr, coefficient int64) {
		code := opgraph.Add
		if coefficient < 0 {
			code, coefficient = opgraph.Sub, -coefficient
		}
		if e = ir.Apply(opgraph.Mul, ir.Number(t, coefficient), ir.Convert(e, t)); sum == nil {
			sum = ir.Number(t, 0)
		}
		sum = ir.Apply(code, sum, e)
	}
	terms := append(slices.Clone(l.terms), term{ir.Number(t, 1), l.constant})
	if !slices.ContainsFunc(l.terms, func(t term) bool { return t.coefficient > 0 }) {
		terms = slices.Concat(terms[len(l.terms):], l.terms)
	} else {
		slices.SortStableFunc(terms[:len(l.terms)], func(a, b term) int { return int(b.coefficient>>63 - a.coefficient>>63) })
	}
	for _, t := range terms {
		add(t.atom, t.coefficient)
	}
	return sum
}

// tidy gathers the like terms of an integer expression.
func tidy(e ir.Expr) ir.Expr {
	if !isWide(e.Type()) {
		return e
	}
	return linearOf(e, wrapping).expr(e.Type())
}

// difference returns a - b, if that is the same whole number everywhere.
func difference(a, b ir.Expr) (int64, bool) {
	d := linearOf(a, exact).plus(linearOf(b, exact), -1)
	return d.constant, len(d.terms) == 0
}

// extreme returns the greater or the lesser of two integers.
func extreme(greater bool, a, b ir.Expr) ir.Expr {
	switch d, known := difference(a, b); {
	case known && d > 0 == greater:
		return a
	case known:
		return b
	case greater:
		return ir.Apply(bySign(a.Type(), opgraph.Smax, opgraph.Umax), a, b)
	}
	return ir.Apply(bySign(a.Type(), opgraph.Smin, opgraph.Umin), a, b)
}

// asExtreme matches what extreme builds, and the same written with ?:.
func asExtreme(e ir.Expr) (operands []ir.Expr, greater bool) {
	op, ok := e.(*ir.Op)
	if !ok {
		return nil, false
	}
	switch op.Code {
	case opgraph.Smin, opgraph.Umin, opgraph.Smax, opgraph.Umax:
		return op.Args, op.Code == opgraph.Smax || op.Code == opgraph.Umax
	case opgraph.Select:
		test, ok := op.Args[0].(*ir.Op)
		if !ok || !test.Code.IsComparison() || test.Code.IsCommutative() {
			break
		}
		for side := range 2 {
			if ir.Equal(test.Args[side], op.Args[1]) && ir.Equal(test.Args[1-side], op.Args[2]) {
				return test.Args, side == 1
			}
		}
	}
	return nil, false
}

// floorOf divides a signed integer by a positive number, and rounds down where C would round towards zero.
func floorOf(e ir.Expr, divisor int64) ir.Expr {
	t := e.Type()
	if bits.OnesCount64(uint64(divisor)) == 1 {
		return ir.Apply(opgraph.Ashr, e, ir.Int(bits.TrailingZeros64(uint64(divisor))))
	}
	lowered := tidy(ir.Apply(opgraph.Sub, e, ir.Number(t, divisor-1)))
	return ir.Apply(opgraph.Div, ir.Select(ir.Apply(opgraph.Slt, e, ir.Number(t, 0)), lowered, e), ir.Number(t, divisor))
}

// asFloor matches what floorOf builds. The divisor is 0 if e is something else.
func asFloor(e ir.Expr) (dividend ir.Expr, divisor int64) {
	op, ok := e.(*ir.Op)
	if !ok || len(op.Args) != 2 {
		return nil, 0
	}
	by, _ := ir.IntValue(op.Args[1])
	if op.Code == opgraph.Ashr && by > 0 && by < 31 {
		return op.Args[0], 1 << by
	}
	if choice, ok := op.Args[0].(*ir.Op); ok && choice.Code == opgraph.Select && by > 1 && by < largestCoefficient && ir.Equal(e, floorOf(choice.Args[2], by)) {
		return choice.Args[2], by
	}
	return nil, 0
}
