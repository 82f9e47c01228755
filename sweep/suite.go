// This file reads a regression suite, and holds each case against what it expects.

package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"golang.org/x/sync/errgroup"

	"cgramap"
	"cgramap/frontend/lower"
	"cgramap/frontend/native"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
	"cgramap/internal/files/tomlfile"
)

// suiteFile is read with its cases undecoded, so that each can start from the settings at the top.
type suiteFile[Case any] struct {
	Version int    `toml:"version"`
	Cases   []Case `toml:"case"`
	settings
}

type testCase struct {
	Name         string   `toml:"name"`
	Kernel       string   `toml:"kernel"`
	MaxII        *int     `toml:"max_ii"`
	MaxCycles    *int64   `toml:"max_cycles"`
	Outputs      any      `toml:"outputs"` // a table, or the path of a JSON file
	Refused      any      `toml:"refused"` // true, or a part of the message
	Verified     *bool    `toml:"verified"`
	NeverRan     bool     `toml:"never_ran"`
	GCCTolerance *float64 `toml:"gcc_tolerance"`
	settings
	line int // of its [[case]]
	job  job
}

// Suite is a checked file of cases.
type Suite struct {
	*document
	cases    []testCase
	defaults settings
	updated  map[string][]byte // files of outputs, as an update is about to write them
}

var caseHeader = regexp.MustCompile(`(?i)^\s*\[\[\s*["']?case["']?\s*\]\]`)

// LoadSuite reads and checks a suite's file.
func LoadSuite(path string) (*Suite, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	s, err := parseSuite(path, text)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkSolver(), s.checkMacros()); err != nil {
		return nil, err
	}
	return s, nil
}

// headersOf returns the lines that start cases.
func headersOf(text string, cases int) (headers []int) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if caseHeader.MatchString(line) {
			headers = append(headers, i+1)
		}
	}
	if len(headers) > cases { // some lie within strings
		headers = slices.DeleteFunc(headers, func(line int) bool { return !isTOML(strings.Join(lines[:line-1], "\n")) })
	}
	return headers
}

func parseSuite(path, text string) (*Suite, error) {
	file := suiteFile[toml.Primitive]{settings: settings{Seed: defaultSeed}}
	d, err := decode(path, text, &file)
	if err != nil && (d.Document == nil || !strings.EqualFold(d.Meta.Type("case"), "hash")) { // [case] gets the message below
		return nil, err
	}
	headers := headersOf(text, len(file.Cases))
	if len(file.Cases) == 0 || len(headers) != len(file.Cases) {
		return nil, diag.Errorf(diag.Pos{File: path}, "a suite needs one case or more, each under a line [[case]]").WithHint(`give each at least kernel = "fir"`)
	}
	s := &Suite{document: d, defaults: file.settings, cases: make([]testCase, len(headers))}
	for i, primitive := range file.Cases {
		s.cases[i] = testCase{settings: file.settings, line: headers[i]}
		if err := tomlfile.DecodePart(d.Document, headers[i], primitive, &s.cases[i]); err != nil {
			return nil, err
		}
	}
	if err := s.checkKeys(); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for i := range s.cases {
		if err := s.complete(&s.cases[i], names); err != nil {
			return nil, diag.Errorf(diag.Pos{File: path, Line: headers[i]}, "%s", keyNames.Replace(err.Error()))
		}
	}
	return s, nil
}

func (s *Suite) checkKeys() error {
	ofCases := tomlfile.KeysOf[testCase]()
	for _, key := range s.Meta.Keys() {
		if name := strings.ToLower(key[0]); slices.Contains(ofCases, name) && !isSetting(name) {
			return s.errorAt(name, errors.New("this key belongs to one case\n  hint: put it under a line [[case]]; a table of outputs starts with [case.outputs]"))
		}
	}
	return tomlfile.CheckKeys[suiteFile[testCase]](s.Document, tomlfile.ExactNames)
}

