// This file holds the Verilog against the simulator. A run is recorded launch by launch, with a signature of every resource's
// word in every cycle, and a testbench replays it. Only a launch that fails is then compared cycle by cycle.

package ring

import (
	"context"
	"errors"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/sim/trace"
)

// Recorder is a Device that keeps its launches in Replay.
type Recorder struct {
	backend.Device
	Replay  *rtl.Replay
	machine *arch.Machine
}

// NewRecorder returns a recording Device with the routines loaded.
func NewRecorder(m *arch.Machine, routines []backend.Routine) (*Recorder, error) {
	return nil, errors.New("TODO")
}

// FirstDifference runs the Verilog again, has simulate repeat the recorded run, and compares one launch cycle by cycle.
// It returns that launch's loop, and nil if no cycle differs.
func (r *Recorder) FirstDifference(ctx context.Context, runner *rtl.Runner, launch int64, simulate func(trace.Watcher) error) (loop int, first *rtl.Difference, err error) {
	verdict, err := runner.Run(ctx, r.Replay, launch)
	if err != nil {
		return 0, nil, err
	}
	verilog, err := runner.OpenTrace(r.Replay.Design)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = verilog.Close() }() // it was only read
	err = simulate(func(c *trace.Cycle) error {
		if c.Launch == launch && first == nil {
			loop, first = c.Block, verilog.Compare(c.Cycle+int64(c.Stalls), c.Word)
		}
		return nil
	})
	if first == nil {
		first = verilog.End(verdict)
	}
	return loop, first, err
}
