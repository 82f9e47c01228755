// This file turns the legalised graph into a problem: it picks each node's function,
// drops the nodes that others have absorbed, and finds the units that can run the rest.

package legalize

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// draft is an operation whose operands are still nodes.
type draft struct {
	schedule.Op
	args []opgraph.Operand
}

func (r *rewriter) draftOf(id opgraph.NodeID, function arch.Function, args []opgraph.Operand) draft {
	n := r.node(id)
	d := draft{Op: schedule.Op{Node: id, Function: function, Steered: r.steered[id]}, args: args}
	for i, arg := range args {
		d.Operands[i] = r.operandOf(arg)
	}
	d.Operands[fabric.OffsetPort] = offsetOperand(n.Offset)
	return d
}

func offsetOperand(offset opgraph.Immediate) schedule.Operand {
	if offset == (opgraph.Immediate{}) {
		return schedule.Operand{}
	}
	return schedule.Operand{Source: schedule.FromConstant, Constant: schedule.Constant{Immediate: offset}}
}

func (r *rewriter) operandOf(arg opgraph.Operand) schedule.Operand {
	operand := schedule.Operand{Source: schedule.FromOp, InitCount: arg.Distance}
	if len(arg.Init) > 0 {
		operand.Init = arg.Init[0]
	}
	if value, isConstant := r.constant(arg); isConstant {
		operand.Source, operand.Constant = schedule.FromConstant, value
		if r.isVariable(value.Immediate) {
			operand.Source = schedule.FromVariable
		}
	}
	return operand
}

func (r *rewriter) plainDraft(id opgraph.NodeID) draft {
	n := r.node(id)
	args := n.Args
	if r.steered[id] {
		args = args[:len(args)-1]
	}
	d := r.draftOf(id, arch.FunctionOf(n.Op), args)
	d.Commutes = n.Op.IsCommutative()
	generated := d.Op
	generated.Generator, generated.Operands[0] = r.generator(id), schedule.Operand{}
	fits := generated.Generator != nil
	if fits && r.machine.IsCompact() {
		generated, fits = r.withShortStart(generated)
	}
	if fits {
		d.Op = generated
	}
	return d
}

func (r *rewriter) canRun(site *fabric.Site, op *schedule.Op) bool {
	if !r.machine.Runs(&r.machine.Units[site.Unit], op.Function, op.Form(r.machine, r.graph)) {
		return false
	}
	for port, operand := range op.Operands {
		if target := site.Ports[port]; operand.Source != schedule.Unused && target == nil ||
			(operand.Source == schedule.FromOp || operand.Source == schedule.FromVariable) && !target.TakesValues {
			return false
		}
	}
	return constantsReach(site, op) && r.hasRoom(op)
}

// drafts returns the operation of each node that takes a slot, by NodeID.
func (r *rewriter) drafts(order []opgraph.NodeID, fused map[opgraph.NodeID]draft) []*draft {
	all := make([]draft, len(r.graph.Nodes))
	for _, id := range slices.Backward(order) {
		if d, isFused := fused[id]; isFused {
			all[id] = d
		} else if !r.node(id).IsImmediate() {
			all[id] = r.plainDraft(id)
		}
	}
	placed := make([]*draft, len(all))
	var pending []opgraph.NodeID
	for _, id := range order {
		if r.needsNoSlot(id) {
			pending = append(pending, r.node(id).Args[0].Node)
		} else if !r.node(id).IsImmediate() && !r.absorbed[id] {
			pending = append(pending, id)
		}
	}
	for _, o := range r.graph.Orders {
		pending = append(pending, o.From, o.To)
	}
	for len(pending) > 0 {
		id := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if placed[id] != nil || r.node(id).IsImmediate() {
			continue
		}
		placed[id] = &all[id]
		for i, arg := range all[id].args {
			if all[id].Operands[i].Source == schedule.FromOp {
				pending = append(pending, arg.Node)
			}
		}
	}
	return placed
}

