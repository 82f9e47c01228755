package cgramap

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// windowSum takes a line above each of its loops but the first.
const windowSum = `void kernel(int in[12][20], int out[10][18], int w[3][3]) {
  for (int y = 0; y < 10; y++) %s
    for (int x = 0; x < 18; x++) {
      int s = 0; %s
      for (int v = 0; v < 3; v++) %s
        for (int u = 0; u < 3; u++) s += w[v][u] * in[y + v][x + u];
      out[y][x] = s;
    }
}`

const keep = `_Pragma("unroll 1")`

func runOf(t *testing.T, text string) *Run {
	t.Helper()
	kernel, err := ParseKernel("k.c", text, KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

func TestTinyLoopsAreUnrolledUnlessAPragmaKeepsThem(t *testing.T) {
	for pragmas, want := range map[[3]string][]string{
		{}: {"k.c:5", "k.c:6"}, {keep}: {"k.c:5", "k.c:6"}, {1: keep}: {"k.c:6"}, {2: keep}: nil, {`_Pragma("cgra unroll_and_jam(2)")`}: nil,
	} {
		_, r := mustVerify(t, runOf(t, fmt.Sprintf(windowSum, pragmas[0], pragmas[1], pragmas[2])), mustMachine(t, "4x4"))
		assert.Equal(t, want, r.Unrolled, pragmas)
	}
}

func TestUnrollingNeverCostsCycles(t *testing.T) {
	free, kept := runOf(t, fmt.Sprintf(windowSum, "", "", "")), runOf(t, fmt.Sprintf(windowSum, "", "", keep))
	for _, machine := range [][]string{{"4x4", "contexts=1", "control=host"}, {"4x4", "rows=2", "cols=2", "contexts=4"}, {"openedge"}} {
		m := mustMachine(t, machine[0], machine[1:]...)
		_, before := mustVerify(t, kept, m)
		_, after := mustVerify(t, free, m)
		assert.LessOrEqual(t, after.Cycles.Total, before.Cycles.Total, machine)
		assert.Equal(t, after.Cycles.Total < before.Cycles.Total, len(after.Unrolled) > 0, machine)
	}
}

func TestASmallLocalArrayLivesInVariables(t *testing.T) {
	_, r := mustVerify(t, runOf(t, `void kernel(short x[100], short h[8], int y[100]) {
  short delayed[8] = {0};
  for (int i = 0; i < 100; i++) {
    for (int k = 7; k > 0; k--) delayed[k] = delayed[k - 1];
    delayed[0] = x[i];
    int s = 0;
    for (unsigned char k = 0; k < 8; k++) s += delayed[k] * h[k];
    y[i] = s;
  }
}`), mustMachine(t, "4x4"))
	require.Len(t, r.Loops, 1)
	accesses := map[string]int{}
	for _, op := range r.Loops[0].Placement {
		accesses[op.Opcode]++
	}
	assert.Equal(t, [2]int{1, 1}, [2]int{accesses["load"], accesses["store"]})
}

func TestSteeringFindsALoopUnrolledOrAsWritten(t *testing.T) {
	run, m := runOf(t, fmt.Sprintf(windowSum, "", "", "")), mustMachine(t, "4x4")
	for _, line := range []string{"3", "6"} {
		program, err := Map(t.Context(), run, m, Options{Seed: 1, Loop: line, II: 5})
		require.NoError(t, err)
		r, err := program.Verify(t.Context(), run)
		require.NoError(t, err)
		assert.True(t, r.Verified)
		assert.Equal(t, "k.c:"+line, r.Loops[0].Name)
		assert.Equal(t, 5, r.Loops[0].II)
	}
}
