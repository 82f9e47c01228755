// This file is the search for a Program: on which part of the machine, and with which options for each loop.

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

	"cgramap/frontend/interp"
	"cgramap/frontend/lower"
	"cgramap/frontend/tiling"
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
	steady    bool // as in mapper.Options
}

// Map compiles a run's kernel. When ctx is done, the search ends with the best mappings so far, if each loop has one.
func Map(ctx context.Context, run *Run, t backend.Target, o Options) (*Program, error) {
	if err := o.checkAuto(run); err != nil {
		return nil, err
	}
	late, release := withGrace(ctx)
	defer release()
	o.Passes = o.Passes.visiting(nil)
	o.Passes.Target, o.Passes.Limits = nil, t.Limits()
	s := &search{Options: o, target: t, ctx: ctx, late: late, prepared: map[Kernel]lowerer{}, done: map[searched]mapped{}, refusals: map[lower.LoopID]error{}}
	start := time.Now()
	var best *Program
	for _, corner := range s.corners(run) {
		s.corner = corner
		program, err := s.compileTiled(run)
		if err == nil && o.Auto {
			program, err = s.improve(run, program)
		}
		if err != nil && corner == 0 && (best == nil || !errors.Is(err, mapper.ErrNoMapping)) {
			return nil, err
		} else if err == nil {
			best = s.better(run, best, program)
			best.takeFailuresOf(program)
		}
		if best != nil && (!o.Auto && best.isAtItsBounds() && cmp.Or(best.rolled, best).isAtItsBounds() || ctx.Err() != nil) {
			break
		}
	}
	best.MapTime = s.elapsed
	if o.Auto {
		best.MapTime, best.Auto.Stopped = time.Since(start), ctx.Err() != nil
	}
	return best, nil
}

// corners returns the sizes of the corners to try before the whole machine, which is 0. A mapping for a corner of a mesh is
// the mapping for a mesh of that size, so a larger mesh is never slower. Its routes are short, too, and found sooner.
func (s *search) corners(run *Run) (sizes []int) {
	m := s.target.Machine()
	if _, isC := run.Kernel.(*C); isC && !s.isSteered() && m.OpenEdge == nil {
		for size := 4; size < max(m.Rows, m.Cols) && (size == 4 || size == 8 && !s.Auto); size *= 2 {
			sizes = append(sizes, size)
		}
	}
	return append(sizes, 0)
}

// isSteered reports whether the user has said how to map some loop.
func (o *Options) isSteered() bool {
	return o.Search.II > 0 || o.Search.Algorithm != nil || o.Search.Exact != mapper.Exact{} || len(o.Search.Pins) > 0
}

// isAtItsBounds reports whether every innermost loop is pipelined at the least II that the whole machine allows.
func (p *Program) isAtItsBounds() bool {
	return p.withoutPipeline()+len(p.Left) == 0 && !slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.IsLoop && b.Part.Cycles > b.Placement.Bound.II })
}

// takeFailuresOf lets a loop that was kept to a corner say why a lower II failed on a larger part of the machine.
func (p *Program) takeFailuresOf(larger *Program) {
	for i := range p.Blocks {
		for _, other := range larger.Blocks {
			if b := &p.Blocks[i]; p != larger && b.IsLoop && b.Name == other.Name && b.Mapping.II == other.Mapping.II {
				b.Mapping = new(*b.Mapping)
				b.Mapping.Tried = other.Mapping.Tried
			}
		}
	}
}

// withoutPipeline counts the innermost loops that are on the host or run as straight blocks.
func (p *Program) withoutPipeline() int { return len(p.Kept) + len(p.Unpipelined) }

// better returns the program that pipelines more loops, or else takes fewer cycles on the run's data. The first may be nil.
func (s *search) better(run *Run, first, second *Program) *Program {
	switch {
	case first == nil || second.withoutPipeline() < first.withoutPipeline():
		return second
	case second.withoutPipeline() > first.withoutPipeline():
		return first
	}
	before, err := first.simulateAndCache(s.ctx, run)
	if err != nil || before.Mismatch != "" { // the caller's own simulation reports any fault
		return first
	}
	if after, err := second.simulateAndCache(s.ctx, run); err == nil && (after.Mismatch != "" || after.Cycles.Total < before.Cycles.Total) {
		return second
	}
	return first
}

// WriteModel writes the exact model of one loop, in the format that the file's name calls for.
func WriteModel(w io.Writer, name string, run *Run, t backend.Target, o Options) (mapper.ModelSize, error) {
	o.Passes = o.Passes.visiting(nil)
	o.Passes.Target = t
	lowered, err := Lower(run.Kernel, o.Passes)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	g, err := o.chooseLoop(lowered.Loops())
	if err != nil {
		return mapper.ModelSize{}, err
	}
	options := o.forLoop(lowered, t, true)
	for _, r := range lowered.Routines {
		if id := slices.IndexFunc(r.Blocks, func(b opgraph.Block) bool { return b.Graph == g }); id >= 0 {
			options = options.ForBlock(r.Routine, opgraph.BlockID(id))
		}
	}
	size, err := mapper.WriteModel(w, name, g, t.Machine(), options)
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
	prepared  map[Kernel]lowerer
	done      map[searched]mapped
	refusals  map[lower.LoopID]error // of whole loops, for the user if cutting them does not help
	steered   string                 // the name of the only loop that gets all of Options.Search, or "" if all do
	corner    int                    // to which the mapper is kept
	separates bool                   // as in frontend.Plan
	tiling    tiling.Choice          // likewise
	untiled   string                 // why tiling is tiling.Never, if it is
	typical   *interp.State          // as in frontend.Plan
	elapsed   time.Duration
}

type searched struct {
	graph    opgraph.Key
	bindings string
	anyOrder bool // of the routine's variables
	corner   int
	steered  bool
}

type mapped struct {
	mapping *mapper.Mapping
	options mapper.Options
	err     error
}

// mapGraph maps each graph once, whichever routine it is in. After ctx is done it settles for the first mapping that it finds.
func (s *search) mapGraph(g *opgraph.Graph, o mapper.Options) (*mapper.Mapping, error) {
	key := searched{g.Key(), o.Bindings(), false, o.Corner, o.II > 0 || o.Exact != mapper.Exact{} || o.Pins != nil}
	if o.Algorithm != nil { // which may treat equal loops differently
		key.graph += opgraph.Key(g.Name)
	}
	if done, found := s.done[key]; found {
		return done.mapping, done.err
	}
	loose := key
	loose.bindings, loose.anyOrder = o.Unnumbered(), true
	if done, found := s.done[loose]; found && o.Algorithm == nil {
		if done.err == nil {
			done.mapping, done.options = done.mapping.Rebound(done.options, o), o
		}
		s.done[key] = done
		return done.mapping, done.err
	}
	ctx, hurried := s.ctx, s.ctx.Err() != nil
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
	s.done[key] = mapped{mapping, o, err}
	s.done[loose] = s.done[key]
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
	search.Threads, search.Steady = cmp.Or(search.Threads, runtime.GOMAXPROCS(0)), o.steady
	return o.Passes.legalising(l, t, search)
}
