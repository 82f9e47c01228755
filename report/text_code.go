// This file words the report for OpenEdgeCGRA, whose II counts instructions of several cycles each.

package report

import (
	"fmt"
	"strings"

	"cgramap"
	"cgramap/arch/openedge"
	"cgramap/internal/diag"
)

// writeCode is [writeMappings] for that chip.
func writeCode(b *strings.Builder, r *cgramap.Report, chip openedge.Chip) {
	fmt.Fprintf(b, "%s on %s (%dx%d cells, %s bus)\n", r.Kernel, r.Arch, chip.Rows, chip.Cols, chip.Bus)
	atMost := ""
	if chip.Bus == openedge.Interleaved {
		atMost = "at most "
	}
	for _, loop := range r.Loops {
		fmt.Fprintf(b, "\nloop %s: II %d", loop.Name, loop.II)
		if loop.Optimal {
			b.WriteString(", optimal for this graph")
		}
		fmt.Fprintf(b, "; it repeats %s in %s%s\n", diag.Count(loop.II, "instruction"), atMost, diag.Count(loop.IICycles, "cycle"))
		writeLoopsRun(b, loop, diag.Count(loop.Launches, "run"), "accesses and multiplications")
		if loop.Explanation != nil {
			writeUse(b, loop.Explanation.Use)
		}
		b.WriteString("\n" + placementGrid(loop.Placement, chip.Rows, chip.Cols, "cell"))
	}
	if r.Listing != "" {
		b.WriteString("\n" + r.Listing)
	}
}
