// Package backend is what the driver needs of a kind of chip: which legalisation suits it, how a checked mapping becomes
// its configuration, a simulator that sees only that configuration, and the price of a run. Each folder below is one kind.
//
// This package may change in any release.
package backend

import (
	"context"

	"cgramap/arch"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/sim"
)

// Target is one machine of some kind. Goroutines may share it.
type Target interface {
	Machine() *arch.Machine
	// Unsuited returns the passes of legalisation that this kind of chip must do without.
	Unsuited() []mapper.Pass
	// Encode returns a mapping as configuration bits, with the fields that the host writes and reads.
	Encode(*mapper.Mapping) (*arch.Program, error)
	// Load returns a simulated chip that can launch the loops. It refuses bits that the hardware has no meaning for.
	Load([]Loop) (Device, error)
	// Price returns the cycles of a run, whether a Device has made it or a search only foresees it.
	Price(*Work) Cycles
}

// Loop is a loop as a chip gets it.
type Loop struct {
	Name   string // for messages
	Config *arch.Program
}

// Device is a simulated chip for one run of a kernel. Loops are numbered as they were given to [Target.Load].
type Device interface {
	// Launch runs a loop to its end, and changes l.Memory.
	Launch(ctx context.Context, loop int, l opgraph.Launch, p Probes) (sim.Result, error)
	Size(loop int) Size
	// Activity and Decisions cover all launches so far.
	Activity() sim.Activity
	Decisions(loop int) []sim.Decision
}

// Probes look into a launch. Either may be nil.
type Probes struct {
	Values sim.Observer
	Frames sim.Probe
}
