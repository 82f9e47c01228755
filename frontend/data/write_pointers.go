// This file decides how the pointers in memory are written. Each array behind them stands, as a list, at
// one pointer to its start, its home. Any other pointer into it is an address that passes through that one.

package data

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
)

// piece is the rows of a pointee that make one array of C.
type piece struct {
	root       string
	first, end int
	home       home // zero while it has none
}

// home is one element of a leaf that holds addresses or, with the element -1, a pointer parameter.
type home struct {
	leaf    *Leaf
	element int
}

// pointees holds the pieces of each pointee that is written where pointers lead to it.
// One that they reach only in its middle is left out, and stands under its own name like a parameter.
type pointees struct {
	*Set
	pieces map[string][]*piece
}

// findHomes takes the variables that are written.
func (s *Set) findHomes(shown map[string]bool) pointees {
	byName := map[string]bool{}
	for {
		p := pointees{s, map[string][]*piece{}}
		for _, in := range s.Pointers.Inputs {
			if pointee := leafIn(s.Leaves, in.Pointee); pointee.View == nil && !byName[in.Pointee] && p.pieces[in.Pointee] == nil {
				p.pieces[in.Pointee] = s.piecesOf(pointee, leafNamed(s.Leaves, in.Bounds))
			}
		}
		homeless := p.settle(func(l *Leaf) bool { return shown[l.Root()] || byName[l.Root()] })
		if homeless == "" {
			for root := range byName {
				shown[root] = true
			}
			return p
		}
		byName[homeless] = true
	}
}

func (s *Set) piecesOf(pointee, bounds *Leaf) (pieces []*piece) {
	if bounds == nil {
		return []*piece{{root: pointee.Root(), end: pointee.Extents[0]}}
	}
	for ends := range slices.Chunk(s.Words(bounds), 2) {
		pieces = append(pieces, &piece{root: pointee.Root(), first: int(ends[0]) / ItemsInRow(pointee), end: min(int(ends[1])/ItemsInRow(pointee), pointee.Extents[0])})
	}
	return pieces
}

// holding returns the piece in which a spot lies, or nil. Where two touch, the number of a piece decides.
func (p pointees) holding(spot Spot, number int) *piece {
	pieces := p.pieces[spot.Root()]
	if len(pieces) == 0 {
		return nil
	}
	row := spot.subscripts[0]
	if number >= len(pieces) || row < pieces[number].first || row > pieces[number].end {
		number = max(sort.Search(len(pieces), func(i int) bool { return pieces[i].first > row })-1, 0)
	}
	return pieces[number]
}

// settle gives homes breadth first, and returns a pointee that needs one and has none, or "".
func (p pointees) settle(isShown func(*Leaf) bool) (homeless string) {
	var queue, reached []*piece
	offer := func(at home, spot Spot, number int) {
		to := p.holding(spot, number)
		if to == nil {
			return
		}
		reached = append(reached, to)
		if to.home.leaf == nil && spot.fields == 0 && spot.item == to.first*ItemsInRow(spot.Leaf) {
			to.home, queue = at, append(queue, to)
		}
	}
	scan := func(leaf *Leaf, first, end int) {
		for i, word := range p.Elements(leaf).Slice(first, end).All() {
			if spot, isNamed := p.SpotOf(ir.AddressOf(word)); isNamed {
				offer(home{leaf, first + i}, spot, ir.AddressOf(word).Piece)
			}
		}
	}
	// A pointer that still has its own array keeps it, and the result takes only what nothing else leads to.
	for _, takes := range []func(*Leaf) bool{p.keepsItsArray, func(l *Leaf) bool { return l.Role != Result }, func(l *Leaf) bool { return l.Role == Result }} {
		for i := range p.Leaves {
			switch leaf := &p.Leaves[i]; {
			case !isShown(leaf) || !takes(leaf):
			case leaf.View != nil && p.isPool(leaf.View.Target):
				offer(home{leafIn(p.Leaves, leaf.Root()), -1}, p.StartOf(leaf), ir.MostPieces)
			case leaf.View != nil:
				if to := p.holding(p.StartOf(leaf), 0); to != nil {
					reached = append(reached, to)
				}
			case leaf.HoldsAddresses():
				scan(leaf, 0, p.Elements(leaf).Len())
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			for i := range p.Leaves {
				if leaf := &p.Leaves[i]; leaf.HoldsAddresses() && leaf.Root() == queue[0].root {
					scan(leaf, queue[0].first*interp.Product(leaf.Extents[1:]), queue[0].end*interp.Product(leaf.Extents[1:]))
				}
			}
		}
	}
	for _, leaf := range p.Leaves { // results must not be lost with the last pointer to them
		if leaf.Use.Changes() && !p.isPool(leaf.Name) && interp.Product(leaf.Extents) > 0 {
			reached = append(reached, p.pieces[leaf.Root()]...)
		}
	}
	if i := slices.IndexFunc(reached, func(to *piece) bool { return to.home.leaf == nil }); i >= 0 {
		return reached[i].root
	}
	return ""
}

func (p pointees) keepsItsArray(l *Leaf) bool {
	words := p.Elements(l)
	return l.View != nil || l.Input != nil && l.Input.Bounds == "" && words.Len() > 0 && words.At(0) == ir.Address{Target: p.Pointers.TargetOf(l.Input.Pointee)}.Word()
}

func (p pointees) isPool(leaf string) bool {
	return slices.ContainsFunc(p.Pointers.Inputs, func(in ir.InputPointer) bool { return in.Bounds != "" && strings.HasPrefix(leaf+".", in.Pointee+".") })
}

// address returns a spot as C would write its address.
func (p pointees) address(spot Spot, in *piece) string {
	var parts []string
	for in != nil && in.home.element >= 0 {
		parts = append(parts, spot.below(in.first))
		spot = p.spot(in.home.leaf.Name, in.home.element)
		in = p.holding(spot, ir.MostPieces)
	}
	if in != nil {
		parts = append(parts, spot.below(in.first), in.home.leaf.Root())
	} else {
		parts = append(parts, spot.below(0), spot.Root())
	}
	slices.Reverse(parts)
	return "&" + strings.Join(parts, "")
}

// pointer writes a pointer that leads to a spot.
func (o *output) pointer(at home, spot Spot, number int) {
	to := o.holding(spot, number)
	if to == nil || to.home != at {
		o.text = strconv.AppendQuote(o.text, o.address(spot, to))
		return
	}
	o.rows(o.columns[to.root], 0, 0, to.first, to.end)
}

// storedPointer writes one element of a leaf that holds addresses.
func (o *output) storedPointer(c *column, element int) {
	address := ir.AddressOf(c.elements.At(element))
	switch spot, isNamed := o.SpotOf(address); {
	case isNamed:
		o.pointer(home{c.Leaf, element}, spot, address.Piece)
	case address.Target == 0:
		o.add("null")
	default:
		o.text = strconv.AppendQuote(o.text, unnamed)
	}
}
