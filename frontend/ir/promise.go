// This file holds the user's promise that a loop's iterations are independent. It says once which dependences
// a promise rules out, for lowering, which leaves out their order edges, and for the CPU run, which looks for them.

package ir

import (
	"fmt"
	"math"
	"slices"
)

// Promise says that some dependences between the iterations of a loop never occur. As in a vectorised loop, they are those
// that run backwards in its body, or to an access that has no fixed order with theirs. The others close no recurrence, so they stay.
// A promise never changes once made.
type Promise struct {
	At
	Arrays  []*Array
	Globals bool // it is also about all global arrays, which the loop may reach only through calls
	Kinds   []DependenceKind
	Within  int // if not 0, it says nothing of iterations that are this far apart or farther
	// IsUnrolled says that the body is copies of one whose loads preceded its stores. Its order is no longer
	// the one that the user meant, and all that is left of the promise is that no load finds what the loop has stored.
	IsUnrolled bool
}

// DependenceKind says which of two accesses to an element store.
type DependenceKind uint8

// The kinds.
const (
	ReadAfterWrite DependenceKind = iota
	WriteAfterRead
	WriteAfterWrite
)

// DependenceKinds names each kind.
var DependenceKinds = []string{ReadAfterWrite: "raw", WriteAfterRead: "war", WriteAfterWrite: "waw"}

func (k DependenceKind) String() string { return DependenceKinds[k] }

// Site is where an access stands in a loop's body.
type Site struct {
	// The statement's numbers, when the first sides of all branches are counted first, and when the second sides are.
	// So of two statements on opposite sides, neither is before the other in both.
	byThen, byElse int32
	isOpaque       bool // the statement is a loop or a call, whose accesses have no fixed order
	IsStore        bool
}

// Sites returns the site of the loads of each statement of a loop, outside its inner loops. That of its test is the zero Site.
func (l *Loop) Sites() map[Stmt]Site {
	sites, body := map[Stmt]Site{}, slices.Concat(l.Body, l.Next)
	for _, elseFirst := range []bool{false, true} {
		var count int32
		var number func(Block)
		number = func(b Block) {
			for _, s := range b {
				site, inner := sites[s], Blocks(s)
				if count++; elseFirst {
					site.byElse = count
					slices.Reverse(inner)
				} else {
					site.byThen = count
				}
				switch s.(type) {
				case *Loop, *Call:
					site.isOpaque, inner = true, nil
				}
				sites[s] = site
				for _, block := range inner {
					number(*block)
				}
			}
		}
		number(body)
	}
	return sites
}

// leadsTo reports whether one access stands before another, or is the same store.
func (s Site) leadsTo(other Site) bool {
	switch {
	case s.isOpaque && other.isOpaque: // even two such statements may be fused
		return false
	case s.byThen == other.byThen:
		return other.IsStore
	}
	return s.byThen < other.byThen && s.byElse < other.byElse
}

// Never is the distance of a dependence that does not occur.
const Never = math.MaxInt32

// LeastDistance returns how many iterations lie at least between two accesses to an element, by the promise: from 0 to [Never].
func (p *Promise) LeastDistance(earlier, later Site) int {
	kind := WriteAfterWrite
	if !later.IsStore {
		kind = ReadAfterWrite
	} else if !earlier.IsStore {
		kind = WriteAfterRead
	}
	switch {
	case !earlier.IsStore && !later.IsStore, !slices.Contains(p.Kinds, kind), !p.IsUnrolled && earlier.leadsTo(later):
		return 0
	case p.Within > 0:
		return p.Within
	}
	return Never
}

// Covers reports whether the promise is about an array.
func (p *Promise) Covers(a *Array) bool {
	return slices.Contains(p.Arrays, a) || p.Globals && len(a.Dims) > 0 && (a.Storage == Global || a.Storage == Static)
}

// RedirectPromises makes the promises in b speak of the arrays that have taken the place of theirs. replacement may return nil.
func RedirectPromises(b Block, replacement func(*Array) *Array) {
	for loop := range Find[*Loop](b) {
		loop.Promises = slices.Clone(loop.Promises)
		for i, p := range loop.Promises {
			moved := *p
			moved.Arrays = slices.Clone(p.Arrays)
			for j, a := range p.Arrays {
				if other := replacement(a); other != nil {
					moved.Arrays[j] = other
				}
			}
			loop.Promises[i] = &moved
		}
	}
}

// promises returns the clauses of a loop's head. They leave out the arrays that passes have taken out of the loop.
func (w *printer) promises(l *Loop) (text string) {
	for _, p := range l.Promises {
		used := Block{l}.Arrays()
		arrays := slices.DeleteFunc(slices.Clone(p.Arrays), func(a *Array) bool { return !slices.Contains(used, a) })
		text += " no (" + join(p.Kinds, DependenceKind.String) + ") in (" + join(arrays, func(a *Array) string { return a.Name }) + ")"
		if p.Globals {
			text += " globals"
		}
		if p.Within > 0 {
			text += fmt.Sprint(" within ", p.Within)
		}
		if p.IsUnrolled {
			text += " unrolled"
		}
		text += " " + w.at(p.Pos)
	}
	return text
}

func (p *parser) promises() (all []*Promise) {
	for p.accept("no") {
		promise := &Promise{}
		p.list("(", ")", func() {
			kind := slices.Index(DependenceKinds, p.word())
			if kind < 0 {
				p.fail("expected raw, war or waw")
			}
			promise.Kinds = append(promise.Kinds, DependenceKind(kind))
		})
		p.expect("in")
		p.list("(", ")", func() { promise.Arrays = append(promise.Arrays, p.arrayNamed()) })
		if promise.Globals = p.accept("globals"); p.accept("within") {
			promise.Within = min(max(p.integer(), 1), Never)
		}
		promise.IsUnrolled, promise.At = p.accept("unrolled"), p.at()
		all = append(all, promise)
	}
	return all
}
