// This file lets a machine whose words have 32 bits read a constant table of pointers, whose elements have 64.

package passes

import (
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// splitPointerTables reads each such table from two of its halves. A half that is the same throughout, as the high one mostly is, needs none.
func splitPointerTables(p *ir.Program, kernel *ir.Func) {
	names, halves := ir.ArrayNames(p), map[*ir.Array][2]*ir.Array{}
	kernel.Body.MapExprs(func(e ir.Expr) ir.Expr {
		load, ok := e.(*ir.Load)
		if !ok || !isPointerTable(load.Array) {
			return e
		}
		if halves[load.Array][0] == nil {
			halves[load.Array] = [2]*ir.Array{halfOf(load.Array, 0, names), halfOf(load.Array, 32, names)}
		}
		read := func(half *ir.Array) ir.Expr {
			if !slices.ContainsFunc(half.Init, func(w opgraph.Word) bool { return w != half.Init[0] }) {
				return &ir.Const{Scalar: opgraph.U64, Word: half.Init[0]}
			}
			if !slices.Contains(kernel.Locals, half) {
				kernel.Locals = append(kernel.Locals, half)
			}
			return ir.Convert(&ir.Load{Access: ir.Access{Array: half, Index: []ir.Expr{load.Flat()}}}, opgraph.U64)
		}
		low, high := read(halves[load.Array][0]), read(halves[load.Array][1])
		return ir.Apply(opgraph.Or, low, ir.Apply(opgraph.Shl, high, ir.Number(opgraph.U64, 32)))
	})
}

func isPointerTable(a *ir.Array) bool {
	if !a.Pointer && a.Function.Signature == "" || !a.ReadOnly || len(a.Init) == 0 || a.IsOpen() {
		return false
	}
	_, isConstant := ir.IntValue(a.Stride(-1))
	return isConstant
}

// halfOf returns a table of the 32 bits of each element from a bit on.
func halfOf(table *ir.Array, from int, names ir.Names) *ir.Array {
	size, _ := ir.IntValue(table.Stride(-1))
	half := &ir.Array{
		Name: names.Fresh(strings.ReplaceAll(table.Name, ".", "_") + "_half"), Elem: ir.Elem{Scalar: opgraph.U32},
		Dims: []ir.Dim{{Len: ir.Int(int(size))}}, ReadOnly: true, Init: make([]opgraph.Word, size),
	}
	for i, word := range table.Init {
		half.Init[i] = opgraph.U32.Wrap(word >> from)
	}
	return half
}
