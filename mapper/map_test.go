package mapper

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/internal/testkit/shapes"
	"cgramap/opgraph"
	"cgramap/schedule"
)

func TestSimpleLoopsReachIIOne(t *testing.T) {
	for _, body := range []string{vecmul, dot} {
		assert.Equal(t, 1, mustRun(t, graph(t, body), machine(t, "4x4"), Options{}).II)
	}
}

func TestEveryMachineRunsADenseGraph(t *testing.T) {
	for _, name := range archs.Generic() {
		t.Run(name, func(t *testing.T) {
			mapping := mustRun(t, shapes.Stencil(2), machine(t, name), Options{})
			assert.LessOrEqual(t, mapping.II, mapping.bounds.Binding().II+1)
		})
	}
}

func TestEverySizeOfMeshRuns(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 5}, {5, 1}, {2, 3}, {40, 40}} {
		m := machine(t, "4x4", fmt.Sprint("rows=", size[0]), fmt.Sprint("cols=", size[1]))
		mapping := mustRun(t, graph(t, dot), m, Options{})
		assert.LessOrEqual(t, mapping.II, mapping.bounds.Binding().II+1, size)
	}
}

func TestThreadsDoNotChangeTheMapping(t *testing.T) {
	g, m := shapes.PrefixSums(8), machine(t, "torus", "rows=3", "cols=3")
	alone := mustRun(t, g, m, Options{Seed: 5, Threads: 1})
	require.NotEmpty(t, alone.Tried, "the search must fail at first, or no second thread starts")
	together := mustRun(t, g, m, Options{Seed: 5, Threads: 3})
	assert.Equal(t, alone.Placement, together.Placement)
	assert.Equal(t, alone.Routes, together.Routes)
	assert.Equal(t, alone.Tried, together.Tried)
	assert.NotEqual(t, alone.Placement, mustRun(t, g, m, Options{Seed: 6}).Placement)
}

