// This file gives a loop's variables their forms, and bounds the number of its iteration.

package footprint

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func (w *walker) loop(l *ir.Loop) outcome {
	assigned := ir.Block{l}.Assigned()
	starts := w.valuesOf(assigned)
	w.forget(assigned)
	steps, iteration := w.steps(l), w.newSymbol(symbol{isIteration: true})
	for i, v := range assigned {
		w.values[v] = value{form: starts[i].form.plus(steps[v].times(iteration.form()))}
	}
	tests, body := conjuncts(l.Cond), l.Body
	if lead, test := leadingTest(l); test != nil {
		w.block(body[:lead])
		tests, body = conjuncts(test), body[lead+1:]
	}
	var trips *form // nil unless it is exact
	for _, test := range tests {
		if iteration.upper == nil {
			trips = w.bound(iteration, test)
		}
		w.eval(test)
	}
	outer := w.nonNegative
	w.nonNegative = slices.Concat(outer, iteration.upper)
	inBody := w.block(body)
	if ir.JumpsTo(body, l.Label) { // a continue may have skipped any assignment
		w.forget(body.Assigned())
	}
	inNext := w.block(l.Next)
	w.nonNegative = outer
	w.forget(assigned)

	jumps := slices.Concat(inBody.jumps, inNext.jumps)
	result := outcome{jumps: slices.DeleteFunc(slices.Clone(jumps), func(j jump) bool { return j.to == l.Label })}
	if len(tests) > 1 || trips == nil || slices.ContainsFunc(jumps, func(j jump) bool { return j != jump{l.Label, true} }) {
		return result
	}
	for _, f := range inBody.fills {
		if repeated, ok := f.repeated(iteration, trips); ok {
			repeated.followsRead = w.arrays[f.array].isRead
			result.fills = append(result.fills, repeated)
		}
	}
	if trips.isInvariant() && len(body) == len(l.Body) {
		count, provisos := trips.expr()
		_, most := trips.interval()
		done := w.invariant(ir.Apply(opgraph.Smax, count, wide(0)), 0, max(most, 0)).provided(provisos...)
		for i, v := range assigned {
			w.values[v] = value{form: starts[i].form.plus(steps[v].times(done))}
		}
	}
	return result
}

// steps returns what each iteration adds to the variables to which it only adds. The loop's variables must be unknown.
func (w *walker) steps(l *ir.Loop) map[*ir.Var]*form {
	steps, isStep, certain := map[*ir.Var]*form{}, map[ir.Stmt]bool{}, l.Next
	if !slices.ContainsFunc(slices.Collect(ir.Find[*ir.Continue](l.Body)), func(c *ir.Continue) bool { return c.Label == l.Label }) {
		certain = slices.Concat(l.Body, l.Next)
	}
	for _, s := range certain {
		assign, ok := s.(*ir.Assign)
		if !ok || assign.Var.Scalar.IsFloat() || ir.ReadsMemory(assign.Value) {
			continue
		}
		old := w.newSymbol(symbol{})
		w.values[assign.Var] = value{form: old.form()}
		slope, step := w.eval(assign.Value).form.split(old)
		w.values[assign.Var] = value{}
		if slope.minus(constant(1)).isZero() && step.isDetermined() {
			if steps[assign.Var] != nil {
				step = step.plus(steps[assign.Var])
			}
			steps[assign.Var], isStep[s] = step, step != nil
		}
	}
	for s := range (ir.Block{l}).All() {
		for _, target := range ir.Targets(s) {
			if !isStep[s] {
				delete(steps, *target)
			}
		}
	}
	return steps
}

// conjuncts returns the tests that && joins, in the order in which they are evaluated.
func conjuncts(cond ir.Expr) []ir.Expr {
	if op, ok := cond.(*ir.Op); ok && op.Code == opgraph.Select && ir.IsInt(op.Args[2], 0) {
		return append(conjuncts(op.Args[0]), conjuncts(op.Args[1])...)
	}
	return []ir.Expr{cond}
}

// leadingTest returns the test of a loop such as while (n--), which the IR has as assignments and then a break, and the number of those assignments.
func leadingTest(l *ir.Loop) (lead int, test ir.Expr) {
	for i, s := range l.Body {
		if branch, ok := s.(*ir.If); ok && ir.IsInt(l.Cond, 1) && len(branch.Then) == 1 && len(branch.Else) == 0 {
			if leave, ok := branch.Then[0].(*ir.Break); ok && leave.Label == l.Label {
				return i, ir.Not(branch.Cond)
			}
		}
		if assign, ok := s.(*ir.Assign); !ok || ir.ReadsMemory(assign.Value) {
			break
		}
	}
	return 0, nil
}

// bound limits a loop's iteration by a test that compares a counter with a limit. It returns the trips if it knows them, as a number that is 0 or less for none.
func (w *walker) bound(iteration *symbol, test ir.Expr) (trips *form) {
	op, ok := ir.Truth(test).(*ir.Op)
	if !ok {
		return nil
	}
	compared, slack := op.Form.Type, int64(1)
	switch op.Code {
	case opgraph.Sle, opgraph.Ule:
		compared, slack = opgraph.IntType(compared.Bits(), op.Code == opgraph.Sle), 0
	case opgraph.Slt, opgraph.Ult:
		compared = opgraph.IntType(compared.Bits(), op.Code == opgraph.Slt)
	case opgraph.Ne:
	default:
		return nil
	}
	for i, counter := range op.Args {
		// The counter must stay within each type that it passes through, up to the value that ends the loop.
		least, most := limits(compared)
		for cast, ok := counter.(*ir.Op); ok && cast.Code == opgraph.Cast; cast, ok = counter.(*ir.Op) {
			low, high := limits(cast.Form.Type)
			lowBefore, highBefore := limits(cast.From)
			counter, least, most = cast.Args[0], max(least, low, lowBefore), min(most, high, highBefore)
		}
		slope, start := w.eval(counter).form.split(iteration)
		step, isConstant := slope.constant()
		if !isConstant || step == 0 {
			continue
		}
		stride, limit := max(step, -step), w.exact(w.eval(op.Args[1-i]), compared)
		if moves, _ := limit.split(iteration); !moves.isZero() ||
			op.Code == opgraph.Ne && (stride != 1 || !limit.isDetermined()) || op.Code != opgraph.Ne && (step > 0) != (i == 0) {
			return nil
		}
		direction := constant(step / stride)
		start = w.exact(value{form: start}, counter.Type())
		last := limit.minus(direction.times(constant(slack)))
		room, end := last.minus(start).times(direction), last.plus(constant(step))
		provisos := start.between(least, most, w.nonNegative)
		if step > 0 {
			provisos = union(provisos, end.atMost(most, w.nonNegative))
		} else {
			provisos = union(provisos, end.times(direction).atMost(-least, w.nonNegative))
		}
		if op.Code == opgraph.Ne { // a counter that starts past its limit goes all the way round
			provisos = union(provisos, room.times(constant(-1)).atMost(1, w.nonNegative))
		}
		return w.limit(iteration, room.provided(provisos...), stride)
	}
	return nil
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
		least, most := padded.interval()
		trips = w.invariant(ir.Apply(opgraph.Div, e, wide(stride)), min(least/float64(stride), 0), max(most/float64(stride), 0)).provided(provisos...)
		last = trips.minus(constant(1))
	}
	if last != nil {
		iteration.lower, iteration.upper = []*form{constant(0).provided(last.provisos...)}, []*form{last}
	}
	return trips
}
