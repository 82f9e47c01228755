package openedge_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap"
)

func BenchmarkMap(b *testing.B) {
	machine, err := cgramap.LoadMachine("openedge")
	require.NoError(b, err)
	for _, name := range []string{"conv2d", "fft", "sobel"} {
		kernel, err := cgramap.LoadKernel(name, cgramap.KernelOptions{})
		require.NoError(b, err)
		run, err := kernel.Run(b.Context(), cgramap.Inputs{Seed: 1})
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := cgramap.Map(b.Context(), run, machine, cgramap.Options{Seed: 1, Threads: 1})
				require.NoError(b, err)
			}
		})
	}
}
