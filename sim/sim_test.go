package sim_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

// scaling is y[i] = x[i] * k at II 1.
func scaling(t testing.TB, machine string, overrides ...string) *testbench {
	b := newTestbench(t, machine, 1, 4, overrides...)
	b.counter(0, "r0c1")
	b.connect(0, "r0c1.alu", "r0c0.in_e")
	b.access(1, "r0c0.alu", opgraph.Load, "x", "r0c0.in_e")
	b.connect(1, "r0c0.alu", "r1c0.in_n")
	b.place(2, "r1c0.alu", opgraph.Mul, "r1c0.in_n", "r1c0.const")
	b.connect(2, "r1c0.alu", "r2c0.in_n")
	b.counter(2, "r2c1")
	b.connect(2, "r2c1.alu", "r2c0.in_e")
	b.access(3, "r2c0.alu", opgraph.Store, "y", "r2c0.in_e", "r2c0.in_n")
	b.program.LiveIns = []arch.LiveInPatch{{Name: "k", Field: arch.Field{Kind: arch.FieldConstant, Resource: b.resource("r1c0.const")}}}
	return b
}

func scalingLaunch(k int64, trips int) opgraph.Launch {
	memory := &opgraph.Memory{}
	addArray(memory, "x", 1, -2, 3, 4, 5)
	addArray(memory, "y", 9, 9, 9, 9, 9)
	return opgraph.Launch{Memory: memory, LiveIns: map[string]opgraph.Word{"k": word(k)}, Trips: trips}
}

func TestPrologueAndEpilogueTouchNothingElse(t *testing.T) {
	s := scaling(t, "4x4").mustLoad()
	for _, c := range []struct {
		k      int64
		trips  int
		cycles int64
		want   []int64
	}{
		{10, 5, 8, []int64{10, -20, 30, 40, 50}},
		{-1, 3, 6, []int64{-1, 2, -3, 9, 9}},
		{7, 1, 4, []int64{7, 9, 9, 9, 9}},
		{7, 0, 0, []int64{9, 9, 9, 9, 9}},
	} {
		launch := scalingLaunch(c.k, c.trips)
		result, err := s.Run(t.Context(), launch, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, contents(launch.Memory, "y"))
		assert.Equal(t, c.cycles, result.Cycles)
		assert.Equal(t, c.trips, result.Trips)
	}
}

func TestOnlyHoldingRegistersKeepTheirWord(t *testing.T) {
	b := newTestbench(t, "4x4", 3, 3)
	b.counter(0, "r1c1")
	b.connect(0, "r1c1.alu", "r1c2.in_w")
	b.place(1, "r1c2.alu", opgraph.Mov, "r1c2.in_w")
	b.place(2, "r1c2.alu", opgraph.Mov, "r1c2.in_w")
	b.place(2, "r1c1.alu", opgraph.Mov, "r1c1.reg0")
	_, values := b.run(opgraph.Launch{Trips: 3})
	assert.Equal(t, []int32{0, 1, 2}, values[b.slot(1, "r1c2.alu")])
	assert.Equal(t, []int32{0, 0, 0}, values[b.slot(2, "r1c2.alu")])
	assert.Equal(t, []int32{0, 1, 2}, values[b.slot(2, "r1c1.alu")])
}

func TestRegistersInARingExchangeTheirWords(t *testing.T) {
	b := newTestbench(t, "4x4", 3, 3)
	for tile, link := range map[string]string{"r0c0": "r0c1.in_w", "r0c1": "r0c0.in_e"} {
		b.place(0, tile+".alu", opgraph.Mov, tile+".const")
		b.connect(0, tile+".alu", link)
	}
	b.constant(0, "r0c0", 5)
	b.constant(0, "r0c1", 6)
	b.connect(1, "r0c1.in_w", "r0c0.in_e", "r0c1.in_w")
	b.output(2, "r0c0.alu", "left", "r0c0.in_e")
	b.output(2, "r0c1.alu", "right", "r0c1.in_w")
	result, _ := b.run(opgraph.Launch{Trips: 1})
	assert.Equal(t, map[string]opgraph.Word{"left": 5, "right": 6}, result.Outputs)
}

