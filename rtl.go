// This file gives machines and programs as Verilog, and runs that Verilog against the simulator.

package cgramap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"cgramap/arch/rtl"
	"cgramap/internal/backend/ring"
	"cgramap/internal/driver"
	"cgramap/sim/trace"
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
// With a scratchpad it adds the driver, and a harness that runs that against the Verilog.
// It verifies the program first, as Verify does, since the testbench expects what the simulator gives.
func (p *Program) RTL(ctx context.Context, run *Run) (*RTL, error) {
	recorder, report, err := p.record(ctx, run)
	if err != nil {
		return nil, err
	}
	files, warnings := p.withSystem(recorder.Replay.Files(), run, recorder.outcome)
	r := newRTL(recorder.Replay.Design, files)
	r.Warnings = append(report.Warnings, warnings...)
	return r, nil
}

// recording is a device that has kept its launches, and what came of its run.
type recording struct {
	*ring.Recorder
	outcome *driver.Outcome
}

// record verifies the program on a device that keeps its launches for a testbench.
func (p *Program) record(ctx context.Context, run *Run) (r recording, _ *Report, err error) {
	if r.Recorder, err = ring.NewRecorder(p.machine.Machine, p.compiled.Routines); err != nil {
		return r, nil, err
	}
	report, err := p.verify(run, func() (_ *driver.Outcome, err error) {
		r.outcome, err = p.compiled.SimulateOn(ctx, r.Recorder, run.onCPU, nil)
		return r.outcome, err
	})
	return r, report, cmp.Or(err, r.Replay.Err())
}

// ErrRTLMismatch marks the error of a run in which the Verilog and the simulator part.
var ErrRTLMismatch = errors.New("the Verilog differs from the simulator")

// RTLReport is the outcome of running a program on the Verilog.
type RTLReport struct {
	Tool     string `json:"tool"`
	Verified bool   `json:"verified"`
	Launches int64  `json:"launches"`
	Cycles   int64  `json:"cycles"` // on the array, as the testbench counted them
	// ConfigCycles are the clocks in which the host port took the words that load configurations, one each.
	ConfigCycles int64 `json:"config_cycles"`
	// DeviceCycles are, with a scratchpad, all the clocks in which the host wrote, read or waited.
	DeviceCycles int64 `json:"device_cycles,omitempty"`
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
	recorder, _, err := p.record(ctx, run)
	if err != nil {
		return nil, err
	}
	if runner.Folder, err = os.MkdirTemp("", "cgramap-rtl-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(runner.Folder)) }()
	return p.compareRTL(ctx, run, runner, recorder.Recorder)
}

func (p *Program) compareRTL(ctx context.Context, run *Run, runner *rtl.Runner, recorder *ring.Recorder) (*RTLReport, error) {
	v, err := runner.Run(ctx, recorder.Replay, rtl.NoTrace)
	if err != nil {
		return nil, err
	}
	r := &RTLReport{
		Tool: runner.Tool.String(), Verified: v.Failure == "", Launches: v.Launches, Cycles: v.Cycles, ConfigCycles: v.ConfigCycles, DeviceCycles: v.DeviceCycles, Inexact: v.Inexact,
		Modelled: append([]string{}, recorder.Replay.Modelled()...), Mismatch: v.Failure,
	}
	if r.Verified {
		return r, nil
	}
	if v.Launch != rtl.NoTrace {
		block, d, err := recorder.FirstDifference(ctx, runner, v.Launch, func(watch trace.Watcher) error {
			_, err := p.compiled.Simulate(ctx, run.onCPU, watch)
			return err
		})
		if err != nil {
			return nil, err
		} else if d != nil {
			r.First = &RTLDifference{Loop: p.blocks[block].Name, Launch: v.Launch, Cycle: d.Cycle, Signal: d.Signal, Verilog: d.Verilog, Simulator: d.Simulator}
		}
	}
	if r.First == nil {
		return r, fmt.Errorf("%w: %s", ErrRTLMismatch, r.Mismatch)
	}
	return r, fmt.Errorf("%w: %s\n  the testbench says: %s", ErrRTLMismatch, r.First, r.Mismatch)
}
