// This file writes a body as a graph. It starts from the stores, outputs and exit, so a value that none of them needs gets no node.

package lower

import (
	"cmp"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// emitter turns the values that stores, outputs and the exit need into nodes.
// An invariant value becomes an immediate, however the host computes it.
type emitter struct {
	*body
	packer   *packer // may be nil
	graph    *opgraph.Graph
	names    ir.Names
	nodes    map[*value]opgraph.NodeID
	accessed map[*access]opgraph.NodeID
	arrays   []*ir.Array // of those accesses, each once
	liveIns  []*value
	kept     map[*value]bool // the invariant operations that get nodes all the same
	phis     []*value        // those whose later operand is still to come
	running  *opgraph.NodeID // the phi that is 1 until an exit is taken, if a load needs it
}

func newEmitter(b *body, name string) *emitter {
	return &emitter{
		body: b, graph: &opgraph.Graph{Name: name}, names: ir.Names{},
		nodes: map[*value]opgraph.NodeID{}, accessed: map[*access]opgraph.NodeID{}, kept: map[*value]bool{},
	}
}

func (e *emitter) add(stem string, n opgraph.Node, args ...*value) opgraph.NodeID {
	for _, arg := range args {
		n.Args = append(n.Args, opgraph.Operand{Node: e.node(arg)})
	}
	n.Name, n.Line = e.names.Fresh(cmp.Or(stem, n.Op.String())), cmp.Or(n.Line, e.loop.Pos.Line)
	return e.graph.Add(n)
}

func (e *emitter) node(v *value) opgraph.NodeID {
	id, emitted := e.nodes[v]
	if !emitted {
		id = e.emit(v)
		e.nodes[v] = id
	}
	return id
}

func (e *emitter) emit(v *value) opgraph.NodeID {
	if e.packer != nil {
		if packed := e.packer.withDots(v); packed != v {
			return e.node(packed)
		}
	}
	form := opgraph.Form{Type: v.Type()}
	switch {
	case v.kind == constant:
		return e.add("", opgraph.Node{Op: opgraph.Const, Form: form, Value: opgraph.Immediate{Word: v.word}})
	case !v.varies && !e.kept[v]:
		id := e.add(liveInStem(v), opgraph.Node{Op: opgraph.LiveIn, Form: form})
		e.graph.Nodes[id].Value.LiveIn, e.liveIns = e.graph.Nodes[id].Name, append(e.liveIns, v)
		return id
	case v.kind == carried:
		e.phis = append(e.phis, v)
		return e.add(v.variable.Name, opgraph.Node{Op: opgraph.Phi, Form: form}, e.initial(v.variable))
	case v.kind == induction:
		e.phis = append(e.phis, v)
		return e.add("counter", opgraph.Node{Op: opgraph.Phi, Form: form}, v.args[0])
	case v.kind == loaded:
		return e.access(v.access)
	}
	e.keepFusedParts(v)
	args := slices.Clone(v.args)
	for i, arg := range args {
		if v.code == opgraph.Mul || v.code == opgraph.Div || v.code == opgraph.Rem {
			args[i] = beforeWidening(arg)
		}
	}
	return e.add("", opgraph.Node{Op: v.code, Form: v.form, Line: v.line}, args...)
}

// beforeWidening returns the operand of an invariant cast to 64 bits, which has the same word. As a live-in, its type
// then shows how small it is, and that makes a product or a quotient much cheaper on a machine of 32 bits.
func beforeWidening(v *value) *value {
	if !v.varies && v.is(opgraph.Cast) && v.Type().Bits() == 64 && v.args[0].Type() == v.form.From {
		return v.args[0]
	}
	return v
}

func liveInStem(v *value) string {
	switch v.kind {
	case entry:
		return "in_" + v.variable.Name
	case hostLoad:
		return "in_" + v.array.Name
	}
	return "in"
}

func (e *emitter) access(a *access) opgraph.NodeID {
	n := opgraph.Node{Op: opgraph.Load, Form: opgraph.Form{Type: a.array.Scalar}, Array: a.array.Name, Line: a.line}
	args := []*value{e.valueOf(a.address)}
	when := e.memory.guardOf(a.location, a.guard)
	if a.isStore {
		n.Op, args, when = opgraph.Store, append(args, a.value), a.path
	}
	if a.lanes != nil {
		n.Op, n.Type = opgraph.PackedLoad, opgraph.I32
		if a.isStore {
			n.Op = opgraph.PackedStore
		}
	}
	predicate := e.int(1)
	if len(when) > 0 {
		predicate = e.predicate(when)
	}
	mayOverrun := !a.isStore && e.Exposed[a.array] && len(e.exits) > 0
	if !predicate.equals(1) && !mayOverrun {
		args = append(args, asCondition(predicate))
	}
	if !slices.Contains(e.arrays, a.array) {
		e.arrays = append(e.arrays, a.array)
	}
	e.accessed[a] = e.add(n.Op.String()+"_"+a.array.Name, n, args...)
	if mayOverrun {
		condition := e.whileRunning(predicate)
		load := &e.graph.Nodes[e.accessed[a]]
		load.Args = append(load.Args, condition)
	}
	return e.accessed[a]
}

// whileRunning returns a predicate that is also false in the iterations which a pipeline starts before it has seen the loop's exit.
func (e *emitter) whileRunning(predicate *value) opgraph.Operand {
	form := opgraph.Form{Type: opgraph.I32}
	if e.running == nil {
		e.running = new(e.add("running", opgraph.Node{Op: opgraph.Phi, Form: form}, e.int(1)))
	}
	if predicate.equals(1) {
		return opgraph.Operand{Node: *e.running}
	}
	return opgraph.Operand{Node: e.add("", opgraph.Node{Op: opgraph.And, Form: form, Args: []opgraph.Operand{{Node: *e.running}}}, predicate)}
}

// asCondition drops a test against zero, which a predicate makes by itself.
func asCondition(v *value) *value {
	if v.is(opgraph.Ne) && v.args[1].equals(0) {
		return v.args[0]
	}
	return v
}

// output returns the name of a new output node.
func (e *emitter) output(of *ir.Var, v *value) string {
	return e.graph.Nodes[e.add("out_"+of.Name, opgraph.Node{Op: opgraph.Output, Form: opgraph.Form{Type: v.Type()}}, v)].Name
}

// effects emits the stores and the exit.
func (e *emitter) effects() {
	for _, a := range e.memory.accesses {
		if e.packer != nil {
			a = cmp.Or(e.packer.stores[a], a)
		}
		if _, isEmitted := e.accessed[a]; a.isStore && !isEmitted {
			e.access(a)
		}
	}
	if len(e.exits) == 0 {
		return
	}
	leaves := e.int(1)
	if e.end != nil {
		leaves = asCondition(e.not(e.predicate(e.end.path)))
	}
	e.add("", opgraph.Node{Op: opgraph.Exit, Form: opgraph.Form{Type: leaves.Type()}}, leaves)
}

// finish adds the loop's own test and branch, closes the phis, and orders the accesses.
func (e *emitter) finish() {
	if e.count != nil {
		done := e.apply(opgraph.Add, e.induction(e.int(0), e.int(1)), e.int(1))
		e.add("", opgraph.Node{Op: opgraph.Br}, e.apply(opgraph.Ult, done, e.convert(e.count.trips, opgraph.I32)))
	}
	for i := 0; i < len(e.phis); i++ {
		phi, next := e.phis[i], e.phis[i]
		if phi.kind == induction {
			next = e.apply(opgraph.Add, phi, phi.args[1])
		} else if e.end != nil {
			next = e.read(phi.variable, e.end)
		}
		later := opgraph.Operand{Node: e.node(next), Distance: 1}
		n := &e.graph.Nodes[e.nodes[phi]]
		n.Args = append(n.Args, later)
	}
	if e.running != nil {
		goesOn := e.int(0)
		if e.end != nil {
			goesOn = e.predicate(e.end.path)
		}
		later := e.whileRunning(goesOn)
		later.Distance = 1
		e.graph.Nodes[*e.running].Args = append(e.graph.Nodes[*e.running].Args, later)
	}
	used := slices.DeleteFunc(slices.Clone(e.memory.accesses), func(a *access) bool { _, emitted := e.accessed[a]; return !emitted })
	e.orders = e.memory.orders(used)
	if e.packer != nil {
		e.orders = append(e.orders, e.packedOrders()...)
	}
	for _, o := range e.orders {
		e.graph.Orders = append(e.graph.Orders, opgraph.Order{From: e.accessed[o.from], To: e.accessed[o.to], Distance: o.distance, IsDoubtful: e.isDoubtful(o)})
	}
}