func TestLaunchesStartFromClearedRegisters(t *testing.T) {
	b := newTestbench(t, "4x4", 2, 2)
	b.counter(0, "r0c0").Init[0].Count = 0
	b.output(1, "r0c0.alu", "count", "r0c0.reg0")
	s := b.mustLoad()
	for _, trips := range []int{4, 2, 0} {
		result, err := s.Run(t.Context(), opgraph.Launch{Trips: trips}, nil)
		require.NoError(t, err)
		count, delivered := result.Outputs["count"]
		assert.Equal(t, trips > 0, delivered)
		assert.EqualValues(t, trips, count)
	}
}

func TestHostWritesInitialWordsAndInputs(t *testing.T) {
	b := newTestbench(t, "4x4", 1, 1)
	b.counter(0, "r0c0").Init[0].Count = 2
	b.place(0, "r1c1.alu", opgraph.Input)
	b.program.LiveIns = []arch.LiveInPatch{
		{Name: "first", Type: opgraph.I8, Field: arch.Field{Kind: arch.FieldInit, Slot: b.slot(0, "r0c0.alu")}},
		{Name: "first", Field: arch.Field{Kind: arch.FieldValue, Slot: b.slot(0, "r1c1.alu")}},
	}
	_, values := b.run(opgraph.Launch{Trips: 4, LiveIns: map[string]opgraph.Word{"first": 0xfb}})
	assert.Equal(t, []int32{-4, -4, -3, -2}, values[b.slot(0, "r0c0.alu")])
	assert.Equal(t, []int32{251, 251, 251, 251}, values[b.slot(0, "r1c1.alu")])
}

func TestFalsePredicatesLeaveNoTrace(t *testing.T) {
	b := newTestbench(t, "4x4", 4, 4)
	b.counter(0, "r0c0")
	b.access(1, "r0c0.alu", opgraph.Load, "keep", "r0c0.reg0")
	b.connect(1, "r0c0.alu", "r0c0.reg1")
	b.access(2, "r0c0.alu", opgraph.Store, "y", "r0c0.reg0", "r0c0.reg0", "r0c0.reg1")
	b.output(3, "r0c0.alu", "last", "r0c0.reg0", "r0c0.reg1")
	memory := &opgraph.Memory{}
	addArray(memory, "keep", 0, 7, 1, 0)
	addArray(memory, "y", 9, 9, 9, 9)
	result, values := b.run(opgraph.Launch{Memory: memory, Trips: 4})
	assert.Equal(t, []int64{9, 1, 2, 9}, contents(memory, "y"))
	assert.Equal(t, []int32{0, 1, 2, 0}, values[b.slot(2, "r0c0.alu")])
	assert.Equal(t, map[string]opgraph.Word{"last": 2}, result.Outputs)
}

func TestLoadsSeeMemoryBeforeTheCyclesStores(t *testing.T) {
	b := newTestbench(t, "4x4", 1, 1)
	b.constant(0, "r0c0", 3)
	b.access(0, "r0c0.alu", opgraph.Store, "x", "", "r0c0.const")
	b.access(0, "r1c0.alu", opgraph.Load, "x")
	memory := &opgraph.Memory{}
	addArray(memory, "x", 8)
	_, values := b.run(opgraph.Launch{Memory: memory, Trips: 2})
	assert.Equal(t, []int32{8, 3}, values[b.slot(0, "r1c0.alu")])
}

