// This file restates loops that count in other ways than a for statement does, so that they can be tiled:
// those that end in their test, those in which two counters meet, and those with a second limit that is inclusive.

package tiling

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// restater changes the loops of one nest. The result equals the nest if some tests hold before it.
type restater struct {
	code     // what stands before the nest
	changes  analysis.Effects
	tests    []ir.Expr
	streamed map[*ir.Array]bool
}

// restate changes the nests of b that touch a streamed array. The host runs one as it is written where its tests fail.
func restate(b ir.Block, streamed map[*ir.Array]bool) (result ir.Block) {
	for _, s := range b {
		loop, isLoop := s.(*ir.Loop)
		if !isLoop {
			for _, inner := range ir.Blocks(s) {
				*inner = restate(*inner, streamed)
			}
			result = append(result, s)
			continue
		}
		written := ir.Block{s}.Duplicate()
		r := &restater{code: code{at: loop.At}, changes: analysis.EffectsOf(written), streamed: streamed}
		r.loop(loop, nil)
		if result = append(result, r.block...); r.tests != nil {
			ir.MarkFallback(written)
			s = &ir.If{At: loop.At, Cond: allOf(r.tests...), Then: ir.Block{loop}, Else: written}
		}
		result = append(result, s)
	}
	return result
}

// loop takes the values that variables have at its start, in what the nest leaves unchanged. They are nil for the outermost loop.
func (r *restater) loop(l *ir.Loop, values analysis.Bindings) {
	if l.Fallback || !slices.ContainsFunc(ir.Block{l}.Arrays(), func(a *ir.Array) bool { return r.streamed[a] }) {
		return
	}
	r.within(l.Body)
	beforeNest := func(e ir.Expr) ir.Expr {
		if e = values.In(e); values != nil && !r.changes.Leaves(e) || ir.ReadsMemory(e) || analysis.MayFault(e) {
			return nil
		}
		return e
	}
	restated, needs := *l, []ir.Expr{}
	if cond, next := asTestLast(l); cond != nil {
		restated.Cond, restated.Next, needs = cond, next, append(needs, beforeNest(cond))
	}
	restated.Cond = withStrictLimits(&restated)
	var limit *ir.Assign
	if cond, end, tests := asMeeting(&restated, beforeNest); cond != nil {
		restated.Cond, limit, needs = cond, end, append(needs, tests...)
	}
	if slices.Contains(needs, nil) || analysis.AsFor(&restated) == nil {
		return
	}
	if *l = restated; limit != nil {
		r.add(limit)
	}
	r.tests = append(r.tests, slices.DeleteFunc(needs, func(e ir.Expr) bool { return ir.IsInt(e, 1) })...)
}

// within restates the loops of a block that lies in the nest.
func (r *restater) within(b ir.Block) {
	values := analysis.Bindings{}
	for _, s := range b {
		switch s := s.(type) {
		case *ir.Assign:
			value := values.In(s.Value)
			if delete(values, s.Var); r.changes.Leaves(value) && analysis.Size(value) < largestValue {
				values[s.Var] = value
			}
			continue
		case *ir.Loop:
			r.loop(s, maps.Clone(values))
		default:
			for _, inner := range ir.Blocks(s) {
				r.within(*inner)
			}
		}
		for _, v := range (ir.Block{s}).Assigned() {
			delete(values, v)
		}
	}
}

// asTestLast matches a loop that ends in its test. With the returned test and last statements it is the same, if that test holds at its start.
func asTestLast(l *ir.Loop) (cond ir.Expr, next ir.Block) {
	if !ir.IsInt(l.Cond, 1) || len(l.Next) == 0 {
		return nil, nil
	}
	next = slices.Clone(l.Next[:len(l.Next)-1])
	_, leaves := analysis.LeadingExit(&ir.Loop{Label: l.Label, Cond: l.Cond, Body: l.Next[len(next):]})
	if leaves == nil {
		return nil, nil
	}
	if n := len(next); n >= 2 { // a test of --k reads a temporary, which then holds what k does
		first, isAssign := next[n-2].(*ir.Assign)
		if second, isCopy := next[n-1].(*ir.Assign); isAssign && isCopy && second.Value == ir.Expr(first.Var) {
			next[n-2], next[n-1] = &ir.Assign{At: first.At, Var: second.Var, Value: first.Value}, &ir.Assign{At: first.At, Var: first.Var, Value: second.Var}
			leaves = analysis.Bindings{first.Var: second.Var}.In(leaves)
		}
	}
	return ir.Not(leaves), next
}

