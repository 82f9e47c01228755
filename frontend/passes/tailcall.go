// This file turns a function's last calls of itself into a loop around its body.
//
// Such a call sets the parameters and starts the next iteration. If work follows the call, a deferral
// records it in a few variables, and does it for all iterations at once when the loop has ended.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// deferral is a way to do without returning to some calls.
type deferral struct {
	before, after ir.Block              // around the loop
	instead       map[*ir.Call]ir.Block // what each of the calls records
}

// tails is a plain recursive function, with the calls that might become jumps.
type tails struct {
	f        *ir.Func
	at       ir.At
	live     *analysis.Liveness
	aliases  analysis.Aliases
	fastMath bool
	bare     []*continuation // nothing follows these calls
	storing  []*continuation // these pass the results on after a store
	altering []*continuation // these change the only result
}

func loopTailCalls(p *ir.Program, options Options) error {
	recursive, err := makePlain(p)
	for _, f := range recursive {
		simplifyFunc(f)
		t := &tails{f: f, at: ir.At{Pos: f.Pos}, live: analysis.Analyze(f), aliases: analysis.FindAliases(p), fastMath: options.FastMath}
		for _, s := range findContinuations(f) {
			switch {
			case s.passesOn() && s.store == nil:
				t.bare = append(t.bare, s)
			case s.passesOn():
				t.storing = append(t.storing, s)
			case s.store == nil && len(s.results) == 1 && !t.aliases.MayChange(f, s.results[0]):
				t.altering = append(t.altering, s)
			}
		}
		if d := t.bestDeferral(); len(d.instead)+len(t.bare) > 0 {
			f.Body = slices.Concat(d.before, t.loop(d.instead), d.after)
			simplifyFunc(f)
		}
	}
	return err
}

// bestDeferral returns the one that removes the most calls. Two cannot be mixed, as their work would interleave.
func (t *tails) bestDeferral() deferral {
	candidates := []deferral{t.lastStore(), t.replayedStores()}
	if len(t.altering) > 0 {
		candidates = append(candidates, t.accumulations()...)
	}
	var best deferral
	for _, d := range candidates {
		if len(d.instead) > len(best.instead) {
			best = d
		}
	}
	return best
}

// loop returns a copy of the body as a loop, in which the bare calls and those given are jumps.
func (t *tails) loop(instead map[*ir.Call]ir.Block) ir.Block {
	again, done := &ir.Label{Name: "again"}, &ir.Label{Name: "done"}
	body, originals := t.f.Body.Clone(), slices.Collect(ir.Find[*ir.Call](t.f.Body))
	body.RenameLabels()
	jumps := map[ir.Stmt]ir.Block{}
	for i, call := range slices.Collect(ir.Find[*ir.Call](body)) {
		record, deferred := instead[originals[i]]
		if deferred || slices.ContainsFunc(t.bare, func(s *continuation) bool { return s.call == originals[i] }) {
			jumps[call] = slices.Concat(record, enter(t.f, call, t.live), ir.Block{&ir.Continue{At: call.At, Label: again}})
		}
	}
	body = append(body, &ir.Return{At: t.at}).Rewrite(func(s ir.Stmt) ir.Block {
		if jump := jumps[s]; jump != nil {
			return jump
		}
		return ir.Block{s}
	})
	loop := &ir.Loop{At: t.at, Label: again, Cond: ir.Int(1), Body: tidy(ir.ReturningTo(body, done))}
	return ir.Block{&ir.Scope{At: t.at, Label: done, Body: append(ir.Block{loop}, peelBaseCase(loop)...)}}
}

// peelBaseCase makes a leading test for the base case the loop's condition, where a trip count can be found.
// It returns the base case, which then follows the loop.
func peelBaseCase(loop *ir.Loop) ir.Block {
	test, ok := loop.Body[0].(*ir.If)
	if !ok {
		return nil
	}
	then, otherwise := test.Then, test.Else
	switch rest := loop.Body[1:]; {
	case alwaysJumps(then):
		otherwise = slices.Concat(otherwise, rest)
	case alwaysJumps(otherwise):
		then = slices.Concat(then, rest)
	default:
		return nil
	}
	switch {
	case !ir.JumpsTo(then, loop.Label):
		loop.Cond, loop.Body = ir.Not(test.Cond), otherwise
		return then
	case !ir.JumpsTo(otherwise, loop.Label):
		loop.Cond, loop.Body = test.Cond, then
		return otherwise
	}
	return nil
}

