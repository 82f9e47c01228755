package opgraph

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Elements is a run of values of one type, held as C holds them on x86-64: little-endian, and each at its own size.
// As with a slice, copies share the values.
type Elements struct {
	Type  Type
	Bytes []byte
}

// Size returns the bytes of a value of type t.
func (t Type) Size() int { return t.Bits() / 8 }

// NewElements returns a run of zeros.
func NewElements(t Type, length int) Elements { return Elements{t, make([]byte, length*t.Size())} }

// ElementsOf returns a run of the given values.
func ElementsOf(t Type, words ...Word) Elements {
	e := NewElements(t, len(words))
	e.SetWords(words)
	return e
}

// Len returns the number of elements.
func (e Elements) Len() int { return len(e.Bytes) / e.Type.Size() }

// At returns an element.
func (e Elements) At(i int) Word {
	switch e.Type {
	case I8:
		return Word(int8(e.Bytes[i]))
	case U8:
		return Word(e.Bytes[i])
	case I16:
		return Word(int16(binary.LittleEndian.Uint16(e.Bytes[2*i : 2*i+2])))
	case U16:
		return Word(binary.LittleEndian.Uint16(e.Bytes[2*i : 2*i+2]))
	case I32:
		return Word(int32(binary.LittleEndian.Uint32(e.Bytes[4*i : 4*i+4])))
	case U32, F32:
		return Word(binary.LittleEndian.Uint32(e.Bytes[4*i : 4*i+4]))
	}
	return Word(binary.LittleEndian.Uint64(e.Bytes[8*i : 8*i+8]))
}

// Set gives an element the low bits of w.
func (e Elements) Set(i int, w Word) {
	switch e.Type {
	case I8, U8:
		e.Bytes[i] = byte(w)
	case I16, U16:
		binary.LittleEndian.PutUint16(e.Bytes[2*i:2*i+2], uint16(w))
	case I32, U32, F32:
		binary.LittleEndian.PutUint32(e.Bytes[4*i:4*i+4], uint32(w))
	default:
		binary.LittleEndian.PutUint64(e.Bytes[8*i:8*i+8], uint64(w))
	}
}

// Slice returns the elements from first up to, and without, end.
func (e Elements) Slice(first, end int) Elements {
	return Elements{e.Type, e.Bytes[first*e.Type.Size() : end*e.Type.Size() : end*e.Type.Size()]}
}

// As returns the same bytes as elements of another type, without any that are left over.
func (e Elements) As(t Type) Elements { return Elements{t, e.Bytes}.Slice(0, len(e.Bytes)/t.Size()) }

// Append adds an element, as append does.
func (e Elements) Append(w Word) Elements {
	e.Bytes = append(e.Bytes, make([]byte, e.Type.Size())...)
	e.Set(e.Len()-1, w)
	return e
}

// Copy sets the first elements to those of a run of the same type, as copy does.
func (e Elements) Copy(from Elements) int { return copy(e.Bytes, from.Bytes) / e.Type.Size() }

// SetWords sets the first elements, as copy does.
func (e Elements) SetWords(words []Word) {
	for i, w := range words[:min(len(words), e.Len())] {
		e.Set(i, w)
	}
}

// All yields each element with its index.
func (e Elements) All() iter.Seq2[int, Word] {
	return func(yield func(int, Word) bool) {
		for i := range e.Len() {
			if !yield(i, e.At(i)) {
				return
			}
		}
	}
}

// Words returns a copy of the values, which takes 8 bytes for each.
func (e Elements) Words() []Word {
	words := make([]Word, e.Len())
	for i := range words {
		words[i] = e.At(i)
	}
	return words
}

// Difference returns the index of the first element in which two runs of one type and length differ, or -1.
func (e Elements) Difference(other Elements) int {
	if !bytes.Equal(e.Bytes, other.Bytes) {
		for i, w := range e.All() {
			if w != other.At(i) {
				return i
			}
		}
	}
	return -1
}
