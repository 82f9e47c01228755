// This file gives the type int to counters of 8 and 16 bits, so that later stages find their loops counted and their subscripts linear.
//
// The int always holds the narrow variable's value. Its steps then need no conversion, provided that they do not wrap: either the loop's
// test stops the counter in time, or a wrap would mean that the loop never ends, and such a run has no results to keep.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// narrowStep is the one statement of a loop that changes a narrow counter.
type narrowStep struct {
	*ir.Assign
	by   int64
	loop *ir.Loop
	// tested is the counter or, in a loop such as while (n--), a copy from before the step. There the step that leaves the loop may wrap.
	tested       *ir.Var
	assumesApart bool // the loop's stores are taken to leave a limit in memory alone
}

func widenCounters(p *ir.Program) {
	for _, f := range p.Funcs {
		steps := map[*ir.Assign]narrowStep{}
		hasOwnArrays := f.Name == p.Entry && !ir.IsRecursive(p, f)
		f.Body = analysis.Walk(f.Body, func(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
			if loop, isLoop := s.(*ir.Loop); isLoop {
				for _, step := range safeSteps(loop, known) {
					if hasOwnArrays || !step.assumesApart {
						steps[step.Assign], p.AssumesApart = step, p.AssumesApart || step.assumesApart
					}
				}
			}
			return nil, true
		})
		if len(steps) > 0 {
			widen(f, steps)
		}
	}
}

// safeSteps returns the steps of a loop's narrow counters that do not wrap in any run that ends.
func safeSteps(loop *ir.Loop, known *analysis.Knowledge) (steps []narrowStep) {
	candidates, rest := slices.Concat(loop.Body, loop.Next), *loop
	var copied *ir.Assign
	if head, leaves := analysis.LeadingExit(loop); len(head) == 2 && !slices.Contains(head[1:].Assigned(), head[0].(*ir.Assign).Var) {
		copied, candidates = head[0].(*ir.Assign), head[1:]
		rest.Cond, rest.Body = ir.Not(leaves), slices.Concat(head, loop.Body[len(head)+1:])
	}
	for _, s := range candidates {
		v, by := analysis.Increment(s)
		if by == nil || analysis.IsWide(v.Scalar) || !v.IsNumber() || assignments(loop, v) > 1 {
			continue
		}
		step := narrowStep{Assign: s.(*ir.Assign), loop: loop, tested: v}
		if step.by, _ = analysis.SignedValue(analysis.Tidy(by)); copied != nil {
			if step.tested = copied.Var; copied.Value != ir.Expr(v) || analysis.Mentions(rest.Cond, v) {
				continue
			}
		}
		tests := analysis.Conjuncts(rest.Cond)
		endsOnlyByTest := len(tests) == 1 && analysis.Escape(analysis.Iteration(&rest)) == nil
		if step.by != 0 && slices.ContainsFunc(tests, func(test ir.Expr) bool { return step.isStoppedBy(test, known, endsOnlyByTest) }) {
			steps = append(steps, step)
		}
	}
	return steps
}

func assignments(loop *ir.Loop, v *ir.Var) (count int) {
	for s := range (ir.Block{loop}).All() {
		if slices.ContainsFunc(ir.Targets(s), func(target **ir.Var) bool { return *target == v }) {
			count++
		}
	}
	return count
}

// isStoppedBy reports whether a test that precedes each step fails before the counter wraps, if it ever does.
func (s *narrowStep) isStoppedBy(test ir.Expr, known *analysis.Knowledge, endsOnlyByTest bool) bool {
	own, offset := s.Var.Scalar, int64(0)
	limit, isLimit := analysis.LimitOf(test, func(e ir.Expr) int64 {
		if cast, isOp := e.(*ir.Op); isOp && cast.Code == opgraph.Cast && cast.From == opgraph.I32 && cast.Type() == opgraph.U32 && test.(*ir.Op).Form.Type == opgraph.U32 {
			e = cast.Args[0]
		}
		var isCounter bool
		if offset, isCounter = offsetFrom(s.tested, e); isCounter {
			return s.by
		}
		return 0
	})
	if !isLimit {
		return false
	}
	ranges, all := analysis.NewRanges(known.Inside(s.loop).Conditions), analysis.ValuesOf(own)
	ends := ranges.Of(limit.End).Minus(analysis.Exactly(offset))
	// An unsigned comparison takes a negative value for a large one.
	isMonotonic := limit.Test.Form.Type.IsSigned() || !own.IsSigned() && offset >= 0
	if limit.Test.Code != opgraph.Ne {
		overshoot := float64(limit.Overshoot())
		if s.by > 0 && ends.High+overshoot <= all.High || s.by < 0 && isMonotonic && ends.Low-overshoot >= all.Low {
			return true
		}
	}
	changes := analysis.EffectsOf(ir.Block{s.loop})
	if !isMonotonic || !changes.Leaves(limit.End) || ir.Has[*ir.Call](ir.Block{s.loop}) {
		return false
	}
	s.assumesApart = ir.ReadsMemory(limit.End) && len(changes.Stores) > 0
	if limit.Test.Code != opgraph.Ne {
		// A step of a power of two wraps onto values that have passed the test already.
		return endsOnlyByTest && limit.Stride()&(limit.Stride()-1) == 0
	}
	starts := all
	if first, isKnown := ir.IntValue(known.Values[s.Var]); isKnown {
		starts = analysis.Exactly(first)
	}
	if endsOnlyByTest {
		ends = ends.Meet(all)
	}
	return ends.Within(all) && (s.by > 0 && starts.High <= ends.Low || s.by < 0 && starts.Low >= ends.High)
}

