// This file compares a launch that the testbench has traced with the simulator's, to find where they part.

package rtl

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Trace is the steps of one launch on the Verilog, read one at a time.
type Trace struct {
	*Design
	file  *os.File
	lines *bufio.Reader
	next  int64 // the clock after the last step read
}

// Difference is the first signal whose word is not the simulator's.
type Difference struct {
	Cycle              int64 // of the launch, stalls included
	Signal             string
	Verilog, Simulator string
}

// OpenTrace opens the trace of the last Run.
func (r *Runner) OpenTrace(d *Design) (*Trace, error) {
	file, err := os.Open(filepath.Join(r.Folder, "trace.txt"))
	if err != nil {
		return nil, err
	}
	return &Trace{Design: d, file: file, lines: bufio.NewReader(file)}, nil
}

// Close closes the trace's file.
func (t *Trace) Close() error { return t.file.Close() }

// Compare takes the simulator's next step, which ends at the given clock. It returns nil if the Verilog's is the same.
func (t *Trace) Compare(clock int64, word func(arch.ResourceID) opgraph.Word) *Difference {
	line, _ := t.lines.ReadString('\n') // a launch that ended early leaves none
	words, resources := strings.Fields(line), t.machine.Resources
	if len(words) != 1+len(resources) {
		return &Difference{Cycle: t.next, Signal: "busy", Verilog: "0", Simulator: "1"}
	}
	stepped, _ := strconv.ParseInt(words[0], 16, 64) // the testbench's own counter is never unknown
	t.next = clock + 1
	differs := func(id arch.ResourceID) bool {
		got, err := strconv.ParseUint(words[1+id], 16, 64)
		return err != nil || opgraph.Word(got) != word(id)
	}
	var wrong []arch.ResourceID
	for id := range arch.ResourceID(len(resources)) {
		if differs(id) {
			wrong = append(wrong, id)
		}
	}
	switch {
	case len(wrong) > 0:
		// Name a cause, and not a signal that only passes a wrong word on within the cycle.
		id := wrong[max(slices.IndexFunc(wrong, func(id arch.ResourceID) bool { return !slices.ContainsFunc(t.sources(id), differs) }), 0)]
		return &Difference{Cycle: min(clock, stepped), Signal: t.path(id), Verilog: "0x" + words[1+id], Simulator: fmt.Sprintf("%#x", uint64(word(id)))}
	case stepped != clock:
		return &Difference{Cycle: min(clock, stepped), Signal: "cg_step", Verilog: fmt.Sprint(bit(stepped < clock)), Simulator: fmt.Sprint(bit(clock < stepped))}
	}
	return nil
}

// End returns the difference of a launch whose steps were all the same, but which the testbench found busy after them.
func (t *Trace) End(v Verdict) *Difference {
	if !v.overran {
		return nil
	}
	return &Difference{Cycle: t.next, Signal: "busy", Verilog: "1", Simulator: "0"}
}
