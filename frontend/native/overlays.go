// This file lets the harness reach unions and bit-fields, whose leaves are storage that the source does not name.

package native

import (
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/ir/cdecl"
)

func hasOverlays(leaf data.Leaf) bool { return leaf.Overlays != nil }

// recordsByValue returns the types of the parameters and the result that are passed by value, by their variables, if any has overlays.
// A type that is rebuilt from the leaves would not do, since all the members of a union decide which registers it takes.
func recordsByValue(compiled *frontend.Kernel, inputs *data.Set) map[string]string {
	if !slices.ContainsFunc(inputs.Leaves, func(l data.Leaf) bool { return hasOverlays(l) && l.Role != data.Global && !l.IsPointer() }) {
		return nil
	}
	function, types := compiled.Interface().Function, map[string]string{}
	for _, m := range append(slices.Clip(function.Members), cdecl.Member{Name: "return", Type: function.Inner}) {
		switch t := m.Type; {
		case !t.IsRecord() || t.Name == "":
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

// asLeaves returns C for a variable of the source's type, seen as the type that its leaves make.
func asLeaves(variable []data.Leaf, name string) string {
	return "(*(" + declaration(variable, "(*)", 0, 0) + ")&" + name + ")"
}
