// This file finds the ranges that are stored to without a gap, whatever the data. Their old contents need not reach the device.

package footprint

import (
	"slices"

	"cgramap/frontend/ir"
)

// mostFills bounds the fills that a block keeps for one array.
const mostFills = 4

// fill says that each of count elements from first on is stored to, if the conditions hold.
type fill struct {
	array        *ir.Array
	first, count *form
	conditions   []ir.Expr
	nonNegative  []*form // further conditions, which may depend on the iterations of the loops around it
	followsRead  bool    // some element of the array may be read before the last of these stores
}

func (f fill) provided(conditions ...ir.Expr) fill {
	f.conditions = union(f.conditions, conditions)
	return f
}

// with returns a fill of f's range that needs the conditions of both.
func (f fill) with(g fill) fill {
	f.nonNegative, f.followsRead = slices.Concat(f.nonNegative, g.nonNegative), f.followsRead || g.followsRead
	return f.provided(slices.Concat(g.conditions, g.first.provisos, g.count.provisos)...)
}

func (f fill) sameRange(g fill) bool {
	return f.array == g.array && f.first.minus(g.first).isZero() && f.count.minus(g.count).isZero()
}

// addFill joins f to a neighbour in the list, if it has one there.
func addFill(fills []fill, f fill) []fill {
	others := 0
	for i, g := range fills {
		if g.array != f.array {
			continue
		}
		others++
		for _, pair := range [][2]fill{{f, g}, {g, f}} {
			left, right := pair[0], pair[1]
			if count := left.count.plus(right.count); count != nil && left.first.plus(left.count).minus(right.first).isZero() {
				left.count = count
				return addFill(slices.Delete(fills, i, i+1), left.with(right))
			}
		}
	}
	if others >= mostFills {
		return fills
	}
	return append(fills, f)
}

// repeated returns what a whole loop fills if each iteration fills f: the same range each time, or the one next to the last.
func (f fill) repeated(iteration *symbol, trips *form) (fill, bool) {
	for _, fixed := range append([]*form{f.count}, f.nonNegative...) {
		if slope, _ := fixed.split(iteration); !slope.isZero() {
			return f, false
		}
	}
	slope, first := f.first.split(iteration)
	require := func(forms ...*form) { f.nonNegative = slices.Concat(f.nonNegative, forms) }
	switch one := constant(1); {
	case slope.isZero():
		require(trips.minus(one))
	case slope.plus(f.count).isZero():
		require(f.count)
		f.first, f.count = first.plus(slope.times(trips.minus(one))), f.count.times(trips)
	default:
		require(f.count, slope.minus(f.count), f.count.minus(slope))
		f.first, f.count = first, f.count.times(trips)
	}
	return f, f.first != nil && f.count != nil && trips.isDetermined() && !slices.Contains(f.nonNegative, nil)
}

// covers returns the conditions under which a fill of the whole function holds all of the range between some candidates.
func (f fill) covers(lowest, highest []*form) []ir.Expr {
	if f.followsRead {
		return never
	}
	last, gaps := f.first.plus(f.count).minus(constant(1)), slices.Clone(f.nonNegative)
	for _, low := range lowest {
		gaps = append(gaps, low.minus(f.first))
	}
	for _, high := range highest {
		gaps = append(gaps, last.minus(high))
	}
	// Past these limits a subscript wraps, and the range stands for the whole object.
	gaps = append(gaps, f.first.plus(constant(1<<31)), constant(1<<31-2).minus(last))
	conditions := f.conditions
	for _, gap := range gaps {
		conditions = union(conditions, gap.times(constant(-1)).atMost(0, nil))
	}
	return conditions
}
