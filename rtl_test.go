package cgramap

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/arch/signals"
	"cgramap/internal/testkit/configtest"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

// oddMachine has what no built-in machine has: names that Verilog or our own modules use, units of few bits,
// mixed delays, a unit that only stores, loops through combinational units, and loads that feed an address within a cycle.
const oddMachine = "testdata/verify/odd_machine.toml"

const controlFlowC = "testdata/verify/control_flow.c"

// smallMachine is a mesh whose Verilog is quick to build.
func smallMachine(t *testing.T, overrides ...string) *Machine {
	return mustMachine(t, "4x4", append([]string{"rows=2", "cols=2", "word=32", "ops=integer,io", slowHost}, overrides...)...)
}

func newRunner(t testing.TB, tool rtl.Tool) *rtl.Runner {
	outside.Need(t, map[rtl.Tool]string{rtl.Icarus: "iverilog", rtl.Verilator: "verilator"}[tool])
	return &rtl.Runner{Tool: tool, Folder: t.TempDir()}
}

// sameOnRTL checks a program on the Verilog, and returns both reports. It returns nil if the kernel has no mapping.
func sameOnRTL(t *testing.T, runner *rtl.Runner, run *Run, m *Machine, o Options) (*Report, *RTLReport) {
	t.Helper()
	program, err := Map(t.Context(), run, m, o)
	if errors.Is(err, ErrNoMapping) {
		return nil, nil
	}
	require.NoError(t, err)
	replay, simulated, err := program.record(t.Context(), run)
	require.NoError(t, err)
	hardware, err := program.compareRTL(t.Context(), run, runner, replay.Recorder)
	require.NoError(t, err)
	require.True(t, hardware.Verified)
	require.Equal(t, simulated.Cycles.Array, hardware.Cycles)
	require.Equal(t, simulated.Cycles.Config, hardware.ConfigCycles*int64(m.Prices.Config))
	if strings.HasPrefix(m.Name, "edge") { // whose prices are those of the port
		require.Equal(t, simulated.Cycles.Total-simulated.Cycles.Host, hardware.DeviceCycles)
	}
	return simulated, hardware
}

// corrupted returns the bits of p's first region after damage has changed each operation of an opcode.
func corrupted(t *testing.T, p *Program, opcode opgraph.Opcode, damage func(configtest.Operation)) arch.Bitstream {
	return configtest.Corrupt(t, p.machine.Machine, p.compiled.Routines[0].Regions[0].Bits, opcode, damage)
}

// lengthened returns the damage that adds stages to a configuration of one loop.
func lengthened(stages int) func(configtest.Operation) {
	return func(c configtest.Operation) {
		last := &c.Config.Contexts[slices.IndexFunc(c.Config.Contexts, func(c arch.Context) bool { return c.Ends })]
		last.Stages = uint16(int(last.Stages) + stages)
	}
}

func bitsOf(p *Program) (bits arch.Bitstream) {
	for _, routine := range p.compiled.Routines {
		for _, region := range routine.Regions {
			bits = append(bits, region.Bits...)
		}
	}
	return bits
}

func bitstreamOf(p *Program, bits arch.Bitstream) string {
	var text strings.Builder
	port := p.machine.Port()
	for _, w := range bits {
		fmt.Fprintf(&text, "%08x_%08x\n", port.Word(0, w), w.Word)
	}
	return text.String()
}

func writeRTL(t *testing.T, files *RTL) string {
	folder := t.TempDir()
	for _, file := range files.Files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file.Name), file.Data, 0o644))
	}
	return folder
}

// replaceBits has the testbench of a single region load other bits, of which there may be more.
func replaceBits(t *testing.T, folder string, program *Program, bits arch.Bitstream) {
	old := bitsOf(program)
	script := strings.NewReplacer(fmt.Sprintf("B %x ", len(old)), fmt.Sprintf("B %x ", len(bits)), fmt.Sprintf("L 0 %x ", len(old)), fmt.Sprintf("L 0 %x ", len(bits))).
		Replace(contentsOf(t, filepath.Join(folder, "host.txt")))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "host.txt"), []byte(script), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "bitstream.hex"), []byte(bitstreamOf(program, bits)), 0o644))
}