func (t *tails) assign(v *ir.Var, e ir.Expr) ir.Stmt { return &ir.Assign{At: t.at, Var: v, Value: e} }

// once defers work that has the same effect however often it is done.
func (t *tails) once(continuations []*continuation, work ir.Stmt) deferral {
	called := ir.NewVar("called", opgraph.I32)
	d := deferral{
		before: ir.Block{t.assign(called, ir.Int(0))}, after: ir.Block{&ir.If{At: t.at, Cond: called, Then: ir.Block{work}}},
		instead: map[*ir.Call]ir.Block{},
	}
	for _, s := range continuations {
		d.instead[s.call] = ir.Block{t.assign(called, ir.Int(1))}
	}
	return d
}

// atEnd returns an expression of a continuation for use after the loop, or nil unless it is the same at every depth.
func (t *tails) atEnd(s *continuation, e ir.Expr) ir.Expr {
	steady, final := steadyParams(t.f), map[*ir.Var]ir.Expr{}
	for i, result := range s.call.Results {
		final[result] = t.f.Results[i]
	}
	if ir.ReadsMemory(e) || ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && !steady[v] && final[v] == nil }) {
		return nil
	}
	return substitute(e, final)
}

// lastStore defers a store that writes the same value to the same element at every depth.
func (t *tails) lastStore() deferral {
	var common *ir.Store
	var alike []*continuation
	for _, s := range t.storing {
		store := &ir.Store{At: s.store.At, Access: ir.Access{Array: s.store.Array}, Value: t.atEnd(s, s.store.Value)}
		for _, index := range s.store.Index {
			store.Index = append(store.Index, t.atEnd(s, index))
		}
		if store.Value == nil || slices.Contains(store.Index, nil) {
			continue
		}
		if common == nil || ir.Equal(&ir.Load{Access: store.Access}, &ir.Load{Access: common.Access}) && ir.Equal(store.Value, common.Value) {
			common, alike = store, append(alike, s)
		}
	}
	return t.once(alike, common)
}

// replayedStores defers stores of one value to an element that differs with the depth. The first loop finds the
// value, and a second goes the same way down and stores it. So the way down must neither change memory nor see the stores.
func (t *tails) replayedStores() deferral {
	if len(t.storing) == 0 || len(t.storing)+len(t.bare) != len(slices.Collect(ir.Find[*ir.Call](t.f.Body))) {
		return deferral{}
	}
	value := t.atEnd(t.storing[0], t.storing[0].store.Value)
	if value == nil {
		return deferral{}
	}
	stored := ir.NewVar("stored", value.Type())
	d, stores := deferral{instead: map[*ir.Call]ir.Block{}}, map[*ir.Call]ir.Block{}
	for _, s := range t.storing {
		if !ir.Equal(t.atEnd(s, s.store.Value), value) || analysis.Mentions(&ir.Load{Access: s.store.Access}, s.call.Results...) {
			return deferral{}
		}
		d.instead[s.call], stores[s.call] = nil, ir.Block{&ir.Store{At: s.store.At, Access: s.store.Access, Value: stored}}
	}
	replay := t.loop(stores)
	if ir.Has[*ir.Store](t.loop(d.instead)) || t.loadsStored(replay) {
		return deferral{}
	}
	copies := map[*ir.Var]*ir.Var{}
	for _, v := range t.f.Vars() {
		copies[v] = new(*v)
		d.before = append(d.before, t.assign(copies[v], v))
	}
	renameVars(replay, copies)
	d.after = append(ir.Block{t.assign(stored, value)}, replay...)
	return d
}

func (t *tails) loadsStored(b ir.Block) (found bool) {
	b.Inspect(func(e ir.Expr) {
		found = found || slices.ContainsFunc(t.storing, func(s *continuation) bool { return t.aliases.Reads(e, s.store.Array) })
	})
	return found
}
