// This file is the account of a run, from which a Target works out its cycles.

package backend

import (
	"cgramap/frontend/interp"
	"cgramap/sim"
)

// Work is what one run of a kernel does.
type Work struct {
	Host   interp.Counts
	Blocks []BlockWork
	DMA    DMAWork
}

// DMAWork is what it takes to fill and empty a scratchpad.
type DMAWork struct {
	sim.Traffic
	Clocks int64 // in which the host queued blocks, or waited for them
}

// BlockWork is the part of a run that falls to a loop or a straight block.
type BlockWork struct {
	IsLoop           bool
	Region, Contexts int
	Runs, Iterations int64
	Cycles, Stalls   int64 // on the array; the cycles include the stalls
	Starts           int64 // the times that the host started the array at this block
	LiveWords        int64 // the live-ins that the host wrote into its contexts, and the results that it read from them
	Loads            int64 // the times that the host loaded its region
	ConfigWords      int64 // the words of its contexts that the host wrote in those

	// Only OpenEdgeCGRA has the rest. There Contexts is a loop's II, and what a launch costs falls to the block that it starts with.
	Instructions int   // that it takes in a cell, with a loop's prologue and epilogue
	ConfigCycles int64 // in which the chip copied instructions into its cells
	EmptyStarts  int64 // of the empty kernel
	SetupOps     int64 // that the host computed for its launches
}

// Cycles is the time of a run. The parts add up to Total.
type Cycles struct{ Total, Array, Launch, Config, Transfer, Host int64 }

// DeviceClocks returns those of a machine with a scratchpad, whatever its prices: one for each access of the host's to a register.
func (w *Work) DeviceClocks() int64 {
	const perStart = 2 // the write that starts the array, and the read that finds it idle
	clocks := w.DMA.Clocks
	for _, b := range w.Blocks {
		clocks += b.Cycles + b.Starts*perStart + b.LiveWords + b.ConfigWords
	}
	return clocks
}

// Iterations returns those of all loops.
func (w *Work) Iterations() (total int64) {
	for _, b := range w.Blocks {
		if b.IsLoop {
			total += b.Iterations
		}
	}
	return total
}
