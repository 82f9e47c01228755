package explore

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
)

// Table is a sweep's results: all designs of the first kernel, then of the next.
type Table struct {
	Keys []string `json:"keys"` // that the sweep varies
	Rows []Row    `json:"rows"`
}

// Row is one kernel on one design. Points and designs count from 1, so a design has the number of its first kernel's point.
type Row struct {
	Point  int      `json:"point"`
	Design int      `json:"design"`
	Kernel string   `json:"kernel"`
	Values []string `json:"values"` // one for each key
	Result
	Command string `json:"command"` // that repeats it
}

// Design is a value for each key, with what all kernels gave on it.
type Design struct {
	Design  int      `json:"design"`
	Values  []string `json:"values"`
	Area    float64  `json:"area"`
	Cycles  float64  `json:"cycles"` // the geometric mean over the kernels, like Energy
	Energy  float64  `json:"energy"`
	OnFront bool     `json:"on_front"` // no other is as good in area and cycles, and better in one
}

// Designs returns those on which every kernel was verified, by rising area.
// A kernel that no design runs tells them apart in nothing, so it is left out.
func (t *Table) Designs() []Design {
	runs, sums, counts := map[string]bool{}, map[int]*Design{}, map[int]int{}
	for _, row := range t.Rows {
		if row.Status != Verified {
			continue
		}
		if runs[row.Kernel] = true; sums[row.Design] == nil {
			sums[row.Design] = &Design{Design: row.Design, Values: row.Values, Area: row.Area}
		}
		sums[row.Design].Cycles += math.Log(max(float64(row.Cycles), 1))
		sums[row.Design].Energy += math.Log(max(row.Energy, 1))
		counts[row.Design]++
	}
	designs := []Design{}
	for number, d := range sums {
		if kernels := float64(len(runs)); counts[number] == len(runs) {
			d.Cycles, d.Energy = math.Exp(d.Cycles/kernels), math.Exp(d.Energy/kernels)
			designs = append(designs, *d)
		}
	}
	slices.SortFunc(designs, func(a, b Design) int {
		return cmp.Or(cmp.Compare(a.Area, b.Area), cmp.Compare(a.Cycles, b.Cycles), cmp.Compare(a.Design, b.Design))
	})
	best := Design{Cycles: math.Inf(1)}
	for i, d := range designs {
		if designs[i].OnFront = d.Cycles < best.Cycles || d.Cycles == best.Cycles && d.Area == best.Area; designs[i].OnFront {
			best = d
		}
	}
	return designs
}

// Front returns the Pareto front of cycles against area.
func (t *Table) Front() []Design {
	return slices.DeleteFunc(t.Designs(), func(d Design) bool { return !d.OnFront })
}

// WriteCSV writes a row for each point. A varied key that has a column's name, such as ii, gets the prefix "vary.".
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
	write(header, []string{"status"}, figures, []string{"reason", "point", "design", "command"})
	for _, row := range t.Rows {
		cells := make([]string, len(figures))
		for i := 0; row.Figures != nil && i < len(cells); i++ {
			cells[i] = cellOf(reflect.ValueOf(*row.Figures).Field(i))
		}
		write([]string{row.Kernel}, row.Values, []string{string(row.Status)}, cells, []string{row.Reason, strconv.Itoa(row.Point), strconv.Itoa(row.Design), row.Command})
	}
	out.Flush()
	return out.Error()
}

func cellOf(value reflect.Value) string {
	if value.CanFloat() {
		const decimals = 1e6
		return strconv.FormatFloat(math.Round(value.Float()*decimals)/decimals, 'f', -1, 64)
	}
	return fmt.Sprint(value)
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
