package solver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

func randomModel(random *rand.Rand) *Model {
	m := &Model{Vars: 8}
	for range 3 + random.IntN(8) {
		var lits []Lit
		for _, v := range random.Perm(8)[:1+random.IntN(8)] {
			lits = append(lits, Lit((v+1)*(1-2*random.IntN(2))))
		}
		if random.IntN(2) == 0 {
			m.Clause(lits...)
		} else {
			m.AtMost(random.IntN(len(lits)), lits)
		}
	}
	return m
}

func hasSolution(m *Model) bool {
	values := make(Values, m.Vars+1)
	for bits := range 1 << m.Vars {
		for v := range m.Vars {
			values[v+1] = bits>>v&1 == 1
		}
		if m.check(values) == nil {
			return true
		}
	}
	return false
}

func TestSolversAgreeWithEnumeration(t *testing.T) {
	for s := range Solver(len(solvers)) {
		t.Run(s.String(), func(t *testing.T) {
			if solvers[s].install != "" {
				outside.Need(t, s.String())
			}
			random, seen := rand.New(rand.NewPCG(1, 2)), map[bool]bool{}
			for range 60 {
				m := randomModel(random)
				_, err := s.Solve(t.Context(), m, nil)
				seen[err == nil] = true
				if hasSolution(m) {
					require.NoError(t, err, string(m.text(LP)))
				} else {
					require.ErrorIs(t, err, ErrInfeasible, string(m.text(LP)))
				}
			}
			assert.Len(t, seen, 2)
		})
	}
}

// exactlyOne has two variables.
func exactlyOne() *Model {
	m := &Model{}
	lits := []Lit{m.Var(), m.Var()}
	m.Clause(lits...)
	m.AtMost(1, lits)
	return m
}

const (
	scipOptimal    = "SCIP Status        : problem is solved [optimal solution found]\n"
	scipStatistics = "  infeasible LP    :       0.00          0          0\n  infeas. leaves   :          0\n"
)

func TestSolutionsAreReadOrRefused(t *testing.T) {
	m := exactlyOne()
	for text, want := range map[string]string{
		"x1 1\nx2 0\nSEAL 1\n":                       "",
		"Optimal\r\n 0 X1 0.9999999 0\r\nSEAL 1":     "",
		"# x2 1\n\n\tx1\t1 # caf\xe9\nSEAL 1":        "",
		"name,value\n\"x1\",\"1\"\nSEAL;1\n":         "",
		"x1 = 1\nSEAL: 1\n":                          "",
		"  1 x1  *  1  0  1\n  2 SEAL\t*  1  0  1\n": "",
		"INDET\n":                            "was stopped",
		"x1 1\nx2 0\n":                       "cut short",
		"x1 1\nseal00000000 1\n":             "another model",
		"x3 1\nSEAL 1\n":                     "another model",
		"x1 0.5\nx2 0.5\nSEAL 1\n":           "not 0 or 1",
		"x1 1\nx2 1\nSEAL 1\n":               "breaks constraint",
		"s SATISFIABLE\nv 1 -2":              "cut short",
		"s SATISFIABLE\nv 1 -2 0\n":          "another model",
		"c UNKNOWN\n":                        "was stopped",
		"Time limit reached\nNone\n":         "was stopped",
		"Time limit reached\nx1 1\nSEAL 1\n": "",
		"Stopped on time (no integer solution - continuous used)\n0 x1 0.5 0\n": "was stopped",
		"s UNSATISFIABLE\n": "infeasible",

		// These lines are from the files and logs of SCIP 10.1, HiGHS, CBC 2.10 and GLPK.
		scipOptimal + "x1   1 \t(obj:0)\nSEAL   1 \t(obj:0)\n" + scipStatistics: "",
		scipOptimal + scipStatistics: "cut short",
		"SCIP Status        : solving was interrupted [time limit reached]\n" + scipStatistics: "was stopped",
		"SCIP Status        : problem is solved [infeasible]\r\n":                              "infeasible",
		"solution status: infeasible\nno solution available\n":                                 "infeasible",
		"solution status: time limit reached\nno solution available\n":                         "was stopped",
		"Model status\nInfeasible\n":                                                           "infeasible",
		"  Status            Infeasible\n":                                                     "infeasible",
		"  Status            Time limit reached\n":                                             "was stopped",
		"Integer infeasible - objective value 0.00000000\n0 x1 0.5 0\n":                        "infeasible",
		"Problem is infeasible - 0.00 seconds\n":                                               "infeasible",
		"Result - Stopped on time limit\nNo feasible solution found\n":                         "was stopped",
		"Status:     INTEGER EMPTY\n        SOLUTION IS INFEASIBLE\n":                          "infeasible",
		"Status:     INTEGER UNDEFINED\n        SOLUTION IS INFEASIBLE\n":                      "was stopped",
	} {
		values, err := m.ReadSolution(strings.ReplaceAll(text, "SEAL", m.seal()))
		if want != "" {
			assert.ErrorContains(t, err, want, text)
			assert.False(t, errors.Is(err, ErrInfeasible), "a file's word proves nothing")
		} else if assert.NoError(t, err, text) {
			assert.Equal(t, Values{false, true, false}, values)
		}
	}
}

// FuzzReadSolution holds that only a solution is taken for one.
func FuzzReadSolution(f *testing.F) {
	m := exactlyOne()
	clauses := m.clauses()
	answer := "c a comment\ns SATISFIABLE\nv 1 -2"
	for lits := range clauses.each() {
		if len(lits) == 1 {
			answer += fmt.Sprint(" ", lits[0])
		}
	}
	for _, text := range []string{answer + "\nv 0\n", "Optimal - objective value 0\n 0 x1 1 0\n 1 " + m.seal() + " 1 0\n", string(m.startFile(Values{false, false, true}, HiGHS))} {
		_, err := m.ReadSolution(text)
		require.NoError(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if values, err := m.ReadSolution(text); err == nil {
			require.NotEqual(t, values[1], values[2])
		}
	})
}
