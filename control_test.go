package cgramap

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/mapper"
)

const (
	rowsKernel    = "testdata/control/rows.c"
	tooLongKernel = "testdata/control/too_long.c"
	// slowHost keeps a nest on the array although its regions must be loaded again and again.
	slowHost = "prices.host_op=1000"
)

func TestCostsAddUpToTheCycles(t *testing.T) {
	for _, machine := range [][]string{{"4x4"}, {"4x4", "control=host"}, {"4x4", "contexts=3", slowHost}, {"banked", "banks=1"}} {
		for _, kernel := range []string{rowsKernel, "editdist"} {
			_, r := mustVerify(t, mustRun(t, kernel), mustMachine(t, machine[0], machine[1:]...))
			sum, words := Cycles{Total: r.Cycles.Transfer + r.Cycles.Host, Transfer: r.Cycles.Transfer, Host: r.Cycles.Host}, int64(0)
			for _, b := range r.Blocks {
				sum.Total, sum.Launch, sum.Config = sum.Total+b.Cost.Total, sum.Launch+b.Cost.Launch, sum.Config+b.Cost.Config
				sum.Array += b.Cost.Steady + b.Cost.FillDrain + b.Cost.Stalls
			}
			for _, region := range r.Regions {
				words += region.ConfigWords
			}
			assert.Equal(t, r.Cycles, sum, kernel, machine)
			assert.Equal(t, r.Cycles.Config, words, kernel, machine)
			for _, loop := range r.Loops {
				assert.Equal(t, r.Blocks[loop.Block].Cost, loop.Cost)
				assert.Equal(t, loop.Iterations*int64(loop.II), loop.Cost.Steady)
			}
		}
	}
}

func TestAWatcherLearnsEachCyclesBlockAndLoop(t *testing.T) {
	run := mustRun(t, rowsKernel)
	program, r := mustVerify(t, run, mustMachine(t, "4x4", "contexts=3", slowHost))
	cycles := make([]int64, len(r.Blocks))
	_, err := program.Verify(t.Context(), run, func(c *Cycle) error {
		cycles[c.Block]++
		require.Equal(t, r.Blocks[c.Block].IsLoop, c.Loop >= 0)
		return nil
	})
	require.NoError(t, err)
	for i, b := range r.Blocks {
		assert.Equal(t, b.Cost.Steady+b.Cost.FillDrain, cycles[i], b.Name)
		if !b.IsLoop {
			assert.Regexp(t, fmt.Sprintf(`^rows\.c:\d+/b%d$`, i), b.Name)
		}
	}
}

func TestAStraightBlockIsExplainedByItsBoundsAndHomes(t *testing.T) {
	for _, machine := range [][]string{{"4x4"}, {"multicycle"}, {"4x4", "rows=2", "cols=2"}} {
		program, _ := mustVerify(t, mustRun(t, rowsKernel), mustMachine(t, machine[0], machine[1:]...))
		blocks, err := program.BlockAnatomy()
		require.NoError(t, err)
		var read []mapper.Home
		written := map[[2]string]bool{}
		for _, a := range blocks {
			e := a.Explain()
			for _, bound := range e.Bounds {
				assert.LessOrEqual(t, bound.II, a.Mapping.II, "%s: %s", a.Name, bound.Detail)
			}
			for _, home := range e.Homes {
				written[[2]string{home.Variable, home.Register}] = written[[2]string{home.Variable, home.Register}] || home.IsWritten
				if home.IsRead {
					read = append(read, home)
				}
			}
		}
		require.NotEmpty(t, read)
		for _, home := range read {
			assert.True(t, written[[2]string{home.Variable, home.Register}], "nothing writes %v", home)
		}
	}
}

func TestABlockThatIsCutHasOneAnatomy(t *testing.T) {
	program, r := mustVerify(t, mustRun(t, tooLongKernel), mustMachine(t, "4x4"))
	require.Len(t, r.Unpipelined, 1)
	loops, err := program.Anatomy()
	require.NoError(t, err)
	assert.Empty(t, loops)
	blocks, err := program.BlockAnatomy()
	require.NoError(t, err)
	assert.Less(t, len(blocks), len(r.Blocks))
	for _, a := range blocks {
		length, ops := 0, 0
		for i, part := range a.Parts {
			b := r.Blocks[part.Block]
			assert.Equal(t, length, part.First)
			assert.Equal(t, i > 0, b.Continues)
			length, ops = length+b.Contexts, ops+b.Ops
		}
		assert.Equal(t, a.Mapping.II, length)
		assert.Len(t, a.Mapping.Placement, ops)
	}
}
