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

const allIterations = -1

// unroll does as C compilers do with a factor of 0 or 1, or with none where the trips are not constant: nothing.
func (t *transformer) unroll(s ir.Stmt, factor int64) (ir.Block, error) {
	c := asCounted(s)
	if c == nil {
		return unrollWithTests(s, factor)
	}
	trips, constant := c.constantTrips()
	if constant && (factor == allIterations || factor >= trips && factor > 1) {
		t.premise.counts(c, nil)
		straight, err := c.straight(trips)
		// Bounds such as k and k + 4 are out of order if they wrap.
		if _, isPlain := ir.IntValue(c.span()); isPlain && trips > 0 && c.stride() == 1 && c.test == nil {
			t.unconditional = append(ir.Block{c.assign(c.counter, c.start)}, when(c.entered(), straight)...)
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
	whole, rest := t.shortened(s, c).strips(factor)
	whole.body = slices.Concat(c.copies(factor)...)
	return append(ir.Block{whole.stmt()}, rest...), nil
}

// straight returns the iterations of a loop one after another.
func (c *counted) straight(trips int64) (result ir.Block, err error) {
	if err := checkCopies(c.body, trips); err != nil {
		return nil, err
	}
	for i := range trips {
		result = append(result, substitute(duplicate(c.body), c.counter, c.after(c.start, c.number(i)))...)
	}
	return append(result, c.assign(c.counter, c.after(c.start, c.number(trips)))), nil
}

// copies returns the bodies of so many iterations, from the counter's on.
func (c *counted) copies(count int64) []ir.Block {
	bodies := make([]ir.Block, count)
	for i := range count {
		bodies[i] = substitute(duplicate(c.body), c.counter, c.after(c.counter, c.number(i)))
	}
	return bodies
}

// shortened notes that a loop is short, which saves conversions to unsigned, unless that takes a guard where the nest has none yet.
func (t *transformer) shortened(s ir.Stmt, c *counted) *counted {
	low, high := c.ends()
	var short premise
	short.add(func(p *prover) {
		p.require(p.rangeOf(high).minus(p.rangeOf(low)).plus(exactly(c.stride())).meet(interval{0, math.Inf(1)}).fits(c.counter.Scalar))
	})
	g, ok := short.prove(t.region.covering(s), ir.Block{s})
	if !ok || len(g) > 0 && len(t.region.guard) == 0 || !c.counter.Scalar.IsSigned() {
		return c
	}
	t.region.guard = t.region.guard.and(g...)
	c = c.with(c.body)
	c.isShort = true
	return c
}

func (c *counted) checkStrips(length int64) error {
	if c.stride()*length > longestStep {
		return fmt.Errorf("the loop would take steps of more than %d", longestStep)
	}
	return checkCopies(c.body, length)
}

// strips returns a loop, still without a body, that takes a step for each whole strip of iterations, and a loop over those left.
func (c *counted) strips(length int64) (whole *counted, rest ir.Block) {
	whole, left := c.with(nil), c.with(duplicate(c.body))
	whole.step, whole.test, left.test, left.pragmas = c.step*length, nil, nil, nil
	if trips, constant := c.constantTrips(); constant {
		if whole.limit = c.after(c.start, c.number(trips/length*length)); trips%length == 0 {
			return whole, nil
		}
		left.start = whole.limit
		return whole, ir.Block{left.stmt()}
	}
	whole.limit = c.after(c.withRoom(c.limit, length-1), c.number(1-length))
	strip := ir.Number(c.trips().Type(), length)
	left.start = c.past(ir.Apply(opgraph.Mul, ir.Apply(opgraph.Div, c.trips(), strip), strip))
	return whole, ir.Block{left.stmt()}
}

// withRoom keeps a limit so many steps from the end of its type's range, so that going back by these cannot wrap.
func (c *counted) withRoom(limit ir.Expr, steps int64) ir.Expr {
	t, end := limit.Type(), int64(0)
	if t.IsSigned() {
		end = -1 << (t.Bits() - 1)
	}
	if c.step < 0 {
		end = ^end
	}
	if c.step > 0 {
		return ir.Apply(bySign(t, opgraph.Smax, opgraph.Umax), limit, c.number(end+c.step*steps))
	}
	return ir.Apply(bySign(t, opgraph.Smin, opgraph.Umin), limit, c.number(end+c.step*steps))
}

// unrollWithTests keeps the loop's test between the copies.
func unrollWithTests(s ir.Stmt, factor int64) (ir.Block, error) {
	loop, pragmas := loopIn(s)
	if factor <= 1 {
		return ir.Block{s}, nil
	}
	if err := checkCopies(loop.Body, factor); err != nil {
		return nil, err
	}
	unrolled := &ir.Loop{At: loop.At, Label: loop.Label, Cond: loop.Cond, Body: iteration(loop)}
	for range factor - 1 {
		unrolled.Body = slices.Concat(unrolled.Body, when(ir.Not(loop.Cond), ir.Block{&ir.Break{At: loop.At, Label: loop.Label}}), iteration(loop))
	}
	return ir.Block{wrap(unrolled, pragmas)}, nil
}

// split unrolls a loop, and gives each copy its own partial result of every reduction.
func (t *transformer) split(s ir.Stmt, parts int64) (ir.Block, error) {
	c, before, after := asCounted(s).withCellsInVariables()
	joins := analysis.Reductions(c.body, t.FastMath).Vars
	switch {
	case len(joins) > 0:
	case len(analysis.Reductions(c.body, true).Vars) > 0:
		return nil, diag.Errorf(diag.Pos{}, "partial results would change how floating-point values round").WithHint("--fast-math allows that")
	default:
		return nil, errors.New("the loop has no reduction into a variable or into one element")
	}
	if err := c.checkStrips(parts); err != nil {
		return nil, err
	}
	t.premise.counts(c, nil)
	whole, rest := t.shortened(s, c).strips(parts)
	bodies := c.copies(parts)
	var joined ir.Block
	for _, v := range c.body.Assigned() {
		for i := 1; i < len(bodies) && joins[v] != 0; i++ {
			part := twin(v)
			first, both := partial(joins[v], v, part)
			before, joined = append(before, c.assign(part, first)), append(joined, c.assign(v, both))
			substitute(bodies[i], v, part)
		}
	}
	whole.body = slices.Concat(bodies...)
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
		return whole, ir.Select(ir.Apply(pick(bySign(t, opgraph.Slt, opgraph.Ult), opgraph.Flt), part, whole), part, whole)
	case analysis.Greatest:
		return whole, ir.Select(ir.Apply(pick(bySign(t, opgraph.Slt, opgraph.Ult), opgraph.Flt), whole, part), part, whole)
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
