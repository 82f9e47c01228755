// This file gives unions and bit-fields the names that they have in C. The leaves hold only their storage,
// so values are put together as its bytes, and every member is read from those.

package data

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// storage is the bytes that some members share, in each instance of their struct.
type storage struct {
	ir.Overlays
	first       *Leaf
	holder      string // the struct's path
	outer       int    // the dimensions up to there
	start, size int    // in bits of the struct
	bytes       []byte
}

// storageOf takes a leaf that has overlays.
func storageOf(first *Leaf) *storage {
	s := &storage{Overlays: first.Overlays, first: first, holder: first.Overlays.Holder(first.Name), start: math.MaxInt}
	s.outer = countDims(first, 0, strings.Count(s.holder, "."))
	end := 0
	for _, o := range s.Overlays {
		position := o.Positions()
		s.start, end = min(s.start, position(0)&^7), max(end, position(interp.Product(o.Extents())-1)+o.Width())
	}
	s.size = (end - s.start + 7) &^ 7
	return s
}

// places returns a function that gives the first bit of an overlay's element, counting on through the instances.
func (s *storage) places(o ir.Overlay) func(element int) int {
	count, position := interp.Product(o.Extents()), o.Positions()
	return func(element int) int { return element/count*s.size + position(element%count) - s.start }
}

func getBits(bytes []byte, at, width int) (w opgraph.Word) {
	for done := 0; done < width; done += 8 - (at+done)%8 {
		w |= opgraph.Word(bytes[(at+done)/8]>>((at+done)%8)) << done
	}
	return opgraph.LowBits(w, width)
}

// setBits changes the bits of a word that a mask has.
func setBits(bytes []byte, at int, mask, w opgraph.Word) {
	for ; mask != 0; at += 8 - at%8 {
		changed := byte(mask << (at % 8))
		bytes[at/8] = bytes[at/8]&^changed | byte(w<<(at%8))&changed
		mask, w = mask>>(8-at%8), w>>(8-at%8)
	}
}

func maskOf(o ir.Overlay) opgraph.Word { return opgraph.LowBits(math.MaxUint64, o.Width()) }

// extended returns the value that an overlay has with the low bits of a word.
func extended(o ir.Overlay, w opgraph.Word) opgraph.Word {
	if spare := 64 - o.Width(); o.Scalar.IsSigned() {
		return opgraph.Word(int64(w) << spare >> spare)
	}
	return w & maskOf(o)
}

func (s *storage) get(o ir.Overlay) opgraph.Elements {
	elements, place := opgraph.NewElements(o.Scalar, 8*len(s.bytes)/s.size*interp.Product(o.Extents())), s.places(o)
	for i := range elements.Len() {
		elements.Set(i, extended(o, getBits(s.bytes, place(i), o.Width())))
	}
	return elements
}

// fill gives the storage a number of instances, with the first elements of each leaf.
func (s *storage) fill(leaves []Leaf, instances int, elementsOf func(*Leaf) opgraph.Elements) {
	s.bytes = make([]byte, instances*s.size/8)
	for _, o := range s.Overlays {
		if leaf := namesake(leaves, s.first, o.Below(s.holder)); leaf != nil {
			elements, place := elementsOf(leaf), s.places(o)
			for i := range min(elements.Len(), instances*interp.Product(o.Extents())) {
				setBits(s.bytes, place(i), maskOf(o), elements.At(i))
			}
		}
	}
}

// namesake returns the leaf of a name that has another's role, or nil.
func namesake(leaves []Leaf, other *Leaf, name string) *Leaf {
	if i := slices.IndexFunc(leaves, func(l Leaf) bool { return l.Name == name && l.Role == other.Role }); i >= 0 {
		return &leaves[i]
	}
	return nil
}

