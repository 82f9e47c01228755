// This file reaches the storage of unions and bit-fields in the structs that a kernel takes or returns by value. C has no name for it.

package hostc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
)

// scalarIn returns C for a scalar parameter or result of the kernel, in a variable of the type that it belongs to. It is "" if there is none.
func (d *driver) scalarIn(variable string, t *cdecl.Type, leaf string) string {
	if fields, exists := selector(t, leaf); exists {
		return variable + fields
	}
	kernel := d.program.Kernel()
	for _, first := range slices.Concat(kernel.ParamLeaves(), kernel.ResultLeaves()) {
		holder, o, isUnit := first.Overlays.Unit(first.Name, leaf)
		if fields, exists := selector(t, holder); isUnit && exists {
			return fmt.Sprintf("((struct { uint%d_t bits; } __attribute__((__packed__, __may_alias__)) *)((char *)&%s + %d))->bits", o.Scalar.Bits(), variable+fields, o.Layout().Offset)
		}
	}
	return ""
}

// unitChecks returns assertions that the offsets which scalarIn writes hold for the target too.
func (d *driver) unitChecks() (lines []string) {
	kernel := d.program.Kernel()
	for _, first := range slices.Concat(kernel.ParamLeaves(), kernel.ResultLeaves()) {
		t := cmp.Or(d.paramType(rootOf(first)), d.Function.Inner)
		if len(first.Dims) > 0 || len(first.Overlays) == 0 || !mayDiffer(t) {
			continue
		}
		if fields, exists := selector(t, first.Overlays.Holder(first.Name)); exists {
			lines = append(lines, fmt.Sprintf("__extension__ _Static_assert(sizeof (*(%s *)0)%s == %d,\n    \"%s %s\");",
				d.nameOf(t), fields, first.Overlays[0].ItemBytes(), first.Name, otherLayout))
		}
	}
	return lines
}

// storageOffset returns C for the offset of some storage in a struct as the target lays that out, which offsetof cannot give for a bit-field.
// It is "" unless the bytes of the storage itself mean the same on every target.
func (d *driver) storageOffset(t *cdecl.Type, storage string) string {
	name, isStorage := strings.CutPrefix(storage, ir.StoragePrefix)
	if !isStorage || t == nil || t.Kind != cdecl.Struct || t.Align > 0 {
		return ""
	}
	for i, m := range t.Members {
		if _, found := field(m.Type, name); m.Name == "" && m.Type.Kind == cdecl.Union && found != nil && !mayDiffer(m.Type) {
			return fmt.Sprintf("(int)offsetof(%s, %s)", d.nameOf(t), memberName(m, i))
		}
		if m.Name != name || m.Bits == nil || i > 0 && t.Members[i-1].Bits != nil || slices.ContainsFunc(t.Members, isWideBitField) {
			continue
		}
		if i == 0 {
			return "0"
		}
		end := fmt.Sprintf("(offsetof(%s, %s) + sizeof ((%[1]s *)0)->%[2]s)", d.nameOf(t), memberName(t.Members[i-1], i-1))
		// A bit-field that would cross a multiple of its type's size starts there.
		return fmt.Sprintf("(int)(%s %% %s * 8 + %d > %[2]s * 8 ? (%[1]s / %[2]s + 1) * %[2]s : %[1]s)", end, "sizeof("+d.nameOf(m.Type)+")", *m.Bits)
	}
	return ""
}

// isWideBitField reports whether a member is a bit-field that 32-bit targets do not all place as x86-64 does.
func isWideBitField(m cdecl.Member) bool {
	return m.Bits != nil && (mayDiffer(m.Type) || strings.Contains(m.Type.Name, "long") || strings.Contains(m.Type.Name, "64"))
}
