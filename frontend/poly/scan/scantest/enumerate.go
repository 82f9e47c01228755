package scantest

import (
	"cmp"
	"math"
	"slices"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
)

// Instance is a statement's index, then its iterators.
type Instance []int64

// Enumerate lists a problem's instances in order, by trying points and sorting. It uses no solver and no projection.
// It panics if a statement is not bounded.
func Enumerate(p scan.Problem, parameters []int64) []Instance {
	var keys [][]int64 // the scattering dimensions, then the instance
	for i, s := range p.Statements {
		scattering := s.Scattering
		if p.Levels == 0 && scattering == nil {
			scattering = poly.Set{{}}
		}
		box := make([]interval, 1+p.Parameters+p.Levels+s.Iterators)
		for v := range box {
			box[v] = interval{-far, far}
		}
		for v, value := range slices.Concat([]int64{1}, parameters) {
			box[v] = interval{value, value}
		}
		for _, domain := range s.Domain {
			for _, function := range scattering {
				whole := domain.And(function)
				search(whole.Inequalities(), slices.Clone(box), func(point []int64) {
					if whole.Has(point) {
						keys = append(keys, slices.Insert(point[1+p.Parameters:], p.Levels, int64(i)))
					}
				})
			}
		}
	}
	slices.SortFunc(keys, slices.Compare)
	var instances []Instance
	for _, key := range slices.CompactFunc(keys, slices.Equal) {
		instances = append(instances, key[p.Levels:])
	}
	return instances
}

// far lies beyond every point of a test.
const far = math.MaxInt32

type interval struct{ low, high int64 }

// search halves a box until it is a point, and skips boxes that a row rules out.
func search(rows []poly.Affine, box []interval, visit func(point []int64)) {
	if !narrow(rows, box) {
		return
	}
	narrowest := 0
	width := func(v int) int64 { return cmp.Or(box[v].high-box[v].low, math.MaxInt64) }
	for v := range box {
		if width(v) < width(narrowest) {
			narrowest = v
		}
	}
	if narrowest == 0 {
		var point []int64
		for _, each := range box {
			if each.low == -far || each.low == far {
				panic("a statement has no bound")
			}
			point = append(point, each.low)
		}
		visit(point)
		return
	}
	middle := poly.FloorDiv(box[narrowest].low+box[narrowest].high, 2)
	lower := slices.Clone(box)
	lower[narrowest].high, box[narrowest].low = middle, middle+1
	search(rows, lower, visit)
	search(rows, box, visit)
}

// narrow shrinks a box by what each row allows, and reports whether anything is left.
func narrow(rows []poly.Affine, box []interval) bool {
	for range 3 {
		for _, row := range rows {
			var most int64
			for v, n := range row {
				most += max(n*box[v].low, n*box[v].high)
			}
			if most < 0 {
				return false
			}
			for v, n := range row {
				if n > 0 {
					box[v].low = max(box[v].low, box[v].high-most/n)
				} else if n < 0 {
					box[v].high = min(box[v].high, box[v].low+most/-n)
				}
			}
		}
	}
	return true
}