func runMake(t *testing.T, folder string, args ...string) (string, error) {
	outside.Need(t, "make")
	output, err := exec.CommandContext(t.Context(), "make", append([]string{"-C", folder}, args...)...).CombinedOutput()
	return string(output), err
}

func mustRTL(t testing.TB, m *Machine) *RTL {
	t.Helper()
	files, err := m.RTL()
	require.NoError(t, err)
	return files
}

// checkHardware runs one of the Makefile's checks of a machine alone.
func checkHardware(t *testing.T, files *RTL, target string, variables ...string) {
	t.Helper()
	outside.Need(t, map[string]string{"lint": "verilator", "synth": "yosys"}[target])
	output, err := runMake(t, writeRTL(t, files), append(variables, target)...)
	require.NoError(t, err, output)
	assert.NotContains(t, strings.ToLower(output), "warning")
}

func TestRTLRunsCycleForCycle(t *testing.T) {
	t.Parallel()
	launchesOnce := func(r *Report) bool { return len(r.Regions) == 1 && r.Regions[0].Starts == 1 && len(r.Loops) > 1 }
	evicts := func(r *Report) bool {
		return slices.ContainsFunc(r.Regions, func(r RegionReport) bool { return r.Loads > 1 })
	}
	for _, c := range []struct {
		kernel, machine string             // the latter with its overrides
		shows           func(*Report) bool // what the case is here for
	}{
		{"fir", "4x4", nil},
		{"saxpy", "multicycle", nil},
		{"histogram", "adres", nil},
		{"compact", "hycube", nil},
		{"dot", "fused rows=2 cols=2", nil},
		{"vecmul", "generators rows=2 cols=2", nil},
		{"stencil3", "4x4 rows=2 cols=3 ops=integer,io link_latency=2", nil},
		{"clamp", "torus ops=integer,io", nil},
		{runningSumGraph, oddMachine, nil},
		{runningSumGraph, oddMachine + " banks=0 scratchpad.bytes=64 dma.latency=0", nil},
		{controlFlowC, "edge rows=2 contexts=12 scratchpad.bytes=1024", evicts},
		{runningSumC, "4x4 rows=2 cols=3 word=16 ops=integer,io scratchpad.bytes=256 scratchpad.banks=2 dma.latency=3", nil},
		{"stencil3", "banked banks=2 control=host contexts=1", func(r *Report) bool { return r.Loops[0].Stalls > 0 }},
		{"testdata/verify/digits.c", "4x4 rows=2 cols=2 control=host", func(r *Report) bool {
			return slices.ContainsFunc(r.Loops[0].Placement, func(p Placement) bool { return p.Opcode == "exit" })
		}},
		{"testdata/verify/many_launches.c", "4x4 ops=integer,io control=host", func(r *Report) bool {
			return len(r.Regions) == 2 && r.Regions[1].Starts > 1 && !evicts(r)
		}},
		{"testdata/verify/many_launches.c", "4x4 ops=integer,io control=host contexts=1", evicts},
		{controlFlowC, "4x4 ops=integer,io", launchesOnce},
		{controlFlowC, "4x4 ops=integer,io contexts=12", evicts},
		{controlFlowC, "multicycle ops=integer,io", launchesOnce},
		{"testdata/verify/many_launches.c", "generators ops=integer,io", launchesOnce},
		{"spmv", "banked ops=integer,io banks=3", func(r *Report) bool { return len(r.Blocks) > 1 && r.Loops[0].Stalls > 0 }},
		{"testdata/verify/two_loops.c", "adres control=array", launchesOnce},
		{"testdata/verify/two_loops.c", oddMachine + " control=array", launchesOnce},
		{"testdata/verify/long_recurrence.c", "4x4 rows=2 cols=2 ops=integer,io contexts=12", func(r *Report) bool {
			return evicts(r) && slices.ContainsFunc(r.Blocks, func(b BlockReport) bool { return b.Continues })
		}},
	} {
		t.Run(filepath.Base(c.kernel)+" on "+filepath.Base(c.machine), func(t *testing.T) {
			t.Parallel()
			machine := append(strings.Fields(c.machine), slowHost)
			simulated, hardware := sameOnRTL(t, newRunner(t, rtl.Icarus), mustRun(t, c.kernel), mustMachine(t, machine[0], machine[1:]...), Options{Seed: 1})
			require.NotNil(t, simulated)
			assert.Positive(t, hardware.Cycles)
			assert.Positive(t, hardware.ConfigCycles)
			assert.True(t, c.shows == nil || c.shows(simulated))
		})
	}
}

