// Package driver takes a kernel through every stage: it runs the passes of the one table, has the mapper and a back end
// turn each loop into bits, and runs the result against the CPU run. The root package is its documented face.
//
// This package may change in any release.
package driver

import (
	"context"
	"fmt"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/internal/backend/openedge"
	"cgramap/internal/backend/ring"
	"cgramap/opgraph"
)

// TargetOf returns the back end for a machine's kind of chip.
func TargetOf(m *arch.Machine) backend.Target {
	if m.OpenEdge != nil {
		return openedge.New(m)
	}
	return ring.New(m)
}

// Kernel is a kernel in one of the input languages: a [C] or a [Graph].
type Kernel interface {
	// Run runs it on the CPU, as it was written.
	Run(context.Context, Inputs) (*Run, error)
	// prepare runs the passes that come before lowering.
	prepare(*Pipeline) (lowerer, error)
}

// lowerer runs lowering and the passes after it.
type lowerer func(*Pipeline, frontend.Plan) (*Lowered, error)

// Lowered is a kernel split between the array and the host, after the graph passes.
type Lowered struct {
	frontend.Parts
	host        *frontend.Host   // nil for a graph
	regrouped   *frontend.Kernel // with FastMath, the kernel after the IR passes
	beforeLoops *frontend.Kernel // the kernel as the pass that applies pragmas got it, or nil
}

// Loops returns the graphs of the pipelined loops.
func (l *Lowered) Loops() (graphs []*opgraph.Graph) {
	for _, r := range l.Routines {
		for _, b := range r.Blocks {
			if b.IsLoop {
				graphs = append(graphs, b.Graph)
			}
		}
	}
	return graphs
}

// Lower runs all of a pipeline's passes.
func Lower(k Kernel, p *Pipeline) (*Lowered, error) {
	lowerWith, err := k.prepare(p)
	if err != nil {
		return nil, err
	}
	if p.Target == nil {
		return lowerWith(p, frontend.Plan{})
	}
	return lowerWith(p, newPlan(p.Target, hasRoutines(p.Target)))
}

// newPlan returns the most ambitious plan for a target.
func newPlan(t backend.Target, withRoutines bool) frontend.Plan {
	return frontend.Plan{
		Limits: t.Limits(), HasRoutines: withRoutines, NoGraph: map[lower.LoopID]string{}, Unpipelined: map[lower.LoopID]bool{}, Parts: map[lower.LoopID]int{},
		Refused: map[region.ID]string{}, Spills: map[region.ID]int{}, Compact: map[region.ID]bool{},
	}
}

func hasRoutines(t backend.Target) bool { return t.Machine().Control == arch.ArrayControl }

// Run is a kernel's inputs, with the results that the CPU gives. Nothing changes it.
type Run struct {
	// Kernel is the kernel with what the inputs have shown about it: how its pointers overlap, or which accesses need an order.
	Kernel           Kernel
	Warnings         []string
	GeneratedGlobals []string
	reference
}

// Values is what a run leaves.
type Values interface{ JSON() []byte }

// reference is a CPU run, with which other runs on its inputs are compared.
type reference interface {
	Results() Values
	// compare runs s's program, and notes in s.Outcome what came of it. A difference is no error.
	compare(ctx context.Context, s *simulation) error
	checker(*Pipeline) stageCheck
}

func differs(got, want string) string {
	return fmt.Sprintf("the array has %s, and the CPU %s", got, want)
}
