package schedule

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDifferencesReachTheMinimumOfAnExhaustiveSearch(t *testing.T) {
	const variables, span = 4, 5
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		d := &differences{}
		for range variables {
			d.variable(random.Int32N(span))
		}
		for v := range int32(variables) { // so that every solution lies within the span of the first variable
			d.require(0, v, -span)
			d.require(v, 0, -span)
		}
		for range 5 {
			from, to := random.Int32N(variables), random.Int32N(variables)
			d.require(from, to, d.times[to]-d.times[from]-random.Int32N(3))
			d.shorten(random.Int32N(variables), random.Int32N(variables), 1+random.Int32N(3))
		}
		weights := slices.Clone(d.weights)
		sum := func(times []int32) int32 {
			if slices.ContainsFunc(d.constraints, func(c difference) bool { return times[c.to]-times[c.from] < c.gap }) {
				return math.MaxInt32
			}
			var total int32
			for v, time := range times {
				total += weights[v] * time
			}
			return total
		}
		least := int32(math.MaxInt32)
		const choices = 2*span + 1
		for i := range int32(choices * choices * choices) {
			least = min(least, sum([]int32{span, i % choices, i / choices % choices, i / choices / choices}))
		}
		d.minimise()
		require.Equal(t, least, sum(d.times))
	}
}

func randomProblem(random *rand.Rand) *Problem {
	const ops = 5
	p := &Problem{Ops: make([]Op, ops)}
	for id := range EdgeID(8) {
		e := Edge{From: OpID(random.IntN(ops)), To: OpID(random.IntN(ops)), Latency: 1 + random.Int32N(4)}
		if e.From >= e.To {
			e.Distance = 1 + random.Int32N(3)
		}
		p.Edges = append(p.Edges, e)
		p.Ops[e.From].Out, p.Ops[e.To].In = append(p.Ops[e.From].Out, id), append(p.Ops[e.To].In, id)
	}
	return p
}

// eachCycle visits every simple cycle, once from each of its operations.
func eachCycle(p *Problem, path []EdgeID, visit func(first EdgeID, latency, distance int32)) {
	var latency, distance int32
	for _, id := range path {
		latency, distance = latency+p.Edges[id].Latency, distance+p.Edges[id].Distance
	}
	for id := range EdgeID(len(p.Edges)) {
		switch e := p.Edges[id]; {
		case len(path) > 0 && e.From != p.Edges[path[len(path)-1]].To:
		case slices.ContainsFunc(path, func(other EdgeID) bool { return p.Edges[other].To == e.To }):
		case e.To == p.Edges[append(path, id)[0]].From:
			visit(append(path, id)[0], latency+e.Latency, distance+e.Distance)
		default:
			eachCycle(p, append(slices.Clip(path), id), visit)
		}
	}
}

func TestTheRecurrenceBoundAndSlacksAgreeWithEveryCycle(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		p := randomProblem(random)
		var want int32
		eachCycle(p, nil, func(_ EdgeID, latency, distance int32) { want = max(want, ceilDiv(latency, distance)) })
		bound, found := recurrenceBound(p)
		require.Equal(t, want > 0, found)
		require.EqualValues(t, want, bound.II)

		ii := want + 1
		slacks := slices.Repeat([]int32{Free}, len(p.Edges))
		eachCycle(p, nil, func(first EdgeID, latency, distance int32) {
			slacks[first] = min(slacks[first], distance*ii-latency)
		})
		assert.Equal(t, slacks, NewTiming(p, ii).Slacks)
	}
}
