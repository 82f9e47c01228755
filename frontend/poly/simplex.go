package poly

import (
	"math/big"
	"slices"
)

// tableau is the simplex method on integers of any size. Row i says that the scale times the slack of constraint basic[i] is
// its first cell plus the others times the variables of their columns. Elimination makes ever more rows, and this does not.
type tableau struct {
	rows          [][]big.Int
	basic, column []int // constraints, by their numbers
	scale         big.Int
	work          int
}

// cellWork is the cost of one small cell in a pivot, in the units of the Omega test.
const cellWork = 30

// rationallyEmpty reports whether the parts are shown, within a limit on the work, to share not even a rational point.
func rationallyEmpty(limit int, parts []Polyhedron) (empty bool, work int) {
	var p Polyhedron
	for _, part := range parts {
		p = p.And(part)
	}
	t := newTableau(slices.Concat(p.Zero, p.NonNegative))
	// The variables, which may be negative, leave the columns, and their rows are of no further use.
	equalities := len(p.Zero)
	for c := 1; c < len(t.column); c++ {
		r := slices.IndexFunc(t.rows, func(row []big.Int) bool { return row[c].Sign() != 0 })
		if r < 0 {
			continue
		}
		if t.rows[r][c].Sign() < 0 {
			for _, row := range t.rows {
				row[c].Neg(&row[c])
			}
		}
		if t.pivot(r, c); t.work > limit {
			return false, t.work
		}
		t.rows, t.basic = slices.Delete(t.rows, r, r+1), slices.Delete(t.basic, r, r+1)
		if t.column[c] < equalities { // its slack is zero
			for _, row := range t.rows {
				row[c].SetInt64(0)
			}
		}
	}
	for r, row := range t.rows {
		if t.basic[r] < equalities && row[0].Sign() != 0 { // the other equalities have made it a constant
			return true, t.work
		}
	}
	// Choosing the constraints with the least numbers cannot cycle.
	for t.work <= limit {
		r := firstOf(t.basic, 0, func(r int) bool { return t.rows[r][0].Sign() < 0 })
		if r < 0 {
			break
		}
		c := firstOf(t.column, 1, func(c int) bool { return t.rows[r][c].Sign() > 0 })
		if c < 0 {
			return true, t.work
		}
		t.pivot(r, c)
	}
	return false, t.work
}

func newTableau(forms []Affine) *tableau {
	var variables []int
	for _, a := range forms {
		for v, n := range a {
			if n != 0 && v > 0 && !slices.Contains(variables, v) {
				variables = append(variables, v)
			}
		}
	}
	t := &tableau{column: make([]int, 1+len(variables))}
	t.scale.SetInt64(1)
	for i, a := range forms {
		row := make([]big.Int, len(t.column))
		row[0].SetInt64(a.At(0))
		for c, v := range variables {
			row[c+1].SetInt64(a.At(v))
		}
		t.rows, t.basic = append(t.rows, row), append(t.basic, i)
	}
	return t
}

// firstOf returns the index, from a start, of the least number that is wanted, or -1.
func firstOf(numbers []int, start int, wanted func(int) bool) int {
	best := -1
	for i := start; i < len(numbers); i++ {
		if (best < 0 || numbers[i] < numbers[best]) && wanted(i) {
			best = i
		}
	}
	return best
}

// pivot exchanges a row and a column whose common cell is positive. Each division is exact, as in Bareiss's elimination.
func (t *tableau) pivot(r, c int) {
	chosen := t.rows[r]
	var x, y, remainder big.Int
	for i, row := range t.rows {
		for j := range row {
			if i != r && j != c {
				x.Sub(x.Mul(&row[j], &chosen[c]), y.Mul(&row[c], &chosen[j]))
				row[j].QuoRem(&x, &t.scale, &remainder)
			}
		}
	}
	x.Set(&chosen[c])
	for j := range chosen {
		chosen[j].Neg(&chosen[j])
	}
	chosen[c].Set(&t.scale)
	t.scale.Set(&x)
	t.basic[r], t.column[c] = t.column[c], t.basic[r]
	t.work += (cellWork + t.scale.BitLen()/4) * len(t.rows) * len(chosen)
}
