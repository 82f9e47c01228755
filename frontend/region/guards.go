// This file keeps a block's loads within their objects, where the memory is the caller's own.

package region

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mayStray reports whether an address in shared memory could lie outside its array's declared extent.
func (x *terms) mayStray(a *ir.Array, address *term) bool {
	if !x.Shares(a) {
		return false
	}
	var size int64
	if !a.IsOpen() {
		size, _ = ir.IntValue(a.Stride(-1))
	}
	return !x.ranges.Of(address.expr).Within(analysis.Between(0, float64(size-1)))
}

// guardBy lets an access run only if all tests, each of which is 0 or 1, are true.
func (x *terms) guardBy(a *access, tests []*term) {
	a.guards = tests
	for _, test := range tests {
		if a.guard != nil {
			test = x.apply(opgraph.And, word, a.guard, test)
		}
		a.guard = test
	}
}

// selectLazily evaluates each side of a select under its condition, which guards the loads there.
func (x *terms) selectLazily(e *ir.Op, s *summary) *term {
	cond, assumed := x.evaluate(e.Args[0], s), s.assumed
	zero := x.evaluate(ir.Number(cond.expr.Type(), 0), s)
	side := func(test opgraph.Opcode, e ir.Expr) *term {
		s.assumed = append(slices.Clip(assumed), x.apply(test, opgraph.Form{Type: cond.expr.Type()}, cond, zero))
		return x.evaluate(e, s)
	}
	then, otherwise := side(opgraph.Ne, e.Args[1]), side(opgraph.Eq, e.Args[2])
	s.assumed = assumed
	return x.apply(opgraph.Select, e.Form, cond, then, otherwise)
}

// dropNeedlessGuards frees each load of an element that the block touches anyway.
func (s *summary) dropNeedlessGuards() {
	for _, a := range s.accesses {
		if !a.isStore && a.guard != nil && slices.ContainsFunc(s.accesses, func(other *access) bool { return other.guard == nil && other.isAt(a) }) {
			a.guards, a.guard = nil, nil
		}
	}
}

// prefersBranch reports whether a block should run only where the kernel runs it. Shared memory has no predicates,
// so a guard would be a select on the address and an access that is wasted, which cost more than a branch.
func (f *flow) prefersBranch(b *block) bool {
	return f.SharesMemory && slices.ContainsFunc(f.summaryOf(b).accesses, func(a *access) bool { return a.isStore || a.mayStray })
}
