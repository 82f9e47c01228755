// This file checks that the field paths of a program describe structs of C.

package ir

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir/fieldpath"
)

// verifyStructs checks that the leaves which data files name add up to variables of C, as those of a translation always do:
// the fields of a struct are neighbours, and agree on the dimensions around them.
func (p *Program) verifyStructs() error {
	kernel := p.Kernel()
	if kernel == nil {
		return nil
	}
	leaves := append(kernel.ParamLeaves(), slices.DeleteFunc(slices.Clone(p.Globals), func(a *Array) bool { return a.Storage == Local })...)
	leaves = append(leaves, kernel.ResultLeaves()...)
	last := map[string]int{} // for each path, the last leaf in it
	for i, leaf := range leaves {
		if err := leaf.Overlays.verify(leaf); err != nil {
			return err
		}
		path := fieldpath.Of(leaf.Name)
		for depth := range path {
			name := path[:depth+1].String()
			if j, isKnown := last[name]; isKnown {
				other := leaves[j]
				if j != i-1 || name == leaf.Name || name == other.Name || !slices.EqualFunc(dimsAt(leaf, depth), dimsAt(other, depth), Equal) {
					return fmt.Errorf("%s and %s make no struct: its fields are neighbours, and have its dimensions", other.Name, leaf.Name)
				}
			}
			last[name] = i
		}
	}
	return nil
}

// dimsAt returns the lengths of the dimensions that follow a number of fields.
func dimsAt(a *Array, fields int) (lengths []Expr) {
	for _, dim := range a.Dims {
		if dim.Fields == fields {
			lengths = append(lengths, dim.Len)
		}
	}
	return lengths
}
