package cgramap

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
	"cgramap/internal/testkit/outside"
)

// assertInYosys runs checks on a machine's Verilog, once Yosys has inferred the memories of the modules whose names hold "memory".
func assertInYosys(t *testing.T, m *Machine, file, top, checks string) {
	outside.Need(t, "yosys")
	command := exec.CommandContext(t.Context(), "yosys", "-q", "-p", "read_verilog -defer "+file+"; hierarchy -top "+top+"; proc -noopt; opt_clean; opt -fast *memory*; memory -nomap *memory*; "+checks)
	command.Dir = writeRTL(t, mustRTL(t, m))
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

const noDivider = "select -assert-none t:$div t:$mod t:$divfloor t:$modfloor; "

func TestContextsLieInSynchronousRAMAndAddressesNeedNoDivider(t *testing.T) {
	t.Parallel()
	const contexts = "cgra_context_memory*/"
	assertInYosys(t, mustMachine(t, "generators", "rows=2", "cols=1", "word=16", "registers=0", "encoding=compact", "ops=add", "contexts=4", "banks=3"), "cgra.v", "cgra", noDivider+
		"select -assert-min 1 "+contexts+"t:$mem_v2; select -assert-none "+contexts+"t:*dff*; "+
		"select -assert-none "+contexts+"t:$mem_v2 r:RD_CLK_ENABLE=1'1 r:WR_PORTS=1 %i %d")
}

func TestAGraphWrapsAroundAnyLength(t *testing.T) {
	t.Parallel()
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	graph := write("gather.dot", `digraph {
		step [opcode=livein]; i [opcode=add]; a [opcode=load, memory=table, offset=1]; b [opcode=load, memory=table]; sum [opcode=add]; last [opcode=output];
		i -> i [init=0]; step -> i; i -> a; i -> b; a -> sum; b -> sum; sum -> last }`)
	kernel, err := LoadKernel(graph, KernelOptions{})
	require.NoError(t, err)
	runOn := func(data string) *Run {
		run, err := kernel.Run(t.Context(), Inputs{Data: []string{write("data.json", data)}, Trips: 6})
		require.NoError(t, err)
		return run
	}
	m := mustMachine(t, "4x4", "rows=2", "cols=2", "word=32", "ops=integer,io", "banks=3")
	near, far := runOn(`{"step": -1, "table": [1, 2, 4, 8, 16]}`), runOn(`{"step": 1003, "table": [1, 2, 4, 8, 16]}`)
	runner := newRunner(t, rtl.Icarus)
	for run, operations := range map[*Run]int{near: 5, far: 8} {
		report, _ := sameOnRTL(t, runner, run, m, Options{})
		assert.Len(t, report.Loops[0].Placement, operations)
	}

	masked, _ := mustVerify(t, near, m)
	_, err = masked.Verify(t.Context(), far)
	assert.ErrorContains(t, err, "further outside the 5 elements of table than a memory port can wrap; map the graph with this data")
}

func TestBanksAreSynchronousRAMsUnlessALoadCanFeedAnAccessInOneCycle(t *testing.T) {
	t.Parallel()
	assertInYosys(t, mustMachine(t, "banked", "rows=2", "cols=1", "word=16", "ops=add,io", "banks=3"), "memory.v cgra.v", "cgra_memory", noDivider+
		"select -assert-count 3 t:$mem_v2; select -assert-count 3 t:$mem_v2 r:RD_CLK_ENABLE=1'1 r:WR_PORTS=1 %i %i")
	chained := filepath.Join(t.TempDir(), "chained.toml")
	require.NoError(t, os.WriteFile(chained, []byte(`rows = 1
		cols = 2
		banks = 2
		tiles.pe.constants = ["k"]
		tiles.pe.units.port = { ops = ["memory"], operands = [["k", "[*,*].port"], ["k", "[*,*].port"]] }`), 0o600))
	for delay, isRAM := range map[string]bool{"0": false, "1": true} {
		files := mustRTL(t, mustMachine(t, chained, "tiles.pe.units.port.delay.load="+delay)).Files
		memory := files[slices.IndexFunc(files, func(f RTLFile) bool { return f.Name == "memory.v" })]
		assert.Equal(t, isRAM, strings.Contains(string(memory.Data), "cgra_memory_banks"), delay)
	}
}

func TestBanksOfRAMStallAsTheSimulatorDoes(t *testing.T) {
	t.Parallel()
	kernel, err := ParseKernel("chase.dot", `digraph {
		i [opcode=add]; a [opcode=load]; b [opcode=load]; c [opcode=store]; i -> i [init=0]; i -> a; a -> b; i -> c; b -> c }`, KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	for _, banks := range []string{"banks=3", "banks=4"} {
		m := mustMachine(t, "banked", "rows=2", "cols=2", "memory.cols=all", "word=32", "ops=add,io", banks)
		report, _ := sameOnRTL(t, newRunner(t, rtl.Icarus), run, m, Options{Seed: 1})
		assert.Positive(t, report.Loops[0].Stalls, banks)
	}
}