func (r *rewriter) problem() (*schedule.Problem, error) {
	if r.unsplit != nil {
		return nil, r.unsplit
	}
	fused, err := r.fuse()
	if err != nil {
		return nil, err
	}
	order, err := r.graph.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	drafts := r.drafts(order, fused)
	p := &schedule.Problem{Machine: r.machine, Graph: r.graph, Ops: make([]schedule.Op, 0, len(order)), Edges: make([]schedule.Edge, 0, 2*len(order))}
	opOf := slices.Repeat([]schedule.OpID{schedule.NoOp}, len(drafts))
	for _, id := range order {
		if drafts[id] != nil {
			opOf[id] = schedule.OpID(len(p.Ops))
			p.Ops = append(p.Ops, drafts[id].Op)
		}
	}
	addEdge := func(from, to opgraph.NodeID, distance, operand int) schedule.EdgeID {
		id, e := schedule.EdgeID(len(p.Edges)), schedule.Edge{From: opOf[from], To: opOf[to], Distance: int32(distance), Operand: operand}
		p.Edges = append(p.Edges, e)
		p.Ops[e.From].Out, p.Ops[e.To].In = append(p.Ops[e.From].Out, id), append(p.Ops[e.To].In, id)
		return id
	}
	for id := range p.Ops {
		op := &p.Ops[id]
		for i, arg := range drafts[op.Node].args {
			if err := r.checkInitialValues(op.Node, arg); err != nil {
				return nil, err
			}
			if op.Operands[i].Source == schedule.FromOp {
				op.Operands[i].Edge = addEdge(arg.Node, op.Node, arg.Distance, i)
			}
		}
	}
	for _, o := range r.graph.Orders {
		if drafts[o.From] != nil && drafts[o.To] != nil {
			// No schedule spans more iterations than there are stages. The cap keeps times within 32 bits.
			addEdge(o.From, o.To, min(o.Distance, r.machine.Limits().Stages), schedule.Ordering)
		}
	}
	p.Reads, p.Writes, p.Expanded = r.Reads, r.writes(opOf), r.longestExpansion()
	return p, r.classify(p)
}

func (r *rewriter) checkInitialValues(id opgraph.NodeID, arg opgraph.Operand) error {
	if most := r.machine.Limits().InitCount; arg.Distance > most || firstOtherInit(arg) >= 0 {
		return fmt.Errorf("%s cannot run %s: an operand has one initial value, for up to %d iterations", r.machine.Name, r.describe(id), most)
	}
	return nil
}

// shape is all that decides which units can run an operation.
type shape struct {
	function  arch.Function
	form      opgraph.Form
	sources   [fabric.NumPorts]schedule.Source
	constants [fabric.NumPorts]int // the first port with the same constant
	hasRoom   bool
}

func (r *rewriter) shapeOf(op *schedule.Op) shape {
	s := shape{function: op.Function, form: op.Form(r.machine, r.graph), hasRoom: r.hasRoom(op)}
	for port, operand := range op.Operands {
		s.sources[port] = operand.Source
		s.constants[port] = slices.IndexFunc(op.Operands[:], func(other schedule.Operand) bool {
			return other.Source == operand.Source && other.Constant == operand.Constant
		})
	}
	return s
}

func (r *rewriter) classify(p *schedule.Problem) error {
	classOf := map[shape]schedule.Class{}
	for id := range p.Ops {
		op := &p.Ops[id]
		s := r.shapeOf(op)
		if _, known := classOf[s]; !known {
			class := schedule.Class{Timings: make([]arch.Timing, len(r.machine.Units))}
			for i := range r.fabric.Sites {
				if site := &r.fabric.Sites[i]; r.canRun(site, op) {
					class.Units = append(class.Units, site.Unit)
					class.Timings[site.Unit] = r.machine.Units[site.Unit].Timing(op.Function)
				}
			}
			if len(class.Units) == 0 {
				return r.refusal(op.Node)
			}
			classOf[s] = class
		}
		p.Join(schedule.OpID(id), classOf[s])
	}
	return nil
}

func (r *rewriter) refusal(id opgraph.NodeID) error {
	n := r.node(id)
	cause := "none of the units that have it can be given its operands"
	widest := 0
	for i := range r.machine.Units {
		if u := &r.machine.Units[i]; u.Has(arch.FunctionOf(n.Op)) || n.Op == opgraph.Mov && u.Has(arch.FunctionOf(opgraph.Add)) {
			widest = max(widest, u.Bits)
		}
	}
	if widest == 0 && (n.Op == opgraph.Select || n.Op.Expansion(n.Type) != nil) && n.Type.Bits() > r.bits { // a narrower one would have been expanded
		widest = r.bits
	}
	switch {
	case widest == 0:
		cause = "no unit has " + n.Op.String()
	case n.Op.Class() == opgraph.ClassMemory && n.Type.Bits() > r.bits && r.machine.HasShortWords():
		cause = fmt.Sprintf("the units are too narrow, at 16 bits, and only an array of integers of one width is split into words; give %q such a type", n.Array)
	case n.Op.Class() == opgraph.ClassMemory && n.Type.Bits() > r.machine.Bits:
		cause = fmt.Sprintf("memory holds an element in one word, which is too narrow, at %d bits; give the array %q a type that fits, or keep its halves in two arrays", r.machine.Bits, n.Array)
	case !r.has(n.Op, n.Form):
		cause = fmt.Sprintf("the units that have it are too narrow, at %d bits; use a type that fits, if the values allow it", widest)
	case n.Op == opgraph.Output && len(n.Args) > 1:
		cause = "its ports take no predicate; deliver a select of the new value and the last one"
	case !r.anyUnit(n.Op, func(u *arch.Unit) bool { return len(u.Operands) >= len(n.Args) }):
		cause = fmt.Sprintf("it has %d operands, and the units that have it take fewer", len(n.Args))
	}
	return fmt.Errorf("%s cannot run %s: %s", r.machine.Name, r.describe(id), cause)
}
