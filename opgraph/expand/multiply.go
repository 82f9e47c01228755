// This file holds the rules for products with a constant, and the high half of a product.

package expand

import (
	"math/bits"

	"cgramap/opgraph"
)

// constantFactor returns the operand of a product that is a constant, without a sign, and the other one.
func (e emitter[V]) constantFactor(args []V) (factor uint64, other V, ok bool) {
	for _, side := range [...]int{1, 0} {
		if value, isKnown := e.withSign(false).known(args[side]); isKnown {
			return uint64(value), args[1-side], true
		}
	}
	return 0, other, false
}

func (e emitter[V]) hasConstant(_ opgraph.Opcode, args []V) bool {
	_, _, ok := e.constantFactor(args)
	return ok
}

func (e emitter[V]) hasPowerOfTwo(_ opgraph.Opcode, args []V) bool {
	factor, _, _ := e.constantFactor(args)
	return bits.OnesCount64(factor) == 1
}

// multiplyByShifting writes the constant with the digits -1, 0 and 1, in the non-adjacent form, which has the most zeros.
func (e emitter[V]) multiplyByShifting(_ opgraph.Opcode, args []V) V {
	factor, v, _ := e.constantFactor(args)
	var added, subtracted []V
	for place := 0; place < e.t.Bits(); place, factor = place+1, factor>>1 {
		switch factor & 3 {
		case 1:
			added = append(added, e.shl(v, place))
		case 3:
			subtracted = append(subtracted, e.shl(v, place))
			factor++
		}
	}
	if added == nil {
		added = []V{e.literal(0)}
	}
	if subtracted == nil {
		return e.sum(added)
	}
	return e.sub(e.sum(added), e.sum(subtracted))
}

// factor is an operand of a product of double width.
type factor[V comparable] struct {
	value  V
	signed bool
}

// highProduct returns the upper half of a product of double width. Unless the machine has that, it splits the factors into halves, whose products fit the type.
func (e emitter[V]) highProduct(a, b factor[V]) V {
	half := e.t.Bits() / 2
	lower := func(v V) V { return e.and(v, e.literal(1<<half-1)) }
	upper := func(v V, signed bool) V { return e.withSign(signed).shr(v, half) }
	isShort := func(f factor[V]) bool {
		r := e.Range(f.value, e.withSign(f.signed).t)
		return r.FitsUnsigned(half) || f.signed && r.Min >= -1<<(half-1) && r.Max < 1<<(half-1)
	}
	a.signed, b.signed = e.withSign(a.signed).mayBeNegative(a.value), e.withSign(b.signed).mayBeNegative(b.value)
	if e.Has(opgraph.MulHigh, e.t) || e.Has(opgraph.MulHighUnsigned, e.t) {
		return e.machinesHighProduct(a, b)
	}
	if !isShort(b) && (isShort(a) || a.signed && !b.signed) {
		a, b = b, a
	}
	a0, a1 := lower(a.value), upper(a.value, a.signed)
	if isShort(b) {
		return upper(e.add(e.mul(a1, b.value), upper(e.mul(a0, b.value), b.signed)), a.signed || b.signed)
	}
	b0, b1 := lower(b.value), upper(b.value, b.signed)
	carry, left, right, top := upper(e.mul(a0, b0), false), e.mul(a1, b0), e.mul(a0, b1), e.mul(a1, b1)
	middle := e.add(left, carry)
	if !a.signed { // then middle has room for another half, which saves a step
		return e.add(e.add(top, upper(right, b.signed)), upper(e.add(middle, lower(right)), false))
	}
	return e.add(e.add(top, upper(middle, true)), upper(e.add(right, lower(middle)), true))
}

// machinesHighProduct corrects for a factor whose top bit the machine reads the other way: that is worth the other factor once more, or once less.
func (e emitter[V]) machinesHighProduct(a, b factor[V]) V {
	signed := e.withSign(true)
	misread := func(asSigned bool) (pairs [][2]V) {
		for _, f := range [...][2]factor[V]{{a, b}, {b, a}} {
			if f[0].signed != asSigned && signed.mayBeNegative(f[0].value) {
				pairs = append(pairs, [2]V{f[0].value, f[1].value})
			}
		}
		return pairs
	}
	op, correct := opgraph.MulHigh, e.add
	if !e.Has(op, e.t) || e.Has(opgraph.MulHighUnsigned, e.t) && len(misread(false)) < len(misread(true)) {
		op, correct = opgraph.MulHighUnsigned, e.sub
	}
	high := e.do(op, a.value, b.value)
	for _, pair := range misread(op == opgraph.MulHigh) {
		high = correct(high, e.and(signed.sign(pair[0]), pair[1]))
	}
	return high
}