func (s *Suite) complete(c *testCase, taken map[string]bool) error {
	c.Name = cmp.Or(c.Name, c.Kernel+" on "+c.Arch)
	_, outputsAreTable := c.Outputs.(map[string]any)
	_, outputsAreFile := c.Outputs.(string)
	_, refusedWithText := c.Refused.(string)
	if c.Refused == false {
		c.Refused = nil
	}
	switch {
	case c.Kernel == "" || c.Arch == "":
		return errors.New(`the case needs a kernel and an arch, such as kernel = "fir" and arch = "4x4.toml"`)
	case taken[c.Name]:
		return fmt.Errorf("an earlier case is named %q too; give this one a name", c.Name)
	case c.Outputs != nil && !outputsAreTable && !outputsAreFile || c.Outputs == "":
		return errors.New("outputs takes a table of values, or the name of a JSON file")
	case c.Refused != nil && c.Refused != true && !refusedWithText || c.Refused == "":
		return errors.New("refused takes true, or a part of the message")
	case c.Refused != nil && (c.MaxII != nil || c.MaxCycles != nil || c.Outputs != nil || c.NeverRan || c.Verified != nil && *c.Verified):
		return errors.New("a case that is refused has no II, cycles or outputs to expect")
	case c.Refused == nil && c.Verified != nil && !*c.Verified:
		return errors.New("a case that is not verified needs refused = true, or a part of the message")
	case c.GCCTolerance != nil && !(*c.GCCTolerance >= 0 && *c.GCCTolerance < 1):
		return errors.New("gcc_tolerance takes a number from 0 to below 1, such as 1e-5")
	case c.Solver != c.exact().Solver && c.Solver != s.defaults.Solver:
		return fmt.Errorf("solver: %w", errIdleSolver)
	}
	taken[c.Name] = true
	// A mistyped name must not pass for the refusal that a case expects.
	kernels, err := kernelsFor(s.folder(), c.Kernel)
	if err != nil {
		return err
	} else if len(kernels) > 1 {
		return fmt.Errorf("%s matches %d files, and a case has one kernel", c.Kernel, len(kernels))
	}
	c.job = jobIn(s.folder(), kernels[0], c.settings)
	s.inputs.addJob(c.job)
	v := s.check(c.job)
	if isSetting(v.key) {
		return fmt.Errorf("%s: %w", v.key, v.err)
	}
	return v.err
}

// Files returns the files that the suite reads, itself and those of outputs included. Headers are among them only after a run.
func (s *Suite) Files() []string {
	files := s.document.Files()
	for _, c := range s.cases {
		if path, isFile := c.Outputs.(string); isFile {
			files = append(files, pathIn(s.folder(), path))
		}
	}
	return files
}

// Outcome is how a case went.
type Outcome struct {
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Failures []Failure `json:"failures"`
	Command  string    `json:"command"` // that repeats it
	Seconds  float64   `json:"seconds"`
	Result
	// GCC is the comparison with gcc, if [Options] asked for one.
	GCC *native.Verdict `json:"gcc,omitempty"`

	index       int
	data        []byte // the final values, if the case expects some
	unrun       string // what the array never ran, if anything
	unpipelined bool   // some loop runs as straight blocks
}

