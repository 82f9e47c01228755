// This file lays out sweeps and suites as text.

package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/frontend/native"
	"cgramap/internal/diag"
	"cgramap/sweep"
)

const aboutMeans = "Figures are geometric means over the kernels, and all but cycles are estimates. Time is cycles times the gates on the longest path."

var statuses = []sweep.Status{sweep.Verified, sweep.Unmappable, sweep.Timeout, sweep.Mismatch, sweep.Error, sweep.Pending}

// tally counts the points by their status.
func tally(t *sweep.Table) string {
	counts := map[sweep.Status]int{}
	for _, row := range t.Rows {
		counts[row.Status]++
	}
	var parts []string
	for _, status := range statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", diag.Count(len(t.Rows), "point"), strings.Join(parts, ", ")), ": ")
}

// sweepWarnings lists the first few different warnings, each with the points that have it.
func sweepWarnings(t *sweep.Table) (lines []string) {
	const most = 10
	var texts []string
	first, counts := map[string]int{}, map[string]int{}
	for _, row := range t.Rows {
		for _, text := range row.Warnings {
			if counts[text] == 0 {
				texts, first[text] = append(texts, text), row.Point
			}
			counts[text]++
		}
	}
	for _, text := range texts[:min(len(texts), most)] {
		more := ""
		if counts[text] > 1 {
			more = fmt.Sprintf(" and %d more", counts[text]-1)
		}
		lines = append(lines, fmt.Sprintf("warning for point %d%s: %s", first[text], more, text))
	}
	if len(texts) > most {
		lines = append(lines, fmt.Sprintf("the table of points has %s", diag.Count(len(texts)-most, "other warning")))
	}
	return lines
}

// frontNotes says what a reader must know to compare the designs, a sentence each.
func frontNotes(t *sweep.Table) (notes []string) {
	if those := "that"; slices.Contains(t.Keys, "seed") {
		if t.Goal == sweep.Cycles {
			those = "those"
		}
		notes = append(notes, fmt.Sprintf("They are averaged over the seeds; the spread runs from the %s of the best seed to %s of the worst.", t.Goal, those))
	}
	if note := leftOut(t); note != "" {
		notes = append(notes, note)
	}
	if lacksAreas(t) {
		notes = append(notes, "OpenEdgeCGRA has no area estimate, so all its designs are listed, by their cycles.")
	}
	if lacksDepths(t) {
		notes = append(notes, "Some results are from a cgramap that did not estimate time, so all their designs are listed; run the sweep's own file again.")
	}
	ofWork := slices.DeleteFunc(slices.Clone(t.Keys), func(key string) bool {
		group, _, _ := strings.Cut(key, ".")
		return !slices.Contains([]string{"define", "arg", "data", "func", "include", "link"}, group)
	})
	if len(ofWork) > 0 {
		notes = append(notes, fmt.Sprintf("Designs that differ in %s may do different work, and the front favours those that do less.", strings.Join(ofWork, " or ")))
	}
	return notes
}

func lacksAreas(t *sweep.Table) bool {
	return slices.ContainsFunc(t.Designs(), func(d sweep.Design) bool { return !d.HasArea() })
}

func lacksDepths(t *sweep.Table) bool {
	return slices.ContainsFunc(t.Designs(), func(d sweep.Design) bool { return d.HasArea() && !t.Goal.Ranks(d) })
}

// frontTable returns a row of headings, and one for each design on the Pareto front. A dash stands for an estimate that is missing.
func frontTable(t *sweep.Table) [][]string {
	headings := []string{"area", "cycles", "energy", "time", "speedup", "spread"}
	if !slices.Contains(t.Keys, "seed") {
		headings = headings[:len(headings)-1]
	}
	estimate := func(format string, figure float64) string {
		if figure == 0 {
			return "-"
		}
		return fmt.Sprintf(format, figure)
	}
	table := [][]string{slices.Concat([]string{"design"}, t.Keys, headings)}
	for _, d := range t.Front() {
		figures := []string{
			estimate("%.0f", d.Area), fmt.Sprintf("%.0f", d.Cycles), fmt.Sprintf("%.0f", d.Energy), estimate("%.0f", d.Time), estimate("%.2f", d.Speedup),
			fmt.Sprintf("%.0f..%.0f", t.Goal.Of(d).Min, t.Goal.Of(d).Max),
		}
		table = append(table, slices.Concat([]string{fmt.Sprint(d.Design)}, d.Values, figures[:len(headings)]))
	}
	return table
}

// leftOut names the kernels that have no part in the front's means, or is empty.
func leftOut(t *sweep.Table) string {
	verified := map[string]bool{}
	for _, row := range t.Rows {
		verified[row.Kernel] = verified[row.Kernel] || row.Status == sweep.Verified
	}
	maps.DeleteFunc(verified, func(_ string, somewhere bool) bool { return somewhere })
	if len(verified) == 0 {
		return ""
	}
	return fmt.Sprintf("The front leaves out what no design has run: %s.", strings.Join(slices.Sorted(maps.Keys(verified)), ", "))
}

// SweepText counts a sweep's points, of which so many have just run, and lists its Pareto front.
func SweepText(t *sweep.Table, ran int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%d ran now)\n", tally(t), ran)
	for _, status := range statuses {
		if i := slices.IndexFunc(t.Rows, func(r sweep.Row) bool { return r.Status == status && r.Reason != "" }); i >= 0 {
			fmt.Fprintf(&b, "  the first %s one is point %d: %s\n", status, t.Rows[i].Point, t.Rows[i].Reason)
		}
	}
	for _, line := range sweepWarnings(t) {
		fmt.Fprintf(&b, "  %s\n", line)
	}
	table := frontTable(t)
	if len(table) == 1 {
		return b.String() + "\nno design has run every kernel, so there is no Pareto front\n"
	}
	for i, row := range table {
		table[i] = append([]string{""}, row...) // which indents it
	}
	fmt.Fprintf(&b, "\nPareto front of %s against area. %s\n", t.Goal, aboutMeans)
	for _, note := range frontNotes(t) {
		b.WriteString(note + "\n")
	}
	return b.String() + "\n" + strings.Join(align(table), "\n") + "\n"
}

// SuiteText gives an account of each case that failed or has warnings, names the files that were updated, and counts the cases.
func SuiteText(outcomes []sweep.Outcome, updated []string) string {
	var b strings.Builder
	passed := 0
	for _, o := range outcomes {
		if o.Passed {
			passed++
		} else {
			fmt.Fprintf(&b, "FAIL %s\n  %s\n", o.Name, strings.Join(sweep.Account(o), "\n  "))
		}
		if o.GCC != nil && (o.GCC.Status == native.Close || o.GCC.Status == native.Skipped) {
			fmt.Fprintf(&b, "gcc for %s: %s\n", o.Name, o.GCC)
		}
		for _, warning := range o.Warnings {
			fmt.Fprintf(&b, "warning for %s: %s\n", o.Name, warning)
		}
	}
	for _, file := range updated {
		fmt.Fprintf(&b, "updated %s\n", file)
	}
	return b.String() + gccTally(outcomes) + fmt.Sprintf("%d of %s passed\n", passed, diag.Count(len(outcomes), "case"))
}

// gccTally is a line that counts the comparisons with gcc by their status, or "" if there were none.
func gccTally(outcomes []sweep.Outcome) string {
	counts := map[native.Status]int{}
	for _, o := range outcomes {
		if o.GCC != nil {
			counts[o.GCC.Status]++
		}
	}
	if len(counts) == 0 {
		return ""
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
	}
	return "against gcc: " + strings.Join(parts, ", ") + "\n"
}
