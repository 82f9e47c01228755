// This file hands the exact model to solvers that cgramap does not run.

package mapper

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/solver"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// ErrSolution marks the error of a solver's output that is not a solution of the model.
var ErrSolution = errors.New("the solution is refused")

// mostLiterals keeps a model, and a solver that has read it, within a few gigabytes.
const mostLiterals = 12_000_000

// ModelSize describes a written model.
type ModelSize struct {
	II          int `json:"ii"`
	Length      int `json:"length"` // every operation starts within so many cycles
	Variables   int `json:"variables"`
	Constraints int `json:"constraints"`
}

// WriteModel writes the exact model of g at o.II, in the format that a file's name calls for: .lp, .mps or .cnf.
func WriteModel(w io.Writer, name string, g *opgraph.Graph, m *arch.Machine, o Options) (ModelSize, error) {
	format, known := map[string]solver.Format{".lp": solver.LP, ".mps": solver.MPS, ".cnf": solver.CNF}[strings.ToLower(filepath.Ext(name))]
	switch {
	case !known:
		return ModelSize{}, fmt.Errorf("cannot tell the format of %s\n  hint: end its name in .lp, .mps or .cnf", name)
	case o.II < 1:
		return ModelSize{}, fmt.Errorf("a model is one of a single II\n  hint: add %s", diag.II)
	case format == solver.CNF && o.Exact.Minimise != NoGoal:
		return ModelSize{}, errors.New("a .cnf file has no place for what to minimise\n  hint: write .lp or .mps")
	}
	o.Exact.Method, o.Exact.Solver = ILP, Builtin // the model is the same for all
	problem, whole, bounds, err := prepare(g, m, o)
	switch ii := int32(o.II); {
	case err != nil:
		return ModelSize{}, err
	case len(problem.Ops) == 0:
		return ModelSize{}, errors.New("the loop has no operations, so there is nothing to model")
	case schedule.Shortest(problem, ii) == 0:
		return ModelSize{}, belowBound(o.II, bounds.Binding())
	}
	j := job.New(problem, whole)
	if err := checkSize(j, int32(o.II), modelLength(j, int32(o.II), o.Exact)); err != nil {
		return ModelSize{}, err
	}
	model := modelOf(j, int32(o.II), o.Exact)
	size := ModelSize{II: o.II, Length: int(model.Length)}
	size.Variables, size.Constraints, err = model.Write(w, format)
	return size, err
}

func modelLength(j *job.Job, ii int32, e Exact) int32 {
	return min(schedule.Shortest(j.Problem, ii)+e.slack(ii), schedule.Longest(j.Problem, ii))
}

func modelOf(j *job.Job, ii int32, e Exact) *exact.Model {
	model := exact.Build(j, ii, modelLength(j, ii, e), exact.AllAids)
	if e.Minimise != NoGoal {
		model.Minimise(e.Minimise.objective())
	}
	return model
}

func checkSize(j *job.Job, ii, length int32) error {
	if size := exact.Size(j, ii, length); size > mostLiterals {
		return fmt.Errorf("the exact model at II %d would have about %s, and the limit is %s\n  hint: use %s anneal, a smaller array or a lower %s",
			ii, millions(size), millions(mostLiterals), diag.Method, diag.Slack)
	}
	return nil
}

func millions(literals int64) string {
	return fmt.Sprintf("%.1f million literals", float64(literals)/1e6)
}
