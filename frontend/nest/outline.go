package nest

import (
	"slices"

	"cgramap/frontend/ir"
)

// Loop is what a choice of pragmas needs to know about a loop.
type Loop struct {
	Source   *ir.Loop
	Counter  string    // empty unless the loop is a counted one
	Bounds   []ir.Expr // its start and its limit
	Trips    int64     // or Unknown
	Parent   int       // an index into the outline, or Unknown
	Children int       // the loops directly inside it
	Alone    bool      // it is its parent's only statement
	Followed bool      // another loop follows in its block
}

// Unknown stands for a number of trips that is not constant, and for the parent of an outermost loop.
const Unknown = -1

// Outline lists the loops of a block in the order in which on() counts them.
func Outline(b ir.Block) (loops []Loop) {
	sources := outsideFallbacks(b)
	var visit func(b ir.Block, parent int, isBody bool)
	visit = func(b ir.Block, parent int, isBody bool) {
		for i, s := range b {
			loop, _ := loopIn(s)
			if loop == nil {
				for _, inner := range ir.Blocks(s) {
					visit(*inner, parent, false)
				}
				continue
			}
			found := Loop{Source: sources[len(loops)], Trips: Unknown, Parent: parent, Alone: isBody && len(b) == 1, Followed: slices.ContainsFunc(b[i+1:], isLoop)}
			if c := asCounted(s); c != nil {
				found.Counter, found.Bounds = c.counter.Name, []ir.Expr{c.start, c.limit}
				if trips, constant := c.constantTrips(); constant {
					found.Trips = trips
				}
			}
			if parent != Unknown {
				loops[parent].Children++
			}
			loops = append(loops, found)
			self := len(loops) - 1
			visit(loop.Body, self, true)
			visit(loop.Next, self, false)
		}
	}
	visit(wrapLoops(b.Clone()), Unknown, false)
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

// HasPragmas reports whether b holds a pragma that Transform would apply.
func HasPragmas(b ir.Block) bool { return firstOfOurs(b) != nil }

// Joins returns how many loops a pragma takes besides the one below it.
func Joins(p *ir.Pragma) int {
	if joinsLoops(p) {
		return 1
	}
	return 0
}
