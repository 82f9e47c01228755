// This file goes between C's addresses, such as &s.buffer[2], and the items that they name.

package data

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
)

var (
	addressText = regexp.MustCompile(`^&[A-Za-z_$][\w$]*(\[\d{1,8}\]|(\.|->)[A-Za-z_$][\w$]*)*$`)
	addressStep = regexp.MustCompile(`[\w$]+|\[\d+\]`)
)

// location is an address that passes through no pointer in memory.
type location struct {
	path       fieldpath.Path
	subscripts map[int][]int // by the number of fields before them; those left out are 0
	row, piece int           // where the last pointer on the way leads; row adds to the first subscript
}

// errUnresolved says that an address passes through a pointer whose own address has yet to be read.
var errUnresolved = errors.New("the pointers on its way lead in a circle")

// unresolved stands for such a pointer. No Address has this word.
const unresolved = 1 << 63

// locate reads an address. Its errors have no place.
func (g *Given) locate(address string) (at location, err error) {
	compact := strings.Join(strings.Fields(address), "")
	if !addressText.MatchString(compact) {
		return at, diag.Errorf(diag.Pos{}, "that is not an address").WithHint(`write one such as "&src[1]" or "&state.buffer[0]"`)
	}
	at.subscripts = map[int][]int{}
	for _, step := range addressStep.FindAllString(compact, -1) {
		index, notIndex := strconv.Atoi(strings.Trim(step, "[]"))
		fields := len(at.path) - 1
		if leaf := g.leaf(at.path.String()); leaf != nil && leaf.HoldsAddresses() && (notIndex != nil || len(at.subscripts[fields]) == countDims(leaf, fields, fields)) {
			if at, err = g.through(leaf, at); err != nil {
				return at, err
			}
		}
		if notIndex == nil {
			at.subscripts[len(at.path)-1] = append(at.subscripts[len(at.path)-1], index)
		} else {
			at.path = at.path.Join(step)
		}
	}
	return at, nil
}

// countDims returns how many of a leaf's dimensions follow from least to most fields.
func countDims(leaf *Leaf, least, most int) int {
	return len(slices.DeleteFunc(slices.Clone(leaf.Dims), func(d ir.Dim) bool { return d.Fields < least || d.Fields > most }))
}

// through returns where the pointer at a location leads.
func (g *Given) through(leaf *Leaf, at location) (location, error) {
	if leaf.Input == nil {
		return at, fmt.Errorf("the kernel does not follow the pointer %s, so nothing lies behind it", leaf.Name)
	}
	instance, err := g.itemAt(at)
	if err != nil {
		return at, err
	}
	behind, words := location{path: fieldpath.Of(leaf.Input.Pointee), subscripts: map[int][]int{}}, g.Values[leaf.Name].Elements
	switch {
	case leaf.Input.Bounds == "" && instance == 0 && words.Len() == 0:
		return behind, nil
	case instance >= words.Len() || words.At(instance) == 0:
		return at, fmt.Errorf("the data gives no array to that %s", leaf.Name)
	case words.At(instance) == unresolved:
		return at, errUnresolved
	}
	address := ir.AddressOf(words.At(instance))
	behind.row, behind.piece = address.Offset/ItemsInRow(leafIn(g.Leaves, leaf.Input.Pointee)), address.Piece
	return behind, nil
}

// ItemsInRow returns the innermost items of a leaf's variable for each value of its first subscript.
func ItemsInRow(leaf *Leaf) int {
	items := 1
	for _, dim := range leaf.Dims[1:countDims(leaf, 0, 0)] {
		length, _ := ir.IntValue(dim.Len)
		items *= max(int(length), 1)
	}
	return items
}

// leafIn returns the first leaf at or inside a path, or nil.
func leafIn(leaves []Leaf, path string) *Leaf {
	if i := slices.IndexFunc(leaves, func(l Leaf) bool { return strings.HasPrefix(l.Name+".", path+".") }); i >= 0 {
		return &leaves[i]
	}
	return nil
}

// subscriptsAt returns one subscript for each of a leaf's dimensions.
func subscriptsAt(at location, leaf *Leaf) (subscripts []int, _ error) {
	used := map[int]int{}
	for _, dim := range leaf.Dims {
		subscripts = append(subscripts, 0)
		if written := at.subscripts[dim.Fields]; used[dim.Fields] < len(written) {
			subscripts[len(subscripts)-1] = written[used[dim.Fields]]
		}
		used[dim.Fields]++
	}
	for fields, written := range at.subscripts {
		if len(written) > used[fields] {
			return nil, diag.Errorf(diag.Pos{}, "that has too many subscripts").WithHint("the kernel declares %s", leaf.Declaration())
		}
	}
	if at.row > 0 {
		subscripts[0] += at.row
	}
	return subscripts, nil
}

