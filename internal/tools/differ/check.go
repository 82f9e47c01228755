// Package differ is the differential tester: for a random kernel and machine, gcc, the CPU run and the simulated array must agree.
// docs/dev/design.md describes it.
//
// This package may change in any release.
package differ

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"cgramap"
	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/cprint"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/tools/differ/gen"
	"cgramap/mapper"
)

// Case is a pair as its files.
type Case struct {
	Sources  []frontend.Source
	Data     []string // the program is mapped for the first, and must also be right for the others
	Machine  string
	Equipped bool // as in gen.Pair
}

func caseOf(p *gen.Pair) Case {
	c := Case{Machine: p.Machine(), Equipped: p.Equipped}
	for i, text := range p.Sources() {
		c.Sources = append(c.Sources, frontend.Source{Name: []string{"kernel.c", "other.c"}[i], Text: text})
	}
	for set := range gen.DataSets {
		c.Data = append(c.Data, p.Data(set))
	}
	return c
}

// Checker checks one case at a time.
type Checker struct {
	Folder string        // for the files to link
	Limit  time.Duration // on one search for a mapping; 0 is none
	// Compares has a kernel that maps under the array's control run under the host's too, for its cycles.
	Compares bool
	// SkipsMapping ends a case before it meets its machine, which tests the front end many times faster. Printed C then checks the passes.
	SkipsMapping bool
}

// Seed checks the seed's pair.
func (c Checker) Seed(ctx context.Context, seed uint64) Verdict {
	return c.Check(ctx, caseOf(gen.New(seed)), PlanOf(seed))
}

// Shrink returns the smallest case that it finds with the same verdict as the seed's, and its verdict. It stops early if ctx ends.
func (c Checker) Shrink(ctx context.Context, seed uint64, v Verdict) (Case, Verdict) {
	pair, plan := gen.New(seed), PlanOf(seed)
	pair.Shrink(func() bool {
		if ctx.Err() != nil {
			return false
		}
		smaller := c.check(ctx, caseOf(pair), plan, v.Step)
		if smaller.Class() != v.Class() || ctx.Err() != nil {
			return false
		}
		v = smaller
		return true
	})
	return caseOf(pair), v
}

// Check takes a case through every step of a plan.
func (c Checker) Check(ctx context.Context, input Case, plan Plan) Verdict {
	if c.SkipsMapping {
		return c.check(ctx, input, plan, lastWithoutMachine)
	}
	return c.check(ctx, input, plan, Step(len(steps)-1))
}

