package frontend

import (
	"context"
	"fmt"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/internal/pricing"
	"cgramap/internal/tune"
)

// Pragmas is lines to write above a loop.
type Pragmas struct {
	File  string   `json:"file"`
	Line  int      `json:"line"`
	Lines []string `json:"lines"`
}

// Tune returns the kernel with the pragmas that make it take the fewest cycles on some inputs, and those pragmas.
// It leaves alone the nests that have pragmas already. If ctx ends, they are the best so far.
// It is for the root package alone, which offers it as Options.Auto.
func (k *Kernel) Tune(ctx context.Context, inputs *data.Set, list []Pass, o TransformOptions, search pricing.Search) (*Kernel, []Pragmas, error) {
	split := slices.IndexFunc(list, func(p Pass) bool { return p.Name == passes.Loops })
	if split < 0 {
		return nil, nil, fmt.Errorf("choosing pragmas needs the pass %s among the passes", passes.Loops)
	}
	o.After = nil
	prepared, err := k.Transform(list[:split], o)
	if err != nil {
		return nil, nil, err
	}
	choices := tune.Choose(ctx, tune.Task{
		Program: prepared.program, Written: k.program, Footprints: k.Footprints(), Data: inputs, FastMath: o.FastMath, Search: search,
		Finish: func(p *ir.Program) (err error) {
			for i := split; i < len(list) && err == nil; i++ {
				err = list[i].Run(p, o)
			}
			return err
		},
	})
	pragmas := make([]Pragmas, len(choices))
	for i, c := range choices {
		pragmas[i] = Pragmas{File: c.Pos.File, Line: c.Pos.Line}
		for _, line := range c.Lines {
			pragmas[i].Lines = append(pragmas[i].Lines, "#pragma "+line)
		}
	}
	return k.With(tune.Apply(k.program, choices)), pragmas, nil
}