func TestAStoppedSearchKeepsItsBest(t *testing.T) {
	g, m := shapes.PrefixSums(8), machine(t, "torus", "rows=3", "cols=3")
	ctx, stop := context.WithCancel(t.Context())
	first := 0
	mapping, err := Map(ctx, g, m, Options{Progress: func(p Progress) {
		first = p.Best
		if first > 0 {
			stop()
		}
	}})
	require.NoError(t, err)
	assert.Equal(t, first, mapping.II)
	assert.True(t, mapping.Stopped)

	_, err = Map(ctx, g, m, Options{})
	assert.ErrorIs(t, err, ErrNoMapping)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestBoundsNameTheirCause(t *testing.T) {
	const chain = `x [opcode=mul]; y [opcode=add]; z [opcode=xor]; k [opcode=const, value=3];
		x -> y [operand=0]; y -> z [operand=0]; k -> x [operand=1]; k -> y [operand=1]; k -> z [operand=1];`
	for _, c := range []struct {
		graph     *opgraph.Graph
		overrides []string
		cause     schedule.Cause
		ii        int
		detail    string
	}{
		{graph(t, chain+`z -> x [operand=0, distance=1]`), nil, schedule.Recurrence, 3, "3 cycles over 1 iteration"},
		{graph(t, chain+`z -> x [operand=0, distance=2]`), []string{"latency.mul=3"}, schedule.Recurrence, 3, "5 cycles over 2 iterations"},
		{graph(t, vecmul), []string{"rows=1"}, schedule.Memory, 3, "3 memory operations for 1 memory port"},
		{shapes.Wavefront(4), []string{"rows=4", "cols=1"}, schedule.Units, 14, "53 operations for 4 units"},
		{graph(t, vecmul), []string{"latency.mul=5", "unpipelined=mul"}, schedule.Units, 5, "busy for 5 cycles"},
		{shapes.PrefixSums(4), []string{"rows=2", "cols=6"}, schedule.Memory, 4, "8 memory operations"},
	} {
		bound := mustRun(t, c.graph, machine(t, "4x4", c.overrides...), Options{AsIs: true}).bounds.Binding()
		assert.Equal(t, c.cause, bound.Cause, c.detail)
		assert.Equal(t, c.ii, bound.II, c.detail)
		assert.Contains(t, bound.Detail, c.detail)
	}
}

func TestLinksIntoTheMemoryTilesBoundII(t *testing.T) {
	body := counter
	for k := range 4 {
		body += fmt.Sprintf(`p%[1]d [opcode=add]; v%[1]d [opcode=mul]; s%[1]d [opcode=store]; i -> p%[1]d; i -> v%[1]d;
			p%[1]d -> s%[1]d [operand=0]; v%[1]d -> s%[1]d [operand=1];`, k)
	}
	bound := mustRun(t, graph(t, body), machine(t, "4x4"), Options{AsIs: true}).bounds.Binding()
	assert.Equal(t, schedule.Links, bound.Cause)
	assert.Equal(t, 2, bound.II, "4 stores and their 8 operands share 4 units and 4 links")
}

func TestRefusalsNameTheCause(t *testing.T) {
	const divide = loads + `q [opcode=div]; a -> q [operand=0]; b -> q [operand=1];`
	for _, c := range []struct {
		body, machine string
		overrides     []string
		ii            int
		want          string
	}{
		{divide, "4x4", []string{"ops=add"}, 0, `cannot run div on i32 (node "q"`},
		{divide, "adres", []string{"contexts=4"}, 0, `has 4 contexts; div on i32 (node "q", line 1) takes `},
		{counter + `w [opcode=load, type=i64, memory=a]; i -> w`, "hycube", nil, 0, "too narrow"},
		{vecmul, "4x4", []string{"rows=1", "contexts=2"}, 0, "II is at least 3 (memory"},
		{vecmul, "4x4", []string{"rows=1"}, 2, "II 2 is below the bound of 3"},
		{vecmul, "4x4", nil, 65, "64 contexts"},
		{`s [opcode=add]; s -> s [operand=0, distance=500, init=0]`, "4x4", nil, 0, "500 values are alive together"},
		{dot, "4x4", []string{"rows=1", "cols=1", "registers=0"}, 0, "can be given its operands"},
		{vecmul, "torus", []string{"rows=1", "cols=3", "registers=0", "contexts=2"}, 0, "attempts at II 2"},
	} {
		_, err := Map(t.Context(), graph(t, c.body), machine(t, c.machine, c.overrides...), Options{II: c.ii})
		assert.ErrorIs(t, err, ErrNoMapping, c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestMachinesFeaturesSaveOperations(t *testing.T) {
	const shifted = counter + `k [opcode=const, value=5]; at [opcode=add]; i -> at [operand=0]; k -> at [operand=1];
		a [opcode=load, memory=a]; at -> a; out [opcode=output]; a -> out;`
	for _, c := range []struct {
		body, machine string
		asIs, saved   int
	}{{shifted, "4x4", 4, 1}, {shifted, "torus", 4, 0}, {dot, "fused", 6, 1}, {vecmul, "generators", 5, 1}} {
		g, m := graph(t, c.body), machine(t, c.machine)
		assert.Len(t, mustRun(t, g, m, Options{AsIs: true}).Placement, c.asIs, c.machine)
		assert.Len(t, mustRun(t, g, m, Options{}).Placement, c.asIs-c.saved, c.machine)
	}
}

func TestShiftsReplaceSlowUnitsWhereThatLowersTheBound(t *testing.T) {
	for _, opcode := range []string{"div", "rem", "mul"} {
		g := graph(t, loads+`k [opcode=const, value=8]; q [opcode=`+opcode+`]; a -> q [operand=0]; k -> q [operand=1]; out [opcode=output]; q -> out;
			s [opcode=mul]; s -> s [operand=0, distance=1, init=3]; k -> s [operand=1];`)
		assert.Equal(t, 1, mustRun(t, g, machine(t, "multicycle"), Options{}).II, opcode)
		assert.Greater(t, mustRun(t, g, machine(t, "multicycle"), Options{AsIs: true}).II, 1, opcode)
		assert.Len(t, mustRun(t, g, machine(t, "4x4"), Options{}).Placement, 6, opcode)
	}
}

func TestBoundsThatTieShareOneRemedy(t *testing.T) {
	g := graph(t, vecmul+`s [opcode=add]; u [opcode=xor]; s -> u; u -> s [distance=1];`)
	e := mustRun(t, g, machine(t, "4x4", "rows=2"), Options{}).Explain("")
	require.Len(t, e.Remedies, 1)
	assert.Regexp(t, "1 cycle less.*together with 1 more memory port", e.Remedies[0].Change)
	assert.Equal(t, 1, e.Remedies[0].Bound)
}

func TestAStoreWithoutAPredicatePortIsSteered(t *testing.T) {
	const body = loads + `less [opcode=slt]; a -> less [operand=0]; b -> less [operand=1];
		c [opcode=store, memory=c]; i -> c [operand=0]; a -> c [operand=1]; less -> c [operand=2];`
	g := graph(t, body)
	for name, steered := range map[string]bool{"4x4": false, "adres": true, "hycube": true} {
		program, err := Encode(mustRun(t, g, machine(t, name), Options{}))
		require.NoError(t, err)
		for _, patch := range program.Arrays {
			assert.Equal(t, steered && patch.Name == "c", patch.Scratch, name)
		}
	}
	g.Nodes[1].Value.Word = 1000 // the counter's step, so that addresses wrap
	mustRun(t, g, machine(t, "adres"), Options{Wraps: true})
}

func TestEveryPassOfLegalisationKeepsTheMeaning(t *testing.T) {
	for _, name := range []string{"4x4", "adres", "hycube"} {
		m, legal := machine(t, name), 0
		options := graphtest.Options{Types: []opgraph.Type{opgraph.I32, opgraph.U32, opgraph.I8, opgraph.U16}}
		rapid.Check(t, func(t *rapid.T) {
			c := graphtest.Cases(options).Draw(t, "case")
			var seen []Pass
			err := Legalize(c.Graph, m, Options{Wraps: true, OneCounter: rapid.Bool().Draw(t, "one counter")}, func(pass Pass, g *opgraph.Graph) error {
				require.NoError(t, g.Verify(), pass)
				graphtest.RequireSameMeaning(t, c.Graph, g, c.Launch)
				seen = append(seen, pass)
				return nil
			})
			require.Equal(t, Passes(), seen)
			if !errors.Is(err, ErrNoMapping) {
				require.NoError(t, err)
				legal++
			}
		})
		assert.Greater(t, legal, 9, name)
	}
}

func TestALoopThatNeedsASkippedPassHasNoMapping(t *testing.T) {
	const predicated = loads + `c [opcode=store, memory=c]; i -> c [operand=0]; a -> c [operand=1]; b -> c [operand=2];`
	for _, c := range []struct {
		pass  Pass
		wraps bool
		body  string
	}{
		{StoreBack, true, predicated}, {RemovePredicates, false, predicated},
		{SplitInitialValues, false, counter + `s [opcode=output]; i -> s [distance=2, init="3,4"];`},
	} {
		mustRun(t, graph(t, c.body), machine(t, "adres"), Options{Wraps: c.wraps})
		_, err := Map(t.Context(), graph(t, c.body), machine(t, "adres"), Options{Wraps: c.wraps, Skip: []Pass{c.pass}})
		assert.ErrorIs(t, err, ErrNoMapping, c.pass)
	}
}

func TestExplainGivesTheBoundsAndARemedy(t *testing.T) {
	e := mustRun(t, graph(t, vecmul), machine(t, "4x4", "rows=2"), Options{}).Explain("")
	assert.Contains(t, e.Bounds, BoundReport{Cause: "memory", II: 2, Binds: true, Detail: "3 memory operations for 2 memory ports"})
	assert.Equal(t, []Member{{Name: "i", Opcode: "add", Line: 1}}, e.Bounds[0].Cycle)
	assert.Regexp(t, "^1 more memory port, together with 1 more link", e.Remedies[0].Change)
	assert.Equal(t, Use{"memory ports", 3, 4}, e.Use[1])
	assert.Equal(t, 2*20, e.Use[2].Slots, "a 2x4 mesh has 20 links")
	assert.Equal(t, 2*8*4, e.Use[3].Slots)
}

// The root package's property test covers the built-in machines. This one varies every key of the short form.
func TestRandomGraphsRunOnRandomMachines(t *testing.T) {
	mapped := 0
	rapid.Check(t, func(rt *rapid.T) {
		var overrides []string
		for _, choices := range [][]string{
			{"rows=1", "rows=2", "rows=3", "rows=9"}, {"cols=2", "cols=4", "cols=9"}, {"topology=mesh", "topology=torus"},
			{"routing=crossbar", "routing=units"}, {"links=neighbour", "links=neighbour,diagonal", "links=neighbour,two-hop"},
			{"registers=2", "registers=5"}, {"latency.default=1", "latency.default=2", "latency.mul=4", "latency.memory=3"},
			{"unpipelined=div", "unpipelined=mul,load"}, {"ops=all", "ops=all,-select,-mov,-abs,-smin"}, {"banks=0", "banks=2"},
			{"memory.offset=true", "memory.offset=false"}, {"memory.generator=false", "memory.generator=true"},
			{"fused.both=add(mul(a,b),c)", "fused.both=xor(sub(a,b),a)"},
		} {
			overrides = append(overrides, rapid.SampledFrom(choices).Draw(rt, "key"))
		}
		c := graphtest.Cases(graphtest.Options{MaxOps: 8, MaxDistance: 2, Masks: true}).Draw(rt, "case")
		mapping, err := Map(t.Context(), c.Graph, machine(t, "4x4", overrides...), Options{Wraps: true})
		if errors.Is(err, ErrNoMapping) {
			return
		}
		require.NoError(rt, err)
		requireSameResults(rt, c.Graph, mapping, c.Fresh())
		mapped++
	})
	assert.Greater(t, mapped, 24)
}

func TestAClimbThatOvershootsStartsAgainFromTheBound(t *testing.T) {
	p := newPlan(2, 64, 20, 1)
	for p.ii < 64 {
		p.failed(1, 1)
	}
	p.succeeded(1)
	assert.Equal(t, 2, p.ii)
	p.failed(1, 1)
	p.failed(1, 1)
	p.succeeded(1)
	assert.Equal(t, []int{5, 4}, []int{p.best, p.ii})
}
