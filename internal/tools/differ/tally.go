package differ

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tally counts verdicts.
type Tally struct {
	Outcomes        [Fault + 1]int
	loops, loopsRun int
	rows            map[string]int
}

// Add counts a verdict, and reports whether it is the first of its class.
func (t *Tally) Add(v Verdict) (first bool) {
	if t.rows == nil {
		t.rows = map[string]int{}
	}
	t.Outcomes[v.Outcome]++
	t.loops, t.loopsRun = t.loops+v.Loops, t.loopsRun+v.LoopsRun
	t.rows[v.Class()]++
	for _, extra := range v.Extras {
		t.rows["went through "+extra]++
	}
	for _, reason := range v.HostCode {
		t.rows["left a loop on the host: "+reason]++
	}
	if v.HostCycles > 0 {
		t.rows["took, under the array's control, "+v.against()]++
	}
	if v.Pragma != "" {
		t.rows["went on without a refused pragma: "+v.Pragma]++
	}
	return t.rows[v.Class()] == 1
}

func (t *Tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%6d pairs, with %d loops on the array, of which %d ran on the first data\n",
		t.Outcomes[Verified]+t.Outcomes[Refused]+t.Outcomes[Fault], t.loops, t.loopsRun)
	for _, row := range slices.Sorted(maps.Keys(t.rows)) {
		fmt.Fprintf(&text, "%6d %s\n", t.rows[row], row)
	}
	return text.String()
}

func (v Verdict) against() string {
	switch ratio := float64(v.Cycles) / float64(v.HostCycles); {
	case ratio > 1.5:
		return "over 1.5 times the cycles of the host's"
	case ratio > 1:
		return "more cycles than under the host's"
	}
	return "no more cycles than under the host's"
}
