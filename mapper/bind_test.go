package mapper

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper/internal/job"
)

func TestTheRouterMakesRoomForVariables(t *testing.T) {
	var variables, body strings.Builder
	for i := range 7 {
		fmt.Fprintf(&variables, "var k%d i32\nvar s%[1]d i32\nvar sum%[1]d i32\n", i)
		fmt.Fprintf(&body, "x%d = load[a] i; y%[1]d = xor x%[1]d $k%[1]d; z%[1]d = sub y%[1]d x%[1]d; acc%[1]d = add acc%[1]d@1:$s%[1]d z%[1]d; set_sum%[1]d = output acc%[1]d; ", i)
	}
	r := graphtest.BuildRoutine(t, variables.String()+"loop only: "+body.String()+"i = add i@1:0 1")
	problem, whole, _, err := prepare(r.Blocks[0].Graph, machine(t, "4x4", "control=array", "registers=2"), Options{}.ForBlock(r, 0))
	require.NoError(t, err)
	whole.BuildTables()
	w, rescued := newWorker(job.New(problem, whole)), 0
	for number := range 8 {
		o := w.run(t.Context(), attempt{ii: 3, sweeps: 40, routing: 300_000, number: number}, 1, 0)
		if o.noHome != nil && o.mapping != nil {
			rescued++
			require.NoError(t, o.mapping.bindVariables(0))
			require.NoError(t, o.mapping.check())
		}
	}
	assert.GreaterOrEqual(t, rescued, 4, "the first routes take registers that the variables need")
}

func TestLongChainsOfAStraightBlockOverlap(t *testing.T) {
	const chains, depth = 12, 16
	var steps []string
	for i := range chains {
		steps = append(steps, fmt.Sprintf("x%d_0 = load[a] %[1]d", i))
		for k := range depth {
			steps = append(steps, fmt.Sprintf("x%d_%d = %s x%[1]d_%[4]d 3", i, k+1, []string{"mul", "xor"}[k%2], k))
		}
		steps = append(steps, fmt.Sprintf("put%d = store[b] %[1]d x%[1]d_%d", i, depth))
	}
	blocks, err := MapRoutine(t, graphtest.BuildRoutine(t, "block only: "+strings.Join(steps, "; ")), "4x4")
	require.NoError(t, err)
	assert.LessOrEqual(t, blocks[0].II, 2*depth)
}
