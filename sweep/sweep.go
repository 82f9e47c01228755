// Package sweep runs many mappings: sweeps over machines, and regression suites.
// docs/sweeps.md and docs/suites.md describe their files and the fields of their results.
package sweep

import (
	"context"
	"errors"

	"cgramap/internal/explore"
)

type (
	// Options has the number of Threads, and a function that learns the Progress. The zero value uses every core.
	Options = explore.Options
	// Table has the varied Keys and the Rows. Its methods give the Designs and their Pareto Front, and write CSV.
	Table = explore.Table
	// Row is one Kernel on one Design: the Values of the varied keys, a Result, and the Command that repeats it.
	Row = explore.Row
	// Result is a Status, with the Figures of a verified point or the Reason of any other, and any Warnings.
	Result = explore.Result
	// Figures has a field for each column of the table, from II to MapSeconds.
	Figures = explore.Figures
	// Design is a value for each key, with its Area, and the geometric means of all kernels' Cycles and Energy.
	// Those are averaged over its Seeds, which gave from CyclesMin to CyclesMax.
	Design = explore.Design
	// Status says how a point ended.
	Status = explore.Status
)

// The statuses.
const (
	Verified   = explore.Verified
	Unmappable = explore.Unmappable
	Timeout    = explore.Timeout
	Mismatch   = explore.Mismatch
	Error      = explore.Error
	Pending    = explore.Pending // the sweep was stopped before it
)

// Sweep is a checked file. It runs each kernel on each design, which is one value for every varied key.
type Sweep struct{ plan *explore.Sweep }

// Load reads and checks a sweep's file.
func Load(path string) (*Sweep, error) {
	plan, err := explore.Load(path)
	if err != nil {
		return nil, err
	}
	return &Sweep{plan}, nil
}

// Points returns the number of mappings that the sweep makes.
func (s *Sweep) Points() int { return s.plan.Points() }

// Run maps and verifies each point that the SQLite file results lacks, and returns all points.
// It makes that file if need be. If ctx ends it returns that cause, and the file has the points that were done.
func (s *Sweep) Run(ctx context.Context, results string, o Options) (_ *Table, err error) {
	store, err := explore.Open(results)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if _, err := s.plan.Run(ctx, store, o); err != nil {
		return nil, err
	}
	return store.Table()
}

// ReadTable returns the points of the last sweep in a file of results, which may be read-only.
// If another program or build ran that sweep, each row has a warning that says so.
func ReadTable(results string) (_ *Table, err error) {
	store, err := explore.OpenToRead(results)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	return store.Table()
}
