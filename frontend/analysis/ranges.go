// This file bounds the values of integer expressions by interval arithmetic, and says which conversions lose nothing.

package analysis

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Interval holds the whole numbers from Low to High. Its ends are floats, which cannot overflow, and are rounded outwards.
type Interval struct{ Low, High float64 }

// Everything holds all whole numbers.
var Everything = Interval{math.Inf(-1), math.Inf(1)}

// Between returns the numbers from low to high, either of which may have been rounded.
func Between(low, high float64) Interval {
	const exactBelow = 1 << 53
	if math.Abs(low) >= exactBelow {
		low = math.Nextafter(low, math.Inf(-1))
	}
	if math.Abs(high) >= exactBelow {
		high = math.Nextafter(high, math.Inf(1))
	}
	return Interval{low, high}
}

// Exactly returns the interval that holds n.
func Exactly(n int64) Interval { return Between(float64(n), float64(n)) }

// ValuesOf returns an integer type's range.
func ValuesOf(t opgraph.Type) Interval {
	count := math.Ldexp(1, t.Bits())
	if t.IsSigned() {
		return Interval{-count / 2, count/2 - 1}
	}
	return Interval{0, count - 1}
}

// Ends returns the least and the greatest value of an integer type.
func Ends(t opgraph.Type) (least, most int64) {
	if t.IsSigned() {
		least = -1 << (t.Bits() - 1)
	}
	return least, int64(t.Wrap(opgraph.Word(^least)))
}

// Fits reports whether a type holds all of i. The greatest value of a 64-bit type is rounded up, so that end does not count.
func (i Interval) Fits(t opgraph.Type) bool {
	all := ValuesOf(t)
	return i.Within(all) && (t.Bits() < 64 || i.High < all.High)
}

// Within reports whether other holds all of i.
func (i Interval) Within(other Interval) bool { return other.Low <= i.Low && i.High <= other.High }

// Plus holds the sums.
func (i Interval) Plus(other Interval) Interval { return Between(i.Low+other.Low, i.High+other.High) }

// Minus holds the differences.
func (i Interval) Minus(other Interval) Interval { return Between(i.Low-other.High, i.High-other.Low) }

// Times holds the products.
func (i Interval) Times(other Interval) Interval {
	a, b, c, d := i.Low*other.Low, i.Low*other.High, i.High*other.Low, i.High*other.High
	return Between(min(a, b, c, d), max(a, b, c, d))
}

// Over holds the quotients by a positive number, whichever way they are rounded.
func (i Interval) Over(divisor int64) Interval {
	return Between(math.Floor(i.Low/float64(divisor)), math.Ceil(i.High/float64(divisor)))
}

// Hull returns the least interval that holds both.
func (i Interval) Hull(other Interval) Interval {
	return Interval{min(i.Low, other.Low), max(i.High, other.High)}
}

// Meet returns the numbers in both or, if there are none, the end of i that is nearest to other.
func (i Interval) Meet(other Interval) Interval {
	return Interval{min(max(i.Low, other.Low), i.High), max(min(i.High, other.High), i.Low)}
}

// RangeOfLiteral returns the value of an integer literal.
func RangeOfLiteral(e ir.Expr) (Interval, bool) {
	n, isLiteral := ir.IntValue(e)
	if n < 0 && !e.Type().IsSigned() {
		return Between(float64(uint64(n)), float64(uint64(n))), isLiteral
	}
	return Exactly(n), isLiteral
}

// Unwrapped returns the results of an integer operation as whole numbers, given those of its operands.
// They are the operation's own results if they fit its type.
func Unwrapped(op *ir.Op, rangeOf func(ir.Expr) Interval) (result Interval, known bool) {
	if operands, greater := AsExtreme(op); operands != nil {
		a, b := rangeOf(operands[0]), rangeOf(operands[1])
		if greater {
			return Interval{max(a.Low, b.Low), max(a.High, b.High)}, true
		}
		return Interval{min(a.Low, b.Low), min(a.High, b.High)}, true
	}
	if dividend, divisor := AsFloor(op); divisor > 0 && op.Code != opgraph.Ashr {
		values := rangeOf(dividend)
		return values.Over(divisor), values.Minus(Exactly(divisor)).Fits(op.Type())
	}
	first, last := op.Args[0], op.Args[len(op.Args)-1]
	n, constant := ir.IntValue(last)
	switch isCount := constant && n >= 0 && n < 31; {
	case op.Code == opgraph.Cast:
		return rangeOf(first), true
	case op.Code == opgraph.Add:
		return rangeOf(first).Plus(rangeOf(last)), true
	case op.Code == opgraph.Sub:
		return rangeOf(first).Minus(rangeOf(last)), true
	case op.Code == opgraph.Mul:
		return rangeOf(first).Times(rangeOf(last)), true
	case op.Code == opgraph.Shl && isCount && n < int64(op.Type().Bits()):
		return rangeOf(first).Times(Exactly(1 << n)), true
	case op.Code == BySign(op.Type(), opgraph.Ashr, opgraph.Lshr) && isCount && n < int64(op.Type().Bits()):
		return rangeOf(first).Over(1 << n), true
	case op.Code == opgraph.Div && n > 0:
		return rangeOf(first).Over(n), true
	case op.Code == opgraph.Rem && n > 0:
		return Exactly(n - 1).Hull(Exactly(1 - n)).Meet(ValuesOf(op.Type())), true
	case op.Code == opgraph.And && constant && n >= 0:
		return Exactly(0).Hull(Exactly(n)), true
	}
	return Interval{}, false
}

