// This file states a nest's subscripts, bounds and tests in its counters and in what it leaves unchanged.
// That does away with the variables that name a row's offset, and with pointers that step through an array.

package tiling

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// largestValue bounds the size of an expression that takes a variable's place.
const largestValue = 256

type expander struct {
	changes    analysis.Effects // of the nest as it was, so without the new counters
	counters   analysis.Vars
	addressing analysis.Vars // the variables that subscripts and bounds follow from
}

// makeExplicit changes a nest, and gives each of its loops a counter of its own. It returns the statements that must then stand before
// and after it. Literals has the variables whose values are known before the nest, and needed those that are read after it.
func makeExplicit(root *ir.For, literals analysis.Bindings, needed analysis.Vars) (before, after ir.Block) {
	nest := ir.Block{root}
	x := &expander{changes: analysis.EffectsOf(nest), counters: analysis.Vars{}, addressing: addressingIn(nest)}
	values := analysis.Bindings{}
	exposed, _ := analysis.Inflow(nest)
	for _, v := range nest.Assigned() {
		if exposed[v] && x.addressing[v] && literals[v] != nil {
			values[v] = literals[v]
		} else if exposed[v] && x.addressing[v] {
			first := ir.NewVar(v.Name+"_first", v.Scalar)
			before, values[v] = append(before, &ir.Assign{At: root.At, Var: first, Value: v}), first
		}
	}
	nest = x.block(nest, values)
	live := livenessOf(nest, needed)
	nest = nest.Rewrite(func(s ir.Stmt) ir.Block {
		if assign, isAssign := s.(*ir.Assign); isAssign && !live.Needs(assign) {
			return nil
		}
		return ir.Block{s}
	})
	return before, nest[1:]
}

func livenessOf(b ir.Block, needed analysis.Vars) *analysis.Liveness {
	return analysis.Analyze(&ir.Func{Body: b, Results: slices.Collect(maps.Keys(needed))})
}

func addressingIn(nest ir.Block) analysis.Vars {
	found := analysis.Vars{}
	add := func(exprs ...ir.Expr) {
		for _, e := range exprs {
			ir.Inspect(e, func(e ir.Expr) {
				if v, isVar := e.(*ir.Var); isVar && analysis.IsWide(v.Scalar) {
					found[v] = true
				}
			})
		}
	}
	nest.Inspect(func(e ir.Expr) {
		if load, isLoad := e.(*ir.Load); isLoad {
			add(load.Index...)
		}
	})
	for count := -1; count != len(found); {
		count = len(found)
		for s := range nest.All() {
			switch s := s.(type) {
			case *ir.Store:
				add(s.Index...)
			case *ir.For:
				add(s.Start, s.Limit)
			case *ir.Assign:
				if found[s.Var] {
					add(s.Value)
				}
			}
		}
	}
	return found
}

// isExplicit reports whether e has the same value wherever its counters have the same.
func (x *expander) isExplicit(e ir.Expr) bool {
	isCounter := func(e ir.Expr) bool { v, isVar := e.(*ir.Var); return isVar && x.counters[v] }
	return !e.Type().IsFloat() && analysis.Size(e) < largestValue && x.changes.Leaves(e) && !ir.Contains(e, func(e ir.Expr) bool {
		_, isLoad := e.(*ir.Load)
		return isLoad && ir.Contains(e, isCounter)
	})
}

// inAddresses puts the values into the subscripts of e, and into the tests that choose between its parts.
func inAddresses(e ir.Expr, values analysis.Bindings) ir.Expr {
	switch e := e.(type) {
	case *ir.Load:
		return values.In(e)
	case *ir.Op:
		if !ir.ReadsMemory(e) {
			return e
		}
		args := slices.Clone(e.Args)
		for i := range args {
			if i == 0 && e.Code == opgraph.Select {
				args[i] = values.In(args[i])
			} else {
				args[i] = inAddresses(args[i], values)
			}
		}
		return ir.Fold(e.With(args))
	}
	return e
}

