// This file finds the cycles in which each operation can start, given the edges' least latencies, the
// user's pins, and a length within which every operation of an iteration must start.

package schedule

import (
	"fmt"
	"math"
	"slices"

	"cgramap/arch/fabric"
)

// Windows returns the window of each operation, by OpID, or nil if one is empty.
func Windows(p *Problem, ii, length int32) []Window {
	windows := make([]Window, len(p.Ops))
	for id, op := range p.Ops {
		windows[id] = (Window{First: op.Lead, Last: length - 1})
		if op.Pinned {
			windows[id] = Window{First: max(op.Lead, op.Cycle), Last: min(length-1, op.Cycle)}
		}
	}
	if _, cycle := earliest(p, leastLatencies(p), ii); cycle != nil {
		return nil
	}
	for changed := true; changed; {
		changed = false
		for _, e := range p.Edges {
			from, to, gap := &windows[e.From], &windows[e.To], e.Latency-e.Distance*ii
			if from.First+gap > to.First || to.Last-gap < from.Last {
				to.First, from.Last, changed = max(to.First, from.First+gap), min(from.Last, to.Last-gap), true
			}
		}
	}
	if slices.ContainsFunc(windows, func(w Window) bool { return w.First > w.Last }) {
		return nil
	}
	return windows
}

// Longest returns the length that a configuration's stages allow.
func Longest(p *Problem, ii int32) int32 { return int32(p.Machine.Limits().Stages) * ii }

// Shortest returns the least length for which there are Windows, or 0 if there is none.
func Shortest(p *Problem, ii int32) int32 {
	var length int32
	for _, w := range Windows(p, ii, Longest(p, ii)) {
		length = max(length, w.First+1)
	}
	return length
}

// pinBound returns a bound only if the pinned cycles rule out the given II.
func pinBound(p *Problem, least int) (Bounds, error) {
	if !p.HasPinnedCycles() || least > p.Machine.Contexts {
		return nil, nil
	}
	for ii := least; ii <= p.Machine.Contexts; ii++ {
		switch {
		case Shortest(p, int32(ii)) == 0:
		case ii == least:
			return nil, nil
		default:
			return Bounds{{II: ii, Cause: Pins, Detail: whyNotPinned(p, int32(ii-1))}}, nil
		}
	}
	return nil, lateError(p)
}

func whyNotPinned(p *Problem, ii int32) string {
	if Windows(p, ii, math.MaxInt32/2) != nil {
		return fmt.Sprintf("at II %d, the pinned cycles need more than the %d stages of a configuration", ii, p.Machine.Limits().Stages)
	}
	return fmt.Sprintf("at II %d, values cannot arrive by the pinned cycles", ii)
}

// lateError names a pinned operation whose operands come too late at any II.
func lateError(p *Problem) error {
	ready := make([]int32, len(p.Ops))
	for id, op := range p.Ops {
		ready[id] = op.Lead
		for _, edge := range op.In {
			if e := &p.Edges[edge]; e.Distance == 0 {
				ready[id] = max(ready[id], ready[e.From]+e.Latency)
			}
		}
		if op.Pinned && ready[id] > op.Cycle {
			return fmt.Errorf("%q is pinned to cycle %d, and cannot start before cycle %d", p.Node(OpID(id)).Name, op.Cycle, ready[id])
		}
		ready[id] = max(ready[id], op.Cycle)
	}
	return fmt.Errorf("at no II up to %d can values arrive by the pinned cycles", p.Machine.Contexts)
}

// setLeads leaves time for the constants that must pass a register.
func setLeads(p *Problem, f *fabric.Fabric) {
	for id := range p.Ops {
		op := &p.Ops[id]
		for i, operand := range op.Operands {
			if operand.Source != FromConstant {
				continue
			}
			least := int32(fabric.Unreachable)
			for _, unit := range p.Classes[op.Class].Units {
				for _, swapped := range [...]bool{false, op.Commutes} {
					if sources := f.Sites[f.SiteOf[unit]].Ports[Port(i, swapped)].Constants; len(sources) > 0 {
						least = min(least, sources[0].Delay)
					}
				}
				if least == 0 {
					break
				}
			}
			op.Lead = max(op.Lead, least)
		}
	}
}
