package hostc_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/frontend"
	"cgramap/frontend/native"
	"cgramap/internal/backend/hostc"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
	"cgramap/internal/tools/differ/gen"
)

var seeds = flag.Uint64("seeds", 6, "the number of random kernels")

// With nothing on the array, the printed C is all of the kernel. It must be right, and free of warnings and of undefined behaviour.
func TestRandomKernelsOnTheHost(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			bench, _ := newBench(t, sanitized...)
			pair := gen.New(seed)
			var sources []frontend.Source
			for i, text := range pair.Sources() {
				sources = append(sources, frontend.Source{Name: fmt.Sprint("k", i, ".c"), Text: text})
			}
			kernel, err := frontend.Compile(sources, frontend.Options{})
			require.NoError(t, err)
			inputs, err := kernel.Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "data.json", Text: pair.Data(0)}}})
			require.NoError(t, err)
			written, err := hostc.Write(hostc.Program{Machine: runtest.Machine(t, "openedge").Machine, Host: kernel.Program(), Declared: kernel.Interface()})
			require.NoError(t, err)
			driver := &cgramap.Driver{Function: written.Function}
			for _, file := range written.Files {
				driver.Files = append(driver.Files, cgramap.DriverFile{Name: file.Name, Data: []byte(file.Text)})
			}
			verdict, err := bench.Compare(t.Context(), kernel, inputs, driver, 1)
			require.NoError(t, err)
			assert.Equal(t, native.Equal, verdict.Status, verdict.String())
			if outside.Has(riscv) {
				if err := bench.Compile(t.Context(), riscv, append(forRV32, "-c", driver.Function+".c")...); err != nil {
					assert.ErrorContains(t, err, "static assertion failed")
					assert.NotContains(t, err.Error(), "-Werror=")
				}
			}
		})
	}
}
