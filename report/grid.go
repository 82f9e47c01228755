// This file lines text up in columns, for tables and for grids of tiles.

package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// grid holds the lines to show in each tile, by row and column.
type grid [][][]string

// newGrid returns empty tiles.
func newGrid(rows, cols int) grid {
	g := make(grid, rows)
	for row := range g {
		g[row] = make([][]string, cols)
	}
	return g
}

// Lines returns the grid in aligned columns, with a dot for an empty tile.
func (g grid) Lines() []string {
	header := []string{"", ""}
	for col := range g[0] {
		header = append(header, fmt.Sprintf("c%d", col))
	}
	table := [][]string{header}
	for row, tiles := range g {
		top := len(table)
		for col, tile := range tiles {
			if len(tile) == 0 {
				tile = []string{"."}
			}
			for i, text := range tile {
				if top+i == len(table) {
					table = append(table, make([]string, len(header)))
				}
				table[top+i][2+col] = text
			}
		}
		table[top][1] = fmt.Sprintf("r%d", row)
	}
	return align(table)
}

// align returns a table's rows with its columns lined up.
func align(table [][]string) []string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range table {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a strings.Builder cannot fail
	var lines []string
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
