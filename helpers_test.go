package cgramap

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	runningSumC     = "testdata/verify/running_sum.c"
	runningSumGraph = "testdata/verify/running_sum.dot"
)

func mustMachine(t testing.TB, name string, overrides ...string) *Machine {
	t.Helper()
	m, err := LoadMachine(name, overrides...)
	require.NoError(t, err)
	return m
}

func mustRun(t testing.TB, file string) *Run {
	t.Helper()
	kernel, err := LoadKernel(file, KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

func mustVerify(t testing.TB, run *Run, m *Machine) (*Program, *Report) {
	t.Helper()
	program, err := Map(t.Context(), run, m, Options{Seed: 1})
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	require.True(t, report.Verified)
	return program, report
}
