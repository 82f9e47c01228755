// This file lets the harness reach unions and bit-fields, whose leaves are storage that the source does not name.

package native

import (
	"fmt"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
)

func isIrregular(t *cdecl.Type) bool {
	return t.Kind == cdecl.Union || t.Align > 0 || slices.ContainsFunc(t.Members, func(m cdecl.Member) bool { return m.Bits != nil })
}

// recordsByValue returns, by their variables, the types that are passed or returned by value and cannot be rebuilt from their leaves:
// scalar leaves have no offsets, and all the members of a union decide which registers it takes.
func recordsByValue(compiled *frontend.Kernel, inputs *data.Set) map[string]string {
	if !slices.ContainsFunc(inputs.Leaves, func(l data.Leaf) bool { return l.Root() != l.Name && l.Role != data.Global && !l.IsPointer() }) {
		return nil
	}
	function, types := compiled.Interface().Function, map[string]string{}
	for _, m := range append(slices.Clip(function.Members), cdecl.Member{Name: "return", Type: function.Inner}) {
		switch t := m.Type; {
		case !t.IsRecord() || t.Name == "" || !t.Contains(isIrregular):
		case t.IsTypedef:
			types[m.Name] = t.Name
		case t.Kind == cdecl.Union:
			types[m.Name] = "union " + t.Name
		default:
			types[m.Name] = "struct " + t.Name
		}
	}
	return types
}

// unitOf returns C for an element of a leaf in a variable of the source's type, or "" if the source has a name for it.
func unitOf(variable []data.Leaf, leaf *data.Leaf, root string) string {
	for _, first := range variable {
		holder, o, isUnit := first.Overlays.Unit(first.Name, leaf.Name)
		if !isUnit {
			continue
		}
		outer, index := len(leaf.Dims)-len(o.Dims), "0"
		if outer < len(leaf.Dims) {
			index = fmt.Sprint("@", outer)
		}
		_, whole := elementOf(&data.Leaf{Array: &ir.Array{Name: holder, Dims: leaf.Dims[:outer]}}, root)
		return fmt.Sprintf("((%s *)((char *)&%s + %d))[%s]", cTypes[leaf.Scalar], whole, o.Layout().Offset, index)
	}
	return ""
}
