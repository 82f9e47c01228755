// This file holds the pointers inside structs, through which a type can be infinite.

package shape

import (
	"slices"
	"sync"
)

// LaterPointer returns the shape of a pointer that has no Inner until it is [Shape.Completed].
func LaterPointer(inner func() *Shape) *Shape {
	return &Shape{Kind: Pointer, Bytes: 8, later: sync.OnceValue(inner)}
}

// Completed returns a member's shape with the Inner of its pointer, if it is one or an array of them.
func (s *Shape) Completed() *Shape {
	switch {
	case s == nil || s.Innermost().later == nil:
		return s
	case s.Kind == Array:
		return ArrayOf(s.Inner.Completed(), s.Len)
	}
	completed := PointerTo(s.later())
	completed.IsRestrict = s.IsRestrict
	return completed
}

// HasPointers reports whether any leaf of s holds pointers.
func (s *Shape) HasPointers() bool {
	s = s.Innermost()
	return s.Kind == Pointer || slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Shape.HasPointers() })
}

// IsSame reports whether two structs are of one type.
func (s *Shape) IsSame(other *Shape) bool { return s.Tag == other.Tag && s.Alike(other) }

// IsRecursive reports whether s is a struct whose pointers can lead to another of its type.
func (s *Shape) IsRecursive() bool {
	if s.Kind != Struct {
		return false
	}
	var seen []*Shape
	for pending := []*Shape{s}; len(pending) > 0; pending = pending[1:] {
		for _, leaf := range pending[0].Leaves() {
			if leaf.Pointer == nil {
				continue
			}
			switch next := leaf.Pointer.Completed().Inner.Innermost(); {
			case s.Tag != "" && s.IsSame(next):
				return true
			case next.Tag == "" || !slices.ContainsFunc(seen, next.IsSame):
				seen, pending = append(seen, next), append(pending, next)
			}
		}
	}
	return false
}