// itemAt returns the number of a location's item, as an [ir.Address] counts them.
func (g *Given) itemAt(at location) (item int, _ error) {
	leaf := leafIn(g.Leaves, at.path.String())
	if leaf == nil {
		return 0, g.unknown(diag.Pos{}, at.path.String())
	}
	subscripts, err := subscriptsAt(at, leaf)
	if err != nil {
		return 0, err
	}
	for dim, index := range subscripts[:countDims(leaf, 0, len(at.path)-1)] {
		length, isKnown := ir.IntValue(leaf.Dims[dim].Len)
		if given := g.Values[leaf.Name].Extents; dim < len(given) {
			length, isKnown = int64(given[dim]), true
		}
		if !isKnown && item > 0 {
			return 0, fmt.Errorf("the rows of %s have no fixed length, so the data must give its values", leaf.Name)
		} else if isKnown && index > int(length) {
			return 0, fmt.Errorf("that has a subscript of %d, and the dimension has %s", index, diag.Count(int(length), "element"))
		}
		item = min(item*int(length)+index, ir.MaxElements+1)
	}
	return item, nil
}

// Spot is an item, or the end, of a variable or field that has elements of its own.
type Spot struct {
	*Leaf            // the first in it
	fields     int   // of the leaf's path that lead to it
	item       int   // as an [ir.Address] counts them
	subscripts []int // up to there
}

// SpotOf returns where an address leads. There is no spot for null, or in an object that data cannot name.
func (s *Set) SpotOf(a ir.Address) (_ Spot, isNamed bool) {
	if a.Target == 0 || a.Target > len(s.Pointers.Targets) || leafIn(s.Leaves, s.Pointers.Targets[a.Target-1]) == nil {
		return Spot{}, false
	}
	return s.spot(s.Pointers.Targets[a.Target-1], a.Offset), true
}

// StartOf returns where a leaf's variable starts, which for a view is in another.
func (s *Set) StartOf(leaf *Leaf) Spot { return s.spot(leaf.Root(), 0) }

func (s *Set) spot(path string, item int) Spot {
	leaf, fields := leafIn(s.Leaves, path), strings.Count(path, ".")
	if leaf.View != nil {
		owner := leafNamed(s.Leaves, leaf.View.Target)
		item += leaf.View.Offset / max(interp.Product(leaf.Extents[countDims(leaf, 0, fields):]), 1)
		leaf, fields = owner, fields+strings.Count(owner.Name, ".")-strings.Count(leaf.Name, ".")
	}
	spot := Spot{leaf, fields, item, make([]int, countDims(leaf, 0, fields))}
	isEnd := item > 0 && len(spot.subscripts) > 0 && item == interp.Product(leaf.Extents[:len(spot.subscripts)])
	if isEnd { // of the last row, since other fields may lie before a next one
		item--
	}
	for dim := range slices.Backward(spot.subscripts) {
		if spot.subscripts[dim] = item; dim > 0 {
			spot.subscripts[dim], item = item%max(leaf.Extents[dim], 1), item/max(leaf.Extents[dim], 1)
		}
	}
	if isEnd {
		spot.subscripts[len(spot.subscripts)-1]++
	}
	return spot
}

// String returns the spot's address in C.
func (p Spot) String() string { return "&" + p.Root() + p.below(0) }

// below returns what C writes after the variable's name, if its rows are counted from one of them.
func (p Spot) below(firstRow int) string {
	item := &ir.Array{Name: fieldpath.Of(p.Name)[:p.fields+1].String(), Dims: p.Dims[:len(p.subscripts)]}
	text := ir.Subscripted(item, func(dim int) string {
		if dim == 0 {
			return strconv.Itoa(p.subscripts[0] - firstRow)
		}
		return strconv.Itoa(p.subscripts[dim])
	})
	return strings.TrimPrefix(text, p.Root())
}

// Bytes returns the spot's distance from the start of its variable.
func (p Spot) Bytes() (bytes int) {
	size := func(fields int) int {
		if fields < len(p.Members) {
			return p.Members[fields].Of
		}
		return p.Scalar.Bits() / 8
	}
	for _, m := range p.Members[:min(p.fields, len(p.Members))] {
		bytes += m.Offset
	}
	for dim, index := range p.subscripts {
		fields := p.Dims[dim].Fields
		bytes += index * interp.Product(p.Extents[dim+1:countDims(p.Leaf, 0, fields)]) * size(fields)
	}
	if len(p.subscripts) == 0 {
		bytes += p.item * size(p.fields)
	}
	return bytes
}
