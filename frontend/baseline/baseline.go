// Package baseline estimates the instructions that a kernel takes on a small processor alone: RV32IM code from gcc -O2,
// with floating point in hardware.
//
// It does in outline what that compiler does, and runs nothing. A walk over the IR inlines calls, unrolls tiny loops, and
// makes numbered values, each in the outermost loop that can hold it. A second step charges for those that a store, a
// branch or a result needs, at the frequencies of the CPU run's profile, and turns addresses into pointers that loops bump.
//
// This package may change in any release.
package baseline

import (
	"math"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
)

// Instructions is what a processor executes.
type Instructions struct {
	Total    int64
	Accesses int64 // the loads and stores among them
}

// Estimate returns the instructions of the run of p that made the profile.
func Estimate(p *ir.Program, profile interp.Profile) Instructions {
	calls := newCalls(p, profile)
	var total account
	for _, f := range p.Funcs {
		times := calls.times[f]
		if calls.isInlined(f) {
			times = 0
		}
		if f == p.Kernel() {
			times++
		}
		if times > 0 {
			code := translate(f, times, calls)
			code.charge()
			total.operations += code.operations
			total.accesses += code.accesses
		}
	}
	return total.rounded()
}

// account is instructions, each weighted by how often it runs.
type account struct{ operations, accesses float64 }

func (a account) rounded() Instructions {
	accesses := int64(math.Round(a.accesses))
	return Instructions{Total: int64(math.Round(a.operations)) + accesses, Accesses: accesses}
}

// times is a product that Go may not fuse into a sum, so that every processor gives the same digits.
func times(a, b float64) float64 { return float64(a * b) }