func TestAddresses(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(b *testbench, load *arch.Operation)
		want    []int32
	}{
		"wrap around the array": {func(*testbench, *arch.Operation) {}, []int32{10, 11, 12, 10}},
		"with an offset": {func(b *testbench, _ *arch.Operation) {
			b.constant(1, "r0c0", -1)
			b.connect(1, "r0c0.const", "r0c0.alu.offset")
		}, []int32{12, 10, 11, 12}},
		"with the scratch word": {func(b *testbench, _ *arch.Operation) { b.program.Arrays[0].Scratch = true }, []int32{10, 11, 12, 0}},
		"generated": {func(b *testbench, load *arch.Operation) {
			load.Generated, load.Start = true, 2
			b.program.LiveIns = []arch.LiveInPatch{{Name: "stride", Field: arch.Field{Kind: arch.FieldStride, Slot: b.slot(1, "r0c0.alu")}}}
		}, []int32{12, 11, 10, 12}},
		"in an empty array": {func(b *testbench, _ *arch.Operation) { b.program.Arrays[0].Name = "empty" }, []int32{0, 0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestbench(t, "generators", 2, 2)
			b.counter(0, "r0c0")
			c.prepare(b, b.access(1, "r0c0.alu", opgraph.Load, "x", "r0c0.reg0"))
			memory := &opgraph.Memory{}
			addArray(memory, "empty")
			addArray(memory, "x", 10, 11, 12)
			_, values := b.run(opgraph.Launch{Memory: memory, Trips: 4, LiveIns: map[string]opgraph.Word{"stride": word(-1)}})
			assert.Equal(t, c.want, values[b.slot(1, "r0c0.alu")])
		})
	}
}

func TestExitCutsTheTripCountFromTheNextCycle(t *testing.T) {
	b := newTestbench(t, "4x4", 1, 4)
	b.counter(0, "r0c0")
	b.connect(0, "r0c0.alu", "r0c1.in_w")
	b.constant(1, "r0c1", 2)
	b.place(1, "r0c1.alu", opgraph.Eq, "r0c1.in_w", "r0c1.const")
	b.connect(1, "r0c1.alu", "r0c2.in_w")
	b.place(2, "r0c2.alu", opgraph.Exit, "r0c2.in_w")
	b.counter(2, "r3c2")
	b.connect(2, "r3c2.alu", "r3c3.in_w")
	b.output(3, "r3c3.alu", "last", "r3c3.in_w")
	result, values := b.run(opgraph.Launch{Trips: math.MaxInt})
	assert.Equal(t, opgraph.Outcome{Trips: 3, Work: 3, Outputs: map[string]opgraph.Word{"last": 2}}, result.Outcome)
	assert.EqualValues(t, 6, result.Cycles)
	assert.Equal(t, []int32{0, 1, 2, 3, 4}, values[b.slot(0, "r0c0.alu")], "two iterations began before the exit was known")
}

func TestPipelinedUnitOverlapsItsOperations(t *testing.T) {
	for _, ii := range []int{1, 2, 5} {
		b := newTestbench(t, "4x4", ii, 5, "latency.mul=3")
		b.counter(0, "r0c0")
		b.connect(0, "r0c0.alu", "r0c1.in_w")
		b.place(1, "r0c1.alu", opgraph.Mul, "r0c1.in_w", "r0c1.in_w")
		b.connect(3, "r0c1.alu", "r0c2.in_w")
		b.place(4, "r0c2.alu", opgraph.Mov, "r0c2.in_w")
		_, values := b.run(opgraph.Launch{Trips: 5})
		assert.Equal(t, []int32{0, 1, 4, 9, 16}, values[b.slot(4, "r0c2.alu")], "II %d", ii)
	}
}

func TestFusedOperation(t *testing.T) {
	b := newTestbench(t, "fused", 2, 2, "fused.mac=sub(mul(a, a), b)")
	b.counter(0, "r0c0")
	b.constant(1, "r0c0", 10)
	b.place(1, "r0c0.alu", opgraph.Mov, "r0c0.reg0", "r0c0.const").Function = b.machine.Fused[1].Function
	_, values := b.run(opgraph.Launch{Trips: 4})
	assert.Equal(t, []int32{-10, -9, -6, -1}, values[b.slot(1, "r0c0.alu")])
}

