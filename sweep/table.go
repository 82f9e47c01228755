// This file is a sweep's table of results, and its CSV.

package sweep

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Table is a sweep's results: all designs of the first kernel, then of the next.
type Table struct {
	Keys []string `json:"keys"` // that the sweep varies
	Rows []Row    `json:"rows"`
	// Goal is what the front sets against area. The caller chooses it; it is not stored.
	Goal Goal `json:"goal"`
}

// Row is one kernel on one design. Points and designs count from 1, and a design has the number of its first point.
type Row struct {
	Point  int      `json:"point"`
	Design int      `json:"design"`
	Kernel string   `json:"kernel"`
	Values []string `json:"values"` // one for each key
	Result
	Command string `json:"command"` // that repeats it
}

var designColumns = []string{"on_front", "design_cycles", "design_cycles_min", "design_cycles_max", "design_time", "design_energy", "design_speedup"}

// WriteCSV writes a row for each point. A varied key that has a column's name, such as ii, gets the prefix "vary.".
// The columns from on_front have what Designs says of the point's design. The figures that version 1 lacks come last, so that no column has moved.
func (t *Table) WriteCSV(w io.Writer) error {
	figures, _ := figureColumns(&Figures{})
	header := []string{"kernel"}
	for _, key := range t.Keys {
		if slices.Contains(figures, key) {
			key = "vary." + key
		}
		header = append(header, key)
	}
	out := csv.NewWriter(w)
	write := func(cells ...[]string) {
		record := slices.Concat(cells...)
		for i, cell := range record {
			record[i] = asText(cell)
		}
		_ = out.Write(record) // Error has the first failure
	}
	write(header, []string{"status"}, figures[:firstFigures], []string{"reason", "point", "design", "command", "warnings"}, designColumns, figures[firstFigures:])
	ofDesigns := map[int][]string{}
	for _, d := range t.Designs() {
		ofDesigns[d.Design] = []string{strconv.FormatBool(d.OnFront), decimal(d.Cycles), decimal(d.CyclesMin), decimal(d.CyclesMax), decimal(d.Time), decimal(d.Energy), decimal(d.Speedup)}
	}
	for i, number := range t.designNumbers() {
		row, ofDesign := t.Rows[i], ofDesigns[number]
		if ofDesign == nil {
			ofDesign = append([]string{"false"}, make([]string, len(designColumns)-1)...)
		}
		cells := make([]string, len(figures))
		for i := 0; row.Figures != nil && i < len(cells); i++ {
			cells[i] = cellOf(reflect.ValueOf(*row.Figures).Field(i))
		}
		write([]string{row.Kernel}, row.Values, []string{string(row.Status)}, cells[:firstFigures],
			[]string{row.Reason, strconv.Itoa(row.Point), strconv.Itoa(number), row.Command, strings.Join(row.Warnings, " | ")}, ofDesign, cells[firstFigures:])
	}
	out.Flush()
	return out.Error()
}

func cellOf(value reflect.Value) string {
	if value.CanFloat() {
		return decimal(value.Float())
	}
	return fmt.Sprint(value)
}

func decimal(number float64) string {
	const decimals = 1e6
	return strconv.FormatFloat(math.Round(number*decimals)/decimals, 'f', -1, 64)
}

var (
	formulaStart = regexp.MustCompile(`^(?:[\t\r\n]|\s*[-=+@＝＋－＠])`) // some spreadsheets trim a cell, and take the full-width signs
	plainNumber  = regexp.MustCompile(`^[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?$`)
)

// asText keeps a spreadsheet from taking a cell for a formula.
func asText(cell string) string {
	if formulaStart.MatchString(cell) && !plainNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
