// This file says where a run's cycles went: to which loops and blocks, and to loading which regions.

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
)

var costNames = [...]string{"steady", "fill+drain", "stalls", "launch", "config"}

func partsOf(c cgramap.Cost) [len(costNames)]int64 {
	return [...]int64{c.Steady, c.FillDrain, c.Stalls, c.Launch, c.Config}
}

func sumOf(blocks []cgramap.BlockReport) (sum cgramap.Cost) {
	for _, b := range blocks {
		c := b.Cost
		sum = cgramap.Cost{
			Total: sum.Total + c.Total, Steady: sum.Steady + c.Steady, FillDrain: sum.FillDrain + c.FillDrain,
			Stalls: sum.Stalls + c.Stalls, Launch: sum.Launch + c.Launch, Config: sum.Config + c.Config,
		}
	}
	return sum
}

// byCost returns the loops and the straight blocks, each with the dearest first.
func byCost(blocks []cgramap.BlockReport) (loops, straight []cgramap.BlockReport) {
	for _, b := range slices.SortedStableFunc(slices.Values(blocks), func(a, b cgramap.BlockReport) int { return cmp.Compare(b.Cost.Total, a.Cost.Total) }) {
		if b.IsLoop {
			loops = append(loops, b)
		} else {
			straight = append(straight, b)
		}
	}
	return loops, straight
}

// writeCost is the whole account of a kernel that has one loop and nothing else on the array.
func writeCost(b *strings.Builder, c cgramap.Cost) {
	var terms []string
	for i, part := range partsOf(c) {
		if part > 0 {
			terms = append(terms, fmt.Sprint(costNames[i], " ", part))
		}
	}
	if len(terms) > 0 {
		fmt.Fprintf(b, "  cost %d = %s\n", c.Total, strings.Join(terms, " + "))
	}
}

// writeCosts gives a table whose unindented rows add up to the run's cycles. It leaves out the parts that nothing has.
func writeCosts(b *strings.Builder, r *cgramap.Report, m *cgramap.Machine) {
	const mostStraight, leastPercent = 3, 5
	all := partsOf(sumOf(r.Blocks))
	var table [][]string
	addRow := func(name, total, share string, part func(int) string) {
		row := []string{name, total, share}
		for i := range all {
			if all[i] > 0 {
				row = append(row, part(i))
			}
		}
		table = append(table, row)
	}
	add := func(name string, c cgramap.Cost) {
		addRow("  "+name, fmt.Sprint(c.Total), fmt.Sprint(percentOf(c.Total, r.Cycles.Total), "%"), func(i int) string {
			if part := partsOf(c)[i]; part > 0 {
				return fmt.Sprint(part)
			}
			return ""
		})
	}
	addRow("where the cycles went", "cycles", "share", func(i int) string { return costNames[i] })
	loops, straight := byCost(r.Blocks)
	for _, loop := range loops {
		add("loop "+loop.Name, loop.Cost)
	}
	if len(straight) > 0 {
		add(diag.Count(len(straight), "straight block"), sumOf(straight))
	}
	for _, block := range straight[:min(len(straight), mostStraight)] {
		if percentOf(block.Cost.Total, r.Cycles.Total) >= leastPercent {
			add(fmt.Sprintf("  %s, %s", block.Name, diag.Count(block.Runs, "run")), block.Cost)
		}
	}
	if m.OpenEdge == nil {
		add("transfers", cgramap.Cost{Total: r.Cycles.Transfer})
	}
	add("host", cgramap.Cost{Total: r.Cycles.Host})
	b.WriteString("\n" + strings.Join(align(flushRight(table)), "\n") + "\n")
}

func percentOf(part, whole int64) int64 { return (100*part + whole/2) / max(whole, 1) }

// flushRight pads the cells of all columns but the first, so that numbers end below each other.
func flushRight(table [][]string) [][]string {
	for col := 1; col < len(table[0]); col++ {
		width := 0
		for _, row := range table {
			width = max(width, len(row[col]))
		}
		for _, row := range table {
			row[col] = fmt.Sprintf("%*s", width, row[col])
		}
	}
	return table
}

// writeRegions lists, in their order, those that took the most words to load.
func writeRegions(b *strings.Builder, r *cgramap.Report, m *cgramap.Machine) {
	const most = 6
	numbers, held := make([]int, len(r.Regions)), make([][]cgramap.BlockReport, len(r.Regions))
	for _, block := range r.Blocks {
		numbers[block.Region], held[block.Region] = block.Region, append(held[block.Region], block)
	}
	slices.SortStableFunc(numbers, func(x, y int) int { return cmp.Compare(r.Regions[y].ConfigWords, r.Regions[x].ConfigWords) })
	regions, owner, context := "regions", "the array", "context"
	if m.OpenEdge != nil {
		regions, owner, context = "kernels", "a cell", "instruction"
	}
	fmt.Fprintf(b, "\n%s (the host loads each whole, into %s's %s)\n", regions, owner, diag.Count(m.Contexts, context))
	for _, number := range slices.Sorted(slices.Values(numbers[:min(len(numbers), most)])) {
		region, loading := r.Regions[number], "never loaded"
		if region.Loads > 0 {
			loading = fmt.Sprintf("%s, %s written", diag.Count(region.Loads, "load"), diag.Count(region.ConfigWords, "word"))
		}
		fmt.Fprintf(b, "  %d: %s for %s; %s\n", number, diag.Count(region.Contexts, context), contentsOf(held[number]), loading)
	}
	if len(numbers) > most {
		fmt.Fprintf(b, "  and %d more\n", len(numbers)-most)
	}
}

func contentsOf(blocks []cgramap.BlockReport) string {
	var contents []string
	loops, straight := byCost(blocks)
	if len(loops) == 1 {
		contents = append(contents, "loop "+loops[0].Name)
	} else if len(loops) > 1 {
		contents = append(contents, diag.Count(len(loops), "loop"))
	}
	if len(straight) == 1 {
		contents = append(contents, "block "+straight[0].Name)
	} else if len(straight) > 1 {
		contents = append(contents, diag.Count(len(straight), "straight block"))
	}
	return strings.Join(contents, " and ")
}
