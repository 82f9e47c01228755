package isel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/backend/openedge/internal/isel"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/runtest"
)

// The back end's own tests run such kernels. These hold the operations that they take.
func TestSelection(t *testing.T) {
	machine := runtest.Machine(t, "openedge")
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, c string) string {
		passes, err := driver.Parse("default", driver.PassOptions{Target: driver.TargetOf(machine.Machine)})
		require.NoError(t, err)
		lowered, err := driver.Lower(&driver.C{Written: kerneltest.Compile(t, c)}, passes)
		require.NoError(t, err)
		require.Len(t, lowered.Routines, 1)
		selection, err := isel.Select(&lowered.Routines[0], *machine.OpenEdge)
		if err != nil {
			return err.Error()
		}
		return selection.String()
	})
}
