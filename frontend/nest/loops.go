// While a function is transformed, each of its loops is one statement that carries its pragmas: an [ir.For] if it is counted,
// and else an [ir.Loop]. So a transformation can replace a loop whole. This file makes that form, and has the helpers that build loops.

package nest

import (
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// counted is a copy of a For, which a transformation may change.
type counted struct{ ir.For }

// asCounted returns s as a counted loop, or nil.
func asCounted(s ir.Stmt) *counted {
	if loop, ok := s.(*ir.For); ok {
		return &counted{*loop}
	}
	return nil
}

func (c *counted) stmt() ir.Stmt { return new(c.For) }

// isLoop leaves out fallbacks, which are not transformed.
func isLoop(s ir.Stmt) bool { return pragmasOf(s) != nil && !ir.IsFallback(s) }

func hasLoop(b ir.Block) bool { return ir.Has[*ir.Loop](b) || ir.Has[*ir.For](b) }

// pragmasOf returns the place of a loop's pragmas, or nil if s is no loop.
func pragmasOf(s ir.Stmt) *ir.Block {
	switch s := s.(type) {
	case *ir.For:
		return &s.Pragmas
	case *ir.Loop:
		return &s.Pragmas
	}
	return nil
}

// gatherLoops makes each loop one statement. A request to join loops moves down to the next loop in its block, whatever lies between.
func gatherLoops(b ir.Block) (result ir.Block) {
	for _, s := range b {
		if ir.IsFallback(s) {
			result = append(result, s)
			continue
		}
		for _, inner := range ir.Blocks(s) {
			*inner = gatherLoops(*inner)
		}
		loop, ok := s.(*ir.Loop)
		if !ok {
			result = append(result, s)
			continue
		}
		for i, onlyAssigns := len(result)-1, true; i >= 0; i-- {
			_, isAssign := result[i].(*ir.Assign)
			_, isPragma := result[i].(*ir.Pragma)
			r, isRequest := result[i].(*request)
			if isPragma && onlyAssigns || isRequest && (onlyAssigns || r.joins()) {
				loop.Pragmas, result = slices.Insert(loop.Pragmas, 0, result[i]), slices.Delete(result, i, i+1)
			} else if !isPragma && !isRequest && !isAssign {
				onlyAssigns = false
			}
		}
		if c := analysis.AsFor(loop); c != nil {
			c.Pragmas, result, s = loop.Pragmas, analysis.TakeStart(c, result), c
		}
		result = append(result, s)
	}
	return result
}

// with returns the same loop around another body.
func (c counted) with(body ir.Block) *counted {
	c.Body = body
	return &c
}

func (c *counted) assign(v *ir.Var, e ir.Expr) ir.Stmt { return &ir.Assign{At: c.At, Var: v, Value: e} }

func (c *counted) number(n int64) ir.Expr { return ir.Number(c.Counter.Scalar, n) }

func (c *counted) direction() int64 { return c.Step / c.Stride() }

// after returns the counter's value so many iterations after it is e.
func (c *counted) after(e, iterations ir.Expr) ir.Expr {
	return analysis.Tidy(ir.Apply(opgraph.Add, e, ir.Apply(opgraph.Mul, ir.Convert(iterations, c.Counter.Scalar), c.number(c.Step))))
}

// past is after(Start, iterations), for iterations that trips gave, which may be too many for the counter's type.
func (c *counted) past(iterations ir.Expr) ir.Expr {
	t := iterations.Type()
	return ir.Convert(analysis.Tidy(ir.Apply(opgraph.Add, ir.Convert(c.Start, t), ir.Apply(opgraph.Mul, iterations, ir.Number(t, c.Step)))), c.Counter.Scalar)
}

// span returns how far the limit lies ahead of the start.
func (c *counted) span() ir.Expr {
	low, high := c.Ends()
	return analysis.Tidy(ir.Apply(opgraph.Sub, high, low))
}

// entered returns whether the loop has any iteration.
func (c *counted) entered() ir.Expr { return analysis.Bindings{c.Counter: c.Start}.In(c.Cond()) }

func (c *counted) trips() ir.Expr { return analysis.Trips(&c.For, false) }

// constantTrips leaves out counts so large that no run ends, so that a product with one fits 64 bits.
func (c *counted) constantTrips() (int64, bool) {
	trips, constant := ir.IntValue(c.trips())
	return trips, constant && trips >= 0 && trips < 1<<40
}

func substitute(b ir.Block, v *ir.Var, value ir.Expr) ir.Block {
	return analysis.Bindings{v: value}.Apply(b)
}

func twin(v *ir.Var) *ir.Var { return new(*v) }

// when returns b under a condition, which may be nil or a constant.
func when(cond ir.Expr, b ir.Block) ir.Block {
	switch {
	case len(b) == 0 || ir.IsInt(cond, 0):
		return nil
	case cond == nil || ir.IsInt(cond, 1):
		return b
	}
	return ir.Block{&ir.If{At: ir.At{Pos: b[0].Position()}, Cond: cond, Then: b}}
}

// both joins two tests, of which the first may be nil.
func both(a, b ir.Expr) ir.Expr {
	if a == nil {
		return b
	}
	return ir.Select(a, b, ir.Number(opgraph.I32, 0))
}

// onlyIf returns e where cond holds, and else 0.
func onlyIf(cond, e ir.Expr) ir.Expr { return ir.Select(cond, e, ir.Number(e.Type(), 0)) }

// either joins two tests, of which the first may be nil.
func either(a, b ir.Expr) ir.Expr {
	if a == nil {
		return b
	}
	return ir.Select(a, ir.Int(1), b)
}

func list(names []string) string { return strings.Join(names, ", ") }

// plainName makes a field path fit to start a new name.
func plainName(path string) string { return strings.ReplaceAll(path, ".", "_") }
