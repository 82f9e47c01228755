package cgramap

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cgramap/internal/driver"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// ErrMismatch marks the error of a simulation whose results are not the CPU run's.
var ErrMismatch = errors.New("the simulated array differs from the CPU run")

// Program is a kernel mapped onto a machine: a configuration for each loop, and a host program that launches them.
type Program struct {
	compiled                         *driver.Program
	kernel                           *Kernel
	origin                           *Kernel // what Map was given: kernel may have more order edges
	machine                          *Machine
	inputs                           Inputs
	blocks                           []Loop // as compiled has them; a straight block has no bound, and its II is its length
	hostLoops, unpipelined, hostCode []HostLoop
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
	return p.verify(run, func() (*driver.Outcome, error) { return p.compiled.Simulate(ctx, run.onCPU, joined(watchers)) })
}

func (p *Program) verify(run *Run, simulate func() (*driver.Outcome, error)) (*Report, error) {
	start := time.Now()
	if err := run.check(); err != nil {
		return nil, err
	}
	if run.kernel != p.kernel && run.kernel != p.origin {
		return nil, errors.New("the run is one of another Kernel than the program's")
	}
	outcome, err := simulate()
	if err != nil {
		return nil, err
	}
	r, mapTime := p.newReport(run, outcome), p.compiled.MapTime
	r.Seconds = Seconds{Total: (mapTime + time.Since(start)).Seconds(), Map: mapTime.Seconds()}
	if !r.Verified {
		return r, fmt.Errorf("%w: %s", ErrMismatch, r.Mismatch)
	}
	if len(r.Blocks) == 0 {
		r.Warnings = append(r.Warnings, "no loop of this kernel is on the array, so only the host program was verified")
	}
	for i, loop := range r.Loops {
		if loop.Iterations == 0 && !p.compiled.Blocks[loop.Block].IsVerified {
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

// Anatomy is how one loop came to lie on the array. Its parts are the program's own, so do not change them.
type Anatomy struct {
	Name    string
	Source  string // the file whose lines the nodes name, or "" if it is not at hand
	Stages  []GraphStage
	Mapping *mapper.Mapping
}

// GraphStage is a loop's graph after a graph pass or, first of all, after [Lowering]. A DOT graph is then as it was read.
type GraphStage struct {
	Pass  string
	Graph *opgraph.Graph
}

// Anatomy returns that of each loop, in the order of a Report's. A program that was read from a file has none.
func (p *Program) Anatomy() ([]Anatomy, error) {
	stages, err := p.compiled.GraphStages()
	if err != nil {
		return nil, err
	}
	var loops []Anatomy
	for i := range p.compiled.Blocks {
		if b := &p.compiled.Blocks[i]; b.IsLoop {
			loop := Anatomy{Name: b.Name, Source: p.origin.textOf(b), Mapping: b.Mapping}
			for _, stage := range stages {
				loop.Stages = append(loop.Stages, GraphStage{stage.Pass, b.GraphIn(stage)})
			}
			loops = append(loops, loop)
		}
	}
	return loops, nil
}
