// This file states a mapping problem: operations that a machine has, the units that can
// run each, and the edges between them. Bounds, search and checker all start from it.

package schedule

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
)

// OpID is an index into Problem.Ops.
type OpID int32

// EdgeID is an index into Problem.Edges.
type EdgeID int32

// ClassID is an index into Problem.Classes.
type ClassID int32

// Problem is one loop for one machine.
type Problem struct {
	Machine *arch.Machine
	Graph   *opgraph.Graph
	Ops     []Op // in an order that respects the edges of distance 0
	Edges   []Edge
	Classes []Class

	// In a block of a routine, Reads has the live-ins that are variables, and Writes the values that go to variables.
	Reads  map[string]opgraph.VariableID
	Writes []Write

	Deadline  int32      // if positive, the annealer starts all operations of an iteration within so many cycles
	Conflicts *Conflicts // nil, unless accesses can conflict in the memory banks

	Expanded string // for messages: which operation of the source has become very many, if any
}

// Write gives a variable the result of Op or, if that is NoOp, the value that the variable From had before the block.
type Write struct {
	Variable opgraph.VariableID
	Op       OpID
	From     opgraph.VariableID
}

// NoOp stands where there is no operation.
const NoOp OpID = -1

// VariableOf returns the variable that an immediate stands for, if it does.
func (p *Problem) VariableOf(m opgraph.Immediate) (opgraph.VariableID, bool) {
	v, is := p.Reads[m.LiveIn]
	return v, is
}

// Op is what takes one slot of a unit. It computes the value of Node.
type Op struct {
	Node      opgraph.NodeID
	Function  arch.Function
	FusedType opgraph.Type // in which a fused function runs
	Class     ClassID
	Operands  [fabric.NumPorts]Operand
	Commutes  bool       // its first two operands may change ports
	Steered   bool       // a store whose address is -1 when its predicate is false
	Generator *Generator // of an access that reads no address
	In, Out   []EdgeID
	Lead      int32 // the cycles that its constants take to reach it
	Pinned    bool  // it must start in Cycle
	Cycle     int32
}

// Form returns the types that op's configuration holds. g is the graph of its node.
func (op *Op) Form(m *arch.Machine, g *opgraph.Graph) opgraph.Form {
	if m.FusedOf(op.Function) != nil {
		return opgraph.Form{Type: op.FusedType}
	}
	return g.Nodes[op.Node].Form
}

// Generator gives the address Start + iteration*Stride.
type Generator struct{ Start, Stride opgraph.Immediate }

// Source says where an operand comes from.
type Source uint8

// The sources.
const (
	Unused Source = iota
	FromOp
	FromConstant
	FromVariable // the one that Constant names. In a loop it needs no route, but a register at the port.
)

// Operand is what arrives at a port. It is Init in the first InitCount iterations.
type Operand struct {
	Source    Source
	Edge      EdgeID
	Constant  Constant
	Init      opgraph.Immediate
	InitCount int
}

// Constant is an immediate. A live-in is wrapped to Type; a literal already has been.
type Constant struct {
	opgraph.Immediate
	Type opgraph.Type
}

// Edge makes To, Distance iterations later, start at least Latency cycles after From.
type Edge struct {
	From, To OpID
	Distance int32
	Latency  int32 // the least on any units
	Operand  int   // of To, or Ordering
}

// Ordering is the Operand of an edge that carries no value.
const Ordering = -1

// OrderLatency separates the ends of an order edge.
const OrderLatency = 1

// Carries reports whether e needs a route.
func (e *Edge) Carries() bool { return e.Operand != Ordering }

// Class is a set of operations that run on the same units, with the same timing.
type Class struct {
	Units   []arch.UnitID
	Timings []arch.Timing // by UnitID; zero for the other units
	Ops     []OpID
}

// Node returns the node of the graph that an operation computes.
func (p *Problem) Node(op OpID) *opgraph.Node { return &p.Graph.Nodes[p.Ops[op].Node] }

// Timing returns how a unit runs an operation. Busy is 0 if it cannot.
func (p *Problem) Timing(op OpID, unit arch.UnitID) arch.Timing {
	return p.Classes[p.Ops[op].Class].Timings[unit]
}

// HasPinnedCycles reports whether times are absolute. Otherwise a schedule may be shifted as a whole.
func (p *Problem) HasPinnedCycles() bool {
	return slices.ContainsFunc(p.Ops, func(op Op) bool { return op.Pinned })
}

// Confine leaves an operation only the units in one tile. It reports false, and changes nothing, if there are none.
func (p *Problem) Confine(op OpID, tile arch.Tile) bool {
	old := p.Classes[p.Ops[op].Class]
	confined := Class{Timings: make([]arch.Timing, len(old.Timings))}
	for _, unit := range old.Units {
		if p.Machine.Units[unit].Tile == tile {
			confined.Units, confined.Timings[unit] = append(confined.Units, unit), old.Timings[unit]
		}
	}
	if len(confined.Units) == 0 {
		return false
	}
	all := p.Classes
	p.Classes = nil
	for id := range OpID(len(p.Ops)) {
		class := all[p.Ops[id].Class]
		if id == op {
			class = confined
		}
		p.Join(id, class)
	}
	return true
}

// Join adds an operation to the class that has the same units and timings as the given one.
func (p *Problem) Join(op OpID, like Class) {
	same := slices.IndexFunc(p.Classes, func(c Class) bool { return slices.Equal(c.Timings, like.Timings) })
	if same < 0 {
		same, p.Classes = len(p.Classes), append(p.Classes, Class{Units: like.Units, Timings: like.Timings})
	}
	p.Ops[op].Class, p.Classes[same].Ops = ClassID(same), append(p.Classes[same].Ops, op)
}

// Port returns the port at which an operand arrives.
func Port(operand int, swapped bool) int {
	if swapped && operand < 2 {
		return 1 - operand
	}
	return operand
}

// Placement gives each operation a site and a start. Starts may be negative.
type Placement struct {
	Site    []fabric.SiteID
	Time    []int32
	Swapped []bool
	Windows []Window // nil, unless cycles are pinned or there is a deadline
}

// Allows reports whether the pins let an operation start at a time.
func (p *Placement) Allows(op OpID, time int32) bool {
	return p.Windows == nil || p.Windows[op].Clamp(time) == time
}

// Window is the cycles in which an operation may start.
type Window struct{ First, Last int32 }

// Clamp returns the nearest cycle in the window.
func (w Window) Clamp(time int32) int32 { return min(max(time, w.First), w.Last) }

// Slot returns the context in which a cycle falls.
func Slot(time, ii int32) int32 {
	slot := time % ii
	if slot < 0 {
		slot += ii
	}
	return slot
}
