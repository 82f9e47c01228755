package opgraph

import "slices"

// Layout says where an array's elements lie among the bytes of a C object. A field of an array of structs has gaps between them.
type Layout struct {
	Object string `json:"object"` // the variable; the fields of one struct name the same
	Offset int    `json:"offset"` // of the first element, in bytes from the object's start
	// Levels are the digits of an element's number, outermost first. There is at least one.
	Levels []Level `json:"levels"`
}

// Level is a run of dimensions whose items are evenly spaced.
type Level struct {
	Count  int `json:"count,omitempty"` // 0 for the outermost, which has no bound
	Stride int `json:"stride"`          // in bytes
}

// DenseLayout returns that of a plain array.
func DenseLayout(name string, t Type) Layout {
	return Layout{Object: name, Levels: []Level{{Stride: t.Bits() / 8}}}
}

// OffsetOf returns the first byte of an element.
func (l Layout) OffsetOf(element int) int64 {
	offset := int64(l.Offset)
	for _, level := range slices.Backward(l.Levels[1:]) {
		offset, element = offset+int64(element%level.Count)*int64(level.Stride), element/level.Count
	}
	return offset + int64(element)*int64(l.Levels[0].Stride)
}

// Find returns the element, of some size, that holds a byte of the object, and the byte's number in it.
func (l Layout) Find(offset, size int) (element, within int, isFound bool) {
	if within = offset - l.Offset; within < 0 {
		return 0, 0, false
	}
	element, within = within/l.Levels[0].Stride, within%l.Levels[0].Stride
	for _, level := range l.Levels[1:] {
		if within/level.Stride >= level.Count {
			return 0, 0, false
		}
		element, within = element*level.Count+within/level.Stride, within%level.Stride
	}
	return element, within, within < size
}
