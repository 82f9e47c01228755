// This file lays out the members that have no leaves of their own: those of unions, bit-fields and flexible arrays.

package shape

import (
	"cmp"
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Overlay is a member that is read and written through the bytes of a field, its storage. Its offset counts from the start of the struct.
// A flexible array has no storage: it lies in what follows the struct.
type Overlay struct {
	Field
	Storage string
}

// Member returns the field or overlay of a name. A field comes as an overlay without storage.
func (s *Shape) Member(name string) (member Overlay, ok bool) {
	members := s.members()
	if i := slices.IndexFunc(members, func(m Overlay) bool { return m.Name == name }); i >= 0 {
		return members[i], true
	}
	return Overlay{}, false
}

func (s *Shape) members() []Overlay {
	members := slices.Clone(s.Overlays)
	for _, f := range s.Fields {
		members = append(members, Overlay{Field: f})
	}
	return members
}

// IsStorage reports whether overlays lie on a field.
func (s *Shape) IsStorage(field string) bool {
	return slices.ContainsFunc(s.Overlays, func(o Overlay) bool { return o.Storage == field })
}

// Overlays describes the storage of which l is the first leaf. It is nil for any other leaf.
func (l Leaf) Overlays() (list ir.Overlays) {
	if l.holder == nil {
		return nil
	}
	var add func(holder *Shape, f Field, outer ir.Array)
	add = func(holder *Shape, f Field, outer ir.Array) {
		a := ir.Array{Name: outer.Name + "." + f.Name, Dims: outer.Dims, Storage: ir.Parameter}
		a.Members = append(slices.Clip(outer.Members), ir.Member{Offset: int(f.Offset), Of: int(holder.Bytes)})
		s := f.Shape
		for ; s.Kind == Array; s = s.Inner {
			a.Dims = append(slices.Clip(a.Dims), ir.Dim{Len: s.Len, Fields: len(a.Members)})
		}
		switch {
		case f.Shape.FixedSize() == 0:
		case s.Kind == Scalar && (s.Elem.IsNumber() || s.Elem.Bool):
			a.Elem = ir.Elem{Scalar: s.Elem.Scalar} // another member may leave any byte in a bool
			list = append(list, ir.Overlay{Array: &a, Shift: int(s.Shift), Bits: int(s.Bits)})
		case s.Kind == Struct:
			for _, m := range slices.SortedStableFunc(slices.Values(s.members()), func(a, b Overlay) int { return cmp.Compare(a.Offset, b.Offset) }) {
				if !ir.IsStorageName(m.Name) {
					add(s, m.Field, a)
				}
			}
		}
	}
	storage, _ := l.holder.Member(l.storage)
	add(l.holder, storage.Field, ir.Array{Name: ir.OverlayRoot})
	for _, o := range l.holder.Overlays {
		if o.Storage == l.storage {
			add(l.holder, o.Field, ir.Array{Name: ir.OverlayRoot})
		}
	}
	return list
}

// IsFlexible reports whether a member is a flexible array.
func (f Field) IsFlexible() bool { return f.Shape.Kind == Array && f.Shape.Len == nil }

// HasFlexible reports whether s is a struct that ends in a flexible array, or in one of one element, as C89 writes that.
func (s *Shape) HasFlexible() bool {
	last := len(s.Fields) - 1
	return slices.ContainsFunc(s.Overlays, Overlay.IsFlexible) || last > 0 && ir.IsInt(s.Fields[last].Shape.Len, 1)
}

// FixedSize returns sizeof s, or 0 if that is not a constant.
func (s *Shape) FixedSize() int64 {
	size, _ := ir.IntValue(s.Size())
	return size
}

// Grain returns the greatest number of bytes that divides the size and the offset of every scalar in an array of s.
func (s *Shape) Grain() int64 {
	s = s.Innermost()
	grain := s.Bytes
	for _, f := range s.Fields {
		grain = GCD(GCD(grain, f.Offset), f.Shape.Grain())
	}
	return max(grain, 1)
}

// GCD returns the greatest common divisor, in which 0 changes nothing.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// StructOf lays out a struct. A member without a name is an anonymous struct or union, or a bit-field that only takes room.
// Each run of bit-fields gets integer units as its storage, which need no more alignment than the struct has.
func StructOf(bytes, alignment int64, members []Field) *Shape {
	s := &Shape{Kind: Struct, Bytes: bytes}
	for len(members) > 0 {
		first, run := members[0], 1
		switch {
		case first.Shape.Bits > 0:
			for run < len(members) && members[run].Shape.Bits > 0 {
				run++
			}
			limit := bytes
			if run < len(members) {
				limit = members[run].Offset
			}
			s.addBitFields(members[:run], limit, alignment)
		case first.Name == "":
			s.addAnonymous(first)
		case first.IsFlexible():
			s.Overlays = append(s.Overlays, Overlay{Field: first})
		default:
			s.Fields = append(s.Fields, first)
		}
		members = members[run:]
	}
	return s
}

// addBitFields gives a run of bit-fields its bytes, and as much of the padding up to limit as makes the units wider.
func (s *Shape) addBitFields(run []Field, limit, alignment int64) {
	start, last := run[0].Offset, run[len(run)-1]
	bytes := last.Offset + (last.Shape.Shift+last.Shape.Bits+7)/8 - start
	for unit := int64(2); unit <= 4 && unit/2 < bytes && start%unit == 0; unit *= 2 {
		if rounded := (bytes + unit - 1) / unit * unit; start+rounded <= limit {
			bytes = rounded
		}
	}
	s.addStorage(Field{Offset: start, Shape: units(bytes, GCD(GCD(start, alignment), 4))}, run)
}

// addStorage adds a field and the members that lie on it. Storage that is no member of C's is named after the first of those.
func (s *Shape) addStorage(storage Field, members []Field) {
	members = slices.DeleteFunc(slices.Clone(members), func(m Field) bool { return m.Name == "" || m.Name == storage.Name })
	if storage.Name == "" && len(members) == 0 {
		return
	} else if storage.Name == "" {
		storage.Name = ir.StoragePrefix + members[0].Name
	}
	s.Fields = append(s.Fields, storage)
	for _, m := range members {
		s.Overlays = append(s.Overlays, Overlay{m, storage.Name})
	}
}

func (s *Shape) addAnonymous(member Field) {
	for _, f := range member.Shape.Fields {
		f.Offset += member.Offset
		s.Fields = append(s.Fields, f)
	}
	for _, o := range member.Shape.Overlays {
		o.Offset += member.Offset
		s.Overlays = append(s.Overlays, o)
	}
}

// mostUnits is how many integers an overlay's storage keeps apart, so that each can be a variable. More are an array.
const mostUnits = 4

// units returns unsigned integers, of at most widest bytes each, that fill a number of bytes.
func units(bytes, widest int64) *Shape {
	size := GCD(bytes, widest)
	unit := Of(opgraph.IntType(int(8*size), false))
	switch count := bytes / size; {
	case count == 1:
		return unit
	case count > mostUnits:
		return ArrayOf(unit, ir.Int(int(min(count, ir.MaxElements+1))))
	}
	all := &Shape{Kind: Struct, Bytes: bytes}
	for offset := int64(0); offset < bytes; offset += size {
		all.Fields = append(all.Fields, Field{Name: fmt.Sprint("unit", offset/size), Offset: offset, Shape: unit})
	}
	return all
}

// UnionOf lays out a union as a struct of one field, on which the members lie. That is the member with the widest numbers among those
// that fill the union, so that it keeps its speed and its name. It is integer units if there is none, or if a few can replace an array.
func UnionOf(bytes, alignment int64, declared []Field) *Shape {
	var members, candidates []Field
	for _, m := range declared {
		if m.Name != "" || m.Shape.Bits > 0 {
			members = append(members, m)
			continue
		}
		for _, inner := range m.Shape.members() {
			if !ir.IsStorageName(inner.Name) {
				members = append(members, inner.Field)
			}
		}
	}
	for _, m := range members {
		if m.Shape.FixedSize() == bytes && m.Shape.isSolid() && (bytes > 4*mostUnits || !m.Shape.hasArray()) {
			candidates = append(candidates, m)
		}
	}
	s, storage := &Shape{Kind: Struct, Bytes: bytes}, Field{}
	switch {
	case bytes == 0:
		return s
	case len(candidates) > 0:
		storage = slices.MaxFunc(candidates, func(a, b Field) int { return cmp.Compare(a.Shape.Grain(), b.Shape.Grain()) })
	default:
		storage.Shape = units(bytes, GCD(alignment, 4))
	}
	s.addStorage(storage, members)
	return s
}

// isSolid reports whether s is made of numbers alone, without padding, so that it can hold any bytes.
func (s *Shape) isSolid() bool {
	s = s.Innermost()
	if s.Kind != Struct {
		return s.Kind == Scalar && s.Elem.IsNumber() && s.Bits == 0
	}
	filled := int64(0)
	for _, f := range s.Fields {
		if f.Shape.isSolid() {
			filled += f.Shape.FixedSize()
		}
	}
	return filled == s.Bytes && len(s.Overlays) == 0
}

// HasPadding reports whether some bytes of s lie in no field.
func (s *Shape) HasPadding() bool {
	s = s.Innermost()
	filled := int64(0)
	for _, f := range s.Fields {
		if !f.Shape.HasPadding() {
			filled += f.Shape.FixedSize()
		}
	}
	return len(s.Fields) > 0 && filled < s.Bytes
}

func (s *Shape) hasArray() bool {
	return s.Kind == Array || slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Shape.hasArray() })
}
