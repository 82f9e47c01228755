package frontend

import (
	"context"
	"fmt"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
)

// Host is what lies outside the launched loops.
type Host struct {
	program *ir.Program
	source  *Kernel // for quoting its lines
}

// Lowered is a kernel split between the array and the host.
type Lowered struct {
	Host *Host
	// Launched holds the innermost loops that the host launches, by their numbers. Their graphs are plain, for the graph passes to clean.
	Launched []lower.Loop
	Kept     []lower.Loop // the innermost loops that the host runs itself
}

// Lower splits the kernel into a graph for each innermost loop and a host program. The passes must have run.
// A loop that cannot become a graph stays on the host, and so does one for which onHost gives a reason.
func (k *Kernel) Lower(onHost map[lower.LoopID]string) (*Lowered, error) {
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	host, from, footprints := &Host{program: k.program.Clone(), source: k}, k.lineage(), k.Footprints()
	passes.AssumeApart(host.program)
	launched, kept, err := Split(host.program, onHost, footprints,
		&passes.Assumption{Function: host.program.Entry, Written: from.written, Footprints: footprints, Aliases: from.aliases})
	if err != nil {
		return nil, err
	}
	if err := host.program.Verify(); err != nil {
		return nil, fmt.Errorf("internal error: the host program is malformed: %w", err)
	}
	return &Lowered{host, launched, kept}, nil
}

// Split changes p into a host program with its transfers, and with a guard at its entry unless guard is nil.
func Split(p *ir.Program, onHost map[lower.LoopID]string, footprints footprint.Footprints, guard *passes.Assumption) (launched, kept []lower.Loop, err error) {
	if launched, kept, err = lower.Lower(p, func(id lower.LoopID) string { return onHost[id] }); err != nil {
		return nil, nil, err
	}
	passes.Simplify(p)
	passes.IsolateEntry(p)
	lower.AddTransfers(p, launched, footprints)
	if guard != nil {
		passes.AddGuard(p, *guard)
	}
	lower.HoistRanges(p.Kernel())
	return launched, kept, nil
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
func (h *Host) Run(ctx context.Context, d *data.Set, launch interp.Launcher) (interp.Counts, error) {
	counts, err := interp.Run(ctx, h.program, d.State, interp.Options{Launcher: launch})
	return counts, h.source.quote(err)
}
