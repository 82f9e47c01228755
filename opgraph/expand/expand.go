// Package expand builds the operations that a machine lacks from those that it has. Its rules serve every back end, through a [Builder].
//
// This package may change in any release.
package expand

import (
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Builder makes values of type V. It may fold them, share them, and use this package in turn for what it lacks.
type Builder[V comparable] interface {
	// Has reports whether the machine runs op in t, without a rule from here.
	Has(op opgraph.Opcode, t opgraph.Type) bool
	Literal(t opgraph.Type, value int64) V
	// Apply has the meaning of the opcode's row in package opgraph.
	Apply(op opgraph.Opcode, t opgraph.Type, args ...V) V
	// Range bounds v as t reads it. A literal has Min == Max.
	Range(v V, t opgraph.Type) analysis.Range
}

// Operation returns op in terms of other operations that are no wider than t, or false if no rule applies.
// No chain of rules leads back to its start.
func Operation[V comparable](b Builder[V], op opgraph.Opcode, t opgraph.Type, args ...V) (result V, ok bool) {
	return result, false
}

// Pair is a 64-bit integer as two words, of each of which only the low 32 bits count.
type Pair[V comparable] struct{ Low, High V }

// Wide returns an integer operation of 64 bits in terms of operations of 32, or false if no rule applies.
// A comparison's result is in Low, and its High is 0. The parts that its reader has no use for are for the builder to drop.
func Wide[V comparable](b Builder[V], op opgraph.Opcode, t opgraph.Type, args ...Pair[V]) (result Pair[V], ok bool) {
	return result, false
}
