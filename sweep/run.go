// This file runs a sweep on this computer. Each point gets a key from all that its result depends on, and only the keys
// that the store lacks are run, each once.

package sweep

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"cgramap"
)

// Options adjusts a run. The zero value uses every core.
type Options struct {
	Threads int
	GCC     bool // a suite also compares each C case with what gcc builds from the same files
	// Progress, unless nil, learns how many of the points that had no stored result are done. It gets one call at a time.
	Progress func(done, total int)
}

func (o Options) threads() int { return cmp.Or(o.Threads, runtime.GOMAXPROCS(0)) }

func (o Options) report(done, total int) {
	if o.Progress != nil {
		o.Progress(done, total)
	}
}

// task is a point that has no result yet. Once all tasks of a kernel are gone, so is the kernel.
type task struct {
	position int
	key      string
	input    *input
	machine  string // its file, as the key has it
}

// keyer gives points their keys. It holds one kernel at a time, since they come in order.
type keyer struct {
	*Sweep
	loader   *loader
	kernel   string
	machines map[string]string // their files, by name
}

func (s *Sweep) newKeyer() *keyer { return &keyer{Sweep: s, machines: map[string]string{}} }

func (k *keyer) task(ctx context.Context, position int) (Row, job, task, error) {
	row, j, err := k.point(position)
	if err != nil {
		return row, j, task{}, err
	}
	if k.loader == nil || j.Kernel != k.kernel {
		k.loader, k.kernel = newLoader(k.inputs), j.Kernel
	}
	if _, known := k.machines[j.Arch]; !known {
		m, err := cgramap.LoadMachine(j.Arch)
		if err != nil {
			return row, j, task{}, err
		}
		k.machines[j.Arch] = m.TOML()
	}
	in := k.loader.input(ctx, j)
	return row, j, task{position, keyOf(j, in, k.machines[j.Arch]), in, k.machines[j.Arch]}, nil
}

// enter makes this the store's last sweep, and returns what is left to do. An error may have had a passing cause, so it is tried again.
func (s *Sweep) enter(ctx context.Context, store *Store) (tasks []task, err error) {
	var keys []string
	for _, a := range s.axes {
		keys = append(keys, a.key)
	}
	p, err := store.plan(keys)
	if p.Tx != nil {
		defer func() { _ = p.Rollback() }() // which does nothing after Commit
	}
	if err != nil {
		return nil, store.explain(err)
	}
	k, queued := s.newKeyer(), map[string]bool{}
	for position := range s.Points() {
		row, j, t, err := k.task(ctx, position)
		err = cmp.Or(err, context.Cause(ctx))
		if err != nil {
			return nil, err
		}
		stored, err := p.add(row, j, t.key)
		if err != nil {
			return nil, store.explain(err)
		}
		if (stored == "" || stored == Error) && !queued[t.key] {
			tasks, queued[t.key] = append(tasks, t), true
		}
	}
	for name, text := range k.machines {
		_, failed := p.Exec("INSERT INTO machines VALUES (?, ?)", name, text)
		err = errors.Join(err, failed)
	}
	if err == nil {
		err = p.Commit()
	}
	return tasks, store.explain(err)
}

// Run maps and verifies each point that the SQLite file results lacks, and returns all points.
// It makes that file if need be. If ctx ends it returns that cause, and the file has the points that were done.
func (s *Sweep) Run(ctx context.Context, results string, o Options) (_ *Table, err error) {
	store, err := OpenStore(results)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if _, err := s.Fill(ctx, store, o); err != nil {
		return nil, err
	}
	return store.Table()
}

// Fill maps and verifies each point that has no stored result, and returns how many those were.
// If ctx ends it returns that cause, and has stored the points that were done.
func (s *Sweep) Fill(ctx context.Context, store *Store, o Options) (ran int, err error) {
	tasks, err := s.enter(ctx, store)
	if err != nil {
		return 0, err
	}
	return s.runTasks(ctx, tasks, o, store.put)
}

func (s *Sweep) runTasks(ctx context.Context, tasks []task, o Options, put func(key string, r Result) error) (done int, err error) {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(o.threads())
	var storing sync.Mutex
	o.report(0, len(tasks))
	for i := 0; i < len(tasks) && working.Err() == nil; i++ {
		t := tasks[i]
		tasks[i].input = nil
		group.Go(func() error {
			_, j, _ := s.point(t.position) // it has been read before
			j.machine = t.machine
			result, _ := j.evaluate(working, t.input)
			if working.Err() != nil { // the search may have been cut short
				return nil
			}
			storing.Lock()
			defer storing.Unlock()
			done++
			o.report(done, len(tasks))
			return put(t.key, result)
		})
	}
	err = group.Wait()
	return done, cmp.Or(err, context.Cause(ctx))
}
