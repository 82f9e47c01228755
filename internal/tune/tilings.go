// This file prices the ways to tile a kernel for a scratchpad.

package tune

import (
	"cmp"
	"context"
	"slices"

	"cgramap/frontend/tiling"
)

// Tilings returns those of some choices that promise fewer cycles than that of the task's plan, the fewest first.
// Iterations are those of the kernel's pipelined loops on the task's data.
func Tilings(ctx context.Context, task Task, iterations int64, choices []tiling.Choice) (better []tiling.Choice) {
	t, err := newTuner(task)
	if err != nil {
		return nil
	}
	plain, err := t.profile(ctx, t.program, forecast, false)
	if t.isStatic = err == nil && plain.Iterations() == iterations; !t.isStatic {
		if plain, err = t.profile(ctx, t.program, forecast, true); err != nil {
			return nil
		}
	}
	cycles := map[tiling.Choice]int64{}
	for _, t.Plan.Tiling = range choices {
		if run, err := t.profile(ctx, t.program, forecast, !t.isStatic); err == nil && run.cycles < plain.cycles {
			better, cycles[t.Plan.Tiling] = append(better, t.Plan.Tiling), run.cycles
		}
	}
	slices.SortStableFunc(better, func(a, b tiling.Choice) int { return cmp.Compare(cycles[a], cycles[b]) })
	return slices.CompactFunc(better, func(a, b tiling.Choice) bool { return cycles[a] == cycles[b] })
}
