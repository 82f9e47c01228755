// This file turns structured statements into a control-flow graph, with guesses at how often each block runs.

package region

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// step assigns a variable or, if that is nil, stores.
type step struct {
	variable *ir.Var
	access   ir.Access
	value    ir.Expr
	guard    ir.Expr // of a store; nil if it always runs
	// tests are the outcomes of the branches that the step has been moved above. It has an effect only if all are true.
	tests     []*ir.Var
	isAddress bool // its value is likely to serve as one, and is worth computing as a linear form
	line      int
}

// edge leads to a block, or out of the routine if that is nil.
type edge struct {
	to     *block
	share  float64
	isCold bool // ordinary data never takes it
}

type block struct {
	pos   diag.Pos
	steps []step
	loop  *pipelined // instead of steps
	// With a condition, the block ends in taken if that is not 0. Otherwise it ends in next.
	cond        ir.Expr
	next, taken edge

	number   int // in the order of the source
	weight   float64
	isHot    bool // its nearest loop holds no other that is not pipelined
	isRetest bool // it tells apart the cases that a merged branch has left, so merging it again would never end
	isFinal  bool // it delivers the results

	carried []carried
	summary *summary // nil after a change
	liveIn  analysis.Vars
	entries int             // the edges that lead here
	copied  map[*block]bool // the blocks of which it holds a copy
}

// pipelined is a launched loop, whose live-ins and outputs have become ports.
type pipelined struct {
	lower.Loop
	reads, writes map[string]*ir.Var
}

// flow is a routine in the making. Its variables are its own; those of the host program stand for their values at the launch.
type flow struct {
	*terms
	launched []lower.Loop
	blocks   []*block // the entry first
	// own gives what the routine reads for a variable that it assigns: its own copy, or else a value that the host can compute.
	own     map[*ir.Var]ir.Expr
	isFixed analysis.Vars // those that are assigned once, before all uses
	// Ports carry values between a loop and the blocks next to it, and trips is the controller's count.
	isPort  analysis.Vars
	trips   *ir.Var
	results []result
	// A jump out of the routine gives outcome the number of its statement, from 1.
	outcome *ir.Var
	escapes []ir.Stmt

	current, final *block
	weight         float64
	isHot          bool
	breaks, nexts  map[*ir.Label]*block
}

// result is an output of the routine, for a variable of the host.
type result struct{ output, host *ir.Var }

// The guesses at how often a loop goes on, and a branch enters a loop that is right behind it or further in.
const repeatShare, enterShare, sideShare = 0.9, 0.9, 0.3

func newFlow(run ir.Block, exposed analysis.Vars, results []*ir.Var, launched []lower.Loop, limits ir.Limits) *flow {
	f := &flow{
		terms: newTerms(limits), launched: launched, own: map[*ir.Var]ir.Expr{}, isFixed: analysis.Vars{}, isPort: analysis.Vars{},
		weight: 1, breaks: map[*ir.Label]*block{}, nexts: map[*ir.Label]*block{},
	}
	pos := run[0].Position()
	f.current, f.trips, f.outcome = f.newBlock(pos), f.newPort("trips", opgraph.U32), f.newVariable("outcome", opgraph.I32)
	f.assign(f.outcome, ir.Int(0), pos)
	for s := range run.All() {
		for _, target := range ir.Targets(s) {
			v := *target
			f.isFixed[v] = f.own[v] == nil && !exposed[v] && !slices.Contains(results, v)
			if f.own[v] == nil {
				own := f.newVariable(v.Name, v.Scalar)
				f.own[v] = own
				f.assign(own, v, pos)
			}
		}
	}
	f.final = &block{pos: run[len(run)-1].Position(), weight: 1, isFinal: true}
	f.add(run)
	f.goOn(f.final)
	deliver := func(host *ir.Var, value ir.Expr) {
		f.results = append(f.results, result{f.newVariable(host.Name, host.Scalar), host})
		f.assign(f.results[len(f.results)-1].output, value, f.final.pos)
	}
	for _, v := range results {
		deliver(v, f.own[v])
	}
	if len(f.escapes) > 0 {
		deliver(ir.NewVar("outcome", opgraph.I32), f.outcome)
	}
	return f
}

func (f *flow) newPort(name string, t opgraph.Type) *ir.Var {
	v := f.newVariable(name, t)
	f.isPort[v] = true
	return v
}

func (f *flow) newBlock(pos diag.Pos) *block { return f.enter(f.later(pos, 1)) }

// later returns a block that runs so many times for each time that the current one does, and that has no place in the order yet.
func (f *flow) later(pos diag.Pos, share float64) *block {
	return &block{pos: pos, weight: f.weight * share, isHot: f.isHot, next: edge{share: 1}}
}

