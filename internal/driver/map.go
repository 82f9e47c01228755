// This file turns a kernel into a Program. A loop that has no mapping may stay on the host: the kernel is then lowered
// again from the result of the IR passes, and the loops that come out unchanged keep their mappings.

package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"cgramap/frontend/lower"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// Options adjusts Map.
type Options struct {
	Passes *Pipeline
	// Search is for the loop that Loop names or, without a name, for all. The other loops get only its seed, threads and effort.
	Search    mapper.Options
	Loop      string
	AllowHost bool
	Auto      bool
	Progress  func(loop string, p mapper.Progress)
}

// Map compiles a run's kernel. When ctx is done, the search ends with the best mappings so far, if each loop has one.
func Map(ctx context.Context, run *Run, t backend.Target, o Options) (*Program, error) {
	if err := o.checkAuto(run); err != nil {
		return nil, err
	}
	late, release := withGrace(ctx)
	defer release()
	s := &search{Options: o, target: t, ctx: ctx, late: late, done: map[searched]mapped{}}
	program, err := s.compile(run.Kernel, run.Kernel)
	if err != nil || !o.Auto {
		return program, err
	}
	return s.improve(run, program)
}

// WriteModel writes the exact model of one loop, in the format that the file's name calls for.
func WriteModel(w io.Writer, name string, run *Run, t backend.Target, o Options) (mapper.ModelSize, error) {
	lowered, err := Lower(run.Kernel, o.Passes)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	g, err := o.chooseLoop(lowered.Graphs)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	size, err := mapper.WriteModel(w, name, g, t.Machine(), o.forLoop(lowered, t, true))
	if errors.Is(err, mapper.ErrNoMapping) {
		err = fmt.Errorf("%s: %w", g.Name, err)
	}
	return size, err
}

// withGrace returns a context that outlasts ctx by a second, or lasts that long if ctx is done already.
// In that time the loops that are left may find a first mapping, or tuning may finish a simulation.
func withGrace(ctx context.Context) (late context.Context, release func()) {
	late, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { cancel(context.Cause(ctx)) }) })
	return late, func() { stop(); cancel(nil) }
}

// search is the state of one call of Map.
type search struct {
	Options
	target    backend.Target
	ctx, late context.Context // late is ctx withGrace
	done      map[searched]mapped
	steered   string // the name of the only loop that gets all of Options.Search, or "" if all do
	elapsed   time.Duration
}

type searched struct {
	graph   opgraph.Key
	steered bool
}

type mapped struct {
	mapping *mapper.Mapping
	err     error
}

const allowHostHint = "\n  hint: " + diag.AllowHost + " runs this loop on the host"

// compile maps from, which computes what the kernel written does.
func (s *search) compile(written, from Kernel) (*Program, error) {
	lowerWith, err := from.prepare(s.Passes)
	if err != nil {
		return nil, err
	}
	refused := map[lower.LoopID]string{}
	for {
		lowered, err := lowerWith(s.Passes, refused)
		if err != nil {
			return nil, err
		}
		if len(lowered.Kept) > 0 && !s.AllowHost {
			return nil, fmt.Errorf("%s: %w: %s%s", lowered.Kept[0].ID, mapper.ErrNoMapping, lowered.Kept[0].Reason, allowHostHint)
		}
		if len(refused) == 0 && (s.Loop != "" || s.Search.Exact.Solution != "" || len(s.Search.Pins) > 0) { // later, that loop may be on the host
			g, err := s.chooseLoop(lowered.Graphs)
			if err != nil {
				return nil, err
			}
			s.steered = g.Name
		}
		loops, err := s.mapLoops(lowered, refused)
		if err != nil {
			return nil, err
		}
		if len(loops) == len(lowered.Graphs) {
			p := &Program{Kernel: written, Target: s.target, Host: lowered.host, Regrouped: lowered.regrouped, Loops: loops, Kept: lowered.Kept, MapTime: s.elapsed}
			p.lowerAgain = func(visit func(Stage) error) error {
				passes := s.Passes.visiting(visit)
				passes.Target = nil
				_, err := lowerWith(passes, refused)
				return err
			}
			return p, nil
		}
	}
}

