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
	// In a block of a routine, values also come from the homes of variables, and go there.
	Reads  []Read
	Writes []Write
	// IsStraight marks a block that runs once. Its II is its length, and it has no bounds.
	IsStraight bool
	Tried      []Trial // the IIs below this one at which the search failed
	Stopped    bool    // the context ended the search, which might have gone on to a lower II
	Proof      *Proof  // nil, unless a solver took part
	// OneCounter says that Graph is the form that [Options.OneCounter] gives.
	OneCounter bool

	bounds   schedule.Bounds
	ownBound schedule.Bound // of Problem, which may be confined to a part of the machine
	solution *route.Solution
	rivals   []*Mapping // others that are about as fast, and may leave the variables in better homes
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

// Read is the way of a variable from its home to an operand. In a straight block the path starts in cycle 0.
// A loop does not change the home, which the operand's mux reads directly.
type Read struct {
	Variable opgraph.VariableID
	Kind     ReadKind
	Route    // From is unused
}

// ReadKind says what an operand takes from a variable.
type ReadKind uint8

// The kinds.
const (
	ReadsValue   ReadKind = iota
	ReadsInitial          // the value for the first iterations
	// Preloaded is an initial value that waits in the register from which the operand comes anyway.
	// The loop overwrites it when the producer runs for the first time.
	Preloaded
)

// Write is the way of a value to a home of a variable. One to a register of the controller is only its first step.
type Write struct {
	schedule.Write
	Path []Step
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
			port, path := schedule.Port(i, s.Swapped[id]), s.Paths[id][i]
			if operand.Source == schedule.Unused || operand.Source == schedule.FromVariable && path == nil { // a loop's variables get homes later
				continue
			}
			if path == nil {
				path = []route.State{{Node: site.Ports[port].Constants[0].Node, Time: s.Time[id]}}
			}
			steps := m.stepsOf(f, path)
			steps = append(steps, Step{fabric.PortMux(&m.Machine.Units[site.Unit], port), steps[len(steps)-1].Cycle})
			switch operand.Source {
			case schedule.FromConstant:
				m.Constants = append(m.Constants, Route{To: op.Node, Operand: i, Path: steps})
			case schedule.FromVariable:
				v, _ := j.VariableOf(operand.Constant.Immediate)
				m.Reads = append(m.Reads, Read{v, ReadsValue, Route{To: op.Node, Operand: i, Path: steps}})
			default:
				m.Routes = append(m.Routes, Route{From: j.Ops[j.Edges[operand.Edge].From].Node, To: op.Node, Operand: i, Path: steps})
			}
		}
	}
	return m
}

// resultOf returns where and when an operation's value appears.
func (m *Mapping) resultOf(op schedule.OpID) Step {
	placed := m.Placement[op]
	unit := &m.Machine.Units[placed.Unit]
	return Step{unit.Result, placed.Cycle + int(unit.Timing(placed.Function).Delay)}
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
