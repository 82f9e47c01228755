// Package openedge is the back end for EPFL's OpenEdgeCGRA, whose cells run a short program of instructions in lockstep.
//
// It takes the same routines as the other back end, and the same rules for the operations that a machine lacks. Its own stages
// select operations (internal/isel), place and route them (internal/place), and assemble one kernel (internal/asm).
//
// This package may change in any release.
package openedge

import (
	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/internal/backend"
	"cgramap/mapper"
)

type target struct{ machine *arch.Machine }

// New returns the back end for a machine that has OpenEdge set.
func New(m *arch.Machine) backend.Target { return target{m} }

func (t target) Machine() *arch.Machine { return t.machine }

func (target) Limits() frontend.Limits {
	return frontend.Limits{SharesMemory: true, DividesInLoops: true}
}

// Unsuited returns all, since instruction selection does their work.
func (target) Unsuited() []mapper.Pass { return mapper.Passes() }

func (t target) Load(routines []backend.Routine) (backend.Device, error) {
	return load(t.machine, routines)
}

func (t target) Price(w *backend.Work) backend.Cycles { return price(t.machine, w) }
