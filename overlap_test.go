package cgramap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASavedProgramIsRightForAnyOverlap(t *testing.T) {
	const apart, ahead = `{"src": [0, 0, 0, 0], "dst": [0, 0, 0, 0]}`, `{"src": [0, 0, 0, 0, 0], "dst": "&src[1]"}`
	results := map[string]string{apart: `{"dst": [1, 1, 1, 1], "src": [0, 0, 0, 0]}`, ahead: `{"dst": "&src[1]", "src": [0, 1, 2, 3, 4]}`}
	kernel, err := ParseKernel("k.c", "void kernel(int *dst, int *src) { for (int i = 0; i < 4; i++) dst[i] = src[i] + 1; }", KernelOptions{})
	require.NoError(t, err)
	for mapped := range results {
		run, err := kernel.Run(t.Context(), Inputs{JSON: mapped})
		require.NoError(t, err)
		program, report := mustVerify(t, run, mustMachine(t, "4x4"))
		assert.Equal(t, 1, report.Loops[0].II)
		program, err = LoadProgram(written(t, encoded(t, program)))
		require.NoError(t, err)
		for data, want := range results {
			run, err := program.Kernel().Run(t.Context(), Inputs{JSON: data})
			require.NoError(t, err)
			report, err := program.Verify(t.Context(), run)
			require.NoError(t, err)
			assert.JSONEq(t, want, string(report.Data()))
			assert.Equal(t, data == mapped, report.Loops[0].Launches > 0)
		}
	}
}

func TestAProgramOfVersion1RefusesOverlap(t *testing.T) {
	program, err := LoadProgram(version1 + "c.cgra")
	require.NoError(t, err)
	savedAgain, err := LoadProgram(written(t, encoded(t, program)))
	require.NoError(t, err)
	for _, p := range []*Program{program, savedAgain} {
		run, err := p.Kernel().Run(t.Context(), Inputs{JSON: `{"c": "&a[1]"}`})
		require.NoError(t, err)
		_, err = p.Verify(t.Context(), run)
		assert.ErrorContains(t, err, "c points into other data")
	}
}