func (c Checker) check(ctx context.Context, input Case, plan Plan, last Step) (v Verdict) {
	t := &trial{Checker: c, Case: input, Plan: plan, verdict: &v}
	defer func() {
		if cause := recover(); cause != nil {
			v.Outcome, v.Reason, v.Detail = Fault, "panic: "+gist(fmt.Sprint(cause)), fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	for step := range last + 1 {
		v.Step = step
		if err := steps[step].run(t, ctx); err != nil {
			v.judge(err, input)
			break
		}
	}
	return v
}

// Step is one of the things that happen to a case, in order.
type Step uint8

var steps = []struct {
	name string
	run  func(*trial, context.Context) error
}{
	{"compile", (*trial).compile},
	{"CPU run", (*trial).runOnCPU},
	{"IR passes", (*trial).transform},
	{"printed C", (*trial).runPrintedC},
	{"machine", (*trial).parseMachine},
	{"map", (*trial).mapKernel},
	{"simulation", (*trial).simulate},
	{"saved program", (*trial).simulateSaved},
	{"Verilog", (*trial).runVerilog},
	{"the host's control", (*trial).compareControls},
}

// lastWithoutMachine is that of printed C.
const lastWithoutMachine Step = 3

func (s Step) String() string { return steps[s].name }

// trial is one case on its way through the steps.
type trial struct {
	Checker
	Case
	Plan
	verdict *Verdict

	written         *frontend.Kernel
	inputs, results *data.Set
	kernel          *cgramap.Kernel
	transformed     *frontend.Kernel
	machine         *cgramap.Machine
	run             *cgramap.Run
	program         *cgramap.Program
}

func (t *trial) compile(ctx context.Context) (err error) {
	t.written, err = frontend.Compile(t.Sources, frontend.Options{})
	if err != nil {
		if invalid := gcctest.Accepts(ctx, t.Sources); invalid != nil {
			return fmt.Errorf("this is not C: %w", invalid)
		}
	}
	return err
}

func (t *trial) runOnCPU(ctx context.Context) (err error) {
	t.inputs, err = t.written.Inputs(ctx, t.Options.Seed, frontend.Given{JSON: []frontend.Source{{Name: "data.json", Text: t.Data[0]}}})
	if err != nil {
		return err
	}
	t.results = t.inputs.Clone()
	if _, err := t.written.Run(ctx, t.results); err != nil {
		return err
	}
	return t.compareWithGCC(ctx, t.Sources)
}

// staticGlobal matches a generated global whose start C alone decides.
var staticGlobal = regexp.MustCompile(`(?m)^static [\w ]+ (g\d+)[\[ ;]`)

func (t *trial) compareWithGCC(ctx context.Context, sources []frontend.Source) error {
	tolerance := 0.0
	if strings.Contains(t.Sources[0].Text, gen.RoughPrefix) {
		tolerance = native.LibraryTolerance
	}
	k := native.Kernel{Sources: sources, Options: frontend.Options{Func: t.written.Name()}, Strict: true}
	for _, match := range staticGlobal.FindAllStringSubmatch(t.Sources[0].Text, -1) {
		k.Untouched = append(k.Untouched, match[1])
	}
	switch verdict, err := native.Compare(ctx, k, t.inputs, t.results, tolerance); {
	case err != nil || verdict.Status == native.Equal || verdict.Status == native.Close:
		return err
	case verdict.Status == native.Different:
		return fmt.Errorf("%w: %s", cgramap.ErrMismatch, verdict.Detail)
	default:
		return errors.New(verdict.String())
	}
}

// transform goes on without the pragmas if one is rightly refused, so that the rest of the kernel is still tested.
func (t *trial) transform(context.Context) error {
	err := t.transformSources(t.Sources)
	if reason, documented := pragmaRefusal(err); documented {
		t.verdict.Pragma = reason
		plain := make([]frontend.Source, len(t.Sources))
		for i, source := range t.Sources {
			plain[i] = frontend.Source{Name: source.Name, Text: strings.ReplaceAll(source.Text, "#pragma", "//")}
		}
		return t.transformSources(plain)
	}
	return err
}

func (t *trial) transformSources(sources []frontend.Source) (err error) {
	var o cgramap.KernelOptions
	for _, source := range sources[1:] {
		path := filepath.Join(t.Folder, source.Name)
		if err := os.WriteFile(path, []byte(source.Text), 0o600); err != nil {
			return err
		}
		o.Link = append(o.Link, path)
	}
	t.kernel, err = cgramap.ParseKernel(sources[0].Name, sources[0].Text, o)
	if err != nil {
		return err
	}
	t.transformed, err = t.kernel.Transform("default", t.Options.PassOptions)
	return err
}

func (t *trial) runPrintedC(ctx context.Context) error {
	if !t.PrintedC && !t.SkipsMapping || t.Options.FastMath {
		return nil
	}
	text, err := t.transformed.C()
	if err != nil && strings.Contains(err.Error(), cprint.NoForm) {
		return nil
	} else if err != nil {
		return err
	}
	for _, leaf := range t.inputs.Leaves {
		if leaf.Role == data.Global && !strings.Contains(text, leaf.Name) {
			return nil // the passes have dropped a global that gcc's harness would name
		}
	}
	t.verdict.Extras = append(t.verdict.Extras, "printed C")
	return t.compareWithGCC(ctx, []frontend.Source{{Name: "printed.c", Text: text}})
}

func (t *trial) parseMachine(context.Context) (err error) {
	t.machine, err = cgramap.ParseMachine(machineFile, t.Machine)
	return err
}

func (t *trial) mapKernel(ctx context.Context) (err error) {
	t.run, err = t.kernel.Run(ctx, cgramap.Inputs{JSON: t.Data[0], Seed: t.Options.Seed})
	if err != nil {
		return err
	}
	t.program, err = t.mapOn(ctx, t.machine)
	if errors.Is(err, cgramap.ErrNoMapping) && !errors.Is(err, errTimedOut) && t.hasChoiceOfControl() {
		if _, failed := t.mapForHostControl(ctx); failed == nil {
			return fmt.Errorf("it maps only under the host's control\n%s", err.Error())
		}
	}
	return err
}

func (t *trial) hasChoiceOfControl() bool {
	return t.machine.Control == arch.ArrayControl && t.machine.OpenEdge == nil
}

// errTimedOut marks the error of a search that met the Checker's limit.
var errTimedOut = errors.New("the time limit ended the search")

func (t *trial) mapOn(ctx context.Context, m *cgramap.Machine) (*cgramap.Program, error) {
	if t.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Limit)
		defer cancel()
	}
	program, err := cgramap.Map(ctx, t.run, m, t.Options)
	if errors.Is(err, cgramap.ErrNoMapping) && ctx.Err() != nil {
		err = errors.Join(errTimedOut, err)
	}
	return program, err
}

