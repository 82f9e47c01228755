package sweep

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/sweep/internal/slurm"
)

// TestMain lets this binary be a task on the cluster. A task waits for as long as its gate exists.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "task" {
		os.Exit(m.Run())
	}
	for isFile(os.Args[2]) {
		time.Sleep(20 * time.Millisecond)
	}
	if err := RunBatch(context.Background(), os.Args[3]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// gatedCluster never touches a cluster that .ci/slurm has not started.
func gatedCluster(t *testing.T) (on Slurm, open func()) {
	if os.Getenv("CGRAMAP_TEST_SLURM") == "" {
		require.Empty(t, os.Getenv("CI"), "CI must run the tests under .ci/slurm")
		t.Skip("this needs the Slurm that .ci/slurm starts")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	gate := written(t, "gate", "")
	return Slurm{Request: slurm.Request{Partition: "main", Time: "5"}, Batch: 3, Command: []string{self, "task", gate}}, func() { require.NoError(t, os.Remove(gate)) }
}

func queued(t *testing.T, store *Store) []string {
	c, err := newCluster(store, Slurm{})
	require.NoError(t, err)
	output, err := exec.Command("squeue", "--noheader", "--partition", "main", "--array", "--name", c.name, "--format", "%i").Output()
	require.NoError(t, err)
	return strings.Fields(string(output))
}

// This test comes first, since the ended jobs of another would make room at a moment of their own.
func TestAFullClusterAndAPartitionThatIsDownAreWaitedOut(t *testing.T) {
	on, open := gatedCluster(t)
	open()
	scontrol := func(args ...string) { require.NoError(t, exec.Command("scontrol", args...).Run()) }
	scontrol("update", "PartitionName=main", "State=DOWN")
	defer scontrol("update", "PartitionName=main", "State=UP")
	var err error
	for err == nil {
		err = on.Submit(t.Context(), "others", 1, "true")
	}
	require.ErrorIs(t, err, slurm.ErrFull)

	var causes []string
	on.Waiting = func(cause string) {
		causes = append(causes, cause)
		if strings.Contains(cause, "MaxJobCount") {
			require.NoError(t, slurm.Cancel(t.Context(), "others"))
		} else {
			scontrol("update", "PartitionName=main", "State=UP")
		}
	}
	s, store := load(t, "kernels = 'fir'\narch = '4x4'")
	_, err = s.FillOnSlurm(t.Context(), store, on, Options{})
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(causes), 2)
	assert.Equal(t, []string{slurm.ErrFull.Error(), "the tasks' partition is down"}, causes[:2])
	assert.Equal(t, Verified, untimed(t, store).Rows[0].Status)
}

func TestAClusterGivesTheLocalTableThoughATaskIsCancelled(t *testing.T) {
	on, open := gatedCluster(t)
	t.Setenv("SBATCH_WAIT", "1")
	t.Setenv("SQUEUE_PARTITION", "another")
	s, store := load(t, smallSweep)
	on.Detach = true
	for range 2 { // returning submits nothing anew
		_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
		require.ErrorIs(t, err, ErrDetached)
		require.Len(t, queued(t, store), 6, "more tasks than the cluster's largest array")
	}
	require.NoError(t, exec.Command("scancel", queued(t, store)[1]).Run())
	open()

	on.Detach = false
	ran, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	require.NoError(t, err)
	assert.Equal(t, s.Points(), ran)
	assert.Equal(t, runLocally(t, smallSweep), untimed(t, store))
	assert.NoDirExists(t, store.path+".slurm")
}

func TestCancellingEmptiesTheQueue(t *testing.T) {
	on, _ := gatedCluster(t)
	t.Setenv("SCANCEL_STATE", "SUSPENDED")
	s, store := load(t, smallSweep)
	on.Detach = true
	_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	require.ErrorIs(t, err, ErrDetached)
	require.NoError(t, CancelOnSlurm(t.Context(), store))
	assert.Empty(t, queued(t, store))
	assert.Equal(t, Pending, untimed(t, store).Rows[0].Status)
}

func TestATaskThatAlwaysFailsBecomesARow(t *testing.T) {
	on, _ := gatedCluster(t)
	s, store := load(t, "kernels = 'fir'\narch = '4x4'")
	on.Command = []string{"false"}
	_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	require.NoError(t, err)
	assert.Contains(t, untimed(t, store).Rows[0].Reason, "gave no result in 4 tries")
	logs, _ := filepath.Glob(filepath.Join(filepath.Dir(store.path), "*.slurm", "*.log"))
	assert.Len(t, logs, mostRounds)

	on.Partition = "nowhere"
	_, err = s.FillOnSlurm(t.Context(), store, on, Options{})
	assert.ErrorContains(t, err, "sbatch failed")
}

func TestTasksLongerThanTheirPartitionAllowsEndTheWait(t *testing.T) {
	on, _ := gatedCluster(t)
	require.NoError(t, exec.Command("scontrol", "create", "PartitionName=brief", "Nodes=ALL", "MaxTime=1").Run())
	defer func() { assert.NoError(t, exec.Command("scontrol", "delete", "PartitionName=brief").Run()) }()
	s, store := load(t, "kernels = 'fir'\narch = '4x4'")
	on.Partition = "brief"
	_, err := s.FillOnSlurm(t.Context(), store, on, Options{})
	assert.ErrorIs(t, err, slurm.ErrNeverStarts)
	require.NoError(t, CancelOnSlurm(t.Context(), store))
}
