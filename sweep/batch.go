// This file is one task on a cluster: the file that says what to do, doing it, and the file of its results.

package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"cgramap/internal/files/outfile"
)

// batch is what one task does. Only the binary that wrote it can give its points their keys, so its format has no version.
type batch struct {
	Sweep     string // its file, from the folder in which the task starts
	Positions []int
}

// stored is an entry in a task's file of results.
type stored struct {
	Key    string
	Result Result
}

const resultsSuffix = ".results"

func batchFile(path string, s *Sweep, tasks []task) outfile.File {
	b := batch{Sweep: s.File}
	for _, t := range tasks {
		b.Positions = append(b.Positions, t.position)
	}
	return jsonFile(path, b)
}

func jsonFile[T any](path string, value T) outfile.File {
	return outfile.File{Path: path, Write: func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }}
}

// RunBatch is one task on a cluster. It works out its points' keys afresh, so files that have changed since
// it was submitted cannot put a result under the wrong key. If ctx ends, it hands in the points that are done.
func RunBatch(ctx context.Context, path string) error {
	var b batch
	text, err := os.ReadFile(path)
	err = cmp.Or(err, json.Unmarshal(text, &b))
	if err != nil {
		return err
	}
	s, err := readSweep(b.Sweep)
	if err != nil {
		return err
	}
	k, tasks := s.newKeyer(), []task{}
	for _, position := range b.Positions {
		if position < 0 || position >= s.Points() {
			return fmt.Errorf("%s has changed since this task was submitted", b.Sweep)
		}
		_, _, t, err := k.task(ctx, position)
		if err != nil {
			return err
		}
		tasks = append(tasks, t)
	}
	var results []stored
	_, err = s.runTasks(ctx, tasks, Options{Threads: 1}, func(key string, r Result) error {
		results = append(results, stored{key, r})
		return nil
	})
	return errors.Join(err, new(outfile.Set).Write(jsonFile(path+resultsSuffix, results)))
}
