// This file asks package analysis which of a loop's accesses may touch one element, in one iteration or in two.
// A value that is data is a different unknown in each iteration, so a dependence through it is kept.

package lower

import (
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// tester answers questions about the accesses of one body.
type tester struct {
	*linearizer
	ranges      *analysis.Ranges
	count       *count
	hasBranches bool
	facts       []fact
	answers     map[string]int // by a question's key
	divisors    map[*value]int64
	relied      []*value // the checks that the host must make (wrapping.go)
}

// fact is a sum that is not negative in any iteration, if its check holds.
type fact struct {
	sum
	check *value
}

func newTester(f *frame) *tester {
	return &tester{linearizer: newLinearizer(f.builder, nil), ranges: f.ranges, hasBranches: hasBranches(f.loop), answers: map[string]int{}, divisors: map[*value]int64{}, relied: slices.Clone(f.relied)}
}

// gatherFacts takes them from what is known before the loop, and from its counted test, which may be nil.
func (x *tester) gatherFacts(f *frame, c *count) {
	if c != nil {
		x.count, x.linearizer = c, newLinearizer(f.builder, c.counter)
	}
	add := func(written *ir.Op, isTrue bool) {
		if test := x.of(x.ranges.Resolved(written)); test.ordering() != nil && !test.isLarge {
			x.facts = append(x.facts, fact{x.slack(test), x.checkOfFact(test, isTrue)})
		}
	}
	for _, test := range f.orderings {
		add(test, true)
	}
	for _, condition := range f.known.Presumed {
		if test := f.before(condition).ordering(); test != nil {
			add(test, false)
		}
	}
	if c != nil {
		add(c.test, true)
	}
}

// slack returns a sum that is not negative where an ordering holds, and 0 where an equality does.
func (x *tester) slack(test *value) sum {
	return analysis.Slack(test.code, x.sumOf(test.args[0]), x.sumOf(test.args[1])).Wrapped()
}

func equations(a, b location) (left, right []sum) {
	if len(a.subscripts) == len(b.subscripts) {
		return a.subscripts, b.subscripts
	}
	return []sum{a.address}, []sum{b.address}
}

// mayCoincide reports whether two locations in one array can be the same element in the same iteration.
func (x *tester) mayCoincide(a, b location) bool {
	left, right := equations(a, b)
	var gaps []equation
	for i := range left {
		if gap, constant := left[i].Gap(right[i]); constant && gap != 0 || x.isNegation(left[i], right[i]) || x.isNegation(right[i], left[i]) {
			return false
		} else if !constant {
			gaps = append(gaps, equation{minus(left[i], right[i]), x.checkOfEquation(left[i], right[i])})
		}
	}
	return gaps == nil || x.mayBeZero(gaps...)
}

// equation is a sum that is 0 as a whole number wherever it is modulo 2^32, if its check holds.
type equation struct {
	sum
	check *value
}

func (x *tester) mayBeZero(all ...equation) bool {
	key := []byte{0}
	for _, e := range all {
		key = appendCheck(appendSums(key, e.sum), e.check)
	}
	return x.solve(key, false, func(q *question) int {
		for _, e := range all {
			if q.trusts(e.check) {
				q.RequireZero(analysis.First, q.unknowns(e.sum, analysis.First))
			}
		}
		if q.IsEmpty() {
			return 0
		}
		return 1
	}) > 0
}

// matters returns a path that holds whenever an access must keep its order. A load may run in vain in other iterations, and then gives
// a value that nothing uses. In shared memory even that must not meet a store, as the bus leaves such a race undefined.
func (x *memory) matters(a *access) path {
	if a.isStore || len(a.uses) == 0 {
		return a.path
	}
	if x.frame.SharesMemory {
		return x.guardOf(a.location, a.guard)
	}
	shared := a.uses[0]
	for _, use := range a.uses {
		shared, _, _ = diverge(shared, use)
	}
	return shared
}

// leastDistance returns the fewest iterations, from 1 up, after which b can name the element that a named, or 0 if it never does.
func (x *memory) leastDistance(a, b *access) int {
	left, right := equations(a.location, b.location)
	first, second := x.counterTests(x.matters(a)), x.counterTests(x.matters(b))
	key := appendTests(appendTests([]byte{1}, first), second)
	checks := make([]*value, len(left))
	for i := range left {
		gap, constant := left[i].Gap(right[i])
		strideCheck := x.checkOfStride(left[i])
		if !left[i].Has(varies) && (constant && gap != 0 || x.isNegation(left[i], right[i]) || x.isNegation(right[i], left[i])) ||
			constant && gap == 0 && left[i].Has(varies) && !left[i].Has(isData) && !x.mayBeZero(equation{strideOf(left[i]), x.apply(opgraph.And, strideCheck, x.checkOfEquation(sum{}, strideOf(left[i])))}) {
			return 0
		}
		checks[i] = x.apply(opgraph.And, strideCheck, x.checkOfEquation(left[i], right[i]))
		key = appendCheck(appendSums(key, left[i].Only(varies), minus(right[i], left[i])), checks[i])
	}
	return x.solve(key, true, func(q *question) int {
		q.assume(first, analysis.First)
		q.assume(second, analysis.Second)
		for i := range left {
			if q.trusts(checks[i]) {
				q.Equate(q.subscript(left[i], analysis.First), q.subscript(right[i], analysis.Second))
			}
		}
		if q.IsEmpty() {
			return 0
		}
		least, _ := q.Least(q.distance())
		return int(min(least, math.MaxInt32))
	})
}

// solve asks a question of one iteration or two, and notes the checks without which the answer would be another.
// It remembers its answers, since an unrolled loop asks the same of many pairs. A question that is too hard gets 1.
func (x *tester) solve(key []byte, twoIterations bool, answerOf func(*question) int) int {
	if answer, known := x.answers[string(key)]; known {
		return answer
	}
	ask := func(doubted []*value) (answer int, trusted []*value) {
		q := &question{Pairs: analysis.NewPairs(factor.varies), tester: x, doubted: doubted}
		tooHard := poly.Try(func() {
			q.start(twoIterations)
			answer = answerOf(q)
		})
		if tooHard != nil {
			answer = 1
		}
		return answer, q.trusted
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

// edges holds the distance of the order edge from one access to another. An access with no edge out has a nil row.
type edges [][]int32

const noEdge = -1

func (e edges) at(from, to int) int {
	if e[from] == nil {
		return noEdge
	}
	return int(e[from][to])
}

func (e edges) set(from, to, distance int) {
	if e[from] == nil {
		e[from] = slices.Repeat([]int32{noEdge}, len(e))
	}
	e[from][to] = int32(distance)
}

// orders returns the order edges among accesses, which are in the order of the body.
func (x *memory) orders(accesses []*access) (orders []order) {
	found := make(edges, len(accesses))
	for i, a := range accesses {
		for j, b := range accesses {
			if i == j || a.array != b.array || !a.isStore && !b.isStore {
				continue
			}
			switch promised, evenWithinOne := x.promisedDistance(a, b); {
			case i < j && !evenWithinOne && !a.path.excludes(b.path) && x.mayCoincide(a.location, b.location):
				found.set(i, j, 0)
			case promised < ir.Never:
				if d := x.leastDistance(a, b); d > 0 {
					found.set(i, j, max(d, min(promised, farApart)))
				}
			}
		}
	}
	found.dropImplied(accesses)
	for from, row := range found {
		for to, distance := range row {
			if distance != noEdge {
				orders = append(orders, order{accesses[from], accesses[to], int(distance)})
			}
		}
	}
	return orders
}

// dropImplied removes each edge that two others imply by way of a store. A load
// will not do, nor a data edge, because a graph pass may remove those.
func (e edges) dropImplied(accesses []*access) {
	// Those that span the most of the body go first, while the shorter ones that imply them are still there.
	for span := len(accesses) - 1; span > 0; span-- {
		for from := range accesses {
			to := (from + span) % len(accesses)
			direct := e.at(from, to)
			for via := 0; direct != noEdge && via < len(accesses); via++ {
				if first := e.at(from, via); first != noEdge && accesses[via].isStore && e.at(via, to) != noEdge && first+e.at(via, to) <= direct {
					e.set(from, to, noEdge)
					break
				}
			}
		}
	}
}
