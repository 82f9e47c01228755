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
}

// Stage is a kernel after one step of a pipeline.
type Stage struct {
	Pass   string
	Number int              // of the step, from 1, since a pass may run several times
	IR     *frontend.Kernel // nil from lowering on
	Host   *frontend.Host   // from lowering on, for a C kernel
	Graphs []*opgraph.Graph // from lowering on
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
	options := p.TransformOptions
	if p.visit != nil {
		options.After = func(pass frontend.Pass, result *frontend.Kernel) error {
			return p.reach(Stage{Pass: pass.Name, IR: result})
		}
	}
	return k.Transform(p.ir, options)
}

// rewriteGraphs runs the graph passes in place. Legalisation runs here only for a visitor, and on copies:
// the mapper runs it again itself, as it may try more than one form of a loop.
func (p *Pipeline) rewriteGraphs(l *Lowered) error {
	err := onEachLoop(p, l, p.graph, func(g *opgraph.Graph, after func(passes.Pass, *opgraph.Graph) error) error {
		return passes.Run(g, p.graph, after)
	})
	if err != nil || p.visit == nil || p.Target == nil {
		return err
	}
	return onEachLoop(p, l, mapper.Passes(), func(g *opgraph.Graph, after func(mapper.Pass, *opgraph.Graph) error) error {
		if err := mapper.Legalize(g, p.Target.Machine(), p.legalising(l, p.Target, mapper.Options{}), after); !errors.Is(err, mapper.ErrNoMapping) {
			return err
		}
		return nil // it is for Map to refuse the loop, or to leave it on the host
	})
}

// onEachLoop has run apply a list of passes to one loop after another. A stage holds all loops after one pass, so that the whole kernel can run.
func onEachLoop[P fmt.Stringer](p *Pipeline, l *Lowered, list []P, run func(*opgraph.Graph, func(P, *opgraph.Graph) error) error) error {
	stages := make([][]*opgraph.Graph, len(list))
	for _, g := range l.Graphs {
		done := 0
		err := run(g, func(_ P, result *opgraph.Graph) error {
			if p.visit != nil {
				stages[done] = append(stages[done], result.Clone())
			}
			done++
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", g.Name, err)
		}
	}
	for i, pass := range list {
		if err := p.reach(Stage{Pass: pass.String(), Host: l.host, Graphs: stages[i]}); err != nil {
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
