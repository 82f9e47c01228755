// This file finds the pass that breaks a kernel, by running every stage on the inputs of the CPU run.

package driver

import (
	"context"
	"errors"
	"fmt"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/opgraph"
)

// stageCheck runs a stage, and returns its first difference from the CPU run, or "". It gets the stages in order.
type stageCheck func(context.Context, Stage) (difference string, err error)

// Breakage is the first step of a pipeline that changes a result.
type Breakage struct {
	Pass       string
	Number     int // as in [Stage]
	Difference string
}

// Check runs the kernel on a run's inputs after each step, until one changes a result. steps counts those that did not.
func (p *Pipeline) Check(ctx context.Context, run *Run) (steps int, first *Breakage, err error) {
	check, broken := run.checker(p), errors.New("a pass changes a result")
	checking := p.visiting(func(stage Stage) error {
		difference, err := check(ctx, stage)
		switch {
		case err != nil:
			return err
		case difference != "":
			first = &Breakage{stage.Pass, stage.Number, difference}
			return broken
		}
		steps++
		return nil
	})
	checking.sparesRefused = true
	_, err = Lower(run.Kernel, checking)
	if first != nil {
		return steps, first, nil
	}
	return steps, nil, err
}

func changed(element, got, want string) string {
	return fmt.Sprintf("%s is %s, and should be %s", element, got, want)
}

func (r *cRun) checker(p *Pipeline) stageCheck {
	want, before := r.results, r.kernel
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
		_, err = stage.Host.Run(ctx, got, r.bounded(func(routine int) string { return stage.Routines[routine].Blocks[0].Graph.Name },
			func(routine int, l opgraph.Launch) (opgraph.Outcome, error) {
				return stage.Routines[routine].Evaluate(l, nil)
			}))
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
func (r *graphRun) checker(*Pipeline) stageCheck {
	original := map[string][]opgraph.Word{}
	for id, n := range r.Graph.Nodes {
		original[n.Name] = r.values[id]
	}
	return func(ctx context.Context, stage Stage) (string, error) {
		got, err := evaluate(stage.Graphs[0], r.launch)
		if err != nil {
			return "", err
		}
		for id, n := range got.Graph.Nodes {
			want, t := original[n.Name], n.ResultType()
			for i, w := range got.values[id][:min(len(want), len(got.values[id]))] {
				if w != want[i] {
					return changed(fmt.Sprintf("node %q in iteration %d", n.Name, i), t.Format(w), t.Format(want[i])), nil
				}
			}
		}
		return firstDifference(&got.GraphValues, &r.GraphValues), ctx.Err()
	}
}
