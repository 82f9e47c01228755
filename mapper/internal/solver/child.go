// This file is the built-in solver. gophersat cannot be stopped and keeps global state, so it runs in a
// second process of this program. That process never reaches main, whatever program has linked this package.

package solver

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/crillab/gophersat/solver"
)

const childVariable = "CGRAMAP_BE_SOLVER"

// childGreeting sets the child's answer apart from whatever other packages have printed while they started.
const childGreeting = "\nc " + childVariable + "\n"

// ownProgram returns the path of the program that is to be the child.
func ownProgram() (string, error) {
	if info, known := debug.ReadBuildInfo(); known && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
	}) {
		return "", errors.New("the built-in solver runs as a second process of this program, which a library cannot start\n  hint: use cadical, highs or cbc")
	}
	return os.Executable()
}

func init() {
	if os.Getenv(childVariable) != "" {
		os.Exit(runChild())
	}
}

// request is a model on its way to the child.
type request struct {
	Lits        []Lit
	Ends, Least []int32 // by constraint
}

func (m *Model) forChild() []byte {
	m = m.propagated()
	r := request{Lits: m.lits}
	for _, row := range m.rows {
		r.Ends, r.Least = append(r.Ends, row.end), append(r.Least, row.least)
	}
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(r) // a buffer takes all
	return data.Bytes()
}

func (r *request) constraints() []solver.CardConstr {
	lits, constraints := make([]int, len(r.Lits)), make([]solver.CardConstr, len(r.Ends))
	for i, lit := range r.Lits {
		lits[i] = int(lit)
	}
	var start int32
	for i, end := range r.Ends {
		constraints[i], start = solver.CardConstr{Lits: lits[start:end], AtLeast: int(r.Least[i])}, end
	}
	return constraints
}

// runChild answers as a SAT solver does. Its input stays open for as long as the parent lives.
func runChild() int {
	fmt.Print(childGreeting)
	var r request
	if err := gob.NewDecoder(os.Stdin).Decode(&r); err != nil {
		fmt.Fprintln(os.Stderr, childVariable, "is set, and no model arrived:", err)
		return 1
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	s := solver.New(solver.ParseCardConstrs(r.constraints()))
	switch s.Solve() {
	case solver.Indet:
		return 1
	case solver.Unsat:
		fmt.Println("s UNSATISFIABLE")
		return exitUnsatisfiable
	}
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprint(out, "s SATISFIABLE\nv")
	for i, value := range s.Model() {
		if value {
			fmt.Fprint(out, " ", i+1)
		}
	}
	fmt.Fprintln(out, " 0")
	if out.Flush() != nil {
		return 1
	}
	return exitSatisfiable
}
