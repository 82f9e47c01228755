// This file is a Device whose chip is the Verilog of one of our own machines, built by Verilator into a library.

package drivertest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"cgramap"
	"cgramap/arch"
	"cgramap/internal/backend/hostc"
)

//go:embed verilog.cpp.txt
var verilogSource string

// Verilog is a machine at a driver's default addresses. Each program finds it after a reset.
type Verilog struct {
	Starts, Cycles int64 // of the array, in the programs that this copy of it has run

	library string
}

const plainTop = `module top(input clk, input rst, input host_write, input [31:0] host_address, input [31:0] host_write_data, output [31:0] host_read_data,
  input memory_write, input [31:0] memory_address, input [%[1]d:0] memory_write_data, output [%[1]d:0] memory_read_data);
  wire busy;
%[2]s  cgra device(.*);
  cgra_memory #(.ADDRESS_BITS(20)) memory(.host_write(memory_write), .host_address(memory_address), .host_write_data(memory_write_data), .host_read_data(memory_read_data), .*);
endmodule
`

// unitPort matches the ports of a memory that lead to the array's units.
var unitPort = regexp.MustCompile(`(?m)^  (?:input|output) ((?:\[\d+:0\] )?\w+__\w+)`)

// BuildVerilog builds a machine in a folder, which must last as long as the result is used.
func BuildVerilog(ctx context.Context, m *cgramap.Machine, folder string) (Verilog, error) {
	design, err := m.RTL()
	if err != nil {
		return Verilog{}, err
	}
	port, top, files := m.Port(), "cgra", map[string]string{}
	for _, file := range design.Files {
		files[file.Name] = string(file.Data)
	}
	constants := fmt.Sprintf("#include <cstdint>\nconstexpr uint32_t BASE = %d, MEMORY_BASE = %d, WORD_BYTES = %d, STARTS = %d, STARTS_BYTES = %d, STATUS = %d, BUSY = %d;\n",
		hostc.DefaultBase, hostc.DefaultMemoryBase, max(m.Bits/8, arch.RegisterBytes), port.Starts.First, 1<<port.Starts.Bits(), arch.StatusRegister, arch.StatusBusy)
	if m.Scratchpad != nil {
		constants += "#define HAS_SCRATCHPAD\n"
	} else {
		var wires strings.Builder
		for _, match := range unitPort.FindAllStringSubmatch(files["memory.v"], -1) {
			wires.WriteString("  wire " + match[1] + ";\n")
		}
		top, files["memory.v"] = "top", files["memory.v"]+fmt.Sprintf(plainTop, m.Bits-1, &wires)
	}
	files["device.cpp"] = constants + verilogSource
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	build := exec.CommandContext(ctx, "verilator", strings.Fields("--cc --exe --build -Wno-fatal -Wno-lint -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0 -CFLAGS -fPIC -LDFLAGS -shared "+
		"-o device.so --prefix Vtop cgra.v models.v memory.v device.cpp --top-module "+top)...)
	build.Dir = folder
	if output, failed := build.CombinedOutput(); err != nil || failed != nil {
		return Verilog{}, errors.Join(err, fmt.Errorf("verilator: %w\n%s", failed, output))
	}
	return Verilog{library: filepath.Join(folder, "obj_dir", "device.so")}, nil
}

// Link implements Device.
func (v *Verilog) Link(string) ([]string, error) { return []string{v.library}, nil }

// Run implements Device.
func (v *Verilog) Run(_ context.Context, command *exec.Cmd) error {
	counts, err := os.CreateTemp("", "cgramap-counts")
	if err != nil {
		return err
	}
	command.Env = append(command.Environ(), "CGRA_COUNTS="+counts.Name())
	err = command.Run()
	var starts, cycles int64
	_, _ = fmt.Fscan(counts, &starts, &cycles) // a program that never reaches the device writes none
	v.Starts, v.Cycles = v.Starts+starts, v.Cycles+cycles
	return errors.Join(err, counts.Close(), os.Remove(counts.Name()))
}
