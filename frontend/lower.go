package frontend

import (
	"context"
	"fmt"
	"slices"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/banking"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/frontend/region"
	"cgramap/frontend/tiling"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Host is what lies outside the launched loops.
type Host struct {
	program *ir.Program
	source  *Kernel // for quoting its lines
	limits  Limits
}

// Lowered is a kernel split between the array and the host.
type Lowered struct {
	Host *Host
	Parts
}

// Parts is what a host program launches, and what it runs itself.
type Parts struct {
	// Routines are what the host launches, by their numbers. Their loops' graphs are plain, for the graph passes to clean.
	Routines    []region.Routine
	Kept        []lower.Loop  // the innermost loops that the host runs itself
	Unpipelined []lower.Loop  // those that the array runs as straight blocks
	Left        []region.Left // the other loops that the host runs, although the array has a program counter
	Tiling      tiling.Report
}

// Limits are what a kind of chip asks of the passes and of lowering.
type Limits = ir.Limits

// Plan says how to split a kernel. With the zero value the host launches each innermost loop that can become a graph.
type Plan struct {
	Limits
	NoGraph map[lower.LoopID]string // the loops that must not become graphs, each with the reason
	Parts   map[lower.LoopID]int    // the loops whose bodies are too long, each with the launches to cut it into
	// HasRoutines lets the array run the code around loops too: all but the runs that Refused gives a reason for.
	HasRoutines bool
	Refused     map[region.ID]string
	Separate    bool                  // no routine holds several statements that have loops
	Spills      map[region.ID]int     // the runs that keep only so many variables in registers
	Compact     map[region.ID]bool    // the runs that should take the least code, though they run slower
	Unpipelined map[lower.LoopID]bool // those of NoGraph that a routine should run as straight blocks
	// Tiling says how nests are cut for a scratchpad. Typical is the data that their sizes should suit, or nil.
	Tiling  tiling.Choice
	Typical *interp.State
}

// Lower splits the kernel into routines for the array and a host program. The passes must have run.
func (k *Kernel) Lower(plan Plan) (*Lowered, error) {
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	host, from, footprints := &Host{program: k.program.Clone(), source: k, limits: plan.Limits}, k.lineage(), k.Footprints()
	passes.AssumeApart(host.program)
	if plan.SharesMemory {
		footprints = footprints.SafeAtEntry(host.program.Kernel())
	}
	parts, err := Split(host.program, plan, footprints,
		&passes.Assumption{Function: host.program.Entry, Written: from.written, Footprints: footprints, Aliases: from.aliases})
	if err != nil {
		return nil, err
	}
	if err := host.program.Verify(); err != nil {
		return nil, fmt.Errorf("internal error: the host program is malformed: %w", err)
	}
	return &Lowered{host, parts}, nil
}

// Split changes p into a host program with its transfers, and with a guard at its entry unless guard is nil.
func Split(p *ir.Program, plan Plan, footprints footprint.Footprints, guard *passes.Assumption) (parts Parts, _ error) {
	if plan.Scratchpad.Bytes > 0 {
		plan.Exposed = lower.Exposed(footprints)
	}
	if plan.DividesInLoops {
		passes.ExpandDivisions(p)
	}
	tiled := tiling.Run(p, tiling.Options{Choice: plan.Tiling, Scratchpad: plan.Scratchpad, HasRoutines: plan.HasRoutines, Footprints: footprints, Data: plan.Typical})
	if parts.Tiling = tiled.Report; plan.HasRoutines {
		region.TestBeforeLoops(p)
	}
	launched, kept, err := lower.Lower(p, plan.Limits, func(id lower.LoopID) string { return plan.NoGraph[id] })
	if err != nil {
		return parts, err
	}
	passes.Simplify(p)
	if len(plan.Parts) > 0 {
		launched = lower.Divide(p, launched, plan.Parts)
	}
	passes.IsolateEntry(p)
	parts.Routines, parts.Left = region.Form(p, launched, plan.forRegions(kept))
	if plan.SharesMemory || plan.HasNarrowUnits { // where a wide one takes a load and a register, or pairs of operations
		region.DescribeLiveIns(p, parts.Routines)
	}
	var arrays []*ir.Array
	var launches []lower.Launched
	var unpipelined []diag.Pos
	for _, r := range parts.Routines {
		arrays, unpipelined = append(arrays, r.Arrays...), append(unpipelined, r.Unpipelined...)
		launches = append(launches, lower.Launched{Routine: r.Routine, Arrays: r.Arrays})
	}
	for _, loop := range kept {
		if i := slices.Index(unpipelined, loop.Pos); i >= 0 {
			parts.Unpipelined, unpipelined = append(parts.Unpipelined, loop), slices.Delete(unpipelined, i, i+1)
		} else {
			parts.Kept = append(parts.Kept, loop)
		}
	}
	starts := banking.LayOut(p, parts.Routines, plan.Banks)
	if plan.Scratchpad.Bytes > 0 {
		tiling.DelayMoves(p.Kernel())
		r := lower.PlaceArrays(p, launches, footprints, plan.Limits, lower.Taken{Bytes: tiled.Bytes, Streamed: tiled.Streamed}, starts)
		for _, a := range tiled.Rewritten {
			r.Rewritten[a] = true
		}
		if guard != nil {
			guard.Footprints, guard.Needs, guard.Rewritten = r.Footprints, r.Needs, r.Rewritten
			passes.AddGuard(p, *guard)
		}
		r.Complete(p.Kernel())
		return parts, nil
	}
	lower.AddTransfers(p, arrays, footprints)
	starts.Declare(p.Kernel(), plan.Banks)
	if guard != nil {
		passes.AddGuard(p, *guard)
	}
	lower.HoistRanges(p.Kernel())
	return parts, nil
}

func (plan Plan) forRegions(kept []lower.Loop) *region.Options {
	if !plan.HasRoutines {
		return nil
	}
	o := &region.Options{Limits: plan.Limits, Refused: plan.Refused, Spills: plan.Spills, Compact: plan.Compact, Separate: plan.Separate, OnHost: map[diag.Pos]bool{}, Unpipelined: map[diag.Pos]bool{}}
	for _, loop := range kept {
		if plan.Unpipelined[loop.ID] {
			o.Unpipelined[loop.Pos] = true
		} else {
			o.OnHost[loop.Pos] = true
		}
	}
	return o
}

// IR returns the host program as versioned text.
func (h *Host) IR() string { return h.program.String() }

// ParseHost reads what [Host.IR] gave.
func ParseHost(name, text string) (*Host, error) {
	k, err := ParseIR(name, text)
	if err != nil {
		return nil, err
	}
	return &Host{program: k.program, source: k}, nil
}

// Run runs the host program and leaves the results in d. It never launches a loop for zero trips.
// A loop that only its exit ends is launched for the most trips that an int32 holds. Copies to a scratchpad take no time.
func (h *Host) Run(ctx context.Context, d *data.Set, launch interp.Launcher) (interp.Counts, error) {
	return h.RunOn(ctx, d, launch, h.limits.Scratchpad.Instant())
}

// RunOn is Run with a device's scratchpad, which is nil if its memory is unbounded.
func (h *Host) RunOn(ctx context.Context, d *data.Set, launch interp.Launcher, pad opgraph.Scratchpad) (interp.Counts, error) {
	counts, err := interp.Run(ctx, h.program, d.State, interp.Options{Launcher: launch, Scratchpad: pad, ChecksEveryAccess: h.limits.SharesMemory || h.limits.Scratchpad.Bytes > 0})
	return counts, h.source.quote(err)
}
