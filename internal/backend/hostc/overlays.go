// This file reaches the storage of unions and bit-fields in the structs that a kernel takes or returns by value. C has no name for it.

package hostc

import (
	"cmp"
	"fmt"
	"slices"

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
