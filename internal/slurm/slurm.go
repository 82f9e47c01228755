// Package slurm submits, watches and cancels job arrays through Slurm's own commands. Jobs are known by their name.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Request is what each task asks for. What is empty is left to the cluster's defaults.
type Request struct {
	Partition, Account string
	Time               string // as sbatch takes it
}

// Submit starts an array of tasks of one core, each of which runs a line of sh with its own SLURM_ARRAY_TASK_ID, from 0.
// Slurm keeps none of their output, since sbatch would expand % and \ in a log's path.
func (r Request) Submit(ctx context.Context, name string, tasks int, line string) error {
	args := []string{"--job-name", name, "--array", fmt.Sprint("0-", tasks-1), "--ntasks", "1", "--output", os.DevNull, "--wrap", line}
	for flag, value := range map[string]string{"--partition": r.Partition, "--account": r.Account, "--time": r.Time} {
		if value != "" {
			args = append(args, flag+"="+value)
		}
	}
	_, err := call(ctx, "sbatch", args...)
	return err
}

// ErrNeverStarts is for tasks that Slurm has accepted, and would leave pending for ever.
var ErrNeverStarts = errors.New("the tasks ask for more time than their partition allows, so they will never start")

// queueLine leaves out the heading that squeue prints for a named cluster.
var queueLine = regexp.MustCompile(`(?m)^\d+ (.*)$`)

// Queued says whether any task of this name may still run.
func Queued(ctx context.Context, name string) (bool, error) {
	queue, err := call(ctx, "squeue", "--noheader", "--all", "--name", name, "--states", "PENDING,CONFIGURING,RUNNING,SUSPENDED,COMPLETING", "--format", "%F %r")
	jobs := queueLine.FindAllStringSubmatch(queue, -1)
	if slices.ContainsFunc(jobs, func(job []string) bool { return job[1] == "PartitionTimeLimit" }) {
		err = ErrNeverStarts
	}
	return len(jobs) > 0, err
}

// Cancel ends the tasks of this name.
func Cancel(ctx context.Context, name string) error {
	_, err := call(ctx, "scancel", "--name", name)
	return err
}

var arraySizeLine = regexp.MustCompile(`(?m)^(?:MaxArraySize|MaxJobCount)\s*=\s*(\d+)|\bmax_array_tasks=(\d+)`)

// LargestArray is the least of MaxArraySize, which is one more than the largest index,
// max_array_tasks, and MaxJobCount, against which each task counts.
func LargestArray(ctx context.Context) (largest int, err error) {
	config, err := call(ctx, "scontrol", "show", "config")
	for i, match := range arraySizeLine.FindAllStringSubmatch(config, -1) {
		if size, _ := strconv.Atoi(match[1] + match[2]); i == 0 || size < largest {
			largest = size
		}
	}
	if err == nil && largest == 0 {
		err = errors.New("this cluster allows no job arrays")
	}
	return largest, err
}

func call(ctx context.Context, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = environment()
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s failed: %s", program, cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.String()))
	} else if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%s is not on PATH\n  hint: run this on a cluster's login node, or leave out --slurm", program)
	}
	return string(output), cmp.Or(context.Cause(ctx), err)
}

// environment lacks the defaults in a user's profile that would hide our tasks from squeue and scancel, or make sbatch wait.
// Other defaults of sbatch, such as SBATCH_QOS, stay.
func environment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") || strings.HasPrefix(v, "SBATCH_WAIT=")
	})
	if cluster := os.Getenv("SBATCH_CLUSTERS"); cluster != "" { // the other commands must look where sbatch submits
		variables = append(variables, "SLURM_CLUSTERS="+cluster)
	}
	return variables
}
