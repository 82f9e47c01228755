package cgramap

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"time"

	"cgramap/arch"
	"cgramap/internal/backend/ring"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// ErrNoMapping marks the error of a loop that the machine cannot run, or for which the search found nothing.
var ErrNoMapping = mapper.ErrNoMapping

// Options adjusts Map. The zero value gives the defaults.
type Options struct {
	PassOptions
	Passes    string // a list as PassOptions describes it; "none" maps the graphs as they stand
	Seed      uint64 // of the search; the command's default is 1
	II        int    // the only II to try; 0 searches for the least
	Threads   int    // the most to use; 0 is one for each core
	Effort    int    // from 1 up, trading time for II; 0 is the default
	AllowHost bool   // a loop that the array cannot run stays on the host
	Auto      bool   // loops are transformed for the fewest cycles on the run's data
	Explain   bool   // each loop's report gets an Explanation
	// Algorithm, unless nil, places the loops in place of the annealer. So does the JSON file that Mapping names.
	Algorithm mapper.Algorithm
	Mapping   string
	Exact     mapper.Exact // by default, no solver runs
	Solution  string       // a file that a solver wrote for the model that WriteModel gives
	Pins      []mapper.Pin
	// Loop keeps II, Algorithm, Mapping, Exact, Solution and Pins to the loop of that name or line.
	// The last two need it where there are several loops.
	Loop string
	// Progress, unless nil, learns the state of the search. Any goroutine may call it.
	Progress func(Progress)
}

// Progress is the state of one loop's search.
type Progress struct {
	Loop string
	mapper.Progress
}

// withGrace returns a context that outlasts ctx by a second, or lasts that long if ctx is done already.
// In that time the loops that are left may find a first mapping, or --auto may finish a simulation.
func withGrace(ctx context.Context) (late context.Context, release func()) {
	late, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { cancel(context.Cause(ctx)) }) })
	return late, func() { stop(); cancel(nil) }
}

const allowHostHint = "\n  hint: --allow-host runs this loop on the host"

// Map compiles a run's kernel for a machine. The program is not tied to the run's data; only a graph takes
// from it order edges for the accesses that met.
//
// When ctx is done, the search ends with the best mappings so far, if each loop has one.
func Map(ctx context.Context, run *Run, m *Machine, o Options) (*Program, error) {
	if err := errors.Join(run.check(), m.check()); err != nil {
		return nil, err
	}
	passes, err := parsePipeline(o.Passes, o.PassOptions)
	if err != nil {
		return nil, err
	}
	var layouts *mapper.LayoutFile
	if o.Mapping != "" {
		if layouts, err = mapper.ReadLayouts(o.Mapping); err != nil {
			return nil, err
		}
		o.Algorithm = layouts
	}
	if err := errors.Join(o.checkAuto(run), o.readSolution()); err != nil {
		return nil, err
	}
	late, release := withGrace(ctx)
	defer release()

	s := &search{options: o, kernel: run.kernel, machine: m, passes: passes, ctx: ctx, late: late, done: map[searched]outcome{}}
	program, err := s.compile(run, run.source)
	switch {
	case err != nil:
		return nil, err
	case o.Auto:
		return s.improve(run, program)
	}
	if err := layouts.CheckAllUsed(); err != nil {
		return nil, err
	}
	return program, nil
}

type search struct {
	options   Options
	kernel    *Kernel
	machine   *Machine
	passes    *pipeline
	ctx, late context.Context      // late is ctx withGrace
	done      map[searched]outcome // lowering again gives most loops back unchanged
	chosen    string               // the only loop that the options steer, if any
	elapsed   time.Duration
}

type searched struct {
	graph   string
	steered bool // by more than the options that all loops share
}

type outcome struct {
	mapping *mapper.Mapping
	err     error
}

// keyOf is equal for graphs that differ only in their names.
func keyOf(g *opgraph.Graph) string {
	var key bytes.Buffer
	_ = gob.NewEncoder(&key).Encode(opgraph.Graph{Nodes: g.Nodes, Orders: g.Orders}) // a buffer takes all
	return key.String()
}

// compile maps a source that computes what the run's does.
func (s *search) compile(run *Run, from source) (*Program, error) {
	refused := map[string]string{}
	for {
		lowered, err := from.lower(s.passes, refused)
		if err != nil {
			return nil, err
		}
		if len(lowered.hostLoops) > 0 && !s.options.AllowHost {
			first := lowered.hostLoops[0]
			return nil, fmt.Errorf("%s: %w: %s%s", first.Name, ErrNoMapping, first.Reason, allowHostHint)
		}
		before := len(refused)
		loops, err := s.mapLoops(lowered, refused)
		if err != nil {
			return nil, err
		}
		if len(refused) == before {
			return &Program{
				kernel: &Kernel{Name: run.kernel.Name, source: run.source}, origin: run.kernel,
				machine: s.machine, inputs: Inputs{Seed: run.inputs.Seed, Trips: run.inputs.Trips},
				host: lowered.host, regrouped: lowered.regrouped, loops: loops, hostLoops: lowered.hostLoops, mapTime: s.elapsed,
				recipe: &recipe{from, *s.passes, refused},
			}, nil
		}
	}
}

