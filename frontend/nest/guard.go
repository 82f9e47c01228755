// This file finds the ranges of parameters in which a transformation's claims hold, and puts the transformed loops under a test
// of them, with the loops as written behind it. One test before the outermost loop serves all pragmas of a nest, where it can.

package nest

import (
	"math"
	"slices"
	"sort"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// guard is the values to test, in order: one may fault unless those before it pass.
type guard []limited

func (g guard) and(others ...limited) guard {
	for _, l := range others {
		if i := slices.IndexFunc(g, func(own limited) bool { return ir.Equal(own.value, l.value) }); i >= 0 {
			g[i].Interval = analysis.Interval{Low: max(g[i].Low, l.Low), High: min(g[i].High, l.High)}
		} else if l.Interval != analysis.ValuesOf(l.value.Type()) {
			g = append(g, l)
		}
	}
	return g
}

// around returns fast under the guard. It takes written for its own.
func (g guard) around(fast, written ir.Block) ir.Block {
	var test ir.Expr
	for _, l := range g {
		t := l.value.Type()
		all, atMost := analysis.ValuesOf(t), analysis.BySign(t, opgraph.Sle, opgraph.Ule)
		if l.Low > all.Low {
			test = both(test, ir.Apply(atMost, ir.Number(t, int64(l.Low)), l.value))
		}
		if l.High < all.High {
			test = both(test, ir.Apply(atMost, l.value, ir.Number(t, int64(l.High))))
		}
	}
	if test == nil {
		return fast
	}
	written = ir.ExpandLoops(written).Rewrite(withoutRequest)
	ir.MarkFallback(written)
	return ir.Block{&ir.If{At: ir.At{Pos: written[0].Position()}, Cond: test, Then: fast, Else: written}}
}

func withoutRequest(s ir.Stmt) ir.Block {
	if isRequest(s) {
		return nil
	}
	return ir.Block{s}
}

// prove returns a guard under which the premise holds for some loops. It would stand before code, which ends with them.
func (p *premise) prove(code, loops ir.Block) (guard, bool) {
	claims, _ := surroundings(code, loops)
	claims = append(claims, p.claims...)
	prover := &prover{premise: p, changes: analysis.EffectsOf(code), isFirst: code[0] == loops[0]}
	holdsFor := func(usual analysis.Interval) bool {
		prover.usual, prover.parameters = usual, nil
		return prover.run(claims)
	}
	if holdsFor(analysis.Everything) {
		return guard{}.and(prover.tests...), true
	}
	for _, lowest := range []float64{-1, 0} {
		const mostBits = 61
		ranged := func(bits int) analysis.Interval {
			return analysis.Interval{Low: lowest * math.Ldexp(1, bits), High: math.Ldexp(1, bits)}
		}
		if bits := sort.Search(mostBits+1, func(bits int) bool { return !holdsFor(ranged(bits)) }) - 1; bits >= 0 && holdsFor(ranged(bits)) {
			prover.loosen(claims)
			return guard{}.and(prover.parameters...).and(prover.tests...), true
		}
	}
	return nil, false
}

// loosen drops each end of a parameter's range that the claims can do without. The last parameters are the dearest to compute.
func (p *prover) loosen(claims []claim) {
	p.usual = analysis.Everything
	for i, l := range slices.Backward(p.parameters) {
		all := analysis.ValuesOf(l.value.Type())
		for _, wider := range []analysis.Interval{all, {Low: all.Low, High: l.High}, {Low: l.Low, High: all.High}} {
			p.parameters[i].Interval = wider
			if p.run(claims) {
				break
			}
			p.parameters[i].Interval = l.Interval
		}
	}
	p.run(claims)
}

// region is an outermost loop with pragmas on or in it, and the statements after it that these reach.
type region struct {
	site
	rest    int      // statements of the block that follow the region
	written ir.Block // a copy of the block from the region on
	guard   guard
}

// covering extends the region to a statement, and returns its code as far as that.
func (r *region) covering(s ir.Stmt) ir.Block {
	code := (*r.block)[r.index:]
	end := 1 + slices.IndexFunc(code, func(outer ir.Stmt) bool { return slices.Contains(slices.Collect(ir.Block{outer}.All()), s) })
	r.rest = min(r.rest, len(code)-end)
	return code[:end]
}

// walkRegion applies the pragmas on and in the loop at s. It returns the index of the statement after those that it has dealt with.
func (t *transformer) walkRegion(s site) (int, error) {
	r := &region{site: s, rest: len(*s.block) - s.index - 1, written: (*s.block)[s.index:].Duplicate()}
	t.region = r
	defer func() { t.region = nil }()
	for i := s.index; i < len(*s.block)-r.rest; {
		var err error
		i, err = t.visit(site{s.block, i})
		if err != nil {
			return 0, err
		}
	}
	if fast := slices.Clone((*s.block)[s.index : len(*s.block)-r.rest]); !t.Unguarded {
		s.replace(len(fast), r.guard.around(fast, r.written[:len(r.written)-r.rest]))
	}
	return len(*s.block) - r.rest, nil
}

// commit puts transformed code in the place of so many loops, under a guard if its premise needs one. Where no
// guard would do, as for constant bounds at the very end of their type, the loops stay as they are.
func (t *transformer) commit(s site, count int, transformed ir.Block) {
	loops := (*s.block)[s.index : s.index+count]
	if g, ok := t.premise.prove(t.region.covering(loops[count-1]), loops); ok {
		t.region.guard = t.region.guard.and(g...)
		s.replace(count, transformed)
		return
	}
	// A fallback in the place of a loop that is gone would keep the loop around it from being an innermost one.
	if g, ok := t.premise.prove(loops, loops); ok && (hasLoop(transformed) || t.unconditional == nil) {
		s.replace(count, g.around(transformed, loops.Duplicate()))
	} else if t.unconditional != nil {
		s.replace(count, t.unconditional)
	}
}
