// This file gives a loop's variables their forms, and bounds the number of its iteration.

package footprint

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostAsides bounds how deep iterations are run aside within each other, since each level may double the work.
const mostAsides = 3

func (w *walker) loop(l *ir.Loop) outcome {
	l, runsOnce := withTestFirst(l)
	assigned := ir.Block{l}.Assigned()
	starts := w.valuesOf(assigned)
	w.forget(assigned)
	for store := range ir.Find[*ir.Store](ir.Block{l}) {
		w.of(store.Array).mayHaveChanged = true
	}
	steps, iteration := w.steps(l), w.newSymbol(symbol{isIteration: true})
	for i, v := range assigned {
		w.values[v] = value{form: starts[i].form.plus(steps[v].times(iteration.form()))}
		if most := mostGrowth(l, v); steps[v] == nil && most > 0 {
			grown := w.bounded([]*form{constant(0)}, []*form{iteration.form().times(constant(most))})
			w.values[v] = value{form: starts[i].form.plus(grown.form)}
		}
	}
	tests, body := analysis.Conjuncts(l.Cond), l.Body
	if head, leaves := analysis.LeadingExit(l); leaves != nil && ir.Accesses(head) == 0 {
		w.block(head)
		tests, body = analysis.Conjuncts(ir.Not(leaves)), body[len(head)+1:]
	}
	var trips *form // nil unless it is exact
	for i, test := range tests {
		inTest := w.witnessed(func() {
			if iteration.upper == nil {
				trips = w.bound(iteration, test, runsOnce)
			}
			w.eval(test)
		})
		if i == 0 {
			w.keepFromLoop(inTest, iteration, constant(1), false)
		}
	}
	outer, runs := w.nonNegative, w.runs
	w.nonNegative, w.runs = slices.Concat(outer, iteration.upper), runs*max(trips.guess(), 1)
	var inBody, inNext outcome
	witnesses := w.witnessed(func() { inBody = w.block(body) })
	if ir.JumpsTo(body, l.Label) { // a continue may have skipped any assignment
		w.forget(body.Assigned())
	}
	later := w.witnessed(func() { inNext = w.block(l.Next) })
	w.nonNegative, w.runs = outer, runs
	w.forget(assigned)

	jumps := slices.Concat(inBody.jumps, inNext.jumps)
	result := outcome{jumps: slices.DeleteFunc(slices.Clone(jumps), func(j jump) bool { return j.to == l.Label })}
	if len(tests) > 1 || trips == nil {
		return result
	}
	if slices.ContainsFunc(jumps, func(j jump) bool { return j != jump{l.Label, true} }) {
		w.keepFromLoop(witnesses, iteration, trips, false)
		return result
	}
	w.keepFromLoop(slices.Concat(witnesses, later), iteration, trips, true)
	for _, f := range inBody.fills {
		if repeated, ok := f.repeated(iteration, trips); ok {
			repeated.followsRead = w.arrays[f.array].isRead
			result.fills = append(result.fills, repeated)
		}
	}
	if trips.isInvariant() && len(body) == len(l.Body) {
		count, provisos := trips.expr()
		done := w.invariant(ir.Apply(opgraph.Smax, count, wide(0)), analysis.Between(0, max(trips.values().High, 0))).provided(provisos...)
		for i, v := range assigned {
			w.values[v] = value{form: starts[i].form.plus(steps[v].times(done))}
		}
	}
	return result
}

// withTestFirst turns a loop that ends in its test, as do and while make it, into one that starts with it. The two agree if the test holds on entry.
func withTestFirst(l *ir.Loop) (_ *ir.Loop, isTurned bool) {
	if !ir.IsInt(l.Cond, 1) || len(l.Next) == 0 {
		return l, false
	}
	next := slices.Clone(l.Next[:len(l.Next)-1])
	_, leaves := analysis.LeadingExit(&ir.Loop{Label: l.Label, Cond: l.Cond, Body: l.Next[len(next):]})
	if leaves == nil || ir.ReadsMemory(leaves) || len(analysis.Conjuncts(ir.Not(leaves))) > 1 {
		return l, false
	}
	if n := len(next); n >= 2 { // a test of --k reads a temporary, which then holds what k does
		first, isAssign := next[n-2].(*ir.Assign)
		if second, isCopy := next[n-1].(*ir.Assign); isAssign && isCopy && second.Value == ir.Expr(first.Var) {
			next[n-2], next[n-1] = &ir.Assign{Var: second.Var, Value: first.Value}, &ir.Assign{Var: first.Var, Value: second.Var}
			leaves = analysis.Bindings{first.Var: second.Var}.In(leaves)
		}
	}
	return &ir.Loop{At: l.At, Label: l.Label, Cond: ir.Not(leaves), Body: l.Body, Next: next}, true
}

// steps returns what each iteration adds to the variables to which it only adds. The loop's variables must be unknown.
func (w *walker) steps(l *ir.Loop) map[*ir.Var]*form {
	steps, isStep, certain := map[*ir.Var]*form{}, map[ir.Stmt]bool{}, l.Next
	if !slices.ContainsFunc(slices.Collect(ir.Find[*ir.Continue](l.Body)), func(c *ir.Continue) bool { return c.Label == l.Label }) {
		certain = slices.Concat(l.Body, l.Next)
	}
	for _, s := range certain {
		v, increase := analysis.Increment(s)
		if increase == nil || ir.ReadsMemory(increase) {
			continue
		}
		if step := w.eval(increase).form; step.isDetermined() {
			if steps[v] != nil {
				step = step.plus(steps[v])
			}
			steps[v], isStep[s] = step, step != nil
		}
	}
	for s := range (ir.Block{l}).All() {
		for _, target := range ir.Targets(s) {
			if !isStep[s] {
				delete(steps, *target)
			}
		}
	}
	if len(certain) > len(l.Next) {
		maps.Copy(steps, w.innerSteps(certain))
	}
	return steps
}

