// This file holds the form that a counted loop has while loops are transformed.

package ir

import (
	"slices"

	"cgramap/opgraph"
)

// For is a counted loop: Counter moves from Start by Step, and stops short of Limit. Nothing in Body changes any
// of these, or leaves the loop. It exists only while loops are transformed; [ExpandLoops] turns it into a [Loop].
type For struct {
	At
	Counter      *Var
	Start, Limit Expr
	Step         int64
	Test         Expr       // as written, if that says the same as Limit only where nothing wraps; else nil
	Pragmas      Block      // as in a Loop
	Promises     []*Promise // likewise
	Body         Block
}

// Stride returns the size of the step.
func (f *For) Stride() int64 { return max(f.Step, -f.Step) }

// Ends returns the start and the limit, the lesser first unless the loop has no iteration.
func (f *For) Ends() (low, high Expr) {
	if f.Step < 0 {
		return f.Limit, f.Start
	}
	return f.Start, f.Limit
}

// Before returns whether the counter meets a before b.
func (f *For) Before(a, b Expr) Expr {
	if f.Step < 0 {
		a, b = b, a
	}
	if f.Counter.Scalar.IsSigned() {
		return Apply(opgraph.Slt, a, b)
	}
	return Apply(opgraph.Ult, a, b)
}

// Cond returns the test that precedes each iteration.
func (f *For) Cond() Expr {
	if f.Test != nil {
		return f.Test
	}
	return f.Before(f.Counter, f.Limit)
}

// Expand returns the counter's first assignment and the loop that follows it, which shares f's body and pragmas.
func (f *For) Expand() (*Assign, *Loop) {
	code := opgraph.Add
	if f.Step < 0 {
		code = opgraph.Sub
	}
	next := &Assign{f.At, f.Counter, Apply(code, f.Counter, Number(f.Counter.Scalar, f.Stride()))}
	loop := &Loop{At: f.At, Label: &Label{f.Counter.Name}, Cond: f.Cond(), Body: f.Body, Next: Block{next}, Pragmas: f.Pragmas, Promises: f.Promises}
	return &Assign{f.At, f.Counter, f.Start}, loop
}

// ExpandLoops rewrites b so that it has no For, and each loop's pragmas stand above it.
func ExpandLoops(b Block) Block {
	return b.Rewrite(func(s Stmt) (head Block) {
		if counted, ok := s.(*For); ok {
			start, loop := counted.Expand()
			head, s = Block{start}, loop
		}
		if loop, ok := s.(*Loop); ok {
			head, loop.Pragmas = slices.Concat(head, loop.Pragmas.Clone()), nil
		}
		return append(head, s)
	})
}
