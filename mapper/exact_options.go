// This file has the options of the exact mappers, and refuses those that do not go together.

package mapper

import (
	"cmp"
	"fmt"

	"cgramap/internal/diag"
	"cgramap/mapper/internal/solver"
)

// Exact chooses an exact mapper and steers it. docs/guide/mapping.md explains them. The zero value leaves the annealer to itself.
type Exact struct {
	Method   Method
	Solver   Solver
	Minimise Goal // at the best II; for ILP only
	// Slack is how many cycles longer than the shortest a schedule may be. With nil it is 2*II+2,
	// and then, if the model stays small, so much that no mapping is lost.
	Slack *int
	Cold  bool // the annealer does not run first
	// Solution, unless empty, is a solver's output for the model that WriteModel gives with the same options. No solver then runs.
	Solution string
}

// Method is a way to map.
type Method uint8

// The methods.
const (
	Anneal Method = iota
	ILP
	SAT
)

var methodNames = diag.Names[Method]{"anneal", "ilp", "sat"}

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a method's name.
func (m *Method) UnmarshalText(text []byte) error { return methodNames.Parse(m, "mapper", text) }

func (m Method) String() string { return methodNames.Of(m) }

// Solver is a program that solves models.
type Solver uint8

// The solvers. All but the first run from PATH.
const (
	Builtin Solver = iota // gophersat
	HiGHS
	CBC
	CaDiCaL
)

var solverNames = diag.Names[Solver]{"builtin", "highs", "cbc", "cadical"}

// MarshalText returns the solver's name.
func (s Solver) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a solver's name.
func (s *Solver) UnmarshalText(text []byte) error { return solverNames.Parse(s, "solver", text) }

func (s Solver) String() string { return solverNames.Of(s) }

// Goal is what to minimise once II is settled.
type Goal uint8

// The goals.
const (
	NoGoal  Goal = iota
	Routing      // the slots of links, registers, muxes and copying units that routes take
	Latency      // the cycles from an iteration's start to its last result
)

var goalNames = diag.Names[Goal]{"none", "routing", "latency"}

// MarshalText returns the goal's name.
func (g Goal) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads a goal's name.
func (g *Goal) UnmarshalText(text []byte) error { return goalNames.Parse(g, "goal", text) }

func (g Goal) String() string { return goalNames.Of(g) }

// method returns the method that was chosen, or that the other choices imply.
func (e Exact) method() Method {
	switch {
	case e.Method != Anneal:
		return e.Method
	case e.Solver == CaDiCaL:
		return SAT
	case e.Solver != Builtin || e.Minimise != NoGoal || e.Solution != "":
		return ILP
	}
	return Anneal
}

// anneals reports whether the annealer gives the solver its start.
func (e Exact) anneals() bool { return !e.Cold && e.Solution == "" }

func (e Exact) solver() solver.Solver {
	if e.Solver == Builtin && e.method() == SAT {
		return solver.BuiltinSAT
	}
	return map[Solver]solver.Solver{Builtin: solver.BuiltinILP, HiGHS: solver.HiGHS, CBC: solver.CBC, CaDiCaL: solver.CaDiCaL}[e.Solver]
}

const mostSlack = 1 << 16

func (o Options) checkExact() error {
	e, method := o.Exact, o.Exact.method()
	switch {
	case method == Anneal && (e.Cold || e.Slack != nil):
		return fmt.Errorf("%s and %s steer a solver\n  hint: add %s sat or %[3]s ilp", diag.Cold, diag.Slack, diag.Method)
	case o.Algorithm != nil && (method != Anneal || len(o.Pins) > 0):
		return fmt.Errorf("a given mapping leaves nothing to a solver or to pins\n  hint: leave out %s, or the other setting", diag.Mapping)
	case method == Anneal:
		return nil
	case e.Solver != Builtin && (e.Solver == CaDiCaL) != (method == SAT):
		return fmt.Errorf("%s does not serve %s %s\n  hint: ilp takes highs or cbc, and sat takes cadical", e.Solver, diag.Method, method)
	case e.Minimise != NoGoal && method != ILP:
		return fmt.Errorf("only %s ilp minimises", diag.Method)
	case e.Slack != nil && (*e.Slack < 0 || *e.Slack > mostSlack):
		return fmt.Errorf("the slack is %d, outside 0 to %d", *e.Slack, mostSlack)
	case e.Solution != "" && o.II == 0:
		return fmt.Errorf("a solution is one of a single II\n  hint: give the %s with which the model was written", diag.II)
	case e.Solution != "":
		return nil
	}
	_, err := e.solver().Path()
	return err
}

func (e Exact) slack(ii int32) int32 { return int32(*cmp.Or(e.Slack, new(2*int(ii)+2))) }