func TestDMAOverlapsTheArrayInTheVerilogAsInTheSimulator(t *testing.T) {
	t.Parallel()
	kernel, err := LoadKernel("sobel_frame", KernelOptions{Defines: []string{"W=16", "H=26"}})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{})
	require.NoError(t, err)
	simulated, _ := sameOnRTL(t, newRunner(t, rtl.Icarus), run, mustMachine(t, "edge", "rows=2", "scratchpad.bytes=640"), Options{Seed: 1})
	require.NotNil(t, simulated)
	assert.Positive(t, simulated.DMA.Overlapped)
}

func TestMakeRunsVerilatorInAFolderWithASpace(t *testing.T) {
	t.Parallel()
	outside.Need(t, "verilator")
	run := mustRun(t, "testdata/verify/library_calls.c")
	program, _ := mustVerify(t, run, mustMachine(t, "4x4", "rows=1", "cols=2", "registers=8", slowHost, "ops=add,shl,mov,compare,io,fmul,fp2int,tan,pow"))
	files, err := program.RTL(t.Context(), run)
	require.NoError(t, err)
	folder := filepath.Join(t.TempDir(), "a b")
	require.NoError(t, os.Rename(writeRTL(t, files), folder))
	output, err := runMake(t, folder, "SIM=verilator", "OPT_GLOBAL=-O0", "VM_PARALLEL_BUILDS=0") // these two shorten the build
	require.NoError(t, err, output)
	assert.Contains(t, output, "PASS: launches 1,")
}

func TestRTLIsCleanUnderLint(t *testing.T) {
	t.Parallel()
	for _, variant := range [][]string{{"banked", "cols=1"}, {"adres", "control=array"}, {"hycube"}, {oddMachine, "control=array"}} {
		checkHardware(t, mustRTL(t, mustMachine(t, variant[0], append([]string{"rows=2", "cols=2"}, variant[1:]...)...)), "lint")
	}
}

// Latches arise before Yosys maps to gates, which takes most of its time.
func TestRTLHasNoLatch(t *testing.T) {
	t.Parallel()
	checkHardware(t, mustRTL(t, smallMachine(t, "cols=1", "ops=add,io", "contexts=2", "banks=2")), "synth", "SYNTH_FLAGS=-run :fine")
}

func TestOnlyArrayControlHasTheHardwareOfBranches(t *testing.T) {
	for _, control := range []string{"host", "array"} {
		verilog := string(mustRTL(t, smallMachine(t, "control="+control)).Files[0].Data)
		for _, signal := range []string{"cg_flag", "cg_base", "cg_resume", "cg_counted", "alu__live", "_init_select"} {
			assert.Equal(t, control == "array", strings.Contains(verilog, signal), "%s under %s control", signal, control)
		}
	}
}

func TestTheFieldMapTellsAHostOfEachRegion(t *testing.T) {
	t.Parallel()
	run := mustRun(t, "testdata/verify/long_recurrence.c")
	program, report := mustVerify(t, run, smallMachine(t, "contexts=12"))
	files, err := program.RTL(t.Context(), run)
	require.NoError(t, err)
	folder := writeRTL(t, files)
	var fields struct {
		Loops []struct {
			Region, Contexts, Words int
			FirstWord               int `json:"first_word"`
			Handovers               []arch.Handover
		}
	}
	require.NoError(t, json.Unmarshal([]byte(contentsOf(t, filepath.Join(folder, "fields.json"))), &fields))
	require.Len(t, fields.Loops, len(report.Regions))
	lines := strings.SplitAfter(contentsOf(t, filepath.Join(folder, "bitstream.hex")), "\n")
	for i, region := range program.compiled.Routines[0].Regions {
		entry := fields.Loops[i]
		assert.Equal(t, []int{i, report.Regions[i].Contexts}, []int{entry.Region, entry.Contexts})
		assert.Equal(t, bitstreamOf(program, region.Bits), strings.Join(lines[entry.FirstWord:][:entry.Words], ""))
		assert.ElementsMatch(t, region.Handovers, entry.Handovers)
	}
}

