// This file describes the members of unions and bit-fields, which have no leaves of their own, for the data and the callers that name them.
// They lie on one field of their struct, the storage. A union is a struct with no other field.

package ir

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// StoragePrefix starts the name of storage that is no member of C's: integers that hold a union or a run of bit-fields.
// The rest of the name is that of the first member in them.
const StoragePrefix = "bits_of_"

// IsStorageName reports whether a field's name has [StoragePrefix].
func IsStorageName(field string) bool { return strings.HasPrefix(field, StoragePrefix) }

// OverlayRoot stands for the struct in the name of an [Overlay].
const OverlayRoot = "_"

// Overlay is a leaf of any member that lies in some storage, as it would be in a variable of the struct's type.
type Overlay struct {
	*Array
	Shift, Bits int // of a bit-field: how many bits of its first byte precede it, and its width
}

// Overlays lists the leaves of some storage, and then those of the members that lie on it. The first of these leaves has the list.
type Overlays []Overlay

// Holder returns the path of the struct, given that of the leaf which has the list.
func (list Overlays) Holder(leaf string) string {
	return strings.TrimSuffix(leaf, list[0].Below(""))
}

// Unit finds a leaf in storage that is no member of C's, and the path of its struct. first is the leaf that has the list.
func (list Overlays) Unit(first, leaf string) (holder string, _ Overlay, isUnit bool) {
	for _, o := range list {
		if holder = list.Holder(first); o.IsUnit() && o.Below(holder) == leaf {
			return holder, o, true
		}
	}
	return "", Overlay{}, false
}

// IsUnit reports whether the overlay is an integer, or a dense array of them, in storage that is no member of C's.
func (o Overlay) IsUnit() bool { return strings.HasPrefix(o.Name, OverlayRoot+"."+StoragePrefix) }

// Below returns the overlay's path, given that of the struct.
func (o Overlay) Below(holder string) string { return holder + strings.TrimPrefix(o.Name, OverlayRoot) }

// Extents returns the lengths of the overlay's dimensions.
func (o Overlay) Extents() (extents []int) {
	for _, dim := range o.Dims {
		length, _ := IntValue(dim.Len)
		extents = append(extents, int(length))
	}
	return extents
}

// Width returns the bits of one element.
func (o Overlay) Width() int {
	if o.Bits > 0 {
		return o.Bits
	}
	return o.Scalar.Bits()
}

// Positions returns a function that gives the bits of the struct before an element.
func (o Overlay) Positions() func(element int) int {
	layout := o.Layout()
	return func(element int) int {
		bytes := layout.Offset
		for _, level := range slices.Backward(layout.Levels[1:]) {
			bytes, element = bytes+element%level.Count*level.Stride, element/level.Count
		}
		return 8*(bytes+element*layout.Levels[0].Stride) + o.Shift
	}
}

// verify checks the list that a leaf has, which may be empty.
func (list Overlays) verify(leaf *Array) error {
	for _, o := range list {
		if len(o.Members) == 0 || fieldpath.Of(o.Name).Root() != OverlayRoot || o.Overlays != nil || !o.IsNumber() && !o.Bool ||
			slices.ContainsFunc(o.Dims, func(d Dim) bool { n, _ := IntValue(d.Len); return n <= 0 || d.Fields == 0 }) {
			return fmt.Errorf("the overlay %s of %s must be numbers in a struct named %s", o.Name, leaf.Name, OverlayRoot)
		}
		probe := *o.Array
		if o.Bits > 0 { // its type may be wider than the struct
			probe.Elem = Elem{Scalar: opgraph.U8}
		}
		if err := verifyArray(&probe, nil); err != nil {
			return err
		}
		if o.Bits < 0 || o.Bits > o.Scalar.Bits() || o.Shift < 0 || o.Shift > 7 || o.Members[0].Of != list[0].Members[0].Of {
			return fmt.Errorf("the overlay %s of %s lies outside its struct", o.Name, leaf.Name)
		}
	}
	if len(list) > 0 && (list.Holder(leaf.Name) == leaf.Name || list[0].Elem != leaf.Elem) {
		return fmt.Errorf("the first overlay of %s must be that leaf", leaf.Name)
	}
	return nil
}

func (w *printer) overlays(list Overlays) string {
	if len(list) == 0 {
		return ""
	}
	return " overlays (" + join(list, func(o Overlay) string {
		if o.Bits > 0 {
			return fmt.Sprint(w.declaration(o.Array), " bits ", o.Bits, " after ", o.Shift)
		}
		return w.declaration(o.Array)
	}) + ")"
}

// overlays reads what follows a type, as in h.bits_of_a u8 overlays (_.bits_of_a u8 at (0 of 1), _.a u32 at (0 of 1) bits 3 after 0).
func (p *parser) overlays() (list Overlays) {
	if p.peek(1) == "(" && p.accept("overlays") {
		defer p.nest()()
		names := map[string]*Array{}
		p.list("(", ")", func() {
			o := Overlay{Array: p.array(Parameter, names)}
			if p.accept("bits") {
				o.Bits = p.integer()
				p.expect("after")
				o.Shift = p.integer()
			}
			list = append(list, o)
		})
	}
	return list
}
