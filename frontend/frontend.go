// Package frontend compiles C kernels to a structured IR, runs that on the CPU, and lowers each
// innermost loop to a dataflow graph and the rest to a host program.
//
// [Compile] makes a [Kernel]. [Kernel.Inputs] makes data for it, and [Kernel.Run] runs it as
// written. [Kernel.Lower] splits it, and [Host.Run] runs the host's part, launching the loops.
package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/baseline"
	"cgramap/frontend/cprint"
	"cgramap/frontend/data"
	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/frontend/passes"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// Source is a file's name and contents.
type Source struct{ Name, Text string }

// Options says how to compile.
type Options struct {
	// Func is the kernel. By default it is the function named kernel or kernel_*,
	// or else the only one that is not main and that no function but main calls.
	Func        string
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	SkipHeaders []string // taken as empty, by the names that #include gives them
	// Module allows a part of a program, to be linked later: it may lack a kernel and call functions that it does not define.
	Module bool
}

// Kernel is a function with all that it calls. It never changes.
type Kernel struct {
	program  *ir.Program
	from     lineage        // zero until a pass has run
	units    []*cfront.Unit // for quoting source lines
	warnings []string       // about the sources
	idle     []IdleDefine
	sources  []Source
	options  Options
	globals  map[*ir.Array]globalSource
}

// Program returns the kernel's IR, which must not be changed. It has no guard against overlapping pointers.
func (k *Kernel) Program() *ir.Program { return k.program }

// With returns a kernel from the same sources, whose IR is a transformation of k's.
func (k *Kernel) With(program *ir.Program) *Kernel {
	other := *k
	other.program = program
	return &other
}

// Compile translates and links files, each of which is C or the text that [Kernel.IR] gives.
func Compile(sources []Source, options Options) (*Kernel, error) {
	if len(sources) == 0 {
		return nil, errors.New("there is no source file to compile")
	}
	k := &Kernel{warnings: missingFolders(options.IncludeDirs), options: options}
	var modules []*ir.Program
	for _, source := range sources {
		source.Text = textfile.Of(source.Text)
		k.sources = append(k.sources, source)
		if ir.IsText(source.Text) || strings.HasSuffix(source.Name, ".ir") {
			module, err := ir.Parse(source.Name, source.Text)
			if err != nil {
				return nil, err
			}
			cfront.FoldPragmas(module)
			modules = append(modules, module)
			continue
		}
		unit, err := cfront.Parse(source.Name, source.Text, cfront.Options{Defines: options.Defines, IncludeDirs: options.IncludeDirs, SkipHeaders: options.SkipHeaders})
		if err != nil {
			return nil, err
		}
		k.units = append(k.units, unit)
	}
	k.idle = idleDefines(options.Defines, k.units)
	functions := functionsOf(k.units, modules)
	entry, err := chooseKernel(sources[0].Name, functions, modules, options)
	if err != nil {
		return nil, err
	}
	translated, err := k.translate(entry, functions, modules, options.Module)
	if err != nil {
		return nil, err
	}
	k.noteGlobals(slices.Concat(translated, modules))
	if k.program, err = ir.Link(append(translated, modules...), entry, options.Module); err != nil {
		return nil, k.quote(err)
	}
	if err := cmp.Or(passes.RemoveTimers(k.program), cfront.NameCallees(k.units, k.program), passes.CheckStoredFrames(k.program, modules), passes.SeparateFrames(k.program)); err != nil {
		return nil, k.quote(err)
	}
	if !options.Module {
		if err := k.checkComplete(); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// ParseIR reads what [Kernel.IR] gave.
func ParseIR(name, text string) (*Kernel, error) {
	program, err := ir.Parse(name, textfile.Of(text))
	if err != nil {
		return nil, err
	}
	cfront.FoldPragmas(program)
	k := &Kernel{program: program}
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	return k, nil
}

// translate returns a module for each C unit, with what the kernel and the stored modules need.
func (k *Kernel) translate(entry string, functions []cfront.Function, stored []*ir.Program, everything bool) ([]*ir.Program, error) {
	var roots []string
	for _, module := range stored {
		roots = append(roots, ir.Undefined(module)...)
	}
	for _, f := range functions {
		if everything && f.Name != "main" {
			roots = append(roots, f.Name)
		}
	}
	translated, warnings, err := cfront.Translate(k.units, stored, entry, roots)
	if err != nil {
		return nil, err
	}
	k.warnings = append(k.warnings, warnings...)
	for i, unit := range k.units {
		var globals []string // of the other modules
		for _, module := range slices.Concat(translated[:i], translated[i+1:], stored) {
			for _, global := range module.Globals {
				if global.Storage == ir.Global {
					globals = append(globals, fieldpath.Of(global.Name).Root())
				}
			}
		}
		if err := cfront.Define(unit, translated[i], globals); err != nil {
			return nil, err
		}
		if everything {
			cfront.DefineAll(unit, translated[i])
		}
	}
	if err := cfront.CheckLibraryState(k.units, translated, everything); err != nil {
		return nil, k.quote(err)
	}
	warnings, err = cfront.SetStartingValues(k.units, translated, entry, roots, everything || len(stored) > 0)
	k.warnings = append(k.warnings, warnings...)
	cfront.ExportStatics(k.units)
	return translated, err
}

// checkComplete returns an error unless the program can run.
func (k *Kernel) checkComplete() error {
	if k.program.Kernel() == nil {
		return fmt.Errorf("the program has no kernel function; name one with %s", diag.Func)
	}
	funcs := ir.FuncsByName(k.program)
	for _, f := range k.program.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			if funcs[call.Callee] == nil {
				return k.quote(diag.Errorf(call.Pos, "the function %s is not defined", call.Callee).WithHint("name the file that defines it too"))
			}
		}
	}
	return nil
}

