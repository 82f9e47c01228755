// This file applies a loop's promises to its order edges, and marks the edges that one could remove.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
)

// isPromised reports whether the loop has a promise about an array.
func (f *frame) isPromised(a *ir.Array) bool {
	return slices.ContainsFunc(f.loop.Promises, func(p *ir.Promise) bool { return p.Covers(a) })
}

// promisedDistance returns the fewest iterations from a to b that the promises leave possible, and whether that goes for
// one iteration too. An access may stand for several of the source, so a promise counts only as far as it does for all of those.
func (x *memory) promisedDistance(a, b *access) (distance int, evenWithinOne bool) {
	if !x.frame.isPromised(a.array) || x.mayRace(a) || x.mayRace(b) {
		return 0, false
	}
	distance, evenWithinOne = ir.Never, true
	for _, from := range a.sites {
		for _, to := range b.sites {
			farthest, isUnrolled := 0, false
			for _, p := range x.frame.loop.Promises {
				if d := p.LeastDistance(from, to); p.Covers(a.array) && d > farthest {
					farthest, isUnrolled = d, p.IsUnrolled
				}
			}
			distance, evenWithinOne = min(distance, farthest), evenWithinOne && isUnrolled
		}
	}
	return distance, evenWithinOne
}

// mayRace reports whether a load from shared memory also runs in iterations in which the source has none. No promise speaks of those.
func (x *memory) mayRace(a *access) bool {
	return x.frame.SharesMemory && !a.isStore && !x.covers(a.uses, x.guardOf(a.location, a.guard))
}

// isDoubtful reports whether a promise could remove an order edge that may be false: one whose accesses are no fixed number of iterations apart.
func (b *body) isDoubtful(o order) bool {
	if o.distance == 0 || slices.Index(b.memory.accesses, o.from) < slices.Index(b.memory.accesses, o.to) || b.isPromised(o.from.array) {
		return false
	}
	return o.from.address.Has(isData) || !o.from.earlier(o.distance).same(o.to.location)
}
