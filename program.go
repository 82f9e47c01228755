package cgramap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/mapper"
)

// ErrMismatch marks the error of a simulation whose results are not the CPU run's.
var ErrMismatch = errors.New("the simulated array differs from the CPU run")

// Program is a kernel mapped onto a machine: a configuration for each loop, and a host program that launches them.
type Program struct {
	kernel    *Kernel
	origin    *Kernel // what Map was given: kernel may have more order edges
	machine   *Machine
	inputs    Inputs
	host      *frontend.Host   // nil for a graph
	regrouped *frontend.Kernel // with FastMath, what the array is compared with
	// isUnguarded marks a host program of version 1, which is only right for arrays that are apart.
	isUnguarded bool
	loops       []mappedLoop
	hostLoops   []HostLoop
	auto        *Auto
	rehearsal   rehearsal
	mapTime     time.Duration
	recipe      *recipe // nil for a saved program
}

type mappedLoop struct {
	Loop
	Graph   dotGraph        `json:"graph"` // as rewritten for the machine
	Program arch.Program    `json:"program"`
	mapping *mapper.Mapping // nil for a saved program
	vouched bool            // --auto has verified it in the program without pragmas
}

// Kernel returns the kernel as it was before any transformation.
func (p *Program) Kernel() *Kernel { return p.kernel }

// Machine returns the machine that the program is for.
func (p *Program) Machine() *Machine { return p.machine }

// Inputs returns the seed and the trips of the run that the program was mapped with.
func (p *Program) Inputs() Inputs { return p.inputs }

// Verify simulates the program on a run's inputs, and compares the results with the run's.
// The run is one of the Kernel that was mapped, or of p.Kernel().
// If the results differ it returns a report and an error that is ErrMismatch. Any watchers see every cycle.
func (p *Program) Verify(ctx context.Context, run *Run, watchers ...Watcher) (*Report, error) {
	return p.verify(ctx, run, nil, watchers...)
}

func (p *Program) verify(ctx context.Context, run *Run, recorder *recorder, watchers ...Watcher) (_ *Report, err error) {
	start := time.Now()
	if err := run.check(); err != nil {
		return nil, err
	}
	if run.kernel != p.kernel && run.kernel != p.origin {
		return nil, errors.New("the run is one of another Kernel than the program's")
	}
	simulated := p.rehearsal.report
	if p.rehearsal.run != run || recorder != nil || len(watchers) > 0 {
		if simulated, err = p.simulate(ctx, run, recorder, watchers); err != nil {
			return nil, err
		}
	}
	r := new(*simulated)
	r.Auto, r.Loops, r.Warnings = p.auto, slices.Clone(r.Loops), slices.Concat(run.Warnings, r.Warnings)
	r.Seconds = Seconds{Total: (p.mapTime + time.Since(start)).Seconds(), Map: p.mapTime.Seconds()}
	if !r.Verified {
		return r, fmt.Errorf("%w: %s", ErrMismatch, r.Mismatch)
	}
	if len(r.Loops) == 0 {
		r.Warnings = append(r.Warnings, "no loop of this kernel is on the array, so only the host program was verified")
	}
	for i, loop := range r.Loops {
		if loop.Iterations == 0 && !p.loops[i].vouched {
			r.Loops[i].Unverified = true
			r.Warnings = append(r.Warnings, fmt.Sprintf("the loop %s never ran, so this data does not verify its mapping", loop.Name))
		}
		if loop.Stopped {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the search for the loop %s was stopped, so II %d is the best mapping so far", loop.Name, loop.II))
		} else if loop.Exact != nil && loop.Exact.Origin == mapper.Unconfirmed {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the solver did not confirm the annealer's mapping of the loop %s; its verdicts say why", loop.Name))
		}
	}
	return r, nil
}

// simulate returns the part of a report that the simulation decides. A difference is no error.
func (p *Program) simulate(ctx context.Context, run *Run, recorder *recorder, watchers []Watcher) (*Report, error) {
	a, err := newArray(p)
	if err != nil {
		return nil, err
	}
	a.watchers, a.recorder = watchers, recorder
	v, err := run.reference.verify(ctx, a)
	if err != nil {
		return nil, err
	}
	r := a.finish(v.host)
	r.Coverage.GeneratedGlobals = append([]string{}, run.GeneratedGlobals...)
	r.Verified, r.Mismatch, r.final, r.Calls, r.Warnings = v.mismatch == "", v.mismatch, v.final, v.calls, v.warnings
	return r, nil
}
