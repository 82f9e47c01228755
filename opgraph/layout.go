package opgraph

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
