// This file is loop fission on a graph, for a body that is too long for the chip. The strongly connected components are put in
// topological order and cut into parts, so that every dependence between two parts leads forwards. The host runs the iterations
// in strips, and launches each part for a strip in turn. A value that a later part needs waits in a buffer; counters are made again.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// stripLength is the iterations of one launch. It spreads the price of loading a part, and bounds the buffers.
const stripLength = 128

// Divide cuts each launched loop into as many parts as it is given, or fewer, and returns all loops by their new numbers.
// A loop that has an exit stays whole, as does one that is a single recurrence.
func Divide(p *ir.Program, launched []Loop, parts map[LoopID]int) []Loop {
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			launch, isLaunch := s.(*ir.Launch)
			if !isLaunch || parts[launched[launch.Loop].ID] < 2 {
				return ir.Block{s}
			}
			d := &divider{Loop: launched[launch.Loop], launch: launch, names: ir.ArrayNames(p), buffers: map[opgraph.NodeID]*ir.Array{}}
			if !d.cut(parts[d.ID]) {
				return ir.Block{s}
			}
			strips, loops := d.strips(len(launched))
			for id := range opgraph.NodeID(len(d.Graph.Nodes)) {
				if buffer := d.buffers[id]; buffer != nil {
					f.Locals = append(f.Locals, buffer)
				}
			}
			launched = append(launched, loops...)
			return strips
		})
	}
	return launched
}

type divider struct {
	Loop
	launch  *ir.Launch
	names   ir.Names
	partOf  []int // by node, from 1; 0 for what each part makes again, or nothing needs
	count   int
	buffers map[opgraph.NodeID]*ir.Array
}

// weight guesses at a node's instructions on a chip of 32-bit words.
func weight(n *opgraph.Node) int {
	const narrowStore, narrowLoad, division, wide = 16, 4, 12, 4
	w := 1
	switch {
	case n.Op == opgraph.Phi || n.Op == opgraph.Cast || n.Op == opgraph.Output:
		return 0
	case n.Op == opgraph.Store && n.Type.Bits() < 32:
		w = narrowStore
	case n.Op == opgraph.Load && n.Type.Bits() < 32:
		w = narrowLoad
	case n.Op.Circuit() == opgraph.CircuitDivider:
		w = division
	}
	if n.Type.Bits() > 32 {
		w *= wide
	}
	return w
}

// isCheap returns, by node, whether it is an immediate, a counter, or a sum of a few of those.
func isCheap(g *opgraph.Graph, order []opgraph.NodeID) []bool {
	const deepest = 4
	depth := make([]int, len(g.Nodes)) // 0 if it is not cheap
	for _, id := range order {
		switch n := &g.Nodes[id]; n.Op {
		case opgraph.Const, opgraph.LiveIn:
			depth[id] = 1
		case opgraph.Phi:
			if next := &g.Nodes[n.Args[opgraph.PhiLater].Node]; next.Op == opgraph.Add && next.Args[0].Node == id && g.IsImmediate(next.Args[1]) {
				depth[id] = 1
			}
		case opgraph.Add, opgraph.Sub, opgraph.Cast:
			if !slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return depth[arg.Node] == 0 || depth[arg.Node] == deepest }) {
				depth[id] = 1 + max(depth[n.Args[0].Node], depth[n.Args[len(n.Args)-1].Node])
			}
		}
	}
	cheap := make([]bool, len(depth))
	for id := range cheap {
		cheap[id] = depth[id] > 0
	}
	return cheap
}

// cut reports whether there are several parts.
func (d *divider) cut(parts int) bool {
	g := d.Graph
	order, err := g.TopologicalOrder()
	if err != nil || slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Exit }) {
		return false
	}
	cheap, predecessors, successors := isCheap(g, order), g.Predecessors(), make([][]opgraph.NodeID, len(g.Nodes))
	for id, arcs := range predecessors {
		for _, arc := range arcs {
			successors[arc.Node] = append(successors[arc.Node], opgraph.NodeID(id))
		}
	}
	componentOf, members := opgraph.StrongComponents(successors), map[int][]opgraph.NodeID{}
	for _, id := range order {
		members[componentOf[id]] = append(members[componentOf[id]], id)
	}
	// Going depth first from each effect keeps a value near its readers.
	var sequence [][]opgraph.NodeID
	var visit func(id opgraph.NodeID)
	total := 0
	visit = func(id opgraph.NodeID) {
		own := members[componentOf[id]]
		if cheap[id] || own == nil {
			return
		}
		delete(members, componentOf[id])
		for _, member := range own {
			total += weight(&g.Nodes[member])
			for _, arc := range predecessors[member] {
				visit(arc.Node)
			}
		}
		sequence = append(sequence, own)
	}
	for _, id := range order {
		if g.Nodes[id].Op.HasEffect() {
			visit(id)
		}
	}
	d.partOf, d.count = make([]int, len(g.Nodes)), 1
	filled := 0
	for _, component := range sequence {
		own := 0
		for _, id := range component {
			own += weight(&g.Nodes[id])
		}
		if filled > 0 && own > 0 && (2*filled+own)*parts > 2*total && d.count < parts {
			d.count, filled = d.count+1, 0
		}
		for _, id := range component {
			d.partOf[id] = d.count
		}
		filled += own
	}
	return d.count > 1
}

// strips returns the host's code in the launch's place, and the parts, which it numbers from first on.
func (d *divider) strips(first int) (code ir.Block, parts []Loop) {
	at := d.launch.At
	left, trips := ir.NewVar("left", opgraph.U64), ir.NewVar("strip", opgraph.U32)
	all := ir.Convert(d.launch.Trips, opgraph.IntType(d.launch.Trips.Type().Bits(), false))
	code = ir.Block{&ir.Assign{At: at, Var: left, Value: ir.Convert(all, opgraph.U64)}}
	loop := &ir.Loop{At: at, Label: &ir.Label{Name: "strips"}, Cond: ir.Truth(left), RunsStrips: true}
	loop.Body = ir.Block{&ir.Assign{At: at, Var: trips, Value: ir.Convert(ir.Apply(opgraph.Umin, left, ir.Number(opgraph.U64, stripLength)), opgraph.U32)}}
	loop.Next = ir.Block{&ir.Assign{At: at, Var: left, Value: ir.Apply(opgraph.Sub, left, ir.Convert(trips, opgraph.U64))}}
	given := map[string]ir.Expr{}
	for _, in := range d.launch.LiveIns { // which a result of an earlier strip must not change
		v := ir.NewVar(in.Name, in.Value.Type())
		code, given[in.Name] = append(code, &ir.Assign{At: at, Var: v, Value: in.Value}), v
	}
	for number := 1; number <= d.count; number++ {
		w := &partWriter{divider: d, number: number, given: given, name: d.Graph.Namer(), copies: map[opgraph.NodeID]opgraph.NodeID{}}
		w.part, w.start = Loop{ID: d.ID, Pos: d.Pos, Graph: &opgraph.Graph{}}, &ir.Launch{At: at, Loop: first + len(parts), Trips: trips}
		w.part.ID.Part = number
		w.write()
		code, loop.Body, parts = append(code, w.before...), append(loop.Body, w.start), append(parts, w.part)
	}
	return append(code, loop), parts
}
