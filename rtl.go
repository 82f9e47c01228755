// This file gives machines and programs as Verilog, and runs that Verilog against the simulator.

package cgramap

import (
	"context"
	"errors"
	"fmt"
	"os"

	"cgramap/arch/rtl"
	"cgramap/opgraph"
	"cgramap/sim"
)

// RTL is the files of one folder, which docs/guide/hardware.md describes.
type RTL struct {
	Files    []RTLFile
	Modelled []string // the machine's functions that are simulation models, and not hardware
	Warnings []string // those of the run that the testbench replays
}

// RTLFile is a file's name within its folder, and its contents.
type RTLFile struct {
	Name string
	Data []byte
}

func newRTL(d *rtl.Design, files []rtl.File) *RTL {
	r := &RTL{Modelled: d.Modelled()}
	for _, file := range files {
		r.Files = append(r.Files, RTLFile(file))
	}
	return r
}

// RTL returns the machine's Verilog, and the map of its configuration's fields.
func (m *Machine) RTL() (*RTL, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	d, err := rtl.NewDesign(m.Machine)
	if err != nil {
		return nil, err
	}
	return newRTL(d, d.Files()), nil
}

// RTL returns the machine's Verilog with the program's bitstream, and a testbench that replays a run.
// It verifies the program first, as Verify does, since the testbench expects what the simulator gives.
func (p *Program) RTL(ctx context.Context, run *Run) (*RTL, error) {
	replay, report, err := p.record(ctx, run)
	if err != nil {
		return nil, err
	}
	r := newRTL(replay.Design, replay.Files())
	r.Warnings = report.Warnings
	return r, nil
}

// recorder follows the launches of a run, for a testbench to replay.
type recorder struct {
	replay    *rtl.Replay
	signature rtl.Signature
}

// run runs a launch and, unless r is nil, records it.
func (r *recorder) run(ctx context.Context, s *sim.Simulator, loop int, l opgraph.Launch, observe sim.Observer) (sim.Result, error) {
	if r == nil {
		return s.Run(ctx, l, observe)
	}
	r.signature = 0
	r.replay.Begin(loop, l)
	result, err := s.Run(ctx, l, observe)
	if err != nil {
		return result, err
	}
	return result, r.replay.End(rtl.Result{Outcome: result.Outcome, Cycles: result.Cycles, Stalls: result.Stalls, Signature: r.signature}, l.Memory)
}

func (p *Program) record(ctx context.Context, run *Run) (*rtl.Replay, *Report, error) {
	d, err := rtl.NewDesign(p.machine.Machine)
	if err != nil {
		return nil, nil, err
	}
	loops := make([]rtl.Loop, len(p.loops))
	for i := range p.loops {
		loops[i] = rtl.Loop{Name: p.loops[i].Name, Program: &p.loops[i].Program}
	}
	r := &recorder{replay: d.NewReplay(loops)}
	report, err := p.verify(ctx, run, r, func(c *Cycle) error {
		r.signature.Add(len(p.machine.Resources), c.Word)
		for op := range c.Operations() {
			if err := r.replay.Operation(op.Function, op.Form, op.Operands); err != nil {
				return err
			}
		}
		return nil
	})
	return r.replay, report, err
}

// ErrRTLMismatch marks the error of a run in which the Verilog and the simulator part.
var ErrRTLMismatch = errors.New("the Verilog differs from the simulator")

// RTLReport is the outcome of running a program on the Verilog.
type RTLReport struct {
	Tool     string `json:"tool"`
	Verified bool   `json:"verified"`
	Launches int64  `json:"launches"`
	Cycles   int64  `json:"cycles"` // on the array, as the testbench counted them
	// Inexact counts the launches in which a function such as exp differed in its last bits, and the Verilog went on with the simulator's.
	Inexact  int64          `json:"inexact"`
	Modelled []string       `json:"modelled"`
	Mismatch string         `json:"mismatch,omitempty"` // the testbench's first failed check
	First    *RTLDifference `json:"first,omitempty"`
}

// RTLDifference is where the Verilog and the simulator first part.
type RTLDifference struct {
	Loop      string `json:"loop"`
	Launch    int64  `json:"launch"`
	Cycle     int64  `json:"cycle"` // of that launch, from 0
	Signal    string `json:"signal"`
	Verilog   string `json:"verilog"`
	Simulator string `json:"simulator"`
}

func (d *RTLDifference) String() string {
	return fmt.Sprintf("in cycle %d of launch %d (loop %s), %s is %s in the Verilog and %s in the simulator", d.Cycle, d.Launch, d.Loop, d.Signal, d.Verilog, d.Simulator)
}

// VerifyRTL verifies the program as Verify does, then runs it on the machine's Verilog and compares results, cycle counts
// and every resource's word in every cycle. tool is icarus, verilator, or empty for whichever is installed.
// If the two differ it returns a report and an error that is ErrRTLMismatch.
func (p *Program) VerifyRTL(ctx context.Context, run *Run, tool string) (_ *RTLReport, err error) {
	runner := &rtl.Runner{}
	if runner.Tool, err = rtl.FindTool(tool); err != nil {
		return nil, err
	}
	replay, _, err := p.record(ctx, run)
	if err != nil {
		return nil, err
	}
	if runner.Folder, err = os.MkdirTemp("", "cgramap-rtl-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(runner.Folder)) }()
	return p.compareRTL(ctx, run, runner, replay)
}

func (p *Program) compareRTL(ctx context.Context, run *Run, runner *rtl.Runner, replay *rtl.Replay) (*RTLReport, error) {
	v, err := runner.Run(ctx, replay, rtl.NoTrace)
	if err != nil {
		return nil, err
	}
	r := &RTLReport{
		Tool: runner.Tool.String(), Verified: v.Failure == "", Launches: v.Launches, Cycles: v.Cycles, Inexact: v.Inexact,
		Modelled: append([]string{}, replay.Modelled()...), Mismatch: v.Failure,
	}
	if r.Verified {
		return r, nil
	}
	if v.Launch != rtl.NoTrace {
		if r.First, err = p.firstDifference(ctx, run, runner, replay, v.Launch); err != nil {
			return nil, err
		}
	}
	if r.First == nil {
		return r, fmt.Errorf("%w: %s", ErrRTLMismatch, r.Mismatch)
	}
	return r, fmt.Errorf("%w: %s\n  the testbench says: %s", ErrRTLMismatch, r.First, r.Mismatch)
}

// firstDifference runs both again, and compares one launch step by step. It returns nil if no step differs.
func (p *Program) firstDifference(ctx context.Context, run *Run, runner *rtl.Runner, replay *rtl.Replay, launch int64) (first *RTLDifference, err error) {
	v, err := runner.Run(ctx, replay, launch)
	if err != nil {
		return nil, err
	}
	trace, err := runner.OpenTrace(replay.Design)
	if err != nil {
		return nil, err
	}
	defer func() { _ = trace.Close() }() // it was only read
	var loop int
	note := func(d *rtl.Difference) {
		if d != nil {
			first = &RTLDifference{Loop: p.loops[loop].Name, Launch: launch, Cycle: d.Cycle, Signal: d.Signal, Verilog: d.Verilog, Simulator: d.Simulator}
		}
	}
	_, err = p.Verify(ctx, run, func(c *Cycle) error {
		if c.Launch == launch && first == nil {
			loop = c.Loop
			note(trace.Compare(c.Cycle+int64(c.Stalls), c.Word))
		}
		return nil
	})
	if first == nil {
		note(trace.End(v))
	}
	return first, err
}
