// Two accesses depend on each other if one is a store and they can name the same element. Each pair is put as a
// polyhedron over the first one's iteration k, the distance d to the second one's, and the atoms of their subscripts.
// C keeps every subscript within its dimension, so each dimension is an equation of its own. An atom
// that is data is a different unknown in each iteration, so a dependence through it is kept.

package lower

import (
	"math"

	"cgramap/frontend/internal/poly"
	"cgramap/opgraph"
)

// gatherFacts turns what is known before the loop, and its counted test, into sums that are never negative.
func (x *execution) gatherFacts() {
	var tests []*value
	for _, condition := range x.known.Conditions {
		tests = append(tests, x.eval(condition, nil))
	}
	if x.count != nil {
		tests = append(tests, x.count.test)
	}
	x.sums = map[*value]sum{} // the count may have shown that a narrow counter never wraps
	for _, test := range tests {
		if test.is(opgraph.Slt) {
			test = x.apply(opgraph.Slt, x.unclamped(test.args[0], opgraph.Smin, math.MaxInt32), x.unclamped(test.args[1], opgraph.Smax, math.MinInt32))
		}
		if _, isOrdering := extremes[test.code]; !isOrdering || test.isLarge {
			continue
		}
		x.facts = append(x.facts, x.slack(test))
	}
	x.answers = map[string]int{}
}

// unclamped drops the clamp that keeps an unrolled loop's limit from wrapping. Where that acts, the limit is the end of the
// type, and no test against it holds.
func (x *execution) unclamped(limit *value, clamp opgraph.Opcode, end int64) *value {
	if !limit.is(opgraph.Add) && !limit.is(opgraph.Sub) || limit.scalar() != opgraph.I32 {
		return limit
	}
	clamped, steps := limit.args[0], limit.args[1]
	if clamped.is(clamp) && x.apply(limit.code, clamped.args[1], steps).equals(end) {
		return x.apply(limit.code, clamped.args[0], steps)
	}
	return limit
}

// slack returns a sum that is not negative where an ordering holds, and 0 where an equality does.
func (x *execution) slack(test *value) sum {
	slack := x.sumOf(test.args[1]).plus(x.sumOf(test.args[0]), -1)
	if test.is(opgraph.Slt) || test.is(opgraph.Ult) {
		slack = slack.plus(sum{{coefficient: 1}}, -1)
	}
	return slack
}

func equations(a, b location) (left, right []sum) {
	if len(a.subscripts) == len(b.subscripts) {
		return a.subscripts, b.subscripts
	}
	return []sum{a.address}, []sum{b.address}
}

// mayCoincide reports whether two locations in one array can be the same element in the same iteration.
func (x *execution) mayCoincide(a, b location) bool {
	left, right := equations(a, b)
	var gaps []sum
	for i := range left {
		if gap, constant := left[i].constantGap(right[i]); constant && gap != 0 {
			return false
		} else if !constant {
			gaps = append(gaps, left[i].plus(right[i], -1))
		}
	}
	return gaps == nil || x.mayBeZero(gaps...)
}

func (x *execution) mayBeZero(sums ...sum) bool {
	return x.solve(appendSums([]byte{0}, sums...), func() int {
		p := x.newProblem(false)
		for _, s := range sums {
			p.Zero = append(p.Zero, p.affine(s, false))
		}
		if p.IsEmpty() {
			return 0
		}
		return 1
	}) > 0
}

// leastDistance returns the fewest iterations, from 1 up, after which b can name the element that a named, or 0 if it never does.
func (x *execution) leastDistance(a, b *access) int {
	left, right := equations(a.location, b.location)
	key := a.path.appendTo(b.path.appendTo([]byte{1}))
	for i := range left {
		gap, constant := left[i].constantGap(right[i])
		if constant && gap != 0 && !left[i].varies() || constant && gap == 0 && left[i].varies() && !left[i].dependsOnData() && !x.mayBeZero(left[i].stride()) {
			return 0
		}
		key = appendSums(key, left[i].only(term.varies), right[i].plus(left[i], -1))
	}
	return x.solve(key, func() int {
		p := x.newProblem(true)
		p.assume(a.path, false)
		p.assume(b.path, true)
		for i := range left {
			p.Zero = append(p.Zero, p.affine(left[i], false).Minus(p.affine(right[i], true)))
		}
		if p.IsEmpty() {
			return 0
		}
		least, _ := p.Least(poly.Variable(distance))
		return int(min(least, math.MaxInt32))
	})
}

// solve remembers its answers, since an unrolled loop asks the same of many pairs. A question that is too hard gets 1.
func (x *execution) solve(key []byte, question func() int) int {
	answer, known := x.answers[string(key)]
	if !known {
		if poly.Try(func() { answer = question() }) != nil {
			answer = 1
		}
		x.answers[string(key)] = answer
	}
	return answer
}

// orders returns the order edges among accesses, which are in the order of the body, by index.
func (x *execution) orders(accesses []*access) map[[2]int]int {
	edges := map[[2]int]int{}
	for i, a := range accesses {
		for j, b := range accesses {
			switch {
			case i == j || a.array != b.array || !a.isStore && !b.isStore:
			case i < j && !a.path.excludes(b.path) && x.mayCoincide(a.location, b.location):
				edges[[2]int{i, j}] = 0
			default:
				if d := x.leastDistance(a, b); d > 0 {
					edges[[2]int{i, j}] = d
				}
			}
		}
	}
	dropImplied(edges, accesses)
	return edges
}

// dropImplied removes each edge that two others imply by way of a store. A load
// will not do, nor a data edge, because a graph pass may remove those.
func dropImplied(edges map[[2]int]int, accesses []*access) {
	// Those that span the most of the body go first, while the shorter ones that imply them are still there.
	for span := len(accesses) - 1; span > 0; span-- {
		for from := range accesses {
			edge := [2]int{from, (from + span) % len(accesses)}
			direct, exists := edges[edge]
			for via := 0; exists && via < len(accesses); via++ {
				first, hasFirst := edges[[2]int{from, via}]
				second, hasSecond := edges[[2]int{via, edge[1]}]
				if accesses[via].isStore && hasFirst && hasSecond && first+second <= direct {
					delete(edges, edge)
					break
				}
			}
		}
	}
}
