package opgraph

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Word is a value as an operation leaves it: an integer extended to 64 bits
// as its type's sign says, or the IEEE bits of a float or double.
type Word uint64

// Type is the type in which an operation works.
type Type uint8

// The types. Configurations store these numbers, so new ones go last.
const (
	I32 Type = iota
	U32
	I8
	U8
	I16
	U16
	I64
	U64
	F32
	F64
	numTypes
)

var typeTable = [numTypes]struct {
	name   string
	bits   uint8
	signed bool
}{
	I8: {"i8", 8, true}, I16: {"i16", 16, true}, I32: {"i32", 32, true}, I64: {"i64", 64, true},
	U8: {"u8", 8, false}, U16: {"u16", 16, false}, U32: {"u32", 32, false}, U64: {"u64", 64, false},
	F32: {"f32", 32, false}, F64: {"f64", 64, false},
}

// Types returns every type.
func Types() []Type {
	all := make([]Type, numTypes)
	for t := range numTypes {
		all[t] = t
	}
	return all
}

// ParseType returns the type that String gives this name, in any letter case.
func ParseType(name string) (Type, bool) {
	for t := range numTypes {
		if strings.EqualFold(name, t.String()) {
			return t, true
		}
	}
	return 0, false
}

// IntType returns the narrowest integer type that has at least the given bits, up to 64.
func IntType(bits int, signed bool) Type {
	for _, t := range [...]Type{I8, U8, I16, U16, I32, U32} {
		if t.Bits() >= bits && t.IsSigned() == signed {
			return t
		}
	}
	if signed {
		return I64
	}
	return U64
}

func (t Type) String() string { return typeTable[t].name }

// Valid reports whether t is one of the types.
func (t Type) Valid() bool { return t < numTypes }

// Bits returns the width of t.
func (t Type) Bits() int { return int(typeTable[t].bits) }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return typeTable[t].signed }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// Wrap returns the value of type t that has w's low bits.
func (t Type) Wrap(w Word) Word {
	if t.IsSigned() {
		return Word(t.asSigned(w))
	}
	return t.Unsigned(w)
}

func (t Type) asSigned(w Word) int64 {
	spare := -typeTable[t].bits & 63
	return int64(w) << spare >> spare
}

// Unsigned returns the low bits of w that t has, extended by zeros.
func (t Type) Unsigned(w Word) Word {
	spare := -typeTable[t].bits & 63
	return w << spare >> spare
}

// Float returns the number that w holds as a value of the floating-point type t.
func (t Type) Float(w Word) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(w)))
	}
	return math.Float64frombits(uint64(w))
}

// FromFloat rounds x to the floating-point type t. A NaN keeps its sign and loses its payload.
func (t Type) FromFloat(x float64) Word {
	const quietNaN32, quietNaN64 = 0x7fc0_0000, 0x7ff8 << 48
	switch {
	case t == F32 && math.IsNaN(x):
		return quietNaN32 | truth(math.Signbit(x))<<31
	case t == F32:
		return Word(math.Float32bits(float32(x)))
	case math.IsNaN(x):
		return quietNaN64 | truth(math.Signbit(x))<<63
	}
	return Word(math.Float64bits(x))
}

// Format prints w so that Parse gives it back. Floats may print as nan, -nan, inf or -inf.
// A NaN with a payload, which only a copy of bits can make, has its fraction in hexadecimal, as in nan_7fffff.
func (t Type) Format(w Word) string {
	switch {
	case t.IsFloat() && math.IsNaN(t.Float(w)):
		text := "nan"
		if plain := t.FromFloat(t.Float(w)); t.Unsigned(w) != plain {
			text += fmt.Sprintf("_%x", uint64(w&t.fraction()))
		}
		if t.Unsigned(w)>>(t.Bits()-1) != 0 {
			return "-" + text
		}
		return text
	case t.IsFloat():
		text := strconv.FormatFloat(t.Float(w), 'g', -1, t.Bits())
		return strings.ToLower(strings.TrimPrefix(text, "+"))
	case t.IsSigned():
		return strconv.FormatInt(t.asSigned(w), 10)
	}
	return strconv.FormatUint(uint64(t.Unsigned(w)), 10)
}

// fraction returns the bits of a floating-point type that lie below its exponent.
func (t Type) fraction() Word { return t.FromFloat(math.Inf(1))&-t.FromFloat(math.Inf(1)) - 1 }

// Parse reads a decimal number that fits t. An integer may be written as 3.0 or 1e18, and is read exactly.
func (t Type) Parse(text string) (Word, error) {
	word, err := t.parsePlain(text)
	if err != nil && !t.IsFloat() {
		word, err = t.parsePlain(plainInteger(text))
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a value of type %s", text, t)
	}
	return word, nil
}

func (t Type) parsePlain(text string) (Word, error) {
	switch sign, digits, hasPayload := strings.Cut(text, "nan_"); {
	case t.IsFloat() && hasPayload:
		infinity, err := t.parsePlain(sign + "inf")
		fraction, _ := strconv.ParseUint(digits, 16, 64)
		if fraction == 0 || Word(fraction) > t.fraction() {
			err = strconv.ErrRange
		}
		return infinity | Word(fraction), err
	case t.IsFloat() && strings.EqualFold(text, "-nan"):
		return t.FromFloat(negativeNaN), nil
	case t.IsFloat():
		x, err := strconv.ParseFloat(text, t.Bits())
		return t.FromFloat(x), err
	case t.IsSigned():
		x, err := strconv.ParseInt(text, 10, t.Bits())
		return Word(x), err
	}
	x, err := strconv.ParseUint(text, 10, t.Bits())
	return Word(x), err
}
