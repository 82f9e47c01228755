// This file writes each block as a graph, and the host's code that launches the routine.

package region

import (
	"fmt"
	"path/filepath"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/opgraph"
)

// immediate returns n as the literal or the host's live-in that an invariant term is.
func (x *terms) immediate(t *term, n opgraph.Node) opgraph.Node {
	if literal, isLiteral := t.expr.(*ir.Const); isLiteral {
		n.Op, n.Value = opgraph.Const, opgraph.Immediate{Word: n.Type.Wrap(literal.Word)}
		return n
	}
	if x.liveInName[t] == "" {
		stem := "in"
		if v, isVar := t.expr.(*ir.Var); isVar {
			stem += "_" + v.Name
		}
		x.liveInName[t], x.liveIns = x.names.Fresh(stem), append(x.liveIns, t)
	}
	n.Op, n.Value = opgraph.LiveIn, opgraph.Immediate{LiveIn: x.liveInName[t]}
	return n
}

type emitter struct {
	*flow
	routine   Routine
	variables map[*ir.Var]opgraph.VariableID
}

func (f *flow) emit(number int) (Routine, ir.Block) {
	e := &emitter{f, Routine{Routine: &opgraph.Routine{}, Loops: map[opgraph.BlockID]lower.LoopID{}}, map[*ir.Var]opgraph.VariableID{f.trips: opgraph.TripCount}}
	ids, isWarm := map[*block]opgraph.BlockID{nil: opgraph.Leave}, map[*block]bool{nil: true}
	for id, b := range f.blocks {
		ids[b] = opgraph.BlockID(id)
	}
	var warm func(b *block)
	warm = func(b *block) {
		isWarm[b] = true
		for _, e := range b.edges() {
			if !e.isCold && !isWarm[e.to] {
				warm(e.to)
			}
		}
	}
	warm(f.blocks[0])
	for _, b := range f.blocks {
		out := opgraph.Block{Next: ids[b.next.to], Taken: ids[b.next.to], Weight: b.weight, IsCold: !isWarm[b], IsLoop: b.loop != nil}
		out.Reads, out.Writes = map[string]opgraph.VariableID{}, map[string]opgraph.VariableID{}
		if b.cond != nil {
			out.Taken, out.TakenShare = ids[b.taken.to], b.taken.share
		}
		if b.loop != nil {
			e.loop(b.loop, &out)
			e.routine.Loops[ids[b]] = b.loop.ID
		} else {
			out.Graph = &opgraph.Graph{Name: fmt.Sprintf("%s:%d/b%d.%d", filepath.Base(b.pos.File), b.pos.Line, number, ids[b])}
			e.straight(b, &out)
		}
		e.routine.Blocks = append(e.routine.Blocks, out)
	}
	return e.routine, f.hostCode(number)
}

func (e *emitter) variable(v *ir.Var) opgraph.VariableID {
	if _, isKnown := e.variables[v]; !isKnown {
		e.variables[v], e.routine.Variables = opgraph.VariableID(len(e.routine.Variables)), append(e.routine.Variables, opgraph.Variable{Name: v.Name, Type: v.Scalar})
	}
	return e.variables[v]
}

func (e *emitter) uses(arrays ...*ir.Array) {
	for _, a := range arrays {
		if !slices.Contains(e.routine.Arrays, a) {
			e.routine.Arrays = append(e.routine.Arrays, a)
		}
	}
}

func (e *emitter) loop(loop *pipelined, out *opgraph.Block) {
	out.Graph = loop.Graph
	e.uses(loop.Arrays...)
	for _, n := range loop.Graph.Nodes {
		if v := loop.reads[n.Value.LiveIn]; v != nil {
			out.Reads[n.Value.LiveIn] = e.variable(v)
		} else if v := loop.writes[n.Name]; v != nil {
			out.Writes[n.Name] = e.variable(v)
		}
	}
}