// innerSteps returns what an iteration adds to the variables that its inner loops carry on with, as they do a pointer through the rows
// of an image. It runs the iteration aside, from values of which nothing is known, and keeps the differences that are invariant.
func (w *walker) innerSteps(iteration ir.Block) map[*ir.Var]*form {
	isCarried := map[*ir.Var]bool{}
	for inner := range ir.Find[*ir.Loop](iteration) {
		for _, v := range (ir.Block{inner}).Assigned() {
			if !v.Scalar.IsFloat() {
				isCarried[v] = true
			}
		}
	}
	for s := range iteration.All() {
		if _, increase := analysis.Increment(s); increase == nil {
			for _, target := range ir.Targets(s) {
				delete(isCarried, *target)
			}
		}
	}
	if len(isCarried) == 0 || w.asides == mostAsides {
		return nil
	}
	aside := *w
	aside.values, aside.arrays, aside.witnesses, aside.asides = maps.Clone(w.values), map[*ir.Array]*accesses{}, nil, w.asides+1
	for a, so := range w.arrays {
		aside.of(a).mayHaveChanged = so.mayHaveChanged
	}
	steps := map[*ir.Var]*form{}
	for _, v := range iteration.Assigned() {
		if isCarried[v] {
			start := aside.newSymbol(symbol{}).form()
			aside.values[v], steps[v] = value{form: start}, start
		}
	}
	aside.block(iteration)
	w.symbols = aside.symbols
	for v, start := range steps {
		if steps[v] = aside.values[v].form.minus(start); !steps[v].isInvariant() {
			delete(steps, v)
		}
	}
	return steps
}

// mostGrowth returns the most that one iteration adds to a variable that only rises by constants, as the end of a compacted array does, or else 0.
func mostGrowth(l *ir.Loop, v *ir.Var) (most int64) {
	const largestStep = 1 << 16
	for s := range slices.Concat(l.Body, l.Next).All() {
		if inner, isLoop := s.(*ir.Loop); isLoop && slices.Contains(ir.Block{inner}.Assigned(), v) {
			return 0
		}
		if !slices.ContainsFunc(ir.Targets(s), func(target **ir.Var) bool { return *target == v }) {
			continue
		}
		_, increase := analysis.Increment(s)
		step, isConstant := ir.IntValue(increase)
		if !isConstant || step < 0 || step > largestStep {
			return 0
		}
		most += step
	}
	return most
}

// bound limits a loop's iteration by a test that compares a counter with a limit. It returns the trips if it knows them, as a number that is 0 or less for none.
// With runsOnce that holds only where the test passes on entry.
func (w *walker) bound(iteration *symbol, test ir.Expr, runsOnce bool) (trips *form) {
	var start *form
	l, ok := analysis.LimitOf(ir.Truth(test), func(counter ir.Expr) int64 {
		var slope *form
		slope, start = w.eval(counter).form.split(iteration)
		step, _ := slope.constant()
		return step
	})
	if !ok {
		return nil
	}
	own, compared, mustMeet := l.Counter.Type(), l.Test.Form.Type, l.Test.Code == opgraph.Ne
	last := w.exact(w.eval(l.End), compared)
	if moves, _ := last.split(iteration); !moves.isZero() || mustMeet && !last.isDetermined() {
		return nil
	}
	direction := constant(l.Direction())
	if !l.IsInclusive() {
		last = last.minus(direction)
	}
	start = w.exact(value{form: start}, own)
	room, end := last.minus(start).times(direction), last.plus(constant(l.Step))

	// The counter must stay within both types, up to the value that ends the loop.
	allowed := limits(own).Meet(limits(compared))
	farthest := allowed.High
	if l.Step < 0 {
		farthest = -allowed.Low
	}
	provisos := union(start.between(allowed, w.nonNegative), end.times(direction).atMost(farthest, w.nonNegative))
	if mustMeet { // a counter that starts past its limit goes all the way round
		provisos = union(provisos, room.times(constant(-1)).atMost(1, w.nonNegative))
	}
	if runsOnce {
		provisos = union(provisos, room.times(constant(-1)).atMost(0, w.nonNegative))
	}
	return w.limit(iteration, room.provided(provisos...), l.Stride())
}

// limit bounds the iteration of a loop whose counter may move by room in all, and moves by stride each time.
func (w *walker) limit(iteration *symbol, room *form, stride int64) (trips *form) {
	if room == nil || ir.IsInt(all(room.provisos), 0) {
		return nil
	}
	last := room
	if stride == 1 {
		trips = room.plus(constant(1))
	} else if padded := room.plus(constant(stride)); padded.isInvariant() {
		e, provisos := padded.expr()
		trips = w.invariant(ir.Apply(opgraph.Div, e, wide(stride)), padded.values().Over(stride).Hull(analysis.Exactly(0))).provided(provisos...)
		last = trips.minus(constant(1))
	}
	if last != nil {
		iteration.lower, iteration.upper = []*form{constant(0).provided(last.provisos...)}, []*form{last}
	}
	return trips
}