func TestBankConflictsStall(t *testing.T) {
	for _, c := range []struct{ addresses, stalls int64 }{{1, 0}, {2, 5}, {4, 15}} {
		b := newTestbench(t, "banked", 1, 1)
		for row := range int64(4) {
			tile := fmt.Sprintf("r%dc0", row)
			b.constant(0, tile, row*c.addresses)
			b.access(0, tile+".alu", opgraph.Load, "x", tile+".const")
		}
		memory := &opgraph.Memory{}
		memory.Add("x", opgraph.I32, 16)
		result, _ := b.run(opgraph.Launch{Memory: memory, Trips: 5})
		assert.Equal(t, c.stalls, result.Stalls, "stride %d", c.addresses)
		assert.Equal(t, 5+c.stalls, result.Cycles)
	}
}

func TestCombinationalPathsAndNarrowWords(t *testing.T) {
	b := newTestbench(t, "hycube", 1, 2)
	b.constant(0, "r2c2", 5)
	b.connect(0, "r2c2.const", "r2c2.op_b")
	b.place(1, "r2c2.alu", opgraph.Sub, "r2c2.op_a", "r2c2.op_b")
	b.connect(1, "r2c2.alu", "r2c2.out_n", "r1c2.link_s", "r1c2.in_s", "r1c2.out_n", "r0c2.link_s", "r0c2.in_s", "r0c2.out_n")
	b.output(1, "r0c2.io_n", "difference", "r0c2.out_n")
	var seen []opgraph.Word
	result, err := b.mustLoad().Run(t.Context(), opgraph.Launch{Trips: 1}, func(_ arch.Slot, _ int, value opgraph.Word) { seen = append(seen, value) })
	require.NoError(t, err)
	assert.Equal(t, []opgraph.Word{0xffff_fffb, 0xffff_fffb}, seen)
	assert.Equal(t, word(-5), result.Outputs["difference"])
}

func TestCancellationEndsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := scaling(t, "4x4").mustLoad().Run(ctx, scalingLaunch(1, math.MaxInt), func(_ arch.Slot, iteration int, _ opgraph.Word) {
		if iteration == 10_000 {
			cancel()
		}
	})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestCyclesAllocateNothing(t *testing.T) {
	s := scaling(t, "banked").mustLoad()
	allocations := func(trips int) float64 {
		launch := scalingLaunch(2, trips)
		return testing.AllocsPerRun(5, func() { _, _ = s.Run(context.Background(), launch, nil) })
	}
	assert.Equal(t, allocations(1), allocations(1000))
}

// BenchmarkBusyMesh uses every unit and link of the 4x4 mesh, and a register of each tile, in each cycle.
func BenchmarkBusyMesh(t *testing.B) {
	b := newTestbench(t, "4x4", 1, 1)
	for id, r := range b.machine.Resources {
		if r.Kind == arch.Register && !r.Holds {
			b.config.Contexts[0].Selects[id] = arch.Select(1 + id%len(r.Inputs))
		}
	}
	for i := range 16 {
		tile := fmt.Sprintf("r%dc%d", i/4, i%4)
		op := b.counter(0, tile)
		switch {
		case i == 0:
			b.access(0, tile+".alu", opgraph.Store, "y", tile+".in_e", tile+".in_s")
		case i%4 == 0:
			b.access(0, tile+".alu", opgraph.Load, "x", tile+".in_e")
		case i%4 == 3:
			op.Function = arch.FunctionOf(opgraph.Mul)
		}
	}
	const trips = 100_000
	s, launch := b.mustLoad(), scalingLaunch(1, trips)
	for t.Loop() {
		_, err := s.Run(t.Context(), launch, nil)
		require.NoError(t, err)
	}
	t.ReportMetric(trips*float64(t.N)/t.Elapsed().Seconds(), "cycles/s")
}

func BenchmarkShortLaunch(t *testing.B) {
	s, launch := scaling(t, "4x4").mustLoad(), scalingLaunch(3, 5)
	for t.Loop() {
		if _, err := s.Run(t.Context(), launch, nil); err != nil {
			t.Fatal(err)
		}
	}
}
