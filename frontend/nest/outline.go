// This file describes a block's loops, for a caller that chooses their transformations.

package nest

import (
	"slices"

	"cgramap/frontend/ir"
)

// Loop is what a choice of pragmas needs to know about a loop.
type Loop struct {
	Source    *ir.Loop
	Counter   string    // empty unless the loop is a counted one
	Bounds    []ir.Expr // its start and its limit
	Trips     int64     // or Unknown
	MostTrips int64     // Trips, or a bound on them for a short loop that may end early
	Stages    int       // the trips of a loop that is not counted, if constants decide them; else 0
	Parent    int       // an index into the outline, or Unknown
	Children  int       // the loops directly inside it
	Alone     bool      // it is its parent's only statement
	Followed  bool      // another loop follows in its block
}

// Unknown stands for a number of trips that is not constant, and for the parent of an outermost loop.
const Unknown = -1

// Outline lists the loops of a block in the order in which on() counts them.
func Outline(b ir.Block) (loops []Loop) {
	sources := outsideFallbacks(b)
	var visit func(b ir.Block, parent int, isBody bool)
	visit = func(b ir.Block, parent int, isBody bool) {
		for i, s := range b {
			if ir.IsFallback(s) {
				continue
			}
			if !isLoop(s) {
				for _, inner := range ir.Blocks(s) {
					visit(*inner, parent, false)
				}
				continue
			}
			found := Loop{Source: sources[len(loops)], Trips: Unknown, Parent: parent, Alone: isBody && len(b) == 1, Followed: slices.ContainsFunc(b[i+1:], isLoop)}
			if c := asCounted(s); c != nil {
				found.Counter, found.Bounds = c.Counter.Name, []ir.Expr{c.Start, c.Limit}
				if trips, constant := c.constantTrips(); constant {
					found.Trips = trips
				}
			}
			if found.MostTrips = found.Trips; found.Counter == "" {
				found.MostTrips, found.Stages = mostTrips(s.(*ir.Loop), b[:i]), len(stagesOf(s.(*ir.Loop), b[:i]))
			}
			if parent != Unknown {
				loops[parent].Children++
			}
			loops = append(loops, found)
			self := len(loops) - 1
			for k, inner := range ir.Blocks(s) {
				visit(*inner, self, k == 0)
			}
		}
	}
	visit(gatherLoops(b.Clone()), Unknown, false)
	return loops
}

func outsideFallbacks(b ir.Block) (loops []*ir.Loop) {
	for _, s := range b {
		if ir.IsFallback(s) {
			continue
		}
		if loop, ok := s.(*ir.Loop); ok {
			loops = append(loops, loop)
		}
		for _, inner := range ir.Blocks(s) {
			loops = append(loops, outsideFallbacks(*inner)...)
		}
	}
	return loops
}
