// Package pricing is what the front end, the mapper and the driver tell each other during --auto.
// Their functions that take or give one of these types are for the driver alone.
package pricing

import "cgramap/opgraph"

// Search says how to look for pragmas, and what a run costs.
type Search struct {
	Operations int64             // those of the kernel as written, which bound each trial
	OnHost     map[string]string // the loops that stay on the host, each with the reason
	Threads    int
	Effort     int // multiplies the work; 0 means 1
	// Price returns a run's cycles, or false if the machine cannot make it. Several goroutines call it at once.
	Price func(Run, Precision) (cycles int64, possible bool)
}

// Precision is how a loop's timing is found.
type Precision uint8

// The precisions.
const (
	Forecast Precision = iota // from the bound on II; a mapping is unlikely to beat it
	Mapped
)

// Run is the work in one run of a kernel.
type Run struct {
	HostOperations, HostAccesses, WordsCopied int64
	Loops                                     []LoopUse
}

// LoopUse is a loop's part of a run.
type LoopUse struct {
	Graph                *opgraph.Graph // in plain form
	Launches, Iterations int64
	Switches             int64 // the launches that follow another loop's
}
