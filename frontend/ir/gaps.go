// This file helps to declare a struct again from its leaves, which leave out the pointers that a kernel does not mention, and know no attribute.

package ir

import "slices"

// Padding is what a declaration must add to a struct's fields so that they lie at their places. Counts are in bytes.
type Padding struct {
	Before   []int // each field
	After    int   // the last
	IsPacked bool  // the compiler must add nothing
}

// Gaps takes the leaves of a struct that lies at a depth of their paths.
func Gaps(leaves []*Array, depth int) Padding {
	padding, _ := gaps(leaves, depth)
	return padding
}

// gaps also returns the alignment of a struct that is so declared.
func gaps(leaves []*Array, depth int) (_ Padding, alignment int) {
	fields := runsAt(leaves, depth+1)
	natural, packed := Padding{Before: make([]int, len(fields))}, Padding{Before: make([]int, len(fields)), IsPacked: true}
	if slices.ContainsFunc(leaves, func(a *Array) bool { return len(a.Members) <= depth }) { // variables have no places
		return natural, 1
	}
	end, size, fits := 0, leaves[0].Members[depth].Of, true
	alignment = 1
	for i, field := range fields {
		first, unit := field[0], field[0].sizeAt(depth+1)
		if len(first.Members) > depth+1 {
			_, unit = gaps(field, depth+1)
		}
		count, _ := first.countAt(depth + 1)
		offset := first.Members[depth].Offset
		if packed.Before[i] = offset - end; offset != roundUp(end, unit) {
			natural.Before[i] = offset - end
		}
		end, alignment, fits = offset+count*first.sizeAt(depth+1), max(alignment, unit), fits && offset%unit == 0
	}
	if packed.After = size - end; size != roundUp(end, alignment) {
		natural.After = size - end
	}
	if !fits || size%alignment != 0 {
		return packed, 1
	}
	return natural, alignment
}
