// This file builds and runs the testbench with a Verilog simulator.

package rtl

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"cgramap/internal/diag"
)

// Tool is a Verilog simulator.
type Tool uint8

// The tools.
const (
	Icarus Tool = iota
	Verilator
)

var (
	toolNames    = diag.Names[Tool]{"icarus", "verilator"}
	toolPrograms = [...][]string{Icarus: {"iverilog", "vvp"}, Verilator: {"verilator", "make"}}
)

func (t Tool) String() string { return toolNames.Of(t) }

// product returns the file that a build makes.
func (t Tool) product() string {
	if t == Verilator {
		return "obj_dir/Vtestbench"
	}
	return "testbench.vvp"
}

// launcher returns the words before the product in the command that runs it.
func (t Tool) launcher() []string {
	if t == Verilator {
		return nil
	}
	return []string{"vvp", "-n"}
}

func (t Tool) find() error {
	for _, program := range toolPrograms[t] {
		if _, err := exec.LookPath(program); err != nil {
			return diag.Errorf(diag.Pos{}, "running the Verilog needs %s, which is not on PATH", program).
				WithHint("install Icarus Verilog or Verilator; Debian's packages are iverilog, or verilator with make and g++")
		}
	}
	return nil
}

// FindTool returns the installed tool of this name or, for no name, the first that is installed.
func FindTool(name string) (tool Tool, err error) {
	if name != "" {
		if err := toolNames.Parse(&tool, "Verilog simulator", []byte(name)); err != nil {
			return 0, err
		}
	} else if Icarus.find() != nil && Verilator.find() == nil {
		tool = Verilator
	}
	return tool, tool.find()
}

// Runner runs replays one at a time, and builds each machine's simulation once.
type Runner struct {
	Tool   Tool
	Folder string // it exists, and the caller removes it
}

// Verdict is the testbench's last word.
type Verdict struct {
	Failure                   string // empty if it passed
	Launches, Cycles, Inexact int64
	ConfigCycles              int64 // the clocks in which the host loaded configurations
	DeviceCycles              int64 // with a scratchpad: the clocks in which the host wrote, read or waited
	// Launch is the one whose check failed, or -1 if none did, or only the final check of memory.
	Launch  int64
	overran bool
}

// NoTrace asks Run to trace no launch.
const NoTrace = -1

var (
	verdictLine = regexp.MustCompile(`(?m)^(PASS|FAIL): (.*)$`)
	stillBusy   = regexp.MustCompile(`still busy after its \d+ cycles$`)
)

// Run runs a replay. The steps of the launch traced are then in the file that OpenTrace reads.
func (r *Runner) Run(ctx context.Context, replay *Replay, traced int64) (Verdict, error) {
	program, err := r.built(ctx, replay)
	if err != nil {
		return Verdict{}, err
	}
	if err := writeAll(r.Folder, replay.inputs()); err != nil {
		return Verdict{}, err
	}
	output, err := execute(ctx, r.Folder, append(r.Tool.launcher(), program, fmt.Sprintf("+trace=%d", traced)))
	v, line := Verdict{Launch: NoTrace}, verdictLine.FindSubmatch(output)
	switch {
	case ctx.Err() != nil:
		return v, context.Cause(ctx)
	case line == nil:
		return v, errors.Join(errors.New("the testbench gave no verdict"), err)
	case string(line[1]) == "FAIL":
		v.Failure, v.overran = string(line[2]), stillBusy.Match(line[2])
		_, _ = fmt.Sscanf(v.Failure, "launch %d:", &v.Launch) // not every failure names one
		return v, nil
	case err != nil:
		return v, err
	}
	_, err = fmt.Sscanf(string(line[2]), "launches %d, cycles %d, inexact launches %d, configuration cycles %d", &v.Launches, &v.Cycles, &v.Inexact, &v.ConfigCycles)
	if _, clocks, isGiven := strings.Cut(string(line[2]), ", device cycles "); isGiven && err == nil {
		_, err = fmt.Sscan(clocks, &v.DeviceCycles)
	}
	return v, err
}

// built returns the path of the replay's simulation, which lies in a folder named for all that it is made from.
func (r *Runner) built(ctx context.Context, replay *Replay) (string, error) {
	sources, command, hash := replay.sources(), replay.build(r.Tool), sha256.New()
	for _, file := range append(sources, File{Data: []byte(strings.Join(command, " "))}) {
		hash.Write(file.Data)
	}
	folder, err := filepath.Abs(filepath.Join(r.Folder, fmt.Sprintf("%x", hash.Sum(nil))))
	if err != nil {
		return "", err
	}
	program := filepath.Join(folder, r.Tool.product())
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if err := writeAll(folder, sources); err != nil {
		return "", err
	}
	if _, err := execute(ctx, folder, command); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return program, nil
}

func writeAll(folder string, files []File) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(folder, file.Name), file.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// execute returns a program's output. An error quotes the end of it.
func execute(ctx context.Context, folder string, words []string) ([]byte, error) {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.WaitDelay = folder, 200*time.Millisecond // in case its children hold its pipes
	command.Env = append(os.Environ(), "TMPDIR=.")                // the user's may be relative, and an interrupted tool leaves files there
	output, err := command.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		const quoted = 2000
		return output, fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, bytes.TrimSpace(output[max(len(output)-quoted, 0):]))
	}
	return output, nil
}
