// This file has the target's compiler confirm each size and offset that the driver and its words rely on.
// cgramap lays data out as on x86-64, and a 32-bit target agrees unless long, size_t or a pointer is involved.

package hostc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// hasOneSize matches the types that are the same on every target whose int has 32 bits, which the prelude demands.
var hasOneSize = regexp.MustCompile(`^(_Bool|float|unsigned|(signed |unsigned )?(char|short|int|long long)|u?int\d+_t)$`)

// checks returns the assertions, and whether any scalar in memory may be misaligned.
func (d *driver) checks(types *speller) (text string, isPacked bool, _ error) {
	var assertions []string
	assert := func(condition, format string, args ...any) {
		assertion := fmt.Sprintf("__extension__ _Static_assert(%s,\n  \"%s\");\n", condition, fmt.Sprintf(format, args...))
		if !slices.Contains(assertions, assertion) {
			assertions = append(assertions, assertion)
		}
	}
	used := d.used()
	for a := range used {
		isPacked = isPacked || !isAligned(a)
	}
	for _, a := range slices.Concat(d.program.Kernel().Arrays(), d.program.Globals) {
		t := d.typeOf(a)
		if !used[a] || t == nil || a.Storage != ir.Parameter && !isOutside(a) {
			continue
		}
		if t.Kind == cdecl.Pointer {
			t = t.Inner
		}
		size, fields := a.Scalar.Bits()/8, fieldpath.Of(a.Name).Fields()
		if t = t.Item(); t.Align > 0 && t.Align < size {
			if isPacked = true; d.onArray[a] && isAligned(a) {
				return "", false, diag.Errorf(d.program.Kernel().Pos, "%s lies in a packed struct, which may be at any address, and the array needs a multiple of %d", a.Name, size).
					WithHint("add __attribute__((aligned(%d))) to the struct, and map the kernel again", size)
			}
		}
		if len(fields) != len(a.Members) {
			return "", false, damaged("%s has no place in its struct", a.Name)
		}
		var conditions []string
		for depth, name := range fields {
			designator, inner := field(t, name)
			if inner == nil {
				return "", false, damaged("the kernel's declarations lack %s", a.Name)
			}
			conditions = append(conditions, fmt.Sprintf("offsetof(%s, %s) == %d", types.name(t), designator[1:], a.Members[depth].Offset))
			if slices.ContainsFunc(a.Dims, func(dim ir.Dim) bool { return dim.Fields == depth && !ir.IsInt(dim.Len, 1) }) {
				conditions = append(conditions, fmt.Sprintf("sizeof(%s) == %d", types.name(t), a.Members[depth].Of))
			}
			t = inner.Item()
		}
		if t.Kind == cdecl.Enum && size == 4 {
			assert(fmt.Sprintf("sizeof(enum { %senum%d }) == 4", d.prefix, len(assertions)), "%s is an enum, which was mapped with 4 bytes: compile without -fshort-enums", a.Name)
		}
		if name := types.name(t); !hasOneSize.MatchString(name) {
			assert(fmt.Sprintf("sizeof(%s) == %d", name, size),
				"%s was mapped with elements of %d bytes, and %s has another size here: use a type such as int32_t or int64_t, and map the kernel again", a.Name, size, name)
		}
		if len(conditions) > 0 {
			assert(strings.Join(conditions, " && "), "%s was mapped for another layout of its struct: replace long, size_t and pointers in that "+
				"with types such as int32_t, and map the kernel again", a.Name)
		}
	}
	return strings.Join(assertions, ""), isPacked, nil
}

// isAligned reports whether all of an array's elements lie at multiples of their size, if its variable does.
func isAligned(a *ir.Array) bool {
	size, layout := a.Scalar.Bits()/8, a.Layout()
	return layout.Offset%size == 0 && !slices.ContainsFunc(layout.Levels, func(l opgraph.Level) bool { return l.Stride%size != 0 })
}
