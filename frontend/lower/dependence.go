// Two accesses depend on each other if one is a store and they can name the same element. Each pair is put as a
// polyhedron over the first one's iteration k, the distance d to the second one's, and the atoms of their subscripts.
// C keeps every subscript within its dimension, so each dimension is an equation of its own. An atom
// that is data is a different unknown in each iteration, so a dependence through it is kept.

package lower

import (
	"math"

	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// fact is a sum that is not negative in any iteration, if its check holds.
type fact struct {
	sum
	check *value
}

// gatherFacts takes them from what is known before the loop, and from its counted test.
func (x *execution) gatherFacts() {
	x.sums = map[*value]sum{} // the count may have shown that a narrow counter never wraps
	add := func(test *value, isTrue bool) {
		if test.is(opgraph.Slt) {
			test = x.apply(opgraph.Slt, x.unclamped(test.args[0], opgraph.Smin, math.MaxInt32), x.unclamped(test.args[1], opgraph.Smax, math.MinInt32))
		}
		if _, _, isOrdering := test.code.Extrema(); isOrdering && !test.isLarge {
			x.facts = append(x.facts, fact{x.slack(test), x.checkOfFact(test, isTrue)})
		}
	}
	for _, test := range x.orderings {
		add(test, true)
	}
	for _, condition := range x.known.Presumed {
		add(x.eval(condition, nil), false)
	}
	if x.count != nil {
		add(x.count.test, true)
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
	var gaps []equation
	for i := range left {
		if gap, constant := left[i].constantGap(right[i]); constant && gap != 0 {
			return false
		} else if !constant {
			gaps = append(gaps, equation{left[i].plus(right[i], -1), x.checkOfEquation(left[i], right[i])})
		}
	}
	return gaps == nil || x.mayBeZero(gaps...)
}

// equation is a sum that is 0 as a whole number wherever it is modulo 2^32, if its check holds.
type equation struct {
	sum
	check *value
}

func (x *execution) mayBeZero(all ...equation) bool {
	key := []byte{0}
	for _, e := range all {
		key = appendCheck(appendSums(key, e.sum), e.check)
	}
	return x.solve(key, false, func(p *problem) int {
		for _, e := range all {
			if p.trusts(e.check) {
				p.Zero = append(p.Zero, p.affine(e.sum, false))
			}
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
	checks := make([]*value, len(left))
	for i := range left {
		gap, constant := left[i].constantGap(right[i])
		strideCheck := x.checkOfStride(left[i])
		if constant && gap != 0 && !left[i].varies() ||
			constant && gap == 0 && left[i].varies() && !left[i].dependsOnData() && !x.mayBeZero(equation{left[i].stride(), x.apply(opgraph.And, strideCheck, x.checkOfEquation(nil, left[i].stride()))}) {
			return 0
		}
		checks[i] = x.apply(opgraph.And, strideCheck, x.checkOfEquation(left[i], right[i]))
		key = appendCheck(appendSums(key, left[i].only(term.varies), right[i].plus(left[i], -1)), checks[i])
	}
	return x.solve(key, true, func(p *problem) int {
		p.assume(a.path, false)
		p.assume(b.path, true)
		for i := range left {
			if p.trusts(checks[i]) {
				p.Zero = append(p.Zero, p.affine(left[i], false).Minus(p.affine(right[i], true)))
			}
		}
		if p.IsEmpty() {
			return 0
		}
		least, _ := p.Least(poly.Variable(distance))
		return int(min(least, math.MaxInt32))
	})
}

// solve asks a question of one iteration or two, and notes the checks without which the answer would be another.
// It remembers its answers, since an unrolled loop asks the same of many pairs. A question that is too hard gets 1.
func (x *execution) solve(key []byte, twoIterations bool, question func(*problem) int) int {
	if answer, known := x.answers[string(key)]; known {
		return answer
	}
	ask := func(doubted []*value) (answer int, trusted []*value) {
		p := &problem{execution: x, unknowns: map[unknown]int{}, doubted: doubted}
		tooHard := poly.Try(func() {
			p.start(twoIterations)
			answer = question(p)
		})
		if tooHard != nil {
			answer = 1
		}
		return answer, p.trusted
	}
	answer, trusted := ask(nil)
	x.answers[string(key)] = answer
	if answer == 1 || len(trusted) == 0 {
		return answer
	}
	if without, _ := ask(trusted); without == answer {
		return answer
	}
	var needless []*value
	for _, check := range trusted {
		if without, _ := ask(append(needless, check)); without == answer {
			needless = append(needless, check)
		} else {
			x.relied = append(x.relied, check)
		}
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
