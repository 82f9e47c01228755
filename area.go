package cgramap

import (
	"cgramap/arch"
	"cgramap/arch/area"
)

// Area is an estimate of the transistors in a machine's Verilog after Yosys's generic synthesis. It leaves out
// data memory, and the functions that are simulation models. The parts add up to Total.
// docs/dev/measurements.md states the method and the error.
type Area struct {
	Estimate      bool  `json:"estimate"` // always true, as a label for readers of the JSON
	Total         int64 `json:"total"`
	Units         int64 `json:"units"`
	Muxes         int64 `json:"muxes"` // those in front of registers included
	Registers     int64 `json:"registers"`
	ContextMemory int64 `json:"context_memory"` // built from flip-flops
	Control       int64 `json:"control"`        // the controller, the host port, the results that it reads, and the banks' arbiter
}

// EstimateArea returns m's area. It runs no other program, and takes about as long as one pass over the netlist.
func EstimateArea(m *arch.Machine) Area {
	parts := area.Stored().Estimate(area.Count(m))
	return Area{
		Estimate: true, Total: parts.Total(), Units: parts[area.Units], Muxes: parts[area.Muxes], Registers: parts[area.Registers],
		ContextMemory: parts[area.ContextMemory], Control: parts[area.Control],
	}
}