// Failure is an expectation that was not met.
type Failure struct {
	What     string `json:"what"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

func (f Failure) String() string {
	return fmt.Sprintf("%s: expected %s, got %s", f.What, f.Expected, f.Actual)
}

// Run runs the cases whose names match, and returns their outcomes in the order of the file. filter may be nil.
// A case that fails is no error.
func (s *Suite) Run(ctx context.Context, filter *regexp.Regexp, o Options) ([]Outcome, error) {
	var outcomes []Outcome
	var names []string
	for i, c := range s.cases {
		names = append(names, c.Name)
		if filter == nil || filter.MatchString(c.Name) {
			outcomes = append(outcomes, Outcome{Name: c.Name, Command: c.job.command(), index: i})
		}
	}
	if len(outcomes) == 0 {
		return nil, diag.Errorf(diag.Pos{File: s.File}, "no case's name matches %s", filter).WithHint("%s", diag.Suggest(filter.String(), names))
	}
	var group errgroup.Group
	group.SetLimit(o.threads())
	loader := newLoader(s.inputs)
	for i := 0; i < len(outcomes) && ctx.Err() == nil; i++ {
		c := &s.cases[outcomes[i].index]
		in := loader.input(ctx, c.job)
		group.Go(func() error { return s.runCase(ctx, &outcomes[i], in, o.GCC) })
	}
	return outcomes, cmp.Or(group.Wait(), context.Cause(ctx))
}

func (s *Suite) runCase(ctx context.Context, o *Outcome, in *input, withGCC bool) (err error) {
	c, start := &s.cases[o.index], time.Now()
	var report *cgramap.Report
	o.Result, report = c.job.evaluate(ctx, in)
	if o.Status == Verified {
		o.unrun, o.unpipelined = unrunOf(report), len(report.Unpipelined) > 0
		if c.Outputs != nil {
			o.data = report.Data()
		}
	}
	if withGCC {
		o.GCC = new(native.Verdict)
		*o.GCC, err = c.compareWithGCC(ctx, o.Status, in)
	}
	s.judge(o)
	o.Seconds = time.Since(start).Seconds()
	return err
}

// gccPatience bounds gcc and its build, for a case whose own time limit is shorter. Undefined behaviour may make that build run for ever.
const gccPatience = time.Minute

// compareWithGCC holds the CPU run against gcc. The simulation has been held against that run already.
func (c *testCase) compareWithGCC(ctx context.Context, status Status, in *input) (native.Verdict, error) {
	if status != Verified {
		return native.Verdict{Status: native.Skipped, Detail: "the case has no verified results"}, nil
	}
	run, err := in.run()
	if err != nil {
		return native.Verdict{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, max(gccPatience, time.Duration(c.TimeLimit)))
	defer cancel()
	return run.CompareWithGCC(ctx, c.GCCTolerance)
}

// failsGCC is false too if there was no comparison, or nothing to compare.
func (o *Outcome) failsGCC() bool {
	return o.GCC != nil && !slices.Contains([]native.Status{native.Equal, native.Close, native.Skipped}, o.GCC.Status)
}

// unrunOf names the loops whose mappings a report does not verify, or returns "".
// A packed loop and its remainder are one loop of the source, which has run if either has.
func unrunOf(r *cgramap.Report) string {
	if len(r.Blocks) == 0 {
		return "no loop on the array"
	}
	ran := map[string]bool{}
	for _, loop := range r.Loops {
		if loop.Iterations > 0 {
			ran[lower.WholeLoop(loop.Name)] = true
		}
	}
	var names []string
	for _, loop := range r.Loops {
		if loop.Unverified && !ran[lower.WholeLoop(loop.Name)] {
			names = append(names, loop.Name)
		}
	}
	if names == nil {
		return ""
	}
	return "no iteration of " + strings.Join(names, ", ")
}

// judge holds an outcome's result against what its case expects.
func (s *Suite) judge(o *Outcome) {
	c, status := &s.cases[o.index], o.Status
	o.Failures = []Failure{}
	fail := func(what, expected, actual string) { o.Failures = append(o.Failures, Failure{what, expected, actual}) }
	actual := strings.TrimSuffix(fmt.Sprintf("%s: %s", o.Status, o.Reason), ": ")
	switch text, withText := c.Refused.(string); {
	case withText && (!o.isRefusal() || !strings.Contains(o.Reason, text)):
		fail("status", fmt.Sprintf("a refusal that says %q", text), actual)
	case c.Refused == true && status != Unmappable:
		fail("status", string(Unmappable), actual)
	case c.Refused != nil:
	case status != Verified:
		fail("status", string(Verified), actual)
	default:
		if o.unrun != "" && !c.NeverRan {
			fail("loops", "each to run on the array (or never_ran = true)", o.unrun)
		} else if o.unrun == "" && c.NeverRan {
			fail("loops", "one that never ran", "iterations of each")
		}
		if c.MaxII != nil && o.unpipelined {
			fail("ii", fmt.Sprint("at most ", *c.MaxII), "a loop that is not pipelined")
		} else if c.MaxII != nil && o.II > *c.MaxII {
			fail("ii", fmt.Sprint("at most ", *c.MaxII), fmt.Sprint(o.II))
		}
		if c.MaxCycles != nil && o.Cycles > *c.MaxCycles {
			fail("cycles", fmt.Sprint("at most ", *c.MaxCycles), fmt.Sprint(o.Cycles))
		}
		if c.Outputs != nil {
			o.Failures = append(o.Failures, s.compareOutputs(c, o.data)...)
		}
	}
	if o.failsGCC() {
		fail("gcc", native.Equal.String(), o.GCC.String())
	}
	o.Passed = len(o.Failures) == 0
}

func (r Result) isRefusal() bool {
	return r.Status == Unmappable || r.Status == Error && !r.crashed
}
