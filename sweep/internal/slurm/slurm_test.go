//go:build unix

package slurm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/filetest"
)

// A case is a shell script that stands for the program with which its name starts. No other of Slurm's programs is on PATH.
func TestAnswersOfSlurmsPrograms(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, name, script string) string {
		program, _, _ := strings.Cut(name, ":")
		folder := t.TempDir()
		if script != "" {
			text := fmt.Sprintf("#!/bin/sh\nPATH='%s'\n%s", os.Getenv("PATH"), script)
			require.NoError(t, os.WriteFile(filepath.Join(folder, program), []byte(text), 0o700))
		}
		t.Setenv("PATH", folder)
		t.Setenv("SQUEUE_STATES", "all")
		t.Setenv("SBATCH_CLUSTERS", "far")
		switch program {
		case "squeue":
			queue, err := QueueOf(t.Context(), "study")
			return fmt.Sprintf("%+v %s", queue, describe(err))
		case "scontrol":
			largest, err := LargestArray(t.Context())
			return fmt.Sprint(largest, " ", describe(err))
		}
		return describe(Request{Partition: "short"}.Submit(t.Context(), "study", 3, "true"))
	})
}

func describe(err error) string {
	known := []error{ErrFull, ErrUserLimit, ErrNeverStarts}
	if i := slices.IndexFunc(known, func(e error) bool { return errors.Is(err, e) }); i >= 0 {
		return [...]string{"ErrFull", "ErrUserLimit", "ErrNeverStarts"}[i]
	}
	return fmt.Sprint(err)
}
