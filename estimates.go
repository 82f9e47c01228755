// This file is the estimates of a run's energy, its time on the host alone, and a machine's area and timing.
// docs/guide/hardware.md states the method and its limits.

package cgramap

import (
	"cgramap/arch"
	"cgramap/arch/area"
	"cgramap/arch/timing"
	"cgramap/frontend/baseline"
	"cgramap/internal/driver"
	"cgramap/sim"
)

// CPU is an estimate for the kernel on the host alone, as code from an optimising compiler for RV32IM.
type CPU struct {
	Estimate     bool  `json:"estimate"` // always true, as a label for readers of the JSON
	Cycles       int64 `json:"cycles"`   // at the machine's prices for the host's operations and accesses
	Instructions int64 `json:"instructions"`
	Accesses     int64 `json:"accesses"` // the loads and stores among them
}

func cpuOf(i baseline.Instructions, p arch.Prices) CPU {
	return CPU{Estimate: true, Cycles: (i.Total-i.Accesses)*int64(p.HostOp) + i.Accesses*int64(p.HostMemory), Instructions: i.Total, Accesses: i.Accesses}
}

// Timing is an estimate of how fast a machine's clock could be.
type Timing struct {
	Estimate bool `json:"estimate"` // always true, as a label for readers of the JSON
	Depth    int  `json:"depth"`    // the gates on the longest path from one register to the next
}

// EstimateTiming returns m's timing. For OpenEdgeCGRA there is no estimate, and it returns the zero Timing.
func EstimateTiming(m *arch.Machine) Timing {
	depth := timing.Depth(m)
	return Timing{Estimate: depth > 0, Depth: depth}
}

// Activity counts the events of a whole run that take energy. The counts are exact.
type Activity struct {
	sim.Activity
	ConfigWords    int64 `json:"config_words"` // 32-bit words of the configurations loaded
	LiveWords      int64 `json:"live_words"`   // written before launches and read after them
	TransferWords  int64 `json:"transfer_words"`
	DMABytes       int64 `json:"dma_bytes"`
	FarAccesses    int64 `json:"far_accesses"` // the loads and stores that went to main memory, past a scratchpad
	HostOperations int64 `json:"host_operations"`
	HostAccesses   int64 `json:"host_accesses"`
	TileCycles     int64 `json:"tile_cycles"` // tiles times Cycles.Total
}

// Energy is an estimate: a run's Activity at the machine's weights, whose unit by default is
// one 32-bit integer addition. The parts add up to Total.
type Energy struct {
	Estimate   bool    `json:"estimate"` // always true, as a label for readers of the JSON
	Total      float64 `json:"total"`
	Operations float64 `json:"operations"`
	Memory     float64 `json:"memory"`
	Routing    float64 `json:"routing"` // links and registers
	Config     float64 `json:"config"`  // loading configurations, and reading a context in each cycle
	Transfer   float64 `json:"transfer"`
	Host       float64 `json:"host"`
	Static     float64 `json:"static"`
}

// weighedBits is the width that a machine's weights are for.
const weighedBits = 32

func activityOf(o *driver.Outcome, m *arch.Machine) Activity {
	host := &o.Work.Host
	a := Activity{
		Activity: o.Activity, TransferWords: host.Copied(m.HasShortWords()), HostOperations: host.Operations, HostAccesses: host.Loads + host.Stores,
		TileCycles: o.Cycles.Total * int64(m.Rows*m.Cols), DMABytes: o.Work.DMA.Bytes, FarAccesses: o.Work.DMA.FarAccesses,
	}
	if m.OpenEdge != nil || m.Scratchpad != nil { // the one works in place, and the other has DMA
		a.TransferWords = 0
	}
	if m.OpenEdge != nil { // whose simulator notes no widths
		a.IntegerBits, a.MultiplyBits = a.Integer*weighedBits, a.Multiply*weighedBits*weighedBits
	}
	for _, b := range o.Work.Blocks {
		a.HostOperations += b.SetupOps
		a.ConfigWords += b.ConfigWords
		a.LiveWords += b.LiveWords
	}
	return a
}

func (a *Activity) weigh(m *arch.Machine) Energy {
	const wordBytes = weighedBits / 8
	w, bank := m.Energy, m.BankEnergy()
	// The conversion keeps Go from fusing the product into a sum, so every processor gives the same digits.
	cost := func(count int64, weight float64) float64 { return float64(float64(count) * weight) }
	// The counts do not say which way a far access or a byte of DMA went, so each stands for half a load and half a store.
	inBank := float64(bank*(w.Load+w.Store)) / 2
	e := Energy{
		Estimate: true,
		Operations: cost(a.IntegerBits, w.Integer/weighedBits) + cost(a.MultiplyBits, w.Multiply/(weighedBits*weighedBits)) + cost(a.Divide, w.Divide) +
			cost(a.Float, w.Float) + cost(a.FloatMultiply, w.FloatMultiply) + cost(a.FloatMath, w.FloatMath),
		Memory:   max(cost(a.Loads, bank*w.Load)+cost(a.Stores, bank*w.Store)-cost(a.FarAccesses, inBank), 0) + cost(a.FarAccesses, w.MainMemory),
		Routing:  cost(a.LinkWrites, w.Link) + cost(a.RegisterWrites, w.Register),
		Config:   cost(a.ConfigWords, w.Config) + cost(a.ContextReads, w.Context),
		Transfer: cost(a.TransferWords, w.Transfer) + cost(a.LiveWords, w.LiveWord) + cost(a.DMABytes, (inBank+w.MainMemory)/wordBytes),
		Host:     cost(a.HostOperations, w.HostOp) + cost(a.HostAccesses, w.HostMemory),
		Static:   cost(a.TileCycles, w.Static),
	}
	e.Total = e.Operations + e.Memory + e.Routing + e.Config + e.Transfer + e.Host + e.Static
	return e
}

// Area is an estimate of the transistors in a machine's Verilog after Yosys's generic synthesis, with its RAMs as SRAM.
// It leaves out unbounded data memory, and the functions that are simulation models. The parts add up to Total.
// docs/guide/hardware.md states the method and the error.
type Area struct {
	Estimate      bool  `json:"estimate"` // always true, as a label for readers of the JSON
	Total         int64 `json:"total"`
	Units         int64 `json:"units"`
	Muxes         int64 `json:"muxes"` // those in front of registers included
	Registers     int64 `json:"registers"`
	ContextMemory int64 `json:"context_memory"`
	Control       int64 `json:"control"`    // the controller, the host port, the results that it reads, and without a scratchpad the banks' arbiter and crossbar
	Scratchpad    int64 `json:"scratchpad"` // its banks and their crossbar, the array table, and the DMA engine
}

// EstimateArea returns m's area. It runs no other program, and takes about as long as one pass over the netlist.
// For OpenEdgeCGRA, whose Verilog is not cgramap's, there is no estimate, and it returns the zero Area.
func EstimateArea(m *arch.Machine) Area {
	if m.OpenEdge != nil {
		return Area{}
	}
	parts := area.Of(m)
	return Area{
		Estimate: true, Total: parts.Total(), Units: parts[area.Units], Muxes: parts[area.Muxes], Registers: parts[area.Registers],
		ContextMemory: parts[area.ContextMemory], Control: parts[area.Control], Scratchpad: parts[area.Scratchpad],
	}
}
