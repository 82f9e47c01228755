// This file is the processor: how many instructions of RV32IM each operation takes.

package baseline

import (
	"math/bits"

	"cgramap/opgraph"
)

const (
	wordBits = 32

	registers      = 28 // that a function may use
	savedRegisters = 12 // that outlive a call
	temporaries    = 3  // that a loop's body needs for values that do not last

	// longestShiftsAndAdds is the most instructions that take the place of a multiplication by a constant.
	longestShiftsAndAdds = 4

	// These are calls of library functions, whose lengths depend on the operands. They are round figures.
	leadingZeros = 15
	longDivision = 60
	mathFunction = 50
)

// isPair reports whether a type takes two registers.
func isPair(t opgraph.Type) bool { return t.Bits() > wordBits && !t.IsFloat() }

// isExtended reports whether the high word of a pair follows from the low one.
func isExtended(v *value) bool {
	return v.is(opgraph.Cast) && !isPair(v.From) || v.kind == constant && int64(v.word) == int64(int32(v.word))
}

func isSmall(w opgraph.Word) bool { return int32(w) >= -1<<11 && int32(w) < 1<<11 }

func literalCost(w opgraph.Word) float64 {
	if isSmall(w) || w%(1<<12) == 0 {
		return 1
	}
	return 2
}

// shiftsAndAdds returns the instructions that multiply by a constant without a multiplier.
func shiftsAndAdds(factor opgraph.Word) int {
	n := uint64(max(int64(int32(factor)), -int64(int32(factor))))
	digits := bits.OnesCount64((3*n ^ n) >> 1) // of its non-adjacent form
	return max(2*digits-1-int(n&1), 1)
}

func isPowerOfTwo(v *value) bool { return v.kind == constant && bits.OnesCount64(uint64(v.word)) == 1 }

// isImmediate reports whether an operation's instructions hold an operand, which then takes no register.
func isImmediate(v *value, operand int) bool {
	arg := v.args[operand]
	switch {
	case arg.kind != constant || arg.Type.IsFloat():
		return false
	case v.code == opgraph.Mul:
		return shiftsAndAdds(arg.word) <= longestShiftsAndAdds
	case v.code == opgraph.Div, v.code == opgraph.Rem:
		return isPowerOfTwo(arg)
	}
	return isSmall(arg.word)
}

// costOf returns the instructions that give so much of an operation's result, and how much of its operands they read.
func costOf(v *value, w width) (instructions float64, reads width) {
	switch {
	case v.code == opgraph.Cast:
		return castCost(v, w), low
	case v.code.Class() == opgraph.ClassMath && v.code != opgraph.Sqrt:
		return mathFunction, whole
	case v.Type.IsFloat() || v.code.Class() == opgraph.ClassFloat:
		return 1, whole
	case isPair(v.Type):
		return pairCost(v, w)
	}
	return wordCost(v), low
}

func castCost(v *value, w width) float64 {
	switch {
	case v.Type == opgraph.U8, w == whole && v.From.IsSigned():
		return 1
	case v.Type.Bits() < wordBits:
		return 2
	}
	return 0
}

func wordCost(v *value) float64 {
	last := v.args[len(v.args)-1]
	switch v.code {
	case opgraph.Mov:
		return 0
	case opgraph.Mul:
		if isImmediate(v, 1) {
			return float64(shiftsAndAdds(last.word))
		}
	case opgraph.Div, opgraph.Rem:
		if isPowerOfTwo(last) && v.Type.IsSigned() {
			return float64(min(last.word+1, 4)) // it rounds towards zero
		}
	case opgraph.Eq, opgraph.Ne:
		if last.kind != constant || last.word != 0 {
			return 2
		}
	case opgraph.Sle, opgraph.Ule:
		if last.kind != constant {
			return 2
		}
	case opgraph.Smin, opgraph.Smax, opgraph.Umin, opgraph.Umax:
		return 1.5
	case opgraph.Abs, opgraph.Rotl, opgraph.Rotr, opgraph.Ssat, opgraph.Usat, opgraph.UaddSat, opgraph.UsubSat:
		return 3
	case opgraph.SaddSat, opgraph.SsubSat:
		return 5
	case opgraph.Dot2:
		return 10
	case opgraph.Dot4:
		return 22
	case opgraph.Clz:
		return leadingZeros
	}
	return 1
}

func pairCost(v *value, w width) (instructions float64, reads width) {
	last := v.args[len(v.args)-1]
	switch v.code {
	case opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.And, opgraph.Or, opgraph.Xor, opgraph.Shl:
		if w == low {
			return wordCost(v), low
		}
	}
	switch v.code {
	case opgraph.And, opgraph.Or, opgraph.Xor:
		return 2, whole
	case opgraph.Mul:
		if isExtended(v.args[0]) && isExtended(v.args[1]) {
			return 2, low
		}
		return 6, whole
	case opgraph.Shl, opgraph.Lshr, opgraph.Ashr:
		words := float64(w)
		switch {
		case last.kind != constant:
			return 6 + words, whole
		case last.word >= wordBits:
			return words, whole
		}
		return 2 + words, whole
	case opgraph.Div, opgraph.Rem:
		if isPowerOfTwo(last) {
			return wordCost(v), w
		}
		return longDivision, whole
	}
	if v.code.IsComparison() && widthOfComparison(v) == low {
		return wordCost(v), low
	}
	return 3 + wordCost(v), whole
}
