// This file has shorthands for the host's arithmetic, which is in 32 bits.

package tiling

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func number(n int64) ir.Expr { return ir.Number(opgraph.I32, n) }

func wide(e ir.Expr) ir.Expr { return ir.Convert(e, opgraph.I64) }

func add(a, b ir.Expr) ir.Expr { return ir.Apply(opgraph.Add, a, b) }

func sub(a, b ir.Expr) ir.Expr { return ir.Apply(opgraph.Sub, a, b) }

func mul(a, b ir.Expr) ir.Expr { return ir.Apply(opgraph.Mul, a, b) }

func atMost(a, b ir.Expr) ir.Expr {
	return ir.Apply(analysis.BySign(a.Type(), opgraph.Sle, opgraph.Ule), a, b)
}

// extreme returns the greatest or the least of some values, of which there must be one.
func extreme(greatest bool, values ...ir.Expr) ir.Expr {
	result := values[0]
	for i, value := range values {
		if i > 0 && !containsExpr(values[:i], value) {
			result = analysis.Extreme(greatest, result, value)
		}
	}
	return result
}

func containsExpr(list []ir.Expr, e ir.Expr) bool {
	return slices.ContainsFunc(list, func(other ir.Expr) bool { return ir.Equal(other, e) })
}

// allOf joins tests that give 0 or 1.
func allOf(tests ...ir.Expr) ir.Expr {
	result := number(1)
	for i, test := range tests {
		switch {
		case ir.IsInt(test, 0):
			return test
		case ir.IsInt(result, 1):
			result = test
		case !ir.IsInt(test, 1) && !containsExpr(tests[:i], test):
			result = ir.Apply(opgraph.And, result, test)
		}
	}
	return result
}

// code collects the host's statements.
type code struct {
	at    ir.At
	block ir.Block
}

func (c *code) add(statements ...ir.Stmt) { c.block = append(c.block, statements...) }

func (c *code) assign(v *ir.Var, e ir.Expr) { c.add(&ir.Assign{At: c.at, Var: v, Value: e}) }

// variable returns a new one with a first value.
func (c *code) variable(name string, e ir.Expr) *ir.Var {
	v := ir.NewVar(name, e.Type())
	c.assign(v, e)
	return v
}

// let evaluates e once.
func (c *code) let(name string, e ir.Expr) ir.Expr {
	if analysis.IsLeaf(e) {
		return e
	}
	return c.variable(name, e)
}

// inner returns the statements that write adds.
func (c *code) inner(write func()) ir.Block {
	defer func(outer ir.Block) { c.block = outer }(c.block)
	c.block = nil
	write()
	return c.block
}

// when puts what write adds under a condition.
func (c *code) when(cond ir.Expr, write func()) {
	if value, isKnown := ir.IntValue(cond); !isKnown {
		c.add(&ir.If{At: c.at, Cond: cond, Then: c.inner(write)})
	} else if value != 0 {
		write()
	}
}

// repeat adds a loop that the host runs itself, which is no loop of the kernel's.
func (c *code) repeat(count ir.Expr, write func(i ir.Expr)) {
	loop := &ir.For{At: c.at, Counter: ir.NewVar("row", opgraph.I32), Start: number(0), Limit: c.let("rows", count), Step: 1}
	loop.Body = c.inner(func() { write(loop.Counter) })
	start, expanded := loop.Expand()
	expanded.Fallback = true
	c.add(start, expanded)
}
