// This file lays out the memory of a machine that has packed loads or stores. If a program reaches an array with one,
// that array's elements lie side by side in the low 32 bits of its first words. Any other array keeps a word for each element,
// so that neighbours lie in different banks.

package arch

import (
	"fmt"
	"math/bits"
	"slices"

	"cgramap/opgraph"
)

// LaneShiftAt is where an access's Base, on a machine that packs memory, holds the binary logarithm of the elements in a word.
// The bits below it are the array's first word.
const LaneShiftAt = 30

// packedAccesses gives each packed access the plain one whose timing it has, unless a file gives it its own.
var packedAccesses = map[opgraph.Opcode]opgraph.Opcode{opgraph.PackedLoad: opgraph.Load, opgraph.PackedStore: opgraph.Store}

// Has reports whether some unit runs op in type t.
func (m *Machine) Has(op opgraph.Opcode, t opgraph.Type) bool {
	for i := range m.Units {
		if u := &m.Units[i]; u.Has(FunctionOf(op)) && u.Fits(op, opgraph.Form{Type: t}) {
			return true
		}
	}
	return false
}

// PacksMemory reports whether narrow elements can share words.
func (m *Machine) PacksMemory() bool { return m.packsMemory }

// ShareWords marks, in all of a program's regions, each access to an array that any of them reaches with a packed access.
func ShareWords(regions []Program) {
	isPacked := map[string]bool{}
	for _, region := range regions {
		for _, patch := range region.Arrays {
			isPacked[patch.Name] = isPacked[patch.Name] || patch.Packed
		}
	}
	for _, region := range regions {
		for i, patch := range region.Arrays {
			region.Arrays[i].SharesWords = isPacked[patch.Name]
		}
	}
}

func (p ArrayPatch) base(a opgraph.Array) opgraph.Word {
	if !p.SharesWords {
		return opgraph.Word(a.Base)
	}
	return opgraph.Word(a.Base | bits.TrailingZeros(uint(a.Lanes()))<<LaneShiftAt)
}

// WordOf returns the address of the word that holds an element, given an access's Base.
func (m *Machine) WordOf(base uint32, element int) int {
	if !m.packsMemory {
		return int(base) + element
	}
	return int(base%(1<<LaneShiftAt)) + element>>(base>>LaneShiftAt)
}

// Words returns what the hardware's memory holds of an array and its scratch element, from the array's first word on.
func Words(memory *opgraph.Memory, a opgraph.Array, sharesWords bool) opgraph.Elements {
	elements, _ := memory.Window(a.Base, a.Len+1)
	if !sharesWords || a.Lanes() == 1 {
		return elements
	}
	words := opgraph.NewElements(opgraph.U32, a.Len/a.Lanes()+1)
	copy(words.Bytes, elements.Bytes)
	return words
}

// checkPacking notes whether the machine packs memory, and reports the operations on packed words that nothing could use.
func (e *expander) checkPacking() {
	m := e.machine
	m.packsMemory = m.Has(opgraph.PackedLoad, opgraph.I32) || m.Has(opgraph.PackedStore, opgraph.I32)
	naming := func(ops ...opgraph.Opcode) func(*Unit) bool {
		return func(u *Unit) bool {
			return slices.ContainsFunc(ops, func(op opgraph.Opcode) bool { return u.Has(FunctionOf(op)) })
		}
	}
	hasDot, hasAccess := naming(opgraph.Dot4, opgraph.Dot2), naming(opgraph.PackedLoad, opgraph.PackedStore)
	e.eachFirst(func(u *Unit) bool { return u.Bits < opgraph.PackedBits && (hasDot(u) || hasAccess(u)) }, func(u *Unit, k key) {
		widen, remove := "widen the unit", "its packed accesses and dot products"
		if m.Bits < opgraph.PackedBits {
			widen = fmt.Sprint("set word = ", opgraph.PackedBits)
		}
		if isShortForm := slices.Equal(k, key{"ops"}); isShortForm && hasAccess(u) {
			k, remove = key{"memory", "packed"}, "this key"
		}
		e.flaw(k, widen+", or remove "+remove, "a packed word has %d bits, and %s has only %d", opgraph.PackedBits, u.Name, u.Bits)
	})
	e.eachFirst(func(u *Unit) bool { return hasDot(u) && !m.Has(opgraph.PackedLoad, opgraph.I32) }, func(u *Unit, k key) {
		e.doubt(k, `set memory.packed = true or, in the general form, add "pload" to a port's ops`,
			"%s has a dot product, but no port loads packed words, so no loop in C will use it", u.Name)
	})
}
