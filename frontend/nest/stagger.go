// A triangular solver's iteration ends by making a value that the last steps of the next one's inner loop read. Its copies cannot
// run in step throughout, but they can be staggered: all run their first inner loop together as far as the first copy's goes. Then
// each in turn makes the few iterations that it has left, without a loop, and the rest of its body.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// stagger returns the body of a strip, or nil unless the copies' first loops start alike, end a known number of iterations apart,
// and can run together. inStep is their schedule as far as they do.
func (m *model) stagger(strands []strand, inStep schedule) ir.Block {
	at := slices.IndexFunc(strands[0].body, func(s ir.Stmt) bool { return asCounted(s) != nil })
	first, last := asCounted(strands[0].body[at]), int64(0)
	var together []strand
	var inTurn ir.Block
	for _, s := range strands {
		c := asCounted(s.body[at])
		late, startsKnown := analysis.Difference(c.Start, first.Start)
		further, endsKnown := analysis.Difference(c.Limit, first.Limit)
		if !startsKnown || late != 0 || !endsKnown || c.Stride() != 1 || c.Test != nil || further*c.Step < last {
			return nil
		}
		c.Limit, last = first.Limit, further*c.Step
		left := c.with(c.Body)
		if left.Start = first.Limit; !m.endsAfterItsStart(m.dimensions[1]) {
			left.Body = when(ir.Not(c.Before(c.Counter, c.Start)), c.Body)
		}
		own, err := left.straight(last)
		if err != nil {
			return nil
		}
		together = append(together, strand{body: append(s.body[:at:at], c.stmt())})
		inTurn = slices.Concat(inTurn, own[:len(own)-1], s.body[at+1:]) // nothing reads the counter's last value
	}
	if !m.mayStagger(at, inStep) {
		return nil
	}
	return append(interleave(together), inTurn...)
}

// endsAfterItsStart reports whether a loop directly inside the outermost never has its limit before its start.
func (m *model) endsAfterItsStart(l *dimension) bool {
	return len(l.bounds) == 2 && analysis.Implies(m.dimensions[0].bounds, l.bounds[0].Plus(l.bounds[1], 1).Offset(1))
}

// mayStagger checks the dependences. All that overtakes an earlier copy is what stands before the first loop, which is the body's
// statement at a place, and iterations of that loop which the earlier copy has too.
func (m *model) mayStagger(place int, inStep schedule) bool {
	loop := m.dimensions[1]
	shared := func(pairs *analysis.Pairs[analysis.Atom]) {
		for _, bound := range loop.bounds {
			own := analysis.Whole(loop.iteration).Times(bound.CoefficientOf(analysis.Atom{Expr: loop.iteration}))
			pairs.NonNegative = append(pairs.NonNegative, pairs.Lead(own.Minus(bound), own))
		}
	}
	for _, from := range m.statements {
		for _, to := range m.statements {
			if to.places[1] < place && m.broken(from, to, inStep(from), inStep(to), nil) != nil ||
				to.places[1] == place && m.broken(from, to, inStep(from), inStep(to), shared) != nil {
				return false
			}
		}
	}
	return true
}
