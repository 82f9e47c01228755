// Package job holds what placer and router share while they work on one problem.
//
// This package may change in any release.
package job

import (
	"math/rand/v2"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/schedule"
)

// Job is a problem on a fabric. Threads share it, and none changes it.
type Job struct {
	*schedule.Problem
	Fabric  *fabric.Fabric
	Sites   [][]fabric.SiteID   // by ClassID
	Readers [][]schedule.EdgeID // by OpID, the edges that carry its value
	timings []arch.Timing       // by ClassID and SiteID
}

// New joins a problem and a fabric. The placer and the router need the fabric to have its tables too.
func New(p *schedule.Problem, f *fabric.Fabric) *Job {
	j := &Job{Problem: p, Fabric: f, Sites: make([][]fabric.SiteID, len(p.Classes)), Readers: make([][]schedule.EdgeID, len(p.Ops))}
	for id, class := range p.Classes {
		for site := range f.Sites {
			timing := class.Timings[f.Sites[site].Unit]
			j.timings = append(j.timings, timing)
			if timing.Busy > 0 {
				j.Sites[id] = append(j.Sites[id], fabric.SiteID(site))
			}
		}
	}
	for id, e := range p.Edges {
		if e.Carries() {
			j.Readers[e.From] = append(j.Readers[e.From], schedule.EdgeID(id))
		}
	}
	return j
}

// TimingAt returns how a site runs a class. Busy is 0 if it cannot.
func (j *Job) TimingAt(class schedule.ClassID, site fabric.SiteID) arch.Timing {
	return j.timings[int(class)*len(j.Fabric.Sites)+int(site)]
}

// Random is a source of numbers that is cheap enough for inner loops.
type Random struct{ rand.PCG }

// NewRandom returns the stream of a seed.
func NewRandom(seed, stream uint64) *Random { return &Random{*rand.NewPCG(seed, stream)} }

// Below returns a number from 0 to n-1.
func (r *Random) Below(n int32) int32 { return int32(r.Uint64() >> 32 * uint64(n) >> 32) }

// Shuffle puts items in a random order.
func Shuffle[T any](r *Random, items []T) {
	for i := int32(len(items)) - 1; i > 0; i-- {
		other := r.Below(i + 1)
		items[i], items[other] = items[other], items[i]
	}
}
