// This file runs a sweep as Slurm job arrays. Tasks never touch the database: each reads a batch from a shared folder
// and writes its results to a file of its own, which the submitting process merges. All state lies in that folder and
// in Slurm's queue, where the jobs carry a name that follows from the folder, so a later process can take over.

package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
	"cgramap/sweep/internal/slurm"
)

// Slurm says how to use a cluster.
type Slurm struct {
	slurm.Request
	Batch  int  // the points of one task; 0 means DefaultBatch
	Detach bool // return once the tasks are submitted
	// Command is how a node starts a program that calls RunBatch on the path which is added as its last argument.
	Command []string
	// Waiting, unless nil, learns each cause that holds the sweep up, once.
	Waiting func(cause string)
}

// DefaultBatch keeps a task at some seconds or more, so that starting it costs little.
const DefaultBatch = 200

// ErrDetached says that tasks are on the cluster. A later run of the same sweep takes them up.
var ErrDetached = errors.New("the tasks go on running on the cluster")

const (
	mostRounds  = 4 // in which a point is submitted
	firstPoll   = 200 * time.Millisecond
	longestPoll = 30 * time.Second
)

type cluster struct {
	Slurm
	store        *Store
	folder, name string
	told         map[string]bool // the causes that Waiting has had
}

func newCluster(store *Store, o Slurm) (*cluster, error) {
	folder, err := filepath.Abs(store.path + ".slurm")
	digest := sha256.Sum256([]byte(folder))
	return &cluster{o, store, folder, fmt.Sprintf("cgramap-%x", digest[:6]), map[string]bool{}}, err
}

// FillOnSlurm is Fill on a cluster, whose nodes must see the same files at the same paths. If ctx ends it returns that cause, and the tasks go on.
func (s *Sweep) FillOnSlurm(ctx context.Context, store *Store, on Slurm, o Options) (ran int, err error) {
	c, err := newCluster(store, on)
	if err != nil {
		return 0, err
	}
	tasks, err := s.enter(ctx, store)
	if err != nil {
		return 0, err
	}
	left, total := map[string]bool{}, len(tasks)
	for _, t := range tasks {
		left[t.key] = true
	}
	merge := func() error {
		defer func() { o.report(total-len(left), total) }()
		return c.merge(func(key string) { delete(left, key) })
	}
	for round := 0; ; round++ {
		if err := c.wait(ctx, merge); err != nil {
			return total - len(left), err
		}
		if len(left) == 0 {
			return total, os.RemoveAll(c.folder)
		}
		if round == mostRounds {
			return total, c.giveUp(left)
		}
		// Later rounds have smaller tasks, in case one point or the time limit ends a whole batch.
		size := max(cmp.Or(c.Batch, DefaultBatch)>>(2*round), 1)
		if round == mostRounds-1 {
			size = 1
		}
		tasks = slices.DeleteFunc(tasks, func(t task) bool { return !left[t.key] })
		if err := c.submit(ctx, s, tasks, size, merge); err != nil {
			return total - len(left), err
		}
	}
}

// wait merges results until no task is left in the queue.
func (c *cluster) wait(ctx context.Context, merge func() error) error {
	for pause := firstPoll; ; pause = sleep(ctx, pause) {
		switch busy, err := c.poll(ctx, merge); {
		case err != nil || !busy:
			return err
		case c.Detach:
			return ErrDetached
		}
	}
}

// poll merges the results that have arrived, and says whether any task may still run.
func (c *cluster) poll(ctx context.Context, merge func() error) (busy bool, err error) {
	queue, err := slurm.QueueOf(ctx, c.name)
	err = cmp.Or(merge(), context.Cause(ctx), err)
	if errors.Is(err, slurm.ErrNeverStarts) {
		return true, fmt.Errorf("%w\n  hint: end them with %s, and give a shorter %s or another %s", err, diag.Cancel, diag.TaskTime, diag.Partition)
	}
	if queue.Obstacle != "" {
		c.tell(queue.Obstacle)
	}
	return queue.Busy, err
}

func (c *cluster) tell(cause string) {
	if c.Waiting != nil && !c.told[cause] {
		c.told[cause] = true
		c.Waiting(cause)
	}
}

// sleep returns the next pause, which is longer, so that a long wait asks little of the controller.
func sleep(ctx context.Context, pause time.Duration) time.Duration {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return min(pause+pause/4, longestPoll)
}