func (t *trial) mapForHostControl(ctx context.Context) (*cgramap.Program, error) {
	m, err := cgramap.ParseMachine(machineFile, t.Machine, "control=host")
	if err != nil {
		return nil, err
	}
	return t.mapOn(ctx, m)
}

func (t *trial) compareControls(ctx context.Context) error {
	if !t.Compares || !t.hasChoiceOfControl() {
		return nil
	}
	program, err := t.mapForHostControl(ctx)
	if errors.Is(err, cgramap.ErrNoMapping) {
		return nil
	} else if err != nil {
		return err
	}
	report, err := program.Verify(ctx, t.run)
	if err == nil {
		t.verdict.HostCycles = report.Cycles.Total
	}
	return err
}

// noteRoutines records how much of the code around loops the array ran.
func (v *Verdict) noteRoutines(report *cgramap.Report) {
	if slices.ContainsFunc(report.Blocks, func(b cgramap.BlockReport) bool { return !b.IsLoop && b.Runs > 0 }) {
		v.Extras = append(v.Extras, "straight blocks")
	}
	if slices.ContainsFunc(report.Regions, func(r cgramap.RegionReport) bool { return r.Loads > 1 }) {
		v.Extras = append(v.Extras, "reloading")
	}
	if len(report.Unrolled) > 0 {
		v.Extras = append(v.Extras, "tiny loops unrolled")
	}
	if len(report.Unpipelined) > 0 {
		v.Extras = append(v.Extras, "an unpipelined loop")
	}
	for _, loop := range slices.Concat(report.HostCode, report.HostLoops) {
		if reason := gist(loop.Reason); !slices.Contains(v.HostCode, reason) {
			v.HostCode = append(v.HostCode, reason)
		}
	}
}

func (t *trial) simulate(ctx context.Context) error {
	report, err := t.program.Verify(ctx, t.run)
	if err != nil {
		return err
	}
	if t.inputs.Overlap() != "" {
		t.verdict.Extras = append(t.verdict.Extras, "overlap")
	}
	if slices.ContainsFunc(report.Warnings, func(w string) bool { return strings.Contains(w, "the host ran the whole kernel") }) {
		if t.machine.Scratchpad == nil { // with one, the guard also asks that each array can be reached
			return errors.New("the data that was mapped fails the guard")
		}
		t.verdict.Extras = append(t.verdict.Extras, "arrays out of reach")
	}
	t.verdict.Cycles = report.Cycles.Total
	t.verdict.noteRoutines(report)
	for _, loop := range report.Loops {
		t.verdict.Loops++
		if loop.Iterations > 0 {
			t.verdict.LoopsRun++
		}
		if loop.II < loop.MII {
			return fmt.Errorf("the loop %s runs at II %d, below its bound of %d", loop.Name, loop.II, loop.MII)
		}
	}
	switch {
	case t.Options.Auto:
		t.verdict.Extras = append(t.verdict.Extras, "--auto")
		if report.Cycles.Total > report.Auto.Before.Total {
			return errors.New("--auto made the kernel slower")
		}
	case t.Options.Exact.Method != mapper.Anneal && len(report.Loops) > 0:
		t.verdict.Extras = append(t.verdict.Extras, fmt.Sprintf("%s with %s", t.Options.Exact.Method, t.Options.Exact.Solver))
	}
	return nil
}

func (t *trial) simulateSaved(ctx context.Context) error {
	text, err := t.program.Encode()
	if err != nil {
		return err
	}
	saved, err := cgramap.ParseProgram("kernel.cgra", string(text))
	if err != nil {
		return err
	}
	for _, data := range t.Data[1:] {
		run, err := saved.Kernel().Run(ctx, cgramap.Inputs{JSON: data, Seed: t.Options.Seed + 1})
		if err != nil {
			return err
		}
		if _, err := saved.Verify(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) runVerilog(ctx context.Context) error {
	const mostCycles = 50_000 // Icarus takes minutes for more, as when every access stalls for main memory
	if !t.Verilog || t.verdict.LoopsRun == 0 || t.verdict.Cycles > mostCycles {
		return nil
	}
	t.verdict.Extras = append(t.verdict.Extras, "Verilog")
	_, err := t.program.VerifyRTL(ctx, t.run, "icarus")
	return err
}
