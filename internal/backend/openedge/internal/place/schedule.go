// This file turns a legal placement into the chip's operations, with a copy wherever a route takes one.

package place

import (
	"cmp"
	"slices"

	"cgramap/arch/openedge"
)

// Schedule is a block in its place.
type Schedule struct {
	*Block
	II     int    // a straight block's is its length
	Items  []Item // in the order of time
	Routes []Route

	homes []home
}

// Item is an operation in a cell. Its branch, if it has one, has no target yet.
type Item struct {
	openedge.Operation
	Cell  openedge.Cell
	Time  int // from the start of an iteration
	Op    *Op // nil for a copy
	Label openedge.Label
	// carries says that the next iteration reads what the item leaves in its output register. So the first iteration
	// needs the item to have run once before: a copy as it is, and an operation as a copy from its variable's home.
	carries bool
}

// Route is the way of a result to an operand.
type Route struct {
	From, To OpID
	Operand  int
	Path     []Step
}

type home struct {
	variable Variable
	at       Location
}

// sourceOf returns the name by which a cell reads a location.
func (s *search) sourceOf(cell openedge.Cell, at Location) openedge.Source {
	if !at.isOutput() {
		return openedge.R0 + openedge.Source(at.Register())
	}
	return openedge.Self + openedge.Source(slices.Index(s.sources[cell][openedge.Registers:], at))
}

func (s *search) schedule() *Schedule {
	start := bit(!s.IsLoop)
	result, items := &Schedule{Block: s.Block, II: s.slots - start}, map[Step]*Item{}
	for id := range nodeID(len(s.nodes)) {
		n := &s.nodes[id]
		for _, at := range n.homes {
			result.homes = append(result.homes, home{n.variable, at})
		}
	}
	for id := range nodeID(len(s.Ops)) {
		n := &s.nodes[id]
		for i, at := range n.residents {
			if at != nowhere {
				result.homes = append(result.homes, home{s.Ops[id].Args[i].Variable, at})
			}
		}
		items[Step{OutputOf(n.cell), n.time}] = s.itemOf(id)
	}
	for i := range s.edges {
		e := &s.edges[i]
		s.addCopies(e, items)
		if e.kind == toOperand && s.isOp(e.from) {
			route := Route{OpID(e.from), OpID(e.to), e.operand, slices.Clone(e.path)}
			for i := range route.Path {
				route.Path[i].Time -= start
			}
			result.Routes = append(result.Routes, route)
		}
	}
	for _, item := range items {
		item.Time -= start
		result.Items = append(result.Items, *item)
	}
	slices.SortFunc(result.Items, func(a, b Item) int { return cmp.Or(a.Time-b.Time, int(a.Cell-b.Cell)) })
	return result
}

func (s *search) itemOf(id nodeID) *Item {
	n, op := &s.nodes[id], &s.Ops[id]
	var sources [3]openedge.Source
	for i, arg := range op.Args {
		switch arg.Kind {
		case FromImmediate:
			sources[i] = openedge.Immediate
		case Resident:
			sources[i] = s.sourceOf(n.cell, n.residents[i])
		}
	}
	for _, e := range n.in {
		if e := &s.edges[e]; e.kind == toOperand {
			sources[e.operand] = s.sourceOf(n.cell, e.path[len(e.path)-1].At)
		}
	}
	item := &Item{Cell: n.cell, Time: n.time, Op: op, Label: op.Label}
	item.Operation = openedge.Operation{Opcode: op.Opcode, A: sources[A], B: sources[B], Flags: sources[Flags], Immediate: op.Immediate}
	if len(n.homes) > 0 {
		item.Writes, item.Register = true, uint8(n.homes[0].Register())
	}
	return item
}

// addCopies follows a route. A value that waits in an output register needs no operation, unless it goes to a register from there.
func (s *search) addCopies(e *edge, items map[Step]*Item) {
	label := openedge.Label{Role: openedge.Copies}
	if s.isOp(e.from) {
		label.Name, label.Line = s.Ops[e.from].Label.Name, s.Ops[e.from].Label.Line
	} else {
		label.Name = s.names[s.nodes[e.from].variable]
	}
	for i, step := range e.path {
		if !step.At.isOutput() {
			continue
		}
		isWritten := i+1 < len(e.path) && !e.path[i+1].At.isOutput()
		if items[step] == nil && (isWritten || e.path[i-1].At != step.At) {
			copied := openedge.Operation{Opcode: openedge.SADD, A: s.sourceOf(step.At.Cell(), e.path[i-1].At)}
			items[step] = &Item{Operation: copied, Cell: step.At.Cell(), Time: step.Time, Label: label}
		}
		if item := items[step]; item != nil {
			item.carries = item.carries || e.distance > 0 && (i > 0 || !isWritten)
			if isWritten {
				item.Writes, item.Register = true, uint8(e.path[i+1].At.Register())
			}
		}
	}
}
