// This file has the target's compiler confirm each size and offset that the driver and its words rely on.
// cgramap lays data out as on x86-64, and a 32-bit target agrees unless long, size_t or a pointer is involved. Variables with pointers mostly need not agree (places.go).

package hostc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// hasOneSize matches the types that are the same on every target whose int has 32 bits, which the prelude demands.
var hasOneSize = regexp.MustCompile(`^(_Bool|float|unsigned|(signed |unsigned )?(char|short|int|long long)|u?int\d+_t)$`)

const otherLayout = "was mapped for another layout of its struct: replace long, size_t and pointers in that with types such as int32_t, and map the kernel again"

// checks returns the assertions, and whether any scalar in memory may be misaligned.
func (d *driver) checks() (text string, isPacked bool, _ error) {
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
		steps, size := d.stepsOf(a), a.Scalar.Bits()/8
		if !used[a] || steps == nil {
			continue
		}
		if t := steps[0].Type; t != nil && t.Align > 0 && t.Align < size {
			if isPacked = true; d.onArray[a] && isAligned(a) {
				return "", false, diag.Errorf(d.program.Kernel().Pos, "%s lies in a packed struct, which may be at any address, and the array needs a multiple of %d", a.Name, size).
					WithHint("add __attribute__((aligned(%d))) to the struct, and map the kernel again", size)
			}
		}
		if len(steps) != len(a.Members)+1 {
			return "", false, damaged("%s has no place in its struct", a.Name)
		}
		_, isPlaced := d.places[a]
		needsStrides := !isPlaced || d.onArray[a] || d.needsStrides[a]
		conditions, err := d.layoutConditions(a, steps, isPlaced, needsStrides)
		if err != nil {
			return "", false, err
		}
		t := steps[len(a.Members)].Type
		if t != nil && t.Kind == cdecl.Enum && size == 4 {
			assert(fmt.Sprintf("sizeof(enum { %senum%d }) == 4", d.prefix, len(assertions)), "%s is an enum, which was mapped with 4 bytes: compile without -fshort-enums", a.Name)
		}
		if mayDiffer(t) && needsStrides {
			assert(fmt.Sprintf("sizeof(%s) == %d", d.nameOf(t), size),
				"%s was mapped with elements of %d bytes, and %s has another size here: use a type such as int32_t or int64_t, and map the kernel again", a.Name, size, d.nameOf(t))
		}
		if len(conditions) > 0 {
			assert(strings.Join(conditions, " && "), "%s %s", a.Name, otherLayout)
		}
	}
	return strings.Join(assertions, ""), isPacked, nil
}

// layoutConditions returns what must hold of the structs on a leaf's path.
func (d *driver) layoutConditions(a *ir.Array, steps []step, isPlaced, needsStrides bool) (conditions []string, _ error) {
	for depth, name := range fieldpath.Of(a.Name).Fields() {
		s, m := steps[depth], a.Members[depth]
		switch {
		case s.Type == nil && depth == 0 && d.hasRoomForPointer(a):
			conditions = append(conditions, "sizeof(void *) == 8")
		case s.Type == nil:
		case s.designator == "" && !ir.IsStorageName(name):
			return nil, damaged("the kernel's declarations lack %s", a.Name)
		case s.designator == "" && (!isPlaced || d.storageOffset(s.Type, name) == "") || needsStrides && slices.Contains(cprint.Repeats(a, len(a.Members)), depth):
			conditions = append(conditions, fmt.Sprintf("sizeof(%s) == %d", d.nameOf(s.Type), m.Of))
		}
		if s.designator != "" && !isPlaced {
			conditions = append(conditions, fmt.Sprintf("offsetof(%s, %s) == %d", d.nameOf(s.Type), s.designator[1:], m.Offset))
		}
	}
	return conditions, nil
}

// hasRoomForPointer reports whether a struct whose declaration is not known may hold a pointer or a long.
func (d *driver) hasRoomForPointer(a *ir.Array) bool {
	rest := int64(a.ItemBytes())
	for _, leaf := range d.program.Kernel().Arrays() {
		if rootOf(leaf) == rootOf(a) && leaf.Scalar.Bits() < 64 {
			count, _ := ir.IntValue(leaf.Stride(0))
			rest -= count * int64(leaf.Scalar.Bits()/8)
		}
	}
	return rest >= 8
}

// isAligned reports whether all of an array's elements lie at multiples of their size, if its variable does.
func isAligned(a *ir.Array) bool {
	size, layout := a.Scalar.Bits()/8, a.Layout()
	return layout.Offset%size == 0 && !slices.ContainsFunc(layout.Levels, func(l opgraph.Level) bool { return l.Stride%size != 0 })
}
