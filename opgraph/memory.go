package opgraph

import "slices"

// Memory holds named arrays, one word for each element. A scratch word follows each array:
// a machine without predicates steers there the stores whose condition is false.
type Memory struct {
	Words  []Word
	Arrays []Array
}

// Array is a region of a Memory.
type Array struct {
	Name      string
	Type      Type
	Base, Len int
}

// Add appends an array of zeros. Slices that Elements returned earlier become stale.
func (m *Memory) Add(name string, t Type, length int) Array {
	array := Array{Name: name, Type: t, Base: len(m.Words), Len: length}
	m.Words = append(m.Words, make([]Word, length+1)...)
	m.Arrays = append(m.Arrays, array)
	return array
}

// Find returns the array of this name.
func (m *Memory) Find(name string) (Array, bool) {
	i := slices.IndexFunc(m.Arrays, func(a Array) bool { return a.Name == name })
	if i < 0 {
		return Array{}, false
	}
	return m.Arrays[i], true
}

// Elements returns an array's words, not a copy.
func (m *Memory) Elements(a Array) []Word { return m.Words[a.Base : a.Base+a.Len] }

// Clone returns a copy that shares nothing with m.
func (m *Memory) Clone() *Memory {
	return &Memory{Words: slices.Clone(m.Words), Arrays: slices.Clone(m.Arrays)}
}

// ElementIndex returns the element that an address selects in an array of
// positive length: the address is read as an i32 and wraps around the array.
func ElementIndex(address Word, length int) int {
	index := int(int32(address))
	if uint(index) < uint(length) {
		return index
	}
	index %= length
	if index < 0 {
		index += length
	}
	return index
}
