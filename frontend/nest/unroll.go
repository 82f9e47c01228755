// This file unrolls loops, fully or in strips with a loop for what is left, and splits reductions among the copies.

package nest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// unroll does as C compilers do with a factor of 0 or 1, or with none where the trips are not constant: nothing.
func (t *transformer) unroll(s ir.Stmt, before ir.Block, factor int64) (ir.Block, error) {
	if loop, isUncounted := s.(*ir.Loop); isUncounted {
		if trips := mostTrips(loop, before); trips != Unknown && factor == AllIterations {
			return straightWithTests(loop, trips)
		}
		if stages := stagesOf(loop, before); stages != nil && factor == AllIterations {
			return gatherLoops(slices.Concat(stages...)), nil
		}
		return unrollWithTests(loop, factor)
	}
	c := asCounted(s)
	trips, constant := c.constantTrips()
	if constant && (factor == AllIterations || factor >= trips && factor > 1) {
		t.premise.counts(c, nil)
		straight, err := c.straight(trips)
		// Bounds such as k and k + 4 are out of order if they wrap.
		if _, isPlain := ir.IntValue(c.span()); isPlain && trips > 0 && c.Stride() == 1 && c.Test == nil {
			t.unconditional = append(ir.Block{c.assign(c.Counter, c.Start)}, when(c.entered(), straight)...)
		}
		return straight, err
	}
	if factor <= 1 {
		return ir.Block{s}, nil
	}
	if err := c.checkStrips(factor); err != nil {
		return nil, err
	}
	t.premise.counts(c, nil)
	whole, rest := t.strips(s, c, factor)
	whole.Body = slices.Concat(c.copies(factor)...)
	return append(ir.Block{whole.stmt()}, rest...), nil
}

// straight returns the iterations of a loop one after another.
func (c *counted) straight(trips int64) (result ir.Block, err error) {
	if err := checkCopies(c.Body, trips); err != nil {
		return nil, err
	}
	for i := range trips {
		result = append(result, substitute(c.Body.Duplicate(), c.Counter, c.after(c.Start, c.number(i)))...)
	}
	return append(result, c.assign(c.Counter, c.after(c.Start, c.number(trips)))), nil
}

// copies returns the bodies of so many iterations, from the counter's on.
func (c *counted) copies(count int64) []ir.Block {
	bodies := make([]ir.Block, count)
	for i := range count {
		bodies[i] = substitute(c.Body.Duplicate(), c.Counter, c.after(c.Counter, c.number(i)))
	}
	return bodies
}

// isShort reports whether the counter's type holds the distance from the start to the limit, which saves conversions to unsigned.
// It may add to the nest's guard to make that so, but starts none.
func (t *transformer) isShort(s ir.Stmt, c *counted) bool {
	low, high := c.Ends()
	var short premise
	short.add(func(p *prover) {
		p.require(p.rangeOf(high).Minus(p.rangeOf(low)).Plus(analysis.Exactly(c.Stride())).Meet(analysis.Interval{Low: 0, High: math.Inf(1)}).Fits(c.Counter.Scalar))
	})
	g, ok := short.prove(t.region.covering(s), ir.Block{s})
	if !ok || len(g) > 0 && len(t.region.guard) == 0 || !c.Counter.Scalar.IsSigned() {
		return false
	}
	t.region.guard = t.region.guard.and(g...)
	return true
}

func (c *counted) checkStrips(length int64) error {
	if c.Stride()*length > analysis.LongestStep {
		return fmt.Errorf("the loop would take steps of more than %d", analysis.LongestStep)
	}
	return checkCopies(c.Body, length)
}

