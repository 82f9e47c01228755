// Package structure turns arbitrary jumps into the IR's loops and scopes.
//
// Its input is a block in which a Break may also name a [Mark] anywhere else. A statement that a jump enters is first
// taken apart into jumps, so that each block holds all the marks of its own control flow. Where that only runs forwards, a mark
// becomes the end of a scope. Otherwise each strongly connected component of the flow graph becomes a loop (loops.go).
//
// This package may change in any release.
package structure

import (
	"slices"

	"cgramap/frontend/ir"
)

// Mark is the place where a Break of its label goes on. No mark is left in a finished block.
type Mark struct {
	ir.At
	Label *ir.Label
}

// Resolve returns a block without its marks. It panics with a *diag.Error if the jumps make loops deeper than a limit.
func Resolve(b ir.Block) ir.Block {
	if !ir.Has[*Mark](b) {
		return b
	}
	b, _ = countJumps(b).resolve(b)
	return b
}

// CloseScope wraps b, from its first statement that jumps to a label, in a scope of that label.
func CloseScope(b ir.Block, label *ir.Label) ir.Block {
	first := slices.IndexFunc(b, func(s ir.Stmt) bool { return ir.JumpsTo(ir.Block{s}, label) })
	if first < 0 {
		return b
	}
	for ; first > 0; first-- { // a pragma stays with its statement
		if _, isPragma := b[first-1].(*ir.Pragma); !isPragma {
			break
		}
	}
	return append(b[:first], &ir.Scope{At: ir.At{Pos: b[first].Position()}, Label: label, Body: slices.Clone(b[first:])})
}

// jumps counts the Breaks of each label.
type jumps map[*ir.Label]int

func countJumps(b ir.Block) jumps {
	counts := jumps{}
	for jump := range ir.Find[*ir.Break](b) {
		counts[jump.Label]++
	}
	return counts
}

func (all jumps) add(at ir.At, label *ir.Label) *ir.Break {
	all[label]++
	return &ir.Break{At: at, Label: label}
}

// resolve removes the marks in b, unless a jump enters b: then they all stand at its top level.
func (all jumps) resolve(b ir.Block) (flat ir.Block, isEntered bool) {
	for _, s := range b {
		holdsMarks := false
		for _, inner := range ir.Blocks(s) {
			*inner, isEntered = all.resolve(*inner)
			holdsMarks = holdsMarks || isEntered
		}
		if holdsMarks {
			flat = append(flat, all.takeApart(s)...)
		} else {
			flat = append(flat, s)
		}
	}
	flat = slices.DeleteFunc(flat, func(s ir.Stmt) bool { return markOf(s) != nil && all[markOf(s)] == 0 })
	if !slices.ContainsFunc(flat, func(s ir.Stmt) bool { return markOf(s) != nil }) {
		return flat, false
	}
	inside := countJumps(flat)
	if slices.ContainsFunc(flat, func(s ir.Stmt) bool { return inside[markOf(s)] < all[markOf(s)] }) {
		return flat, true
	}
	if opened, hasLoop := all.openBackEdges(flat, map[*ir.Label]bool{}); hasLoop {
		return all.loopsOf(opened), false
	}
	var scoped ir.Block
	for _, s := range flat {
		if label := markOf(s); label != nil {
			scoped = CloseScope(scoped, label)
		} else {
			scoped = append(scoped, s)
		}
	}
	return scoped, false
}

// markOf returns the label of a mark, and nil for any other statement.
func markOf(s ir.Stmt) *ir.Label {
	if mark, ok := s.(*Mark); ok {
		return mark.Label
	}
	return nil
}

// takeApart returns the statements inside s, joined by marks and jumps.
func (all jumps) takeApart(s ir.Stmt) ir.Block {
	unless := func(at ir.At, cond ir.Expr, label *ir.Label) ir.Block {
		if ir.IsInt(cond, 1) {
			return nil
		}
		return ir.Block{&ir.If{At: at, Cond: ir.Not(cond), Then: ir.Block{all.add(at, label)}}}
	}
	switch s := s.(type) {
	case *ir.Scope:
		return append(s.Body, &Mark{s.At, s.Label})
	case *ir.If:
		otherwise, end := &ir.Label{Name: "otherwise"}, &ir.Label{Name: "end"}
		if len(s.Else) == 0 {
			return slices.Concat(unless(s.At, s.Cond, end), s.Then, ir.Block{&Mark{s.At, end}})
		}
		return slices.Concat(unless(s.At, s.Cond, otherwise), s.Then, ir.Block{all.add(s.At, end), &Mark{s.At, otherwise}}, s.Else, ir.Block{&Mark{s.At, end}})
	case *ir.Loop:
		top, next := &ir.Label{Name: s.Label.Name}, &ir.Label{Name: "next"}
		body := s.Body.Rewrite(func(inner ir.Stmt) ir.Block {
			if jump, ok := inner.(*ir.Continue); ok && jump.Label == s.Label {
				inner = all.add(jump.At, next)
			}
			return ir.Block{inner}
		})
		return slices.Concat(ir.Block{&Mark{s.At, top}}, unless(s.At, s.Cond, s.Label), body,
			ir.Block{&Mark{s.At, next}}, s.Next, ir.Block{all.add(s.At, top), &Mark{s.At, s.Label}})
	}
	return ir.Block{s}
}

// openBackEdges takes apart the branches that jump back to a mark, so that a loop gets only their paths that come round again.
// It reports whether there is such a jump, and adds the marks of b to those that were passed.
func (all jumps) openBackEdges(b ir.Block, passed map[*ir.Label]bool) (opened ir.Block, hasLoop bool) {
	for _, s := range b {
		goesBack := false
		for jump := range ir.Find[*ir.Break](ir.Block{s}) {
			goesBack = goesBack || passed[jump.Label]
		}
		parts := ir.Block{s}
		switch s := s.(type) {
		case *Mark:
			passed[s.Label] = true
		case *ir.If, *ir.Scope:
			if goesBack {
				parts, _ = all.openBackEdges(all.takeApart(s), passed)
			}
		}
		opened, hasLoop = append(opened, parts...), hasLoop || goesBack
	}
	return opened, hasLoop
}
