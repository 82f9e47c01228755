package solver

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	errCutShort       = errors.New("it is cut short, or holds no solution")
	errAnotherModel   = errors.New("it belongs to another model: the kernel, machine, II and flags must be those with which the model was written")
	errInfeasibleFile = errors.New("it holds no solution: the solver found the model infeasible")
	errStoppedEarly   = errors.New("the solver was stopped before it had found one")

	// A SAT solver prints "s SATISFIABLE" and lines that start with v. MiniSat writes "SAT" and one line of literals.
	satOutput = regexp.MustCompile(`(?i)^((s\s+)?SAT(ISFIABLE)?$|v\s+-?\d)`)
	// Only a whole line of status gives a verdict, since a log's statistics have the same words.
	refusedModel = statusLines(
		`(s\s+)?UNSAT(ISFIABLE)?`,                     // CaDiCaL, MiniSat
		`(Status\s+)?Infeasible`,                      // HiGHS's file and log
		`(Integer )?infeasible - objective value \S+`, // CBC's file
		`Problem is infeasible - .*|Result - (Problem proven|Linear relaxation) infeasible`, // its log
		`solution status: infeasible|SCIP Status\s*: problem is solved \[infeasible\]`,      // SCIP's file and log
		`Status:\s+INTEGER EMPTY|PROBLEM HAS NO (INTEGER|PRIMAL) FEASIBLE SOLUTION`,         // GLPK's
	)
	stoppedEarly = statusLines(
		`[sc]\s+UNKNOWN|INDET`,
		`(Status\s+)?(\w+ limit reached|Interrupted( by \w+)?)`,
		`Stopped on .*no integer solution.*|No feasible solution found`,
		`solution status: ([\w ]+ limit reached|user interrupt)|SCIP Status\s*: solving was interrupted \[.*\]`,
		`Status:\s+INTEGER UNDEFINED|TIME LIMIT EXCEEDED; SEARCH TERMINATED`,
	)
)

func statusLines(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + strings.Join(patterns, "|") + `)$`)
}

// hasStatus passes over lines of figures without the pattern, since a solution may have millions.
func hasStatus(text string, status *regexp.Regexp) bool {
	const longest = 200
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) > 2 && line[0] > '9' && (line[1] < '0' || line[1] > '9') && status.MatchString(line[:min(len(line), longest)]) {
			return true
		}
	}
	return false
}

// IsSATOutput reports whether a solution is in a SAT solver's form.
func IsSATOutput(text string) bool { return hasStatus(text, satOutput) }

// ReadSolution reads what a solver wrote for any of m's formats, and checks it against m.
// For the linear ones it takes each line in which a variable's name is followed by its value.
func (m *Model) ReadSolution(text string) (values Values, err error) {
	if IsSATOutput(text) {
		values, err = m.readClauses(text)
	} else {
		values, err = m.readColumns(text)
	}
	if err == nil {
		err = m.check(values)
	}
	// Values that pass the check are a solution, whatever else the text says. A status only explains why there are none.
	switch {
	case err == nil:
		return values, nil
	case errors.Is(err, errAnotherModel):
	case hasStatus(text, refusedModel):
		err = errInfeasibleFile
	case hasStatus(text, stoppedEarly):
		err = errStoppedEarly
	}
	return nil, err
}

func readLiterals(text string, vars int) (Values, error) {
	values, ended := make(Values, vars+1), false
	for line := range strings.Lines(text) {
		for field := range strings.FieldsSeq(strings.TrimLeft(line, " \tvV")) {
			lit, err := strconv.Atoi(field)
			if err != nil {
				break
			}
			if lit > vars || lit < -vars {
				return nil, errAnotherModel
			}
			ended = lit == 0
			if lit > 0 {
				values[lit] = true
			}
		}
	}
	if !ended {
		return nil, errCutShort
	}
	return values, nil
}

func (m *Model) readClauses(text string) (Values, error) {
	values, err := readLiterals(text, m.clauses().Vars)
	if err != nil {
		return nil, err
	}
	fingerprint := m.fingerprint()
	for bit, value := range values[len(values)-fingerprintBits:] {
		if value != (fingerprint>>bit&1 == 1) {
			return nil, errAnotherModel
		}
	}
	return values, nil
}

// isSeparator also takes what a script or a spreadsheet puts between a name and its value.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;:=*"'`, r) }

func (m *Model) readColumns(text string) (Values, error) {
	const tolerance = 1e-4 // solvers count as whole what lies within 1e-6 or 1e-5
	values, seal := make(Values, m.Vars+1), m.seal()
	sealed := false
	text, _, _ = strings.Cut(text, "# Dual solution") // HiGHS goes on with other figures under the same names
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		previous := ""
		for field := range strings.FieldsFuncSeq(strings.ToLower(line), isSeparator) {
			name := previous
			previous = field
			number, isColumn := strings.CutPrefix(name, "x")
			if !isColumn && !strings.HasPrefix(name, sealPrefix) {
				continue
			}
			value, err := strconv.ParseFloat(field, 64)
			switch v, notNumber := strconv.Atoi(number); {
			case err != nil:
			case name == seal:
				sealed = true
			case !isColumn:
				return nil, errAnotherModel
			case notNumber != nil:
			case v < 1 || v > m.Vars:
				return nil, errAnotherModel
			case math.Abs(value) > tolerance && math.Abs(value-1) > tolerance || math.IsNaN(value):
				return nil, fmt.Errorf("x%d is %.40s, not 0 or 1", v, field)
			default:
				values[v] = value > tolerance
			}
		}
	}
	if !sealed {
		return nil, fmt.Errorf("%w in which each variable's name is followed by its value", errCutShort)
	}
	return values, nil
}
