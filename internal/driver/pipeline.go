// This file runs the chosen passes, level by level. Every step ends in reach, which is where dumps, checks and pages see it.

package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

// Pipeline is the passes that [Parse] chose.
type Pipeline struct {
	PassOptions
	Named []Pass // those that the list gave by their own names

	ir      []frontend.Pass
	graph   []passes.Pass
	visit   func(Stage) error // may be nil
	visited int
	// sparesRefused shows a block that the machine cannot run as it was before legalisation, which keeps only the meaning of the others.
	sparesRefused bool
}

// Stage is a kernel after one step of a pipeline.
type Stage struct {
	Pass   string
	Number int              // of the step, from 1, since a pass may run several times
	IR     *frontend.Kernel // nil from lowering on
	Host   *frontend.Host   // from lowering on, for a C kernel
	// From lowering on, Routines are what the host launches, and Graphs are those of all their blocks.
	Routines []*opgraph.Routine
	Graphs   []*opgraph.Graph
}

// stage returns a copy of l's graphs as they stand.
func (l *Lowered) stage(pass string) Stage {
	s := Stage{Pass: pass, Host: l.host}
	for _, r := range l.Routines {
		s.Routines = append(s.Routines, r.Clone())
		for _, b := range s.Routines[len(s.Routines)-1].Blocks {
			s.Graphs = append(s.Graphs, b.Graph)
		}
	}
	return s
}

// visiting returns a pipeline of the same passes that shows each stage to visit. An error from that ends the run.
func (p *Pipeline) visiting(visit func(Stage) error) *Pipeline {
	other := *p
	other.visit, other.visited = visit, 0
	return &other
}

func (p *Pipeline) reach(stage Stage) error {
	if p.visit == nil {
		return nil
	}
	p.visited++
	stage.Number = p.visited
	return p.visit(stage)
}

// Transform returns a kernel after the IR passes.
func (p *Pipeline) Transform(k *frontend.Kernel) (*frontend.Kernel, error) {
	return p.transform(k, p.ir)
}

func (p *Pipeline) transform(k *frontend.Kernel, list []frontend.Pass) (*frontend.Kernel, error) {
	options := p.TransformOptions
	if p.Target != nil {
		options.Limits = p.Target.Limits()
	}
	if p.visit != nil {
		options.After = func(pass frontend.Pass, result *frontend.Kernel) error {
			return p.reach(Stage{Pass: pass.Name, IR: result})
		}
	}
	return k.Transform(list, options)
}

// rewriteGraphs runs the graph passes on the loops, in place. Legalisation runs here only for a visitor, and on copies:
// the mapper runs it again itself, as it may try more than one form of a loop.
func (p *Pipeline) rewriteGraphs(l *Lowered) error {
	err := onEachBlock(p, l, p.graph, func(r *opgraph.Routine, id opgraph.BlockID, after func(passes.Pass, *opgraph.Graph) error) error {
		if !r.Blocks[id].IsLoop { // which was made clean
			return nil
		}
		return passes.Run(r.Blocks[id].Graph, p.graph, after)
	})
	if err != nil {
		return err
	}
	limits := p.Limits
	if p.Target != nil {
		limits = p.Target.Limits()
	}
	for _, r := range l.Routines {
		passes.PruneRoutine(r.Routine)
		if limits.HasNarrowUnits && l.host != nil {
			passes.NarrowRoutine(r.Routine, r.LiveIns, r.Trips, limits.HasShortWords)
		}
	}
	if p.visit == nil || p.Target == nil {
		return nil
	}
	return onEachBlock(p, l, mapper.Passes(), func(r *opgraph.Routine, id opgraph.BlockID, after func(mapper.Pass, *opgraph.Graph) error) error {
		options := p.legalising(l, p.Target, mapper.Options{}).ForBlock(r, id)
		legalise := func(after func(mapper.Pass, *opgraph.Graph) error) error {
			return mapper.Legalize(r.Blocks[id].Graph, p.Target.Machine(), options, after)
		}
		if p.sparesRefused && errors.Is(legalise(func(mapper.Pass, *opgraph.Graph) error { return nil }), mapper.ErrNoMapping) {
			return nil
		}
		if err := legalise(after); !errors.Is(err, mapper.ErrNoMapping) {
			return err
		}
		return nil // it is for Map to refuse the block, or to leave it on the host
	})
}

// onEachBlock has run apply a list of passes to one block after another. A stage holds all blocks after one pass, so that the whole kernel can run.
func onEachBlock[P fmt.Stringer](p *Pipeline, l *Lowered, list []P, run func(*opgraph.Routine, opgraph.BlockID, func(P, *opgraph.Graph) error) error) error {
	var stages []Stage
	for i := 0; i < len(list) && p.visit != nil; i++ {
		stages = append(stages, l.stage(list[i].String()))
	}
	for number, r := range l.Routines {
		for id := range opgraph.BlockID(len(r.Blocks)) {
			done := 0
			err := run(r.Routine, id, func(_ P, result *opgraph.Graph) error {
				if stages != nil {
					*stages[done].Routines[number].Blocks[id].Graph = *result.Clone()
				}
				done++
				return nil
			})
			if err != nil {
				return fmt.Errorf("%s: %w", r.Blocks[id].Graph.Name, err)
			}
		}
	}
	for _, stage := range stages {
		if err := p.reach(stage); err != nil {
			return err
		}
	}
	return nil
}

// legalising returns o with what decides the legalisation of l's loops. Only the addresses of a kernel given as a graph wrap.
func (p *Pipeline) legalising(l *Lowered, t backend.Target, o mapper.Options) mapper.Options {
	o.AsIs, o.Wraps, o.Skip = len(p.graph) == 0, l.host == nil, t.Unsuited()
	return o
}

// StagesAfter returns the kernel as each run of one pass leaves it, even if a later pass fails.
func (p *Pipeline) StagesAfter(k Kernel, name string) (stages []Stage, err error) {
	var seen []string
	p = p.visiting(func(stage Stage) error {
		if !slices.Contains(seen, stage.Pass) {
			seen = append(seen, stage.Pass)
		}
		if strings.EqualFold(stage.Pass, name) {
			stages = append(stages, stage)
		}
		return nil
	})
	isAt := func(level Level) bool {
		return slices.ContainsFunc(Table(p.UserPasses), func(pass Pass) bool { return pass.Level == level && strings.EqualFold(pass.Name, name) })
	}
	switch {
	case isAt(MachineLevel) && p.Target == nil:
		return nil, diag.Errorf(diag.Pos{}, "the pass %s fits a graph to a machine, and there is none", name).WithHint("give one with %s", diag.PassMachine)
	case isAt(IRLevel): // which a module has too, though it cannot be lowered
		_, err = k.prepare(p)
	default:
		_, err = Lower(k, p)
	}
	if err == nil && len(stages) == 0 {
		err = diag.Errorf(diag.Pos{}, "no pass named %q runs", name).WithHint("%s", diag.Suggest(name, seen))
	}
	return stages, err
}
