package tune

import "context"

// Cycles returns what a task's kernel is expected to take as it stands, by the forecast.
func Cycles(ctx context.Context, task Task) (int64, error) {
	t, err := newTuner(task)
	if err != nil {
		return 0, err
	}
	run, err := t.profile(ctx, t.program, forecast, false)
	return run.cycles, err
}

// BestTiledCycles is Cycles as the search prices a candidate.
func BestTiledCycles(ctx context.Context, task Task) (int64, error) {
	t, err := newTuner(task)
	if err != nil {
		return 0, err
	}
	t.isStatic = true
	run, err := t.profileBestTiled(ctx, t.program, forecast)
	return run.cycles, err
}

// Factors returns those by which the search unrolls or jams a loop.
var Factors = factors
