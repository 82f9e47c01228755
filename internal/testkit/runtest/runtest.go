// Package runtest takes kernels through the root package, for the tests of stages that need a whole mapped program.
//
// This package may change in any release.
package runtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap"
)

// Machine loads a machine.
func Machine(t testing.TB, name string, overrides ...string) *cgramap.Machine {
	t.Helper()
	m, err := cgramap.LoadMachine(name, overrides...)
	require.NoError(t, err)
	return m
}

// Run runs an example or a file on the CPU.
func Run(t testing.TB, file string) *cgramap.Run {
	t.Helper()
	kernel, err := cgramap.LoadKernel(file, cgramap.KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), cgramap.Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

// Verify maps a run's kernel, and fails the test unless the simulation agrees.
func Verify(t testing.TB, run *cgramap.Run, m *cgramap.Machine, o cgramap.Options) (*cgramap.Program, *cgramap.Report) {
	t.Helper()
	program, err := cgramap.Map(t.Context(), run, m, o)
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	return program, report
}
