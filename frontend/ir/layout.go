// This file says where C puts an array's elements, which the IR itself takes to be dense.

package ir

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// Member is the place of one field of an array's path, in bytes.
type Member struct {
	Offset int
	Of     int // the size of the struct that has the field
}

// Layout returns where C puts the array's elements. An array without Members is dense.
func (a *Array) Layout() opgraph.Layout {
	if len(a.Members) == 0 {
		return opgraph.DenseLayout(a.Name, a.Scalar)
	}
	layout := opgraph.Layout{Object: fieldpath.Of(a.Name).Root()}
	for _, m := range a.Members {
		layout.Offset += m.Offset
	}
	for depth := len(a.Members); depth >= 0; depth-- {
		count, isConstant := a.countAt(depth)
		switch stride := a.sizeAt(depth); {
		case count == 1 && isConstant:
		case len(layout.Levels) > 0 && layout.Levels[0].Count*layout.Levels[0].Stride == stride:
			layout.Levels[0].Count *= count
		default:
			layout.Levels = slices.Insert(layout.Levels, 0, opgraph.Level{Count: count, Stride: stride})
		}
	}
	if len(layout.Levels) == 0 {
		layout.Levels = []opgraph.Level{{Stride: a.sizeAt(0)}}
	}
	layout.Levels[0].Count = 0
	return layout
}

// ItemBytes returns the size of the array's variable or, if that has subscripts, of one of its items.
func (a *Array) ItemBytes() int { return a.sizeAt(0) }

// sizeAt returns the size of what a number of fields lead to, without its subscripts.
func (a *Array) sizeAt(fields int) int {
	if fields < len(a.Members) {
		return a.Members[fields].Of
	}
	return a.Scalar.Bits() / 8
}

// countAt returns the product of the dimensions that follow a number of fields. Only those of the variable itself can vary.
func (a *Array) countAt(fields int) (count int, isConstant bool) {
	count = 1
	for _, length := range dimsAt(a, fields) {
		n, isConstant := IntValue(length)
		if !isConstant {
			return 1, false
		}
		count = min(count*int(max(n, 0)), MaxElements+1)
	}
	return count, true
}

func verifyMembers(a *Array) error {
	if len(a.Members) > 0 && len(a.Members) != len(fieldpath.Of(a.Name).Fields()) {
		return fmt.Errorf("%s needs one place for each of its fields", a.Name)
	}
	for i, m := range a.Members {
		count, _ := a.countAt(i + 1)
		if m.Offset < 0 || m.Offset > m.Of || count > 0 && (m.Of-m.Offset)/count < a.sizeAt(i+1) {
			return fmt.Errorf("a field of %s lies outside its struct", a.Name)
		}
	}
	return nil
}

// naturalMembers returns the Members that the leaves have if their structs hold nothing else, and each scalar is aligned to its size.
// The text form states only those that differ.
func naturalMembers(leaves []*Array) map[*Array][]Member {
	members := map[*Array][]Member{}
	// place lays out the leaves of one variable or field, and returns the size and alignment of one item of it.
	var place func(leaves []*Array, depth int) (size, alignment int)
	place = func(leaves []*Array, depth int) (size, alignment int) {
		if len(fieldpath.Of(leaves[0].Name)) == depth+1 {
			return leaves[0].Scalar.Bits() / 8, leaves[0].Scalar.Bits() / 8
		}
		for _, field := range runsAt(leaves, depth+1) {
			itemSize, itemAlignment := place(field, depth+1)
			count, _ := field[0].countAt(depth + 1)
			size, alignment = roundUp(size, itemAlignment), max(alignment, itemAlignment)
			for _, leaf := range field {
				members[leaf] = slices.Insert(members[leaf], 0, Member{Offset: size})
			}
			size += count * itemSize
		}
		size = roundUp(size, alignment)
		for _, leaf := range leaves {
			members[leaf][0].Of = size
		}
		return size, alignment
	}
	for _, variable := range runsAt(leaves, 0) {
		place(variable, 0)
	}
	return members
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// runsAt splits leaves into the neighbours that lie in one struct, which the name at a depth of their paths stands for. A scalar stands alone.
func runsAt(leaves []*Array, depth int) (runs [][]*Array) {
	var last fieldpath.Path
	for _, leaf := range leaves {
		path := fieldpath.Of(leaf.Name)
		if len(last) <= depth+1 || len(path) == depth+1 || path[depth] != last[depth] {
			runs = append(runs, nil)
		}
		runs[len(runs)-1], last = append(runs[len(runs)-1], leaf), path
	}
	return runs
}

// ParamLeaves returns the function's array parameters, with a stand-in for each scalar one.
func (f *Func) ParamLeaves() []*Array {
	leaves := make([]*Array, len(f.Params))
	for i, param := range f.Params {
		if leaves[i] = param.Array; param.Var != nil {
			leaves[i] = &Array{Name: param.Var.Name, Elem: param.Var.Elem, Overlays: param.Var.Overlays}
		}
	}
	return leaves
}

// ResultLeaves returns a stand-in for each of the function's results.
func (f *Func) ResultLeaves() (leaves []*Array) {
	for _, v := range f.Results {
		leaves = append(leaves, &Array{Name: v.Name, Elem: v.Elem, Overlays: v.Overlays})
	}
	return leaves
}

// placeNaturally gives Members to the leaves whose text states none.
func placeNaturally(leaves []*Array) {
	for a, members := range naturalMembers(leaves) {
		if a.Members == nil {
			a.Members = members
		}
	}
}
