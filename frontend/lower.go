package frontend

import (
	"context"
	"fmt"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/opgraph"
)

// Loop is an innermost loop that the host launches. Its graph is in plain form, for the graph passes to clean.
type Loop struct {
	Name  string // such as fir.c:4
	Graph *opgraph.Graph
}

// HostLoop is an innermost loop that the host runs itself.
type HostLoop struct {
	Name   string
	Reason string
}

// Host is what lies outside the launched loops.
type Host struct {
	Loops   []HostLoop // empty after ParseHost
	program *ir.Program
	source  *Kernel // for quoting its lines
}

// Launcher runs a loop, which it gets by its index in what [Kernel.Lower] returned.
// The launch's memory is the device's: it holds the arrays that the loops name, and junk where nothing was copied in.
type Launcher func(loop int, launch opgraph.Launch) (opgraph.Outcome, error)

// Lower splits the kernel into a graph for each innermost loop and a host program. The passes must have run.
// A loop that cannot become a graph stays on the host, and so does one for which onHost gives a reason.
func (k *Kernel) Lower(onHost map[string]string) (*Host, []Loop, error) {
	if err := k.checkComplete(); err != nil {
		return nil, nil, err
	}
	host, from := &Host{program: k.program.Clone(), source: k}, k.lineage()
	passes.AssumeApart(host.program)
	launched, kept, err := lower.Lower(host.program, func(id lower.LoopID) string { return onHost[id.String()] })
	if err != nil {
		return nil, nil, err
	}
	for _, loop := range kept {
		host.Loops = append(host.Loops, HostLoop{loop.ID.String(), loop.Reason})
	}
	passes.Simplify(host.program)
	passes.IsolateEntry(host.program)
	footprints := k.Footprints()
	lower.AddTransfers(host.program, launched, footprints)
	passes.AddGuard(host.program, passes.Assumption{Function: host.program.Entry, Written: from.written, Footprints: footprints, Aliases: from.aliases})
	lower.HoistRanges(host.program.Kernel())
	if err := host.program.Verify(); err != nil {
		return nil, nil, fmt.Errorf("internal error: the host program is malformed: %w", err)
	}
	loops := make([]Loop, len(launched))
	for i, loop := range launched {
		loops[i] = Loop{loop.ID.String(), loop.Graph}
	}
	return host, loops, nil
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
// A loop that only its exit ends is launched for the most trips that an int32 holds.
func (h *Host) Run(ctx context.Context, d *Data, launch Launcher) (Counts, error) {
	counts, err := interp.Run(ctx, h.program, d.set.State, interp.Options{Launcher: interp.Launcher(launch)})
	return Counts(counts), h.source.quote(err)
}