// merge stores and then removes the files of results, so stopping at any moment loses none.
func (c *cluster) merge(done func(key string)) error {
	entries, err := os.ReadDir(c.folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if err != nil || !strings.HasSuffix(entry.Name(), resultsSuffix) {
			continue
		}
		path := filepath.Join(c.folder, entry.Name())
		var results []stored
		if text, unread := os.ReadFile(path); unread != nil || json.Unmarshal(text, &results) != nil {
			continue // its points count as lost
		}
		for i := 0; i < len(results) && err == nil; i++ {
			done(results[i].Key)
			err = c.store.put(results[i].Key, results[i].Result)
		}
		if err == nil {
			err = os.Remove(path)
		}
	}
	return err
}

func (c *cluster) giveUp(left map[string]bool) (err error) {
	reason := fmt.Sprintf("its task on the cluster gave no result in %d tries; the logs are in %s", mostRounds, c.folder)
	for key := range left {
		err = cmp.Or(err, c.store.put(key, Result{Status: Error, Reason: reason}))
	}
	return err
}

// submit queues tasks in batches of a size. A cluster limits the jobs of each user, and refuses an array past that.
// So one that is refused after others tries again once those have ended.
func (c *cluster) submit(ctx context.Context, s *Sweep, tasks []task, size int, merge func() error) error {
	largest, err := slurm.LargestArray(ctx)
	if err != nil {
		return err
	}
	batches := slices.Collect(slices.Chunk(tasks, size))
	for next := 0; next < len(batches); {
		array := batches[next:min(next+largest, len(batches))]
		taken, err := c.submitWhatFits(ctx, s, array, merge)
		if err != nil && next > 0 && !errors.Is(err, ErrDetached) {
			err = c.wait(ctx, merge)
			if err == nil {
				taken, err = c.submitWhatFits(ctx, s, array, merge)
			}
		}
		if err != nil {
			return err
		}
		next += taken
	}
	return nil
}

// submitWhatFits queues the first batches, one at least, and returns their number. On a full cluster it halves the
// array, since other users' jobs may never leave room for all of it, and waits once not even one task fits.
func (c *cluster) submitWhatFits(ctx context.Context, s *Sweep, batches [][]task, merge func() error) (taken int, err error) {
	for pause := firstPoll; ; {
		if err := c.submitArray(ctx, s, batches); !errors.Is(err, slurm.ErrFull) {
			return len(batches), err
		}
		if len(batches) > 1 {
			batches = batches[:len(batches)/2]
			continue
		}
		busy, err := c.poll(ctx, merge)
		switch {
		case err != nil:
			return 0, err
		case c.Detach && !busy:
			return 0, fmt.Errorf("%w\n  hint: run the same command later, or leave out %s to wait for room", slurm.ErrFull, diag.Detach)
		}
		c.tell(slurm.ErrFull.Error())
		if c.Detach {
			return 0, ErrDetached
		}
		pause = sleep(ctx, pause)
	}
}

func (c *cluster) submitArray(ctx context.Context, s *Sweep, batches [][]task) error {
	stem := filepath.Join(c.folder, strconv.FormatInt(time.Now().UnixNano(), 36))
	var files []outfile.File
	for index, tasks := range batches {
		files = append(files, batchFile(fmt.Sprintf("%s-%d", stem, index), s, tasks))
	}
	set := &outfile.Set{}
	if err := set.MakeFolder(c.folder); err != nil {
		return err
	}
	if err := set.Write(files...); err != nil {
		return err
	}
	batch := shellWords(stem) + `-"$SLURM_ARRAY_TASK_ID"`
	err := c.Submit(ctx, c.name, len(batches), fmt.Sprintf("exec %s %s >%[2]s.log 2>&1", shellWords(c.Command...), batch))
	if err == nil {
		return nil
	}
	for _, file := range files {
		_ = os.Remove(file.Path)
	}
	_ = os.Remove(c.folder) // only if it is empty
	if errors.Is(err, slurm.ErrUserLimit) {
		return fmt.Errorf("%w\n  hint: a larger %s makes fewer tasks", err, diag.Batch)
	}
	return err
}

// CancelOnSlurm ends the tasks of a store's sweep, and keeps the results that have arrived.
func CancelOnSlurm(ctx context.Context, store *Store) error {
	c, err := newCluster(store, Slurm{})
	if err == nil {
		err = slurm.Cancel(ctx, c.name)
	}
	if err != nil {
		return err
	}
	return c.wait(ctx, func() error { return c.merge(func(string) {}) })
}
