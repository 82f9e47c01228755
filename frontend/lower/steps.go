// This file runs the steps that take a loop to its graph and its host code, and verifies the result of each.

package lower

import (
	"fmt"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// Step is one stage in the lowering of a loop.
type Step uint8

// The steps. A new counter or promoted element makes more addresses known, so the body is converted again after either.
// That may show more of both, as when a subscript is itself a promoted element. There are only so many variables and accesses, so it ends.
const (
	Conversion Step = iota // the statements become predicated dataflow
	Counters               // variables that each iteration changes by the same amount become functions of its number
	Promotion              // elements at invariant addresses become variables
	Forwarding             // stored elements that a recurrence loads again become variables
	Ordering               // the accesses that are needed get their order edges
)

func (s Step) String() string {
	return [...]string{Conversion: "conversion", Counters: "counters", Promotion: "promotion", Forwarding: "forwarding", Ordering: "ordering"}[s]
}

// stepper lowers one loop.
type stepper struct {
	*Loop
	after func(LoopID, Step, fmt.Stringer)
}

func (s stepper) done(step Step, b *body) error {
	if err := b.verify(); err != nil {
		return fmt.Errorf("internal error: the body of %s is malformed after the step %s: %w", s.ID, step, err)
	}
	if s.after != nil {
		s.after(s.ID, step, b)
	}
	return nil
}

// refine returns the body once it has all its counters, and its promoted and forwarded elements.
func (s stepper) refine(f *frame) (*body, error) {
	for step := Conversion; ; {
		b := convert(f)
		switch err := s.done(step, b); {
		case err != nil:
			return nil, err
		case findCounters(b):
			step = Counters
		case promote(b):
			step = Promotion
		case forward(b):
			step = Forwarding
		default:
			return b, nil
		}
	}
}

// lower returns the host code that takes a loop's place, in which its launch has some number.
// It gives the loop its graph, unless the host can work out all that the loop does.
func (s stepper) lower(f *frame, number int, needed analysis.Vars, once *prologue) (ir.Block, error) {
	b, err := s.refine(f)
	if err != nil || b.count != nil && b.count.entered.equals(0) {
		return nil, err
	}
	e := newEmitter(b, s.ID.String())
	if f.alignment != nil {
		e.packer = newPacker(b, f.alignment)
	}
	code := e.launch(number, needed, once)
	if e.packer != nil {
		code = e.packer.ifAligned(code)
	}
	if len(e.graph.Nodes) == 0 {
		return code, nil
	}
	s.Graph, s.Arrays = e.graph, e.arrays
	if err := s.Graph.Verify(); err != nil {
		return nil, fmt.Errorf("internal error: the graph of %s is malformed: %w", s.ID, err)
	}
	return code, s.done(Ordering, b)
}