// withStrictLimits returns a loop's test with k < a && k <= b as k < a && k < b + 1.
// The sum stops at the end of its type, where the first test fails anyway.
func withStrictLimits(l *ir.Loop) ir.Expr {
	parts, changes := analysis.Conjuncts(l.Cond), analysis.EffectsOf(ir.Block{l})
	if len(parts) != 2 {
		return l.Cond
	}
	for i, part := range parts {
		loose, isOp := part.(*ir.Op)
		strict, isOtherOp := parts[1-i].(*ir.Op)
		if !isOp || !isOtherOp || !analysis.IsOrdering(loose) || analysis.IsStrict(loose.Code) || !analysis.IsStrict(strict.Code) || !analysis.IsWide(loose.Form.Type) {
			continue
		}
		for side, counter := range loose.Args {
			if !isVar(counter) || changes.Leaves(counter) || strict.Args[side] != counter {
				continue
			}
			args := slices.Clone(loose.Args)
			args[1-side] = analysis.Shortened(&ir.For{Counter: counter.(*ir.Var), Limit: args[1-side], Step: int64(2*side - 1)}, 1)
			parts[i] = ir.Apply(strict.Code, args...)
			return ir.Select(parts[0], parts[1], ir.Int(0))
		}
	}
	return l.Cond
}

// asMeeting matches a loop in which one counter rises and another falls until they meet.
// It returns a test of the first alone, the assignment of its limit, and the tests under which that is right.
func asMeeting(l *ir.Loop, beforeNest func(ir.Expr) ir.Expr) (cond ir.Expr, limit *ir.Assign, needs []ir.Expr) {
	test, isOp := l.Cond.(*ir.Op)
	if !isOp || !analysis.IsOrdering(test) || !analysis.IsWide(test.Form.Type) {
		return nil, nil, nil
	}
	t, body := test.Form.Type, analysis.Iteration(l)
	rise, fall := stepOf(test.Args[0], body), -stepOf(test.Args[1], body)
	low, high := beforeNest(test.Args[0]), beforeNest(test.Args[1])
	isStrict := analysis.IsStrict(test.Code)
	if min(rise, fall) <= 0 || max(rise, fall) > analysis.LongestStep || low == nil || high == nil || !t.IsSigned() && (!isStrict || fall > 1) {
		return nil, nil, nil
	}
	for _, e := range []ir.Expr{low, high} {
		if needs = append(needs, atMost(e, ir.Number(t, largest))); t.IsSigned() {
			needs = append(needs, atMost(ir.Number(t, -largest), e))
		}
	}
	if !isStrict {
		high = add(high, ir.Number(t, 1))
	}
	gap := sub(analysis.Extreme(true, low, high), low)
	trips := ir.Apply(opgraph.Div, add(gap, ir.Number(t, rise+fall-1)), ir.Number(t, rise+fall))
	limit = &ir.Assign{At: l.At, Var: ir.NewVar("middle", t), Value: add(low, mul(trips, ir.Number(t, rise)))}
	return ir.Apply(analysis.BySign(t, opgraph.Slt, opgraph.Ult), test.Args[0], limit.Var), limit, needs
}

// stepOf returns the constant that each run of a body adds to a variable, or 0.
func stepOf(e ir.Expr, body ir.Block) int64 {
	for i, s := range body {
		v, step := analysis.Increment(s)
		if step != nil && ir.Expr(v) == e && !slices.Contains(slices.Concat(body[:i], body[i+1:]).Assigned(), v) {
			n, _ := analysis.SignedValue(analysis.Tidy(step))
			return n
		}
	}
	return 0
}