// mapLoops adds to refused, with the reason, each loop that may stay on the host and has to.
func (s *search) mapLoops(lowered *lowering, refused map[string]string) ([]mappedLoop, error) {
	o := &s.options
	chosen, err := o.chooseLoop(lowered.loops, o.Solution != "" || len(o.Pins) > 0)
	if len(refused) == 0 { // the chosen loop itself may since have gone to the host
		if err != nil {
			return nil, err
		}
		if chosen != nil {
			s.chosen = chosen.Name
		}
	}
	var loops []mappedLoop
	for _, g := range lowered.loops {
		loop, err := s.mapLoop(g, o.forLoop(s.passes, lowered, s.chosen == "" || s.chosen == g.Name))
		_, again := refused[g.Name]
		switch {
		case err == nil:
			loops = append(loops, loop)
		case errors.Is(err, mapper.ErrSolution):
			return nil, fmt.Errorf("%s: %w", o.Solution, err)
		case !errors.Is(err, ErrNoMapping) || lowered.host == nil || again:
			return nil, fmt.Errorf("%s: %w", g.Name, err)
		case s.options.AllowHost:
			refused[g.Name] = strings.TrimPrefix(err.Error(), ErrNoMapping.Error()+": ")
		case s.ctx.Err() != nil || len(o.Pins) > 0: // the array may well be able to run it
			return nil, fmt.Errorf("%s: %w", g.Name, err)
		default:
			return nil, fmt.Errorf("%s: %w%s", g.Name, err, allowHostHint)
		}
	}
	return loops, nil
}

func (s *search) mapLoop(g *opgraph.Graph, options mapper.Options) (mappedLoop, error) {
	mapping, err := s.mapGraph(g, options)
	if err != nil {
		return mappedLoop{}, err
	}
	program, err := ring.Encode(mapping)
	if err != nil {
		return mappedLoop{}, err
	}
	loop, mapped := describeMapping(g.Name, mapping), *mapping.Graph
	if mapped.Name = g.Name; s.options.Explain {
		loop.Explanation = new(mapping.Explain(s.kernel.textOf(g.Name)))
	}
	return mappedLoop{Loop: loop, Graph: dotGraph{&mapped}, Program: *program, mapping: mapping}, nil
}

func (s *search) mapGraph(g *opgraph.Graph, options mapper.Options) (*mapper.Mapping, error) {
	key := searched{keyOf(g), options.II > 0 || options.Exact != mapper.Exact{} || options.Pins != nil}
	if options.Algorithm != nil { // which may treat equal loops differently
		key.graph = g.DOT()
	}
	if done, found := s.done[key]; found {
		return done.mapping, done.err
	}
	ctx, hurried := s.ctx, s.ctx.Err() != nil
	if hurried {
		ctx = s.late
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	o, start := s.options, time.Now()
	options.Progress = func(p mapper.Progress) {
		if hurried && p.Best > 0 {
			stop()
		}
		if o.Progress != nil {
			o.Progress(Progress{g.Name, p})
		}
	}
	mapping, err := mapper.Map(ctx, g, s.machine.Machine, options)
	s.elapsed += time.Since(start)
	s.done[key] = outcome{mapping, err}
	return mapping, err
}

func describeMapping(name string, mapping *mapper.Mapping) Loop {
	m, nodes, bound := mapping.Machine, mapping.Graph.Nodes, mapping.Bound()
	loop := Loop{
		Name: name, Ops: len(mapping.Placement), MII: bound.II, Bound: bound.Cause, BoundDetail: bound.Detail,
		II: mapping.II, Optimal: mapping.II == bound.II, Stopped: mapping.Stopped, Exact: mapping.Proof, Placement: []Placement{}, Routes: []Route{},
	}
	for _, p := range mapping.Placement {
		unit, n := &m.Units[p.Unit], &nodes[p.Node]
		loop.Placement = append(loop.Placement, Placement{
			Name: n.Name, Opcode: m.FunctionName(p.Function), Unit: unit.Name, Row: unit.Row, Col: unit.Col, Cycle: p.Cycle, Line: n.Line,
		})
	}
	for _, r := range mapping.Routes {
		route := Route{From: nodes[r.From].Name, To: nodes[r.To].Name, Operand: r.Operand, Path: []Hop{}}
		for _, step := range r.Path {
			if resource := &m.Resources[step.Resource]; resource.Kind == arch.Register {
				route.Path = append(route.Path, Hop{Resource: resource.Name, Row: resource.Row, Col: resource.Col, Cycle: step.Cycle})
			}
		}
		loop.Routes = append(loop.Routes, route)
	}
	return loop
}
