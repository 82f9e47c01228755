// This file lays out sweeps and suites as text.

package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/explore"
)

var statuses = []explore.Status{explore.Verified, explore.Unmappable, explore.Timeout, explore.Mismatch, explore.Error, explore.Pending}

// Tally counts the points by their status.
func Tally(t *explore.Table) string {
	counts := map[explore.Status]int{}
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

// LeftOut names the kernels that have no part in the front's means, or is empty.
func LeftOut(t *explore.Table) string {
	verified := map[string]bool{}
	for _, row := range t.Rows {
		verified[row.Kernel] = verified[row.Kernel] || row.Status == explore.Verified
	}
	maps.DeleteFunc(verified, func(_ string, somewhere bool) bool { return somewhere })
	if len(verified) == 0 {
		return ""
	}
	return fmt.Sprintf("The front leaves out what no design has run: %s.", strings.Join(slices.Sorted(maps.Keys(verified)), ", "))
}

// SweepText counts a sweep's points, of which so many have just run, and lists its Pareto front.
func SweepText(t *explore.Table, ran int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%d ran now)\n", Tally(t), ran)
	for _, status := range statuses {
		if i := slices.IndexFunc(t.Rows, func(r explore.Row) bool { return r.Status == status && r.Reason != "" }); i >= 0 {
			fmt.Fprintf(&b, "  the first %s one is point %d: %s\n", status, t.Rows[i].Point, t.Rows[i].Reason)
		}
	}
	front := t.Front()
	if len(front) == 0 {
		return b.String() + "\nno design has run every kernel, so there is no Pareto front\n"
	}
	table := [][]string{slices.Concat([]string{"", "design"}, t.Keys, []string{"area", "cycles", "energy"})}
	for _, d := range front {
		table = append(table, slices.Concat([]string{"", fmt.Sprint(d.Design)}, d.Values, strings.Fields(fmt.Sprintf("%.0f %.0f %.0f", d.Area, d.Cycles, d.Energy))))
	}
	b.WriteString("\nPareto front of cycles against area. Cycles and energy are geometric means over the kernels; area and energy are estimates.\n")
	if note := LeftOut(t); note != "" {
		b.WriteString(note + "\n")
	}
	return b.String() + "\n" + strings.Join(align(table), "\n") + "\n"
}

// SuiteText gives an account of each case that failed, names the files that were updated, and counts the cases.
func SuiteText(outcomes []explore.Outcome, updated []string) string {
	var b strings.Builder
	passed := 0
	for _, o := range outcomes {
		if o.Passed {
			passed++
		} else {
			fmt.Fprintf(&b, "FAIL %s\n  %s\n", o.Name, strings.Join(explore.Account(o), "\n  "))
		}
	}
	for _, file := range updated {
		fmt.Fprintf(&b, "updated %s\n", file)
	}
	return b.String() + fmt.Sprintf("%d of %s passed\n", passed, diag.Count(len(outcomes), "case"))
}