func TestTheFieldMapTellsAHostOfTheWindowsAndTheArrayTable(t *testing.T) {
	t.Parallel()
	run := mustRun(t, runningSumC)
	program, _ := mustVerify(t, run, smallMachine(t, "contexts=4", "scratchpad.bytes=4096", "scratchpad.arrays=4"))
	files, err := program.RTL(t.Context(), run)
	require.NoError(t, err)
	fields := contentsOf(t, filepath.Join(writeRTL(t, files), "fields.json"))
	for _, part := range []string{
		`"offset_bits": 13`, `{"name":"table","offset":64,"rows":4,"stride":16}`, `{"name":"scratchpad","offset":4096,"rows":1024,"stride":4}`, `"entry":0,`, `"entry":1,`,
	} {
		assert.Contains(t, fields, part)
	}
	assert.NotContains(t, fields, `"base"`)
}

func TestOnlyAMachineWithLoopsOfMuxesHasTheirWaiver(t *testing.T) {
	for name, hasLoops := range map[string]bool{"4x4": false, "torus": false, "adres": true, "hycube": true} {
		files := mustRTL(t, mustMachine(t, name))
		assert.Equal(t, hasLoops, strings.Contains(string(files.Files[0].Data), "UNOPTFLAT"), name)
	}
}

func TestTheHardwareDependsOnTheMachineAlone(t *testing.T) {
	t.Parallel()
	m := mustMachine(t, "4x4")
	alone := mustRTL(t, m)
	for _, kernel := range []string{"fir", "testdata/verify/many_launches.c"} {
		run := mustRun(t, kernel)
		program, _ := mustVerify(t, run, m)
		files, err := program.RTL(t.Context(), run)
		require.NoError(t, err)
		assert.Contains(t, files.Files, RTLFile{"bitstream.hex", []byte(bitstreamOf(program, bitsOf(program)))})
		for _, file := range alone.Files {
			assert.Equal(t, filepath.Ext(file.Name) == ".v", slices.ContainsFunc(files.Files, func(f RTLFile) bool { return slices.Equal(f.Data, file.Data) }), file.Name)
		}
	}
}

func TestTheTestbenchFailsOnAWrongBitstream(t *testing.T) {
	t.Parallel()
	outside.Need(t, "iverilog")
	// This graph stores nothing and has no output, so only the signature can tell.
	for _, kernel := range []string{runningSumC, "testdata/verify/no_results.dot"} {
		run := mustRun(t, kernel)
		program, _ := mustVerify(t, run, smallMachine(t))
		files, err := program.RTL(t.Context(), run)
		require.NoError(t, err)
		folder := writeRTL(t, files)
		bits := bitsOf(program)
		whole := bitstreamOf(program, bits)
		damaged := func(damage func(configtest.Operation)) string {
			return bitstreamOf(program, corrupted(t, program, opgraph.Mul, damage))
		}
		filled := func(word uint32) string {
			writes := slices.Clone(bits)
			for i := range writes {
				writes[i].Word = word
			}
			return bitstreamOf(program, writes)
		}
		for _, c := range []struct{ bitstream, verdict string }{
			{whole, "PASS"},
			{"", "FAIL: bitstream.hex has no word 0"},
			{bitstreamOf(program, bits[1:]), "FAIL: bitstream.hex has no word"},
			{whole + "0\n", "FAIL: a .hex file has too many words"},
			{"20" + whole, "FAIL: a .hex file has too many words or digits"},
			{filled(0), "FAIL: launch 0: .* is still busy"},
			{filled(0b111), "FAIL: launch 0: .* cycles"},
			{damaged(func(c configtest.Operation) { c.Function = arch.FunctionOf(opgraph.Sub) }), "FAIL: launch 0"},
			{damaged(func(c configtest.Operation) { c.Stage++ }), "FAIL: launch 0"},
			{damaged(lengthened(1)), "FAIL: launch 0: .* is still busy"},
			{"// a comment\r\n" + strings.ToUpper(strings.ReplaceAll(whole, "\n", "\r\n\r\n")), "PASS"},
		} {
			require.NoError(t, os.WriteFile(filepath.Join(folder, "bitstream.hex"), []byte(c.bitstream), 0o644))
			output, err := runMake(t, folder)
			assert.Regexp(t, "(?m)^"+c.verdict, output)
			assert.Equal(t, c.verdict == "PASS", err == nil, output)
		}
	}
}

