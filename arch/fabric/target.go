// This file describes the ports at which routes end.

package fabric

import (
	"slices"

	"cgramap/arch"
)

// Unreachable is the delay or cost from a node that has no path to the target.
const Unreachable = 1 << 13

// Target is where a route ends: the inputs of a port. A unit's ports share one if their inputs are the same.
type Target struct {
	Inputs      []Node
	TakesValues bool // not all of its inputs are constants
	// Constants lists the nearest constants that reach the port without passing through a unit.
	Constants []Arc
	// OwnConstant is true if the port's only constant is one that no other unit can read. It needs no route.
	OwnConstant bool
	// Lookahead is the router's estimate for each Node, once the fabric has tables.
	Lookahead []Remaining
}

// Remaining is the least delay and the least cost of a route from a node to a target. Cost leaves out WaitCost for
// each cycle of the route, so one that has n cycles left costs about Cost + n*WaitCost.
type Remaining struct{ Delay, Cost int16 }

// endsRoutes is true too of a port that reads only a constant, if other units read that as well.
func (t *Target) endsRoutes() bool { return t.TakesValues || len(t.Constants) > 0 && !t.OwnConstant }

func (f *Fabric) target(site *Site, mux arch.ResourceID) *Target {
	var inputs []Node
	for _, input := range f.Machine.Resources[mux].Inputs {
		if n := f.NodeOf[input]; n != Absent {
			inputs = append(inputs, n)
		}
	}
	for _, other := range site.Ports {
		if other != nil && slices.Equal(other.Inputs, inputs) {
			return other
		}
	}
	t := &Target{Inputs: inputs, Constants: f.nearestConstants(mux)}
	t.OwnConstant = len(t.Constants) == 1 && len(ownConstants(f.Machine, &f.Machine.Units[site.Unit], mux)) == 1
	t.TakesValues = slices.ContainsFunc(inputs, func(n Node) bool { return !f.IsConstant(n) })
	return t
}

func (f *Fabric) nearestConstants(mux arch.ResourceID) []Arc {
	const enough, farthest = 6, 160
	type reached struct {
		id    arch.ResourceID
		delay int32
	}
	resources := f.Machine.Resources
	var found []Arc
	queue := []reached{{mux, 0}}
	for i := 0; i < len(queue) && len(found) < enough && (i == 0 || f.constantsTravel); i++ {
		at := queue[i]
		if resources[at.id].Kind == arch.Register {
			at.delay++
		}
		for _, input := range resources[at.id].Inputs {
			switch n := f.NodeOf[input]; {
			case n == Absent || slices.ContainsFunc(queue, func(r reached) bool { return r.id == input }):
			case resources[input].Kind == arch.Constant:
				found = append(found, Arc{n, at.delay})
				fallthrough
			case len(queue) < farthest:
				queue = append(queue, reached{input, at.delay})
			}
		}
	}
	return found
}
