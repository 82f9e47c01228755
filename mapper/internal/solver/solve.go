// This file runs solvers, each in a process of its own, and reads their verdicts.
// Only a solver's own word that a model is infeasible counts as that.

package solver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// Solver is a program that solves models.
type Solver uint8

// The solvers. The first two are gophersat, given clauses or given the constraints as they are.
const (
	BuiltinSAT Solver = iota
	BuiltinILP
	CaDiCaL
	HiGHS
	CBC
)

var solvers = [...]struct{ name, install string }{
	BuiltinSAT: {name: "gophersat"},
	BuiltinILP: {name: "gophersat"},
	CaDiCaL:    {"cadical", "apt install cadical"},
	HiGHS:      {"highs", "conda install -c conda-forge highs"},
	CBC:        {"cbc", "apt install coinor-cbc"},
}

func (s Solver) String() string { return solvers[s].name }

// Minimises reports whether the solver's solutions are the best under the objective.
func (s Solver) Minimises() bool { return s == HiGHS || s == CBC }

// Path finds the solver's program.
func (s Solver) Path() (string, error) {
	if solvers[s].install == "" {
		return ownProgram()
	}
	path, err := exec.LookPath(s.String())
	if err != nil {
		return "", fmt.Errorf("the solver %s is not on PATH\n  hint: install it, as with \"%s\", or leave out %s to use the built-in one", s, solvers[s].install, diag.Solver)
	}
	return path, nil
}

// ErrInfeasible is a solver's verdict that a model has no solution.
var ErrInfeasible = errors.New("the model is infeasible")

// Answer is a checked solution.
type Answer struct {
	Values  Values
	Optimal bool // under the objective, by a solver that Minimises
}

// Abandon returns what work gives, unless the context ends first. The work then runs on, so it must have no effects.
func Abandon[T any](ctx context.Context, work func() T) (result T, err error) {
	if ctx.Err() == nil {
		done := make(chan T, 1)
		go func() { done <- work() }()
		select {
		case result = <-done:
			return result, nil
		case <-ctx.Done():
		}
	}
	return result, context.Cause(ctx)
}

// Solve solves m. start, unless nil, is a known solution, for the solvers that can begin from it.
// Any error but ErrInfeasible leaves the question open.
func (s Solver) Solve(ctx context.Context, m *Model, start Values) (Answer, error) {
	path, err := s.Path()
	if err != nil {
		return Answer{}, err
	}
	input, err := Abandon(ctx, func() []byte { return s.input(m) })
	var answer Answer
	switch {
	case err != nil:
	case s.Minimises():
		answer, err = s.runOnFiles(ctx, path, m, input, start)
	default:
		answer.Values, err = s.runOnPipes(ctx, path, m, input)
	}
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !errors.Is(err, ErrInfeasible):
		err = fmt.Errorf("%s gave no answer: %w", s, err)
	}
	return Answer{}, err
}

func (s Solver) input(m *Model) []byte {
	switch s {
	case BuiltinSAT:
		return m.clauses().forChild()
	case BuiltinILP:
		return m.forChild()
	case CaDiCaL:
		return m.text(CNF)
	}
	return m.text(LP)
}

func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, path, args...)
	c.WaitDelay = 200 * time.Millisecond // in case the solver's children hold its pipes
	isolate(c)
	return c
}

// maxOutput is several times the solution of the largest model.
const maxOutput = 128 << 20

var errTooMuchOutput = fmt.Errorf("it printed more than the limit of %d MB", maxOutput>>20)

// cappedText collects what a solver prints. Its error closes the pipe, which ends the solver.
type cappedText struct {
	strings.Builder
	full bool
}

func (t *cappedText) Write(p []byte) (int, error) {
	t.full = t.Len()+len(p) > maxOutput
	if t.full {
		return 0, errTooMuchOutput
	}
	return t.Builder.Write(p)
}

// The exit codes of SAT solvers.
const exitSatisfiable, exitUnsatisfiable = 10, 20

