// Package analysis answers the questions that several stages ask about the IR. Each has one file:
//
//   - liveness.go, knowledge.go: which variables are still needed, and what is known of them
//   - effects.go, privilege.go, reductions.go: what a block reads and changes, and how
//   - linear.go, forms.go: which values are linear
//   - ranges.go: which values an integer can have
//   - induction.go, as_for.go: which loops are counted, and how many iterations they make
//   - aliases.go: which arrays may share memory
//   - subscripts.go, dependence.go: which instances of two accesses may touch one element
//
// This package may change in any release.
package analysis
