package openedge_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/internal/testkit/runtest"
	"cgramap/mapper"
)

var seeded = cgramap.Options{Seed: 1}

func runOf(t *testing.T, c string, args ...string) *cgramap.Run {
	t.Helper()
	kernel, err := cgramap.ParseKernel("k.c", c, cgramap.KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), cgramap.Inputs{Seed: 1, Args: args})
	require.NoError(t, err)
	return run
}

func TestTheIntegerExamplesRunOnTheArray(t *testing.T) {
	machine, refused := runtest.Machine(t, "openedge"), []string{}
	for _, name := range cgramap.Examples() {
		run := runtest.Run(t, name)
		program, err := cgramap.Map(t.Context(), run, machine, seeded)
		if err != nil {
			require.ErrorIs(t, err, cgramap.ErrNoMapping)
			assert.Regexp(t, `line \d+ needs floating point`, err.Error())
			refused = append(refused, name)
			continue
		}
		report, err := program.Verify(t.Context(), run)
		require.NoError(t, err, name)
		least := 0.9
		if name == "depthwise" { // whose outer loops are too long for the instructions, and stay on the host
			least = 0.8
		}
		assert.Greater(t, report.ArrayShare, least, name)
	}
	assert.Equal(t, []string{"jacobi", "particles", "saxpy"}, refused)
}

func TestNoKernelIsSlowerThanTheDesigners(t *testing.T) {
	const folder, ofSATMapIt = "../../../testdata/openedge", 7
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(folder, "baselines.json"))
	require.NoError(t, err)
	var baselines []struct {
		File   string
		Cycles int64
		Args   []string
		Auto   bool
	}
	require.NoError(t, json.Unmarshal(text, &baselines))
	product := 1.0
	for i, b := range baselines {
		kernel, err := cgramap.LoadKernel(filepath.Join(folder, b.File), cgramap.KernelOptions{})
		require.NoError(t, err)
		run, err := kernel.Run(t.Context(), cgramap.Inputs{Seed: 1, Args: b.Args})
		require.NoError(t, err)
		_, report := runtest.Verify(t, run, runtest.Machine(t, "openedge"), cgramap.Options{Seed: 1, Auto: b.Auto})
		assert.Less(t, report.Cycles.Array, b.Cycles, b.File)
		if i < ofSATMapIt {
			product *= float64(b.Cycles) / float64(report.Cycles.Array)
		}
	}
	assert.Greater(t, math.Pow(product, 1.0/ofSATMapIt), 1.5)
}

// Each count below the number of stages leaves the prologue by an epilogue of its own.
func TestAPipelineIsRightForEveryTripCount(t *testing.T) {
	const c = `int kernel(const int table[16], int a[12], int n, int stop) {
  int last = 5, before = 3, i;
  for (i = 0; i < n; i++) {
    int next = table[a[i] & 15] * 3 + before;
    a[i] = next ^ last;
    before = last, last = i;
    if (i == stop) break;
  }
  return before * 100 + last + i;
}`
	for _, source := range []string{c, strings.Replace(c, "if (i == stop) break;", "", 1)} {
		program, report := runtest.Verify(t, runOf(t, source, "n=12", "stop=99"), runtest.Machine(t, "openedge"), seeded)
		loop := report.Loops[0]
		require.Greater(t, loop.Placement[len(loop.Placement)-1].Cycle, 2*loop.II, "the loop should have three stages")
		for n := range 7 {
			for stop := range 5 {
				run, err := program.Kernel().Run(t.Context(), cgramap.Inputs{Seed: 2, Args: []string{fmt.Sprint("n=", n), fmt.Sprint("stop=", stop)}})
				require.NoError(t, err)
				report, err := program.Verify(t.Context(), run)
				require.NoError(t, err)
				if source != c {
					assert.EqualValues(t, n, report.Loops[0].Iterations)
				}
			}
		}
	}
}

func TestOtherSizesAndBuses(t *testing.T) {
	for _, overrides := range [][]string{{"bus=shared"}, {"bus=interleaved"}, {"rows=2", "cols=2"}, {"rows=4", "cols=1", "instructions=64"}, {"rows=3", "cols=6"}} {
		for _, name := range []string{"compact", "insertsort", "vecmul"} {
			t.Run(strings.Join(overrides, " ")+"/"+name, func(t *testing.T) {
				runtest.Verify(t, runtest.Run(t, name), runtest.Machine(t, "openedge", overrides...), seeded)
			})
		}
	}
}

