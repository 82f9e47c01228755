// This file makes the rows of the opcodes that signal processors add to C's: the high half of a product,
// saturation and rotation. C has no name for them, so the mapper finds them in what a kernel spells out.

package opgraph

import "math/bits"

// machineRow returns the row of an opcode of two integers that only graphs hold.
func machineRow(name string, encoding uint8, circuit Circuit, traits trait, expansion func(Type) *Formula, eval func(t Type, a, b Word) Word) opcodeInfo {
	return opcodeInfo{name: name, encoding: encoding, shape: intBinary, circuit: circuit, traits: traits | notInC, expansion: expansion,
		eval: func(f Form, a, b, _ Word) Word {
			reads := f.Type
			if traits&(readsSigned|readsUnsigned) != 0 {
				reads = IntType(f.Type.Bits(), traits&readsSigned != 0)
			}
			return f.Type.Wrap(eval(reads, reads.Wrap(a), reads.Wrap(b)))
		}}
}

// Limits returns the least and the greatest value of an integer type.
func (t Type) Limits() (least, greatest Word) {
	if t.IsSigned() {
		return t.Wrap(lowestSigned(t)), highestSigned(t)
	}
	return 0, t.Wrap(allOnes(t))
}

func highHalf(t Type, a, b Word) Word {
	if t.Bits() < 64 {
		return a * b >> t.Bits()
	}
	high, _ := bits.Mul64(uint64(a), uint64(b))
	if t.IsSigned() {
		return Word(high) - a>>63*b - b>>63*a
	}
	return Word(high)
}

// fromHalves builds the high half of a product from the products of the factors' halves, which shr takes apart.
func fromHalves(shr Opcode) func(Type) *Formula {
	return func(t Type) *Formula {
		half, mask := literal(int64(t.Bits()/2)), literal(1<<(t.Bits()/2)-1)
		a0, a1, b0, b1 := apply(And, first, mask), apply(shr, first, half), apply(And, second, mask), apply(shr, second, half)
		left := apply(Add, apply(Mul, a1, b0), apply(Lshr, apply(Mul, a0, b0), half))
		right := apply(Add, apply(Mul, a0, b1), apply(And, left, mask))
		return apply(Add, apply(Add, apply(Mul, a1, b1), apply(shr, left, half)), apply(shr, right, half))
	}
}

func saturatingSum(t Type, a, b Word) Word {
	sum := t.Wrap(a + b)
	return saturated(t, sum, t.isLess(sum, a) != t.isLess(b, 0), t.isLess(b, 0))
}

func saturatingDifference(t Type, a, b Word) Word {
	difference := t.Wrap(a - b)
	return saturated(t, difference, t.isLess(a, difference) != t.isLess(b, 0), t.isLess(0, b))
}

func saturated(t Type, wrapped Word, overflows, downwards bool) Word {
	switch least, greatest := t.Limits(); {
	case !overflows:
		return wrapped
	case downwards:
		return least
	default:
		return greatest
	}
}

func (t Type) isLess(a, b Word) bool {
	if t.IsSigned() {
		return int64(a) < int64(b)
	}
	return a < b
}

// signedSaturation expands a saturating sum or difference. It has overflowed if it moved from a the other way than b's sign says.
func signedSaturation(op Opcode) func(Type) *Formula {
	return func(t Type) *Formula {
		wrapped := apply(op, first, second)
		against := apply(Slt, wrapped, first)
		if op == Sub {
			against = apply(Slt, first, wrapped)
		}
		limit := apply(Xor, apply(Ashr, first, literal(int64(t.Bits()-1))), literal(int64(highestSigned(t))))
		return apply(Select, apply(Xor, against, apply(Slt, second, literal(0))), limit, wrapped)
	}
}

func sumOrAllOnes(Type) *Formula {
	sum := apply(Add, first, second)
	return apply(Select, apply(Ult, sum, first), literal(-1), sum)
}

func differenceOrZero(Type) *Formula {
	return apply(Select, apply(Ult, first, second), literal(0), apply(Sub, first, second))
}

// clampFrom raises the first operand to a floor, and then lowers it to the second.
func clampFrom(floor *Formula) func(Type) *Formula {
	raised := apply(Select, apply(Slt, first, floor), floor, first)
	return func(Type) *Formula { return apply(Select, apply(Slt, second, raised), second, raised) }
}

func clampSigned(_ Type, a, b Word) Word   { return Word(min(max(int64(a), ^int64(b)), int64(b))) }
func clampUnsigned(_ Type, a, b Word) Word { return Word(min(max(int64(a), 0), int64(b))) }

func rotateLeft(t Type, a, count Word) Word {
	width := Word(t.Bits())
	return a<<(count%width) | a>>(-count%width)
}

func rotateRight(t Type, a, count Word) Word { return rotateLeft(t, a, -count) }

func fromShifts(along, against Opcode) func(Type) *Formula {
	return func(t Type) *Formula {
		mask := literal(int64(t.Bits() - 1))
		return apply(Or, apply(along, first, apply(And, second, mask)), apply(against, first, apply(And, apply(Sub, literal(0), second), mask)))
	}
}
