// This file bounds II by storage. A value is held somewhere in every cycle from its producer's start to
// its last use, and the machine has II slots for each register and each stage of a unit's pipeline.

package schedule

import (
	"fmt"
	"sort"

	"cgramap/arch"
)

// registerBound returns a bound only if it is above least. It exceeds the machine's contexts if no II has room.
func registerBound(p *Problem, least int) (Bound, bool) {
	if len(p.Ops) == 0 || least > p.Machine.Contexts {
		return Bound{}, false
	}
	places, latency := Storage(p.Machine), leastLatencies(p)
	need := func(ii int) int {
		starts, _ := earliest(p, latency, int32(ii))
		if quick := lifetimes(p, starts, int32(ii)); quick <= places*ii {
			return quick
		}
		return lifetimes(p, shortestLives(p, starts, gapsOf(p, latency, int32(ii)), nil, int32(ii), false), int32(ii))
	}
	if need(least) <= places*least {
		return Bound{}, false
	}
	// A schedule stretched to a higher II needs no more places, so the test is monotonic.
	ii := least + sort.Search(p.Machine.Contexts+1-least, func(above int) bool { return need(least+above) <= places*(least+above) })
	alive := ceilDiv(need(ii-1), ii-1)
	return Bound{
		II: ii, Cause: Registers, Remedy: count(alive-places, "more register"), Eased: ii - 1,
		Detail: fmt.Sprintf("at II %d, %d values are alive together, and the machine can hold %d", ii-1, alive, places),
	}, true
}

// Storage returns how many values a machine can hold from one cycle to the next.
func Storage(m *arch.Machine) int {
	places := 0
	for i := range m.Resources {
		if m.Resources[i].Kind == arch.Register {
			places++
		}
	}
	functions := m.Functions()
	for i := range m.Units {
		var longest uint8
		for _, f := range functions {
			longest = max(longest, m.Units[i].Timing(f).Delay)
		}
		places += int(longest)
	}
	return places
}

func lifetimes(p *Problem, starts []int32, ii int32) int {
	total := 0
	for op := range p.Ops {
		var life int32
		for _, id := range p.Ops[op].Out {
			if e := &p.Edges[id]; e.Carries() {
				life = max(life, starts[e.To]+e.Distance*ii-starts[op])
			}
		}
		total += int(life)
	}
	return total
}
