package hostc_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
)

// systemKernels cover data that fits, data that does not, far accesses, structs, pointers in memory, globals and results.
var systemKernels = []string{
	`void kernel(const short x[300], short y[300]) { for (int i = 0; i < 299; i++) y[i] = x[i] - x[i + 1]; }`,
	`int kernel(const int *restrict table, const unsigned char index[8]) { int sum = 0; for (int i = 0; i < 8; i++) sum += table[index[i] & 15]; return sum; }`,
	`typedef struct { int count; short *next; } Stream;
typedef struct { signed char tag; short parts[2]; } Record;
typedef struct { int low, high; } Pair;
int time;
static int calls = 5;
Pair kernel(Stream *s, Record records[6], Pair p) {
  for (int i = 0; i < 6; i++) records[i].parts[i & 1] += s->next[i] + records[i].tag;
  for (int i = 0; i < 6; i++) time += records[i].parts[0];
  s->next += 6;
  p.low += calls++ + records[2].parts[1];
  return p;
}`,
	`void kernel(int *y, const int *x) { for (int i = 0; i < 9; i++) y[i] = 3 * x[i]; }`,
}

func TestMakeSystemMeasuresTheReportsCyclesAndCanFail(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"make", "g++", "verilator"} {
		outside.Need(t, program)
	}
	m, folder := runtest.Machine(t, "edge", "rows=2", "cols=3", "memory.cols=[0]", "contexts=16", "scratchpad.bytes=512", "scratchpad.banks=2"), filepath.Join(t.TempDir(), "a folder")
	require.NoError(t, os.Mkdir(folder, 0o700))
	save := func(name string, data []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		return filepath.Join(folder, name)
	}
	flags := []string{"-s", "-C", folder, "system"}
	system := func() (string, error) {
		output, err := exec.CommandContext(t.Context(), "make", flags...).CombinedOutput()
		flags = []string{"-s", "-C", folder, "system", "-o", "obj_dir/system", "-W", "system_call.c"} // the machine stays the same
		return string(output), err
	}

	files := map[string][]byte{}
	for _, source := range systemKernels {
		run := runtest.Run(t, save("kernel.c", []byte(source)))
		program, report := runtest.Verify(t, run, m, cgramap.Options{})
		design, err := program.RTL(t.Context(), run)
		require.NoError(t, err)
		for _, file := range design.Files {
			files[file.Name] = file.Data
			save(file.Name, file.Data)
		}
		output, err := system()
		require.NoError(t, err, output)
		assert.Contains(t, output, fmt.Sprintf("PASS: the driver gives the kernel's results in %d clocks of the device, of which the array ran %d\n",
			report.Cycles.Total-report.Cycles.Host, report.Cycles.Array))
	}

	for _, fault := range []struct{ old, planted, message string }{
		{"(uint32_t)length * size,", "(uint32_t)length * size + 1,", "the device reads byte 36 of x, which has 36"},
		{"(uint32_t)length * size,", "(uint32_t)length * size - out,", "byte 35 of y is"},
		{"cgra_forget();", "cgra_forget(); kernel_cgra_status();", "clocks, of which the array ran"},
		{"cgra_fence();\n}\n\nstatic void kernel_cgra_before", "cgra_fence(); if (!by_array) CGRA_TRAP();\n}\n\nstatic void kernel_cgra_before", "the driver traps"},
	} {
		require.Contains(t, string(files["kernel_cgra.c"]), fault.old)
		save("kernel_cgra.c", bytes.Replace(files["kernel_cgra.c"], []byte(fault.old), []byte(fault.planted), 1))
		output, err := system()
		assert.Error(t, err)
		assert.Regexp(t, "FAIL: .*"+fault.message, output)
	}
}
