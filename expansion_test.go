package cgramap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMachinesOf32BitsDivideAndRunWideIntegers(t *testing.T) {
	for _, name := range []string{"scale", "energy", "rows", "digits", "ratios"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kernel, err := LoadKernel("testdata/verify/wide.c", KernelOptions{Func: name})
			require.NoError(t, err)
			run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
			require.NoError(t, err)
			for _, m := range []*Machine{mustMachine(t, "adres"), mustMachine(t, "hycube"), mustMachine(t, "4x4", "word=32")} {
				program, report := mustVerify(t, run, m)
				assert.Len(t, report.Loops, 1)
				assert.Empty(t, report.HostCode)
				blocks, err := program.BlockAnatomy()
				require.NoError(t, err)
				for _, b := range blocks { // whose homes name the variables for high words too
					assert.Equal(t, len(b.Mapping.Reads)+len(b.Mapping.Writes) == 0, len(b.Explain().Homes) == 0, b.Name)
				}
			}
		})
	}
}
