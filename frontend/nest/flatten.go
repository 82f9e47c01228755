// Flattening keeps the order of all statements, so it breaks no dependence.

package nest

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func (t *transformer) flatten(s ir.Stmt) (ir.Block, error) {
	outer := asCounted(s)
	at := slices.IndexFunc(outer.body, isLoop)
	if at < 0 || hasLoop(outer.body[:at]) || hasLoop(outer.body[at+1:]) {
		return nil, errors.New("it needs exactly one loop directly inside this one; distribute can part several")
	}
	if err := requireCounted(outer.body[at]); err != nil {
		return nil, err
	}
	inner, loads, stores := asCounted(outer.body[at]).withCellsInVariables()
	first, last := slices.Concat(outer.body[:at], loads), slices.Concat(stores, outer.body[at+1:])
	changes := effectsOf(ir.Block{s})
	needed, readsCounter := t.neededAfter(s), effectsOf(slices.Concat(first, last)).reads[inner.counter]
	t.unconditional = flattenByCounters(outer, inner, first, last)
	// From here on the limits stand for the tests as written.
	t.premise.counts(outer, nil)
	t.premise.counts(inner, outer.entered())
	outer, inner = new(*outer), new(*inner)
	if !changes.leaves(inner.trips()) || !effectsOf(outer.body).leaves(inner.start) || readsCounter || needed[inner.counter] {
		if outer.test == nil && inner.test == nil {
			t.premise = premise{}
		}
		outer.test, inner.test = nil, nil
		return flattenByCounters(outer, inner, first, last), nil
	}
	t.premise.add(func(p *prover) {
		p.exact(inner.start) // these are now computed even if there is no row
		p.exact(inner.limit)
		rows, columns := outer.trips(), inner.trips()
		p.test(rows, inCount)
		p.test(columns, inCount)
		p.test(ir.Apply(opgraph.Mul, ir.Convert(rows, opgraph.I64), ir.Convert(columns, opgraph.I64)), interval{math.Inf(-1), inCount.high})
	})
	return flattenByDivision(outer, inner, first, last), nil
}

// flattenByDivision is for an inner loop whose trips are always the same. No counter then depends on the one before.
func flattenByDivision(outer, inner *counted, first, last ir.Block) ir.Block {
	trips := ir.Convert(inner.trips(), opgraph.I32)
	if mayFault(trips) {
		trips = onlyIf(outer.before(outer.start, outer.limit), trips)
	}
	var before ir.Block
	if _, constant := ir.IntValue(trips); !constant {
		held := ir.NewVar(inner.counter.Name+"_trips", opgraph.I32)
		before, trips = ir.Block{outer.assign(held, trips)}, held
	}
	length, body := trips, inner.body
	if len(first)+len(last) > 0 {
		length, body = extreme(true, trips, ir.Int(1)), when(ir.Apply(opgraph.Slt, ir.Int(0), trips), body)
	}
	flat := &counted{
		At: inner.At, counter: ir.NewVar(outer.counter.Name+"_"+inner.counter.Name, opgraph.I32), step: 1,
		start: ir.Int(0), limit: ir.Apply(opgraph.Mul, ir.Convert(outer.trips(), opgraph.I32), length),
	}
	row, column := ir.NewVar("row", opgraph.I32), ir.NewVar("column", opgraph.I32)
	flat.body = slices.Concat(
		ir.Block{
			flat.assign(row, ir.Apply(opgraph.Div, flat.counter, length)),
			flat.assign(column, ir.Apply(opgraph.Sub, flat.counter, ir.Apply(opgraph.Mul, row, length))),
			flat.assign(outer.counter, outer.after(outer.start, row)),
		},
		when(ir.Apply(opgraph.Eq, column, ir.Int(0)), first),
		ir.Block{flat.assign(inner.counter, inner.after(inner.start, column))},
		body,
		when(ir.Apply(opgraph.Eq, column, tidy(ir.Apply(opgraph.Sub, length, ir.Int(1)))), last),
	)
	return append(before, flat.stmt(), outer.assign(outer.counter, outer.past(outer.trips())))
}

// flattenByCounters steps both counters on the array, and ends by an exit.
func flattenByCounters(outer, inner *counted, first, last ir.Block) ir.Block {
	starting, limit := ir.NewVar("starting", opgraph.I32), ir.NewVar(inner.counter.Name+"_limit", inner.counter.Scalar)
	goesOn := cmp.Or(inner.test, inner.before(inner.counter, limit))
	advance := func(c *counted) ir.Block { return ir.Block{c.assign(c.counter, c.after(c.counter, ir.Int(1)))} }
	loop := &ir.Loop{At: inner.At, Label: &ir.Label{Name: "flat"}, Cond: outer.goesOn(), Body: slices.Concat(
		when(starting, slices.Concat(first, ir.Block{inner.assign(inner.counter, inner.start), inner.assign(limit, inner.limit)})),
		when(goesOn, slices.Concat(inner.body, advance(inner))),
		ir.Block{inner.assign(starting, ir.Not(goesOn))},
		when(starting, slices.Concat(last, advance(outer))),
	)}
	return ir.Block{outer.assign(outer.counter, outer.start), outer.assign(starting, ir.Int(1)), wrap(loop, nil)}
}
