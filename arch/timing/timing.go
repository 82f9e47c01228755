// Package timing estimates the gates on the longest path of a machine's Verilog, as Yosys's ltp counts them after generic synthesis.
// It follows the netlist from the context memory's register through muxes, units, memory ports and the controller to the next register.
// internal/tools/areafit measures the operators and fits the weights, and docs/dev/measurements.md states the method and the error.
package timing

import (
	"bytes"
	_ "embed" // for the model
	"encoding/json"
	"math"
	"regexp"
	"sync"

	"cgramap/arch"
	"cgramap/internal/diag"
)

// Depth returns the gates on m's longest path, or 0 for a chip whose Verilog is not cgramap's.
func Depth(m *arch.Machine) int {
	if m.OpenEdge != nil {
		return 0
	}
	return int(math.Round(Stored().Longest(m).Gates))
}

// Term is a kind of step along a path. All steps of one kind take the same number of gates.
type Term uint8

// The terms. A level halves the inputs or the bits that are left.
const (
	gate Term = iota
	muxLevel
	compareLevel
	adderLevel
	chainedLevel // of an adder that follows another, whose low bits come early
	operatorGate // one of those that an operator has when it is synthesized alone
	NumTerms
)

func (t Term) String() string {
	return diag.Names[Term]{"gate", "mux_level", "compare_level", "adder_level", "chained_level", "operator_gate"}.Of(t)
}

// Weights has the gates of one step of each term.
type Weights [NumTerms]float64

// Nominal returns the weights that follow from the circuits: Yosys builds Brent-Kung adders, whose carries go up a tree and down again.
func Nominal() Weights {
	return Weights{gate: 1, muxLevel: 1, compareLevel: 2, adderLevel: 3.5, chainedLevel: 2.5, operatorGate: 1}
}

// Widths are those that a unit can have.
var Widths = [...]int{8, 16, 32, 64}

// Model is all that comes from Yosys.
type Model struct {
	Weights Weights
	// Operators has, by an opcode's name, the gates of an operator that runs nothing else, at each of the Widths.
	Operators map[string][len(Widths)]int
}

type modelFile struct {
	Weights   map[string]float64          `json:"weights"`
	Operators map[string][len(Widths)]int `json:"operators"`
}

//go:embed model.json
var storedModel []byte

// Stored returns the model that make area last fitted.
var Stored = sync.OnceValue(func() *Model {
	var file modelFile
	if err := json.Unmarshal(storedModel, &file); err != nil {
		panic(err) // the file is part of the program
	}
	model := &Model{Operators: file.Operators}
	for t := range NumTerms {
		model.Weights[t] = file.Weights[t.String()]
	}
	return model
})

// JSON returns the text of model.json, which has a line for each operator.
func (model *Model) JSON() ([]byte, error) {
	file := modelFile{map[string]float64{}, model.Operators}
	for t := range NumTerms {
		file.Weights[t.String()] = model.Weights[t]
	}
	text, err := json.MarshalIndent(file, "", "  ")
	text = regexp.MustCompile(`\[[^]]*\]`).ReplaceAllFunc(text, func(list []byte) []byte { return bytes.Join(bytes.Fields(list), nil) })
	return append(text, '\n'), err
}