func (f *flow) enter(b *block) *block {
	b.number, f.blocks, f.current, f.weight = len(f.blocks), append(f.blocks, b), b, b.weight
	return b
}

func (f *flow) jump(to *block) { f.current.next = edge{to: to, share: 1} }

func (f *flow) goOn(b *block) {
	f.jump(b)
	f.enter(b)
}

func (f *flow) branch(cond ir.Expr, taken, next *block, share float64) {
	f.current.cond, f.current.taken, f.current.next = cond, edge{to: taken, share: share}, edge{to: next, share: 1 - share}
}

func (f *flow) assign(v *ir.Var, value ir.Expr, pos diag.Pos) {
	f.current.steps = append(f.current.steps, step{variable: v, value: value, line: pos.Line})
}

// expr returns an expression of the host program in the routine's terms.
func (f *flow) expr(e ir.Expr) ir.Expr {
	return ir.Map(e, func(e ir.Expr) ir.Expr {
		if v, isVar := e.(*ir.Var); isVar && f.own[v] != nil {
			return f.own[v]
		}
		return e
	})
}

func (f *flow) access(a ir.Access) ir.Access {
	return f.expr(&ir.Load{Access: a}).(*ir.Load).Access
}

// isInvariant reports whether the host can compute an expression before the launch.
func (f *flow) isInvariant(e ir.Expr) bool {
	return f.evaluate(e, &summary{}).isInvariant
}

func (f *flow) add(b ir.Block) {
	originals := map[*ir.Store]*ir.Var{}
	for i, s := range b {
		switch s := s.(type) {
		case *ir.Assign:
			if value := f.expr(s.Value); f.isFixed[s.Var] && f.isInvariant(value) {
				f.own[s.Var] = f.evaluate(value, &summary{}).expr
			} else {
				f.assign(f.own[s.Var].(*ir.Var), value, s.Pos)
			}
		case *ir.Store:
			store := step{access: f.access(s.Access), value: f.expr(s.Value), line: s.Pos.Line}
			if original := originals[s]; original != nil {
				bits := opgraph.Form{Type: opgraph.IntType(original.Scalar.Bits(), false)}
				store.guard = &ir.Op{Code: opgraph.Ne, Form: bits, Args: []ir.Expr{store.value, original}}
			}
			f.current.steps = append(f.current.steps, store)
		case *ir.Launch:
			// On the array an address outside an array wraps around it. An element there keeps its bits, so it is written back only if they change.
			for store := range ir.Find[*ir.Store](b[i+1:]) {
				if store.MayBeOutside {
					originals[store] = f.newVariable("original", store.Array.Scalar)
					f.assign(originals[store], &ir.Load{Access: f.access(store.Access)}, store.Pos)
				}
			}
			f.addLaunch(s)
		case *ir.Unchecked:
			f.add(s.Body)
		case *ir.If:
			f.addIf(s)
		case *ir.Loop:
			f.addLoop(s)
		case *ir.Scope:
			f.breaks[s.Label] = f.later(s.Pos, 1)
			f.add(s.Body)
			f.goOn(f.breaks[s.Label])
		case *ir.Break:
			f.leave(s, f.breaks[s.Label])
		case *ir.Continue:
			f.leave(s, f.nexts[s.Label])
		case *ir.Return, *ir.Trap:
			f.leave(s, nil)
		}
	}
}

// leave jumps to a block or, without one, has the host run the statement after the launch.
func (f *flow) leave(s ir.Stmt, to *block) {
	if to == nil {
		f.escapes, to = append(f.escapes, s), f.final
		f.assign(f.outcome, ir.Int(len(f.escapes)), s.Position())
	}
	f.jump(to)
	f.newBlock(s.Position()) // which nothing reaches
}

func isCold(b ir.Block) bool {
	return slices.ContainsFunc(b, func(s ir.Stmt) bool { _, isTrap := s.(*ir.Trap); return isTrap || ir.IsFallback(s) })
}

func hasLoop(b ir.Block) bool { return ir.Has[*ir.Launch](b) || ir.Has[*ir.Loop](b) }

func (f *flow) addIf(s *ir.If) {
	const coldShare = 0.001
	cond, share := f.expr(s.Cond), 0.5
	thenIsCold, elseIsCold := isCold(s.Then), isCold(s.Else) || s.IsEntry && f.isInvariant(cond)
	switch {
	case thenIsCold:
		share = coldShare
	case elseIsCold:
		share = 1 - coldShare
	case s.IsEntry:
		share = enterShare
	case hasLoop(s.Then) && !hasLoop(s.Else):
		share = sideShare
	case hasLoop(s.Else) && !hasLoop(s.Then):
		share = 1 - sideShare
	}
	then, otherwise, join := f.later(s.Pos, share), f.later(s.Pos, 1-share), f.later(s.Pos, 1)
	f.current.pos = s.Pos
	f.branch(cond, then, otherwise, share)
	f.current.taken.isCold, f.current.next.isCold = thenIsCold, elseIsCold
	f.enter(then)
	f.add(s.Then)
	f.jump(join)
	f.enter(otherwise)
	f.add(s.Else)
	f.goOn(join)
}

