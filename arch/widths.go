// This file says how wide a machine's integers and addresses are, which its units decide.

package arch

import (
	"fmt"
	"slices"

	"cgramap/opgraph"
)

// HasShortWords reports whether no unit computes on more than 16 bits, whatever the links can carry.
// An address then has 16 bits too, as [opgraph.ShortAddress] reads them, and the controller takes a trip count in two halves.
func (m *Machine) HasShortWords() bool { return m.hasShortWords }

// IntegerBits returns the width above which an integer takes several words.
func (m *Machine) IntegerBits() int {
	if m.hasShortWords {
		return opgraph.ShortBits
	}
	return m.Bits
}

// CopyType returns the type in which a copy keeps all that counts of a word.
func (m *Machine) CopyType() opgraph.Type { return opgraph.IntType(m.IntegerBits(), false) }

// LengthError says that an array is too long for a machine's addresses.
type LengthError struct{ error }

// CheckLength returns why the machine cannot address an array of so many words, or nil.
func (m *Machine) CheckLength(name string, words int64) error {
	const reach = 1 << opgraph.ShortBits
	if !m.hasShortWords || words <= reach {
		return nil
	}
	name, _, _ = opgraph.HalfOfArray(name)
	return LengthError{fmt.Errorf("the array %q takes %d addresses, and the 16-bit addresses of %s reach %d; pass it in smaller parts, or use wider units", name, words, m.Name, reach)}
}

// computesLongWords reports whether a unit is wider than 16 bits, and does more than move words.
func (m *Machine) computesLongWords(u *Unit) bool {
	return u.Bits > opgraph.ShortBits && slices.ContainsFunc(m.Functions(), func(f Function) bool {
		op := m.Opcode(f)
		return u.Has(f) && op != opgraph.Mov && op.Class() != opgraph.ClassMemory && op.Class() != opgraph.ClassIO
	})
}

// checkUnitBits refuses a width that no unit of the machine can have.
func (e *expander) checkUnitBits(k key, bits int) error {
	if word := e.machine.Bits; bits > word {
		return e.hinted(k, fmt.Sprintf("set bits to %d or less; word, which is 16, 32 or 64, sets the links' width", word),
			"width mismatch: the unit has %d bits, but the links that carry its operands and result have only %d", bits, word)
	}
	if !slices.Contains([]int{8, 16, 32, 64}, bits) {
		return e.errorf(k, "a unit has 8, 16, 32 or 64 bits, not %d", bits)
	}
	return nil
}
