// This file rids loops of divisions by variables, for an array that has no divider. It decides where each division goes, and
// quotients.go has the arithmetic. One that a whole nest leaves unchanged moves before the nest, for the host. If only the divisor is
// unchanged, the host computes its reciprocal there. Any other becomes a loop, as far out in the nest as its operands allow.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// ExpandDivisions leaves a division by a variable only outside loops, or in a loop that stays on the host anyway.
func ExpandDivisions(p *ir.Program) {
	for _, f := range p.Funcs {
		x := &expander{known: map[ir.Stmt][]*ir.Op{}, movesLoads: f.Name == p.Entry && !ir.IsRecursive(p, f)}
		f.Body = analysis.Walk(f.Body, func(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
			if loop, isLoop := s.(*ir.Loop); isLoop {
				known = known.Inside(loop)
			}
			if slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return divides(*e) }) {
				x.known[s] = slices.Clone(known.Conditions)
			}
			return nil, true
		})
		if len(x.known) > 0 {
			x.findNests(&f.Body)
			simplifyFunc(f)
		}
	}
}

func divides(e ir.Expr) bool { return ir.Contains(e, analysis.DividesByVariable) }

type expander struct {
	known       map[ir.Stmt][]*ir.Op // the orderings that hold at each statement which divides
	movesLoads  bool                 // different arrays are apart
	levels      []*level             // the loops around this point, the outermost first
	reciprocals []*reciprocal        // of this nest
}

// level is a loop, with the code that has moved before it.
type level struct {
	changes analysis.Effects
	before  ir.Block
	// onEntry is code that loads what the first iteration is sure to load, and so runs only if there is one.
	onEntry ir.Block
}

// site is where a statement's divisions go, and what is known there.
type site struct {
	code
	ranges *analysis.Ranges
	done   []*division // those whose results still hold
	isSure bool        // the first iteration of the nearest loop gets here
}

func (x *expander) findNests(b *ir.Block) {
	var result ir.Block
	for _, s := range *b {
		loop, isLoop := s.(*ir.Loop)
		if isLoop && !needsHost(loop) {
			x.reciprocals = nil
			result = append(result, x.block(ir.Block{s}, nil, false)...)
			continue
		}
		for _, inner := range ir.Blocks(s) {
			if !ir.IsFallback(s) {
				x.findNests(inner)
			}
		}
		result = append(result, s)
	}
	*b = result
}

// needsHost reports whether a loop is a fallback, calls a function or computes with floats, which takes more than a divider would.
func needsHost(loop *ir.Loop) (needs bool) {
	b := ir.Block{loop}
	changes := analysis.EffectsOf(b)
	b.Inspect(func(e ir.Expr) {
		op, isOp := e.(*ir.Op)
		needs = needs || isOp && (op.Form.Type.IsFloat() || op.Code == opgraph.FloatToInt) && !changes.Leaves(e)
	})
	return needs || loop.Fallback || ir.Has[*ir.Call](b)
}

// stillHolding returns the divisions whose operands some code leaves alone.
func stillHolding(done []*division, b ir.Block) []*division {
	if len(done) == 0 {
		return nil
	}
	changes := analysis.EffectsOf(b)
	return slices.DeleteFunc(slices.Clone(done), func(d *division) bool { return !changes.Leaves(d.op) })
}

func (x *expander) block(b ir.Block, done []*division, isSure bool) ir.Block {
	here := &site{done: slices.Clip(done), isSure: isSure}
	for _, s := range b {
		here.at, here.ranges = ir.At{Pos: s.Position()}, analysis.NewRanges(x.known[s])
		if loop, isLoop := s.(*ir.Loop); isLoop {
			here.done = stillHolding(here.done, ir.Block{s})
			x.loop(loop, here)
		} else {
			for _, place := range ir.Exprs(s) {
				*place = x.expr(*place, here)
			}
			for _, inner := range ir.Blocks(s) {
				*inner = x.block(*inner, here.done, false)
			}
		}
		here.block, here.done = append(here.block, s), stillHolding(here.done, ir.Block{s})
		here.isSure = here.isSure && analysis.Escape(ir.Block{s}) == nil && !ir.Has[*ir.Trap](ir.Block{s})
	}
	return here.block
}

