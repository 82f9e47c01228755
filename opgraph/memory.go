package opgraph

import (
	"cmp"
	"slices"
)

// Memory holds named arrays, each at its elements' size. A machine addresses it by words: each element has one, unless the machine packs them, and a scratch
// word follows each array. A machine without predicates steers there the stores whose condition is false.
type Memory struct {
	Arrays []Array
	cells  []Elements // of each array, with its scratch word
}

// Array is a region of a Memory. Base is the address of its first word.
type Array struct {
	Name      string
	Type      Type
	Base, Len int
	First     int // the subscript of its first element, which only [Memory.Bind] sets
	number    int
	held      Type
}

// Add appends an array of zeros.
func (m *Memory) Add(name string, t Type, length int) Array { return m.AddHeldAs(name, t, t, length) }

// AddHeldAs is Add for an array whose elements are held in another type. That serves one which
// a graph accesses in several, where each store leaves a whole word as its own type extends it.
func (m *Memory) AddHeldAs(name string, t, held Type, length int) Array {
	array := Array{Name: name, Type: t, Base: m.Len(), Len: length, number: len(m.Arrays), held: held}
	m.Arrays, m.cells = append(m.Arrays, array), append(m.cells, NewElements(held, length+1))
	return array
}

// AddInBank is Add for an array that starts in one of so many banks. The words that it skips belong to no array.
func (m *Memory) AddInBank(name string, t Type, length, bank, banks int) Array {
	number := m.Add(name, t, length).number
	added := &m.Arrays[number]
	added.Base += (bank + banks - added.Base%banks) % banks
	return *added
}

// Bind makes an array a window: its elements are the given ones, not a copy, and start at a subscript. It then has no scratch word.
func (m *Memory) Bind(name string, first int, elements Elements) {
	a, _ := m.Find(name)
	m.Arrays[a.number].First, m.Arrays[a.number].Len, m.cells[a.number] = first, elements.Len(), elements
}

// HeldAs returns the array with its elements held in a type.
func (a Array) HeldAs(t Type) Array {
	a.held = t
	return a
}

// Len returns the number of words.
func (m *Memory) Len() int {
	if len(m.Arrays) == 0 {
		return 0
	}
	last := m.Arrays[len(m.Arrays)-1]
	return last.Base + last.Len + 1
}

// Size returns the bytes that the arrays' elements take.
func (m *Memory) Size() (bytes int) {
	for i, cells := range m.cells {
		bytes += m.Arrays[i].Len * cells.Type.Size()
	}
	return bytes
}

// Find returns the array of this name.
func (m *Memory) Find(name string) (Array, bool) {
	i := slices.IndexFunc(m.Arrays, func(a Array) bool { return a.Name == name })
	if i < 0 {
		return Array{}, false
	}
	return m.Arrays[i], true
}

// Elements returns an array's elements, not a copy.
func (m *Memory) Elements(a Array) Elements { return m.cells[a.number].Slice(0, a.Len) }

// Window returns the given number of words from an address on, not a copy. It fails unless they lie in one array with its scratch word.
func (m *Memory) Window(base, length int) (_ Elements, ok bool) {
	i, _ := slices.BinarySearchFunc(m.Arrays, base, func(a Array, base int) int { return cmp.Compare(a.Base+a.Len, base) })
	if i == len(m.Arrays) || base < m.Arrays[i].Base || base+length > m.Arrays[i].Base+m.Arrays[i].Len+1 {
		return Elements{}, length == 0
	}
	first := base - m.Arrays[i].Base
	return m.cells[i].Slice(first, first+length), true
}

// MostCopiedWords bounds a memory for code that holds several copies of it at 8 bytes a word.
const MostCopiedWords = 10_100_000

// Words returns a copy of every word, by its address.
func (m *Memory) Words() []Word {
	words := make([]Word, 0, m.Len())
	for i, cells := range m.cells {
		words = append(words, make([]Word, max(m.Arrays[i].Base-len(words), 0))...)
		for _, w := range cells.All() {
			words = append(words, w)
		}
	}
	return words
}

// Share returns a memory with the same arrays and elements, to which others can be added without changing m.
func (m *Memory) Share() *Memory { return &Memory{slices.Clip(m.Arrays), slices.Clip(m.cells)} }

// Clone returns a copy that shares nothing with m.
func (m *Memory) Clone() *Memory {
	clone := &Memory{slices.Clone(m.Arrays), slices.Clone(m.cells)}
	for i, cells := range m.cells {
		clone.cells[i].Bytes = slices.Clone(cells.Bytes)
	}
	return clone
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