// Ranges bounds integer expressions at a point where some orderings are true.
// It visits a shared part of an expression once, and takes whatever is not an operation or a literal for any value of its type.
type Ranges struct {
	orderings []*ir.Op
	known     [longestChain + 1]map[ir.Expr]Interval // by the orderings that may still be followed
}

// longestChain is how many orderings are followed in a row: two show from 0 <= i < n that n is positive.
const longestChain = 2

// NewRanges takes tests for which [IsOrdering] holds.
func NewRanges(orderings []*ir.Op) *Ranges {
	r := &Ranges{orderings: orderings}
	for i := range r.known {
		r.known[i] = map[ir.Expr]Interval{}
	}
	return r
}

// Of returns the values of e.
func (r *Ranges) Of(e ir.Expr) Interval { return r.of(e, longestChain) }

func (r *Ranges) of(e ir.Expr, chain int) Interval {
	if values, ok := RangeOfLiteral(e); ok {
		return values
	}
	if values, ok := r.known[chain][e]; ok {
		return values
	}
	values := ValuesOf(e.Type())
	if op, ok := e.(*ir.Op); ok {
		if result, known := Unwrapped(op, func(e ir.Expr) Interval { return r.of(e, chain) }); known && result.Fits(e.Type()) {
			values = result
		}
	}
	for _, test := range r.orderings {
		side := slices.IndexFunc(test.Args, func(arg ir.Expr) bool { return ir.Equal(arg, e) })
		if side < 0 || chain == 0 {
			continue
		}
		other, gap := r.of(test.Args[1-side], chain-1), Exactly(0)
		if IsStrict(test.Code) {
			gap = Exactly(1)
		}
		if side == 0 {
			values = values.Meet(Interval{values.Low, other.Minus(gap).High})
		} else {
			values = values.Meet(Interval{other.Plus(gap).Low, values.High})
		}
	}
	r.known[chain][e] = values
	return values
}

// AtMost returns the test a <= b, or 1 where the ranges show that it holds.
func (r *Ranges) AtMost(a, b ir.Expr) ir.Expr {
	_, high := exactBounds(a)
	if low, _ := exactBounds(b); a.Type() == opgraph.I64 && high <= low || r.Of(a).High <= r.Of(b).Low {
		return ir.Int(1)
	}
	return ir.Apply(BySign(a.Type(), opgraph.Sle, opgraph.Ule), a, b)
}

// exactBounds bounds an i64 near the ends of its type, where an Interval has lost the last bits. It follows only operations with a literal.
func exactBounds(e ir.Expr) (low, high int64) {
	if n, ok := ir.IntValue(e); ok {
		return n, n
	}
	if op, ok := e.(*ir.Op); ok && len(op.Args) == 2 && op.Type() == opgraph.I64 {
		n, isLiteral := ir.IntValue(op.Args[1])
		switch low, high := exactBounds(op.Args[0]); {
		case !isLiteral:
		case op.Code == opgraph.Smax:
			return max(low, n), max(high, n)
		case op.Code == opgraph.Smin:
			return min(low, n), min(high, n)
		case op.Code == opgraph.Add && n >= 0 && high <= math.MaxInt64-n:
			return low + n, high + n
		case op.Code == opgraph.Sub && n >= 0 && low >= math.MinInt64+n:
			return low - n, high - n
		}
	}
	return math.MinInt64, math.MaxInt64
}

// Resolved returns a test that holds wherever a strict ordering does. A side that picks one of two values,
// as max(n, m) - 3 does, becomes the first if the ordering cannot hold with the second.
func (r *Ranges) Resolved(test *ir.Op) *ir.Op {
	for side, e := range test.Args {
		sum, ok := e.(*ir.Op)
		if !ok || !IsStrict(test.Code) || sum.Code != opgraph.Add && sum.Code != opgraph.Sub {
			continue
		}
		choices, _ := AsExtreme(sum.Args[0])
		if choices == nil {
			continue
		}
		sides := slices.Clone(test.Args)
		sides[side] = ir.Apply(sum.Code, choices[1], sum.Args[1])
		if r.Of(sides[0]).Low >= r.Of(sides[1]).High {
			sides[side] = ir.Apply(sum.Code, choices[0], sum.Args[1])
			test = test.With(sides)
		}
	}
	return test
}

// KeepsValue reports whether a cast between integers gives each value of its operand's type unchanged.
func KeepsValue(cast *ir.Op) bool {
	return cast.Type().Bits() > cast.From.Bits() && (cast.Type().IsSigned() || !cast.From.IsSigned())
}

// KeepsBits reports whether op is a conversion that a result of type t can do without under +, * and bitwise
// operations: it changes no bit of an integer result, and only the rounding of a float.
func KeepsBits(op *ir.Op, t opgraph.Type) bool {
	return op.Code == ir.Conversion(t, t) && op.Form.Type.Bits() >= t.Bits()
}

// BeforePromotion returns the value of a narrow type that the int e stands for, or nil.
func BeforePromotion(e ir.Expr, narrow opgraph.Type) ir.Expr {
	if e.Type() != opgraph.I32 {
		return nil
	}
	if n, known := ir.IntValue(e); known && Exactly(n).Fits(narrow) {
		return ir.Number(narrow, n)
	}
	if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Cast && op.From == narrow {
		return op.Args[0]
	}
	return nil
}