func TestFewerInstructionsCostOverlapAndThenTheMapping(t *testing.T) {
	run := runtest.Run(t, "../../../testdata/openedge/gsm.c")
	_, roomy := runtest.Verify(t, run, runtest.Machine(t, "openedge"), seeded)
	_, tight := runtest.Verify(t, run, runtest.Machine(t, "openedge", "instructions=8"), seeded)
	assert.Greater(t, tight.Loops[0].II, roomy.Loops[0].II)
	assert.LessOrEqual(t, tight.Regions[0].Contexts, 8)

	tiny := runtest.Machine(t, "openedge", "instructions=4")
	run = runtest.Run(t, "../../../testdata/openedge/sha2.c")
	_, err := cgramap.Map(t.Context(), run, tiny, seeded)
	require.ErrorIs(t, err, cgramap.ErrNoMapping)
	assert.Regexp(t, `sha2.c:8: .* at least \d+ instructions, and a cell of openedge holds 4`, err.Error())
	_, onHost := runtest.Verify(t, run, tiny, cgramap.Options{Seed: 1, AllowHost: true})
	assert.Len(t, onHost.HostLoops, 1)
}

func TestWhatDoesNotFitTakesSeveralLaunches(t *testing.T) {
	loops := strings.Repeat("  for (int i = 1; i < 64; i++) a[i] = b[i] * 7 + b[i - 1];\n  for (int i = 0; i < 64; i++) b[i] = a[63 - i] >> 3;\n", 4)
	_, report := runtest.Verify(t, runOf(t, "void kernel(int a[64], int b[64]) {\n"+loops+"}"), runtest.Machine(t, "openedge"), seeded)
	assert.Len(t, report.Loops, 8)
	assert.Greater(t, len(report.Regions), 1)
	assert.Empty(t, report.HostLoops)
}

// The sum is carried from strip to strip, and the last store needs a value, a condition and a counter from before the cuts.
func TestALongBodyIsCutIntoParts(t *testing.T) {
	mix := strings.Repeat("    x ^= x >> 3, x += x << 5;\n", 9)
	c := "unsigned kernel(unsigned a[300], short b[300], int n) {\n  unsigned sum = 7, before = 1;\n  for (int i = 0; i < n; i++) {\n" +
		"    unsigned x = a[i], first = x;\n    sum += x;\n" + mix + "    if (first & 1) b[i] = x + before + i;\n    before = first;\n  }\n  return sum + before;\n}"
	program, report := runtest.Verify(t, runOf(t, c, "n=300"), runtest.Machine(t, "openedge"), seeded)
	require.Greater(t, len(report.Loops), 1)
	assert.Equal(t, "k.c:3/part2", report.Loops[1].Name)
	assert.EqualValues(t, 3, report.Loops[1].Launches)
	for _, n := range []string{"n=0", "n=1", "n=128", "n=129"} {
		run, err := program.Kernel().Run(t.Context(), cgramap.Inputs{Seed: 2, Args: []string{n}})
		require.NoError(t, err)
		_, err = program.Verify(t.Context(), run)
		require.NoError(t, err, n)
	}

	_, err := cgramap.Map(t.Context(), runOf(t, strings.Replace(c, "x = a[i],", "x = a[i] + sum,", 1), "n=300"), runtest.Machine(t, "openedge"), seeded)
	require.NoError(t, err, "a short recurrence stays within one part")
	_, err = cgramap.Map(t.Context(), runOf(t, strings.Replace(strings.Replace(c, "x = a[i],", "x = a[i] + before,", 1), "before = first", "before = x", 1), "n=300"), runtest.Machine(t, "openedge"), seeded)
	require.ErrorIs(t, err, cgramap.ErrNoMapping)
	assert.Regexp(t, `^k.c:3: no mapping: its operations take at least \d+ instructions`, err.Error())
}

func TestOptionsThatSteerTheSearch(t *testing.T) {
	machine, run := runtest.Machine(t, "openedge"), runtest.Run(t, "prefix")
	_, report := runtest.Verify(t, run, machine, cgramap.Options{Seed: 1, II: 5})
	assert.Equal(t, 5, report.Loops[0].II)
	_, err := cgramap.Map(t.Context(), runtest.Run(t, "argmax"), machine, cgramap.Options{II: 1})
	require.ErrorContains(t, err, "II 1 is below the bound of 2")
	_, err = cgramap.Map(t.Context(), run, machine, cgramap.Options{II: 40})
	require.ErrorContains(t, err, "at II 40, ")
	_, err = cgramap.Map(t.Context(), run, machine, cgramap.Options{Exact: mapper.Exact{Method: mapper.SAT}})
	require.ErrorContains(t, err, "has a search of its own")
	_, err = cgramap.Map(t.Context(), runtest.Run(t, "../../../testdata/verify/running_sum.dot"), machine, seeded)
	require.ErrorContains(t, err, "runs C kernels only")
}
