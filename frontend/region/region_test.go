package region_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/frontend/region"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

// form returns the routines of a kernel once they have computed what it does. A comment on its first line changes the plan.
func form(t *testing.T, c string) frontend.Parts {
	written := kerneltest.Compile(t, c)
	k, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	plan := frontend.Plan{HasRoutines: true, NoGraph: map[lower.LoopID]string{}, Refused: map[region.ID]string{}, Unpipelined: map[lower.LoopID]bool{}}
	lowered, err := k.Lower(plan)
	require.NoError(t, err)
	switch request, _, _ := strings.Cut(c, "\n"); request {
	case "// refused":
		plan.Refused[lowered.Routines[0].ID] = "the machine has refused it"
	case "// compact":
		plan.Compact = map[region.ID]bool{lowered.Routines[0].ID: true}
	case "// on the host", "// unpipelined":
		for _, loop := range lowered.Routines[0].Loops {
			if loop.Line == 4 {
				plan.NoGraph[loop], plan.Unpipelined[loop] = "it is too long", request == "// unpipelined"
			}
		}
	}
	lowered, err = k.Lower(plan)
	require.NoError(t, err)

	got := kerneltest.Inputs(t, written)
	want := kerneltest.Run(t, written, got)
	_, err = lowered.Host.Run(t.Context(), got, func(number int, l opgraph.Launch) (opgraph.Outcome, error) {
		r := lowered.Routines[number]
		return r.Evaluate(l, func(id opgraph.BlockID, l opgraph.Launch) (opgraph.Outcome, error) {
			require.Positive(t, l.Trips)
			return r.Blocks[id].Graph.Evaluate(l, nil)
		})
	})
	require.NoError(t, err)
	require.Nil(t, got.Difference(want))
	return lowered.Parts
}

func TestBlocksAndBranches(t *testing.T) {
	filetest.Run(t, "testdata/flow.txtar", func(t *testing.T, _, c string) string {
		var text strings.Builder
		parts := form(t, c)
		for _, r := range parts.Routines {
			fmt.Fprintf(&text, "routine\n%s", r.Routine)
		}
		for _, left := range parts.Left {
			fmt.Fprintf(&text, "line %d stays on the host: %s\n", left.Pos.Line, left.Reason)
		}
		return text.String()
	})
}

// The cases show the accesses and order edges of the straight blocks.
func TestMemory(t *testing.T) {
	filetest.Run(t, "testdata/memory.txtar", func(t *testing.T, _, c string) string {
		var text strings.Builder
		for id, b := range form(t, c).Routines[0].Blocks {
			for _, line := range graphtest.List(b.Graph) {
				if !b.IsLoop && (strings.Contains(line, "[") || strings.Contains(line, "->")) {
					fmt.Fprintf(&text, "%d: %s\n", id, line)
				}
			}
		}
		return text.String()
	})
}

func TestALoopAloneKnowsAConstantTripCount(t *testing.T) {
	for header, want := range map[string]int64{"i < 7": 7, "i <= 6 && a[i]": 7, "i < (n & 7)": 0, "a[i & 7] > n && i < 7 - (a[0] & 1)": math.MaxInt32} {
		parts := form(t, "void f(int a[8], int n) { for (int i = 0; "+header+"; i++) a[i] += n; }")
		require.Equal(t, want, parts.Routines[0].Trips, header)
	}
}
