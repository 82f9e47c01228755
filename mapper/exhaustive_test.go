// This file holds the exact model against a search that tries every placement and every route.

package mapper

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/mapper/internal/solver"
	"cgramap/schedule"
)

// exhaustive knows only that two values cannot share a slot. The checker judges all else.
type exhaustive struct {
	*job.Job
	solution route.Solution
	length   int32
	holders  map[route.State]holder // by node and context
	steps    int
}

type holder struct {
	value schedule.OpID
	time  int32
}

const mostSteps = 300_000

func (x *exhaustive) holding(node fabric.Node, time int32, value schedule.OpID, then func() bool) bool {
	slot, wanted := route.State{Node: node, Time: schedule.Slot(time, x.solution.II)}, holder{value, time}
	if held, taken := x.holders[slot]; taken {
		return held == wanted && then()
	}
	x.holders[slot] = wanted
	defer delete(x.holders, slot)
	return then()
}

func (x *exhaustive) place(op schedule.OpID) bool {
	s := &x.solution
	if int(op) == len(x.Ops) {
		return newMapping(x.Job, s).check() == nil
	}
	edges := slices.DeleteFunc(slices.Clone(x.Edges), func(e schedule.Edge) bool { return max(e.From, e.To) != op || !e.Carries() })
	for _, site := range x.Sites[x.Ops[op].Class] {
		for time := range x.length {
			for _, swapped := range slices.Compact([]bool{false, x.Ops[op].Commutes}) {
				s.Site[op], s.Time[op], s.Swapped[op] = site, time, swapped
				if result := x.result(op); x.holding(result.Node, result.Time, op, func() bool { return x.route(edges, op+1) }) {
					return true
				}
			}
		}
	}
	return false
}

func (x *exhaustive) result(op schedule.OpID) route.State {
	site := x.solution.Site[op]
	return route.State{Node: x.Fabric.Sites[site].Result, Time: x.solution.Time[op] + int32(x.TimingAt(x.Ops[op].Class, site).Delay)}
}

func (x *exhaustive) route(edges []schedule.Edge, next schedule.OpID) bool {
	if len(edges) == 0 {
		return x.place(next)
	}
	s, e := &x.solution, edges[0]
	use, port := s.Time[e.To]+e.Distance*s.II, x.Fabric.Sites[s.Site[e.To]].Ports[schedule.Port(e.Operand, s.Swapped[e.To])]
	var extend func(path []route.State) bool
	extend = func(path []route.State) bool {
		at := path[len(path)-1]
		x.steps++
		if x.steps > mostSteps || at.Time > use {
			return false
		}
		s.Paths[e.To][e.Operand] = path
		if at.Time == use && slices.Contains(port.Inputs, at.Node) && x.route(edges[1:], next) {
			return true
		}
		return slices.ContainsFunc(x.Fabric.Nodes[at.Node].Out, func(arc fabric.Arc) bool {
			to := route.State{Node: arc.Node, Time: at.Time + arc.Delay}
			return !slices.Contains(path, to) && x.holding(to.Node, to.Time, e.From, func() bool { return extend(append(slices.Clip(path), to)) })
		})
	}
	return extend([]route.State{x.result(e.From)})
}

// tinyGraph has no constants: every operand is some operation's value.
func tinyGraph(t *rapid.T) string {
	count, body := rapid.IntRange(1, 4).Draw(t, "operations"), ""
	for to := range count {
		body += fmt.Sprintf("n%d [opcode=%s];", to, rapid.SampledFrom([]string{"add", "sub", "mul"}).Draw(t, "opcode"))
		for operand := range 2 {
			from, distance := rapid.IntRange(0, count-1).Draw(t, "from"), rapid.SampledFrom([]int{0, 0, 0, 1, 2}).Draw(t, "distance")
			if from >= to {
				distance = max(distance, 1)
			}
			body += fmt.Sprintf("n%d -> n%d [operand=%d", from, to, operand)
			if distance > 0 {
				body += fmt.Sprintf(", distance=%d, init=1", distance)
			}
			body += "];"
		}
	}
	return body
}

func TestTheModelAgreesWithExhaustiveSearch(t *testing.T) {
	machines := []*arch.Machine{
		machine(t, "4x4", "rows=1", "cols=2", "registers=1"), machine(t, "4x4", "rows=1", "cols=3", "registers=0"),
		machine(t, "torus", "rows=2", "cols=2", "registers=1"), machine(t, "multicycle", "rows=1", "cols=2", "registers=1"),
		machine(t, "hycube", "rows=1", "cols=2"), machine(t, "adres", "rows=2", "cols=1", "tiles.top.files.rf.registers=2"),
	}
	agreed := map[bool]int{}
	rapid.Check(t, func(r *rapid.T) {
		for range 4 {
			m, ii := rapid.SampledFrom(machines).Draw(r, "machine"), rapid.Int32Range(1, 3).Draw(r, "II")
			problem, whole, _, err := prepare(graph(t, tinyGraph(r)), m, Options{AsIs: true})
			if err != nil || schedule.Shortest(problem, ii) == 0 {
				continue
			}
			count := len(problem.Ops)
			x := exhaustive{Job: job.New(problem, whole), length: schedule.Shortest(problem, ii) + rapid.Int32Range(0, 2).Draw(r, "slack"), holders: map[route.State]holder{}}
			x.solution = route.Solution{II: ii, Paths: make([][fabric.NumPorts][]route.State, count)}
			x.solution.Placement = schedule.Placement{Site: make([]fabric.SiteID, count), Time: make([]int32, count), Swapped: make([]bool, count)}
			exists := x.place(0)
			if x.steps > mostSteps {
				continue
			}
			model := exact.Build(x.Job, ii, x.length, exact.AllAids)
			answer, err := rapid.SampledFrom([]solver.Solver{solver.BuiltinSAT, solver.BuiltinILP}).Draw(r, "solver").Solve(t.Context(), &model.Model, nil)
			agreed[exists]++
			if exists {
				require.NoError(r, err)
				require.NoError(r, newMapping(x.Job, model.Read(answer.Values)).check())
			} else {
				require.True(r, errors.Is(err, solver.ErrInfeasible), err)
			}
		}
	})
	assert.Greater(t, agreed[true], 12, "cases with a mapping")
	assert.Greater(t, agreed[false], 12, "cases with none")
}
