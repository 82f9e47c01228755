// This file is what is kept of a mapping: a status, and figures or a reason.

package sweep

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/mapper"
)

// Status says how a point ended. Tables store these words.
type Status string

// The statuses.
const (
	Verified   Status = "verified"
	Unmappable Status = "unmappable"
	Timeout    Status = "timeout"
	Mismatch   Status = "mismatch"
	Error      Status = "error"
	Pending    Status = "pending" // the sweep was stopped before it
)

// Result is what a point gave.
type Result struct {
	Status   Status   `json:"status"`
	Reason   string   `json:"reason,omitempty"`   // unless it was verified
	Warnings []string `json:"warnings,omitempty"` // those that map prints, and the loops that are not pipelined
	*Figures

	crashed bool // the Error is a fault in cgramap, and no refusal of the input
}

// Figures are those of a verified point. Each field is a column of the same name in the database and in CSV.
type Figures struct {
	II      int    `json:"ii"` // the largest, to which the next three belong
	MII     int    `json:"mii"`
	Bound   string `json:"bound"`
	Optimal bool   `json:"optimal"` // every loop is pipelined at its bound
	Stopped bool   `json:"stopped"` // the time limit ended a search that had a mapping

	Cycles         int64 `json:"cycles"`
	ArrayCycles    int64 `json:"array_cycles"`
	LaunchCycles   int64 `json:"launch_cycles"`
	ConfigCycles   int64 `json:"config_cycles"`
	TransferCycles int64 `json:"transfer_cycles"`
	HostCycles     int64 `json:"host_cycles"`

	// The parts of the slots that the loops and straight blocks take, each weighted by its cycles.
	UnitUse     float64 `json:"unit_use"`
	MemoryUse   float64 `json:"memory_use"`
	LinkUse     float64 `json:"link_use"`
	RegisterUse float64 `json:"register_use"`

	Area       float64 `json:"area"`
	Energy     float64 `json:"energy"`
	MapSeconds float64 `json:"map_seconds"`

	// The rest is 0 in the results of version 1.
	StallCycles int64   `json:"stall_cycles"` // among the array's
	CPUCycles   int64   `json:"cpu_cycles"`
	Speedup     float64 `json:"speedup"`
	Depth       int     `json:"depth"` // 0 if the machine has no estimate
	Time        int64   `json:"time"`  // Cycles times Depth
}

// oneLine returns a message as a table's cell takes it: without its hint, and with settings named by their keys.
func oneLine(message string) string {
	cause, _ := diag.CutHint(keyNames.Replace(message))
	return strings.Join(strings.Fields(cause), " ")
}

func resultOf(r *cgramap.Report, err error) Result {
	if err != nil {
		return Result{Status: statusOf(err), Reason: oneLine(err.Error()), crashed: errors.Is(err, errCrashed)}
	}
	c := r.Cycles
	f := &Figures{
		Optimal: len(r.Unpipelined) == 0, Cycles: c.Total, ArrayCycles: c.Array, LaunchCycles: c.Launch, ConfigCycles: c.Config, TransferCycles: c.Transfer, HostCycles: c.Host,
		Area: float64(r.Area.Total), Energy: r.Energy.Total, MapSeconds: r.Seconds.Map,
		CPUCycles: r.CPU.Cycles, Speedup: r.Speedup, Depth: r.Timing.Depth, Time: c.Total * int64(r.Timing.Depth),
	}
	if len(r.Loops) > 0 {
		slowest := slices.MaxFunc(r.Loops, func(a, b cgramap.LoopReport) int { return cmp.Compare(a.II, b.II) })
		f.II, f.MII, f.Bound = slowest.II, slowest.MII, slowest.Bound
	}
	uses := map[string]*float64{"units": &f.UnitUse, "memory ports": &f.MemoryUse, "links": &f.LinkUse, "registers": &f.RegisterUse}
	weigh := func(e *mapper.Explanation, cycles int64) {
		for _, use := range e.Use {
			*uses[use.Resource] += float64(int64(use.Used)*cycles) / float64(max(int64(use.Slots)*c.Array, 1))
		}
	}
	for _, loop := range r.Loops {
		f.Optimal, f.Stopped = f.Optimal && loop.Optimal, f.Stopped || loop.Stopped
		weigh(loop.Explanation, loop.Cycles)
	}
	for _, b := range r.Blocks {
		if f.StallCycles += b.Cost.Stalls; !b.IsLoop {
			weigh(b.Explanation, b.Cost.Steady+b.Cost.Stalls)
		}
	}
	return Result{Status: Verified, Figures: f}
}
