package solver

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// impersonate puts a shell script on PATH under a solver's name.
func impersonate(t *testing.T, s Solver, script string) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, s.String()), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", folder+":/usr/bin:/bin")
}

func TestAFailingSolverProvesNothing(t *testing.T) {
	for _, s := range []Solver{CaDiCaL, HiGHS, CBC} {
		for _, script := range []string{
			"kill -SEGV $$", "exit 20", "exit 0", "echo s SATISFIABLE; echo v 1 2 0; exit 10",
			"cd $TMPDIR/*/ && echo Infeasible > solution; exit 1", "cd $TMPDIR/*/ && echo Stopped on time > solution",
		} {
			impersonate(t, s, script)
			t.Setenv("TMPDIR", t.TempDir())
			_, err := s.Solve(t.Context(), exactlyOne(), nil)
			require.ErrorContains(t, err, "gave no answer", script)
			assert.NotErrorIs(t, err, ErrInfeasible, script)
		}
	}
}

func TestASolverThatPrintsWithoutEndIsCutOff(t *testing.T) {
	for _, s := range []Solver{CaDiCaL, CBC} {
		impersonate(t, s, "exec yes v 1")
		_, err := s.Solve(t.Context(), exactlyOne(), nil)
		assert.ErrorIs(t, err, errTooMuchOutput)
	}
}

func TestAStoppedSolverLeavesNothingBehind(t *testing.T) {
	for _, s := range []Solver{CaDiCaL, HiGHS} {
		pidFile, temporary := filepath.Join(t.TempDir(), "pid"), t.TempDir()
		impersonate(t, s, `echo $$ > "$PID_FILE.new"; mv "$PID_FILE.new" "$PID_FILE"; exec sleep 600`)
		t.Setenv("PID_FILE", pidFile)
		t.Setenv("TMPDIR", temporary)
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			for _, err := os.Stat(pidFile); err != nil && ctx.Err() == nil; _, err = os.Stat(pidFile) {
				time.Sleep(time.Millisecond)
			}
		}()
		_, err := s.Solve(ctx, exactlyOne(), nil)
		require.ErrorIs(t, err, context.Canceled)

		text, err := os.ReadFile(pidFile)
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		require.NoError(t, err)
		assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
		left, err := os.ReadDir(temporary)
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
