// This file holds sub-word SIMD. A packed word is 32 bits that hold four bytes or two halfwords, the first of them lowest.

package opgraph

// PackedBits is the width of a packed word.
const PackedBits = 32

// Lanes returns how many values of type t a packed word holds, or 1 if t is no narrower.
func (t Type) Lanes() int { return max(PackedBits/t.Bits(), 1) }

// DotProduct returns the opcode that multiplies the lanes of two packed words, for values as wide as t.
func DotProduct(t Type) Opcode {
	if t.Lanes() == 4 {
		return Dot4
	}
	return Dot2
}

// Loads reports whether op reads memory.
func (op Opcode) Loads() bool { return op == Load || op == PackedLoad }

// Stores reports whether op writes memory.
func (op Opcode) Stores() bool { return op == Store || op == PackedStore }

// IsPackedAccess reports whether op moves the whole packed word in which its element lies.
func (op Opcode) IsPackedAccess() bool { return op == PackedLoad || op == PackedStore }

// Packed returns the packed word of the elements from first on.
func (e Elements) Packed(first int) Word {
	var w Word
	for lane := range e.Type.Lanes() {
		w |= LowBits(e.At(first+lane), e.Type.Bits()) << (lane * e.Type.Bits())
	}
	return I32.Wrap(w)
}

// SetPacked gives the elements from first on the lanes of a packed word.
func (e Elements) SetPacked(first int, w Word) {
	for lane := range e.Type.Lanes() {
		e.Set(first+lane, w>>(lane*e.Type.Bits()))
	}
}

// Lanes returns how many of the array's elements a packed word holds.
func (a Array) Lanes() int { return a.held.Lanes() }

// PackedLen returns how many of the array's elements lie in whole packed words. A packed access wraps around those.
func (a Array) PackedLen() int { return a.Len - a.Len%a.Lanes() }

// dotProduct returns the row of the opcode that adds to its third operand the products of the signed lanes of the other two.
func dotProduct(name string, encoding uint8, lane Type, circuit Circuit) opcodeInfo {
	return opcodeInfo{
		name: name, encoding: encoding, shape: shapeOf(ClassInteger, packedWords, RoleValue, RoleValue, RoleValue), circuit: circuit, traits: notInC,
		eval: func(f Form, a, b, sum Word) Word {
			for shift := 0; shift < PackedBits; shift += lane.Bits() {
				sum += lane.Wrap(a>>shift) * lane.Wrap(b>>shift)
			}
			return f.Type.Wrap(sum)
		},
		expansion: func(Type) *Formula {
			sum, top := &Formula{Operand: 2}, int64(PackedBits-lane.Bits())
			for up := top; up >= 0; up -= int64(lane.Bits()) {
				laneOf := func(word *Formula) *Formula { return apply(Ashr, apply(Shl, word, literal(up)), literal(top)) }
				sum = apply(Add, sum, apply(Mul, laneOf(first), laneOf(second)))
			}
			return sum
		},
	}
}
