// This file lists what a solver has shown at each II.

package report

import (
	"fmt"
	"strings"

	"cgramap/internal/diag"
	"cgramap/mapper"
)

func writeProof(b *strings.Builder, p *mapper.Proof) {
	fmt.Fprintf(b, "  %s mapper, solver %s:\n", p.Method, p.Solver)
	for _, verdict := range p.Verdicts {
		fmt.Fprintf(b, "    %s\n", verdict)
	}
	if m := p.Minimum; m != nil {
		outcome := "less may be possible"
		if m.Proven {
			outcome = fmt.Sprintf("the least within %s", diag.Count(m.Length, "cycle"))
		}
		fmt.Fprintf(b, "    %s: %d, from %d; %s\n", m.Goal, m.Value, m.Before, outcome)
	}
}
