// This file holds the Verilog against the simulator. A run is recorded start by start, with a signature of every resource's
// word in every cycle, and a testbench replays it. Only a start that fails is then compared cycle by cycle.

package ring

import (
	"context"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Recorder is a Device that keeps its launches in Replay.
type Recorder struct {
	backend.Device
	Replay *rtl.Replay
}

// NewRecorder returns a recording Device with the routines loaded.
func NewRecorder(m *arch.Machine, routines []backend.Routine) (*Recorder, error) {
	design, err := rtl.NewDesign(m)
	if err != nil {
		return nil, err
	}
	d, err := load(m, routines)
	if err != nil {
		return nil, err
	}
	replay := design.NewReplay()
	for _, routine := range routines {
		replay.AddRoutine(routine.Name, routine.Regions)
	}
	if d.port.replay = replay; d.scratchpad != nil {
		replay.Attach(d.scratchpad)
		d.scratchpad.main.watch = replay.Cross
	}
	return &Recorder{d, replay}, nil
}

func (d *device) record(s start, run func(sim.Probe) (sim.Result, error)) (sim.Result, error) {
	replay := d.port.replay
	if d.scratchpad == nil && s.Memory.Len() > opgraph.MostCopiedWords {
		return sim.Result{}, diag.Errorf(diag.Pos{}, "the data has more than the limit of %d elements for a replay", opgraph.MostCopiedWords).WithHint("give the kernel less data")
	}
	replay.Begin(rtl.Start{Launch: s.Launch, Region: s.number, Base: s.base, Resumes: s.resumes, Entry: s.entry})
	var signature rtl.Signature
	result, err := run(func(f *sim.Frame) error {
		signature.Add(len(d.machine.Resources), f.Word)
		for op := range f.Operations() {
			if err := replay.Operation(op.Function, op.Form, op.Operands); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	return result, replay.End(rtl.Result{Trips: result.Trips, Pending: d.port.mostPending, Cycles: result.Cycles, Stalls: result.Stalls, Stop: result.Stop, Signature: signature})
}

// FirstDifference runs the Verilog again, has simulate repeat the recorded run, and compares one start of the array cycle by cycle.
// It returns the block that ran in the first cycle that differs, and nil if none does.
func (r *Recorder) FirstDifference(ctx context.Context, runner *rtl.Runner, launch int64, simulate func(trace.Watcher) error) (block int, first *rtl.Difference, err error) {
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
			block, first = c.Block, verilog.Compare(c.Cycle+int64(c.Stalls), c.Word)
		}
		return nil
	})
	if first == nil {
		first = verilog.End(verdict)
	}
	return block, first, err
}
