// Package area estimates the transistors in a machine's Verilog: its RAMs as SRAM macros, and its logic as a weighted sum of what it has.
// internal/tools/areafit fits the weights to Yosys, and docs/dev/measurements.md states the method and the error.
package area

import (
	_ "embed" // for the weights
	"encoding/json"
	"math"
	"sync"

	"cgramap/arch"
	"cgramap/internal/diag"
)

// Component is a part of the array whose area is given by itself.
type Component uint8

// The components.
const (
	Units Component = iota
	Muxes
	Registers
	ContextMemory
	Control
	Scratchpad // its banks and their crossbar, the array table and the DMA engine
	NumComponents
)

func (c Component) String() string {
	return diag.Names[Component]{"units", "muxes", "registers", "context memory", "control", "scratchpad"}.Of(c)
}

// Parts has the transistors of each component.
type Parts [NumComponents]int64

// Total returns the sum of the parts.
func (p Parts) Total() (total int64) {
	for _, part := range p {
		total += part
	}
	return total
}

// Of returns m's area.
func Of(m *arch.Machine) Parts {
	parts := Stored().Estimate(Count(m))
	parts[Control] += Stored().Estimate(outerCrossbar(m)).Total()
	for _, ram := range RAMs(m) {
		parts[ram.Component] += ram.Transistors()
	}
	return parts
}

// Weights has the transistors of one of each term.
type Weights [NumTerms]float64

//go:embed weights.json
var storedWeights []byte

// Stored returns the weights that make area last fitted.
var Stored = sync.OnceValue(func() *Weights {
	var byName map[string]float64
	if err := json.Unmarshal(storedWeights, &byName); err != nil {
		panic(err) // the file is part of the program
	}
	var w Weights
	for t := range NumTerms {
		w[t] = byName[t.String()]
	}
	return &w
})

// JSON returns the text of weights.json.
func (w *Weights) JSON() ([]byte, error) {
	byName := map[string]float64{}
	for t := range NumTerms {
		byName[t.String()] = w[t]
	}
	text, err := json.MarshalIndent(byName, "", "  ")
	return append(text, '\n'), err
}

// Estimate returns the area of logic with these counts.
func (w *Weights) Estimate(c *Counts) (parts Parts) {
	for t := range NumTerms {
		parts[t.Component()] += int64(math.Round(w[t] * float64(c[t])))
	}
	return parts
}
