// Package backend is what the driver needs of a kind of chip: which lowering and legalisation suit it, how a routine is mapped and becomes
// its configuration, a simulator that sees only that configuration, and the price of a run. Each folder below is one kind.
//
// This package may change in any release.
package backend

import (
	"context"
	"errors"

	"cgramap/arch"
	"cgramap/arch/openedge"
	"cgramap/frontend"
	"cgramap/frontend/region"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// Target is one machine of some kind. Goroutines may share it.
type Target interface {
	Machine() *arch.Machine
	// Limits returns what lowering must respect.
	Limits() frontend.Limits
	// Unsuited returns the passes of legalisation that this kind of chip must do without.
	Unsuited() []mapper.Pass
	// Map places and routes a routine. What the machine cannot take is a [mapper.Refusal], and failed is then the block at fault, or Leave.
	Map(context.Context, *region.Routine, Job) (m Mapped, failed opgraph.BlockID, err error)
	// Forecaster returns one for routines that Map would get with these options.
	Forecaster(mapper.Options) Forecaster
	// Load returns a simulated chip that can launch the routines. It refuses bits that the hardware has no meaning for.
	Load([]Routine) (Device, error)
	// Foresee returns an account of runs that no chip makes, for routines of which only the timing of each block is known.
	Foresee([]Sketch) Ledger
	// Price returns the cycles of a run, whether a Device has made it or a search only foresees it.
	Price(*Work) Cycles
}

// Job is how to map one routine.
type Job struct {
	Options mapper.Options                       // those that hold for every block
	ForLoop func(opgraph.BlockID) mapper.Options // with what the user has asked of one loop
	// MapLoop is [mapper.Map], which the driver calls only once for equal loops.
	MapLoop func(*opgraph.Graph, mapper.Options) (*mapper.Mapping, error)
}

// ErrTooMuchCode is the reason of a refusal that a routine with fewer copies of its blocks may mend.
var ErrTooMuchCode = errors.New("the code is too long")

// Mapped is a routine in its place.
type Mapped interface {
	Timings() []mapper.Timing // by BlockID
	// Encode returns the bits, without a name, and the blocks as a Device numbers them. It may still refuse.
	Encode() (Routine, []Block, error)
}

// Forecaster returns the timings that a routine's mapping is likely to have, in a small part of the time. Goroutines may share it.
type Forecaster func(*region.Routine) ([]mapper.Timing, error)

// Block is a loop or a straight block of the bits.
type Block struct {
	Part      Part // the cycles of its mapping that it holds
	IsLoop    bool
	Mapping   *mapper.Mapping // nil on a chip that package mapper does not serve
	Placement *Placement
}

// Placement is where a block's operations and values lie, for people.
type Placement struct {
	Bound  mapper.BoundReport
	Ops    []PlacedOp
	Routes []Route
}

// PlacedOp is an operation in its place. Its name is unique in its block.
type PlacedOp struct {
	Name, Opcode string
	Unit         arch.UnitID
	Cycle, Line  int
}

// Route is the registers through which a result reaches an operand.
type Route struct {
	From, To string
	Operand  int
	Path     []mapper.Step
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
	// Scratchpad returns nil if the chip has none.
	Scratchpad() Scratchpad
	// The rest covers all launches so far.
	Work() []BlockWork
	Activity() sim.Activity
	Decisions(block int) []sim.Decision
}

// Scratchpad is a simulated chip's own memory, with the account of its DMA engine.
type Scratchpad interface {
	opgraph.Scratchpad
	Work() DMAWork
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
	// Scratchpad returns what the host program should run on, or nil if memory is unbounded. DMA is what that has taken.
	Scratchpad() opgraph.Scratchpad
	DMA() DMAWork
}

// Probes look into a launch. Either may be nil.
type Probes struct {
	Values sim.Observer
	Cycles trace.Watcher // which gets no Loop: a chip knows only blocks
}