// straight writes nodes after those that they read.
func (e *emitter) straight(b *block, out *opgraph.Block) {
	g, s, live, names := out.Graph, e.summaryOf(b), e.liveOut(b), ir.Names{}
	nodes, accessed := map[*term]opgraph.NodeID{}, map[*access]opgraph.NodeID{}
	add := func(stem string, n opgraph.Node, args ...*term) opgraph.NodeID {
		for _, arg := range args {
			if arg != nil {
				n.Args = append(n.Args, opgraph.Operand{Node: nodes[arg]})
			}
		}
		n.Name = names.Fresh(stem)
		return g.Add(n)
	}
	addAccess := func(a *access, op opgraph.Opcode, args ...*term) {
		e.uses(a.array)
		if a.isPacked {
			op = opgraph.PackedLoad
		}
		accessed[a] = add(op.String()+"_"+a.array.Name, opgraph.Node{Op: op, Form: opgraph.Form{Type: a.valueType()}, Array: a.array.Name, Line: a.line}, args...)
	}
	for _, r := range e.results { // the host finds these by name
		names.Reserve(r.output.Name)
	}
	e.needed(s, live, func(t *term) {
		n := opgraph.Node{Form: opgraph.Form{Type: t.expr.Type()}, Line: t.line}
		switch expr := t.expr.(type) {
		case *ir.Op:
			if !t.isInvariant {
				n.Op, n.Form = expr.Code, expr.Form
				nodes[t] = add(expr.Code.String(), n, t.args...)
				return
			}
		case *ir.Var:
			if t.load != nil {
				addAccess(t.load, opgraph.Load, t.load.at, t.load.guard)
				nodes[t] = accessed[t.load]
				return
			} else if !t.isInvariant {
				n.Op, n.Value, out.Reads[expr.Name] = opgraph.LiveIn, opgraph.Immediate{LiveIn: expr.Name}, e.variable(expr)
				nodes[t] = add(expr.Name, n)
				return
			}
		}
		n = e.immediate(t, n)
		nodes[t] = add(n.Op.String(), n)
	})
	for i, a := range s.accesses {
		if a.isStore {
			addAccess(a, opgraph.Store, a.at, a.value, a.guard)
		}
		for _, earlier := range s.accesses[:i] {
			from, hasFrom := accessed[earlier]
			if to, hasTo := accessed[a]; hasFrom && hasTo && (a.isStore || earlier.isStore) && a.mayMeet(earlier) {
				g.Orders = append(g.Orders, opgraph.Order{From: from, To: to})
			}
		}
	}
	output := func(stem string, t opgraph.Type, value *term) *opgraph.Node {
		line := value.line
		if len(e.operands(value)) == 0 {
			line = b.pos.Line
		}
		return &g.Nodes[add(stem, opgraph.Node{Op: opgraph.Output, Form: opgraph.Form{Type: t}, Line: line}, value)]
	}
	for _, v := range s.assigned {
		switch {
		case !live[v] || s.values[v].expr == ir.Expr(v):
		case slices.ContainsFunc(e.results, func(r result) bool { return r.output == v }):
			output("result", v.Scalar, s.values[v]).Name = v.Name
		default:
			out.Writes[output("set_"+v.Name, v.Scalar, s.values[v]).Name] = e.variable(v)
		}
	}
	if s.cond != nil {
		out.Writes[output("branch", s.cond.expr.Type(), s.cond).Name] = opgraph.Condition
	}
}

// hostCode computes the live-ins, launches the routine, and makes the jumps that it could not.
func (f *flow) hostCode(number int) ir.Block {
	at := ir.At{Pos: f.blocks[0].pos}
	var body ir.Block
	computed := map[*term]ir.Expr{}
	var compute func(t *term) ir.Expr
	compute = func(t *term) ir.Expr {
		op, isOp := t.expr.(*ir.Op)
		if !isOp {
			return t.expr
		}
		if computed[t] == nil {
			args := make([]ir.Expr, len(t.args))
			for i, arg := range t.args {
				args[i] = compute(arg)
			}
			v := ir.NewVar("h", op.Type())
			body, computed[t] = append(body, &ir.Assign{At: at, Var: v, Value: op.With(args)}), v
		}
		return computed[t]
	}
	launch := &ir.Launch{At: at, Loop: number, Trips: ir.Int(1)}
	for _, t := range f.liveIns {
		launch.LiveIns = append(launch.LiveIns, ir.LiveIn{Name: f.liveInName[t], Value: compute(t)})
	}
	for _, r := range f.results {
		launch.Outputs = append(launch.Outputs, ir.Output{Name: r.output.Name, Var: r.host})
	}
	code := ir.Block{&ir.Unchecked{At: at, Body: append(body, launch)}}
	for i, escape := range f.escapes {
		code = append(code, &ir.If{At: at, Cond: ir.Apply(opgraph.Eq, f.results[len(f.results)-1].host, ir.Int(i+1)), Then: ir.Block{escape}})
	}
	return code
}
