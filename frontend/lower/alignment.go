// This file finds whether an address starts a packed word. Every array does in the array's memory, so only subscripts matter.

package lower

import (
	"math/bits"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostZeros is all that the most lanes ask for.
const mostZeros = 2

// lowZeros says how many of each variable's low bits are always 0, up to mostZeros.
type lowZeros map[*ir.Var]int

// findLowZeros takes each variable to have all of them, and drops what an assignment does not keep, until nothing changes.
func findLowZeros(f *ir.Func) lowZeros {
	zeros := lowZeros{}
	for _, v := range f.Body.Assigned() {
		if !slices.ContainsFunc(f.Params, func(p ir.Param) bool { return p.Var == v }) {
			zeros[v] = mostZeros
		}
	}
	for changed := true; changed; {
		changed = false
		for s := range f.Body.All() {
			kept := 0
			if assign, ok := s.(*ir.Assign); ok {
				kept = zeros.of(assign.Value, deepest)
			}
			for _, target := range ir.Targets(s) {
				if kept < zeros[*target] {
					zeros[*target], changed = kept, true
				}
			}
		}
	}
	return zeros
}

// deepest bounds the search through an expression, whose parts may be shared many times over.
const deepest = 8

func (zeros lowZeros) of(e ir.Expr, depth int) int {
	switch e := e.(type) {
	case *ir.Const:
		return min(bits.TrailingZeros64(uint64(e.Word)), mostZeros)
	case *ir.Var:
		return zeros[e]
	case *value:
		return zeros[e.variable]
	case *ir.Op:
		arg := func(i int) int { return zeros.of(e.Args[i], depth-1) }
		switch code := e.Code; {
		case depth == 0:
		case code == opgraph.Cast:
			return arg(0)
		case code == opgraph.Add, code == opgraph.Sub:
			return min(arg(0), arg(1))
		case code == opgraph.Select:
			return min(arg(1), arg(2))
		case code == opgraph.And:
			return max(arg(0), arg(1))
		case code == opgraph.Mul:
			return min(arg(0)+arg(1), mostZeros)
		case code == opgraph.Shl:
			count, _ := ir.IntValue(e.Args[1])
			return min(arg(0)+int(e.Form.Type.ShiftCount(opgraph.Word(count))), mostZeros)
		}
	}
	return 0
}

// alignment is what a packer may take to be aligned.
type alignment struct {
	zeros   lowZeros
	mayTest bool     // the loop runs only if tests before it succeed
	tests   []*value // those that the packed words rely on
}

// testsFor returns the invariant tests under which a word's address is aligned in every iteration.
func (p *packer) testsFor(w packedWord) (tests []*value, ok bool) {
	lanes := int64(w.array.Scalar.Lanes())
	doubtful := w.address.Only(func(t term) bool {
		if t.Atom.value != nil {
			t.Coefficient <<= p.zeros.of(t.Atom.value.expr, deepest)
		}
		return t.Coefficient%lanes != 0
	})
	for _, part := range []sum{doubtful.Without(varies), strideOf(doubtful)} {
		if test := p.apply(opgraph.Eq, p.apply(opgraph.And, p.total(p.int(0), part), p.int(lanes-1)), p.int(0)); test.equals(0) {
			return nil, false
		} else if !test.equals(1) {
			tests = append(tests, test)
		}
	}
	return tests, !doubtful.Has(isData) && (p.mayTest || tests == nil)
}

// ifAligned puts a packed loop's launch under its tests.
func (p *packer) ifAligned(launch ir.Block) ir.Block {
	all, h := p.int(1), &hostCode{at: p.loop.At, computed: map[*value]ir.Expr{}}
	for _, test := range p.tests {
		all = p.apply(opgraph.And, all, test)
	}
	aligned := h.expr(all)
	return append(h.take(), &ir.If{At: p.loop.At, Cond: aligned, Then: launch, IsEntry: true})
}
