package mapper

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/internal/testkit/outside"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/solver"
	"cgramap/opgraph"
	"cgramap/schedule"
)

func eachSolver(t *testing.T, test func(t *testing.T, e Exact)) {
	for _, e := range []Exact{{Method: SAT}, {Method: ILP}, {Solver: CaDiCaL}, {Solver: HiGHS}, {Solver: CBC}} {
		t.Run(e.method().String()+" "+e.Solver.String(), func(t *testing.T) {
			if e.Solver != Builtin {
				outside.Need(t, e.Solver.String())
			}
			test(t, e)
		})
	}
}

func statuses(m *Mapping) map[int]Status {
	found := map[int]Status{}
	for _, v := range m.Proof.Verdicts {
		found[v.II] = v.Status
	}
	return found
}

func TestEverySolverFindsAndConfirmsMappings(t *testing.T) {
	g, m := graph(t, dot), machine(t, "4x4", "rows=2", "cols=2", "registers=1")
	eachSolver(t, func(t *testing.T, e Exact) {
		confirmed := mustRun(t, g, m, Options{Exact: e})
		assert.Equal(t, Confirmed, confirmed.Proof.Origin)
		e.Cold = true
		solved := mustRun(t, g, m, Options{Exact: e})
		assert.Equal(t, Solved, solved.Proof.Origin)
		assert.Equal(t, map[int]Status{1: BelowBound, 2: Mapped}, statuses(solved))
	})
}

func TestASolverAloneMapsOnEveryMachine(t *testing.T) {
	for _, name := range archs.Generic() {
		t.Run(name, func(t *testing.T) {
			m := machine(t, name, "rows=3", "cols=3")
			solved := mustRun(t, graph(t, dot), m, Options{Exact: Exact{Method: SAT, Cold: true}})
			assert.LessOrEqual(t, solved.II, mustRun(t, graph(t, dot), m, Options{}).II)
		})
	}
}

func TestTheAnnealersMappingsSatisfyTheModel(t *testing.T) {
	var machines []*arch.Machine
	for _, name := range archs.Generic() {
		machines = append(machines, machine(t, name, "rows=3", "cols=3"))
	}
	cases, checked := graphtest.Cases(graphtest.Options{MaxOps: 7, MaxDistance: 2, Masks: true, Types: []opgraph.Type{opgraph.I32}}), 0
	rapid.Check(t, func(r *rapid.T) {
		c, m := cases.Draw(r, "case"), rapid.SampledFrom(machines).Draw(r, "machine")
		problem, whole, bounds, err := prepare(c.Graph, m, Options{Wraps: true})
		if err != nil || len(problem.Ops) == 0 {
			return
		}
		j := job.New(problem, whole)
		annealed, err := search(t.Context(), j, bounds.Binding(), Options{})
		if err != nil {
			return
		}
		s := annealed.solution
		// Breaking symmetries is meant to lose mappings.
		model := exact.Build(j, s.II, slices.Max(s.Time)+1, exact.AllAids&^exact.Symmetry).Require(s)
		answer, err := solver.BuiltinILP.Solve(t.Context(), &model.Model, nil)
		require.NoError(r, err)
		again := newMapping(j, model.Read(answer.Values))
		require.NoError(r, again.check())
		requireSameResults(r, c.Graph, again, c.Fresh())
		checked++
	})
	assert.Greater(t, checked, 18)
}

// On a torus that routes through units, a triangle needs a fourth unit at II 1, and this one has three.
const triangle = `a [opcode=add]; b [opcode=add]; c [opcode=add];
	a -> a [operand=0, distance=1]; a -> a [operand=1, distance=1]; a -> b [operand=0]; a -> b [operand=1]; a -> c [operand=0]; b -> c [operand=1];`

func TestOnlyARefutationThatLosesNoMappingRaisesTheBound(t *testing.T) {
	g, m := graph(t, triangle), machine(t, "torus", "rows=1", "cols=3", "registers=0")
	eachSolver(t, func(t *testing.T, e Exact) {
		refuted := mustRun(t, g, m, Options{AsIs: true, Exact: e})
		assert.Equal(t, map[int]Status{1: Refuted, 2: Mapped}, statuses(refuted))
		assert.Equal(t, schedule.Refutation, refuted.bounds.Binding().Cause)
		assert.Equal(t, 2, refuted.bounds.Binding().II)

		e.Slack = new(0)
		windowed := mustRun(t, g, m, Options{AsIs: true, Exact: e})
		assert.Equal(t, map[int]Status{1: NoneWithinLength, 2: Mapped}, statuses(windowed))
		assert.Equal(t, 1, windowed.bounds.Binding().II)
	})
}

