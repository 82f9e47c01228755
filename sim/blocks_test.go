package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/sim"
)

func target(to arch.Block) arch.Target { return arch.Target(1 + to.First) }

func (b *testbench) branch(from arch.Block, next, taken arch.Target) {
	b.config.Contexts[from.Last()].Next, b.config.Contexts[from.Last()].Taken = next, taken
}

// chain makes each block go on to the one after it.
func (b *testbench) chain(blocks ...arch.Block) {
	for i, next := range blocks[1:] {
		b.branch(blocks[i], target(next), target(next))
	}
}

// literal makes a value the result of the first tile's unit, and returns the tap of that unit.
func (b *testbench) literal(value int64) arch.Tap {
	const tile = "r0c0"
	b.constant(0, tile, value)
	b.place(0, tile+".alu", opgraph.Mov, tile+".const").Type = opgraph.I64
	return b.tap()
}

// tap is the tap of the first tile's unit.
func (b *testbench) tap() arch.Tap { return arch.Tap(1 + b.slot(0, "r0c0.alu").Unit) }

// increment adds 1 to a mesh tile's reg0.
func (b *testbench) increment(cycle int, tile string) { b.counter(cycle, tile).Init[0].Count = 0 }

// shows adds a block that gives a register of a mesh tile to the host, as the output "shown".
func (b *testbench) shows(tile, register string) arch.Block {
	block := b.straight(1)
	b.output(0, tile+".alu", "shown", tile+"."+register)
	return block
}

func (b *testbench) result(trips int) sim.Result {
	result, err := b.mustLoad().Run(b.t.Context(), opgraph.Launch{Trips: trips}, nil)
	require.NoError(b.t, err)
	return result
}

// The outer loop is a branch back. Its counter gives the inner loop 1, 2 and 3 trips.
func TestANestTakesItsCountAndItsBranchFromUnits(t *testing.T) {
	b := emptyTestbench(t, "4x4")
	head := b.straight(1)
	b.increment(0, "r0c0")
	b.context(0).Count = b.tap()
	inner := b.loop(2, 3)
	b.increment(2, "r1c1")
	latch := b.straight(1)
	b.constant(0, "r0c0", 3)
	b.place(0, "r0c0.alu", opgraph.Ne, "r0c0.reg0", "r0c0.const")
	b.context(0).Condition = b.tap()
	end := b.shows("r1c1", "reg0")
	b.chain(head, inner, latch)
	b.branch(latch, target(end), target(head))

	s := b.mustLoad()
	result, err := s.Run(t.Context(), opgraph.Launch{Trips: 1}, nil)
	require.NoError(t, err)
	const innerCycles = 3 + 5 + 7
	assert.Equal(t, sim.Result{
		Outcome: opgraph.Outcome{Outputs: map[string]opgraph.Word{"shown": 6}, Trips: 3, Work: 3 + 6 + 3 + 1},
		Cycles:  3 + innerCycles + 3 + 1, Stop: arch.Stop{Context: end.First},
	}, result)
	assert.Equal(t, sim.Tally{Block: inner, Runs: 3, Iterations: 6, Cycles: innerCycles}, s.Tallies()[1])
}

func TestTheCountIsTheLow32BitsOfAResult(t *testing.T) {
	for count, want := range map[int64]opgraph.Word{0: 0, 2: 2, 1<<32 + 3: 3} {
		b := emptyTestbench(t, "4x4")
		head := b.straight(1)
		b.context(0).Count = b.literal(count)
		loop := b.loop(1, 1)
		b.increment(0, "r1c1")
		b.chain(head, loop, b.shows("r1c1", "reg0"))
		assert.Equal(t, want, b.result(9).Outputs["shown"], "a count of %d", count)
	}
}

func TestALoopBranchesOnTheFlagOfAnEarlierBlock(t *testing.T) {
	for _, condition := range []int64{0, 1 << 40} {
		b := emptyTestbench(t, "4x4")
		head := b.straight(2)
		b.context(0).Condition = b.literal(condition)
		loop, next, taken := b.loop(3, 2), b.straight(1), b.straight(1)
		b.chain(head, loop)
		b.branch(loop, target(next), target(taken))
		want := arch.Stop{Context: next.First}
		if condition != 0 {
			want = arch.Stop{Context: taken.First, Flag: true}
		}
		assert.Equal(t, want, b.result(2).Stop)
	}
}

