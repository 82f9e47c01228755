// This file writes one part of a loop that fission.go has cut.

package lower

import (
	"cmp"
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// partWriter makes one part's graph and launch.
type partWriter struct {
	*divider
	number int
	given  map[string]ir.Expr
	name   func(stem string) string
	copies map[opgraph.NodeID]opgraph.NodeID
	place  *opgraph.Operand // the iteration's number in its strip

	part   Loop
	start  *ir.Launch
	before ir.Block // what the host does before the first strip
}

func (w *partWriter) write() {
	g := w.Graph
	for id := range opgraph.NodeID(len(g.Nodes)) {
		if w.partOf[id] == w.number {
			w.copyOf(id)
		}
	}
	for reader := range g.Nodes {
		for _, arg := range g.Nodes[reader].Args {
			if w.partOf[arg.Node] == w.number && w.partOf[reader] > w.number && w.buffers[arg.Node] == nil {
				w.keep(arg.Node)
			}
		}
	}
	for _, o := range g.Orders {
		if w.partOf[o.From] == w.number && w.partOf[o.To] == w.number {
			w.part.Graph.Orders = append(w.part.Graph.Orders, opgraph.Order{From: w.copies[o.From], To: w.copies[o.To], Distance: o.Distance, IsDoubtful: o.IsDoubtful})
		}
	}
	for _, out := range w.launch.Outputs {
		if id := slices.IndexFunc(g.Nodes, func(n opgraph.Node) bool { return n.Name == out.Name }); w.partOf[id] == w.number {
			w.start.Outputs = append(w.start.Outputs, out)
		}
	}
	w.part.Graph.Name = w.part.ID.String()
}

func (w *partWriter) add(n opgraph.Node, args ...opgraph.Operand) opgraph.Operand {
	n.Name, n.Args, n.Line = w.name(n.Op.String()), args, cmp.Or(n.Line, w.Pos.Line)
	return opgraph.Operand{Node: w.part.Graph.Add(n)}
}

func (w *partWriter) touch(a *ir.Array) {
	if !slices.Contains(w.part.Arrays, a) {
		w.part.Arrays = append(w.part.Arrays, a)
	}
}

// accessBuffer adds a load or a store of this iteration's element.
func (w *partWriter) accessBuffer(op opgraph.Opcode, buffer *ir.Array, stored ...opgraph.Operand) opgraph.Operand {
	if w.place == nil {
		literal := func(n opgraph.Word) opgraph.Operand {
			return w.add(opgraph.Node{Op: opgraph.Const, Value: opgraph.Immediate{Word: n}})
		}
		place := w.add(opgraph.Node{Op: opgraph.Phi}, literal(0))
		next := w.add(opgraph.Node{Op: opgraph.Add}, place, literal(1))
		phi := &w.part.Graph.Nodes[place.Node]
		phi.Args, w.place = append(phi.Args, opgraph.Operand{Node: next.Node, Distance: 1}), &place
	}
	w.touch(buffer)
	return w.add(opgraph.Node{Op: op, Form: opgraph.Form{Type: buffer.Scalar}, Array: buffer.Name}, append([]opgraph.Operand{*w.place}, stored...)...)
}

// keep stores a node's value for later parts, in whole words.
func (w *partWriter) keep(id opgraph.NodeID) {
	t := w.Graph.Nodes[id].ResultType()
	if t.Bits() < 32 {
		t = opgraph.I32
	}
	w.buffers[id] = &ir.Array{Name: w.names.Fresh("strip"), Elem: ir.Elem{Scalar: t}, Dims: []ir.Dim{{Len: ir.Int(stripLength)}}}
	w.accessBuffer(opgraph.Store, w.buffers[id], opgraph.Operand{Node: w.copies[id]})
}

// copyOf returns the node that has an original's value in this part.
func (w *partWriter) copyOf(id opgraph.NodeID) opgraph.NodeID {
	if copied, isDone := w.copies[id]; isDone {
		return copied
	}
	if buffer := w.buffers[id]; buffer != nil {
		w.copies[id] = w.accessBuffer(opgraph.Load, buffer).Node
		return w.copies[id]
	}
	n := w.Graph.Nodes[id]
	args := slices.Clone(n.Args)
	n.Args, w.copies[id] = args, w.part.Graph.Add(n)
	for i := range args {
		if n.Op == opgraph.Phi && i == opgraph.PhiFirst {
			args[i] = w.resumed(&n)
		} else {
			args[i].Node = w.copyOf(args[i].Node)
		}
	}
	w.part.Graph.Nodes[w.copies[id]].Args = args
	if n.Op == opgraph.LiveIn {
		w.start.LiveIns = append(w.start.LiveIns, ir.LiveIn{Name: n.Value.LiveIn, Value: w.given[n.Value.LiveIn]})
	} else if i := slices.IndexFunc(w.Arrays, func(a *ir.Array) bool { return a.Name == n.Array }); i >= 0 {
		w.touch(w.Arrays[i])
	}
	return w.copies[id]
}

// resumed returns a phi's first operand as a variable of the host, in which each strip leaves the value for the next.
func (w *partWriter) resumed(phi *opgraph.Node) opgraph.Operand {
	v, first := ir.NewVar(phi.Name, phi.Type), &w.Graph.Nodes[phi.Args[opgraph.PhiFirst].Node]
	value := cmp.Or[ir.Expr](w.given[first.Value.LiveIn], &ir.Const{Scalar: first.Type, Word: first.Value.Word})
	w.before = append(w.before, &ir.Assign{At: w.start.At, Var: v, Value: ir.Convert(value, phi.Type)})
	name := w.name(fmt.Sprint("in_", phi.Name))
	out := w.add(opgraph.Node{Op: opgraph.Output, Form: phi.Form}, opgraph.Operand{Node: w.copyOf(phi.Args[opgraph.PhiLater].Node)})
	w.start.LiveIns = append(w.start.LiveIns, ir.LiveIn{Name: name, Value: v})
	w.start.Outputs = append(w.start.Outputs, ir.Output{Name: w.part.Graph.Nodes[out.Node].Name, Var: v})
	return w.add(opgraph.Node{Op: opgraph.LiveIn, Form: phi.Form, Value: opgraph.Immediate{LiveIn: name}})
}
