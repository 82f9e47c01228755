// This file finds a leaf's elements in a variable whose layout only the target's compiler knows, such as a struct that holds pointers.

package cprint

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Text is a constant or a macro in C's own words. Only [PrintFirmware] knows this expression.
type Text string

// Type returns one that holds any size.
func (Text) Type() opgraph.Type { return opgraph.I64 }

func isText(e ir.Expr) bool { _, is := e.(Text); return is }

// Place is [ir.Array.Members] in i64 expressions, which count bytes.
type Place struct {
	Offsets []ir.Expr // of each field of the path
	Sizes   []ir.Expr // of each struct on the path, and then of the scalar
	Type    string    // the scalar's name in C, if the IR's type may have another size
}

// MappedPlace returns the place that the IR gives a leaf.
func MappedPlace(a *ir.Array) (p Place) {
	for _, m := range a.Members {
		p.Offsets, p.Sizes = append(p.Offsets, ir.Number(opgraph.I64, int64(m.Offset))), append(p.Sizes, ir.Number(opgraph.I64, int64(m.Of)))
	}
	p.Sizes = append(p.Sizes, ir.Number(opgraph.I64, int64(a.Scalar.Bits()/8)))
	return p
}

// Offset returns how far the first item of what some fields lead to lies from the start of its variable.
func (p Place) Offset(fields int) ir.Expr {
	var sum ir.Expr = ir.Number(opgraph.I64, 0)
	for _, offset := range p.Offsets[:fields] {
		sum = ir.Apply(opgraph.Add, sum, offset)
	}
	return sum
}

// Distance returns how far one item of what some fields lead to lies from the first. The item's number has a signed type, which is the result's too.
func (p Place) Distance(a *ir.Array, fields int, item ir.Expr) ir.Expr {
	t, depths := item.Type(), Repeats(a, fields)
	var distance ir.Expr = ir.Number(t, 0)
	for i, depth := range slices.Backward(depths) {
		digit := item
		if i > 0 {
			item, digit = divideDown(item, ir.Convert(countAt(a, depth), t))
		}
		distance = ir.Apply(opgraph.Add, distance, ir.Apply(opgraph.Mul, digit, ir.Convert(p.Sizes[depth], t)))
	}
	return distance
}

// Repeats returns the numbers of fields, up to a limit, after which a leaf's path has more than one item. If there is none, it returns the limit.
func Repeats(a *ir.Array, limit int) (depths []int) {
	for depth := range limit + 1 {
		if depth == 0 && a.IsOpen() || !ir.IsInt(countAt(a, depth), 1) || depth == limit && depths == nil {
			depths = append(depths, depth)
		}
	}
	return depths
}

func countAt(a *ir.Array, depth int) ir.Expr {
	var count ir.Expr = ir.Number(opgraph.I64, 1)
	for _, dim := range dimsAt(a, depth) {
		count = ir.Apply(opgraph.Mul, count, ir.Convert(dim.Len, opgraph.I64))
	}
	return count
}

// divideDown rounds the quotient down, so that the remainder is never negative.
func divideDown(n, by ir.Expr) (quotient, remainder ir.Expr) {
	zero := ir.Number(n.Type(), 0)
	below := ir.Select(ir.Apply(opgraph.Slt, n, zero), ir.Apply(opgraph.Sub, by, ir.Number(n.Type(), 1)), zero)
	quotient = ir.Apply(opgraph.Div, ir.Apply(opgraph.Sub, n, below), by)
	return quotient, ir.Apply(opgraph.Sub, n, ir.Apply(opgraph.Mul, quotient, by))
}
