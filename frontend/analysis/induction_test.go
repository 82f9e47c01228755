package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/testkit/irtest"
	"cgramap/opgraph"
)

// Counters of 8 bits are few enough to run each loop to its end.
func TestACountAgreesWithRunningTheLoop(t *testing.T) {
	for _, own := range []opgraph.Type{opgraph.I8, opgraph.U8} {
		for _, compared := range []opgraph.Type{own, opgraph.I32, opgraph.U32} {
			for _, code := range []opgraph.Opcode{analysis.BySign(compared, opgraph.Slt, opgraph.Ult), analysis.BySign(compared, opgraph.Sle, opgraph.Ule), opgraph.Ne} {
				for _, step := range []int64{1, -1, 3, -4} {
					checkCounts(t, ir.NewVar("i", own), compared, code, step)
				}
			}
		}
	}
}

func checkCounts(t *testing.T, counter *ir.Var, compared opgraph.Type, code opgraph.Opcode, step int64) {
	t.Helper()
	edges, counted := []int64{-129, -128, -127, -125, -2, -1, 0, 1, 2, 7, 124, 126, 127, 128, 252, 254, 255, 256}, 0
	for _, first := range edges {
		for _, end := range edges {
			sides := []ir.Expr{ir.Convert(counter, compared), ir.Number(compared, end)}
			if step < 0 {
				slices.Reverse(sides)
			}
			test := ir.Apply(code, sides...)
			limit, ok := analysis.LimitOf(test, func(e ir.Expr) int64 {
				if e == ir.Expr(counter) {
					return step
				}
				return 0
			})
			if !ok {
				continue
			}
			count, ok := limit.Count(ir.Number(counter.Scalar, first), analysis.NewRanges(nil))
			if !ok {
				continue
			}
			trips := int64(0)
			for ; trips <= 256; trips++ {
				words := []opgraph.Word{compared.Wrap(counter.Scalar.Wrap(opgraph.Word(first + trips*step))), compared.Wrap(opgraph.Word(end))}
				if step < 0 {
					slices.Reverse(words)
				}
				if code.Evaluator()(opgraph.Form{Type: compared}, words[0], words[1], 0) == 0 {
					break
				}
			}
			what := fmt.Sprintf("%s, for an %s from %d by %d", ir.Describe(test), counter.Scalar, first, step)
			require.Equal(t, trips > 0, ir.IsInt(count.Entered, 1), what)
			if trips > 0 && ir.IsInt(count.Safe, 1) {
				counted++
				require.True(t, ir.IsInt(count.Trips, trips), "%s: %s is not %d", what, ir.Describe(count.Trips), trips)
			}
		}
	}
	if code != opgraph.Ne {
		assert.Positive(t, counted, "no %s in %s by %d is safe", code, compared, step)
	}
}

func TestAShortenedLimitStaysWithinItsType(t *testing.T) {
	for _, scalar := range []opgraph.Type{opgraph.I32, opgraph.U32, opgraph.I64} {
		least, most := analysis.Ends(scalar)
		n, ranges := ir.NewVar("n", scalar), analysis.NewRanges(nil)
		limit := analysis.Shortened(&ir.For{Counter: ir.NewVar("i", scalar), Limit: n, Step: 1}, 3)
		for given, want := range map[int64]int64{least + 1: least, 10: 7, most: most - 3} {
			assert.True(t, ir.IsInt(analysis.Bindings{n: ir.Number(scalar, given)}.In(limit), want), "%s with n = %d", ir.Describe(limit), given)
		}
		assert.Equal(t, "1", irtest.Expr(ranges.AtMost(limit, ir.Number(scalar, most-3))), scalar)
		assert.NotEqual(t, "1", irtest.Expr(ranges.AtMost(limit, ir.Number(scalar, most-4))), scalar)
	}
}