// loop adds to outside what moves out of a loop. From the first part of the test that needs statements, the test moves into the body.
func (x *expander) loop(loop *ir.Loop, outside *site) {
	own := &level{changes: analysis.EffectsOf(ir.Block{loop})}
	x.levels = append(x.levels, own)
	test := &site{code: code{at: loop.At}, ranges: outside.ranges, done: slices.Clip(outside.done)}
	if divides(loop.Cond) {
		conjuncts := analysis.Conjuncts(loop.Cond)
		loop.Cond = ir.Int(1)
		for _, conjunct := range conjuncts {
			if conjunct = x.expr(conjunct, test); len(test.block) > 0 {
				test.block = append(test.block, &ir.If{At: loop.At, Cond: ir.Not(conjunct), Then: ir.Block{&ir.Break{At: loop.At, Label: loop.Label}}})
			} else {
				loop.Cond = ir.Select(loop.Cond, ir.Truth(conjunct), ir.Int(0))
			}
		}
	}
	loop.Body = append(test.block, x.block(loop.Body, test.done, len(test.block) == 0)...)
	loop.Next = x.block(loop.Next, outside.done, false)
	x.levels = x.levels[:len(x.levels)-1]
	if loop.Fallback {
		ir.MarkFallback(slices.Concat(own.before, own.onEntry, loop.Body, loop.Next))
	}
	if len(own.before) > 0 {
		outside.block = append(outside.block, &ir.Unchecked{At: loop.At, Body: own.before})
	}
	if len(own.onEntry) > 0 {
		outside.block = append(outside.block, &ir.If{At: loop.At, Cond: loop.Cond, Then: ir.Block{&ir.Unchecked{At: loop.At, Body: own.onEntry}}})
	}
}

// expr returns e without divisions by variables, and adds the statements that this needs.
func (x *expander) expr(e ir.Expr, here *site) ir.Expr {
	if !divides(e) {
		return e
	}
	if analysis.DividesByVariable(e) {
		return x.divide(e.(*ir.Op), here)
	}
	op, isOp := e.(*ir.Op)
	if isOp && op.Code == opgraph.Select {
		return x.choose(op, here)
	}
	operands := slices.Clone(ir.Operands(e))
	for i := range operands {
		operands[i] = x.expr(operands[i], here)
	}
	if isOp {
		return op.With(operands)
	}
	return &ir.Load{Access: ir.Access{Array: e.(*ir.Load).Array, Index: operands}}
}

// choose makes a branch of a select whose sides need statements, since only one side may be evaluated.
func (x *expander) choose(op *ir.Op, here *site) ir.Expr {
	cond := x.expr(op.Args[0], here)
	var sides [2]*site
	var values [2]ir.Expr
	for i := range sides {
		sides[i] = &site{code: code{at: here.at}, ranges: here.ranges, done: slices.Clip(here.done)}
		values[i] = x.expr(op.Args[1+i], sides[i])
	}
	if len(sides[0].block)+len(sides[1].block) == 0 {
		return ir.Select(cond, values[0], values[1])
	}
	chosen := ir.NewVar("chosen", op.Type())
	for i, side := range sides {
		side.set(chosen, values[i])
	}
	here.block = append(here.block, &ir.If{At: here.at, Cond: cond, Then: sides[0].block, Else: sides[1].block})
	return chosen
}

// home returns the outermost block before a loop in which e may be evaluated instead, and how many loops lie around that.
// It returns nil if there is none.
func (x *expander) home(e ir.Expr, here *site) (_ *ir.Block, depth int) {
	depth = slices.IndexFunc(x.levels, func(l *level) bool { return l.changes.Leaves(e) })
	switch last := len(x.levels) - 1; {
	case depth < 0 || !x.movesLoads && ir.ReadsMemory(e):
		return nil, 0
	case !ir.Contains(e, mayStray):
		return &x.levels[depth].before, depth
	case here.isSure:
		return &x.levels[last].onEntry, last
	}
	return nil, 0
}

// mayStray reports whether e is a load that could lie outside its array.
func mayStray(e ir.Expr) bool {
	load, isLoad := e.(*ir.Load)
	return isLoad && (load.Array.IsOpen() || analysis.MayFault(load))
}

func (x *expander) divide(op *ir.Op, here *site) ir.Expr {
	for _, d := range here.done {
		if d.op.Form == op.Form && slices.EqualFunc(d.op.Args, op.Args, ir.Equal) {
			return d.result(op.Code)
		}
	}
	d, levels := newDivision(op, here.ranges), x.levels
	switch home, depth := x.home(op, here); {
	case home == nil:
		x.expand(d, here)
	case depth == 0:
		moved := code{here.at, *home}
		d.divideOnHost(&moved)
		*home = moved.block
	default:
		moved := &site{code: code{here.at, *home}, ranges: here.ranges}
		x.levels = slices.Clone(levels[:depth])
		x.expand(d, moved)
		x.levels, *home = levels, moved.block
	}
	here.done = append(here.done, d)
	return d.result(op.Code)
}

// expand computes a division on the array.
func (x *expander) expand(d *division, here *site) {
	dividend := x.expr(d.op.Args[0], here)
	home, depth := x.home(d.op.Args[1], here)
	i := slices.IndexFunc(x.reciprocals, d.canUse)
	if i < 0 && (home == nil || depth > 0) || d.signed.Bits() > 32 {
		d.divideInLoop(&here.code, dividend, x.expr(d.op.Args[1], here))
		return
	}
	if i < 0 {
		moved := code{here.at, *home}
		i, x.reciprocals = len(x.reciprocals), append(x.reciprocals, d.reciprocal(&moved))
		*home = moved.block
	}
	d.multiply(&here.code, dividend, x.reciprocals[i])
}