// The product is selected once before it is live, and once after.
func TestUnderArrayControlARegisterTakesOnlyLiveResults(t *testing.T) {
	for control, want := range map[string][]opgraph.Word{"array": {0, 0, 0, 49, 49, 49, 49}, "host": {0, 0, 0, 49, 49, 0, 0}} {
		b := newTestbench(t, "4x4", 1, 6, "latency.mul=3", "control="+control)
		b.constant(0, "r0c0", 7)
		b.place(0, "r0c0.alu", opgraph.Mul, "r0c0.const", "r0c0.const")
		b.connect(0, "r0c0.alu", "r0c0.reg0")
		s := b.mustLoad()
		var held []opgraph.Word
		s.Watch(func(f *sim.Frame) error {
			held = append(held, f.Word(b.resource("r0c0.reg0")))
			return nil
		})
		_, err := s.Run(t.Context(), opgraph.Launch{Trips: 2}, nil)
		require.NoError(t, err)
		assert.Equal(t, want, held, control)
	}
}

func TestAnInitialValueMayComeFromARegister(t *testing.T) {
	b := emptyTestbench(t, "4x4")
	head := b.straight(1)
	b.literal(40)
	b.connect(0, "r0c0.alu", "r0c0.reg1")
	loop := b.loop(1, 1)
	b.connect(0, "r0c0.reg1", "r0c0.alu.a")
	register := b.context(0).Selects[b.resource("r0c0.alu.a")]
	b.counter(0, "r0c0").Init[0].Select = register
	b.chain(head, loop, b.shows("r0c0", "reg0"))
	assert.EqualValues(t, 43, b.result(3).Outputs["shown"])
}

func TestALinkKeepsItsWordForOneCycleOfTheNextBlock(t *testing.T) {
	for waits, want := range []opgraph.Word{5, 0} {
		b := emptyTestbench(t, "4x4")
		blocks := []arch.Block{b.straight(1)}
		b.literal(5)
		b.connect(0, "r0c0.alu", "r0c1.in_w")
		for range waits {
			blocks = append(blocks, b.straight(1))
		}
		b.chain(append(blocks, b.shows("r0c1", "in_w"))...)
		assert.Equal(t, want, b.result(1).Outputs["shown"])
	}
}

func TestAnotherRegionResumesWithTheRegistersFlagAndCount(t *testing.T) {
	first := emptyTestbench(t, "4x4")
	first.straight(1)
	first.context(0).Count = first.literal(4)
	first.context(0).Condition = first.tap()
	first.connect(0, "r0c0.alu", "r0c0.reg0")
	first.mustLoad()
	second := emptyTestbench(t, "4x4")
	second.straight(2)
	loop := second.loop(1, 1)
	second.increment(0, "r0c0")
	end := second.shows("r0c0", "reg0")
	second.branch(loop, arch.Halt, target(end))
	second.mustLoad()

	array := sim.NewArray(first.machine)
	before, err := array.Load(&first.program)
	require.NoError(t, err)
	after, err := array.Load(&second.program)
	require.NoError(t, err)
	result, err := before.Run(t.Context(), opgraph.Launch{Trips: 1}, nil)
	require.NoError(t, err)
	assert.Equal(t, arch.Stop{Flag: true}, result.Stop)
	result, err = after.Resume(t.Context(), opgraph.Launch{}, loop.First, nil)
	require.NoError(t, err)
	assert.EqualValues(t, 8, result.Outputs["shown"])
	_, err = after.Resume(t.Context(), opgraph.Launch{}, 1, nil)
	assert.EqualError(t, err, "the host starts the array at context 1, where no block starts")
}

func TestTheLimitEndsARoutineThatNeverHalts(t *testing.T) {
	b := emptyTestbench(t, "4x4")
	spin := b.straight(2)
	b.chain(spin, spin)
	result, err := b.mustLoad().Run(t.Context(), opgraph.Launch{Trips: 1, Limit: 50}, nil)
	require.NoError(t, err)
	assert.EqualValues(t, 100, result.Cycles)
}
