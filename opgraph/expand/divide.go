// This file holds the rules for quotients and remainders. Division by a constant follows Granlund and Montgomery,
// "Division by invariant integers using multiplication" (PLDI 1994).

package expand

import (
	"math/big"
	"math/bits"

	"cgramap/opgraph"
)

func magnitude(value int64) uint64 { return uint64(max(value, -value)) }

// magnitudes bounds v's absolute value.
func (e emitter[V]) magnitudes(v V) (least, most uint64) {
	if !e.mayBeNegative(v) {
		return e.unsignedRange(v)
	}
	r := e.signedRange(v)
	return magnitude(min(r.Max, 0)), max(magnitude(r.Min), magnitude(r.Max))
}

func (e emitter[V]) dividesByConstant(_ opgraph.Opcode, args []V) bool {
	_, isKnown := e.known(args[1])
	return isKnown
}

func (e emitter[V]) dividesByPowerOfTwo(op opgraph.Opcode, args []V) bool {
	size, _ := e.magnitudes(args[1])
	return e.dividesByConstant(op, args) && bits.OnesCount64(size) == 1
}

func (e emitter[V]) divideByPowerOfTwo(op opgraph.Opcode, args []V) V {
	a := args[0]
	size, _ := e.magnitudes(args[1])
	if op == opgraph.Rem && !e.mayBeNegative(a) {
		return e.and(a, e.literal(int64(size-1)))
	}
	biased := e.add(a, e.and(e.sign(a), e.literal(int64(size-1))))
	if op == opgraph.Rem {
		return e.sub(a, e.and(biased, e.literal(int64(-size))))
	}
	quotient := e.shr(biased, bits.TrailingZeros64(size))
	if e.mayBeNegative(args[1]) {
		return e.neg(quotient)
	}
	return quotient
}

func (e emitter[V]) divideByConstant(op opgraph.Opcode, args []V) V {
	a := args[0]
	size, _ := e.magnitudes(args[1])
	_, most := e.magnitudes(a)
	var floor V // of a / size; for a negative a it is one too low, even where the division is exact
	sign := e.sign(a)
	switch {
	case size == 0 || most < size:
		floor, sign = e.literal(0), e.literal(0)
	case e.mayBeNegative(a):
		floor = e.timesReciprocal(a, most, size)
	default:
		floor = e.withSign(false).unsignedQuotient(a, most, size)
	}
	switch {
	case op == opgraph.Rem:
		return e.sub(a, e.mul(e.sub(floor, sign), e.literal(int64(size))))
	case e.mayBeNegative(args[1]):
		return e.sub(sign, floor)
	}
	return e.sub(floor, sign)
}

// reciprocal returns the least shift, from least on, for which x * multiplier >> shift is x / divisor for every x up to most.
// The multiplier is 2^shift / divisor, rounded up.
func reciprocal(divisor, most uint64, least int) (multiplier *big.Int, shift int) {
	d, one := new(big.Int).SetUint64(divisor), big.NewInt(1)
	for shift = least; ; shift++ {
		multiplier, rest := new(big.Int).QuoRem(new(big.Int).Lsh(one, uint(shift)), d, new(big.Int))
		if excess := rest.Sub(d, rest); excess.Mul(excess, new(big.Int).SetUint64(most)).BitLen() <= shift {
			return multiplier.Add(multiplier, one), shift
		}
	}
}

// unsignedQuotient divides a value of at most most by a divisor that is no power of two.
func (e emitter[V]) unsignedQuotient(a V, most, divisor uint64) V {
	width := e.t.Bits()
	multiplier, shift := reciprocal(divisor, most, width)
	switch zeros := bits.TrailingZeros64(divisor); {
	case most/divisor == 1:
		return e.do(opgraph.Ule, e.literal(int64(divisor)), a)
	case multiplier.BitLen() <= width:
		return e.timesReciprocal(a, most, divisor)
	case zeros > 0:
		return e.timesReciprocal(e.lshr(a, zeros), most>>zeros, divisor>>zeros)
	}
	// The multiplier has a bit too many, which adds a to the product. Halving first keeps that sum within the type.
	high := e.highProduct(factor[V]{a, false}, factor[V]{e.literal(int64(multiplier.SetBit(multiplier, width, 0).Uint64())), false})
	return e.lshr(e.add(e.lshr(e.sub(a, high), 1), high), shift-width-1)
}

// timesReciprocal needs a multiplier that fits the type, as it does if a's magnitude, which is at most most, leaves a bit spare.
func (e emitter[V]) timesReciprocal(a V, most, divisor uint64) V {
	width, room := e.t.Bits(), e.t.Bits()
	if e.t.IsSigned() {
		room--
	}
	multiplier, shift := reciprocal(divisor, most, 0)
	if new(big.Int).Mul(multiplier, new(big.Int).SetUint64(most)).BitLen() <= room {
		return e.shr(e.mul(a, e.literal(multiplier.Int64())), shift)
	}
	multiplier, shift = reciprocal(divisor, most, width)
	return e.shr(e.highProduct(factor[V]{a, e.t.IsSigned()}, factor[V]{e.literal(int64(multiplier.Uint64())), false}), shift-width)
}