func (s Solver) runOnPipes(ctx context.Context, path string, m *Model, input []byte) (Values, error) {
	c := command(ctx, path, "-q")
	var output, complaints cappedText
	c.Stdout, c.Stderr = &output, &complaints
	pipe, err := c.StdinPipe()
	if err != nil {
		return nil, err
	}
	if s != CaDiCaL {
		c.Env = append(os.Environ(), childVariable+"=1")
	}
	if err := c.Start(); err != nil {
		return nil, err
	}
	_, _ = pipe.Write(input)
	if s == CaDiCaL { // a solver that stops reading has its exit code to say why
		_ = pipe.Close()
	}
	err = c.Wait()
	answer := output.String()
	if s != CaDiCaL {
		_, answer, _ = strings.Cut(answer, childGreeting)
	}
	switch code := c.ProcessState.ExitCode(); {
	case output.full:
		return nil, errTooMuchOutput
	case code == exitSatisfiable:
		values, err := readLiterals(answer, len(input)+m.Vars) // no file names more variables than it has bytes
		if err != nil {
			return nil, err
		}
		return values[:m.Vars+1], m.check(values)
	case code == exitUnsatisfiable && strings.Contains(answer, "s UNSATISFIABLE"):
		return nil, ErrInfeasible
	}
	return nil, failure(err, complaints.String())
}

func (s Solver) runOnFiles(ctx context.Context, path string, m *Model, input []byte, start Values) (Answer, error) {
	folder, err := os.MkdirTemp("", "cgramap-solver")
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	// HiGHS stops by default within a relative gap.
	files := map[string][]byte{"model.lp": input, "options": []byte("mip_rel_gap = 0\nthreads = 1\n")}
	if start != nil {
		files["start"] = m.startFile(start, s)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			return Answer{}, err
		}
	}
	var allowed time.Duration
	if deadline, has := ctx.Deadline(); has && m.Objective != nil { // a solver that ends by itself hands over its best
		allowed = time.Until(deadline) * 9 / 10
	}
	c := command(ctx, path, s.arguments(start != nil, allowed)...)
	c.Dir = folder // HiGHS leaves a log where it runs
	var log cappedText
	c.Stdout, c.Stderr = &log, &log
	err = c.Run()
	solution, unread := textfile.Read(filepath.Join(folder, "solution"))
	switch {
	case log.full:
		return Answer{}, errTooMuchOutput
	case errors.Is(unread, os.ErrNotExist):
		return Answer{}, failure(err, log.String())
	case unread != nil:
		return Answer{}, unread
	}
	status, _, _ := strings.Cut(strings.TrimPrefix(solution, "Model status\n"), "\n")
	status, _, _ = strings.Cut(status, " - ")
	// CBC calls a model infeasible when its time runs out during preprocessing.
	if err == nil && allowed == 0 && (status == "Infeasible" || status == "Integer infeasible") {
		return Answer{}, ErrInfeasible
	}
	values, err := m.ReadSolution(solution)
	if err != nil {
		return Answer{}, fmt.Errorf("its status is %q, and of its output: %w", status, err)
	}
	return Answer{values, status == "Optimal"}, nil
}

// arguments names the files that runOnFiles writes and reads. allowed is 0 for no limit.
func (s Solver) arguments(warm bool, allowed time.Duration) []string {
	seconds := fmt.Sprintf("%.2f", allowed.Seconds())
	args, start, limit := []string{"--model_file", "model.lp", "--options_file", "options"}, "--read_solution_file", []string{"--time_limit", seconds}
	finish := []string{"--solution_file", "solution"}
	if s == CBC {
		args, start, limit = []string{"model.lp"}, "mipstart", []string{"timeMode", "elapsed", "seconds", seconds}
		finish = []string{"solve", "solution", "solution"}
	}
	if warm {
		args = append(args, start, "start")
	}
	if allowed > 0 {
		args = append(args, limit...)
	}
	return append(args, finish...)
}

// startFile writes values in the form of the solver's own solutions. Both match them by name.
func (m *Model) startFile(values Values, s Solver) []byte {
	var columns []string
	for v, entries := range m.columns() {
		if len(entries) > 0 {
			columns = append(columns, fmt.Sprintf("x%d %d", v, values.Count([]Lit{Lit(v)})))
		}
	}
	columns = append(columns, m.seal()+" 1")
	if s == HiGHS {
		return fmt.Appendf(nil, "Model status\nUnknown\n\n# Primal solution values\nFeasible\nObjective 0\n# Columns %d\n%s\n", len(columns), strings.Join(columns, "\n"))
	}
	var file []byte
	for i, column := range columns {
		file = fmt.Appendf(file, "%d %s\n", i, column)
	}
	return file
}

// failure describes a solver's end by its exit status and its last line.
func failure(exit error, log string) error {
	log = strings.TrimSpace(log)
	if exit == nil {
		exit = errors.New("it wrote no verdict")
	}
	if log == "" {
		return exit
	}
	if _, crash, found := strings.Cut(log, "fatal error: "); found { // of the built-in solver, whose stacks follow
		log, _, _ = strings.Cut(crash, "\n")
	}
	return fmt.Errorf("%w: %.200s", exit, log[strings.LastIndexByte(log, '\n')+1:])
}
