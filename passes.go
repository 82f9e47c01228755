// This file chooses, shows and checks passes. IR passes come first, then lowering, graph passes, and legalisation for a machine.

package cgramap

import (
	"context"
	"fmt"

	"cgramap/frontend"
	"cgramap/internal/driver"
	"cgramap/opgraph"
)

// Lowering is the name of the [Stage] between the IR passes and the graph passes.
const Lowering = driver.Lowering

// PassOptions adjusts the passes that a list names. The list has commas between its names; default stands for
// the default passes of both kinds. A kind that it does not mention runs its defaults, but none turns off the graph passes.
type PassOptions struct {
	UserPasses []frontend.Pass // more IR passes for the list to name
	OnlyNamed  bool            // a list that mentions no IR pass runs none
	StackDepth int             // the frames of a recursive function's stack; 0 is frontend.DefaultStackDepth
	FastMath   bool            // floating-point operations may be regrouped
	// Machine, unless nil, lets [Kernel.StagesAfter] and [Run.CheckPasses] go on through the passes that legalise graphs for it.
	Machine *Machine
}

// Stage is a kernel after one step of the pipeline.
type Stage struct {
	Pass   string
	Number int              // of the step, from 1, since a pass may run several times
	IR     *frontend.Kernel // nil from lowering on
	Host   *frontend.Host   // from lowering on, for a C kernel
	Graphs []*opgraph.Graph // from lowering on: of the loops and, for a machine with a program counter, of the blocks around them
	// Routines, from lowering on, are what the host launches. They join the same graphs by branches and variables.
	Routines []*opgraph.Routine
}

func (o PassOptions) pipeline(list string) (*driver.Pipeline, error) {
	options := driver.PassOptions{
		TransformOptions: frontend.TransformOptions{StackDepth: o.StackDepth, FastMath: o.FastMath}, UserPasses: o.UserPasses, OnlyNamed: o.OnlyNamed,
	}
	if o.Machine != nil {
		if err := o.Machine.check(); err != nil {
			return nil, err
		}
		options.Target = driver.TargetOf(o.Machine.Machine)
	}
	return driver.Parse(list, options)
}

// Transform returns a C kernel after the IR passes of a list.
func (k *Kernel) Transform(passes string, o PassOptions) (*frontend.Kernel, error) {
	p, err := o.pipeline(passes)
	if err != nil {
		return nil, err
	}
	kernel, err := k.ir()
	if err != nil {
		return nil, err
	}
	return p.Transform(kernel)
}

// Graphs returns the graph of each innermost loop after the passes of a list, and the loops that cannot be made into one.
func (k *Kernel) Graphs(passes string, o PassOptions) ([]*opgraph.Graph, []HostLoop, error) {
	p, err := o.pipeline(passes)
	if err != nil {
		return nil, nil, err
	}
	lowered, err := driver.Lower(k.source, p)
	if err != nil {
		return nil, nil, err
	}
	return lowered.Loops(), hostLoopsOf(lowered.Kept), nil
}

// StagesAfter returns the kernel as each run of one pass of a list leaves it. The pass may also be [Lowering] or, with o.Machine, one of legalisation.
func (k *Kernel) StagesAfter(pass, passes string, o PassOptions) (stages []Stage, err error) {
	p, err := o.pipeline(passes)
	if err != nil {
		return nil, err
	}
	reached, err := p.StagesAfter(k.source, pass)
	for _, stage := range reached {
		stages = append(stages, Stage{stage.Pass, stage.Number, stage.IR, stage.Host, stage.Graphs, stage.Routines})
	}
	return stages, err
}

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

// CheckPasses runs the kernel on r's inputs after each IR pass, lowering, each graph pass and, with o.Machine, each pass of legalisation.
// It returns the number of steps that kept the results. The first that does not is a *[PassError].
func (r *Run) CheckPasses(ctx context.Context, passes string, o PassOptions) (steps int, err error) {
	if err := r.check(); err != nil {
		return 0, err
	}
	p, err := o.pipeline(passes)
	if err != nil {
		return 0, err
	}
	steps, first, err := p.Check(ctx, r.onCPU)
	if first != nil {
		return steps, (*PassError)(first)
	}
	return steps, err
}
