// This file works out what a function still does after a call of itself, by running the rest of it on symbols.

package passes

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// The most statements that a continuation may run on all its paths, and the most parts of one of its expressions.
const maxContinuationSteps, maxContinuationParts = 200, 200

// continuation is what follows a call, in terms of the call's results, the other variables, and memory as the call leaves it.
type continuation struct {
	call    *ir.Call
	results []ir.Expr // of the function
	store   *ir.Store // its only one, or nil
}

// passesOn reports whether the function returns just what the call did.
func (s *continuation) passesOn() bool {
	return slices.EqualFunc(s.results, s.call.Results, func(e ir.Expr, v *ir.Var) bool { return e == ir.Expr(v) })
}

// remainder is the statements that are left to run, innermost block first. A nil one is the function's end.
type remainder struct {
	rest    ir.Block
	repeats bool      // the end of rest leads back into a loop
	label   *ir.Label // a break of it leads here
	outer   *remainder
}

// findContinuations returns the continuations of those calls of f by itself after which it runs no loop, no call and at most one store.
func findContinuations(f *ir.Func) []*continuation {
	var found []*continuation
	var search func(b ir.Block, repeats bool, outer *remainder)
	search = func(b ir.Block, repeats bool, outer *remainder) {
		for i, s := range b {
			after := &remainder{rest: b[i+1:], repeats: repeats, outer: outer}
			if call, ok := s.(*ir.Call); ok && call.Callee == f.Name {
				if c := (symbolicRun{f: f, values: map[*ir.Var]ir.Expr{}, steps: new(0)}).finish(after); c != nil {
					c.call, found = call, append(found, c)
				}
			}
			_, isLoop := s.(*ir.Loop)
			for _, inner := range ir.Blocks(s) {
				if place := ir.LabelPlace(s); place != nil {
					after.label = *place
				}
				search(*inner, isLoop, after)
			}
		}
	}
	search(f.Body, false, nil)
	return found
}

type symbolicRun struct {
	f      *ir.Func
	values map[*ir.Var]ir.Expr
	store  *ir.Store
	steps  *int
	failed bool
}

func (r *symbolicRun) eval(e ir.Expr) ir.Expr {
	e = ir.Map(e, func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && r.values[v] != nil {
			return r.values[v]
		}
		if _, isLoad := e.(*ir.Load); isLoad && r.store != nil {
			if ir.Equal(e, &ir.Load{Access: r.store.Access}) {
				return r.store.Value
			}
			r.failed = true
		}
		return e
	})
	r.failed = r.failed || analysis.Size(e) > maxContinuationParts
	return e
}

// finish runs to the function's end. It returns nil if it meets what a continuation cannot hold.
func (r symbolicRun) finish(k *remainder) *continuation {
	for k != nil && !r.failed {
		if len(k.rest) == 0 {
			r.failed, k = k.repeats, k.outer
			continue
		}
		*r.steps++
		if *r.steps > maxContinuationSteps {
			return nil
		}
		s := k.rest[0]
		k = &remainder{rest: k.rest[1:], repeats: k.repeats, outer: k.outer}
		switch s := s.(type) {
		case *ir.Pragma:
		case *ir.Assign:
			r.values[s.Var] = r.eval(s.Value)
		case *ir.Store:
			store := ir.Block{s}.Clone()[0].(*ir.Store)
			for _, place := range ir.Exprs(store) {
				*place = r.eval(*place)
			}
			r.failed, r.store = r.failed || r.store != nil, store
		case *ir.If:
			return r.branch(s, k)
		case *ir.Scope:
			k.label = s.Label
			k = &remainder{rest: s.Body, outer: k}
		case *ir.Break:
			for k.label != s.Label {
				k = k.outer
			}
		case *ir.Return:
			k = nil
		default:
			return nil
		}
	}
	c := &continuation{store: r.store}
	for _, result := range r.f.Results {
		c.results = append(c.results, r.eval(result))
	}
	if r.failed {
		return nil
	}
	return c
}

func (r symbolicRun) branch(s *ir.If, k *remainder) *continuation {
	cond := r.eval(s.Cond)
	other := r
	other.values = maps.Clone(r.values)
	then, otherwise := r.finish(&remainder{rest: s.Then, outer: k}), other.finish(&remainder{rest: s.Else, outer: k})
	if then == nil || otherwise == nil || then.store != otherwise.store {
		return nil
	}
	for i, result := range then.results {
		then.results[i] = choose(cond, result, otherwise.results[i])
	}
	return then
}
