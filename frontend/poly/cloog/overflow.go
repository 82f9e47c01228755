// This file finds how large the parameters may be before the printed loops overflow a long.

package cloog

import (
	"math"
	"sort"

	"cgramap/frontend/poly/scan"
)

// magnitudes holds, by variable, a number that its value is never further from 0 than. Floats cannot overflow themselves.
type magnitudes []float64

// roomy is less than the greatest long by far more than the floats' rounding.
const roomy = 1<<63 - 1<<32

// largestParameter returns the greatest power of two within which no parameters make the code overflow, or 0 if there is none.
func (f *File) largestParameter(code []scan.Node) int64 {
	bits := sort.Search(63, func(bits int) bool {
		m := make(magnitudes, len(f.names))
		for v := 1; v <= f.Parameters; v++ {
			m[v] = math.Ldexp(1, bits)
		}
		return m.nodes(code) > roomy
	})
	return int64(uint64(1) << bits >> 1)
}

// nodes returns the greatest magnitude that some code computes.
func (m magnitudes) nodes(code []scan.Node) (peak float64) {
	for _, node := range code {
		switch node := node.(type) {
		case *scan.Loop:
			m[node.Var] = max(m.of(node.Lower, &peak), m.of(node.Upper, &peak))
			peak = max(peak, m[node.Var]+float64(node.Step), m.nodes(node.Body))
		case *scan.Guard:
			for _, c := range node.Conditions {
				m.of(c.Value, &peak)
			}
			peak = max(peak, m.nodes(node.Body))
		case *scan.Call:
			for _, e := range node.Iterators {
				m.of(e, &peak)
			}
		}
	}
	return peak
}

// of returns the magnitude of a value, and raises peak to that of each step towards it.
func (m magnitudes) of(e scan.Expr, peak *float64) (size float64) {
	var operands []scan.Expr
	switch e := e.(type) {
	case scan.Min:
		operands = e
	case scan.Max:
		operands = e
	case scan.Quotient:
		size = math.Ceil(m.of(e.Dividend, peak) / float64(e.Divisor))
	case scan.Sum:
		size = math.Abs(float64(e.Affine.At(0)))
		for v := e.Affine.Last(); v > 0; v-- {
			size += math.Abs(float64(e.Affine[v])) * m[v]
		}
		for _, t := range e.Terms {
			size += math.Abs(float64(t.Factor)) * m.of(t.Value, peak)
		}
	}
	for _, operand := range operands {
		size = max(size, m.of(operand, peak))
	}
	*peak = max(*peak, size)
	return size
}