func TestALoopWithoutARegisterEndsInATimeout(t *testing.T) {
	t.Parallel()
	outside.Need(t, "iverilog")
	outside.Need(t, "timeout")
	run := mustRun(t, runningSumGraph)
	program, _ := mustVerify(t, run, mustMachine(t, oddMachine))
	// The unit adds a constant to its own result, within the cycle.
	spinning := corrupted(t, program, opgraph.Mul, func(c configtest.Operation) {
		choose := func(mux arch.ResourceID, name string) arch.ResourceID {
			inputs := c.Machine.Resources[mux].Inputs
			i := slices.IndexFunc(inputs, func(id arch.ResourceID) bool {
				return c.Machine.Resources[id].Name == signals.Tile(c.Unit.Tile)+"."+name
			})
			c.Context.Selects[mux] = arch.Select(1 + i)
			return inputs[i]
		}
		*c.Operation = arch.Operation{Function: arch.FunctionOf(opgraph.Add)}
		choose(choose(c.Unit.Operands[0], "wire"), "module")
		c.Context.Constants[choose(c.Unit.Operands[1], "clk")] = 1
	})
	files, err := program.RTL(t.Context(), run)
	require.NoError(t, err)
	folder := writeRTL(t, files)
	replaceBits(t, folder, program, spinning)
	output, err := runMake(t, folder, "TIMEOUT=1")
	assert.Error(t, err)
	assert.Contains(t, output, "did not end within TIMEOUT=1 seconds")
}

// The Verilog runs a damaged copy of the bits that the simulator runs.
func TestADifferenceHasItsFirstCycleAndSignal(t *testing.T) {
	t.Parallel()
	runner, run, m := newRunner(t, rtl.Icarus), mustRun(t, runningSumC), smallMachine(t)
	program, simulated := mustVerify(t, run, m)
	placement := simulated.Loops[0].Placement
	product := placement[slices.IndexFunc(placement, func(p Placement) bool { return p.Opcode == "mul" })]
	config := &program.compiled.Routines[0].Regions[0]
	for _, c := range []struct {
		damage func(configtest.Operation)
		signal string
		cycle  int64
	}{
		{func(c configtest.Operation) { c.Function = arch.FunctionOf(opgraph.Sub) }, signals.Tile(arch.Tile{Row: product.Row, Col: product.Col}) + ".alu", int64(product.Cycle)},
		{lengthened(-1), "busy", simulated.Cycles.Array - int64(simulated.Loops[0].II)},
		{lengthened(1), "busy", simulated.Cycles.Array},
	} {
		recorder, _, err := program.record(t.Context(), run)
		require.NoError(t, err)
		// The replay keeps a pointer to the configuration, and the simulations from here on get a copy.
		damaged, simulated := corrupted(t, program, opgraph.Mul, c.damage), *program
		simulated.compiled = new(*program.compiled)
		simulated.compiled.Routines = slices.Clone(program.compiled.Routines)
		simulated.compiled.Routines[0].Regions = []arch.Program{*config}
		config.Bits = damaged
		report, err := simulated.compareRTL(t.Context(), run, runner, recorder.Recorder)
		config.Bits = simulated.compiled.Routines[0].Regions[0].Bits
		require.ErrorIs(t, err, ErrRTLMismatch)
		assert.False(t, report.Verified)
		assert.Equal(t, c.signal, report.First.Signal)
		assert.Equal(t, c.cycle, report.First.Cycle)
		assert.ErrorContains(t, err, fmt.Sprintf("in cycle %d of launch 0", c.cycle))
	}
}