// mapLoops returns the loops that have mappings. It adds each of the others to refused, with the reason, if it may stay on the host.
func (s *search) mapLoops(lowered *Lowered, refused map[lower.LoopID]string) (loops []Loop, _ error) {
	for i, g := range lowered.Graphs {
		mapping, err := s.mapGraph(g, s.forLoop(lowered, s.target, s.steered == "" || s.steered == g.Name))
		switch {
		case err == nil:
			loop, err := newLoop(g.Name, mapping, s.target)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", g.Name, err)
			}
			loops = append(loops, loop)
		case errors.Is(err, mapper.ErrSolution): // a fault of the solver's file, which the caller names
			return nil, err
		case !errors.Is(err, mapper.ErrNoMapping) || lowered.host == nil:
			return nil, fmt.Errorf("%s: %w", g.Name, err)
		case s.AllowHost:
			if refusal, ok := errors.AsType[*mapper.Refusal](err); ok {
				err = refusal.Reason
			}
			refused[lowered.ids[i]] = err.Error()
		case s.ctx.Err() != nil || len(s.Search.Pins) > 0: // the array may well be able to run it
			return nil, fmt.Errorf("%s: %w", g.Name, err)
		default:
			return nil, fmt.Errorf("%s: %w%s", g.Name, err, allowHostHint)
		}
	}
	return loops, nil
}

// mapGraph maps each graph once. After ctx is done it settles for the first mapping that it finds.
func (s *search) mapGraph(g *opgraph.Graph, o mapper.Options) (*mapper.Mapping, error) {
	key := searched{g.Key(), o.II > 0 || o.Exact != mapper.Exact{} || o.Pins != nil}
	if o.Algorithm != nil { // which may treat equal loops differently
		key.graph += opgraph.Key(g.Name)
	}
	if done, found := s.done[key]; found {
		return done.mapping, done.err
	}
	ctx, hurried, start := s.ctx, s.ctx.Err() != nil, time.Now()
	if hurried {
		ctx = s.late
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	o.Progress = func(p mapper.Progress) {
		if hurried && p.Best > 0 {
			stop()
		}
		if s.Progress != nil {
			s.Progress(g.Name, p)
		}
	}
	mapping, err := mapper.Map(ctx, g, s.target.Machine(), o)
	s.elapsed += time.Since(start)
	s.done[key] = mapped{mapping, err}
	return mapping, err
}

// chooseLoop returns the loop that o.Loop names by its name or line or, if that is empty, the only one.
func (o *Options) chooseLoop(loops []*opgraph.Graph) (*opgraph.Graph, error) {
	var names []string
	for _, g := range loops {
		names = append(names, g.Name)
	}
	matches := slices.DeleteFunc(slices.Clone(loops), func(g *opgraph.Graph) bool {
		return o.Loop != "" && g.Name != o.Loop && !strings.HasSuffix(g.Name, ":"+o.Loop)
	})
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(loops) == 0:
		return nil, errors.New("no loop of this kernel is on the array")
	case len(matches) == 0:
		return nil, diag.Errorf(diag.Pos{}, "there is no loop %q on the array", o.Loop).WithHint("%s takes one of %s", diag.Loop, strings.Join(names, ", "))
	}
	return nil, diag.Errorf(diag.Pos{}, "the kernel has several loops").WithHint("choose with %s: %s", diag.Loop, strings.Join(names, ", "))
}

// forLoop returns the mapper's options for one of l's loops.
func (o *Options) forLoop(l *Lowered, t backend.Target, isSteered bool) mapper.Options {
	search := o.Search
	if !isSteered {
		search = mapper.Options{Seed: search.Seed, Threads: search.Threads, Effort: search.Effort}
	}
	search.Threads = cmp.Or(search.Threads, runtime.GOMAXPROCS(0))
	return o.Passes.legalising(l, t, search)
}
