// This file writes invariant forms as expressions that the function can evaluate at its entry.

package footprint

import (
	"math"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func wide(n int64) ir.Expr { return ir.Number(opgraph.I64, n) }

// wrapping returns an invariant form modulo 2^64.
func (f *form) wrapping() ir.Expr {
	sum := wide(0)
	for _, t := range f.Terms {
		product := wide(1)
		for _, s := range t.Atom {
			product = ir.Apply(opgraph.Mul, product, s.expr)
		}
		sum = ir.Apply(opgraph.Add, sum, ir.Apply(opgraph.Mul, product, wide(t.Coefficient)))
	}
	return ir.Apply(opgraph.Add, sum, wide(f.Constant))
}

// expr returns an invariant form as an i64, with its provisos and any that keep the arithmetic from overflowing.
func (f *form) expr() (ir.Expr, []ir.Expr) {
	const room = 1.5 * (1 << 62)
	provisos := f.provisos
	if values := f.values(); max(-values.Low, values.High) > room {
		weight, degree := 0.0, 1
		for _, t := range f.allTerms() {
			weight, degree = weight+math.Abs(float64(t.Coefficient)), max(degree, len(t.Atom))
		}
		limit := int64(1) << (int(math.Log2(room/weight)) / degree)
		for _, t := range f.allTerms() {
			for _, s := range t.Atom {
				provisos = union(provisos, []ir.Expr{within(s.expr, -limit, limit)})
			}
		}
	}
	return f.wrapping(), provisos
}

// within returns whether an i64 is from least to most.
func within(e ir.Expr, least, most int64) ir.Expr {
	return ir.Apply(opgraph.Ule, ir.Apply(opgraph.Sub, e, wide(least)), wide(most-least))
}

// never is a list of conditions that do not hold.
var never = []ir.Expr{ir.Int(0)}

// atMost returns the conditions under which f is at most a number in all iterations.
func (f *form) atMost(limit float64, nonNegative []*form) (conditions []ir.Expr) {
	candidates := f.extremes(upper, nonNegative)
	if candidates == nil {
		return never
	}
	for _, c := range candidates {
		if c.values().High <= limit {
			conditions = union(conditions, c.provisos)
		} else {
			e, provisos := c.expr()
			conditions = union(union(conditions, provisos), []ir.Expr{ir.Apply(opgraph.Sle, e, wide(int64(limit)))})
		}
	}
	return conditions
}

// between returns the conditions under which f is within a range in all iterations.
func (f *form) between(allowed analysis.Interval, nonNegative []*form) []ir.Expr {
	return union(f.atMost(allowed.High, nonNegative), f.times(constant(-1)).atMost(-allowed.Low, nonNegative))
}

// all returns whether every condition holds.
func all(conditions []ir.Expr) ir.Expr {
	var result ir.Expr = ir.Int(1)
	for _, c := range conditions {
		switch {
		case ir.IsInt(c, 0):
			return ir.Int(0)
		case ir.IsInt(result, 1):
			result = ir.Truth(c)
		case !ir.IsInt(c, 1):
			result = ir.Apply(opgraph.And, result, ir.Truth(c))
		}
	}
	return result
}