// block leaves in values what holds at the end of b.
func (x *expander) block(b ir.Block, values analysis.Bindings) (result ir.Block) {
	for _, s := range b {
		result = append(result, s)
		switch s := s.(type) {
		case *ir.For:
			result = append(result, x.loop(s, values)...)
		case *ir.If:
			x.branch(s, values)
		case *ir.Store:
			s.Index, s.Value = values.InAll(s.Index), inAddresses(s.Value, values)
		case *ir.Assign:
			value := values.In(s.Value)
			s.Value = inAddresses(s.Value, values)
			if delete(values, s.Var); x.isExplicit(value) {
				values[s.Var] = value
			}
		default:
			if _, repeats := s.(*ir.Loop); repeats {
				values.Forget(ir.Block{s})
			}
			for _, e := range ir.Exprs(s) {
				*e = inAddresses(*e, values)
			}
			for _, inner := range ir.Blocks(s) {
				*inner = x.block(*inner, maps.Clone(values))
			}
			values.Forget(ir.Block{s})
		}
	}
	return result
}

func (x *expander) branch(s *ir.If, values analysis.Bindings) {
	s.Cond = values.In(s.Cond)
	then, otherwise := maps.Clone(values), maps.Clone(values)
	s.Then, s.Else = x.block(s.Then, then), x.block(s.Else, otherwise)
	for _, v := range (ir.Block{s}).Assigned() {
		if delete(values, v); then[v] == nil || otherwise[v] == nil {
			continue
		}
		if ir.Equal(then[v], otherwise[v]) {
			values[v] = then[v]
		} else if either := ir.Select(s.Cond, then[v], otherwise[v]); x.isExplicit(either) {
			values[v] = either
		}
	}
}

// loop returns the assignments that give the old counter, and each variable that steps with it, its last value.
func (x *expander) loop(f *ir.For, values analysis.Bindings) (after ir.Block) {
	old, counter := f.Counter, new(*f.Counter)
	x.counters[counter] = true
	f.Counter, f.Start, f.Limit = counter, values.In(f.Start), values.In(f.Limit)
	analysis.Bindings{old: counter}.Apply(f.Body)
	entry := maps.Clone(values)
	delete(values, old)
	values.Forget(f.Body)
	if f.Test != nil {
		f.Test = values.In(analysis.Bindings{old: counter}.In(f.Test))
	}
	finish := func(v *ir.Var, first, step ir.Expr) {
		last := analysis.Tidy(add(first, mul(ir.Convert(analysis.Trips(f, true), v.Scalar), step)))
		if after = append(after, &ir.Assign{At: f.At, Var: v, Value: last}); x.isExplicit(last) {
			values[v] = last
		}
	}
	inside, steps := maps.Clone(values), x.stepsIn(f, entry, values)
	var head ir.Block
	for _, v := range f.Body.Assigned() {
		if step := steps[v]; step != nil {
			head = append(head, &ir.Assign{At: f.At, Var: v, Value: analysis.Tidy(add(entry[v], progress(f, step)))})
			finish(v, entry[v], step)
		}
	}
	f.Body = x.block(append(head, f.Body...), inside)
	finish(old, f.Start, ir.Number(old.Scalar, f.Step))
	return after
}

// progress returns what a variable has gained before an iteration, if it gains a step in each.
func progress(f *ir.For, step ir.Expr) ir.Expr {
	t := step.Type()
	if n, isConstant := analysis.SignedValue(step); isConstant && n%f.Step == 0 {
		return mul(sub(ir.Convert(f.Counter, t), ir.Convert(f.Start, t)), ir.Number(t, n/f.Step))
	}
	gone := sub(f.Counter, f.Start)
	if f.Step < 0 {
		gone = sub(f.Start, f.Counter)
	}
	return mul(ir.Convert(ir.Apply(opgraph.Div, gone, ir.Number(gone.Type(), f.Stride())), t), step)
}

// stepsIn finds the variables to which each iteration adds the same, by running a copy of the body on symbols.
func (x *expander) stepsIn(f *ir.For, entry, unchanged analysis.Bindings) analysis.Bindings {
	exposed, _ := analysis.Inflow(f.Body)
	trial, symbols, varying := maps.Clone(unchanged), analysis.Bindings{}, []*ir.Var{f.Counter}
	for _, v := range f.Body.Assigned() {
		if exposed[v] && x.addressing[v] && entry[v] != nil {
			symbol := new(*v)
			trial[v], symbols[v], varying = symbol, symbol, append(varying, symbol)
		}
	}
	steps := analysis.Bindings{}
	if len(symbols) == 0 || !x.isExplicit(f.Start) || !x.isExplicit(f.Limit) {
		return steps
	}
	x.block(f.Body.Clone(), trial)
	for v, symbol := range symbols {
		if trial[v] == nil {
			continue
		}
		if step := analysis.Tidy(sub(trial[v], symbol)); !analysis.Mentions(step, varying...) {
			steps[v] = step
		}
	}
	return steps
}
