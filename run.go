package cgramap

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"cgramap/frontend"
	"cgramap/opgraph"
)

// DefaultTrips is the number of iterations that a graph runs, unless Inputs says otherwise.
const DefaultTrips = 64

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

// Run is a kernel's inputs, with the results that the CPU gives. Nothing changes it, so many programs may be verified against one.
type Run struct {
	Warnings []string // reasons to doubt that an equal result means much
	// GeneratedGlobals names a C kernel's globals whose values came from the seed.
	GeneratedGlobals []string

	kernel    *Kernel
	inputs    Inputs
	source    source // the kernel, with what the inputs have shown about it
	reference reference
}

// Run runs the kernel on the CPU, as it was written.
func (k *Kernel) Run(ctx context.Context, in Inputs) (*Run, error) {
	run, err := k.source.run(ctx, in)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	run.kernel, run.inputs = k, in
	return run, nil
}

// check refuses a Run that Kernel.Run did not make.
func (r *Run) check() error {
	if r == nil || r.kernel == nil {
		return errors.New("the Run is nil or empty; Kernel.Run gives one")
	}
	return nil
}

// Data returns the kernel's final values as JSON.
func (r *Run) Data() []byte { return r.reference.JSON() }

// source is a kernel in one of the input languages: C or a graph.
type source interface {
	run(ctx context.Context, in Inputs) (*Run, error)
	// lower leaves on the host the loops that refused names, for the reasons that it gives.
	lower(p *pipeline, refused map[string]string) (*lowering, error)
	saved() savedKernel
}

// lowering is a kernel split between the array and the host.
type lowering struct {
	loops     []*opgraph.Graph
	host      *frontend.Host // nil for a graph
	hostLoops []HostLoop
	regrouped *frontend.Kernel // with FastMath, the kernel after the IR passes
}

// finalValues is what a run leaves.
type finalValues interface{ JSON() []byte }

// reference is a CPU run.
type reference interface {
	finalValues
	// verify runs a's program on the same inputs. A difference is part of the verdict, not an error.
	verify(ctx context.Context, a *array) (verdict, error)
	checker(p *pipeline) stageCheck
}

type verdict struct {
	mismatch string // the first difference, if any
	final    finalValues
	host     hostWork
	calls    Calls
	warnings []string
}

func differs(got, want string) string {
	return fmt.Sprintf("the array has %s, and the CPU %s", got, want)
}
