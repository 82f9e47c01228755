// Unroll-and-jam runs a strip of a loop's iterations in step: the copies of each inner loop become one loop. Where their
// bounds differ, as in a triangular nest, that loop covers them all and each copy has a test, which the array predicates.
// Where that would break a dependence, the copies may still be staggered (stagger.go).

package nest

import (
	"fmt"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// strand is one iteration's part of a jammed block.
type strand struct {
	body  ir.Block
	guard ir.Expr // nil for none
}

func (t *transformer) jam(s ir.Stmt, factor int64) (ir.Block, error) {
	c := asCounted(s)
	if trips, constant := c.constantTrips(); constant {
		factor = min(factor, trips)
	}
	if factor <= 1 {
		return ir.Block{s}, nil
	}
	if err := c.checkStrips(factor); err != nil {
		return nil, err
	}
	m, err := t.modelOf(ir.Block{s}, extent{depth: anyDepth})
	if err != nil {
		return nil, err
	}
	if len(m.dimensions) < 2 {
		return nil, fmt.Errorf("no counted loop stands directly inside this one; #pragma unroll %d unrolls it alone", factor)
	}
	private := slices.DeleteFunc(privateTo(c, m.needed), m.isCounter)
	if err := requireJammable(m, private); err != nil {
		return nil, err
	}
	m.ignore(private)
	strip := m.dimensions[0].row()
	if start, ok := m.Affine(analysis.FormOf(c.Start, analysis.Exact)); ok && c.Step == 1 {
		strip.Form = strip.Form.Minus(start)
	}
	strip.Tile = factor
	var strands []strand
	for i, body := range c.copies(factor) {
		own := analysis.Bindings{}
		for _, v := range private {
			if int64(i) < factor-1 { // the last copy leaves the values that may be needed afterwards
				own[v] = twin(v)
			}
		}
		strands = append(strands, strand{body: own.Apply(body)})
	}
	inStep := func(p *statement) []row {
		return slices.Concat([]row{strip}, p.written(1), []row{p.dimensions[0].row()})
	}
	var body ir.Block
	if err := m.check(inStep); err == nil {
		body = interleave(strands)
	} else if body = m.stagger(strands, inStep); body == nil {
		return nil, err
	}
	t.premise.join(m.relied())
	whole, rest := t.strips(s, c, factor)
	whole.Body = body
	return m.withFinalCounters(append(ir.Block{whole.stmt()}, rest...), ir.Block{s}), nil
}

// requireJammable makes sure that the model's order of iterations is the one that the jammed loops have.
func requireJammable(m *model, private []*ir.Var) error {
	for _, l := range m.dimensions[1:] {
		for v := range analysis.EffectsOf(ir.Block{l.with(nil).stmt()}).Reads {
			if m.Assigns[v] && !slices.Contains(private, v) && !m.isCounter(v) {
				return fmt.Errorf("a bound of the loop at line %d reads a variable that all copies would share", l.Pos.Line)
			}
		}
		if l.position.CoefficientOf(analysis.Atom{Expr: m.dimensions[0].iteration}) != 0 {
			return fmt.Errorf("the loop at line %d has a step of %d, and starts elsewhere in each copy", l.Pos.Line, l.Step)
		}
	}
	for _, p := range m.statements {
		for _, l := range p.dimensions[min(2, len(p.dimensions)):] {
			if l.mayWrap { // a copy computes it in the others' iterations too
				return fmt.Errorf("an unsigned bound of the loop at line %d could wrap in the joined loops; signed counters avoid that", l.Pos.Line)
			}
		}
	}
	return requireAffine(m.dimensions[1:])
}

// interleave takes blocks that have the same shape.
func interleave(strands []strand) (result ir.Block) {
	shape := strands[0].body
	for start, end := 0, 0; start < len(shape); start = end {
		end = start + 1
		if asCounted(shape[start]) != nil {
			result = append(result, joinLoops(strands, start)...)
			continue
		}
		for end < len(shape) && asCounted(shape[end]) == nil {
			end++
		}
		for _, s := range strands {
			result = append(result, when(s.guard, s.body[start:end:end])...)
		}
	}
	return result
}

func joinLoops(strands []strand, index int) ir.Block {
	hull := asCounted(strands[0].body[index])
	hull.Test = nil
	for _, s := range strands[1:] {
		c := asCounted(s.body[index])
		hull.Start, hull.Limit = analysis.Extreme(c.Step < 0, hull.Start, c.Start), analysis.Extreme(c.Step > 0, hull.Limit, c.Limit)
	}
	inner := make([]strand, len(strands))
	for i, s := range strands {
		c := asCounted(s.body[index])
		inner[i] = strand{c.Body, s.guard}
		if gap, known := analysis.Difference(c.Start, hull.Start); !known || gap != 0 {
			inner[i].guard = both(inner[i].guard, ir.Not(c.Before(c.Counter, c.Start)))
		}
		if gap, known := analysis.Difference(c.Limit, hull.Limit); !known || gap != 0 {
			inner[i].guard = both(inner[i].guard, c.Before(c.Counter, c.Limit))
		}
	}
	var reached ir.Expr
	if (analysis.MayFault(hull.Start) || analysis.MayFault(hull.Limit)) && !slices.ContainsFunc(strands, func(s strand) bool { return s.guard == nil }) {
		for _, s := range strands {
			reached = either(reached, s.guard)
		}
	}
	return when(reached, ir.Block{hull.with(interleave(inner)).stmt()})
}
