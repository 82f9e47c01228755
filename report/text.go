// Package report lays out results for people to read.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
)

const unboundedMemory = "memory is unbounded: all data is taken to fit beside the array"

// Text returns a short account of a simulation on m: each loop's II and placement, where the cycles went, and the verdict.
func Text(r *cgramap.Report, m *cgramap.Machine) string {
	var b strings.Builder
	if m.OpenEdge != nil {
		writeCode(&b, r, *m.OpenEdge)
	} else {
		writeMappings(&b, r, m)
	}
	if len(r.Unrolled) > 0 {
		fmt.Fprintf(&b, "\nunrolled: %s; #pragma unroll 1 keeps a loop\n", firstOf(r.Unrolled, 8))
	}
	if r.Tiling != nil {
		b.WriteString("\n")
		for _, n := range r.Tiling.Nests {
			fmt.Fprintf(&b, "nest %s runs in %s\n", n.Name, n.Cut)
		}
		if r.Tiling.Untiled != "" {
			fmt.Fprintf(&b, "no nest is tiled, so data that does not fit stays in main memory: %s\n", r.Tiling.Untiled)
		}
		for _, far := range r.Tiling.Far {
			fmt.Fprintf(&b, "nest %s has no buffer for %s: %s\n", far.Name, far.Array, far.Reason)
		}
	}
	for _, loop := range r.Unpipelined {
		fmt.Fprintf(&b, "\nloop %s is not pipelined, and runs as straight blocks: %s\n", loop.Name, loop.Reason)
	}
	for _, loop := range r.HostLoops {
		fmt.Fprintf(&b, "\nloop %s stays on the host: %s\n", loop.Name, loop.Reason)
	}
	for _, loop := range r.HostCode {
		fmt.Fprintf(&b, "\nouter loop %s stays on the host: %s\n", loop.Name, loop.Reason)
	}
	if len(r.Blocks) > 0 && (!isOneLoop(r) || m.OpenEdge != nil) {
		writeCosts(&b, r, m)
		writeRegions(&b, r, m)
	}
	if r.Calls.Before > 0 {
		fmt.Fprintf(&b, "\ncalls: %d as written, %d after the passes\n", r.Calls.Before, r.Calls.After)
	}
	b.WriteString("\n")
	if r.Auto != nil {
		writeAuto(&b, r.Auto)
	}
	writeCycles(&b, "cycles", r.Cycles)
	if r.Speedup > 0 {
		fmt.Fprintf(&b, "speed-up %.2f over the host alone (an estimate: %s for %s)\n", r.Speedup, diag.Count(r.CPU.Cycles, "cycle"), diag.Count(r.CPU.Instructions, "instruction"))
	}
	writeEnergy(&b, r.Energy)
	if r.DMA != nil {
		writeDMA(&b, r)
	} else if m.OpenEdge == nil {
		b.WriteString(unboundedMemory + "\n")
	}
	fmt.Fprintf(&b, "the array ran %.1f%% of the operations", 100*r.ArrayShare)
	if r.Seconds.Map > 0 {
		fmt.Fprintf(&b, "; mapping took %.3f s", r.Seconds.Map)
	}
	writeCoverage(&b, r.Coverage)
	if r.Verified {
		b.WriteString("\nverified: the simulated array's results equal the CPU run's\n")
	} else {
		b.WriteString("\nMISMATCH: the simulated array's results differ from the CPU run's\n")
	}
	return b.String()
}

func isOneLoop(r *cgramap.Report) bool { return len(r.Blocks) == 1 && r.Blocks[0].IsLoop }

// writeMappings gives the title, and how each loop and block lies on the array.
func writeMappings(b *strings.Builder, r *cgramap.Report, m *cgramap.Machine) {
	fmt.Fprintf(b, "%s on %s (%dx%d tiles)\n", r.Kernel, r.Arch, m.Rows, m.Cols)
	awaited, stalls := "memory banks", "bank conflicts"
	if r.DMA != nil && r.DMA.FarAccesses > 0 {
		awaited, stalls = "memory", "bank conflicts and main memory"
	}
	for _, loop := range r.Loops {
		writeLoop(b, loop, len(r.Blocks) == len(r.Loops), awaited)
		if isOneLoop(r) {
			writeCost(b, loop.Cost)
		}
		if loop.Exact != nil {
			writeProof(b, loop.Exact)
		}
		if loop.Explanation != nil {
			writeExplanation(b, loop.Explanation)
			if loop.Stalls > 0 {
				fmt.Fprintf(b, "  %s take %d%% of this loop's cycles\n", stalls, percentOf(loop.Stalls, loop.Cycles))
			}
		}
		b.WriteString("\n" + placementGrid(loop.Placement, m.Rows, m.Cols, "tile"))
	}
	writeBlocks(b, r.Blocks)
}

