// This file says in words why a loop has its II, and a straight block its length.

package report

import (
	"fmt"
	"slices"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/mapper"
)

func writeExplanation(b *strings.Builder, e *mapper.Explanation) {
	b.WriteString("\n  bounds on II (* binds):\n")
	for _, bound := range e.Bounds {
		mark := " "
		if bound.Binds {
			mark = "*"
		}
		fmt.Fprintf(b, "  %s %3d  %s: %s\n", mark, bound.II, bound.Cause, bound.Detail)
		writeRecurrence(b, bound.Cycle)
	}
	for _, f := range e.Failures {
		fmt.Fprintf(b, "  II %d was not reached: the best of %s left %s", f.II, diag.Count(f.Attempts, "attempt"), diag.Count(f.Conflicts, "conflict"))
		if len(f.Congested) > 0 {
			fmt.Fprintf(b, "; most congested were %s", strings.Join(f.Congested, ", "))
		}
		b.WriteString("\n")
	}
	for _, s := range e.Stalling {
		fmt.Fprintf(b, "  II %d was passed over: an iteration would wait about %.2f cycles for memory banks\n", s.II, s.Stalls)
	}
	writeConflicts(b, e.Conflicts)
	writeUse(b, e.Use)
	writeHomes(b, e.Homes)
	if len(e.Failures)+len(e.Remedies)+len(e.Doubts) > 0 {
		b.WriteString("  what would lower II:\n")
	}
	if len(e.Failures) > 0 {
		fmt.Fprintf(b, "    a higher %s, or more of the congested resources, may reach the bound\n", diag.Effort)
	}
	for _, d := range e.Doubts {
		fmt.Fprintf(b, "    the %s of %s at line %d (%s) waits for an earlier iteration's %s at line %d (%s), in case they touch one element;\n",
			d.To.Opcode, d.Array, d.To.Line, d.To.Name, d.From.Opcode, d.From.Line, d.From.Name)
		b.WriteString("      if they never do, write #pragma GCC ivdep above the loop\n")
	}
	for _, remedy := range e.Remedies {
		fmt.Fprintf(b, "    %s: the bound would be %d, from %s\n", remedy.Change, remedy.Bound, remedy.Cause)
	}
}

func writeConflicts(b *strings.Builder, conflicts []mapper.Conflict) {
	const mostShown = 6
	if len(conflicts) > 0 {
		b.WriteString("  accesses that want the same bank:\n")
	}
	name := func(m mapper.Member) string {
		if m.Line == 0 {
			return m.Name
		}
		return fmt.Sprintf("%s (line %d)", m.Name, m.Line)
	}
	for _, c := range conflicts[:min(len(conflicts), mostShown)] {
		fmt.Fprintf(b, "    %3.0f%% of the time  %s and %s", 100*c.Share, name(c.Accesses[0]), name(c.Accesses[1]))
		if c.IsIrregular {
			b.WriteString(", with an irregular address")
		}
		b.WriteString("\n")
	}
	if len(conflicts) > mostShown {
		fmt.Fprintf(b, "    and %d more\n", len(conflicts)-mostShown)
	}
}

func writeUse(b *strings.Builder, uses []mapper.Use) {
	b.WriteString("  slots in use:\n")
	for _, use := range uses {
		if use.Slots > 0 {
			fmt.Fprintf(b, "    %-12s %3d%%  %d of %d\n", use.Resource, (100*use.Used+use.Slots/2)/use.Slots, use.Used, use.Slots)
		}
	}
}

// writeBlocks explains the straight blocks, if they have explanations. One that is cut into parts is explained once.
func writeBlocks(b *strings.Builder, blocks []cgramap.BlockReport) {
	for i, block := range blocks {
		if block.Explanation == nil || block.Continues {
			continue
		}
		length, ops, parts := block.Contexts, block.Ops, 1
		for ; i+parts < len(blocks) && blocks[i+parts].Continues; parts++ {
			length, ops = length+blocks[i+parts].Contexts, ops+blocks[i+parts].Ops
		}
		fmt.Fprintf(b, "\nblock %s: %s for %s; %s", block.Name, diag.Count(length, "cycle"), diag.Count(ops, "operation"), diag.Count(block.Runs, "run"))
		if parts > 1 {
			fmt.Fprintf(b, "; cut into %d parts, up to %s", parts, blocks[i+parts-1].Name)
		}
		bound := highestOf(block.Explanation.Bounds)
		fmt.Fprintf(b, "\n  bound %d from %s: %s", bound.II, bound.Cause, bound.Detail)
		if length > bound.II {
			fmt.Fprintf(b, "; routes and waiting add %d", length-bound.II)
		}
		b.WriteString("\n")
		writeConflicts(b, block.Explanation.Conflicts)
		writeHomes(b, block.Explanation.Homes)
	}
}

func highestOf(bounds []mapper.BoundReport) (highest mapper.BoundReport) {
	for _, bound := range bounds {
		if bound.II > highest.II {
			highest = bound
		}
	}
	return highest
}

func writeHomes(b *strings.Builder, homes []mapper.Home) {
	writeVariables(b, "reads", slices.DeleteFunc(slices.Clone(homes), func(h mapper.Home) bool { return !h.IsRead }))
	writeVariables(b, "writes", slices.DeleteFunc(slices.Clone(homes), func(h mapper.Home) bool { return !h.IsWritten }))
}

// writeVariables takes homes in the order of their variables, and names each of those once.
func writeVariables(b *strings.Builder, verb string, homes []mapper.Home) {
	const most = 8
	var variables []string
	for i, home := range homes {
		if i > 0 && homes[i-1].Variable == home.Variable {
			variables[len(variables)-1] += " and " + home.Register
		} else {
			variables = append(variables, home.Variable+" at "+home.Register)
		}
	}
	if len(variables) > 0 {
		fmt.Fprintf(b, "  %s %s\n", verb, firstOf(variables, most))
	}
}

// writeRecurrence gives each source line once for the operations on it that follow each other.
func writeRecurrence(b *strings.Builder, cycle []mapper.Member) {
	for len(cycle) > 0 {
		run := slices.IndexFunc(cycle, func(m mapper.Member) bool { return m.Line != cycle[0].Line })
		if run < 0 {
			run = len(cycle)
		}
		var operations []string
		for _, m := range cycle[:run] {
			operations = append(operations, fmt.Sprintf("%s (%s)", m.Opcode, m.Name))
		}
		b.WriteString("           " + strings.Join(operations, " -> "))
		if cycle[0].Line > 0 {
			b.WriteString(strings.TrimSuffix(fmt.Sprintf(", line %d: %s", cycle[0].Line, cycle[0].Source), ": "))
		}
		b.WriteString("\n")
		cycle = cycle[run:]
	}
}
