package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFrontTakesTheMeanOverSeeds(t *testing.T) {
	table := &Table{Keys: []string{"rows", "seed"}}
	// The second design has the best single result, and the third fails with one seed.
	for rows, ofSeeds := range [][]int64{{100, 120}, {50, 250}, {10, 0}, {90, 70}} {
		for seed, cycles := range ofSeeds {
			number := len(table.Rows) + 1
			row := Row{Point: number, Design: number, Kernel: "k", Values: []string{fmt.Sprint(rows), fmt.Sprint(seed)}, Result: Result{Status: Unmappable}}
			if cycles > 0 {
				row.Result = Result{Status: Verified, Figures: &Figures{Area: float64(rows + 1), Cycles: cycles}}
			}
			table.Rows = append(table.Rows, row)
		}
	}
	var front []string
	for _, d := range table.Front() {
		front = append(front, fmt.Sprintf("%d %q %.0f %.0f..%.0f", d.Design, d.Values, d.Cycles, d.CyclesMin, d.CyclesMax))
	}
	assert.Equal(t, []string{`1 ["0" "mean of 2"] 110 100..120`, `7 ["3" "mean of 2"] 80 70..90`}, front)

	var csv strings.Builder
	require.NoError(t, table.WriteCSV(&csv))
	lines := strings.Split(csv.String(), "\n")
	for point, end := range map[int]string{2: ",2,1,,,true,110,100,120", 3: ",3,3,,,false,150,50,250", 5: ",5,5,,,false,,,"} {
		assert.True(t, strings.Contains(lines[point], end+","), lines[point])
	}
}

func TestEachGoalHasItsOwnFront(t *testing.T) {
	table := &Table{}
	// The last design has no estimate of its depth, as in the results of version 1.
	for i, f := range []Figures{
		{Cycles: 100, Depth: 50, Energy: 900, Speedup: 2}, {Cycles: 80, Depth: 90, Energy: 500}, {Cycles: 90, Depth: 40, Energy: 950}, {Cycles: 200, Energy: 400},
	} {
		f.Area = float64(i + 1)
		table.Rows = append(table.Rows, Row{Point: i + 1, Design: i + 1, Kernel: "k", Result: Result{Status: Verified, Figures: &f}})
	}
	for goal, want := range map[Goal][]int{Cycles: {1, 2}, Time: {1, 3, 4}, Energy: {1, 2, 4}} {
		table.Goal = goal
		var front []int
		for _, d := range table.Front() {
			front = append(front, d.Design)
		}
		assert.Equal(t, want, front, goal)
	}
	assert.InDelta(t, 5000, table.Designs()[0].Time, 1e-6)
	assert.InDelta(t, 2, table.Designs()[0].Speedup, 1e-9)
}

func TestASampleKeepsEverySeedOfItsDesigns(t *testing.T) {
	const rows, cols, seed = "rows = [2, 3, 4]\n", "cols = [2, 3, 4, 5]\n", "seed = [7, 8, 9]\n"
	for at, axes := range []string{seed + rows + cols, rows + seed + cols, rows + cols + seed} {
		for sample, designs := range map[int]int{0: 12, 5: 5, 13: 12} {
			s, err := Load(written(t, "s.toml", fmt.Sprintf("kernels = 'fir'\narch = '4x4'\nsample = %d\n[vary]\n%s", sample, axes)))
			require.NoError(t, err)
			require.Equal(t, designs, s.Designs())
			seeds := map[string]string{}
			for position := range s.Points() {
				row, _, err := s.point(position)
				require.NoError(t, err)
				first, _, _ := s.point(row.Design - 1)
				seeds[fmt.Sprint(row.Design)] += row.Values[at]
				row.Values[at] = "7"
				assert.Equal(t, first.Values, row.Values)
			}
			assert.Len(t, seeds, designs)
			for _, all := range seeds {
				assert.Equal(t, "789", all)
			}
		}
	}
}
