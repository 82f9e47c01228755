// This file weighs a run's activity. docs/guide/hardware.md states the method and its limits.

package cgramap

import (
	"cgramap/arch"
	"cgramap/sim"
)

// Activity counts the events of a whole run that take energy. The counts are exact.
type Activity struct {
	sim.Activity
	ConfigWords    int64 `json:"config_words"` // 32-bit words of the configurations loaded
	LiveWords      int64 `json:"live_words"`   // written before launches and read after them
	TransferWords  int64 `json:"transfer_words"`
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

// addEnergy completes the report's activity and weighs it. The report's cycles are final.
func (a *array) addEnergy(host hostWork) {
	m, activity := a.program.machine, &a.report.Activity
	for i, s := range a.simulators {
		s.AddActivity(&activity.Activity)
		patches := &a.program.loops[i].Program
		activity.LiveWords += a.report.Loops[i].Launches * int64(len(patches.LiveIns)+len(patches.Outputs))
	}
	activity.TransferWords, activity.HostOperations, activity.HostAccesses = host.wordsCopied, host.operations, host.accesses
	activity.TileCycles = a.report.Cycles.Total * int64(m.Rows*m.Cols)
	a.report.Energy = activity.weigh(m.Energy)
}

func (a *Activity) weigh(w arch.EnergyWeights) Energy {
	// The conversion keeps Go from fusing the product into a sum, so every processor gives the same digits.
	cost := func(count int64, weight float64) float64 { return float64(float64(count) * weight) }
	e := Energy{
		Estimate: true,
		Operations: cost(a.Integer, w.Integer) + cost(a.Multiply, w.Multiply) + cost(a.Divide, w.Divide) +
			cost(a.Float, w.Float) + cost(a.FloatMultiply, w.FloatMultiply) + cost(a.FloatMath, w.FloatMath),
		Memory:   cost(a.Loads, w.Load) + cost(a.Stores, w.Store),
		Routing:  cost(a.LinkWrites, w.Link) + cost(a.RegisterWrites, w.Register),
		Config:   cost(a.ConfigWords, w.Config) + cost(a.ContextReads, w.Context),
		Transfer: cost(a.TransferWords, w.Transfer) + cost(a.LiveWords, w.LiveWord),
		Host:     cost(a.HostOperations, w.HostOp) + cost(a.HostAccesses, w.HostMemory),
		Static:   cost(a.TileCycles, w.Static),
	}
	e.Total = e.Operations + e.Memory + e.Routing + e.Config + e.Transfer + e.Host + e.Static
	return e
}