func (f *flow) addLoop(s *ir.Loop) {
	const trips = 1 / (1 - repeatShare)
	after, wasHot := f.later(s.Pos, 1), f.isHot
	f.isHot = !s.Fallback && !slices.ContainsFunc(slices.Collect(ir.Find[*ir.Loop](slices.Concat(s.Body, s.Next))), func(l *ir.Loop) bool { return !l.Fallback })
	head, body, next := f.later(s.Pos, trips), f.later(s.Pos, trips*repeatShare), f.later(s.Pos, trips*repeatShare)
	f.breaks[s.Label], f.nexts[s.Label] = after, next
	f.goOn(head)
	f.branch(f.expr(s.Cond), body, after, repeatShare)
	f.enter(body)
	f.add(s.Body)
	f.goOn(next)
	f.add(s.Next)
	f.jump(head)
	f.isHot = wasHot
	f.enter(after)
}

// addLaunch gives each live-in that varies a port, and leaves the others to the host.
func (f *flow) addLaunch(s *ir.Launch) {
	loop := &pipelined{f.launched[s.Loop], map[string]*ir.Var{}, map[string]*ir.Var{}}
	loop.Graph = loop.Graph.Clone()
	known, values := f.summarize(f.current), map[string]ir.Expr{}
	for _, in := range s.LiveIns {
		values[in.Name] = f.expr(in.Value)
	}
	type base struct {
		form linear
		node opgraph.NodeID
	}
	var bases []base
	g, name := loop.Graph, loop.Graph.Namer()
	for id := range opgraph.NodeID(len(g.Nodes)) {
		n := g.Nodes[id]
		if n.Op != opgraph.LiveIn {
			continue
		}
		value := f.evaluate(values[n.Value.LiveIn], known)
		if value.isInvariant {
			g.Nodes[id] = f.immediate(value, n)
			continue
		}
		// Addresses that lie a fixed distance apart share one port, and in the end one counter.
		if form := f.linearOf(value); n.Type == opgraph.I32 && isOnlyAdded(g, id) {
			if i := slices.IndexFunc(bases, func(b base) bool { return !form.Minus(b.form).Wrapped().Has(varies) }); i >= 0 {
				gap := g.Add(f.immediate(f.sum(form.Minus(bases[i].form), nil), opgraph.Node{Name: name("gap"), Form: n.Form, Line: n.Line}))
				g.Nodes[id] = opgraph.Node{Name: n.Name, Op: opgraph.Add, Form: n.Form, Line: n.Line, Args: []opgraph.Operand{{Node: bases[i].node}, {Node: gap}}}
				continue
			}
			bases = append(bases, base{form, id})
		}
		port := f.newPort(n.Name, value.expr.Type())
		f.current.steps = append(f.current.steps, step{variable: port, value: values[n.Value.LiveIn], line: s.Pos.Line, isAddress: port.Scalar == opgraph.I32 && isOnlyAdded(g, id)})
		g.Nodes[id].Value.LiveIn, loop.reads[port.Name] = port.Name, port
	}
	trips := ir.Convert(f.expr(s.Trips), opgraph.IntType(s.Trips.Type().Bits(), false))
	if trips.Type() == opgraph.U64 { // the host refuses a run that gets this far
		trips = ir.Apply(opgraph.Umin, trips, ir.Number(opgraph.U64, math.MaxInt32))
	}
	f.assign(f.trips, ir.Convert(trips, opgraph.U32), s.Pos)
	f.goOn(f.later(s.Pos, 1))
	f.current.loop = loop
	f.goOn(f.later(s.Pos, 1))
	for _, out := range s.Outputs {
		loop.writes[out.Name] = f.newPort(out.Name, out.Var.Scalar)
		f.assign(f.own[out.Var].(*ir.Var), loop.writes[out.Name], s.Pos)
	}
}

// firstDivision finds a division by a variable that the host cannot make before the launch.
func (f *flow) firstDivision() (line int, found bool) {
	f.prune()
	for _, b := range f.blocks {
		f.needed(f.summaryOf(b), f.liveOut(b), func(t *term) {
			if !found && !t.isInvariant && analysis.DividesByVariable(t.expr) {
				line, found = t.line, true
			}
		})
	}
	return line, found
}

// isOnlyAdded reports whether a node serves only as a term of sums.
func isOnlyAdded(g *opgraph.Graph, id opgraph.NodeID) bool {
	return !slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool {
		return n.Op != opgraph.Add && slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return arg.Node == id })
	})
}