// columnsOf returns what the output shows: the leaves, with the members of C in place of their storage.
func (s *Set) columnsOf() (columns []column) {
	isStorage := map[string]bool{}
	for i := range s.Leaves {
		leaf := &s.Leaves[i]
		if leaf.Overlays == nil || leaf.View != nil || leaf.IsNull {
			if !isStorage[leaf.Name] {
				columns = append(columns, column{Leaf: leaf, path: fieldpath.Of(leaf.Name), elements: s.Elements(leaf)})
			}
			continue
		}
		shared := storageOf(leaf)
		shared.fill(s.Leaves, interp.Product(leaf.Extents[:shared.outer]), s.Elements)
		for _, o := range shared.Overlays {
			member, path := shared.leafFor(o), fieldpath.Of(o.Below(shared.holder))
			member.Extents, isStorage[member.Name] = slices.Concat(leaf.Extents[:shared.outer], o.Extents()), true
			if !o.IsUnit() || shared.Overlays[len(shared.Overlays)-1].IsUnit() { // units are shown only where no member holds numbers
				columns = append(columns, column{Leaf: member, path: path, elements: shared.get(o)})
			}
		}
	}
	return columns
}

// leafFor returns the leaf that an overlay would be if it had its own elements.
func (s *storage) leafFor(o ir.Overlay) *Leaf {
	leaf := *s.first
	leaf.Array = &ir.Array{Name: o.Below(s.holder), Elem: o.Elem, Dims: slices.Clone(leaf.Dims[:s.outer])}
	for _, dim := range o.Dims {
		leaf.Dims = append(leaf.Dims, ir.Dim{Len: dim.Len, Fields: dim.Fields + strings.Count(s.holder, ".")})
	}
	return &leaf
}

// storageAt returns the outermost storage with an overlay at or inside a path, and those overlays. There may be none.
func (g *Given) storageAt(path string) (*storage, ir.Overlays) {
	for i := range g.Leaves {
		if leaf := &g.Leaves[i]; leaf.Overlays != nil && leaf.Role != Result && !leaf.ReadOnly {
			holder := leaf.Overlays.Holder(leaf.Name)
			if inside := within(leaf.Overlays, holder, path); len(inside) > 0 && strings.HasPrefix(path, holder+".") {
				return storageOf(leaf), inside
			}
		}
	}
	return nil, nil
}

func within(list ir.Overlays, holder, path string) ir.Overlays {
	return slices.DeleteFunc(slices.Clone(list), func(o ir.Overlay) bool { return !strings.HasPrefix(o.Below(holder)+".", path+".") })
}

// give makes the storage's bytes the values of its leaves. The extents are those around its struct.
func (g *Given) give(s *storage, from string, extents []int) {
	for _, o := range s.Overlays {
		if name := o.Below(s.holder); g.leaf(name) != nil {
			g.Values[name] = Value{From: from, Extents: slices.Concat(extents, o.Extents()), Elements: s.get(o)}
		}
	}
}

func parseOverlay(o ir.Overlay, text string) (opgraph.Word, error) {
	word, err := parseNumber(&Leaf{Array: o.Array}, text)
	if err == nil && extended(o, word) != word {
		return 0, fmt.Errorf("%q does not fit a bit-field of type %s with %s", text, o.Elem, diag.Count(o.Bits, "bit"))
	}
	return word, err
}

// setOverlay sets one scalar in storage that has one instance. The other bits are as given earlier, or as the source has them, or else 0.
func (g *Given) setOverlay(s *storage, o ir.Overlay, from, text string, extents []int) error {
	word, err := parseOverlay(o, text)
	if err != nil {
		return diag.Errorf(diag.Pos{File: from}, "%v", err)
	}
	s.fill(g.Leaves, 1, func(leaf *Leaf) opgraph.Elements {
		if earlier, isGiven := g.Values[leaf.Name]; isGiven {
			return earlier.Elements
		} else if leaf.Default != nil {
			return opgraph.ElementsOf(leaf.Scalar, leaf.Default.Word)
		}
		return opgraph.ElementsOf(leaf.Scalar, leaf.Init...)
	})
	setBits(s.bytes, s.places(o)(0), maskOf(o), word)
	g.give(s, from, extents)
	return nil
}
