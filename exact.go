// This file gives single loops the options that make sense for one only: pins, a model and its solution.

package cgramap

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// WriteModel writes the exact model of one loop at o.II, for a solver that cgramap does not run. The format
// is the one that the file's name calls for: .lp, .mps or .cnf. Options.Solution takes the solver's output.
func WriteModel(w io.Writer, name string, run *Run, m *Machine, o Options) (mapper.ModelSize, error) {
	if err := errors.Join(run.check(), m.check()); err != nil {
		return mapper.ModelSize{}, err
	}
	passes, err := parsePipeline(o.Passes, o.PassOptions)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	lowered, err := run.source.lower(passes, nil)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	g, err := o.chooseLoop(lowered.loops, true)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	size, err := mapper.WriteModel(w, name, g, m.Machine, o.forLoop(passes, lowered, true))
	if errors.Is(err, ErrNoMapping) {
		err = fmt.Errorf("%s: %w", g.Name, err)
	}
	return size, err
}

// chooseLoop returns the loop that o.Loop names, or nil if the options are for all loops.
func (o *Options) chooseLoop(loops []*opgraph.Graph, needsOne bool) (*opgraph.Graph, error) {
	if o.Loop == "" && !needsOne {
		return nil, nil
	}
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
		return nil, diag.Errorf(diag.Pos{}, "there is no loop %q on the array", o.Loop).WithHint("--loop takes one of %s", strings.Join(names, ", "))
	}
	return nil, diag.Errorf(diag.Pos{}, "the kernel has several loops").WithHint("choose with --loop: %s", strings.Join(names, ", "))
}

// forLoop leaves a loop that was not chosen to the annealer's own search. The addresses of a kernel given as a graph wrap.
func (o *Options) forLoop(passes *pipeline, lowered *lowering, chosen bool) mapper.Options {
	options := mapper.Options{
		Seed: o.Seed, Threads: cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), Effort: o.Effort, AsIs: len(passes.graph) == 0, Wraps: lowered.host == nil,
	}
	if chosen {
		options.II, options.Algorithm, options.Exact, options.Pins = o.II, o.Algorithm, o.Exact, o.Pins
	}
	return options
}

func (o *Options) readSolution() (err error) {
	if o.Solution == "" {
		return nil
	}
	if o.Exact.Solution, err = textfile.Read(o.Solution); err == nil && o.Exact.Solution == "" {
		err = fmt.Errorf("%s: %w: the file is empty", o.Solution, mapper.ErrSolution)
	}
	return err
}
