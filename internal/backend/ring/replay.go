// This file holds the Verilog against the simulator. A run is recorded launch by launch, with a signature of every resource's
// word in every cycle, and a testbench replays it. Only a launch that fails is then compared cycle by cycle.

package ring

import (
	"context"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Recorder is a Device that keeps its launches in Replay.
type Recorder struct {
	backend.Device
	Replay  *rtl.Replay
	machine *arch.Machine
}

// NewRecorder returns a recording Device with the loops loaded.
func NewRecorder(m *arch.Machine, loops []backend.Loop) (*Recorder, error) {
	design, err := rtl.NewDesign(m)
	if err != nil {
		return nil, err
	}
	replayed := make([]rtl.Loop, len(loops))
	for i, loop := range loops {
		replayed[i] = rtl.Loop{Name: loop.Name, Program: loop.Config}
	}
	device, err := New(m).Load(loops)
	return &Recorder{device, design.NewReplay(replayed), m}, err
}

// Launch runs a loop and records it.
func (r *Recorder) Launch(ctx context.Context, loop int, l opgraph.Launch, p backend.Probes) (sim.Result, error) {
	var signature rtl.Signature
	r.Replay.Begin(loop, l)
	result, err := r.Device.Launch(ctx, loop, l, backend.Probes{Values: p.Values, Frames: func(f *sim.Frame) error {
		signature.Add(len(r.machine.Resources), f.Word)
		for op := range f.Operations() {
			if err := r.Replay.Operation(op.Function, op.Form, op.Operands); err != nil {
				return err
			}
		}
		if p.Frames == nil {
			return nil
		}
		return p.Frames(f)
	}})
	if err != nil {
		return result, err
	}
	return result, r.Replay.End(rtl.Result{Outcome: result.Outcome, Cycles: result.Cycles, Stalls: result.Stalls, Signature: signature}, l.Memory)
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
			loop, first = c.Loop, verilog.Compare(c.Cycle+int64(c.Stalls), c.Word)
		}
		return nil
	})
	if first == nil {
		first = verilog.End(verdict)
	}
	return loop, first, err
}
