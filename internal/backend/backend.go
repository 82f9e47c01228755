// Package backend is what the driver needs of a kind of chip: which legalisation suits it, how a checked mapping becomes
// its configuration, a simulator that sees only that configuration, and the price of a run. Each folder below is one kind.
//
// This package may change in any release.
package backend

import (
	"context"

	"cgramap/arch"
	"cgramap/arch/openedge"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Target is one machine of some kind. Goroutines may share it.
type Target interface {
	Machine() *arch.Machine
	// Unsuited returns the passes of legalisation that this kind of chip must do without.
	Unsuited() []mapper.Pass
	// Encode returns a routine as regions of configuration bits, given the mapping of each of its blocks.
	// parts says what each block of those regions is, in order. A routine that it cannot cut into regions is a [mapper.Refusal].
	Encode(*opgraph.Routine, []*mapper.Mapping) (regions []arch.Program, parts []Part, err error)
	// Load returns a simulated chip that can launch the routines. It refuses bits that the hardware has no meaning for.
	Load([]Routine) (Device, error)
	// Foresee returns an account of runs that no chip makes, for routines of which only the timing of each block is known.
	Foresee([]Sketch) Ledger
	// Price returns the cycles of a run, whether a Device has made it or a search only foresees it.
	Price(*Work) Cycles
}

// Part is a routine's block or, if that is longer than a region, some cycles of it.
type Part struct {
	Block         opgraph.BlockID
	First, Cycles int
}

// Routine is what one launch runs, as a chip gets it. It starts at the first context of its first region.
type Routine struct {
	Name string `json:"name"` // for messages
	// A routine has the one of these that its kind of chip runs.
	Regions []arch.Program   `json:"regions,omitempty"`
	Kernel  *openedge.Kernel `json:"kernel,omitempty"`
}

// Device is a simulated chip for one run of a kernel, in which memory keeps its layout. Routines are numbered as they were given
// to [Target.Load]. Regions are numbered through all routines, and blocks through all regions, in the order of their contexts.
type Device interface {
	// Launch runs a routine to its end, and changes l.Memory.
	Launch(ctx context.Context, routine int, l opgraph.Launch, p Probes) (opgraph.Outcome, error)
	// The rest covers all launches so far.
	Work() []BlockWork
	Activity() sim.Activity
	Decisions(block int) []sim.Decision
}

// Sketch is a routine ahead of its encoding.
type Sketch struct {
	*opgraph.Routine
	Timings []mapper.Timing // by BlockID
}

// Ledger counts what a Device would, when it is told of each run of a block in turn.
type Ledger interface {
	// Launch starts a routine, whose blocks the calls of Run mean from then on.
	Launch(routine int)
	Run(block opgraph.BlockID, trips int)
	// Work has the blocks of one routine after another, by BlockID.
	Work() []BlockWork
}

// Probes look into a launch. Either may be nil.
type Probes struct {
	Values sim.Observer
	Cycles trace.Watcher // which gets no Loop: a chip knows only blocks
}
