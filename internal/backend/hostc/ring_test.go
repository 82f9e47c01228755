package hostc_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/internal/testkit/drivertest"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
)

var (
	ownCases    = flag.String("cases", "bus/* aliases by_value pointers_filter", "the files of testdata that run on the Verilog, as patterns without their extension")
	ownMachines = flag.String("machines", "4x4 rows=2 cols=2 contexts=16 scratchpad.bytes=256 scratchpad.banks=2 dma.queue=2, 4x4 rows=2 cols=2 contexts=16",
		"those whose Verilog drivers run on, each a name and its settings")
)

// TestDriversOnTheVerilog holds drivers for our own machines against gcc, on cases like those of TestFirmware and on random kernels.
func TestDriversOnTheVerilog(t *testing.T) {
	t.Parallel()
	outside.Need(t, "gcc")
	outside.Need(t, "verilator")
	var paths []string
	for pattern := range strings.FieldsSeq(*ownCases) {
		matches, err := filepath.Glob(filepath.Join("testdata", pattern+".txtar"))
		require.NoError(t, err)
		require.NotEmpty(t, matches)
		paths = append(paths, matches...)
	}
	for i, description := range strings.Split(*ownMachines, ",") {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(description)
			m := runtest.Machine(t, words[0], words[1:]...)
			built, err := drivertest.BuildVerilog(t.Context(), m, t.TempDir())
			require.NoError(t, err)
			for _, path := range paths {
				t.Run(filepath.Base(path), func(t *testing.T) { checkOnVerilog(t, m, built, path) })
			}
			t.Run("random", func(t *testing.T) {
				eachRandomKernel(t, func(r randomKernel) {
					chip := built
					r.Device = &chip
					r.checkOn(m, func() (starts, cycles int64) { return chip.Starts, chip.Cycles })
				})
			})
		})
	}
}

// checkOnVerilog is TestFirmware for one case. Without a scratchpad, a call may have to stay on the host where the file in_doubt says so.
func checkOnVerilog(t *testing.T, m *cgramap.Machine, chip drivertest.Verilog, path string) {
	t.Parallel()
	bench := drivertest.Bench{Folder: t.TempDir(), Device: &chip, Flags: sanitized}
	files, inputs := unpack(t, path, bench.Folder), cgramap.Inputs{Seed: 1}
	if files["data.json"] != "" {
		inputs.Data = []string{filepath.Join(bench.Folder, "data.json")}
	}
	program, _ := mappedOn(t, m, filepath.Join(bench.Folder, "kernel.c"), inputs)
	driver, err := program.Driver()
	require.NoError(t, err)
	if _, isInDoubt := files["in_doubt"]; isInDoubt && m.Scratchpad == nil {
		assert.Contains(t, strings.Join(driver.Warnings, "\n"), "cannot tell which elements")
		files["on_host.c"], files["main.c"] = files["main.c"], ""
		require.NoError(t, os.Rename(filepath.Join(bench.Folder, "main.c"), filepath.Join(bench.Folder, "on_host.c")))
	}
	compareMains(t, bench, &chip.Starts, driver, files)
	if outside.Has(riscv) {
		assert.NoError(t, bench.Compile(t.Context(), riscv, append(forRV32, "-c", "kernel_cgra.c", "-o", "rv32.o")...))
	}
}
