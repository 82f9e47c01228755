// This file makes a loop of a function that calls itself once, at its end or before an operation that an accumulator can take.

package baseline

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/opgraph"
)

// loopingCalls returns the calls of such functions. The front end's own pass tells which they are, on a copy.
func loopingCalls(p *ir.Program, recursive map[*ir.Func]bool) map[*ir.Func]*ir.Call {
	calls := map[*ir.Func]*ir.Call{}
	for _, f := range p.Funcs {
		own := slices.DeleteFunc(slices.Collect(ir.Find[*ir.Call](f.Body)), func(call *ir.Call) bool { return call.Callee != f.Name })
		if recursive[f] && len(own) == 1 {
			calls[f] = own[0]
		}
	}
	if len(calls) == 0 {
		return nil
	}
	looped := p.Clone()
	for _, pass := range passes.Table {
		if (pass.Name == "simplify" || pass.Name == "tailcall") && pass.Run(looped, passes.Options{}) != nil {
			return nil
		}
	}
	for f := range calls {
		if after := looped.Func(f.Name); after == nil || ir.IsRecursive(looped, after) {
			delete(calls, f)
		}
	}
	return calls
}

// enterRecursion starts the loop, whose variables are the function's parameters.
func (w *walker) enterRecursion(f *ir.Func, call *ir.Call, arguments map[*ir.Var]*value, views map[*ir.Array]view) {
	trips, repeats := w.at.frequency, float64(w.tally(call).Entries)
	w.entry.frequency -= repeats
	w.at = w.entry
	l := w.newLoop(f.Body)
	l.trips, l.repeats, l.test = trips, repeats, w.number(1)
	w.recursion, w.at = l, place{l.body, l, trips}
	for _, p := range f.Params {
		v := w.newValue(carried, opgraph.I32, w.at, w.number(0))
		if p.Var != nil {
			v.Type, v.args[0], arguments[p.Var] = p.Var.Scalar, arguments[p.Var], v
		} else {
			views[p.Array] = view{p.Array, v.sum}
		}
		v.args = append(v.args, v)
		l.carried = append(l.carried, v)
	}
}

// repeatRecursion gives the parameters their next values. The call's results are the accumulators.
func (w *walker) repeatRecursion(call *ir.Call) {
	for i, arg := range call.Args {
		next := w.expr(arg.Value)
		if arg.Array != nil {
			next = w.apply(w.at, opgraph.Add, w.recursion.carried[i], next)
		}
		w.recursion.carried[i].args[1] = next
	}
	for _, result := range call.Results {
		w.vars[result] = w.newValue(given, result.Scalar, w.at)
	}
}