// strips returns a loop, still without a body, that takes a step for each whole strip of iterations, and a loop over those left.
func (t *transformer) strips(s ir.Stmt, c *counted, length int64) (whole *counted, rest ir.Block) {
	whole, left := c.with(nil), c.with(c.Body.Duplicate())
	whole.Step, whole.Test, left.Test, left.Pragmas = c.Step*length, nil, nil, nil
	whole.Promises = unrolledPromises(c.Promises, c.Body)
	if trips, constant := c.constantTrips(); constant {
		whole.Limit = c.after(c.Start, c.number(trips/length*length))
		if trips%length == 0 {
			return whole, nil
		}
		left.Start = whole.Limit
		return whole, ir.Block{left.stmt()}
	}
	trips := analysis.Trips(&c.For, t.isShort(s, c))
	strip := ir.Number(trips.Type(), length)
	whole.Limit, left.Start = analysis.Shortened(&c.For, length-1), c.past(ir.Apply(opgraph.Mul, ir.Apply(opgraph.Div, trips, strip), strip))
	return whole, ir.Block{left.stmt()}
}

// unrollWithTests keeps the loop's test between the copies.
func unrollWithTests(loop *ir.Loop, factor int64) (ir.Block, error) {
	if factor <= 1 {
		return ir.Block{loop}, nil
	}
	if err := checkCopies(loop.Body, factor); err != nil {
		return nil, err
	}
	unrolled := &ir.Loop{At: loop.At, Label: loop.Label, Cond: loop.Cond, Body: analysis.Iteration(loop), Pragmas: loop.Pragmas}
	unrolled.Promises = unrolledPromises(loop.Promises, slices.Concat(ir.Block{&ir.If{Cond: loop.Cond}}, unrolled.Body))
	for range factor - 1 {
		unrolled.Body = slices.Concat(unrolled.Body, when(ir.Not(loop.Cond), ir.Block{&ir.Break{At: loop.At, Label: loop.Label}}), analysis.Iteration(loop))
	}
	return ir.Block{unrolled}, nil
}

// split unrolls a loop, and gives each copy its own partial result of every reduction.
func (t *transformer) split(s ir.Stmt, parts int64) (ir.Block, error) {
	c, before, after := asCounted(s).withElementsPromoted(t.Limits)
	joins := analysis.Reductions(c.Body, t.FastMath).Vars
	switch {
	case len(joins) > 0:
	case len(analysis.Reductions(c.Body, true).Vars) > 0:
		return nil, diag.Errorf(diag.Pos{}, "partial results would change how floating-point values round").WithHint("%s allows that", diag.FastMath)
	default:
		return nil, errors.New("the loop has no reduction into a variable or into one element")
	}
	if err := c.checkStrips(parts); err != nil {
		return nil, err
	}
	t.premise.counts(c, nil)
	whole, rest := t.strips(s, c, parts)
	bodies := c.copies(parts)
	var joined ir.Block
	for _, v := range c.Body.Assigned() {
		for i := 1; i < len(bodies) && joins[v] != 0; i++ {
			part := twin(v)
			first, both := partial(joins[v], v, part)
			before, joined = append(before, c.assign(part, first)), append(joined, c.assign(v, both))
			substitute(bodies[i], v, part)
		}
	}
	whole.Body = slices.Concat(bodies...)
	return slices.Concat(before, ir.Block{whole.stmt()}, joined, rest, after), nil
}

// partial returns what a partial result starts as, and what it gives together with the whole.
func partial(join analysis.Join, whole, part *ir.Var) (first, both ir.Expr) {
	t := whole.Scalar
	pick := func(integer, float opgraph.Opcode) opgraph.Opcode {
		if t.IsFloat() {
			return float
		}
		return integer
	}
	code, neutral := pick(opgraph.Add, opgraph.Fadd), int64(0)
	switch join {
	case analysis.Least:
		return whole, ir.Select(ir.Apply(pick(analysis.BySign(t, opgraph.Slt, opgraph.Ult), opgraph.Flt), part, whole), part, whole)
	case analysis.Greatest:
		return whole, ir.Select(ir.Apply(pick(analysis.BySign(t, opgraph.Slt, opgraph.Ult), opgraph.Flt), whole, part), part, whole)
	case analysis.Product:
		code, neutral = pick(opgraph.Mul, opgraph.Fmul), 1
	case analysis.All:
		code, neutral = opgraph.And, -1
	case analysis.Any:
		code = opgraph.Or
	case analysis.Parity:
		code = opgraph.Xor
	}
	return ir.Number(t, neutral), ir.Apply(code, whole, part)
}