// writeCoverage starts each of its lines with a line break. The JSON has the names that it leaves out.
func writeCoverage(b *strings.Builder, c cgramap.Coverage) {
	if len(c.GeneratedGlobals) > 0 {
		fmt.Fprintf(b, "\ngenerated globals: %s", firstOf(c.GeneratedGlobals, 16))
	}
	if c.Conditions == 0 {
		return
	}
	fmt.Fprintf(b, "\ncoverage: %d of %d branches, selects and predicates on the array went both ways", c.BothWays, c.Conditions)
	var missed []string
	for _, m := range c.Missed {
		place, way := fmt.Sprintf("%s %q", m.Opcode, m.Node), "never ran"
		if m.Line > 0 {
			place = fmt.Sprintf("%s at %s:%d", m.Opcode, m.File, m.Line)
		}
		if m.WasTrue || m.WasFalse {
			way = fmt.Sprint("always ", m.WasTrue)
		}
		missed = append(missed, fmt.Sprintf("%s (%s)", place, way))
	}
	if len(missed) > 0 {
		fmt.Fprintf(b, "\n  not these: %s", firstOf(slices.Compact(missed), 6))
	}
}

func firstOf(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func writeCycles(b *strings.Builder, title string, c cgramap.Cycles) {
	fmt.Fprintf(b, "%s: %d = array %d + launch %d + config %d + transfer %d + host %d\n", title, c.Total, c.Array, c.Launch, c.Config, c.Transfer, c.Host)
}

// writeDMA says how much of the copying was hidden, and what the data that stayed in main memory cost.
func writeDMA(b *strings.Builder, r *cgramap.Report) {
	d := r.DMA
	fmt.Fprintf(b, "DMA: %s in %s take %s, %d of them while the array runs; the array waits %d, as transfer\n",
		diag.Count(d.Bytes, "byte"), diag.Count(d.Blocks, "block"), diag.Count(d.Busy, "cycle"), d.Overlapped, r.Cycles.Transfer)
	if d.FarAccesses > 0 {
		fmt.Fprintf(b, "main memory: %d of the array's accesses go there, past the scratchpad, and stall it for %s\n", d.FarAccesses, diag.Count(d.FarStalls, "cycle"))
	}
}

func writeEnergy(b *strings.Builder, e cgramap.Energy) {
	fmt.Fprintf(b, "energy (a relative estimate): %.3g", e.Total)
	if e.Total > 0 {
		percent := 100 / e.Total
		fmt.Fprintf(b, " = operations %.0f%% + memory %.0f%% + routing %.0f%% + config %.0f%% + transfer %.0f%% + host %.0f%% + static %.0f%%",
			percent*e.Operations, percent*e.Memory, percent*e.Routing, percent*e.Config, percent*e.Transfer, percent*e.Host, percent*e.Static)
	}
	b.WriteString("\n")
}

func writeAuto(b *strings.Builder, auto *cgramap.Auto) {
	if auto.Stopped {
		fmt.Fprintln(b, diag.Auto, "was stopped before it had tried all its choices")
	}
	if len(auto.Pragmas) == 0 {
		fmt.Fprintln(b, diag.Auto, "found no transformation that saves cycles")
		return
	}
	for _, p := range auto.Pragmas {
		fmt.Fprintf(b, "%s chose, above the loop at %s:%d:\n  %s\n", diag.Auto, p.File, p.Line, strings.Join(p.Lines, "\n  "))
	}
	b.WriteString("\n")
	writeCycles(b, "before", auto.Before)
}

// writeLoop counts launches if the host starts every loop, and otherwise runs.
func writeLoop(b *strings.Builder, loop cgramap.LoopReport, isLaunched bool, awaited string) {
	fmt.Fprintf(b, "\nloop %s: II %d", loop.Name, loop.II)
	if loop.Optimal {
		b.WriteString(", optimal for this graph")
	}
	b.WriteString("\n")
	launches := "1 launch"
	if !isLaunched {
		launches = diag.Count(loop.Launches, "run")
	} else if loop.Launches != 1 {
		launches = fmt.Sprint(loop.Launches, " launches")
	}
	writeLoopsRun(b, loop, launches, awaited)
}

func writeLoopsRun(b *strings.Builder, loop cgramap.LoopReport, launches, awaited string) {
	fmt.Fprintf(b, "  bound %d from %s: %s\n", loop.MII, loop.Bound, loop.BoundDetail)
	fmt.Fprintf(b, "  %s; %s in %s take %s", diag.Count(loop.Ops, "operation"), diag.Count(loop.Iterations, "iteration"),
		launches, diag.Count(loop.Cycles, "cycle"))
	if loop.Stalls > 0 {
		fmt.Fprintf(b, ", %d of them waiting for %s", loop.Stalls, awaited)
	}
	b.WriteString("\n")
}

// placementGrid shows each tile's operations as opcode@cycle or, where that would not fit a screen, their number.
func placementGrid(placement []cgramap.Placement, rows, cols int, tile string) string {
	const widest, tallest = 100, 24
	named, counted := newGrid(rows, cols), newGrid(rows, cols)
	for _, p := range slices.SortedStableFunc(slices.Values(placement), func(a, b cgramap.Placement) int { return cmp.Compare(a.Cycle, b.Cycle) }) {
		named[p.Row][p.Col] = append(named[p.Row][p.Col], fmt.Sprintf("%s@%d", p.Opcode, p.Cycle))
		counted[p.Row][p.Col] = []string{strconv.Itoa(len(named[p.Row][p.Col]))}
	}
	lines := named.Lines()
	if len(lines) > tallest || slices.ContainsFunc(lines, func(line string) bool { return len(line) > widest }) {
		lines = append([]string{"  operations on each " + tile + ":"}, counted.Lines()...)
	}
	return strings.Join(lines, "\n") + "\n"
}
