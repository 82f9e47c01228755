// This file chooses tiny loops to unroll, which needs no flag. A proposal is the loops that keep another from being
// pipelined, or a small local array from living in variables. Each is taken if it lowers the price of the whole kernel.

package tune

import (
	"context"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
)

const (
	tinyTrips      = 9
	smallArray     = 32  // elements, and trips of a loop over them
	mostTinyWeight = 256 // of the loops of one proposal, unrolled
)

// proposal is loops to unroll together, as indices into the kernel's outline.
type proposal struct {
	loops []int
	array *ir.Array // unless nil, what they are to turn into variables
}

// HasTinyLoops reports whether [UnrollTiny] has anything to try.
func HasTinyLoops(k *frontend.Kernel) bool { return len(proposals(k.Program())) > 0 }

// UnrollTiny returns the task's kernel with a pragma above each tiny loop that is better unrolled, and those loops' places.
// The task's first IR pass must be the one that applies pragmas. Iterations are those of the kernel's pipelined loops on the task's data.
func UnrollTiny(ctx context.Context, task Task, iterations int64) (_ *frontend.Kernel, places []diag.Pos) {
	t, err := newTuner(task)
	if err != nil {
		return nil, nil
	}
	counted, err := t.profile(ctx, t.program, forecast, false)
	t.isStatic = err == nil && counted.Iterations() == iterations
	loops, foreseen := t.acceptProposals(ctx, forecast)
	// A loop that maps badly, or not at all, must not cost the other loops their gains.
	if len(loops) > 0 && t.mappedCycles(ctx, unrolling(t.program, loops)) > foreseen+foreseen/2 {
		loops, _ = t.acceptProposals(ctx, mapped)
	}
	outline := nest.Outline(t.program.Kernel().Body)
	for _, i := range loops {
		places = append(places, outline[i].Source.Pos)
	}
	return task.Kernel.With(unrolling(t.program, loops)), places
}

// acceptProposals takes each in turn that saves more than a trifle, as far as the budget goes. It returns their loops in order, and the cycles with them.
func (t *tuner) acceptProposals(ctx context.Context, how precision) (loops []int, cycles int64) {
	const trifle, alwaysTried = 50, 4
	plain, err := t.profile(ctx, t.program, how, !t.isStatic)
	if cycles = plain.cycles; err != nil {
		cycles = impossible
	}
	var spent int64
	for i, p := range proposals(t.program) {
		if ctx.Err() != nil || i >= alwaysTried && spent > budget*int64(max(t.Options.Effort, 1)) {
			break
		}
		more := slices.Compact(slices.Sorted(slices.Values(slices.Concat(loops, p.loops))))
		program := unrolling(t.program, more)
		if len(more) == len(loops) || t.runRest(program) != nil || slices.Contains(program.Kernel().Body.Arrays(), p.array) ||
			weight(program.Kernel().Body) > weight(t.program.Kernel().Body)+int64(len(more))*mostTinyWeight {
			continue
		}
		run, err := t.profile(ctx, program, how, !t.isStatic)
		if spent += run.effort; err == nil && run.Iterations() > 0 && run.cycles < cycles-cycles/trifle {
			loops, cycles = more, run.cycles
		}
	}
	return loops, cycles
}

// unrolling returns a copy of p with a pragma above some loops of its outline.
func unrolling(p *ir.Program, loops []int) *ir.Program {
	p = p.Clone()
	kernel := p.Kernel()
	outline := nest.Outline(kernel.Body)
	kernel.Body = kernel.Body.Rewrite(func(s ir.Stmt) ir.Block {
		if slices.ContainsFunc(loops, func(i int) bool { return s == ir.Stmt(outline[i].Source) }) {
			return ir.Block{&ir.Pragma{At: ir.At{Pos: s.Position()}, Text: "unroll"}, s}
		}
		return ir.Block{s}
	})
	return p
}

func weight(b ir.Block) int64 { return int64(b.Count() + ir.Accesses(b)) }

// proposals lists those for inner loops before those for the loops around them, and those for arrays last.
func proposals(p *ir.Program) (all []proposal) {
	body := p.Kernel().Body
	o := tinyOutline{nest.Outline(body), map[*ir.Loop]bool{}}
	o.keepUsers(body)
	for i, loop := range slices.Backward(o.loops) {
		if inner, total := o.inside(i, nil); loop.Children > 0 && total <= mostTinyWeight {
			all = append(all, proposal{loops: inner})
		}
	}
	for _, a := range body.Arrays() {
		if a.Storage != ir.Local || a.Lasts || a.IsOpen() {
			continue
		}
		if length, isConstant := ir.IntValue(a.Stride(-1)); isConstant && length <= smallArray {
			if loops := o.over(a); len(loops) > 0 {
				all = append(all, proposal{loops, a})
			}
		}
	}
	return all
}

