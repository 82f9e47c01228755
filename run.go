package cgramap

import (
	"cmp"
	"context"
	"errors"

	"cgramap/frontend/native"
	"cgramap/internal/driver"
)

// DefaultTrips is the number of iterations that a graph runs, unless Inputs says otherwise.
const DefaultTrips = driver.DefaultTrips

// Inputs says what a kernel runs on.
type Inputs struct {
	Data  []string // JSON files and, for a C kernel, NumPy files as NAME=FILE, which override those
	JSON  string   // the text of one more JSON file, which follows those of Data
	Args  []string // NAME=VALUE, for a C kernel's scalars; these override all else
	Seed  uint64   // of the values that are not given; the command's default is 1
	Trips int      // of a graph; 0 is DefaultTrips
	// MaxSteps bounds a C kernel's CPU run, so that one that never ends is stopped; 0 is frontend.DefaultMaxSteps.
	MaxSteps int64
}

// Files returns the paths of the data files.
func (in Inputs) Files() []string { return driver.Inputs(in).Files() }

// Run is a kernel's inputs, with the results that the CPU gives. Nothing changes it, so many programs may be verified against one.
type Run struct {
	Warnings []string // reasons to doubt that an equal result means much
	// GeneratedGlobals names a C kernel's globals whose values came from the seed.
	GeneratedGlobals []string

	kernel *Kernel
	inputs Inputs
	onCPU  *driver.Run
}

// Run runs the kernel on the CPU, as it was written.
func (k *Kernel) Run(ctx context.Context, in Inputs) (*Run, error) {
	run, err := k.source.Run(ctx, driver.Inputs(in))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &Run{run.Warnings, run.GeneratedGlobals, k, in, run}, nil
}

// check refuses a Run that Kernel.Run did not make.
func (r *Run) check() error {
	if r == nil || r.kernel == nil {
		return errors.New("the Run is nil or empty; Kernel.Run gives one")
	}
	return nil
}

// Data returns the kernel's final values as JSON.
func (r *Run) Data() []byte { return r.onCPU.Results().JSON() }

// CompareWithGCC builds a C kernel's own files with gcc, runs that on the run's inputs, and compares every result.
// tolerance is for floats. Without one they must be equal, unless the kernel calls a function that libraries round differently.
// The verdict tells of a missing gcc and of a graph too.
func (r *Run) CompareWithGCC(ctx context.Context, tolerance *float64) (native.Verdict, error) {
	if err := r.check(); err != nil {
		return native.Verdict{}, err
	}
	return r.onCPU.CompareWithGCC(ctx, tolerance)
}
