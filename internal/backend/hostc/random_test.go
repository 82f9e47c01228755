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
	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/backend/hostc"
	"cgramap/internal/testkit/drivertest"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
	"cgramap/internal/tools/differ/gen"
)

var (
	firstSeed = flag.Uint64("seed", 0, "that of the first random kernel")
	seeds     = flag.Uint64("seeds", 2, "the number of random kernels")
)

// randomKernel is one of the differential tester's, with its files in a bench's folder.
type randomKernel struct {
	*testing.T
	drivertest.Bench
	*gen.Pair
	chip   *drivertest.Simulation
	kernel *frontend.Kernel
	paths  []string
}

func eachRandomKernel(t *testing.T, check func(randomKernel)) {
	t.Parallel()
	for i := range *seeds {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			t.Parallel()
			r := randomKernel{T: t, Pair: gen.New(*firstSeed + i)}
			r.Bench, r.chip = newBench(t, sanitized...)
			var sources []frontend.Source
			for i, text := range r.Sources() {
				text = strings.ReplaceAll(text, "#pragma", "//") // which may rightly be refused
				r.paths = append(r.paths, r.save(fmt.Sprint("k", i, ".c"), text))
				sources = append(sources, frontend.Source{Name: r.paths[i], Text: text})
			}
			var err error
			r.kernel, err = frontend.Compile(sources, frontend.Options{})
			require.NoError(t, err)
			check(r)
		})
	}
}

func (r randomKernel) save(name, text string) string {
	path := filepath.Join(r.Folder, name)
	require.NoError(r, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r randomKernel) inputs(set int) *data.Set {
	inputs, err := r.kernel.Inputs(r.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "data.json", Text: r.Data(set)}}})
	require.NoError(r, err)
	return inputs
}

func (r randomKernel) compare(driver *cgramap.Driver, set int) {
	verdict, err := r.Compare(r.Context(), r.kernel, r.inputs(set), driver, 1)
	require.NoError(r, err)
	assert.Equal(r, native.Equal, verdict.Status, verdict.String())
}

// compileForRV32 allows the refusal of a layout, since random kernels have arrays of long.
func (r randomKernel) compileForRV32(driver *cgramap.Driver) {
	if !outside.Has(riscv) {
		return
	}
	if err := r.Compile(r.Context(), riscv, append(forRV32, "-c", driver.Function+".c")...); err != nil {
		assert.ErrorContains(r, err, "static assertion failed")
		assert.NotContains(r, err.Error(), "-Werror=")
	}
}

// With nothing on the array, the printed C is all of the kernel. It must be right, and free of warnings and of undefined behaviour.
func TestRandomKernelsOnTheHost(t *testing.T) {
	eachRandomKernel(t, func(r randomKernel) {
		written, err := hostc.Write(hostc.Program{Machine: runtest.Machine(r.T, "openedge").Machine, Host: r.kernel.Program(), Declared: r.kernel.Interface()})
		require.NoError(r, err)
		driver := &cgramap.Driver{Function: written.Function}
		for _, file := range written.Files {
			driver.Files = append(driver.Files, cgramap.DriverFile{Name: file.Name, Data: []byte(file.Text)})
		}
		r.compare(driver, 0)
		r.compileForRV32(driver)
	})
}

func TestRandomKernelsOnTheArray(t *testing.T) {
	eachRandomKernel(t, func(r randomKernel) {
		r.checkOn(runtest.Machine(r.T, "openedge"), func() (starts, cycles int64) { return r.chip.Launches, r.chip.Cycles })
	})
}

// checkOn compares cycles too, unless those depend on a bus whose delays differ from the simulator's.
func (r randomKernel) checkOn(m *cgramap.Machine, counted func() (starts, cycles int64)) {
	kernel, err := cgramap.LoadKernel(r.paths[0], cgramap.KernelOptions{Link: r.paths[1:]})
	require.NoError(r, err)
	run, err := kernel.Run(r.Context(), cgramap.Inputs{Seed: 1, Data: []string{r.save("data.json", r.Data(0))}})
	require.NoError(r, err)
	program, err := cgramap.Map(r.Context(), run, m, cgramap.Options{AllowHost: true})
	require.NoError(r, err)
	report, err := program.Verify(r.Context(), run)
	require.NoError(r, err)
	driver, err := program.Driver()
	require.NoError(r, err)
	r.compare(driver, 0)
	if starts, cycles := counted(); starts > 0 && m.Scratchpad == nil { // the driver knows less of its arguments than the simulation, and may keep a call on the host
		assert.Equal(r, report.Cycles.Array, cycles)
	}
	r.compare(driver, 1)
	r.compileForRV32(driver)
}
