// This file goes between the firmware's pointers and the words of [ir.Address].
//
// What a pointer leads to on entry is used in place, as one more argument. A pool is all of memory: its start is an object of
// the driver's, and each pointer into it is a distance from there.

package hostc

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

func (d *driver) inputOf(leaf string) *ir.InputPointer {
	return d.program.Kernel().Pointers.InputOf(leaf)
}

// leafIn returns the first leaf at or inside a path of the kernel's data, or nil.
func (d *driver) leafIn(path string) *ir.Array {
	return ir.FirstLeafIn(slices.Concat(d.program.Kernel().Arrays(), d.program.Globals), path)
}

// mayPointToParameters has to guess for a kernel that names no targets, as one does whose only pointers in memory are local.
func (d *driver) mayPointToParameters() bool {
	kernel := d.program.Kernel()
	if len(kernel.Pointers.Targets) == 0 {
		return slices.ContainsFunc(kernel.Params, func(p ir.Param) bool { return p.Array != nil })
	}
	return slices.ContainsFunc(kernel.Pointers.Targets, func(path string) bool { return ir.FirstLeafIn(kernel.Arrays(), path) != nil })
}

// checkPools refuses those whose items may lie at distances that are no multiple of their size.
func (d *driver) checkPools() error {
	kernel := d.program.Kernel()
	for _, in := range kernel.Pointers.Inputs {
		if first := d.leafIn(in.Pointee); in.Bounds != "" && (first.Name != in.Pointee || len(first.Dims) > 1 || first.Pointer) {
			return diag.Errorf(kernel.Pos, "the pointers %s lead to structs, rows or further pointers that may lie anywhere, and a driver takes those only from one array", in.Leaf).
				WithHint("put them in an array, link them by their indices, and map the kernel again")
		}
	}
	return nil
}

// wordOf returns the word for a pointer that the kernel finds on entry.
func (d *driver) wordOf(b *builder, in ir.InputPointer, pointer ir.Expr) ir.Expr {
	pointer = b.let("pointer", ir.Convert(pointer, opgraph.I64))
	var word ir.Expr = &ir.Const{Scalar: opgraph.U64, Word: ir.Address{Target: d.program.Kernel().Pointers.TargetOf(in.Pointee)}.Word()}
	if pool := d.leafIn(in.Pointee); in.Bounds != "" {
		offset := b.let("offset", ir.Select(ir.Truth(pointer), ir.Apply(opgraph.Div, sub(pointer, cprint.Address{Array: pool}), i64(int64(pool.ItemBytes()))), i64(0)))
		b.trapIf(ir.Not(fitsInt(offset)), "%s is too far from the driver's own memory", in.Leaf)
		word = ir.Apply(opgraph.Or, word, ir.Convert(ir.Convert(offset, opgraph.U32), opgraph.U64))
	}
	return ir.Select(ir.Truth(pointer), word, ir.Number(opgraph.U64, 0))
}

// pointerOf returns the pointer for a word that the kernel leaves.
func (d *driver) pointerOf(b *builder, word ir.Expr, holder string) ir.Expr {
	target, offset := ir.Halves(b.let("word", word))
	target, offset = b.let("target", ir.Apply(opgraph.And, target, ir.Int(ir.MostTargets))), b.let("offset", ir.Convert(offset, opgraph.I64))
	pointer := ir.NewVar("pointer", opgraph.U64)
	b.Block = append(b.Block, &ir.Assign{Var: pointer, Value: ir.Number(opgraph.U64, 0)})
	var unnamed ir.Expr = ir.Int(0)
	for i, path := range d.program.Kernel().Pointers.Targets {
		leaf, fields, isIt := d.leafIn(path), strings.Count(path, "."), ir.Apply(opgraph.Eq, target, ir.Int(i+1))
		if leaf == nil {
			unnamed = ir.Apply(opgraph.Or, unnamed, isIt)
			continue
		}
		p := d.placeOf(leaf)
		address := add(add(d.startOf(leaf), p.Offset(fields)), p.Distance(leaf, fields, offset))
		b.Block = append(b.Block, &ir.If{Cond: isIt, Then: ir.Block{&ir.Assign{Var: pointer, Value: ir.Convert(address, opgraph.U64)}}})
	}
	if !ir.IsInt(unnamed, 0) {
		d.warn("a call traps if it leaves %s pointing to a local variable, a literal or an allocation of the kernel's; have the caller pass that memory in", holder)
		b.trapIf(unnamed, "%s points to the kernel's own memory", holder)
	}
	return pointer
}

// checkApart returns the tests that no other argument leads to a pointer which the kernel changes, since each has a copy of its own.
func (d *driver) checkApart(c copied) ir.Block {
	var b builder
	for _, in := range d.program.Kernel().Pointers.Inputs {
		if other := d.leafIn(in.Leaf); c.real.Pointer && c.Changes() && other != nil && rootOf(other) != rootOf(c.real) && ir.MayAlias(other, c.real) {
			isSame := ir.Apply(opgraph.Eq, cprint.Address{Array: other}, cprint.Address{Array: c.real})
			b.trapIf(ir.Apply(opgraph.And, isSame, ir.Truth(d.startOf(other))), "%s and %s are one pointer", c.real.Name, in.Leaf)
		}
	}
	return b.Block
}

// hiddenArguments returns the entry's declarations that find the hidden array parameters, and adds C for their starts to those of the kernel's own.
func (d *driver) hiddenArguments(starts map[string]string) (lines []string) {
	kernel := d.program.Kernel()
	for i, in := range kernel.Pointers.Inputs {
		name, leaf := fmt.Sprint("pointee", i), d.leafIn(in.Leaf)
		switch starts[in.Pointee] = name; {
		case in.Bounds != "":
			starts[in.Bounds] = name + "_bounds"
			lines = append(lines, fmt.Sprintf("static int32_t %s[2] __attribute__((__aligned__(8))) = {INT32_MIN, INT32_MAX};", starts[in.Bounds]),
				fmt.Sprintf("void *%s = %sanywhere(%s);", name, d.prefix, starts[in.Bounds]))
		case leaf == nil:
			lines = append(lines, fmt.Sprintf("const void *%s = %s;", name, d.scalarArgument(in.Leaf)))
		default:
			lines = append(lines, fmt.Sprintf("void *%s = %sfollow(%s, %s);", name, d.prefix, starts[rootOf(leaf)], cprint.Describe(d.placeOf(leaf).Offset(len(leaf.Members)))))
		}
	}
	return lines
}

// hiddenValue returns C for a scalar parameter that stands for a pointer, or "" if it is a number.
func (d *driver) hiddenValue(v *ir.Var) string {
	pointers := d.program.Kernel().Pointers
	if i := slices.IndexFunc(pointers.Optional, func(o ir.OptionalPointer) bool { return o.Flag == v.Name }); i >= 0 {
		return own(pointers.Optional[i].Param) + " != 0"
	}
	in := d.inputOf(v.Name)
	switch {
	case in != nil:
		return fmt.Sprintf("%s ? %#xULL : 0", d.scalarArgument(v.Name), ir.Address{Target: pointers.TargetOf(in.Pointee)}.Word())
	case v.Pointer, v.Function.Signature != "": // which the kernel does not use
		return "0"
	}
	return ""
}
