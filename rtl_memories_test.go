package cgramap

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
	"cgramap/internal/testkit/outside"
)

// assertInYosys runs checks on a machine's Verilog, once Yosys has inferred its memories.
func assertInYosys(t *testing.T, m *Machine, file, top, checks string) {
	outside.Need(t, "yosys")
	command := exec.CommandContext(t.Context(), "yosys", "-q", "-p", "read_verilog -defer "+file+"; hierarchy -top "+top+"; proc; opt -fast; memory -nomap; "+checks)
	command.Dir = writeRTL(t, mustRTL(t, m))
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

const noDivider = "select -assert-none t:$div t:$mod t:$divfloor t:$modfloor; "

func TestContextsLieInSynchronousRAMAndAddressesNeedNoDivider(t *testing.T) {
	t.Parallel()
	const contexts = "cgra_context_memory*/"
	assertInYosys(t, mustMachine(t, "generators", "rows=2", "cols=1", "word=32", "ops=add,io", "contexts=4", "banks=3"), "cgra.v", "cgra", noDivider+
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
	for run, operations := range map[*Run]int{near: 6, far: 8} {
		report, _ := sameOnRTL(t, runner, run, m, Options{})
		assert.Len(t, report.Loops[0].Placement, operations)
	}

	masked, _ := mustVerify(t, near, m)
	_, err = masked.Verify(t.Context(), far)
	assert.ErrorContains(t, err, "further outside the 5 elements of table than a memory port can wrap; map the graph with this data")
}
