// This file is the account of a run, from which a Target works out its cycles.

package backend

import (
	"cgramap/frontend/interp"
	"cgramap/mapper"
)

// Work is what one run of a kernel does.
type Work struct {
	Host   interp.Counts
	Loops  []LoopWork
	loaded *LoopWork // the loop of the last launch
}

// LoopWork is a loop's part of a run.
type LoopWork struct {
	Size
	Launches, Iterations int64
	Loads                int64 // the launches that do not follow one of the same loop, and so load its configuration
	Cycles, Stalls       int64 // on the array; the cycles include the stalls
}

// Size is what a loop takes of a chip and its host.
type Size struct {
	Contexts    int
	LiveWords   int // that the host writes before each launch and reads after it
	ConfigWords int // of 32 bits
}

// Cycles is the time of a run. The parts add up to Total.
type Cycles struct{ Total, Array, Launch, Config, Transfer, Host int64 }

// AddLaunch counts a launch, and returns its loop's account.
func (w *Work) AddLaunch(loop, trips int) *LoopWork {
	l := &w.Loops[loop]
	l.Launches++
	l.Iterations += int64(trips)
	if w.loaded != l {
		l.Loads++
		w.loaded = l
	}
	return l
}

// Iterations returns those of all loops.
func (w *Work) Iterations() (total int64) {
	for i := range w.Loops {
		total += w.Loops[i].Iterations
	}
	return total
}

// Foresee fills in what a simulation would find for the launches counted so far, if none of them stalls.
func (l *LoopWork) Foresee(t mapper.Timing) {
	l.Size = Size{Contexts: t.II, LiveWords: t.Words}
	l.Cycles = (l.Iterations-l.Launches)*int64(t.II) + l.Launches*int64(t.Length)
}
