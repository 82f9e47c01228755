// This file computes quotients and remainders without a divider. Each way gives what opgraph's table does, for a divisor of 0 too.

package passes

import (
	"math"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// code is statements in the making, all from one place in the source.
type code struct {
	at    ir.At
	block ir.Block
}

func (c *code) set(v *ir.Var, value ir.Expr) {
	c.block = append(c.block, &ir.Assign{At: c.at, Var: v, Value: ir.Convert(value, v.Scalar)})
}

// let returns a new variable that holds a value.
func (c *code) let(name string, value ir.Expr) *ir.Var {
	v := ir.NewVar(name, value.Type())
	c.set(v, value)
	return v
}

// with applies an operation to a value and a literal.
func with(op opgraph.Opcode, e ir.Expr, n int64) ir.Expr {
	return ir.Apply(op, e, ir.Number(e.Type(), n))
}

// division is a quotient and a remainder of the same operands. Whichever nothing reads is left for Simplify.
type division struct {
	op                  *ir.Op
	dividends, divisors analysis.Interval
	signed, unsigned    opgraph.Type // of the narrowest words that hold both operands
	quotient, remainder *ir.Var
}

func newDivision(op *ir.Op, ranges *analysis.Ranges) *division {
	d := &division{
		op: op, dividends: ranges.Of(op.Args[0]), divisors: ranges.Of(op.Args[1]), signed: opgraph.I64, unsigned: opgraph.U64,
		quotient: ir.NewVar("quotient", op.Type()), remainder: ir.NewVar("remainder", op.Type()),
	}
	// A wider division of the least i32 by -1 has a quotient that no i32 holds.
	if both := d.dividends.Hull(d.divisors); op.Type().Bits() <= 32 || both.Fits(opgraph.U32) || both.Fits(opgraph.I32) && d.dividends.Low > math.MinInt32 {
		d.signed, d.unsigned = opgraph.I32, opgraph.U32
	}
	return d
}

func (d *division) result(op opgraph.Opcode) *ir.Var {
	if op == opgraph.Div {
		return d.quotient
	}
	return d.remainder
}

func (d *division) divideOnHost(c *code) {
	c.set(d.quotient, ir.Apply(opgraph.Div, d.op.Args...))
	c.set(d.remainder, ir.Apply(opgraph.Rem, d.op.Args...))
}

// setResults takes words, which are unsigned unless an operand may be negative.
func (d *division) setResults(c *code, quotient, remainder ir.Expr) {
	word := d.unsigned
	if d.dividends.Hull(d.divisors).Low < 0 {
		word = d.signed
	}
	c.set(d.quotient, ir.Convert(quotient, word))
	c.set(d.remainder, ir.Convert(remainder, word))
}

// isNegative returns whether a signed word is negative, where it stands for one of some values.
func isNegative(word ir.Expr, values analysis.Interval) ir.Expr {
	if values.Low >= 0 {
		return ir.Int(0)
	}
	return with(opgraph.Slt, word, 0)
}

func negatedIf(cond, e ir.Expr) ir.Expr {
	return ir.Select(cond, ir.Apply(opgraph.Sub, ir.Number(e.Type(), 0), e), e)
}

// divideInLoop divides the magnitudes without restoring, a step for each bit that the dividend may have. The remainder's sign chooses
// whether the next step adds or subtracts, so its recurrence is a select beside a shift, and then a sum.
func (d *division) divideInLoop(c *code, dividend, divisor ir.Expr) {
	t, top := d.signed, int64(d.signed.Bits()-1)
	_, steps := math.Frexp(max(d.dividends.High, -d.dividends.Low, 1))
	steps = min(steps, t.Bits())
	a, b := c.let("dividend", ir.Convert(dividend, t)), c.let("divisor", ir.Convert(divisor, t))
	aIsNegative, bIsNegative := isNegative(a, d.dividends), isNegative(b, d.divisors)
	n, m := c.let("dividend", negatedIf(aIsNegative, a)), c.let("divisor", negatedIf(bIsNegative, b))
	bits, r := c.let("bits", with(opgraph.Shl, n, int64(t.Bits()-steps))), c.let("rest", ir.Number(t, 0))
	signs, step := c.let("signs", ir.Number(t, -1)), c.let("step", ir.Int(0))

	body := &code{at: c.at}
	bit := body.let("bit", with(opgraph.Lshr, bits, top))
	body.set(bits, with(opgraph.Shl, bits, 1))
	body.set(r, ir.Apply(opgraph.Add, with(opgraph.Shl, r, 1), ir.Select(with(opgraph.Slt, r, 0), ir.Apply(opgraph.Add, bit, m), ir.Apply(opgraph.Sub, bit, m))))
	body.set(signs, ir.Apply(opgraph.Or, with(opgraph.Shl, signs, 1), with(opgraph.Lshr, r, top)))
	c.block = append(c.block, &ir.Loop{
		At: c.at, Label: &ir.Label{Name: "division"}, IsDivision: true, Cond: with(opgraph.Slt, step, int64(steps)),
		Body: body.block, Next: ir.Block{&ir.Assign{At: c.at, Var: step, Value: with(opgraph.Add, step, 1)}},
	})

	quotient, remainder := with(opgraph.Xor, signs, -1), ir.Select(with(opgraph.Slt, r, 0), ir.Apply(opgraph.Add, r, m), r)
	if d.divisors.High > math.Ldexp(1, int(top)) { // which the steps have no room for, but which goes into the dividend once at most
		isHuge, fits := with(opgraph.Slt, m, 0), ir.Apply(opgraph.Ule, m, n)
		quotient, remainder = ir.Select(isHuge, ir.Convert(fits, t), quotient), ir.Select(isHuge, ir.Select(fits, ir.Apply(opgraph.Sub, n, m), n), remainder)
	}
	if d.divisors.Low <= 0 {
		quotient = ir.Select(ir.Truth(m), quotient, ir.Number(t, 0))
	}
	d.setResults(c, negatedIf(ir.Apply(opgraph.Xor, aIsNegative, bIsNegative), c.let("quotient", quotient)), negatedIf(aIsNegative, c.let("remainder", remainder)))
}

// method is a way to multiply by a reciprocal.
type method uint8

const (
	lowWord      method = iota // for a dividend of shortBits, whose product fits a word
	signedHigh                 // the high word of a signed product
	unsignedHigh               // that of an unsigned one, which takes more steps afterwards
)

const shortBits = 15

func (d *division) method() method {
	switch {
	case d.dividends.Within(analysis.Between(0, 1<<shortBits-1)):
		return lowWord
	case d.dividends.Hull(d.divisors).Fits(opgraph.I32):
		return signedHigh
	}
	return unsignedHigh
}

// reciprocal is what the host works out from a divisor of 32 bits, after Granlund and Montgomery,
// "Division by Invariant Integers using Multiplication", PLDI 1994.
type reciprocal struct {
	divisor               ir.Expr
	method                method
	magnitude, multiplier ir.Expr
	first, last           ir.Expr // the counts of shifts; only unsignedHigh has a first
	sign                  ir.Expr // -1 for a negative divisor, else 0; nil if it cannot be negative
}

func (d *division) canUse(r *reciprocal) bool {
	return r.method == d.method() && (r.sign != nil) == (d.divisors.Low < 0) && ir.Equal(r.divisor, d.op.Args[1])
}

// reciprocal makes the multiplier 0 for a divisor of 0, and the shifts so long that the quotient is 0 too.
func (d *division) reciprocal(c *code) *reciprocal {
	r := &reciprocal{divisor: d.op.Args[1], method: d.method()}
	r.magnitude = c.let("divisor", ir.Convert(r.divisor, opgraph.I32))
	if d.divisors.Low < 0 {
		r.sign = c.let("sign", with(opgraph.Ashr, r.magnitude, 31))
		r.magnitude = c.let("divisor", negatedIf(r.sign, r.magnitude))
	}
	divisor := ir.Convert(r.magnitude, opgraph.U32)
	log := c.let("log", ir.Apply(opgraph.Sub, ir.Int(32), ir.Convert(ir.Apply(opgraph.Clz, with(opgraph.Sub, divisor, 1)), opgraph.I32))) // rounded up
	power := func(t opgraph.Type, exponent ir.Expr) ir.Expr {
		return ir.Apply(opgraph.Shl, ir.Number(t, 1), ir.Convert(exponent, t))
	}
	var scaled ir.Expr
	isUseful := ir.Truth(divisor)
	switch r.method {
	case lowWord:
		r.last = c.let("shift", with(opgraph.Add, with(opgraph.Smin, log, shortBits), shortBits))
		scaled, isUseful = power(opgraph.U32, r.last), with(opgraph.Sle, log, shortBits)
	case signedHigh:
		r.last = c.let("shift", with(opgraph.Smax, with(opgraph.Sub, log, 1), 0))
		scaled = power(opgraph.U64, with(opgraph.Add, r.last, 32))
	case unsignedHigh:
		r.first = c.let("shift", with(opgraph.Smin, log, 1))
		r.last = c.let("shift", ir.Apply(opgraph.Sub, log, r.first))
		scaled = with(opgraph.Shl, ir.Apply(opgraph.Sub, power(opgraph.U64, log), ir.Convert(divisor, opgraph.U64)), 32)
	}
	multiplier := ir.Convert(with(opgraph.Add, ir.Apply(opgraph.Div, scaled, ir.Convert(divisor, scaled.Type())), 1), opgraph.I32)
	r.multiplier = c.let("multiplier", ir.Select(isUseful, multiplier, ir.Int(0)))
	return r
}

// highProduct returns the high word of the product of two words, read as t.
func highProduct(a, b ir.Expr, t opgraph.Type) ir.Expr {
	widen := func(e ir.Expr) ir.Expr { return ir.Convert(ir.Convert(e, t), opgraph.IntType(64, t.IsSigned())) }
	return ir.Convert(with(opgraph.Lshr, ir.Apply(opgraph.Mul, widen(a), widen(b)), 32), opgraph.I32)
}

func (d *division) multiply(c *code, dividend ir.Expr, r *reciprocal) {
	n := c.let("dividend", ir.Convert(dividend, opgraph.I32))
	var quotient ir.Expr
	switch r.method {
	case lowWord:
		quotient = ir.Apply(opgraph.Lshr, ir.Apply(opgraph.Mul, n, r.multiplier), r.last)
	case signedHigh:
		quotient = ir.Apply(opgraph.Ashr, ir.Apply(opgraph.Add, n, highProduct(n, r.multiplier, opgraph.I32)), r.last)
		if d.dividends.Low < 0 {
			quotient = ir.Apply(opgraph.Sub, quotient, with(opgraph.Ashr, n, 31))
		}
	case unsignedHigh:
		high := c.let("high", highProduct(n, r.multiplier, opgraph.U32))
		quotient = ir.Apply(opgraph.Lshr, ir.Apply(opgraph.Add, high, ir.Apply(opgraph.Lshr, ir.Apply(opgraph.Sub, n, high), r.first)), r.last)
	}
	quotient = c.let("quotient", quotient)
	remainder := ir.Apply(opgraph.Sub, n, ir.Apply(opgraph.Mul, quotient, r.magnitude))
	if r.sign != nil {
		quotient = ir.Apply(opgraph.Sub, ir.Apply(opgraph.Xor, quotient, r.sign), r.sign)
	}
	d.setResults(c, quotient, remainder)
}
