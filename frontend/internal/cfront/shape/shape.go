// Package shape describes C types, and flattens structs and arrays into their leaf fields.
//
// This package may change in any release.
package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// Kind is the outermost form of a type.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	Scalar
	Pointer
	Array
	Struct
	Unsupported // it may be declared, but not used
)

// Shape is a C type.
type Shape struct {
	Kind        Kind
	Elem        ir.Elem // of a Scalar
	Inner       *Shape  // what a Pointer points to or an Array holds
	Len         ir.Expr // of an Array, as an i32; nil if unsaid
	Written     ir.Expr // a variable Len in its own type, which may be wider
	Fields      []Field
	Overlays    []Overlay // the members that are not fields; a union is a Struct too
	Bits, Shift int64     // of a bit-field: its width, and how many bits of its first byte precede it
	Bytes       int64     // sizeof, except for an Array
	Problem     string    // the name of an Unsupported construct
	IsRestrict  bool      // of a Pointer that is a member
	IsExtension bool      // that is not standard C
	Tag         string    // of a Struct, if it has one

	later func() *Shape // stands for the Inner of a pointer in a struct, which may lead back to that struct
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int64 // in bytes
	Shape  *Shape
}

// Leaf is a scalar field, with the dimensions of all the arrays that it lies in.
type Leaf struct {
	Fields  fieldpath.Path
	Elem    ir.Elem
	Dims    []ir.Dim
	Members []ir.Member
	Pointer *Shape // set if it holds pointers, as words

	holder  *Shape // of the storage in which it is the first leaf, if there is any
	storage string
}

// Of returns the shape of a scalar type.
func Of(t opgraph.Type) *Shape {
	return &Shape{Kind: Scalar, Elem: ir.Elem{Scalar: t}, Bytes: int64(t.Bits() / 8)}
}

// PointerTo returns the shape of a pointer.
func PointerTo(inner *Shape) *Shape { return &Shape{Kind: Pointer, Inner: inner, Bytes: 8} }

// ArrayOf returns the shape of an array, whose length may be nil.
func ArrayOf(inner *Shape, length ir.Expr) *Shape {
	return &Shape{Kind: Array, Inner: inner, Len: length}
}

// Leaves returns the scalars in s, in the order of declaration. It leaves out unsupported fields.
func (s *Shape) Leaves() []Leaf { return s.appendLeaves(nil, Leaf{}) }

func (s *Shape) appendLeaves(leaves []Leaf, outer Leaf) []Leaf {
	switch s.Kind {
	case Scalar:
		outer.Elem = s.Elem
		return append(leaves, outer)
	case Pointer:
		outer.Elem, outer.Pointer = ir.PointerElem, s
		return append(leaves, outer)
	case Array:
		outer.Dims = append(slices.Clip(outer.Dims), ir.Dim{Len: s.Len, Fields: len(outer.Fields)})
		return s.Inner.appendLeaves(leaves, outer)
	case Struct:
		for _, field := range s.Fields {
			members := append(slices.Clip(outer.Members), ir.Member{Offset: int(field.Offset), Of: int(s.Bytes)})
			first := len(leaves)
			leaves = field.Shape.appendLeaves(leaves, Leaf{Fields: outer.Fields.Join(field.Name), Dims: outer.Dims, Members: members})
			if first < len(leaves) && s.IsStorage(field.Name) {
				leaves[first].holder, leaves[first].storage = s, field.Name
			}
		}
	}
	return leaves
}

// Count returns how many elements the leaf has. Its extents must all be known.
func (l Leaf) Count() ir.Expr { return (&ir.Array{Dims: l.Dims}).Stride(-1) }

// OffsetOf returns the bytes before the first element of the leaf that some fields lead to.
func (s *Shape) OffsetOf(fields fieldpath.Path) (bytes int64) {
	for _, name := range fields {
		s = s.Innermost()
		field := s.Fields[slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })]
		s, bytes = field.Shape, bytes+field.Offset
	}
	return bytes
}

// Innermost returns what an array of any rank holds, or s if it is no array.
func (s *Shape) Innermost() *Shape {
	for s.Kind == Array {
		s = s.Inner
	}
	return s
}

// Size returns sizeof s as a u64, or nil if s is incomplete.
func (s *Shape) Size() ir.Expr {
	if s.Kind != Array {
		return ir.Number(opgraph.U64, s.Bytes)
	}
	inner := s.Inner.Size()
	if s.Len == nil || inner == nil {
		return nil
	}
	return ir.Apply(opgraph.Mul, ir.Convert(cmp.Or(s.Written, s.Len), opgraph.U64), inner)
}

// Alike reports whether memory of shape s can be read as other: the
// two may differ in the signs of integers and in the extents of arrays.
func (s *Shape) Alike(other *Shape) bool {
	if s.Kind != other.Kind {
		return false
	}
	switch s.Kind {
	case Scalar:
		return s.Bytes == other.Bytes && s.Elem.Scalar.IsFloat() == other.Elem.Scalar.IsFloat()
	case Array:
		return s.Inner.Alike(other.Inner)
	case Struct:
		return s.Bytes == other.Bytes && slices.EqualFunc(s.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.Offset == b.Offset && s.IsStorage(a.Name) == other.IsStorage(b.Name) && a.Shape.Alike(b.Shape)
		})
	}
	return true
}

// String writes the type as Go would, with the offset of each field.
func (s *Shape) String() string {
	switch s.Kind {
	case Void:
		return "void"
	case Scalar:
		if s.Bits > 0 {
			return fmt.Sprintf("%s:%d<<%d", s.Elem, s.Bits, s.Shift)
		}
		return s.Elem.String()
	case Pointer:
		if s.Inner == nil {
			return "*"
		}
		return "*" + s.Inner.String()
	case Array:
		if s.Len == nil {
			return "[]" + s.Inner.String()
		}
		return "[" + ir.Describe(s.Len) + "]" + s.Inner.String()
	case Struct:
		fields := make([]string, len(s.Fields))
		for i, f := range s.Fields {
			fields[i] = fmt.Sprintf("%s %s @%d", f.Name, f.Shape, f.Offset)
		}
		for _, o := range s.Overlays {
			fields = append(fields, fmt.Sprintf("%s %s @%d in %s", o.Name, o.Shape, o.Offset, cmp.Or(o.Storage, "what follows")))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return "<" + s.Problem + ">"
}
