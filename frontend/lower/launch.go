// This file writes the host's code in a loop's place: the tests that guard the launch, its live-in values, and what follows from its results.

package lower

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// hostCode computes invariant values on the host, each once, into variables that nothing else assigns.
type hostCode struct {
	at       ir.At
	block    ir.Block
	computed map[*value]ir.Expr
}

func (h *hostCode) exprs(values []*value) []ir.Expr {
	exprs := make([]ir.Expr, len(values))
	for i, v := range values {
		exprs[i] = h.expr(v)
	}
	return exprs
}

func (h *hostCode) expr(v *value) ir.Expr {
	if h.computed[v] != nil {
		return h.computed[v]
	}
	var e ir.Expr
	switch v.kind {
	case constant:
		return v.expr
	case entry:
		e = v.variable
	case origin:
		e = &ir.Origin{Array: v.array}
	case hostLoad:
		e = &ir.Load{Access: ir.Access{Array: v.array, Index: h.exprs(v.args)}, Packed: v.Type() != v.array.Scalar}
		if v.guard != nil {
			e = ir.Select(h.expr(v.guard), e, ir.Number(v.Type(), 0))
		}
	default:
		e = &ir.Op{Code: v.code, Form: v.form, Args: h.exprs(v.args)}
	}
	temporary := ir.NewVar("h", v.Type())
	h.block, h.computed[v] = append(h.block, &ir.Assign{At: h.at, Var: temporary, Value: e}), temporary
	return temporary
}

// take returns the statements made so far, followed by more, as unchecked code.
func (h *hostCode) take(more ...ir.Stmt) ir.Block {
	body := append(h.block, more...)
	h.block = nil
	return ir.Block{&ir.Unchecked{At: h.at, Body: body}}
}

// launch writes the graph, and returns the host code around it. The graph stays empty if nothing that is needed varies.
func (e *emitter) launch(number int, needed analysis.Vars, once *prologue) ir.Block {
	b, loop := e.body, e.loop
	h := &hostCode{at: loop.At, computed: map[*value]ir.Expr{}}
	entered, trips := ir.Expr(ir.Int(1)), b.int(math.MaxInt32)
	if b.count != nil {
		entered, trips = h.expr(b.count.entered), b.count.trips
	}
	guards := h.take()

	e.effects()
	launch := &ir.Launch{At: loop.At, Loop: number}
	after := e.results(h, launch, needed)
	if graph := e.graph; len(graph.Nodes) > 0 {
		e.finish()
		launch.Trips = h.expr(trips)
		for _, v := range e.liveIns {
			launch.LiveIns = append(launch.LiveIns, ir.LiveIn{Name: graph.Nodes[e.nodes[v]].Name, Value: h.expr(v)})
		}
		after = slices.Insert(after, 0, ir.Stmt(launch))
	}
	safe := b.safety(h, once)
	prepared := h.take()
	run := h.take(after...)
	for i, escape := range ir.Block(b.escapes).Clone() {
		run = append(run, &ir.If{At: loop.At, Cond: ir.Apply(opgraph.Eq, b.outcome, ir.Int(i+1)), Then: ir.Block{escape}})
	}
	if !ir.IsInt(safe, 1) {
		loop.Fallback = true
		run = ir.Block{&ir.If{At: loop.At, Cond: safe, Then: run, Else: ir.Block{loop}}}
	}
	return append(guards, &ir.If{At: loop.At, Cond: entered, Then: append(prepared, run...), IsEntry: true})
}

// results gives the host the final values of the variables that it needs and of the
// promoted elements that are written: by outputs of the launch, or by the statements that it returns.
func (e *emitter) results(h *hostCode, launch *ir.Launch, needed analysis.Vars) ir.Block {
	last := e.merge(append(slices.Clone(e.exits), e.end))
	var after ir.Block
	deliver := func(v *ir.Var) {
		final := e.read(v, last)
		if step := e.steps[v]; step != nil && e.count != nil && len(e.exits) == 0 {
			final = e.apply(opgraph.Add, e.initial(v), e.apply(opgraph.Mul, e.convert(e.count.trips, v.Scalar), step))
		}
		if final.varies {
			launch.Outputs = append(launch.Outputs, ir.Output{Name: e.output(v, final), Var: v})
		} else {
			after = append(after, &ir.Assign{At: h.at, Var: v, Value: h.expr(final)})
		}
	}
	if len(e.escapes) > 0 {
		deliver(e.outcome)
	}
	for _, v := range e.changing {
		if needed[v] {
			deliver(v)
		}
	}
	for _, c := range e.promoted {
		if slices.Contains(e.changing, c.variable) {
			deliver(c.variable)
			after = append(after, e.storeBack(h, c))
		}
	}
	return after
}

// storeBack writes a promoted element. In shared memory, one that the loop may have left alone is written only if it has changed.
func (e *emitter) storeBack(h *hostCode, c *promotedElement) ir.Stmt {
	initial := e.initial(c.variable)
	store := &ir.Store{At: h.at, Access: ir.Access{Array: c.array, Index: h.exprs(initial.args)}, Value: c.variable, MayBeOutside: !c.isCertain && !e.Shares(c.array)}
	if !e.Shares(c.array) || c.isCertain {
		return store
	}
	return &ir.If{At: h.at, Cond: ir.Apply(opgraph.Ne, c.variable, h.expr(initial)), Then: ir.Block{store}}
}

// prologue computes, once at the start of a function, the checks that depend only on variables which it never assigns.
type prologue struct {
	hostCode
	assigned []*ir.Var
}

func (p *prologue) canCompute(v *value) bool {
	return (v.kind == constant || v.kind == operation || v.kind == entry && !slices.Contains(p.assigned, v.variable)) &&
		!slices.ContainsFunc(v.args, func(arg *value) bool { return !p.canCompute(arg) })
}

// safety returns whether the launch may run.
func (b *body) safety(atLaunch *hostCode, once *prologue) ir.Expr {
	checks, fixed, rest := b.memory.relied, b.int(1), b.int(1)
	if c := b.count; c != nil && (!c.wrapsForever || len(b.exits) > 0) {
		checks = append([]*value{c.safe}, checks...)
	}
	for _, check := range checks {
		if once.canCompute(check) {
			fixed = b.apply(opgraph.And, fixed, check)
		} else {
			rest = b.apply(opgraph.And, rest, check)
		}
	}
	atLaunch.computed[fixed] = once.expr(fixed)
	return atLaunch.expr(b.apply(opgraph.And, fixed, rest))
}