type tinyOutline struct {
	loops []nest.Loop
	kept  map[*ir.Loop]bool // by the user's pragmas
}

// keepUsers marks each loop that a pragma unrolls in part or not at all, and all loops of a nest that other pragmas reshape.
func (o tinyOutline) keepUsers(body ir.Block) {
	reshaped := body.Clone().Rewrite(func(s ir.Stmt) ir.Block {
		if _, unrolls := unrollFactor(s); unrolls {
			return nil
		}
		return ir.Block{s}
	})
	open := map[diag.Pos]bool{}
	closeUsers(reshaped, open)
	var factors []int64
	for s := range body.All() {
		if factor, unrolls := unrollFactor(s); unrolls {
			factors = append(factors, factor)
		} else if i := slices.IndexFunc(o.loops, func(l nest.Loop) bool { return s == ir.Stmt(l.Source) }); i >= 0 {
			_, isClosed := open[s.Position()]
			isPartial := func(factor int64) bool { return factor != nest.AllIterations && factor < max(o.loops[i].Trips, 2) }
			o.kept[o.loops[i].Source], factors = isClosed || slices.ContainsFunc(factors, isPartial), nil
		}
	}
}

// unrollFactor matches a pragma that unrolls the loop below it.
func unrollFactor(s ir.Stmt) (factor int64, unrolls bool) {
	pragma, isPragma := s.(*ir.Pragma)
	if !isPragma {
		return 0, false
	}
	d, err := nest.Parse(pragma.Text)
	unroll, unrolls := d.Transformation.(nest.Unroll)
	return unroll.Factor, unrolls && err == nil && d.Skip == 0
}

// inside returns the loops in a loop, and their weight when unrolled, which is past mostTinyWeight if one is not tiny.
// Counters are those of the loops around them that are unrolled too.
func (o tinyOutline) inside(parent int, counters []string) (loops []int, total int64) {
	for i, loop := range o.loops {
		if loop.Parent == parent {
			inner, own := o.whole(i, tinyTrips, counters)
			loops, total = append(loops, inner...), total+own
		}
	}
	return loops, total
}

// whole is like inside, but includes the loop itself.
func (o tinyOutline) whole(i int, mostTrips int64, counters []string) (loops []int, total int64) {
	loop := o.loops[i]
	trips, varies := loop.MostTrips, func(e ir.Expr) bool {
		v, isVar := e.(*ir.Var)
		return isVar && !slices.Contains(counters, v.Name) || ir.ReadsMemory(e)
	}
	if trips == nest.Unknown && loop.Counter != "" && len(counters) > 0 && !slices.ContainsFunc(loop.Bounds, func(e ir.Expr) bool { return ir.Contains(e, varies) }) {
		trips = o.loops[loop.Parent].MostTrips // a guess for a triangle; the result is weighed again
	}
	if trips == nest.Unknown || trips > mostTrips || o.kept[loop.Source] {
		return nil, mostTinyWeight + 1
	}
	loops, total = o.inside(i, append(slices.Clip(counters), loop.Counter))
	return append(loops, i), max(trips, 1) * max(total, weight(loop.Source.Body))
}

// over returns the loops whose counters are in an array's subscripts, if all can be unrolled and another loop then gains by it.
func (o tinyOutline) over(a *ir.Array) (loops []int) {
	var total int64
	isUsedInLoop := false
	for i, loop := range o.loops {
		switch {
		case slices.Contains(loops, i) || !slices.Contains(loop.Source.Body.Arrays(), a):
		case !isInSubscript(loop, a):
			isUsedInLoop = true
		case !o.kept[loop.Source]: // else the user's pragmas may unroll it
			inner, own := o.whole(i, smallArray, nil)
			loops, total = append(loops, inner...), total+own
		}
	}
	if !isUsedInLoop || total > mostTinyWeight {
		return nil
	}
	return loops
}

func isInSubscript(loop nest.Loop, a *ir.Array) (found bool) {
	isCounter := func(e ir.Expr) bool { v, isVar := e.(*ir.Var); return isVar && v.Name == loop.Counter }
	note := func(access ir.Access) { found = found || access.Array == a && ir.Contains(access.Flat(), isCounter) }
	loop.Source.Body.Inspect(func(e ir.Expr) {
		if load, isLoad := e.(*ir.Load); isLoad {
			note(load.Access)
		}
	})
	for store := range ir.Find[*ir.Store](loop.Source.Body) {
		note(store.Access)
	}
	return found
}
