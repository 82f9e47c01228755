// This file joins a loop with the next one, and runs independent loops side by side.

package nest

import (
	"errors"
	"fmt"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// onTwo transforms a loop and the next. What stands between them moves above the first or below the second.
func (t *transformer) onTwo(s site, transform func(first, second ir.Stmt) (ir.Block, error)) error {
	rest := (*s.block)[s.index+1:]
	next := slices.IndexFunc(rest, isLoop)
	if next < 0 {
		return errors.New("no second loop follows in the same block")
	}
	first, second := s.stmt(), rest[next]
	var above, below ir.Block
	for _, between := range rest[:next] {
		if interference(slices.Concat(ir.Block{first}, below), ir.Block{between}) == nil {
			above = append(above, between)
		} else if err := interference(ir.Block{between}, ir.Block{second}); err == nil {
			below = append(below, between)
		} else {
			return fmt.Errorf("line %d must stay between the two loops: %w", between.Position().Line, err)
		}
	}
	t.region.covering(second)
	s.replace(next+2, slices.Concat(above, ir.Block{first, second}, below))
	s.index += len(above)
	joined, err := transform(first, second)
	if err == nil {
		t.commit(s, 2, joined)
	}
	return err
}

// interference names what keeps two blocks in their order.
func interference(a, b ir.Block) error {
	if way := analysis.Escape(slices.Concat(a, b)); way != nil {
		return fmt.Errorf("control may leave at line %d", way.Position().Line)
	}
	for _, pair := range [][2]ir.Block{{a, b}, {b, a}} {
		other := analysis.EffectsOf(pair[1])
		for s := range pair[0].All() {
			var name string
			if store, ok := s.(*ir.Store); ok && (other.Loads[store.Array] || other.Stores[store.Array]) {
				name = store.Array.Name
			}
			for _, v := range ir.Targets(s) {
				if other.Reads[*v] || other.Assigns[*v] {
					name = (*v).Name
				}
			}
			if name != "" {
				return fmt.Errorf("line %d changes %s, which the code at line %d uses too", s.Position().Line, name, pair[1][0].Position().Line)
			}
		}
	}
	return nil
}

func (t *transformer) together(first, second ir.Stmt) (ir.Block, error) {
	// The first loop gets its own copy of each variable that both merely work with, such as a counter.
	own, needed := analysis.Bindings{}, t.neededAfter(first)
	exposed, _ := analysis.Inflow(ir.Block{first})
	for _, v := range (ir.Block{first}).Assigned() {
		if !exposed[v] && !needed[v] {
			own[v] = twin(v)
		}
	}
	if a, b := asCounted(first), asCounted(second); a != nil && b != nil {
		for _, c := range []*counted{a, b} {
			t.premise.counts(c, nil)
			t.premise.add(func(p *prover) { p.test(c.trips(), inCount) })
		}
	}
	first = own.Apply(ir.Block{first}.Duplicate())[0]
	if err := interference(ir.Block{first}, ir.Block{second}); err != nil {
		return nil, fmt.Errorf("the loops are not independent: %w", err)
	}
	if a, b := asCounted(first), asCounted(second); a != nil && b != nil {
		t.unconditional = untilBothEnd(first, second)
		return inStep(a, b), nil
	}
	return untilBothEnd(first, second), nil
}

// inStep runs as many iterations as the longer loop has.
func inStep(loops ...*counted) (result ir.Block) {
	joined := &counted{ir.For{At: loops[0].At, Counter: ir.NewVar("step", opgraph.I32), Start: ir.Int(0), Step: 1}}
	trips := func(c *counted) ir.Expr { return ir.Convert(c.trips(), opgraph.I32) }
	joined.Limit = analysis.Extreme(true, trips(loops[0]), trips(loops[1]))
	for _, c := range loops {
		body := substitute(c.Body.Duplicate(), c.Counter, c.after(c.Start, joined.Counter))
		if !ir.Equal(trips(c), joined.Limit) {
			body = when(ir.Apply(opgraph.Slt, joined.Counter, trips(c)), body)
		}
		joined.Body, result = append(joined.Body, body...), append(result, c.assign(c.Counter, c.past(c.trips())))
	}
	return slices.Concat(ir.Block{joined.stmt()}, result)
}

// untilBothEnd gives each loop a variable that says whether it still runs.
func untilBothEnd(loops ...ir.Stmt) (result ir.Block) {
	joined := &ir.Loop{At: ir.At{Pos: loops[0].Position()}, Label: &ir.Label{Name: "both"}, Cond: ir.Int(0)}
	for _, s := range loops {
		loop, _ := s.(*ir.Loop)
		if c := asCounted(s); c != nil {
			var start ir.Stmt
			start, loop = c.Expand()
			result = append(result, start)
		}
		runs, end := ir.NewVar("runs", opgraph.I32), &ir.Label{Name: "next"}
		set := func(e ir.Expr) ir.Stmt { return &ir.Assign{At: loop.At, Var: runs, Value: e} }
		body := analysis.Iteration(loop).Rewrite(func(s ir.Stmt) ir.Block {
			if jump, ok := s.(*ir.Break); ok && jump.Label == loop.Label {
				return ir.Block{set(ir.Int(0)), &ir.Break{At: jump.At, Label: end}}
			}
			return ir.Block{s}
		})
		result = append(result, set(ir.Truth(loop.Cond)))
		joined.Cond = ir.Apply(opgraph.Or, joined.Cond, runs)
		joined.Body = append(joined.Body, when(runs, ir.Block{&ir.Scope{At: loop.At, Label: end, Body: append(body, set(ir.Truth(loop.Cond)))}})...)
	}
	return append(result, joined)
}
