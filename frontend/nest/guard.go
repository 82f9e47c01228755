// This file finds the ranges of parameters in which a transformation's claims hold, and puts the transformed loops under a test
// of them, with the loops as written behind it. One test before the outermost loop serves all pragmas of a nest, where it can.

package nest

import (
	"math"
	"slices"
	"sort"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// guard is the values to test, in order: one may fault unless those before it pass.
type guard []limited

func (g guard) and(others ...limited) guard {
	for _, l := range others {
		if i := slices.IndexFunc(g, func(own limited) bool { return ir.Equal(own.value, l.value) }); i >= 0 {
			g[i].interval = interval{max(g[i].low, l.low), min(g[i].high, l.high)}
		} else if l.interval != valuesOf(l.value.Type()) {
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
		all, atMost := valuesOf(t), bySign(t, opgraph.Sle, opgraph.Ule)
		if l.low > all.low {
			test = both(test, ir.Apply(atMost, ir.Number(t, int64(l.low)), l.value))
		}
		if l.high < all.high {
			test = both(test, ir.Apply(atMost, l.value, ir.Number(t, int64(l.high))))
		}
	}
	if test == nil {
		return fast
	}
	written = withoutPragmas(written)
	ir.MarkFallback(written)
	return ir.Block{&ir.If{At: ir.At{Pos: written[0].Position()}, Cond: test, Then: fast, Else: written}}
}

// withoutPragmas returns wrapped loops as they were written, less the pragmas that are ours.
func withoutPragmas(b ir.Block) ir.Block {
	return unwrapLoops(b).Rewrite(func(s ir.Stmt) ir.Block {
		if pragma, ok := s.(*ir.Pragma); ok && isOurs(pragma) {
			return nil
		}
		return ir.Block{s}
	})
}

// prove returns a guard under which the premise holds for some loops. It would stand before code, which ends with them.
func (p *premise) prove(code, loops ir.Block) (guard, bool) {
	claims, _ := surroundings(code, loops)
	claims = append(claims, p.claims...)
	prover := &prover{premise: p, changes: effectsOf(code), isFirst: code[0] == loops[0]}
	holdsFor := func(usual interval) bool {
		prover.usual, prover.parameters = usual, nil
		return prover.run(claims)
	}
	if holdsFor(everything) {
		return guard{}.and(prover.tests...), true
	}
	for _, lowest := range []float64{-1, 0} {
		const mostBits = 61
		ranged := func(bits int) interval { return interval{lowest * math.Ldexp(1, bits), math.Ldexp(1, bits)} }
		if bits := sort.Search(mostBits+1, func(bits int) bool { return !holdsFor(ranged(bits)) }) - 1; bits >= 0 && holdsFor(ranged(bits)) {
			prover.loosen(claims)
			return guard{}.and(prover.parameters...).and(prover.tests...), true
		}
	}
	return nil, false
}

// loosen drops each end of a parameter's range that the claims can do without. The last parameters are the dearest to compute.
func (p *prover) loosen(claims []claim) {
	p.usual = everything
	for i, l := range slices.Backward(p.parameters) {
		all := valuesOf(l.value.Type())
		for _, wider := range []interval{all, {all.low, l.high}, {l.low, all.high}} {
			p.parameters[i].interval = wider
			if p.run(claims) {
				break
			}
			p.parameters[i].interval = l.interval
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
	r := &region{site: s, rest: len(*s.block) - s.index - 1, written: duplicate((*s.block)[s.index:])}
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
		s.replace(count, g.around(transformed, duplicate(loops)))
	} else if t.unconditional != nil {
		s.replace(count, t.unconditional)
	}
}