// quote adds the source line to a diagnostic that lacks it.
func (k *Kernel) quote(err error) error {
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		for _, unit := range k.units {
			unit.Quote(fault)
		}
	}
	return err
}

// Name returns the kernel function's name.
func (k *Kernel) Name() string { return k.program.Entry }

// Files returns the paths of the C files, and of the headers that they read from disk.
func (k *Kernel) Files() []string {
	var paths []string
	for _, unit := range k.units {
		paths = append(paths, unit.Paths()...)
	}
	return paths
}

// IR returns the program as versioned text.
func (k *Kernel) IR() string { return k.guarded().String() }

// C returns the program as C that needs no header. Every function that it calls must be defined.
func (k *Kernel) C() (string, error) {
	text, err := cprint.Print(k.guarded())
	return text, k.quote(err)
}

// Run runs the kernel on the CPU and leaves its results in d. An access out of bounds,
// a division by zero, a broken promise and a run that does not end are errors that give the source line.
// A cancelled run returns the context's cause.
func (k *Kernel) Run(ctx context.Context, d *data.Set) (interp.Counts, error) {
	return k.run(ctx, k.guarded(), d, nil)
}

// Measure is Run, and also estimates the instructions that a processor would execute for it.
func (k *Kernel) Measure(ctx context.Context, d *data.Set) (interp.Counts, baseline.Instructions, error) {
	p, profile := k.guarded(), interp.Profile{}
	counts, err := k.run(ctx, p, d, profile)
	if err != nil {
		return counts, baseline.Instructions{}, err
	}
	return counts, baseline.Estimate(p, profile), nil
}

func (k *Kernel) run(ctx context.Context, p *ir.Program, d *data.Set, profile interp.Profile) (interp.Counts, error) {
	options := interp.Options{ChecksPromises: true, Profile: profile}
	if d.MadeFor == k.program {
		options.StepLimit = d.StepLimit()
	}
	counts, err := interp.Run(ctx, p, d.State, options)
	return counts, k.quote(err)
}
