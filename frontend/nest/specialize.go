package nest

import (
	"fmt"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// specialize adds a copy of a loop for certain values of its variables. The loop as written serves for all others.
func specialize(s ir.Stmt, settings []string) (ir.Block, error) {
	loop, values := ir.Block{s}, bindings{}
	changes := effectsOf(loop)
	var matches ir.Expr
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not NAME=CONSTANT", setting)
		}
		found := false
		loop.Inspect(func(e ir.Expr) {
			if v, ok := e.(*ir.Var); ok && v.Name == name && !v.Scalar.IsFloat() && !changes.assigns[v] && values[v] == nil {
				found, values[v] = true, ir.Number(v.Scalar, value)
				matches = both(matches, ir.Apply(opgraph.Eq, v, values[v]))
			}
		})
		if !found {
			return nil, fmt.Errorf("%s is not an integer variable that the loop reads and does not change", name)
		}
	}
	return ir.Block{&ir.If{At: ir.At{Pos: s.Position()}, Cond: matches, Then: values.apply(duplicate(loop)), Else: loop}}, nil
}
