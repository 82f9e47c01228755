// This file is the pipeline: IR passes, lowering, then graph passes. One list of names chooses both kinds.

package cgramap

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

// Lowering is the name of the [Stage] between the IR passes and the graph passes.
const Lowering = "lower"

// PassOptions adjusts the passes that a list names. The list has commas between its names; default stands for
// the default passes of both kinds. A kind that it does not mention runs its defaults, but none turns off the graph passes.
type PassOptions struct {
	UserPasses []frontend.Pass // more IR passes for the list to name
	OnlyNamed  bool            // a list that mentions no IR pass runs none
	StackDepth int             // the frames of a recursive function's stack; 0 is frontend.DefaultStackDepth
	FastMath   bool            // floating-point operations may be regrouped
}

// Stage is a kernel after one step of the pipeline.
type Stage struct {
	Pass   string
	Number int              // of the step, from 1, since a pass may run several times
	IR     *frontend.Kernel // nil from lowering on
	Host   *frontend.Host   // from lowering on, for a C kernel
	Graphs []*opgraph.Graph // from lowering on
}

type pipeline struct {
	PassOptions
	ir      []frontend.Pass
	graph   []graphpasses.Pass
	namedIR string            // an IR pass that the list names itself, if any
	visit   func(Stage) error // may be nil
	visited int
}

func parsePipeline(list string, o PassOptions) (*pipeline, error) {
	if o.StackDepth < 0 {
		return nil, fmt.Errorf("a stack cannot be %d frames deep", o.StackDepth)
	}
	irPasses := slices.Concat(frontend.Passes(), o.UserPasses)
	graphNames := []string{"default", "none"}
	for _, pass := range graphpasses.Table() {
		graphNames = append(graphNames, pass.Name)
	}
	known := slices.Clone(graphNames)
	for _, pass := range irPasses {
		if pass.Name == "" || pass.Name == Lowering || strings.ContainsFunc(pass.Name, separatesPasses) || slices.ContainsFunc(known, sameName(pass.Name)) {
			return nil, fmt.Errorf("a pass needs a name of its own, without commas or spaces, and %q is not one", pass.Name)
		}
		known = append(known, pass.Name)
	}
	p, names := &pipeline{PassOptions: o}, strings.FieldsFunc(list, separatesPasses)
	var graphList []string
	for _, name := range names {
		switch i := slices.IndexFunc(known, sameName(name)); {
		case i < 0:
			return nil, diag.Errorf(diag.Pos{}, "unknown pass %q", name).WithHint("%s", diag.Suggest(name, known))
		case i >= len(graphNames):
			p.ir, p.namedIR = append(p.ir, irPasses[i-len(graphNames)]), name
		case known[i] == "default":
			p.ir, graphList = append(p.ir, frontend.DefaultPasses()...), append(graphList, name)
		default:
			graphList = append(graphList, name)
		}
	}
	if len(p.ir) == 0 && (!o.OnlyNamed || len(names) == 0) {
		p.ir = frontend.DefaultPasses()
	}
	if len(graphList) == 0 {
		graphList = []string{"default"}
	}
	for _, name := range graphList {
		if name = strings.ToLower(name); name == "default" {
			p.graph = append(p.graph, graphpasses.Default()...)
		} else if name != "none" {
			p.graph = append(p.graph, graphpasses.Named(name)...)
		}
	}
	return p, nil
}

func separatesPasses(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

func (p *pipeline) reach(stage Stage) error {
	if p.visit == nil {
		return nil
	}
	p.visited++
	stage.Number = p.visited
	return p.visit(stage)
}

func (o PassOptions) forIR() frontend.TransformOptions {
	return frontend.TransformOptions{StackDepth: o.StackDepth, FastMath: o.FastMath}
}

func (p *pipeline) runIRPasses(k *frontend.Kernel) (*frontend.Kernel, error) {
	options := p.forIR()
	if p.visit != nil {
		options.After = func(pass frontend.Pass, result *frontend.Kernel) error {
			return p.reach(Stage{Pass: pass.Name, IR: result})
		}
	}
	return k.Transform(p.ir, options)
}

// runGraphPasses rewrites the loops in place. A stage holds every loop after one pass, so that the whole kernel can run.
func (p *pipeline) runGraphPasses(lowered *lowering) error {
	stages := make([][]*opgraph.Graph, len(p.graph))
	for _, g := range lowered.loops {
		done := 0
		err := graphpasses.Run(g, p.graph, func(_ graphpasses.Pass, g *opgraph.Graph) error {
			if p.visit != nil {
				stages[done] = append(stages[done], g.Clone())
			}
			done++
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", g.Name, err)
		}
	}
	for i, pass := range p.graph {
		if err := p.reach(Stage{Pass: pass.Name, Host: lowered.host, Graphs: stages[i]}); err != nil {
			return err
		}
	}
	return nil
}

// Transform returns a C kernel after the IR passes of a list.
func (k *Kernel) Transform(passes string, o PassOptions) (*frontend.Kernel, error) {
	p, err := parsePipeline(passes, o)
	if err != nil {
		return nil, err
	}
	kernel, err := k.ir()
	if err != nil {
		return nil, err
	}
	return p.runIRPasses(kernel)
}

// Graphs returns the graph of each innermost loop after the passes of a list, and the loops that cannot be made into one.
func (k *Kernel) Graphs(passes string, o PassOptions) ([]*opgraph.Graph, []HostLoop, error) {
	p, err := parsePipeline(passes, o)
	if err != nil {
		return nil, nil, err
	}
	lowered, err := k.source.lower(p, nil)
	if err != nil {
		return nil, nil, err
	}
	return lowered.loops, lowered.hostLoops, nil
}

// StagesAfter returns the kernel as each run of one pass of a list leaves it. The pass may also be [Lowering].
func (k *Kernel) StagesAfter(pass, passes string, o PassOptions) ([]Stage, error) {
	p, err := parsePipeline(passes, o)
	if err != nil {
		return nil, err
	}
	var stages []Stage
	var names []string
	p.visit = func(stage Stage) error {
		if !slices.Contains(names, stage.Pass) {
			names = append(names, stage.Pass)
		}
		if strings.EqualFold(stage.Pass, pass) {
			stages = append(stages, stage)
		}
		return nil
	}
	source, isC := k.source.(*cSource)
	if isC && slices.ContainsFunc(p.ir, func(p frontend.Pass) bool { return strings.EqualFold(p.Name, pass) }) {
		_, err = p.runIRPasses(source.kernel) // a module cannot be lowered
	} else {
		_, err = k.source.lower(p, nil)
	}
	if err == nil && len(stages) == 0 {
		err = diag.Errorf(diag.Pos{}, "no pass named %q runs", pass).WithHint("%s", diag.Suggest(pass, names))
	}
	return stages, err
}
