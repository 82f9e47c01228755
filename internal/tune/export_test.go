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
