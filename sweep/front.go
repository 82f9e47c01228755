// This file sums a table's rows up by design, and finds the Pareto front.

package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// seedKey is the varied key whose values repeat a design, since nobody can build the lucky one.
const seedKey = "seed"

// Design is a value for each key, with what all kernels gave on it. A varied seed repeats a design.
type Design struct {
	Design int      `json:"design"`
	Values []string `json:"values"` // that of a varied seed counts the seeds
	Area   float64  `json:"area"`
	// Cycles is the geometric mean over the kernels, averaged over the seeds. So are Energy and Speedup.
	Cycles    float64 `json:"cycles"`
	CyclesMin float64 `json:"cycles_min"` // with the best seed
	CyclesMax float64 `json:"cycles_max"` // with the worst
	Seeds     int     `json:"seeds"`
	Energy    float64 `json:"energy"`
	EnergyMin float64 `json:"energy_min"`
	EnergyMax float64 `json:"energy_max"`
	Depth     int     `json:"depth"`
	Time      float64 `json:"time"` // Cycles times Depth
	Speedup   float64 `json:"speedup"`
	OnFront   bool    `json:"on_front"` // no other is as good in area and in the table's Goal, and better in one
}

// HasArea reports whether the machine has an estimate of its area. Otherwise Area is 0.
func (d Design) HasArea() bool { return d.Area > 0 }

// repetition sums the logarithms of the figures that one seed gave on a design.
type repetition struct {
	cycles, energy, speedup float64
	kernels                 int // that were verified
}

// designNumbers gives each row the number of its design. Results of version 1 have one for each seed, of which it takes the first.
func (t *Table) designNumbers() []int {
	numbers, first, seed := make([]int, len(t.Rows)), map[string]int{}, slices.Index(t.Keys, seedKey)
	for i, row := range t.Rows {
		numbers[i] = row.Design
		if seed >= 0 {
			others := fmt.Sprintf("%q %q", row.Values[:seed], row.Values[seed+1:])
			first[others] = cmp.Or(first[others], row.Design)
			numbers[i] = first[others]
		}
	}
	return numbers
}

// Designs returns those on which every kernel was verified with every seed, by rising area.
// A kernel that no design runs tells them apart in nothing, so it is left out.
func (t *Table) Designs() []Design {
	type repeated struct {
		design int
		seed   string
	}
	runs, sums, seedAt := map[string]bool{}, map[repeated]*repetition{}, slices.Index(t.Keys, seedKey)
	found, repetitions := map[int]Design{}, map[int][]*repetition{}
	for i, number := range t.designNumbers() {
		row, at := &t.Rows[i], repeated{design: number}
		if seedAt >= 0 {
			at.seed = row.Values[seedAt]
		}
		if sums[at] == nil {
			sums[at] = &repetition{}
			repetitions[number] = append(repetitions[number], sums[at])
		}
		if row.Status == Verified {
			runs[row.Kernel], found[number] = true, Design{Design: number, Values: row.Values, Area: row.Area, Depth: row.Depth}
			sums[at].cycles += math.Log(max(float64(row.Cycles), 1))
			sums[at].energy += math.Log(max(row.Energy, 1))
			sums[at].speedup += math.Log(row.Speedup)
			sums[at].kernels++
		}
	}
	designs := []Design{}
	for number, d := range found {
		if slices.ContainsFunc(repetitions[number], func(r *repetition) bool { return r.kernels != len(runs) }) {
			continue
		}
		d.average(repetitions[number])
		if seedAt >= 0 {
			d.Values = slices.Clone(d.Values)
			d.Values[seedAt] = fmt.Sprint("mean of ", d.Seeds)
		}
		designs = append(designs, d)
	}
	markFront(designs, t.Goal)
	return designs
}

func (d *Design) average(repetitions []*repetition) {
	spanOf := func(logarithms func(*repetition) float64) Span {
		s := Span{Min: math.Inf(1)}
		for _, r := range repetitions {
			mean := math.Exp(logarithms(r) / float64(r.kernels))
			s = Span{s.Mean + mean, min(s.Min, mean), max(s.Max, mean)}
		}
		s.Mean = min(max(s.Mean/float64(len(repetitions)), s.Min), s.Max) // rounding must not take it outside
		return s
	}
	cycles, energy := spanOf(func(r *repetition) float64 { return r.cycles }), spanOf(func(r *repetition) float64 { return r.energy })
	d.Seeds, d.Speedup = len(repetitions), spanOf(func(r *repetition) float64 { return r.speedup }).Mean
	d.Cycles, d.CyclesMin, d.CyclesMax, d.Time = cycles.Mean, cycles.Min, cycles.Max, cycles.Mean*float64(d.Depth)
	d.Energy, d.EnergyMin, d.EnergyMax = energy.Mean, energy.Min, energy.Max
}

// markFront sorts designs by rising area. One without an estimate neither beats another nor is beaten.
func markFront(designs []Design, goal Goal) {
	slices.SortFunc(designs, func(a, b Design) int {
		return cmp.Or(cmp.Compare(a.Area, b.Area), cmp.Compare(goal.Of(a).Mean, goal.Of(b).Mean), cmp.Compare(a.Cycles, b.Cycles), cmp.Compare(a.Design, b.Design))
	})
	best, area := math.Inf(1), 0.0
	for i, d := range designs {
		figure := goal.Of(d).Mean
		designs[i].OnFront = !goal.Ranks(d) || figure < best || figure == best && d.Area == area
		if designs[i].OnFront && goal.Ranks(d) {
			best, area = figure, d.Area
		}
	}
}

// Front returns the Pareto front of the table's Goal against area.
func (t *Table) Front() []Design {
	return slices.DeleteFunc(t.Designs(), func(d Design) bool { return !d.OnFront })
}
