// Package gen makes random C kernels, their data and machines from a seed, as text that can shrink.
//
// A kernel has no undefined or unspecified behaviour in the language of docs/guide/kernels.md, where signed overflow wraps.
// What keeps it so, such as the mask on a shift or the step of a loop, is fixed text in its tree, so shrinking keeps it too.
//
// This package may change in any release.
package gen

import (
	"math/rand/v2"
	"strings"
)

// role says what may take a tree's place.
type role uint8

const (
	fixed     role = iota // nothing
	optional              // its plain text
	integer               // that, or an integer expression within it
	floating              // that, or a floating-point expression within it
	statement             // that, or a statement within it
)

// tree is text with a hole, written @, for each part. One part may fill several holes.
type tree struct {
	role  role
	text  string
	parts []*tree
	plain string
}

func text(s string, parts ...*tree) *tree { return &tree{text: s, parts: parts} }

func intExpr(s string, parts ...*tree) *tree { return &tree{integer, s, parts, "1"} }

func floatExpr(s string, parts ...*tree) *tree { return &tree{floating, s, parts, "1.0f"} }

func stmt(s string, parts ...*tree) *tree { return &tree{statement, s + "\n", parts, ""} }

// or returns s, which may shrink to plain.
func or(plain, s string, parts ...*tree) *tree { return &tree{optional, s, parts, plain} }

func join(parts []*tree) *tree {
	return text(strings.Repeat("@", len(parts)), parts...)
}

func (t *tree) String() string {
	var out strings.Builder
	t.write(&out)
	return out.String()
}

func (t *tree) write(out *strings.Builder) {
	rest := t.text
	for _, part := range t.parts {
		before, after, _ := strings.Cut(rest, "@")
		out.WriteString(before)
		part.write(out)
		rest = after
	}
	out.WriteString(rest)
}

// shrink makes each replacement after which holds is still true, outermost first, and reports whether there was one.
func (t *tree) shrink(holds func() bool) (changed bool) {
	for t.replace(holds) {
		changed = true
	}
	for _, part := range t.parts {
		changed = part.shrink(holds) || changed
	}
	return changed
}

func (t *tree) replace(holds func() bool) bool {
	if t.role == fixed {
		return false
	}
	before := *t
	for _, smaller := range append([]*tree{text(t.plain)}, t.nearest(t.role)...) {
		*t = *smaller
		if holds() {
			return true
		}
	}
	*t = before
	return false
}

// nearest returns the outermost trees within t that could stand for one of that role.
func (t *tree) nearest(r role) (found []*tree) {
	for _, part := range t.parts {
		if part.role == r && r != optional {
			found = append(found, part)
		} else {
			found = append(found, part.nearest(r)...)
		}
	}
	return found
}

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// form is one way to write a construct. It gives nil where it does not apply.
type form struct {
	weight int
	write  func() *tree
}

// choose draws forms by weight until one applies.
func (d dice) choose(forms ...form) *tree {
	total := 0
	for _, f := range forms {
		total += f.weight
	}
	for {
		i, left := 0, d.IntN(total)
		for ; left >= forms[i].weight; i++ {
			left -= forms[i].weight
		}
		if t := forms[i].write(); t != nil {
			return t
		}
	}
}

// when returns the weight, or 0 if a form is ruled out.
func when(allowed bool, weight int) int {
	if allowed {
		return weight
	}
	return 0
}
