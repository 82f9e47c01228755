// This file says in words why a loop has its II.

package report

import (
	"fmt"
	"slices"
	"strings"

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
	b.WriteString("  slots in use:\n")
	for _, use := range e.Use {
		if use.Slots > 0 {
			fmt.Fprintf(b, "    %-12s %3d%%  %d of %d\n", use.Resource, (100*use.Used+use.Slots/2)/use.Slots, use.Used, use.Slots)
		}
	}
	if len(e.Failures)+len(e.Remedies) > 0 {
		b.WriteString("  what would lower II:\n")
	}
	if len(e.Failures) > 0 {
		fmt.Fprintf(b, "    a higher %s, or more of the congested resources, may reach the bound\n", diag.Effort)
	}
	for _, remedy := range e.Remedies {
		fmt.Fprintf(b, "    %s: the bound would be %d, from %s\n", remedy.Change, remedy.Bound, remedy.Cause)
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
