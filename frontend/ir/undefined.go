// This file says which operands make an operation undefined in C, with no value that gcc's code can be relied on to give.
// A run reports those as faults, so folding leaves them in place.

package ir

import (
	"math"

	"cgramap/opgraph"
)

// IsDivision reports whether an opcode faults in C when its second operand is zero.
func IsDivision(code opgraph.Opcode) bool { return code == opgraph.Div || code == opgraph.Rem }

// IsCheckedConversion reports whether o converts a float to int or a wider type, and so faults unless the value Fits.
func IsCheckedConversion(o *Op) bool {
	return o.Code == opgraph.FloatToInt && o.Form.Type.Bits() >= 32
}

// Fits reports whether the whole part of x is a value of the integer type t.
func Fits(x float64, t opgraph.Type) bool {
	whole, half := math.Trunc(x), float64(uint64(1)<<(t.Bits()-1))
	if t.IsSigned() {
		return whole >= -half && whole < half
	}
	return whole >= 0 && whole < 2*half
}

// faultsOn reports whether a run stops at o when its operands are the literals a and b.
func (o *Op) faultsOn(a, b opgraph.Word) bool {
	return IsDivision(o.Code) && b == 0 || o.Code == opgraph.Clz && a == 0 || IsCheckedConversion(o) && !Fits(o.From.Float(a), o.Form.Type)
}

// MayFault reports whether a run can stop at o itself, so that it must stay under the conditions that guard it.
func MayFault(o *Op) bool {
	last, _ := IntValue(o.Args[len(o.Args)-1])
	return (IsDivision(o.Code) || o.Code == opgraph.Clz) && last == 0 || IsCheckedConversion(o)
}
