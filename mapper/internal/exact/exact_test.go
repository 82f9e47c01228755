package exact_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/fabric"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/looptest"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/solver"
	"cgramap/schedule"
)

// A case may have "slack: N", the cycles beyond the shortest schedule. Its output is the model's size and answer with each aid.
func TestModels(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, text string) string {
		c := looptest.Read(t, text)
		p, ii := c.Problem(t)
		j, length := job.New(p, fabric.New(p.Machine, nil)), schedule.Shortest(p, ii)+c.Number(t, "slack", 0)
		lines := []string{fmt.Sprintf("II %d, length %d", ii, length)}
		for _, with := range []struct {
			name string
			aids exact.Aids
		}{{"no aid", 0}, {"symmetry", exact.Symmetry}, {"counting", exact.Counting}, {"precedence", exact.Precedence}} {
			model := exact.Build(j, ii, length, with.aids)
			variables, constraints, err := model.Write(io.Discard, solver.LP)
			require.NoError(t, err)
			lines = append(lines, fmt.Sprintf("%s: %d variables, %d constraints, %s", with.name, variables, constraints, solve(t, j, model)))
		}
		return strings.Join(lines, "\n")
	})
}

// solve also requires that the mapping which it reads from a solution is one again, and is none once its last operation starts earlier.
func solve(t *testing.T, j *job.Job, model *exact.Model) string {
	answer, err := solver.BuiltinSAT.Solve(t.Context(), &model.Model, nil)
	if errors.Is(err, solver.ErrInfeasible) {
		return "infeasible"
	}
	require.NoError(t, err)
	s := model.Read(answer.Values)
	_, err = solver.BuiltinSAT.Solve(t.Context(), &exact.Around(j, s).Model, nil)
	assert.NoError(t, err)
	s.Time[len(s.Time)-1]--
	_, err = solver.BuiltinSAT.Solve(t.Context(), &exact.Around(j, s).Model, nil)
	assert.ErrorIs(t, err, solver.ErrInfeasible)
	return "feasible"
}
