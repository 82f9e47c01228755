// Package slurm submits, watches and cancels job arrays through Slurm's own commands. Jobs are known by their name.
//
// This package may change in any release.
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

	"cgramap/internal/diag"
)

// Request is what each task asks for. What is empty is left to the cluster's defaults.
type Request struct {
	Partition, Account string
	Time               string // as sbatch takes it
}

// Submit starts an array of tasks of one core, each of which runs a line of sh with its own SLURM_ARRAY_TASK_ID, from 0.
// Slurm keeps none of their output, since sbatch would expand % and \ in a log's path.
// If the cluster has no room for the array, the error is ErrFull at once.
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

// ErrFull is for an array that would take the cluster to MaxJobCount. A smaller one may fit, or the same one later.
var ErrFull = errors.New("the cluster holds as many jobs as its MaxJobCount allows, and a job counts until MinJobAge after its end, 300 s by default")

// ErrUserLimit marks the refusal of an array that would give the user or the account more jobs than it may have.
var ErrUserLimit = errors.New("too many jobs of one user")

// failure is what one of Slurm's programs printed before it failed.
type failure struct{ program, output string }

func (f failure) Error() string { return f.program + " failed: " + f.output }

// Is goes by Slurm's name for the limit, since its exit code is the same for every failure.
func (f failure) Is(target error) bool {
	return target == ErrUserLimit && strings.Contains(f.output, "MaxSubmitJob")
}

// retryNotice is what sbatch prints on a full cluster, before it tries again for two minutes in silence.
const retryNotice = "sleeping and retrying"

// complaints collects a command's standard error, and ends the command at a retryNotice.
type complaints struct {
	text []byte
	stop context.CancelCauseFunc
}

func (c *complaints) Write(more []byte) (int, error) {
	c.text = append(c.text, more...)
	if bytes.Contains(c.text, []byte(retryNotice)) {
		c.stop(ErrFull)
	}
	return len(more), nil
}

// ErrNeverStarts is for tasks that Slurm has accepted, and would leave pending for ever.
var ErrNeverStarts = errors.New("the tasks ask for more time than their partition allows, so they will never start")

// queueLine leaves out the heading that squeue prints for a named cluster.
var queueLine = regexp.MustCompile(`(?m)^\d+ (\w+) (.*)$`)

// inTurn has the reasons of a job that merely waits behind others.
var inTurn = []string{"None", "Priority", "Resources"}

// Queue is the state of the tasks of one name.
type Queue struct {
	Busy     bool   // some task may still run
	Obstacle string // why none of them runs, unless they merely wait their turn
}

// QueueOf looks up the tasks of a name.
func QueueOf(ctx context.Context, name string) (Queue, error) {
	lines, err := call(ctx, "squeue", "--noheader", "--all", "--name", name, "--states", "PENDING,CONFIGURING,RUNNING,SUSPENDED,COMPLETING", "--format", "%F %T %r")
	var q Queue
	moving := false
	for _, job := range queueLine.FindAllStringSubmatch(lines, -1) {
		q.Busy = true
		switch state, reason := job[1], job[2]; {
		case reason == "PartitionTimeLimit":
			return q, ErrNeverStarts
		case state != "PENDING":
			moving = true
		case reason == "PartitionDown" || reason == "PartitionInactive":
			q.Obstacle = "the tasks' partition is down"
		case !slices.Contains(inTurn, reason):
			q.Obstacle = cmp.Or(q.Obstacle, fmt.Sprintf("Slurm holds the tasks back, for the reason %q", reason))
		}
	}
	if moving {
		q.Obstacle = ""
	}
	return q, err
}

// Cancel ends the tasks of this name.
func Cancel(ctx context.Context, name string) error {
	_, err := call(ctx, "scancel", "--name", name)
	return err
}

var arraySizeLine = regexp.MustCompile(`(?m)(^MaxArraySize|^MaxJobCount|\bmax_array_tasks)\s*=\s*(\d+)`)

// LargestArray is the most tasks that MaxArraySize, which is one more than the largest index,
// max_array_tasks, and MaxJobCount, against which each task counts, allow.
func LargestArray(ctx context.Context) (largest int, err error) {
	config, err := call(ctx, "scontrol", "show", "config")
	for i, match := range arraySizeLine.FindAllStringSubmatch(config, -1) {
		size, _ := strconv.Atoi(match[2])
		if match[1] == "MaxJobCount" {
			size-- // the controller refuses the job that would reach it
		}
		if i == 0 || size < largest {
			largest = size
		}
	}
	if err == nil && largest < 1 {
		err = errors.New("this cluster allows no job arrays")
	}
	return largest, err
}

func call(ctx context.Context, program string, args ...string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	command, stderr := exec.CommandContext(ctx, program, args...), &complaints{stop: stop}
	command.Env, command.Stderr = environment(), stderr
	output, err := command.Output()
	if command.ProcessState != nil && command.ProcessState.Success() && errors.Is(context.Cause(ctx), ErrFull) {
		return string(output), nil // its next try came first
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = failure{program, cmp.Or(string(bytes.TrimSpace(stderr.text)), exit.String())}
	} else if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%s is not on PATH\n  hint: run this on a cluster's login node, or leave out %s", program, diag.OnSlurm)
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
