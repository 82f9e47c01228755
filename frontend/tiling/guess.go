// This file guesses the values of a nest's parameters from the data of one run. A guess decides only how fast the result is.

package tiling

import (
	"math"

	"cgramap/frontend/analysis"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// usualSize stands for a value that the data does not tell.
const usualSize = 256

// guesses has the values that variables take at some point of the run.
type guesses struct {
	data   *interp.State // may be nil
	values map[*ir.Var]analysis.Interval
}

func (g guesses) of(e ir.Expr) (values analysis.Interval, isKnown bool) {
	if e.Type().IsFloat() {
		return values, false
	}
	switch e := e.(type) {
	case *ir.Const:
		return analysis.RangeOfLiteral(e)
	case *ir.Var:
		values, isKnown = g.values[e]
		return values, isKnown
	case *ir.Load:
		index, isKnown := g.of(e.Flat())
		if elements := g.elements(e.Array); isKnown && index.Low == index.High && index.Low >= 0 && index.Low < float64(elements.Len()) {
			return g.of(&ir.Const{Scalar: e.Type(), Word: elements.At(int(index.Low))})
		}
	case *ir.Op:
		return g.ofOperation(e)
	}
	return values, false
}

func (g guesses) ofOperation(op *ir.Op) (values analysis.Interval, isKnown bool) {
	args, known := make([]ir.Expr, len(op.Args)), map[ir.Expr]analysis.Interval{}
	for i, arg := range op.Args {
		if known[arg], isKnown = g.of(arg); !isKnown {
			return values, false
		}
		if args[i] = arg; known[arg].Low == known[arg].High {
			args[i] = ir.Number(arg.Type(), int64(known[arg].Low))
		}
	}
	if literal, isLiteral := ir.Fold(op.With(args)).(*ir.Const); isLiteral {
		return g.of(literal)
	}
	return analysis.Unwrapped(op, func(e ir.Expr) analysis.Interval {
		if values, isOperand := known[e]; isOperand {
			return values
		}
		values, _ := g.of(e)
		return values
	})
}

// elements returns what an array holds when the run starts, or nothing.
func (g guesses) elements(a *ir.Array) opgraph.Elements {
	if g.data != nil && g.data.Memory != nil {
		if found, isThere := g.data.Memory.Find(a.Name); isThere {
			return g.data.Memory.Elements(found)
		}
	}
	return opgraph.Elements{Type: a.Scalar}
}

// typical returns one value for an expression.
func (g guesses) typical(e ir.Expr) float64 {
	if values, isKnown := g.of(e); isKnown {
		return middle(values)
	}
	return usualSize
}

func middle(i analysis.Interval) float64 { return (i.Low + i.High) / 2 }

func (g guesses) assign(v *ir.Var, e ir.Expr) {
	values, isKnown := g.of(e)
	if delete(g.values, v); isKnown {
		g.values[v] = values
	}
}

func (g guesses) forget(b ir.Block) {
	for _, v := range b.Assigned() {
		delete(g.values, v)
	}
}

// enter guesses the values of a loop's counter, and returns its trips.
func (g guesses) enter(f *ir.For) (trips float64) {
	low, high := f.Ends()
	lows, hasLow := g.of(low)
	highs, hasHigh := g.of(high)
	if g.forget(ir.Block{f}); !hasLow || !hasHigh {
		return usualSize
	}
	if g.values[f.Counter] = (analysis.Interval{Low: lows.Low, High: max(highs.High-1, lows.Low)}); f.Step < 0 {
		g.values[f.Counter] = g.values[f.Counter].Plus(analysis.Exactly(1))
	}
	return math.Ceil(max(middle(highs)-middle(lows), 0) / float64(f.Stride()))
}

// fails reports whether the run's data is known to make a test false.
func (g guesses) fails(test ir.Expr) bool {
	values, isKnown := g.of(test)
	return isKnown && values == analysis.Exactly(0)
}
