// This file specializes a loop for given values of its variables.

package nest

import (
	"fmt"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// specialize adds a copy of a loop for certain values of its variables. The loop as written serves for all others.
// A loop that is not counted has its start in the statements before it, so its copy repeats those that are constant.
func specialize(s ir.Stmt, before ir.Block, settings []Value) (ir.Block, error) {
	loop, values := ir.Block{s}, analysis.Bindings{}
	changes := analysis.EffectsOf(loop)
	var matches ir.Expr
	for _, setting := range settings {
		name, value := setting.Variable, setting.Constant
		found := false
		loop.Inspect(func(e ir.Expr) {
			if v, ok := e.(*ir.Var); ok && v.Name == name && !v.Scalar.IsFloat() && !changes.Assigns[v] && values[v] == nil {
				found, values[v] = true, ir.Number(v.Scalar, value)
				matches = both(matches, ir.Apply(opgraph.Eq, v, values[v]))
			}
		})
		if !found {
			return nil, fmt.Errorf("%s is not an integer variable that the loop reads and does not change", name)
		}
	}
	special := values.Apply(loop.Duplicate())
	if uncounted, is := s.(*ir.Loop); is {
		special = append(constantsAfter(before).assignments(uncounted), special...)
	}
	return ir.Block{&ir.If{At: ir.At{Pos: s.Position()}, Cond: matches, Then: special, Else: loop}}, nil
}