// quotientBits returns how many bits the magnitude of a quotient may have.
func (e emitter[V]) quotientBits(args []V) int {
	_, most := e.magnitudes(args[0])
	least, _ := e.magnitudes(args[1])
	return bits.Len64(most / max(least, 1))
}

// onMagnitudes divides the operands' magnitudes, and then gives the result its sign. For a divisor of 0, divide must leave the dividend as the rest.
func (e emitter[V]) onMagnitudes(op opgraph.Opcode, args []V, divide func(dividend, divisor V) (quotient, rest V)) V {
	negateIf := func(sign, v V) V { return e.sub(e.xor(v, sign), sign) }
	aSign, bSign := e.sign(args[0]), e.sign(args[1])
	quotient, rest := divide(negateIf(aSign, args[0]), negateIf(bSign, args[1]))
	if op == opgraph.Rem {
		return negateIf(aSign, rest)
	}
	return e.do(opgraph.Select, e.do(opgraph.Ne, args[1], e.literal(0)), negateIf(e.xor(aSign, bSign), quotient), e.literal(0))
}

func (e emitter[V]) divideLong(op opgraph.Opcode, args []V) V {
	_, aMost := e.magnitudes(args[0])
	_, bMost := e.magnitudes(args[1])
	// Without a select, a product with the quotient's bit is the cheapest way to subtract under a condition.
	multiplies := !e.Has(opgraph.Select, e.t) && e.Has(opgraph.Mul, e.t)
	return e.onMagnitudes(op, args, func(rest, divisor V) (quotient, _ V) {
		quotient = e.literal(0)
		for place := e.quotientBits(args) - 1; place >= 0; place-- {
			var goes V
			shifted := e.shl(divisor, place)
			switch small := bits.Len64(aMost) < e.t.Bits(); {
			case small && bits.Len64(bMost)+place < e.t.Bits() && !multiplies:
				goes = e.do(opgraph.Sle, shifted, rest)
			case (small || place > 0) && bits.Len64(bMost) < e.t.Bits():
				goes = e.do(opgraph.Sle, divisor, e.lshr(rest, place))
			default:
				goes = e.do(opgraph.Ule, divisor, e.lshr(rest, place))
			}
			bit := e.shl(goes, place)
			quotient = e.or(quotient, bit)
			if multiplies {
				rest = e.sub(rest, e.mul(divisor, bit))
			} else {
				rest = e.do(opgraph.Select, goes, e.sub(rest, shifted), rest)
			}
		}
		return quotient, rest
	})
}

// bitsPerRound is the precision of the reciprocal in divideByEstimate.
const bitsPerRound = 12

func (e emitter[V]) hasLongQuotient(_ opgraph.Opcode, args []V) bool {
	return e.t.Bits() == 32 && e.quotientBits(args) > bitsPerRound
}

// divideByEstimate shifts the divisor to the top of the word, and rounds its upper half up, to top. A straight line and two of Newton's
// steps give 2^31 / top, too low by less than a part in 2^12. Each round divides the rest with that, and leaves a quotient 2^12 times
// smaller, plus at most 1 that it has rounded off. One comparison settles that last 1.
func (e emitter[V]) divideByEstimate(op opgraph.Opcode, args []V) V {
	const lineAtZero = 95493 // (1.5 + sqrt 2) * 2^15: with a slope of -1, the line is then within 9%
	return e.onMagnitudes(op, args, func(rest, divisor V) (quotient, _ V) {
		zeros := e.do(opgraph.Clz, divisor)
		top := e.add(e.lshr(e.do(opgraph.Shl, divisor, zeros), 16), e.literal(1))
		inverse := e.sub(e.literal(lineAtZero), top)
		for range 2 {
			shortfall := e.sub(e.literal(1<<31), e.mul(top, inverse))
			inverse = e.add(inverse, e.ashr(e.mul(inverse, e.ashr(shortfall, 15)), 16))
		}
		scale := e.sub(e.literal(31), zeros)
		quotient = e.literal(0)
		for left := e.quotientBits(args); left > 0; left -= bitsPerRound {
			product := e.add(e.mul(e.lshr(rest, 16), inverse), e.lshr(e.mul(e.and(rest, e.literal(0xffff)), inverse), 16))
			part := e.do(opgraph.Lshr, product, scale)
			quotient, rest = e.add(quotient, part), e.sub(rest, e.mul(part, divisor))
		}
		goes := e.do(opgraph.Ule, divisor, rest)
		return e.add(quotient, goes), e.sub(rest, e.mul(goes, divisor))
	})
}
