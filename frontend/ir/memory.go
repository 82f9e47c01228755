// This file holds the statements that speak of ranges of memory: the test for overlap, and transfers to and from the device.

package ir

import "cgramap/frontend/ir/fieldpath"

// Range is the elements of a flattened array from First up to, and without, End. Both are i64, and First may be negative
// for a pointer into the middle of an object. The zero Range stands for the whole object, and so does one with an end that no i32 holds,
// unless End is at most First and First is not below the least i32: a loop with a very negative count touches nothing.
// A Range is cut to its object before it is used.
type Range struct{ First, End Expr }

func (r *Range) places() []*Expr {
	if r.First == nil {
		return nil
	}
	return []*Expr{&r.First, &r.End}
}

// Span is what a function may touch of one array.
type Span struct {
	Array *Array
	Range
	Writes bool
	// Copied says that the device has a copy of the array. That starts at element 0, so it cannot serve a range that starts before.
	Copied bool
	// Rewrites says that all of the range may be written back, so that not even a restrict pointer may write between its elements.
	Rewrites bool
}

// Conflicts reports whether C lets two spans share memory, and the order of their accesses would then matter.
func (s Span) Conflicts(other Span) bool {
	a, b := s.Array, other.Array
	overwrites := (s.Rewrites && other.Writes || other.Rewrites && s.Writes) && a.Storage != Local && b.Storage != Local
	return ((s.Writes || other.Writes) && MayAlias(a, b) || overwrites) && fieldpath.Of(a.Name).Root() != fieldpath.Of(b.Name).Root()
}

// MayAlias reports whether a caller may make two different arrays of a function share memory.
func MayAlias(a, b *Array) bool {
	isShared := func(a *Array) bool { return a.Storage != Local && !a.Restrict }
	return isShared(a) && isShared(b) && (a.Storage == Parameter || b.Storage == Parameter)
}

// Alias says that an array parameter starts at an element of another array.
type Alias struct {
	Array, Target *Array
	Offset        int
}

// Need is a further condition of the code after a guard.
type Need struct {
	Condition Expr   // an i64
	Otherwise string // what is the matter if it is 0, for people
}

// Guard runs Body where the code after it, which takes different arrays to be apart, would be wrong: if two spans that
// conflict share an element, or an alias or a need does not hold. Body must be right for any arrays. A Guard without any of those always runs it.
type Guard struct {
	At
	Spans   []Span
	Aliases []Alias
	Needs   []Need // only in a host program
	Body    Block
}

// Transfer copies a range of an array from the host's memory to the device's, or with Out the other way. Only a host program has it.
type Transfer struct {
	At
	Array *Array // the device's copy
	Range
	Out bool
}

// devicePrefix marks the device's copy of an array in the text form.
const devicePrefix = "device:"

// DeviceCopy returns a new array that stands for a's copy in the device's memory. It starts as junk.
func DeviceCopy(a *Array) *Array {
	c := new(*a)
	c.Host = a
	return c
}

// reference returns the array's name as an access writes it.
func (a *Array) reference() string {
	if a.Host != nil {
		return devicePrefix + a.Name
	}
	return a.Name
}

// Printed C calls these functions when cgramap reads it again, for what C has no other words for.
const (
	GuardFunction  = "__cgramap_overlap" // an if whose condition is a call of it is a Guard
	OriginFunction = "__cgramap_origin"  // of the address of an array's first element, it is that array's Origin
)