func TestASolverClimbsOnlyBelowTheIIToBeat(t *testing.T) {
	g, m := graph(t, triangle), machine(t, "torus", "rows=1", "cols=3", "registers=0")
	o := Options{AsIs: true, Exact: Exact{Method: SAT, Cold: true}, toBeat: 3}
	assert.Equal(t, 2, mustRun(t, g, m, o).II)
	o.toBeat = 2
	_, err := Map(t.Context(), g, m, o)
	assert.ErrorIs(t, err, ErrNoMapping)
}

func TestAMinimumIsNotProvenWhereTheModelLacksRoutesOfConstants(t *testing.T) {
	g := graph(t, `one [opcode=const, value=1]; i [opcode=add]; i -> i [operand=0, distance=1]; one -> i [operand=1]; out [opcode=output]; i -> out;`)
	for name, proven := range map[string]bool{"4x4": true, "hycube": false} {
		o := Options{Exact: Exact{Method: ILP, Minimise: Latency, Slack: new(0)}}
		assert.Equal(t, proven, mustRun(t, g, machine(t, name), o).Proof.Minimum.Proven, name)
	}
}

func TestAllILPSolversReachTheSameMinimum(t *testing.T) {
	g, m := graph(t, vecmul), machine(t, "4x4", "rows=2", "cols=2", "registers=1")
	for _, goal := range []Goal{Routing, Latency} {
		var values []int
		eachSolver(t, func(t *testing.T, e Exact) {
			e.Minimise, e.Slack = goal, new(1)
			if e.method() == SAT {
				_, err := Map(t.Context(), g, m, Options{Exact: e})
				require.ErrorContains(t, err, "only `mapper.Exact.Method` ilp")
				return
			}
			minimum := mustRun(t, g, m, Options{II: 3, Seed: 2, Exact: e}).Proof.Minimum
			assert.True(t, minimum.Proven)
			assert.LessOrEqual(t, minimum.Value, minimum.Before)
			values = append(values, minimum.Value)
		})
		assert.Len(t, slices.Compact(values), 1, goal)
	}
}

func TestEveryMapperKeepsPins(t *testing.T) {
	var pins []Pin
	for _, text := range []string{"m=2,2@5", "a = 3, 0", "sum=@7"} {
		pin, err := ParsePin(text)
		require.NoError(t, err)
		pins = append(pins, pin)
	}
	for _, name := range []string{"4x4", "hycube"} {
		for _, e := range []Exact{{}, {Method: SAT, Cold: true}, {Method: ILP, Cold: true}} {
			mapping := mustRun(t, graph(t, dot), machine(t, name), Options{AsIs: true, Pins: pins, Exact: e})
			tiles, cycles := map[string]arch.Tile{}, map[string]int{}
			for _, p := range mapping.Placement {
				tiles[mapping.Graph.Nodes[p.Node].Name], cycles[mapping.Graph.Nodes[p.Node].Name] = mapping.Machine.Units[p.Unit].Tile, p.Cycle
			}
			assert.Equal(t, []arch.Tile{{Row: 2, Col: 2}, {Row: 3}}, []arch.Tile{tiles["m"], tiles["a"]})
			assert.Equal(t, []int{5, 7}, []int{cycles["m"], cycles["sum"]})
		}
	}
}

func TestPinsThatCannotHoldAreRefused(t *testing.T) {
	for text, want := range map[string]struct {
		message   string
		noMapping bool
	}{
		"nobody=0,0": {`no operation "nobody"`, false},
		"m=4,0":      {"outside the 4x4 array", false},
		"a=0,3":      {"no unit can run this load", true},
		"m=@1":       {"cannot start before cycle 2", true},
	} {
		pin, err := ParsePin(text)
		require.NoError(t, err)
		_, err = Map(t.Context(), graph(t, dot), machine(t, "4x4"), Options{AsIs: true, Pins: []Pin{pin}})
		require.ErrorContains(t, err, want.message)
		assert.Equal(t, want.noMapping, errors.Is(err, ErrNoMapping), text)
	}
}
