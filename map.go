package cgramap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"cgramap/internal/driver"
	"cgramap/internal/files/textfile"
	"cgramap/mapper"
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
	Explain   bool   // the report of each loop and block gets an Explanation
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

// Map compiles a run's kernel for a machine. The program is not tied to the run's data; only a graph takes
// from it order edges for the accesses that met.
//
// When ctx is done, the search ends with the best mappings so far, if each loop has one.
func Map(ctx context.Context, run *Run, m *Machine, o Options) (*Program, error) {
	options, err := o.forDriver(run, m)
	if err != nil {
		return nil, err
	}
	var layouts *mapper.LayoutFile
	if o.Mapping != "" {
		if layouts, err = mapper.ReadLayouts(o.Mapping); err != nil {
			return nil, err
		}
		options.Search.Algorithm = layouts
	}
	if o.Solution != "" {
		if options.Search.Exact.Solution, err = textfile.Read(o.Solution); err != nil {
			return nil, err
		} else if options.Search.Exact.Solution == "" {
			return nil, fmt.Errorf("%s: %w: the file is empty", o.Solution, mapper.ErrSolution)
		}
	}
	compiled, err := driver.Map(ctx, run.onCPU, driver.TargetOf(m.Machine), options)
	if errors.Is(err, mapper.ErrSolution) {
		return nil, fmt.Errorf("%s: %w", o.Solution, err)
	} else if err != nil {
		return nil, err
	}
	if err := layouts.CheckAllUsed(); err != nil {
		return nil, err
	}
	p := &Program{
		compiled: compiled, kernel: &Kernel{Name: run.kernel.Name, source: compiled.Kernel}, origin: run.kernel, machine: m, tiling: tilingOf(compiled.Tiling),
		inputs: Inputs{Seed: run.inputs.Seed, Trips: run.inputs.Trips}, hostLoops: hostLoopsOf(compiled.Kept), unpipelined: hostLoopsOf(compiled.Unpipelined), hostCode: hostCodeOf(compiled.Left),
	}
	for _, pos := range compiled.Unrolled {
		if name := fmt.Sprintf("%s:%d", filepath.Base(pos.File), pos.Line); !slices.Contains(p.unrolled, name) {
			p.unrolled = append(p.unrolled, name)
		}
	}
	for i := range compiled.Blocks {
		b := &compiled.Blocks[i]
		p.blocks = append(p.blocks, describe(b, m.Machine))
		if o.Explain && b.Mapping != nil {
			anatomy := p.anatomyOf(b, nil)
			p.blocks[i].Explanation = new(anatomy.Explain())
		}
	}
	p.describeCode(o.Explain)
	return p, nil
}

// WriteModel writes the exact model of one loop at o.II, for a solver that cgramap does not run. The format
// is the one that the file's name calls for: .lp, .mps or .cnf. Options.Solution takes the solver's output.
func WriteModel(w io.Writer, name string, run *Run, m *Machine, o Options) (mapper.ModelSize, error) {
	options, err := o.forDriver(run, m)
	if err != nil {
		return mapper.ModelSize{}, err
	}
	return driver.WriteModel(w, name, run.onCPU, driver.TargetOf(m.Machine), options)
}

func (o *Options) forDriver(run *Run, m *Machine) (options driver.Options, err error) {
	if err := errors.Join(run.check(), m.check()); err != nil {
		return options, err
	}
	options = driver.Options{
		Search: mapper.Options{Seed: o.Seed, II: o.II, Threads: o.Threads, Effort: o.Effort, Algorithm: o.Algorithm, Exact: o.Exact, Pins: o.Pins},
		Loop:   o.Loop, AllowHost: o.AllowHost, Auto: o.Auto,
	}
	if o.Progress != nil {
		options.Progress = func(loop string, p mapper.Progress) { o.Progress(Progress{loop, p}) }
	}
	options.Passes, err = o.pipeline(o.Passes)
	return options, err
}
