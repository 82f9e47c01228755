package cgramap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cgramap/frontend/ir/cdecl"
	"cgramap/internal/backend/hostc"
	"cgramap/internal/driver"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// ErrMismatch marks the error of a simulation whose results are not the CPU run's.
var ErrMismatch = errors.New("the simulated array differs from the CPU run")

// Program is a kernel mapped onto a machine: a configuration for each region, and a host program that launches them.
type Program struct {
	compiled                         *driver.Program
	kernel                           *Kernel
	origin                           *Kernel // what Map was given: kernel may have more order edges
	machine                          *Machine
	inputs                           Inputs
	blocks                           []Loop // as compiled has them; a straight block has no bound, and its II is its length
	hostLoops, unpipelined, hostCode []HostLoop
	tiling                           *Tiling
	unrolled                         []string
	declared                         *cdecl.Interface // only of one that was read from a file
	listing                          string           // for its reports, with Options.Explain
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
	if p.compiled.IsUnguarded {
		r.Warnings = append(r.Warnings, "an earlier version of cgramap compiled this program, and read some C otherwise than gcc does, which verification cannot show; map the kernel again")
	}
	if p.machine.Scratchpad != nil && p.compiled.Host != nil { // whose cycles are meant to be a driver's
		r.Warnings = append(r.Warnings, hostc.Doubts(p.compiled.Host.Program())...)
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

// Anatomy is how a loop or a straight block came to lie on the array. What it points to is the program's own, so do not change that.
type Anatomy struct {
	Name      string
	Source    string // the file whose lines the nodes name, or "" if it is not at hand
	Stages    []GraphStage
	Mapping   *mapper.Mapping
	Variables []opgraph.Variable // those that the mapping's Reads and Writes number
	Parts     []Part             // only a straight block that is longer than a region has several
}

// Part is the cycles of a mapping, from First on, that one of a Report's Blocks holds.
type Part struct {
	Block int `json:"block"`
	First int `json:"first"`
}

// Explain returns what Options.Explain adds to a report.
func (a *Anatomy) Explain() mapper.Explanation {
	e := a.Mapping.Explain(a.Source)
	e.Homes = a.Mapping.Homes(a.Variables)
	return e
}

// GraphStage is a block's graph after a graph pass or, first of all, after [Lowering]. A DOT graph is then as it was read.
type GraphStage struct {
	Pass  string
	Graph *opgraph.Graph
}

// Anatomy returns that of each loop, in the order of a Report's. A program that was read from a file has none.
func (p *Program) Anatomy() ([]Anatomy, error) {
	blocks, err := p.BlockAnatomy()
	return slices.DeleteFunc(blocks, func(a Anatomy) bool { return a.Mapping.IsStraight }), err
}

// BlockAnatomy is Anatomy with the straight blocks among the loops.
func (p *Program) BlockAnatomy() (blocks []Anatomy, _ error) {
	stages, err := p.compiled.GraphStages()
	if err != nil {
		return nil, err
	}
	wholeOf := map[*mapper.Mapping]int{}
	for i := range p.compiled.Blocks {
		b := &p.compiled.Blocks[i]
		if b.Part.First == 0 {
			wholeOf[b.Mapping], blocks = len(blocks), append(blocks, p.anatomyOf(b, stages))
		}
		whole := &blocks[wholeOf[b.Mapping]]
		whole.Parts = append(whole.Parts, Part{i, b.Part.First})
	}
	return blocks, nil
}

func (p *Program) anatomyOf(b *driver.Block, stages []driver.Stage) Anatomy {
	a := Anatomy{Name: b.Name, Source: p.origin.textOf(b), Mapping: b.Mapping, Variables: mapper.VariablesOn(p.compiled.Target.Machine(), b.Variables)}
	for _, stage := range stages {
		a.Stages = append(a.Stages, GraphStage{stage.Pass, b.GraphIn(stage)})
	}
	return a
}
