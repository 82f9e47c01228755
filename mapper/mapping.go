// Package mapper schedules, places and routes a graph on a machine, and checks the result.
// It ends at a [Mapping], which a back end turns into a configuration.
package mapper

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Mapping says where and when each operation of a loop runs, and how each value travels.
type Mapping struct {
	// Graph is the graph as legalised for the machine. A node that has no place is an
	// immediate, or another operation does its work.
	Graph     *opgraph.Graph
	Problem   *schedule.Problem // its operations are those of Placement, in order
	Machine   *arch.Machine
	II        int
	Placement []Placed
	Routes    []Route // one for each data edge between placed nodes
	Constants []Route // one for each immediate operand, from one of the machine's constants; From is unused
	Copies    []Copy  // one for each cycle in which a route passes through a unit
	Tried     []Trial // the IIs below this one at which the search failed
	Stopped   bool    // the context ended the search, which might have gone on to a lower II
	Proof     *Proof  // nil, unless a solver took part
	// OneCounter says that Graph is the form that [Options.OneCounter] gives.
	OneCounter bool

	bounds   schedule.Bounds
	solution *route.Solution
}

// Placed is an operation in its place.
type Placed struct {
	Node     opgraph.NodeID
	Function arch.Function
	Unit     arch.UnitID
	Cycle    int // from the start of an iteration; its context is Cycle % II
}

// Route lists every resource that a value passes, from its producer's result to a mux of its reader's unit.
type Route struct {
	From, To opgraph.NodeID
	Operand  int
	Path     []Step
}

// Step is a resource in a cycle, on the producer's clock.
type Step struct {
	Resource arch.ResourceID
	Cycle    int
}

// Copy is a cycle in which a unit passes on the word at one of its first two ports.
type Copy struct {
	Unit     arch.UnitID
	Cycle    int
	Port     int
	Function arch.Function
	// A unit without mov combines the word with a constant that holds 0, at the other port. With mov it is arch.NoResource.
	Zero arch.ResourceID
}

// newMapping puts a legal solution into the machine's terms.
func newMapping(j *job.Job, s *route.Solution) *Mapping {
	f := j.Fabric
	m := &Mapping{Graph: j.Graph, Machine: j.Machine, II: int(s.II), Problem: j.Problem, solution: s}
	for id, op := range j.Ops {
		site, cycle := &f.Sites[s.Site[id]], int(s.Time[id])
		m.Placement = append(m.Placement, Placed{Node: op.Node, Function: op.Function, Unit: site.Unit, Cycle: cycle})
		for i, operand := range op.Operands {
			if operand.Source == schedule.Unused {
				continue
			}
			port, path := schedule.Port(i, s.Swapped[id]), s.Paths[id][i]
			if path == nil {
				path = []route.State{{Node: site.Ports[port].Constants[0].Node, Time: s.Time[id]}}
			}
			steps := m.stepsOf(f, path)
			steps = append(steps, Step{fabric.PortMux(&m.Machine.Units[site.Unit], port), steps[len(steps)-1].Cycle})
			if operand.Source == schedule.FromConstant {
				m.Constants = append(m.Constants, Route{To: op.Node, Operand: i, Path: steps})
			} else {
				m.Routes = append(m.Routes, Route{From: j.Ops[j.Edges[operand.Edge].From].Node, To: op.Node, Operand: i, Path: steps})
			}
		}
	}
	return m
}

// stepsOf translates a path in the fabric, which leaves out the muxes of units. Where the path passes
// through a unit, it adds that mux to the steps, and the copy to m.
func (m *Mapping) stepsOf(f *fabric.Fabric, path []route.State) []Step {
	steps := make([]Step, 0, len(path)+1)
	for i, at := range path {
		info := &f.Nodes[at.Node]
		if i > 0 && info.Site != fabric.Absent && f.Sites[info.Site].Issue == at.Node {
			site := &f.Sites[info.Site]
			c := site.Copies[slices.IndexFunc(site.Copies, func(c fabric.Copy) bool { return slices.Contains(site.Ports[c.Port].Inputs, path[i-1].Node) })]
			copied := Copy{Unit: site.Unit, Cycle: int(path[i-1].Time), Port: c.Port, Function: c.Function, Zero: c.Zero}
			if !slices.Contains(m.Copies, copied) {
				m.Copies = append(m.Copies, copied)
			}
			steps = append(steps, Step{f.Machine.Units[site.Unit].Operands[c.Port], copied.Cycle})
		}
		if info.Resource != arch.NoResource {
			steps = append(steps, Step{info.Resource, int(at.Time)})
		}
	}
	return steps
}
