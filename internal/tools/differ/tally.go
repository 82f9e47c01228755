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
