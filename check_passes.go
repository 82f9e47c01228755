// This file finds the pass that breaks a kernel, by running every stage on the inputs of the CPU run.

package cgramap

import (
	"context"
	"fmt"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/opgraph"
)

// PassError names the first step of the pipeline that changes a result. It is an [ErrMismatch].
type PassError struct {
	Pass       string
	Number     int // as in [Stage]
	Difference string
}

func (e *PassError) Error() string {
	return fmt.Sprintf("the pass %s (step %d) changes a result: %s", e.Pass, e.Number, e.Difference)
}

// Is reports whether target is ErrMismatch.
func (e *PassError) Is(target error) bool { return target == ErrMismatch }

// stageCheck runs a stage, and returns its first difference from the CPU run, or "". It gets the stages in order.
type stageCheck func(context.Context, Stage) (difference string, err error)

// CheckPasses runs the kernel on r's inputs after each IR pass, after lowering and after each graph pass.
// It returns the number of steps that kept the results. The first that does not is a *[PassError].
func (r *Run) CheckPasses(ctx context.Context, passes string, o PassOptions) (steps int, err error) {
	if err := r.check(); err != nil {
		return 0, err
	}
	p, err := parsePipeline(passes, o)
	if err != nil {
		return 0, err
	}
	check := r.reference.checker(p)
	p.visit = func(stage Stage) error {
		difference, err := check(ctx, stage)
		switch {
		case err != nil:
			return err
		case difference != "":
			return &PassError{stage.Pass, stage.Number, difference}
		}
		steps++
		return nil
	}
	_, err = r.source.lower(p, nil)
	return steps, err
}

func changed(element, got, want string) string {
	return fmt.Sprintf("%s is %s, and should be %s", element, got, want)
}

func (r *cRun) checker(p *pipeline) stageCheck {
	want, before := r.Data, r.kernel
	return func(ctx context.Context, stage Stage) (string, error) {
		got, difference, err := r.runStage(ctx, stage, want)
		if difference != "" && got != nil && stage.IR != nil && p.FastMath {
			// The change is allowed if the same pass makes none without regrouping. Later stages must keep the new results.
			var exact *frontend.Kernel
			if exact, err = before.Transform(p.ir[stage.Number-1:stage.Number], frontend.TransformOptions{StackDepth: p.StackDepth}); err == nil {
				_, difference, err = r.runStage(ctx, Stage{IR: exact}, want)
			}
			want = got
		}
		before = stage.IR
		return difference, err
	}
}

// runStage counts a fault as a difference, since the CPU run had none. Then it returns no data.
func (r *cRun) runStage(ctx context.Context, stage Stage, want *data.Set) (got *data.Set, difference string, err error) {
	got = r.inputs.Clone()
	if stage.IR != nil {
		_, err = stage.IR.Run(ctx, got)
	} else {
		_, err = stage.Host.Run(ctx, got, r.bounded(func(loop int) string { return stage.Graphs[loop].Name },
			func(loop int, l opgraph.Launch) (opgraph.Outcome, error) { return stage.Graphs[loop].Evaluate(l, nil) }))
	}
	switch {
	case err != nil && (ctx.Err() != nil || interp.IsStackOverflow(err)):
		return nil, "", err
	case err != nil:
		return nil, err.Error(), nil
	}
	if d := got.Difference(want); d != nil {
		difference = changed(d.Element, d.Got, d.Want)
	}
	return got, difference, nil
}

// checker compares every node that keeps its name too, since many graphs store nothing.
func (r *graphRun) checker(*pipeline) stageCheck {
	original := map[string][]opgraph.Word{}
	for id, n := range r.graph.Nodes {
		original[n.Name] = r.values[id]
	}
	return func(ctx context.Context, stage Stage) (string, error) {
		got, err := evaluate(stage.Graphs[0], r.launch)
		if err != nil {
			return "", err
		}
		for id, n := range got.graph.Nodes {
			want, t := original[n.Name], n.ResultType()
			for i, w := range got.values[id][:min(len(want), len(got.values[id]))] {
				if w != want[i] {
					return changed(fmt.Sprintf("node %q in iteration %d", n.Name, i), t.Format(w), t.Format(want[i])), nil
				}
			}
		}
		return got.firstDifference(&r.graphValues), ctx.Err()
	}
}