// offsetFrom matches v, and an int that adds a small constant to it.
func offsetFrom(v *ir.Var, e ir.Expr) (offset int64, ok bool) {
	const small = 1 << 16
	sum, isOp := e.(*ir.Op)
	if !isOp || sum.Code != opgraph.Add && sum.Code != opgraph.Sub {
		return 0, e == ir.Expr(v) || analysis.BeforePromotion(e, v.Scalar) == ir.Expr(v)
	}
	if offset, ok = ir.IntValue(sum.Args[1]); sum.Code == opgraph.Sub {
		offset = -offset
	}
	return offset, ok && max(offset, -offset) < small && analysis.BeforePromotion(sum.Args[0], v.Scalar) == ir.Expr(v)
}

// widen replaces the variables of some steps throughout a function.
func widen(f *ir.Func, steps map[*ir.Assign]narrowStep) {
	wide := intsFor(f, steps)
	f.Body.MapExprs(func(e ir.Expr) ir.Expr {
		if v, isVar := e.(*ir.Var); isVar && wide[v] != nil {
			return ir.Convert(wide[v], v.Scalar)
		}
		if cast, isOp := e.(*ir.Op); isOp && cast.Code == opgraph.Cast {
			return converted(cast.Args[0], cast.Type(), wide)
		}
		return e
	})
	afterLoop := map[ir.Stmt]ir.Block{}
	f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
		assign, isAssign := s.(*ir.Assign)
		if !isAssign || wide[assign.Var] == nil {
			return append(ir.Block{s}, afterLoop[s]...)
		}
		v, value := wide[assign.Var], converted(assign.Value, opgraph.I32, wide)
		if step, isStep := steps[assign]; isStep {
			if value = ir.Apply(opgraph.Add, v, ir.Int(int(step.by))); step.by < 0 {
				value = ir.Apply(opgraph.Sub, v, ir.Int(int(-step.by)))
			}
			if step.tested != step.Var {
				afterLoop[step.loop] = ir.Block{&ir.Assign{At: assign.At, Var: v, Value: ir.Convert(ir.Convert(v, step.Var.Scalar), opgraph.I32)}}
			}
		}
		return ir.Block{&ir.Assign{At: assign.At, Var: v, Value: value}}
	})
	for _, param := range f.Params {
		if v := wide[param.Var]; v != nil {
			f.Body = slices.Insert(f.Body, 0, ir.Stmt(&ir.Assign{At: ir.At{Pos: f.Pos}, Var: v, Value: ir.Convert(param.Var, opgraph.I32)}))
		}
	}
}

// intsFor returns an int for each variable of the steps. One that may wrap elsewhere gets none, since lowering counts that loop in the narrow type.
func intsFor(f *ir.Func, steps map[*ir.Assign]narrowStep) map[*ir.Var]*ir.Var {
	wide := map[*ir.Var]*ir.Var{}
	for _, step := range steps {
		wide[step.Var], wide[step.tested] = ir.NewVar(step.Var.Name, opgraph.I32), ir.NewVar(step.tested.Name, opgraph.I32)
	}
	for _, result := range f.Results {
		delete(wide, result)
	}
	for s := range f.Body.All() {
		assign, isAssign := s.(*ir.Assign)
		if _, isSafe := steps[assign]; !isAssign || !isSafe && analysis.Mentions(assign.Value, assign.Var) {
			for _, target := range ir.Targets(s) {
				delete(wide, *target)
			}
		}
	}
	return wide
}

// converted returns e in another integer type. If e is a narrow variable made from its int, it starts from that.
func converted(e ir.Expr, t opgraph.Type, wide map[*ir.Var]*ir.Var) ir.Expr {
	if cast, isOp := e.(*ir.Op); isOp && cast.Code == opgraph.Cast {
		for narrow, v := range wide {
			if cast.Args[0] == ir.Expr(v) && cast.Type() == narrow.Scalar {
				return ir.Convert(v, t)
			}
		}
	}
	return ir.Convert(e, t)
}
