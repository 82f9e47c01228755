//go:build unix

package sweep

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/sweep/internal/slurm"
)

// fakeSlurm stands for a cluster that takes arrays of two tasks, and one array from a user at a time.
// An array runs when squeue is next asked. Each script fails on the variables that would mislead the real program.
var fakeSlurm = map[string]string{
	"scontrol": `echo 'MaxArraySize = 1001'; echo 'MaxJobCount = 10000'; echo 'SchedulerParameters = bf_continue,max_array_tasks=2'`,
	"sbatch": `[ -z "$SBATCH_WAIT" ] && [ "$SBATCH_QOS" = long ] || exit 1
		[ ! -e "$QUEUE" ] || { echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1; }
		while [ $# -gt 0 ]; do case $1 in --array) last=${2#0-};; --wrap) line=$2;; esac; shift; done
		[ "$last" -lt "${ROOM:-2}" ] || { echo 'sbatch: error: Slurm temporarily unable to accept job, sleeping and retrying' >&2; exec sleep 120; }
		seq 0 "$last" >"$QUEUE"; printf '%s\n' "$line" >"$QUEUE.sh"`,
	"squeue": `[ -z "$SQUEUE_STATES" ] && [ "$SLURM_CLUSTERS" = far ] || exit 1
		echo 'CLUSTER: far'
		[ -z "$REASON" ] || { echo "7 PENDING $REASON"; exit; }
		[ -e "$QUEUE" ] && [ -e "$QUEUE.sh" ] || exit 0
		for task in $(cat "$QUEUE"); do SLURM_ARRAY_TASK_ID=$task sh "$QUEUE.sh"; done
		rm "$QUEUE" "$QUEUE.sh"`,
}

func fakeCluster(t *testing.T) (on Slurm, queue string) {
	folder := t.TempDir()
	for program, script := range fakeSlurm {
		require.NoError(t, os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\n"+script), 0o700))
	}
	queue = filepath.Join(folder, "queue")
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	t.Setenv("QUEUE", queue)
	for _, variable := range strings.Fields("SBATCH_WAIT=1 SBATCH_QOS=long SBATCH_CLUSTERS=far SQUEUE_STATES=all") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	self, err := os.Executable()
	require.NoError(t, err)
	return Slurm{Batch: 4, Command: []string{self, "task", "no gate"}}, queue
}

func TestArraysWaitForRoomInTheQueue(t *testing.T) {
	on, _ := fakeCluster(t)
	s, store := load(t, smallSweep)
	ran, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	require.NoError(t, err)
	assert.Equal(t, s.Points(), ran)
	assert.Equal(t, runLocally(t, smallSweep), untimed(t, store))
}

func TestTasksThatCannotRunEndTheWait(t *testing.T) {
	on, queue := fakeCluster(t)
	s, store := load(t, smallSweep)
	require.NoError(t, os.WriteFile(queue, nil, 0o600)) // the user's other jobs
	_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	assert.ErrorContains(t, err, "a larger `sweep.Slurm.Batch`")
	assert.NoDirExists(t, store.path+".slurm")

	t.Setenv("REASON", "PartitionTimeLimit")
	_, err = s.FillOnSlurm(t.Context(), store, on, Options{})
	assert.ErrorIs(t, err, slurm.ErrNeverStarts)
}

func TestArraysShrinkToTheRoomThatOtherUsersLeave(t *testing.T) {
	on, _ := fakeCluster(t)
	s, store := load(t, smallSweep)
	t.Setenv("ROOM", "0")
	on.Detach = true
	_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	require.ErrorIs(t, err, slurm.ErrFull, "no task is on the cluster, so none goes on there")

	on.Detach, on.Waiting = false, func(string) { t.Setenv("ROOM", "1") }
	_, err = s.FillOnSlurm(t.Context(), store, on, Options{})
	require.NoError(t, err)
	assert.Equal(t, runLocally(t, smallSweep), untimed(t, store))
}
