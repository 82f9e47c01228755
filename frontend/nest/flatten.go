// Flattening keeps the order of all statements, so it breaks no dependence.

package nest

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func (t *transformer) flatten(s ir.Stmt) (ir.Block, error) {
	outer := asCounted(s)
	at := slices.IndexFunc(outer.Body, isLoop)
	if at < 0 || hasLoop(outer.Body[:at]) || hasLoop(outer.Body[at+1:]) {
		return nil, errors.New("it needs exactly one loop directly inside this one; distribute can part several")
	}
	if err := requireCounted(outer.Body[at]); err != nil {
		return nil, err
	}
	inner, loads, stores := asCounted(outer.Body[at]).withElementsPromoted(t.Limits)
	first, last := slices.Concat(outer.Body[:at], loads), slices.Concat(stores, outer.Body[at+1:])
	changes := analysis.EffectsOf(ir.Block{s})
	needed, readsCounter := t.neededAfter(s), analysis.EffectsOf(slices.Concat(first, last)).Reads[inner.Counter]
	t.unconditional = flattenByCounters(outer, inner, first, last)
	// From here on the limits stand for the tests as written.
	t.premise.counts(outer, nil)
	t.premise.counts(inner, outer.entered())
	outer, inner = new(*outer), new(*inner) // the claims keep the loops as they were
	if _, isConstant := inner.constantTrips(); t.DividesInLoops && !isConstant ||
		!changes.Leaves(inner.trips()) || !analysis.EffectsOf(outer.Body).Leaves(inner.Start) || readsCounter || needed[inner.Counter] {
		if outer.Test == nil && inner.Test == nil {
			t.premise = premise{}
		}
		outer.Test, inner.Test = nil, nil
		return flattenByCounters(outer, inner, first, last), nil
	}
	t.premise.add(func(p *prover) {
		p.exact(inner.Start) // these are now computed even if there is no row
		p.exact(inner.Limit)
		rows, columns := outer.trips(), inner.trips()
		p.test(rows, inCount)
		p.test(columns, inCount)
		p.test(ir.Apply(opgraph.Mul, ir.Convert(rows, opgraph.I64), ir.Convert(columns, opgraph.I64)), analysis.Interval{Low: math.Inf(-1), High: inCount.High})
	})
	return flattenByDivision(outer, inner, first, last), nil
}

// flattenByDivision is for an inner loop whose trips are always the same. No counter then depends on the one before.
func flattenByDivision(outer, inner *counted, first, last ir.Block) ir.Block {
	trips := ir.Convert(inner.trips(), opgraph.I32)
	if analysis.MayFault(trips) {
		trips = onlyIf(outer.Before(outer.Start, outer.Limit), trips)
	}
	var before ir.Block
	if _, constant := ir.IntValue(trips); !constant {
		held := ir.NewVar(inner.Counter.Name+"_trips", opgraph.I32)
		before, trips = ir.Block{outer.assign(held, trips)}, held
	}
	length, body := trips, inner.Body
	if len(first)+len(last) > 0 {
		length, body = analysis.Extreme(true, trips, ir.Int(1)), when(ir.Apply(opgraph.Slt, ir.Int(0), trips), body)
	}
	flat := &counted{ir.For{
		At: inner.At, Counter: ir.NewVar(outer.Counter.Name+"_"+inner.Counter.Name, opgraph.I32), Step: 1,
		Start: ir.Int(0), Limit: ir.Apply(opgraph.Mul, ir.Convert(outer.trips(), opgraph.I32), length),
	}}
	row, column := ir.NewVar("row", opgraph.I32), ir.NewVar("column", opgraph.I32)
	flat.Body = slices.Concat(
		ir.Block{
			flat.assign(row, ir.Apply(opgraph.Div, flat.Counter, length)),
			flat.assign(column, ir.Apply(opgraph.Sub, flat.Counter, ir.Apply(opgraph.Mul, row, length))),
			flat.assign(outer.Counter, outer.after(outer.Start, row)),
		},
		when(ir.Apply(opgraph.Eq, column, ir.Int(0)), first),
		ir.Block{flat.assign(inner.Counter, inner.after(inner.Start, column))},
		body,
		when(ir.Apply(opgraph.Eq, column, analysis.Tidy(ir.Apply(opgraph.Sub, length, ir.Int(1)))), last),
	)
	return append(before, flat.stmt(), outer.assign(outer.Counter, outer.past(outer.trips())))
}

// flattenByCounters steps both counters on the array, and ends by an exit.
func flattenByCounters(outer, inner *counted, first, last ir.Block) ir.Block {
	starting, limit := ir.NewVar("starting", opgraph.I32), ir.NewVar(inner.Counter.Name+"_limit", inner.Counter.Scalar)
	goesOn := cmp.Or(inner.Test, inner.Before(inner.Counter, limit))
	advance := func(c *counted) ir.Block { return ir.Block{c.assign(c.Counter, c.after(c.Counter, ir.Int(1)))} }
	loop := &ir.Loop{At: inner.At, Label: &ir.Label{Name: "flat"}, Cond: outer.Cond(), Body: slices.Concat(
		when(starting, slices.Concat(first, ir.Block{inner.assign(inner.Counter, inner.Start), inner.assign(limit, inner.Limit)})),
		when(goesOn, slices.Concat(inner.Body, advance(inner))),
		ir.Block{inner.assign(starting, ir.Not(goesOn))},
		when(starting, slices.Concat(last, advance(outer))),
	)}
	return ir.Block{outer.assign(outer.Counter, outer.Start), outer.assign(starting, ir.Int(1)), loop}
}
