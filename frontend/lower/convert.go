// This file is if-conversion: it runs a loop's body once on symbols. Both sides of a branch run, each with its own state, and where states meet their
// values become selects. A jump's state waits at its label; one that leaves the loop becomes an exit.

package lower

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// state is the variables' values at a point of the body, in the iterations that reach it. A nil state is unreachable.
type state struct {
	path   path
	values map[*ir.Var]*value // those assigned in this iteration
}

// converter is a body that is being made.
type converter struct {
	*body
	stored  map[*ir.Array]bool // by the loop
	waiting map[*ir.Label][]*state
	jumps   int // how many states are waiting or have left
}

// convert returns one iteration of a frame's loop.
func convert(f *frame) *body {
	x := &converter{body: &body{frame: f, memory: &memory{tester: newTester(f), frame: f}}, stored: analysis.EffectsOf(ir.Block{f.loop}).Stores, waiting: map[*ir.Label][]*state{}}
	x.line = f.loop.Pos.Line
	s := &state{values: map[*ir.Var]*value{}}
	count, rest := f.takeCount(x.truth(x.evalIn(f.loop.Cond, s)))
	x.count = count
	x.memory.gatherFacts(f, count)
	s = x.branch(rest, s, nil, ir.Block{&ir.Break{Label: f.loop.Label}})
	x.end = x.block(f.loop.Next, x.labelled(f.loop.Label, f.loop.Body, s))
	if x.end != nil {
		x.advanceChains()
	}
	return x.body
}

func (x *converter) evalIn(e ir.Expr, s *state) *value {
	if op, isOp := e.(*ir.Op); isOp && x.SharesIn(e) {
		return x.evalLazily(op, s)
	}
	return x.eval(e, func(leaf ir.Expr) *value {
		if load, ok := leaf.(*ir.Load); ok {
			return x.load(x.locate(load.Access, s), s)
		}
		return x.read(leaf.(*ir.Var), s)
	})
}

// evalLazily evaluates each side of a select on its own path, so that the loads there know their conditions.
func (x *converter) evalLazily(op *ir.Op, s *state) *value {
	args := make([]*value, len(op.Args))
	for i, arg := range op.Args {
		at := s
		if op.Code == opgraph.Select && i > 0 && s != nil {
			at = &state{s.path.then(x.truth(args[0]), i == 1), s.values}
		}
		args[i] = x.evalIn(arg, at)
	}
	return x.operation(op.Code, op.Form, args...)
}

func (x *converter) locate(a ir.Access, s *state) location {
	l := location{array: a.Array}
	address := x.int(0)
	for dim, index := range a.Index {
		subscript := x.convert(x.evalIn(index, s), opgraph.I32)
		if dim > 0 {
			address = x.apply(opgraph.Mul, address, x.evalIn(a.Array.Dims[dim].Len, nil))
		}
		address = x.apply(opgraph.Add, address, subscript)
		l.subscripts = append(l.subscripts, x.memory.sumOf(subscript))
	}
	l.address = x.memory.sumOf(address)
	return l
}

func (x *converter) load(l location, s *state) *value {
	if !l.varies() && !x.stored[l.array] {
		if guard, isKnown := x.memory.guardOnHost(l, s); isKnown {
			return x.loadOnHost(l, guard)
		}
	}
	if v := x.promotedAt(l); v != nil {
		return x.read(v, s)
	}
	return x.memory.load(l, s.path)
}

func (x *converter) store(l location, stored *value, s *state) {
	if v := x.promotedAt(l); v != nil {
		s.values[v] = stored
	} else {
		x.memory.store(l, stored, s.path)
	}
}

func (x *converter) block(b ir.Block, s *state) *state {
	for _, statement := range b {
		if s == nil {
			break
		}
		x.line, x.memory.site = statement.Position().Line, x.sites[statement]
		s = x.statement(statement, s)
	}
	return s
}

func (x *converter) statement(statement ir.Stmt, s *state) *state {
	switch statement := statement.(type) {
	case *ir.Assign:
		s.values[statement.Var] = x.evalIn(statement.Value, s)
	case *ir.Store:
		stored := x.evalIn(statement.Value, s)
		x.store(x.locate(statement.Access, s), stored, s)
	case *ir.If:
		return x.branch(x.truth(x.evalIn(statement.Cond, s)), s, statement.Then, statement.Else)
	case *ir.Scope:
		return x.labelled(statement.Label, statement.Body, s)
	case *ir.Break, *ir.Continue, *ir.Return, *ir.Trap:
		x.jump(statement, s)
		return nil
	}
	return s
}

func (x *converter) jump(statement ir.Stmt, s *state) {
	x.jumps++
	var label *ir.Label
	if place := ir.LabelPlace(statement); place != nil {
		label = *place
	}
	_, isBreak := statement.(*ir.Break)
	_, isInside := x.waiting[label]
	switch {
	case label == x.loop.Label && isBreak:
	case isInside:
		x.waiting[label] = append(x.waiting[label], s)
		return
	default:
		x.escapes = append(x.escapes, statement)
		s.values[x.outcome] = x.int(int64(len(x.escapes)))
	}
	x.exits = append(x.exits, s)
}

func (x *converter) branch(cond *value, s *state, then, otherwise ir.Block) *state {
	if cond.kind == constant {
		if cond.word == 0 {
			return x.block(otherwise, s)
		}
		return x.block(then, s)
	}
	jumps := x.jumps
	taken := x.block(then, &state{s.path.then(cond, true), maps.Clone(s.values)})
	notTaken := x.block(otherwise, &state{s.path.then(cond, false), s.values})
	return x.rejoin(s.path, jumps, taken, notTaken)
}

// labelled runs a block whose end the jumps to a label lead to.
func (x *converter) labelled(label *ir.Label, b ir.Block, s *state) *state {
	if s == nil {
		return nil
	}
	before, jumps := s.path, x.jumps
	x.waiting[label] = nil
	end := x.block(b, s)
	arriving := x.waiting[label]
	delete(x.waiting, label)
	x.jumps -= len(arriving)
	return x.rejoin(before, jumps, append(arriving, end)...)
}

// rejoin merges the states at the end of a statement. If no jump has left it, their path is the one before it.
func (x *converter) rejoin(before path, jumpsBefore int, states ...*state) *state {
	merged := x.merge(states)
	if merged != nil && x.jumps == jumpsBefore {
		merged.path = before
	}
	return merged
}

// merge joins states of which at most one is reached in any iteration. The
// last ones parted last, so joining from the back lets their paths cancel.
func (f *frame) merge(states []*state) *state {
	var merged *state
	for _, s := range slices.Backward(states) {
		if s == nil {
			continue
		}
		if merged == nil {
			merged = s
			continue
		}
		joined := &state{f.union(s.path, merged.path), map[*ir.Var]*value{}}
		for _, v := range append(slices.Clip(f.changing), f.outcome) {
			if s.values[v] != nil || merged.values[v] != nil {
				joined.values[v] = f.along(distinguishing(s.path, merged.path), f.read(v, s), f.read(v, merged))
			}
		}
		merged = joined
	}
	return merged
}
